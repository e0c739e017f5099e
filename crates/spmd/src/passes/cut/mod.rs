//! Cuts a kernel at its barriers into regions, each of which all items run before any starts the next.

mod crossing;
mod induction;
mod partings;
mod place;
mod region;

pub use crossing::{Crossing, recomputed_values};
pub use region::{Source, copy_region, element};

use crate::analysis::shape::Shapes;
use crate::ir::tree::Tree;
use crate::ir::{End, Func, Op, Table};
use crate::kernel::{Kernel, Region};
use crate::tile::Reason;

pub fn cut_at_barriers(kernel: &mut Kernel) {
    if !kernel.whole().has_barriers() {
        return;
    }
    let mut func = std::mem::take(kernel.whole());
    let tree = Tree::of(&func);
    let shapes = Shapes::in_group(&func, &tree);
    induction::share_counters(&mut func, &tree, &shapes);
    let shapes = Shapes::in_group(&func, &tree);
    let mut cuts = place::place_cuts(&mut func, &tree, &shapes);

    let (tree, scratch) = (Tree::of(&func), &mut kernel.scratch);
    let mut ranks = Table::of_blocks(&func, 0);
    tree.walk(cuts[0]).into_iter().enumerate().for_each(|(rank, block)| ranks[block] = rank);
    cuts.sort_by_key(|&cut| ranks[cut]);
    let crossing = Crossing::of(&func, &tree, &|id| shapes[id].is_uniform(), &cuts, scratch.item_bytes);
    let source = Source::new(&func, &tree, &crossing, &cuts, End::Yield, scratch.items);
    kernel.regions = cuts.iter().map(|&cut| region(copy_region(&source, cut))).collect();
    (scratch.item_bytes, scratch.is_for_group) = (crossing.bytes, true);
    kernel.slots = crossing.slots;
    partings::track_items(kernel);
}

/// A region in which nothing tells the items apart runs once. That includes its plain stores: on a GPU, items that all
/// update one word alike do so in step.
fn region(mut func: Func) -> Region {
    func.sweep();
    let is_shared = |op: &Op| match op {
        Op::SetSlot(_) => true,
        Op::Store(access) => !access.polled,
        _ => !op.is_item_id() && !op.has_effect() && !op.is_warp_operation(),
    };
    let reason = if func.any(|op| !is_shared(op)) { Reason::Free } else { Reason::Uniform };
    Region { reason, ..Region::new(func) }
}
