//! What `hipcc` asks of `lanewise-compiler`.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;

use artifact::container::Module;
use artifact::request::{Failure, FailureKind, Reply, Request, Response};
use artifact::target::{CpuTarget, Target};
use artifact::wire;

use crate::{Error, Installation, Result};

fn ask(installation: &Installation, request: &Request) -> Result<Reply> {
    let path = installation.compiler();
    let exchange = || {
        let (socket, theirs) = UnixStream::pair()?;
        let mut compiler = Command::new(&path).stdin(OwnedFd::from(theirs)).spawn()?;
        let response = wire::send(&socket, request).and_then(|()| wire::receive::<Response>(&socket));
        drop(socket);
        compiler.wait().and(response)
    };
    Ok(exchange().map_err(Error::io(&path))??)
}

pub fn link(installation: &Installation, modules: Vec<Module>) -> Result<Module> {
    match ask(installation, &Request::Link { modules })? {
        Reply::Linked(module) => Ok(module),
        _ => Err(Failure { kind: FailureKind::Compiler, log: "the compiler is of another release".into() }.into()),
    }
}

/// Refuses a module that no device could run: one with inline assembly, say, or a call to an undefined function.
pub fn vet(installation: &Installation, module: &Module) -> Result {
    ask(installation, &Request::Prepare { module: module.clone(), target: Target::Cpu(CpuTarget::host()) }).map(drop)
}
