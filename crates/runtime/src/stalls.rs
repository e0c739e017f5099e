//! The times in which a queue stood still for the compiler, which the time between two events leaves out.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;

use crate::Event;
use crate::threads::lock;
use crate::tuning::MOST_STALLS;

/// Two timestamps in front of a launch, so that the device's own clock measures the wait.
pub struct Stall {
    pub queue: u64,
    pub build: Event,
    /// When the launch could have begun.
    pub start: Event,
    /// When it also had its code.
    pub end: Event,
}

static STALLS: Mutex<VecDeque<Stall>> = Mutex::new(VecDeque::new());

/// Whether an earlier launch in the queue waits for the same build.
pub fn is_known(queue: u64, build: &Event) -> bool {
    lock(&STALLS).iter().any(|stall| stall.queue == queue && stall.build == *build)
}

pub fn add(stall: Stall) {
    let mut stalls = lock(&STALLS);
    if stalls.len() == MOST_STALLS {
        stalls.pop_front();
    }
    stalls.push_back(stall);
}

pub fn nanos_within(queue: u64, span: Range<u64>) -> u64 {
    let overlap = |stall: &Stall| {
        let (start, end) = (stall.start.times()?.finished, stall.end.times()?.finished);
        end.min(span.end).checked_sub(start.max(span.start))
    };
    lock(&STALLS).iter().filter(|stall| stall.queue == queue).filter_map(overlap).sum()
}
