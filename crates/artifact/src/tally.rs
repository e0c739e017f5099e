//! Tables in which CPU code gathers atomic updates of global memory, for its caller to apply.

use serde::{Deserialize, Serialize};

/// Each table costs a tenth of a microsecond or more in each launch.
pub const MOST_TABLES: usize = 4;
/// The most elements of a table. A longer one would not stay in a core's caches, and such arrays are seldom contended.
pub const LONGEST: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Op {
    Add,
    And,
    Or,
    Xor,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// They commute, so a table holds the total for each element.
    Integers(Op),
    /// Their order changes how they round, so a [`Journal`] holds each one.
    FloatSums,
}

/// Where the address of an array is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Array {
    /// At this offset among the [arguments](crate::launch::Launch::args).
    Argument(u32),
    /// At this place among the [symbols](crate::launch::Launch::symbols).
    Variable(u32),
}

/// The updates of one array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Updates {
    pub array: Array,
    pub kind: Kind,
    /// Of an element: 4 or 8.
    pub bytes: u8,
}

/// What a kernel's code needs of one table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub updates: Updates,
    /// A multiple of 16, or for a journal [`JOURNALLED_LENGTH`]. A journal that gains nothing has none instead.
    pub shortest: u32,
    /// Whether the table must be empty instead, unless the launch's arguments are known to lead to different memory.
    pub needs_apart: bool,
}

/// It stands for the first elements of an array.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Table {
    /// [`Misses`] lies [`MISSES_BEFORE`] bytes before these. Around both, code may read an
    /// [`ARENA_SLACK`](crate::launch::ARENA_SLACK), and write back what it read. For sums of floats it leads to a [`Journal`] instead.
    pub elements: *mut u8,
    pub length: u64,
}

/// The updates that lay beyond a table, and so were made at once.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Misses {
    pub count: u32,
    /// At least [`LONGEST`], if that many elements would not have held them all.
    pub highest_index: u32,
}

pub const MISSES_BEFORE: usize = size_of::<Misses>();

/// The elements of an array that a journal stands for.
pub const JOURNALLED_LENGTH: u32 = i32::MAX as u32;
/// The most entries that code may write before it looks whether a journal is full.
pub const JOURNAL_SLACK: usize = 1024;

/// The terms that are to be added to an array's elements, in order, with the index of each.
#[repr(C)]
pub struct Journal {
    pub count: usize,
    /// Code that has brought the count this far must call `make_room`, and read all of this again.
    pub limit: usize,
    pub indices: *mut i32,
    pub terms: *mut u8,
    pub make_room: unsafe extern "C" fn(*mut Journal),
}
