//! How hard to work on a variant, and what to ask of the vectoriser.

use artifact::request::{Strategy, Tuning, Variant};
use llvm::{Block, Effort, Function};
use rustc_hash::FxHashMap;
use spmd::{GroupFunction, RegionReport};

use super::report::{self, Independent};
use super::walk::Inside;
use super::{bands, digits, interior};
use crate::signature::{DEBUG_SETTING, LOCK_STEP_SETTING, UNOPTIMISED_SETTING};

/// At this size the optimising back end takes about a second.
const HUGE_INSTRUCTIONS: usize = 4000;
/// Code that no launch waits for may take a few seconds.
const HUGE_UNHURRIED_INSTRUCTIONS: usize = 8000;
/// The first of those after widening, where gathers and warps in lock-step can make a small kernel large.
const HUGE_WIDENED_INSTRUCTIONS: usize = 25_000;
/// Copies of loops within copies of branches can make widened code so long that the optimising back end would take minutes.
const OVERGROWN_INSTRUCTIONS: usize = 200_000;
/// LLVM's strength reduction takes the cube of the number of loops that follow each other: for 250 regions, 8 s.
pub const MOST_REDUCED_REGIONS: usize = 32;
/// LLVM's passes over loops take the cube of their depth or more: at 140, many seconds.
const DEEPEST_OPTIMISED_LOOP: usize = 24;
/// A short vector of this many components fills a register by itself.
const LONG_VECTOR: u32 = 8;
/// The most operations on components in a lone item that may share vectors with others when hot.
const SHARED_COMPONENTS: u32 = 8000;

/// Untuned code whose chains take this many cycles keeps its order. Kernels of several maths functions gain up to a third.
const ORDERED_LATENCY: f32 = 100.0;

/// The longest code that is worth building with four vectors in flight, and with more, if another candidate has fewer. Of
/// 265 kernels none was faster for longer code, which took a quarter of all the time of tuning.
const DISPENSABLE_INSTRUCTIONS: [usize; 2] = [5500, 4600];

/// The most vectors in flight at a grid's edges.
const EDGES_IN_FLIGHT: u32 = 2;
/// Joined groups whose rows have this many items fill the vectors at any width.
const JOINED_ROW: u32 = 64;

/// What is settled before the kernel is inlined.
pub struct Policy<'a> {
    variant: &'a Variant,
    strategy: Option<Strategy>,
    pub effort: Effort,
    /// Whether the code keeps its source lines, as for `-g`.
    pub keeps_lines: bool,
    /// Whether it keeps its variables too, as for `-g` with optimisation off.
    pub keeps_variables: bool,
    pub lock_step: bool,
}

/// The size of an item function.
pub struct Size {
    instructions: usize,
    /// The operations on each component of its short vectors.
    components: u32,
    pub longest_vector: u32,
    loop_depth: usize,
}

impl Size {
    pub fn of(function: Function) -> Self {
        let lanes: Vec<u32> = function.instructions().into_iter().map(|it| it.ty().lanes().unwrap_or(1)).collect();
        Self {
            instructions: lanes.len(),
            components: lanes.iter().sum(),
            longest_vector: lanes.into_iter().max().unwrap_or(1),
            loop_depth: loop_depth(function),
        }
    }

    /// LLVM's passes leave blocks in no useful order, so the depth stays as it was; and unrolling does not make a kernel huge.
    pub fn once_optimised(&self, function: Function) -> Self {
        let now = Self::of(function);
        Self { loop_depth: self.loop_depth, instructions: now.instructions.min(self.instructions), ..now }
    }

    fn is_deep(&self) -> bool {
        self.loop_depth > DEEPEST_OPTIMISED_LOOP
    }
}

/// How deep its loops nest, taking a loop to be the blocks that lie between a jump backwards and its target.
fn loop_depth(function: Function) -> usize {
    let blocks = function.blocks();
    let places: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    let mut loop_ends = FxHashMap::default();
    for (place, block) in blocks.iter().enumerate() {
        let targets = block.successors().into_iter().map(|target| places[&target]);
        loop_ends.extend(targets.filter(|&target| target <= place).map(|target| (target, place)));
    }
    let mut open: Vec<usize> = Vec::new();
    let depth_at = |place: usize| {
        open.retain(|&end| end >= place);
        open.extend(loop_ends.get(&place));
        open.len()
    };
    (0..blocks.len()).map(depth_at).max().unwrap_or(0)
}

/// The variant, but with its groups joined only if it has one size, a lane axis and items that `are_independent`. To have
/// rows, such a grid must also be flat and of a known size.
pub fn feasible(variant: &Variant, are_independent: bool) -> Result<Variant, String> {
    let is_flat = matches!(variant.group_size, Some([_, 1, 1])) && !variant.wide_ids;
    let mut variant = variant.clone();
    for Tuning { strategy, facts } in variant.tuning.iter_mut() {
        let may_have_rows = are_independent && is_flat && matches!(facts.grid, [Some(_), Some(1), Some(1)]);
        decline_if(strategy.is_dispensable && strategy.finds_rows && !may_have_rows)?;
        strategy.finds_rows &= may_have_rows;
        strategy.joins_groups &= are_independent && strategy.lane_axis.is_some() && !strategy.finds_rows;
    }
    Ok(variant)
}

pub fn is_overgrown(widened: Function) -> bool {
    widened.instructions().len() > OVERGROWN_INSTRUCTIONS
}

fn decline_if(is_futile: bool) -> Result<(), String> {
    if is_futile { Err("another candidate will do".into()) } else { Ok(()) }
}

/// For the code that runs what is `inside`, or else everything.
pub fn for_inside(options: &spmd::Options, inside: Option<&Inside>) -> spmd::Options {
    let Some(Inside::Bands(bands)) = inside else { return *options };
    let group_size = Some(bands.size());
    spmd::Options { group_size, merge_groups: false, prefers_rows: true, lane_axis: Some(0), ..*options }
}

/// For what the `inner` code leaves. Around a part of the grid that is little, so its code need not be as long.
pub fn for_edges(options: &spmd::Options, inside: &Inside, inner: &GroupFunction) -> spmd::Options {
    let whole = spmd::Options { lane_axis: Some(inner.lane_axis), ..*options };
    let options = spmd::Options { in_flight: options.in_flight.map(|count| count.min(EDGES_IN_FLIGHT)), ..whole };
    match inside {
        Inside::Apart => whole,
        Inside::Bands(_) => spmd::Options { group_size: Some([1; 3]), lanes: None, ..options },
        // The groups at the sides have no neighbour to join, so their vectors are no longer than their rows.
        Inside::Groups(_) => {
            let row = options.group_size.map_or(1, |size| size[inner.lane_axis] as usize);
            let lanes = options.lanes.map(|lanes| lanes.min(row.next_power_of_two().max(inner.native_lanes)));
            spmd::Options { lanes, ..options }
        }
    }
}

impl<'a> Policy<'a> {
    pub fn new(kernel: Function, variant: &'a Variant) -> Self {
        let has = |setting| kernel.setting(setting).is_some();
        let strategy = variant.tuning.as_ref().map(|tuning| tuning.strategy);
        let effort = match (has(UNOPTIMISED_SETTING), strategy) {
            (true, _) => Effort::None,
            (false, None) => Effort::Some,
            (false, Some(_)) => Effort::Full,
        };
        let keeps_lines = has(DEBUG_SETTING) && !variant.checked;
        let keeps_variables = keeps_lines && effort == Effort::None;
        Self { variant, strategy, effort, keeps_lines, keeps_variables, lock_step: has(LOCK_STEP_SETTING) }
    }

    fn is_huge(&self, size: &Size) -> bool {
        let is_awaited = self.variant.quick || self.variant.wide_ids || self.variant.checked;
        size.instructions > if is_awaited { HUGE_INSTRUCTIONS } else { HUGE_UNHURRIED_INSTRUCTIONS }
    }

    /// Whether it is huge as written, and there is time to see if it stays so. Inlined C++ is mostly copies and constants.
    pub fn may_shrink(&self, size: &Size) -> bool {
        self.is_huge(size) && !self.variant.quick && self.strategy.is_none() && self.scalar_effort(size) != Effort::None
    }

    /// A lone item that fills the vectors by itself runs as it is written, at first.
    fn fills_vectors(&self, size: &Size, merge_groups: bool) -> bool {
        self.variant.group_size == Some([1; 3])
            && merge_groups
            && self.strategy.is_none()
            && size.longest_vector >= LONG_VECTOR
    }

    /// `merge_groups`: whether groups have no memory of their own.
    pub fn options(&self, size: &Size, merge_groups: bool) -> spmd::Options {
        let (variant, strategy) = (self.variant, self.strategy.unwrap_or_default());
        let is_alone = self.fills_vectors(size, merge_groups) || variant.group_size == Some([1; 3]) && !merge_groups;
        let is_one_by_one = self.effort == Effort::None || variant.checked || is_alone || strategy.scalar;
        let is_modest = variant.quick || size.is_deep() || self.strategy.is_none() && self.is_huge(size);
        spmd::Options {
            group_size: variant.group_size,
            width: variant.width.or(is_one_by_one.then_some(1)),
            in_flight: (strategy.in_flight > 0).then_some(strategy.in_flight.into()).or(is_modest.then_some(1)),
            hot: self.effort != Effort::None && !is_modest,
            unrolls: self.effort != Effort::None && !is_modest && !strategy.rolled,
            unrolls_group: strategy.unrolls_group && !is_modest,
            lines: self.keeps_lines,
            debug: self.keeps_variables,
            streams: strategy.streams,
            compacts: strategy.compacts,
            guesses: self.effort == Effort::Some && !is_modest && !variant.checked,
            prefetches: self.effort != Effort::None && !is_modest,
            lock_step: self.lock_step,
            expects_runs: strategy.expects_runs,
            polls_in_step: strategy.polls_in_step,
            merge_groups,
            lane_axis: strategy.lane_axis.map(usize::from),
            lanes: strategy.lanes.map(usize::from),
            joins_turns: strategy.joins_turns,
            joins_groups: strategy.joins_groups,
            prefers_rows: false,
            section_streams: strategy.section_streams.map(usize::from),
        }
    }

    /// Whether the options only guess at how to vectorise, in code that has time for a second guess.
    fn is_guess(&self, options: &spmd::Options) -> bool {
        self.strategy.is_none() && options.hot && options.width.is_none()
    }

    /// Whether loops along rows would overturn the options.
    pub fn may_suit_row_walks(&self, options: &spmd::Options, size: &Size) -> bool {
        self.is_guess(options) && options.merge_groups && size.loop_depth > 0
    }

    /// Whether launches whose buffers are apart may get code of their own, before tuning.
    pub fn may_tell_buffers_apart(&self, options: &spmd::Options, size: &Size) -> bool {
        self.is_guess(options) && size.loop_depth > 0 && !self.keeps_lines && !self.variant.wide_ids
    }

    /// If `group` is only a guess, and came out far too long or worse than scalar code, the options for what will do instead.
    pub fn second_guess(&self, options: &spmd::Options, group: &GroupFunction) -> Option<spmd::Options> {
        let same_axis = spmd::Options { lane_axis: Some(group.lane_axis), ..*options };
        match &group.regions[..] {
            _ if !self.is_guess(options) => None,
            _ if is_overgrown(group.function) => {
                Some(spmd::Options { in_flight: Some(1), hot: false, prefetches: false, guesses: false, ..same_axis })
            }
            [only]
                if only.is_scattered
                    && !only.has_spans
                    && only.reason == spmd::Reason::Free
                    && !options.joins_turns =>
            {
                Some(spmd::Options { width: Some(1), ..same_axis })
            }
            _ => None,
        }
    }

    pub fn gathers_atomics(&self, options: &spmd::Options) -> bool {
        options.hot && !self.variant.checked && !self.strategy.is_some_and(|strategy| strategy.direct_atomics)
    }

    /// Whether the grid's [interior](super::interior) may get code of its own.
    pub fn splits_grid(&self, options: &spmd::Options) -> bool {
        options.hot && self.strategy.is_some_and(|it| it.splits_grid) && !self.keeps_lines && !self.variant.wide_ids
    }

    /// If the grid is to run by its rows, how.
    pub fn bands(&self, native_lanes: u32) -> Option<bands::Request> {
        let Tuning { facts, strategy } = self.variant.tuning.as_ref().filter(|it| it.strategy.finds_rows)?;
        Some(bands::Request {
            items: facts.grid[0]?,
            group_items: self.variant.group_size?[0],
            lanes: strategy.lanes.map_or(native_lanes, u32::from),
            in_flight: strategy.in_flight.max(1).into(),
            splits_grid: strategy.splits_grid,
        })
    }

    /// Whether LLVM's scheduler must leave the vectors in flight to take turns.
    pub fn keeps_order(&self, group: &GroupFunction) -> bool {
        let waits = |region: &RegionReport| region.columns * region.rows > 1 && region.latency >= ORDERED_LATENCY;
        self.strategy.map_or_else(|| group.regions.iter().any(waits), |strategy| strategy.keeps_order)
    }

    /// Fails if a candidate's work-group function is too long to be worth the back end's time.
    pub fn check_length(&self, group: &GroupFunction) -> Result<(), String> {
        let limit = |strategy: Strategy| DISPENSABLE_INSTRUCTIONS[usize::from(strategy.in_flight > 4)];
        decline_if(self.strategy.is_some_and(|it| it.is_dispensable && group.function.instructions().len() > limit(it)))
    }

    /// Fails if a candidate has looked for rows in vain.
    pub fn check_rows(&self, grid: [u32; 3]) -> Result<(), String> {
        decline_if(self.strategy.is_some_and(|it| it.is_dispensable) && grid[1] == 1)
    }

    pub fn groups_together(&self, inside: Option<&Inside>) -> u32 {
        let joined_row = |it: Strategy| Some(self.variant.group_size?[usize::from(it.lane_axis?)]);
        match (inside, self.strategy.filter(|it| it.joins_groups).and_then(joined_row)) {
            (Some(Inside::Bands(bands)), _) => bands.groups_together,
            (_, row) => row.map_or(1, |row| JOINED_ROW.div_ceil(row)),
        }
    }

    /// For the passes that come before the vectoriser.
    pub fn scalar_effort(&self, size: &Size) -> Effort {
        if size.is_deep() { Effort::None } else { self.effort }
    }

    /// LLVM's optimising back end is slow, and worse than linear, so a huge kernel has it only once it is hot.
    pub fn back_end_effort(&self, size: &Size, widened: Function) -> Effort {
        let would_keep_waiting = self.variant.quick && widened.instructions().len() > HUGE_WIDENED_INSTRUCTIONS;
        if would_keep_waiting || self.strategy.is_none() && (self.is_huge(size) || is_overgrown(widened)) {
            Effort::None
        } else {
            self.scalar_effort(size)
        }
    }

    /// The strategies that are worth timing against this code. `independent` is its item function, if its items are so.
    pub fn alternatives(
        &self,
        group: &GroupFunction,
        size: &Size,
        options: &spmd::Options,
        is_overgrown: bool,
        independent: Option<Function>,
    ) -> Vec<Strategy> {
        let variant = self.variant;
        let is_plain = self.scalar_effort(size) != Effort::None && !variant.checked && variant.width.is_none();
        if !is_plain || self.strategy.is_some() || variant.group_size.is_none() {
            Vec::new()
        } else if is_overgrown {
            // So would every candidate be that unrolls as much.
            vec![Strategy { in_flight: 1, rolled: true, lane_axis: Some(group.lane_axis as u8), ..Strategy::default() }]
        } else if options.width == Some(1) && options.merge_groups {
            report::alternatives_for_long_vectors(size.components <= SHARED_COMPONENTS)
        } else {
            let describe = |(item, group_size)| Independent {
                group_size,
                may_have_interior: interior::is_likely(item, group_size),
                may_have_rows: group_size[1..] == [1, 1] && digits::is_likely(item),
                has_many_tests: interior::has_many_tests(item),
            };
            let independent = independent.zip(variant.group_size).map(describe);
            report::alternatives(group, self.is_huge(size), size.longest_vector >= LONG_VECTOR, independent)
        }
    }
}
