//! Addresses that are reserved apart from the memory that is mapped at them.

use streams::virtual_memory::{self, Access, GRANULARITY, PHYSICAL, Physical};

use super::memory::hand_over;
use super::pools::{device_at, pinned_on};
use super::prelude::*;
use crate::ffi::Hip;

type Handle = hipMemGenericAllocationHandle_t;

const ACCESS: [(hipMemAccessFlags, Access); 3] = [
    (hipMemAccessFlagsProtNone, Access::None),
    (hipMemAccessFlagsProtRead, Access::Read),
    (hipMemAccessFlagsProtReadWrite, Access::ReadWrite),
];

capi::conversions! {
    Hip:
    [Handle] => Arc<Physical> = |it| PHYSICAL.get(it as usize).or(Err(Error::InvalidValue));
}

fn device_of(properties: &hipMemAllocationProp) -> Result<&'static Device> {
    // SAFETY: the members are two names for one number.
    pinned_on(properties.type_, unsafe { properties.__bindgen_anon_1.requestedHandleType }, &properties.location)
}

pub fn hipMemGetAllocationGranularity(
    bytes: Out<usize>,
    properties: &hipMemAllocationProp,
    kind: hipMemAllocationGranularity_flags,
) -> Result {
    valid(kind.0 <= hipMemAllocationGranularityRecommended.0).and(device_of(properties))?;
    bytes.set(GRANULARITY)
}

pub fn hipMemAddressReserve(
    start: Out<*mut c_void>,
    bytes: usize,
    alignment: usize,
    hint: Address,
    flags: u64,
) -> Result {
    valid(flags == 0)?;
    hand_over(start, virtual_memory::reserve(bytes, alignment, hint))
}

pub fn hipMemAddressFree(start: Address, bytes: usize) -> Result {
    virtual_memory::free(start, bytes)
}

pub fn hipMemCreate(handle: Out<Handle>, bytes: usize, properties: &hipMemAllocationProp, flags: u64) -> Result {
    valid(flags == 0)?;
    handle.set(virtual_memory::create(device_of(properties)?, bytes)? as Handle)
}

/// The memory stays for as long as it is mapped.
pub fn hipMemRelease(handle: Handle) -> Result {
    PHYSICAL.remove(handle as usize).map(drop).or(Err(Error::InvalidValue))
}

pub fn hipMemRetainAllocationHandle(handle: Out<Handle>, address: Address) -> Result {
    handle.set(virtual_memory::retain(address)? as Handle)
}

pub fn hipMemGetAllocationPropertiesFromHandle(out: Out<hipMemAllocationProp>, memory: Arc<Physical>) -> Result {
    let location = hipMemLocation { type_: hipMemLocationTypeDevice, id: memory.device.ordinal as c_int };
    out.set(hipMemAllocationProp { type_: hipMemAllocationTypePinned, location, ..Default::default() })
}

pub fn hipMemMap(start: Address, bytes: usize, offset: usize, memory: Arc<Physical>, flags: u64) -> Result {
    valid(flags == 0).and(ensure(offset == 0, Error::NotSupported))?;
    virtual_memory::map(start, bytes, memory)
}

pub fn hipMemUnmap(start: Address, bytes: usize) -> Result {
    virtual_memory::unmap(start, bytes)
}

pub fn hipMemSetAccess(start: Address, bytes: usize, list: In<hipMemAccessDesc>, count: usize) -> Result {
    valid(count > 0)?;
    list.first(count)?.iter().try_for_each(|given| {
        let (_, access) = ACCESS.into_iter().find(|(flags, _)| *flags == given.flags).ok_or(Error::InvalidValue)?;
        virtual_memory::set_access(start, bytes, device_at(&given.location)?, access)
    })
}

pub fn hipMemGetAccess(flags: Out<u64>, location: &hipMemLocation, address: Address) -> Result {
    flags.set(ACCESS[virtual_memory::access(address, device_at(location)?)? as usize].0.0.into())
}
