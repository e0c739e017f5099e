//! The threads that Lanewise adds to a process, and the manners that it keeps as a guest there.
//!
//! Threads start on first need, take none of the host's signals, and as a rule are never joined. A forked child has none of them
//! and may have inherited a held lock, so once any has started, a child gets errors instead of hangs.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use crate::{Error, Result};

static FORKED: AtomicBool = AtomicBool::new(false);

/// Locks a mutex, poisoned or not: a panic that a front caught must not disable every later call.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Says that the process now has something that a forked child cannot use.
pub fn mark_started() {
    extern "C" fn in_child() {
        FORKED.store(true, Relaxed);
    }
    static REGISTER: Once = Once::new();
    // SAFETY: the handler only stores to an atomic, and this library is never unloaded.
    REGISTER.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}

pub fn check_not_forked() -> Result<()> {
    if FORKED.load(Relaxed) { Err(Error::Forked) } else { Ok(()) }
}

/// Starts a detached thread that receives no asynchronous signal.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> Result<()> {
    mark_started();
    let started = without_signals(|| std::thread::Builder::new().name(name.into()).stack_size(8 << 20).spawn(body));
    started.map(drop).map_err(|error| Error::system("start a thread", error))
}

/// Runs `body` here, and on as many more threads as can be had, up to `count` in all. They end with it, so the process may still fork.
pub(crate) fn run_together(name: &str, count: usize, body: impl Fn() + Sync) {
    std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().name(name.into()).spawn_scoped(scope, &body).ok();
        let others: Vec<_> = without_signals(|| (1..count).map_while(start).collect());
        body();
        others.into_iter().for_each(|other| _ = other.join());
    });
}

/// Threads that `start` makes inherit a mask of all asynchronous signals.
fn without_signals<T>(start: impl FnOnce() -> T) -> T {
    let (mut blocked, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` initialises `blocked`, and `pthread_sigmask` initialises `before`.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for own in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGPROF] {
            libc::sigdelset(blocked.as_mut_ptr(), own);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, blocked.as_ptr(), before.as_mut_ptr());
    }
    let started = start();
    // SAFETY: `before` was initialised above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut()) };
    started
}

type Errand = Box<dyn FnOnce() + Send>;

/// Threads that come and go with demand, and take errands in order.
pub(crate) struct Runners {
    name: &'static str,
    limit: fn() -> usize,
    state: Mutex<Backlog>,
    arrived: Condvar,
}

struct Backlog {
    errands: VecDeque<Errand>,
    threads: usize,
    idle: usize,
}

impl Runners {
    const LINGER: Duration = Duration::from_secs(2);

    pub const fn new(name: &'static str, limit: fn() -> usize) -> Self {
        let state = Mutex::new(Backlog { errands: VecDeque::new(), threads: 0, idle: 0 });
        Self { name, limit, state, arrived: Condvar::new() }
    }

    pub fn run(&'static self, errand: Errand) {
        if check_not_forked().is_err() {
            return errand();
        }
        let mut state = lock(&self.state);
        state.errands.push_back(errand);
        if state.errands.len() <= state.idle {
            self.arrived.notify_one();
        } else if state.threads < (self.limit)() && spawn(self.name, || self.serve()).is_ok() {
            state.threads += 1;
        } else if state.threads == 0 {
            // The system has no thread to give, and running late on this one beats never running.
            let errand = state.errands.pop_back();
            drop(state);
            errand.into_iter().for_each(|errand| errand());
        }
    }

    fn serve(&self) {
        loop {
            let mut state = lock(&self.state);
            state.idle += 1;
            let waited = self.arrived.wait_timeout_while(state, Self::LINGER, |state| state.errands.is_empty());
            let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            state.idle -= 1;
            let Some(errand) = state.errands.pop_front() else {
                state.threads -= 1;
                return;
            };
            drop(state);
            // The panic hook has already reported it, and later errands must still run.
            _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(errand));
        }
    }
}

/// Runs `callback` on the callback thread, under no lock, after those handed over before it.
pub fn call_back(callback: impl FnOnce() + Send + 'static) {
    static CALLBACKS: Runners = Runners::new("lanewise-calls", || 1);
    CALLBACKS.run(Box::new(callback));
}

/// Runs `function` on a thread of its own, where it may block without holding anything else up.
pub fn run_blocking(function: impl FnOnce() + Send + 'static) {
    static HOSTS: Runners = Runners::new("lanewise-host", || usize::MAX);
    HOSTS.run(Box::new(function));
}
