//! Under `if (x == c)`, computes again with `c` what was computed from the local id `x`.
//!
//! The one item of each row that fills a halo then has addresses and values that are scalars.

use llvm::IntPredicate::{LLVMIntEQ, LLVMIntNE};
use llvm::Opcode::{LLVMAnd, LLVMOr};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::shape::Shapes;
use crate::ir::tree::Tree;
use crate::ir::{Args, BlockId, End, Func, Id, Op};
use crate::tuning::RECOMPUTED_OPERATIONS;

pub fn pin_ids(func: &mut Func) {
    let guard = |block: BlockId| {
        let [pred] = func[block].preds[..] else { return None };
        let End::Branch(condition, then, _) = func[pred].end else { return None };
        Some((block, pinned_to(func, condition, then == block)?))
    };
    let guards: Vec<(BlockId, Id)> = func.block_ids().filter_map(guard).collect();
    if guards.is_empty() {
        return;
    }
    let tree = Tree::of(func);
    let shapes = Shapes::in_group(func, &tree);
    let varying: FxHashSet<Id> = func.placed().filter(|&id| !shapes[id].is_uniform()).collect();
    for (block, value) in guards {
        let under = tree.walk(block);
        let users: Vec<Id> =
            under.iter().flat_map(|&inner| &func[inner].insts[func.phis(inner).len()..]).copied().collect();
        let phis = func.phis(block).len();
        let body = func[block].insts.split_off(phis);
        let mut pinner = Pinner { func, block, value, varying: &varying, known: FxHashMap::default() };
        pinner.known.extend(users.iter().filter(|&&id| pinner.func[id].op != Op::LocalId(0)).map(|&id| (id, None)));
        for id in users {
            let args = pinner.func[id].args.clone();
            pinner.func[id].args =
                args.into_iter().map(|arg| pinner.pinned(arg, RECOMPUTED_OPERATIONS).unwrap_or(arg)).collect();
        }
        func[block].insts.extend(body);
    }
    func.sweep();
}

/// The floating value that the local x id has where `condition` is `holds`.
fn pinned_to(func: &Func, condition: Id, holds: bool) -> Option<Id> {
    match (&func[condition].op, holds, &func[condition].args[..]) {
        (Op::ICmp(LLVMIntEQ), true, &[a, b]) | (Op::ICmp(LLVMIntNE), false, &[a, b]) => {
            let pins = |&(id, value): &(Id, Id)| func[id].op == Op::LocalId(0) && func[value].block.is_none();
            [(a, b), (b, a)].into_iter().find(pins).map(|(_, value)| value)
        }
        (Op::Binary(LLVMAnd, _), true, parts) | (Op::Binary(LLVMOr, _), false, parts) => {
            parts.iter().find_map(|&part| pinned_to(func, part, holds))
        }
        (Op::Select, true, &[a, b, otherwise]) if func.as_int(otherwise) == Some(0) => {
            pinned_to(func, a, true).or_else(|| pinned_to(func, b, true))
        }
        _ => None,
    }
}

struct Pinner<'a> {
    func: &'a mut Func,
    block: BlockId,
    value: Id,
    varying: &'a FxHashSet<Id>,
    known: FxHashMap<Id, Option<Id>>,
}

impl Pinner<'_> {
    /// An equal value that does not vary along x, if there is one.
    fn pinned(&mut self, id: Id, depth: u32) -> Option<Id> {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let inst = self.func[id].clone();
        let pinned = match inst.op {
            Op::LocalId(0) => Some(self.value),
            Op::LocalId(_) => Some(id),
            _ if !self.varying.contains(&id) => Some(id),
            _ if !inst.op.is_pure() || depth == 0 => None,
            _ => {
                let args: Option<Args> = inst.args.iter().map(|&arg| self.pinned(arg, depth - 1)).collect();
                args.map(
                    |args| if args == inst.args { id } else { self.func.at(self.block).push(inst.op, inst.ty, &args) },
                )
            }
        };
        self.known.insert(id, pinned);
        pinned
    }
}
