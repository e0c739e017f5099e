//! The code for launches of one shape: the kernel's first code and, once they are hot, code for their group size.

use std::any::Any;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, OnceLock};

use artifact::request::{Unit, Variant};

use super::first::FirstCode;
use super::maker::{Loaded, Reason};
use super::shape::Shape;
use crate::build::background::{self, Purpose};
use crate::tuning::HOT_NANOS;
use crate::{Error, Event, Result, now};

pub struct Choice {
    shape: Shape,
    first: Arc<FirstCode>,
    specialised: OnceLock<Loaded>,
    /// Whether use can still earn it better code.
    is_counting: AtomicBool,
    /// Whether that code is on its way.
    is_requested: AtomicBool,
    used_nanos: AtomicU64,
    last_launch: AtomicU64,
}

/// Which code a launch began with. Two variants may number its groups differently, and then it must keep to one.
#[derive(Default)]
pub struct Commitment(AtomicU8);

impl Commitment {
    const NONE: u8 = 0;
    const FIRST: u8 = 1;
    const SPECIALISED: u8 = 2;
}

/// A copy of a launch is another launch.
impl Clone for Commitment {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Choice {
    pub(super) fn new(shape: Shape, first: Arc<FirstCode>) -> Arc<Self> {
        let Variant { group_size, wide_ids, checked, quick, .. } = first.variant;
        let may_improve = (group_size.is_none() || quick) && !wide_ids && !checked;
        let (specialised, is_requested, used_nanos, last_launch) = Default::default();
        let is_counting = may_improve.into();
        Arc::new(Self { shape, first, specialised, is_counting, is_requested, used_nanos, last_launch })
    }

    #[inline]
    pub(super) fn serves(&self, shape: Shape, formats: &[u64]) -> bool {
        self.shape == shape && self.first.variant.formats.iter().eq(formats) && self.failure().is_none()
    }

    /// Whether forgetting it would lose much.
    pub(super) fn is_warm(&self) -> bool {
        self.specialised.get().is_some() || self.used_nanos.load(Relaxed) > HOT_NANOS / 8
    }

    /// Gets the code that its first launch needs, and any better that an earlier run left.
    pub(super) fn start(self: &Arc<Self>) {
        self.first.demand();
        if !self.is_counting() {
            return;
        }
        let (maker, variant) = (&self.first.maker, self.specialised_variant());
        let axis = maker.densest_axis(self.first.kernel);
        if maker.was_hot(&variant) {
            if !maker.loads_quickly() {
                self.specialise_in_background(Reason::Expected);
            } else if let Some(generated) = maker.executable.cached(&Unit::Kernel(variant.clone())) {
                let loaded = maker.load(self.first.kernel, &variant, &generated, Reason::Expected, 0);
                self.adopt(loaded);
            }
        } else if self.shape.group[axis] > self.shape.group[0] {
            // Groups have been turned to lie along the densest axis, which only code for this size can make use of.
            self.used_nanos.store(HOT_NANOS, Relaxed);
        }
    }

    #[inline]
    pub(crate) fn awaited(&self) -> Option<&Event> {
        self.first.awaited()
    }

    #[inline]
    pub(crate) fn failure(&self) -> Option<&Error> {
        self.first.failure()
    }

    /// The code that runs groups of any size, once it exists.
    #[inline]
    pub fn first<T: Any>(&self) -> Option<&T> {
        self.first.loaded()?.code.downcast_ref()
    }

    /// As [`Choice::first`], but waits for it.
    pub fn wait_for_first<T: Any>(&self) -> Result<&T> {
        if self.awaited().is_some() {
            self.first.complete();
        }
        let foreign = || Error::WrongDevice { device: self.first.maker.device.info().name.clone() };
        self.first().ok_or_else(|| self.failure().cloned().unwrap_or_else(foreign))
    }

    /// The best code that exists for whole groups.
    #[inline]
    pub fn best<T: Any>(&self) -> Option<&T> {
        self.specialised.get().or_else(|| self.first.loaded())?.code.downcast_ref()
    }

    #[inline]
    pub(crate) fn best_within<T: Any>(&self, commitment: &Commitment) -> Option<&T> {
        let first = self.first.loaded()?;
        let wish = match self.specialised.get() {
            Some(better) if better.has_plain_order && first.has_plain_order => return better.code.downcast_ref(),
            Some(_) => Commitment::SPECIALISED,
            None => Commitment::FIRST,
        };
        let commit = || commitment.0.compare_exchange(Commitment::NONE, wish, AcqRel, Acquire).err().unwrap_or(wish);
        let committed = Some(commitment.0.load(Acquire)).filter(|&it| it != Commitment::NONE).unwrap_or_else(commit);
        if committed == Commitment::FIRST { first } else { self.specialised.get()? }.code.downcast_ref()
    }

    /// Whether [`Choice::charge`] has any use for the time of its launches.
    #[inline]
    pub fn is_counting(&self) -> bool {
        self.is_counting.load(Relaxed)
    }

    /// Adds to the wall time that its launches have used. Once they are hot, they get code for their size.
    #[inline]
    pub fn charge(self: &Arc<Self>, nanos: u64) {
        let used = self.used_nanos.fetch_add(nanos, Relaxed);
        if self.first.loaded().is_some_and(|first| used >= first.hot_nanos) && !self.is_requested.load(Relaxed) {
            // Quick code is replaced long before a race would pay.
            self.specialise_in_background(if self.first.variant.quick { Reason::Expected } else { Reason::BecameHot });
        }
    }

    /// For a device that does not time its launches: the time since the last call.
    pub fn interval(&self) -> u64 {
        let time = now();
        let last = self.last_launch.swap(time, Relaxed);
        if last == 0 { 0 } else { time.saturating_sub(last) }
    }

    fn specialised_variant(&self) -> Variant {
        Variant { group_size: Some(self.shape.group), quick: false, ..self.first.variant.clone() }
    }

    #[cold]
    fn specialise_in_background(self: &Arc<Self>, why: Reason) {
        if !self.is_counting() || self.is_requested.swap(true, Relaxed) {
            return;
        }
        let choice = Arc::downgrade(self);
        background::start(Purpose::Tuning, move || {
            let Some(choice) = choice.upgrade() else { return };
            let (maker, variant) = (&choice.first.maker, choice.specialised_variant());
            let loaded = maker.executable.generate(&Unit::Kernel(variant.clone())).and_then(|generated| {
                maker.executable.add_hot_variant(&variant);
                maker.load(choice.first.kernel, &variant, &generated, why, choice.used_nanos.load(Relaxed))
            });
            choice.adopt(loaded);
        });
    }

    /// Code that failed to build is not tried again. Code that the device put off is, after as much use again.
    fn adopt(&self, loaded: Result<Option<Loaded>>) {
        let is_put_off = matches!(loaded, Ok(None));
        match loaded {
            Ok(Some(loaded)) => _ = self.specialised.set(loaded),
            _ => self.used_nanos.store(0, Relaxed),
        }
        self.is_counting.store(is_put_off, Relaxed);
        self.is_requested.store(!is_put_off, Relaxed);
    }
}
