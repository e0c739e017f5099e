//! What the caller says about the processor, and about the code that it wants.

use llvm::{Builder, Value};

/// What the processor offers.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub vector_bytes: u32,
    pub vector_registers: usize,
    /// Loads and stores of 32-bit and 64-bit lanes under a mask.
    pub masked_access: bool,
    /// Masks in registers of their own, for lanes of any size.
    pub mask_registers: bool,
    /// Stores under a mask that cost no more than whole ones.
    pub cheap_masked_stores: bool,
    /// Whether its own prefetchers learn from masked loads.
    pub follows_masked_loads: bool,
    pub scatters: bool,
    /// One instruction that rotates each lane.
    pub rotates: bool,
    /// One instruction that converts lanes of 64-bit integers to floating point.
    pub converts_longs: bool,
    /// One instruction for any bitwise function of three values.
    pub ternary_logic: bool,
    /// One instruction that picks any lane of a vector for each lane.
    pub permutes: bool,
    /// The same from two vectors.
    pub permutes_pairs: bool,
    /// One instruction that packs the active words or longs of a register.
    pub compresses: bool,
    /// An atomic compare-and-exchange of 16 bytes.
    pub exchanges_slices: bool,
    pub gathers: Gathers,
    pub word_lookup: Option<Lookup>,
    pub byte_lookup: Option<Lookup>,
    /// Where the divider is slow, another way to the same square roots of a register of floats.
    pub root_by_products: Option<fn(&Builder, Value) -> Value>,
    /// A short way to `llvm.fptosi.sat`, from a register of floats to one of words.
    pub saturate_to_words: Option<fn(&Builder, Value) -> Value>,
    /// Multiplies a vector of floats or doubles by 2 to the floor of another.
    pub scale: Option<fn(&Builder, Value, Value) -> Value>,
}

/// Reads a table that is held in registers.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    /// Takes the registers, and one of indices into their lanes. An index counts modulo the next power of two.
    pub select: fn(&Builder, &[Value], Value) -> Value,
    /// The largest table for which that beats a gather.
    pub most_registers: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gathers {
    None,
    /// No faster than a load for each lane.
    Slow,
    Fast,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The only size of group that the code will run.
    pub group_size: Option<[u32; 3]>,
    /// Items that run together, wherever the kernel's meaning leaves a choice.
    pub width: Option<u32>,
    /// Without `width`, the most vectors that run together: 1, 2, 4, 8 or 16. `None` leaves it to the cost model.
    pub in_flight: Option<u32>,
    /// Whether code is worth copying, so that the usual case needs no masks.
    pub hot: bool,
    /// Whether loops are unrolled as far as hot code can afford.
    pub unrolls: bool,
    /// Whether the loops over a group's tiles are unrolled whole, if it has barriers and that is not too long.
    pub unrolls_group: bool,
    /// Whether to keep source lines. The caller then gives the function its subprogram.
    pub lines: bool,
    /// Whether to keep variables in memory too, for a debugger.
    pub debug: bool,
    /// Whether whole vectors are stored past the caches, if nothing in the kernel could publish them too early.
    pub streams: bool,
    /// Whether no race will judge this code, so that it must guess: at byte lanes, and at where a launch may ask to stream.
    pub guesses: bool,
    /// Whether the items that take a costly branch are packed into few vectors.
    pub compacts: bool,
    /// Whether each vector of indices from a list in memory is tested for being a run, or close together, before it is gathered.
    pub expects_runs: bool,
    /// Whether the code asks ahead for the memory of later turns, tiles and groups.
    pub prefetches: bool,
    /// Whether the items of a warp may pass values through local memory with no barrier between.
    pub lock_step: bool,
    /// Whether the items of a warp run a loop that polls together, even where they could take turns.
    pub polls_in_step: bool,
    /// Whether items of different groups may take turns, as they may if they have no memory of their own.
    pub merge_groups: bool,
    /// The axis that lanes, and rows of groups, run along. `None` leaves it to the kernel's addresses.
    /// With warp operations it must be x.
    pub lane_axis: Option<usize>,
    /// Without `width`, the lanes of a vector, if not as many as a register has words.
    pub lanes: Option<usize>,
    /// Whether several turns of each short loop become one.
    pub joins_turns: bool,
    /// Whether the item function takes a call's groups as one: along the lanes' axis, its group id is that of the first,
    /// and its local id counts through them all. It must have no barrier, and nothing by which items meet or wait.
    pub joins_groups: bool,
    /// Whether a tile takes all of a group's rows, if it can, before it takes more of each.
    pub prefers_rows: bool,
    /// The streams after which a kernel whose items never meet starts another section, or 0 to keep it whole. `None` leaves
    /// it to the cost model.
    pub section_streams: Option<usize>,
}
