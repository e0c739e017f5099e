//! Sampled surfaces. A kernel gets the descriptor that HIP's texture objects use, so both languages share one sampler.

use std::ops::RangeBounds;
use std::sync::{Arc, Mutex};

use artifact::image::{AddressMode, ChannelType, Image, Sampler, Texture};
use runtime::threads::lock;

use crate::element::bytes_of;
use crate::{Buffer2d, Device, Element, Error, Pitched, Result, View, ViewMut};

/// What a [`Surface`] may hold: an `f32` or an integer of up to 32 bits, or an array of two or four of them.
pub trait Pixel: Element {
    #[doc(hidden)]
    const FORMAT: Format;
}

/// Other crates cannot name this, and so cannot describe a pixel wrongly.
pub struct Format {
    channels: u8,
    raw: ChannelType,
    /// As it reads unless [`Sampling::raw_integers`] is set.
    scaled: ChannelType,
}

macro_rules! pixels {
    ($($channel:ty => $raw:ident $scaled:ident),*) => {$(
        pixels!(@one $channel, 1, $raw $scaled);
        pixels!(@one [$channel; 2], 2, $raw $scaled);
        pixels!(@one [$channel; 4], 4, $raw $scaled);
    )*};
    (@one $pixel:ty, $channels:literal, $raw:ident $scaled:ident) => {
        impl Pixel for $pixel {
            const FORMAT: Format = Format { channels: $channels, raw: ChannelType::$raw, scaled: ChannelType::$scaled };
        }
    };
}
pixels!(u8 => Unsigned8 Fraction8, u16 => Unsigned16 Fraction16, u32 => Unsigned32 Unsigned32, f32 => Float Float);
pixels!(i8 => Signed8 SignedFraction8, i16 => Signed16 SignedFraction16, i32 => Signed32 Signed32);

/// What a sample between the centres of pixels reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    /// The pixel that it falls in.
    #[default]
    Nearest,
    /// The four around it, weighted by nearness.
    Linear,
}

/// What a sample outside the surface reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Edge {
    /// The nearest pixel.
    #[default]
    Clamp,
    /// Zero in every channel.
    Zero,
    /// The surface, repeated. It needs normalised coordinates.
    Wrap,
    /// The surface, reflected at each edge. It needs normalised coordinates.
    Mirror,
}

/// How kernels sample a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampling {
    /// What lies between pixels.
    pub filter: Filter,
    /// What lies outside.
    pub edge: Edge,
    /// Whether coordinates run from 0 to 1, rather than count pixels, whose centres are at halves.
    pub normalised: bool,
    /// Whether 8- and 16-bit channels read as integers, as 32-bit ones do, rather than as floats of up to 1.
    pub raw_integers: bool,
}

/// A picture that kernels sample as [`Sampled`](crate::Sampled), or read and write by pixel as
/// [`Writable`](crate::Writable). In copies and fills it is like a [`Buffer2d`].
///
/// HIP kernels take a `hipTextureObject_t` or a `hipSurfaceObject_t`. OpenCL C kernels include this header:
///
/// ```c
#[doc = include_str!("../kernel/surface.h")]
/// ```
///
/// ```
/// use lanewise::{Buffer, Device, Filter, InOut, Program, Sampled, Sampling, Surface};
///
/// let stream = Device::default().default_stream();
/// let program = Program::from_opencl(stream.device(), "
///     #include <lanewise/surface.h>
///     kernel void middle(sampled_t picture, global float *out) {
///         *out = sample_float(picture, (float2)(1, 1)).x;
///     }")?;
/// let middle = program.kernel::<(Sampled<f32>, InOut<f32>)>("middle")?;
///
/// let smooth = Sampling { filter: Filter::Linear, ..Default::default() };
/// let mut picture = Surface::zeroed(stream.device(), "pictures", 2, 2, smooth)?;
/// stream.copy(&[1.0, 2.0, 3.0, 4.0], &mut picture)?;
/// let mut out = Buffer::zeroed(stream.device(), "results", 1)?;
/// // SAFETY: one item writes one element.
/// unsafe { stream.launch(&middle, 1, (&picture, &mut out)) }?;
/// assert_eq!(stream.to_vec(&out)?, [2.5]);
/// # Ok::<(), lanewise::Error>(())
/// ```
pub struct Surface<P> {
    pub(crate) pixels: Buffer2d<P>,
    sampling: Sampling,
    /// Complete but for the pixels' address.
    texture: Texture,
    /// One for each device that has used the surface, since the address differs.
    descriptors: Mutex<Vec<(Device, Arc<runtime::Buffer>)>>,
}

impl<P: Pixel> Surface<P> {
    /// The most pixels in a row or a column.
    pub const MAX_SIDE: usize = 1 << 20;

    /// `height` rows of `width` zero pixels, counted under the name `pool`.
    pub fn zeroed(device: Device, pool: &str, width: usize, height: usize, sampling: Sampling) -> Result<Self> {
        let Format { channels, raw, scaled } = P::FORMAT;
        let channel_type = if sampling.raw_integers { raw } else { scaled } as u32;
        let is_linear = sampling.filter == Filter::Linear;
        let ensure = |holds: bool, advice| if holds { Ok(()) } else { Err(Error::Surface(advice)) };
        ensure([width, height].iter().all(|side| (1..=Self::MAX_SIDE).contains(side)), "a side has 1 to 2^20 pixels")?;
        ensure(!is_linear || channel_type >= ChannelType::Float as u32, "integers need `Filter::Nearest`")?;
        let mode = match sampling.edge {
            Edge::Clamp => AddressMode::Edge,
            Edge::Zero => AddressMode::Border,
            Edge::Wrap => AddressMode::Wrap,
            Edge::Mirror => AddressMode::Mirror,
        };
        let repeats = matches!(sampling.edge, Edge::Wrap | Edge::Mirror);
        ensure(sampling.normalised || !repeats, "to wrap or mirror, set `normalised`")?;

        let pixels = Buffer2d::zeroed(device, pool, width, height)?;
        let row_pitch = (pixels.pitch() * bytes_of::<P>()) as u64;
        let image = Image {
            data: 0,
            row_pitch,
            slice_pitch: row_pitch * height as u64,
            size: [width as u32, height as u32, 1],
            layers: 1,
            channel_type,
            pixel_bytes: bytes_of::<P>() as u32,
            sources: Image::plain_sources(channels),
            is_srgb: 0,
            unit: 0,
        };
        let texture = Texture {
            image,
            sampler: Sampler::new([mode; 3], sampling.normalised, is_linear),
            ..bytemuck::Zeroable::zeroed()
        };
        Ok(Self { pixels, sampling, texture, descriptors: Mutex::default() })
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.pixels.width()
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.pixels.height()
    }

    /// How kernels sample it.
    pub fn sampling(&self) -> Sampling {
        self.sampling
    }

    /// The device that it was made for.
    pub fn device(&self) -> Device {
        self.pixels.device()
    }

    /// A rectangle, for commands to read.
    pub fn region(
        &self,
        columns: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
    ) -> Result<Pitched<View<'_, P>>> {
        self.pixels.region(columns, rows)
    }

    /// A rectangle, for commands to write.
    pub fn region_mut(
        &mut self,
        columns: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
    ) -> Result<Pitched<ViewMut<'_, P>>> {
        self.pixels.region_mut(columns, rows)
    }

    pub(crate) fn descriptor_on(&self, device: Device) -> Result<Arc<runtime::Buffer>> {
        let mut descriptors = lock(&self.descriptors);
        if let Some((_, descriptor)) = descriptors.iter().find(|(owner, _)| *owner == device) {
            return Ok(descriptor.clone());
        }
        let mut texture = self.texture;
        texture.image.data = self.pixels.buffer.block.address_on(device)? as u64;
        let descriptor = runtime::Buffer::from_bytes(bytemuck::bytes_of(&texture), &[device.0])?;
        descriptors.push((device, descriptor.clone()));
        Ok(descriptor)
    }
}

impl<P: Pixel> std::fmt::Debug for Surface<P> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_tuple("Surface").field(&self.pixels).field(&self.sampling).finish()
    }
}
