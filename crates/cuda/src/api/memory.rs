//! The driver's copies, and its questions and hints about pointers.

use streams::memory::Block;

use super::prelude::*;

pub unsafe fn cuMemcpy(to: CUdeviceptr, from: CUdeviceptr, bytes: usize) -> Result {
    // SAFETY: the addresses are the program's.
    unsafe { calls::hipMemcpy(to as _, from as _, bytes, hips::hipMemcpyDefault) }
}

pub unsafe fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) -> Result {
    // SAFETY: the addresses are the program's.
    unsafe { calls::hipMemcpyAsync(to as _, from as _, bytes, hips::hipMemcpyDefault, stream.cast()) }
}

fn ordinal(context: CUcontext) -> streams::Result<c_int> {
    Ok(hip::ffi::device_of(context.cast())?.ordinal as c_int)
}

pub unsafe fn cuMemcpyPeer(
    to: CUdeviceptr,
    target: CUcontext,
    from: CUdeviceptr,
    source: CUcontext,
    bytes: usize,
) -> Result {
    // SAFETY: the addresses are the program's.
    unsafe { calls::hipMemcpyPeer(to as _, ordinal(target)?, from as _, ordinal(source)?, bytes) }
}

pub unsafe fn cuMemcpyPeerAsync(
    to: CUdeviceptr,
    target: CUcontext,
    from: CUdeviceptr,
    source: CUcontext,
    bytes: usize,
    stream: CUstream,
) -> Result {
    // SAFETY: the addresses are the program's.
    unsafe { calls::hipMemcpyPeerAsync(to as _, ordinal(target)?, from as _, ordinal(source)?, bytes, stream.cast()) }
}

fn memory_type(given: CUmemorytype) -> hips::hipMemoryType {
    match given {
        CU_MEMORYTYPE_HOST => hips::hipMemoryTypeHost,
        CU_MEMORYTYPE_DEVICE | CU_MEMORYTYPE_UNIFIED => hips::hipMemoryTypeDevice,
        CU_MEMORYTYPE_ARRAY => hips::hipMemoryTypeArray,
        _ => hips::hipMemoryTypeUnregistered,
    }
}

/// HIP's description of a copy, from the fields that both of CUDA's have and those that follow.
macro_rules! copy_of {
    ($it:ident; $($rest:tt)*) => {
        hips::HIP_MEMCPY3D {
            srcXInBytes: $it.srcXInBytes,
            srcY: $it.srcY,
            srcMemoryType: memory_type($it.srcMemoryType),
            srcHost: $it.srcHost,
            srcDevice: $it.srcDevice as _,
            srcArray: $it.srcArray.cast(),
            srcPitch: $it.srcPitch,
            dstXInBytes: $it.dstXInBytes,
            dstY: $it.dstY,
            dstMemoryType: memory_type($it.dstMemoryType),
            dstHost: $it.dstHost,
            dstDevice: $it.dstDevice as _,
            dstArray: $it.dstArray.cast(),
            dstPitch: $it.dstPitch,
            WidthInBytes: $it.WidthInBytes,
            Height: $it.Height,
            $($rest)*,
            ..Default::default()
        }
    };
}

fn flat_copy(it: &CUDA_MEMCPY2D) -> hips::HIP_MEMCPY3D {
    copy_of!(it; Depth: 1)
}

pub(super) fn deep_copy(it: &CUDA_MEMCPY3D) -> hips::HIP_MEMCPY3D {
    copy_of!(it; srcZ: it.srcZ, srcHeight: it.srcHeight, dstZ: it.dstZ, dstHeight: it.dstHeight, Depth: it.Depth)
}

pub unsafe fn cuMemcpy2D(copy: &CUDA_MEMCPY2D) -> Result {
    // SAFETY: the addresses are the program's.
    unsafe { calls::hipDrvMemcpy3D(&flat_copy(copy)) }
}

pub unsafe fn cuMemcpy2DUnaligned(copy: &CUDA_MEMCPY2D) -> Result {
    // SAFETY: the addresses are the program's.
    unsafe { cuMemcpy2D(copy) }
}

pub unsafe fn cuMemcpy2DAsync(copy: &CUDA_MEMCPY2D, stream: CUstream) -> Result {
    // SAFETY: the addresses are the program's.
    unsafe { calls::hipDrvMemcpy3DAsync(&flat_copy(copy), stream.cast()) }
}

pub unsafe fn cuMemcpy3D(copy: &CUDA_MEMCPY3D) -> Result {
    // SAFETY: the addresses are the program's.
    unsafe { calls::hipDrvMemcpy3D(&deep_copy(copy)) }
}

pub unsafe fn cuMemcpy3DAsync(copy: &CUDA_MEMCPY3D, stream: CUstream) -> Result {
    // SAFETY: the addresses are the program's.
    unsafe { calls::hipDrvMemcpy3DAsync(&deep_copy(copy), stream.cast()) }
}

/// Managed memory counts as the device's.
pub unsafe fn cuPointerGetAttribute(
    value: *mut c_void,
    attribute: CUpointer_attribute,
    pointer: CUdeviceptr,
) -> Result {
    // SAFETY: the program has made room for the attribute, which has the same type in both APIs.
    unsafe {
        calls::hipPointerGetAttribute(value, hips::hipPointer_attribute(attribute.0), pointer as _)?;
        let is_managed =
            Block::find(pointer as usize).is_some_and(|it| it.allocation.kind() == runtime::AllocationKind::Managed);
        if attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && is_managed {
            value.cast::<CUmemorytype>().write_unaligned(CU_MEMORYTYPE_DEVICE);
        }
    }
    Ok(())
}

/// An address that is not the driver's, and a host address of device memory, give zeros and no error.
pub unsafe fn cuPointerGetAttributes(
    count: u32,
    attributes: In<CUpointer_attribute>,
    values: In<*mut c_void>,
    pointer: CUdeviceptr,
) -> Result {
    for (&attribute, &value) in attributes.first(count as usize)?.iter().zip(values.first(count as usize)?) {
        let bytes = match attribute {
            CU_POINTER_ATTRIBUTE_IS_MANAGED | CU_POINTER_ATTRIBUTE_MAPPED => size_of::<bool>(),
            CU_POINTER_ATTRIBUTE_MEMORY_TYPE | CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL => size_of::<u32>(),
            CU_POINTER_ATTRIBUTE_CONTEXT
            | CU_POINTER_ATTRIBUTE_DEVICE_POINTER
            | CU_POINTER_ATTRIBUTE_HOST_POINTER
            | CU_POINTER_ATTRIBUTE_BUFFER_ID
            | CU_POINTER_ATTRIBUTE_RANGE_START_ADDR
            | CU_POINTER_ATTRIBUTE_RANGE_SIZE => size_of::<u64>(),
            _ => return Err(Error::InvalidValue.into()),
        };
        valid(!value.is_null())?;
        // SAFETY: the program has made room for the attribute.
        unsafe {
            if cuPointerGetAttribute(value, attribute, pointer).is_err() {
                value.cast::<u8>().write_bytes(0, bytes);
            }
        }
    }
    Ok(())
}

/// The device of a hint, or the number that stands for the host.
fn hinted(location: CUmemLocation) -> c_int {
    if location.type_ == CU_MEM_LOCATION_TYPE_DEVICE { location.id } else { hips::hipCpuDeviceId }
}

pub fn cuMemAdvise_v2(pointer: CUdeviceptr, bytes: usize, advice: CUmem_advise, location: CUmemLocation) -> Result {
    // SAFETY: the address is only looked up.
    unsafe { calls::hipMemAdvise(pointer as _, bytes, hips::hipMemoryAdvise(advice.0), hinted(location)) }
}

pub fn cuMemPrefetchAsync_v2(
    pointer: CUdeviceptr,
    bytes: usize,
    to: CUmemLocation,
    flags: u32,
    on: CUstream,
) -> Result {
    valid(flags == 0)?;
    // SAFETY: the address and the handle are only looked up.
    unsafe { calls::hipMemPrefetchAsync(pointer as _, bytes, hinted(to), on.cast()) }
}
