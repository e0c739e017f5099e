//! Arrays, and the descriptors through which kernels sample them. An array is pitched device memory with a format.

use std::sync::Arc;

use artifact::image::{ChannelType, Image};
use runtime::{Allocation, AllocationKind};

use crate::device::Device;
use crate::error::{Error, Result, valid};
use crate::handle::Table;
use crate::memory::pitched_size;

pub static ARRAYS: Table<Arc<Array>> = Table::new();

/// The most elements along a side of an array or a pitched texture, and in a texture over linear memory.
pub const MAX_SIDE: usize = 1 << 16;
pub const MAX_LINEAR: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Number {
    Signed,
    Unsigned,
    Float,
}

/// A valid channel format: one, two or four channels of one size.
#[derive(Clone, Copy)]
pub struct Format {
    number: Number,
    bits: i32,
    channels: u8,
}

impl Format {
    /// From the bits of each channel.
    pub fn new(number: Number, sizes: [i32; 4]) -> Result<Self> {
        let candidates = [1, 2, 4].map(|channels| Self { number, bits: sizes[0], channels });
        let format = candidates.into_iter().find(|it| it.sizes() == sizes).ok_or(Error::InvalidValue)?;
        format.channel_type(false).map(|_| format)
    }

    pub fn number(self) -> Number {
        self.number
    }

    pub fn sizes(self) -> [i32; 4] {
        [0, 1, 2, 3].map(|channel| if channel < self.channels { self.bits } else { 0 })
    }

    pub fn element_bytes(self) -> usize {
        self.bits as usize / 8 * self.channels as usize
    }

    /// With `normalised`, integers of 8 and 16 bits read as fractions of their range.
    fn channel_type(self, normalised: bool) -> Result<ChannelType> {
        Ok(match (self.number, self.bits, normalised) {
            (Number::Signed, 8, true) => ChannelType::SignedFraction8,
            (Number::Signed, 16, true) => ChannelType::SignedFraction16,
            (Number::Unsigned, 8, true) => ChannelType::Fraction8,
            (Number::Unsigned, 16, true) => ChannelType::Fraction16,
            (Number::Signed, 8, _) => ChannelType::Signed8,
            (Number::Signed, 16, _) => ChannelType::Signed16,
            (Number::Signed, 32, _) => ChannelType::Signed32,
            (Number::Unsigned, 8, _) => ChannelType::Unsigned8,
            (Number::Unsigned, 16, _) => ChannelType::Unsigned16,
            (Number::Unsigned, 32, _) => ChannelType::Unsigned32,
            (Number::Float, 16, _) => ChannelType::Half,
            (Number::Float, 32, _) => ChannelType::Float,
            _ => return Err(Error::InvalidValue),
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

    pub(crate) fn image(&self, normalised: bool, is_srgb: bool) -> Result<Image> {
        let [width, height, last] = self.size.map(|side| side as u32);
        let (depth, layers) = if self.is_layered { (1, last) } else { (last, 1) };
        Ok(Image {
            data: self.address as u64,
            row_pitch: self.row_pitch as u64,
            slice_pitch: (self.row_pitch * self.size[1]) as u64,
            size: [width, height, depth],
            layers,
            channel_type: self.format.channel_type(normalised)? as u32,
            pixel_bytes: self.format.element_bytes() as u32,
            sources: Image::plain_sources(self.format.channels),
            is_srgb: is_srgb.into(),
        })
    }
}

pub struct Array {
    pub device: &'static Device,
    pub allocation: Arc<Allocation>,
    pub layout: Layout,
    /// As it was asked for, with zero for an unused dimension.
    pub extent: [usize; 3],
    /// The front's own, kept to be given back.
    pub flags: u32,
}

impl Array {
    /// Returns its handle.
    pub fn create(format: Format, extent: [usize; 3], is_layered: bool, flags: u32) -> Result<usize> {
        let (device, [width, height, depth]) = (Device::current()?, extent);
        valid(width > 0 && if is_layered { depth > 0 } else { height > 0 || depth == 0 })?;
        let size = extent.map(|side| side.max(1));
        valid(size.iter().all(|&side| side <= MAX_SIDE))?;
        let (row_pitch, bytes) = pitched_size(width * format.element_bytes(), [size[1], size[2]])?;
        let allocation = Allocation::new(device.core, bytes, AllocationKind::Device)?;
        let layout = Layout { address: allocation.address(), format, size, row_pitch, is_layered };
        Ok(ARRAYS.insert(Arc::new(Self { device, allocation, layout, extent, flags })))
    }
}
