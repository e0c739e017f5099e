//! The constants that say what is compiled when, each with its reason.

use std::sync::OnceLock;
use std::time::Duration;

use crate::affinity;

/// The wall time after which a group size is hot. Tuning takes several compiles of 30 to 200 ms, which slow the kernel
/// on a small machine, and most programs that have not yet used this much are about to end.
pub const HOT_NANOS: u64 = 100_000_000;
/// The same for ready code, whose program must first start a compiler and be prepared.
pub const READY_HOT_NANOS: u64 = 200_000_000;
/// The wall time after which quick code is replaced, or half of what it took to build if that is more. The replacement
/// takes one compile and runs about half as fast again.
pub const WARM_NANOS: u64 = 10_000_000;
/// A kernel that is slow to build must also have run this many times as long as its first code took to build.
pub const HOT_BUILDS: u64 = 2;
/// Tuning follows at once on a size's own code, if that took no longer than this to build. Otherwise the size must first
/// run this many times the excess, so that seconds of compiling do not take a core from a program that is about to end.
pub const BRIEF_BUILD_NANOS: u64 = 500_000_000;
pub const TUNING_BUILDS: u64 = 4;
/// The wall time for which a hot kernel's arguments are watched, so that one which changes is not folded in.
pub const OBSERVING_NANOS: u64 = 20_000_000;
/// The wall time that launches with other arguments must use to earn a round of their own.
pub const ROUND_NANOS: u64 = 100_000_000;
/// Rounds after which the next takes nothing for granted.
pub const ROUNDS_WITH_FACTS: usize = 2;
/// The wall time that one of several recurring sets of arguments must use to earn a round. Its builds take about as long.
pub const SHAPE_NANOS: u64 = 500_000_000;
/// How many such sets are told apart.
pub const COUNTED_SHAPES: usize = 32;
/// All the rounds of one variant.
pub const ROUNDS: usize = 12;
/// A launch of fewer items is not worth looking up where its addresses lead, at some 30 ns each.
pub const FEWEST_ITEMS_APART: u64 = 1 << 10;
/// About what LLVM takes for each byte of code. Ready code does not say, so that one source gives one object.
pub const BUILD_NANOS_PER_BYTE: u64 = 8_000;
/// The most launch shapes of one kernel whose use is tracked. A sweep of sizes must not make each launch's search long.
pub const MOST_SHAPES: usize = 64;
/// The most sets of image formats that get code of their own.
pub const MOST_FORMATS: usize = 8;

/// The most ready kernels of a program that are loaded before any launch. Each takes about 0.1 ms and 16 KiB.
pub const KERNELS_LOADED_EARLY: usize = 256;

/// How long a thread that needs code leaves the loading of it to another. That other may be waiting for the system
/// loader's lock, which this one holds if it is in a library's constructor.
pub const LOADING_PATIENCE: Duration = Duration::from_millis(250);
/// How long to wait for another process that is making the same cache entry. It may be stopped in a debugger.
pub const CLAIM_PATIENCE: Duration = Duration::from_secs(20);
/// Each compiler holds tens of megabytes, so few are kept between builds.
pub const IDLE_COMPILERS: usize = 2;
/// The most waits for the compiler that event times leave out. Each keeps three events.
pub const MOST_STALLS: usize = 1024;

/// Beyond this many at once, compilers' memory matters more than their speed.
fn compiling_cpus() -> usize {
    static CPUS: OnceLock<usize> = OnceLock::new();
    *CPUS.get_or_init(|| affinity::usable_cpus().get().min(16))
}

/// A program with at most this many kernels has them all compiled when it is built, which takes about as long as a GPU
/// takes to start. One with more is a library, of which few will be launched.
pub fn kernels_compiled_at_build() -> usize {
    4 * compiling_cpus().max(2)
}

/// The most kernels of a program that are compiled before any launch needs them. Some bindings ask for every one.
pub fn kernels_compiled_early() -> usize {
    4 * kernels_compiled_at_build()
}

/// Enough that background work never holds up a build that the program waits for.
pub fn most_compilers() -> usize {
    compiling_cpus().max(4)
}

/// Code that launches wait for may have every CPU.
pub fn needed_builds() -> usize {
    compiling_cpus()
}

/// The host is usually preparing its data meanwhile, or running earlier kernels.
pub fn speculative_builds() -> usize {
    compiling_cpus().div_ceil(2)
}

/// The kernel that is being tuned wants every CPU, and outranks these. On a small machine two still get less than half
/// of it, and one would take over a second to get through the candidates.
pub fn tuning_builds() -> usize {
    compiling_cpus().div_ceil(4).max(compiling_cpus().min(2))
}

/// The most memory of released buffers that is kept for new ones: as much as glibc's `malloc` keeps.
pub const RECYCLED_BYTES: usize = 64 << 20;

/// How much memory a process may have committed before use, over its whole life: so much, and such a part of the device's.
/// Clearing it takes one core about 30 ms.
pub const COMMITTED_BYTES: usize = 1 << 30;
pub const MEMORY_OVER_COMMITTED: usize = 16;
/// What a thread commits at a time, which takes several times as long as it takes to start.
pub const COMMITTED_PIECE_BYTES: usize = 4 << 20;
