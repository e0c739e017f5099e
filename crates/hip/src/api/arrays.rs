//! Making and destroying arrays.

use streams::array::{Array, Depth, Format, MIPMAPS, Number};

use super::prelude::*;

/// In the order of HIP's numbers.
const NUMBERS: [Number; 3] = [Number::Signed, Number::Unsigned, Number::Float];

pub(super) fn format_of(&hipChannelFormatDesc { x, y, z, w, f }: &hipChannelFormatDesc) -> Result<Format> {
    Format::new(*NUMBERS.get(f.0 as usize).ok_or(Error::InvalidValue)?, [x, y, z, w])
}

fn driver_format(format: hipArray_Format, channels: u32) -> Result<Format> {
    let (number, bits) = match format {
        HIP_AD_FORMAT_UNSIGNED_INT8 => (Number::Unsigned, 8),
        HIP_AD_FORMAT_UNSIGNED_INT16 => (Number::Unsigned, 16),
        HIP_AD_FORMAT_UNSIGNED_INT32 => (Number::Unsigned, 32),
        HIP_AD_FORMAT_SIGNED_INT8 => (Number::Signed, 8),
        HIP_AD_FORMAT_SIGNED_INT16 => (Number::Signed, 16),
        HIP_AD_FORMAT_SIGNED_INT32 => (Number::Signed, 32),
        HIP_AD_FORMAT_HALF => (Number::Float, 16),
        HIP_AD_FORMAT_FLOAT => (Number::Float, 32),
        _ => return Err(Error::InvalidValue),
    };
    valid(channels <= 4)?;
    Format::new(number, [0, 1, 2, 3].map(|channel| if channel < channels { bits } else { 0 }))
}

/// A format of the driver's kind, as the runtime's.
pub fn channel_description(format: hipArray_Format, channels: u32) -> Result<hipChannelFormatDesc> {
    driver_format(format, channels).map(describe)
}

fn describe(format: Format) -> hipChannelFormatDesc {
    let [x, y, z, w] = format.sizes();
    hipChannelFormatDesc { x, y, z, w, f: hipChannelFormatKind(format.number() as u32) }
}

fn kind_of_depth(flags: u32, depth: usize) -> Result<Depth> {
    valid(flags & !(hipArrayLayered | hipArraySurfaceLoadStore | hipArrayCubemap | hipArrayTextureGather) == 0)?;
    match (flags & hipArrayCubemap != 0, flags & hipArrayLayered != 0) {
        (true, is_layered) => valid(is_layered || depth == 6).map(|()| Depth::Faces),
        (false, true) => Ok(Depth::Layers),
        (false, false) => Ok(Depth::Slices),
    }
}

fn create(handle: Out<hipArray_t>, format: Format, extent: [usize; 3], flags: u32) -> Result {
    handle.set(Array::create(format, extent, kind_of_depth(flags, extent[2])?, flags)? as hipArray_t)
}

pub fn hipMallocArray(
    handle: Out<hipArray_t>,
    format: &hipChannelFormatDesc,
    width: usize,
    height: usize,
    flags: u32,
) -> Result {
    hipMalloc3DArray(handle, format, hipExtent { width, height, depth: 0 }, flags)
}

pub fn hipMalloc3DArray(
    handle: Out<hipArray_t>,
    format: &hipChannelFormatDesc,
    extent: hipExtent,
    flags: u32,
) -> Result {
    create(handle, format_of(format)?, [extent.width, extent.height, extent.depth], flags)
}

pub fn hipArrayCreate(handle: Out<hipArray_t>, given: &HIP_ARRAY_DESCRIPTOR) -> Result {
    create(handle, driver_format(given.Format, given.NumChannels)?, [given.Width, given.Height, 0], hipArrayDefault)
}

pub fn hipArray3DCreate(handle: Out<hipArray_t>, it: &HIP_ARRAY3D_DESCRIPTOR) -> Result {
    create(handle, driver_format(it.Format, it.NumChannels)?, [it.Width, it.Height, it.Depth], it.Flags)
}

pub fn hipFreeArray(handle: hipArray_t) -> Result {
    Array::destroy(handle as usize)
}

pub use hipFreeArray as hipArrayDestroy;

pub fn hipArrayGetInfo(
    format: Option<Out<hipChannelFormatDesc>>,
    extent: Option<Out<hipExtent>>,
    flags: Option<Out<u32>>,
    array: Arc<Array>,
) -> Result {
    let [width, height, depth] = array.extent;
    offer(extent, hipExtent { width, height, depth }).and(offer(flags, array.flags))?;
    hipGetChannelDesc(format.unwrap_or(Out::NULL), array)
}

pub fn hipGetChannelDesc(out: Out<hipChannelFormatDesc>, array: Arc<Array>) -> Result {
    out.set(describe(array.layout.format))
}

pub fn hipMallocMipmappedArray(
    handle: Out<hipMipmappedArray_t>,
    format: &hipChannelFormatDesc,
    hipExtent { width, height, depth }: hipExtent,
    levels: u32,
    flags: u32,
) -> Result {
    let (format, kind) = (format_of(format)?, kind_of_depth(flags, depth)?);
    handle.set(Array::create_mipmap(format, [width, height, depth], kind, flags, levels)? as hipMipmappedArray_t)
}

pub fn hipGetMipmappedArrayLevel(array: Out<hipArray_t>, mipmap: hipMipmappedArray_const_t, level: u32) -> Result {
    let mipmap = MIPMAPS.get(mipmap as usize).or(Err(Error::InvalidHandle))?;
    array.set(*mipmap.levels.get(level as usize).ok_or(Error::InvalidValue)? as hipArray_t)
}

pub fn hipFreeMipmappedArray(mipmap: hipMipmappedArray_t) -> Result {
    Array::destroy_mipmap(mipmap as usize)
}
