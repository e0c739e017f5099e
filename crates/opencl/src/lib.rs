//! The OpenCL front: an installable client driver.
//!
//! `api` has a plain function for each call, which checks its arguments, translates them and calls the runtime.
//! `objects` holds what OpenCL's handles stand for. `ffi` makes the C entry points, and has the pointer handling.

mod api;
mod error;
pub mod features;
mod ffi;
mod objects;

pub use ffi::{clGetExtensionFunctionAddress, clGetPlatformInfo, clIcdGetPlatformIDsKHR};
