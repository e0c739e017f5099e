//! A GPU's primary context, and what is kept in it for reuse.
//!
//! The context is current only inside a [`Current`], so the host's own CUDA code never finds its thread changed.
//! Freeing memory and unloading code make the driver wait for the whole GPU, so both are put off until it is idle.

use std::ops::Deref;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, Once, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use runtime::threads::{self, lock};
use runtime::{AllocationKind, Error, Priority, Result};

use crate::chain::Chains;
use crate::driver::{Driver, EVENT_UNTIMED, Handle, STREAM_NON_BLOCKING, Status};
use crate::gpu::Gpu;
use crate::pool::Pool;
use crate::residency::Residency;
use crate::tuning::{KEEP_BYTES, TIDY_AFTER};

/// Whether the process is ending, and the driver with it.
static IS_EXITING: RwLock<bool> = RwLock::new(false);

extern "C" fn begin_exit() {
    // In a forked child, a thread that held the lock may be gone.
    if threads::check_not_forked().is_ok() {
        *IS_EXITING.write().unwrap_or_else(PoisonError::into_inner) = true;
    }
}

/// Handlers run in reverse, so this one runs before any that the driver has registered so far.
fn register_exit_handler() {
    // SAFETY: this library is never unloaded.
    _ = unsafe { libc::atexit(begin_exit) };
}

/// The driver's compiler registers its destructors in the middle of a load, too late for a handler to come before them. But
/// `exit` ends its own thread's variables before it runs any, and that thread is nearly always the main one.
#[inline]
pub fn notice_exit_of_this_thread() {
    struct Watch;
    impl Drop for Watch {
        fn drop(&mut self) {
            if rustix::thread::gettid() == rustix::process::getpid() {
                begin_exit();
            }
        }
    }
    thread_local!(static WATCH: Watch = const { Watch });
    _ = WATCH.try_with(|_| {});
}

/// Keeps the process from ending the driver under a background thread. The result says whether it is too late.
pub fn hold_off_exit() -> RwLockReadGuard<'static, bool> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(register_exit_handler);
    IS_EXITING.read().unwrap_or_else(PoisonError::into_inner)
}

pub enum Unused {
    Module(Handle),
    Texture(Handle),
}

pub struct Context {
    pub gpu: &'static Gpu,
    /// Commands that the GPU has and that have not been retired.
    pub in_flight: AtomicUsize,
    pub residency: Residency,
    pub chains: Chains,
    handle: OnceLock<Handle>,
    lost: OnceLock<Error>,
    pools: [Pool; 3],
    /// Untimed, and timed.
    spare_events: [Mutex<Vec<Handle>>; 2],
    unused: Mutex<Vec<Unused>>,
    will_tidy: AtomicBool,
}

impl Context {
    pub fn new(gpu: &'static Gpu) -> Self {
        Self {
            gpu,
            in_flight: 0.into(),
            residency: Residency::default(),
            chains: Chains::default(),
            handle: OnceLock::new(),
            lost: OnceLock::new(),
            pools: [AllocationKind::Device, AllocationKind::Host, AllocationKind::Managed].map(Pool::new),
            spare_events: Default::default(),
            unused: Mutex::default(),
            will_tidy: false.into(),
        }
    }

    /// Makes the context current, starting it if need be. Fails for ever once a kernel has faulted.
    pub fn enter(&'static self) -> Result<Current> {
        threads::check_not_forked()?;
        if let Some(error) = self.lost.get() {
            return Err(error.clone());
        }
        let handle = self.handle.get().copied().map_or_else(|| self.retain(), Ok)?;
        self.check((self.gpu.driver.push_context)(handle), "use the GPU")?;
        Ok(Current { context: self, _one_thread: std::marker::PhantomData })
    }

    #[cold]
    fn retain(&self) -> Result<Handle> {
        static REGISTER: Once = Once::new();
        let mut handle = Handle::default();
        self.check((self.gpu.driver.retain_context)(&mut handle, self.gpu.id), "start the GPU")?;
        threads::mark_started();
        REGISTER.call_once(register_exit_handler);
        Ok(*self.handle.get_or_init(|| handle))
    }

    #[inline]
    pub fn check(&self, status: Status, action: &'static str) -> Result<()> {
        if status == Status::SUCCESS { Ok(()) } else { Err(self.error(status, action)) }
    }

    #[cold]
    fn error(&self, status: Status, action: &'static str) -> Error {
        let reason = self.gpu.driver.describe(status);
        if !status.is_fatal() {
            return Error::system(action, reason);
        }
        self.lost.get_or_init(|| Error::DeviceLost { device: self.gpu.name[..].into(), reason: reason.into() }).clone()
    }

    pub fn pool(&self, kind: AllocationKind) -> &Pool {
        &self.pools[kind as usize]
    }

    pub fn destroy_later(&'static self, unused: Unused) {
        lock(&self.unused).push(unused);
        self.tidy_later();
    }

    /// Gives back unused objects, and the memory that the pools have too much of, once the GPU is idle.
    pub fn tidy_later(&'static self) {
        if threads::check_not_forked().is_err() || self.will_tidy.swap(true, SeqCst) {
            return;
        }
        threads::run_blocking(move || {
            std::thread::sleep(TIDY_AFTER);
            while self.in_flight.load(Relaxed) > 0 {
                std::thread::sleep(TIDY_AFTER);
            }
            self.will_tidy.store(false, SeqCst);
            let is_exiting = hold_off_exit();
            if let Some(current) = (!*is_exiting).then(|| self.enter().ok()).flatten() {
                current.tidy(KEEP_BYTES);
            }
        });
    }
}

/// Proof that the context is current on this thread, and the way to the driver.
pub struct Current {
    pub context: &'static Context,
    _one_thread: std::marker::PhantomData<*const ()>,
}

impl Deref for Current {
    type Target = Driver;

    fn deref(&self) -> &Driver {
        self.context.gpu.driver
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        _ = (self.pop_context)(&mut Handle::default());
    }
}

impl Current {
    #[inline]
    pub fn check(&self, status: Status, action: &'static str) -> Result<()> {
        self.context.check(status, action)
    }

    /// The answer to a query.
    pub fn has_passed(&self, status: Status) -> Result<bool> {
        if status == Status::NOT_READY { Ok(false) } else { self.check(status, "ask after a command").map(|()| true) }
    }

    /// Leaves each pool at most `keep` unused bytes. It may wait for the GPU.
    pub fn tidy(&self, keep: usize) {
        let unused = std::mem::take(&mut *lock(&self.context.unused));
        if unused.iter().any(|it| matches!(it, Unused::Module(_))) {
            self.context.chains.clear(self);
        }
        for unused in unused {
            // SAFETY: every launch that used it held a reference to it or has been waited for, and the last has gone.
            _ = unsafe {
                match unused {
                    Unused::Module(module) => (self.unload)(module),
                    Unused::Texture(texture) => (self.destroy_texture)(texture),
                }
            };
        }
        self.context.pools.iter().for_each(|pool| pool.trim(self, keep));
    }

    /// A stream that lasts as long as the process.
    pub fn stream(&self, priority: Priority) -> Result<Handle> {
        let (mut lowest, mut highest, mut stream) = (0, 0, Handle::default());
        self.check((self.priority_range)(&mut lowest, &mut highest), "make a stream")?;
        // Smaller numbers run first.
        let number = [lowest, (lowest - 1).max(highest), highest][priority as usize];
        self.check((self.new_stream)(&mut stream, STREAM_NON_BLOCKING, number), "make a stream")?;
        Ok(stream)
    }

    /// Makes a graph executable.
    pub fn instantiate(&self, graph: Handle) -> Result<Handle> {
        let (mut executable, mut faulty_node, mut log) = (Handle::default(), Handle::default(), 0);
        let status = (self.instantiate_graph)(&mut executable, graph, &mut faulty_node, &mut log, 1);
        self.check(status, "prepare a graph").map(|()| executable)
    }

    /// Records the point that a stream has reached.
    pub fn mark(&self, stream: Handle, is_timed: bool) -> Result<Mark> {
        let spare = &self.context.spare_events[usize::from(is_timed)];
        let mut event = lock(spare).pop().unwrap_or_default();
        if event == Handle::default() {
            self.check((self.new_event)(&mut event, if is_timed { 0 } else { EVENT_UNTIMED }), "make an event")?;
        }
        let mark = Mark { event, spare };
        self.check((self.record_event)(event, stream), "record an event").map(|()| mark)
    }
}

/// A recorded event, which is reused and never destroyed.
pub struct Mark {
    pub event: Handle,
    spare: &'static Mutex<Vec<Handle>>,
}

impl Drop for Mark {
    fn drop(&mut self) {
        lock(self.spare).push(self.event);
    }
}
