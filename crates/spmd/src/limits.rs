//! Sizes that the generated code and its caller both rely on.

pub use warp::{MOST_GROUP_ITEMS, WARP};

/// The most items in a tile.
pub const MOST_TILE_ITEMS: u64 = 256;
/// The most groups that one call of a work-group function may run.
pub const MOST_GROUPS: u64 = 1024;
/// How far before and after local memory, and the scratch memory, the code may read and write back.
pub const SLACK_BYTES: u64 = 4096;
/// Memory is mapped in pieces of at least this size.
pub const PAGE_BYTES: i64 = 4096;
