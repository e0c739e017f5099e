//! The stream model, in no API's dialect: a current device, the null stream, memory that is named by bare addresses,
//! pools, modules and graphs. A front converts its C types, calls this, and maps [`Error`] to its own codes.
//!
//! Nothing here reads or writes device memory except through a command, so every device is served alike. No lock is
//! held while waiting for a command of the program's.

pub mod array;
mod busy;
pub mod capture;
mod control;
pub mod device;
pub mod error;
pub mod event;
pub mod exec;
pub mod graph;
pub mod handle;
mod image;
pub mod launch;
pub mod memory;
pub mod module;
mod ownership;
pub mod pool;
pub mod registration;
pub mod stream;
mod submit;
pub mod texture;
pub mod transfer;
mod vendor;
pub mod virtual_memory;

pub use error::{Error, Result};

/// An address that the program gave, or will be given.
pub type Address = usize;

/// The lock order, outermost first.
mod rank {
    pub const EXEC: u8 = 0;
    pub const COOPERATIVE: u8 = 1;
    pub const CAPTURES: u8 = 2;
    pub const GRAPH: u8 = 3;
    /// The tables of kernels, variables, nodes and textures.
    pub const NAMES: u8 = 4;
    pub const FUNCTION: u8 = 5;
    pub const MODULE: u8 = 6;
    pub const BLOCKS: u8 = 7;
    pub const POOL: u8 = 8;
    pub const NULL_ORDER: u8 = 9;
    pub const BUSY: u8 = 10;
    pub const HANDLES: u8 = 11;
}
