//! The texture units. Images are pitched memory, of which they sample one plane.

use artifact::image::{AddressMode, ChannelType, SamplerBit, Texture};
use runtime::TextureUnit;

use crate::context::{Context, Unused};
use crate::driver::{Handle, PitchedResource, Status, TextureSampling};

const READS_INTEGERS: u32 = 1;
const NORMALISED_COORDINATES: u32 = 2;

/// Each channel type, with the driver's number for it and its bytes.
const FORMATS: [(ChannelType, u32, u32); 12] = [
    (ChannelType::Unsigned8, 0x1, 1),
    (ChannelType::Fraction8, 0x1, 1),
    (ChannelType::Unsigned16, 0x2, 2),
    (ChannelType::Fraction16, 0x2, 2),
    (ChannelType::Unsigned32, 0x3, 4),
    (ChannelType::Signed8, 0x8, 1),
    (ChannelType::SignedFraction8, 0x8, 1),
    (ChannelType::Signed16, 0x9, 2),
    (ChannelType::SignedFraction16, 0x9, 2),
    (ChannelType::Signed32, 0xa, 4),
    (ChannelType::Half, 0x10, 2),
    (ChannelType::Float, 0x20, 4),
];

pub struct TextureObject {
    context: &'static Context,
    handle: Handle,
}

impl TextureObject {
    /// `None` if the units would give other values than the API's, or the driver refuses the size or the alignment.
    pub fn new(context: &'static Context, Texture { image, sampler, border, .. }: &Texture) -> Option<Self> {
        let &(channel_type, format, bytes) = FORMATS.iter().find(|row| row.0 as u32 == image.channel_type)?;
        let modes = [0, 1, 1].map(|dimension| sampler.mode(dimension));
        // The units round a border's colour, and sRGB's curve, to the format.
        let is_rounded =
            modes.contains(&AddressMode::Border) && *border != [0; 4] && channel_type != ChannelType::Float;
        if image.size[2] * image.layers > 1 || is_rounded || image.is_srgb != 0 {
            return None;
        }
        let [width, height, _] = image.size.map(u64::from);
        let resource =
            PitchedResource::new(image.data, [format, image.pixel_bytes / bytes], [width, height, image.row_pitch]);
        let flag = |is_set, flag| if is_set { flag } else { 0 };
        let sampling = TextureSampling {
            modes: modes.map(|mode| match mode {
                AddressMode::Wrap => 0,
                AddressMode::Edge => 1,
                AddressMode::Mirror => 2,
                AddressMode::Border => 3,
            }),
            is_linear: sampler.has(SamplerBit::Linear).into(),
            flags: flag(!image.reads_as_float(), READS_INTEGERS)
                | flag(sampler.has(SamplerBit::Normalised), NORMALISED_COORDINATES),
            border: *border,
            ..Default::default()
        };
        let (current, mut handle) = (context.enter().ok()?, Handle::default());
        ((current.new_texture)(&mut handle, &resource, &sampling, 0) == Status::SUCCESS)
            .then(|| Self { context, handle })
    }
}

impl TextureUnit for TextureObject {
    fn object(&self) -> u64 {
        self.handle.0 as u64
    }
}

impl Drop for TextureObject {
    fn drop(&mut self) {
        self.context.destroy_later(Unused::Texture(self.handle));
    }
}
