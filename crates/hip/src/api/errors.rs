//! The last error, and errors in words.

use super::prelude::*;
use crate::thread::{STATE, State};

/// Returns an earlier call's status without making it this call's.
fn report(read: impl FnOnce(&State) -> hipError_t) -> Result {
    STATE.with(|state| {
        state.is_reporting.set(true);
        Err(read(state))
    })
}

pub fn hipGetLastError() -> Result {
    report(|state| state.last_error.replace(hipSuccess))
}

pub fn hipPeekAtLastError() -> Result {
    report(|state| state.last_error.get())
}

pub fn hipExtGetLastError() -> Result {
    report(|state| state.last_status.get())
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(error: hipError_t) -> *const c_char {
    error.name().unwrap_or(c"hipErrorUnknown").as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(error: hipError_t) -> *const c_char {
    error.text().unwrap_or(c"unknown error").as_ptr()
}

pub fn hipDrvGetErrorName(error: hipError_t, name: Out<*const c_char>) -> Result {
    name.set(error.name().ok_or(hipErrorInvalidValue)?.as_ptr())
}

pub fn hipDrvGetErrorString(error: hipError_t, text: Out<*const c_char>) -> Result {
    text.set(error.text().ok_or(hipErrorInvalidValue)?.as_ptr())
}
