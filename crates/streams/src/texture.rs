//! Texture and surface objects. A handle is the address of a descriptor in device memory, which kernels read.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use artifact::image::{AddressMode, Sampler, Texture};
use runtime::lock::Ranked;
use runtime::{Allocation, AllocationKind};

use crate::array::{ARRAYS, Format, Layout, MAX_LINEAR, MAX_SIDE, Number};
use crate::device::Device;
use crate::error::{Error, Result, valid};
use crate::{Address, rank};

static OBJECTS: Ranked<BTreeMap<Address, Object>, { rank::NAMES }> = Ranked::new(BTreeMap::new());

struct Object {
    device: &'static Device,
    /// The descriptor, and the elements that it points to.
    _memory: [Arc<Allocation>; 2],
    /// What the program said of it, in the front's own type.
    description: Box<dyn Any + Send>,
}

/// Where the elements are.
pub enum Resource {
    Array(usize),
    Linear { start: Address, format: Format, bytes: usize },
    Pitched { start: Address, format: Format, size: [usize; 2], pitch: usize },
}

pub struct Sampling {
    pub modes: [AddressMode; 3],
    pub has_normalised_coordinates: bool,
    pub is_linear: bool,
    /// Whether integers of 8 and 16 bits read as fractions of their range.
    pub reads_fractions: bool,
    pub is_srgb: bool,
    pub border: [f32; 4],
}

impl Resource {
    fn locate(self) -> Result<(Layout, Arc<Allocation>)> {
        let (address, format, [width, height], row_pitch) = match self {
            Self::Array(handle) => {
                return ARRAYS.get(handle).map(|it| (it.layout, it.allocation.clone())).or(Err(Error::InvalidValue));
            }
            Self::Linear { start, format, bytes } => {
                let width = bytes / format.element_bytes();
                valid(width <= MAX_LINEAR).map(|()| (start, format, [width, 1], width * format.element_bytes()))?
            }
            Self::Pitched { start, format, size, pitch } => {
                valid(size.iter().all(|&side| side <= MAX_SIDE)).map(|()| (start, format, size, pitch))?
            }
        };
        let layout = Layout { address, format, size: [width, height, 1], row_pitch, is_layered: false };
        let (allocation, offset) = Allocation::find(address).ok_or(Error::InvalidValue)?;
        let is_aligned = (address | row_pitch).is_multiple_of(format.element_bytes());
        valid(is_aligned && width > 0 && height > 0 && layout.row_bytes() <= row_pitch)?;
        valid(row_pitch.saturating_mul(height - 1).saturating_add(layout.row_bytes()) <= allocation.bytes() - offset)?;
        Ok((layout, allocation))
    }
}

pub fn create(resource: Resource, sampling: Sampling, description: impl Any + Send) -> Result<Address> {
    let (device, (layout, elements)) = (Device::current()?, resource.locate()?);
    let image = layout.image(sampling.reads_fractions, sampling.is_srgb)?;
    let border = sampling.border.map(|value| match layout.format.number() {
        _ if image.reads_as_float() => value.to_bits(),
        Number::Signed => value as i32 as u32,
        _ => value as u32,
    });
    // Programs get wrapping by default, and it needs normalised coordinates. Without them it means clamping.
    let normalised = sampling.has_normalised_coordinates;
    let modes =
        sampling.modes.map(|mode| if normalised || mode == AddressMode::Border { mode } else { AddressMode::Edge });
    let mut texture = Texture { image, sampler: Sampler::new(modes, normalised, sampling.is_linear), border };
    let descriptor = Allocation::new(device.core, size_of::<Texture>(), AllocationKind::Device)?;
    let address = descriptor.address();
    device.copy_now(bytemuck::bytes_of_mut(&mut texture), (descriptor.clone(), 0), true)?;
    OBJECTS
        .lock()
        .insert(address, Object { device, _memory: [descriptor, elements], description: Box::new(description) });
    Ok(address)
}

pub fn description<T: Any + Copy>(address: Address) -> Result<T> {
    OBJECTS
        .lock()
        .get(&address)
        .and_then(|object| object.description.downcast_ref().copied())
        .ok_or(Error::InvalidValue)
}

pub fn destroy(address: Address) -> Result {
    let object = OBJECTS.lock().remove(&address);
    object.map_or(valid(address == 0), |object| object.device.drain())
}

pub(crate) fn destroy_all_on(device: &Device) {
    OBJECTS.lock().retain(|_, object| object.device != device);
}
