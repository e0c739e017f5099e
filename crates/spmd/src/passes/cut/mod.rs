//! Cuts a kernel at its barriers into regions, each of which all items run before any starts the next.

mod compaction;
mod crossing;
mod induction;
mod partings;
mod place;
mod region;

pub use compaction::costly_side;
pub use crossing::{Crossing, Ids, recomputed_values};
pub use region::{Source, copy_region, element};

use crate::analysis::shape::Shapes;
use crate::ir::tree::Tree;
use crate::ir::{BlockId, ENTRY, End, Func, Id, Op, Table};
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
    let place::Cuts { starts, staggered } = place::place_cuts(&mut func, &tree, &shapes);
    let is_in_step = |block: BlockId| !tree.loops(block).any(|header| staggered.contains(&header));
    let is_uniform = |id: Id| shapes[id].is_uniform() && func[id].block.is_none_or(is_in_step);
    make_regions(kernel, &func, &is_uniform, Ids::ByPlace, starts);
    partings::track_items(kernel);
}

/// `side` is a [`costly_side`].
pub fn cut_for_compaction(kernel: &mut Kernel, side: BlockId) {
    let (mut func, counter) = (std::mem::take(kernel.whole()), kernel.scratch.item_bytes * kernel.scratch.items);
    kernel.scratch.item_bytes += 4;
    let cuts = compaction::place_cuts(&mut func, side, counter);
    let shapes = Shapes::in_group(&func, &Tree::of(&func));
    make_regions(kernel, &func, &|id| shapes[id].is_uniform(), Ids::Carried, cuts);
    compaction::move_items(&mut kernel.regions, counter);
    kernel.regions[1..].iter_mut().for_each(|region| region.reason = Reason::Free);
}

fn make_regions(kernel: &mut Kernel, func: &Func, is_uniform: &dyn Fn(Id) -> bool, ids: Ids, mut cuts: Vec<BlockId>) {
    let (tree, scratch) = (Tree::of(func), &mut kernel.scratch);
    let mut ranks = Table::of_blocks(func, 0);
    tree.walk(ENTRY).into_iter().enumerate().for_each(|(rank, block)| ranks[block] = rank);
    cuts.sort_by_key(|&cut| ranks[cut]);
    let crossing = Crossing::of(func, &tree, is_uniform, ids, &cuts, scratch.item_bytes);
    let source = Source::new(func, &tree, &crossing, &cuts, End::Yield, scratch.items);
    kernel.regions = cuts.iter().map(|&cut| region(copy_region(&source, cut))).collect();
    (scratch.item_bytes, scratch.is_for_group) = (crossing.bytes, true);
    kernel.slots = crossing.slots;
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
