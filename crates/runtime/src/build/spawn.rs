//! Starts a program that the host cannot see: it gets no SIGCHLD for it, and `wait` neither returns it nor hangs on it.
//!
//! Linux hides a child that has no exit signal, but gives it one back at `exec`. So the host's child is a *keeper*,
//! which shares the host's memory, never execs, and starts the program as a child of its own. The program detaches, and
//! the keeper ends. A host that is a subreaper, or its container's first process, would adopt the orphan; there the
//! keeper adopts it first, and stays for as long as it runs.
//!
//! The keeper has no thread-local storage of its own, not even `errno`, so it makes bare system calls and nothing else.

use std::cell::UnsafeCell;
use std::ffi::{CString, c_int};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Resource, WaitOptions, child_subreaper, getpid, getrlimit, waitpid};
use rustix::thread::CpuSet;

use crate::affinity::Affinity;
use crate::arch;

const STACK_BYTES: usize = 32 << 10;
const ANY_CHILD: libc::pid_t = -1;
/// The size of the kernel's set of signals, which has a bit for each.
const SIGNAL_SET_BYTES: usize = 8;
/// Before Linux 5.9 descriptors are closed one at a time, and their limit may be a billion.
const MOST_CLOSED_SINGLY: u64 = 1 << 20;

/// Makes a system call with up to four arguments. A negative result is an error's number.
macro_rules! syscall {
    ($name:ident $(, $argument:expr)*) => {
        arch::bare_syscall(libc::$name, [$($argument as usize,)* 0, 0, 0, 0])
    };
}

#[repr(align(16))]
struct Stack(UnsafeCell<MaybeUninit<[u8; STACK_BYTES]>>);

// SAFETY: only the one process that runs on a stack touches it.
unsafe impl Sync for Stack {}

impl Stack {
    fn new() -> Box<Self> {
        // SAFETY: a stack may be uninitialised.
        unsafe { Box::new_uninit().assume_init() }
    }
}

/// Runs `body` in a new process that shares this one's memory. Sanitizers take the C library's `clone` for a fork.
///
/// # Safety
/// The stack must be unused, and it and the plan must last until the process has ended or has called `exec`.
unsafe fn clone(flags: c_int, stack: &Stack, body: unsafe extern "C" fn(&Plan) -> !, plan: &Plan) -> isize {
    // SAFETY: the caller's promise, and the stack's end is aligned.
    unsafe { arch::clone(flags | libc::CLONE_VM, stack.0.get().add(1).cast(), body, plan) }
}

/// A list of strings as `execve` takes it.
struct Strings {
    addresses: Vec<usize>,
    _texts: Vec<CString>,
}

impl Strings {
    fn new(texts: impl IntoIterator<Item = Vec<u8>>) -> io::Result<Self> {
        let texts = texts.into_iter().map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let addresses = texts.iter().map(|text| text.as_ptr() as usize).chain([0]).collect();
        Ok(Self { addresses, _texts: texts })
    }
}

/// All that the keeper needs, and what it reports.
struct Plan {
    arguments: Strings,
    environment: Strings,
    input: RawFd,
    descriptor_limit: u64,
    cpus: Option<CpuSet>,
    adopts: bool,
    keeper_stack: Box<Stack>,
    program_stack: Box<Stack>,
    /// Why the program did not start, or 0.
    errno: AtomicI32,
    /// How its first process ended, as `wait` tells it.
    status: AtomicI32,
}

/// The keeper's life. Every signal is blocked.
unsafe extern "C" fn keep(plan: &Plan) -> ! {
    // SAFETY: descriptors and signal actions are this process's own copies, and each pointer is to a live value of the
    // kernel's type. The program's stack is unused, and `CLONE_VFORK` holds this process until it is again.
    unsafe {
        syscall!(SYS_setpgid);
        syscall!(SYS_prctl, libc::PR_SET_NAME, c"lanewise-keeper".as_ptr());
        syscall!(SYS_prctl, libc::PR_SET_CHILD_SUBREAPER, plan.adopts);
        if let Some(cpus) = &plan.cpus {
            syscall!(SYS_sched_setaffinity, 0, size_of::<CpuSet>(), std::ptr::from_ref(cpus));
        }
        let default_action = [0usize; 4];
        for signal in 1..=8 * SIGNAL_SET_BYTES {
            syscall!(SYS_rt_sigaction, signal, default_action.as_ptr(), 0, SIGNAL_SET_BYTES);
        }
        syscall!(SYS_dup3, plan.input, libc::STDIN_FILENO);
        if syscall!(SYS_close_range, libc::STDOUT_FILENO, u32::MAX) < 0 {
            for descriptor in 1..plan.descriptor_limit {
                syscall!(SYS_close, descriptor);
            }
        }
        for _ in [libc::STDOUT_FILENO, libc::STDERR_FILENO] {
            syscall!(SYS_openat, libc::AT_FDCWD, c"/dev/null".as_ptr(), libc::O_WRONLY);
        }
        let program = clone(libc::CLONE_VFORK | libc::SIGCHLD, &plan.program_stack, execute, plan);
        if program < 0 {
            plan.errno.store(-program as i32, SeqCst);
        }
        syscall!(SYS_close, libc::STDIN_FILENO);
        syscall!(SYS_chdir, c"/".as_ptr());
        loop {
            let mut status = 0;
            match syscall!(SYS_wait4, ANY_CHILD, &raw mut status) {
                ended if ended < 0 => _ = syscall!(SYS_exit),
                ended if ended == program => plan.status.store(status, SeqCst),
                _ => {}
            }
        }
    }
}

unsafe extern "C" fn execute(plan: &Plan) -> ! {
    let (arguments, environment) = (&plan.arguments.addresses, &plan.environment.addresses);
    let no_signals = 0u64;
    // SAFETY: no signal has a handler here. Both lists hold C strings and end in null, and the first starts with a path.
    unsafe {
        syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const no_signals, 0, SIGNAL_SET_BYTES);
        let error = syscall!(SYS_execve, arguments[0], arguments.as_ptr(), environment.as_ptr());
        plan.errno.store(-error as i32, SeqCst);
        loop {
            syscall!(SYS_exit, 1);
        }
    }
}

/// Dropping it may wait for the program, which must have been told to end.
pub struct Keeper {
    running: Option<Pid>,
    plan: Arc<Plan>,
}

impl Keeper {
    /// Starts a program that detaches itself. Its standard input is `input`, which must not be a standard descriptor.
    pub fn start(program: &Path, argument: &str, input: BorrowedFd) -> io::Result<Self> {
        let variables = std::env::vars_os().filter(|(name, _)| name != "LD_PRELOAD");
        let plan = Arc::new(Plan {
            arguments: Strings::new([program.as_os_str().as_bytes().into(), argument.into()])?,
            environment: Strings::new(variables.map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'=')))?,
            input: input.as_raw_fd(),
            descriptor_limit: getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).min(MOST_CLOSED_SINGLY),
            cpus: Affinity::of_process().map(CpuSet::from),
            adopts: getpid().is_init() || child_subreaper().is_ok_and(|flag| flag.is_some()),
            keeper_stack: Stack::new(),
            program_stack: Stack::new(),
            errno: 0.into(),
            status: 0.into(),
        });
        // A debugger would take a keeper that stays for a thread.
        let flags = if plan.adopts { libc::CLONE_UNTRACED } else { libc::CLONE_VFORK };
        let (all_signals, mut before) = (u64::MAX, 0u64);
        // SAFETY: the sets have the size given. With signals blocked, no handler of the host's can run in the keeper.
        // The plan holds its stack, and is kept until the keeper has been reaped.
        let started = unsafe {
            syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const all_signals, &raw mut before, SIGNAL_SET_BYTES);
            let mut started = clone(flags, &plan.keeper_stack, keep, &plan);
            if started == -libc::EINVAL as isize && !plan.adopts {
                // Emulators may know only the usual kind of child.
                started = clone(flags | libc::SIGCHLD, &plan.keeper_stack, keep, &plan);
            }
            syscall!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const before, 0, SIGNAL_SET_BYTES);
            started as i32
        };
        if started < 0 {
            return Err(io::Error::from_raw_os_error(-started));
        }
        let mut keeper = Self { running: Pid::from_raw(started), plan };
        if !keeper.plan.adopts {
            keeper.reap();
        }
        Ok(keeper)
    }

    fn reap(&mut self) {
        if let Some(keeper) = self.running.take() {
            // It fails only if the host has asked for hidden children too, and so the keeper has ended all the same.
            _ = retry_on_intr(|| waitpid(Some(keeper), WaitOptions::from_bits_retain(libc::__WALL as u32)));
        }
    }

    /// Says why the program failed before it could detach, if it did. It must have been told to end.
    pub fn failure(&mut self) -> Option<io::Error> {
        self.reap();
        match (self.plan.errno.load(SeqCst), self.plan.status.load(SeqCst)) {
            (0, 0) => None,
            (0, status) => Some(io::Error::other(ExitStatus::from_raw(status).to_string())),
            (errno, _) => Some(io::Error::from_raw_os_error(errno)),
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.reap();
    }
}
