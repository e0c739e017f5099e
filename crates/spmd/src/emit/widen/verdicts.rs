//! Scalar tests that show a condition on ids to go one way in every lane, as `i < n` does in all tiles but the last.
//!
//! The vectors that such a condition needs are then made only where that fails. For bytes they would be most of the work.

use llvm::IntPredicate::{self, *};
use llvm::Opcode::{LLVMAnd, LLVMOr};
use llvm::Value;

use super::Widener;
use crate::analysis::shape::NEAR;
use crate::ir::predicates::{mirrored, opposite};
use crate::ir::{BlockId, End, Id, Op};

/// How deep a condition's `&&` and `||` are followed.
const DEEPEST: u32 = 4;

/// What is known of the lanes that take an edge. Each test may fail although what it stands for is so.
#[derive(Clone, Copy, Default)]
pub struct Verdict {
    pub all: Option<Value>,
    pub none: Option<Value>,
}

impl Widener<'_> {
    /// For a block at whose end all lanes are active.
    pub(super) fn verdict(&self, from: BlockId, to: BlockId) -> Verdict {
        match self.func[from].end {
            // Unrolling makes constants of such masks.
            End::Branch(condition, then, _) if self.options.hot && !self.options.unrolls_group => {
                let [all, none] = [to == then, to != then].map(|holds| self.throughout(condition, holds, DEEPEST));
                Verdict { all, none }
            }
            _ => Verdict::default(),
        }
    }

    fn throughout(&self, condition: Id, holds: bool, depth: u32) -> Option<Value> {
        let (inst, shape, b) = (&self.func[condition], &self.shapes[condition], self.b);
        if shape.is_flat() {
            let bases = self.reps[condition].bases.iter();
            return Some(self.all_of(bases.map(|&base| if holds { base } else { b.not(base) })));
        }
        let (sides, settled_by) = match (&inst.op, &inst.args[..]) {
            (&Op::ICmp(predicate), &[left, right]) => {
                let predicate = if holds { predicate } else { opposite(predicate) };
                // A part of a condition may have overflowed in the lanes that another part decides.
                let compares = |moving, predicate, fixed| self.compares(moving, predicate, fixed, depth == DEEPEST);
                return compares(left, predicate, right).or_else(|| compares(right, mirrored(predicate), left));
            }
            (&Op::Binary(opcode @ (LLVMAnd | LLVMOr), _), &[left, right]) => ([left, right], opcode == LLVMOr),
            (Op::Select, &[left, right, no]) if self.func.as_int(no) == Some(0) => ([left, right], false),
            (Op::Select, &[left, yes, right]) if self.func.as_int(yes) == Some(-1) => ([left, right], true),
            _ => return None,
        };
        let depth = depth.checked_sub(1)?;
        let [left, right] = sides.map(|side| self.throughout(side, holds, depth));
        let [left, right] = [b.freeze(left?), b.freeze(right?)];
        Some(if holds == settled_by { b.or(left, right) } else { b.and(left, right) })
    }

    fn compares(&self, moving: Id, predicate: IntPredicate, fixed: Id, is_defined: bool) -> Option<Value> {
        let (b, ty) = (self.b, self.func[moving].ty);
        let pattern = self.shapes[moving].certain().filter(|it| it.is_within(NEAR) && it.run.is_none())?;
        let is_plain = self.shapes[fixed].certain().is_some_and(|it| it.is_uniform()) && ty.int_bits() >= Some(32);
        let is_signed = matches!(predicate, LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE);
        let is_exact = if is_signed { pattern.is_exact_word(ty.int_bits()?) } else { pattern.rising };
        let (low, high) = pattern.span();
        let row = |row: usize| {
            let part = row * self.tile.columns;
            let ([least, greatest], bound) =
                ([low, high].map(|by| self.shifted(self.base(moving, part), by)), self.base(fixed, part));
            let decisive = match predicate {
                LLVMIntEQ => return llvm::Type::int(1).zero(),
                LLVMIntNE => return b.icmp(LLVMIntUGT, b.sub(bound, least), ty.const_int(high - low)),
                LLVMIntSLT | LLVMIntSLE | LLVMIntULT | LLVMIntULE => greatest,
                _ => least,
            };
            let may_wrap = !(is_exact && is_defined || pattern.is_confined() && pattern.varying_bits() < 31);
            let in_order = may_wrap.then(|| b.icmp(if is_signed { LLVMIntSLE } else { LLVMIntULE }, least, greatest));
            self.all_of(in_order.into_iter().chain([b.icmp(predicate, decisive, bound)]))
        };
        let rows = self.rows(&self.shapes[moving]).max(self.rows(&self.shapes[fixed]));
        is_plain.then(|| self.all_of((0..rows).map(row)))
    }
}
