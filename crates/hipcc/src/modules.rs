//! What `hipcc` asks of `lanewise-compiler`.

use std::io;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use artifact::container::Module;
use artifact::request::{Code, Failure, FailureKind, Linked, Prepared, Reply, Request, Response, Unit};
use artifact::target::Target;
use artifact::wire;

use crate::error::{Error, Result};
use crate::installation::Installation;

/// A running compiler, which ends when this is dropped.
pub struct Compiler {
    path: PathBuf,
    socket: UnixStream,
    process: Child,
}

/// Sends a request, and unwraps the one kind of reply that answers it.
macro_rules! ask_for {
    ($compiler:expr, $reply:path, $request:expr) => {
        match $compiler.ask(&$request)? {
            $reply(answer) => Ok(answer),
            _ => Err(Failure { kind: FailureKind::Compiler, log: "the compiler is of another release".into() }.into()),
        }
    };
}

impl Compiler {
    pub fn start(installation: &Installation) -> Result<Self> {
        let path = installation.compiler();
        let start = || {
            let (socket, theirs) = UnixStream::pair()?;
            io::Result::Ok((socket, Command::new(&path).stdin(OwnedFd::from(theirs)).spawn()?))
        };
        let (socket, process) = start().map_err(Error::io(&path))?;
        Ok(Self { path, socket, process })
    }

    /// Makes later requests fail if they take longer. The compiler is then of no more use.
    pub fn with_time_limit(self, limit: Duration) -> Result<Self> {
        self.socket.set_read_timeout(Some(limit)).map_err(Error::io(&self.path))?;
        Ok(self)
    }

    fn ask(&self, request: &Request) -> Result<Reply> {
        let response = wire::send(&self.socket, request).and_then(|()| wire::receive::<Response>(&self.socket));
        Ok(response.map_err(Error::io(&self.path))??)
    }

    pub fn retarget(&self, module: Module) -> Result<Module> {
        ask_for!(self, Reply::Linked, Request::Retarget { module })
    }

    pub fn link(&self, modules: Vec<Module>) -> Result<Module> {
        ask_for!(self, Reply::Linked, Request::Link { modules })
    }

    /// Refuses a module that the target could not run: one with inline assembly, say, or a call to an undefined function.
    pub fn prepare(&self, module: &Module, target: Target) -> Result<Prepared> {
        ask_for!(self, Reply::Prepared, Request::Prepare { module: module.clone(), target })
    }

    pub fn extract(&self, program: &Linked, kernel: &str) -> Result<Linked> {
        ask_for!(self, Reply::Extracted, Request::Extract { program: program.clone(), kernel: kernel.into() })
    }

    pub fn guess_group_size(&self, program: &Linked, kernel: &str) -> Result<Option<[u32; 3]>> {
        ask_for!(self, Reply::Guessed, Request::GuessGroupSize { program: program.clone(), kernel: kernel.into() })
    }

    pub fn generate(&self, program: Linked, target: Target, unit: &Unit) -> Result<Code> {
        ask_for!(self, Reply::Generated, Request::Generate { program, target, unit: unit.clone() })
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        _ = self.socket.shutdown(Shutdown::Both);
        _ = self.process.wait();
    }
}
