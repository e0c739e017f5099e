//! The steps of a job that are yet to be claimed, and the count of those that are done.
//!
//! Each slot starts with the same contiguous range launch after launch, so its data is still in its cache, and claims
//! chunks from the front of that range on a line of its own. A slot that runs dry steals the back half of another's,
//! on its own NUMA node if it can.
//!
//! All legs of a job use the same lines, so these stay with their slots too. A share names the leg that last touched it:
//! to a later leg it is still whole, and to an earlier one empty.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::hints::Padded;
use crate::tuning::CLAIMED_PART;

const STEP_BITS: u32 = 24;
pub const MOST_STEPS: u64 = (1 << STEP_BITS) - 1;

/// Ranges of steps, each packed in one word. Nothing is published through them.
pub struct Shares(Box<[Padded<AtomicU64>]>);

/// The shares, as one leg sees them.
#[derive(Clone, Copy)]
pub struct Deal<'a> {
    shares: &'a [Padded<AtomicU64>],
    /// From 1.
    leg: u64,
    steps: u64,
}

impl Shares {
    pub fn new(count: usize) -> Self {
        Self((0..count).map(|_| Padded::default()).collect())
    }

    /// Deals a leg's steps evenly to the first `count` shares. Nothing may be claimed before the legs before it are done.
    pub fn deal(&self, leg: usize, steps: u64, count: usize) -> Deal<'_> {
        Deal { shares: &self.0[..count.min(self.0.len())], leg: leg as u64 + 1, steps }
    }
}

fn split_first(range: Range<u64>, steps: u64) -> [Range<u64>; 2] {
    let middle = range.end.min(range.start + steps);
    [range.start..middle, middle..range.end]
}

impl Deal<'_> {
    fn pack(self, range: Range<u64>) -> u64 {
        (self.leg << STEP_BITS | range.start) << STEP_BITS | range.end
    }

    fn unpack(self, share: usize, word: u64) -> Range<u64> {
        let edge = |index: usize| (self.steps * index as u64).div_ceil(self.shares.len() as u64);
        match (word >> (2 * STEP_BITS)).cmp(&self.leg) {
            Ordering::Less => edge(share)..edge(share + 1),
            Ordering::Equal => word >> STEP_BITS & MOST_STEPS..word & MOST_STEPS,
            Ordering::Greater => 0..0,
        }
    }

    /// Takes from one end of a share, as `split` says: it returns what to take and what to leave.
    fn take(self, share: usize, split: impl Fn(Range<u64>) -> [Range<u64>; 2]) -> Option<Range<u64>> {
        let parts = |word| Some(self.unpack(share, word)).filter(|range| !range.is_empty()).map(&split);
        let update = |word| parts(word).map(|[_, left]| self.pack(left));
        let before = self.shares.get(share)?.0.fetch_update(Relaxed, Relaxed, update);
        parts(before.ok()?).map(|[taken, _]| taken)
    }

    /// Up to `wanted` steps from the front of a share. Past `least`, it leaves most of the share for thieves.
    pub fn claim_from(self, share: usize, [least, wanted]: [u64; 2]) -> Option<Range<u64>> {
        self.take(share, |range| {
            let part = (range.end - range.start) / CLAIMED_PART;
            split_first(range, wanted.min(least.max(part)))
        })
    }

    /// Steps for the slot numbered `own`, or `None` if all have been claimed. It steals from the slots that are `near`
    /// before any other, and then takes only `least`, since another's steps may cost more than its own did.
    pub fn claim(self, own: usize, near: &Range<usize>, sizes @ [least, wanted]: [u64; 2]) -> Option<Range<u64>> {
        let count = self.shares.len();
        if own >= count {
            // It has no share in which to keep what it stole. Such slots start apart, and each where it did before.
            return (own..own + count).find_map(|share| self.claim_from(share % count, sizes));
        }
        let back_half = |range: Range<u64>| {
            // A remnant is not worth coming back for.
            let kept = if range.end - range.start <= least.min(wanted / 8) { 0 } else { (range.end - range.start) / 2 };
            [range.start + kept..range.end, range.start..range.start + kept]
        };
        self.claim_from(own, sizes).or_else(|| {
            let (start, end) = (near.start, near.end.min(count));
            let mut victims = (own + 1..end).chain(start..own).chain(end..count).chain(0..start);
            let [chunk, rest] = split_first(victims.find_map(|share| self.take(share, back_half))?, least);
            // Thieves leave an empty share alone, and the next leg waits for `chunk`, so this overwrites nothing.
            self.shares[own].0.store(self.pack(rest), Relaxed);
            Some(chunk)
        })
    }

    pub fn is_all_claimed(self) -> bool {
        self.shares.iter().enumerate().all(|(share, word)| self.unpack(share, word.0.load(Relaxed)).is_empty())
    }
}

/// The steps of the open leg that are done, and above them their time. All slots add to it at once, so it is one word.
#[derive(Default)]
pub struct Progress(Padded<AtomicU64>);

impl Progress {
    /// Counts some of a leg's `total` steps. Whoever completes it gets its time, summed over the slots, and sees what they
    /// have written. That time is only an estimate, and wraps after 18 minutes.
    pub fn add(&self, steps: u64, nanos: u64, total: u64) -> Option<u64> {
        let added = (steps > 0).then_some(nanos << STEP_BITS | steps)?;
        let word = self.0.0.fetch_add(added, AcqRel).wrapping_add(added);
        (word & MOST_STEPS == total).then(|| self.0.0.swap(0, Relaxed) >> STEP_BITS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: Range<usize> = 0..usize::MAX;

    #[test]
    fn a_thief_empties_its_own_node_first() {
        let shares = Shares::new(6);
        let order = std::iter::from_fn(|| shares.deal(0, 6, 6).claim(3, &(2..5), [1; 2])).map(|steps| steps.start);
        assert!(order.eq([3, 4, 2, 5, 0, 1]));
    }

    #[test]
    fn slots_start_on_their_own_ranges_and_thieves_start_on_a_back_half_with_the_least() {
        let shares = Shares::new(2);
        let deal = shares.deal(0, 200, 2);
        assert_eq!(deal.claim(1, &ALL, [100; 2]), Some(100..200));
        assert_eq!(deal.claim(0, &ALL, [20; 2]), Some(0..20));
        assert_eq!(deal.claim(1, &ALL, [10, 100]), Some(60..70));
        assert_eq!(deal.claim(0, &ALL, [100; 2]), Some(20..60));
        let ends = [(); 5].map(|()| deal.claim(1, &ALL, [5, 100]).map(|steps| steps.end));
        assert_eq!(ends, [80, 86, 91, 96, 100].map(Some));
    }

    #[test]
    fn a_slot_that_lags_a_leg_behind_finds_nothing() {
        let shares = Shares::new(2);
        let (earlier, later) = (shares.deal(0, 10, 1), shares.deal(1, MOST_STEPS, 2));
        assert_eq!(earlier.claim(0, &ALL, [10; 2]), Some(0..10));
        assert!(earlier.is_all_claimed() && !later.is_all_claimed());
        assert_eq!(later.claim(0, &ALL, [1; 2]), Some(0..1));
        assert_eq!(earlier.claim(1, &ALL, [1; 2]), None);
        assert_eq!(later.claim_from(1, [MOST_STEPS; 2]), Some(MOST_STEPS.div_ceil(2)..MOST_STEPS));
    }

    #[test]
    fn each_leg_is_completed_once() {
        let progress = Progress::default();
        let reports = [(3, 30), (0, 5), (2, 20), (0, 5), (5, 7)].map(|(steps, nanos)| progress.add(steps, nanos, 5));
        assert_eq!(reports, [None, None, Some(50), None, Some(7)]);
    }

    #[test]
    fn racing_slots_claim_every_step_once() {
        let shares = Shares::new(4);
        let claim_all = |slot| {
            let (deal, mut random) = (shares.deal(0, 50_000, 4), fastrand::Rng::with_seed(slot as u64));
            std::iter::from_fn(|| deal.claim(slot, &ALL, [2, random.u64(2..40)])).flatten().collect::<Vec<_>>()
        };
        let mut steps = std::thread::scope(|scope| {
            [0, 1, 3, 5].map(|slot| scope.spawn(move || claim_all(slot))).map(|thread| thread.join().unwrap()).concat()
        });
        steps.sort_unstable();
        assert!(steps.into_iter().eq(0..50_000));
    }
}
