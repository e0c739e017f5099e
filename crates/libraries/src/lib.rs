//! `liblanewise_libraries.so`: cuBLAS, cuBLASLt, cuFFT, cuRAND, cuSOLVER and cuSPARSE, and the same calls under HIP's names.
//!
//! On a CPU a call checks its arguments and enqueues a routine: host code, cut into tasks for the runtime's pool. On a
//! GPU it goes to NVIDIA's library (see `vendor`). Each C call has one plain function here, around which its entry
//! point is generated (see `build`).
//!
//! # Safety
//! A call's function is `unsafe` if it follows the program's pointers. They must be as the call's documentation says,
//! until its work has run. Each routine's tasks write disjoint elements.

#![allow(non_snake_case, non_upper_case_globals, reason = "calls and constants keep their C names")]
#![allow(clippy::too_many_arguments, reason = "the C API fixes the parameters")]

mod arguments;
mod blas;
mod direct;
mod error;
mod fft;
mod handle;
mod host;
mod job;
mod lt;
mod matrix;
mod mixed;
mod number;
mod packed;
mod product;
mod rand;
mod scratch;
mod solver;
mod sparse;
mod tuning;
mod vector;
mod vendor;

#[allow(dead_code, non_camel_case_types, clippy::all)]
mod sys {
    include!(concat!(env!("OUT_DIR"), "/types.rs"));
}

#[allow(unused_unsafe, clippy::undocumented_unsafe_blocks)]
mod entries {
    use std::mem::transmute;

    use capi::FromC;
    use half::f16;

    use crate::arguments::Libraries;
    use crate::error::*;
    use crate::lt::Description;
    use crate::number::{C32, C64};
    use crate::sys::*;
    use crate::{blas, fft, host, lt, rand, solver, sparse, vendor};

    include!(concat!(env!("OUT_DIR"), "/entries.rs"));
}
