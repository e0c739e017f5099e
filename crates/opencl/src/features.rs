//! What a device offers. The language's part is the compiler's own table, so queries and macros cannot disagree.

use std::ffi::CStr;

use artifact::opencl_c::{EXTENSIONS, FEATURES};
pub use artifact::opencl_c::{OPENCL_VERSION as OPENCL, compile_request};
use opencl_sys::cl_version;
use runtime::DeviceRef;
use spirv::Capability;

pub const fn version(major: u32, minor: u32) -> cl_version {
    major << 22 | minor << 12
}

pub const LANGUAGE_VERSIONS: [cl_version; 5] =
    [version(1, 0), version(1, 1), version(1, 2), version(3, 0), version(3, 1)];

pub const SPIRV_EXTENSIONS: &[&CStr] = &[
    c"SPV_KHR_bit_instructions",
    c"SPV_KHR_expect_assume",
    c"SPV_KHR_integer_dot_product",
    c"SPV_KHR_linkonce_odr",
    c"SPV_KHR_no_integer_wrap_decoration",
    c"SPV_KHR_subgroup_rotate",
];

#[rustfmt::skip]
pub const SPIRV_CAPABILITIES: &[Capability] = {
    use Capability::*;
    &[
        Addresses, Linkage, Kernel, Vector16, Float16Buffer, Float16, Float64, Int8, Int16, Int64, Int64Atomics,
        GenericPointer, Groups, SubgroupDispatch, BitInstructions, ExpectAssumeKHR,
        ImageBasic, ImageReadWrite, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer,
        GroupNonUniform, GroupNonUniformVote, GroupNonUniformBallot, GroupNonUniformShuffle,
        GroupNonUniformShuffleRelative, GroupNonUniformRotateKHR,
        DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked,
    ]
};

/// Extensions that OpenCL C has no part in.
const API_EXTENSIONS: &[&str] = &[
    "cl_khr_icd",
    "cl_khr_command_buffer",
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_versioning",
    "cl_khr_il_program",
    "cl_khr_priority_hints",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_suggested_local_work_size",
    "cl_khr_throttle_hints",
];

pub fn extensions() -> impl Iterator<Item = &'static str> {
    API_EXTENSIONS.iter().chain(EXTENSIONS).copied()
}

pub fn extension_version(name: &str) -> cl_version {
    match name {
        "cl_khr_command_buffer" => version(0, 9) + 8,
        "cl_khr_integer_dot_product" => version(2, 0),
        _ => version(1, 0),
    }
}

/// Whether it has shared virtual memory, which is for devices that work in the host's.
pub fn has_svm(device: DeviceRef) -> bool {
    !device.info().has_own_memory
}

pub fn language_features() -> impl Iterator<Item = &'static str> {
    FEATURES.iter().copied()
}

pub fn has(name: &str) -> bool {
    extensions().chain(language_features()).any(|listed| listed == name)
}
