//! Splits a block that keeps more independent sums than there are registers into several that each keep a few.
//!
//! GPU kernels block for 16 to 64 registers an item. Here each of those is a vector, and a loop that updates all in turn
//! would spill most. Sums that share only loads and uniform work are independent, so each batch of them can run the
//! whole loop, or the whole unrolled stretch, by itself. No sum's order of operations changes.

use llvm::{Ordering, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::shape::Shapes;
use crate::ir::tree::Tree;
use crate::ir::{Args, BlockId, End, Func, Id, Op};
use crate::tuning::{BUSY_UNITS, LONG_CHAIN, SHORTEST_CHAIN};

/// `in_flight` vectors of items share the machine's `registers`.
pub fn distribute(func: &mut Func, registers: usize, in_flight: usize) {
    let shapes = Shapes::in_group(func, &Tree::of(func));
    let mut escapes: FxHashSet<Id> = func.blocks.iter().filter_map(|block| block.end.condition()).collect();
    for id in func.placed() {
        let leaves =
            |arg: &Id| func[*arg].block != func[id].block || func[id].op == Op::Phi || func[id].op.has_effect();
        escapes.extend(func[id].args.iter().copied().filter(leaves));
    }
    let plans: Vec<_> = func
        .block_ids()
        .filter_map(|block| Some((block, batches(func, &shapes, block, &escapes, registers / in_flight, in_flight)?)))
        .collect();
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
    registers: usize,
    in_flight: usize,
) -> Option<Vec<FxHashSet<Id>>> {
    let (insts, is_loop) = (quiet_part(func, block), repeats(func, block));
    if is_loop && (insts.len() < func[block].insts.len() || shapes.diverges(func[block].end)) {
        return None;
    }
    let Sums { chains, afterwards } = independent_sums(func, insts, summing(func, shapes, block), is_loop)?;
    let later: FxHashSet<Id> = afterwards.iter().flat_map(|&id| func[id].args.iter().copied()).collect();
    let registers_of = |chain: &Vec<Id>| match is_loop {
        true => registers_for(func, func.phis(block).iter().filter(|phi| chain.contains(phi))),
        false => most_live(func, chain, |id| escapes.contains(id) || later.contains(id)),
    };
    let needs: Vec<usize> = chains.iter().map(registers_of).collect();
    let (needed, operations) = (needs.iter().sum::<usize>(), chains.iter().map(Vec::len).sum::<usize>());
    // What the sums read from memory needs registers too.
    let reads = insts.iter().any(|&id| matches!(func[id].op, Op::Load(_)));
    let (room, most) = if reads { ((registers / 2).max(1), 3 * registers / 4) } else { (registers, registers) };
    if needed <= most || !is_loop && operations < SHORTEST_CHAIN * needed {
        return None;
    }
    let (mut batches, mut taken, mut busy): (Vec<FxHashSet<Id>>, _, _) = (Vec::new(), 0, 0.0);
    for (chain, need) in chains.iter().zip(needs) {
        if batches.is_empty() || taken + need > room && (is_loop || busy >= BUSY_UNITS) {
            batches.push(FxHashSet::default());
            (taken, busy) = (0, 0.0);
        }
        batches.last_mut()?.extend(chain);
        (taken, busy) = (taken + need, busy + in_flight as f32 * parallelism(func, chain));
    }
    (batches.len() > 1).then_some(batches)
}

/// The block's integer arithmetic that leads to addresses.
fn addressing(func: &Func, block: BlockId) -> FxHashSet<Id> {
    let mut found = FxHashSet::default();
    let mut work: Vec<Id> =
        func[block].insts.iter().copied().filter(|&id| matches!(func[id].op, Op::Index { .. })).collect();
    while let Some(id) = work.pop() {
        if func[id].block == Some(block) && !func[id].ty.is_float() && found.insert(id) {
            work.extend(&func[id].args);
        }
    }
    found
}

/// The block's sums, and whatever follows from one. The rest is copied to wherever it is needed.
fn summing(func: &Func, shapes: &Shapes, block: BlockId) -> FxHashSet<Id> {
    let (addressing, is_loop, mut found) = (addressing(func, block), repeats(func, block), FxHashSet::default());
    for &id in quiet_part(func, block) {
        let inst = &func[id];
        let only_fetches = matches!(inst.op, Op::Load(_) | Op::Cast(_)) || inst.op.is_item_id();
        let is_sum = !only_fetches && !addressing.contains(&id) && (is_loop || inst.op != Op::Phi);
        let follows = inst.op != Op::Phi && inst.args.iter().any(|arg| found.contains(arg));
        if is_sum && !shapes[id].is_uniform() || follows {
            found.insert(id);
        }
    }
    found
}

struct Sums {
    /// Sets of instructions that share no result, each in the block's order.
    chains: Vec<Vec<Id>>,
    /// What joins long chains at their ends, and so runs after them.
    afterwards: FxHashSet<Id>,
}

/// Groups `members` by union-find. `None` if a loop's other work needs one of them.
fn independent_sums(func: &Func, insts: &[Id], members: FxHashSet<Id>, is_loop: bool) -> Option<Sums> {
    let mut parents: FxHashMap<Id, Id> = members.iter().map(|&id| (id, id)).collect();
    let root = |parents: &FxHashMap<Id, Id>, id: Id| {
        std::iter::successors(Some(id), |id| parents.get(id).copied().filter(|next| next != id)).last().unwrap_or(id)
    };
    let mut sizes: FxHashMap<Id, usize> = members.iter().map(|&id| (id, 1)).collect();
    let mut afterwards = FxHashSet::default();
    for &id in insts {
        let mut joined: Vec<Id> =
            func[id].args.iter().filter(|arg| parents.contains_key(arg)).map(|&arg| root(&parents, arg)).collect();
        joined.sort_unstable();
        joined.dedup();
        if !parents.contains_key(&id) {
            if is_loop && !joined.is_empty() { return None } else { continue }
        }
        let is_meeting = joined.iter().filter(|root| sizes[root] >= LONG_CHAIN).count() > 1;
        if !is_loop && (is_meeting || func[id].args.iter().any(|arg| afterwards.contains(arg))) {
            parents.remove(&id);
            afterwards.insert(id);
            continue;
        }
        for other in joined {
            let (a, b) = (root(&parents, id), root(&parents, other));
            if a != b {
                parents.insert(a.max(b), a.min(b));
                sizes.insert(a.min(b), sizes[&a] + sizes[&b]);
            }
        }
    }
    let (mut chains, mut places): (Vec<Vec<Id>>, _) = (Vec::new(), FxHashMap::default());
    for &id in insts.iter().filter(|id| parents.contains_key(id)) {
        let place = *places.entry(root(&parents, id)).or_insert(chains.len());
        chains.resize(chains.len().max(place + 1), Vec::new());
        chains[place].push(id);
    }
    Some(Sums { chains, afterwards })
}

/// How many of these instructions could run at once, on average.
fn parallelism(func: &Func, members: &[Id]) -> f32 {
    let mut depths = FxHashMap::<Id, usize>::default();
    for &id in members {
        depths.insert(id, 1 + func[id].args.iter().filter_map(|arg| depths.get(arg)).max().unwrap_or(&0));
    }
    members.len() as f32 / *depths.values().max().unwrap_or(&1) as f32
}

/// A register has room for a 32-bit value of each lane.
fn registers_for<'a>(func: &Func, values: impl IntoIterator<Item = &'a Id>) -> usize {
    values.into_iter().map(|&id| func[id].ty.scalar_bits().unwrap_or(32).div_ceil(32) as usize).sum()
}

/// The most registers that the results of these instructions need at once.
fn most_live(func: &Func, members: &[Id], is_needed_after: impl Fn(&Id) -> bool) -> usize {
    let own: FxHashSet<Id> = members.iter().copied().collect();
    let mut live: FxHashSet<Id> = members.iter().copied().filter(is_needed_after).collect();
    let mut taken = registers_for(func, &live);
    let step_back = |id: &Id| {
        let after = taken;
        taken -= registers_for(func, live.take(id).as_ref());
        taken += registers_for(func, func[*id].args.iter().filter(|&&arg| own.contains(&arg) && live.insert(arg)));
        after
    };
    members.iter().rev().map(step_back).max().unwrap_or(0)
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
                for &id in insts.iter().filter(|id| batch.contains(id)) {
                    let ty = func[id].ty;
                    moved.insert(id, func.at(between).push(Op::Phi, ty, &[copies[&id]]));
                }
            }
            // It costs no instruction, and keeps LLVM from merging the batches' loads again.
            _ => drop(func.at(block).push(Op::Fence(Ordering::LLVMAtomicOrderingAcquireRelease), Type::void(), &[])),
        }
    }
    func[block].insts.extend(rest);
}
