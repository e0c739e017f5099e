//! The fastest code for a group size that is hot.
//!
//! The kernel is built again in the background, in each way that the compiler thinks promising, with the integer
//! arguments that have not changed folded in. Its launches go on meanwhile with the code that they have. Groups are
//! independent, so the candidates then race on different groups of the program's own launches. The winner is recorded in
//! the cache, and later processes start with it.

mod race;
mod round;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use artifact::request::{Strategy, Tuning, Unit, Variant};
use artifact::signature::Param;
use round::{Constants, Round};
use runtime::build::background::{self, Purpose};
use runtime::build::{Executable, Outcome};
use runtime::threads::lock;
use runtime::variants::NewCode;

use crate::library::EntryPoint;
use crate::tuning::{OBSERVING_NANOS, ROUND_NANOS, ROUNDS, STREAMING_ITEMS};

pub struct Tuner {
    executable: Arc<Executable>,
    kernel: usize,
    variant: Variant,
    strategies: Vec<Strategy>,
    rounds: [OnceLock<Round>; ROUNDS],
    /// The wall time that launches with no round have used, and how much of it starts the next round.
    used_nanos: AtomicU64,
    due_nanos: AtomicU64,
    /// The integer arguments that have never changed in those launches.
    steady: Mutex<Option<Constants>>,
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
    pub arguments: &'a [u8],
    /// In the whole launch.
    pub items: u64,
    pub groups: Range<u64>,
    pub nanos: u64,
    /// Their share of the launch's time on the clock.
    pub wall_nanos: u64,
}

fn integer(param: &Param, arguments: &[u8]) -> u64 {
    let bytes = &arguments[param.offset as usize..][..param.bytes as usize];
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

impl Tuner {
    /// `None` for code that is not to be tuned.
    pub fn new(untuned: &NewCode) -> Option<Arc<Self>> {
        let strategies = untuned.generated.code.alternatives.clone();
        let has_rivals = untuned.variant.group_size.is_some() && !strategies.is_empty();
        let tuner = Self {
            due_nanos: untuned.nanos_until_hot.filter(|_| has_rivals)?.max(OBSERVING_NANOS).into(),
            executable: untuned.executable.clone(),
            kernel: untuned.kernel,
            variant: untuned.variant.clone(),
            strategies,
            rounds: Default::default(),
            used_nanos: 0.into(),
            steady: Mutex::default(),
        };
        let recorded = tuner.executable.recall(&tuner.variant).into_iter().filter_map(|it| tuner.load_winner(it));
        tuner.rounds.iter().zip(recorded).for_each(|(place, round)| _ = place.set(round));
        Some(Arc::new(tuner))
    }

    fn load_winner(&self, (constants, strategy): Outcome) -> Option<Round> {
        let load = |strategy| EntryPoint::open(&*self.executable.cached(&self.unit(&constants, strategy))?).ok();
        let winner = match strategy {
            Some(strategy) => Some((strategy, load(strategy)?)),
            None => None,
        };
        Some(Round::decided(constants, winner))
    }

    fn unit(&self, constants: &Constants, strategy: Strategy) -> Unit {
        let tuning = Some(Tuning { constants: constants.clone(), strategy });
        Unit::Kernel(Variant { tuning, ..self.variant.clone() })
    }

    fn params(&self) -> &[Param] {
        &self.executable.info().kernels[self.kernel].params
    }

    fn started_rounds(&self) -> impl Iterator<Item = &Round> {
        self.rounds.iter().map_while(OnceLock::get)
    }

    fn holds(&self, &(position, value): &(u32, u64), arguments: &[u8]) -> bool {
        integer(&self.params()[position as usize], arguments) == value
    }

    /// A brief launch is mostly overhead, so it earns no tuning.
    pub fn pick(&self, arguments: &[u8], is_brief: bool) -> Pick<'_> {
        let fits = |round: &Round| round.constants.iter().all(|constant| self.holds(constant, arguments));
        let Some((index, round)) = self.started_rounds().enumerate().find(|(_, round)| fits(round)) else {
            return Pick { entry_point: None, timing: (!is_brief).then_some(Timing::Untuned) };
        };
        let winner = round.winner();
        let contestant = winner.unwrap_or_else(|| round.next());
        let timing = winner.is_none().then_some(Timing::Racing { round: index, contestant });
        Pick { entry_point: round.entry_point(contestant), timing }
    }

    pub fn record(self: &Arc<Self>, timing: Timing, sample: &Sample) {
        let Timing::Racing { round: index, contestant } = timing else { return self.count_use(sample) };
        let Some(round) = self.rounds[index].get() else { return };
        if round.record(contestant, sample.nanos as f32 / (sample.groups.end - sample.groups.start) as f32) {
            let outcomes: Vec<_> = self.started_rounds().filter_map(Round::outcome).collect();
            self.executable.remember(&self.variant, &outcomes);
        }
        round.take_unrequested().for_each(|(place, strategy)| self.request(index, place, strategy));
    }

    fn count_use(&self, sample: &Sample) {
        if sample.groups.start == 0 {
            self.steady_with(sample.arguments);
        }
        let (used, due) = (self.used_nanos.fetch_add(sample.wall_nanos, Relaxed), self.due_nanos.load(Relaxed));
        if used >= due && self.due_nanos.compare_exchange(due, used + ROUND_NANOS, Relaxed, Relaxed).is_ok() {
            self.start_round(sample);
        }
    }

    /// The integer arguments that have never changed, now that these have been seen too.
    fn steady_with(&self, arguments: &[u8]) -> Constants {
        let integers = (0..).zip(self.params()).filter(|(_, param)| param.is_integer);
        let mut steady = lock(&self.steady);
        let steady =
            steady.get_or_insert_with(|| integers.map(|(at, param)| (at, integer(param, arguments))).collect());
        steady.retain(|constant| self.holds(constant, arguments));
        steady.clone()
    }

    /// Its builds begin when a launch with its constants next runs.
    #[cold]
    fn start_round(&self, sample: &Sample) {
        let index = self.started_rounds().count();
        // The last round folds in nothing, so it runs every launch.
        let constants = if index + 1 >= ROUNDS { Vec::new() } else { self.steady_with(sample.arguments) };
        let is_offered = |strategy: &Strategy| !strategy.streams || sample.items >= STREAMING_ITEMS;
        if let Some(place) = self.rounds.get(index) {
            _ = place.set(Round::new(constants, self.strategies.iter().copied().filter(is_offered)));
        }
    }

    #[cold]
    fn request(self: &Arc<Self>, round: usize, place: usize, strategy: Strategy) {
        let tuner = Arc::downgrade(self);
        background::start(Purpose::Tuning, move || {
            let Some(tuner) = tuner.upgrade() else { return };
            let Some(round) = tuner.rounds[round].get() else { return };
            let unit = tuner.unit(&round.constants, strategy);
            round.build(place, || EntryPoint::open(&*tuner.executable.generate(&unit).ok()?).ok());
        });
    }
}
