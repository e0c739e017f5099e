//! The unfinished commands on one allocation, by byte range, so that disjoint parts can be in use at once.
//!
//! A write follows everything that it overlaps, so it replaces those entries. A write that failed stays on the list
//! until it is replaced, so that a reader fails with it whether it comes early or late.

use std::ops::Range;

use runtime::{Access, Event};
use smallvec::SmallVec;

/// What a command must follow.
#[derive(Default)]
pub struct Waits {
    /// Commands that write what it reads. It fails if they do.
    pub inputs: SmallVec<[Event; 4]>,
    /// Commands on other queues that use what it overwrites.
    pub in_the_way: SmallVec<[Event; 4]>,
}

struct Use {
    range: Range<usize>,
    writes: bool,
    queue: u64,
    event: Event,
}

#[derive(Default)]
pub struct Hazards(SmallVec<[Use; 2]>);

impl Hazards {
    /// `queue` is `None` for the host itself.
    #[inline]
    pub fn find_conflicts(&mut self, range: &Range<usize>, access: Access, queue: Option<u64>, waits: &mut Waits) {
        self.0.retain(|it| it.event.outcome().is_none_or(|outcome| it.writes && outcome.is_err()));
        for earlier in self.0.iter().filter(|it| it.range.start < range.end && range.start < it.range.end) {
            let list = if earlier.writes && access != Access::Overwrite {
                &mut waits.inputs
            } else if access != Access::Read && Some(earlier.queue) != queue {
                &mut waits.in_the_way
            } else {
                continue;
            };
            if !list.contains(&earlier.event) {
                list.push(earlier.event.clone());
            }
        }
    }

    /// Notes a command that follows all its conflicts, and the earlier commands of its queue.
    #[inline]
    pub fn record(&mut self, range: Range<usize>, access: Access, queue: u64, event: &Event) {
        let writes = access != Access::Read;
        self.0.retain(|earlier| {
            if writes || (!earlier.writes && earlier.queue == queue) {
                if range.contains(&earlier.range.start) {
                    earlier.range.start = range.end;
                } else if range.contains(&(earlier.range.end - 1)) {
                    earlier.range.end = range.start;
                }
            }
            !earlier.range.is_empty()
        });
        self.0.push(Use { range, writes, queue, event: event.clone() });
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use Access::{Overwrite, Read, ReadWrite};

    use super::*;

    /// How many commands a new one on queue 9 would need, and how many it would merely follow.
    fn conflicts(hazards: &mut Hazards, range: Range<usize>, access: Access) -> (usize, usize) {
        let mut waits = Waits::default();
        hazards.find_conflicts(&range, access, Some(9), &mut waits);
        (waits.inputs.len(), waits.in_the_way.len())
    }

    #[test]
    fn only_overlaps_with_a_write_conflict() {
        let mut hazards = Hazards::default();
        hazards.record(0..4, Overwrite, 1, &Event::user());
        hazards.record(4..8, Read, 2, &Event::user());
        assert_eq!(conflicts(&mut hazards, 4..8, Read), (0, 0));
        assert_eq!(conflicts(&mut hazards, 8..9, ReadWrite), (0, 0));
        assert_eq!(conflicts(&mut hazards, 3..5, Read), (1, 0));
        assert_eq!(conflicts(&mut hazards, 3..5, ReadWrite), (1, 1));
        assert_eq!(conflicts(&mut hazards, 3..5, Overwrite), (0, 2));
    }

    #[test]
    fn repeated_commands_do_not_grow_the_list() {
        let mut hazards = Hazards::default();
        for _ in 0..100 {
            hazards.record(0..4, ReadWrite, 1, &Event::user());
            hazards.record(4..8, Read, 1, &Event::user());
        }
        assert_eq!(hazards.0.len(), 2);
    }
}
