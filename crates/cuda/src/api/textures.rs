//! The driver's mipmaps, textures and surfaces, whose descriptions differ from the runtime's.

use hip::channel_description;

use super::prelude::*;

fn format_of(format: CUarray_format, channels: u32) -> streams::Result<hips::hipChannelFormatDesc> {
    channel_description(hips::hipArray_Format(format.0), channels)
}

pub unsafe fn cuMipmappedArrayCreate(
    handle: *mut CUmipmappedArray,
    it: &CUDA_ARRAY3D_DESCRIPTOR,
    levels: u32,
) -> Result {
    let extent = hips::hipExtent { width: it.Width, height: it.Height, depth: it.Depth };
    // SAFETY: the answer goes where the program asks.
    unsafe {
        calls::hipMallocMipmappedArray(handle.cast(), &format_of(it.Format, it.NumChannels)?, extent, levels, it.Flags)
    }
}

fn resource_of(given: &CUDA_RESOURCE_DESC) -> streams::Result<hips::hipResourceDesc> {
    let mut resource = hips::hipResourceDesc { resType: hips::hipResourceType(given.resType.0), ..Default::default() };
    // SAFETY: the members are plain data, and `resType` says which the program has set. A mipmap's is as an array's.
    let (array, linear, pitched) = unsafe { (&given.res.array, &given.res.linear, &given.res.pitch2D) };
    let to = &mut resource.res;
    match given.resType {
        CU_RESOURCE_TYPE_LINEAR => {
            to.linear.devPtr = linear.devPtr as _;
            to.linear.desc = format_of(linear.format, linear.numChannels)?;
            to.linear.sizeInBytes = linear.sizeInBytes;
        }
        CU_RESOURCE_TYPE_PITCH2D => {
            to.pitch2D.devPtr = pitched.devPtr as _;
            to.pitch2D.desc = format_of(pitched.format, pitched.numChannels)?;
            to.pitch2D.width = pitched.width;
            to.pitch2D.height = pitched.height;
            to.pitch2D.pitchInBytes = pitched.pitchInBytes;
        }
        _ => to.array.array = array.hArray.cast(),
    }
    Ok(resource)
}

pub unsafe fn cuTexObjectCreate(
    handle: *mut CUtexObject,
    resource: &CUDA_RESOURCE_DESC,
    given: &CUDA_TEXTURE_DESC,
    view: *const CUDA_RESOURCE_VIEW_DESC,
) -> Result {
    let has = |flag| given.flags & flag != 0;
    let sampling = hips::hipTextureDesc {
        addressMode: given.addressMode.map(|mode| hips::hipTextureAddressMode(mode.0)),
        filterMode: hips::hipTextureFilterMode(given.filterMode.0),
        readMode: hips::hipTextureReadMode((!has(CU_TRSF_READ_AS_INTEGER)).into()),
        sRGB: has(CU_TRSF_SRGB).into(),
        borderColor: given.borderColor,
        normalizedCoords: has(CU_TRSF_NORMALIZED_COORDINATES).into(),
        maxAnisotropy: given.maxAnisotropy,
        mipmapFilterMode: hips::hipTextureFilterMode(given.mipmapFilterMode.0),
        mipmapLevelBias: given.mipmapLevelBias,
        minMipmapLevelClamp: given.minMipmapLevelClamp,
        maxMipmapLevelClamp: given.maxMipmapLevelClamp,
    };
    // SAFETY: the answer goes where the program asks, and the view is only compared with null.
    unsafe { calls::hipCreateTextureObject(handle.cast(), &resource_of(resource)?, &sampling, view.cast()) }
}

pub unsafe fn cuSurfObjectCreate(handle: *mut CUsurfObject, resource: &CUDA_RESOURCE_DESC) -> Result {
    // SAFETY: the answer goes where the program asks.
    unsafe { calls::hipCreateSurfaceObject(handle.cast(), &resource_of(resource)?) }
}
