//! One work-item's function in, a vectorised work-group function out.
//!
//! The item function is ordinary scalar LLVM IR that calls the [`Primitive`]s; its parameters are the same for all
//! items. Nothing here knows the language that it came from. `docs/architecture.md` explains the steps.

mod cut;
mod distribute;
mod group;
mod import;
mod ir;
mod majority;
mod normalise;
mod private;
mod shape;
mod strides;
mod tile;
mod tree;
mod trim;
mod tuning;
mod widen;

use llvm::{Function, Module, Place, Type};

use import::Lanes;
pub use import::is_by_lane;
pub use normalise::{normalise, tidy};
pub use tile::Reason;
pub use widen::{call_by_lane, safe_divisor, takes_option};

/// Items in a warp.
const WARP: usize = 32;
const MOST_GROUP_ITEMS: u64 = 1024;
/// The most groups that one call of a work-group function may run.
pub const MOST_GROUPS: u64 = 1024;
/// How far before and after local memory, and the scratch memory, the code may read and write back.
pub const SLACK_BYTES: u64 = 4096;
/// Metadata for a load that is safe, and gives the same value, anywhere in the launch.
pub const INVARIANT: &str = "lanewise.invariant";

/// What an item function may call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    /// `i32 (i32 dimension)`
    LocalId,
    /// `i32 ()`: the item's number in its group, x fastest.
    LinearId,
    /// `i64 (i32 dimension)`
    GroupId,
    /// `i32 (i32 dimension)`
    NarrowGroupId,
    /// `void ()`
    Barrier,
    /// `i32 (i32 value, i32 lane)`
    Shuffle,
    /// `i32 (i1 vote)`
    Ballot,
    /// `void ()`
    WarpBarrier,
    /// `void ()`: ends the item.
    Exit,
}

impl Primitive {
    const ALL: [Self; 9] = {
        use Primitive::*;
        [LocalId, LinearId, GroupId, NarrowGroupId, Barrier, Shuffle, Ballot, WarpBarrier, Exit]
    };

    fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix("spmd.")?.split('.').next()?;
        Self::ALL.into_iter().find(|primitive| format!("{primitive:?}") == name)
    }

    /// Declares it, with a result below `limit` if one is given.
    pub fn declare(self, module: &Module, limit: Option<u64>) -> Function {
        let (void, word) = (Type::void(), Type::int(32));
        let (result, params): (Type, &[Type]) = match self {
            Self::LocalId | Self::NarrowGroupId => (word, &[word]),
            Self::LinearId => (word, &[]),
            Self::GroupId => (Type::int(64), &[word]),
            Self::Shuffle => (word, &[word, word]),
            Self::Ballot => (word, &[Type::int(1)]),
            Self::Barrier | Self::WarpBarrier | Self::Exit => (void, &[]),
        };
        let function = module.declare(&format!("spmd.{self:?}.{}", limit.unwrap_or(0)), Type::function(result, params));
        let attributes: &[&str] = match self {
            Self::Exit => &["noreturn", "convergent"],
            Self::Barrier | Self::WarpBarrier => &["willreturn", "convergent"],
            Self::Shuffle | Self::Ballot => &["willreturn", "convergent"],
            _ => &["willreturn", "speculatable", "memory"],
        };
        attributes.iter().chain(&["nounwind"]).for_each(|name| function.add_attribute(Place::Function, name, 0));
        limit.into_iter().for_each(|limit| function.set_result_range(0..limit));
        function
    }
}

/// What the processor offers.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub vector_bytes: u32,
    pub vector_registers: usize,
    /// Loads and stores of 32-bit and 64-bit lanes under a mask.
    pub masked_access: bool,
    /// Masks in registers of their own, for lanes of any size.
    pub mask_registers: bool,
    /// One instruction that picks any lane of a vector for each lane.
    pub permutes: bool,
    pub gathers: Gathers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gathers {
    None,
    /// No faster than a load for each lane.
    Slow,
    Fast,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The only size of group that the code will run.
    pub group_size: Option<[u32; 3]>,
    /// Items that run together, wherever the kernel's meaning leaves a choice.
    pub width: Option<u32>,
    /// Without `width`, the most vectors that run together: 1, 2, 4 or 8. `None` leaves it to a guess.
    pub in_flight: Option<u32>,
    /// Whether the code is hot, and so worth more time and size.
    pub hot: bool,
    /// Whether loops are unrolled as far as hot code can afford.
    pub unrolls: bool,
    /// Whether to keep source lines and variables. The caller then gives the function its subprogram.
    pub debug: bool,
    /// Whether whole vectors are stored past the caches.
    pub streams: bool,
    /// Whether a 32-bit index may reach the ends of its range.
    pub wide_indices: bool,
    /// Whether items of different groups may take turns, as they may if they have no memory of their own.
    pub merge_groups: bool,
    /// The axis that lanes, and rows of groups, run along. `None` leaves it to the kernel's addresses.
    /// With warp operations it must be x.
    pub lane_axis: Option<usize>,
    /// Without `width`, the lanes of a vector, if not as many as a register has words.
    pub lanes: Option<usize>,
    /// Whether several turns of each short loop become one.
    pub joins_turns: bool,
}

pub struct GroupFunction {
    /// Runs a row of groups. After the item function's parameters it takes the scratch memory, aligned to 128; the
    /// group's size, as three `i32`; and as `i64`, the first and the end of the groups' x ids, at most
    /// [`MOST_GROUPS`] apart, and their y and z ids.
    pub function: Function,
    /// The axis that changes places with x in all of those.
    pub lane_axis: usize,
    /// What the addresses would choose in groups of the best shape, if it was left to them.
    pub densest_axis: usize,
    /// Whether [`Options::joins_turns`] looks promising.
    pub walks_rows: bool,
    pub scratch_bytes: u64,
    pub regions: Vec<RegionReport>,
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
    pub has_loop: bool,
    /// The most vectors that could be worth keeping in flight, given its size and the values that its loops carry.
    pub most_in_flight: usize,
    /// Whether it transposes items' short vectors or structures.
    pub transposes: bool,
    /// Whether a loop divides integers or multiplies long ones, which vectors do poorly.
    pub has_slow_arithmetic: bool,
    /// Whether all that differs between its items in memory is bytes or shorts.
    pub is_narrow: bool,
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

/// Makes the work-group function of `item`, which [`normalise`] has seen. The report refers to `item`.
pub fn work_group_function(
    module: &Module,
    item: Function,
    machine: &Machine,
    options: &Options,
) -> Result<GroupFunction, String> {
    let params = [&item.value_type().params()[..], &group::own_params()].concat();
    let function = module.add_function("groups", Type::function(Type::void(), &params));
    let import = |lanes: Lanes| {
        let mut kernel = import::import(item, function, module.layout(), options, lanes)?;
        let private_bytes = private::place_private_arrays(&mut kernel);
        Ok::<_, String>((lanes, kernel, private_bytes))
    };
    let (mut lanes, mut kernel, mut private_bytes) = import(match options.group_size {
        _ if options.width == Some(1) => Lanes::Components,
        Some([1, 1, 1]) if options.merge_groups => Lanes::Groups,
        _ => Lanes::Items,
    })?;
    // A warp in lock-step has an item in each lane, whatever else was asked for.
    if lanes != Lanes::Items && kernel.placed().any(|id| kernel[id].op.needs_lock_step()) {
        (lanes, kernel, private_bytes) = import(Lanes::Items)?;
    }
    let mut group_size = options.group_size.filter(|_| lanes != Lanes::Groups);
    let free_size = group_size.filter(|_| options.lane_axis.is_none() && strides::may_swap_axes(&kernel));
    let [guess, densest_axis] = free_size.map_or([0; 2], |size| strides::densest_axes(&kernel, size));
    let lane_axis = options.lane_axis.filter(|_| group_size.is_some()).unwrap_or(guess);
    if let Some(size) = group_size.as_mut().filter(|_| lane_axis != 0) {
        strides::swap_axes(&mut kernel, *size, lane_axis);
        size.swap(0, lane_axis);
    }
    let walks_rows =
        !options.hot && options.group_size.is_some() && strides::walks_rows(&kernel, group_size.unwrap_or([1; 3]));
    let options = &Options { group_size, ..*options };

    // Arrays for each item are a little longer than a power of two, so that they fall on different cache sets.
    let group_items = options.group_size.map_or(MOST_GROUP_ITEMS, |size| size.iter().copied().map(u64::from).product());
    let items = group_items.next_multiple_of(32) + 32;
    let private_items = cut::has_barriers(&kernel).then_some(items);
    let regions = cut::cut_at_barriers(kernel, items, private_bytes);
    let scratch_bytes = private_bytes * private_items.unwrap_or(group::MOST_ITEMS) + regions.bytes;
    let regions = group::emit(function, regions, private_items, lanes, machine, options);
    Ok(GroupFunction { function, lane_axis, densest_axis, walks_rows, scratch_bytes, regions })
}
