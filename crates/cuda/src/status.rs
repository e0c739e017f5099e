//! CUDA's error codes. HIP's have the same numbers, though the driver API lacks some. Only the runtime API keeps a
//! thread's last error.

use std::cell::Cell;
use std::ffi::CStr;

use hip::ffi::Status;
use hip::sys::{self as hips, hipError_t, hiprtcResult};
use runtime::observer;

use crate::sys::*;

// Neither has a destructor, so that calls from destructors still work.
thread_local! {
    pub static LAST_ERROR: Cell<cudaError> = const { Cell::new(cudaSuccess) };
    /// Whether the call in progress is reporting an earlier failure, and has none of its own.
    pub static IS_REPORTING: Cell<bool> = const { Cell::new(false) };
}

pub fn name_in<S: PartialEq>(names: &[(S, &'static CStr)], status: S) -> Option<&'static CStr> {
    names.iter().find(|(code, _)| *code == status).map(|(_, name)| *name)
}

/// A code that Lanewise never returns is described by its name.
pub fn text(code: u32, name: &'static CStr) -> &'static CStr {
    hipError_t(code).text().filter(|&text| Some(text) != hipError_t(code).name()).unwrap_or(name)
}

fn log(call: &str, code: u32, name: Option<&'static CStr>) {
    let is_chance = [hips::hipErrorOutOfMemory, hips::hipErrorNotSupported, hips::hipErrorPeerAccessAlreadyEnabled];
    let name = name.unwrap_or_default();
    let text = text(code, name).to_string_lossy();
    observer::failed(call, name.to_string_lossy(), &text, !is_chance.contains(&hipError_t(code)));
}

impl From<hipError_t> for cudaError {
    fn from(status: hipError_t) -> Self {
        Self(status.0)
    }
}

impl Status for cudaError {
    const SUCCESS: Self = cudaSuccess;
    const PANIC: Self = cudaErrorUnknown;

    fn remember(self, call: &str) {
        if !IS_REPORTING.replace(false) && self != cudaSuccess && self != cudaErrorNotReady {
            LAST_ERROR.set(self);
            log(call, self.0, name_in(Self::NAMES, self));
        }
    }
}

impl From<hipError_t> for CUresult {
    fn from(status: hipError_t) -> Self {
        name_in(Self::NAMES, Self(status.0)).map_or(CUDA_ERROR_INVALID_VALUE, |_| Self(status.0))
    }
}

impl Status for CUresult {
    const SUCCESS: Self = CUDA_SUCCESS;
    const PANIC: Self = CUDA_ERROR_UNKNOWN;

    fn remember(self, call: &str) {
        if self != CUDA_SUCCESS && self != CUDA_ERROR_NOT_READY {
            log(call, self.0, name_in(Self::NAMES, self));
        }
    }
}

impl From<hiprtcResult> for nvrtcResult {
    fn from(status: hiprtcResult) -> Self {
        Self(status.0)
    }
}

impl Status for nvrtcResult {
    const SUCCESS: Self = NVRTC_SUCCESS;
    const PANIC: Self = NVRTC_ERROR_INTERNAL_ERROR;
}
