//! Finds the items that a region does nothing for, so that they are not run at all.
//!
//! A region that is all under `if (id < s)`, `if (id == 0)` or `if (id / 32 == 0)` needs only the first few items along that axis. The
//! test itself stays, so running a few more, or one when none is needed, is harmless.

use llvm::IntPredicate::*;
use llvm::Opcode::{LLVMAnd, LLVMLShr, LLVMOr};
use llvm::Type;

use crate::ir::{BlockId, ENTRY, End, Func, Id, Op};

/// For each axis, a floating value at or past which local ids have no work.
type Bounds = [Option<Id>; 3];

pub fn bounds(func: &mut Func) -> Bounds {
    let mut bounds = [None; 3];
    // Whichever items run must settle where the group goes next.
    let mut ends = func.blocks.iter().map(|block| block.end).filter(|end| matches!(end, End::Return | End::Yield(_)));
    let first = ends.next();
    if ends.any(|end| Some(end) != first) {
        return bounds;
    }
    let mut block = ENTRY;
    while is_idle(func, block) {
        match func[block].end {
            End::Jump(next) if func[next].preds.len() == 1 => block = next,
            End::Branch(condition, then, otherwise) => {
                let Some((holds, busy)) = [(true, then, otherwise), (false, otherwise, then)]
                    .into_iter()
                    .find(|way| leads_nowhere(func, way.2))
                    .map(|way| (way.0, way.1))
                else {
                    break;
                };
                learn(func, condition, holds, &mut bounds);
                if func[busy].preds.len() > 1 {
                    break;
                }
                block = busy;
            }
            _ => break,
        }
    }
    bounds
}

/// Every item that sets a slot sets the same value, so any one will do.
fn is_idle(func: &Func, block: BlockId) -> bool {
    func[block].insts.iter().all(|&id| match func[id].op {
        Op::SetSlot(_) => true,
        Op::Shuffle | Op::Ballot => false,
        ref op => !op.has_effect(),
    })
}

fn leads_nowhere(func: &Func, block: BlockId) -> bool {
    is_idle(func, block)
        && match func[block].end {
            End::Jump(next) => {
                func[next].preds.len() == 1 && leads_nowhere(func, next)
                    || func[next].end.successors().is_empty() && is_idle(func, next)
            }
            End::Branch(..) | End::Park => false,
            End::Return | End::Yield(_) => true,
        }
}

/// Notes what follows from `condition` being `holds`.
fn learn(func: &mut Func, condition: Id, holds: bool, bounds: &mut Bounds) {
    let (op, args) = (func[condition].op.clone(), func[condition].args.clone());
    match (op, holds) {
        (Op::Binary(LLVMAnd, _), true) | (Op::Binary(LLVMOr, _), false) => {
            args.into_iter().for_each(|part| learn(func, part, holds, bounds))
        }
        (Op::Select, true) if func.as_int(args[2]) == Some(0) => {
            args[..2].iter().for_each(|&part| learn(func, part, true, bounds))
        }
        (Op::ICmp(LLVMIntEQ), true) | (Op::ICmp(LLVMIntNE), false) if func.as_int(args[1]) == Some(0) => {
            zero(func, args[0], bounds)
        }
        (Op::ICmp(LLVMIntULT | LLVMIntSLT), true) | (Op::ICmp(LLVMIntUGE | LLVMIntSGE), false) => {
            below(func, args[0], args[1], bounds)
        }
        (Op::ICmp(LLVMIntUGT | LLVMIntSGT), true) | (Op::ICmp(LLVMIntULE | LLVMIntSLE), false) => {
            below(func, args[1], args[0], bounds)
        }
        (Op::ICmp(LLVMIntUGT | LLVMIntSGT), false) => {
            if let Some(last @ 0..1024) = func.as_int(args[1]) {
                let end = func.int(func[args[1]].ty, last + 1);
                below(func, args[0], end, bounds);
            }
        }
        _ => {}
    }
}

fn zero(func: &mut Func, value: Id, bounds: &mut Bounds) {
    if matches!(func[value].op, Op::Binary(LLVMOr, _)) {
        return func[value].args.clone().into_iter().for_each(|part| zero(func, part, bounds));
    }
    let one = func.int(Type::int(32), 1);
    below(func, value, one, bounds);
}

/// Taken as unsigned, a negative limit trims nothing, which is right for either kind of comparison.
fn below(func: &mut Func, value: Id, limit: Id, bounds: &mut Bounds) {
    match func[value].op {
        Op::LocalId(axis) if func[limit].block.is_none() => bounds[axis] = Some(limit),
        Op::Cast(llvm::Opcode::LLVMZExt | llvm::Opcode::LLVMSExt) => below(func, func[value].args[0], limit, bounds),
        // The number of a warp.
        Op::Binary(LLVMLShr, _)
            if let (Some(bits @ 0..=10), Some(count @ 0..=1024)) =
                (func.as_int(func[value].args[1]), func.as_int(limit)) =>
        {
            let end = func.int(Type::int(32), count << bits);
            below(func, func[value].args[0], end, bounds);
        }
        _ => {}
    }
}
