//! Arrays, and the descriptors through which kernels sample them. An array is pitched device memory with a format.

use std::sync::Arc;

use artifact::image::{ChannelType, Image};
use runtime::{Allocation, AllocationKind};

use crate::device::Device;
use crate::error::{Error, Result, valid};
use crate::handle::Table;
use crate::memory::pitched_size;

pub static ARRAYS: Table<Arc<Array>> = Table::new();
pub static MIPMAPS: Table<Arc<Mipmap>> = Table::new();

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
            unit: 0,
        })
    }
}

/// What the last of an array's three sides counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Slices,
    Layers,
    /// The faces of one cube, or of several.
    Faces,
}

pub struct Array {
    pub device: &'static Device,
    pub allocation: Arc<Allocation>,
    pub layout: Layout,
    /// As it was asked for, with zero for an unused dimension.
    pub extent: [usize; 3],
    pub is_cubemap: bool,
    /// Whether it is a level of a mipmap, and goes only with that.
    is_level: bool,
    /// The front's own, kept to be given back.
    pub flags: u32,
}

pub struct Mipmap {
    pub device: &'static Device,
    /// The handles of its arrays, largest first.
    pub levels: Vec<usize>,
}

impl Array {
    fn new(format: Format, extent: [usize; 3], kind: Depth, flags: u32) -> Result<Self> {
        let (device, [width, height, depth]) = (Device::current()?, extent);
        let size = extent.map(|side| side.max(1));
        valid(width > 0 && size.iter().all(|&side| side <= MAX_SIDE))?;
        valid(match kind {
            Depth::Slices => height > 0 || depth == 0,
            Depth::Layers => depth > 0,
            Depth::Faces => width == height && depth > 0 && depth.is_multiple_of(6),
        })?;
        let (row_pitch, bytes) = pitched_size(width * format.element_bytes(), [size[1], size[2]])?;
        let allocation = Allocation::new(device.core, bytes, AllocationKind::Device)?;
        let layout =
            Layout { address: allocation.address(), format, size, row_pitch, is_layered: kind != Depth::Slices };
        Ok(Self { device, allocation, layout, extent, is_cubemap: kind == Depth::Faces, is_level: false, flags })
    }

    /// Returns its handle.
    pub fn create(format: Format, extent: [usize; 3], kind: Depth, flags: u32) -> Result<usize> {
        Ok(ARRAYS.insert(Arc::new(Self::new(format, extent, kind, flags)?)))
    }

    pub fn destroy(handle: usize) -> Result {
        valid(handle != 0 && !ARRAYS.get(handle)?.is_level)?;
        ARRAYS.remove(handle)?.device.drain()
    }

    /// Returns its handle. It has at least one level, and no more than halving its sides gives.
    pub fn create_mipmap(format: Format, extent: [usize; 3], kind: Depth, flags: u32, levels: u32) -> Result<usize> {
        let shrinks = |axis: usize| axis < 2 || kind == Depth::Slices;
        let longest = (0..3).filter(|&axis| shrinks(axis)).map(|axis| extent[axis]).fold(1, usize::max);
        let level = |level: u32| {
            let side =
                |axis| if shrinks(axis) { (extent[axis] >> level).max(extent[axis].min(1)) } else { extent[axis] };
            Ok(Arc::new(Self { is_level: true, ..Self::new(format, std::array::from_fn(side), kind, flags)? }))
        };
        let arrays = (0..levels.clamp(1, longest.ilog2() + 1)).map(level).collect::<Result<Vec<_>>>()?;
        let levels = arrays.into_iter().map(|array| ARRAYS.insert(array)).collect();
        Ok(MIPMAPS.insert(Arc::new(Mipmap { device: Device::current()?, levels })))
    }

    pub fn destroy_mipmap(handle: usize) -> Result {
        let mipmap = MIPMAPS.remove(handle).or(Err(Error::InvalidValue))?;
        mipmap.levels.iter().try_for_each(|&level| ARRAYS.remove(level)?.device.drain())
    }
}
