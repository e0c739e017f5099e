//! Splits a block that keeps more independent sums than there are registers into several that each keep a few.
//!
//! GPU kernels block for 16 to 64 registers an item. Here each of those is a vector, and a loop that updates all in turn
//! would spill most. Sums that share only loads and uniform work are independent, so each batch of them can run the
//! whole loop, or the whole unrolled stretch, by itself. No sum's order of operations changes.

use llvm::{Ordering, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Args, BlockId, End, Func, Id, Op};
use crate::shape::Shapes;
use crate::tree::Tree;

/// A straight block is worth splitting when its sums are, on average, at least this many operations long.
const SHORTEST_CHAIN: usize = 4;

/// `room` is how many values an item may keep in registers.
pub fn distribute(func: &mut Func, room: usize) {
    let shapes = Shapes::in_group(func, &Tree::of(func));
    let mut escapes: FxHashSet<Id> = func.blocks.iter().filter_map(|block| block.end.condition()).collect();
    for id in func.placed() {
        let leaves =
            |arg: &Id| func[*arg].block != func[id].block || func[id].op == Op::Phi || func[id].op.has_effect();
        escapes.extend(func[id].args.iter().copied().filter(leaves));
    }
    let plans: Vec<_> =
        func.block_ids().filter_map(|block| Some((block, batches(func, &shapes, block, &escapes, room)?))).collect();
    let mut moved = FxHashMap::default();
    for (block, batches) in plans {
        split(func, block, &batches, &mut moved);
    }
    func.substitute(&moved);
    func.sweep();
}

fn repeats(func: &Func, block: BlockId) -> bool {
    func[block].end.successors().contains(&block)
}

/// The instructions before the block's first effect.
fn quiet_part(func: &Func, block: BlockId) -> &[Id] {
    let is_quiet = |id: &&Id| !func[**id].op.has_effect() && !matches!(func[**id].op, Op::Shuffle | Op::Ballot);
    &func[block].insts[..func[block].insts.iter().take_while(is_quiet).count()]
}

/// The block's arithmetic, in batches of independent parts, if there is need for more than one.
fn batches(
    func: &Func,
    shapes: &Shapes,
    block: BlockId,
    escapes: &FxHashSet<Id>,
    room: usize,
) -> Option<Vec<FxHashSet<Id>>> {
    let (insts, is_loop) = (quiet_part(func, block), repeats(func, block));
    if is_loop && (insts.len() < func[block].insts.len() || shapes.diverges(func[block].end)) {
        return None;
    }
    let mut addressing = FxHashSet::default();
    let mut work: Vec<Id> =
        func[block].insts.iter().copied().filter(|&id| matches!(func[id].op, Op::Index { .. })).collect();
    while let Some(id) = work.pop() {
        if func[id].block == Some(block) && !func[id].ty.is_float() && addressing.insert(id) {
            work.extend(&func[id].args);
        }
    }
    // Whatever follows from a sum belongs with it. The rest is copied to wherever it is needed.
    let mut part: FxHashMap<Id, Id> = FxHashMap::default();
    let find = |part: &FxHashMap<Id, Id>, id: Id| {
        std::iter::successors(Some(id), |id| part.get(id).copied().filter(|next| next != id)).last().unwrap_or(id)
    };
    for &id in insts {
        let inst = &func[id];
        let is_sum =
            !matches!(inst.op, Op::Load(_) | Op::Cast(_)) && !inst.op.is_item_id() && !addressing.contains(&id);
        let is_sum = is_sum && (is_loop || inst.op != Op::Phi);
        if is_sum && !shapes[id].is_uniform()
            || inst.op != Op::Phi && inst.args.iter().any(|arg| part.contains_key(arg))
        {
            part.insert(id, id);
        }
    }
    for &id in insts {
        for arg in func[id].args.iter().filter(|arg| part.contains_key(arg)).collect::<Vec<_>>() {
            if !part.contains_key(&id) {
                if is_loop { return None } else { continue }
            }
            let (a, b) = (find(&part, id), find(&part, *arg));
            part.insert(a.max(b), a.min(b));
        }
    }
    let mut parts: Vec<(Vec<Id>, usize)> = Vec::new();
    let mut places = FxHashMap::default();
    for &id in insts.iter().filter(|id| part.contains_key(id)) {
        let place = *places.entry(find(&part, id)).or_insert(parts.len());
        parts.resize(parts.len().max(place + 1), Default::default());
        parts[place].0.push(id);
        parts[place].1 += usize::from(if is_loop { func[id].op == Op::Phi } else { escapes.contains(&id) });
    }
    let kept: usize = parts.iter().map(|(_, kept)| kept).sum();
    if 2 * kept <= 3 * room || !is_loop && part.len() < SHORTEST_CHAIN * kept {
        return None;
    }
    let mut batches: Vec<(FxHashSet<Id>, usize)> = Vec::new();
    for (members, kept) in parts {
        if batches.last().is_none_or(|(_, taken)| taken + kept > room) {
            batches.push(Default::default());
        }
        let (batch, taken) = batches.last_mut()?;
        batch.extend(members);
        *taken += kept;
    }
    (batches.len() > 1).then(|| batches.into_iter().map(|(batch, _)| batch).collect())
}

/// Runs each batch in a copy of the block's quiet part, ahead of the block itself, which is then left with the rest.
fn split(func: &mut Func, block: BlockId, batches: &[FxHashSet<Id>], moved: &mut FxHashMap<Id, Id>) {
    let is_loop = repeats(func, block);
    let first = if is_loop { 0 } else { func.phis(block).len() };
    let insts = quiet_part(func, block)[first..].to_vec();
    let rest = if is_loop { Vec::new() } else { func[block].insts.split_off(first) };
    // A loop keeps its last batch, so that it is not left running empty.
    for batch in &batches[..batches.len() - usize::from(is_loop)] {
        let target = if is_loop { func.new_block() } else { block };
        let mut copies = FxHashMap::default();
        for &id in &insts {
            let inst = func[id].clone();
            let mut out = func.at(target);
            out.origin = inst.origin;
            copies.insert(id, out.push(inst.op, inst.ty, &inst.args));
        }
        for copy in copies.values() {
            func[*copy].args = func[*copy].args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect::<Args>();
        }
        moved.extend(batch.iter().map(|id| (*id, copies[id])));
        match func[block].end {
            End::Branch(condition, then, _) if is_loop => {
                let entry = func[block].preds.iter().position(|&pred| pred != block).expect("a loop has a way in");
                let (before, between) = (func[block].preds[entry], func.new_block());
                func[before].end = func[before].end.retargeted(block, target);
                func[target].preds =
                    func[block].preds.iter().map(|&pred| if pred == block { target } else { pred }).collect();
                let condition = *copies.get(&condition).unwrap_or(&condition);
                let (then, otherwise) = if then == block { (target, between) } else { (between, target) };
                func[target].end = End::Branch(condition, then, otherwise);
                func[between].preds.push(target);
                (func[between].end, func[block].preds[entry]) = (End::Jump(block), between);
            }
            // It costs no instruction, and keeps LLVM from merging the batches' loads again.
            _ => drop(func.at(block).push(Op::Fence(Ordering::LLVMAtomicOrderingAcquireRelease), Type::void(), &[])),
        }
    }
    func[block].insts.extend(rest);
}
