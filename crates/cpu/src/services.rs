//! What a running kernel may ask of the host.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use artifact::check;
use artifact::launch::{SCHEDULE, Service};
use runtime::memory::Storage;
use runtime::observer::{self, Inspector};
use runtime::{Error, Result, printf};
use warp::{Scheduler, Table};

/// The spare slots of all pools that have a thread. While there is one, groups lack processors.
pub static SPARES_AT_WORK: AtomicUsize = AtomicUsize::new(0);

/// One thread's dealings with one launch.
pub struct Services<'a> {
    kernel: &'a str,
    failure: Option<Error>,
    /// Whether the launch has failed on another thread.
    has_failed: &'a dyn Fn() -> bool,
    has_printed: bool,
    scheduler: Option<Box<Scheduler>>,
    pub inspector: Option<Box<dyn Inspector + 'a>>,
}

/// # Safety
/// `address` must be null, or readable up to a NUL or for `limit` bytes.
unsafe fn text<'a>(address: u64, limit: usize) -> &'a [u8] {
    if address == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(address as *const u8, libc::strnlen(address as *const _, limit.min(1 << 30))) }
}

impl<'a> Services<'a> {
    pub fn new(kernel: &'a str, has_failed: &'a dyn Fn() -> bool, inspector: Option<Box<dyn Inspector + 'a>>) -> Self {
        Self { kernel, failure: None, has_failed, has_printed: false, scheduler: None, inspector }
    }

    /// Delivers what was printed, and says whether the launch has failed.
    pub fn close(self) -> Result<()> {
        if self.has_printed {
            printf::flush();
        }
        self.failure.map_or(Ok(()), Err)
    }

    /// A [`ServiceFn`](artifact::launch::ServiceFn).
    ///
    /// # Safety
    /// `data` must be this thread's `Services`, and the arguments as [`Service`] describes them.
    pub unsafe extern "C" fn serve(data: *mut c_void, service: u32, a: u64, b: u64, c: u64, d: u64) -> u64 {
        // SAFETY: the caller's promise covers `data` and each address.
        unsafe {
            let this = &mut *data.cast::<Services>();
            match &mut this.inspector {
                Some(inspector) if service == check::SERVICE => {
                    inspector.visit(&*(a as *const _), b as usize, c as usize, d) as u64
                }
                _ => this.serve_program(service, a, b, c, d),
            }
        }
    }

    /// Kept apart, since checked code calls [`Self::serve`] for every access.
    ///
    /// # Safety
    /// The arguments must be as [`Service`] describes them.
    #[inline(never)]
    unsafe fn serve_program(&mut self, service: u32, a: u64, b: u64, c: u64, d: u64) -> u64 {
        const PRINTF: u32 = Service::Printf as u32;
        const ASSERT_FAILED: u32 = Service::AssertFailed as u32;
        const MALLOC: u32 = Service::Malloc as u32;
        const FREE: u32 = Service::Free as u32;
        const NANOSECONDS: u32 = Service::Nanoseconds as u32;
        // SAFETY: the caller's promise covers each address below.
        unsafe {
            match service {
                check::SERVICE => {}
                SCHEDULE => {
                    let has_failed = || self.failure.is_some() || (self.has_failed)();
                    return match (a as *mut Table).as_mut() {
                        Some(table) => self.scheduler.get_or_insert_default().serve(table, has_failed),
                        None => Scheduler::pause(SPARES_AT_WORK.load(Relaxed) > 0, has_failed()),
                    };
                }
                PRINTF => {
                    let arguments = if c == 0 { &[] } else { std::slice::from_raw_parts(b as *const u8, c as usize) };
                    let read_text = |address, limit| text(address, limit).to_vec();
                    let Some(line) = printf::format(text(a, usize::MAX), arguments, &read_text) else {
                        return u64::MAX;
                    };
                    printf::write(&line);
                    self.has_printed = true;
                    return line.len() as u64;
                }
                ASSERT_FAILED if self.failure.is_none() => {
                    let [condition, file, function] =
                        [a, b, d].map(|at| String::from_utf8_lossy(text(at, 4096)).into());
                    let kernel = self.kernel.into();
                    self.failure = Some(Error::Assertion { kernel, condition, file, line: c as u32, function });
                }
                NANOSECONDS => return runtime::now(),
                MALLOC => {
                    let address = libc::malloc(a as usize) as usize;
                    observer::tell(|observer| {
                        observer.allocated(address, if address == 0 { 0 } else { a as usize }, false)
                    });
                    return address as u64;
                }
                FREE => {
                    let memory = Heap(a as usize);
                    observer::tell(|observer| observer.freed(Box::new(memory)));
                }
                _ => _ = self.failure.get_or_insert_with(|| Error::Trap { kernel: self.kernel.into() }),
            }
        }
        0
    }
}

/// What a kernel took with `malloc` and has given up.
struct Heap(usize);

impl Storage for Heap {
    fn address(&self) -> usize {
        self.0
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: the kernel's promise in calling `free`.
        unsafe { libc::free(self.0 as *mut _) }
    }
}
