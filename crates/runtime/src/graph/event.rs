//! What a program sees of a command: its status, its times, and waiting for it.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use smallvec::SmallVec;

use super::{Callback, Node};
use crate::threads;
use crate::{DeviceRef, Error, Result, Task, Throttle, observer, same_device, stalls, variants};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Waiting for its dependencies.
    Queued,
    /// With its device. A user event starts here.
    Submitted,
    Running,
    /// Completed or failed.
    Finished,
}

/// Readings of [`now`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Times {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub finished: u64,
}

/// Nanoseconds on the system's monotonic clock.
pub fn now() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// A command's progress, or a gate that the program opens.
#[derive(Clone)]
pub struct Event(pub(super) Arc<Node>);

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Event {
    /// A number that no other live event has.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    /// The [`Queue::id`](crate::Queue::id) of its queue. User events have none, and moves of buffers have 0.
    pub fn queue_id(&self) -> Option<u64> {
        self.0.queue.as_ref().map(|queue| queue.id)
    }

    pub fn device(&self) -> Option<DeviceRef> {
        self.0.queue.as_ref().map(|queue| queue.device)
    }

    pub fn status(&self) -> Status {
        [Status::Queued, Status::Submitted, Status::Running, Status::Finished][self.0.status.load(Acquire) as usize]
    }

    pub fn is_finished(&self) -> bool {
        self.0.status.load(Acquire) == Status::Finished as u8
    }

    /// [`Event::is_finished`], for a caller that will act on the answer, which an observer then knows.
    pub fn is_seen_finished(&self) -> bool {
        let is_finished = self.is_finished();
        if is_finished {
            observer::tell(|observer| observer.waited(self));
        }
        is_finished
    }

    /// `None` until it has finished.
    pub fn outcome(&self) -> Option<Result<()>> {
        self.is_seen_finished().then(|| self.result())
    }

    #[inline]
    pub(super) fn result(&self) -> Result<()> {
        self.0.failure.get().map_or(Ok(()), |error| Err(Error::clone(error)))
    }

    /// `None` until it has finished, and if it was not timed.
    pub fn times(&self) -> Option<Times> {
        let finished = self.0.times[Status::Finished as usize].load(Acquire);
        // A command that failed, or had nothing to run, skipped some steps.
        let step = |status: Status| Some(self.0.times[status as usize].load(Relaxed)).filter(|&time| time != 0);
        let started = step(Status::Running).unwrap_or(finished);
        let submitted = step(Status::Submitted).unwrap_or(started);
        (finished != 0).then(|| Times {
            queued: step(Status::Queued).unwrap_or(submitted),
            submitted,
            started,
            finished,
        })
    }

    /// The nanoseconds from another event's end to this one's, less those in which its queue only waited for the
    /// compiler. `None` unless both have [`Event::times`].
    pub fn nanos_since(&self, other: &Event) -> Option<i64> {
        let (from, to) = (other.times()?.finished, self.times()?.finished);
        let span = from.min(to)..from.max(to);
        let nanos = (span.end - span.start).saturating_sub(stalls::nanos_within(self.queue_id()?, span)) as i64;
        Some(if to < from { -nanos } else { nanos })
    }

    pub(super) fn is_watched(&self) -> bool {
        !self.0.is_dismissed.load(Relaxed) || self.0.is_waited_on.load(Relaxed)
    }

    /// Drops the event of a command that the program cannot name, which spares its device from signalling its end at once.
    #[inline]
    pub fn dismiss(self) {
        self.0.is_dismissed.store(true, Relaxed);
    }

    /// Runs `call` on the callback thread once the event has reached or passed `at`.
    pub fn on(&self, at: Status, call: impl FnOnce(&Event) + Send + 'static) {
        let call = move |event: &Event| {
            event.is_seen_finished();
            call(event);
        };
        let mut links = self.0.links.lock();
        if self.status() < at {
            return links.callbacks.push(Callback { at, call: Box::new(call) });
        }
        drop(links);
        let event = self.clone();
        threads::call_back(move || call(&event));
    }

    /// Returns when the event has finished. Meanwhile the calling thread may run the commands that it waits for.
    pub fn wait(&self) -> Result<()> {
        if !self.is_finished() {
            threads::check_not_forked()?;
            self.assist();
        }
        if !self.is_finished() {
            let mut links = self.0.links.lock();
            links.has_sleepers = true;
            drop(links.wait_while(&self.0.finished, |_| !self.is_finished()));
        }
        observer::tell(|observer| observer.waited(self));
        self.result()
    }

    fn assist(&self) {
        let Some(queue) = &self.0.queue else { return };
        self.0.is_waited_on.store(true, Relaxed);
        thread_local!(static ANCHOR: u8 = const { 0 });
        let waiter = Waiter { event: self, thread: ANCHOR.with(|anchor| std::ptr::from_ref(anchor) as usize) };
        if self.status() > Status::Queued && !self.0.is_fenced {
            // Nothing is left for it to wait for.
            self.0.awaited_by.store(waiter.thread, Relaxed);
            return queue.device.assist(&waiter);
        }
        let mut devices = SmallVec::<[DeviceRef; 2]>::from_slice(&[queue.device]);
        let mut gates = Vec::new();
        self.visit_unfinished_ancestry(|event| {
            gates.extend(event.device().is_none().then(|| event.clone()));
            if let Some(device) = event.device().filter(|&new| !devices.iter().any(|&old| same_device(old, new))) {
                devices.push(device);
            }
            event.0.awaited_by.swap(waiter.thread, Relaxed) != waiter.thread
        });
        variants::complete_builds(&gates);
        for device in devices.into_iter().rev().take_while(|_| !self.is_finished()) {
            device.assist(&waiter);
        }
    }

    /// Whether these events wait for a user event, and for no command that has been submitted.
    pub(crate) fn are_gated(events: &[Self]) -> bool {
        let (mut seen, mut has_gate, mut has_submitted) = (HashSet::new(), false, false);
        for last in events.iter().filter(|event| !event.is_finished()) {
            last.visit_unfinished_ancestry(|event| {
                let is_gate = event.0.queue.is_none();
                has_gate |= is_gate;
                has_submitted |= !is_gate && event.status() > Status::Queued;
                !has_submitted && seen.insert(event.id())
            });
        }
        has_gate && !has_submitted
    }

    /// Whether a command that its device's fences cannot order, such as a host function, keeps these from being submitted.
    pub fn wait_on_host(events: &[Self]) -> bool {
        let (mut seen, mut is_found) = (HashSet::new(), false);
        for last in events {
            last.visit_unfinished_ancestry(|event| {
                is_found |= !event.0.is_fenced && event.0.queue.is_some();
                !is_found && event.status() == Status::Queued && seen.insert(event.id())
            });
        }
        is_found
    }

    /// Visits this event, and the unfinished predecessors of each event for which `visit` returns true.
    pub(super) fn visit_unfinished_ancestry(&self, mut visit: impl FnMut(&Event) -> bool) {
        let mut unvisited = SmallVec::<[Event; 4]>::new();
        let mut step = |event: &Event, unvisited: &mut SmallVec<_>| {
            if visit(event) {
                unvisited.extend(event.0.links.lock().predecessors.iter().filter(|it| !it.is_finished()).cloned());
            }
        };
        step(self, &mut unvisited);
        while let Some(event) = unvisited.pop() {
            step(&event, &mut unvisited);
        }
    }
}

/// A thread that is waiting for an event.
pub struct Waiter<'a> {
    event: &'a Event,
    thread: usize,
}

impl Waiter<'_> {
    #[inline]
    pub fn is_done(&self) -> bool {
        self.event.is_finished()
    }

    /// Whether the task stands between the thread and its event. Running any other could hold the thread up for ever.
    pub fn needs(&self, task: &Task) -> bool {
        task.event().0.awaited_by.load(Relaxed) == self.thread
    }

    pub fn throttle(&self) -> Throttle {
        self.event.0.queue.as_ref().map_or(Throttle::default(), |queue| queue.options.throttle)
    }
}
