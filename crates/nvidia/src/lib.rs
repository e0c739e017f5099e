//! NVIDIA GPUs as a [`Device`](runtime::Device), with nothing of NVIDIA's but the driver.
//!
//! Listing GPUs initialises the driver and no more. The first use of one retains its primary context, which any other
//! CUDA code in the process shares.
//!
//! # Lock order
//!
//! The right to retire, then the streams, then a pool, the chains or the spare events. Apart from those: the residency, then a
//! kernel's variants. Code that no launch needs only tries the residency.

mod batch;
mod chain;
mod clock;
mod context;
mod device;
mod driver;
mod engine;
mod gpu;
mod group_size;
mod launch;
mod library;
mod log;
mod memory;
mod module;
mod operation;
mod pageable;
mod pool;
mod program;
mod residency;
mod specialiser;
mod streams;
mod texture;
mod transfer;
mod tuning;
mod virtual_memory;

pub use device::NvidiaDevice;
pub use gpu::{Absence, Gpu, gpus};
