//! The CPU device: loads compiled kernels, and runs them and copies on one pool of threads.

mod code;
mod contention;
mod device;
mod group_size;
mod library;
mod machine;
mod pool;
mod program;
mod services;
mod slot;
mod tuner;
mod tuning;
mod work;

pub use device::{CpuDevice, CpuOptions};
pub use machine::node_cpus;
pub use pool::Pool;
