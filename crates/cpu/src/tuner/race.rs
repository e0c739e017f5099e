//! Finds the fastest of several contestants from noisy timings, giving few turns to those that are clearly slower.
//!
//! Times are compared by their logarithms, so that neither a costly group nor a descheduled thread decides the race.
//! A contestant must beat those before it by a margin, so that code of equal speed gives the same winner every time.

use crate::tuning::{DOUBT, FEWEST_TURNS, HANDICAP, MARGIN, MOST_TURNS};

#[derive(Clone, Default)]
struct Contestant {
    turns: u32,
    sum: f64,
    squares: f64,
    is_out: bool,
}

impl Contestant {
    fn counted(&self) -> f64 {
        f64::from(self.turns.max(2) - 1)
    }

    fn mean(&self) -> f64 {
        self.sum / self.counted()
    }

    /// The sum of its squared distances from its mean.
    fn scatter(&self) -> f64 {
        (self.squares - self.sum * self.mean()).max(0.0)
    }
}

pub struct Race {
    contestants: Vec<Contestant>,
    turn: u32,
}

impl Race {
    /// At least one must be present.
    pub fn among(are_present: impl IntoIterator<Item = bool>) -> Self {
        let contestant = |is_present: bool| Contestant { is_out: !is_present, ..Contestant::default() };
        Self { contestants: are_present.into_iter().map(contestant).collect(), turn: 0 }
    }

    fn running(&self) -> impl Iterator<Item = (usize, &Contestant)> {
        self.contestants.iter().enumerate().filter(|(_, contestant)| !contestant.is_out)
    }

    /// The first of those that have not dropped out.
    pub fn first_running(&self) -> usize {
        self.running().next().map_or(0, |(index, _)| index)
    }

    /// The others that have been timed, fastest first, each with its time over that of `winner`.
    pub fn behind(&self, winner: usize) -> Vec<(usize, f64)> {
        let timed = self.contestants.iter().enumerate().filter(|&(index, it)| index != winner && it.turns > 1);
        let mut others: Vec<_> =
            timed.map(|(index, it)| (index, (it.mean() - self.contestants[winner].mean()).exp())).collect();
        others.sort_by(|a, b| a.1.total_cmp(&b.1));
        others
    }

    /// Whose turn it is. The order is scrambled, so that none always gets the same groups, or the same thread.
    pub fn next(&mut self) -> usize {
        self.turn = self.turn.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let place = (self.turn >> 16) as usize % self.running().count();
        self.running().nth(place).map_or(0, |(index, _)| index)
    }

    /// Returns the winner once there is one.
    pub fn record(&mut self, index: usize, time: f32) -> Option<usize> {
        let contestant = &mut self.contestants[index];
        let time = if contestant.turns == 0 { 0.0 } else { f64::from(time.max(1e-3)).ln() };
        contestant.turns += 1;
        contestant.sum += time;
        contestant.squares += time * time;

        let judged = || self.running().filter(|(_, contestant)| contestant.turns >= FEWEST_TURNS);
        let best = judged().map(|(_, contestant)| contestant.mean()).min_by(f64::total_cmp)?;
        let (first, leader) = judged().find(|(_, it)| it.mean() <= best + HANDICAP).map(|(i, it)| (i, it.clone()))?;
        // All run groups of the same launches, so their times vary alike, and together a few turns each show how much.
        let freedom: f64 = self.contestants.iter().map(|contestant| contestant.counted() - 1.0).sum();
        let variance = self.contestants.iter().map(Contestant::scatter).sum::<f64>() / freedom;
        let margin = MARGIN + DOUBT / freedom;
        for (place, other) in self.contestants.iter_mut().enumerate().filter(|(_, it)| it.turns >= FEWEST_TURNS) {
            let error = (variance / other.counted() + variance / leader.counted()).sqrt();
            let handicap = HANDICAP * f64::from(place.cmp(&first) as i8);
            other.is_out |= other.mean() + handicap - leader.mean() > margin * error;
        }
        (self.running().count() == 1 || leader.turns >= MOST_TURNS).then_some(first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner, and how many turns each had, when groups differ twofold and one turn in fifty is interrupted.
    fn run(times: &[f32], seed: u64) -> (usize, Vec<u32>) {
        let (mut race, mut random) = (Race::among(times.iter().map(|_| true)), fastrand::Rng::with_seed(seed));
        loop {
            let turn = race.next();
            let noise = (1.0 + random.f32()) * if random.u32(..50) == 0 { 20.0 } else { 1.0 };
            if let Some(winner) = race.record(turn, times[turn] * noise) {
                return (winner, race.contestants.iter().map(|contestant| contestant.turns).collect());
            }
        }
    }

    #[test]
    fn the_fastest_wins_and_the_slow_get_few_turns() {
        for seed in 0..20 {
            let (winner, turns) = run(&[150.0, 2000.0, 100.0], seed);
            assert_eq!(winner, 2, "seed {seed}");
            assert!(turns[1] < 30, "seed {seed}: {turns:?}");
        }
    }

    #[test]
    fn groups_that_differ_a_hundredfold_seldom_mislead() {
        let winner = |seed| {
            let (mut race, mut random) = (Race::among([true; 4]), fastrand::Rng::with_seed(seed));
            std::iter::repeat_with(|| {
                let turn = race.next();
                race.record(turn, [2.0, 1.0, 2.0, 3.0][turn] * 100f32.powf(random.f32()))
            })
            .find_map(|winner| winner)
        };
        assert!((0..200).filter(|&seed| winner(seed) != Some(1)).count() <= 2);
    }

    #[test]
    fn of_equal_contestants_the_first_wins_every_time() {
        for seed in 0..50 {
            let (mut race, mut random) = (Race::among([true; 3]), fastrand::Rng::with_seed(seed));
            let mut take_a_turn = || {
                let turn = race.next();
                race.record(turn, [150.0, 100.0, 100.0][turn] * (1.0 + random.f32() / 10.0))
            };
            assert_eq!(std::iter::repeat_with(&mut take_a_turn).flatten().next(), Some(1), "seed {seed}");
        }
    }

    #[test]
    fn the_last_of_many_wins_by_a_twentieth() {
        for seed in 0..50 {
            let (mut race, mut random) = (Race::among([true; 9]), fastrand::Rng::with_seed(seed));
            let mut take_a_turn = || {
                let turn = race.next();
                race.record(turn, if turn == 8 { 95.0 } else { 100.0 } * (1.0 + random.f32() / 20.0))
            };
            assert_eq!(std::iter::repeat_with(&mut take_a_turn).flatten().next(), Some(8), "seed {seed}");
        }
    }

    #[test]
    fn a_dead_heat_ends() {
        let (_, turns) = run(&[100.0, 100.0], 1);
        assert!(turns.iter().all(|&turns| turns < 2 * MOST_TURNS));
    }
}
