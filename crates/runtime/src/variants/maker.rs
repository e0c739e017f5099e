//! Turns generated code into a device's own.

use std::any::Any;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use artifact::request::{Unit, Variant};

use crate::build::{Executable, Generated};
use crate::tuning::{
    BRIEF_BUILD_NANOS, BUILD_NANOS_PER_BYTE, HOT_BUILDS, HOT_NANOS, READY_HOT_NANOS, TUNING_BUILDS, WARM_NANOS,
};
use crate::{DeviceKind, DeviceRef, Result};

/// A loaded variant. Only its device looks inside.
pub type DeviceCode = Box<dyn Any + Send + Sync>;

/// A variant for a device to load.
pub struct NewCode<'a> {
    pub executable: &'a Arc<Executable>,
    pub kernel: usize,
    pub variant: &'a Variant,
    pub generated: &'a Generated,
    /// Whether a launch is waiting for it.
    pub is_needed: bool,
    /// The wall time that launches of its size must still use before they are hot. `None` if it is never to be tuned.
    pub nanos_until_hot: Option<u64>,
}

pub struct Loaded {
    pub code: DeviceCode,
    /// The wall time after which a kernel that is this slow to build is hot.
    pub hot_nanos: u64,
    /// Whether it is certain to number groups with x fastest.
    pub has_plain_order: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Needed,
    Expected,
    BecameHot,
}

/// What all the variants of a program on a device share.
pub struct Maker {
    pub device: DeviceRef,
    pub executable: Arc<Executable>,
    densest_axes: Vec<AtomicU8>,
    hot_variants: OnceLock<Vec<Variant>>,
}

impl Maker {
    pub fn new(device: DeviceRef, executable: Arc<Executable>) -> Arc<Self> {
        let densest_axes = executable.info().kernels.iter().map(|_| 0.into()).collect();
        Arc::new(Self { device, executable, densest_axes, hot_variants: OnceLock::new() })
    }

    pub fn densest_axis(&self, kernel: usize) -> usize {
        self.densest_axes[kernel].load(Relaxed).into()
    }

    /// Whether code that exists loads in a moment. A GPU's driver may have to compile it again.
    pub fn loads_quickly(&self) -> bool {
        self.device.info().kind == DeviceKind::Cpu
    }

    /// Whether an earlier run found the variant worth making.
    pub fn was_hot(&self, variant: &Variant) -> bool {
        self.hot_variants.get_or_init(|| self.executable.hot_variants()).contains(variant)
    }

    /// `None` if the device would rather load it later. `used_nanos` is the wall time that its size has had so far.
    pub fn load(
        &self,
        kernel: usize,
        variant: &Variant,
        generated: &Generated,
        why: Reason,
        used_nanos: u64,
    ) -> Result<Option<Loaded>> {
        let hot_nanos = if self.executable.is_ready(&Unit::Kernel(variant.clone())) {
            READY_HOT_NANOS.max(HOT_BUILDS * BUILD_NANOS_PER_BYTE * generated.code.image.len() as u64)
        } else if variant.quick {
            WARM_NANOS.max(generated.code.build_nanos / 2)
        } else {
            HOT_NANOS.max(HOT_BUILDS * generated.code.build_nanos)
        };
        let unearned_nanos = TUNING_BUILDS * generated.code.build_nanos.saturating_sub(BRIEF_BUILD_NANOS);
        let tunes = self.device.info().tunes && !variant.quick;
        let owed_nanos = if why == Reason::BecameHot { unearned_nanos } else { hot_nanos.saturating_sub(used_nanos) };
        let nanos_until_hot = tunes.then_some(owed_nanos);
        let (executable, is_needed) = (&self.executable, why == Reason::Needed);
        let new = NewCode { executable, kernel, variant, generated, is_needed, nanos_until_hot };
        let has_plain_order = generated.code.densest_axis == 0;
        if !has_plain_order {
            _ = self.densest_axes[kernel].compare_exchange(0, generated.code.densest_axis, Relaxed, Relaxed);
        }
        Ok(self.device.load_code(&new)?.map(|code| Loaded { code, hot_nanos, has_plain_order }))
    }
}
