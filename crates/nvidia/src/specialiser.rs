//! Code for the steady arguments of a hot kernel: for their values and alignment, and for buffers that do not overlap.
//!
//! With those, loops unroll whole, loads become vectors, and sums stay in registers.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use artifact::request::{Facts, Tuning, Unit, Variant};
use runtime::Launch;
use runtime::build::Executable;
use runtime::build::background::{self, Purpose};
use runtime::variants::{NewCode, Rounds};

use crate::context::Context;
use crate::module::Code;

/// What the runtime keeps for each variant of a kernel.
pub struct Tunable {
    pub code: Code,
    /// For code of one group size.
    pub specialiser: Option<Arc<Specialiser>>,
}

pub struct Specialiser {
    context: &'static Context,
    executable: Arc<Executable>,
    kernel: usize,
    variant: Variant,
    rounds: Rounds<Round>,
}

#[derive(Default)]
struct Round {
    is_requested: AtomicBool,
    code: OnceLock<Code>,
}

impl Specialiser {
    /// `None` for code that is not to be tuned.
    pub fn new(context: &'static Context, untuned: &NewCode) -> Option<Arc<Self>> {
        let &NewCode { executable, kernel, variant, nanos_until_hot, .. } = untuned;
        let rounds = Rounds::new(nanos_until_hot.filter(|_| variant.group_size.is_some())?, &[], std::iter::empty());
        Some(Arc::new(Self { context, executable: executable.clone(), kernel, variant: variant.clone(), rounds }))
    }

    #[inline]
    pub fn code_for(&self, launch: &Launch) -> Option<&Code> {
        self.rounds.find(launch)?.1.code.get()
    }

    /// Counts a launch, which is taken to use `nanos`.
    pub fn count(self: &Arc<Self>, launch: &Launch, nanos: impl FnOnce() -> u64) {
        let Some((index, round)) = self.rounds.find(launch) else {
            self.rounds.observe(launch);
            return self.rounds.charge(launch, nanos(), Round::default);
        };
        if !round.is_requested.load(Relaxed) && !round.is_requested.swap(true, Relaxed) {
            let specialiser = Arc::downgrade(self);
            background::start(Purpose::Tuning, move || _ = specialiser.upgrade().and_then(|it| it.build(index)));
        }
    }

    /// Code that fails to build is not tried again. Code whose loading is put off is, at the next launch.
    fn build(&self, index: usize) -> Option<()> {
        let (facts, round) = self.rounds.get(index).filter(|(facts, _)| *facts != Facts::default())?;
        let tuning = Some(Tuning { facts: facts.clone(), ..Tuning::default() });
        let generated = self.executable.generate(&Unit::Kernel(Variant { tuning, ..self.variant.clone() })).ok()?;
        match Code::load(self.context, &generated, &self.executable.info().kernels[self.kernel], false).ok()? {
            Some(code) => _ = round.code.set(code),
            None => round.is_requested.store(false, Relaxed),
        }
        Some(())
    }
}
