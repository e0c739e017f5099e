//! Reserved addresses, and the memory that the program maps at them.
//!
//! A whole reservation is one allocation to the runtime, so that a copy may run from one mapping into the next.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use runtime::memory::Storage;
pub use runtime::memory::virtual_memory::GRANULARITY;
use runtime::memory::virtual_memory::Pages;
use runtime::threads::lock;
use runtime::{Allocation, AllocationKind};

use crate::Address;
use crate::device::Device;
use crate::error::{Error, Result, ensure, valid};
use crate::handle::Table;

pub static PHYSICAL: Table<Arc<Physical>> = Table::new();
static RESERVED: Mutex<BTreeMap<Address, Reservation>> = Mutex::new(BTreeMap::new());
/// Spares every copy of other programs the lock.
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

pub struct Physical {
    pub device: &'static Device,
    bytes: usize,
    pages: Pages,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Access {
    #[default]
    None,
    Read,
    ReadWrite,
}

struct Mapping {
    memory: Arc<Physical>,
    /// By the device's number.
    access: BTreeMap<usize, Access>,
}

struct Reservation {
    allocation: Arc<Allocation>,
    device: &'static Device,
    mappings: BTreeMap<Address, Mapping>,
    _addresses: Box<dyn Storage>,
}

impl Reservation {
    /// The starts of the mappings that a range lies in, which must leave no gap in it.
    fn covering(&self, address: Address, bytes: usize) -> Result<Vec<Address>> {
        let (mut starts, mut next) = (Vec::new(), address);
        while next - address < bytes {
            let (&start, mapping) = self.mappings.range(..=next).next_back().ok_or(Error::InvalidValue)?;
            valid(next - start < mapping.memory.bytes)?;
            starts.push(start);
            next = start + mapping.memory.bytes;
        }
        Ok(starts)
    }

    /// As [`Self::covering`], for a range that must be just those mappings.
    fn exactly(&self, address: Address, bytes: usize) -> Result<Vec<Address>> {
        let starts = self.covering(address, bytes)?;
        let total: usize = starts.iter().map(|start| self.mappings[start].memory.bytes).sum();
        valid(starts.first() == Some(&address) && total == bytes).map(|()| starts)
    }
}

fn within<T>(address: Address, act: impl FnOnce(&mut Reservation) -> Result<T>) -> Option<Result<T>> {
    let mut reserved = lock(&RESERVED);
    let (start, reservation) = reserved.range_mut(..=address).next_back()?;
    (address - start < reservation.allocation.bytes()).then(|| act(reservation))
}

fn with<T>(address: Address, act: impl FnOnce(&mut Reservation) -> Result<T>) -> Result<T> {
    within(address, act).unwrap_or(Err(Error::InvalidValue))
}

fn is_whole(bytes: usize) -> bool {
    bytes > 0 && bytes.is_multiple_of(GRANULARITY)
}

/// `alignment` and `hint` may be 0.
pub fn reserve(bytes: usize, alignment: usize, hint: Address) -> Result<Address> {
    valid(is_whole(bytes) && alignment.count_ones() <= 1 && hint.is_multiple_of(GRANULARITY))?;
    let device = Device::current()?;
    let addresses = device.core.virtual_memory().reserve(bytes, alignment.max(GRANULARITY), hint)?;
    let address = addresses.address();
    // SAFETY: commands are checked against the mappings, and unmapping waits for them.
    let allocation = unsafe { Allocation::borrow(device.core, address, bytes, AllocationKind::Device) }?;
    IS_IN_USE.store(true, Relaxed);
    lock(&RESERVED)
        .insert(address, Reservation { allocation, device, mappings: BTreeMap::new(), _addresses: addresses });
    Ok(address)
}

pub fn free(address: Address, bytes: usize) -> Result {
    let mut reserved = lock(&RESERVED);
    let reservation = reserved.get(&address).filter(|it| it.allocation.bytes() == bytes && it.mappings.is_empty());
    reservation.ok_or(Error::InvalidValue)?.allocation.withdraw();
    reserved.remove(&address);
    Ok(())
}

/// Returns its handle.
pub fn create(device: &'static Device, bytes: usize) -> Result<usize> {
    valid(is_whole(bytes))?;
    ensure(bytes as u64 <= device.core.info().memory_bytes, Error::OutOfMemory)?;
    Ok(PHYSICAL.insert(Arc::new(Physical { device, bytes, pages: device.core.virtual_memory().create(bytes)? })))
}

pub fn map(address: Address, bytes: usize, memory: Arc<Physical>) -> Result {
    with(address, |it| {
        let room = it.allocation.address() + it.allocation.bytes() - address;
        valid(address.is_multiple_of(GRANULARITY) && bytes <= room.min(memory.bytes))?;
        ensure(bytes == memory.bytes, Error::NotSupported)?;
        ensure(memory.device == it.device || memory.device.can_reach(it.device), Error::InvalidDevice)?;
        let before_end = it.mappings.range(..address + bytes).next_back();
        valid(before_end.is_none_or(|(start, other)| start + other.memory.bytes <= address))?;
        // SAFETY: the range is reserved and empty, and the memory is of its size and of the same kind of device.
        unsafe { it.device.core.virtual_memory().map(address, bytes, &memory.pages) }?;
        it.mappings.insert(address, Mapping { memory, access: BTreeMap::new() });
        Ok(())
    })
}

/// Waits for all work first, since kernels hold bare addresses.
pub fn unmap(address: Address, bytes: usize) -> Result {
    Device::all().iter().try_for_each(Device::drain)?;
    with(address, |it| {
        for start in it.exactly(address, bytes)? {
            // SAFETY: it is one mapping, and the work that could use it has finished.
            unsafe { it.device.core.virtual_memory().unmap(start, it.mappings[&start].memory.bytes) }?;
            it.mappings.remove(&start);
        }
        Ok(())
    })
}

pub fn set_access(address: Address, bytes: usize, device: &Device, access: Access) -> Result {
    with(address, |it| {
        let starts = it.exactly(address, bytes)?;
        let owners = starts.iter().map(|start| it.mappings[start].memory.device);
        ensure(owners.into_iter().all(|owner| owner == device || device.can_reach(owner)), Error::InvalidDevice)?;
        it.mappings
            .range_mut(address..address + bytes)
            .for_each(|(_, it)| _ = it.access.insert(device.ordinal, access));
        Ok(())
    })
}

fn at<T>(address: Address, read: impl FnOnce(&Mapping) -> T) -> Result<T> {
    with(address, |it| Ok(read(&it.mappings[&it.covering(address, 1)?[0]])))
}

pub fn access(address: Address, device: &Device) -> Result<Access> {
    at(address, |mapping| mapping.access.get(&device.ordinal).copied().unwrap_or_default())
}

/// Another handle of the memory at an address.
pub fn retain(address: Address) -> Result<usize> {
    at(address, |mapping| mapping.memory.clone()).map(|memory| PHYSICAL.insert(memory))
}

/// Refuses a range of reserved addresses that no device may use as `needed`.
#[inline]
pub(crate) fn check(address: Address, bytes: usize, needed: Access) -> Result {
    let allows = |it: &mut Reservation| {
        let starts = it.covering(address, bytes)?;
        valid(starts.iter().all(|start| it.mappings[start].access.values().any(|&access| access >= needed)))
    };
    IS_IN_USE.load(Relaxed).then(|| within(address, allows)).flatten().unwrap_or(Ok(()))
}
