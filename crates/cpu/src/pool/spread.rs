//! A job that several slots share.
//!
//! Each slot starts with the same contiguous range launch after launch, so its data is still in its cache, and claims
//! chunks from the front of that range on a line of its own. A slot that runs dry steals the back half of another's,
//! on its own NUMA node if it can. Brief work gets only the first few slots, and [contended](crate::contention) work one.
//! Work whose units wait for earlier ones has a single range, from whose front everyone claims.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};

use runtime::{Error, Result, now};

use super::hints::Padded;
use super::{Job, placement};
use crate::contention::Deadline;
use crate::slot::Slot;
use crate::tuning::{
    CHUNK_NANOS, CLAIMED_PART, JOINING_NANOS, LEAST_CHUNK_NANOS, LOCKING_TRIES, PROBED_PART, SPARE_SLOTS,
    WHOLE_SHARE_NANOS, WIDENING_NANOS,
};
use crate::work::Work;

/// Ranges of steps, each packed in one word. Nothing is published through them: jobs are handed over under the lock.
struct Shares(Box<[Padded<AtomicU64>]>);

fn pack(range: Range<u64>) -> u64 {
    range.start << 32 | range.end
}

fn unpack(word: u64) -> Range<u64> {
    word >> 32..word & u64::from(u32::MAX)
}

impl Shares {
    fn new(steps: u64, count: u64) -> Self {
        let edge = |index: u64| (steps * index).div_ceil(count);
        Self((0..count).map(|index| Padded(pack(edge(index)..edge(index + 1)).into())).collect())
    }

    /// Takes from one end of a share, as `split` says: it returns what to take and what to leave.
    fn take(&self, share: usize, split: impl Fn(Range<u64>) -> [Range<u64>; 2]) -> Option<Range<u64>> {
        let parts = |word| Some(unpack(word)).filter(|range| !range.is_empty()).map(&split);
        let before = self.0[share].0.fetch_update(Relaxed, Relaxed, |word| parts(word).map(|[_, left]| pack(left)));
        parts(before.ok()?).map(|[taken, _]| taken)
    }

    /// Up to `wanted` steps for the slot numbered `own`, or `None` if all have been claimed. Past `least`, it leaves most
    /// of a share for thieves. It steals from the slots that are `near` before any other, and then takes only `least`,
    /// since another's steps may cost more than its own did.
    fn claim(&self, own: usize, near: &Range<usize>, [least, wanted]: [u64; 2]) -> Option<Range<u64>> {
        let count = self.0.len();
        let first = |range: Range<u64>, steps: u64| {
            let middle = range.end.min(range.start + steps);
            [range.start..middle, middle..range.end]
        };
        let front = |range: Range<u64>| {
            let part = (range.end - range.start) / CLAIMED_PART;
            first(range, wanted.min(least.max(part)))
        };
        if own >= count {
            // It has no share in which to keep what it stole.
            return (0..count).find_map(|share| self.take(share, front));
        }
        let back_half = |range: Range<u64>| {
            // A remnant is not worth coming back for.
            let kept = if range.end - range.start <= least.min(wanted / 8) { 0 } else { (range.end - range.start) / 2 };
            [range.start + kept..range.end, range.start..range.start + kept]
        };
        self.take(own, front).or_else(|| {
            let (start, end) = (near.start, near.end.min(count));
            let mut victims = (own + 1..end).chain(start..own).chain(end..count).chain(0..start);
            let [chunk, rest] = first(victims.find_map(|share| self.take(share, back_half))?, least);
            // Thieves leave an empty share alone, so this overwrites nothing.
            self.0[own].0.store(pack(rest), Relaxed);
            Some(chunk)
        })
    }

    fn are_empty(&self) -> bool {
        self.0.iter().all(|share| unpack(share.0.load(Relaxed)).is_empty())
    }
}

const NEW: u8 = 0;
const BEGINNING: u8 = 1;
const BEGUN: u8 = 2;

/// What slots write as they leave.
#[derive(Default)]
struct Departures {
    /// Whether the job is on the board, and no slot has undertaken to take it off.
    is_listed: AtomicBool,
    /// One more than the level at which it was posted, while it may lie in mailboxes. Otherwise 0.
    posted_at: AtomicUsize,
    busy_nanos: AtomicU64,
}

/// A slot's part in a job.
pub struct Part {
    pub chunks: u32,
    /// Whether it ended because nothing was left to claim.
    pub found_none: bool,
    /// Its longest chunk, which is about how long others may yet take.
    pub longest_nanos: u64,
}

/// Whoever drops the last reference finishes the job.
pub struct Spread {
    pub job: Job,
    /// The units still to run when the job was spread.
    units: Range<u64>,
    /// Units in a step: 1, unless several run as one, or there are too many to count in half a word.
    stride: u64,
    shares: Shares,
    /// The steps that are expected to fill a nanosecond, if that is known.
    rate: Option<f32>,
    max_chunk: u64,
    /// Whether a share is expected to be too short to steal from.
    is_brief: bool,
    /// The most slots that are worth their cost, if that is not all.
    limit: AtomicUsize,
    /// What it must beat, if it starts alone.
    deadline: Option<Deadline>,
    /// Kept only if its time says something about contention.
    began_at: Option<AtomicU64>,
    /// Each slot writes one of these or waits on it, so they are kept from the lines that all read.
    stage: Padded<AtomicU8>,
    departures: Padded<Departures>,
    /// The ticket of its listing, if slots may linger after it. Otherwise 0.
    relayed_as: AtomicU64,
    failure: OnceLock<Error>,
}

impl Spread {
    /// Shares out the units from `first` on. If that is not 0, the job has begun.
    pub fn new(job: Job, first: u64, slots: usize) -> Self {
        let work = Work::of(job.task.command());
        let units = first..work.units();
        let may_meet = work.may_meet_within(slots + SPARE_SLOTS);
        let together = if may_meet { 1 } else { work.units_together() }.min((units.end - first) / slots as u64);
        let stride = (units.end - first).div_ceil(u32::MAX.into()).max(together);
        let steps = (units.end - first).div_ceil(stride);
        let is_ordered = work.is_ordered() || work.is_cooperative() || may_meet;
        let expected_nanos = work.expected_nanos();
        // Data moves whenever the width changes, so there are few widths.
        let width_for =
            |nanos: f32| ((nanos / JOINING_NANOS).sqrt() as usize).clamp(2, slots.max(2)).next_power_of_two();
        let worthwhile = expected_nanos.map(width_for);
        let limit = worthwhile.filter(|&width| width < slots && !is_ordered && !job.may_poll());
        let contention = work.contention().filter(|_| first == 0 && slots > 1 && !is_ordered && !work.is_chained());
        let deadline = contention.and_then(|(it, items)| it.plan(items, expected_nanos? / steps as f32));
        let (slots, limit) = (limit.unwrap_or(slots), if deadline.is_some() { Some(1) } else { limit });
        let shares = Shares::new(steps, if is_ordered { 1 } else { slots as u64 });
        let is_brief = !is_ordered && expected_nanos.is_some_and(|nanos| nanos < WHOLE_SHARE_NANOS * slots as f32);
        // Every slot gets a part even if the estimate is far too low.
        let max_chunk = if work.is_chained() && slots > 1 || may_meet {
            1
        } else if is_brief {
            steps.div_ceil(slots as u64)
        } else {
            steps.div_ceil(if is_ordered { 4 } else { 2 } * slots as u64).max(1)
        };
        let rate = expected_nanos.map(|nanos| steps as f32 / nanos);
        let began_at = contention.map(|_| 0.into());
        Self {
            job,
            units,
            stride,
            shares,
            rate,
            max_chunk,
            is_brief,
            limit: limit.unwrap_or(usize::MAX).into(),
            deadline,
            began_at,
            stage: Padded(if first > 0 { BEGUN } else { NEW }.into()),
            departures: Padded::default(),
            relayed_as: 0.into(),
            failure: OnceLock::new(),
        }
    }

    /// How many slots could work on it at once.
    pub fn width(&self, slots: usize) -> usize {
        (self.units.end - self.units.start).div_ceil(self.stride).min(self.limit().unwrap_or(slots) as u64) as usize
    }

    pub fn limit(&self) -> Option<usize> {
        Some(self.limit.load(Relaxed)).filter(|&limit| limit != usize::MAX)
    }

    /// Whether nothing is left to claim. A slot that is in the middle of a theft will find out otherwise, and say so.
    pub fn is_exhausted(&self) -> bool {
        self.failure.get().is_some() || self.shares.are_empty()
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

    /// The least and the greatest chunk for a slot that does so many steps in a nanosecond.
    fn chunk_sizes(&self, rate: f32, most: u64) -> [u64; 2] {
        if self.is_brief && rate * CHUNK_NANOS >= self.max_chunk as f32 {
            return [self.max_chunk; 2];
        }
        let least = rate.min(self.rate.unwrap_or(rate)) * LEAST_CHUNK_NANOS;
        [least, rate * CHUNK_NANOS].map(|steps| (steps as u64).clamp(1, most))
    }

    /// For a job with few slots, one of which has taken so long over so many units.
    fn needs_all_slots(&self, units: u64, nanos: u64) -> bool {
        let done = units as f32 / self.units.end as f32;
        self.deadline.map_or(nanos > WIDENING_NANOS, |deadline| deadline.is_out_of_reach(done, nanos))
    }

    /// Runs chunks until none is left, or `should_leave` says so of their number.
    pub fn run(&self, slot: &mut Slot, should_leave: impl Fn(u32) -> bool) -> Part {
        let note = |result: Result<()>| _ = result.map_err(|error| self.failure.set(error));
        let work = Work::of(self.job.task.command());
        self.begin();
        // A narrow launch tests its estimate first, which came from other arguments.
        let probe = self.limit().map(|_| [self.max_chunk.div_ceil(PROBED_PART); 2]);
        let mut wanted = probe.unwrap_or_else(|| self.chunk_sizes(self.rate.unwrap_or(0.0), self.max_chunk));
        let (start, mut chunks, mut done) = (now(), 0, 0);
        let (mut time, mut has_left, mut longest_nanos) = (start, false, 0);
        while !has_left
            && self.failure.get().is_none()
            && let Some(steps) = self.shares.claim(slot.index, &slot.near, wanted)
        {
            placement::occupy();
            let unit = |step: u64| (self.units.start + step * self.stride).min(self.units.end);
            note(work.run_shared(slot, unit(steps.start)..unit(steps.end), &|| self.failure.get().is_some()));
            let before = std::mem::replace(&mut time, now());
            let rate = (steps.end - steps.start) as f32 / (time - before).max(1) as f32;
            wanted = self.chunk_sizes(rate, self.max_chunk.min(wanted[1] * 4));
            (chunks, longest_nanos) = (chunks + 1, longest_nanos.max(time - before));
            done += unit(steps.end) - unit(steps.start);
            let was_misjudged = self.limit().is_some() && self.needs_all_slots(done, time - start);
            if was_misjudged {
                self.limit.store(usize::MAX, Relaxed);
            }
            has_left = should_leave(chunks) || was_misjudged;
        }
        self.departures.0.busy_nanos.fetch_add(time - start, Relaxed);
        Part { chunks, found_none: !has_left, longest_nanos }
    }

    pub fn conclude(self) -> (Job, Result<()>) {
        let was_shared = self.limit() != Some(1);
        let Some(error) = self.failure.into_inner() else {
            let work = Work::of(self.job.task.command());
            work.learn(self.departures.0.busy_nanos.into_inner());
            if let Some(((contention, items), began_at)) = work.contention().zip(self.began_at) {
                contention.record(self.deadline, was_shared, items, now().saturating_sub(began_at.into_inner()));
            }
            return (self.job, Ok(()));
        };
        (self.job, Err(error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: Range<usize> = 0..usize::MAX;

    #[test]
    fn a_thief_empties_its_own_node_first() {
        let shares = Shares::new(6, 6);
        let order = std::iter::from_fn(|| shares.claim(3, &(2..5), [1; 2])).map(|steps| steps.start);
        assert!(order.eq([3, 4, 2, 5, 0, 1]));
    }

    #[test]
    fn slots_start_on_their_own_ranges_and_thieves_start_on_a_back_half_with_the_least() {
        let shares = Shares::new(200, 2);
        assert_eq!(shares.claim(1, &ALL, [100; 2]), Some(100..200));
        assert_eq!(shares.claim(0, &ALL, [20; 2]), Some(0..20));
        assert_eq!(shares.claim(1, &ALL, [10, 100]), Some(60..70));
        assert_eq!(shares.claim(0, &ALL, [100; 2]), Some(20..60));
        let ends = [(); 5].map(|()| shares.claim(1, &ALL, [5, 100]).map(|steps| steps.end));
        assert_eq!(ends, [80, 86, 91, 96, 100].map(Some));
    }

    #[test]
    fn racing_slots_claim_every_step_once() {
        let shares = Shares::new(50_000, 4);
        let claim_all = |slot| {
            let mut random = fastrand::Rng::with_seed(slot as u64);
            std::iter::from_fn(|| shares.claim(slot, &ALL, [2, random.u64(2..40)])).flatten().collect::<Vec<_>>()
        };
        let mut steps = std::thread::scope(|scope| {
            [0, 1, 3, 5].map(|slot| scope.spawn(move || claim_all(slot))).map(|thread| thread.join().unwrap()).concat()
        });
        steps.sort_unstable();
        assert!(steps.into_iter().eq(0..50_000));
    }
}
