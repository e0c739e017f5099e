//! The memory that the program owns: each block, by its address, with what can be asked about it.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use runtime::lock::Ranked;
use runtime::threads::lock;
use runtime::{Allocation, AllocationKind, DeviceKind, Event, observer};

use crate::device::Device;
use crate::error::{Error, Result, valid};
use crate::pool::Lease;
use crate::{Address, image, rank};

/// Rows of pitched memory and of arrays start at a multiple of this.
pub const PITCH_ALIGNMENT: usize = 128;

static BLOCKS: Ranked<BTreeMap<Address, Block>, { rank::BLOCKS }> = Ranked::new(BTreeMap::new());
static GRAPH_MEMORY: Mutex<BTreeMap<Address, Weak<GraphMemory>>> = Mutex::new(BTreeMap::new());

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
    pub(crate) fn adopt(allocation: Arc<Allocation>, device: &'static Device, origin: Origin, flags: u32) -> Address {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let (address, id) = (allocation.address(), MADE.fetch_add(1, Relaxed) + 1);
        observer::tell(|observer| observer.counted("allocation", 1));
        BLOCKS.lock().insert(address, Self { allocation, device, origin, flags, id });
        address
    }

    /// Null for no bytes.
    pub fn allocate(bytes: usize, kind: AllocationKind, flags: u32) -> Result<Address> {
        let device = Device::current()?;
        if bytes == 0 {
            return Ok(0);
        }
        // Making a GPU's context takes long enough to hide a compile. On a CPU, the program may still fork.
        if device.core.info().kind == DeviceKind::Gpu {
            image::anticipate(device);
        }
        let provider = if kind == AllocationKind::Device { device.core } else { device.provider_of_shared_memory() };
        Ok(Self::adopt(Allocation::new(provider, bytes, kind)?, device, Origin::Allocated, flags))
    }

    /// Lets devices use the program's own memory.
    ///
    /// # Safety
    /// The memory must stay valid until [`Block::unregister`] has returned.
    pub unsafe fn register(address: Address, bytes: usize, flags: u32) -> Result {
        let device = Device::current()?;
        // SAFETY: by this function's contract, since unregistering waits for the commands that use it.
        let allocation =
            unsafe { Allocation::borrow(device.provider_of_shared_memory(), address, bytes, AllocationKind::Host) }?;
        Self::adopt(allocation, device, Origin::Registered, flags);
        Ok(())
    }

    pub fn unregister(address: Address) -> Result {
        Self::take(address, |block| matches!(block.origin, Origin::Registered)).ok_or(Error::NotRegistered)?.release()
    }

    /// Whether the program may free it by this address.
    pub(crate) fn is_freed_by(&self, address: Address) -> bool {
        self.allocation.address() == address && !matches!(self.origin, Origin::Registered | Origin::Other)
    }

    /// Null is allowed.
    pub fn free(address: Address) -> Result {
        Self::take(address, |block| block.is_freed_by(address)).map_or(valid(address == 0), Self::release)
    }

    /// The block that holds `address`.
    pub fn find(address: Address) -> Option<Self> {
        let (allocation, _) = Allocation::find(address)?;
        BLOCKS.lock().get(&allocation.address()).cloned().or_else(|| {
            let device = Device::all().iter().find(|it| runtime::same_device(it.core, allocation.device()))?;
            Some(Self { allocation, device, origin: Origin::Other, flags: 0, id: 0 })
        })
    }

    /// Takes back the block that starts at `address`, if `accept` agrees.
    pub(crate) fn take(address: Address, accept: impl FnOnce(&Self) -> bool) -> Option<Self> {
        let mut blocks = BLOCKS.lock();
        let taken = blocks.get(&address).is_some_and(accept).then(|| blocks.remove(&address))?;
        observer::tell(|observer| observer.counted("allocation", -1));
        taken
    }

    /// Waits until no kernel can be using the block, and lets it go.
    fn release(self) -> Result {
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

    pub(crate) fn free_all_on(device: &Device) {
        let freed = BLOCKS.lock().extract_if(.., |_, block| block.device == device).count();
        observer::tell(|observer| observer.counted("allocation", -(freed as isize)));
    }

    /// The memory that is left on a device.
    pub fn free_bytes(device: &Device) -> usize {
        if let Some(bytes) = device.core.free_bytes() {
            return bytes as usize;
        }
        let blocks = BLOCKS.lock();
        let own = blocks.values().filter(|it| it.device == device && it.allocation.kind() != AllocationKind::Host);
        (device.core.info().memory_bytes as usize).saturating_sub(own.map(|block| block.allocation.bytes()).sum())
    }
}

/// Memory that has one address in every launch of a graph, and exists for as long as anything names it.
pub struct GraphMemory {
    pub(crate) allocation: Arc<Allocation>,
    pub(crate) device: &'static Device,
    /// The last launch or free that named it, which the next launch follows.
    pub(crate) last_use: Mutex<Option<Event>>,
}

impl GraphMemory {
    pub fn new(device: &'static Device, bytes: usize) -> Result<Arc<Self>> {
        let allocation = Allocation::new(device.core, bytes, AllocationKind::Device)?;
        let memory = Arc::new(Self { allocation, device, last_use: Mutex::default() });
        lock(&GRAPH_MEMORY).insert(memory.address(), Arc::downgrade(&memory));
        Ok(memory)
    }

    pub fn find(address: Address) -> Result<Arc<Self>> {
        lock(&GRAPH_MEMORY).get(&address).and_then(Weak::upgrade).ok_or(Error::InvalidValue)
    }

    pub fn address(&self) -> Address {
        self.allocation.address()
    }

    pub(crate) fn is_the_programs(&self) -> bool {
        Block::find(self.address()).is_some_and(|block| matches!(block.origin, Origin::Graph(_)))
    }
}

impl Drop for GraphMemory {
    fn drop(&mut self) {
        lock(&GRAPH_MEMORY).remove(&self.address());
    }
}

/// The pitch and the whole size of `rows` rows of `row_bytes`.
pub fn pitched_size(row_bytes: usize, rows: [usize; 2]) -> Result<(usize, usize)> {
    let pitch = row_bytes.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Error::OutOfMemory)?;
    Ok((pitch, rows.into_iter().try_fold(pitch, usize::checked_mul).ok_or(Error::OutOfMemory)?))
}
