//! Stores the values that cross a cut where they are made, and not at the region's end.
//!
//! An item that skips an update then touches nothing, so the region may be trimmed to the others; and dozens of sums do not
//! all wait in registers for the last of them.

use llvm::Type;

use crate::ir::{BlockId, End, Func, Id, Op, Space};

/// The floating address of the array that an access to an item's own element goes to.
fn array_of(func: &Func, id: Id) -> Option<Id> {
    func[id].op.access().filter(|access| access.space == Space::Context)?;
    Some(func[func[id].args[0]].args[0])
}

/// A place in a block: that of the instruction which is there now.
#[derive(Clone, Copy)]
struct Place {
    block: BlockId,
    position: usize,
}

/// For a block that is a loop by itself, the block that jumps into it.
fn way_into(func: &Func, block: BlockId) -> Option<BlockId> {
    let others = || func[block].preds.iter().copied().filter(|&pred| pred != block);
    others().find(|&pred| func[block].preds.len() == 2 && others().count() == 1 && func[pred].end == End::Jump(block))
}

/// The earliest place for a store in the straight code and plain loops before it: after its value, and after any use of its array.
fn earliest(func: &Func, store: Id) -> Place {
    let (array, value, mut block) = (array_of(func, store), func[store].args[1], func.block_of(store));
    let mut end = func[block].insts.iter().position(|&id| id == store).expect("an instruction is in its block");
    loop {
        let is_limit = |&id: &Id| id == value || array_of(func, id) == array;
        let limit = func[block].insts[..end].iter().rposition(is_limit);
        let leads_here = |pred: BlockId| match way_into(func, pred) {
            Some(before) if !func[pred].insts.iter().any(is_limit) => Some(before),
            _ => (func[pred].end == End::Jump(block)).then_some(pred),
        };
        match func[block].preds[..] {
            [pred] if let Some(before) = leads_here(pred).filter(|_| limit.is_none()) => {
                (block, end) = (before, func[before].insts.len())
            }
            _ => return Place { block, position: limit.map_or(0, |it| it + 1).max(func.phis(block).len()) },
        }
    }
}

/// Makes a store like this one, of another value.
fn repeat(func: &mut Func, store: Id, value: Id, Place { block, position }: Place) -> Id {
    let (access, address) = (func[store].op.clone(), func[func[store].args[0]].clone());
    func.insert((block, position), |out| {
        let item = out.push(Op::LinearId, Type::int(32), &[]);
        let address = out.push(address.op, address.ty, &[address.args[0], item]);
        out.push(access, Type::void(), &[address, value])
    })
}

fn remove(func: &mut Func, store: Id) {
    let block = func.block_of(store);
    func[block].insts.retain(|&id| id != store);
}

fn stores(func: &Func) -> Vec<Id> {
    func.placed().filter(|&id| matches!(func[id].op, Op::Store(_)) && array_of(func, id).is_some()).collect()
}

/// Moves each store of a phi into the branches that give it a new value, if some other leaves it as it was.
pub fn store_in_branches(func: &mut Func) {
    let mut work = stores(func);
    while let Some(store) = work.pop() {
        let (phi, Place { block, position }) = (func[store].args[1], earliest(func, store));
        if position != func.phis(block).len()
            || !func.phis(block).contains(&phi)
            || !may_be_unchanged(func, store, phi, 3)
        {
            continue;
        }
        let ways = func[block].preds.iter().copied().zip(func[phi].args.iter().copied());
        let changes: Vec<(BlockId, Id)> = ways.filter(|&(_, value)| !is_unchanged(func, store, value)).collect();
        if changes.iter().all(|&(pred, _)| func[pred].end == End::Jump(block)) {
            for (block, value) in changes {
                work.push(repeat(func, store, value, Place { block, position: func[block].insts.len() }));
            }
            remove(func, store);
        }
    }
    func.sweep();
}

fn is_unchanged(func: &Func, store: Id, value: Id) -> bool {
    matches!(func[value].op, Op::Load(_)) && array_of(func, value) == array_of(func, store)
}

fn may_be_unchanged(func: &Func, store: Id, value: Id, depth: u32) -> bool {
    let through = |&arg: &Id| may_be_unchanged(func, store, arg, depth - 1);
    is_unchanged(func, store, value) || depth > 0 && func[value].op == Op::Phi && func[value].args.iter().any(through)
}

/// Loads what a loop starts from only after the loop before it, so that one batch of sums does not wait in registers
/// while another runs.
pub fn load_late(func: &mut Func) {
    let uses = func.use_counts();
    for block in func.block_ids() {
        let Some(between) = way_into(func, block) else { continue };
        let follows_loop = |&later: &BlockId| match func[later].preds[..] {
            [earlier] => way_into(func, earlier).map(|before| [earlier, before]),
            _ => None,
        };
        let passed = std::iter::successors(Some([between; 2]), |[_, later]| follows_loop(later));
        let passed: Vec<BlockId> = passed.flatten().collect();
        for phi in func.phis(block).to_vec() {
            let load = func.incoming(phi, between);
            let Some(array) = array_of(func, load).filter(|_| uses[load] == 1) else { continue };
            let others =
                || passed.iter().flat_map(|&it| &func[it].insts).filter(|&&id| array_of(func, id) == Some(array));
            if func[load].block != Some(between) && others().eq([&load]) {
                let from = func.block_of(load);
                func[from].insts.retain(|&id| id != load);
                func[between].insts.push(load);
                func[load].block = Some(between);
            }
        }
    }
}

/// The value that a loop's exit only passes on from before that loop, or else this one.
fn before_loops(func: &Func, id: Id) -> Id {
    match (&func[id].op, &func[id].args[..]) {
        (Op::Phi, &[only])
            if let [pred] = func[func.block_of(id)].preds[..]
                && way_into(func, pred).is_some()
                && func[only].block != Some(pred) =>
        {
            before_loops(func, only)
        }
        _ => id,
    }
}

/// Moves each store up to its value.
pub fn store_early(func: &mut Func) {
    for store in stores(func) {
        let value = before_loops(func, func[store].args[1]);
        func[store].args[1] = value;
        if func[value].block.is_some() && !matches!(func[value].op, Op::Load(_)) {
            repeat(func, store, value, earliest(func, store));
            remove(func, store);
        }
    }
    func.sweep();
}
