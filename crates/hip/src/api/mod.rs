//! One plain function for each call that the headers declare, under the call's own name.

mod arrays;
mod capture;
mod context;
mod copy;
mod devices;
mod errors;
mod events;
mod graph_nodes;
mod graphs;
mod launch;
mod memory;
mod modules;
mod pools;
pub mod rtc;
mod streams;
mod textures;
mod virtual_memory;

pub use arrays::*;
pub use capture::*;
pub use context::*;
pub use copy::*;
pub use devices::*;
pub use errors::*;
pub use events::*;
pub use graph_nodes::*;
pub use graphs::*;
pub use launch::*;
pub use memory::*;
pub use modules::*;
pub use pools::*;
pub use rtc::*;
pub use streams::*;
pub use textures::*;
pub use virtual_memory::*;

/// What nearly every call uses.
mod prelude {
    pub use std::ffi::{CStr, c_char, c_int, c_void};
    pub use std::sync::Arc;

    pub use runtime::threads::lock;
    pub use streams::device::Device;
    pub use streams::error::{ensure, valid};
    pub use streams::graph::Work;
    pub use streams::stream::Stream;
    pub use streams::{Address, Error, Result};

    pub use crate::ffi::{In, Out, offer};
    pub use crate::sys::*;
}
