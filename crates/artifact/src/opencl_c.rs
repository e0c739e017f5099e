//! The optional parts of OpenCL C that the built-in library implements. Every front that compiles OpenCL C offers
//! exactly these, and the compiler's tests call each function that they declare.

use crate::request::{Compile, Language};

/// The version of OpenCL that programs are told of.
pub const OPENCL_VERSION: (u32, u32) = (3, 1);

/// `cl_khr_subgroups` is absent, since it also promises that sub-groups make progress independently.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_image2d_from_buffer",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
];

/// The optional features of OpenCL C 3.0.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// A request to compile `source` with the macros that describe a device.
pub fn compile_request(source: Vec<u8>, options: String) -> Compile {
    Compile {
        language: Language::OpenClC,
        source,
        headers: Vec::new(),
        options,
        features: EXTENSIONS.iter().chain(FEATURES).map(|&name| name.into()).collect(),
        defines: vec![format!("__OPENCL_VERSION__={}", OPENCL_VERSION.0 * 100 + OPENCL_VERSION.1 * 10)],
        directory: std::env::current_dir().unwrap_or_default(),
    }
}
