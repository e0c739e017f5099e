//! The OpenCL front: an installable client driver.
//!
//! `api` has a plain function for each call, which checks its arguments, translates them and calls the runtime.
//! `objects` holds what OpenCL's handles stand for. `ffi` has handles and pointers, and `dispatch` the C entry points.

mod api;
mod dispatch;
mod error;
pub mod features;
mod ffi;
mod objects;

pub use dispatch::{clGetExtensionFunctionAddress, clGetPlatformInfo, clIcdGetPlatformIDsKHR};
