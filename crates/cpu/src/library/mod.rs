//! Compiled code, loaded by the system's own loader where possible, so that debuggers and profilers see it.
//!
//! Loaded code depends on no file, and holds no descriptor except under a debugger.

mod image;

use std::ffi::{CStr, CString, c_void};
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use artifact::launch::{ARENA_SLACK, ENTRY_SYMBOL, Entry, Launch};
use artifact::tally::Tally;
use image::{Image, Mapped};
use runtime::build::{Generated, may_write_file};
use runtime::{Error, Result};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Resource, getrlimit};

const LOADING: &str = "load the compiled kernel";

pub enum Library {
    System(Handle),
    /// For a process that may not write a file of the code's size, or has no descriptor or `/proc` to load one by.
    Mapped(Mapped),
}

/// What the system's loader returns.
pub struct Handle {
    raw: NonNull<c_void>,
    /// A debugger comes back for the file in memory, by its descriptor.
    for_debugger: Option<File>,
}

// SAFETY: the loader's handles may be used from any thread.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

fn is_traced() -> bool {
    let status = std::fs::read("/proc/thread-self/status").unwrap_or_default();
    let tracer = status.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b"TracerPid:\t"));
    tracer.is_some_and(|tracer| tracer != b"0")
}

impl Handle {
    fn open(path: &Path) -> Option<Self> {
        let path = CString::new(path.as_os_str().as_bytes()).ok()?;
        // SAFETY: the path is a C string, and names one of the system's own libraries or code that our compiler made,
        // which has no initialisers.
        let raw = NonNull::new(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) })?;
        Some(Self { raw, for_debugger: None })
    }

    /// Loads a file in the cache, and lets go of it. Touching a page of a mapped file kills the process once the file
    /// has been cut short, or removed by another machine.
    fn open_and_detach(path: &Path, image: &[u8]) -> Option<Self> {
        let (handle, image) = (Self::open(path)?, Image::parse(image).ok()?);
        let mut link_map: *const usize = std::ptr::null();
        // SAFETY: the handle is open, and its `link_map` starts with the address at which it is loaded. The file holds
        // the image, and code in it that is running meanwhile writes to none of it.
        unsafe {
            (libc::dlinfo(handle.raw.as_ptr(), libc::RTLD_DI_LINKMAP, (&raw mut link_map).cast()) == 0).then_some(())?;
            image.replace_with_copy(*link_map).ok()?;
        }
        Some(handle)
    }

    fn open_from_memory(image: &[u8]) -> Option<Self> {
        static LOADS: AtomicU64 = AtomicU64::new(1);
        may_write_file(image.len()).then_some(())?;
        let mut file = File::from(memfd_create("lanewise-kernel", MemfdFlags::CLOEXEC).ok()?);
        file.write_all(image).ok()?;
        // By number, since a debugger would take `self` to mean itself; and by thread, since the first may have ended.
        let thread = std::fs::read_link("/proc/thread-self").ok()?;
        // The loader answers a name that it has seen with the library that it has, and descriptors' numbers come round
        // again. So the path spells out a count, in steps that lead nowhere.
        let count = format!("{:b}", LOADS.fetch_add(1, Relaxed)).replace('0', "/").replace('1', "./");
        let mut handle = Self::open(Path::new(&format!("/proc/{}/fd/{count}{}", thread.display(), file.as_raw_fd())))?;
        let is_spare = getrlimit(Resource::Nofile).current.is_none_or(|limit| (file.as_raw_fd() as u64) < limit / 2);
        handle.for_debugger = (is_spare && is_traced()).then_some(file);
        Some(handle)
    }

    fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is open and the name is a C string.
        NonNull::new(unsafe { libc::dlsym(self.raw.as_ptr(), name.as_ptr()) })
    }
}

impl Library {
    /// Loads code that has no state, and so may share a mapping with earlier loads.
    pub fn shared(generated: &Generated) -> Result<Self> {
        let image = &generated.code.image;
        match generated.file.as_deref().and_then(|path| Handle::open_and_detach(path, image)) {
            Some(handle) => Ok(Self::System(handle)),
            // The cache may be absent, on a file system that forbids execution, or just cleared.
            None => Self::private(image),
        }
    }

    /// Loads a copy with variables of its own.
    pub fn private(image: &[u8]) -> Result<Self> {
        match Handle::open_from_memory(image) {
            Some(handle) => Ok(Self::System(handle)),
            None => Image::parse(image).and_then(|image| image.map()).map(Self::Mapped),
        }
    }

    pub fn symbol(&self, name: &str) -> Result<NonNull<c_void>> {
        let address = match self {
            Self::System(handle) => CString::new(name).ok().and_then(|name| handle.symbol(&name)),
            Self::Mapped(mapped) => mapped.symbol(name),
        };
        address.ok_or_else(|| Error::system(LOADING, format!("it has no symbol `{name}`")))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and every launch of its code held a reference to this library.
        unsafe { libc::dlclose(self.raw.as_ptr()) };
    }
}

/// A loaded variant of a kernel.
pub struct EntryPoint {
    pub entry: Entry,
    pub arena_bytes: u64,
    pub local_bytes: u64,
    pub groups_together: u64,
    pub tallies: Vec<Tally>,
    _library: Library,
}

impl EntryPoint {
    pub fn open(generated: &Generated) -> Result<Self> {
        let library = Library::shared(generated)?;
        // SAFETY: the compiler gives this symbol that signature.
        let entry = unsafe { std::mem::transmute::<*mut _, Entry>(library.symbol(ENTRY_SYMBOL)?.as_ptr()) };
        Ok(Self {
            entry,
            arena_bytes: generated.code.arena_bytes,
            local_bytes: generated.code.local_bytes,
            groups_together: generated.code.groups_together.into(),
            tallies: generated.code.tallies.clone(),
            _library: library,
        })
    }

    pub fn arena_for(&self, launch: &Launch) -> u64 {
        self.arena_bytes + launch.dynamic_local_bytes + ARENA_SLACK
    }
}
