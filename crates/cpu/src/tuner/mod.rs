//! The fastest code for a group size that is hot.
//!
//! The kernel is built again in the background, in each way that the compiler thinks promising, for the facts of
//! a [round](Rounds). Its launches go on meanwhile with the code that they have. Groups are independent, so the
//! candidates then race on different groups of the program's own launches, and the best of them meet again on whole
//! ones. The winner is recorded in the cache, and later processes start with it.

mod playoff;
mod race;
mod round;

use std::ops::Range;
use std::sync::Arc;

use artifact::request::{Facts, Strategy, Tuning, Unit, Variant};
use playoff::{LaunchTime, Playoff};
use round::Round;
use runtime::Launch;
use runtime::build::background::{self, Purpose};
use runtime::build::{Executable, Outcome};
use runtime::variants::{NewCode, Rounds};

use crate::library::EntryPoint;
use crate::tuning::{STREAMING_BUFFER_BYTES, STREAMING_ITEMS, STREAMING_NANOS, WARMING_NANOS};

pub struct Tuner {
    executable: Arc<Executable>,
    variant: Variant,
    strategies: Vec<Strategy>,
    rounds: Rounds<Round>,
}

/// What to run some groups with.
pub struct Pick<'a> {
    /// `None` is the untuned code.
    pub entry_point: Option<&'a EntryPoint>,
    /// Why its time is wanted, if it is.
    pub timing: Option<Timing>,
}

#[derive(Clone, Copy)]
pub enum Timing {
    Untuned,
    Racing { round: usize, contestant: usize },
}

/// Some groups of a launch, and how long they took.
pub struct Sample<'a> {
    pub launch: &'a Launch,
    pub groups: Range<u64>,
    pub slot: usize,
    pub nanos: u64,
    /// Their share of the launch's time on the clock.
    pub wall_nanos: u64,
}

fn unit(untuned: &Variant, facts: &Facts, strategy: Strategy) -> Unit {
    Unit::Kernel(Variant { tuning: Some(Tuning { facts: facts.clone(), strategy }), ..untuned.clone() })
}

fn load_winner(untuned: &NewCode, (facts, strategy): Outcome) -> Option<(Facts, Round)> {
    let load = |strategy| EntryPoint::open(&*untuned.executable.cached(&unit(untuned.variant, &facts, strategy))?).ok();
    let winner = match strategy {
        Some(strategy) => Some((strategy, load(strategy)?)),
        None => None,
    };
    Some((facts, Round::decided(winner)))
}

impl Tuner {
    /// `None` for code that is not to be tuned.
    pub fn new(untuned: &NewCode) -> Option<Arc<Self>> {
        let (executable, strategies) = (untuned.executable.clone(), untuned.generated.code.alternatives.clone());
        let has_rivals = untuned.variant.group_size.is_some() && !strategies.is_empty();
        let nanos_until_hot = untuned.nanos_until_hot.filter(|_| has_rivals)?;
        let recorded = executable.recall(untuned.variant).into_iter().filter_map(|it| load_winner(untuned, it));
        let rounds = Rounds::new(nanos_until_hot, &untuned.generated.code.fields, recorded);
        Some(Arc::new(Self { executable, variant: untuned.variant.clone(), strategies, rounds }))
    }

    /// A brief launch is mostly overhead, so it earns no tuning.
    pub fn pick(&self, launch: &Launch, is_brief: bool) -> Pick<'_> {
        let Some((index, round)) = self.rounds.find(launch) else {
            return Pick { entry_point: None, timing: (!is_brief).then_some(Timing::Untuned) };
        };
        let chosen = round.playoff().map(Playoff::running);
        let contestant = chosen.unwrap_or_else(|| round.next());
        let timing = chosen.is_none().then_some(Timing::Racing { round: index, contestant });
        // A narrower round starts from the winner of a wider one.
        let wider = || self.rounds.fitting(launch).find_map(|(_, (_, round))| round.entry_point(round.winner()?));
        Pick { entry_point: round.entry_point(contestant).or_else(wider), timing }
    }

    /// Notes how long a whole launch has taken, summed over so many slots.
    pub fn count_launch(&self, launch: &Launch, nanos: u64, slots: u64) {
        if let Some((index, round)) = self.rounds.find(launch)
            && let Some(playoff) = round.playoff()
        {
            if playoff.record(LaunchTime { nanos, slots, items: launch.grid().items() }) {
                self.remember();
            }
            self.rounds.narrow(index, launch, nanos / slots, || self.new_round(launch, nanos));
        }
    }

    /// For a launch that takes so long, summed over the slots.
    fn new_round(&self, launch: &Launch, nanos: u64) -> Round {
        let bytes = launch.reachable_bytes().unwrap_or(u64::MAX);
        let outruns_caches =
            launch.grid().items() >= STREAMING_ITEMS || nanos >= STREAMING_NANOS && bytes > STREAMING_BUFFER_BYTES;
        Round::new(self.strategies.iter().copied().filter(|strategy| !strategy.streams || outruns_caches))
    }

    pub fn groups_together(&self, launch: &Launch) -> u64 {
        self.rounds.find(launch).map_or(1, |(_, round)| round.groups_together())
    }

    pub fn record(self: &Arc<Self>, timing: Timing, sample: &Sample) {
        let Timing::Racing { round: index, contestant } = timing else { return self.count_use(sample) };
        let Some((_, round)) = self.rounds.get(index) else { return };
        let is_telling = round.was_warm(contestant, sample.slot) || sample.nanos >= WARMING_NANOS;
        if is_telling
            && round.record(contestant, sample.nanos as f32 / (sample.groups.end - sample.groups.start) as f32)
        {
            self.remember();
        }
        round.take_unrequested().into_iter().for_each(|(place, strategy)| self.request(index, place, strategy));
    }

    fn remember(&self) {
        let outcomes = self.rounds.iter().filter_map(|(facts, round)| Some((facts.clone(), round.outcome()?)));
        self.executable.remember(&self.variant, &outcomes.collect::<Vec<_>>());
    }

    /// A round's builds begin when a launch that fits it next runs.
    fn count_use(&self, &Sample { launch, ref groups, nanos, wall_nanos, .. }: &Sample) {
        if groups.start == 0 {
            self.rounds.observe(launch);
        }
        let whole_nanos =
            || (nanos / (groups.end - groups.start)).saturating_mul(launch.grid().groups().iter().product());
        self.rounds.charge(launch, wall_nanos, || self.new_round(launch, whole_nanos()));
    }

    #[cold]
    fn request(self: &Arc<Self>, round: usize, place: usize, strategy: Strategy) {
        let tuner = Arc::downgrade(self);
        background::start(Purpose::Tuning, move || {
            let Some(tuner) = tuner.upgrade() else { return };
            let Some((facts, round)) = tuner.rounds.get(round) else { return };
            let unit = unit(&tuner.variant, facts, strategy);
            round.build(place, || EntryPoint::open(&*tuner.executable.generate(&unit).ok()?).ok());
        });
    }
}
