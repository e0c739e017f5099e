//! The executor's constants. Times are in nanoseconds.

use runtime::Throttle;

/// Work expected to take less runs on one slot: sharing it out would cost more than it saves.
pub const SMALL_NANOS: f32 = 6_000.0;
/// How long a slot runs before it looks for more urgent work. A look costs about 0.1% of this.
pub const CHUNK_NANOS: f32 = 50_000.0;
/// Chunks after which a job lets others of its own priority have a turn.
pub const QUANTUM_CHUNKS: u32 = 16;
/// Chunks of higher priorities after which a waiting lower one gets one.
pub const SHARE_CHUNKS: u32 = 32;
/// How often a thread on watch looks at small work. It takes what it sees twice, and so leaves alone the work of a
/// thread that enqueues and then waits.
pub const LOOK_NANOS: u64 = 10_000;
/// Small launches between two looks that count as a burst. A worker that chased the enqueuer would share every cache line
/// with it, which doubles the cost of a launch, so it leaves a burst alone...
pub const BURST_LAUNCHES: u64 = 4;
/// ...for this long at most.
pub const BURST_NANOS: u64 = 500_000;
/// Small work with fewer units is not worth a separate first part.
pub const PROBED_UNITS: u64 = 4;
/// How far from either end of a list a waiter looks for its own work.
pub const SEARCH_DEPTH: usize = 16;
/// How long a waiter spins when every slot is busy, and it is taking a CPU from one of them.
pub const CROWDED_SPIN_NANOS: u64 = 3_000;

/// How long a thread with nothing to do spins before it sleeps.
pub fn spin_nanos(throttle: Throttle) -> u64 {
    match throttle {
        Throttle::Low => 0,
        Throttle::Normal => 200_000,
        Throttle::High => 600_000,
    }
}
