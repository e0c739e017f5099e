//! The table of scenarios, and what they share.

mod churn;
mod data;
mod sampling;
mod sharing;

use std::fmt::{Arguments, Debug};
use std::io::Write;

use fastrand::Rng;

use crate::cl::{Event, Kernel, Memory, Queue};
use crate::meter::Meter;
use crate::rig::{Rig, Stage};
use crate::{Fault, Options, Result};

pub struct Scenario {
    /// Its place in `--tests`. The first five are as in AMD's test of streams.
    pub bit: u32,
    pub name: &'static str,
    pub summary: &'static str,
    pub run: fn(&Trial) -> Result,
}

macro_rules! scenarios {
    ($($bit:literal $name:literal $summary:literal $run:expr;)*) => {
        pub const SCENARIOS: &[Scenario] = &[$(Scenario { bit: $bit, name: $name, summary: $summary, run: $run }),*];
    };
}
scenarios! {
    0x1 "serial" "one thread makes and releases queues in bursts of 10" churn::serial;
    0x2 "serial-pyramid" "bursts of 100, 10 and 1 queues, one thread after another" churn::serial_pyramid;
    0x4 "pyramid" "those three threads at once, against one that synchronises" |trial| churn::pyramid(trial, 10);
    0x8 "large-pyramid" "the same, for ten times as long" |trial| churn::pyramid(trial, 100);
    0x10 "near-zero" "two threads keep at most a queue each, against one that synchronises" churn::near_zero;
    0x20 "shared-buffer" "many queues over many devices take turns on one buffer" sharing::shared_buffer;
    0x40 "hints" "a queue for each of the six priority and throttle hints, at once" data::hints;
    0x80 "round-trips" "threads each make a queue and buffers, write, launch and read" data::round_trips;
    0x100 "fills" "overlapping fills of 8, 16 and 32 bits" data::fills;
    0x200 "sampling" "a kernel samples an image" sampling::sampling;
}

/// One run of one scenario.
pub struct Trial<'a> {
    pub rig: &'a Rig,
    pub options: &'a Options,
    pub meter: &'a Meter,
    pub seed: u64,
}

/// The bits of `--verbose`.
const LOG_STAGES: u32 = 1;
const LOG_QUEUES: u32 = 2;

impl Trial<'_> {
    /// A generator for each thread, so that its draws do not depend on how the threads interleave.
    fn random(&self, thread: usize) -> Rng {
        Rng::with_seed(self.seed ^ (thread as u64) << 48)
    }

    fn log(&self, bit: u32, line: Arguments) {
        if self.options.verbose & bit != 0 {
            _ = writeln!(std::io::stderr(), "{line}");
        }
    }
}

/// Runs `body` on a thread for each number below `count`, and gives the first fault.
fn in_parallel(count: usize, body: impl Fn(usize) -> Result + Sync) -> Result {
    std::thread::scope(|scope| {
        let body = &body;
        let threads: Vec<_> = (0..count).map(|thread| scope.spawn(move || body(thread))).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or(Err(Fault::Wrong("a thread panicked".into()))))
    })
}

fn compare<T: Copy + PartialEq + Debug>(what: Arguments, found: &[T], expected: impl IntoIterator<Item = T>) -> Result {
    match found.iter().zip(expected).enumerate().find(|(_, (found, expected))| *found != expected) {
        Some((i, (found, expected))) => {
            Err(Fault::Wrong(format!("{what}: element {i} is {found:?}, not {expected:?}")))
        }
        None => Ok(()),
    }
}

/// What the kernels `advance` and `transform` do to a word.
fn advanced(word: u32, term: u32) -> u32 {
    word.wrapping_mul(3).wrapping_add(term)
}

/// A buffer that launches on any queues advance step by step, and the host's copy of what it should hold.
struct Tally {
    kernel: Kernel,
    buffer: Memory,
    expected: Vec<u32>,
    random: Rng,
}

impl Tally {
    fn new(stage: &Stage, words: usize, mut random: Rng) -> Result<Self> {
        let expected: Vec<_> = (0..words).map(|_| random.u32(..)).collect();
        Ok(Self {
            kernel: stage.program.kernel(c"advance")?,
            buffer: stage.context.buffer_of(&expected)?,
            expected,
            random,
        })
    }

    /// Enqueues a step and flushes, as the specification asks before another queue may wait for its event.
    fn advance(&mut self, queue: &Queue, after: Option<&Event>) -> Result<Event> {
        let term = self.random.u32(..);
        self.expected.iter_mut().for_each(|word| *word = advanced(*word, term));
        self.kernel.set(&[&self.buffer], &[term])?;
        let event = queue.launch(&self.kernel, self.expected.len(), None, after)?;
        queue.flush().map(|()| event)
    }

    fn check(&self, what: Arguments, queue: &Queue, after: Option<&Event>) -> Result {
        compare(what, &queue.read(&self.buffer, self.expected.len(), after)?, self.expected.iter().copied())
    }
}
