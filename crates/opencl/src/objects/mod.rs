//! What OpenCL's handles stand for.

mod command_buffer;
mod context;
mod format;
mod image;
mod kernel;
mod memory;
mod order;
mod program;
mod queue;

pub use command_buffer::CommandBuffer;
pub use context::{Context, Device, Partition, Platform};
pub use format::Format;
pub use image::{Image, SHAPES, Sampler};
pub use kernel::Kernel;
pub use memory::{Mapped, MemFlags, MemObject};
pub use order::Order;
pub use program::{Origin, Program, Step};
pub use queue::{Event, Queue};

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
    Sampler => CL_INVALID_SAMPLER,
    CommandBuffer => CL_INVALID_COMMAND_BUFFER_KHR,
    Program => CL_INVALID_PROGRAM,
    Kernel => CL_INVALID_KERNEL,
}
