//! The files that one compilation sees: those held in memory, then the disk. It notes every look at the disk, found
//! or not, so that a cache can tell when the result is stale.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

pub use artifact::request::OWN_HEADERS;
use artifact::request::{Compile, Failure, Input};
use artifact::wire;
use llvm::clang::SourceFile;
use rustc_hash::FxHashMap;

use crate::diagnostic::program_error;

/// The largest source, or header.
pub const MAX_SOURCE_BYTES: u64 = 64 << 20;
/// What messages call the program's own text. No header has this name.
pub const SOURCE_NAME: &str = "<source>";

/// For every language: read these files and no others, and make an unoptimised module with line tables.
pub const CLANG_FLAGS: &[&str] = &[
    "-O2",
    "-disable-llvm-passes",
    "-disable-llvm-verifier",
    "-discard-value-names",
    "-debug-info-kind=line-tables-only",
    "-fdebug-compilation-dir=.",
    "-fno-ident",
    "-nostdsysteminc",
    "-nobuiltininc",
    // Headers held in memory have relative names.
    "-I.",
];

pub struct Files<'a> {
    directory: &'a Path,
    in_memory: FxHashMap<PathBuf, SourceFile>,
    /// By the path asked for, and by the real path.
    on_disk: FxHashMap<PathBuf, Option<SourceFile>>,
    inputs: Vec<Input>,
    refusal: Option<Failure>,
}

impl<'a> Files<'a> {
    pub fn new(request: &'a Compile) -> Result<Self, Failure> {
        let (in_memory, on_disk) = Default::default();
        let mut files = Self { directory: &request.directory, in_memory, on_disk, inputs: Vec::new(), refusal: None };
        files.add(SOURCE_NAME, &request.source)?;
        for header in &request.headers {
            files.add(&header.name, &header.text)?;
        }
        Ok(files)
    }

    /// Holds a file in memory. The first of a name wins.
    pub fn add(&mut self, name: impl AsRef<Path>, text: &[u8]) -> Result<(), Failure> {
        check_size(name.as_ref(), text.len() as u64)?;
        self.in_memory.entry(normal(&unescaped(name.as_ref()))).or_insert_with(|| source_file(text));
        Ok(())
    }

    pub fn open(&mut self, path: &Path) -> Option<SourceFile> {
        let path = unescaped(path);
        let name = normal(&path);
        if self.in_memory.contains_key(&name) || name.starts_with(OWN_HEADERS) {
            return self.in_memory.get(&name).cloned();
        }
        let path = self.directory.join(path);
        if path.is_relative() {
            // The host has no working directory, and this process's own is not a stand-in. Another host may have one.
            self.inputs.push(Input { path, hash: None });
            return None;
        }
        if !self.on_disk.contains_key(&path) {
            let file = self.read(&path);
            self.on_disk.insert(path.clone(), file);
        }
        self.on_disk[&path].clone()
    }

    fn read(&mut self, path: &Path) -> Option<SourceFile> {
        let text = match fs::metadata(path) {
            // Reading a device or a pipe might never end.
            Ok(about) if !about.is_file() => return None,
            Ok(about) => {
                check_size(path, about.len()).map_err(|failure| self.refusal = Some(failure)).ok()?;
                fs::read(path).ok()
            }
            Err(_) => None,
        };
        self.inputs.push(Input { path: path.into(), hash: text.as_ref().map(|text| blake3::hash(text).into()) });
        let file = source_file(&text?);
        self.on_disk.entry(fs::canonicalize(path).ok()?).or_insert(Some(file)).clone()
    }

    /// The files on disk that the compilation depended on.
    pub fn into_inputs(self) -> Result<Vec<Input>, Failure> {
        self.refusal.map_or(Ok(self.inputs), Err)
    }
}

pub fn check_size(path: &Path, bytes: u64) -> Result<(), Failure> {
    if bytes > MAX_SOURCE_BYTES {
        return Err(program_error(format!(
            "{} has {bytes} bytes, and the limit is {MAX_SOURCE_BYTES}",
            path.display()
        )));
    }
    Ok(())
}

/// Hosts often count a string's terminator in its length, which clang would warn of.
fn source_file(mut text: &[u8]) -> SourceFile {
    while let [rest @ .., 0] = text {
        text = rest;
    }
    SourceFile::new(text)
}

fn unescaped(path: &Path) -> PathBuf {
    OsString::from_vec(wire::unescape(path.as_os_str().as_bytes())).into()
}

/// The path without `.` and, where they cancel, `..`.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}
