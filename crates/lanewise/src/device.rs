//! The process's devices.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use runtime::DeviceKind;
use runtime::DeviceRef;

use crate::{Error, Result};

static DEFAULT: AtomicUsize = AtomicUsize::new(0);

/// A CPU or a GPU. The variable `LANEWISE_DEVICES` decides which there are.
///
/// ```
/// use lanewise::Device;
///
/// let widest = Device::all().max_by_key(|device| device.properties().compute_units).unwrap();
/// widest.set_default();
/// assert_eq!(Device::default(), widest);
/// ```
#[derive(Clone, Copy)]
pub struct Device(pub(crate) DeviceRef);

/// What a device is, and its limits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Properties {
    /// The model's name.
    pub name: String,
    /// Who made the hardware.
    pub vendor: String,
    /// A CPU or a GPU.
    pub kind: DeviceKind,
    /// Its cores, or multiprocessors.
    pub compute_units: u32,
    /// All its memory.
    pub memory_bytes: u64,
    /// The size of the largest buffer.
    pub max_allocation_bytes: u64,
    /// The local, or shared, memory that one group may use.
    pub local_bytes: u64,
    /// The most items in a group.
    pub max_group_size: u32,
    /// The items in a sub-group, or warp.
    pub sub_group_size: u32,
    /// Whether its buffers lie apart from the host's memory.
    pub has_own_memory: bool,
}

impl Device {
    /// Every device, in order.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        platform::devices().iter().copied().map(Self)
    }

    /// The device at a place in [`Device::all`].
    pub fn get(index: usize) -> Result<Self> {
        Self::all().nth(index).ok_or(Error::NoSuchDevice { index, count: Self::all().len() })
    }

    /// Makes this what [`Device::default`] returns, on every thread.
    pub fn set_default(self) {
        DEFAULT.store(self.index(), Relaxed);
    }

    /// Its place in [`Device::all`].
    pub fn index(self) -> usize {
        self.0.info().index
    }

    /// The model's name.
    pub fn name(self) -> &'static str {
        &self.0.info().name
    }

    /// What it is, and its limits.
    pub fn properties(self) -> Properties {
        let info = self.0.info();
        Properties {
            name: info.name.clone(),
            vendor: info.vendor.clone(),
            kind: info.kind,
            compute_units: info.compute_units,
            memory_bytes: info.memory_bytes,
            max_allocation_bytes: info.max_allocation_bytes,
            local_bytes: info.local_bytes,
            max_group_size: artifact::MAX_GROUP_SIZE,
            sub_group_size: artifact::SUB_GROUP_SIZE,
            has_own_memory: info.has_own_memory,
        }
    }
}

/// The first device, until [`Device::set_default`] chooses another.
///
/// # Panics
/// If `LANEWISE_DEVICES` lists only devices that are absent. [`Device::get`] gives an error instead.
impl Default for Device {
    fn default() -> Self {
        Self::get(DEFAULT.load(Relaxed)).unwrap_or_else(|error| panic!("{error}"))
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        runtime::same_device(self.0, other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "device {} ({})", self.index(), self.name())
    }
}
