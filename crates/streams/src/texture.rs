//! Texture and surface objects. A handle is the address of a descriptor in device memory, which kernels read.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use artifact::image::{AddressMode, Sampler, Texture};
use runtime::lock::Ranked;
use runtime::{Allocation, AllocationKind, TextureUnit, same_device};

use crate::array::{ARRAYS, Format, Layout, MAX_LINEAR, MAX_SIDE, MIPMAPS, Number};
use crate::device::Device;
use crate::error::{Error, Result, valid};
use crate::virtual_memory::{self, Access};
use crate::{Address, rank};

static OBJECTS: Ranked<BTreeMap<Address, Object>, { rank::NAMES }> = Ranked::new(BTreeMap::new());

struct Object {
    device: &'static Device,
    /// The descriptor, and the elements that it points to.
    _memory: Vec<Arc<Allocation>>,
    _units: Vec<Box<dyn TextureUnit>>,
    /// What the program said of it, in the front's own type.
    description: Box<dyn Any + Send>,
}

/// Where the elements are.
pub enum Resource {
    Array(usize),
    Mipmap(usize),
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
    pub level_bias: f32,
    /// The first and the last level that may be read.
    pub level_range: [f32; 2],
    pub blends_levels: bool,
}

/// The elements of one level.
struct Level {
    layout: Layout,
    allocation: Arc<Allocation>,
    is_cubemap: bool,
}

fn level_of(array: &usize) -> Result<Level> {
    let array = ARRAYS.get(*array).or(Err(Error::InvalidValue))?;
    Ok(Level { layout: array.layout, allocation: array.allocation.clone(), is_cubemap: array.is_cubemap })
}

impl Resource {
    fn locate(self) -> Result<Vec<Level>> {
        let (address, format, [width, height], row_pitch) = match self {
            Self::Array(handle) => return Ok(vec![level_of(&handle)?]),
            Self::Mipmap(handle) => {
                return MIPMAPS.get(handle).or(Err(Error::InvalidValue))?.levels.iter().map(level_of).collect();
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
        virtual_memory::check(address, row_pitch * (height - 1) + layout.row_bytes(), Access::Read)?;
        Ok(vec![Level { layout, allocation, is_cubemap: false }])
    }
}

impl Sampling {
    fn describe(&self, Level { layout, is_cubemap, .. }: &Level, levels: usize) -> Result<Texture> {
        let image = layout.image(self.reads_fractions, self.is_srgb)?;
        let border = self.border.map(|value| match layout.format.number() {
            _ if image.reads_as_float() => value.to_bits(),
            Number::Signed => value as i32 as u32,
            _ => value as u32,
        });
        // Programs get wrapping by default, and it needs normalised coordinates. Without them it means clamping.
        let normalised = self.has_normalised_coordinates || *is_cubemap || levels > 1;
        let keeps = |mode| !is_cubemap && (normalised || mode == AddressMode::Border);
        let modes = self.modes.map(|mode| if keeps(mode) { mode } else { AddressMode::Edge });
        Ok(Texture {
            image,
            sampler: Sampler::new(modes, normalised, self.is_linear && image.reads_as_float()),
            border,
            level_bias: self.level_bias,
            level_range: self.level_range.map(|level| level.max(0.0).min((levels - 1) as f32)),
            blends_levels: self.blends_levels.into(),
        })
    }
}

pub fn create(resource: Resource, sampling: Sampling, description: impl Any + Send) -> Result<Address> {
    let (device, levels) = (Device::current()?, resource.locate()?);
    let mut textures = levels.iter().map(|level| sampling.describe(level, levels.len())).collect::<Result<Vec<_>>>()?;
    let mut units = Vec::new();
    for (texture, Level { allocation, .. }) in textures.iter_mut().zip(&levels) {
        let is_own = allocation.kind() == AllocationKind::Device && same_device(allocation.device(), device.core);
        if let Some(unit) = is_own.then(|| device.core.texture_unit(texture)).flatten() {
            texture.image.unit = units.push_mut(unit).object();
        }
    }
    let descriptor = Allocation::new(device.core, size_of_val(&textures[..]), AllocationKind::Device)?;
    let address = descriptor.address();
    device.copy_now(bytemuck::cast_slice_mut(&mut textures), (descriptor.clone(), 0), true)?;
    let memory = levels.into_iter().map(|level| level.allocation).chain([descriptor]).collect();
    OBJECTS
        .lock()
        .insert(address, Object { device, _memory: memory, _units: units, description: Box::new(description) });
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
