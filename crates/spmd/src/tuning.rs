//! The compiler's tuning constants.

/// A block copy of more words than this is a loop. It covers a 4×4 matrix of doubles.
pub const UNROLLED_COPY_WORDS: i64 = 32;

/// The most integer operations that are run again to spare a value an array across a cut. Addresses built from ids
/// take under twenty, and are scalar work, since they keep their pattern.
pub const RECOMPUTED_OPERATIONS: u32 = 48;

/// A divergent block of at most this many cheap operations runs without a test for "no lane": the test and its
/// mispredictions cost about as much.
pub const SPECULATED_OPERATIONS: usize = 8;
/// The same for such blocks that hang under each other, each counting one more. Their masks can then be kept from turn to turn.
pub const SPECULATED_TREE_OPERATIONS: usize = 16;

/// The operations that are repeated wherever a guarded pattern's vector is needed: an index, its extension and an address
/// with a field.
pub const LAZY_OPERATIONS: u32 = 4;

/// Lanes whose elements lie within this many vectors of each other are read whole and shuffled, instead of one by one.
pub const SHUFFLED_VECTORS: i64 = 4;

/// The instructions, times the vectors in flight, that a region may grow to. Build time follows this product.
pub const WIDENED_INSTRUCTIONS: usize = 2400;

/// The size, in LLVM's cost units, up to which a loop with a known count is unrolled whole. In a kernel's first code
/// that is only enough to put small arrays in registers.
pub const COLD_UNROLLED_COST: u32 = 40;
/// In hot code, and twice as much where unrolling folds that much away: a 5×5 filter.
pub const HOT_UNROLLED_COST: u32 = 400;
/// In hot code with barriers, where a stage whose stride is known needs no gather: a sort or a transform of 512.
pub const STAGED_UNROLLED_COST: u32 = 1000;

/// What a group's regions may come to when the loops over their tiles are unrolled: before folding, which decides the
/// build's time, and after it. A sort of 512 keys fits, and takes 1.6 s to build.
pub const UNROLLED_GROUP_INSTRUCTIONS: usize = 60_000;
pub const UNROLLED_GROUP_OPERATIONS: usize = 12_000;
/// What each lane of a gather, a scatter, an atomic, a call or a division counts for in the latter.
pub const OPERATIONS_FOR_A_LANE: usize = 3;
/// In cycles, the longest chain that a core overlaps with the next vector's by itself.
pub const UNROLLED_LATENCY: f32 = 32.0;

/// Divergent code of up to this many instructions, times the vectors in flight, gets an unmasked copy when hot...
pub const VERSIONED_INSTRUCTIONS: usize = 1200;
/// ...unless it has no loop, and this many instructions for each access. Masks then cost it a few percent.
pub const OPERATIONS_HIDING_A_MASK: usize = 12;

/// The turns that a loop takes with few lanes before they go on one by one. Most loops end within these, and handing a
/// lane over costs about as much as a turn.
pub const SPARSE_TURNS: i64 = 2;
/// The largest loop that has a scalar copy for that, and the most vectors that it may need handed over.
pub const STRAGGLING_INSTRUCTIONS: usize = 600;
pub const STRAGGLING_INPUTS: usize = 32;
/// In plain operations: what each lane of a masked gather costs, active or not, on Intel and on AMD; and what a scalar turn
/// costs beyond its own, in waits and mispredictions.
pub const FAST_GATHER_COST: usize = 2;
pub const SLOW_GATHER_COST: usize = 8;
pub const SCALAR_TURN_COST: usize = 20;

/// From this many lanes on, a gather that has no instruction and is seldom needed is a loop. Filters of bytes are then
/// as fast, in under half the code. With eight lanes, one whose window is wide loses a quarter.
pub const LOOPED_LANES: usize = 32;

/// A block with this many guarded accesses tests them together, and is written twice.
pub const FEWEST_JOINED_GUARDS: usize = 3;

/// How far ahead a kernel with barriers prefetches. Its groups touch a short piece of many rows and then compute for a
/// while, which the processor's own prefetchers do not follow. Tiled stencils and filters gain a fifth; at 1,024, less.
pub const PREFETCH_BYTES: i64 = 256;
/// The same along one long row. Kernels of maths functions and of pixels gain a quarter on a Xeon.
pub const STREAM_PREFETCH_BYTES: i64 = 2048;
/// A group that reads more than this would push the next one's lines out of the nearest cache again.
pub const LONGEST_PREFETCH_BYTES: i64 = 16 << 10;
/// With fewer operations than this for each stream, enough loads are under way by themselves.
pub const OPERATIONS_STALLING_A_STREAM: usize = 12;
/// A loop whose address moves further than this in a turn asks for the memory of a later turn...
pub const FOLLOWED_STEP_BYTES: i64 = 1024;
/// ...so many ahead. Walks down columns gain from a tenth to a half.
pub const PREFETCH_TURNS: i64 = 12;
/// If it may move by a multiple of that, its lines share a set of the cache, and all of a loop's streams together ask for no
/// more than this. With three times as many, a tridiagonal solve takes half as long again.
pub const PREFETCHED_LINES_IN_A_SET: i64 = 4;
pub const CACHE_LINE_BYTES: i64 = 64;

/// A table of up to this many registers is read whole even if neighbouring lanes' indices are close.
pub const SMALL_TABLE_REGISTERS: usize = 4;

/// The longest private array that is read by choosing among all its elements, with mask registers and without. Half as
/// long a one is written so. A gather and a scatter take as long, and the one waits for the other to reach the cache.
pub const CHOSEN_ELEMENTS: [u8; 2] = [32, 16];

/// Unused bytes after each item's private arrays. A small overrun is harmless on a GPU, so programs have them: OpenCV's
/// `Canny` has one in an image that is dense with edges. Here it would reach the values that cross barriers.
pub const PRIVATE_MARGIN_BYTES: u64 = 64;

/// Addresses this close are as good as neighbours: a `float4` apart.
pub const NEAR_BYTES: u64 = 16;
/// The most plain addresses that an access may choose from, and still cost less as a masked access to each than as a gather.
pub const CHOSEN_ADDRESSES: usize = 4;
/// The most values that such an address is followed through.
pub const CHOSEN_ADDRESS_STEPS: u32 = 96;
/// How many accesses outside a loop one inside it counts for.
pub const LOOP_WEIGHT: u64 = 8;
/// How many scattered loads a scattered store counts for: its line is both fetched and written back.
pub const STORE_WEIGHT: u64 = 3;
/// How many gathers a scatter counts for, against a region's operations. Of 360 kernels, the seven that this makes scalar are
/// from 1.1 to 4.7 times as fast before they are tuned.
pub const SCATTER_OVER_GATHER: u64 = 2;
/// The fewest items in y or z that are worth laying lanes along.
pub const SHORTEST_SWAPPED_ROW: u32 = 4;

/// Turns of a loop that become one where items walk rows, so that each lane's elements are read in one piece...
pub const JOINED_TURNS: u32 = 8;
/// ...as far as the loop then stays under this size, in LLVM's cost units.
pub const JOINED_COST: u32 = 300;
/// So many rows can be written at once whatever their pitch, since a set of the nearest cache has as many ways. With twice
/// as many, 4 KiB apart, a running sum takes eight times as long.
pub const WRITTEN_ROWS: usize = 8;

/// Vectors of 32 lanes are worth a try if plain loads of bytes and shorts outnumber the others this many times.
pub const NARROW_OVER_OTHER: u64 = 4;

/// The lanes of untuned code for bytes and shorts. Filters and thresholds are then up to three times as fast, and gain no more by 64.
pub const BYTE_LANES: usize = 32;
/// With more operations on floats than this, so many lanes only spill.
pub const FLOATS_IN_BYTE_LANES: usize = 12;

/// On Intel's processors with AVX-512, the cycles for which a register of floats holds the divider; and those for which
/// a root by multiplication holds the two other units. A sum of potentials gains a third.
pub const ROOT_CYCLES: f32 = 19.0;
pub const DIVISION_CYCLES: f32 = 11.0;
pub const ROOT_BY_PRODUCTS_CYCLES: f32 = 7.0;

/// Untuned code may store past the caches if an item has at most so many operations for each byte that it moves. A core takes as
/// long over those as over a byte from memory.
pub const OPERATIONS_FOR_A_STREAMED_BYTE: u64 = 8;
/// And at most so many stores, each of which gets a second form and a test.
pub const MOST_STREAMED_STORES: usize = 8;

/// The items that take a branch may be packed if it has so many operations, which outweigh moving them, and is so much of the kernel.
pub const COMPACTED_OPERATIONS: u64 = 40;
pub const COMPACTED_PERCENT: u64 = 55;
/// A smaller group has too few vectors to save any.
pub const COMPACTED_GROUP_ITEMS: u32 = 64;

/// The least divisor for which untuned code runs by spans. Starting one costs about as much as a gather.
pub const SHORTEST_SPAN: i64 = 12;
/// And how many plain accesses it must then have for each gather or scatter. A transposition by spans loses a third.
pub const NEAR_OVER_FAR_IN_SPANS: u64 = 3;

/// A section of a long kernel has from this many streams to twice as many. Kernels of 200 planes are then four times as fast.
pub const SECTION_STREAMS: usize = 8;
/// So many operations count as much as a stream there.
pub const OPERATIONS_FOR_A_STREAM: usize = 40;
/// With fewer sections than this, the processor copes; and each costs some time to build.
pub const FEWEST_SECTIONS: usize = 3;
pub const MOST_SECTIONS: usize = 64;
/// A kernel that writes so many streams has sections even before it is tuned.
pub const FEWEST_WRITTEN_STREAMS: usize = 24;
/// With sections, private arrays are kept for a whole group and not just for a tile, so they may take only this much of each item.
pub const SECTION_PRIVATE_BYTES: u64 = 512;
/// Groups whose rows have fewer items than this get no runs of lines from sections.
pub const SHORTEST_SECTION_ROW: u32 = 64;

/// The most idle vectors that more columns may add to a row: as a rule, and where a race will judge and there is no other row
/// to take instead. A hundred items are seven vectors.
pub const IDLE_PERCENT: [usize; 2] = [10, 20];
/// Rows shorter than this are not worth a vector each.
pub const NARROWEST_ROW: usize = 4;

/// The turns of a waiting loop after which its items park. In lock-step, the lane that took a lock stands still meanwhile.
pub const TURNS_IN_LOCK_STEP: i64 = 8;
/// The same where it only reads global memory, and so takes no lock and mostly waits for another core: a few microseconds.
pub const TURNS_WATCHING: i64 = 128;
/// The same for an item that runs by itself: about as long as the scheduler takes.
pub const TURNS_ALONE: i64 = 64;
/// The turns of a loop with a barrier after which a group that may be waiting lets others run: some tens of microseconds.
pub const TURNS_THROUGH_BARRIERS: i64 = 64;

/// A straight block is worth distributing when its sums are, on average, at least this many operations long.
pub const SHORTEST_CHAIN: usize = 4;
/// Sums this long that meet in a straight block have met at their end, and are joined after the batches have run.
pub const LONG_CHAIN: usize = 32;
/// A straight batch grows until it could keep this many units busy, even if it spills: waiting costs more.
pub const BUSY_UNITS: f32 = 2.4;

/// The vector operations that a core can keep waiting. Turns of a loop overlap only as far as they fit in these.
pub const SCHEDULER_ENTRIES: f32 = 64.0;
/// The vectors' own work should be this many times the scalar work that they share. Over the benchmark's kernels, four
/// vectors in flight are a quarter faster than one, and lose only where they spill.
pub const WORK_OVER_SHARED: f32 = 4.0;
/// The most vectors that the cost model puts in flight.
pub const MOST_GUESSED_IN_FLIGHT: usize = 4;
/// A loop leaps if its counter moves this far, and so to another page, after no more than so many operations on vectors.
pub const LEAP_ELEMENTS: i64 = 1024;
pub const MOST_LEAP_OPERATIONS: usize = 12;
/// As [`GUESSED_INSTRUCTIONS`], for a region that leaps. A sum is half as fast again with 1 KiB from each page as with 256 bytes.
pub const LEAPING_INSTRUCTIONS: usize = 3200;
/// As [`WIDENED_INSTRUCTIONS`], but for a whole kernel whose code a launch may be waiting for.
pub const GUESSED_INSTRUCTIONS: usize = 1600;
/// A kernel of up to this size has two vectors in flight whatever that costs to build, if one would wait this many times
/// as long as it works. A solver that calls `pow` in its loop then takes a quarter less time.
pub const PAIRED_INSTRUCTIONS: usize = 8000;
pub const WAITING_OVER_WORK: f32 = 1.5;
/// Most groups that have rows have a multiple of this many.
pub const MOST_BULK_ROWS: usize = 4;

/// In a work-group function larger than this, a loop's stores are not kept in registers: LLVM walks the whole function for each.
pub const PROMOTING_INSTRUCTIONS: usize = 30_000;
