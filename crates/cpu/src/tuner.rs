//! Better code for a kernel that has become hot.
//!
//! A kernel's first code is built for speed of building. Once it has used a good part of the time that a build takes,
//! and is launched again, it is built again in the background, in each way that the compiler thinks promising, with the
//! integer arguments that have not changed folded in. Groups are independent, so the candidates then race on different
//! groups of the program's own launches. The winner is recorded in the cache, and later processes start with it.
//!
//! The builds need the processors that the kernel would take, so its launches are held back meanwhile, briefly. That
//! happens on the device, before they start: no enqueue waits, no profile shows it, and urgent work is never held.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use artifact::request::{Code, Strategy, Tuning, Unit, Variant};
use artifact::signature::Param;
use runtime::Priority;
use runtime::build::Executable;
use runtime::threads::{self, lock};

use crate::library::EntryPoint;
use crate::machine::{Affinity, THIS_THREAD};
use crate::pool::{Job, Pool};
use crate::race::Race;

/// The processor time after which a kernel is hot, or a quarter of its first build if that is more. A kernel
/// that is launched a dozen times for 10 ms each already gains, since hot code is often several times as fast.
const HOT_NANOS: u64 = 10_000_000;
/// A program that queues launches up cares for throughput. One that waits for each may be timing it, to plan the rest,
/// and would time the builds instead, so its kernel must have run this many times as long.
const LONE_LAUNCH: u64 = 2;
/// A kernel may never be launched again, so builds start in the middle of a launch only after this many times as long.
const LONG_LAUNCH: u64 = 20;
/// Launches stop waiting for the builds after this many times the processor time that the kernel has used: one that is
/// barely hot may be about to end. The least is enough for the builds of a kernel of ordinary size.
const HOLD_TO_USE: u64 = 20;
const SHORTEST_HOLD: Duration = Duration::from_millis(400);
const LONGEST_HOLD: Duration = Duration::from_secs(1);
/// How often a held launch is looked at, since more urgent work may have come to wait for it.
const HOLD_LOOK: Duration = Duration::from_millis(1);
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
    pool: &'static Pool,
    rounds: [OnceLock<Round>; ROUNDS],
    /// The time spent in the first code since the last round.
    spent_nanos: AtomicU64,
    /// The integer arguments that have never changed in the first code.
    steady: Mutex<Option<Constants>>,
    is_building: AtomicBool,
    /// The launches that wait for the builds, while any may.
    held: Mutex<Option<Vec<Job>>>,
}

struct Round {
    constants: Constants,
    candidates: Vec<(Strategy, EntryPoint)>,
    /// The first code runs too, as the contestant after the last candidate.
    race: Mutex<Race>,
    winner: OnceLock<usize>,
}

/// What to run some groups with.
pub struct Choice<'a> {
    /// `None` is the first code.
    pub code: Option<&'a EntryPoint>,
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

fn is_urgent(job: &Job) -> bool {
    job.task.priority() == Priority::High
}

impl Tuner {
    /// `code` is the first code, made for `variant`.
    pub fn new(executable: Arc<Executable>, kernel: usize, variant: Variant, code: Code, pool: &'static Pool) -> Self {
        let tuner = Self {
            executable,
            kernel,
            variant,
            strategies: code.alternatives,
            pool,
            hot_nanos: HOT_NANOS.max(code.build_nanos / 4),
            rounds: Default::default(),
            spent_nanos: 0.into(),
            steady: Mutex::default(),
            is_building: false.into(),
            held: Mutex::default(),
        };
        let recorded = tuner.executable.recall(&tuner.variant).into_iter().filter_map(|(constants, strategy)| {
            let load = |strategy| {
                Some((strategy, EntryPoint::open(&tuner.executable.cached(&tuner.unit(&constants, strategy))?).ok()?))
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

    /// The round whose code runs a launch with these arguments.
    fn round_for(&self, arguments: &[u8]) -> Option<(usize, &Round)> {
        let holds = |&(position, value): &(u32, u64)| integer(&self.params()[position as usize], arguments) == value;
        self.finished_rounds().enumerate().find(|(_, round)| round.constants.iter().all(holds))
    }

    /// Notes that a launch is ready to run, perhaps after others in a queue, and says whether it should go through [`Self::hold`].
    #[inline]
    pub fn expect(self: &Arc<Self>, arguments: &[u8], items: u64, nanos: u64, was_queued: bool) -> bool {
        let spent = self.spent_nanos.load(Relaxed);
        let used = if was_queued { spent.saturating_add(nanos) } else { spent.max(nanos) / LONE_LAUNCH };
        if spent > 0 && used >= self.hot_nanos && self.round_for(arguments).is_none() {
            self.start_builds(arguments, items);
        }
        self.is_building.load(Relaxed) && self.round_for(arguments).is_none()
    }

    /// Keeps a launch until the builds have finished, or gives it back.
    pub fn hold(&self, job: Job) -> Option<Job> {
        match &mut *lock(&self.held) {
            Some(held) if !is_urgent(&job) => held.push(job),
            _ => return Some(job),
        }
        None
    }

    /// A brief launch is mostly overhead, so it is neither timed nor counted.
    pub fn choose(&self, arguments: &[u8], is_brief: bool) -> Choice<'_> {
        let Some((index, round)) = self.round_for(arguments) else {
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
        self.steady_with(arguments);
        if self.spent_nanos.fetch_add(nanos, Relaxed) >= LONG_LAUNCH * self.hot_nanos {
            self.start_builds(arguments, items);
        }
    }

    /// The integer arguments that have never changed, now that these have been seen too.
    fn steady_with(&self, arguments: &[u8]) -> Constants {
        let integers = (0..).zip(self.params()).filter(|(_, param)| param.is_integer);
        let mut steady = lock(&self.steady);
        let steady =
            steady.get_or_insert_with(|| integers.map(|(at, param)| (at, integer(param, arguments))).collect());
        steady.retain(|&(position, value)| integer(&self.params()[position as usize], arguments) == value);
        steady.clone()
    }

    #[cold]
    fn start_builds(self: &Arc<Self>, arguments: &[u8], items: u64) {
        let mut held = lock(&self.held);
        let round = self.finished_rounds().count();
        if round == ROUNDS || self.is_building.load(Relaxed) {
            return;
        }
        let (tuner, constants) =
            (self.clone(), if round + 1 == ROUNDS { Vec::new() } else { self.steady_with(arguments) });
        if threads::spawn("lanewise-tune", move || tuner.run_round(round, constants, items)).is_ok() {
            *held = Some(Vec::new());
            self.is_building.store(true, Relaxed);
        }
    }

    fn run_round(&self, round: usize, constants: Constants, items: u64) {
        // The thread that started this one may be pinned.
        Affinity::of_process().iter().for_each(|cpus| cpus.apply_to(THIS_THREAD));
        let (start, supervisor, built) = (Instant::now(), std::thread::current(), &self.rounds[round]);
        let limit =
            Duration::from_nanos(HOLD_TO_USE * self.spent_nanos.load(Relaxed)).clamp(SHORTEST_HOLD, LONGEST_HOLD);
        std::thread::scope(|scope| {
            let build = || {
                _ = built.set(self.build(constants, items));
                supervisor.unpark();
            };
            let is_started = std::thread::Builder::new().spawn_scoped(scope, build).is_ok();
            while is_started && built.get().is_none() && start.elapsed() < limit {
                std::thread::park_timeout(HOLD_LOOK);
                let urgent: Vec<Job> =
                    lock(&self.held).iter_mut().flat_map(|held| held.extract_if(.., |job| is_urgent(job))).collect();
                urgent.into_iter().for_each(|job| self.pool.submit(job));
            }
            let held = lock(&self.held).take();
            held.into_iter().flatten().for_each(|job| self.pool.submit(job));
        });
        self.spent_nanos.store(0, Relaxed);
        self.is_building.store(false, Relaxed);
    }

    /// A candidate that fails to build just does not race.
    fn build(&self, constants: Constants, items: u64) -> Round {
        let candidate = |strategy: Strategy| {
            Some((strategy, EntryPoint::open(&self.executable.generate(&self.unit(&constants, strategy)).ok()?).ok()?))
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
            (1..self.pool.slots().min(self.strategies.len()))
                .for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, work));
            work();
        });
        let candidates = candidates.into_inner().unwrap_or_else(PoisonError::into_inner);
        let race = Race::new(candidates.len() + 1).into();
        Round { constants, candidates, race, winner: OnceLock::new() }
    }
}
