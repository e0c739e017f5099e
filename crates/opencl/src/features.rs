//! What a device offers. The language's part is the compiler's own table, so queries and macros cannot disagree.

use artifact::opencl_c::{EXTENSIONS, FEATURES};
pub use artifact::opencl_c::{OPENCL_VERSION as OPENCL, compile_request};
use opencl_sys::cl_version;

pub const fn version(major: u32, minor: u32) -> cl_version {
    major << 22 | minor << 12
}

pub const LANGUAGE_VERSIONS: [cl_version; 4] = [version(1, 0), version(1, 1), version(1, 2), version(3, 0)];

/// Extensions of the host API alone.
const API_EXTENSIONS: &[&str] = &[
    "cl_khr_icd",
    "cl_khr_create_command_queue",
    "cl_khr_extended_versioning",
    "cl_khr_priority_hints",
    "cl_khr_throttle_hints",
];

pub fn extensions() -> impl Iterator<Item = &'static str> {
    API_EXTENSIONS.iter().chain(EXTENSIONS).copied()
}

pub fn extension_version(name: &str) -> cl_version {
    if name == "cl_khr_integer_dot_product" { version(2, 0) } else { version(1, 0) }
}

pub fn language_features() -> impl Iterator<Item = &'static str> {
    FEATURES.iter().copied()
}

pub fn has(name: &str) -> bool {
    extensions().chain(language_features()).any(|listed| listed == name)
}
