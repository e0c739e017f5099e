//! Memory that is allocated and freed in a stream's order.

use streams::pool::{POOLS, Pool};

use super::memory::hand_over;
use super::prelude::*;

pub fn hipMallocAsync(pointer: Out<*mut c_void>, bytes: usize, stream: Arc<Stream>) -> Result {
    hipMallocFromPoolAsync(pointer, bytes, POOLS.get(stream.device.current_pool())?, stream)
}

pub fn hipMallocFromPoolAsync(pointer: Out<*mut c_void>, bytes: usize, pool: Arc<Pool>, stream: Arc<Stream>) -> Result {
    hand_over(pointer, stream.allocate(bytes, &pool))
}

pub fn hipFreeAsync(address: Address, stream: Arc<Stream>) -> Result {
    stream.free(address)
}

pub(super) fn device_at(location: &hipMemLocation) -> Result<&'static Device> {
    valid(location.type_ == hipMemLocationTypeDevice)?;
    Device::at(location.id).map_err(|_| Error::InvalidValue)
}

pub(super) fn pinned_on(
    kind: hipMemAllocationType,
    handles: hipMemAllocationHandleType,
    location: &hipMemLocation,
) -> Result<&'static Device> {
    let device = valid(kind == hipMemAllocationTypePinned).and(device_at(location))?;
    ensure(handles == hipMemHandleTypeNone, Error::NotSupported).map(|()| device)
}

pub(super) fn device_of(properties: &hipMemPoolProps) -> Result<&'static Device> {
    pinned_on(properties.allocType, properties.handleTypes, &properties.location)
}

pub fn hipMemPoolCreate(handle: Out<hipMemPool_t>, properties: &hipMemPoolProps) -> Result {
    let limit = if properties.maxSize == 0 { usize::MAX } else { properties.maxSize };
    handle.set(POOLS.insert(Pool::new(device_of(properties)?, limit)) as hipMemPool_t)
}

/// Memory that is still in use stays valid until it is freed.
pub fn hipMemPoolDestroy(handle: hipMemPool_t) -> Result {
    let pool = POOLS.get(handle as usize).map_err(|_| Error::InvalidValue)?;
    valid(handle as usize != pool.device.default_pool())?;
    POOLS.remove(handle as usize).map(drop)
}

pub fn hipMemPoolTrimTo(pool: Arc<Pool>, keep: usize) -> Result {
    pool.state.lock().trim(keep as u64);
    Ok(())
}

pub fn hipMemPoolGetAttribute(pool: Arc<Pool>, attribute: hipMemPoolAttr, value: Out<c_void>) -> Result {
    let state = pool.state.lock();
    match attribute {
        hipMemPoolAttr(policy @ 1..=3) => value.cast().set(c_int::from(!state.forbids[policy as usize - 1])),
        hipMemPoolAttrReleaseThreshold => value.cast().set(state.threshold),
        hipMemPoolAttrReservedMemCurrent => value.cast().set(state.reserved.now),
        hipMemPoolAttrReservedMemHigh => value.cast().set(state.reserved.peak),
        hipMemPoolAttrUsedMemCurrent => value.cast().set(state.used.now),
        hipMemPoolAttrUsedMemHigh => value.cast().set(state.used.peak),
        _ => Err(Error::InvalidValue),
    }
}

/// A peak can only be reset, by setting it to zero.
pub fn hipMemPoolSetAttribute(pool: Arc<Pool>, attribute: hipMemPoolAttr, value: Out<c_void>) -> Result {
    let mut state = pool.state.lock();
    match attribute {
        hipMemPoolAttr(policy @ 1..=3) => state.forbids[policy as usize - 1] = value.cast::<c_int>().get()? == 0,
        hipMemPoolAttrReleaseThreshold => state.threshold = value.cast().get()?,
        hipMemPoolAttrReservedMemHigh if value.cast::<u64>().get()? == 0 => state.reserved.peak = state.reserved.now,
        hipMemPoolAttrUsedMemHigh if value.cast::<u64>().get()? == 0 => state.used.peak = state.used.now,
        _ => return Err(Error::InvalidValue),
    }
    Ok(())
}

/// A pool is always open to each device that can reach its memory, so access can be asked for and not taken away.
pub fn hipMemPoolSetAccess(pool: Arc<Pool>, list: In<hipMemAccessDesc>, count: usize) -> Result {
    list.first(count)?.iter().try_for_each(|given| {
        ensure(reaches(&pool, &given.location)?, Error::InvalidDevice)?;
        ensure(given.flags == hipMemAccessFlagsProtReadWrite, Error::NotSupported)
    })
}

pub fn hipMemPoolGetAccess(flags: Out<hipMemAccessFlags>, pool: Arc<Pool>, location: Out<hipMemLocation>) -> Result {
    flags.set(if reaches(&pool, &location.get()?)? {
        hipMemAccessFlagsProtReadWrite
    } else {
        hipMemAccessFlagsProtNone
    })
}

fn reaches(pool: &Pool, location: &hipMemLocation) -> Result<bool> {
    device_at(location).map(|device| device == pool.device || device.can_reach(pool.device))
}

pub fn hipDeviceGetDefaultMemPool(handle: Out<hipMemPool_t>, device: &'static Device) -> Result {
    handle.set(device.default_pool() as hipMemPool_t)
}

pub fn hipDeviceGetMemPool(handle: Out<hipMemPool_t>, device: &'static Device) -> Result {
    handle.set(device.current_pool() as hipMemPool_t)
}

pub fn hipDeviceSetMemPool(device: &'static Device, handle: hipMemPool_t) -> Result {
    device.choose_pool(handle as usize)
}
