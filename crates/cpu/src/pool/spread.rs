//! A job that several slots share.
//!
//! Each slot starts with the same contiguous range launch after launch, so its data is still in its cache, and claims
//! chunks from the front of that range on a line of its own. A slot that runs dry steals the back half of another's.
//! Brief work gets only the first few slots. Work whose units wait for earlier ones has a single range, from whose
//! front everyone claims.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use runtime::{Error, Result, now};

use super::hints::Padded;
use super::{Job, placement};
use crate::slot::Slot;
use crate::tuning::{CHUNK_NANOS, JOINING_NANOS, SPARE_SLOTS, WIDENING_NANOS};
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

    /// Up to `wanted` steps for the slot numbered `own`, or `None` if all have been claimed.
    fn claim(&self, own: usize, wanted: u64) -> Option<Range<u64>> {
        let count = self.0.len();
        let front = |range: Range<u64>| {
            let middle = range.end.min(range.start + wanted);
            [range.start..middle, middle..range.end]
        };
        if own >= count {
            // It has no share in which to keep what it stole.
            return (0..count).find_map(|share| self.take(share, front));
        }
        let back_half = |range: Range<u64>| {
            // A remnant is not worth coming back for.
            let kept = if range.end - range.start <= wanted / 8 { 0 } else { (range.end - range.start) / 2 };
            [range.start + kept..range.end, range.start..range.start + kept]
        };
        self.take(own, front).or_else(|| {
            let [chunk, rest] = front((1..count).find_map(|distance| self.take((own + distance) % count, back_half))?);
            // Thieves leave an empty share alone, so this overwrites nothing.
            self.0[own].0.store(pack(rest), Relaxed);
            Some(chunk)
        })
    }

    fn are_empty(&self) -> bool {
        self.0.iter().all(|share| unpack(share.0.load(Relaxed)).is_empty())
    }
}

/// Whoever drops the last reference finishes the job.
pub struct Spread {
    pub job: Job,
    /// The units still to run when the job was spread.
    units: Range<u64>,
    /// Units in a step: 1, unless several run as one, or there are too many to count in half a word.
    stride: u64,
    shares: Shares,
    first_chunk: u64,
    max_chunk: u64,
    /// The most slots that are worth their cost, if that is not all.
    limit: AtomicUsize,
    begun: OnceLock<()>,
    failure: OnceLock<Error>,
    busy_nanos: AtomicU64,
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
        let worthwhile = work.expected_nanos().map(|nanos| ((nanos / JOINING_NANOS).sqrt() as usize).max(2));
        let limit = worthwhile.filter(|&width| width < slots && !is_ordered && !job.may_poll());
        let slots = limit.unwrap_or(slots);
        let shares = Shares::new(steps, if is_ordered { 1 } else { slots as u64 });
        // Every slot gets a part even if the estimate is far too low.
        let max_chunk = if work.is_chained() && slots > 1 || may_meet {
            1
        } else {
            (steps / (if is_ordered { 4 } else { 2 } * slots as u64)).max(1)
        };
        let expected = work.expected_nanos().map_or(1.0, |nanos| CHUNK_NANOS / nanos * steps as f32);
        let first_chunk = (expected as u64).clamp(1, max_chunk);
        let begun = if first > 0 { ().into() } else { OnceLock::new() };
        Self {
            job,
            units,
            stride,
            shares,
            first_chunk,
            max_chunk,
            limit: limit.unwrap_or(usize::MAX).into(),
            begun,
            failure: OnceLock::new(),
            busy_nanos: 0.into(),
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

    /// Runs chunks until none is left, or `should_leave` says so of their number. Returns that number.
    pub fn run(&self, slot: &mut Slot, should_leave: impl Fn(u32) -> bool) -> u32 {
        let note = |result: Result<()>| _ = result.map_err(|error| self.failure.set(error));
        self.begun.get_or_init(|| note(self.job.task.begin()));
        let work = Work::of(self.job.task.command());
        let (start, mut chunks, mut wanted) = (now(), 0, self.first_chunk);
        let mut time = start;
        while self.failure.get().is_none()
            && let Some(steps) = self.shares.claim(slot.index, wanted)
        {
            placement::occupy();
            let unit = |step: u64| (self.units.start + step * self.stride).min(self.units.end);
            note(work.run_shared(slot, unit(steps.start)..unit(steps.end), &|| self.failure.get().is_some()));
            let before = std::mem::replace(&mut time, now());
            let fitting = CHUNK_NANOS / (time - before).max(1) as f32 * (steps.end - steps.start) as f32;
            wanted = (fitting as u64).clamp(1, self.max_chunk.min(wanted * 4));
            chunks += 1;
            let was_misjudged = time - start > WIDENING_NANOS && self.limit().is_some();
            if was_misjudged {
                self.limit.store(usize::MAX, Relaxed);
            }
            if should_leave(chunks) || was_misjudged {
                break;
            }
        }
        self.busy_nanos.fetch_add(time - start, Relaxed);
        chunks
    }

    pub fn conclude(self) -> (Job, Result<()>) {
        let Some(error) = self.failure.into_inner() else {
            Work::of(self.job.task.command()).learn(self.busy_nanos.into_inner());
            return (self.job, Ok(()));
        };
        (self.job, Err(error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_start_on_their_own_ranges_and_thieves_take_the_back_half() {
        let shares = Shares::new(200, 2);
        assert_eq!(shares.claim(1, 100), Some(100..200));
        assert_eq!(shares.claim(0, 20), Some(0..20));
        assert_eq!(shares.claim(1, 10), Some(60..70));
        assert_eq!(shares.claim(0, 100), Some(20..60));
    }

    #[test]
    fn racing_slots_claim_every_step_once() {
        let shares = Shares::new(50_000, 4);
        let claim_all = |slot| {
            let mut random = fastrand::Rng::with_seed(slot as u64);
            std::iter::from_fn(|| shares.claim(slot, random.u64(1..40))).flatten().collect::<Vec<_>>()
        };
        let mut steps = std::thread::scope(|scope| {
            [0, 1, 3, 5].map(|slot| scope.spawn(move || claim_all(slot))).map(|thread| thread.join().unwrap()).concat()
        });
        steps.sort_unstable();
        assert!(steps.into_iter().eq(0..50_000));
    }
}
