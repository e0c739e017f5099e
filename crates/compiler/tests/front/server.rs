//! The compiler as a process.

use std::io::{ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use artifact::request::{FailureKind, Reply, Request, Response};
use artifact::wire;
use compiler::server::{Limits, answer_requests};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};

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

/// A compiler that has answered once, and the process in which it does the work.
fn start_warm() -> (Child, UnixStream, Pid) {
    let (child, socket) = start(&[]);
    assert!(ask(&socket, "kernel void k() {}").unwrap().is_ok());
    let is_worker = |id: &i32| {
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
        status.contains(&format!("PPid:\t{}\n", child.id()))
    };
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let worker = processes.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).find(is_worker).unwrap();
    (child, socket, Pid::from_raw(worker).unwrap())
}

/// Source that doubles in tokens this many times.
fn long_source(doublings: u32) -> String {
    let doubling: String = (1..=doublings).map(|n| format!("#define A{n} A{0} A{0}\n", n - 1)).collect();
    format!("#define A0 +1\n{doubling}#if A{doublings}\n#endif")
}

#[track_caller]
fn assert_ends_with(mut child: Child, response: std::io::Result<Response>, words: &[&str]) {
    let failure = response.unwrap().unwrap_err();
    assert!(failure.kind == FailureKind::Compiler && words.iter().all(|it| failure.log.contains(it)), "{failure}");
    assert!(!child.wait().unwrap().success());
}

#[test]
fn a_crash_is_told_from_a_lack_of_stack_and_has_llvms_message() {
    for (source, words) in [
        (format!("constant int x = {}1;", "!".repeat(2_000_000)), &["ran out of stack"][..]),
        ("#pragma clang __debug crash".into(), &["crashed", "SIGILL"]),
        ("#pragma clang __debug llvm_fatal_error".into(), &["crashed", "LLVM ERROR: #pragma clang __debug"]),
    ] {
        let (child, socket) = start(&[]);
        assert_ends_with(child, ask(&socket, &source), words);
    }
}

#[test]
fn the_systems_limits_are_named() {
    for (resource, limit, words) in [(Resource::Cpu, 1, "ran out of time"), (Resource::As, 1, "ran out of memory")] {
        let (child, socket, worker) = start_warm();
        // The supervisor knows of a limit on time by having it too.
        let supervisor = (resource == Resource::Cpu).then(|| Pid::from_child(&child));
        for process in supervisor.into_iter().chain([worker]) {
            prlimit(Some(process), resource, Rlimit { current: Some(limit), maximum: Some(limit) }).unwrap();
        }
        assert_ends_with(child, ask(&socket, &long_source(40)), &[words]);
    }
}

#[test]
fn a_kill_is_named() {
    let (child, socket, worker) = start_warm();
    kill_process(worker, Signal::TERM).unwrap();
    assert_ends_with(child, wire::receive(&socket), &["was killed", "SIGTERM"]);
}

#[test]
fn a_request_that_a_killed_compiler_never_read_is_not_blamed() {
    let (mut child, socket, worker) = start_warm();
    let supervisor = Pid::from_child(&child);
    kill_process(supervisor, Signal::STOP).unwrap();
    rustix::process::waitpid(Some(supervisor), rustix::process::WaitOptions::UNTRACED).unwrap();
    kill_process(worker, Signal::KILL).unwrap();
    while !std::fs::read_to_string(format!("/proc/{worker}/status")).unwrap().contains("Threads:\t1\n") {
        std::thread::yield_now();
    }
    wire::send(&socket, &Request::Compile(request("kernel void k() {}", ""))).unwrap();
    kill_process(supervisor, Signal::CONT).unwrap();
    assert_eq!(wire::receive::<Response>(&socket).unwrap_err().kind(), ErrorKind::ConnectionReset);
    assert!(!child.wait().unwrap().success());
}

#[test]
fn a_build_past_a_limit_is_a_failure() {
    // About eight million tokens: far more than one look of the watcher, and over soon after the test.
    let slow = long_source(22);
    for (limits, named) in [
        (Limits { time: Duration::ZERO, ..Limits::DEFAULT }, "ran out of time"),
        (Limits { memory_bytes: 0, ..Limits::DEFAULT }, "ran out of memory"),
    ] {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let server = std::thread::spawn(move || answer_requests(&theirs, limits));
        let failure = ask(&ours, &slow).unwrap().unwrap_err();
        assert!(failure.kind == FailureKind::Compiler && failure.log.contains(named), "{failure}");
        server.join().unwrap().unwrap();
    }
}
