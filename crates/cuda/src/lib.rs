//! CUDA's runtime API, its driver API and NVRTC.
//!
//! HIP took its calls from CUDA, so most are HIP's under another name, and `build/spelling.rs` is the table of those
//! names. `api` holds the calls whose meaning differs, and `status` the error codes and their rules.

#![allow(non_snake_case, non_upper_case_globals, reason = "calls and constants keep their C names")]
#![allow(clippy::too_many_arguments, reason = "the C API fixes the parameters")]

mod api;
mod status;

/// Each header's name and text, apart from the device library's.
pub static HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

/// Tells the back end for NVIDIA's GPUs that a `libcuda.so.1` is this library.
#[unsafe(no_mangle)]
extern "C" fn lanewise_stands_in() {}

/// The types and constants of the public headers.
#[allow(dead_code, non_camel_case_types, unsafe_op_in_unsafe_fn, unused_imports)]
#[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
mod sys {
    include!(concat!(env!("OUT_DIR"), "/types.rs"));
}

/// Each passes its arguments on with the C caller's promise that they are as the header describes. A type that is
/// transmuted is a handle, a number, or a struct that is generated from HIP's.
#[allow(
    unused_unsafe,
    unnecessary_transmutes,
    integer_to_ptr_transmutes,
    clippy::all,
    clippy::undocumented_unsafe_blocks
)]
mod entries {
    use std::ffi::c_void;
    use std::mem::transmute;

    use capi::FromC;
    use hip::ffi::{Hip, guard};

    use crate::api;
    use crate::sys::*;

    include!(concat!(env!("OUT_DIR"), "/entries.rs"));
}
