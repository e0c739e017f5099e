//! Which code runs a launch, and when it is made. The policy is the same on every device.
//!
//! A kernel's first code runs groups of any size, so it can be made before any launch: ahead of time, or in the
//! background from when the program is built. A launch waits only while its kernel has none, and then in its queue, not
//! on the thread that enqueues. A group size that has become hot gets code of its own in the background, which launches
//! take from their next chunk on. After that its steady arguments get code of their own: see [`Rounds`].
//!
//! Code for known image formats is both faster and quicker to build, so a kernel has all that over again for each of its
//! first few sets of formats.

mod census;
mod choice;
mod first;
mod maker;
mod rounds;
mod shape;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use artifact::request::{Unit, Variant};
use artifact::signature::ParamKind;
pub use choice::Choice;
pub(crate) use choice::Commitment;
use first::FirstCode;
pub(crate) use first::complete_builds;
use maker::Maker;
pub use maker::{DeviceCode, NewCode};
pub use rounds::Rounds;
use shape::Shape;

use crate::build::Executable;
use crate::threads::lock;
use crate::tuning::{self, KERNELS_LOADED_EARLY, MOST_FORMATS, MOST_SHAPES};
use crate::{DeviceKind, DeviceRef, Grid, observer};

/// The code of a program's kernels on one device.
pub struct Variants {
    maker: Arc<Maker>,
    /// Empty if the program has no variants.
    kernels: Vec<Mutex<Known>>,
    /// The compiles that were started before any launch needed them.
    speculations: AtomicUsize,
}

/// What one kernel has so far.
#[derive(Default)]
struct Known {
    firsts: Vec<Arc<FirstCode>>,
    choices: Vec<Arc<Choice>>,
}

impl Known {
    fn first(&self, variant: &Variant) -> Option<&Arc<FirstCode>> {
        self.firsts.iter().find(|first| first.variant == *variant)
    }

    /// The formats to make code for: these, or any once the kernel has met many.
    fn admit<'a>(&self, formats: &'a [u64]) -> &'a [u64] {
        let is_known = || self.firsts.iter().any(|first| first.variant.formats == formats);
        let has_room = self.firsts.len() < MOST_FORMATS;
        if formats.is_empty() || !observer::checks_kernels() && (has_room || is_known()) { formats } else { &[] }
    }

    /// A build may have failed only because its compiler was killed, so each launch tries again.
    fn forget_failures(&mut self) {
        self.firsts.retain(|first| first.failure().is_none());
        self.choices.retain(|choice| choice.failure().is_none());
    }
}

impl Variants {
    pub(crate) fn new(device: DeviceRef, executable: Arc<Executable>) -> Arc<Self> {
        let info = executable.info();
        let count = if info.has_variants(executable.target()) { info.kernels.len() } else { 0 };
        let kernels = (0..count).map(|_| Mutex::default()).collect();
        Arc::new(Self { maker: Maker::new(device, executable), kernels, speculations: 0.into() })
    }

    pub fn device(&self) -> DeviceRef {
        self.maker.device
    }

    #[inline]
    pub fn executable(&self) -> &Arc<Executable> {
        &self.maker.executable
    }

    /// The axis along which a kernel's groups had best be long, as far as any of its code has said.
    pub fn densest_axis(&self, kernel: usize) -> usize {
        self.maker.densest_axis(kernel)
    }

    /// What an ordinary launch of the kernel would start with, unless that depends on its images.
    fn usual_variant(&self, kernel: usize) -> Option<Variant> {
        let info = &self.executable().info().kernels[kernel];
        let has_formats = info.params.iter().any(|it| matches!(it.kind, ParamKind::Image { .. } | ParamKind::Sampler));
        let size = self.executable().ready_group_size(&info.name);
        (kernel < self.kernels.len() && !has_formats).then(|| self.to_start_with(Variant::first_of(info), size))
    }

    /// Code that is not ready may keep a launch waiting, so a CPU starts with the kind that builds quickly.
    fn to_start_with(&self, variant: Variant, group_size: Option<[u32; 3]>) -> Variant {
        let variant = Variant { checked: observer::checks_kernels(), ..variant };
        let mut for_size = [false, true].into_iter().map(|quick| Variant { group_size, quick, ..variant.clone() });
        if let Some(ready) = for_size.find(|it| self.executable().is_ready(&Unit::Kernel(it.clone()))) {
            return ready;
        }
        let is_replaced_when_used =
            self.device().info().kind == DeviceKind::Cpu && !variant.wide_ids && !variant.checked;
        let quick = is_replaced_when_used && !self.executable().is_ready(&Unit::Kernel(variant.clone()));
        Variant { quick, ..variant }
    }

    fn first_code(&self, known: &mut Known, kernel: usize, variant: Variant) -> Arc<FirstCode> {
        let found = known.first(&variant).cloned();
        found.unwrap_or_else(|| known.firsts.push_mut(FirstCode::new(self.maker.clone(), kernel, variant)).clone())
    }

    /// Starts on the code that the first launches will probably need.
    pub(crate) fn anticipate_all(&self) {
        let (executable, kernels) = (self.executable(), 0..self.kernels.len());
        if executable.is_new() && kernels.len() <= tuning::kernels_compiled_at_build() {
            return kernels.for_each(|kernel| self.anticipate(kernel));
        }
        // Whatever an earlier run left uncompiled, it did not need. A CPU loads the rest too quickly to start a thread.
        let is_worth_loading =
            |unit: &Unit| executable.is_ready(unit) || !self.maker.loads_quickly() && executable.seems_cached(unit);
        let usual = kernels.filter_map(|kernel| Some((kernel, self.usual_variant(kernel)?)));
        let existing = usual.filter(|(_, variant)| is_worth_loading(&Unit::Kernel(variant.clone())));
        for (kernel, variant) in existing.take(KERNELS_LOADED_EARLY) {
            let first = self.first_code(&mut lock(&self.kernels[kernel]), kernel, variant);
            first.speculate();
        }
    }

    /// Starts to compile a kernel that will probably be launched.
    pub(crate) fn anticipate(&self, kernel: usize) {
        if self.kernels.get(kernel).is_none_or(|known| !lock(known).firsts.is_empty()) {
            return;
        }
        let Some(variant) = self.usual_variant(kernel) else { return };
        let first = self.first_code(&mut lock(&self.kernels[kernel]), kernel, variant.clone());
        let unit = Unit::Kernel(variant);
        let needs_compile = !self.executable().is_ready(&unit) && !self.executable().seems_cached(&unit);
        if needs_compile && self.speculations.fetch_add(1, Relaxed) < tuning::kernels_compiled_early() {
            first.speculate();
        }
    }

    /// Returns when every kernel has the code for ordinary launches loaded, or has failed to.
    pub fn load_all(&self) {
        let first_of = |kernel| {
            let variant = self.usual_variant(kernel)?;
            Some(self.first_code(&mut lock(&self.kernels[kernel]), kernel, variant))
        };
        let firsts: Vec<_> = (0..self.kernels.len()).filter_map(first_of).collect();
        firsts.iter().for_each(FirstCode::demand);
        firsts.iter().for_each(|first| first.complete());
    }

    /// The variants that can run a launch, the first of which is on its way if it does not exist.
    #[inline]
    pub fn choose(&self, kernel: usize, grid: &Grid, formats: &[u64]) -> Option<Arc<Choice>> {
        let mut known = lock(self.kernels.get(kernel)?);
        let (shape, formats) = (Shape::of(grid, self.executable().target()), known.admit(formats));
        if let Some(choice) = known.choices.iter().find(|choice| choice.serves(shape, formats)) {
            return Some(choice.clone());
        }
        let choice = self.add_choice(&mut known, kernel, shape, formats);
        drop(known);
        choice.start();
        Some(choice)
    }

    #[cold]
    fn add_choice(&self, known: &mut Known, kernel: usize, shape: Shape, formats: &[u64]) -> Arc<Choice> {
        known.forget_failures();
        if known.choices.len() >= MOST_SHAPES {
            known.choices.retain(|choice| choice.is_warm());
        }
        let general = shape.first_variant(&self.executable().info().kernels[kernel]);
        let variant = self.to_start_with(Variant { formats: formats.to_vec(), ..general }, shape.only_group());
        let choice = Choice::new(shape, self.first_code(known, kernel, variant));
        known.choices.push_mut(choice).clone()
    }
}
