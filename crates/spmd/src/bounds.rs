//! Follows the bounds of ids and counters through an item function's arithmetic.
//!
//! Where the grid's size and the arguments are known, that shows that indices cannot wrap, even unsigned ones, and decides
//! tests such as `id < n`. LLVM's own passes look back only a few operations, or else narrow the arithmetic and so hide its
//! patterns.

use llvm::IntPredicate::*;
use llvm::Opcode::*;
use llvm::{Builder, Function, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::range::Range;
use crate::primitive::Primitive;

/// How many operations are looked through, where they are not met in order.
const DEPTH: u32 = 32;

/// The first and the last value of a counter that goes from one constant to another in up to `most_turns`.
pub fn counter(phi: Value, most_turns: u32) -> Option<[i64; 2]> {
    let mut incoming = phi.incoming();
    incoming.sort_by_key(|(value, _)| !value.is_constant());
    let [(start, _), (next, latch)] = incoming[..] else { return None };
    let branch = latch.terminator().filter(|it| it.is(LLVMBr) && next.is(LLVMAdd) && next.operand(0) == phi)?;
    let test = branch.condition().filter(|it| it.is(LLVMICmp) && [phi, next].contains(&it.operand(0)))?;
    let leaves = branch.successors().iter().position(|&to| to != phi.block())?;
    let (b, ty, first, step) = (Builder::before(branch), phi.ty(), start.as_int()?, next.operand(1).as_int()?);
    let (end, lead) = (test.operand(1).as_int()?, if test.operand(0) == next { step } else { 0 });
    let is_last = |&value: &i64| {
        let [tested, end] = [value.wrapping_add(lead), end].map(|it| ty.const_int(it));
        b.icmp(test.int_predicate(), tested, end).is_zero() == (leaves == 1)
    };
    // It has left by any turn that fails the test, and that is next to where it reaches the end.
    let near = end.checked_sub(first)?.checked_div(step)?.checked_sub(2)?.max(0);
    let turns = (near..near.saturating_add(5)).take_while(|&turn| turn < most_turns.into());
    turns.filter_map(|turn| first.checked_add(turn.checked_mul(step)?)).find(is_last).map(|last| [first, last])
}

#[derive(Default)]
pub struct Bounds(FxHashMap<Value, Range>);

impl Bounds {
    /// The least and the greatest that an integer can be, taken as signed, if those fit in 32 bits.
    pub fn of_word(&mut self, value: Value) -> Option<[i64; 2]> {
        self.of(value, DEPTH).filter(|it| it.fits(32)).map(|it| [it.least as i64, it.most as i64])
    }

    /// For an integer of up to 64 bits, taken as signed.
    fn of(&mut self, value: Value, depth: u32) -> Option<Range> {
        let bits = value.ty().int_bits().filter(|bits| (2..=64).contains(bits))?;
        if let Some(&known) = self.0.get(&value) {
            return Some(known);
        }
        let found = depth.checked_sub(1).and_then(|depth| self.exact(value, depth)).filter(|it| it.fits(bits));
        Some(*self.0.entry(value).or_insert(found.unwrap_or(Range::signed(bits))))
    }

    /// What an operation would give if its result could not wrap.
    fn exact(&mut self, value: Value, depth: u32) -> Option<Range> {
        if let Some(constant) = value.as_int() {
            return Some(Range::only(constant));
        }
        let mut operand = |position: u32| self.of(value.operand(position), depth);
        let unsigned = |range: Range| Some(range.unsigned(value.operand(0).ty().int_bits()?));
        let is_shift = || {
            value.operand(1).as_int().is_some_and(|by| (0..32).contains(&by) && Some(by as u32) < value.ty().int_bits())
        };
        let positive = |range: Range| Some(range).filter(|it| it.least > 0);
        Some(match value.opcode()? {
            LLVMAdd => operand(0)?.combine(operand(1)?, |a, b| a + b),
            LLVMOr if value.is_disjoint() => operand(0)?.combine(operand(1)?, |a, b| a + b),
            LLVMSub => operand(0)?.combine(operand(1)?, |a, b| a - b),
            LLVMMul => operand(0)?.combine(operand(1)?, |a, b| a * b),
            LLVMShl if is_shift() => operand(0)?.combine(operand(1)?, |a, b| a << b),
            LLVMAShr if is_shift() => operand(0)?.combine(operand(1)?, |a, b| a >> b),
            LLVMLShr if is_shift() => unsigned(operand(0)?)?.combine(operand(1)?, |a, b| a >> b),
            LLVMAnd => Range { least: 0, most: unsigned(operand(0)?)?.most.min(unsigned(operand(1)?)?.most) },
            LLVMSDiv => operand(0)?.combine(positive(operand(1)?)?, |a, b| a / b),
            LLVMUDiv => unsigned(operand(0)?)?.combine(positive(operand(1)?)?, |a, b| a / b),
            LLVMURem => Range { least: 0, most: positive(operand(1)?)?.most - 1 },
            LLVMSRem if operand(0)?.least >= 0 => Range { least: 0, most: positive(operand(1)?)?.most - 1 },
            LLVMSExt | LLVMTrunc => operand(0)?,
            LLVMZExt => unsigned(operand(0)?)?,
            LLVMSelect => operand(1)?.hull(operand(2)?),
            LLVMPHI => match counter(value, u32::MAX) {
                Some([first, last]) => Range::only(first).hull(Range::only(last)),
                None => self.rising_counter(value, depth)?,
            },
            LLVMCall => match value.callee()?.intrinsic_name().as_deref() {
                Some("llvm.smin") => operand(0)?.combine(operand(1)?, i128::min),
                Some("llvm.smax") => operand(0)?.combine(operand(1)?, i128::max),
                Some("llvm.umin") => unsigned(operand(0)?)?.combine(unsigned(operand(1)?)?, i128::min),
                _ => Range { least: 0, most: i128::from(Primitive::limit(value.callee()?)?) - 1 },
            },
            _ => return None,
        })
    }

    /// For a counter that goes round again only while it is below some end, as in `for (i = id; i < 64; i += 16)`.
    fn rising_counter(&mut self, phi: Value, depth: u32) -> Option<Range> {
        let is_step = |next: Value| next.is(LLVMAdd) && next.operand(0) == phi;
        let mut incoming = phi.incoming();
        incoming.sort_by_key(|&(value, _)| is_step(value));
        let [(start, _), (next, latch)] = incoming[..] else { return None };
        let branch = latch.terminator().filter(|it| it.is(LLVMBr) && is_step(next))?;
        let test = branch.condition().filter(|it| it.is(LLVMICmp) && [phi, next].contains(&it.operand(0)))?;
        let stays_if_true = matches!(branch.successors()[..], [again, out] if again == phi.block() && out != again);
        let bits = phi.ty().int_bits()?;
        // Whatever these take from the counter must find it unbounded.
        self.0.insert(phi, Range::signed(bits));
        let parts = [start, next.operand(1), test.operand(1)].map(|it| self.of(it, depth));
        self.0.remove(&phi);
        let [Some(start), Some(step), Some(end)] = parts else { return None };
        let is_unsigned = test.int_predicate() == LLVMIntULT && start.least >= 0 && end.least >= 0;
        let lead = if test.operand(0) == phi { step.most } else { 0 };
        let most = start.most.max(end.most - 1 + lead);
        let is_sure = stays_if_true && (is_unsigned || test.int_predicate() == LLVMIntSLT) && step.least >= 0;
        (is_sure && most + step.most <= Range::signed(bits).most).then_some(Range { least: start.least, most })
    }

    fn operands(&mut self, instruction: Value) -> Option<[Range; 2]> {
        Some([self.of(instruction.operand(0), DEPTH)?, self.of(instruction.operand(1), DEPTH)?])
    }

    fn mark(&mut self, instruction: Value) -> Option<()> {
        let (opcode, bits) = (instruction.opcode()?, instruction.ty().int_bits()?);
        self.of(instruction, DEPTH)?;
        if opcode == LLVMZExt && self.of(instruction.operand(0), DEPTH)?.least >= 0 {
            instruction.set_non_negative();
        } else if matches!(opcode, LLVMAdd | LLVMSub | LLVMMul | LLVMShl) && self.exact(instruction, DEPTH)?.fits(bits)
        {
            instruction.set_no_signed_wrap();
        }
        Some(())
    }

    /// The outcome of a comparison, if it has only one.
    fn decide(&mut self, test: Value) -> Option<bool> {
        let ([a, b], predicate) = (self.operands(test)?, test.int_predicate());
        let is_below = |a: Range, b: Range| (a.most < b.least || a.least >= b.most).then_some(a.most < b.least);
        match predicate {
            LLVMIntEQ | LLVMIntNE => (a.most < b.least || b.most < a.least).then_some(predicate == LLVMIntNE),
            LLVMIntULT | LLVMIntULE | LLVMIntUGT | LLVMIntUGE if a.least < 0 || b.least < 0 => None,
            LLVMIntSLT | LLVMIntULT => is_below(a, b),
            LLVMIntSGT | LLVMIntUGT => is_below(b, a),
            LLVMIntSGE | LLVMIntUGE => is_below(a, b).map(|below| !below),
            LLVMIntSLE | LLVMIntULE => is_below(b, a).map(|above| !above),
        }
    }

    /// Something simpler that has the same value.
    fn simplified(&mut self, instruction: Value) -> Option<Value> {
        let (opcode, ty, word) = (instruction.opcode()?, instruction.ty(), Type::int(32));
        let unsigned = match opcode {
            LLVMICmp => return Some(Type::int(1).const_int(self.decide(instruction)?.into())),
            LLVMSDiv | LLVMUDiv => LLVMUDiv,
            LLVMSRem | LLVMURem => LLVMURem,
            _ => return None,
        };
        let ranges = self.operands(instruction).filter(|ranges| ranges.iter().all(|range| range.least >= 0))?;
        let narrow = if ty.int_bits() > Some(32) && ranges.iter().all(|range| range.fits(32)) { word } else { ty };
        (unsigned != opcode || narrow != ty).then(|| {
            let b = Builder::before(instruction);
            let [dividend, divisor] = [0, 1].map(|place| b.resize(instruction.operand(place), narrow, false));
            b.resize(b.binary(unsigned, dividend, divisor), ty, false)
        })
    }
}

/// Marks the arithmetic that cannot wrap as signed numbers.
pub fn mark_exact(item: Function) {
    let mut bounds = Bounds::default();
    item.instructions().into_iter().for_each(|instruction| _ = bounds.mark(instruction));
}

/// Decides the comparisons that go one way, and divides as unsigned what is never negative, in words if it fits.
pub fn simplify(item: Function) {
    let mut bounds = Bounds::default();
    let simpler = |instruction: Value| Some((instruction, bounds.simplified(instruction)?));
    let found: Vec<_> = item.instructions().into_iter().filter_map(simpler).collect();
    found.into_iter().for_each(|(instruction, simpler)| instruction.replace(simpler));
}
