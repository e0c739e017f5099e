//! Tells the runtime why the compiler ended. A process cannot report its own death and the host is not its parent, so a
//! parent of our own waits for it, and reads its last words.

use std::fs;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use artifact::request::Response;
use artifact::wire;
use llvm::process::{Ending, OUT_OF_STACK, Worker};
use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};

use crate::diagnostic::compiler_error;

/// How much of the end of the worker's standard error goes in the build log.
const LAST_WORDS_BYTES: usize = 4096;
/// What LLVM, C++, Rust and the C library say when they are refused memory.
const NO_MEMORY: [&str; 4] = ["out of memory", "bad_alloc", "memory allocation of", "Cannot allocate memory"];
/// The signals that a process brings on itself.
const FAULTS: [Signal; 7] =
    [Signal::SEGV, Signal::BUS, Signal::ILL, Signal::FPE, Signal::ABORT, Signal::TRAP, Signal::SYS];
/// The system counts processor time against its limit in ticks, and reports it exactly.
const TICK_SLACK: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    Crash,
    Killed,
    Memory,
    Stack,
    Time,
}

impl Cause {
    fn of(ending: &Ending, last_words: &str, system_lacked_memory: bool) -> Self {
        let time_limit = getrlimit(Resource::Cpu).maximum.map_or(Duration::MAX, Duration::from_secs);
        match ending.status.signal() {
            None if ending.status.code() == Some(OUT_OF_STACK) => Self::Stack,
            _ if NO_MEMORY.iter().any(|phrase| last_words.contains(phrase)) => Self::Memory,
            None => Self::Crash,
            Some(number) => match Signal::from_named_raw(number) {
                Some(Signal::XCPU) => Self::Time,
                Some(Signal::KILL) if ending.processor_time + TICK_SLACK >= time_limit => Self::Time,
                Some(Signal::KILL) if system_lacked_memory => Self::Memory,
                Some(signal) if FAULTS.contains(&signal) => Self::Crash,
                _ => Self::Killed,
            },
        }
    }

    fn describe(self, ending: &Ending) -> String {
        match self {
            Self::Crash => format!("the compiler crashed ({})", ending.status),
            Self::Killed => format!("the compiler was killed ({})", ending.status),
            Self::Memory => "the compiler ran out of memory: the system would give it no more".into(),
            Self::Stack => "the compiler ran out of stack: the source nests too deeply".into(),
            Self::Time => "the compiler ran out of time: it passed the limit that `ulimit -t` sets".into(),
        }
    }
}

/// How many processes the system has killed for lack of memory, in any cgroup.
fn memory_kills() -> Option<u64> {
    fs::read_to_string("/proc/vmstat").ok()?.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
}

/// Passes on what the worker writes until it ends, and returns the last of it.
fn last_words(worker: &mut Worker) -> String {
    let (mut kept, mut chunk) = (Vec::new(), [0; LAST_WORDS_BYTES]);
    while let Ok(count @ 1..) = worker.standard_error.read(&mut chunk) {
        _ = io::stderr().write_all(&chunk[..count]);
        kept.extend(&chunk[..count]);
        kept.drain(..kept.len().saturating_sub(LAST_WORDS_BYTES));
    }
    String::from_utf8_lossy(&kept).into_owned()
}

/// Runs `work` in a child process. Returns in both.
pub fn supervise(socket: &UnixStream, work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    // The host's soft limits are about its own files.
    for resource in [Resource::Fsize, Resource::Nofile] {
        let maximum = getrlimit(resource).maximum;
        _ = setrlimit(resource, Rlimit { current: maximum, maximum });
    }
    let mut worker = match Worker::fork() {
        Ok(Some(worker)) => worker,
        Ok(None) => {
            // If the system must kill something, a failed build is better than a dead host.
            _ = fs::write("/proc/self/oom_score_adj", "1000");
            return work();
        }
        Err(error) => return report(socket, format!("the compiler could not start: {error}")),
    };
    let kills_before = memory_kills();
    let last_words = last_words(&mut worker);
    let ending = worker.wait()?;
    if ending.status.success() {
        return Ok(());
    }
    let cause = Cause::of(&ending, &last_words, memory_kills() > kills_before);
    // A worker that was killed while idle leaves the next request unread. The runtime can tell, and starts another.
    socket.shutdown(Shutdown::Read)?;
    let is_from_outside = cause != Cause::Crash && last_words.is_empty();
    if is_from_outside && rustix::io::ioctl_fionread(socket)? > 0 {
        return Err(io::Error::other(cause.describe(&ending)));
    }
    report(socket, format!("{}\n{last_words}", cause.describe(&ending)).trim_end().into())
}

fn report(socket: &UnixStream, message: String) -> io::Result<()> {
    wire::send(socket, &Response::Err(compiler_error(&message)))?;
    Err(io::Error::other(message))
}

#[cfg(test)]
mod tests {
    use std::process::ExitStatus;

    use super::*;

    #[test]
    fn lack_of_memory_is_told_from_kills_and_crashes() {
        let by = |signal: Signal| Ending { status: ExitStatus::from_raw(signal.as_raw()), processor_time: TICK_SLACK };
        assert_eq!(Cause::of(&by(Signal::KILL), "", true), Cause::Memory);
        assert_eq!(Cause::of(&by(Signal::KILL), "", false), Cause::Killed);
        assert_eq!(Cause::of(&by(Signal::ABORT), "LLVM ERROR: out of memory\n", false), Cause::Memory);
        assert_eq!(Cause::of(&by(Signal::ABORT), "", true), Cause::Crash);
    }
}
