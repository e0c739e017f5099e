//! Texture and surface objects. A handle is the address of a descriptor in device memory, which kernels read.

use std::collections::BTreeMap;
use std::sync::Mutex;

use artifact::image::{AddressMode, Sampler, Texture};
use runtime::{Allocation, AllocationKind};

use super::prelude::*;
use crate::array::{Array, Format, Layout, MAX_LINEAR, MAX_SIDE};
use crate::ffi::Kept;

static OBJECTS: Mutex<BTreeMap<Address, Object>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
struct Object {
    device: &'static Device,
    /// The descriptor, and the elements that it points to.
    _memory: [Arc<Allocation>; 2],
    described: Kept<(hipResourceDesc, hipTextureDesc)>,
}

pub(super) fn destroy_all_on(device: &Device) {
    lock(&OBJECTS).retain(|_, object| object.device != device);
}

fn layout_of(resource: &hipResourceDesc) -> Result<(Layout, Arc<Allocation>)> {
    let flat = |start: *mut c_void, format, [width, height]: [usize; 2], row_pitch| {
        let layout =
            Layout { address: start as Address, format, size: [width, height, 1], row_pitch, is_layered: false };
        let (allocation, offset) = Allocation::find(layout.address).ok_or(hipErrorInvalidValue)?;
        let is_aligned = (layout.address | row_pitch).is_multiple_of(format.element_bytes());
        valid(is_aligned && width > 0 && height > 0 && layout.row_bytes() <= row_pitch)?;
        valid(row_pitch.saturating_mul(height - 1).saturating_add(layout.row_bytes()) <= allocation.bytes() - offset)?;
        Ok((layout, allocation))
    };
    // SAFETY: the members are plain data, and `resType` says which the program has set.
    match (resource.resType, unsafe { (&resource.res.array, &resource.res.linear, &resource.res.pitch2D) }) {
        (hipResourceTypeArray, (it, ..)) => {
            let array = Array::find(it.array).map_err(|_| hipErrorInvalidValue)?;
            Ok((array.layout, array.allocation.clone()))
        }
        (hipResourceTypeLinear, (_, it, _)) => {
            let format = Format::new(it.desc)?;
            let width = it.sizeInBytes / format.element_bytes();
            valid(width <= MAX_LINEAR)?;
            flat(it.devPtr, format, [width, 1], width * format.element_bytes())
        }
        (hipResourceTypePitch2D, (.., it)) => {
            valid(it.width.max(it.height) <= MAX_SIDE)?;
            flat(it.devPtr, Format::new(it.desc)?, [it.width, it.height], it.pitchInBytes)
        }
        (hipResourceTypeMipmappedArray, _) => Err(hipErrorNotSupported),
        _ => Err(hipErrorInvalidValue),
    }
}

fn sampler_of(sampling: &hipTextureDesc) -> Result<Sampler> {
    let normalised = sampling.normalizedCoords != 0;
    valid(sampling.addressMode.iter().all(|mode| mode.0 <= hipAddressModeBorder.0))?;
    valid(sampling.filterMode.0 <= hipFilterModeLinear.0 && sampling.readMode.0 <= hipReadModeNormalizedFloat.0)?;
    // Wrapping is the zero value, and needs normalised coordinates. Without them it means clamping.
    let modes = sampling.addressMode.map(|mode| match mode {
        hipAddressModeWrap if normalised => AddressMode::Wrap,
        hipAddressModeMirror if normalised => AddressMode::Mirror,
        hipAddressModeBorder => AddressMode::Border,
        _ => AddressMode::Edge,
    });
    Ok(Sampler::new(modes, normalised, sampling.filterMode == hipFilterModeLinear))
}

fn create(resource: &hipResourceDesc, sampling: &hipTextureDesc) -> Result<Address> {
    let (device, (layout, elements)) = (Device::current()?, layout_of(resource)?);
    let image = layout.image(sampling.readMode == hipReadModeNormalizedFloat, sampling.sRGB != 0)?;
    let border = sampling.borderColor.map(|value| match layout.format.described.f {
        _ if image.reads_as_float() => value.to_bits(),
        hipChannelFormatKindSigned => value as i32 as u32,
        _ => value as u32,
    });
    let mut texture = Texture { image, sampler: sampler_of(sampling)?, border };
    let descriptor = Allocation::new(device.core, size_of::<Texture>(), AllocationKind::Device)?;
    let address = descriptor.address();
    device.copy_now(bytemuck::bytes_of_mut(&mut texture), address, true)?;
    let object = Object { device, _memory: [descriptor, elements], described: Kept((*resource, *sampling)) };
    lock(&OBJECTS).insert(address, object);
    Ok(address)
}

fn destroy(address: Address) -> Result {
    let object = lock(&OBJECTS).remove(&address);
    object.map_or(valid(address == 0), |object| object.device.drain())
}

fn described(texture: hipTextureObject_t) -> Result<(hipResourceDesc, hipTextureDesc)> {
    Ok(lock(&OBJECTS).get(&(texture as Address)).ok_or(hipErrorInvalidValue)?.described.0)
}

pub fn hipCreateTextureObject(
    handle: Out<hipTextureObject_t>,
    resource: &hipResourceDesc,
    sampling: &hipTextureDesc,
    view: *const hipResourceViewDesc,
) -> Result {
    ensure(view.is_null(), hipErrorNotSupported)?;
    handle.set(create(resource, sampling)? as hipTextureObject_t)
}

pub fn hipDestroyTextureObject(texture: hipTextureObject_t) -> Result {
    destroy(texture as Address)
}

pub fn hipGetTextureObjectResourceDesc(resource: Out<hipResourceDesc>, texture: hipTextureObject_t) -> Result {
    resource.set(described(texture)?.0)
}

pub fn hipGetTextureObjectTextureDesc(sampling: Out<hipTextureDesc>, texture: hipTextureObject_t) -> Result {
    sampling.set(described(texture)?.1)
}

pub fn hipCreateSurfaceObject(handle: Out<hipSurfaceObject_t>, resource: &hipResourceDesc) -> Result {
    valid(resource.resType == hipResourceTypeArray)?;
    handle.set(create(resource, &hipTextureDesc::default())? as hipSurfaceObject_t)
}

pub fn hipDestroySurfaceObject(surface: hipSurfaceObject_t) -> Result {
    destroy(surface as Address)
}
