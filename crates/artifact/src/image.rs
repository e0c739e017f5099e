//! How images, textures and surfaces are described to kernels.
//!
//! The built-in library is compiled with the same declarations in C. A program only passes a descriptor's address
//! around, so the layouts are not part of the portable module.

use bytemuck::{Pod, Zeroable};

macro_rules! c_field {
    ($name:ident [$type:ident; $length:literal]) => { stringify!($type $name[$length];) };
    ($name:ident $type:ident) => { stringify!($type $name;) };
}

/// Declares types for Rust, and in [`C_DECLARATIONS`] for C.
macro_rules! shared_with_c {
    (
        { $($(#[$e:meta])* enum $enum:ident { $($(#[$v:meta])* $variant:ident $(= $value:literal)?,)* })* }
        { $($(#[$s:meta])* struct $struct:ident { $($(#[$f:meta])* $field:ident: $type:tt,)* })* }
    ) => {
        $($(#[$e])* #[repr(u32)] #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $enum { $($(#[$v])* $variant $(= $value)?,)* })*
        $($(#[$s])* #[repr(C)] #[derive(Clone, Copy, Debug, Pod, Zeroable)]
        pub struct $struct { $($(#[$f])* pub $field: $type,)* })*

        pub const C_DECLARATIONS: &str = concat!(
            "typedef uchar u8; typedef uint u32; typedef float f32; typedef ulong u64, Sampler;\n",
            $(stringify!(typedef enum { $($variant $(= $value)?),* } $enum;), "\n",)*
            $("typedef struct {", $(c_field!($field $type),)* "} ", stringify!($struct), ";\n",)*
        );
    };
}

shared_with_c! {
    {
        /// How the channels of a pixel are stored.
        enum ChannelType {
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
        }

        /// What a coordinate outside the image reads.
        enum AddressMode {
            /// The nearest pixel.
            Edge,
            Border,
            /// This and the next need normalised coordinates.
            Wrap,
            Mirror,
        }

        /// The place of each flag in a [`Sampler`].
        enum SamplerBit { Normalised = 6, Linear = 7, }

        /// What gives a colour if no stored channel does.
        enum Constant { Zero = 4, One = 5, }
    }
    {
        struct Image {
            data: u64,
            row_pitch: u64,
            /// From one slice, or one layer, to the next.
            slice_pitch: u64,
            /// 1 in an unused dimension.
            size: [u32; 3],
            /// 1 unless it is an array of images, in which case it has no depth.
            layers: u32,
            /// A [`ChannelType`].
            channel_type: u32,
            pixel_bytes: u32,
            /// For red, green, blue and alpha: the stored channel that gives it, or [`Image::ZERO`] or [`Image::ONE`].
            sources: [u8; 4],
            /// 1 if the colours are stored on the sRGB curve.
            is_srgb: u32,
            /// The object through which a GPU's texture unit samples it, or 0. A [`Texture`]'s has its sampler, and an
            /// [`OpenClImage`]'s has [`Sampler::BILINEAR`].
            unit: u64,
        }

        /// An image with its own sampler.
        struct Texture {
            image: Image,
            sampler: Sampler,
            /// Floats' bits if the image reads as floats, and integers otherwise.
            border: [u32; 4],
            /// These choose among the levels of a mipmap, whose descriptors follow each other.
            level_bias: f32,
            level_range: [f32; 2],
            blends_levels: u32,
        }

        /// An image with its format as OpenCL numbers it, which kernels can ask for.
        struct OpenClImage {
            image: Image,
            channel_order: u32,
            channel_data_type: u32,
        }
    }
}

impl Image {
    pub const ZERO: u8 = Constant::Zero as u8;
    pub const ONE: u8 = Constant::One as u8;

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

/// Two bits of [`AddressMode`] for each dimension, then whether coordinates run from 0 to 1, then whether to filter.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Sampler(pub u64);

impl Sampler {
    /// Filters between pixels, which coordinates count, and repeats the edge.
    pub const BILINEAR: Self = Self(1 << SamplerBit::Linear as u32);

    pub fn new([x, y, z]: [AddressMode; 3], normalised: bool, linear: bool) -> Self {
        let flags =
            u64::from(normalised) << SamplerBit::Normalised as u32 | u64::from(linear) << SamplerBit::Linear as u32;
        Self(x as u64 | (y as u64) << 2 | (z as u64) << 4 | flags)
    }

    pub fn mode(self, dimension: usize) -> AddressMode {
        use AddressMode::*;
        [Edge, Border, Wrap, Mirror][(self.0 >> (2 * dimension) & 3) as usize]
    }

    pub fn has(self, flag: SamplerBit) -> bool {
        self.0 >> flag as u32 & 1 == 1
    }
}
