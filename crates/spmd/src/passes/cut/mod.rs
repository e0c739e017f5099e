//! Cuts a kernel at its barriers into regions, each of which all items run before any starts the next.

mod crossing;
mod induction;
mod place;
mod region;

use llvm::{IntPredicate, Type};

pub use crossing::{Crossing, recomputed_values};
pub use region::{Source, copy_region, element};

use crate::analysis::shape::Shapes;
use crate::ir::tree::Tree;
use crate::ir::{BlockId, ENTRY, End, Func, Op};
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
    let cuts = place::place_cuts(&mut func, &tree, &shapes);

    let (tree, scratch) = (Tree::of(&func), &mut kernel.scratch);
    let crossing = Crossing::of(&func, &tree, &|id| shapes[id].is_uniform(), &cuts, scratch.item_bytes);
    let source = Source::new(&func, &tree, &crossing, &cuts, End::Yield, scratch.items);
    kernel.regions = cuts.iter().map(|&cut| region(copy_region(&source, cut))).collect();
    (scratch.item_bytes, scratch.is_for_group) = (crossing.bytes, true);
    kernel.slots = crossing.slots;

    let lossy: Vec<bool> = kernel.regions.iter().map(may_lose_items).collect();
    if lossy.contains(&true) {
        for (index, region) in kernel.regions.iter_mut().enumerate() {
            if index == 0 || region.reason != Reason::Uniform {
                region.reason = Reason::Free;
                track_returns(&mut region.start.func, scratch.item_bytes * scratch.items, index == 0, lossy[index]);
            }
        }
        scratch.item_bytes += 4;
    }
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

/// Whether some items may return while others go on to a barrier.
fn may_lose_items(region: &Region) -> bool {
    if region.reason == Reason::Uniform || !region.returns() || region.yields().is_empty() {
        return false;
    }
    let tree = Tree::of(&region.start.func);
    let shapes = Shapes::in_group(&region.start.func, &tree);
    let parted =
        |&block: &BlockId| shapes.arrival[block].is_partial() || tree.is_header(block) && shapes.divergent_loop[block];
    tree.order.iter().any(parted)
}

/// Keeps a flag for each item, at `offset` in the scratch memory, so that one that has returned stays out of later
/// regions.
fn track_returns(func: &mut Func, offset: u64, is_first: bool, may_lose: bool) {
    let word = Type::int(32);
    let set = |func: &mut Func, block: BlockId, alive: i64| {
        let (access, address) = element(func, block, offset, word);
        let flag = func.int(word, alive);
        func.at(block).store(access, address, flag);
    };
    for block in func.block_ids().filter(|_| may_lose) {
        if func[block].end == End::Return {
            set(func, block, 0);
        }
    }
    let body = func.split_off_end(ENTRY);
    func[body].insts = std::mem::take(&mut func[ENTRY].insts);
    func[body].insts.clone().into_iter().for_each(|id| func[id].block = Some(body));
    if is_first {
        return set(func, ENTRY, -1);
    }
    let (access, address) = element(func, ENTRY, offset, word);
    let flag = func.at(ENTRY).push(Op::Load(access), word, &[address]);
    let alive = func.at(ENTRY).compare_const(IntPredicate::LLVMIntSLT, flag, 0);
    let gone = func.new_block();
    func[body].preds.clear();
    func.finish(ENTRY, End::Branch(alive, body, gone));
}
