//! The recorder behind `lanewise trace`. It appends a line of JSON to a file for each API call, command and build; the
//! `lanewise` program makes the timeline of them.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::sync::Mutex;

use artifact::request::{Request, Unit};
use runtime::observer::Observer;
use runtime::threads::lock;
use runtime::{Command, Event, Times};
use serde::{Deserialize, Serialize};

/// Lines are written once they fill this much, and at exit.
const BATCH_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Kernel,
    Copy,
    Fill,
    Migration,
    /// A marker, a map or a host function.
    Other,
    Build,
    Call,
    /// Named by the program, through NVTX or roctx.
    Range,
}

/// Something that took time. Times are nanoseconds on the monotonic clock.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Span {
    pub kind: Kind,
    pub name: String,
    pub process: u32,
    /// The thread of a call or a build, or a command's queue.
    pub track: u64,
    pub start: u64,
    pub end: u64,
    pub bytes: u64,
    /// For a kernel, its items and its group size along each axis.
    pub grid: Option<[[u64; 3]; 2]>,
    /// For a command, its number in its process, from 1, and those of the commands in other queues that it waits for.
    pub number: u64,
    pub after: Vec<u64>,
}

pub struct Tracer {
    file: File,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    lines: Vec<u8>,
    commands: u64,
    /// By event id, which is reused once the event has gone.
    numbers: HashMap<usize, u64>,
    unfinished: HashMap<usize, Span>,
}

fn span(kind: Kind, name: String, track: u64, start: u64, end: u64) -> Span {
    Span {
        kind,
        name,
        process: std::process::id(),
        track,
        start,
        end,
        bytes: 0,
        grid: None,
        number: 0,
        after: Vec::new(),
    }
}

fn thread() -> u64 {
    // SAFETY: the call has no conditions.
    unsafe { libc::gettid() as u64 }
}

impl Tracer {
    pub fn new(file: File) -> Self {
        Self { file, state: Mutex::default() }
    }

    fn record(&self, span: &Span) {
        let lines = &mut lock(&self.state).lines;
        _ = serde_json::to_writer(&mut *lines, span);
        lines.push(b'\n');
        if lines.len() >= BATCH_BYTES {
            self.flush(lines);
        }
    }

    fn flush(&self, lines: &mut Vec<u8>) {
        _ = (&self.file).write_all(lines);
        lines.clear();
    }
}

impl Observer for Tracer {
    fn enqueued(&self, event: &Event, command: &Command, predecessors: &[Event]) {
        let queue = event.queue_id().unwrap_or(0);
        let (kind, name, bytes) = match command {
            Command::Launch(launch) => (Kind::Kernel, launch.kernel().info().name.as_str(), 0),
            Command::Copy { extent, .. } if queue == 0 => (Kind::Migration, "migration", extent.bytes()),
            Command::Copy { extent, .. } => (Kind::Copy, "copy", extent.bytes()),
            Command::Fill { extent, .. } => (Kind::Fill, "fill", extent.bytes()),
            Command::Migrate { .. } => (Kind::Other, "map or migrate", 0),
            Command::Host(_) => (Kind::Other, "host function", 0),
            Command::Routine(routine) => (Kind::Kernel, routine.name, 0),
            Command::Marker => (Kind::Other, "marker", 0),
        };
        let state = &mut *lock(&self.state);
        state.commands += 1;
        let elsewhere = predecessors.iter().filter(|earlier| earlier.queue_id().is_some_and(|other| other != queue));
        let after = elsewhere.filter_map(|earlier| state.numbers.get(&earlier.id()).copied()).collect();
        state.numbers.insert(event.id(), state.commands);
        let grid = if let Command::Launch(launch) = command { Some(launch.grid()) } else { None };
        let grid = grid.map(|grid| [grid.global, grid.local.map(u64::from)]);
        let span =
            Span { bytes: bytes as u64, grid, number: state.commands, after, ..span(kind, name.into(), queue, 0, 0) };
        state.unfinished.insert(event.id(), span);
    }

    fn finished(&self, event: &Event) {
        let span = lock(&self.state).unfinished.remove(&event.id());
        if let Some((span, times)) = span.zip(event.times()) {
            self.record(&Span { start: times.started, end: times.finished, ..span });
        }
    }

    fn compiled(&self, request: &Request, times: Times) {
        let name = match request {
            Request::Compile(_) => "compile".into(),
            Request::Link { .. } | Request::Retarget { .. } => "link".into(),
            Request::Generate { unit: Unit::Kernel(variant), .. } => {
                format!("{} {}", if variant.tuning.is_some() { "tune" } else { "generate" }, variant.kernel)
            }
            Request::Extract { kernel, .. } => format!("extract {kernel}"),
            Request::Prepare { .. } => "prepare".into(),
            _ => "generate".into(),
        };
        self.record(&span(Kind::Build, name, thread(), times.started, times.finished));
    }

    fn called(&self, name: &str, start: u64) {
        self.record(&span(Kind::Call, name.into(), thread(), start, runtime::now()));
    }

    fn range_ended(&self, name: &str, start: u64) {
        self.record(&span(Kind::Range, name.into(), thread(), start, runtime::now()));
    }

    fn exiting(&self) {
        self.flush(&mut lock(&self.state).lines);
    }
}
