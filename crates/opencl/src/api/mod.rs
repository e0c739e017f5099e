//! A plain function for each call, and one `match` for each query.
#![allow(clippy::too_many_arguments, reason = "the specification sets the arguments")]

pub mod buffer;
pub mod command_buffer;
pub mod context;
pub mod device;
pub mod event;
pub mod image;
pub mod image_transfer;
pub mod kernel;
pub mod launch;
pub mod partition;
pub mod platform;
pub mod program;
pub mod queue;
mod rect;
pub mod sampler;
pub mod svm;
pub mod transfer;

use std::ffi::c_void;

use opencl_sys::*;

use crate::error::{ClResult, ensure};
use crate::ffi::Out;

/// Checks the arguments of a call that lists handles.
fn check_listing(room: cl_uint, list: Out<*mut c_void>, count: Out<cl_uint>) -> ClResult {
    let is_useful = if list.is_null() { !count.is_null() } else { room > 0 };
    ensure(is_useful, CL_INVALID_VALUE, "there is nowhere to put the answer")
}

/// The names and values of a property list. A name may come only once.
fn pairs<T: Copy + PartialEq>(properties: &[T], code: cl_int) -> ClResult<&[[T; 2]]> {
    let (pairs, _) = properties.as_chunks::<2>();
    let repeats = pairs.iter().enumerate().any(|(index, [name, _])| pairs[..index].iter().any(|[it, _]| it == name));
    ensure(!repeats, code, "a property is given twice")?;
    Ok(pairs)
}
