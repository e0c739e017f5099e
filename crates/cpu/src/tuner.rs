//! Better code for a kernel that has become hot.
//!
//! A kernel's first code is built for speed of building. Once it has used about as much time as a build takes, it is
//! built again in the background, in each way that the compiler thinks promising, with the integer arguments that have
//! not changed folded in. Groups are independent, so the candidates then race on different groups of the program's own
//! launches. The winner is recorded in the cache, and later processes start with it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use artifact::request::{Code, Strategy, Tuning, Unit, Variant};
use artifact::signature::Param;
use runtime::build::Executable;
use runtime::threads::{self, lock};

use crate::library::Entrance;
use crate::race::Race;

/// The processor time after which a kernel is hot, and more for each byte of its code, as building it again takes.
const HOT_NANOS: u64 = 20_000_000;
const HOT_NANOS_PER_BYTE: u64 = 1_000;
/// How long after the builds began launches stop waiting for them.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// Sets of arguments that get code of their own. The last folds in none, so it runs every launch.
const ROUNDS: usize = 3;
/// Stores go past the caches only in launches whose output could not stay there anyway.
const STREAMING_ITEMS: u64 = 8 << 20;

type Constants = Vec<(u32, u64)>;

pub struct Tuner {
    executable: Arc<Executable>,
    kernel: usize,
    variant: Variant,
    strategies: Vec<Strategy>,
    hot_nanos: u64,
    /// How many builds may run at once.
    builders: usize,
    rounds: [OnceLock<Round>; ROUNDS],
    history: Mutex<History>,
    is_building: AtomicBool,
    built: Condvar,
}

/// What has run on the first code since the last round.
#[derive(Default)]
struct History {
    nanos: u64,
    /// When the last builds began.
    started: Option<Instant>,
    /// The integer arguments that have never changed.
    steady: Option<Constants>,
}

struct Round {
    constants: Constants,
    candidates: Vec<(Strategy, Entrance)>,
    /// The first code runs too, as the contestant after the last candidate.
    race: Mutex<Race>,
    winner: OnceLock<usize>,
}

/// What to run some groups with.
pub struct Choice<'a> {
    /// `None` is the first code.
    pub code: Option<&'a Entrance>,
    /// Why its time is wanted, if it is.
    pub timing: Option<Timing>,
}

#[derive(Clone, Copy)]
pub enum Timing {
    Warming,
    Racing { round: usize, contestant: usize },
}

fn integer(param: &Param, arguments: &[u8]) -> u64 {
    let bytes = &arguments[param.offset as usize..][..param.bytes as usize];
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

impl Tuner {
    /// `code` is the first code, made for `variant`.
    pub fn new(executable: Arc<Executable>, kernel: usize, variant: Variant, code: Code, builders: usize) -> Self {
        let tuner = Self {
            executable,
            kernel,
            variant,
            strategies: code.alternatives,
            builders,
            hot_nanos: HOT_NANOS + HOT_NANOS_PER_BYTE * code.image.len() as u64,
            rounds: Default::default(),
            history: Mutex::default(),
            is_building: false.into(),
            built: Condvar::new(),
        };
        let recorded = tuner.executable.recall(&tuner.variant).into_iter().filter_map(|(constants, strategy)| {
            let load = |strategy| {
                Some((strategy, Entrance::open(&tuner.executable.cached(&tuner.unit(&constants, strategy))?).ok()?))
            };
            let candidates = strategy.into_iter().map(load).collect::<Option<_>>()?;
            Some(Round { constants, candidates, race: Mutex::default(), winner: 0.into() })
        });
        tuner.rounds.iter().zip(recorded).for_each(|(place, round)| _ = place.set(round));
        tuner
    }

    fn unit(&self, constants: &Constants, strategy: Strategy) -> Unit {
        Unit::Kernel(Variant {
            tuning: Some(Tuning { constants: constants.clone(), strategy }),
            ..self.variant.clone()
        })
    }

    fn params(&self) -> &[Param] {
        &self.executable.info().kernels[self.kernel].params
    }

    fn finished_rounds(&self) -> impl Iterator<Item = &Round> {
        self.rounds.iter().map_while(OnceLock::get)
    }

    /// A launch waits for hot code as the first one waited for any: the builds need the processors that it would take.
    pub fn wait_for_builds(&self) {
        if self.is_building.load(Relaxed) {
            let history = lock(&self.history);
            let left = history.started.map_or(Duration::ZERO, |start| LONGEST_WAIT.saturating_sub(start.elapsed()));
            let waited = self.built.wait_timeout_while(history, left, |_| self.is_building.load(Relaxed));
            drop(waited.unwrap_or_else(PoisonError::into_inner));
        }
    }

    /// A brief launch is mostly overhead, so it is neither timed nor counted.
    pub fn choose(&self, arguments: &[u8], is_brief: bool) -> Choice<'_> {
        let holds = |&(position, value): &(u32, u64)| integer(&self.params()[position as usize], arguments) == value;
        let Some((index, round)) =
            self.finished_rounds().enumerate().find(|(_, round)| round.constants.iter().all(holds))
        else {
            return Choice {
                code: None,
                timing: (!is_brief && !self.is_building.load(Relaxed)).then_some(Timing::Warming),
            };
        };
        let (contestant, races) =
            round.winner.get().map_or_else(|| (lock(&round.race).next(), true), |&winner| (winner, false));
        let code = round.candidates.get(contestant).map(|(_, code)| code);
        Choice { code, timing: races.then_some(Timing::Racing { round: index, contestant }) }
    }

    /// Notes that `groups` groups of a launch of `items` items took `nanos`.
    pub fn record(self: &Arc<Self>, timing: Timing, arguments: &[u8], items: u64, groups: u64, nanos: u64) {
        let Timing::Racing { round, contestant } = timing else { return self.warm(arguments, items, nanos) };
        let Some(round) = self.rounds[round].get() else { return };
        let winner = lock(&round.race).record(contestant, nanos as f32 / groups as f32);
        if winner.is_some_and(|winner| round.winner.set(winner).is_ok()) {
            let outcome = |round: &Round| {
                Some((
                    round.constants.clone(),
                    round.candidates.get(*round.winner.get()?).map(|&(strategy, _)| strategy),
                ))
            };
            self.executable.remember(&self.variant, &self.finished_rounds().filter_map(outcome).collect::<Vec<_>>());
        }
    }

    fn warm(self: &Arc<Self>, arguments: &[u8], items: u64, nanos: u64) {
        let history = &mut *lock(&self.history);
        let integers = (0..).zip(self.params()).filter(|(_, param)| param.is_integer);
        let steady =
            history.steady.get_or_insert_with(|| integers.map(|(at, param)| (at, integer(param, arguments))).collect());
        steady.retain(|&(position, value)| integer(&self.params()[position as usize], arguments) == value);
        history.nanos += nanos;
        let round = self.finished_rounds().count();
        if history.nanos < self.hot_nanos || round == ROUNDS || self.is_building.swap(true, Relaxed) {
            return;
        }
        (history.nanos, history.started) = (0, Some(Instant::now()));
        let (tuner, constants) = (self.clone(), if round + 1 == ROUNDS { Vec::new() } else { steady.clone() });
        if threads::spawn("lanewise-tune", move || tuner.build(round, constants, items)).is_err() {
            self.is_building.store(false, Relaxed);
        }
    }

    /// A candidate that fails to build just does not race.
    fn build(&self, round: usize, constants: Constants, items: u64) {
        let candidate = |strategy: Strategy| {
            Some((strategy, Entrance::open(&self.executable.generate(&self.unit(&constants, strategy)).ok()?).ok()?))
        };
        let waiting =
            Mutex::new(self.strategies.iter().filter(|strategy| !strategy.streams || items >= STREAMING_ITEMS));
        let candidates = Mutex::new(Vec::new());
        let work = || {
            for built in std::iter::from_fn(|| lock(&waiting).next().copied()).filter_map(candidate) {
                lock(&candidates).push(built);
            }
        };
        std::thread::scope(|scope| {
            (1..self.builders.min(self.strategies.len()))
                .for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, work));
            work();
        });
        let candidates = candidates.into_inner().unwrap_or_else(PoisonError::into_inner);
        let race = Race::new(candidates.len() + 1).into();
        _ = self.rounds[round].set(Round { constants, candidates, race, winner: OnceLock::new() });
        let _history = lock(&self.history);
        self.is_building.store(false, Relaxed);
        self.built.notify_all();
    }
}
