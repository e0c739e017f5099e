//! How a region's items are dealt to vectors.
//!
//! A *tile* is the items that run together: `rows` rows of `columns` vectors of `lanes` items. Several vectors in flight
//! hide latency, and several rows share whatever depends on x alone, as the operands of a matrix product do.

use llvm::{Opcode, Type};

use crate::group::MOST_ITEMS;
use crate::ir::{Cursor, Func, Id, Op};
use crate::shape::Shapes;
use crate::tree::Tree;
use crate::tuning::WIDENED_INSTRUCTIONS;
use crate::{Machine, Options, WARP};

#[derive(Clone, Debug)]
pub struct Tile {
    pub lanes: usize,
    pub columns: usize,
    pub rows: usize,
    /// Whether axis 0 counts through the whole group, rather than along x.
    pub flat: bool,
    /// Whether one tile covers all of axis 0.
    pub spans_row: bool,
    /// Whether the last tile of a row may reach past its end.
    pub ragged: bool,
    pub reason: Reason,
}

/// What decided a region's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Any width gives the same results.
    Free,
    /// It does nothing that depends on the item.
    Uniform,
    /// It has a warp operation, or a volatile access to memory that other items may see.
    LockStep,
    /// It has a loop that waits on other items.
    SpinLock,
}

impl Tile {
    pub fn single(reason: Reason) -> Self {
        Self { lanes: 1, columns: 1, rows: 1, flat: false, spans_row: false, ragged: false, reason }
    }

    pub fn row_length(&self) -> usize {
        self.lanes * self.columns
    }

    pub fn parts(&self) -> usize {
        self.columns * self.rows
    }

    pub fn items(&self) -> usize {
        self.lanes * self.parts()
    }

    /// `bounds` says, where known, how many items along each axis have work.
    pub fn choose(func: &Func, bounds: [Option<usize>; 3], machine: &Machine, options: &Options) -> Self {
        let native = machine.vector_bytes as usize / 4;
        let size = options.group_size.map(|size| size.map(|extent| extent as usize));
        let reason = constraint(func);
        let (lanes, parts) = match (reason, options.width) {
            (Reason::SpinLock, _) => return Self::single(reason),
            (Reason::LockStep, _) => (native, WARP / native),
            (_, Some(width)) => (native.min(width as usize), (width as usize).div_ceil(native)),
            _ => {
                let lanes = options.lanes.unwrap_or(native);
                let most = (options.in_flight.unwrap_or(4) as usize).min(MOST_ITEMS as usize / lanes);
                let affordable = WIDENED_INSTRUCTIONS / func.placed().count().max(1);
                (lanes, 1 << affordable.clamp(1, most).ilog2())
            }
        };
        let mut tile = Self { lanes, columns: parts, rows: 1, flat: false, spans_row: false, ragged: true, reason };
        match size {
            _ if tile.items() == 1 => return Self::single(reason),
            None => tile.flat = reason == Reason::LockStep,
            Some(size) if reason == Reason::LockStep => tile.fit_warp(size),
            Some(size) => tile.fit(size, bounds),
        }
        if let Some([x, y, z]) = size {
            let extent = if tile.flat { x * y * z } else { x };
            let busy = bounds[0].filter(|_| !tile.flat).map_or(extent, |bound| bound.min(extent));
            tile.spans_row = busy <= tile.row_length();
            tile.ragged = busy.max(1).next_multiple_of(tile.row_length()) > extent;
        }
        tile
    }

    /// Keeps the tile a warp: 32 consecutive items.
    fn fit_warp(&mut self, [x, y, _]: [usize; 3]) {
        if (NARROWEST..WARP).contains(&x) && WARP.is_multiple_of(x) && y.is_multiple_of(WARP / x) {
            self.lanes = self.lanes.min(x);
            (self.columns, self.rows) = (x / self.lanes, WARP / x);
        } else {
            self.flat = !x.is_multiple_of(WARP);
        }
    }

    fn fit(&mut self, [x, y, z]: [usize; 3], bounds: [Option<usize>; 3]) {
        let parts = self.columns;
        self.flat = x < NARROWEST && y * z > 1;
        let extent = if self.flat { x * y * z } else { bounds[0].map_or(x, |bound| bound.clamp(1, x)) };
        self.lanes = self.lanes.min(extent.next_power_of_two());
        let vectors = extent.div_ceil(self.lanes);
        // More columns must not leave more lanes idle than a tenth.
        let wastes_little = |columns: &usize| 10 * vectors.next_multiple_of(*columns) <= 11 * vectors;
        let powers = |most: usize| (0..=most.ilog2()).rev().map(|power| 1 << power);
        self.columns = powers(parts).find(wastes_little).unwrap_or(1);
        if !self.flat && self.lanes > 1 && bounds[1] != Some(1) {
            self.rows = powers(parts / self.columns).find(|&rows| y.is_multiple_of(rows)).unwrap_or(1);
        }
    }

    /// Spells the item's ids in this tile's coordinates. `private_items` is how many items' private arrays are kept
    /// at once, or `None` if only the tile's.
    pub fn lay_out(&self, func: &mut Func, size: Option<[u32; 3]>, private_items: Option<u64>) {
        let word = Type::int(32);
        let stride = func.float(Op::PrivateStride, word, &[]);
        let items = func.int(word, private_items.unwrap_or(self.items() as u64) as i64);
        func.substitute(&[(stride, items)].into_iter().collect());
        let extents = [0, 1, 2].map(|axis| match size {
            Some(size) => func.int(word, size[axis].into()),
            None => func.float(Op::GroupSize(axis), word, &[]),
        });
        func.rewrite(|out, id| match out.func[id].op {
            Op::LocalId(axis) => Some(self.local_id(out, axis, extents)),
            Op::PrivateIndex if private_items.is_none() => Some(out.push(Op::TileIndex, word, &[])),
            Op::LinearId | Op::PrivateIndex if self.flat => Some(out.push(Op::Axis(0), word, &[])),
            Op::LinearId | Op::PrivateIndex => {
                let zero = out.func.int(word, 0);
                Some((0..3).rev().fold(zero, |outer, axis| {
                    let (inner, before) =
                        (self.local_id(out, axis, extents), out.binary(Opcode::LLVMMul, outer, extents[axis]));
                    out.binary(Opcode::LLVMAdd, before, inner)
                }))
            }
            _ => None,
        });
    }

    fn local_id(&self, out: &mut Cursor, axis: usize, extents: [Id; 3]) -> Id {
        let word = Type::int(32);
        let is_one = |out: &Cursor, extent: &Id| out.func.as_int(*extent) == Some(1);
        if is_one(out, &extents[axis]) {
            return out.func.int(word, 0);
        }
        if !self.flat {
            return out.push(Op::Axis(axis), word, &[]);
        }
        let linear = out.push(Op::Axis(0), word, &[]);
        let above = extents[..axis].iter().fold(linear, |id, &extent| out.binary(Opcode::LLVMUDiv, id, extent));
        let is_last = extents[axis + 1..].iter().all(|extent| is_one(out, extent));
        if is_last { above } else { out.binary(Opcode::LLVMURem, above, extents[axis]) }
    }
}

/// Rows shorter than this are not worth a vector each.
const NARROWEST: usize = 4;

fn constraint(func: &Func) -> Reason {
    let any = |test: fn(&Op) -> bool| func.placed().any(|id| test(&func[id].op));
    if any(Op::is_warp_operation) {
        Reason::LockStep
    } else if any(Op::polls) && spins(func) {
        Reason::SpinLock
    } else if any(Op::needs_lock_step) {
        Reason::LockStep
    } else {
        Reason::Free
    }
}

/// Whether leaving some loop hangs on an atomic or volatile read inside it. In lock-step, the item that took a lock
/// would wait, masked off, for those that wait for it.
fn spins(func: &Func) -> bool {
    let tree = Tree::of(func);
    let shapes = Shapes::in_group(func, &tree);
    tree.headers().filter(|&header| shapes.divergent_loop[header]).any(|header| {
        let inside = |block| tree.holds(header, block);
        let blocks = tree.order.iter().copied().filter(|&block| inside(block));
        let (exits, others): (Vec<_>, Vec<_>) =
            blocks.partition(|&block| !func[block].end.successors().into_iter().all(inside));
        let conditions = |blocks: &[_]| {
            blocks.iter().filter_map(|&block: &crate::ir::BlockId| func[block].end.condition()).collect::<Vec<_>>()
        };
        let (mut work, mut inner_branches) = (conditions(&exits), conditions(&others));
        let mut seen = rustc_hash::FxHashSet::default();
        // An exit, or a join that feeds one, may itself be reached by way of any branch of the loop.
        if exits.iter().any(|&exit| exit != header && shapes.arrival[exit].is_partial()) {
            work.append(&mut inner_branches);
        }
        while let Some(id) = work.pop() {
            let Some(block) = func[id].block.filter(|&block| inside(block) && seen.insert(id)) else { continue };
            if func[id].op.polls() {
                return true;
            }
            if func[id].op == Op::Phi && block != header {
                work.append(&mut inner_branches);
            }
            work.extend(&func[id].args);
        }
        false
    })
}
