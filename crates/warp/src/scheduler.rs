//! Chooses the next turn.
//!
//! A warp runs until all its parked lanes poll or wait for those that do; one set of pollers then gets a turn, and the
//! next warp follows. So every item makes progress, as on a GPU with independent thread scheduling. Among the rest, the
//! lanes that are furthest back go first, which brings a warp together again where its paths join.

use std::time::{Duration, Instant};

use crate::WARP;
use crate::table::{Kind, MOST_WARPS, Stop, Table, Turn};

/// Polling turns between two looks at whether the group is getting anywhere: some tens of microseconds.
const POLLS_IN_ROUND: u32 = 128;
/// Rounds without progress after which lanes that poll only the group's own memory are taken to be waiting for held ones.
const LOCAL_PATIENCE: u32 = 64;
/// The same where another group may end the wait, whose thread the system may have put aside.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Next {
    Run(Turn),
    /// The items have polled for a while, so what they wait for may need this processor, or may never come.
    Stalled,
    Finished,
}

/// One thread's scheduler for one launch.
#[derive(Default)]
pub struct Scheduler {
    warp: usize,
    /// For each warp, the place whose pollers ran last.
    last_polled: [u32; MOST_WARPS],
    polls: u32,
    stall: Option<Stall>,
    /// Soft holds that have kept back what pollers were waiting for.
    futile: Vec<Stop>,
}

struct Stall {
    census: Census,
    since: Instant,
    rounds: u32,
}

/// What changes when a group gets anywhere.
#[derive(Clone, Copy, PartialEq)]
struct Census {
    parked: usize,
    softly_held: usize,
}

fn polls(kind: Kind) -> bool {
    matches!(kind, Kind::Poll | Kind::LocalPoll)
}

fn meets(kind: Kind) -> bool {
    matches!(kind, Kind::Shuffle | Kind::Ballot | Kind::Barrier)
}

fn lanes_where(holds: impl Fn(usize) -> bool) -> u32 {
    (0..WARP).fold(0, |lanes, lane| lanes | u32::from(holds(lane)) << lane)
}

fn each_lane(mut lanes: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| lanes.trailing_zeros() as usize);
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

fn parked(stops: &[u32]) -> impl Iterator<Item = Stop> + Clone {
    stops.iter().filter(|&&stop| stop != 0).map(|&stop| Stop(stop))
}

impl Scheduler {
    /// What compiled code is to do next, in the form of [`Turn::to_bits`]. The lanes of a turn are no longer parked.
    pub fn serve(&mut self, table: &mut Table, has_failed: impl Fn() -> bool) -> u64 {
        loop {
            match self.next(table) {
                Next::Run(turn) => return turn.to_bits(),
                Next::Finished => return Turn::FINISHED,
                Next::Stalled if has_failed() => return Turn::ABANDONED,
                Next::Stalled => std::thread::yield_now(),
            }
        }
    }

    /// The same for a group that may be waiting, but has no item parked. It may as well be working, so it yields only if
    /// other groups `lack_processors`.
    pub fn pause(lack_processors: bool, has_failed: bool) -> u64 {
        if lack_processors {
            std::thread::yield_now();
        }
        if has_failed { Turn::ABANDONED } else { Turn::FINISHED }
    }

    fn next(&mut self, table: &mut Table) -> Next {
        if self.polls >= POLLS_IN_ROUND && self.end_round(table) {
            return Next::Stalled;
        }
        let warps = (table.warps as usize).clamp(1, MOST_WARPS);
        for warp in (self.warp..self.warp + warps).map(|warp| warp % warps) {
            let Some(stop) = self.choose(table, warp) else { continue };
            self.warp = warp;
            if polls(stop.kind()) {
                self.last_polled[warp] = stop.place();
                self.polls += 1;
                self.warp += 1;
            }
            let lanes = lanes_where(|lane| table.stops[warp][lane] == stop.0);
            each_lane(lanes).for_each(|lane| table.stops[warp][lane] = 0);
            return Next::Run(Turn { lanes, warp: warp as u32, place: stop.place() });
        }
        table.last_parked = 0;
        (self.warp, self.polls, self.stall) = (0, 0, None);
        Next::Finished
    }

    /// Which of a warp's stops goes next, if it has any.
    fn choose(&self, table: &mut Table, warp: usize) -> Option<Stop> {
        if table.stops[warp] == [0; WARP] {
            return None;
        }
        meet_where_all_have_come(table, warp);
        let words = table.stops[warp];
        let stops = parked(&words);
        let first = |is_such: fn(Kind) -> bool| stops.clone().filter(|stop| is_such(stop.kind())).min();
        let first_poll = first(polls);
        let is_free = |stop: &Stop| match stop.kind() {
            Kind::Met => true,
            Kind::Hold | Kind::SoftHold => first_poll.is_none_or(|poll| poll > *stop) || self.futile.contains(stop),
            _ => false,
        };
        let later_polls = stops.clone().filter(|stop| polls(stop.kind()) && stop.place() > self.last_polled[warp]);
        if let Some(stop) = stops.clone().filter(is_free).min().or(later_polls.min()).or(first_poll) {
            return Some(stop);
        }
        // The program's masks disagree, and it would hang on a GPU. Those furthest back go on by themselves.
        let stop = first(meets)?;
        meet(table, warp, lanes_where(|lane| words[lane] == stop.0));
        Some(Stop::new(stop.place(), Kind::Met))
    }

    /// Returns whether the round brought no progress.
    fn end_round(&mut self, table: &Table) -> bool {
        self.polls = 0;
        let stops = parked(table.stops[..(table.warps as usize).min(MOST_WARPS)].as_flattened());
        let softly_held = stops.clone().filter(|stop| stop.kind() == Kind::SoftHold);
        let census = Census { parked: stops.clone().count(), softly_held: softly_held.clone().count() };
        let Some(stall) = self.stall.as_mut().filter(|stall| stall.census == census) else {
            self.stall = Some(Stall { census, since: Instant::now(), rounds: 0 });
            return false;
        };
        stall.rounds = stall.rounds.saturating_add(1);
        let is_hopeless = match stops.clone().any(|stop| stop.kind() == Kind::Poll) {
            true => stall.since.elapsed() >= PATIENCE,
            false => stall.rounds >= LOCAL_PATIENCE,
        };
        if is_hopeless {
            let given_up = softly_held.filter(|stop| !self.futile.contains(stop)).min();
            self.futile.extend(given_up);
        }
        true
    }
}

/// Lanes meet in operations of one kind and one mask, wherever those stand. A lane that is not parked has returned or
/// stands at the group's barrier, and is not waited for.
fn meet_where_all_have_come(table: &mut Table, warp: usize) {
    let stops = table.stops[warp];
    let parked = lanes_where(|lane| stops[lane] != 0);
    let mut waiting = lanes_where(|lane| meets(Stop(stops[lane]).kind()));
    while let Some(first) = each_lane(waiting).next() {
        let (kind, mask) = (Stop(stops[first]).kind(), table.masks[warp][first]);
        let party = waiting & lanes_where(|lane| Stop(stops[lane]).kind() == kind && table.masks[warp][lane] == mask);
        if mask & parked & !party == 0 {
            meet(table, warp, party);
        }
        waiting &= !party;
    }
}

fn meet(table: &mut Table, warp: usize, party: u32) {
    let brought = table.values[warp];
    let votes = party & lanes_where(|lane| brought[lane] != 0);
    for lane in each_lane(party) {
        let stop = Stop(table.stops[warp][lane]);
        table.values[warp][lane] = match stop.kind() {
            Kind::Shuffle => brought[table.sources[warp][lane] as usize % WARP],
            _ => votes,
        };
        table.stops[warp][lane] = Stop::new(stop.place(), Kind::Met).0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn park(table: &mut Table, warp: usize, lanes: u32, place: u32, kind: Kind) {
        each_lane(lanes).for_each(|lane| table.stops[warp][lane] = Stop::new(place, kind).0);
    }

    fn table(warps: u32) -> Table {
        Table { warps, ..Table::default() }
    }

    fn turn(warp: u32, lanes: u32, place: u32) -> Next {
        Next::Run(Turn { lanes, warp, place })
    }

    #[test]
    fn pollers_take_turns_within_and_between_warps() {
        let (mut table, mut scheduler) = (table(2), Scheduler::default());
        let pollers = [(0, 1, 1), (1, 4, 1), (0, 2, 2), (1, 4, 1), (0, 1, 1)];
        for (warp, lanes, place) in pollers {
            pollers.iter().for_each(|&(warp, lanes, place)| park(&mut table, warp, lanes, place, Kind::Poll));
            assert_eq!(scheduler.next(&mut table), turn(warp as u32, lanes, place));
        }
    }

    #[test]
    fn a_shuffle_meets_from_two_places() {
        let (mut table, mut scheduler) = (table(1), Scheduler::default());
        park(&mut table, 0, 0b01, 1, Kind::Shuffle);
        park(&mut table, 0, 0b10, 2, Kind::Shuffle);
        table.masks[0] = [u32::MAX; WARP];
        table.values[0][..2].copy_from_slice(&[10, 11]);
        table.sources[0][..2].copy_from_slice(&[1, 0]);
        assert_eq!(scheduler.next(&mut table), turn(0, 0b01, 1));
        assert_eq!(scheduler.next(&mut table), turn(0, 0b10, 2));
        assert_eq!(table.values[0][..2], [11, 10]);
        assert_eq!(scheduler.next(&mut table), Next::Finished);
    }

    #[test]
    fn a_vote_waits_for_a_lane_that_polls() {
        let (mut table, mut scheduler) = (table(1), Scheduler::default());
        (table.masks[0], table.values[0]) = ([0b11; WARP], [1; WARP]);
        park(&mut table, 0, 0b01, 2, Kind::Ballot);
        park(&mut table, 0, 0b10, 3, Kind::Poll);
        assert_eq!(scheduler.next(&mut table), turn(0, 0b10, 3));
        park(&mut table, 0, 0b10, 4, Kind::Ballot);
        assert_eq!(scheduler.next(&mut table), turn(0, 0b01, 2));
        assert_eq!(table.values[0][..2], [0b11; 2]);
    }

    #[test]
    fn masks_that_disagree_do_not_hang() {
        let (mut table, mut scheduler) = (table(1), Scheduler::default());
        table.masks[0][..2].copy_from_slice(&[0b011, 0b111]);
        park(&mut table, 0, 0b11, 1, Kind::Barrier);
        assert_eq!(scheduler.next(&mut table), turn(0, 0b11, 1));
    }

    /// Lane 0 polls for ever, and lane 1 is held. Returns whether lane 1 gets a turn.
    fn is_released(kind: Kind) -> bool {
        let (mut table, mut scheduler) = (table(1), Scheduler::default());
        park(&mut table, 0, 0b10, 2, kind);
        (0..2 * LOCAL_PATIENCE * POLLS_IN_ROUND).any(|_| {
            park(&mut table, 0, 0b01, 1, Kind::LocalPoll);
            scheduler.next(&mut table) == turn(0, 0b10, 2)
        })
    }

    #[test]
    fn only_a_soft_hold_gives_way_to_a_poller_that_gets_nowhere() {
        assert!(is_released(Kind::SoftHold));
        assert!(!is_released(Kind::Hold));
    }
}
