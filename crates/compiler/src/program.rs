//! The `lanewise-compiler` program. The runtime starts it with one end of a socket pair as its standard input.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::server::{self, Limits};

fn run() -> io::Result<()> {
    match std::env::args_os().skip(1).collect::<Vec<_>>().as_slice() {
        [] if !io::stdin().is_terminal() => {}
        [flag] if flag == "--detach" => llvm::process::detach()?,
        _ => return Err(io::Error::other("Lanewise runs this program itself; see `lanewise --help`")),
    }
    // A program that crashes the compiler gets a build error, and should not leave a core file as well.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    server::serve(&UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?), Limits::DEFAULT)
}

pub fn main() {
    // A client may leave before it has asked for anything, or heard the answer.
    let outcome = run().or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) });
    let outcome = outcome.inspect_err(|error| eprintln!("lanewise-compiler: {error}"));
    llvm::process::exit_now(outcome.is_err().into())
}
