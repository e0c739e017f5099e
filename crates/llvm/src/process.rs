//! The compiler process's own state.

use std::io;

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
    Ok(())
}

unsafe extern "C" {
    fn closefrom(first: libc::c_int);
}

/// Ends the process without running LLVM's destructors, which a thread that is still compiling would trip over.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(status) }
}
