//! Arithmetic on bytes and shorts stays in word lanes, where its operands come from there.
//!
//! LLVM narrows C's arithmetic as far as it can. But the fields of a `uchar4`, truncated results and masks all lie in
//! words, and packing a vector of those takes up to four shuffles. So a value that is the truncation of a word stands for
//! that word, whose high bits mean nothing, and is packed only if something needs it so.

use llvm::IntPredicate::*;
use llvm::Opcode::*;
use llvm::{Type, Value};

use super::{Values, Widener};
use crate::ir::{Id, Op};

/// What an operation needs in the high bits of an operand.
#[derive(Clone, Copy)]
pub enum HighBits {
    Any,
    Zeros,
    Signs,
}

fn is_subword(ty: Type) -> bool {
    ty.lanes().is_some() && matches!(ty.scalar().int_bits(), Some(8 | 16))
}

/// The words of which these bytes or shorts are the low parts.
fn words_behind(value: Value) -> Option<Value> {
    let words = (is_subword(value.ty()) && value.is(LLVMTrunc)).then(|| value.operand(0))?;
    (words.ty().scalar() == Type::int(32)).then_some(words)
}

/// `None` if the operation cannot be done in words.
fn high_bits_for(op: &Op) -> Option<[HighBits; 2]> {
    use HighBits::*;
    Some(match op {
        Op::Select | Op::Binary(LLVMAdd | LLVMSub | LLVMMul | LLVMAnd | LLVMOr | LLVMXor, _) => [Any; 2],
        Op::Binary(LLVMShl, _) => [Any, Zeros],
        Op::Binary(LLVMAShr, _) => [Signs, Zeros],
        Op::ICmp(LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE) | Op::Cast(LLVMSExt | LLVMSIToFP) => [Signs; 2],
        Op::Binary(LLVMLShr, _) | Op::ICmp(_) | Op::Cast(LLVMZExt | LLVMUIToFP) => [Zeros; 2],
        Op::Intrinsic(name, _) => match &**name {
            "smin" | "smax" => [Signs; 2],
            "umin" | "umax" | "usub.sat" => [Zeros; 2],
            _ => return None,
        },
        _ => return None,
    })
}

impl Widener<'_> {
    fn promotes(&self) -> bool {
        self.tile.lanes > 1 && self.has_word_lanes() && !self.options.debug
    }

    /// The type in which vectors of this type are kept from block to block.
    pub(super) fn promoted_type(&self, ty: Type) -> Type {
        if self.promotes() && is_subword(ty) { ty.with_scalar(Type::int(32)) } else { ty }
    }

    /// A vector in its [promoted type](Self::promoted_type).
    pub(super) fn promoted(&self, value: Value, high: HighBits) -> Value {
        let (b, ty) = (self.b, self.promoted_type(value.ty()));
        if ty == value.ty() {
            return value;
        }
        let Some(words) = words_behind(value) else { return b.resize(value, ty, matches!(high, HighBits::Signs)) };
        let bits = i64::from(value.ty().scalar().int_bits().unwrap_or(32));
        match high {
            HighBits::Any => words,
            HighBits::Zeros => b.and(words, ty.const_int((1 << bits) - 1)),
            HighBits::Signs => b.binary(LLVMAShr, b.shl(words, ty.const_int(32 - bits)), ty.const_int(32 - bits)),
        }
    }

    /// The reverse, to a vector of type `ty`.
    pub(super) fn demoted(&self, value: Value, ty: Type) -> Value {
        if value.ty() == ty { value } else { self.b.cast(LLVMTrunc, value, ty) }
    }

    /// The operation of `id` on a part, if it is better done in words. Booleans are masks.
    pub(super) fn operate_in_words(&self, id: Id, part: usize) -> Option<Value> {
        let (b, inst) = (self.b, &self.func[id]);
        let numbers = &inst.args[usize::from(inst.op == Op::Select)..];
        let is_narrow = numbers.first().is_some_and(|&arg| matches!(self.func[arg].ty.int_bits(), Some(8 | 16)));
        let high = high_bits_for(&inst.op).filter(|_| is_narrow && self.promotes())?;
        let operands: Values = numbers.iter().map(|&arg| self.vector(arg, part)).collect();
        operands.iter().copied().find_map(words_behind)?;
        let words: Values = operands.iter().zip(high).map(|(&operand, high)| self.promoted(operand, high)).collect();
        let ty = self.vector_type(inst.ty);
        Some(match inst.op {
            Op::Select => self.demoted(self.blend(Some(self.vector(inst.args[0], part)), words[0], words[1]), ty),
            Op::ICmp(predicate) => self.mask_from(b.icmp(predicate, words[0], words[1])),
            Op::Cast(LLVMSIToFP | LLVMUIToFP) => b.cast(LLVMSIToFP, words[0], ty),
            Op::Cast(extension) => b.resize(words[0], ty, extension == LLVMSExt),
            Op::Binary(opcode, _) => {
                self.demoted(self.frozen_if_needed(id, b.binary(opcode, words[0], words[1]), &words), ty)
            }
            Op::Intrinsic(ref name, _) => {
                self.demoted(super::expansions::call_by_lane(b, name, words[0].ty(), &words), ty)
            }
            ref op => unreachable!("{op:?} is not done in words"),
        })
    }
}
