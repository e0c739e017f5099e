//! The driver API.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use artifact::{container, container_text};
use streams::module::{Module, container_at};

use super::prelude::*;
use super::runtime::{capability, code_versions, cudaDeviceGetAttribute, cudaRuntimeGetVersion};
use crate::status;

const WARP: c_int = artifact::SUB_GROUP_SIZE as c_int;
/// How an ELF file and one of NVIDIA's fat binaries begin.
const MACHINE_CODE: [&[u8]; 3] = [b"\x7fELF", b"\x50\xed\x55\xba", b"\xb1\x43\x62\x46"];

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

pub unsafe fn cuMemcpy(to: CUdeviceptr, from: CUdeviceptr, bytes: usize) -> Result {
    // SAFETY: the addresses are the program's.
    unsafe { calls::hipMemcpy(to as _, from as _, bytes, hips::hipMemcpyDefault) }
}

pub unsafe fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) -> Result {
    // SAFETY: the addresses are the program's.
    unsafe { calls::hipMemcpyAsync(to as _, from as _, bytes, hips::hipMemcpyDefault, stream.cast()) }
}

/// An error code cannot say what to do, so a module of someone else's making also gets a line on the standard error.
fn load(handle: Out<CUmodule>, image: &[u8]) -> Result {
    let refuse = |status, why: &str| {
        _ = std::io::Write::write_all(&mut std::io::stderr(), format!("lanewise: {why}\n").as_bytes());
        Err(status)
    };
    let module = if image.starts_with(&container::MAGIC[..]) {
        Module::open(image)?
    } else if image.starts_with(container_text::HEADING.as_bytes()) {
        Module::open(&container_text::decode(image).ok_or(Error::InvalidImage)?)?
    } else if MACHINE_CODE.iter().any(|start| image.starts_with(start)) {
        return refuse(
            hips::hipErrorNoBinaryForGpu,
            "NVIDIA's binaries cannot be loaded: build the module from source",
        );
    } else if image.windows(8).any(|word| word == b".version") {
        return refuse(hips::hipErrorInvalidKernelFile, "a module of PTX cannot be loaded: build it from CUDA source");
    } else {
        return Err(Error::InvalidImage.into());
    };
    Ok(handle.set(module as CUmodule)?)
}

pub fn cuModuleLoad(handle: Out<CUmodule>, path: &CStr) -> Result {
    load(handle, &std::fs::read(OsStr::from_bytes(path.to_bytes())).or(Err(Error::FileNotFound))?)
}

/// Whatever is not a container is read as a string, which the header of a binary ends within a few bytes.
pub fn cuModuleLoadData(handle: Out<CUmodule>, image: In<c_void>) -> Result {
    let text = image.cast::<c_char>().text().ok_or(Error::InvalidValue)?;
    // SAFETY: an argument of this type leads to what the call describes.
    load(handle, if text.starts_with(&container::MAGIC[..]) { unsafe { container_at(image.address()) }? } else { text })
}

pub fn cuModuleLoadFatBinary(handle: Out<CUmodule>, image: In<c_void>) -> Result {
    cuModuleLoadData(handle, image)
}

/// The options tune NVIDIA's assembler, or ask for its logs, which are empty.
pub unsafe fn cuModuleLoadDataEx(
    handle: Out<CUmodule>,
    image: In<c_void>,
    count: u32,
    options: In<CUjit_option>,
    values: In<*mut c_void>,
) -> Result {
    let given: Vec<_> = options.first(count as usize)?.iter().zip(values.first(count as usize)?).collect();
    let value = |option| given.iter().find(|&&(&own, _)| own == option).map(|&(_, &it)| it).filter(|it| !it.is_null());
    for (log, size) in [
        (CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES),
        (CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES),
    ] {
        if let Some(log) = value(size).and(value(log)) {
            // SAFETY: the program says that the buffer has at least one byte.
            unsafe { log.cast::<u8>().write(0) };
        }
    }
    cuModuleLoadData(handle, image)
}
