//! Spells the bitwise majority of three values so that neighbouring ones share an operation.
//!
//! However it is written, a majority takes four operations. But hashes take it of a window that slides over their state,
//! and as `b ^ ((a ^ b) & (b ^ c))` each step's `a ^ b` is the next one's `b ^ c`.

use llvm::Opcode::{LLVMAnd, LLVMOr, LLVMXor};
use smallvec::SmallVec;

use crate::ir::{Func, Id, Op};

/// The truth tables of three inputs, and of their majority.
const INPUTS: [u8; 3] = [0b1010_1010, 0b1100_1100, 0b1111_0000];
const MAJORITY: u8 = 0b1110_1000;
/// The deepest of the usual spellings.
const DEPTH: u32 = 3;

pub fn share_majorities(func: &mut Func) {
    func.rewrite(|out, id| {
        let mut inputs = SmallVec::new();
        if out.func[id].ty.scalar_bits() == Some(1) || truth_table(out.func, id, DEPTH, &mut inputs)? != MAJORITY {
            return None;
        }
        inputs.sort_unstable();
        let [oldest, middle, newest] = inputs.into_inner().ok()?;
        let (earlier, later) = (out.binary(LLVMXor, oldest, middle), out.binary(LLVMXor, middle, newest));
        let outvoted = out.binary(LLVMAnd, earlier, later);
        Some(out.binary(LLVMXor, middle, outvoted))
    });
}

/// A value as a bitwise function of `inputs`, to which it adds those that it needs, if three are enough.
fn truth_table(func: &Func, id: Id, depth: u32, inputs: &mut SmallVec<[Id; 3]>) -> Option<u8> {
    if let Op::Binary(opcode @ (LLVMAnd | LLVMOr | LLVMXor), _) = func[id].op
        && depth > 0
    {
        let mut operand = |position: usize| truth_table(func, func[id].args[position], depth - 1, inputs);
        let (a, b) = (operand(0)?, operand(1)?);
        return Some(match opcode {
            LLVMAnd => a & b,
            LLVMOr => a | b,
            _ => a ^ b,
        });
    }
    let place = inputs.iter().position(|&input| input == id).unwrap_or(inputs.len());
    let table = *INPUTS.get(place)?;
    if place == inputs.len() {
        inputs.push(id);
    }
    Some(table)
}
