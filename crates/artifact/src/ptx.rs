//! How the `nvidia` device calls compiled code, and how that code reports back.
//!
//! A kernel's entry takes the kernel's own parameters and then a [`Launch`]. A variant with
//! [`no_offset`](crate::request::Variant::no_offset) runs only uniform grids that CUDA takes whole and whose ids fit in
//! 31 bits, and reads them from the hardware's registers; any other runs any box of any grid.
//!
//! CUDA's modules cannot share variables or functions, so a program with a shared unit has no variants: that unit holds
//! all its kernels.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// The most groups in each dimension of one CUDA launch.
pub const MAX_GROUPS: [u64; 3] = [i32::MAX as u64, 65_535, 65_535];
/// The most items in the z of a CUDA block.
pub const MAX_BLOCK_DEPTH: u32 = 64;
/// See [`Launch::fold`].
pub const FOLD_SHIFT: u32 = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    pub text: String,
    /// For each kernel of the unit, its entries. If there are two, the first may use too many registers to run a large
    /// group, and the second never does.
    pub kernels: Vec<Vec<Entry>>,
    /// Whether it has recursion or calls through pointers, so that the driver cannot tell how much stack it needs.
    pub has_open_stack: bool,
}

impl Image {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).unwrap_or_default()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub symbol: String,
    /// Local variables that are too large for CUDA's static shared memory. They lie at the end of the dynamic shared
    /// memory, after the launch's own part has been rounded up to [`ARENA_ALIGN`](crate::launch::ARENA_ALIGN).
    pub trailing_local_bytes: u32,
    pub prints: bool,
}

/// The symbol of a variable, by its place in [`ProgramInfo::variables`](crate::signature::ProgramInfo::variables).
pub fn variable_symbol(index: usize) -> String {
    format!("lanewise$variable{index}")
}

/// A box of equally sized groups.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Launch {
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    /// Groups in the whole grid.
    pub num_groups: [u64; 3],
    /// The id of this box's first group, and the global id of that group's first item.
    pub first_group: [u64; 3],
    pub first_item: [u64; 3],
    /// The address of a [`Log`], if the kernel uses services.
    pub log: u64,
    pub enqueued_local_size: [u32; 3],
    /// The size of this box's groups. It is CUDA's block, unless that would be too deep: then the block's y holds the
    /// group's y and z.
    pub local_size: [u32; 3],
    pub work_dim: u32,
    /// 0 unless the block is folded so. Then `y * fold >> FOLD_SHIFT` is the z of the block's row `y`.
    pub fold: u32,
}

/// What one launch reports, in host memory. The built-in library's `ptx_services.cl` mirrors it.
///
/// Records of `printf` follow. Each is its own length, the arguments' length, the arguments as
/// [`Service::Printf`](crate::launch::Service::Printf) packs them, and then C strings: the format, and a copy of each
/// string that an argument points to. That argument is replaced by the copy's offset in the record. Lengths are `u64`,
/// a record's is a multiple of eight, and one of 0 marks the record that did not fit.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Log {
    /// The bytes that records have asked for, and the bytes that there are.
    pub used: u64,
    pub room: u64,
    /// The [`Service`](crate::launch::Service) that failed the launch, or 0.
    pub failure: u32,
    pub line: u32,
    /// An assertion's condition, file and function, as C strings.
    pub texts: [[u8; 512]; 3],
}
