//! Takes away a loop over the grid whose turns have nothing in common, so that each turn can run as an item of its own.

use llvm::IntPredicate::*;
use llvm::Opcode::{LLVMAdd, LLVMOr, LLVMSExt, LLVMZExt};
use llvm::Type;

use crate::ir::predicates::{mirrored, opposite};
use crate::ir::tree::Tree;
use crate::ir::{BlockId, ENTRY, End, Func, Id, Op};
use crate::kernel::GridStride;

/// Returns what was its counter, and adds to `tests` what must hold: then an item takes a turn exactly if its counter is below the end.
pub fn remove_loop(func: &mut Func, global_id: Id, tests: &mut Vec<Id>) -> Option<(Id, GridStride)> {
    let tree = Tree::of(func);
    let header = tree.headers().next()?;
    let (&[counter], (entry, back)) = (func.phis(header), tree.entry_and_latch(func, header)) else { return None };
    let (first, next, latch) = (func[counter].args[entry], func[counter].args[back], func[header].preds[back]);
    let is_extended = matches!(func[first].op, Op::Cast(LLVMZExt | LLVMSExt)) && func[first].args[0] == global_id;
    let (Op::Binary(LLVMAdd, _), &[a, b]) = (&func[next].op, &func[next].args[..]) else { return None };
    let step = [[a, b], [b, a]].into_iter().find(|it| it[0] == counter && func[it[1]].block.is_none())?[1];
    let end = limit(func, latch, header, next).filter(|_| first == global_id || is_extended)?;

    let is_guard =
        |&block: &BlockId| matches!(func[block].preds[..], [pred] if limit(func, pred, block, first) == Some(end));
    let guarded = tree.dominators(header).find(is_guard)?;
    let is_apart = |block: BlockId| match tree.holds(header, block) {
        true => block == latch || func[block].end.successors().iter().all(|&to| tree.holds(header, to)),
        false => {
            !tree.is_header(block)
                && func[block].insts.iter().all(|&id| func[id].op.is_pure() || func[id].op.is_item_id())
        }
    };
    // A private array may keep something from turn to turn.
    if !func.block_ids().all(is_apart) || func.any(|op| *op == Op::PrivateIndex) {
        return None;
    }

    let exit = func[latch].end.successors().into_iter().find(|&to| to != header)?;
    func[latch].end = End::Jump(exit);
    func[header].preds.remove(back);
    func[counter].args.remove(back);
    let guard = func[guarded].preds[0];
    let End::Branch(_, then, otherwise) = func[guard].end else { unreachable!("it compares") };
    func[guard].end = End::Branch(func.int(Type::int(1), (then == guarded).into()), then, otherwise);

    let mut out = func.at(ENTRY);
    let (past, either) = (out.binary(LLVMAdd, end, step), out.binary(LLVMOr, end, step));
    let signs = out.binary(LLVMOr, past, either);
    tests.extend([out.compare_const(LLVMIntSGE, signs, 0), out.compare_const(LLVMIntNE, step, 0)]);
    Some((counter, GridStride { step, end }))
}

/// If an edge is taken when `value` is less than something that floats, that.
fn limit(func: &Func, from: BlockId, to: BlockId, value: Id) -> Option<Id> {
    let End::Branch(test, then, _) = func[from].end else { return None };
    let (&Op::ICmp(predicate), &[a, b]) = (&func[test].op, &func[test].args[..]) else { return None };
    let predicate = if to == then { predicate } else { opposite(predicate) };
    let ways = [(a, predicate, b), (b, mirrored(predicate), a)];
    let (.., end) = ways.into_iter().find(|way| way.0 == value && matches!(way.1, LLVMIntSLT | LLVMIntULT))?;
    func[end].block.is_none().then_some(end)
}
