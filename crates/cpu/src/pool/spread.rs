//! A job that several slots share.
//!
//! Its first *leg* is its task's command. Further legs are that command's [followers](Follower): the slot that completes
//! one leg opens the next, and the others wait for that, which costs a few cache misses where a new job costs dozens. Legs are
//! completed by counting steps, not slots, so a slot that is absent holds up nobody.
//!
//! That is only a fast path. A slot that leaves, for whatever reason, *cuts* the job: the leg that is open becomes its
//! last, and the commands after it start as any others do. So to the board a job is always one leg.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};

use runtime::{Error, Follower, Result, now};

use super::duties::Duties;
use super::hints::Padded;
use super::leg::{Leg, Room};
use super::relay::spin_until;
use super::shares::{Deal, Progress, Shares};
use super::{Job, placement};
use crate::contention::Deadline;
use crate::slot::Slot;
use crate::tuning::{LOCKING_TRIES, LONGEST_SERIES_NANOS, LONGEST_TAIL_NANOS, WIDENING_NANOS, spin_nanos};
use crate::work::Work;

const NEW: u8 = 0;
const BEGINNING: u8 = 1;
const BEGUN: u8 = 2;

/// Added to the number of the open leg, if no other will be opened.
const CUT: usize = 1 << 16;

/// What slots write as they leave.
#[derive(Default)]
struct Departures {
    /// Whether the job is on the board, and no slot has undertaken to take it off.
    is_listed: AtomicBool,
    /// One more than the level at which it was posted, while it may lie in mailboxes. Otherwise 0.
    posted_at: AtomicUsize,
}

/// A slot's part in a job.
#[derive(Default)]
pub struct Part {
    pub chunks: u32,
    /// Whether it left before nothing was left to claim.
    pub left_early: bool,
    /// Its longest chunk, which is about how long others may yet take.
    longest_nanos: u64,
}

#[derive(Clone, Copy)]
enum Reach {
    OwnShare,
    AllShares,
}

/// Whoever drops the last reference finishes the job.
pub struct Spread {
    pub job: Job,
    first: Leg,
    later: Vec<(Follower, Leg)>,
    shares: Shares,
    /// The most slots that are worth their cost, if that is not all.
    limit: AtomicUsize,
    /// What it must beat, if it starts alone because it is [contended](crate::contention).
    deadline: Option<Deadline>,
    /// Kept only if its time says something about contention.
    began_at: Option<AtomicU64>,
    /// Each slot writes one of these or waits on it, so they are kept from the lines that all read.
    stage: Padded<AtomicU8>,
    open_leg: Padded<AtomicUsize>,
    progress: Progress,
    departures: Padded<Departures>,
    /// The ticket of its listing, if slots may linger after it. Otherwise 0.
    relayed_as: AtomicU64,
    failure: OnceLock<Error>,
}

/// A job that has run.
pub struct Conclusion {
    pub job: Job,
    pub result: Result<()>,
    /// How many followers ran, if the job was cut before its last.
    pub cut_after: Option<usize>,
}

/// For work that may be one of several legs, its time on the clock.
fn nanos_as_leg(work: &Work, leg: &Leg) -> Option<f32> {
    let is_plain = !leg.is_ordered && !work.may_poll() && work.contention().is_none();
    Some(leg.expected_nanos.filter(|_| is_plain)? / leg.width as f32)
}

impl Spread {
    /// Shares out the units from `first` on. If that is not 0, the job has begun.
    pub fn new(job: Job, first: u64, room: Room) -> Self {
        let work = Work::of(job.task.command());
        let leg = Leg::new(&work, first, room);
        let contention =
            work.contention().filter(|_| first == 0 && room.slots > 1 && !leg.is_ordered && !work.is_chained());
        let deadline = contention.and_then(|(it, items)| it.plan(items, leg.expected_nanos? / leg.steps as f32));
        let limit = if deadline.is_some() { Some(1) } else { leg.limit };
        let began_at = contention.map(|_| 0.into());
        Self {
            job,
            shares: Shares::new(leg.shares),
            first: leg,
            later: Vec::new(),
            limit: limit.unwrap_or(usize::MAX).into(),
            deadline,
            began_at,
            stage: Padded(if first > 0 { BEGUN } else { NEW }.into()),
            open_leg: Padded::default(),
            progress: Progress::default(),
            departures: Padded::default(),
            relayed_as: 0.into(),
            failure: OnceLock::new(),
        }
    }

    /// Takes on at most so many followers, as long as they are soon done and need no more slots than the first leg.
    pub fn with_followers(mut self, most: usize, room: Room) -> Self {
        let task = &self.job.task;
        let may_lead = task.may_lead() && self.first.width > 1 && spin_nanos(task.throttle()) > 0;
        let Some(mut nanos) = may_lead.then(|| nanos_as_leg(&Work::of(task.command()), &self.first)).flatten() else {
            return self;
        };
        let add_leg = |follower: Follower| {
            let work = Work::of(follower.command());
            let leg = Leg::new(&work, 0, room);
            nanos += nanos_as_leg(&work, &leg)?;
            (nanos < LONGEST_SERIES_NANOS && leg.width <= self.first.width).then_some((follower, leg))
        };
        // SAFETY: only `conclude` gives the task up, and that keeps no follower.
        self.later = unsafe { task.followers() }.take(most).map_while(add_leg).collect();
        // Small work that nothing wide follows is quicker off the board.
        self.later.truncate(self.later.iter().rposition(|(_, leg)| leg.width > 1).map_or(0, |last| last + 1));
        self
    }

    fn leg(&self, number: usize) -> &Leg {
        number.checked_sub(1).map_or(&self.first, |place| &self.later[place].1)
    }

    fn deal(&self, number: usize) -> Deal<'_> {
        self.shares.deal(number, self.leg(number).steps, self.leg(number).shares)
    }

    fn work(&self, number: usize) -> Work<'_> {
        Work::of(number.checked_sub(1).map_or(self.job.task.command(), |place| self.later[place].0.command()))
    }

    /// How many slots could work on it at once.
    pub fn width(&self, slots: usize) -> usize {
        self.leg(self.open_leg.0.load(Relaxed) % CUT).steps.min(self.limit().unwrap_or(slots) as u64) as usize
    }

    pub fn limit(&self) -> Option<usize> {
        Some(self.limit.load(Relaxed)).filter(|&limit| limit != usize::MAX)
    }

    /// Whether nothing is left to claim. A slot that is in the middle of a theft will find out otherwise, and say so.
    pub fn is_exhausted(&self) -> bool {
        let open = self.open_leg.0.load(Acquire);
        let is_last = open >= CUT || open == self.later.len();
        self.failure.get().is_some() || is_last && self.deal(open % CUT).is_all_claimed()
    }

    pub fn note_listing(&self, relayed_as: Option<u64>) {
        self.departures.0.is_listed.store(true, Relaxed);
        self.relayed_as.store(relayed_as.unwrap_or(0), Relaxed);
    }

    pub fn relayed_as(&self) -> Option<u64> {
        Some(self.relayed_as.load(Relaxed)).filter(|&ticket| ticket != 0)
    }

    pub fn note_posting(&self, level: usize) {
        self.departures.0.posted_at.store(level + 1, Relaxed);
    }

    /// The level of the workers that it was posted to, once.
    pub fn take_posting(&self) -> Option<usize> {
        self.departures.0.posted_at.swap(0, Relaxed).checked_sub(1)
    }

    /// True for the first to ask since it was listed.
    pub fn take_unlisting(&self) -> bool {
        self.departures.0.is_listed.load(Relaxed) && self.departures.0.is_listed.swap(false, Relaxed)
    }

    /// Slots arrive together, and the first takes only a moment, so the others spin.
    fn begin(&self) {
        if self.stage.0.load(Acquire) == NEW && self.stage.0.compare_exchange(NEW, BEGINNING, Relaxed, Relaxed).is_ok()
        {
            _ = self.job.task.begin().map_err(|error| self.failure.set(error));
            if let Some(began_at) = &self.began_at {
                began_at.store(now(), Relaxed);
            }
            self.stage.0.store(BEGUN, Release);
        }
        for tries in (0u32..).take_while(|_| self.stage.0.load(Acquire) != BEGUN) {
            if tries < LOCKING_TRIES { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
    }

    /// How long a slot that has done this part waits for the others, and then for more work.
    pub fn patience(&self, part: &Part) -> u64 {
        match spin_nanos(self.job.task.throttle()) {
            nanos if nanos > 0 && part.longest_nanos <= LONGEST_TAIL_NANOS => nanos + part.longest_nanos,
            nanos => nanos,
        }
    }

    /// For a job with few slots, one of which has taken so long over so many units.
    fn needs_all_slots(&self, units: u64, nanos: u64) -> bool {
        let done = units as f32 / self.first.units.end as f32;
        self.deadline.map_or(nanos > WIDENING_NANOS, |deadline| deadline.is_out_of_reach(done, nanos))
    }

    /// Runs chunks until none is left, or its duties call the slot away.
    pub fn run(&self, slot: &mut Slot, duties: &Duties) -> Part {
        self.begin();
        let (mut part, mut number) = (Part::default(), self.open_leg.0.load(Acquire) % CUT);
        while let Some(next) = self.run_leg(number, slot, duties, &mut part) {
            number = next;
        }
        part
    }

    /// Does a slot's part in a leg, and returns the leg that it goes on with.
    fn run_leg(&self, number: usize, slot: &mut Slot, duties: &Duties, part: &mut Part) -> Option<usize> {
        let is_last = number == self.later.len();
        if let Some(nanos) = self.leg(number).owners_nanos().filter(|_| !is_last) {
            let deadline = now() + nanos;
            self.run_chunks(number, slot, Reach::OwnShare, duties, part);
            if let Some(next) = self.await_next(number, deadline, duties, part) {
                return Some(next);
            }
        }
        self.run_chunks(number, slot, Reach::AllShares, duties, part);
        if is_last {
            return None;
        }
        self.await_next(number, now() + self.patience(part), duties, part).or_else(|| {
            let last = self.open_leg.0.fetch_or(CUT, AcqRel) % CUT;
            (last != number && !part.left_early).then_some(last)
        })
    }

    /// Waits for a later leg to be opened, for as long as the slot may.
    fn await_next(&self, number: usize, deadline: u64, duties: &Duties, part: &Part) -> Option<usize> {
        if part.left_early {
            return None;
        }
        // Fetches what the next leg begins by reading.
        std::hint::black_box((self.work(number + 1), self.leg(number + 1).steps));
        let open = || self.open_leg.0.load(Acquire);
        spin_until(deadline, || open() != number || duties.has_other_work());
        Some(open() % CUT).filter(|&next| next != number)
    }

    /// Runs what the slot can claim of a leg. If that completes the leg, it opens the next.
    fn run_chunks(&self, number: usize, slot: &mut Slot, reach: Reach, duties: &Duties, part: &mut Part) {
        let (leg, work, has_failed) = (self.leg(number), self.work(number), || self.failure.get().is_some());
        let claim = |slot: &Slot, sizes| match reach {
            Reach::AllShares => self.deal(number).claim(slot.index, &slot.near, sizes),
            Reach::OwnShare => self.deal(number).claim_from(slot.index, sizes),
        };
        let (start, mut sizes) = (now(), leg.first_chunk_sizes(self.limit().is_some()));
        let (mut time, mut steps_done, mut units_done) = (start, 0, 0);
        while !part.left_early
            && !has_failed()
            && let Some(steps) = claim(slot, sizes)
        {
            placement::occupy();
            let units = leg.units_of(&steps);
            (steps_done, units_done) = (steps_done + steps.end - steps.start, units_done + units.end - units.start);
            _ = work.run_shared(slot, units, &has_failed).map_err(|error| self.failure.set(error));
            let before = std::mem::replace(&mut time, now());
            sizes = leg.chunk_sizes((steps.end - steps.start) as f32 / (time - before).max(1) as f32, sizes[1] * 4);
            (part.chunks, part.longest_nanos) = (part.chunks + 1, part.longest_nanos.max(time - before));
            let was_misjudged = self.limit().is_some() && self.needs_all_slots(units_done, time - start);
            if was_misjudged {
                self.limit.store(usize::MAX, Relaxed);
            }
            part.left_early = duties.should_leave(part.chunks) || was_misjudged;
        }
        if work.conclude_part(slot) {
            time = now();
        }
        if has_failed() {
            self.open_leg.0.fetch_or(CUT, Relaxed);
        } else if let Some(busy_nanos) = self.progress.add(steps_done, time - start, leg.steps) {
            if number < self.later.len() && !duties.has_other_work() {
                _ = self.open_leg.0.compare_exchange(number, number + 1, Release, Relaxed);
            }
            work.learn(busy_nanos);
        }
    }

    pub fn conclude(self) -> Conclusion {
        let (last, has_failed) = (self.open_leg.0.load(Relaxed) % CUT, self.failure.get().is_some());
        if let Some(began_at) = self.began_at.as_ref().filter(|_| !has_failed)
            && let Some((contention, items)) = self.work(0).contention()
        {
            let was_shared = self.limit() != Some(1);
            contention.record(self.deadline, was_shared, items, now().saturating_sub(began_at.load(Relaxed)));
        }
        let (cut_after, mut failure) = ((last < self.later.len()).then_some(last), self.failure.into_inner());
        // Only the last leg that ran can have failed.
        let mut take_result = || failure.take().map_or(Ok(()), Err);
        self.later.into_iter().take(last).rev().for_each(|(follower, _)| follower.report(take_result()));
        Conclusion { job: self.job, result: take_result(), cut_after }
    }
}
