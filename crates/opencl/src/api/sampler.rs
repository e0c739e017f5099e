//! Samplers.

use opencl_sys::*;

use crate::error::{ClResult, ensure, error, unknown_query};
use crate::ffi::{Answer, Id, In, Object};
use crate::objects::{Context, Sampler};

fn create_with(
    context: Id<Context>,
    settings: [cl_uint; 3],
    properties: &[cl_sampler_properties],
) -> ClResult<cl_sampler> {
    let (context, [normalised, addressing, filter]) = (context.get()?.share(), settings);
    let are_known = normalised <= CL_TRUE
        && (CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&addressing)
        && matches!(filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR);
    ensure(are_known, CL_INVALID_VALUE, "one of the sampler's settings is unknown")?;
    let (is_normalised, properties) = (normalised == CL_TRUE, properties.to_vec());
    Ok(Object::create(Sampler { context, is_normalised, addressing, filter, properties }))
}

pub fn create(
    context: Id<Context>,
    normalised: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> ClResult<cl_sampler> {
    create_with(context, [normalised, addressing, filter], &[])
}

pub fn create_with_properties(context: Id<Context>, properties: In<cl_sampler_properties>) -> ClResult<cl_sampler> {
    const NAMES: [cl_sampler_info; 3] =
        [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    let (properties, mut settings) = (properties.properties(), [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST]);
    for &[name, value] in super::pairs(properties, CL_INVALID_VALUE)? {
        let index = NAMES.iter().position(|&known| name == u64::from(known));
        let index = index.ok_or_else(|| error(CL_INVALID_VALUE, format!("{name:#x} is not a property of samplers")))?;
        settings[index] = value.try_into().unwrap_or(cl_uint::MAX);
    }
    create_with(context, settings, properties)
}

pub fn info(sampler: Id<Sampler>, name: cl_sampler_info) -> ClResult<Answer> {
    let sampler = sampler.get()?;
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => sampler.reference_count().into(),
        CL_SAMPLER_CONTEXT => sampler.context.handle().into(),
        CL_SAMPLER_NORMALIZED_COORDS => sampler.is_normalised.into(),
        CL_SAMPLER_ADDRESSING_MODE => sampler.addressing.into(),
        CL_SAMPLER_FILTER_MODE => sampler.filter.into(),
        CL_SAMPLER_PROPERTIES => Answer::list(sampler.properties.iter().copied()),
        _ => return unknown_query(name),
    })
}
