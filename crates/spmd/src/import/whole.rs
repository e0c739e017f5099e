//! Short vectors that stay whole. Where items run one by one, a `float8` is already the vector that the processor
//! wants.
//!
//! Such a value is one instruction of the scalar form. What has no whole form, such as a call, takes the components of
//! its operands as usual, and its result is put together again.

use llvm::{Opcode, Type, Value};
use smallvec::smallvec;

use super::{Importer, Lanes, Scalars, arithmetic, calls};
use crate::ir::{Id, Op};

impl Importer {
    pub(super) fn is_whole(&self, ty: Type) -> bool {
        self.lanes == Lanes::Components && ty.lanes().is_some()
    }

    /// What stands for a value: its scalars, or itself.
    pub(super) fn parts(&mut self, value: Value) -> Scalars {
        if !self.is_whole(value.ty()) {
            return self.scalars(value);
        }
        let known = self.values.get(&value).cloned();
        known.unwrap_or_else(|| smallvec![self.func.float(Op::Fixed(value), value.ty(), &[])])
    }

    pub(super) fn components(&mut self, vector: Id) -> Scalars {
        let ty = self.func[vector].ty;
        let component = |lane: u32| {
            let lane = self.func.int(Type::int(32), lane.into());
            self.out().push(Op::Extract, ty.scalar(), &[vector, lane])
        };
        (0..ty.lanes().unwrap_or(0)).map(component).collect()
    }

    pub(super) fn whole_instruction(&mut self, instruction: Value) -> Result<Scalars, String> {
        let ty = instruction.ty();
        if let Some(id) = self.on_whole_vectors(instruction) {
            return Ok(smallvec![id]);
        }
        let scalars = self.instruction(instruction)?;
        if !self.is_whole(ty) {
            return Ok(scalars);
        }
        let empty = self.parts(ty.poison())[0];
        Ok(smallvec![(0..).zip(scalars).fold(empty, |vector, (lane, scalar)| {
            let lane = self.func.int(Type::int(32), lane);
            self.out().push(Op::Insert, ty, &[vector, scalar, lane])
        })])
    }

    fn on_whole_vectors(&mut self, instruction: Value) -> Option<Id> {
        use Opcode::*;
        let (ty, mut operands) = (instruction.ty(), instruction.operands().collect::<Vec<_>>());
        if !self.is_whole(ty) && !operands.iter().any(|operand| self.is_whole(operand.ty())) {
            return None;
        }
        let op = match instruction.opcode()? {
            LLVMPHI => return Some(self.out().push(Op::Phi, ty, &[])),
            LLVMFreeze => return Some(self.parts(if operands[0].is_undefined() { ty.zero() } else { operands[0] })[0]),
            LLVMBitCast => Op::Cast(LLVMBitCast),
            LLVMExtractElement => Op::Extract,
            LLVMInsertElement => Op::Insert,
            LLVMShuffleVector => Op::Permute(instruction.shuffle_mask().into()),
            LLVMLoad => Op::Load(self.access(instruction, operands[0])),
            LLVMStore => {
                operands.reverse();
                Op::Store(self.access(instruction, operands[0]))
            }
            LLVMCall => {
                operands = instruction.args();
                calls::by_lane(instruction)?
            }
            _ => arithmetic(instruction)?,
        };
        let args: Scalars = operands.into_iter().map(|operand| self.parts(operand)[0]).collect();
        Some(self.out().push(op, ty, &args))
    }
}
