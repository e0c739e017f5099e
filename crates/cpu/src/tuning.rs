//! The CPU device's constants, each with its reason. Times are in nanoseconds.

use std::time::Duration;

use runtime::Throttle;

// The pool.

/// Work expected to take less runs on one slot: sharing it out would cost more than it saves.
pub const SMALL_NANOS: f32 = 6_000.0;
/// What each further slot adds to a launch, in cache lines that change hands. The best width is the root of the work
/// over this. On 16 cores, a launch of 16 µs takes a third longer at 80.
pub const JOINING_NANOS: f32 = 200.0;
/// The same for each other job that runs meanwhile. Slots then join and leave through the pool's lock, one at a time.
pub const RIVALLED_JOINING_NANOS: f32 = 1_500.0;
/// About how many jobs later a rival is forgotten.
pub const RIVAL_MEMORY: usize = 8;
/// A launch that was given few slots, and has taken this long, was misjudged and gets them all.
pub const WIDENING_NANOS: u64 = 150_000;
/// How long a worker leaves a place in a narrow launch to the one that had it last, whose cache holds its data.
pub const DEFERRING_NANOS: u64 = 1_000;
/// How long the last free slot is kept for a thread that has just listed a job, and will probably wait for it.
pub const RESERVED_NANOS: u64 = 2_000;
/// Chunks shrink toward the end of a share, so that slots finish together, but not below this. On 16 cores that
/// gains a tenth.
pub const LEAST_CHUNK_NANOS: f32 = 3_000.0;
/// A share that is expected to take less is claimed whole. A theft would move its data between caches, which takes longer.
pub const WHOLE_SHARE_NANOS: f32 = 6_000.0;
/// A chunk is at most this part of what is left of a share, which may cost several times the average.
pub const CLAIMED_PART: u64 = 3;
/// A slot that has run dry waits for the next job while others finish their chunks, if those take no longer than this.
/// Waking it would cost a tenth as much.
pub const LONGEST_TAIL_NANOS: u64 = 1_000_000;
/// The most commands that run as further legs of a job, and how long all its legs may be expected to take. Handing over
/// between jobs takes 6 µs on 16 cores, which is then little.
pub const MOST_FOLLOWERS: usize = 31;
pub const LONGEST_SERIES_NANOS: f32 = 1_000_000.0;
/// Tries at the pool's lock before a thread sleeps on it: some 20 µs, in which every other slot can have had its turn.
pub const LOCKING_TRIES: u32 = 100;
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
/// Work that gets few slots runs this part of itself first, to test its estimate.
pub const PROBED_PART: u64 = 8;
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

// Contention.

/// A launch that runs alone wins if it takes this part of a shared one's time.
pub const LONE_MARGIN: f32 = 0.9;
/// The part of that by which it may fall behind on the way.
pub const LONE_SLACK: f32 = 0.25;
/// The least and the most times the cost of a trial that launches are shared before it.
pub const SHARED_PATIENCE: [u32; 2] = [16, 256];
/// The same for launches that run alone. Their pace to beat may be that of untuned code, so the first trial comes soon.
pub const ALONE_PATIENCE: [u32; 2] = [2, 64];

// Spare slots, for work that kernels which poll would shut out.

/// About as many kernels as a GPU keeps resident. A spare costs nothing until it is used.
pub const SPARE_SLOTS: usize = 64;
/// Two hundred ordinary chunks, and longer than the system keeps a runnable thread waiting.
pub const PATIENCE: Duration = Duration::from_millis(10);
/// The monitor's sleep doubles from the first to the second. It is short after a spare has been given, since a
/// resident kernel that is fed once is usually fed again.
pub const SHORTEST_SLEEP: Duration = Duration::from_micros(50);
pub const LONGEST_SLEEP: Duration = Duration::from_millis(5);
/// How long the monitor outlasts its cause, so that a series of launches starts one thread.
pub const LINGER: Duration = Duration::from_millis(100);

// Copies and fills.

/// A few microseconds of work, so that a copy is shared out as finely as a kernel.
pub const PIECE_BYTES: usize = 64 << 10;
/// A copy as large as the last cache would not stay there, and reading its destination in first is a third of the traffic.
/// These bound that size, since a core gets only part of a large cache. A kernel that finds 20 MiB there is up to twice as fast.
pub const STREAMING_BYTES: [usize; 2] = [8 << 20, 32 << 20];
/// A larger cache is mostly shared with other machines. Kernels that move more gain a third or more by passing one of 300 MiB.
pub const USEFUL_CACHE_BYTES: u64 = 128 << 20;
/// One core's rate within its caches, and the cost of starting a row. They only tell small work from large.
pub const BYTES_PER_NANO: f32 = 20.0;
pub const ROW_NANOS: f32 = 5.0;

// Groups.

/// Groups of one item that a slot takes together: two of the widest vectors, or four of the usual ones.
pub const LONE_ITEMS: u64 = 32;
/// A row of this many items is whole vectors at any width and unrolling.
pub const ROUND_ROW: u64 = 64;
/// The fewest items along y or z for which groups are made long that way: a vector.
pub const SHORTEST_LEADING_ROW: u64 = 8;
/// Groups for each slot that let the slots finish together.
pub const GROUPS_PER_SLOT: u64 = 4;

// The tuner.

/// A launch that takes less is not timed, since reading the clock would be a good part of it.
pub const BRIEF_NANOS: f32 = 4_000.0;
/// One that takes less does not count toward a narrower round, since counting would be a part of it too.
pub const COUNTED_NANOS: u64 = 50_000;
/// A kernel that has not run for this long gets no more builds, which would delay those of the program's next phase.
pub const ABANDONED_NANOS: u64 = 250_000_000;
/// Stores go past the caches only in launches whose output could not stay there anyway.
pub const STREAMING_ITEMS: u64 = 8 << 20;
/// Or in those, such as grid-stride loops, with buffers of over this size...
pub const STREAMING_BUFFER_BYTES: u64 = 32 << 20;
/// ...that keep the cores busy for so long in all. If memory is what they wait for, they move about as much.
pub const STREAMING_NANOS: u64 = 1_000_000;

// The race.

/// Turns before a contestant can be judged. The first is not counted, since its code is not yet in memory.
pub const FEWEST_TURNS: u32 = 4;
/// A slot's first turn with a contestant counts only if it is this long. Fetching an unrolled group's code to each of many
/// cores would otherwise put it out of the race.
pub const WARMING_NANOS: u64 = 200_000;
/// Turns after which those that are left are about as fast as each other.
pub const MOST_TURNS: u32 = 256;
/// How many standard errors behind the leader a contestant drops out.
pub const MARGIN: f64 = 3.0;
/// Widens that while the error itself rests on few turns, about as Student's distribution does.
pub const DOUBT: f64 = 12.0;
/// The share by which a contestant must beat those before it. Timing cannot tell smaller gains from noise.
pub const HANDICAP: f64 = 0.02;

/// So many of those that took at most so much longer than a race's winner meet it in the playoff.
pub const PLAYOFF_RIVALS: usize = 2;
pub const PLAYOFF_RATIO: f64 = 1.5;
/// The least work in a launch that starts one. Its other launches must be counted too.
pub const PLAYOFF_LAUNCH_NANOS: u64 = 2 * COUNTED_NANOS;
/// A turn there lasts for at least so many launches, and so long.
pub const PLAYOFF_TURN_LAUNCHES: u32 = 3;
pub const PLAYOFF_TURN_NANOS: u64 = 500_000;
/// The turns for each finalist after which the rest are about as fast as each other.
pub const PLAYOFF_TURNS: usize = 16;
