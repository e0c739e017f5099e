//! Learning that commands have finished.
//!
//! CUDA's own callbacks take tens of microseconds and stall their stream, so the GPU is polled. A thread that waits
//! polls for what it waits for, so a launch and its wait take no wake-up. One thread,
//! the reaper, looks now and then for everything else, and parks when the GPU has been idle for a while.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use runtime::threads::{self, lock};
use runtime::{Fence, Result, Task, Throttle, Waiter, now};
use smallvec::SmallVec;

use crate::clock::Clock;
use crate::context::{Context, Current};
use crate::operation::Operation;
use crate::pageable::Copier;
use crate::streams::{Entry, Point, Probe, Streams};
use crate::tuning::{
    BURST, BURST_SLEEPS, EAGER_NANOS, FRESH_NANOS, LOCKING_TRIES, LONG_SLEEP, MAX_DEPTH, PATIENCE, PAUSE_NANOS,
    SHORT_SLEEP, WAITER_NANOS,
};

#[derive(Default, PartialEq)]
enum Reaper {
    #[default]
    NotStarted,
    Awake,
    Parked,
}

#[derive(Default)]
struct State {
    streams: Streams,
    reaper: Reaper,
    submitted_at: u64,
}

/// Held while commands are retired, so that each finishes after its predecessors.
#[derive(Default)]
struct Retiring {
    clock: Clock,
    batch: Vec<Entry>,
}

pub struct Engine {
    pub context: Context,
    state: Mutex<State>,
    has_work: Condvar,
    retiring: Mutex<Retiring>,
    waiters: AtomicUsize,
    copier: Copier,
}

impl Engine {
    pub fn new(context: Context) -> Self {
        let (state, has_work, retiring, waiters, copier) = Default::default();
        Self { context, state, has_work, retiring, waiters, copier }
    }

    pub fn submit(&'static self, task: Task, waits: &[Fence]) -> Option<Fence> {
        let waits: SmallVec<[Point; 2]> = waits.iter().filter_map(|fence| fence.downcast_ref().copied()).collect();
        self.context.in_flight.fetch_add(1, Relaxed);
        let mut state = lock(&self.state);
        // Only the reaper would notice a pause.
        let gap_nanos = if state.reaper == Reaper::Awake { now().saturating_sub(state.submitted_at) } else { u64::MAX };
        let point = state.streams.submit(&self.context, Operation::new(task), &waits, gap_nanos);
        state.submitted_at = now();
        match std::mem::replace(&mut state.reaper, Reaper::Awake) {
            // With no thread to be had, waiters still retire commands, and the next submission tries again.
            Reaper::NotStarted if threads::spawn("lanewise-cuda", || self.reap()).is_err() => {
                state.reaper = Reaper::NotStarted;
            }
            Reaper::Parked => self.has_work.notify_one(),
            _ => {}
        }
        drop(state);
        point.map(|point| Arc::new(point) as Fence)
    }

    /// An enqueuer holds the state for most of a burst. Sleeping on the lock would cost it a system call each time.
    fn state_between_launches(&self) -> MutexGuard<'_, State> {
        let tries = (0..LOCKING_TRIES).map(|_| self.state.try_lock().inspect_err(|_| std::hint::spin_loop()));
        tries.flatten().next().unwrap_or_else(|| lock(&self.state))
    }

    /// Retires what a stream has passed, if it has passed its first command at or after `point`, and says how far.
    fn poll(&'static self, current: &Result<Current>, point: Point) -> Option<Point> {
        let probe = self.state_between_launches().streams.probe(point)?;
        let ask = |query: &dyn Fn(&Current) -> _| {
            let current = current.as_ref().map_err(Clone::clone)?;
            current.has_passed(query(current))
        };
        // An event may be retired and recorded again meanwhile. Then its first command has been passed all the more.
        let (answer, reached) = match probe {
            Probe::Event(event, reached) => (ask(&|current| (current.query_event)(event)), reached),
            Probe::Stream(stream, reached) => (ask(&|current| (current.query_stream)(stream)), reached),
            Probe::Nothing(reached) => (Ok(true), reached),
        };
        if answer == Ok(false) {
            return None;
        }
        self.retire_through(reached, &answer.map(drop));
        Some(reached)
    }

    fn retire_through(&'static self, reached: Point, passed: &Result<()>) {
        let Retiring { clock, batch } = &mut *lock(&self.retiring);
        self.state_between_launches().streams.take_through(reached, batch);
        batch.sort_unstable_by_key(|entry| entry.ticket);
        self.context.in_flight.fetch_sub(batch.len(), Relaxed);
        for entry in batch.drain(..) {
            entry.operation.retire(passed.clone(), &self.context, clock, &self.copier);
        }
    }

    /// Waits for a command that has only just been submitted, by watching a word that its stream then writes.
    /// A query takes 1.4 µs and the driver's lock. A stream that has faulted never writes, and is the reaper's.
    fn catch_fresh(&'static self, current: &Current, waiter: &Waiter, start: u64) -> Option<()> {
        let mut state = Some(lock(&self.state)).filter(|state| start < state.submitted_at + FRESH_NANOS)?;
        let [goal] = state.streams.last_of_each(|entry| waiter.needs(&entry.operation.task))[..] else { return None };
        let reported = state.streams.ask_to_report(current, goal)?;
        drop(state);
        let mut yielded_at = start;
        while reported.load(Acquire) < goal.ticket {
            let time = now();
            if waiter.is_done() || time - start > WAITER_NANOS {
                return None;
            } else if time - yielded_at > EAGER_NANOS {
                std::thread::yield_now();
                yielded_at = time;
            }
        }
        self.retire_through(goal, &Ok(()));
        Some(())
    }

    pub fn assist(&'static self, waiter: &Waiter) {
        if waiter.throttle() == Throttle::Low || lock(&self.state).reaper == Reaper::NotStarted && self.is_idle() {
            return;
        }
        let (current, mut moved_at) = (self.context.enter(), now());
        let mut goals = SmallVec::new();
        self.waiters.fetch_add(1, Relaxed);
        if current.as_ref().is_ok_and(|current| self.catch_fresh(current, waiter, moved_at).is_some()) {
            moved_at = now();
        }
        while !waiter.is_done() {
            let mut state = lock(&self.state);
            if goals.is_empty() || !goals.iter().all(|&goal| state.streams.holds(goal)) {
                goals = state.streams.last_of_each(|entry| waiter.needs(&entry.operation.task));
                goals.iter().for_each(|goal: &Point| state.streams.issue_held_back(&current, goal.stream));
            }
            drop(state);
            if goals.iter().any(|&goal| self.poll(&current, goal).is_some()) {
                moved_at = now();
            }
            match now() - moved_at {
                ..EAGER_NANOS => std::hint::spin_loop(),
                EAGER_NANOS..WAITER_NANOS if !goals.is_empty() => std::thread::yield_now(),
                _ => break,
            }
        }
        self.waiters.fetch_sub(1, Relaxed);
    }

    fn is_idle(&self) -> bool {
        self.context.in_flight.load(Relaxed) == 0
    }

    /// Returns when a burst pauses, or has put a good part of a stream's depth in flight. Each look disturbs it.
    fn sleep_through_burst(&self) {
        let mut before = self.context.in_flight.load(Relaxed);
        for _ in 0..BURST_SLEEPS {
            std::thread::sleep(LONG_SLEEP);
            let after = self.context.in_flight.load(Relaxed);
            if std::mem::replace(&mut before, after) + BURST as usize >= after || after > MAX_DEPTH / 2 {
                break;
            }
        }
    }

    fn reap(&'static self) {
        let (mut seen, mut dull_looks, mut is_burst) = (0, 0, false);
        loop {
            let is_needed = dull_looks < PATIENCE && !self.is_idle() && self.waiters.load(Relaxed) == 0;
            match is_burst {
                true => self.sleep_through_burst(),
                false => std::thread::sleep(if is_needed { SHORT_SLEEP } else { LONG_SLEEP }),
            }
            // Whatever has left its stream has finished by the time this is held, so statuses change in order.
            let retiring = lock(&self.retiring);
            let mut state = self.state_between_launches();
            state.streams.begin_firsts();
            drop(retiring);
            is_burst = state.streams.tickets - seen > BURST;
            dull_looks = if state.streams.tickets == seen { dull_looks.saturating_add(1) } else { 0 };
            if dull_looks >= PATIENCE && state.streams.is_idle() {
                state.reaper = Reaper::Parked;
                let woken = self.has_work.wait_while(state, |state| state.reaper == Reaper::Parked);
                (state, dull_looks) = (woken.unwrap_or_else(PoisonError::into_inner), 0);
            }
            // What was submitted since the last look is most likely about to be waited for.
            let mut firsts = state.streams.first_of_each();
            firsts.retain(|first| first.ticket <= seen);
            // Each question holds up a burst, whose commands have mostly finished. So its last mark is tried first.
            let marks =
                if is_burst { state.streams.last_of_each(|it| it.operation.mark.is_some()) } else { SmallVec::new() };
            let has_paused = now() > state.submitted_at + PAUSE_NANOS;
            for stream in state.streams.holding_back(if has_paused { state.streams.tickets } else { seen }) {
                state.streams.issue_held_back(&self.context.enter(), stream);
            }
            seen = state.streams.tickets;
            drop(state);
            if firsts.is_empty() {
                continue;
            }
            let current = self.context.enter();
            for mut point in firsts {
                if marks.iter().any(|&mark| mark.stream == point.stream && self.poll(&current, mark).is_some()) {
                    continue;
                }
                while let Some(reached) = self.poll(&current, point).filter(|reached| reached.ticket < seen) {
                    point.ticket = reached.ticket + 1;
                }
            }
        }
    }
}
