//! Making and destroying arrays.

use super::prelude::*;
use crate::array::{ARRAYS, Array, Format};

fn create(handle: Out<hipArray_t>, format: Format, extent: hipExtent, flags: u32) -> Result {
    handle.set(ARRAYS.insert(Arc::new(Array::new(format, extent, flags)?)) as hipArray_t)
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
    create(handle, Format::new(*format)?, extent, flags)
}

pub fn hipArrayCreate(handle: Out<hipArray_t>, given: &HIP_ARRAY_DESCRIPTOR) -> Result {
    let extent = hipExtent { width: given.Width, height: given.Height, depth: 0 };
    create(handle, Format::of_driver(given.Format, given.NumChannels)?, extent, hipArrayDefault)
}

pub fn hipArray3DCreate(handle: Out<hipArray_t>, given: &HIP_ARRAY3D_DESCRIPTOR) -> Result {
    let extent = hipExtent { width: given.Width, height: given.Height, depth: given.Depth };
    create(handle, Format::of_driver(given.Format, given.NumChannels)?, extent, given.Flags)
}

pub fn hipFreeArray(handle: hipArray_t) -> Result {
    valid(!handle.is_null())?;
    ARRAYS.remove(handle as usize)?.device.drain()
}

pub use hipFreeArray as hipArrayDestroy;

pub fn hipArrayGetInfo(
    format: Option<Out<hipChannelFormatDesc>>,
    extent: Option<Out<hipExtent>>,
    flags: Option<Out<u32>>,
    array: Arc<Array>,
) -> Result {
    offer(format, array.layout.format.described).and(offer(extent, array.extent)).and(offer(flags, array.flags))
}

pub fn hipGetChannelDesc(format: Out<hipChannelFormatDesc>, array: Arc<Array>) -> Result {
    format.set(array.layout.format.described)
}
