//! Images and samplers.
//!
//! An image is a buffer of pixels in rows, so the runtime moves, copies and maps it as it does any other. A kernel gets
//! the address of a descriptor, which is a small buffer of its own for each device, since it holds the pixels' address.

use std::sync::{Arc, OnceLock};

use artifact::image::{self, AddressMode, OpenClImage};
use artifact::signature::ImageShape;
use opencl_sys::*;
use runtime::Buffer;

use super::{Context, Format, MemObject};
use crate::error::ClResult;
use crate::ffi::Shared;

pub const SHAPES: [(cl_mem_object_type, ImageShape); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageShape::Line),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageShape::LineBuffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageShape::LineArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageShape::Plane),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageShape::PlaneArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageShape::Volume),
];

pub struct Image {
    pub kind: cl_mem_object_type,
    pub shape: ImageShape,
    pub format: Format,
    /// Pixels in a row, rows in a slice, and slices or layers. Each layer of an array of lines is a slice of one row.
    pub size: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
    /// By the device's place in the context.
    pub descriptors: Box<[OnceLock<Arc<Buffer>>]>,
}

impl Image {
    pub fn is_array(&self) -> bool {
        matches!(self.shape, ImageShape::LineArray | ImageShape::PlaneArray)
    }

    pub fn has_slices(&self) -> bool {
        self.is_array() || self.shape == ImageShape::Volume
    }

    /// The slice pitch as programs are told it.
    pub fn stated_slice_pitch(&self) -> usize {
        if self.has_slices() { self.slice_pitch } else { 0 }
    }

    /// An origin or a region in the order of [`Image::size`].
    pub fn arrange(&self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        if self.shape == ImageShape::LineArray { [x, z, y] } else { [x, y, z] }
    }

    /// The descriptor for the device at this place in the context. `memory` is the object that this image is part of.
    pub fn descriptor(&self, memory: &MemObject, device: usize) -> ClResult<Arc<Buffer>> {
        if let Some(descriptor) = self.descriptors[device].get() {
            return Ok(descriptor.clone());
        }
        let (core, format, [width, height, slices]) =
            (memory.context.cores[device], self.format, self.size.map(|size| size as u32));
        let (depth, layers) = if self.is_array() { (1, slices) } else { (slices, 1) };
        let image = image::Image {
            data: memory.buffer.address_on(Some(core))? as u64,
            row_pitch: self.row_pitch as u64,
            slice_pitch: self.slice_pitch as u64,
            size: [width, height, depth],
            layers,
            channel_type: format.channel_type as u32,
            pixel_bytes: format.pixel_bytes() as u32,
            sources: format.sources,
            is_srgb: 0,
            unit: 0,
        };
        let bilinear = image::Texture { image, sampler: image::Sampler::BILINEAR, ..bytemuck::Zeroable::zeroed() };
        let unit =
            (self.shape == ImageShape::Plane && image.reads_as_float()).then(|| core.texture_unit(&bilinear)).flatten();
        let image = image::Image { unit: unit.as_ref().map_or(0, |unit| unit.object()), ..image };
        let described = OpenClImage { image, channel_order: format.order, channel_data_type: format.data_type };
        let descriptor = Buffer::from_bytes(bytemuck::bytes_of(&described), &[core])?;
        if let Some(unit) = unit {
            descriptor.on_release(move || drop(unit));
        }
        Ok(self.descriptors[device].get_or_init(|| descriptor).clone())
    }

    pub fn format_bits(&self) -> u64 {
        let (format, pixel_bytes) = (self.format, self.format.pixel_bytes() as u16);
        bytemuck::cast(image::Format { channel_type: format.channel_type as u16, pixel_bytes, sources: format.sources })
    }
}

pub struct Sampler {
    pub context: Shared<Context>,
    pub is_normalised: bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
    /// As the program gave them.
    pub properties: Vec<cl_sampler_properties>,
}

impl Sampler {
    /// What a kernel is passed.
    pub fn bits(&self) -> u64 {
        let mode = match self.addressing {
            CL_ADDRESS_CLAMP => AddressMode::Border,
            CL_ADDRESS_REPEAT => AddressMode::Wrap,
            CL_ADDRESS_MIRRORED_REPEAT => AddressMode::Mirror,
            _ => AddressMode::Edge,
        };
        image::Sampler::new([mode; 3], self.is_normalised, self.filter == CL_FILTER_LINEAR).0
    }
}
