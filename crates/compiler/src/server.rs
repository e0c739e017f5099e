//! Answers requests on a socket, one at a time, until it closes.
//!
//! Clang and LLVM cannot be interrupted, so they run on a thread of their own while the first thread watches the clock,
//! the memory and the socket. When a limit is passed it sends a failure and returns, and the process ends. If it
//! ends in any other way, its supervisor sends the failure.

mod supervisor;

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::panic::catch_unwind;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use artifact::request::{Failure, Request, Response, Unit, Variant};
use artifact::wire;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Resource, getrlimit, nice};

use crate::diagnostic::compiler_error;

/// Clang's parser and LLVM's analyses recurse as deep as the source nests. Only the part that is used costs memory.
const STACK_BYTES: usize = 256 << 20;
/// Leaves tuning two fifths of a contended CPU. Much less, and a kernel that fills the machine would never be tuned.
const TUNING_NICENESS: i32 = 2;
const WATCH_EVERY: Duration = Duration::from_millis(50);

/// What one request may cost.
#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    pub memory_bytes: u64,
}

impl Limits {
    pub const DEFAULT: Self = Self { time: Duration::from_secs(600), memory_bytes: 8 << 30 };
}

/// Answers in a child process, which this one supervises. Returns in each when it should end. Call it before any thread
/// exists.
pub fn serve(socket: &UnixStream, limits: Limits) -> io::Result<()> {
    supervisor::supervise(socket, || answer_requests(socket, limits))
}

/// Returns when the process should end, perhaps with a request still running.
pub fn answer_requests(socket: &UnixStream, limits: Limits) -> io::Result<()> {
    let (requests, inbox) = mpsc::channel::<Request>();
    let (outbox, responses) = mpsc::channel();
    thread::Builder::new()
        .name("compile".into())
        .stack_size(STACK_BYTES)
        .spawn(move || inbox.into_iter().try_for_each(|request| outbox.send(answer_at_its_priority(&request)).ok()))
        .map_err(no_thread)?;
    loop {
        let request = match wire::receive(socket) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            other => other?,
        };
        requests.send(request).map_err(io::Error::other)?;
        match watch(&responses, socket, limits)? {
            Outcome::Answered(response) => wire::send(socket, &response)?,
            Outcome::PastLimit(failure) => return wire::send(socket, &Response::Err(failure)),
            Outcome::Abandoned => return Ok(()),
        }
    }
}

/// The system gives one error for a stack that does not fit and for too many threads.
fn no_thread(error: io::Error) -> io::Error {
    match getrlimit(Resource::As).current {
        Some(bytes) => io::Error::other(format!("out of memory: `ulimit -v` allows only {} MiB", bytes >> 20)),
        None => io::Error::other(format!("could not start a thread: {error}")),
    }
}

/// Tuning yields to the kernels that it is for. A thread cannot get its priority back, so each such request has its own.
fn answer_at_its_priority(request: &Request) -> Response {
    if !matches!(request, Request::Generate { unit: Unit::Kernel(Variant { tuning: Some(_), .. }), .. }) {
        return answer_or_panic(request);
    }
    let answer_nicely = || {
        _ = nice(TUNING_NICENESS);
        answer_or_panic(request)
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, answer_nicely);
        thread.map_err(|error| compiler_error(no_thread(error).to_string()))?.join().expect("panics are caught")
    })
}

fn answer_or_panic(request: &Request) -> Response {
    catch_unwind(|| crate::answer(request)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(compiler_error(format!(
            "the compiler crashed, which is a fault in Lanewise: {}",
            message.unwrap_or("unknown")
        )))
    })
}

enum Outcome {
    Answered(Response),
    PastLimit(Failure),
    Abandoned,
}

fn watch(responses: &Receiver<Response>, socket: &UnixStream, limits: Limits) -> io::Result<Outcome> {
    let start = Instant::now();
    loop {
        match responses.recv_timeout(WATCH_EVERY) {
            Err(RecvTimeoutError::Timeout) => {}
            answer => return answer.map(Outcome::Answered).map_err(io::Error::other),
        }
        let passed = |resource, limit| {
            let message = format!("the compiler ran out of {resource}: the build passed its limit of {limit}");
            Ok(Outcome::PastLimit(compiler_error(message)))
        };
        if poll(&mut [PollFd::new(socket, PollFlags::RDHUP)], Some(&Timespec::default()))? != 0 {
            return Ok(Outcome::Abandoned);
        } else if start.elapsed() > limits.time {
            return passed("time", format!("{} seconds", limits.time.as_secs()));
        } else if resident_bytes().is_some_and(|bytes| bytes > limits.memory_bytes) {
            return passed("memory", format!("{} MiB", limits.memory_bytes >> 20));
        }
    }
}

fn resident_bytes() -> Option<u64> {
    let pages: u64 = fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}
