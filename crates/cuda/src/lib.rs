//! NVIDIA GPUs as a [`Device`](runtime::Device), with nothing of NVIDIA's but the driver.
//!
//! Listing GPUs initialises the driver and no more. The first use of one retains its primary context, which any other
//! CUDA code in the process shares.
//!
//! # Lock order
//!
//! The right to retire, then the streams, then a pool or the spare events. Apart from those: the residency, then a
//! kernel's variants, whose holder may only try the residency.

mod clock;
mod context;
mod device;
mod driver;
mod engine;
mod gpu;
mod launch;
mod log;
mod memory;
mod operation;
mod pageable;
mod program;
mod residency;
mod streams;
mod transfer;

pub use device::CudaDevice;
pub use gpu::{Absence, Gpu, gpus};
