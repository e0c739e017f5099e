//! The one table of what a device offers. The info queries and the compiler's macros both come from it.

use artifact::request::{Compile, Language};
use opencl_sys::cl_version;

pub const fn version(major: u32, minor: u32) -> cl_version {
    major << 22 | minor << 12
}

pub const OPENCL: (u32, u32) = (3, 0);
pub const LANGUAGE_VERSIONS: [cl_version; 4] = [version(1, 0), version(1, 1), version(1, 2), version(3, 0)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// An extension of the host API alone.
    Api,
    /// An extension that OpenCL C has a macro for.
    Language,
    /// An optional feature of OpenCL C 3.0.
    Feature,
}

const TABLE: &[(Scope, &[&str])] = &[
    (
        Scope::Api,
        &[
            "cl_khr_icd",
            "cl_khr_create_command_queue",
            "cl_khr_extended_versioning",
            "cl_khr_priority_hints",
            "cl_khr_throttle_hints",
        ],
    ),
    (
        Scope::Language,
        &[
            "cl_khr_byte_addressable_store",
            "cl_khr_fp64",
            "cl_khr_global_int32_base_atomics",
            "cl_khr_global_int32_extended_atomics",
            "cl_khr_local_int32_base_atomics",
            "cl_khr_local_int32_extended_atomics",
            "cl_khr_int64_base_atomics",
            "cl_khr_int64_extended_atomics",
            "cl_khr_subgroup_ballot",
            "cl_khr_subgroup_shuffle",
            "cl_khr_subgroup_shuffle_relative",
        ],
    ),
    (
        Scope::Feature,
        &[
            "__opencl_c_atomic_order_acq_rel",
            "__opencl_c_atomic_order_seq_cst",
            "__opencl_c_atomic_scope_device",
            "__opencl_c_fp64",
            "__opencl_c_generic_address_space",
            "__opencl_c_int64",
            "__opencl_c_program_scope_global_variables",
            "__opencl_c_subgroups",
        ],
    ),
];

fn names(wanted: impl Fn(Scope) -> bool) -> impl Iterator<Item = &'static str> {
    TABLE.iter().filter(move |(scope, _)| wanted(*scope)).flat_map(|(_, names)| names.iter().copied())
}

pub fn extensions() -> impl Iterator<Item = &'static str> {
    names(|scope| scope != Scope::Feature)
}

pub fn language_features() -> impl Iterator<Item = &'static str> {
    names(|scope| scope == Scope::Feature)
}

pub fn has(name: &str) -> bool {
    names(|_| true).any(|listed| listed == name)
}

/// A request to compile `source` with the macros that describe the device.
pub fn compile_request(source: Vec<u8>, options: String) -> Compile {
    Compile {
        language: Language::OpenClC,
        source,
        headers: Vec::new(),
        options,
        features: names(|scope| scope != Scope::Api).map(String::from).collect(),
        defines: vec![format!("__OPENCL_VERSION__={}", OPENCL.0 * 100 + OPENCL.1 * 10)],
        directory: std::env::current_dir().unwrap_or_default(),
    }
}
