//! Checks a race's result on whole launches.
//!
//! In the race, contestants share each launch, so it cannot see what code does for all cores together or from one launch to the
//! next: stores that pass the caches spare everyone's bandwidth, and tiles suit what the last launch left in a core's cache. So the
//! winner and its closest rivals now take *turns* of a few launches each. Launches may differ far more than code does, so the
//! winner is only displaced by one that is clearly faster.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use runtime::threads::lock;

use super::race::Race;
use crate::tuning::{PLAYOFF_LAUNCH_NANOS, PLAYOFF_TURN_LAUNCHES, PLAYOFF_TURN_NANOS, PLAYOFF_TURNS};

pub struct Playoff {
    winner: AtomicUsize,
    /// The contestant whose turn it is, or else the winner.
    running: AtomicUsize,
    is_under_way: AtomicBool,
    is_over: AtomicBool,
    contest: Mutex<Option<Contest>>,
}

/// How long a whole launch took.
#[derive(Clone, Copy)]
pub struct LaunchTime {
    /// Summed over the slots.
    pub nanos: u64,
    pub slots: u64,
    pub items: u64,
}

struct Contest {
    /// The race's winner comes first.
    finalists: Vec<usize>,
    race: Race,
    turns_left: usize,
    turn: Turn,
}

struct Turn {
    finalist: usize,
    launches: u32,
    wall_nanos: u64,
    least_nanos_per_item: f32,
}

impl Turn {
    fn of(finalist: usize) -> Self {
        Self { finalist, launches: 0, wall_nanos: 0, least_nanos_per_item: f32::MAX }
    }

    /// Returns whether it is over. Its first launch may have begun in the turn before, and finds the caches as that left them.
    fn add(&mut self, LaunchTime { nanos, slots, items }: LaunchTime) -> bool {
        if self.launches > 0 {
            self.least_nanos_per_item = self.least_nanos_per_item.min(nanos as f32 / items as f32);
        }
        (self.launches, self.wall_nanos) = (self.launches + 1, self.wall_nanos + nanos / slots);
        self.launches >= PLAYOFF_TURN_LAUNCHES && self.wall_nanos >= PLAYOFF_TURN_NANOS
    }
}

impl Playoff {
    pub fn new(winner: usize, rivals: &[usize]) -> Self {
        let finalists = [&[winner], rivals].concat();
        let (race, turns_left) = (Race::among(finalists.iter().map(|_| true)), PLAYOFF_TURNS * finalists.len());
        let contest = (!rivals.is_empty()).then(|| Contest { finalists, race, turns_left, turn: Turn::of(0) });
        let (is_under_way, is_over) = (false.into(), contest.is_none().into());
        Self { winner: winner.into(), running: winner.into(), is_under_way, is_over, contest: contest.into() }
    }

    pub fn winner(&self) -> usize {
        self.winner.load(Relaxed)
    }

    pub fn running(&self) -> usize {
        self.running.load(Relaxed)
    }

    pub fn is_under_way(&self) -> bool {
        self.is_under_way.load(Relaxed)
    }

    /// Returns true if that has changed the winner.
    pub fn record(&self, time: LaunchTime) -> bool {
        if self.is_over.load(Relaxed) || !self.is_under_way() && time.nanos < PLAYOFF_LAUNCH_NANOS {
            return false;
        }
        let mut place = lock(&self.contest);
        let Some(Contest { finalists, race, turns_left, turn }) = place.as_mut() else { return false };
        if !turn.add(time) {
            return false;
        }
        *turns_left -= 1;
        let is_over = race.record(turn.finalist, turn.least_nanos_per_item).is_some() || *turns_left == 0;
        let winner = finalists[race.first_running()];
        *turn = Turn::of(race.next());
        self.running.store(if is_over { winner } else { finalists[turn.finalist] }, Relaxed);
        self.is_under_way.store(!is_over, Relaxed);
        self.is_over.store(is_over, Relaxed);
        place.take_if(|_| is_over);
        self.winner.swap(winner, Relaxed) != winner
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner, if contestant 1 won the race, and launches take these microseconds, times a factor of up to `noise`.
    fn winner(micros: [f32; 3], noise: f32, seed: u64) -> usize {
        let (playoff, mut random) = (Playoff::new(1, &[0, 2]), fastrand::Rng::with_seed(seed));
        for _ in 0..5000 {
            let nanos = (1e3 * micros[playoff.running()] * noise.powf(random.f32())) as u64;
            playoff.record(LaunchTime { nanos, slots: 4, items: 1000 });
        }
        assert!(!playoff.is_under_way() && playoff.running() == playoff.winner());
        playoff.winner()
    }

    #[test]
    fn a_rival_that_is_faster_on_whole_launches_wins() {
        assert!((0..50).all(|seed| winner([1000.0, 1000.0, 850.0], 1.3, seed) == 2));
    }

    #[test]
    fn the_winner_stays_against_its_equals_and_where_launches_differ_widely() {
        assert!((0..50).all(|seed| winner([1000.0; 3], 1.1, seed) == 1));
        assert!((0..200).filter(|&seed| winner([1300.0, 1000.0, 1300.0], 100.0, seed) != 1).count() <= 2);
    }

    #[test]
    fn brief_launches_start_none() {
        assert_eq!(winner([10.0, 60.0, 10.0], 1.0, 0), 1);
    }
}
