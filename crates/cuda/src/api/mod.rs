//! The calls that HIP lacks, or means otherwise. A function is `unsafe` if it follows a bare address.

mod driver;
mod entry_points;
mod graphs;
mod memory;
mod modules;
mod rtc;
mod runtime;
mod textures;

pub use driver::*;
pub use entry_points::*;
pub use graphs::*;
pub use memory::*;
pub use modules::*;
pub use rtc::*;
pub use runtime::*;
pub use textures::*;

/// What nearly every call uses.
mod prelude {
    pub use std::ffi::{CStr, c_char, c_int, c_void};

    pub use hip::calls;
    pub use hip::ffi::{In, Out, offer};
    pub use hip::sys::{self as hips, hipError_t};
    pub use streams::Error;
    pub use streams::device::Device;
    pub use streams::error::{ensure, valid};

    pub use crate::sys::*;

    pub type Result = std::result::Result<(), hipError_t>;
}
