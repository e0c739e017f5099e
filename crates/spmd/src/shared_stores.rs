//! The stores to local memory that the rest of a warp may read before the next barrier.
//!
//! LLVM sees one item, to which `s[i]` and `s[i + 1]` are apart, so it would move a read of one across a write of the other,
//! or drop the write. Where warps run in lock-step it must be told not to, before it starts.

use llvm::{Block, Function, Opcode, Value};
use rustc_hash::FxHashMap;

use crate::import::{Provenance, Recognise};
use crate::primitive::Primitive;

pub fn shared_stores(function: Function, recognise: Recognise) -> Vec<Value> {
    let blocks = function.blocks();
    // For each block, the local variables that may be read from its start on, a bit for each.
    let mut read_ahead: FxHashMap<Block, u32> = blocks.iter().map(|&block| (block, 0)).collect();
    loop {
        let (mut stores, mut changed) = (Vec::new(), false);
        for &block in blocks.iter().rev() {
            let mut read = block.successors().iter().fold(0, |all, next| all | read_ahead[next]);
            for instruction in block.instructions().into_iter().rev() {
                let variables = |position| Provenance::of(instruction.operand(position)).known_locals();
                match instruction.opcode() {
                    Some(Opcode::LLVMLoad) if !instruction.is_volatile() => read |= variables(0),
                    Some(Opcode::LLVMStore) if read != 0 && variables(1) & read != 0 => stores.push(instruction),
                    _ if instruction.callee().and_then(recognise) == Some(Primitive::Barrier) => read = 0,
                    _ => {}
                }
            }
            changed |= read_ahead.insert(block, read) != Some(read);
        }
        if !changed {
            return stores;
        }
    }
}
