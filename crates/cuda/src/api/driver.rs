//! The driver's errors, devices, contexts, kernels and launches.

use streams::launch::{dynamic_shared_limit, resident_blocks};
use streams::stream::Stream;

use super::prelude::*;
use super::runtime::{capability, code_versions, cudaDeviceGetAttribute, cudaRuntimeGetVersion, is_cooperative};
use crate::status;

const WARP: c_int = artifact::SUB_GROUP_SIZE as c_int;

pub fn cuDriverGetVersion(version: Out<c_int>) -> Result {
    cudaRuntimeGetVersion(version)
}

fn describe(error: CUresult, out: Out<*const c_char>, words: impl FnOnce(&'static CStr) -> &'static CStr) -> Result {
    let name = status::name_in(CUresult::NAMES, error);
    out.set(name.map_or(std::ptr::null(), |name| words(name).as_ptr()))?;
    Ok(valid(name.is_some())?)
}

pub fn cuGetErrorName(error: CUresult, out: Out<*const c_char>) -> Result {
    describe(error, out, |name| name)
}

pub fn cuGetErrorString(error: CUresult, out: Out<*const c_char>) -> Result {
    describe(error, out, |name| status::text(error.0, name))
}

pub fn cuDeviceGetAttribute(value: Out<c_int>, attribute: CUdevice_attribute, device: &'static Device) -> Result {
    cudaDeviceGetAttribute(value, cudaDeviceAttr(attribute.0), device)
}

pub fn cuDeviceComputeCapability(major: Out<c_int>, minor: Out<c_int>, device: &'static Device) -> Result {
    Ok(major.set(capability(device)[0]).and(minor.set(capability(device)[1]))?)
}

pub fn cuFuncGetAttribute(out: Out<c_int>, attribute: CUfunction_attribute, function: CUfunction) -> Result {
    let mut value = 0;
    // SAFETY: the handle is only looked up, and the answer goes to `value`.
    unsafe { calls::hipFuncGetAttribute(&raw mut value, hips::hipFunction_attribute(attribute.0), function.cast()) }?;
    Ok(out.set(match attribute {
        CU_FUNC_ATTRIBUTE_PTX_VERSION => code_versions()?[0],
        CU_FUNC_ATTRIBUTE_BINARY_VERSION => code_versions()?[1],
        _ => value,
    })?)
}

/// With a function for the shared memory, it tries each smaller number of warps until what that asks for fits.
pub unsafe fn cuOccupancyMaxPotentialBlockSize(
    grid: Out<c_int>,
    block: Out<c_int>,
    function: CUfunction,
    shared_bytes_of: CUoccupancyB2DSize,
    shared_bytes: usize,
    limit: c_int,
) -> Result {
    let (mut blocks, mut size, function) = (0, 0, function.cast());
    let fixed_bytes = if shared_bytes_of.is_some() { 0 } else { shared_bytes };
    // SAFETY: the handle is only looked up, the answers go to the variables above, and the callback is the program's.
    unsafe {
        calls::hipModuleOccupancyMaxPotentialBlockSize(&raw mut blocks, &raw mut size, function, fixed_bytes, limit)?;
        while let Some(bytes_of) = shared_bytes_of.filter(|_| size > 0) {
            let mut resident = 0;
            calls::hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
                &raw mut resident,
                function,
                size,
                bytes_of(size),
            )?;
            blocks = resident * Device::current()?.core.info().compute_units as c_int;
            if resident > 0 {
                break;
            }
            size = (size - 1) / WARP * WARP;
        }
    }
    Ok(grid.set(blocks).and(block.set(size))?)
}

pub unsafe fn cuOccupancyMaxPotentialBlockSizeWithFlags(
    grid: Out<c_int>,
    block: Out<c_int>,
    function: CUfunction,
    shared_bytes_of: CUoccupancyB2DSize,
    shared_bytes: usize,
    limit: c_int,
    flags: u32,
) -> Result {
    valid(flags <= hips::hipOccupancyDisableCachingOverride)?;
    // SAFETY: the callback is the program's.
    unsafe { cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_bytes_of, shared_bytes, limit) }
}

/// Halves the range of sizes until it has the most with which that many blocks are resident.
pub fn cuOccupancyAvailableDynamicSMemPerBlock(
    bytes: Out<usize>,
    function: CUfunction,
    blocks: c_int,
    size: c_int,
) -> Result {
    let kernel = streams::registration::function(function as usize)?.kernel(Device::current()?)?;
    valid(blocks > 0 && size > 0)?;
    let fits = |bytes| resident_blocks(&kernel, size as u32, bytes).map(|resident| resident >= blocks as u32);
    let (mut least, mut most) = (0, dynamic_shared_limit(&kernel) as usize);
    while least < most {
        let middle = (least + most).div_ceil(2);
        if fits(middle)? { least = middle } else { most = middle - 1 }
    }
    Ok(bytes.set(least)?)
}

pub fn cuKernelGetAttribute(
    out: Out<c_int>,
    attribute: CUfunction_attribute,
    kernel: CUkernel,
    on: &'static Device,
) -> Result {
    on_device(on, || cuFuncGetAttribute(out, attribute, kernel.cast()))
}

pub fn cuKernelSetAttribute(
    attribute: CUfunction_attribute,
    value: c_int,
    kernel: CUkernel,
    on: &'static Device,
) -> Result {
    // SAFETY: the handle is only looked up.
    on_device(on, || unsafe { calls::hipFuncSetAttribute(kernel.cast(), hips::hipFuncAttribute(attribute.0), value) })
}

fn on_device(device: &Device, call: impl FnOnce() -> Result) -> Result {
    device.push()?;
    let outcome = call();
    Device::pop()?;
    outcome
}

pub unsafe fn cuLaunchKernelEx(
    config: &CUlaunchConfig,
    function: CUfunction,
    arguments: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> Result {
    let CUlaunchConfig { gridDimX: x, gridDimY: y, gridDimZ: z, sharedMemBytes: shared, .. } = *config;
    let ([width, height, depth], stream) =
        ([config.blockDimX, config.blockDimY, config.blockDimZ], config.hStream.cast());
    // SAFETY: the arguments are the program's, and an attribute is laid out as the runtime's is.
    unsafe {
        if is_cooperative(config.attrs.cast(), config.numAttrs)? {
            ensure(extra.is_null(), Error::NotSupported)?;
            calls::hipModuleLaunchCooperativeKernel(
                function.cast(),
                x,
                y,
                z,
                width,
                height,
                depth,
                shared,
                stream,
                arguments,
            )
        } else {
            calls::hipModuleLaunchKernel(
                function.cast(),
                x,
                y,
                z,
                width,
                height,
                depth,
                shared,
                stream,
                arguments,
                extra,
            )
        }
    }
}

/// A context cannot be given a share of a device.
pub unsafe fn cuCtxCreate_v3(
    context: *mut CUcontext,
    _: *mut CUexecAffinityParam,
    count: c_int,
    flags: u32,
    device: CUdevice,
) -> Result {
    ensure(count == 0, Error::NotSupported)?;
    // SAFETY: the answer goes where the program asks.
    unsafe { calls::hipCtxCreate(context.cast(), flags, device) }
}

pub unsafe fn cuCtxCreate_v4(
    context: *mut CUcontext,
    limits: In<CUctxCreateParams>,
    flags: u32,
    device: CUdevice,
) -> Result {
    /// The struct has a list of affinities, its length, and a pointer for sharing with graphics.
    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Limits(usize, c_int, usize);
    let count = limits.cast().read().map_or(0, |Limits(_, count, graphics)| count | c_int::from(graphics != 0));
    // SAFETY: the answer goes where the program asks.
    unsafe { cuCtxCreate_v3(context, std::ptr::null_mut(), count, flags, device) }
}

pub unsafe fn cuCtxGetLimit(value: *mut usize, limit: CUlimit) -> Result {
    // SAFETY: the answer goes where the program asks.
    unsafe { super::cudaDeviceGetLimit(value, cudaLimit(limit.0)) }
}

pub fn cuCtxSetLimit(limit: CUlimit, value: usize) -> Result {
    super::cudaDeviceSetLimit(cudaLimit(limit.0), value)
}

/// The version of the API in which contexts last changed.
pub fn cuCtxGetApiVersion(context: CUcontext, version: Out<u32>) -> Result {
    if !context.is_null() {
        hip::ffi::device_of(context.cast())?;
    }
    Ok(version.set(3020)?)
}

pub fn cuStreamGetCtx(stream: CUstream, context: Out<CUcontext>) -> Result {
    Ok(context.set(hip::ffi::context_of(Stream::find(stream as usize)?.device).cast())?)
}

pub unsafe fn cuDeviceGetP2PAttribute(
    value: *mut c_int,
    attribute: CUdevice_P2PAttribute,
    device: CUdevice,
    peer: CUdevice,
) -> Result {
    // SAFETY: the answer goes where the program asks.
    unsafe { super::cudaDeviceGetP2PAttribute(value, cudaDeviceP2PAttr(attribute.0), device, peer) }
}

pub fn cuProfilerStart() -> Result {
    super::cudaProfilerStart()
}

pub fn cuProfilerStop() -> Result {
    super::cudaProfilerStop()
}
