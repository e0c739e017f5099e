//! Options for a kernel whose time goes in loops along a row for each item, until tuning finds better.
//!
//! The usual tile gathers each turn's elements from dozens of rows. That is slow, and where the pitch is a power of two
//! those rows share a set of the cache and evict each other at every turn. So such a kernel gets one vector, and reads a
//! piece of each row at a time.

use llvm::{Function, Module};

use crate::analysis::cost::estimate;
use crate::analysis::shape::Shapes;
use crate::analysis::strides::{along, is_near, row_walks};
use crate::import::{Lanes, import};
use crate::ir::tree::Tree;
use crate::ir::{BlockId, End, Func, Id, Op, Space, Table};
use crate::limits::WARP;
use crate::options::{Machine, Options};
use crate::passes::tiling;
use crate::primitive::Primitive;
use crate::tile::Reason;
use crate::tuning::WRITTEN_ROWS;

/// Rows whose lengths do, as a sparse matrix's, are often short, and differ.
fn depends_on_memory(func: &Func, tree: &Tree) -> Table<bool> {
    let mut is_data = Table::of_values(func, false);
    for &id in tree.order.iter().flat_map(|&block| &func[block].insts) {
        is_data[id] = func[id].op.access().is_some() || func[id].args.iter().any(|&arg| is_data[arg]);
    }
    is_data
}

/// `item` has been [normalised](crate::normalise) with `options`, and must be again with those that this returns.
pub fn options_for_row_walks(
    module: &Module,
    item: Function,
    machine: &Machine,
    options: &Options,
) -> Result<Option<Options>, String> {
    let func = &import(item, item, module.layout(), options, Lanes::Items, Primitive::of)?;
    let (tree, size) = (Tree::of(func), options.group_size.unwrap_or([WARP as u32, 1, 1]));
    let walks = row_walks(func, &tree, size);
    // The rows of a planar tile may share what they gather.
    let is_plain = || tiling::constraint(func) == Reason::Free && !func.any(|op| *op == Op::LocalId(1));
    if walks.is_empty() || !is_plain() || tree.order.iter().any(|&block| func[block].barrier) {
        return Ok(None);
    }
    let (shapes, by_item) = (Shapes::in_group(func, &tree), along(func, &tree, 0, size));
    // Other gathers, and branches that part the lanes, make waits that take more vectors to fill.
    let is_gather = |id: &Id| {
        let is_dense =
            |address: Id| shapes[address].is_uniform() || by_item[address] != Some(0) && is_near(by_item[address]);
        func[*id].op.access().is_some_and(|access| access.space != Space::Context) && !is_dense(func[*id].args[0])
    };
    let is_data = depends_on_memory(func, &tree);
    let is_even_walk = |header: BlockId| {
        let body = tree.body(header);
        let mut gathers = body.iter().flat_map(|&block| &func[block].insts).filter(|id| is_gather(id)).peekable();
        // An inner loop whose count differs is mostly a small window, clipped at the edges.
        let is_counted_exit = |end: End| {
            tree.outer[header].is_none()
                && end.successors().iter().any(|&to| !tree.holds(header, to))
                && end.condition().is_some_and(|it| !is_data[it])
        };
        let is_even =
            body.iter().map(|&block| func[block].end).all(|end| !shapes.diverges(end) || is_counted_exit(end));
        is_even && gathers.peek().is_some() && gathers.all(|id| walks.contains(id))
    };
    let native = machine.vector_bytes as usize / 4;
    let busiest = estimate(func, native);
    let suits = tree.innermost_loops().into_iter().all(is_even_walk) && 2.0 * busiest.by_lane >= busiest.throughput;
    let lanes = walks.iter().any(|&id| matches!(func[id].op, Op::Store(_))).then_some(native.min(WRITTEN_ROWS));
    Ok(suits.then_some(Options { joins_turns: true, in_flight: Some(1), lanes, ..*options }))
}
