//! Creating and describing images.

use std::ffi::c_void;

use artifact::signature::ImageShape;
use opencl_sys::*;

use super::buffer::{check_properties, storage};
use crate::error::{ClResult, ensure, error, unknown_query};
use crate::ffi::{Answer, Id, In, Object, Out};
use crate::objects::{Context, Format, Image, MemFlags, MemObject, SHAPES};

pub const MAX_SIDE: usize = 1 << 15;
/// For each side of a volume, and for the layers of an array.
pub const MAX_DEPTH: usize = 2048;
pub const MAX_BUFFER_PIXELS: usize = 1 << 27;

/// A `cl_image_desc`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Description {
    kind: cl_mem_object_type,
    width: usize,
    height: usize,
    depth: usize,
    layers: usize,
    pitches: [usize; 2],
    mip_levels: cl_uint,
    samples: cl_uint,
    parent: Id<MemObject>,
}

const _: () = assert!(size_of::<Description>() == size_of::<cl_image_desc>());

impl Description {
    fn plain(kind: cl_mem_object_type, [width, height, depth]: [usize; 3], pitches: [usize; 2]) -> Self {
        Self { kind, width, height, depth, layers: 0, pitches, mip_levels: 0, samples: 0, parent: Id::NULL }
    }

    /// The image's size, as [`Image::size`] has it.
    fn size(&self, shape: ImageShape) -> ClResult<[usize; 3]> {
        let (size, limits) = match shape {
            ImageShape::Line => ([self.width, 1, 1], [MAX_SIDE; 3]),
            ImageShape::LineBuffer => ([self.width, 1, 1], [MAX_BUFFER_PIXELS; 3]),
            ImageShape::LineArray => ([self.width, 1, self.layers], [MAX_SIDE, 1, MAX_DEPTH]),
            ImageShape::Plane => ([self.width, self.height, 1], [MAX_SIDE; 3]),
            ImageShape::PlaneArray => ([self.width, self.height, self.layers], [MAX_SIDE, MAX_SIDE, MAX_DEPTH]),
            ImageShape::Volume => ([self.width, self.height, self.depth], [MAX_DEPTH; 3]),
        };
        let fits = size.iter().zip(limits).all(|(size, limit)| (1..=limit).contains(size));
        ensure(fits, CL_INVALID_IMAGE_SIZE, "a side of the image is 0, or over the device's limit")?;
        Ok(size)
    }

    /// `has_layout` says whether the pixels are somewhere already, so that they may have pitches.
    fn image(&self, format: In<cl_image_format>, has_layout: bool, context: &Context) -> ClResult<Image> {
        let check = |holds, reason| ensure(holds, CL_INVALID_IMAGE_DESCRIPTOR, reason);
        let shape = SHAPES.iter().find(|(kind, _)| *kind == self.kind);
        let &(kind, shape) = shape.ok_or_else(|| error(CL_INVALID_IMAGE_DESCRIPTOR, "the type is no image's"))?;
        let format = format.read().ok_or_else(|| error(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null"))?;
        let (format, size) = (Format::parse(format, kind)?, self.size(shape)?);
        check(self.mip_levels == 0 && self.samples == 0, "images have no mipmaps and no multisampling")?;

        let (row_bytes, descriptors) =
            (size[0] * format.pixel_bytes(), context.cores.iter().map(|_| Default::default()));
        let row_pitch = if self.pitches[0] == 0 { row_bytes } else { self.pitches[0] };
        let (slice_pitch, descriptors) = (row_pitch.saturating_mul(size[1]), descriptors.collect());
        let mut image = Image { kind, shape, format, size, row_pitch, slice_pitch, descriptors };
        let given_slice_pitch = if image.has_slices() { self.pitches[1] } else { 0 };
        check(has_layout || [self.pitches[0], given_slice_pitch] == [0; 2], "pitches go with a host pointer")?;
        check(row_pitch >= row_bytes, "the row pitch is less than a row")?;
        check(row_pitch.is_multiple_of(format.pixel_bytes()), "the row pitch is not a whole number of pixels")?;
        if given_slice_pitch != 0 {
            check(given_slice_pitch >= slice_pitch, "the slice pitch is less than a slice")?;
            check(given_slice_pitch.is_multiple_of(row_pitch), "the slice pitch is not a whole number of rows")?;
            image.slice_pitch = given_slice_pitch;
        }
        Ok(image)
    }
}

/// Checks that `image` may lie in `parent`. One that is another view of an image takes that one's pitches.
fn adopt(image: &mut Image, parent: &MemObject) -> ClResult {
    let check = |holds, reason| ensure(holds, CL_INVALID_IMAGE_DESCRIPTOR, reason);
    let Some(other) = &parent.image else {
        let is_allowed = matches!(image.shape, ImageShape::Plane | ImageShape::LineBuffer);
        return check(is_allowed, "only a 2D image or a 1D image buffer can be made from a buffer");
    };
    let are_planes = image.shape == ImageShape::Plane && other.shape == ImageShape::Plane;
    check(are_planes && image.size == other.size, "only a 2D image can be made from another, of the same size")?;
    let stored = |format: Format| (format.data_type, format.pixel_bytes());
    let agree = stored(image.format) == stored(other.format);
    ensure(agree, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the formats may differ only in the order of channels")?;
    (image.row_pitch, image.slice_pitch) = (other.row_pitch, other.slice_pitch);
    Ok(())
}

fn create_described(
    context: Id<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Option<Description>,
    host: In<c_void>,
) -> ClResult<cl_mem> {
    let (context, properties) = (context.get()?, check_properties(properties)?);
    let description = description.ok_or_else(|| error(CL_INVALID_IMAGE_DESCRIPTOR, "the description is null"))?;
    let parent = (!description.parent.is_null()).then(|| description.parent.get()).transpose();
    let parent = parent.map_err(|cause| error(CL_INVALID_IMAGE_DESCRIPTOR, cause.reason))?;
    let flags = match parent {
        Some(parent) => MemFlags::parse(flags)?.inherit_from(parent.flags)?,
        None => MemFlags::parse(flags)?.or_default(),
    };
    if parent.is_none() {
        flags.check_host_pointer(host)?;
    }
    let mut image = description.image(format, parent.is_some() || !host.is_null(), context)?;
    let buffer = if let Some(parent) = parent {
        context.check_same(&parent.context)?;
        ensure(host.is_null(), CL_INVALID_HOST_PTR, "an image that is made from an object takes no host pointer")?;
        adopt(&mut image, parent)?;
        let view = parent.buffer.view(0, image.slice_pitch);
        view.map_err(|_| error(CL_INVALID_IMAGE_SIZE, "the image is larger than its buffer"))?
    } else {
        ensure(image.shape != ImageShape::LineBuffer, CL_INVALID_IMAGE_DESCRIPTOR, "the buffer is null")?;
        let bytes = image.slice_pitch.saturating_mul(image.size[2]);
        ensure(context.can_allocate(bytes), CL_INVALID_IMAGE_SIZE, "the image is over CL_DEVICE_MAX_MEM_ALLOC_SIZE")?;
        storage(context, flags, bytes, host)?
    };
    let (parent, image) = (parent.map(|parent| (parent.share(), 0)), Some(Box::new(image)));
    let (context, mapped) = (context.share(), Default::default());
    Ok(Object::create(MemObject { buffer, flags, parent, image, properties, mapped, context }))
}

pub fn create_with_properties(
    context: Id<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: In<c_void>,
) -> ClResult<cl_mem> {
    create_described(context, properties, flags, format, description.cast().read(), host)
}

pub fn create(
    context: Id<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: In<c_void>,
) -> ClResult<cl_mem> {
    create_with_properties(context, In::NULL, flags, format, description, host)
}

/// The calls of OpenCL 1.1 have no description, and blame the size instead.
fn create_undescribed(
    context: Id<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Description,
    host: In<c_void>,
) -> ClResult<cl_mem> {
    create_described(context, In::NULL, flags, format, Some(description), host).map_err(|cause| match cause.code {
        CL_INVALID_IMAGE_DESCRIPTOR => error(CL_INVALID_IMAGE_SIZE, cause.reason),
        _ => cause,
    })
}

pub fn create_2d(
    context: Id<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: In<c_void>,
) -> ClResult<cl_mem> {
    let description = Description::plain(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0]);
    create_undescribed(context, flags, format, description, host)
}

pub fn create_3d(
    context: Id<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<c_void>,
) -> ClResult<cl_mem> {
    let description = Description::plain(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row_pitch, slice_pitch]);
    create_undescribed(context, flags, format, description, host)
}

/// Every format can be read and written, in one kernel too.
pub unsafe fn get_formats(
    context: Id<Context>,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    room: cl_uint,
    formats: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> ClResult {
    context.get()?;
    MemFlags::parse(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    ensure(SHAPES.iter().any(|(known, _)| *known == kind), CL_INVALID_VALUE, "the type is no image's")?;
    ensure(formats.is_null() || room > 0, CL_INVALID_VALUE, "there is nowhere to put the answer")?;
    let describe =
        |it: Format| cl_image_format { image_channel_order: it.order, image_channel_data_type: it.data_type };
    // SAFETY: the program says how much room there is.
    unsafe { formats.write_all(room as usize, Format::all(kind).map(describe)) };
    count.write(Format::all(kind).count() as cl_uint);
    Ok(())
}

pub fn info(memory: Id<MemObject>, name: cl_image_info) -> ClResult<Answer> {
    let memory = memory.get()?;
    let image = memory.as_image()?;
    let side_if = |has: bool, side: usize| if has { image.size[side] } else { 0 }.into();
    let is_line = matches!(image.shape, ImageShape::Line | ImageShape::LineBuffer | ImageShape::LineArray);
    Ok(match name {
        CL_IMAGE_FORMAT => Answer::list([image.format.order, image.format.data_type]),
        CL_IMAGE_ELEMENT_SIZE => image.format.pixel_bytes().into(),
        CL_IMAGE_ROW_PITCH => image.row_pitch.into(),
        CL_IMAGE_SLICE_PITCH => image.stated_slice_pitch().into(),
        CL_IMAGE_WIDTH => image.size[0].into(),
        CL_IMAGE_HEIGHT => side_if(!is_line, 1),
        CL_IMAGE_DEPTH => side_if(image.shape == ImageShape::Volume, 2),
        CL_IMAGE_ARRAY_SIZE => side_if(image.is_array(), 2),
        CL_IMAGE_BUFFER => memory.parent_handle().into(),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => 0u32.into(),
        _ => return unknown_query(name),
    })
}
