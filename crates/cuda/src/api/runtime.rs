//! The runtime API.

use std::mem::transmute;

use artifact::cuda_flags::VERSION;
use capi::FromC;
use hip::properties;
use streams::graph::Work;

use super::prelude::*;
use crate::status::{self, IS_REPORTING, LAST_ERROR};

/// What `nvcc` compiles for, and so what a CPU reports.
const CAPABILITY: [c_int; 2] = [8, 0];
const UNKNOWN_ERROR: &CStr = c"unrecognized error code";

pub fn cudaRuntimeGetVersion(version: Out<c_int>) -> Result {
    Ok(version.set((1000 * VERSION[0] + 10 * VERSION[1]) as c_int)?)
}

pub fn cudaDriverGetVersion(version: Out<c_int>) -> Result {
    cudaRuntimeGetVersion(version)
}

/// Returns an earlier call's status without making it this call's.
fn report(status: cudaError) -> Result {
    IS_REPORTING.set(true);
    Err(hipError_t(status.0))
}

pub fn cudaGetLastError() -> Result {
    report(LAST_ERROR.replace(cudaSuccess))
}

pub fn cudaPeekAtLastError() -> Result {
    report(LAST_ERROR.get())
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(error: cudaError) -> *const c_char {
    status::name_in(cudaError::NAMES, error).unwrap_or(UNKNOWN_ERROR).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(error: cudaError) -> *const c_char {
    status::name_in(cudaError::NAMES, error).map_or(UNKNOWN_ERROR, |name| status::text(error.0, name)).as_ptr()
}

/// These two mark a range for a profiler, and succeed when there is none.
pub fn cudaProfilerStart() -> Result {
    Ok(())
}

pub fn cudaProfilerStop() -> Result {
    Ok(())
}

pub(super) fn capability(device: &Device) -> [c_int; 2] {
    device.core.gpu_facts().map_or(CAPABILITY, |_| properties::capability(device.core))
}

pub fn cudaGetDeviceProperties(out: Out<cudaDeviceProp>, device: &'static Device) -> Result {
    let [major, minor] = capability(device);
    let properties = hips::hipDeviceProp_t { major, minor, ..properties::properties(device) };
    // SAFETY: the one struct is generated from the other, and any bits are valid in both.
    Ok(out.set(unsafe { transmute::<hips::hipDeviceProp_t, cudaDeviceProp>(properties) })?)
}

pub fn cudaDeviceGetAttribute(value: Out<c_int>, attribute: cudaDeviceAttr, device: &'static Device) -> Result {
    let &(_, hips) = ATTRIBUTES.iter().find(|(own, _)| *own == attribute).ok_or(Error::InvalidValue)?;
    Ok(value.set(match attribute {
        cudaDevAttrComputeCapabilityMajor => capability(device)[0],
        cudaDevAttrComputeCapabilityMinor => capability(device)[1],
        _ => properties::attribute(device, hips)?,
    })?)
}

/// `ptxVersion` and `binaryVersion`.
pub(super) fn code_versions() -> streams::Result<[c_int; 2]> {
    Ok([CAPABILITY, capability(Device::current()?)].map(|[major, minor]| 10 * major + minor))
}

pub fn cudaFuncGetAttributes(out: Out<cudaFuncAttributes>, kernel: *const c_void) -> Result {
    let mut attributes = cudaFuncAttributes::default();
    // SAFETY: the one struct is generated from the other, and the kernel's address is only looked up.
    unsafe { calls::hipFuncGetAttributes((&raw mut attributes).cast(), kernel) }?;
    [attributes.ptxVersion, attributes.binaryVersion] = code_versions()?;
    Ok(out.set(attributes)?)
}

/// Unlike HIP's, it takes null for one more address that is not the device's.
pub fn cudaPointerGetAttributes(out: Out<cudaPointerAttributes>, pointer: *const c_void) -> Result {
    let mut attributes = cudaPointerAttributes { device: cudaInvalidDeviceId, ..Default::default() };
    if !pointer.is_null() {
        // SAFETY: the one struct is generated from the other, and the address is only looked up.
        unsafe { calls::hipPointerGetAttributes((&raw mut attributes).cast(), pointer) }?;
    }
    Ok(out.set(attributes)?)
}

/// No kernel launches another, and nothing persists in a cache, so those limits are 0.
pub unsafe fn cudaDeviceGetLimit(value: *mut usize, limit: cudaLimit) -> Result {
    // SAFETY: the answer goes where the program asks.
    let out = unsafe { Out::<usize>::from_c(value) }?;
    match limit {
        cudaLimitDevRuntimeSyncDepth | cudaLimitDevRuntimePendingLaunchCount | cudaLimitPersistingL2CacheSize => {
            Ok(out.set(0)?)
        }
        cudaLimitMaxL2FetchGranularity => Ok(out.set(Device::current()?.core.info().cache_line_bytes as usize)?),
        // SAFETY: as above.
        _ => unsafe { calls::hipDeviceGetLimit(value, hips::hipLimit_t(limit.0)) },
    }
}

/// Those of the cache are hints, which a device may clamp.
pub fn cudaDeviceSetLimit(limit: cudaLimit, value: usize) -> Result {
    match limit {
        cudaLimitMaxL2FetchGranularity | cudaLimitPersistingL2CacheSize => Ok(()),
        // SAFETY: it takes only numbers.
        _ => unsafe { calls::hipDeviceSetLimit(hips::hipLimit_t(limit.0), value) },
    }
}

/// HIP counts these from 0, and CUDA from 1.
pub unsafe fn cudaDeviceGetP2PAttribute(
    value: *mut c_int,
    attribute: cudaDeviceP2PAttr,
    device: c_int,
    peer: c_int,
) -> Result {
    // SAFETY: the answer goes where the program asks.
    unsafe { calls::hipDeviceGetP2PAttribute(value, hips::hipDeviceP2PAttr(attribute.0.wrapping_sub(1)), device, peer) }
}

/// No device keeps lines in its cache on request, so a window is only advice, and none of them persists.
pub fn cudaStreamSetAttribute(
    stream: cudaStream_t,
    attribute: cudaLaunchAttributeID,
    _: &cudaLaunchAttributeValue,
) -> Result {
    streams::stream::Stream::find(stream as usize)?;
    Ok(ensure(attribute == cudaLaunchAttributeAccessPolicyWindow, Error::NotSupported)?)
}

pub fn cudaCtxResetPersistingL2Cache() -> Result {
    Ok(())
}

/// Checks a launch's attributes.
///
/// # Safety
/// There must be `count` of them.
pub(super) unsafe fn is_cooperative(list: *const cudaLaunchAttribute, count: u32) -> streams::Result<bool> {
    let mut is_cooperative = false;
    // SAFETY: the caller's promise.
    for attribute in unsafe { In::<cudaLaunchAttribute>::from_c(list) }?.first(count as usize)? {
        match attribute.id {
            // SAFETY: the identifier says which member is set.
            cudaLaunchAttributeCooperative => is_cooperative = unsafe { attribute.val.cooperative } != 0,
            // Each allows or prefers something, and demands nothing.
            cudaLaunchAttributeIgnore
            | cudaLaunchAttributeAccessPolicyWindow
            | cudaLaunchAttributeProgrammaticStreamSerialization
            | cudaLaunchAttributePriority => {}
            _ => return Err(Error::NotSupported),
        }
    }
    Ok(is_cooperative)
}

pub unsafe fn cudaLaunchKernelExC(
    config: &cudaLaunchConfig_t,
    kernel: *const c_void,
    arguments: *mut *mut c_void,
) -> Result {
    let [grid, block] = [config.gridDim, config.blockDim].map(|dim3 { x, y, z }| hips::dim3 { x, y, z });
    let (shared, stream) = (config.dynamicSmemBytes, config.stream.cast());
    valid(u32::try_from(shared).is_ok())?;
    // SAFETY: the arguments are the program's.
    unsafe {
        match is_cooperative(config.attrs, config.numAttrs)? {
            true => calls::hipLaunchCooperativeKernel(kernel, grid, block, arguments, shared as u32, stream),
            false => calls::hipLaunchKernel(kernel, grid, block, arguments, shared, stream),
        }
    }
}

/// A node keeps no attribute but whether it is cooperative.
pub fn cudaGraphKernelNodeGetAttribute(
    node: cudaGraphNode_t,
    which: cudaLaunchAttributeID,
    out: Out<cudaLaunchAttributeValue>,
) -> Result {
    let mut value = cudaLaunchAttributeValue::default();
    match streams::graph::Node::find(node as usize)?.work()? {
        Work::Kernel(launch, _) if which == cudaLaunchAttributeCooperative => {
            value.cooperative = launch.is_cooperative().into()
        }
        work => valid(matches!(work, Work::Kernel(..) | Work::Routine(_)))?,
    }
    Ok(out.set(value)?)
}

pub fn cudaGraphExecUpdate(
    exec: cudaGraphExec_t,
    graph: cudaGraph_t,
    out: Out<cudaGraphExecUpdateResultInfo>,
) -> Result {
    let mut info = cudaGraphExecUpdateResultInfo { result: cudaGraphExecUpdateError, ..Default::default() };
    let (node, result) = (&raw mut info.errorNode, &raw mut info.result);
    // SAFETY: the handles are only looked up, and the answers go to `info`.
    let outcome = unsafe { calls::hipGraphExecUpdate(exec.cast(), graph.cast(), node.cast(), result.cast()) };
    out.set(info)?;
    outcome
}
