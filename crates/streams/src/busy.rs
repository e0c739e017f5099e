//! The streams of a device that may have unfinished work.
//!
//! Making and destroying a stream never touches the list, and a synchronisation takes a snapshot of it and waits outside
//! the lock, so neither holds up the other.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use runtime::lock::Ranked;
use runtime::{Event, Queue};
use smallvec::SmallVec;

use crate::error::Result;
use crate::rank;

pub type Events = SmallVec<[Event; 2]>;

pub trait Listed {
    fn queue(&self) -> &Queue;
    fn is_listed(&self) -> &AtomicBool;
}

pub struct BusyList<S> {
    state: Ranked<State<S>, { rank::BUSY }>,
    has_fault: AtomicBool,
}

struct State<S> {
    streams: Vec<Arc<S>>,
    /// A failure that nobody has been told of, from a stream that has left the list.
    fault: Option<runtime::Error>,
}

impl<S: Listed> BusyList<S> {
    pub const fn new() -> Self {
        Self { state: Ranked::new(State { streams: Vec::new(), fault: None }), has_fault: AtomicBool::new(false) }
    }

    /// Lists a stream. Call it after enqueuing: a snapshot clears `is_listed` before it looks at the queue, so either
    /// it sees the new command or this sees the flag clear.
    pub fn add(&self, stream: &Arc<S>) {
        if stream.is_listed().load(SeqCst) {
            return;
        }
        let mut state = self.state.lock();
        if state.streams.len() == state.streams.capacity() {
            self.prune(&mut state, |_| false);
            let length = state.streams.len();
            state.streams.reserve(length);
        }
        if !stream.is_listed().swap(true, SeqCst) {
            state.streams.push(stream.clone());
        }
    }

    /// As [`BusyList::pending`]. It drops the idle streams from the list, keeping any fault.
    fn prune(&self, State { streams, fault }: &mut State<S>, wanted: impl Fn(&S) -> bool) -> Events {
        let mut events = Events::new();
        streams.retain(|stream| {
            // To the checker, finding a stream idle is as good as waiting for it.
            if !wanted(stream) && runtime::observer::checks_kernels() {
                return true;
            }
            stream.is_listed().store(false, SeqCst);
            let last = stream.queue().pending().pop();
            if let Err(error) = stream.queue().take_fault() {
                fault.get_or_insert(error);
                self.has_fault.store(true, Relaxed);
            }
            let Some(last) = last else { return false };
            stream.is_listed().store(true, SeqCst);
            events.extend(wanted(stream).then_some(last));
            true
        });
        events
    }

    /// The last unfinished command of each stream that `wanted` picks.
    pub fn pending(&self, wanted: impl Fn(&S) -> bool) -> Events {
        self.prune(&mut self.state.lock(), wanted)
    }

    /// Reports, once, a failure that pruning has found.
    pub fn report_fault(&self) -> Result {
        if !self.has_fault.load(Relaxed) {
            return Ok(());
        }
        let mut state = self.state.lock();
        self.has_fault.store(false, Relaxed);
        state.fault.take().map_or(Ok(()), |error| Err(error.into()))
    }
}
