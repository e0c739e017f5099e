//! The last error, and errors in words.

use super::prelude::*;
use crate::error::{HISTORY, History};

/// Returns an earlier call's status without making it this call's.
fn report(read: impl FnOnce(&History) -> hipError_t) -> Result<(), hipError_t> {
    HISTORY.with(|history| {
        history.is_reporting.set(true);
        Err(read(history))
    })
}

pub fn hipGetLastError() -> Result<(), hipError_t> {
    report(|history| history.last_error.replace(hipSuccess))
}

pub fn hipPeekAtLastError() -> Result<(), hipError_t> {
    report(|history| history.last_error.get())
}

pub fn hipExtGetLastError() -> Result<(), hipError_t> {
    report(|history| history.last_status.get())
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
    name.set(error.name().ok_or(Error::InvalidValue)?.as_ptr())
}

pub fn hipDrvGetErrorString(error: hipError_t, text: Out<*const c_char>) -> Result {
    text.set(error.text().ok_or(Error::InvalidValue)?.as_ptr())
}
