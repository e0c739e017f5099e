//! Memory that is allocated and freed in a stream's order.

use runtime::Command;

use super::memory::hand_over;
use super::prelude::*;
use crate::graph::memory::GraphMemory;
use crate::memory::{Block, Origin};
use crate::pool::{POOLS, Pool, Pools};
use crate::work::Work;

pub fn hipMallocAsync(pointer: Out<*mut c_void>, bytes: usize, stream: Arc<Stream>) -> Result {
    hipMallocFromPoolAsync(pointer, bytes, POOLS.get(Pools::current_handle(stream.device))?, stream)
}

pub fn hipMallocFromPoolAsync(pointer: Out<*mut c_void>, bytes: usize, pool: Arc<Pool>, stream: Arc<Stream>) -> Result {
    let allocate = || {
        if bytes == 0 {
            return Ok(0);
        }
        if stream.is_capturing() {
            let (work, address) = allocate_for_graph(pool.device, bytes)?;
            return stream.submit(work).map(|()| address);
        }
        let (allocation, lease) = pool.take(bytes, &stream)?;
        Ok(Block::adopt(allocation, pool.device, Origin::Pool(lease), 0))
    };
    hand_over(&pointer, allocate())
}

/// Memory that has one address in every launch of a graph.
pub(super) fn allocate_for_graph(device: &'static Device, bytes: usize) -> Result<(Work, Address)> {
    let memory = GraphMemory::new(device, bytes)?;
    Ok((Work::Allocate(memory.clone()), memory.address()))
}

pub(super) fn free_in_graph(address: Address) -> Result<Work> {
    GraphMemory::find(address).map(Work::Free)
}

pub fn hipFreeAsync(address: Address, stream: Arc<Stream>) -> Result {
    if address == 0 {
        return Ok(());
    }
    if stream.is_capturing() {
        return stream.submit(free_in_graph(address)?);
    }
    let is_freeable = |it: &Block| !matches!(it.origin, Origin::Registered | Origin::Other);
    let found = Block::find(address).filter(|it| it.allocation.address() == address && is_freeable(it));
    // If this fails, the program still owns the memory.
    let idle_at = stream.enqueue(Command::keep_alive(found.ok_or(hipErrorInvalidValue)?.allocation), None)?;
    let block = Block::take(address, is_freeable).ok_or(hipErrorInvalidValue)?;
    match block.origin {
        Origin::Pool(lease) => lease.give_back(&block.allocation, Some(idle_at)),
        Origin::Graph(memory) => *lock(&memory.last_use) = Some(idle_at),
        _ => {}
    }
    Ok(())
}

pub(super) fn device_of(properties: &hipMemPoolProps) -> Result<&'static Device> {
    valid(properties.allocType == hipMemAllocationTypePinned && properties.location.type_ == hipMemLocationTypeDevice)?;
    ensure(properties.handleTypes == hipMemHandleTypeNone, hipErrorNotSupported)?;
    Device::at(properties.location.id).map_err(|_| hipErrorInvalidValue)
}

pub fn hipMemPoolCreate(handle: Out<hipMemPool_t>, properties: &hipMemPoolProps) -> Result {
    let limit = if properties.maxSize == 0 { usize::MAX } else { properties.maxSize };
    handle.set(POOLS.insert(Pool::new(device_of(properties)?, limit)) as hipMemPool_t)
}

/// Memory that is still in use stays valid until it is freed.
pub fn hipMemPoolDestroy(handle: hipMemPool_t) -> Result {
    let pool = POOLS.get(handle as usize).map_err(|_| hipErrorInvalidValue)?;
    valid(handle as usize != Pools::default_handle(pool.device))?;
    Ok(POOLS.remove(handle as usize).map(drop)?)
}

pub fn hipMemPoolTrimTo(pool: Arc<Pool>, keep: usize) -> Result {
    lock(&pool.state).trim(keep as u64);
    Ok(())
}

pub fn hipMemPoolGetAttribute(pool: Arc<Pool>, attribute: hipMemPoolAttr, value: Out<c_void>) -> Result {
    let state = lock(&pool.state);
    match attribute {
        hipMemPoolAttr(policy @ 1..=3) => value.of().set(c_int::from(!state.forbids_reuse[policy as usize - 1])),
        hipMemPoolAttrReleaseThreshold => value.of().set(state.threshold),
        hipMemPoolAttrReservedMemCurrent => value.of().set(state.reserved.now),
        hipMemPoolAttrReservedMemHigh => value.of().set(state.reserved.peak),
        hipMemPoolAttrUsedMemCurrent => value.of().set(state.used.now),
        hipMemPoolAttrUsedMemHigh => value.of().set(state.used.peak),
        _ => Err(hipErrorInvalidValue),
    }
}

/// A peak can only be reset, by setting it to zero.
pub fn hipMemPoolSetAttribute(pool: Arc<Pool>, attribute: hipMemPoolAttr, value: Out<c_void>) -> Result {
    let mut state = lock(&pool.state);
    match attribute {
        hipMemPoolAttr(policy @ 1..=3) => state.forbids_reuse[policy as usize - 1] = value.of::<c_int>().get() == 0,
        hipMemPoolAttrReleaseThreshold => state.threshold = value.of().get(),
        hipMemPoolAttrReservedMemHigh if value.of::<u64>().get() == 0 => state.reserved.peak = state.reserved.now,
        hipMemPoolAttrUsedMemHigh if value.of::<u64>().get() == 0 => state.used.peak = state.used.now,
        _ => return Err(hipErrorInvalidValue),
    }
    Ok(())
}

pub fn hipDeviceGetDefaultMemPool(handle: Out<hipMemPool_t>, device: &'static Device) -> Result {
    handle.set(Pools::default_handle(device) as hipMemPool_t)
}

pub fn hipDeviceGetMemPool(handle: Out<hipMemPool_t>, device: &'static Device) -> Result {
    handle.set(Pools::current_handle(device) as hipMemPool_t)
}

pub fn hipDeviceSetMemPool(device: &'static Device, handle: hipMemPool_t) -> Result {
    valid(POOLS.get(handle as usize).is_ok_and(|pool| pool.device == device))?;
    *lock(&device.pools.chosen) = Some(handle as usize);
    Ok(())
}
