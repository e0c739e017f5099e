//! What OpenCL's handles stand for.

mod context;
mod kernel;
mod memory;
mod program;
mod queue;

pub use context::{Context, Device, Platform};
pub use kernel::Kernel;
pub use memory::{Mapped, MemFlags, MemObject};
pub use program::{Origin, Program, Step};
pub use queue::{Event, Order, Queue};

use opencl_sys::*;

use crate::ffi::Kind;

macro_rules! kinds {
    ($($kind:ty => $invalid:ident,)*) => {
        $(impl Kind for $kind {
            const INVALID: cl_int = $invalid;
        })*
    };
}

kinds! {
    Platform => CL_INVALID_PLATFORM,
    Device => CL_INVALID_DEVICE,
    Context => CL_INVALID_CONTEXT,
    Queue => CL_INVALID_COMMAND_QUEUE,
    Event => CL_INVALID_EVENT,
    MemObject => CL_INVALID_MEM_OBJECT,
    Program => CL_INVALID_PROGRAM,
    Kernel => CL_INVALID_KERNEL,
}
