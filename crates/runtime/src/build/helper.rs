//! The compiler processes. One starts at the first cache miss, more while threads build at once, and each ends when its
//! socket closes.

use std::io::{self, ErrorKind};
use std::mem::ManuallyDrop;
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use artifact::request::{Reply, Request, Response};
use artifact::wire;
use rustix::fs::fstat;

use super::compiler_fault;
use super::locate::{PROGRAM, compiler_path};
use super::spawn::Keeper;
use crate::threads::{self, lock};
use crate::{Error, Result, Times, now, observer, tuning};

struct Helper {
    program: &'static Path,
    socket: ManuallyDrop<UnixStream>,
    /// The socket's device and inode.
    identity: (u64, u64),
    /// Dropped only once the socket has told the compiler to end.
    keeper: ManuallyDrop<Keeper>,
}

/// A host that has closed a standard stream may still write to its number.
fn above_standard_streams(socket: UnixStream) -> io::Result<UnixStream> {
    if socket.as_raw_fd() > libc::STDERR_FILENO {
        return Ok(socket);
    }
    Ok(rustix::io::fcntl_dupfd_cloexec(socket, libc::STDERR_FILENO + 1)?.into())
}

fn identity_of(socket: &UnixStream) -> io::Result<(u64, u64)> {
    Ok(fstat(socket).map(|file| (file.st_dev, file.st_ino))?)
}

fn could_not_start(program: &Path, error: io::Error) -> Error {
    compiler_fault(format!("could not start {}: {error}", program.display()))
}

impl Helper {
    fn start() -> Result<Self> {
        let Some(program) = compiler_path() else {
            let advice = "install Lanewise from its repository, with `make install`, `pip install` or `cargo install \
                --locked --git`, and put its `bin` on PATH; or set LANEWISE_COMPILER to the program's path";
            return Err(compiler_fault(format!("`{PROGRAM}` was not found: {advice}")));
        };
        threads::mark_started();
        let attempt = || {
            let (ours, theirs) = UnixStream::pair()?;
            let (ours, theirs) = (above_standard_streams(ours)?, above_standard_streams(theirs)?);
            let identity = identity_of(&ours)?;
            let keeper = Keeper::start(program, "--detach", theirs.as_fd())?;
            Ok(Self { program, socket: ManuallyDrop::new(ours), identity, keeper: ManuallyDrop::new(keeper) })
        };
        attempt().map_err(|error| could_not_start(program, error))
    }

    /// A host may close every descriptor, as daemons do, and then open files of its own under the same numbers.
    fn has_its_socket(&self) -> bool {
        identity_of(&self.socket).is_ok_and(|identity| identity == self.identity)
    }

    /// Explains a compiler that gave no answer. It reports its own crashes and limits, so little else is left.
    fn silence(&mut self, error: io::Error) -> Error {
        _ = self.socket.shutdown(Shutdown::Both);
        if let Some(failure) = self.keeper.failure() {
            return could_not_start(self.program, failure);
        }
        compiler_fault(match error.kind() {
            ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => "error: the compiler was killed\n".into(),
            _ => format!("error: could not talk to {}: {error}\n", self.program.display()),
        })
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        if self.has_its_socket() {
            // Closing would not be enough if the host had forked meanwhile.
            _ = self.socket.shutdown(Shutdown::Both);
            // SAFETY: neither is used again.
            unsafe {
                ManuallyDrop::drop(&mut self.socket);
                ManuallyDrop::drop(&mut self.keeper);
            }
        }
    }
}

struct Helpers {
    idle: Vec<Helper>,
    busy: usize,
}

static HELPERS: Mutex<Helpers> = Mutex::new(Helpers { idle: Vec::new(), busy: 0 });
static RETURNED: Condvar = Condvar::new();

fn wait_while(condition: impl FnMut(&mut Helpers) -> bool) -> MutexGuard<'static, Helpers> {
    RETURNED.wait_while(lock(&HELPERS), condition).unwrap_or_else(PoisonError::into_inner)
}

/// An idle helper or a new one, counted as busy. A host that has no descriptor or process to spare makes do with those
/// that it has.
fn acquire() -> Result<Helper> {
    loop {
        let mut helpers = wait_while(|helpers| helpers.busy >= tuning::most_compilers());
        helpers.busy += 1;
        let idle = helpers.idle.pop();
        drop(helpers);
        let error = match idle.map_or_else(Helper::start, Ok) {
            Ok(helper) => return Ok(helper),
            Err(error) => error,
        };
        lock(&HELPERS).busy -= 1;
        RETURNED.notify_all();
        if wait_while(|helpers| helpers.idle.is_empty() && helpers.busy > 0).idle.is_empty() {
            return Err(error);
        }
    }
}

fn exchange(mut helper: Helper, request: &Request) -> Result<(Helper, Response)> {
    // A helper that has ended since its last answer is no fault of this request. It refuses it, or leaves it unread.
    if helper.has_its_socket() && wire::send(&*helper.socket, request).is_ok() {
        match wire::receive(&*helper.socket) {
            Ok(response) => return Ok((helper, response)),
            Err(error) if error.kind() == ErrorKind::ConnectionReset => {}
            Err(error) => return Err(helper.silence(error)),
        }
    }
    drop(helper);
    let mut helper = Helper::start()?;
    let answer = match wire::send(&*helper.socket, request) {
        Err(error) if !matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => Err(error),
        // One that ended at once may have said why.
        _ => wire::receive(&*helper.socket),
    };
    let response = answer.map_err(|error| helper.silence(error))?;
    Ok((helper, response))
}

/// Sends one request to a compiler, with no regard to the cache.
pub fn ask(request: &Request) -> Result<Reply> {
    threads::check_not_forked()?;
    let queued = now();
    let helper = acquire()?;
    let started = now();
    let exchanged = exchange(helper, request);
    observer::tell(|it| it.compiled(request, Times { queued, submitted: started, started, finished: now() }));

    let mut helpers = lock(&HELPERS);
    helpers.busy -= 1;
    RETURNED.notify_all();
    let (helper, response) = exchanged?;
    // A helper that reports a fault of its own may be about to exit.
    let is_sound = !matches!(&response, Err(failure) if failure.kind == artifact::request::FailureKind::Compiler);
    if is_sound && helpers.idle.len() < tuning::IDLE_COMPILERS + helpers.busy {
        helpers.idle.push(helper);
    }
    // Ending a helper may wait for it.
    drop(helpers);
    Ok(response?)
}
