//! The formats of images' pixels. Every order goes with every type that the specification allows it.

use artifact::image::{ChannelType, Image};
use opencl_sys::*;
use runtime::Pattern;

use crate::error::{ClResult, ensure, error};

const ZERO: u8 = Image::ZERO;
const ONE: u8 = Image::ONE;

/// Each order, its number of channels, and the channels that give red, green, blue and alpha.
const ORDERS: [(cl_channel_order, usize, [u8; 4]); 11] = [
    (CL_R, 1, [0, ZERO, ZERO, ONE]),
    (CL_A, 1, [ZERO, ZERO, ZERO, 0]),
    (CL_RG, 2, [0, 1, ZERO, ONE]),
    (CL_RA, 2, [0, ZERO, ZERO, 1]),
    (CL_RGBA, 4, [0, 1, 2, 3]),
    (CL_BGRA, 4, [2, 1, 0, 3]),
    (CL_ARGB, 4, [1, 2, 3, 0]),
    (CL_ABGR, 4, [3, 2, 1, 0]),
    (CL_INTENSITY, 1, [0, 0, 0, 0]),
    (CL_LUMINANCE, 1, [0, 0, 0, ONE]),
    (CL_DEPTH, 1, [0, ZERO, ZERO, ONE]),
];

/// Each type, and the bytes of a channel.
const TYPES: [(cl_channel_type, usize, ChannelType); 12] = [
    (CL_SNORM_INT8, 1, ChannelType::SignedFraction8),
    (CL_SNORM_INT16, 2, ChannelType::SignedFraction16),
    (CL_UNORM_INT8, 1, ChannelType::Fraction8),
    (CL_UNORM_INT16, 2, ChannelType::Fraction16),
    (CL_SIGNED_INT8, 1, ChannelType::Signed8),
    (CL_SIGNED_INT16, 2, ChannelType::Signed16),
    (CL_SIGNED_INT32, 4, ChannelType::Signed32),
    (CL_UNSIGNED_INT8, 1, ChannelType::Unsigned8),
    (CL_UNSIGNED_INT16, 2, ChannelType::Unsigned16),
    (CL_UNSIGNED_INT32, 4, ChannelType::Unsigned32),
    (CL_HALF_FLOAT, 2, ChannelType::Half),
    (CL_FLOAT, 4, ChannelType::Float),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
    pub channel_type: ChannelType,
    pub sources: [u8; 4],
    channels: usize,
    channel_bytes: usize,
}

impl Format {
    /// The formats that an image of this kind may have.
    pub fn all(kind: cl_mem_object_type) -> impl Iterator<Item = Self> {
        let with_each_type = |(order, channels, sources)| {
            TYPES.map(|(data_type, channel_bytes, channel_type)| Self {
                order,
                data_type,
                channel_type,
                sources,
                channels,
                channel_bytes,
            })
        };
        ORDERS.into_iter().flat_map(with_each_type).filter(move |format| match format.order {
            CL_BGRA | CL_ARGB | CL_ABGR => format.channel_bytes == 1,
            CL_INTENSITY | CL_LUMINANCE => !format.is_integer(),
            CL_DEPTH => {
                matches!(format.data_type, CL_UNORM_INT16 | CL_FLOAT)
                    && matches!(kind, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY)
            }
            _ => true,
        })
    }

    pub fn parse(format: cl_image_format, kind: cl_mem_object_type) -> ClResult<Self> {
        let (order, data_type) = (format.image_channel_order, format.image_channel_data_type);
        let is_known =
            (CL_R..=CL_ABGR).contains(&order) && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&data_type);
        ensure(is_known, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the channel order or type is unknown")?;
        Self::all(kind)
            .find(|it| (it.order, it.data_type) == (order, data_type))
            .ok_or_else(|| error(CL_IMAGE_FORMAT_NOT_SUPPORTED, "clGetSupportedImageFormats does not list the format"))
    }

    fn is_integer(self) -> bool {
        (self.channel_type as u32) < ChannelType::Float as u32
    }

    pub fn pixel_bytes(self) -> usize {
        self.channels * self.channel_bytes
    }

    /// How many words a fill's colour has.
    pub fn colours(self) -> usize {
        if self.order == CL_DEPTH { 1 } else { 4 }
    }

    /// The pixel that a kernel would write for these colours, which are floats' bits or integers.
    pub fn encode(self, colours: &[u32]) -> Pattern {
        let channel = |index: usize| {
            let mut given = colours.iter().zip(self.sources);
            let word = given.find(|&(_, source)| usize::from(source) == index).map_or(0, |(&word, _)| word);
            let scaled = |largest: f32| (f32::from_bits(word) * largest).round_ties_even();
            let stored = match self.channel_type {
                ChannelType::Signed8 => (word as i32).clamp(i8::MIN.into(), i8::MAX.into()) as u32,
                ChannelType::Signed16 => (word as i32).clamp(i16::MIN.into(), i16::MAX.into()) as u32,
                ChannelType::Unsigned8 => word.min(u8::MAX.into()),
                ChannelType::Unsigned16 => word.min(u16::MAX.into()),
                ChannelType::SignedFraction8 => scaled(i8::MAX.into()) as i8 as u32,
                ChannelType::SignedFraction16 => scaled(i16::MAX.into()) as i16 as u32,
                ChannelType::Fraction8 => (scaled(u8::MAX.into()) as u8).into(),
                ChannelType::Fraction16 => (scaled(u16::MAX.into()) as u16).into(),
                ChannelType::Half => half::f16::from_f32(f32::from_bits(word)).to_bits().into(),
                _ => word,
            };
            stored.to_le_bytes().into_iter().take(self.channel_bytes)
        };
        (0..self.channels).flat_map(channel).collect()
    }
}
