//! Compiled code, loaded by the system's own loader so that debuggers and profilers see it.

use std::ffi::{CStr, CString, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::NonNull;

use artifact::launch::{ARENA_SLACK, ENTRY_SYMBOL, Entry, Launch};
use runtime::build::Generated;
use runtime::{Error, Result};

const LOADING: &str = "load the compiled kernel";

pub struct Library {
    handle: NonNull<c_void>,
    /// Held open, because the loader answers a name that it has seen with the library that it has.
    _memory_file: Option<File>,
}

// SAFETY: the loader's handles may be used from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

fn loader_error() -> Error {
    // SAFETY: `dlerror` returns null or a C string that lasts until this thread's next call to the loader.
    let reason = unsafe { libc::dlerror().as_ref().map(|text| CStr::from_ptr(text).to_string_lossy()) };
    Error::system(LOADING, reason.unwrap_or_default())
}

fn open(path: &Path) -> Result<NonNull<c_void>> {
    let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| Error::system(LOADING, error))?;
    // SAFETY: the path is a C string, and names code that our compiler made, which has no initialisers.
    NonNull::new(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) }).ok_or_else(loader_error)
}

fn memory_file(image: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string, and a descriptor that the call returns is ours alone.
    let mut file = match unsafe { libc::memfd_create(c"lanewise-kernel".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        // SAFETY: as above.
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    file.write_all(image)?;
    Ok(file)
}

impl Library {
    /// Loads code that has no state, and so may share a mapping with earlier loads.
    pub fn shared(generated: &Generated) -> Result<Self> {
        match generated.file.as_deref().map(open) {
            Some(Ok(handle)) => Ok(Self { handle, _memory_file: None }),
            // The cache may be absent, on a file system that forbids execution, or just cleared.
            _ => Self::private(&generated.code.image),
        }
    }

    /// Loads a copy with variables of its own.
    pub fn private(image: &[u8]) -> Result<Self> {
        let file = memory_file(image).map_err(|error| Error::system(LOADING, error))?;
        // Not through `self`, which a debugger would take to mean itself.
        let process = Path::new("/proc/self").canonicalize().map_err(|error| Error::system(LOADING, error))?;
        Ok(Self { handle: open(&process.join(format!("fd/{}", file.as_raw_fd())))?, _memory_file: Some(file) })
    }

    pub fn symbol(&self, name: &str) -> Result<NonNull<c_void>> {
        let name = CString::new(name).map_err(|error| Error::system(LOADING, error))?;
        // SAFETY: the handle is open and the name is a C string.
        NonNull::new(unsafe { libc::dlsym(self.handle.as_ptr(), name.as_ptr()) }).ok_or_else(loader_error)
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and every launch of its code held a reference to this library.
        unsafe { libc::dlclose(self.handle.as_ptr()) };
    }
}

/// A loaded variant of a kernel.
pub struct Entrance {
    pub entry: Entry,
    pub arena_bytes: u64,
    pub local_bytes: u64,
    _library: Library,
}

impl Entrance {
    pub fn open(generated: &Generated) -> Result<Self> {
        let library = Library::shared(generated)?;
        // SAFETY: the compiler gives this symbol that signature.
        let entry = unsafe { std::mem::transmute::<*mut _, Entry>(library.symbol(ENTRY_SYMBOL)?.as_ptr()) };
        Ok(Self {
            entry,
            arena_bytes: generated.code.arena_bytes,
            local_bytes: generated.code.local_bytes,
            _library: library,
        })
    }

    pub fn arena_for(&self, launch: &Launch) -> u64 {
        self.arena_bytes + launch.dynamic_local_bytes + ARENA_SLACK
    }
}
