//! The platform's calls.

use opencl_sys::*;

use crate::error::{ClResult, unknown_query};
use crate::features::{self, OPENCL, version};
use crate::ffi::{Answer, Id, Named, Out};
use crate::objects::Platform;

pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub fn version_text() -> String {
    format!("OpenCL {}.{} Lanewise {RELEASE}", OPENCL.0, OPENCL.1)
}

pub fn extension_names() -> Answer {
    features::extensions().collect::<Vec<_>>().join(" ").into()
}

pub fn extension_versions() -> Answer {
    Answer::list(features::extensions().map(|name| Named(name, features::extension_version(name))))
}

pub fn get_ids(room: cl_uint, platforms: Out<cl_platform_id>, count: Out<cl_uint>) -> ClResult {
    super::check_listing(room, platforms, count)?;
    platforms.write(Platform::get().handle());
    count.write(1);
    Ok(())
}

pub fn info(platform: Id<Platform>, name: cl_platform_info) -> ClResult<Answer> {
    Platform::check(platform)?;
    Ok(match name {
        CL_PLATFORM_PROFILE => "FULL_PROFILE".into(),
        CL_PLATFORM_VERSION => version_text().into(),
        CL_PLATFORM_NUMERIC_VERSION => version(OPENCL.0, OPENCL.1).into(),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => "Lanewise".into(),
        CL_PLATFORM_EXTENSIONS => extension_names(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => extension_versions(),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => 1u64.into(),
        CL_PLATFORM_ICD_SUFFIX_KHR => "LANEWISE".into(),
        _ => return unknown_query(name),
    })
}

/// Only a hint, and the compiler holds none of this process's memory.
pub fn unload_compiler() -> ClResult {
    Ok(())
}

pub fn unload_compiler_of(platform: Id<Platform>) -> ClResult {
    platform.get().and_then(|_| unload_compiler())
}
