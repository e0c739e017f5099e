//! How images, textures and surfaces are described to kernels. The built-in library's `image.h` mirrors these.
//!
//! A program only passes a descriptor's address around, so the layouts are not part of the portable module.

use bytemuck::{Pod, Zeroable};

/// How the channels of a pixel are stored.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelType {
    Signed8,
    Signed16,
    Signed32,
    Unsigned8,
    Unsigned16,
    Unsigned32,
    /// This and all below read as floats.
    Float,
    Half,
    /// Integers that read as -1 to 1.
    SignedFraction8,
    SignedFraction16,
    /// Integers that read as 0 to 1.
    Fraction8,
    Fraction16,
    /// Three fractions in one word, the first in the highest bits.
    Packed565,
    Packed555,
    Packed101010,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Image {
    pub data: u64,
    pub row_pitch: u64,
    /// From one slice, or one layer, to the next.
    pub slice_pitch: u64,
    /// 1 in an unused dimension.
    pub size: [u32; 3],
    /// 1 unless it is an array of images, in which case it has no depth.
    pub layers: u32,
    /// A [`ChannelType`].
    pub channel_type: u32,
    pub pixel_bytes: u32,
    /// For red, green, blue and alpha: the stored channel that gives it, or [`Image::ZERO`] or [`Image::ONE`].
    pub sources: [u8; 4],
    /// 1 if the colours are stored on the sRGB curve.
    pub is_srgb: u32,
}

impl Image {
    pub const ZERO: u8 = 4;
    pub const ONE: u8 = 5;

    /// The `sources` of a pixel that stores the first `channels` colours in their order.
    pub fn plain_sources(channels: u8) -> [u8; 4] {
        [0, 1, 2, 3].map(|colour| if colour < channels { colour } else { Self::ZERO + u8::from(colour == 3) })
    }

    pub fn reads_as_float(&self) -> bool {
        self.channel_type >= ChannelType::Float as u32
    }
}

/// The fields of an [`Image`] that say how a pixel is stored. As a `u64`, like a [`Sampler`]'s bits, it is something
/// that code can be specialised on.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Format {
    pub channel_type: u16,
    pub pixel_bytes: u16,
    pub sources: [u8; 4],
}

/// What a coordinate outside the image reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    /// The nearest pixel.
    Edge,
    Border,
    /// This and the next need normalised coordinates.
    Wrap,
    Mirror,
}

/// Two bits of [`AddressMode`] for each dimension, then whether coordinates run from 0 to 1, then whether to filter.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Sampler(pub u64);

impl Sampler {
    pub fn new([x, y, z]: [AddressMode; 3], normalised: bool, linear: bool) -> Self {
        Self(x as u64 | (y as u64) << 2 | (z as u64) << 4 | u64::from(normalised) << 6 | u64::from(linear) << 7)
    }
}

/// An image with its own sampler.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Texture {
    pub image: Image,
    pub sampler: Sampler,
    /// Floats' bits if the image reads as floats, and integers otherwise.
    pub border: [u32; 4],
}

/// An image with its format as OpenCL numbers it, which kernels can ask for.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct OpenClImage {
    pub image: Image,
    pub channel_order: u32,
    pub channel_data_type: u32,
}
