//! The compiler process's own state.

use std::io::{self, PipeReader};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

/// The exit code of a [`Worker`] that ran out of stack.
pub const OUT_OF_STACK: i32 = 86;
/// A fault this near to the stack pointer is at the stack's end. LLVM has frames larger than the guard page.
const STACK_REACH: usize = 256 << 10;

fn checked(status: libc::c_int) -> io::Result<libc::c_int> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(status) }
}

/// Goes on in a process that is nobody's child and holds nothing of its starter's but standard input. The first
/// process exits. Call it first in `main`, before any thread or file exists.
pub fn detach() -> io::Result<()> {
    // SAFETY: with one thread, the child may go on as the parent would have. No Rust value owns a descriptor yet, and
    // the standard ones stay open.
    unsafe {
        if checked(libc::fork())? != 0 {
            libc::_exit(0);
        }
        checked(libc::setsid())?;
        let null = checked(libc::open(c"/dev/null".as_ptr(), libc::O_WRONLY))?;
        checked(libc::dup2(null, libc::STDOUT_FILENO))?;
        checked(libc::dup2(null, libc::STDERR_FILENO))?;
        closefrom(libc::STDERR_FILENO + 1);
    }
    std::env::set_current_dir("/")
}

/// A child process that does what may crash.
pub struct Worker {
    id: libc::pid_t,
    pub standard_error: PipeReader,
}

pub struct Ending {
    pub status: ExitStatus,
    pub processor_time: Duration,
}

extern "C" fn on_fault(_: libc::c_int, fault: *mut libc::siginfo_t, context: *mut libc::c_void) {
    // SAFETY: the system passes these two types to a handler with `SA_SIGINFO`, and `raise` may be called in one.
    unsafe {
        let stack_pointer = (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[libc::REG_RSP as usize];
        if (*fault).si_addr().addr().abs_diff(stack_pointer as usize) < STACK_REACH {
            exit_now(OUT_OF_STACK);
        }
        libc::raise(libc::SIGSEGV);
    }
}

impl Worker {
    /// Returns twice, and `None` in the worker. Call it before any thread exists.
    pub fn fork() -> io::Result<Option<Self>> {
        let (standard_error, writer) = io::pipe()?;
        // SAFETY: with one thread, the child may go on as the parent would have. Zeros are a valid `sigaction`, and the
        // handler runs on the alternate stack that Rust gives each thread.
        unsafe {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            let id = checked(libc::fork())?;
            if id != 0 {
                return Ok(Some(Self { id, standard_error }));
            }
            checked(libc::dup2(writer.as_raw_fd(), libc::STDERR_FILENO))?;
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
            checked(libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut()))?;
        }
        Ok(None)
    }

    pub fn wait(self) -> io::Result<Ending> {
        let mut status = 0;
        // SAFETY: zeros are a valid `rusage`, and both pointers are to live values.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            checked(libc::wait4(self.id, &mut status, 0, &mut usage))?;
            usage
        };
        let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        let processor_time = duration(usage.ru_utime) + duration(usage.ru_stime);
        Ok(Ending { status: ExitStatus::from_raw(status), processor_time })
    }
}

unsafe extern "C" {
    fn closefrom(first: libc::c_int);
}

/// Ends the process without running LLVM's destructors, which a thread that is still compiling would trip over.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(status) }
}
