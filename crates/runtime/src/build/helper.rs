//! The compiler processes. One starts at the first cache miss, more while threads build at once, and each ends when its
//! socket closes. A helper detaches itself, so the host never has a child that its own `wait` could hang on.

use std::ffi::{CStr, OsStr};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};

use artifact::request::{Reply, Request, Response};
use artifact::wire;

use super::compiler_fault;
use crate::threads::{self, lock};
use crate::{Result, Times, now, observer};

const PROGRAM: &str = "lanewise-compiler";
/// Each holds tens of megabytes, so few are kept between builds.
const MAX_IDLE: usize = 2;

/// The shared library or executable that this code is part of.
fn own_file() -> Option<PathBuf> {
    // SAFETY: `Dl_info` is plain data, for which zeros are valid. On success its name is a C string that lasts as long
    // as this code is loaded.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(own_file as *const _, &mut info) != 0 && !info.dli_fname.is_null();
        is_found.then(|| CStr::from_ptr(info.dli_fname))?
    };
    Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize().ok()
}

/// Where the compiler is, if it can be found.
pub fn compiler_path() -> Option<&'static Path> {
    static PATH: OnceLock<Option<PathBuf>> = OnceLock::new();
    let find = || {
        if let Some(chosen) = std::env::var_os("LANEWISE_COMPILER").filter(|path| !path.is_empty()) {
            return std::path::absolute(chosen).ok();
        }
        let homes = [own_file, || std::env::current_exe().ok()]
            .into_iter()
            .filter_map(|file| Some(file()?.parent()?.to_owned()));
        let nearby = homes.flat_map(|home| ["../libexec", ".", ".."].map(|folder| home.join(folder)));
        let path = std::env::var_os("PATH").unwrap_or_default();
        let listed = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
        let folders = nearby.chain(listed.flat_map(|bin| [bin.join("../libexec"), bin]));
        folders.map(|folder| folder.join(PROGRAM)).find(|file| file.is_file())
    };
    PATH.get_or_init(find).as_deref()
}

/// Tells one build of the compiler from another, for the price of a `stat`.
pub(super) fn build_id() -> Option<(u64, i64, i64)> {
    static ID: OnceLock<Option<(u64, i64, i64)>> = OnceLock::new();
    *ID.get_or_init(|| compiler_path()?.metadata().ok().map(|file| (file.len(), file.mtime(), file.mtime_nsec())))
}

fn start() -> Result<UnixStream> {
    let Some(path) = compiler_path() else {
        let advice = "install Lanewise from its repository, with `make install`, `pip install` or `cargo install --locked \
            --git`, and put its `bin` on PATH; or set LANEWISE_COMPILER to the program's path";
        return Err(compiler_fault(format!("`{PROGRAM}` was not found: {advice}")));
    };
    threads::mark_started();
    let attempt = || {
        let (ours, theirs) = UnixStream::pair()?;
        let mut command = Command::new(path);
        command.arg("--detach").env_remove("LD_PRELOAD").process_group(0);
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        // A host that reaps every child may get there first, which is as good.
        match command.spawn()?.wait() {
            Ok(status) if !status.success() => Err(std::io::Error::other(status.to_string())),
            _ => Ok(ours),
        }
    };
    attempt().map_err(|error| compiler_fault(format!("could not start {}: {error}", path.display())))
}

struct Helpers {
    idle: Vec<UnixStream>,
    busy: usize,
}

static HELPERS: Mutex<Helpers> = Mutex::new(Helpers { idle: Vec::new(), busy: 0 });
static RETURNED: Condvar = Condvar::new();

fn exchange(idle: Option<UnixStream>, request: &Request) -> Result<(UnixStream, Response)> {
    let died = |error| {
        compiler_fault(format!(
            "the compiler stopped ({error}): it crashed, or the program passed its time or memory limit"
        ))
    };
    // A helper that has ended since its last answer is no fault of this request.
    let socket = match idle.filter(|socket| wire::send(socket, request).is_ok()) {
        Some(socket) => socket,
        None => start().and_then(|socket| wire::send(&socket, request).map(|()| socket).map_err(died))?,
    };
    let response = wire::receive(&socket).map_err(died)?;
    Ok((socket, response))
}

/// Sends one request to a compiler, with no regard to the cache.
pub fn ask(request: &Request) -> Result<Reply> {
    static LIMIT: OnceLock<usize> = OnceLock::new();
    threads::check_not_forked()?;
    let queued = now();
    let limit = *LIMIT.get_or_init(|| std::thread::available_parallelism().map_or(2, |cpus| cpus.get().clamp(2, 16)));
    let waited = RETURNED.wait_while(lock(&HELPERS), |helpers| helpers.busy >= limit);
    let mut helpers = waited.unwrap_or_else(PoisonError::into_inner);
    helpers.busy += 1;
    let idle = helpers.idle.pop();
    drop(helpers);

    let started = now();
    let exchanged = exchange(idle, request);
    observer::tell(|it| it.compiled(request, Times { queued, submitted: started, started, finished: now() }));

    let mut helpers = lock(&HELPERS);
    helpers.busy -= 1;
    RETURNED.notify_one();
    let (socket, response) = exchanged?;
    // A helper that reports a fault of its own may be about to exit.
    let is_sound = !matches!(&response, Err(failure) if failure.kind == artifact::request::FailureKind::Compiler);
    if is_sound && helpers.idle.len() < MAX_IDLE + helpers.busy {
        helpers.idle.push(socket);
    }
    Ok(response?)
}
