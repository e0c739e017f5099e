//! Reading, writing, copying, filling and mapping images, each as a box of bytes in the image's buffer.

use std::ffi::c_void;

use opencl_sys::*;
use runtime::{Command, Extent, Place};

use super::rect::{Rect, triple};
use super::transfer::{copy_between, host_memory, map_box};
use crate::error::{ClResult, ensure, error};
use crate::ffi::{Id, In, Out};
use crate::objects::{Image, MemObject, Order};

/// Some of an image's pixels.
struct Region<'a> {
    memory: &'a MemObject,
    image: &'a Image,
    rect: Rect,
    extent: Extent,
}

impl Region<'_> {
    fn new(order: &Order, memory: Id<MemObject>, origin: In<usize>, region: In<usize>) -> ClResult<Self> {
        let memory = order.memory(memory)?;
        let image = memory.as_image()?;
        let (origin, region) = (image.arrange(triple(origin)?), image.arrange(triple(region)?));
        let fits = (0..3).all(|d| region[d] > 0 && origin[d].saturating_add(region[d]) <= image.size[d]);
        ensure(fits, CL_INVALID_VALUE, "the region is empty, or is not inside the image")?;
        let (&Image { row_pitch, slice_pitch, .. }, pixel) = (image, image.format.pixel_bytes());
        let offset = origin[0] * pixel + origin[1] * row_pitch + origin[2] * slice_pitch;
        let extent = Extent { row_bytes: region[0] * pixel, rows: region[1], slices: region[2] };
        Ok(Self { memory, image, rect: Rect { offset, row_pitch, slice_pitch }, extent })
    }

    fn place(&self) -> Place {
        self.rect.place(self.memory.at(self.rect.offset))
    }

    fn place_in_host(&self, host: In<c_void>, row_pitch: usize, slice_pitch: usize) -> ClResult<Place> {
        let pitches = [row_pitch, if self.image.has_slices() { slice_pitch } else { 0 }];
        Ok(Rect::at([0; 3], pitches, self.extent)?.place(host_memory(host, 0)?))
    }

    /// The same pixels, with no gaps, in a buffer.
    fn packed_in<'a>(&self, order: &Order, buffer: Id<MemObject>, offset: usize) -> ClResult<(&'a MemObject, Rect)> {
        let buffer = order.buffer(buffer)?;
        let is_own = self.image.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER && self.memory.parent_handle() == buffer.handle();
        ensure(!is_own, CL_INVALID_MEM_OBJECT, "the image was made from this buffer")?;
        Ok((buffer, Rect::at([offset, 0, 0], [0; 2], self.extent)?))
    }
}

pub fn read(
    order: Order,
    image: Id<MemObject>,
    blocks: cl_bool,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<c_void>,
) -> ClResult {
    let region = Region::new(&order, image, origin, region)?;
    region.memory.flags.check_host_reads()?;
    let (from, to) = (region.place(), region.place_in_host(host, row_pitch, slice_pitch)?);
    order.blocking(blocks).enqueue(CL_COMMAND_READ_IMAGE, Command::Copy { from, to, extent: region.extent })
}

pub fn write(
    order: Order,
    image: Id<MemObject>,
    blocks: cl_bool,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<c_void>,
) -> ClResult {
    let region = Region::new(&order, image, origin, region)?;
    region.memory.flags.check_host_writes()?;
    let (from, to) = (region.place_in_host(host, row_pitch, slice_pitch)?, region.place());
    order.blocking(blocks).enqueue(CL_COMMAND_WRITE_IMAGE, Command::Copy { from, to, extent: region.extent })
}

pub fn copy(
    order: Order,
    from: Id<MemObject>,
    to: Id<MemObject>,
    from_origin: In<usize>,
    to_origin: In<usize>,
    region: In<usize>,
) -> ClResult {
    let agree = order.memory(from)?.as_image()?.format == order.memory(to)?.as_image()?.format;
    ensure(agree, CL_IMAGE_FORMAT_MISMATCH, "the images' formats differ")?;
    let mut sides = [Region::new(&order, from, from_origin, region)?, Region::new(&order, to, to_origin, region)?];
    // Between an array of lines and another shape, the region's second number counts layers here and rows there.
    let extent = sides[usize::from(sides[0].extent.rows < sides[1].extent.rows)].extent;
    for side in sides.iter_mut().filter(|side| side.extent != extent) {
        side.rect.row_pitch = side.rect.slice_pitch;
    }
    let [from, to] = sides.map(|side| (side.memory, side.rect));
    copy_between(order, CL_COMMAND_COPY_IMAGE, from, to, extent)
}

pub fn copy_to_buffer(
    order: Order,
    image: Id<MemObject>,
    buffer: Id<MemObject>,
    origin: In<usize>,
    region: In<usize>,
    offset: usize,
) -> ClResult {
    let from = Region::new(&order, image, origin, region)?;
    let to = from.packed_in(&order, buffer, offset)?;
    copy_between(order, CL_COMMAND_COPY_IMAGE_TO_BUFFER, (from.memory, from.rect), to, from.extent)
}

pub fn copy_from_buffer(
    order: Order,
    buffer: Id<MemObject>,
    image: Id<MemObject>,
    offset: usize,
    origin: In<usize>,
    region: In<usize>,
) -> ClResult {
    let to = Region::new(&order, image, origin, region)?;
    let from = to.packed_in(&order, buffer, offset)?;
    copy_between(order, CL_COMMAND_COPY_BUFFER_TO_IMAGE, from, (to.memory, to.rect), to.extent)
}

pub fn fill(order: Order, image: Id<MemObject>, colour: In<c_void>, origin: In<usize>, region: In<usize>) -> ClResult {
    let region = Region::new(&order, image, origin, region)?;
    let format = region.image.format;
    let colours = colour.cast::<[u8; 4]>().slice(format.colours());
    let colours = colours.ok_or_else(|| error(CL_INVALID_VALUE, "the colour is null"))?;
    let pattern = format.encode(&colours.iter().copied().map(u32::from_ne_bytes).collect::<Vec<_>>());
    order.enqueue(CL_COMMAND_FILL_IMAGE, Command::Fill { to: region.place(), extent: region.extent, pattern })
}

pub fn map(
    order: Order,
    image: Id<MemObject>,
    blocks: cl_bool,
    flags: cl_map_flags,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
) -> ClResult<*mut c_void> {
    let Region { memory, image, rect, extent } = Region::new(&order, image, origin, region)?;
    let has_room = !(row_pitch.is_null() || image.has_slices() && slice_pitch.is_null());
    ensure(has_room, CL_INVALID_VALUE, "there is nowhere to put a pitch")?;
    row_pitch.write(image.row_pitch);
    slice_pitch.write(image.stated_slice_pitch());
    map_box(order.blocking(blocks), CL_COMMAND_MAP_IMAGE, (memory, rect), extent, flags)
}
