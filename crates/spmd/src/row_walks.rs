//! Options for a kernel whose time goes in loops along a row for each item, until tuning finds better.
//!
//! The usual tile gathers each turn's elements from dozens of rows. That is slow, and where the pitch is a power of two
//! those rows share a set of the cache and evict each other at every turn. So such a kernel gets one vector, and reads a
//! piece of each row at a time.

use llvm::{Function, Module};

use crate::analysis::cost::{depends_on_memory, estimate};
use crate::analysis::shape::Shapes;
use crate::analysis::strides::{Stride, along, is_near, row_walks, usual_strides};
use crate::import::{Lanes, import};
use crate::ir::tree::Tree;
use crate::ir::{BlockId, End, Func, Id, Op, Space, Table};
use crate::limits::WARP;
use crate::options::{Machine, Options};
use crate::passes::tiling;
use crate::primitive::Primitive;
use crate::tile::Reason;
use crate::tuning::WRITTEN_ROWS;

struct Walks<'a> {
    func: &'a Func,
    tree: Tree,
    /// The accesses that walk along rows.
    accesses: Vec<Id>,
    shapes: Shapes,
    by_item: Table<Stride>,
    /// The same between most neighbours.
    usual: Table<Stride>,
    depends_on_memory: Table<bool>,
}

impl<'a> Walks<'a> {
    fn of(func: &'a Func, size: [u32; 3]) -> Option<Self> {
        let tree = Tree::of(func);
        let accesses = Some(row_walks(func, &tree, size)).filter(|accesses| !accesses.is_empty())?;
        let depends_on_memory = depends_on_memory(func, &tree);
        let (shapes, by_item) = (Shapes::in_group(func, &tree), along(func, &tree, 0, size));
        let usual = usual_strides(func, size, WARP as i64);
        Some(Self { func, tree, accesses, shapes, by_item, usual, depends_on_memory })
    }

    fn is_gather_or_scatter(&self, id: Id) -> bool {
        let is_dense = |address: Id| {
            // One that goes by the quotient of an id is the same in most vectors.
            let is_by_row = self.by_item[address].is_none() && self.usual[address] == Some(0);
            let is_plain = self.by_item[address] != Some(0) && is_near(self.by_item[address]);
            self.shapes[address].is_uniform() || is_by_row || is_plain
        };
        self.func[id].op.access().is_some_and(|access| access.space != Space::Context)
            && !is_dense(self.func[id].args[0])
    }

    /// Whether a branch in a loop probably keeps its lanes together until their rows end. Rows whose lengths are data, as
    /// a sparse matrix's are, differ; and an inner loop whose count differs is mostly a small window, clipped at an edge.
    fn keeps_lanes(&self, header: BlockId, end: End) -> bool {
        let is_exit = end.successors().iter().any(|&to| !self.tree.holds(header, to));
        let is_counted = end.condition().is_some_and(|test| !self.depends_on_memory[test]);
        !self.shapes.diverges(end) || is_exit && is_counted && self.tree.outer[header].is_none()
    }

    /// Other gathers, and branches that part the lanes, make waits that take more vectors to fill.
    fn only_walks(&self, header: BlockId) -> bool {
        let body = self.tree.body(header);
        let insts = body.iter().flat_map(|&block| &self.func[block].insts);
        let mut by_lane = insts.filter(|&&id| self.is_gather_or_scatter(id)).peekable();
        by_lane.peek().is_some()
            && by_lane.all(|id| self.accesses.contains(id))
            && body.iter().all(|&block| self.keeps_lanes(header, self.func[block].end))
    }
}

/// `item` has been [normalised](crate::normalise) with `options`, and must be again with those that this returns.
pub fn options_for_row_walks(
    module: &Module,
    item: Function,
    machine: &Machine,
    options: &Options,
) -> Result<Option<Options>, String> {
    let (size, native) = (options.group_size.unwrap_or([WARP as u32, 1, 1]), machine.vector_bytes as usize / 4);
    let lanes = if size == [1; 3] { Lanes::Groups } else { Lanes::Items };
    let func = &import(item, item, module.layout(), options, lanes, Primitive::of)?;
    let suits = |walks: &Walks| {
        let busiest = estimate(func, native);
        // The rows of a planar tile may share what they gather.
        let is_planar = func.any(|op| *op == Op::LocalId(1));
        let is_free = tiling::constraint(func) == Reason::Free && !func.block_ids().any(|block| func[block].barrier);
        let is_bound_by_walks = 2.0 * busiest.by_lane >= busiest.throughput
            && walks.tree.innermost_loops().into_iter().all(|header| walks.only_walks(header));
        is_free && !is_planar && is_bound_by_walks
    };
    Ok(Walks::of(func, size).filter(suits).map(|walks| {
        let writes = walks.accesses.iter().any(|&id| matches!(func[id].op, Op::Store(_)));
        Options { joins_turns: true, in_flight: Some(1), lanes: writes.then_some(native.min(WRITTEN_ROWS)), ..*options }
    }))
}
