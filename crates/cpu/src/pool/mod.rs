//! The executor: N slots for N usable CPUs, shared by every CPU device.
//!
//! Waking a thread costs more than a small kernel, so a thread that waits takes a slot and runs the work that it waits
//! for. Enqueueing never relies on that: one worker stays on watch while small jobs keep coming, and takes any that is
//! left lying. Larger jobs call at once as many workers as are worth their cost. All of them sleep soon after the last
//! job. Kernels that poll cannot shut other work out, since that is then given spare slots.

mod board;
mod duties;
mod fence;
mod hints;
mod leaving;
mod leg;
mod placement;
mod relay;
mod relief;
mod shares;
mod sleep;
mod spread;
mod sync;

use std::cell::Cell;
use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use board::{Board, Item, Turn};
use duties::Duties;
pub(crate) use fence::Gate;
use hints::{Hints, Padded, Seen, Watch};
use leaving::Left;
use relay::{Ending, Relay};
use relief::Relief;
use runtime::{Result, Task, Waiter, numa, threads};
use sleep::{Demand, Role, Sleep};
use smallvec::SmallVec;
use spread::Conclusion;

use crate::machine::{Affinity, THIS_THREAD, rough_nanos};
use crate::slot::Slot;
use crate::tuning::{CHUNK_NANOS, CROWDED_SPIN_NANOS, PROBED_PART, PROBED_UNITS, SMALL_NANOS, SPARE_SLOTS, spin_nanos};
use crate::work::Work;

type Held = sleep::Held<'static, Board>;
type Successors = SmallVec<[Item; 2]>;

pub(crate) struct Job {
    pub task: Task,
    /// Passes when the task has finished.
    pub gate: Option<Arc<Gate>>,
}

thread_local! {
    /// While this thread finishes a job: its pool, and where to put the jobs that become ready. The thread is about to
    /// look for work, so they need wake nobody.
    static FINISHING: Cell<Option<(*const Pool, *mut Successors)>> = const { Cell::new(None) };
}

pub struct Pool {
    slots: usize,
    spare_slots: usize,
    /// The process's. The thread that happens to start a worker may be pinned.
    affinity: Option<Affinity>,
    nodes: &'static [numa::Node],
    hints: Hints,
    relay: Relay,
    relief: Padded<Relief>,
    sleep: OnceLock<Sleep<Board>>,
}

impl Pool {
    /// A pool with a slot for each CPU that affinity and quota allow, up to `cap`. Threads start when there is work.
    pub fn new(cap: Option<NonZero<usize>>) -> &'static Self {
        let usable = runtime::affinity::usable_cpus();
        let slots = cap.map_or(usable, |cap| cap.min(usable));
        Self::on_nodes(slots, SPARE_SLOTS, numa::adopt(slots.get()))
    }

    /// A pool of exactly this size, whatever the machine.
    pub fn with_slots(slots: NonZero<usize>) -> &'static Self {
        Self::with_spare_slots(slots, SPARE_SLOTS)
    }

    /// As [`Pool::with_slots`], with at most `spare_slots` for work that kernels which poll would shut out.
    pub fn with_spare_slots(slots: NonZero<usize>, spare_slots: usize) -> &'static Self {
        Self::on_nodes(slots, spare_slots, &[])
    }

    fn on_nodes(slots: NonZero<usize>, spare_slots: usize, nodes: &'static [numa::Node]) -> &'static Self {
        Box::leak(Box::new(Self {
            nodes,
            slots: slots.get(),
            spare_slots,
            affinity: Affinity::of_process(),
            hints: Hints::default(),
            relay: Relay::new(slots.get()),
            relief: Padded::default(),
            sleep: OnceLock::new(),
        }))
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    fn sleep(&'static self) -> &'static Sleep<Board> {
        let hire = move |number| threads::spawn("lanewise-worker", move || self.work(number)).is_ok();
        let board = || Board::new(self.slots, self.nodes, self.spare_slots, &self.hints, &self.relay);
        self.sleep.get_or_init(|| Sleep::new(board(), self.slots, hire, placement::migrate))
    }

    pub(crate) fn submit(&'static self, job: Job) {
        let item = Item::new(job, self.slots, &self.hints);
        if let Some((_, successors)) = FINISHING.get().filter(|&(pool, _)| std::ptr::eq(pool, self)) {
            // SAFETY: `finish`, further up this thread's stack, lent the list for the time that the pointer is set.
            return unsafe { (*successors).push(item) };
        }
        let is_small = matches!(item, Item::Small(_));
        if !is_small {
            placement::make_room();
        }
        let mut board = self.sleep().lock();
        board.expects_small_jobs = is_small;
        if is_small {
            self.hints.small_jobs.store(self.hints.small_jobs.load(Relaxed) + 1, Relaxed);
        }
        board.submit(item);
        // One slot is left for this thread, which will probably wait. If it does not, the first worker fills it.
        let most = board.free_slots().saturating_sub(1);
        board.unlock_staffing(most);
    }

    /// Notes that a launch is being enqueued, so that the watch can tell a burst of small ones.
    pub(crate) fn announce(&self, expected_nanos: Option<f32>) {
        let is_small = expected_nanos.is_some_and(|nanos| nanos < SMALL_NANOS);
        self.hints.streak.store(if is_small { self.hints.streak.load(Relaxed) + 1 } else { 0 }, Relaxed);
    }

    pub(crate) fn reprioritise(&'static self) {
        let mut board = self.sleep().lock();
        board.reprioritise();
        board.unlock();
    }

    /// A worker names the slot that it prefers.
    fn watch(&'static self, board: Held, slot: Option<usize>, nanos: u64, is_done: impl Fn() -> bool) -> (Held, Seen) {
        let role = if slot.is_some() { Role::Worker } else { Role::Waiter };
        let stays = matches!(role, Role::Worker) && board.watching(role) == 0;
        let watch = Watch { signal: self.hints.signal.0.ticket(), slot, nanos, stays };
        board.watch(role, || {
            if matches!(role, Role::Worker) {
                placement::occupy();
            }
            self.hints.watch(watch, is_done)
        })
    }

    fn work(&'static self, number: usize) {
        /// Times that a worker may see work, and not get any, before it sleeps.
        const TRIES: u32 = 3;
        // Slot 0 is the one that waiters prefer.
        let mut preferred = (number + 1) % self.slots;
        let cpus = numa::of_slot(self.nodes, preferred).map(|node| node.cpus).or(self.affinity);
        cpus.iter().for_each(|cpus| cpus.apply_to(THIS_THREAD));
        let name = placement::enrol();
        let (mut board, mut tries) = (self.sleep().report(), TRIES);
        let mut is_fresh = true;
        loop {
            // A worker that has just woken watches first, since small work may be about to get a waiter.
            let holds_back = std::mem::take(&mut is_fresh) && board.pressing == 0 && board.watching(Role::Worker) == 0;
            if !(holds_back && spin_nanos(board.throttle) > 0)
                && let Some(turn) = board.take(preferred)
            {
                if turn.slot.index != 0 && turn.slot.near.contains(&preferred) {
                    preferred = turn.slot.index;
                }
                let ending;
                (board, ending) = self.run(board, turn, None);
                // One that has lingered in vain has done its spinning.
                tries = if ending == Ending::TimedOut { 0 } else { TRIES };
                is_fresh = ending == Ending::Recalled;
                continue;
            }
            // One that lingers is as good as on watch, with its slot free.
            let lingering = if board.free_slots() < self.slots { self.relay.lingering().count() } else { 0 };
            let (watching, free) = (board.watching(Role::Worker) + lingering, board.free_slots() + lingering);
            let nanos = spin_nanos(board.throttle);
            // Once all is done, one CPU is left to the host, since a crowd of spinners misleads the system's scheduler.
            // Until then, a worker that slept would have to be woken for each launch of a series.
            let has_room = match watching {
                0 => free > 0 || board.expects_small_jobs,
                _ => free > watching + usize::from(free == self.slots),
            };
            if tries > 0 && nanos > 0 && has_room {
                let seen;
                (board, seen) = self.watch(board, Some(preferred), nanos, || false);
                tries = if seen == Seen::Work { tries - 1 } else { 0 };
            } else {
                let is_needed = board.vacancies() > 0;
                placement::leave();
                (board, tries, is_fresh) = (board.sleep(name), TRIES, !is_needed);
            }
        }
    }

    /// Runs what the waiter needs, and spins briefly while others do. Returns when sleeping would be as good.
    pub(crate) fn assist(&'static self, waiter: &Waiter) {
        let (mut board, mut has_watched) = (self.sleep().lock(), false);
        while !waiter.is_done() {
            if let Some(turn) = board.take_for(waiter) {
                (board, has_watched) = (self.run(board, turn, Some(waiter)).0, false);
                continue;
            }
            let nanos = match spin_nanos(waiter.throttle()) {
                nanos if board.free_slots() > board.watching(Role::Waiter) => nanos,
                nanos => nanos.min(CROWDED_SPIN_NANOS),
            };
            // On watch it stands in for a worker, so it leaves once watching has brought it nothing of its own. If the
            // system has refused every worker, though, nobody else will do the work.
            if (has_watched || nanos == 0) && (board.has_workers() || board.vacancies() == 0) {
                break;
            }
            (board, has_watched) = (self.watch(board, None, nanos, || waiter.is_done()).0, true);
        }
        board.unlock();
    }

    /// Takes a turn outside the lock, and comes back with the slot returned.
    fn run(&'static self, board: Held, turn: Turn, waiter: Option<&Waiter>) -> (Held, Ending) {
        board.unlock();
        let Turn { mut slot, class, mut item } = turn;
        let (mut successors, mut chunks) = (Successors::new(), 0);
        loop {
            let polling = item.job().may_poll().then(|| self.begin_polling(&slot, class));
            match item {
                Item::Small(job) | Item::Single(job) => {
                    self.run_alone(job, &mut slot, &mut successors);
                    drop(polling);
                    chunks += 1;
                }
                Item::Spread(spread) => {
                    let conducts = slot.index == 0 && spread.relayed_as().is_some();
                    if conducts {
                        spread.take_unlisting();
                    }
                    let duties = Duties { pool: self, spread: &spread, polling, is_spare: slot.index >= self.slots };
                    let part = spread.run(&mut slot, &duties);
                    drop(duties);
                    if waiter.is_some() {
                        placement::leave();
                    }
                    chunks += part.chunks;
                    let may_linger = waiter.is_none() && (1..self.slots).contains(&slot.index);
                    let left = match conducts {
                        true => self.conduct(spread, &part),
                        false => self.leave(spread, &part, may_linger.then_some((slot.index, class))),
                    };
                    match left {
                        Left::Last(spread) => {
                            let Conclusion { job, result, cut_after } = spread.conclude();
                            self.hints.followers.adapt(cut_after);
                            self.hints.rivals.0.remove();
                            self.finish(job, result, &mut successors);
                        }
                        Left::For(next) => {
                            (item, chunks) = (Item::Spread(next), 0);
                            continue;
                        }
                        Left::Idle(mut board, ending) => {
                            board.end_turn(slot, class, chunks);
                            return (board, ending);
                        }
                    }
                }
            }
            // A chain of jobs stays on this slot, and off the board, while nothing else is waiting.
            let follows = |next: &Item| {
                !matches!(next, Item::Spread(_))
                    && next.class() == class
                    && slot.index < self.slots
                    && self.hints.entries.load(Relaxed) == 0
                    && waiter.is_none_or(|waiter| waiter.needs(&next.job().task))
            };
            match &successors[..] {
                [next] if follows(next) => (item, chunks) = (successors.remove(0), 0),
                _ => break,
            }
        }
        let mut board = self.sleep().lock();
        board.end_turn(slot, class, chunks);
        if !successors.is_empty() {
            successors.into_iter().for_each(|item| board.list(item));
        }
        (board, Ending::Done)
    }

    fn run_alone(&'static self, job: Job, slot: &mut Slot, successors: &mut Successors) {
        let work = Work::of(job.task.command());
        let units = work.units();
        let mut attempt = || {
            job.task.begin()?;
            if !work.is_unpredictable() {
                return work.run(slot, 0..units).map(|()| units);
            }
            // The estimate came from other arguments, so a first part tests it.
            let (start, part) = (rough_nanos(), if units < PROBED_UNITS { units } else { units.div_ceil(PROBED_PART) });
            work.run(slot, 0..part)?;
            if part < units {
                let expected = rough_nanos().saturating_sub(start) as f32 / part as f32 * units as f32;
                if expected > CHUNK_NANOS {
                    work.learn(expected as u64);
                    return Ok(part);
                }
                work.run(slot, part..units)?;
            }
            work.learn(rough_nanos().saturating_sub(start));
            Ok(units)
        };
        match attempt() {
            Ok(done) if done < units => successors.push(Item::spread(job, done, self.slots, &self.hints)),
            result => self.finish(job, result.map(drop), successors),
        }
    }

    fn finish(&'static self, job: Job, result: Result<()>, successors: &mut Successors) {
        let outer = FINISHING.replace(Some((self, successors)));
        job.task.finish(result);
        if let Some(gate) = job.gate {
            gate.pass(self);
        }
        FINISHING.set(outer);
    }
}
