//! The calls that HIP lacks, or means otherwise. A function is `unsafe` if it follows a bare address.

mod driver;
mod rtc;
mod runtime;

pub use driver::*;
pub use rtc::*;
pub use runtime::*;

/// What nearly every call uses.
mod prelude {
    pub use std::ffi::{CStr, c_char, c_int, c_void};

    pub use hip::calls;
    pub use hip::ffi::{In, Out};
    pub use hip::sys::{self as hips, hipError_t};
    pub use streams::Error;
    pub use streams::device::Device;
    pub use streams::error::valid;

    pub use crate::sys::*;

    pub type Result = std::result::Result<(), hipError_t>;
}
