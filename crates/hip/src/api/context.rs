//! Contexts.

use super::prelude::*;
pub use super::{
    hipDeviceDisablePeerAccess as hipCtxDisablePeerAccess, hipDeviceEnablePeerAccess as hipCtxEnablePeerAccess,
    hipDeviceGetCacheConfig as hipCtxGetCacheConfig, hipDeviceGetSharedMemConfig as hipCtxGetSharedMemConfig,
    hipDeviceSetCacheConfig as hipCtxSetCacheConfig, hipDeviceSetSharedMemConfig as hipCtxSetSharedMemConfig,
    hipDeviceSynchronize as hipCtxSynchronize, hipGetDevice as hipCtxGetDevice, hipGetDeviceFlags as hipCtxGetFlags,
};
use crate::ffi::{context_of, device_of};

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
    device.push()
}

pub fn hipCtxPopCurrent(context: Option<Out<hipCtx_t>>) -> Result {
    offer(context, context_of(Device::pop()?))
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
