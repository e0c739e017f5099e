//! Splits a loop counter that starts apart for each item, but moves by the same step for all, into its start and a
//! shared counter. Across a cut it then costs one slot instead of an array, and keeps its pattern.

use llvm::{Opcode, Type};
use rustc_hash::FxHashMap;

use crate::analysis::shape::Shapes;
use crate::ir::tree::Tree;
use crate::ir::{BlockId, Func, Id, Op};

/// A header's phi that goes from `start` by `step`, counted in units of `scale` bytes if it is a pointer.
pub struct Counter {
    pub phi: Id,
    pub start: Id,
    pub step: Id,
    pub scale: Option<i64>,
}

pub fn counters(func: &Func, tree: &Tree, shapes: &Shapes, header: BlockId) -> Vec<Counter> {
    let (entry, latch) = tree.entry_and_latch(func, header);
    let counter = |&phi: &Id| {
        let next = &func[func[phi].args[latch]];
        let (step, scale) = match (&next.op, &next.args[..]) {
            (Op::Binary(Opcode::LLVMAdd, _), &[a, b]) if a == phi || b == phi => (if a == phi { b } else { a }, None),
            (&Op::Index { scale, extension }, &[pointer, step]) if pointer == phi && extension.is_signed() => {
                (step, Some(scale))
            }
            _ => return None,
        };
        (!shapes[phi].is_uniform() && shapes[step].is_uniform()).then(|| Counter {
            phi,
            start: func[phi].args[entry],
            step,
            scale,
        })
    };
    func.phis(header).iter().filter_map(counter).collect()
}

/// Does so in every loop that holds a barrier.
pub fn share_counters(func: &mut Func, tree: &Tree, shapes: &Shapes) {
    let mut headers: Vec<BlockId> =
        func.block_ids().filter(|&block| func[block].barrier).flat_map(|block| tree.loops(block)).collect();
    headers.sort_unstable();
    headers.dedup();
    let found: Vec<_> = headers.into_iter().map(|header| (header, counters(func, tree, shapes, header))).collect();
    let mut replaced = FxHashMap::default();
    for (header, counters) in found {
        let (entry, latch) = tree.entry_and_latch(func, header);
        let phi_count = func.phis(header).len();
        let body = func[header].insts.split_off(phi_count);
        let ty =
            |func: &Func, counter: &Counter| if counter.scale.is_some() { Type::int(64) } else { func[counter.phi].ty };
        let mut shared = Vec::new();
        for counter in &counters {
            let zero = func.int(ty(func, counter), 0);
            let ty = func[zero].ty;
            shared.push(func.at(header).push(Op::Phi, ty, &[zero, zero]));
        }
        for (counter, &shared) in counters.iter().zip(&shared) {
            let whole = match counter.scale {
                Some(scale) => func.at(header).index(counter.start, shared, scale),
                None => func.at(header).binary(Opcode::LLVMAdd, counter.start, shared),
            };
            replaced.insert(counter.phi, whole);
        }
        func[header].insts.extend(body);
        for (counter, shared) in counters.iter().zip(shared) {
            let (ty, last) = (func[shared].ty, func[header].preds[latch]);
            let step = func.at(last).resize(counter.step, ty, true);
            func[shared].args[1 - entry] = func.at(last).binary(Opcode::LLVMAdd, shared, step);
        }
    }
    func.substitute(&replaced);
    func.sweep();
}
