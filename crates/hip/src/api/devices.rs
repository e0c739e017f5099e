//! Choosing a device, asking about it, and its settings.

use streams::device::Limit;

use super::prelude::*;
use crate::properties;

pub fn hipInit(flags: u32) -> Result {
    valid(flags == 0)?;
    Device::current().map(drop)
}

pub fn hipRuntimeGetVersion(version: Out<c_int>) -> Result {
    version.set(HIP_VERSION as c_int)
}

pub use hipRuntimeGetVersion as hipDriverGetVersion;

pub fn hipProfilerStart() -> Result {
    Err(Error::NotSupported)
}

pub use hipProfilerStart as hipProfilerStop;

pub fn hipGetDeviceCount(count: Out<c_int>) -> Result {
    count.set(Device::all().len() as c_int)?;
    Device::current().map(drop)
}

pub fn hipGetDevice(ordinal: Out<c_int>) -> Result {
    ordinal.set(Device::current()?.ordinal as c_int)
}

pub fn hipSetDevice(device: &'static Device) -> Result {
    device.make_current();
    Ok(())
}

/// The first of the devices that meet the most of the stated minima.
pub fn hipChooseDevice(ordinal: Out<c_int>, wanted: &hipDeviceProp_t) -> Result {
    let sizes = |p: &hipDeviceProp_t| [p.totalGlobalMem, p.sharedMemPerBlock, p.multiProcessorCount as usize];
    let unmet = |device: &&Device| {
        sizes(&properties::properties(device)).into_iter().zip(sizes(wanted)).filter(|(has, wants)| has < wants).count()
    };
    ordinal.set(Device::all().iter().min_by_key(unmet).ok_or(Error::NoDevice)?.ordinal as c_int)
}

pub fn hipDeviceGet(handle: Out<hipDevice_t>, device: &'static Device) -> Result {
    handle.set(device.ordinal as c_int)
}

pub fn hipDeviceSynchronize() -> Result {
    Device::current()?.synchronize()
}

pub fn hipDeviceReset() -> Result {
    hipDevicePrimaryCtxReset(Device::current()?)
}

pub fn hipDevicePrimaryCtxReset(device: &'static Device) -> Result {
    device.reset()
}

pub fn hipGetDeviceProperties(out: Out<hipDeviceProp_t>, device: &'static Device) -> Result {
    out.set(properties::properties(device))
}

pub fn hipDeviceGetAttribute(value: Out<c_int>, attribute: hipDeviceAttribute_t, device: &'static Device) -> Result {
    value.set(properties::attribute(device, attribute)?)
}

pub unsafe fn hipDeviceGetName(name: Out<c_char>, capacity: c_int, device: &'static Device) -> Result {
    // SAFETY: the program says how much room there is.
    valid(capacity > 0).map(|()| unsafe { name.write_text(capacity as usize, device.core.info().name.as_bytes()) })
}

pub fn hipDeviceGetUuid(uuid: Out<hipUUID>, device: &'static Device) -> Result {
    uuid.set(properties::properties(device).uuid)
}

pub fn hipDeviceComputeCapability(major: Out<c_int>, minor: Out<c_int>, device: &'static Device) -> Result {
    let capability = properties::capability(device.core);
    major.set(capability[0]).and(minor.set(capability[1]))
}

pub fn hipDeviceTotalMem(bytes: Out<usize>, device: &'static Device) -> Result {
    bytes.set(device.core.info().memory_bytes as usize)
}

fn bus_id(device: &Device) -> String {
    let p = properties::properties(device);
    format!("{:04x}:{:02x}:{:02x}.0", p.pciDomainID, p.pciBusID, p.pciDeviceID)
}

pub unsafe fn hipDeviceGetPCIBusId(id: Out<c_char>, capacity: c_int, device: &'static Device) -> Result {
    let (text, capacity) = (bus_id(device), capacity.max(0) as usize);
    // SAFETY: the program says how much room there is.
    unsafe { id.write_text(capacity, text.as_bytes()) };
    valid(capacity > text.len())
}

pub fn hipDeviceGetByPCIBusId(ordinal: Out<c_int>, id: &CStr) -> Result {
    let found = Device::all().iter().find(|device| bus_id(device).as_bytes().eq_ignore_ascii_case(id.to_bytes()));
    ordinal.set(found.ok_or(Error::InvalidValue)?.ordinal as c_int)
}

pub fn hipGetDeviceFlags(flags: Out<u32>) -> Result {
    flags.set(lock(&Device::current()?.settings).flags)
}

pub fn hipSetDeviceFlags(flags: u32) -> Result {
    hipDevicePrimaryCtxSetFlags(Device::current()?, flags)
}

pub fn hipDevicePrimaryCtxSetFlags(device: &'static Device, flags: u32) -> Result {
    valid(flags & !(hipDeviceScheduleMask | hipDeviceMapHost | hipDeviceLmemResizeToMax) == 0)?;
    valid((flags & hipDeviceScheduleMask).count_ones() <= 1)?;
    lock(&device.settings).flags = flags;
    Ok(())
}

pub fn hipDeviceGetLimit(value: Out<usize>, limit: Limit) -> Result {
    value.set(Device::current()?.limit(limit))
}

pub fn hipDeviceSetLimit(limit: Limit, value: usize) -> Result {
    Device::current()?.set_limit(limit, value)
}

pub fn hipDeviceGetCacheConfig(config: Out<hipFuncCache_t>) -> Result {
    config.set(hipFuncCache_t(lock(&Device::current()?.settings).cache_preference))
}

pub fn hipDeviceSetCacheConfig(config: hipFuncCache_t) -> Result {
    valid(config.0 <= hipFuncCachePreferEqual.0)?;
    lock(&Device::current()?.settings).cache_preference = config.0;
    Ok(())
}

pub fn hipDeviceGetSharedMemConfig(config: Out<hipSharedMemConfig>) -> Result {
    config.set(hipSharedMemBankSizeFourByte)
}

/// A preference, which a device with one size of bank is free to ignore.
pub fn hipDeviceSetSharedMemConfig(config: hipSharedMemConfig) -> Result {
    valid(config.0 <= hipSharedMemBankSizeEightByte.0)
}

pub fn hipDeviceCanAccessPeer(can: Out<c_int>, device: &'static Device, peer: &'static Device) -> Result {
    can.set(device.can_reach(peer).into())
}

pub fn hipDeviceEnablePeerAccess(peer: &'static Device, flags: u32) -> Result {
    valid(flags == 0)?;
    Device::current()?.enable_peer(peer)
}

pub fn hipDeviceDisablePeerAccess(peer: &'static Device) -> Result {
    Device::current()?.disable_peer(peer)
}

pub fn hipDeviceGetP2PAttribute(
    value: Out<c_int>,
    attribute: hipDeviceP2PAttr,
    device: &'static Device,
    peer: &'static Device,
) -> Result {
    ensure(device != peer, Error::InvalidDevice)?;
    valid(attribute.0 <= hipDevP2PAttrHipArrayAccessSupported.0)?;
    value.set((attribute != hipDevP2PAttrPerformanceRank && device.can_reach(peer)).into())
}
