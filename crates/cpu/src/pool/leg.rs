//! How one command of a [spread job](super::spread) is shared out.
//!
//! Brief work gets only the first few slots. Work whose units wait for earlier ones has a single share, from whose front
//! everyone claims.

use std::ops::Range;

use super::shares::MOST_STEPS;
use crate::tuning::{
    CHUNK_NANOS, DEFERRING_NANOS, JOINING_NANOS, LEAST_CHUNK_NANOS, PROBED_PART, RIVALLED_JOINING_NANOS, SMALL_NANOS,
    SPARE_SLOTS, WHOLE_SHARE_NANOS,
};
use crate::work::Work;

pub struct Leg {
    /// The units still to run when the command was spread.
    pub units: Range<u64>,
    /// Units in a step: 1, unless several run as one, or there are too many to count.
    stride: u64,
    pub steps: u64,
    pub shares: usize,
    pub expected_nanos: Option<f32>,
    max_chunk: u64,
    pub is_ordered: bool,
    /// Whether a share is expected to be too short to steal from.
    is_brief: bool,
    /// The most slots that are worth their cost, if that is not all.
    pub limit: Option<usize>,
    /// How many slots could work on it at once.
    pub width: usize,
}

/// What a job may count on in its pool.
#[derive(Clone, Copy)]
pub struct Room {
    pub slots: usize,
    /// Other spread jobs.
    pub rivals: usize,
}

impl Room {
    /// Data moves whenever the width changes, so there are few widths.
    fn worthwhile_width(self, nanos: f32) -> usize {
        let width_at = |joining_nanos: f32| (nanos / joining_nanos).sqrt() as usize;
        match self.rivals.min(self.slots) {
            _ if nanos < SMALL_NANOS => 1,
            0 => width_at(JOINING_NANOS).clamp(2, self.slots.max(2)).next_power_of_two(),
            rivals => match width_at(RIVALLED_JOINING_NANOS * rivals as f32) {
                width if width >= self.slots => self.slots,
                width => 1 << width.max(1).ilog2(),
            },
        }
    }
}

impl Leg {
    /// Shares out the units from `first` on.
    pub fn new(work: &Work, first: u64, room: Room) -> Self {
        let (units, slots) = (first..work.units(), room.slots);
        let may_meet = work.may_meet_within(slots + SPARE_SLOTS);
        let together = if may_meet { 1 } else { work.units_together() }.min((units.end - first) / slots as u64);
        let stride = (units.end - first).div_ceil(MOST_STEPS).max(together);
        let steps = (units.end - first).div_ceil(stride);
        let is_ordered = work.is_ordered() || work.is_cooperative() || may_meet;
        let expected_nanos = work.expected_nanos();
        // A contended kernel has trials of its own, which compare one slot with all.
        let room = if work.contention().is_some() { Room { rivals: 0, ..room } } else { room };
        let worthwhile = expected_nanos.map(|nanos| room.worthwhile_width(nanos));
        let limit = worthwhile.filter(|&width| width < slots && !is_ordered && !work.may_poll());
        let slots = limit.unwrap_or(slots) as u64;
        let is_brief = !is_ordered && expected_nanos.is_some_and(|nanos| nanos < WHOLE_SHARE_NANOS * slots as f32);
        // Every slot gets a part even if the estimate is far too low.
        let max_chunk = if work.is_chained() && slots > 1 || may_meet {
            1
        } else if is_brief {
            steps.div_ceil(slots)
        } else {
            steps.div_ceil(if is_ordered { 4 } else { 2 } * slots).max(1)
        };
        let (shares, width) = (if is_ordered { 1 } else { slots as usize }, steps.min(slots) as usize);
        Self { units, stride, steps, shares, expected_nanos, max_chunk, is_ordered, is_brief, limit, width }
    }

    pub fn units_of(&self, steps: &Range<u64>) -> Range<u64> {
        let unit = |step: u64| (self.units.start + step * self.stride).min(self.units.end);
        unit(steps.start)..unit(steps.end)
    }

    /// The steps that are expected to fill a nanosecond.
    fn rate(&self) -> Option<f32> {
        self.expected_nanos.map(|nanos| self.steps as f32 / nanos)
    }

    /// The least and the greatest first chunk. A narrow launch tests its estimate, which came from other arguments.
    pub fn first_chunk_sizes(&self, is_narrow: bool) -> [u64; 2] {
        match is_narrow || self.limit.is_some() {
            true => [self.max_chunk.div_ceil(PROBED_PART); 2],
            false => self.chunk_sizes(self.rate().unwrap_or(0.0), self.max_chunk),
        }
    }

    /// Those of a later one, for a slot that does so many steps in a nanosecond.
    pub fn chunk_sizes(&self, rate: f32, most: u64) -> [u64; 2] {
        if self.is_brief && rate * CHUNK_NANOS >= self.max_chunk as f32 {
            return [self.max_chunk; 2];
        }
        let least = rate.min(self.rate().unwrap_or(rate)) * LEAST_CHUNK_NANOS;
        [least, rate * CHUNK_NANOS].map(|steps| (steps as u64).clamp(1, most.min(self.max_chunk)))
    }

    /// If its shares are best left to their owners, how long those may take.
    pub fn owners_nanos(&self) -> Option<u64> {
        let nanos = self.expected_nanos.filter(|_| self.is_brief || self.limit.is_some())?;
        Some((1.5 * nanos / self.width as f32) as u64 + DEFERRING_NANOS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rivals_narrow_a_brief_job_but_not_a_long_one() {
        let widths = |nanos| [0, 1, 7, 5000].map(|rivals| Room { slots: 16, rivals }.worthwhile_width(nanos));
        assert_eq!([5e3, 5e4, 1e7].map(widths), [[1; 4], [16, 4, 2, 1], [16; 4]]);
    }
}
