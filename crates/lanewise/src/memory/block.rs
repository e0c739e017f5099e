//! An untyped allocation. Commands hold its storage and not the block, so it may be dropped while they run.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use runtime::threads::lock;
use runtime::{Access, Allocation, AllocationKind, Memory};

use super::hazards::{Hazards, Waits};
use super::pools::Charge;
use crate::{Device, Error, Result};

pub enum Storage {
    /// Follows the commands that use it, so that a stream of any device can.
    Device(Arc<runtime::Buffer>),
    Pinned(Arc<Allocation>),
}

pub struct Block {
    pub storage: Storage,
    pub bytes: usize,
    pub device: Device,
    charge: Charge,
    hazards: Mutex<Hazards>,
}

impl Block {
    /// The contents are not initialised.
    pub fn on_device(device: Device, pool: &str, bytes: usize) -> Result<Self> {
        Self::check_size(device, bytes)?;
        let buffer = runtime::Buffer::new(bytes, platform::devices())?;
        // Takes the memory now, so that a shortage shows here and not at the first use.
        buffer.address_on(Some(device.0))?;
        Ok(Self::with(Storage::Device(buffer), bytes, device, Charge::new(pool, bytes, Some(device))))
    }

    /// The contents are not initialised.
    pub fn pinned(device: Device, pool: &str, bytes: usize) -> Result<Self> {
        Self::check_size(device, bytes)?;
        // Any device's kernels may be given it, and a GPU reaches only what a GPU has pinned.
        let is_gpu = |it: &runtime::DeviceRef| it.info().kind == runtime::DeviceKind::Gpu;
        let provider = std::iter::once(device.0).chain(platform::devices().iter().copied()).find(is_gpu);
        let allocation = Allocation::new(provider.unwrap_or(device.0), bytes, AllocationKind::Host)?;
        Ok(Self::with(Storage::Pinned(allocation), bytes, device, Charge::new(pool, bytes, None)))
    }

    fn check_size(device: Device, bytes: usize) -> Result<()> {
        if bytes as u64 > device.0.info().max_allocation_bytes { Err(Error::OutOfMemory { bytes }) } else { Ok(()) }
    }

    fn with(storage: Storage, bytes: usize, device: Device, charge: Charge) -> Self {
        Self { storage, bytes, device, charge, hazards: Mutex::default() }
    }

    pub fn pool(&self) -> &str {
        self.charge.pool()
    }

    pub fn memory_at(&self, offset: usize) -> Memory {
        match &self.storage {
            Storage::Device(buffer) => Memory::Buffer { buffer: buffer.clone(), offset },
            Storage::Pinned(allocation) => Memory::Allocation { allocation: allocation.clone(), offset },
        }
    }

    /// Where it lies for kernels on `device`.
    pub fn address_on(&self, device: Device) -> Result<usize> {
        match &self.storage {
            Storage::Device(buffer) => Ok(buffer.address_on(Some(device.0))?),
            Storage::Pinned(allocation) => Ok(allocation.address()),
        }
    }

    /// Blocks until the host may use all of it.
    pub fn wait_for_host(&self, access: Access) -> Result<()> {
        let mut waits = Waits::default();
        Touch { block: self, range: 0..self.bytes, access }.find_conflicts(None, &mut waits);
        for event in &waits.in_the_way {
            // That it failed does not matter, but that it could not be waited for does.
            event.wait().or_else(|error| if event.is_finished() { Ok(()) } else { Err(error) })?;
        }
        waits.inputs.iter().try_for_each(runtime::Event::wait)?;
        if access == Access::Overwrite {
            lock(&self.hazards).clear();
        }
        Ok(())
    }
}

/// A command's use of a range of a block.
pub struct Touch<'a> {
    pub block: &'a Block,
    pub range: Range<usize>,
    pub access: Access,
}

impl Touch<'_> {
    #[inline]
    pub fn find_conflicts(&self, queue: Option<u64>, waits: &mut Waits) {
        lock(&self.block.hazards).find_conflicts(&self.range, self.access, queue, waits);
    }

    #[inline]
    pub fn record(&self, device: Device, queue: u64, event: &runtime::Event) {
        let block = self.block;
        if !self.range.is_empty() {
            lock(&block.hazards).record(self.range.clone(), self.access, queue, event);
        }
        let is_apart = || [device, block.device].iter().any(|device| device.0.info().has_own_memory);
        if device != block.device && matches!(block.storage, Storage::Device(_)) && is_apart() {
            block.charge.add_copy_on(device);
        }
    }
}
