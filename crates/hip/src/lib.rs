//! The HIP runtime API and hiprtc: HIP's spelling of the `streams` crate.
//!
//! `api` holds one plain function for each C call, which checks, translates and calls down; the exported entry points
//! are generated around them (see `build.rs`). A function is `unsafe` if it follows a bare address, or is told the
//! length of an array that it writes.

#![allow(non_snake_case, non_upper_case_globals, reason = "calls and constants keep their C names")]
#![allow(clippy::too_many_arguments, reason = "the C API fixes the parameters")]

mod api;
mod error;
pub mod ffi;
pub mod properties;
mod ranges;
mod registration;
mod routines;

pub use api::{channel_description, rtc};

/// The types and constants of the public headers.
#[allow(dead_code, non_camel_case_types, unsafe_op_in_unsafe_fn, clippy::all, clippy::undocumented_unsafe_blocks)]
pub mod sys {
    include!(concat!(env!("OUT_DIR"), "/types.rs"));
}

/// Every call with C's parameters, for the entry points here and for CUDA's. Each converts its arguments on the strength
/// of the C caller's promise that they are as the header describes.
#[allow(unused_unsafe, clippy::undocumented_unsafe_blocks)]
#[allow(clippy::missing_safety_doc, clippy::needless_question_mark)]
pub mod calls {
    use capi::FromC;

    use crate::api;
    use crate::ffi::Hip;
    use crate::sys::*;

    include!(concat!(env!("OUT_DIR"), "/calls.rs"));
}

#[allow(clippy::undocumented_unsafe_blocks)]
mod entries {
    use crate::calls;
    use crate::ffi::enter;
    use crate::sys::*;

    include!(concat!(env!("OUT_DIR"), "/entries.rs"));
}
