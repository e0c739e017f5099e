//! Code that launches cannot do without, from the wish for it until it is loaded.
//!
//! Whoever gets to it first makes it: a background thread, or a thread that waits for one of those launches.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError, Weak};

use artifact::request::{Unit, Variant};

use super::maker::{Loaded, Maker, Reason};
use crate::build::Generated;
use crate::build::background::{self, Purpose};
use crate::threads::lock;
use crate::tuning::LOADING_PATIENCE;
use crate::{Error, Event, Result};

pub struct FirstCode {
    pub maker: Arc<Maker>,
    pub kernel: usize,
    pub variant: Variant,
    outcome: OnceLock<Result<Loaded>>,
    /// Finishes, and never fails, once there is an outcome.
    done: Event,
    is_demanded: AtomicBool,
    progress: Mutex<Progress>,
    progressed: Condvar,
}

enum Progress {
    Untouched,
    Generating,
    /// The device put off loading it.
    Generated(Arc<Generated>),
    Loading(Arc<Generated>),
    Done,
}

/// The builds that launches wait for, oldest first.
static DEMANDED: Mutex<Vec<Weak<FirstCode>>> = Mutex::new(Vec::new());

/// Sees to the end of each build that one of these events stands for.
pub fn complete_builds(events: &[Event]) {
    if !events.is_empty() {
        let demanded: Vec<_> = lock(&DEMANDED).iter().filter_map(Weak::upgrade).collect();
        demanded.iter().filter(|build| events.contains(&build.done)).for_each(|build| build.complete());
    }
}

impl FirstCode {
    pub fn new(maker: Arc<Maker>, kernel: usize, variant: Variant) -> Arc<Self> {
        let (outcome, is_demanded, progressed) = Default::default();
        let (done, progress) = (Event::build(), Progress::Untouched.into());
        Arc::new(Self { maker, kernel, variant, outcome, done, is_demanded, progress, progressed })
    }

    #[inline]
    pub fn loaded(&self) -> Option<&Loaded> {
        self.outcome.get()?.as_ref().ok()
    }

    #[inline]
    pub fn failure(&self) -> Option<&Error> {
        self.outcome.get()?.as_ref().err()
    }

    #[inline]
    pub fn awaited(&self) -> Option<&Event> {
        self.outcome.get().is_none().then_some(&self.done)
    }

    /// Makes it in the background, unless the program has gone by then.
    pub fn speculate(self: &Arc<Self>) {
        let build = Arc::downgrade(self);
        background::start(Purpose::Speculation, move || {
            let Some(build) = build.upgrade() else { return };
            if build.claim() {
                build.make(build.maker.executable.generate(&build.unit()), Reason::Expected);
            }
        });
    }

    /// Says that a launch needs it. It is loaded here if that is quick, and otherwise made in the background.
    pub fn demand(self: &Arc<Self>) {
        if self.outcome.get().is_some() || self.is_demanded.swap(true, Relaxed) {
            return;
        }
        let is_untouched = || matches!(*lock(&self.progress), Progress::Untouched);
        if self.maker.loads_quickly()
            && is_untouched()
            && let Some(generated) = self.maker.executable.cached(&self.unit())
            && self.claim()
        {
            return self.make(Ok(generated), Reason::Needed);
        }
        let mut demanded = lock(&DEMANDED);
        demanded.retain(|other| other.upgrade().is_some_and(|other| other.outcome.get().is_none()));
        demanded.push(Arc::downgrade(self));
        drop(demanded);
        let build = self.clone();
        background::start(Purpose::Need, move || build.complete());
    }

    /// Returns when there is an outcome.
    pub fn complete(&self) {
        if self.claim() {
            return self.make(self.maker.executable.generate(&self.unit()), Reason::Needed);
        }
        let generating = |progress: &mut Progress| matches!(progress, Progress::Generating);
        let loading = |progress: &mut Progress| matches!(progress, Progress::Loading(_));
        let progress = self.progressed.wait_while(lock(&self.progress), generating);
        let progress = progress.unwrap_or_else(PoisonError::into_inner);
        let waited = self.progressed.wait_timeout_while(progress, LOADING_PATIENCE, loading);
        let (progress, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if let Progress::Generated(generated) | Progress::Loading(generated) = &*progress {
            let generated = generated.clone();
            drop(progress);
            self.make(Ok(generated), Reason::Needed);
        }
    }

    fn unit(&self) -> Unit {
        Unit::Kernel(self.variant.clone())
    }

    fn claim(&self) -> bool {
        let mut progress = lock(&self.progress);
        let is_untouched = matches!(*progress, Progress::Untouched);
        if is_untouched {
            *progress = Progress::Generating;
        }
        is_untouched
    }

    fn advance(&self, to: Progress) {
        let mut progress = lock(&self.progress);
        if !matches!(*progress, Progress::Done) {
            *progress = to;
        }
        self.progressed.notify_all();
    }

    fn make(&self, generated: Result<Arc<Generated>>, why: Reason) {
        let generated = match generated {
            Ok(generated) => generated,
            Err(error) => return self.conclude(Err(error)),
        };
        self.advance(Progress::Loading(generated.clone()));
        match self.maker.load(self.kernel, &self.variant, &generated, why, 0).transpose() {
            Some(outcome) => self.conclude(outcome),
            None => self.advance(Progress::Generated(generated)),
        }
    }

    fn conclude(&self, outcome: Result<Loaded>) {
        _ = self.outcome.set(outcome);
        self.advance(Progress::Done);
        self.done.signal(Ok(()));
    }
}
