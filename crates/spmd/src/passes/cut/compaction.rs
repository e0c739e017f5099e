//! Packs the items that take a costly branch into few vectors.
//!
//! If data sends one item in thirty that way, two vectors in five would run it for a lane or two. So the branch starts with a cut. Each item
//! that comes there takes a ticket, and leaves its values and its ids at that place in the arrays. The others finish at once. The next
//! region then runs for as many places as there were tickets. Its addresses have no pattern, so only a race can tell if that pays.

use llvm::{AtomicOp, IntPredicate, Type};
use rustc_hash::FxHashMap;

use crate::analysis::cost::depends_on_memory;
use crate::analysis::shape::Shapes;
use crate::analysis::strides::loop_weight;
use crate::ir::tree::Tree;
use crate::ir::{Access, BlockId, ENTRY, End, Func, Id, Op, Space};
use crate::kernel::Region;
use crate::tuning::{COMPACTED_OPERATIONS, COMPACTED_PERCENT};

const COUNTER: Access = Access::plain(Space::Owned, 4);

/// A side of a branch on data that no loop holds, which is most of a kernel whose items never meet.
pub fn costly_side(func: &Func) -> Option<BlockId> {
    if func.has_barriers() || func.any(Op::may_meet_others) {
        return None;
    }
    let tree = Tree::of(func);
    let (shapes, is_data) = (Shapes::in_group(func, &tree), depends_on_memory(func, &tree));
    let order = tree.walk(ENTRY);
    let mut costs = FxHashMap::default();
    for &block in order.iter().rev() {
        let own =
            func[block].insts.iter().filter(|&&id| !shapes[id].is_uniform()).map(|&id| loop_weight(func, &tree, id));
        let under = tree.children[block].iter().chain(&tree.after[block]).map(|child| costs[child]);
        costs.insert(block, own.chain(under).sum::<u64>());
    }
    let is_chosen_by_data = |&block: &BlockId| {
        let [pred] = func[block].preds[..] else { return false };
        let parts = func[pred].end.condition().is_some_and(|it| is_data[it] && !shapes[it].is_uniform());
        parts && tree.loop_of[pred].is_none() && shapes.arrival[block].is_partial()
    };
    let is_costly = |block: &BlockId| costs[block] >= COMPACTED_OPERATIONS.max(costs[&ENTRY] * COMPACTED_PERCENT / 100);
    // An item's private arrays would stay behind.
    let is_plain = |&block: &BlockId| func[block].insts.iter().all(|&id| func[id].op != Op::PrivateIndex);
    let plain = order.iter().position(|block| !is_plain(block)).map_or(order.len(), |first| first + 1);
    // Of tests that follow each other, the last lets fewest through.
    order[..plain].iter().copied().filter(is_chosen_by_data).rfind(is_costly)
}

fn counter(func: &mut Func, offset: u64) -> Id {
    let mut out = func.at(ENTRY);
    let scratch = out.push(Op::Scratch, Type::pointer(0), &[]);
    out.offset(scratch, offset as i64)
}

/// Returns the cuts. The first region clears the count of tickets, at `offset` in the scratch memory; and the second starts with the ids.
pub fn place_cuts(func: &mut Func, side: BlockId, offset: u64) -> Vec<BlockId> {
    let word = Type::int(32);
    let start = func.split_at(ENTRY, 0);
    let (counter, zero) = (counter(func, offset), func.int(word, 0));
    func.at(ENTRY).store(COUNTER, counter, zero);
    let (uses, rest) = (Vec::from_iter(func.placed()), std::mem::take(&mut func[start].insts));
    let mut ids = FxHashMap::default();
    for op in [Op::LocalId(0), Op::LocalId(1), Op::LocalId(2), Op::LinearId] {
        let first = func.at(start).push(op.clone(), word, &[]);
        ids.extend(uses.iter().filter(|&&id| func[id].op == op).map(|&id| (id, first)));
    }
    func[start].insts.extend(rest);
    func.substitute(&ids);
    func.sweep();
    vec![ENTRY, start, side]
}

/// `regions` are those that [`place_cuts`] asked for.
pub fn move_items(regions: &mut [Region], offset: u64) {
    let [_, before, after] = regions else { unreachable!("there are three cuts") };
    let (func, word) = (&mut before.start.func, Type::int(32));
    let exit = func.block_ids().find(|&block| matches!(func[block].end, End::Yield(_))).expect("the side is reached");
    let (count, one, moves) = (counter(func, offset), func.int(word, 1), std::mem::take(&mut func[exit].insts));
    let take = Op::Atomic(AtomicOp::LLVMAtomicRMWBinOpAdd, Access { is_relaxed: true, ..COUNTER });
    let ticket = func.at(exit).push(take, word, &[count, one]);
    for &id in &moves {
        if let Op::Store(access) = &mut func[id].op {
            access.space = Space::Owned;
            let address = func[id].args[0];
            func[address].args[1] = ticket;
        }
    }
    func[exit].insts.extend(moves);
    func.sweep();

    let func = &mut after.start.func;
    let (body, count) = (func.split_at(ENTRY, 0), counter(func, offset));
    let mut out = func.at(ENTRY);
    let (place, tickets) = (out.push(Op::LinearId, word, &[]), out.push(Op::Load(COUNTER), word, &[count]));
    let is_taken = out.compare(IntPredicate::LLVMIntULT, place, tickets);
    func.go_on_only_if(ENTRY, is_taken, body);
}
