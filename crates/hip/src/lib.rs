//! The HIP runtime API and hiprtc, on the runtime.
//!
//! `api` holds one plain function for each C call, which checks, translates and calls down; the exported entry points
//! are generated around them (see `build.rs`). The other modules hold the objects that handles name.
//!
//! Nothing here reads or writes device memory except through a command, so every device is served alike.
//!
//! # Lock order
//!
//! An event's mark, a stream's capture, a graph, then a child graph; or a device's busy list, then the runtime's own
//! locks. A handle table is innermost. No lock is held while waiting for a command.

#![allow(non_snake_case, non_upper_case_globals, reason = "calls and constants keep their C names")]
#![allow(clippy::too_many_arguments, reason = "the C API fixes the parameters")]

mod api;
mod array;
mod device;
mod error;
mod event;
mod ffi;
mod graph;
mod handle;
mod memory;
mod module;
mod pool;
mod properties;
mod registration;
mod stream;
mod thread;
mod transfer;
mod work;

/// The types and constants of the public headers.
#[allow(dead_code, non_camel_case_types, unsafe_op_in_unsafe_fn, clippy::all, clippy::undocumented_unsafe_blocks)]
mod sys {
    include!(concat!(env!("OUT_DIR"), "/types.rs"));
}

/// Each converts its arguments on the strength of the C caller's promise that they are as the header describes.
#[allow(clippy::undocumented_unsafe_blocks, clippy::redundant_closure)]
mod entries {
    use crate::ffi::{FromC, enter};
    use crate::sys::*;
    use crate::{api, thread};

    include!(concat!(env!("OUT_DIR"), "/entries.rs"));
}
