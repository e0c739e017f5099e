//! How the CPU device calls compiled code, and how that code calls back.

use std::ffi::c_void;

/// The symbol of a kernel variant's [`Entry`].
pub const ENTRY_SYMBOL: &str = "lanewise_entry";
/// The symbol, in a program's shared unit, of the address table that [`Launch::symbols`] points to. It starts with the
/// program's variables, in the order of [`ProgramInfo::variables`](crate::signature::ProgramInfo::variables).
pub const TABLE_SYMBOL: &str = "lanewise_symbols";
/// The alignment of an arena, and of the dynamic local memory inside it.
pub const ARENA_ALIGN: u64 = 128;
/// How far past its dynamic local memory an [`Entry`] may read the arena, and write back what it read.
pub const ARENA_SLACK: u64 = 4096;
/// The stack that an [`Entry`] may use. The first code of a huge kernel keeps nearly every value there.
pub const STACK_BYTES: usize = 128 << 20;

/// Runs the groups `first..end` of a launch, numbered with x fastest inside [`Launch::group_count`].
///
/// `arena` is the caller's alone during the call, need not be cleared, and holds
/// [`Code::arena_bytes`](crate::request::Code::arena_bytes) followed by the launch's dynamic local memory. The entry
/// sets its own floating-point mode and restores the caller's.
pub type Entry = unsafe extern "C" fn(launch: *const Launch, arena: *mut u8, first: u64, end: u64);

/// Answers a kernel's [`Service`] call, on the thread that runs the kernel and in the kernel's floating-point mode.
pub type ServiceFn = unsafe extern "C" fn(data: *mut c_void, service: u32, a: u64, b: u64, c: u64, d: u64) -> u64;

/// A box of equally sized groups. A grid whose last groups are smaller runs as up to eight of these.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// The arguments, each at its [`Param::offset`](crate::signature::Param::offset). Needs no alignment.
    pub args: *const u8,
    /// The shared unit's table, or null if the program has none.
    pub symbols: *const *mut c_void,
    pub service: ServiceFn,
    pub service_data: *mut c_void,
    pub global_offset: [u64; 3],
    pub global_size: [u64; 3],
    /// Groups in the whole grid.
    pub num_groups: [u64; 3],
    /// The id of this box's first group.
    pub group_base: [u64; 3],
    /// Groups in this box.
    pub group_count: [u64; 3],
    /// The size of this box's groups.
    pub local_size: [u64; 3],
    /// The size of the grid's full groups.
    pub enqueued_local_size: [u64; 3],
    pub work_dim: u64,
    pub dynamic_local_bytes: u64,
    /// 1 if no two arguments lead to the same memory, and 0 if that is not known.
    pub are_apart: u64,
    /// 1 if the launch moves more than the caches hold, so that untuned code may store past them, and otherwise 0.
    pub streams: u64,
    /// A table for each of the code's [tallies](crate::request::Code::tallies).
    pub tables: *const crate::tally::Table,
}

/// The service that takes a `warp::Table` as `a`, and returns the next turn of its parked items. With no
/// table, the whole group pauses.
pub const SCHEDULE: u32 = 0x101;

/// What a kernel may ask of its host. The numbers are part of the portable module, and so frozen.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// `a`: the format. `b`: `c` bytes of arguments, each a `u64` length and then its bytes, padded to a multiple of
    /// eight. Returns the characters written, or -1.
    Printf = 0,
    /// Fails the launch. `a`: the condition's text. `b`: the file. `c`: the line. `d`: the function.
    AssertFailed = 1,
    /// Fails the launch.
    Trap = 2,
    /// `a`: a size. Returns an address aligned to 16, or 0.
    Malloc = 3,
    /// `a`: an address from [`Service::Malloc`], or 0.
    Free = 4,
    /// Returns the time. Only a CPU's code asks for it.
    Nanoseconds = 5,
}
