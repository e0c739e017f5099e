//! What checked code tells its host.

use std::ffi::c_char;

/// The service that checked code calls before each access and barrier. `a`: a [`Site`]. `b`: the pointer that the
/// address was derived from. `c`: the address. `d`: the item's number in its group, plus the bytes touched times
/// [`ITEMS`]. Returns 0, or memory to use instead.
pub const SERVICE: u32 = 0x100;
pub const ITEMS: u64 = crate::MAX_GROUP_SIZE as u64;
/// The most that an access which is sent elsewhere may touch.
pub const DUMMY_BYTES: usize = 4096;

#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Read,
    Write,
    /// An atomic read and write.
    Update,
    Barrier,
    WarpBarrier,
}

/// When a read counts as a use of memory that nothing wrote.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    EveryByte,
    /// It may include padding, or lanes that are never used.
    SomeByte,
    Nothing,
}

#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    Plain,
    /// Atomic or volatile: it does not race with others of its kind.
    Atomic,
    /// Atomic, in a kernel with locks or fences: what follows may be ordered by it.
    Acquires,
}

/// The object that an address points into, as far as the compiler can see.
#[repr(u64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    Unknown,
    Private,
    Local,
    Variable,
    Constant,
}

/// One access or barrier in the source. Every field is a word.
#[repr(C)]
pub struct Site {
    /// Counts from 0 in each variant.
    pub index: u64,
    pub action: Action,
    pub needs: Needs,
    pub ordering: Ordering,
    pub align: u64,
    pub object: Object,
    pub object_bytes: u64,
    pub line: u64,
    pub file: *const c_char,
    pub object_name: *const c_char,
}
