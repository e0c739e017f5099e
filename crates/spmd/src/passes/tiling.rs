//! Chooses each region's [`Tile`].

use crate::analysis::waits::{critical_sections, polling_loops};
use crate::ir::{Func, Op};
use crate::limits::{MOST_TILE_ITEMS, WARP};
use crate::options::{Machine, Options};
use crate::tile::{Reason, Tile};
use crate::tuning::{NARROWEST_ROW, WIDENED_INSTRUCTIONS};

/// Whether an instruction relies on the rest of its warp having come as far.
pub fn relies_on_warp(op: &Op) -> bool {
    op.is_warp_operation()
        || op.access().is_some_and(|access| access.in_step)
        || matches!(op, Op::Load(access) if access.polled && access.may_be_local())
}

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
    let is_needed = func.placed().any(|id| relies_on_warp(&func[id].op) && !critical[id]);
    if is_needed { Reason::LockStep } else { Reason::SpinLock }
}

/// `bounds` says, where known, how many items along each axis have work.
pub fn choose(func: &Func, reason: Reason, bounds: [Option<usize>; 3], machine: &Machine, options: &Options) -> Tile {
    let native = machine.vector_bytes as usize / 4;
    let size = options.group_size.map(|size| size.map(|extent| extent as usize));
    let (lanes, parts) = match (reason, options.width) {
        (Reason::SpinLock | Reason::Uniform, _) => return Tile::single(reason),
        (Reason::LockStep, _) => (native, WARP / native),
        (_, Some(width)) => (native.min(width as usize), (width as usize).div_ceil(native)),
        _ => {
            let lanes = options.lanes.unwrap_or(native);
            let most = (options.in_flight.unwrap_or(4) as usize).min(MOST_TILE_ITEMS as usize / lanes);
            let affordable = WIDENED_INSTRUCTIONS / func.placed().count().max(1);
            (lanes, 1 << affordable.clamp(1, most).ilog2())
        }
    };
    let mut tile = Tile { lanes, columns: parts, rows: 1, flat: false, spans_row: false, ragged: true, reason };
    match size {
        _ if tile.items() == 1 => return Tile::single(reason),
        None => tile.flat = reason == Reason::LockStep,
        Some(size) if reason == Reason::LockStep => {
            fit_warp(&mut tile, size);
            if !func.any(Op::is_warp_operation) {
                shrink_warp(&mut tile, size, bounds[0]);
            }
        }
        Some(size) => fit(&mut tile, size, bounds),
    }
    if let Some([x, y, z]) = size {
        let extent = if tile.flat { x * y * z } else { x };
        let busy = bounds[0].filter(|_| !tile.flat).map_or(extent, |bound| bound.min(extent));
        tile.spans_row = busy <= tile.row_length();
        tile.ragged = busy.max(1).next_multiple_of(tile.row_length()) > extent;
    }
    tile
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

fn fit(tile: &mut Tile, [x, y, z]: [usize; 3], bounds: [Option<usize>; 3]) {
    let parts = tile.columns;
    tile.flat = x < NARROWEST_ROW && y * z > 1;
    let extent = if tile.flat { x * y * z } else { bounds[0].map_or(x, |bound| bound.clamp(1, x)) };
    tile.lanes = tile.lanes.min(extent.next_power_of_two());
    let vectors = extent.div_ceil(tile.lanes);
    // More columns must not leave more lanes idle than a tenth.
    let wastes_little = |columns: &usize| 10 * vectors.next_multiple_of(*columns) <= 11 * vectors;
    let powers = |most: usize| (0..=most.ilog2()).rev().map(|power| 1 << power);
    tile.columns = powers(parts).find(wastes_little).unwrap_or(1);
    if !tile.flat && tile.lanes > 1 && bounds[1] != Some(1) {
        tile.rows = powers(parts / tile.columns).find(|&rows| y.is_multiple_of(rows)).unwrap_or(1);
    }
}
