//! The compiler as a process.

use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use artifact::request::{FailureKind, Reply, Request, Response};
use artifact::wire;
use compiler::server::{Limits, serve};

use crate::request;

fn start(args: &[&str]) -> (Child, UnixStream) {
    let (ours, theirs) = UnixStream::pair().unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap().with_file_name("../lanewise-compiler"));
    command.args(args).stdin(OwnedFd::from(theirs)).stdout(Stdio::piped()).stderr(Stdio::null());
    (command.spawn().unwrap(), ours)
}

fn ask(socket: &UnixStream, source: &str) -> std::io::Result<Response> {
    wire::send(socket, &Request::Compile(request(source, "")))?;
    wire::receive(socket)
}

#[test]
fn it_answers_until_the_socket_closes() {
    let (mut child, socket) = start(&[]);
    assert_eq!(ask(&socket, "nonsense").unwrap().unwrap_err().kind, FailureKind::Program);
    assert!(matches!(ask(&socket, "kernel void k() {}"), Ok(Ok(Reply::Compiled(_)))));
    drop(socket);
    assert!(child.wait().unwrap().success());
}

#[test]
fn detached_it_leaves_no_child_and_holds_no_pipe() {
    let (mut child, socket) = start(&["--detach"]);
    assert!(child.wait().unwrap().success());
    assert_eq!(child.stdout.unwrap().read(&mut [0]).unwrap(), 0);
    assert!(matches!(ask(&socket, "kernel void k() {}"), Ok(Ok(Reply::Compiled(_)))));
}

#[test]
fn a_crash_closes_the_socket() {
    let (mut child, socket) = start(&[]);
    assert!(ask(&socket, &format!("constant int x = {}1;", "!".repeat(2_000_000))).is_err());
    assert!(!child.wait().unwrap().success());
}

#[test]
fn a_build_past_a_limit_is_a_failure() {
    // About eight million tokens: far more than one look of the watcher, and over soon after the test.
    let doubling: String = (1..=22).map(|n| format!("#define A{n} A{0} A{0}\n", n - 1)).collect();
    let slow = format!("#define A0 +1\n{doubling}#if A22\n#endif");
    for (limits, named) in [
        (Limits { time: Duration::ZERO, ..Limits::DEFAULT }, "seconds"),
        (Limits { memory_bytes: 0, ..Limits::DEFAULT }, "memory"),
    ] {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let server = std::thread::spawn(move || serve(&theirs, limits));
        let failure = ask(&ours, &slow).unwrap().unwrap_err();
        assert!(failure.kind == FailureKind::Compiler && failure.log.contains(named), "{failure}");
        server.join().unwrap().unwrap();
    }
}
