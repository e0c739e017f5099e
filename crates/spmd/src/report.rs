//! What the vectoriser made of a kernel.

use llvm::Function;

use crate::tile::Reason;

pub struct GroupFunction {
    /// Runs a row of groups. After the item function's parameters it takes the scratch memory, aligned as asked; the
    /// group's size, as three `i32`; and as `i64`, the first and the end of the groups' x ids, at most
    /// [`MOST_GROUPS`](crate::MOST_GROUPS) apart, and their y and z ids. Last comes an `i1`, which lets untuned code store past
    /// the caches.
    pub function: Function,
    /// The axis that changes places with x in all of those.
    pub lane_axis: usize,
    /// What the addresses would choose in groups of the best shape, if it was left to them.
    pub densest_axis: usize,
    /// Whether [`Options::joins_turns`](crate::Options::joins_turns) looks promising.
    pub walks_rows: bool,
    pub sections: Sections,
    /// For untuned code that could store past the caches, the bytes that an item moves to and from memory.
    pub streamed_bytes: Option<u32>,
    /// Whether [`Options::compacts`](crate::Options::compacts) would change it.
    pub may_compact: bool,
    /// Whether it takes indices from lists in memory, so that [runs may be expected](crate::Options::expects_runs).
    pub reads_lists: bool,
    /// Whether it has a loop that polls what another group may write.
    pub waits: bool,
    /// Whether it could wait for another group in any way.
    pub may_wait: bool,
    /// The lanes of a vector, unless the options say otherwise.
    pub native_lanes: usize,
    pub scratch_bytes: u64,
    /// The greatest alignment of anything in the scratch memory.
    pub scratch_align: u64,
    pub regions: Vec<RegionReport>,
    /// The IR after the pass that was asked for.
    pub listing: String,
}

/// Whether a long kernel was split into [sections](crate::Options::section_streams).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sections {
    None,
    /// It was not, but may gain.
    Promising,
    Made,
}

/// How a region came out.
#[derive(Clone, Debug)]
pub struct RegionReport {
    /// Its first source line, or 0.
    pub line: u32,
    pub lanes: usize,
    pub columns: usize,
    pub rows: usize,
    pub reason: Reason,
    /// Whether its items may stop part of the way, so that others can run.
    pub parks: bool,
    /// Whether it has a second form, which runs by spans.
    pub has_spans: bool,
    pub has_loop: bool,
    /// Whether the loops over its tiles could be [unrolled](crate::Options::unrolls_group), and whether they are.
    pub may_unroll: bool,
    pub is_unrolled: bool,
    /// The most vectors that could be worth keeping in flight, given its size and the values that its loops carry.
    pub most_in_flight: usize,
    /// Whether it transposes items' short vectors or structures.
    pub transposes: bool,
    /// Whether a loop divides integers or multiplies long ones, which vectors do poorly.
    pub has_slow_arithmetic: bool,
    /// The cycles for which one vector of its busiest stretch waits on its own results. Quick code has 0.
    pub latency: f32,
    /// Whether all that its items each load is bytes or shorts.
    pub is_narrow: bool,
    /// Whether it is so full of gathers and scatters that items are likely to be faster one by one.
    pub is_scattered: bool,
    pub notes: Vec<Note>,
}

impl RegionReport {
    pub fn is_scalar(&self) -> bool {
        self.lanes * self.columns * self.rows == 1
    }
}

/// Something that did not become plain vector code.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub cost: Cost,
    /// The instruction of the item function that it came from.
    pub origin: Option<llvm::Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cost {
    /// `has_pattern`: the lanes' addresses are related, but too far apart.
    Gather {
        has_pattern: bool,
    },
    Scatter {
        has_pattern: bool,
    },
    /// To this function, or through a pointer.
    Call(Option<String>),
    Atomic,
}
