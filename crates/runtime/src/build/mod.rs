//! From source to machine code: each step is looked up in the cache, and otherwise sent to the compiler process.
//!
//! A step's key is the hash of its whole request and of the compiler's build, so a warm start runs no compiler at all.

pub mod background;
mod cache;
mod executable;
mod helper;
mod locate;
mod spawn;

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use artifact::container::Module;
use artifact::request::{Compile, Compiled, Failure, FailureKind, Input, Reply, Request};
pub use cache::Cache;
use cache::Key;
pub use executable::{Executable, Generated, Outcome};
pub use helper::ask;
pub use locate::compiler_path;
use rustix::process::{Resource, getrlimit};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

fn compiler_fault(log: String) -> Error {
    Failure { kind: FailureKind::Compiler, log }.into()
}

/// Whether the process may write a file of this size, even in memory. Trying a larger one would kill it with SIGXFSZ.
pub fn may_write_file(bytes: usize) -> bool {
    getrlimit(Resource::Fsize).current.is_none_or(|limit| bytes as u64 <= limit)
}

/// Sends a request, and unwraps the one kind of reply that answers it.
macro_rules! ask_for {
    ($reply:path, $request:expr) => {
        match ask(&$request)? {
            $reply(answer) => Ok(answer),
            _ => Err(compiler_fault("the compiler is from another release of Lanewise: reinstall".into())),
        }
    };
}
use ask_for;

fn key_of(step: &str, request: &impl Serialize) -> Key {
    let mut hasher = blake3::Hasher::new();
    let fields = (env!("CARGO_PKG_VERSION"), locate::build_id(), step, request);
    // Every request can be serialised, and a hasher takes any bytes.
    _ = postcard::to_io(&fields, &mut hasher);
    hasher.finalize()
}

fn fetch<T: DeserializeOwned>(key: &Key) -> Option<T> {
    postcard::from_bytes(&Cache::get()?.read(key)?).ok()
}

fn store(key: &Key, value: &impl Serialize) {
    if let (Some(cache), Ok(bytes)) = (Cache::get(), postcard::to_stdvec(value)) {
        cache.write(key, &bytes);
    }
}

/// Returns what `find` finds, or else what `make` makes. Of processes that miss together, one makes and the rest find.
fn find_or_make<T>(key: &Key, find: impl Fn() -> Option<T>, make: impl FnOnce() -> Result<T>) -> Result<T> {
    if let Some(found) = find() {
        return Ok(found);
    }
    let claim = Cache::get().and_then(|cache| cache.claim(key));
    claim.as_ref().and_then(|_| find()).map_or_else(make, Ok)
}

fn is_unchanged(input: &Input) -> bool {
    // Reading a device or a pipe might never end, and a file that cannot be read just now is not a missing one.
    if !input.path.is_file() {
        return input.hash.is_none();
    }
    std::fs::read(&input.path).is_ok_and(|text| input.hash == Some(blake3::hash(&text).into()))
}

/// Puts the source in a file that its line tables then name, so that debuggers and the checker can show it.
fn give_a_file(request: &mut Compile) -> Option<()> {
    let extension = request.language.extension()?;
    let text = request.source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&request.source);
    let cache = Cache::get()?;
    let path = cache.folder().join(format!("{:.16}.{extension}", blake3::hash(text).to_hex()));
    if std::fs::read(&path).ok().is_none_or(|found| found != text) {
        cache.put(&path, text).ok()?;
    }
    let quoted: String = path.as_os_str().as_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
    request.source = [format!("#line 1 \"{quoted}\"\n").as_bytes(), text].concat();
    Some(())
}

/// Whether the loader's name for a library is that of generated code.
pub fn is_generated(library: &CStr) -> bool {
    let path = Path::new(OsStr::from_bytes(library.to_bytes()));
    path.starts_with("/proc") || Cache::get().is_some_and(|cache| path.starts_with(cache.folder()))
}

pub fn compile(mut request: Compile) -> Result<Compiled> {
    if crate::observer::checks_kernels() || request.options.split_whitespace().any(|option| option == "-g") {
        give_a_file(&mut request);
    }
    // A source that reads no file means the same in every working directory.
    let directory = std::mem::take(&mut request.directory);
    let anywhere = key_of("compile", &request);
    let here = key_of("compile in", &(anywhere.as_bytes(), directory.as_os_str().as_encoded_bytes()));
    request.directory = directory;
    let find = || fetch(&anywhere).or_else(|| fetch(&here).filter(|it: &Compiled| it.inputs.iter().all(is_unchanged)));
    find_or_make(&here, find, || {
        let compiled = ask_for!(Reply::Compiled, Request::Compile(request))?;
        store(if compiled.inputs.is_empty() { &anywhere } else { &here }, &compiled);
        Ok(compiled)
    })
}

pub fn link(modules: Vec<Module>) -> Result<Module> {
    let key = key_of("link", &modules);
    let make = || ask_for!(Reply::Linked, Request::Link { modules }).inspect(|module| store(&key, module));
    find_or_make(&key, || fetch(&key), make)
}
