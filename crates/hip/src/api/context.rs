//! Contexts. A device has exactly one, so a context is another name for a device.

use super::prelude::*;
pub use super::{
    hipDeviceDisablePeerAccess as hipCtxDisablePeerAccess, hipDeviceEnablePeerAccess as hipCtxEnablePeerAccess,
    hipDeviceGetCacheConfig as hipCtxGetCacheConfig, hipDeviceGetSharedMemConfig as hipCtxGetSharedMemConfig,
    hipDeviceSetCacheConfig as hipCtxSetCacheConfig, hipDeviceSetSharedMemConfig as hipCtxSetSharedMemConfig,
    hipDeviceSynchronize as hipCtxSynchronize, hipGetDevice as hipCtxGetDevice, hipGetDeviceFlags as hipCtxGetFlags,
};
use crate::ffi::FromC;
use crate::thread::CONTEXTS;

pub(super) fn context_of(device: &Device) -> hipCtx_t {
    std::ptr::from_ref(device).cast_mut().cast()
}

fn device_of(context: hipCtx_t) -> Result<&'static Device> {
    Device::all().iter().find(|device| context_of(device) == context).ok_or(hipErrorInvalidContext)
}

impl FromC<hipCtx_t> for &'static Device {
    unsafe fn from_c(context: hipCtx_t) -> Result<Self> {
        device_of(context)
    }
}

pub fn hipCtxCreate(context: Out<hipCtx_t>, flags: u32, device: &'static Device) -> Result {
    super::hipDevicePrimaryCtxSetFlags(device, flags)?;
    hipCtxPushCurrent(device)?;
    context.set(context_of(device))
}

pub fn hipCtxDestroy(device: &'static Device) -> Result {
    if Device::current()? == device {
        _ = hipCtxPopCurrent(None);
    }
    Ok(())
}

pub fn hipCtxPushCurrent(device: &'static Device) -> Result {
    let below = Device::current()?.ordinal;
    CONTEXTS.try_with(|stack| stack.borrow_mut().push(below)).map_err(|_| hipErrorDeinitialized)?;
    super::hipSetDevice(device)
}

pub fn hipCtxPopCurrent(context: Option<Out<hipCtx_t>>) -> Result {
    let below = CONTEXTS.try_with(|stack| stack.borrow_mut().pop()).ok().flatten().ok_or(hipErrorInvalidContext)?;
    offer(context, context_of(Device::current()?))?;
    super::hipSetDevice(&Device::all()[below])
}

pub fn hipCtxSetCurrent(context: hipCtx_t) -> Result {
    if context.is_null() { hipCtxPopCurrent(None).or(Ok(())) } else { super::hipSetDevice(device_of(context)?) }
}

pub fn hipCtxGetCurrent(context: Out<hipCtx_t>) -> Result {
    context.set(context_of(Device::current()?))
}

pub fn hipCtxGetApiVersion(_: &'static Device, version: Out<c_int>) -> Result {
    super::hipRuntimeGetVersion(version)
}

pub fn hipDevicePrimaryCtxRetain(context: Out<hipCtx_t>, device: &'static Device) -> Result {
    device.null_stream();
    context.set(context_of(device))
}

/// The context lasts as long as the process, so there is nothing to count.
pub fn hipDevicePrimaryCtxRelease(_: &'static Device) -> Result {
    Ok(())
}

pub fn hipDevicePrimaryCtxGetState(device: &'static Device, flags: Out<u32>, active: Out<c_int>) -> Result {
    flags.set(lock(&device.settings).flags).and(active.set(device.is_active().into()))
}
