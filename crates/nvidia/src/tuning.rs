//! The NVIDIA device's constants, each with its reason.

use std::time::Duration;

// Learning that commands have finished.

/// How long a waiter polls before it leaves the rest to the reaper, whose delay is by then under a percent.
pub const WAITER_NANOS: u64 = 40_000_000;
/// After this a waiter lets other threads run between polls, and stops looking for work that is not on the GPU.
pub const EAGER_NANOS: u64 = 50_000;
/// A wait that begins this soon after a submission finds the GPU still at work.
pub const FRESH_NANOS: u64 = 3000;
/// More new commands than this between two looks mean a burst, whose enqueuer the reaper would only get in the way of.
pub const BURST: u64 = 4;
/// The long sleeps for which it stays out of a burst.
pub const BURST_SLEEPS: u32 = 4;
/// Tries at the engine's lock before a thread that polls sleeps on it: the time of several launches.
pub const LOCKING_TRIES: u32 = 1000;
/// The reaper's sleep when something may be waiting for it alone, and at other times.
pub const SHORT_SLEEP: Duration = Duration::from_micros(20);
pub const LONG_SLEEP: Duration = Duration::from_micros(200);
/// Looks that find nothing new, after which the reaper takes long sleeps and, if the GPU is idle, parks.
pub const PATIENCE: u32 = 16;

// Streams.

/// Past this many streams of one priority, chains share them. The hardware has fewer queues still.
pub const MAX_STREAMS: usize = 32;
/// The driver blocks a caller whose stream holds about a thousand entries, so a chain is cut well before.
pub const MAX_DEPTH: usize = 480;
/// A stream gets a mark at least this often, so that a long chain is seen to move.
pub const MARK_EVERY: usize = 64;

// Batches of launches.

/// A command that comes this soon after the last was submitted has taken the program less time than it takes the driver.
pub const HASTY_NANOS: u64 = 2_500;
/// So many such launches go to the driver one by one. Holding back the next few then costs a tenth at the very worst.
pub const BATCHED_AFTER: usize = 32;
/// How many of them a later one cancels. With over a quarter late, a burst never starts.
pub const LATE_LAUNCH_COST: usize = 3;
/// The launches of a batch. Twice as many would gain 4%, and keep the GPU waiting for twice as long.
pub const BATCH: usize = 16;
/// So many batched launches count as one toward a stream's depth. The driver takes over two thousand without blocking.
pub const BATCHED_PER_DEPTH: usize = 4;
/// With no submission for so long, a burst has ended.
pub const PAUSE_NANOS: u64 = 20_000;

// The GPU's clock.

/// The two clocks drift apart, and the driver gives intervals in single precision.
pub const ANCHOR_LIFE_NANOS: u64 = 1_000_000_000;
/// An idle stream can still share a hardware queue with a long kernel.
pub const ANCHOR_PATIENCE_NANOS: u64 = 1_000_000;

// Copies of ordinary host memory.

/// Copies of ordinary host memory up to this size are staged in one piece, by the threads that submit and retire them.
pub const SMALL_COPY_BYTES: usize = 512 << 10;
/// Small enough to stay in a core's cache between the two copies.
pub const PIECE_BYTES: usize = 1 << 20;
/// About as many as it takes to fill the bus.
pub const MAX_WORKERS: usize = 8;

// Output.

/// The log of a launch that may print. What does not fit is lost.
pub const PRINTING_BYTES: usize = 16 << 20;

// Memory.

/// The unused memory that a pool holds on to while the GPU is idle.
pub const KEEP_BYTES: usize = 256 << 20;
/// How long the GPU must be idle before more is given back, since freeing waits for all of it.
pub const TIDY_AFTER: Duration = Duration::from_millis(50);

// Kernels.

/// The stack of each item, at the least, in a program whose need the driver cannot work out. Its default is 1 KiB.
pub const OPEN_STACK_BYTES: usize = 4 << 10;
/// Launches are not timed, so the time between two counts as use, up to this. Compiling costs the GPU nothing, so an
/// estimate that is too high does little harm.
pub const LONGEST_CHARGED_NANOS: u64 = 20_000_000;
/// The registers of a compute unit, on every GPU since Volta.
pub const UNIT_REGISTERS: u32 = 64 << 10;
/// A group that takes up to this many may fit in half of them, with at most so many bytes spilled for each item. On an
/// H200, 104 registers squeezed into 80 make CUB's radix sort a third faster.
pub const SQUEEZED_REGISTERS: u32 = UNIT_REGISTERS * 2 / 3;
pub const SPILLED_BYTES: u32 = 48;
/// Enough warps to be worth a block's start, and few enough that several blocks share a compute unit.
pub const USUAL_ITEMS: u64 = 256;
/// The row of a group in a grid that has several rows.
pub const USUAL_ROW: u64 = 64;

/// How long the loading of code that is needed stands back for a kernel that may be waiting for another thread. Such a
/// kernel may also be meant to run for hours.
pub const RESIDENT_PATIENCE: Duration = Duration::from_secs(5);
/// How often the two look for each other meanwhile. Loading takes longer than this.
pub const LOOK_AGAIN: Duration = Duration::from_micros(200);
