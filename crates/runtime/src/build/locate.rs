//! Finds the compiler's program.

use std::ffi::{CStr, OsStr};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use artifact::ready::Tag;

use crate::options::Options;

pub(super) const PROGRAM: &str = "lanewise-compiler";

/// The shared library or executable that this code is part of.
fn own_file() -> Option<PathBuf> {
    // SAFETY: `Dl_info` is plain data, for which zeros are valid. On success its name is a C string that lasts as long
    // as this code is loaded.
    let (name, start) = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(own_file as *const _, &mut info) != 0 && !info.dli_fname.is_null();
        is_found.then(|| (CStr::from_ptr(info.dli_fname), info.dli_fbase.addr()))?
    };
    let path = Path::new(OsStr::from_bytes(name.to_bytes()));
    // A relative name started from a working directory that the host may since have left.
    path.is_relative().then(|| file_mapped_at(start)).flatten().or_else(|| path.canonicalize().ok())
}

fn file_mapped_at(start: usize) -> Option<PathBuf> {
    let (maps, prefix) = (fs::read("/proc/thread-self/maps").ok()?, format!("{start:08x}-"));
    let line = maps.split(|&byte| byte == b'\n').find(|line| line.starts_with(prefix.as_bytes()))?;
    Some(OsStr::from_bytes(&line[line.iter().position(|&byte| byte == b'/')?..]).into())
}

/// Where the compiler is, if it can be found.
pub fn compiler_path() -> Option<&'static Path> {
    static PATH: OnceLock<Option<PathBuf>> = OnceLock::new();
    let find = || {
        let homes = [own_file, || fs::read_link("/proc/thread-self/exe").ok()]
            .into_iter()
            .filter_map(|file| Some(file()?.parent()?.to_owned()));
        let nearby = homes.flat_map(|home| ["../libexec", ".", ".."].map(|folder| home.join(folder)));
        let listed = Options::get().search_path.iter().cloned();
        let folders = nearby.chain(listed.flat_map(|bin| [bin.join("../libexec"), bin]));
        folders.map(|folder| folder.join(PROGRAM)).find(|file| file.is_file())
    };
    PATH.get_or_init(|| Options::get().compiler.clone().or_else(find)).as_deref()
}

/// What ready code must be tagged with. Unlike [`build_id`], it survives copying and packaging.
pub(super) fn ready_code_tag() -> Option<&'static Tag> {
    static TAG: OnceLock<Option<Tag>> = OnceLock::new();
    TAG.get_or_init(|| Tag::of_compiler(compiler_path()?)).as_ref()
}

/// Tells one build of the compiler from another, for the price of a `stat`.
pub(super) fn build_id() -> Option<(u64, i64, i64)> {
    static ID: OnceLock<Option<(u64, i64, i64)>> = OnceLock::new();
    *ID.get_or_init(|| compiler_path()?.metadata().ok().map(|file| (file.len(), file.mtime(), file.mtime_nsec())))
}
