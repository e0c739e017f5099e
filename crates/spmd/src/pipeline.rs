//! The passes, in order.

use std::cell::LazyCell;

use llvm::{Function, Module, Type};

use crate::analysis::cost::estimate;
use crate::analysis::{strides, waits};
use crate::emit;
use crate::import::{Lanes, import};
use crate::ir::verify::verify;
use crate::ir::{Func, Op};
use crate::kernel::{Kernel, Phase, Spans};
use crate::limits::{MOST_GROUPS, WARP};
use crate::options::{Machine, Options};
use crate::passes::{
    axes, broadcasts, carry, choices, cut, distribute, dot, fission, layout, lock_step, majority, narrow, park, pin,
    private, runs, spans, streaming, tiling, trim, unrolling,
};
use crate::primitive::Primitive;
use crate::report::{GroupFunction, Sections};
use crate::tile::{Reason, Tile};
use crate::tuning::{COMPACTED_GROUP_ITEMS, SECTION_PRIVATE_BYTES, SHORTEST_SECTION_ROW};

type Pass = (&'static str, fn(&mut Kernel));

const PASSES: &[Pass] = &[
    ("import", |_| {}),
    ("broadcasts", |kernel| broadcasts::cut_after_broadcasts(kernel.whole())),
    ("lock-step", mark_lock_step),
    ("private", place_private_arrays),
    ("axes", choose_axes),
    ("pin", pin_ids),
    ("choices", split_choices),
    ("runs", guess_strides),
    ("dot", pair_products),
    ("fission", split_into_sections),
    ("stream", mark_streaming),
    ("cut", cut_into_regions),
    ("carry", store_in_branches),
    ("constrain", find_constraints),
    ("park", park::add_parking),
    ("trim", trim_to_guards),
    ("tile", choose_tiles),
    ("spans", find_spans),
    ("unroll", choose_unrolling),
    ("narrow", narrow_arithmetic),
    ("majority", share_majorities),
    ("distribute", distribute_sums),
    ("hoist", store_early),
    ("layout", lay_out),
];

pub fn pass_names() -> impl Iterator<Item = &'static str> {
    PASSES.iter().map(|&(name, _)| name)
}

/// What to do between passes.
#[derive(Clone, Copy, Default)]
pub struct Inspection<'a> {
    pub verifies: bool,
    /// The pass whose result is wanted as text.
    pub lists_after: Option<&'a str>,
}

/// Makes the work-group function of `item`, which [`normalise`](crate::normalise) has seen. The report refers to `item`.
pub fn work_group_function(
    module: &Module,
    item: Function,
    machine: &Machine,
    options: &Options,
    inspection: Inspection,
) -> Result<GroupFunction, String> {
    let params = [&item.value_type().params()[..], &emit::own_params()].concat();
    let function = module.add_function("groups", Type::function(Type::void(), &params));
    let import = |lanes| {
        Ok(Kernel::new(
            import(item, function, module.layout(), options, lanes, Primitive::of)?,
            lanes,
            machine,
            options,
        ))
    };
    let lanes = choose_lanes(options, import)?;
    let (mut kernel, mut listing) = (import(lanes)?, String::new());
    kernel.may_wait = waits::may_wait(kernel.whole());
    for &(name, run) in PASSES {
        run(&mut kernel);
        if inspection.lists_after == Some(name) {
            listing = kernel.to_string();
        }
        let fault =
            |phase: &mut Phase| Some(format!("after `{name}`, {}:\n{}", verify(&phase.func).err()?, phase.func));
        kernel.phases().filter(|_| inspection.verifies).find_map(fault).map_or(Ok(()), Err)?;
    }
    let regions = emit::emit(module, function, &kernel);
    let Kernel {
        lane_axis,
        densest_axis,
        walks_rows,
        sections,
        streamed_bytes,
        may_compact,
        reads_lists,
        waits,
        may_wait,
        ..
    } = kernel;
    let (scratch_bytes, scratch_align) = (kernel.scratch_bytes(), kernel.scratch.align);
    Ok(GroupFunction {
        function,
        lane_axis,
        densest_axis,
        walks_rows: walks_rows || options.joins_turns,
        sections,
        streamed_bytes,
        may_compact,
        reads_lists,
        waits,
        may_wait,
        native_lanes: machine.vector_bytes as usize / 4,
        scratch_bytes,
        scratch_align,
        regions,
        listing,
    })
}

/// A warp in lock-step has an item in each lane, whatever was asked for; and a group that waits cannot share a vector
/// with the one that it waits for.
fn choose_lanes(options: &Options, import: impl Fn(Lanes) -> Result<Kernel, String>) -> Result<Lanes, String> {
    let wanted = match options.group_size {
        _ if options.width == Some(1) => Lanes::Components,
        Some([1, 1, 1]) if options.merge_groups => Lanes::Groups,
        _ => return Ok(Lanes::Items),
    };
    let mut trial = import(wanted)?;
    mark_lock_step(&mut trial);
    place_private_arrays(&mut trial);
    let func: &Func = trial.whole();
    let is_ruled_out =
        func.any(Op::needs_lock_step) || wanted == Lanes::Groups && !waits::waiting_loops(func).is_empty();
    Ok(if is_ruled_out { Lanes::Items } else { wanted })
}

fn mark_lock_step(kernel: &mut Kernel) {
    if kernel.options.lock_step && kernel.lanes != Lanes::Groups && kernel.options.group_size != Some([1; 3]) {
        let size = kernel.options.group_size;
        lock_step::mark_accesses(kernel.whole(), size);
    }
}

fn place_private_arrays(kernel: &mut Kernel) {
    let interleaves = kernel.lanes != Lanes::Components;
    (kernel.scratch.item_bytes, kernel.scratch.align) = private::place_private_arrays(kernel.whole(), interleaves);
}

fn choose_axes(kernel: &mut Kernel) {
    let Options { group_size: Some(mut size), lane_axis, .. } = kernel.options else {
        return kernel.walks_rows = kernel.lanes == Lanes::Groups && strides::walks_rows(kernel.whole(), [1; 3]);
    };
    if lane_axis.is_none() && axes::may_swap(kernel.whole()) {
        [kernel.lane_axis, kernel.densest_axis] = strides::densest_axes(kernel.whole(), size, |_| true);
    }
    let axis = lane_axis.unwrap_or(kernel.lane_axis);
    if axis != 0 {
        axes::swap(kernel.whole(), size, axis);
        size.swap(0, axis);
    }
    (kernel.lane_axis, kernel.options.group_size) = (axis, Some(size));
    kernel.walks_rows = strides::walks_rows(kernel.whole(), size);
}

fn pin_ids(kernel: &mut Kernel) {
    if !kernel.options.debug {
        pin::pin_ids(kernel.whole());
    }
}

/// The group's size as strides see it, and the length of a vector.
fn size_and_lanes(kernel: &Kernel) -> ([u32; 3], i64) {
    let size = if kernel.lanes == Lanes::Groups { [1; 3] } else { kernel.options.group_size.unwrap_or([2; 3]) };
    (size, i64::from(kernel.machine.vector_bytes / 4))
}

fn split_choices(kernel: &mut Kernel) {
    let (size, lanes) = size_and_lanes(kernel);
    let has_vectors = kernel.lanes != Lanes::Components && kernel.options.lanes != Some(1);
    if kernel.options.hot && has_vectors && kernel.machine.masked_access {
        choices::split_accesses(kernel.whole(), size, lanes);
    }
}

fn guess_strides(kernel: &mut Kernel) {
    let (size, lanes) = size_and_lanes(kernel);
    if kernel.options.hot {
        runs::guess_strides(kernel.whole(), size, lanes);
        let listed = runs::through_lists(kernel.whole(), size, lanes);
        kernel.reads_lists = !listed.is_empty();
        if kernel.options.expects_runs {
            runs::expect_runs(kernel.whole(), &listed);
        }
    }
}

fn pair_products(kernel: &mut Kernel) {
    if kernel.lanes != Lanes::Components && kernel.options.lanes != Some(1) {
        dot::pair_products(kernel.whole());
    }
}

fn split_into_sections(kernel: &mut Kernel) {
    let Options { hot, joins_groups, group_size, section_streams, .. } = kernel.options;
    let is_light = kernel.scratch.item_bytes <= SECTION_PRIVATE_BYTES;
    if !hot || joins_groups || kernel.lanes != Lanes::Items || !is_light || section_streams == Some(0) {
        return;
    }
    let has_wide_rows = group_size.is_some_and(|[row, ..]| row as usize > WARP);
    if has_wide_rows && !kernel.may_wait && kernel.whole().any(Op::needs_lock_step) {
        fission::cut_before_lock_step(kernel.whole());
    }
    let is_planar = kernel.whole().any(|op| *op == Op::LocalId(1));
    let has_long_rows = group_size.map_or(!is_planar, |[row, ..]| row >= SHORTEST_SECTION_ROW);
    let plan = fission::Plan::of(kernel.whole(), section_streams);
    if section_streams.is_some() || has_long_rows && plan.is_sure() {
        plan.apply(kernel.whole());
        kernel.sections = Sections::Made;
    } else if plan.is_promising() {
        kernel.sections = Sections::Promising;
    }
}

fn mark_streaming(kernel: &mut Kernel) {
    let Options { streams, guesses, group_size, .. } = kernel.options;
    if streams {
        kernel.options.streams = streaming::mark_all(kernel.whole());
    } else if guesses && kernel.lanes == Lanes::Items {
        kernel.streamed_bytes = streaming::mark_promising(kernel.whole(), group_size.unwrap_or([2; 3]));
    }
}

fn cut_into_regions(kernel: &mut Kernel) {
    let Options { hot, joins_groups, compacts, group_size, .. } = kernel.options;
    let is_large = group_size.is_some_and(|size| size.into_iter().product::<u32>() >= COMPACTED_GROUP_ITEMS);
    let is_fit = hot && is_large && !joins_groups && kernel.lanes == Lanes::Items;
    let side = is_fit.then(|| cut::costly_side(kernel.whole())).flatten();
    kernel.may_compact = side.is_some();
    match side.filter(|_| compacts) {
        Some(side) => cut::cut_for_compaction(kernel, side),
        None => cut::cut_at_barriers(kernel),
    }
}

fn store_in_branches(kernel: &mut Kernel) {
    kernel.phases().for_each(|phase| carry::store_in_branches(&mut phase.func));
}

fn find_constraints(kernel: &mut Kernel) {
    for region in kernel.regions.iter_mut().filter(|region| region.reason == Reason::Free) {
        region.reason = match tiling::constraint(&region.start.func) {
            Reason::SpinLock if kernel.options.polls_in_step && kernel.lanes == Lanes::Items => Reason::LockStep,
            reason => reason,
        };
    }
}

fn trim_to_guards(kernel: &mut Kernel) {
    kernel.regions.iter_mut().for_each(|region| region.start.bounds = trim::bounds(&mut region.start.func));
}

fn choose_tiles(kernel: &mut Kernel) {
    let size = kernel.regions.iter().map(|region| region.start.func.placed().count()).sum();
    let is_planar = kernel.phases().any(|phase| phase.func.any(|op| *op == Op::LocalId(1)));
    let (native, mut options) = (kernel.machine.vector_bytes as usize / 4, kernel.options);
    if options.guesses && options.lanes.is_none() && kernel.regions.len() == 1 && kernel.lanes == Lanes::Items {
        options.lanes = Some(tiling::guess_lanes(kernel.whole(), options.group_size, is_planar).max(native));
    }
    for region in &mut kernel.regions {
        let Phase { func, tile, bounds } = &mut region.start;
        let known = bounds.map(|bound| usize::try_from(func.as_int(bound?)?).ok());
        let estimate = LazyCell::new(|| estimate(func, kernel.options.lanes.unwrap_or(native)));
        *tile = tiling::choose(func, region.reason, known, size, || *estimate, &kernel.machine, &options);
        region.latency = if kernel.options.hot { estimate.latency } else { 0.0 };
        if kernel.options.group_size.is_none() && kernel.options.hot && tile.items() > 1 {
            let bulk = tiling::for_bulk(tile, is_planar);
            *tile = tiling::for_rest(tile, native);
            // A region for the first few items alone has no bulk.
            let is_brief = bulk.reason == Reason::Free && known[0].is_some_and(|busy| busy < bulk.row_length());
            region.bulk = (!is_brief).then(|| Phase { tile: bulk, ..region.start.clone() });
        }
        region.resumes.iter_mut().for_each(|phase| phase.tile = tiling::for_resuming(region.reason, &kernel.machine));
    }
    kernel.phases().filter(|phase| phase.tile.flat).for_each(|phase| phase.bounds = [None; 3]);
}

fn find_spans(kernel: &mut Kernel) {
    let Options { guesses, merge_groups, group_size, .. } = kernel.options;
    let ([region], native) = (&kernel.regions[..], kernel.machine.vector_bytes as usize / 4) else { return };
    let is_free = merge_groups && region.reason == Reason::Free && kernel.lanes == Lanes::Items && !kernel.may_wait;
    if !guesses || !is_free || kernel.options.lanes.is_some() || group_size.is_some_and(|[x, ..]| x == 1) {
        return;
    }
    kernel.spans = spans::find(&region.start.func, native);
    // With no divisor, they suit nearly every launch.
    if kernel.spans.is_some() && !region.start.func.any(spans::divides) {
        kernel.regions[0].bulk = None;
    }
    if let Some(Spans { phase, rest, .. }) = &mut kernel.spans {
        let Phase { func, tile, .. } = phase;
        let lanes = Some(tiling::guess_lanes(func, None, false).max(native));
        let (options, size) = (Options { group_size: None, lanes, ..kernel.options }, func.placed().count());
        *tile =
            tiling::choose(func, Reason::Free, [None; 3], size, || estimate(func, native), &kernel.machine, &options);
        *rest = (tile.columns > 1).then(|| Phase { tile: Tile { columns: 1, ..phase.tile }, ..phase.clone() });
    }
}

fn narrow_arithmetic(kernel: &mut Kernel) {
    let words = kernel.machine.vector_bytes as usize / 4;
    kernel
        .phases()
        .filter(|phase| phase.tile.lanes > words)
        .for_each(|phase| narrow::narrow_arithmetic(&mut phase.func));
}

fn share_majorities(kernel: &mut Kernel) {
    if !kernel.machine.ternary_logic && !kernel.options.debug {
        kernel.phases().for_each(|phase| majority::share_majorities(&mut phase.func));
    }
}

fn distribute_sums(kernel: &mut Kernel) {
    let mains = kernel.regions.iter_mut().map(|region| region.bulk.as_mut().unwrap_or(&mut region.start));
    for Phase { func, tile, .. } in mains.filter(|phase| kernel.options.hot && phase.tile.lanes > 1) {
        distribute::distribute(func, kernel.machine.vector_registers, tile.parts());
    }
}

fn store_early(kernel: &mut Kernel) {
    if kernel.options.hot {
        for Phase { func, .. } in kernel.phases() {
            carry::load_late(func);
            carry::store_early(func);
        }
    }
}

fn choose_unrolling(kernel: &mut Kernel) {
    if let Some(size) = kernel.options.group_size.filter(|_| kernel.options.hot && kernel.regions.len() > 1) {
        unrolling::choose(&mut kernel.regions, size, kernel.options.unrolls_group);
    }
}

fn lay_out(kernel: &mut Kernel) {
    let groups = if kernel.options.joins_groups { MOST_GROUPS as u32 } else { 1 };
    let size = kernel.options.group_size.map(|[x, y, z]| [groups * x, y, z]);
    let private_items = kernel.scratch.private_items();
    for Phase { func, tile, .. } in kernel.phases() {
        layout::lay_out(func, tile, size, private_items);
        func.sweep();
    }
}
