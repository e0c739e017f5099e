//! The fastest code for a group size that is hot.
//!
//! The kernel is built again in the background, in each way that the compiler thinks promising, with the integer
//! arguments that have not changed folded in. Its launches go on meanwhile with the code that they have. Groups are
//! independent, so the candidates then race on different groups of the program's own launches. The winner is recorded in
//! the cache, and later processes start with it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use artifact::request::{Strategy, Tuning, Unit, Variant};
use artifact::signature::Param;
use runtime::build::background::{self, Purpose};
use runtime::build::{Executable, Outcome};
use runtime::now;
use runtime::threads::lock;
use runtime::variants::NewCode;

use crate::library::EntryPoint;
use crate::race::Race;
use crate::tuning::{ABANDONED_NANOS, OBSERVING_NANOS, ROUND_NANOS, ROUNDS, STREAMING_ITEMS};

/// Integer parameters by position, and their values.
type Constants = Vec<(u32, u64)>;

pub struct Tuner {
    executable: Arc<Executable>,
    kernel: usize,
    variant: Variant,
    strategies: Vec<Strategy>,
    rounds: [OnceLock<Round>; ROUNDS],
    /// The wall time that untuned launches have used, and how much of it starts the next round.
    used_nanos: AtomicU64,
    due_nanos: AtomicU64,
    /// When an untuned launch was last seen to run, roughly.
    last_use: AtomicU64,
    /// The integer arguments that have never changed in untuned launches.
    steady: Mutex<Option<Constants>>,
    is_building: AtomicBool,
}

/// The code for launches with one set of constants.
struct Round {
    constants: Constants,
    candidates: Vec<Candidate>,
    /// The untuned code runs too, as the contestant after the last candidate.
    race: Mutex<Race>,
    winner: OnceLock<usize>,
}

struct Candidate {
    strategy: Strategy,
    entry_point: EntryPoint,
}

/// A round whose candidates are being built. Whoever lets go of it last starts the race.
struct Building {
    round: usize,
    constants: Constants,
    /// In the order of the strategies. One that failed to build does not race.
    candidates: Vec<OnceLock<Candidate>>,
    is_abandoned: AtomicBool,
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

impl Round {
    fn outcome(&self) -> Option<Outcome> {
        let winner = self.candidates.get(*self.winner.get()?);
        Some((self.constants.clone(), winner.map(|candidate| candidate.strategy)))
    }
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
            last_use: 0.into(),
            steady: Mutex::default(),
            is_building: false.into(),
        };
        let recorded = tuner.executable.recall(&tuner.variant).into_iter().filter_map(|it| tuner.load_winner(it));
        tuner.rounds.iter().zip(recorded).for_each(|(place, round)| _ = place.set(round));
        Some(Arc::new(tuner))
    }

    fn load_winner(&self, (constants, strategy): Outcome) -> Option<Round> {
        let load = |strategy| {
            let generated = self.executable.cached(&self.unit(&constants, strategy))?;
            Some(Candidate { strategy, entry_point: EntryPoint::open(&generated).ok()? })
        };
        let candidates = strategy.into_iter().map(load).collect::<Option<_>>()?;
        Some(Round { constants, candidates, race: Mutex::default(), winner: 0.into() })
    }

    fn unit(&self, constants: &Constants, strategy: Strategy) -> Unit {
        let tuning = Some(Tuning { constants: constants.clone(), strategy });
        Unit::Kernel(Variant { tuning, ..self.variant.clone() })
    }

    fn params(&self) -> &[Param] {
        &self.executable.info().kernels[self.kernel].params
    }

    fn built_rounds(&self) -> impl Iterator<Item = &Round> {
        self.rounds.iter().map_while(OnceLock::get)
    }

    fn holds(&self, &(position, value): &(u32, u64), arguments: &[u8]) -> bool {
        integer(&self.params()[position as usize], arguments) == value
    }

    /// A brief launch is mostly overhead, so it earns no tuning.
    pub fn pick(&self, arguments: &[u8], is_brief: bool) -> Pick<'_> {
        let fits = |round: &Round| round.constants.iter().all(|constant| self.holds(constant, arguments));
        let Some((index, round)) = self.built_rounds().enumerate().find(|(_, round)| fits(round)) else {
            return Pick { entry_point: None, timing: (!is_brief).then_some(Timing::Untuned) };
        };
        let winner = round.winner.get().copied();
        let contestant = winner.unwrap_or_else(|| lock(&round.race).next());
        Pick {
            entry_point: round.candidates.get(contestant).map(|candidate| &candidate.entry_point),
            timing: winner.is_none().then_some(Timing::Racing { round: index, contestant }),
        }
    }

    pub fn record(self: &Arc<Self>, timing: Timing, sample: &Sample) {
        let Timing::Racing { round, contestant } = timing else { return self.count_use(sample) };
        let Some(round) = self.rounds[round].get() else { return };
        let nanos_per_group = sample.nanos as f32 / (sample.groups.end - sample.groups.start) as f32;
        let winner = lock(&round.race).record(contestant, nanos_per_group);
        if winner.is_some_and(|winner| round.winner.set(winner).is_ok()) {
            let outcomes: Vec<_> = self.built_rounds().filter_map(Round::outcome).collect();
            self.executable.remember(&self.variant, &outcomes);
        }
    }

    fn count_use(self: &Arc<Self>, sample: &Sample) {
        if sample.groups.start == 0 {
            self.steady_with(sample.arguments);
        }
        let used = self.used_nanos.fetch_add(sample.wall_nanos, Relaxed);
        if self.is_building.load(Relaxed) {
            self.last_use.store(now(), Relaxed);
        } else if used >= self.due_nanos.load(Relaxed) && !self.is_building.swap(true, Relaxed) {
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

    #[cold]
    fn start_round(self: &Arc<Self>, sample: &Sample) {
        let round = self.built_rounds().count();
        // The last round folds in nothing, so it runs every launch.
        let constants = if round + 1 >= ROUNDS { Vec::new() } else { self.steady_with(sample.arguments) };
        let is_offered = |strategy: &&Strategy| !strategy.streams || sample.items >= STREAMING_ITEMS;
        let strategies: Vec<Strategy> = self.strategies.iter().filter(is_offered).copied().collect();
        let candidates = strategies.iter().map(|_| OnceLock::new()).collect();
        let building = Arc::new(Building { round, constants, candidates, is_abandoned: false.into() });
        self.last_use.store(now(), Relaxed);
        for (place, strategy) in strategies.into_iter().enumerate() {
            let (tuner, building) = (Arc::downgrade(self), building.clone());
            background::start(Purpose::Tuning, move || {
                if let Some(tuner) = tuner.upgrade() {
                    tuner.build(&building, place, strategy);
                    tuner.let_go(building);
                }
            });
        }
        self.let_go(building);
    }

    fn build(&self, building: &Building, place: usize, strategy: Strategy) {
        if now().saturating_sub(self.last_use.load(Relaxed)) > ABANDONED_NANOS {
            building.is_abandoned.store(true, Relaxed);
        } else if let Ok(generated) = self.executable.generate(&self.unit(&building.constants, strategy))
            && let Ok(entry_point) = EntryPoint::open(&generated)
        {
            _ = building.candidates[place].set(Candidate { strategy, entry_point });
        }
    }

    /// An abandoned round starts again after more use, and finds what it had built in the cache.
    fn let_go(&self, building: Arc<Building>) {
        let Some(Building { round, constants, candidates, is_abandoned }) = Arc::into_inner(building) else { return };
        if let Some(place) = self.rounds.get(round).filter(|_| !is_abandoned.into_inner()) {
            let candidates: Vec<_> = candidates.into_iter().filter_map(OnceLock::into_inner).collect();
            let race = Race::new(candidates.len() + 1).into();
            _ = place.set(Round { constants, candidates, race, winner: OnceLock::new() });
        }
        self.due_nanos.store(self.used_nanos.load(Relaxed) + ROUND_NANOS, Relaxed);
        self.is_building.store(false, Relaxed);
    }
}
