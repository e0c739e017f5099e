//! The CPU device: loads compiled kernels, and runs them and copies on one pool of threads.

mod device;
mod fence;
mod library;
mod machine;
mod pool;
mod race;
mod services;
mod tuner;
mod variants;
mod work;

pub use device::{CpuDevice, CpuOptions};
pub use machine::node_cpus;
pub use pool::Pool;
