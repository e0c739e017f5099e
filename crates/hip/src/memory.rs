//! The memory that the program owns: each block, by its address, with what HIP can be asked about it.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use runtime::threads::lock;
use runtime::{Allocation, AllocationKind, observer};

use crate::device::Device;
use crate::error::Result;
use crate::ffi::Address;
use crate::graph::memory::GraphMemory;
use crate::pool::Lease;
use crate::sys::*;

/// Rows of pitched memory and of arrays start at a multiple of this.
pub const PITCH_ALIGNMENT: usize = 128;

static BLOCKS: Mutex<BTreeMap<Address, Block>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
pub enum Origin {
    Allocated,
    Registered,
    Pool(Lease),
    Graph(Arc<GraphMemory>),
    /// A variable or an array, which the program cannot free by its address.
    Other,
}

#[derive(Clone)]
pub struct Block {
    pub allocation: Arc<Allocation>,
    pub device: &'static Device,
    pub origin: Origin,
    pub flags: u32,
    /// A number that no other block has had.
    pub id: u64,
}

impl Block {
    /// Gives the program an allocation, and returns its address.
    pub fn adopt(allocation: Arc<Allocation>, device: &'static Device, origin: Origin, flags: u32) -> Address {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let (address, id) = (allocation.address(), MADE.fetch_add(1, Relaxed) + 1);
        observer::tell(|observer| observer.counted("allocation", 1));
        lock(&BLOCKS).insert(address, Self { allocation, device, origin, flags, id });
        address
    }

    /// Null for no bytes.
    pub fn allocate(bytes: usize, kind: AllocationKind, flags: u32) -> Result<Address> {
        let device = Device::current()?;
        if bytes == 0 {
            return Ok(0);
        }
        let provider = if kind == AllocationKind::Device { device.core } else { device.provider_of_shared_memory() };
        Ok(Self::adopt(Allocation::new(provider, bytes, kind)?, device, Origin::Allocated, flags))
    }

    /// The block that holds `address`.
    pub fn find(address: Address) -> Option<Self> {
        let (allocation, _) = Allocation::find(address)?;
        lock(&BLOCKS).get(&allocation.address()).cloned().or_else(|| {
            let device = Device::all().iter().find(|it| runtime::same_device(it.core, allocation.device()))?;
            Some(Self { allocation, device, origin: Origin::Other, flags: 0, id: 0 })
        })
    }

    /// Takes back the block that starts at `address`, if `accept` agrees.
    pub fn take(address: Address, accept: impl FnOnce(&Self) -> bool) -> Option<Self> {
        let mut blocks = lock(&BLOCKS);
        let taken = blocks.get(&address).is_some_and(accept).then(|| blocks.remove(&address))?;
        observer::tell(|observer| observer.counted("allocation", -1));
        taken
    }

    /// Waits until no kernel can be using the block, and lets it go.
    pub fn free(self) -> Result {
        // Kernels hold bare addresses, and may run on any device that can reach this one's memory.
        let reaches = |other: &&Device| {
            *other == self.device || other.can_reach(self.device) || self.allocation.kind() != AllocationKind::Device
        };
        let drained = Device::all().iter().filter(reaches).try_for_each(Device::drain);
        if let Origin::Pool(lease) = self.origin {
            lease.give_back(&self.allocation, None);
        }
        drained
    }

    pub fn free_all_on(device: &Device) {
        let freed = lock(&BLOCKS).extract_if(.., |_, block| block.device == device).count();
        observer::tell(|observer| observer.counted("allocation", -(freed as isize)));
    }

    pub fn bytes_on(device: &Device) -> usize {
        let blocks = lock(&BLOCKS);
        let own = blocks.values().filter(|it| it.device == device && it.allocation.kind() != AllocationKind::Host);
        own.map(|block| block.allocation.bytes()).sum()
    }

    pub fn memory_type(&self) -> hipMemoryType {
        match self.allocation.kind() {
            AllocationKind::Device => hipMemoryTypeDevice,
            AllocationKind::Host => hipMemoryTypeHost,
            AllocationKind::Managed => hipMemoryTypeManaged,
        }
    }
}

/// The pitch and the whole size of `rows` rows of `row_bytes`.
pub fn pitched_size(row_bytes: usize, rows: [usize; 2]) -> Result<(usize, usize)> {
    let pitch = row_bytes.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(hipErrorOutOfMemory)?;
    Ok((pitch, rows.into_iter().try_fold(pitch, usize::checked_mul).ok_or(hipErrorOutOfMemory)?))
}
