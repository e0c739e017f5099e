//! Texture and surface objects.

use artifact::image::AddressMode;
use streams::texture::{self, Resource, Sampling, destroy};

use super::arrays::format_of;
use super::prelude::*;

/// What the program said, kept to be handed back.
#[derive(Clone, Copy)]
struct Description(hipResourceDesc, hipTextureDesc);

// SAFETY: its pointers are never followed, so they are only numbers.
unsafe impl Send for Description {}

fn resource_of(resource: &hipResourceDesc) -> Result<Resource> {
    // SAFETY: the members are plain data, and `resType` says which the program has set. A mipmap's is as an array's.
    let (array, linear, it) = unsafe { (&resource.res.array, &resource.res.linear, &resource.res.pitch2D) };
    Ok(match resource.resType {
        hipResourceTypeArray => Resource::Array(array.array as usize),
        hipResourceTypeLinear => {
            Resource::Linear { start: linear.devPtr as _, format: format_of(&linear.desc)?, bytes: linear.sizeInBytes }
        }
        hipResourceTypePitch2D => {
            let (start, format) = (it.devPtr as Address, format_of(&it.desc)?);
            Resource::Pitched { start, format, size: [it.width, it.height], pitch: it.pitchInBytes }
        }
        hipResourceTypeMipmappedArray => Resource::Mipmap(array.array as usize),
        _ => return Err(Error::InvalidValue),
    })
}

fn create(resource: &hipResourceDesc, given: &hipTextureDesc) -> Result<Address> {
    /// In the order of HIP's numbers.
    const MODES: [AddressMode; 4] = [AddressMode::Wrap, AddressMode::Edge, AddressMode::Mirror, AddressMode::Border];
    valid(given.addressMode.iter().all(|mode| mode.0 <= hipAddressModeBorder.0))?;
    valid(given.filterMode.0 <= hipFilterModeLinear.0 && given.readMode.0 <= hipReadModeNormalizedFloat.0)?;
    let sampling = Sampling {
        modes: given.addressMode.map(|mode| MODES[mode.0 as usize]),
        has_normalised_coordinates: given.normalizedCoords != 0,
        is_linear: given.filterMode == hipFilterModeLinear,
        reads_fractions: given.readMode == hipReadModeNormalizedFloat,
        is_srgb: given.sRGB != 0,
        border: given.borderColor,
        level_bias: given.mipmapLevelBias,
        level_range: [given.minMipmapLevelClamp, given.maxMipmapLevelClamp],
        blends_levels: given.mipmapFilterMode == hipFilterModeLinear,
    };
    texture::create(resource_of(resource)?, sampling, Description(*resource, *given))
}

pub fn hipCreateTextureObject(
    handle: Out<hipTextureObject_t>,
    resource: &hipResourceDesc,
    sampling: &hipTextureDesc,
    view: *const hipResourceViewDesc,
) -> Result {
    ensure(view.is_null(), Error::NotSupported)?;
    handle.set(create(resource, sampling)? as hipTextureObject_t)
}

pub fn hipDestroyTextureObject(texture: hipTextureObject_t) -> Result {
    destroy(texture as Address)
}

pub fn hipGetTextureObjectResourceDesc(resource: Out<hipResourceDesc>, texture: hipTextureObject_t) -> Result {
    resource.set(texture::description::<Description>(texture as Address)?.0)
}

pub fn hipGetTextureObjectTextureDesc(sampling: Out<hipTextureDesc>, texture: hipTextureObject_t) -> Result {
    sampling.set(texture::description::<Description>(texture as Address)?.1)
}

pub fn hipCreateSurfaceObject(handle: Out<hipSurfaceObject_t>, resource: &hipResourceDesc) -> Result {
    valid(resource.resType == hipResourceTypeArray)?;
    handle.set(create(resource, &hipTextureDesc::default())? as hipSurfaceObject_t)
}

pub fn hipDestroySurfaceObject(surface: hipSurfaceObject_t) -> Result {
    destroy(surface as Address)
}
