//! The constants that cut work into tasks. The rates are rough: they only decide how many threads are woken.

/// Multiply-adds in a nanosecond, in a matrix product on one core.
pub fn product_rate<T>() -> f64 {
    let bytes = if is_x86_feature_detected!("avx512f") { 300.0 } else { 170.0 };
    bytes / size_of::<T>() as f64
}
/// Elements in a nanosecond, in a loop that streams through memory.
pub const STREAM_RATE: f64 = 1.0;
/// Work below this is not worth another thread's waking.
pub const TASK_NANOS: f64 = 3_000.0;
/// The elements of one task of a streaming loop. It does not depend on the machine, so neither do sums.
pub const TASK_ELEMENTS: usize = 1 << 14;
/// Each tile of a product packs its own operands, so tiles are as large as the threads allow. But a task cannot be
/// interrupted, and urgent work must wait for one: this edge keeps that to tens of milliseconds.
pub const MOST_TILE_EDGE: usize = 1024;
/// A real product has both operands packed if the left has this size, and each side of the result is this long. On Zen 3
/// `gemm` is a twentieth faster below that size, and a tenth slower above it.
pub const PACKED_FROM_BYTES: usize = 256 << 10;
pub const PACKED_FROM_EDGE: usize = 96;
/// A real product is done in place if the left operand spans no more than this.
pub const DIRECT_BYTES: usize = 64 << 10;
/// A packed strip of the right operand has so many bytes of each column, and stays in the first-level cache.
pub const SLAB_BYTES: usize = 2 << 10;
/// A packed block of the left operand, which stays in the second-level cache.
pub const BLOCK_BYTES: usize = 256 << 10;
/// The right operand is packed if more than this many strips of registers use it. That is sooner than `gemm` would by
/// itself, since in place, columns at a power-of-two pitch evict each other.
pub const PACK_FROM_STRIPS: usize = 32;
/// A multiple of every vector width, so that no tile but the last has a ragged edge.
pub const TILE_STEP: usize = 16;
/// The rows of a triangular, banded or packed matrix that are expanded at once.
pub const PANEL: usize = 64;
/// Strided lines of a Fourier transform are gathered in multiples of this many, so that whole cache lines are used.
pub const LINES_TOGETHER: usize = 16;
/// The scratch memory that a thread keeps between tasks.
pub const KEPT_SCRATCH_BYTES: usize = 16 << 20;
/// The subsequences of a random generator that one task draws from.
pub const LANES_TOGETHER: usize = 256;
/// The terms of a dot product that are summed in its own precision: sixteen to each chain.
pub const DOT_RUN: usize = 256;
