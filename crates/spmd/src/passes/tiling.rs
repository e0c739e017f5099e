//! Chooses each region's [`Tile`].

use crate::analysis::cost::Estimate;
use crate::analysis::shape::Shapes;
use crate::analysis::strides::along;
use crate::analysis::waits::{PollingLoop, critical_sections, polling_loops};
use crate::ir::tree::Tree;
use crate::ir::{Func, Id, Op};
use crate::limits::{MOST_TILE_ITEMS, WARP};
use crate::options::{Machine, Options};
use crate::tile::{Reason, Tile};
use crate::tuning::{
    BYTE_LANES, FLOATS_IN_BYTE_LANES, GUESSED_INSTRUCTIONS, IDLE_PERCENT, LEAPING_INSTRUCTIONS, MOST_BULK_ROWS,
    MOST_GUESSED_IN_FLIGHT, NARROWEST_ROW, PAIRED_INSTRUCTIONS, WAITING_OVER_WORK, WIDENED_INSTRUCTIONS,
    WORK_OVER_SHARED,
};

/// Lanes in lock-step that contend for one place take the square of their number of tries, so they take turns instead
/// wherever nothing else needs them together.
pub fn constraint(func: &Func) -> Reason {
    if func.any(Op::is_warp_operation) {
        return Reason::LockStep;
    }
    let loops = polling_loops(func);
    if loops.is_empty() {
        return if func.any(Op::needs_lock_step) { Reason::LockStep } else { Reason::Free };
    }
    let critical = critical_sections(func, &loops);
    let is_needed = func.placed().any(|id| func[id].op.relies_on_warp() && !critical[id]);
    // A loop may also end by what its warp has just stored, and then it is no mere wait.
    let tree = Tree::of(func);
    let exchanges = |found: &PollingLoop| {
        let stores_locally =
            |id: Id| matches!(func[id].op, Op::Store(access) if access.may_be_local()) && !critical[id];
        let in_loop = |id: Id| tree.holds(found.header, func.block_of(id));
        found.polls.iter().any(|&poll| func[poll].op.relies_on_warp())
            && func.placed().any(|id| stores_locally(id) && in_loop(id))
    };
    if is_needed || loops.iter().any(exchanges) { Reason::LockStep } else { Reason::SpinLock }
}

/// `bounds` says, where known, how many items along each axis have work. `kernel_size` counts the instructions of all
/// regions.
pub fn choose(
    func: &Func,
    reason: Reason,
    bounds: [Option<usize>; 3],
    kernel_size: usize,
    estimate: impl FnOnce() -> Estimate,
    machine: &Machine,
    options: &Options,
) -> Tile {
    let native = machine.vector_bytes as usize / 4;
    let size = options.group_size.map(|size| size.map(|extent| extent as usize));
    let (lanes, parts) = match (reason, options.width) {
        (Reason::SpinLock | Reason::Uniform, _) => return Tile::single(reason),
        (Reason::LockStep, _) => (native, WARP / native),
        (_, Some(width)) => (native.min(width as usize), (width as usize).div_ceil(native)),
        _ => {
            let (lanes, estimate) = (options.lanes.unwrap_or(native), &estimate());
            // Rows that are too short for long vectors make up for it by their number.
            let shortfall = size.filter(|_| !options.joins_groups).map_or(1, |[x, ..]| (lanes / x.max(native)).max(1));
            let (wanted, affordable) = match (options.in_flight, estimate.leap.filter(|_| size.is_some())) {
                (Some(count), _) => (count as usize * shortfall, WIDENED_INSTRUCTIONS / func.placed().count().max(1)),
                (None, Some(read)) => {
                    let room = machine.vector_registers / 2 / estimate.carried.max(read);
                    (room.max(vectors_worth_having(estimate, machine)), LEAPING_INSTRUCTIONS / kernel_size.max(1))
                }
                (None, None) => (vectors_worth_having(estimate, machine), GUESSED_INSTRUCTIONS / kernel_size.max(1)),
            };
            let affordable = if needs_a_pair(estimate, kernel_size) { affordable.max(2) } else { affordable };
            (lanes, 1 << affordable.clamp(1, wanted.min(MOST_TILE_ITEMS as usize / lanes)).ilog2())
        }
    };
    let mut tile =
        Tile { lanes, columns: parts, rows: 1, flat: false, spans_row: false, ragged: true, row_multiple: 1, reason };
    match size {
        _ if tile.items() == 1 => return Tile::single(reason),
        Some([x, y, _]) if options.joins_groups => return across_groups(tile, x, y),
        None => tile.flat = reason == Reason::LockStep,
        Some(size) if reason == Reason::LockStep => {
            fit_warp(&mut tile, size);
            if !func.any(Op::is_warp_operation) {
                shrink_warp(&mut tile, size, bounds[0]);
            }
        }
        Some(size) => fit(&mut tile, size, bounds, options),
    }
    if let Some([x, y, z]) = size {
        let extent = if tile.flat { x * y * z } else { x };
        let busy = bounds[0].filter(|_| !tile.flat).map_or(extent, |bound| bound.min(extent));
        tile.spans_row = busy <= tile.row_length();
        tile.ragged = busy.max(1).next_multiple_of(tile.row_length()) > extent;
    }
    tile
}

/// The lanes that its accesses could fill, as far as the rows of a group do: more if all are of consecutive bytes or shorts.
pub fn guess_lanes(func: &Func, size: Option<[u32; 3]>, is_planar: bool) -> usize {
    let tree = Tree::of(func);
    let (shapes, strides) = (Shapes::in_group(func, &tree), along(func, &tree, 0, size.unwrap_or([WARP as u32; 3])));
    let is_run = |address: Id, value: Id| {
        matches!((strides[address], func[value].ty.scalar_bits()), (Some(1), Some(8)) | (Some(2), Some(16)))
    };
    let suits = |id: Id| match (&func[id].op, &func[id].args[..]) {
        (Op::Load(_), &[address]) => shapes[address].is_uniform() || is_run(address, id),
        (Op::Store(_), &[address, value]) => is_run(address, value),
        (op, _) => !op.has_effect(),
    };
    let floats = func.placed().filter(|&id| func[id].ty.is_float()).count();
    let row = size.map_or(if is_planar { BYTE_LANES / 2 } else { BYTE_LANES }, |[x, ..]| 1 << x.trailing_zeros());
    if floats <= FLOATS_IN_BYTE_LANES && func.placed().all(suits) { row.min(BYTE_LANES) } else { 1 }
}

/// Joined groups have rows of any multiple of their `width`. The tile is about square, so that rows and columns both share work.
fn across_groups(tile: Tile, width: usize, rows: usize) -> Tile {
    let rows = 1 << rows.trailing_zeros().min(tile.columns.ilog2().div_ceil(2));
    let tile = Tile { rows, columns: tile.columns / rows, ..tile };
    Tile { ragged: !width.is_multiple_of(tile.row_length()), ..tile }
}

/// Whether one vector would mostly wait for its own results, so that a second is worth even a long build.
fn needs_a_pair(estimate: &Estimate, size: usize) -> bool {
    size <= PAIRED_INSTRUCTIONS && estimate.latency >= WAITING_OVER_WORK * estimate.throughput
}

/// Enough to fill the waits for results and to outweigh the scalar work, as far as the registers allow.
fn vectors_worth_having(estimate: &Estimate, machine: &Machine) -> usize {
    let wanted =
        estimate.latency.max(WORK_OVER_SHARED * estimate.shared) / (estimate.throughput - estimate.by_lane).max(0.5);
    let room = (machine.vector_registers / estimate.carried.max(1)).max(1);
    (wanted.ceil() as usize).next_power_of_two().min(room).min(MOST_GUESSED_IN_FLIGHT)
}

/// In groups of unknown size, the tile for all that does not fill the bulk's.
pub fn for_rest(any_size: &Tile, native_lanes: usize) -> Tile {
    let columns = if any_size.reason == Reason::LockStep { any_size.columns } else { 1 };
    Tile { columns, lanes: any_size.lanes.min(native_lanes), ..any_size.clone() }
}

/// In groups of unknown size, a tile with no idle lanes for the usual sizes: rows of whole warps, or if the kernel
/// `is_planar`, of whole vectors. In lock-step the latter must be a power of two long, which spares each vector a division.
pub fn for_bulk(any_size: &Tile, is_planar: bool) -> Tile {
    let whole = Tile { ragged: false, ..any_size.clone() };
    match (whole.reason, is_planar) {
        (Reason::LockStep, true) => Tile { row_multiple: whole.lanes, ..whole },
        (Reason::LockStep, false) => Tile { flat: false, row_multiple: WARP, ..whole },
        (_, true) => Tile { columns: 1, rows: whole.columns.min(MOST_BULK_ROWS), ..whole },
        (_, false) => whole,
    }
}

/// The tile in which parked items go on: they are named by their places in the group.
pub fn for_resuming(reason: Reason, machine: &Machine) -> Tile {
    let lanes = machine.vector_bytes as usize / 4;
    let single = Tile { flat: true, ..Tile::single(reason) };
    if reason == Reason::LockStep { Tile { lanes, columns: WARP / lanes, ..single } } else { single }
}

/// Keeps the tile a warp: 32 consecutive items.
fn fit_warp(tile: &mut Tile, [x, y, _]: [usize; 3]) {
    if (NARROWEST_ROW..WARP).contains(&x) && WARP.is_multiple_of(x) && y.is_multiple_of(WARP / x) {
        tile.lanes = tile.lanes.min(x);
        (tile.columns, tile.rows) = (x / tile.lanes, WARP / x);
    } else {
        tile.flat = !x.is_multiple_of(WARP);
    }
}

/// Leaves out the vectors of a warp that have no work.
fn shrink_warp(tile: &mut Tile, [x, y, z]: [usize; 3], bound: Option<usize>) {
    let busy = if tile.flat { x * y * z } else { bound.unwrap_or(x) }.max(1).next_power_of_two();
    if tile.rows == 1 && busy < WARP {
        tile.lanes = tile.lanes.min(busy);
        tile.columns = busy / tile.lanes;
    }
}

fn fit(tile: &mut Tile, [x, y, z]: [usize; 3], bounds: [Option<usize>; 3], options: &Options) {
    let (parts, wanted_rows) = (tile.columns, if options.prefers_rows { y } else { 1 });
    tile.flat = x < NARROWEST_ROW && y * z > 1;
    let extent = if tile.flat { x * y * z } else { bounds[0].map_or(x, |bound| bound.clamp(1, x)) };
    tile.lanes = tile.lanes.min(extent.next_power_of_two());
    let vectors = extent.div_ceil(tile.lanes);
    let idle = IDLE_PERCENT[usize::from(options.in_flight.is_some() && y * z == 1)];
    let wastes_little = |columns: &usize| 100 * vectors.next_multiple_of(*columns) <= (100 + idle) * vectors;
    let powers = |most: usize| (0..=most.ilog2()).rev().map(|power| 1 << power);
    tile.columns = powers(parts.div_ceil(wanted_rows)).find(wastes_little).unwrap_or(1);
    if !tile.flat && tile.lanes > 1 && bounds[1] != Some(1) {
        tile.rows = powers(parts / tile.columns).find(|&rows| y.is_multiple_of(rows)).unwrap_or(1);
    }
}
