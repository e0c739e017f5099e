//! The candidates for launches with one set of facts, from their builds to their winner.
//!
//! The race starts again whenever a candidate arrives, so launches gain from the first long before the last is built.
//! Only the last race counts, which no build disturbs.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use artifact::request::Strategy;
use runtime::now;
use runtime::threads::lock;

use super::playoff::Playoff;
use super::race::Race;
use crate::library::EntryPoint;
use crate::tuning::{ABANDONED_NANOS, LONGEST_SERIES_NANOS, PLAYOFF_RATIO, PLAYOFF_RIVALS};

pub struct Round {
    /// The untuned code runs too, as the contestant after the last of these.
    candidates: Vec<Candidate>,
    /// The places of those that nobody is building, and whether there are any.
    unrequested: Mutex<Vec<usize>>,
    has_unrequested: AtomicBool,
    heat: Mutex<Heat>,
    /// Once the last race is over.
    playoff: OnceLock<Playoff>,
    /// When a launch of this round was last seen to run.
    last_use: AtomicU64,
    /// For each contestant, a bit for each slot that has run it.
    warm_slots: Vec<AtomicU64>,
}

struct Candidate {
    strategy: Strategy,
    /// `None` if it failed to build, and so does not race.
    entry_point: OnceLock<Option<EntryPoint>>,
}

/// A race among those that have arrived.
struct Heat {
    race: Race,
    winner: Option<usize>,
    is_last: bool,
    /// Turns before this time do not count.
    starts_at: u64,
}

impl Heat {
    fn among(candidates: &[Candidate]) -> Self {
        let is_last = candidates.iter().all(|candidate| candidate.entry_point.get().is_some());
        let are_present = candidates.iter().map(|candidate| matches!(candidate.entry_point.get(), Some(Some(_))));
        // Launches that were shared out before a candidate arrived may give it too few groups to fill its vectors.
        let joins =
            |candidate: &Candidate| matches!(candidate.entry_point.get(), Some(Some(it)) if it.groups_together > 1);
        let starts_at = if candidates.iter().any(joins) { now() + 2 * LONGEST_SERIES_NANOS as u64 } else { 0 };
        Self { race: Race::among(are_present.chain([true])), winner: None, is_last, starts_at }
    }
}

impl Round {
    pub fn new(strategies: impl Iterator<Item = Strategy>) -> Self {
        let unbuilt = |strategy| Candidate { strategy, entry_point: OnceLock::new() };
        let candidates: Vec<_> = strategies.map(unbuilt).collect();
        let heat = Heat::among(&candidates).into();
        let warm_slots = (0..=candidates.len()).map(|_| 0.into()).collect();
        let (unrequested, has_unrequested) = (Vec::from_iter(0..candidates.len()).into(), true.into());
        Self {
            candidates,
            unrequested,
            has_unrequested,
            heat,
            playoff: OnceLock::new(),
            last_use: now().into(),
            warm_slots,
        }
    }

    /// One that an earlier process finished. With no winner, the untuned code won.
    pub fn decided(winner: Option<(Strategy, EntryPoint)>) -> Self {
        let round = Self::new(winner.iter().map(|&(strategy, _)| strategy));
        winner.into_iter().for_each(|(_, entry_point)| round.admit(0, Some(entry_point)));
        Self { playoff: Playoff::new(0, &[]).into(), ..round }
    }

    pub fn playoff(&self) -> Option<&Playoff> {
        self.playoff.get()
    }

    pub fn winner(&self) -> Option<usize> {
        self.playoff().map(Playoff::winner)
    }

    /// The winner's strategy, once it is decided. The untuned code has none.
    pub fn outcome(&self) -> Option<Option<Strategy>> {
        Some(self.candidates.get(self.winner()?).map(|candidate| candidate.strategy))
    }

    /// `None` is the untuned code.
    pub fn entry_point(&self, contestant: usize) -> Option<&EntryPoint> {
        self.candidates.get(contestant)?.entry_point.get()?.as_ref()
    }

    /// How many groups a call needs for the winner to fill its vectors, or until there is one, for any contestant.
    pub fn groups_together(&self) -> u64 {
        let settled = self.playoff().filter(|playoff| !playoff.is_under_way()).map(Playoff::winner);
        let running = settled.map_or(0..self.candidates.len(), |winner| winner..winner + 1);
        running.filter_map(|it| self.entry_point(it)).fold(1, |most, it| most.max(it.groups_together))
    }

    /// Whose turn it is, while there is no winner.
    pub fn next(&self) -> usize {
        let mut heat = lock(&self.heat);
        heat.winner.unwrap_or_else(|| heat.race.next())
    }

    /// Notes that a slot has run a contestant, and says whether it had before. If not, the code was in none of its caches.
    pub fn was_warm(&self, contestant: usize, slot: usize) -> bool {
        let bit = 1 << (slot % u64::BITS as usize);
        self.warm_slots[contestant].fetch_or(bit, Relaxed) & bit != 0
    }

    /// Returns true, once, when the round has been decided.
    pub fn record(&self, contestant: usize, nanos_per_group: f32) -> bool {
        let time = now();
        self.last_use.store(time, Relaxed);
        let mut heat = lock(&self.heat);
        if time < heat.starts_at {
            return false;
        }
        heat.winner = heat.winner.or_else(|| heat.race.record(contestant, nanos_per_group));
        heat.winner.is_some_and(|winner| heat.is_last && self.playoff.set(self.playoff_for(winner, &heat.race)).is_ok())
    }

    /// Streaming stores mostly help other cores, so their place in the race says little.
    fn playoff_for(&self, winner: usize, race: &Race) -> Playoff {
        let streams = |contestant: usize| self.candidates.get(contestant).is_some_and(|it| it.strategy.streams);
        let is_finalist = |&(rank, (contestant, ratio)): &(usize, (usize, f64))| {
            rank < PLAYOFF_RIVALS && ratio <= PLAYOFF_RATIO || streams(contestant)
        };
        let rivals = race.behind(winner).into_iter().enumerate().filter(is_finalist);
        Playoff::new(winner, &Vec::from_iter(rivals.map(|(_, (contestant, _))| contestant)))
    }

    /// The places and strategies of the candidates that nobody is building, which the caller now must. One caller gets
    /// them all, so that they are built in order. Scalar code comes first: it is the quickest to build, and where it wins it
    /// wins by far.
    pub fn take_unrequested(&self) -> Vec<(usize, Strategy)> {
        if !self.has_unrequested.load(Relaxed) {
            return Vec::new();
        }
        let mut unrequested = lock(&self.unrequested);
        self.has_unrequested.store(false, Relaxed);
        unrequested.sort_by_key(|&place| (!self.candidates[place].strategy.scalar, place));
        unrequested.drain(..).map(|place| (place, self.candidates[place].strategy)).collect()
    }

    /// Builds a candidate, unless its launches have stopped. Then the next of them requests it again.
    pub fn build(&self, place: usize, build: impl FnOnce() -> Option<EntryPoint>) {
        if now().saturating_sub(self.last_use.load(Relaxed)) > ABANDONED_NANOS {
            let mut unrequested = lock(&self.unrequested);
            unrequested.push(place);
            self.has_unrequested.store(true, Relaxed);
        } else {
            self.admit(place, build());
        }
    }

    fn admit(&self, place: usize, entry_point: Option<EntryPoint>) {
        let mut heat = lock(&self.heat);
        _ = self.candidates[place].entry_point.set(entry_point);
        *heat = Heat::among(&self.candidates);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_contestant_is_cold_once_on_each_slot() {
        let round = Round::new([Strategy::default()].into_iter());
        let turns = [(0, 0), (0, 5), (1, 5), (0, 5), (1, 5), (1, 0)];
        assert_eq!(
            turns.map(|(contestant, slot)| round.was_warm(contestant, slot)),
            [false, false, false, true, true, false]
        );
    }

    #[test]
    fn of_slots_that_ask_at_once_one_gets_every_candidate_with_scalar_code_first() {
        let strategies = [false, false, true, false].map(|scalar| Strategy { scalar, ..Strategy::default() });
        let round = Round::new(strategies.into_iter());
        let (first, second) = (round.take_unrequested(), round.take_unrequested());
        assert_eq!((first, second), ([2, 0, 1, 3].map(|place| (place, strategies[place])).to_vec(), vec![]));
    }

    #[test]
    fn a_round_is_decided_only_when_every_build_has_ended_and_resumes_after_a_pause() {
        let round = Round::new([Strategy::default(); 2].into_iter());
        let decisions = || (0..100).filter(|_| round.record(round.next(), 1.0)).count();
        let unrequested = || round.take_unrequested().into_iter().map(|(place, _)| place).collect::<Vec<_>>();
        assert_eq!((unrequested(), unrequested()), (vec![0, 1], vec![]));
        round.admit(0, None);
        round.last_use.store(0, Relaxed);
        round.build(1, || panic!("nothing has run for long"));
        assert_eq!((decisions(), unrequested()), (0, vec![1]));
        round.admit(1, None);
        assert_eq!((decisions(), round.outcome()), (1, Some(None)));
    }
}
