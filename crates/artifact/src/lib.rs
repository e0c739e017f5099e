//! What the compiler and the runtime agree on: requests, kernel signatures, the stored format and the launch ABI.
//!
//! Only [`container`] is stored by users and so frozen. Everything else travels between a runtime and a compiler of one
//! build, or sits in a cache keyed by that build, and may change freely.

pub mod asm_escapes;
pub mod check;
pub mod container;
pub mod container_text;
pub mod cuda_flags;
pub mod explain;
pub mod hip_flags;
pub mod image;
pub mod launch;
pub mod opencl_c;
pub mod ptx;
pub mod ready;
pub mod request;
pub mod signature;
pub mod spirv;
pub mod tally;
pub mod target;
pub mod wire;

/// Items in a sub-group, or warp, on every device.
pub const SUB_GROUP_SIZE: u32 = 32;
/// The most items in one work-group.
pub const MAX_GROUP_SIZE: u32 = 1024;
/// The most private memory, in bytes, that one work-item may use.
pub const MAX_PRIVATE_BYTES: u64 = 512 << 10;
/// The most local memory, in bytes, that one work-group may use on any device.
pub const MAX_LOCAL_BYTES: u64 = 256 << 10;
