//! What passes between liblanewise and the numerical libraries, which are a shared object of their own. Both come from
//! one build, so none of this is stable.

use std::ffi::c_void;

/// A routine that is expected to take no longer may run in the call, on one thread. On 16 cores the way through a queue
/// costs 2 µs, and sharing the work out as much again.
pub const BRIEF_NANOS: f32 = 10_000.0;

/// Equally spaced runs of bytes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Operand {
    pub address: usize,
    pub run_bytes: usize,
    pub runs: usize,
    pub pitch: usize,
    pub writes: bool,
}

/// Numbered tasks for a CPU's compute units.
#[repr(C)]
pub struct Routine {
    /// Static UTF-8.
    pub name: *const u8,
    pub name_bytes: usize,
    pub tasks: u64,
    pub expected_nanos: f32,
    pub operands: *const Operand,
    pub operand_count: usize,
    pub closure: *mut c_void,
    /// Runs one task, on any thread, and says whether it succeeded.
    pub run: unsafe extern "C" fn(closure: *mut c_void, task: u64) -> bool,
    /// Called once, even if the routine is refused.
    pub release: unsafe extern "C" fn(closure: *mut c_void),
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct StreamFacts {
    pub compute_units: u32,
    pub is_gpu: bool,
    /// Whether `lanewise check` is watching, and so must be told of every operand.
    pub is_checked: bool,
}

pub type Callback = unsafe extern "C" fn(data: *mut c_void);

/// What a call of the vendor's library has to do with streams.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It makes, changes or asks after an object.
    Setting,
    /// It starts work, in its handle's stream or in the one that it is given.
    Work,
    /// It frees device memory that earlier work may use.
    Release,
}

#[repr(C)]
pub struct VendorCall {
    /// Static UTF-8.
    pub name: *const u8,
    pub name_bytes: usize,
    pub effect: Effect,
    pub closure: *mut c_void,
    /// Makes the call in this one of the vendor's streams, or in none if it is 0. A call whose capture fails is made again.
    pub run: unsafe extern "C" fn(closure: *mut c_void, stream: usize),
}
