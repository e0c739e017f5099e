//! Arrays, and the descriptors through which kernels sample them. An array is pitched device memory with a format.

use std::sync::Arc;

use artifact::image::{ChannelType, Image};
use runtime::{Allocation, AllocationKind};

use crate::device::Device;
use crate::error::{Result, ensure, valid};
use crate::handle::{Table, from_handle};
use crate::memory::pitched_size;
use crate::sys::*;

pub static ARRAYS: Table<Arc<Array>> = Table::new();
from_handle!(Arc<Array>, ARRAYS, hipErrorInvalidHandle, hipArray_t, hipArray_const_t);

/// The most elements along a side of an array or a pitched texture, and in a texture over linear memory.
pub const MAX_SIDE: usize = 1 << 16;
pub const MAX_LINEAR: usize = 1 << 30;

/// A valid channel format: one, two or four channels of one size.
#[derive(Clone, Copy)]
pub struct Format {
    pub described: hipChannelFormatDesc,
    channels: u32,
}

impl Format {
    pub fn new(described: hipChannelFormatDesc) -> Result<Self> {
        let hipChannelFormatDesc { x, y, z, w, .. } = described;
        let channels = [1, 2, 4]
            .into_iter()
            .find(|&count| (1..4).zip([y, z, w]).all(|(i, bits)| bits == x * i32::from(i < count)));
        let format = Self { described, channels: channels.ok_or(hipErrorInvalidValue)? };
        format.channel_type(false).map(|_| format)
    }

    pub fn of_driver(format: hipArray_Format, channels: u32) -> Result<Self> {
        let (f, bits) = match format {
            HIP_AD_FORMAT_UNSIGNED_INT8 => (hipChannelFormatKindUnsigned, 8),
            HIP_AD_FORMAT_UNSIGNED_INT16 => (hipChannelFormatKindUnsigned, 16),
            HIP_AD_FORMAT_UNSIGNED_INT32 => (hipChannelFormatKindUnsigned, 32),
            HIP_AD_FORMAT_SIGNED_INT8 => (hipChannelFormatKindSigned, 8),
            HIP_AD_FORMAT_SIGNED_INT16 => (hipChannelFormatKindSigned, 16),
            HIP_AD_FORMAT_SIGNED_INT32 => (hipChannelFormatKindSigned, 32),
            HIP_AD_FORMAT_HALF => (hipChannelFormatKindFloat, 16),
            HIP_AD_FORMAT_FLOAT => (hipChannelFormatKindFloat, 32),
            _ => return Err(hipErrorInvalidValue),
        };
        valid(channels <= 4)?;
        let [x, y, z, w] = std::array::from_fn(|i| if i < channels as usize { bits } else { 0 });
        Self::new(hipChannelFormatDesc { x, y, z, w, f })
    }

    pub fn element_bytes(self) -> usize {
        self.described.x as usize / 8 * self.channels as usize
    }

    /// With `normalised`, integers of 8 and 16 bits read as fractions of their range.
    fn channel_type(self, normalised: bool) -> Result<ChannelType> {
        Ok(match (self.described.f, self.described.x, normalised) {
            (hipChannelFormatKindSigned, 8, true) => ChannelType::SignedFraction8,
            (hipChannelFormatKindSigned, 16, true) => ChannelType::SignedFraction16,
            (hipChannelFormatKindUnsigned, 8, true) => ChannelType::Fraction8,
            (hipChannelFormatKindUnsigned, 16, true) => ChannelType::Fraction16,
            (hipChannelFormatKindSigned, 8, _) => ChannelType::Signed8,
            (hipChannelFormatKindSigned, 16, _) => ChannelType::Signed16,
            (hipChannelFormatKindSigned, 32, _) => ChannelType::Signed32,
            (hipChannelFormatKindUnsigned, 8, _) => ChannelType::Unsigned8,
            (hipChannelFormatKindUnsigned, 16, _) => ChannelType::Unsigned16,
            (hipChannelFormatKindUnsigned, 32, _) => ChannelType::Unsigned32,
            (hipChannelFormatKindFloat, 16, _) => ChannelType::Half,
            (hipChannelFormatKindFloat, 32, _) => ChannelType::Float,
            _ => return Err(hipErrorInvalidValue),
        })
    }
}

/// Elements in device memory: an array's, or the program's own.
#[derive(Clone, Copy)]
pub struct Layout {
    pub address: usize,
    pub format: Format,
    /// Each at least 1. If `is_layered`, the last counts layers.
    pub size: [usize; 3],
    pub row_pitch: usize,
    pub is_layered: bool,
}

impl Layout {
    pub fn row_bytes(&self) -> usize {
        self.size[0] * self.format.element_bytes()
    }

    pub fn image(&self, normalised: bool, is_srgb: bool) -> Result<Image> {
        let [width, height, last] = self.size.map(|side| side as u32);
        let (depth, layers) = if self.is_layered { (1, last) } else { (last, 1) };
        let channels = self.format.channels;
        let absent = [Image::ZERO, Image::ZERO, Image::ZERO, Image::ONE];
        Ok(Image {
            data: self.address as u64,
            row_pitch: self.row_pitch as u64,
            slice_pitch: (self.row_pitch * self.size[1]) as u64,
            size: [width, height, depth],
            layers,
            channel_type: self.format.channel_type(normalised)? as u32,
            pixel_bytes: self.format.element_bytes() as u32,
            sources: std::array::from_fn(|i| if (i as u32) < channels { i as u8 } else { absent[i] }),
            is_srgb: is_srgb.into(),
        })
    }
}

pub struct Array {
    pub device: &'static Device,
    pub allocation: Arc<Allocation>,
    pub layout: Layout,
    /// As it was asked for, with zero for an unused dimension.
    pub extent: hipExtent,
    pub flags: u32,
}

impl Array {
    pub fn new(format: Format, extent: hipExtent, flags: u32) -> Result<Self> {
        let (device, hipExtent { width, height, depth }) = (Device::current()?, extent);
        let is_layered = flags & hipArrayLayered != 0;
        ensure(flags & hipArrayCubemap == 0, hipErrorNotSupported)?;
        valid(flags & !(hipArrayLayered | hipArraySurfaceLoadStore | hipArrayTextureGather) == 0)?;
        valid(width > 0 && if is_layered { depth > 0 } else { height > 0 || depth == 0 })?;
        let size = [width, height, depth].map(|side| side.max(1));
        valid(size.iter().all(|&side| side <= MAX_SIDE))?;
        let (row_pitch, bytes) = pitched_size(width * format.element_bytes(), [size[1], size[2]])?;
        let allocation = Allocation::new(device.core, bytes, AllocationKind::Device)?;
        let layout = Layout { address: allocation.address(), format, size, row_pitch, is_layered };
        Ok(Self { device, allocation, layout, extent, flags })
    }

    pub fn find(handle: hipArray_t) -> Result<Arc<Self>> {
        ARRAYS.get(handle as usize).map_err(|_| hipErrorInvalidHandle)
    }
}
