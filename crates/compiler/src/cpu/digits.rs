//! Delinearisation: finds the rows and planes of a grid that was launched flat.
//!
//! Many kernels take `id % w` and `id / w` for their coordinates. Once `w` is folded in, the id is a number in a mixed radix
//! whose digits are those coordinates. Each quotient and remainder is then a sum of digits, and no division is left.

use llvm::IntPredicate::*;
use llvm::Opcode::*;
use llvm::{Builder, Function, Module, Type, Value};
use rustc_hash::FxHashMap;
use spmd::Primitive;

/// The fewest items in a row, and rows in a plane, that are worth an axis. Shorter digits share one with the next.
const SHORTEST_AXES: [i128; 2] = [6, 4];
/// The most digits, each of which takes a pass over the kernel to find.
const MOST_DIGITS: usize = 8;
/// How many operations are looked through.
const DEPTH: u32 = 32;
/// A shift by fewer bits picks a lane or a field rather than a row.
const FEWEST_ROW_BITS: i64 = 4;

/// A constant plus a multiple of each digit.
#[derive(Clone, Copy, Default)]
struct Sum {
    factors: [i128; MOST_DIGITS],
    constant: i128,
}

impl Sum {
    fn zip(self, other: Self, apply: impl Fn(i128, i128) -> i128) -> Self {
        let factors = std::array::from_fn(|digit| apply(self.factors[digit], other.factors[digit]));
        Self { factors, constant: apply(self.constant, other.constant) }
    }

    fn map(self, apply: impl Fn(i128) -> i128) -> Self {
        self.zip(self, |term, _| apply(term))
    }

    /// The terms that are no multiples of `divisor`.
    fn leftover(self, divisor: i128) -> Self {
        let factors = self.factors.map(|factor| if factor % divisor == 0 { 0 } else { factor });
        Self { factors, constant: self.constant.rem_euclid(divisor) }
    }
}

struct Digits {
    /// What a unit of each digit adds to the id. Each divides the next.
    weights: Vec<i128>,
    items: i128,
    sums: FxHashMap<Value, Option<Sum>>,
    /// The weight of one more digit, which would remove another division.
    wanted: Option<i128>,
}

fn is_id(value: Value) -> bool {
    value.is(LLVMCall)
        && value.callee().and_then(Primitive::of) == Some(Primitive::NarrowGroupId)
        && value.operand(0).is_zero()
}

impl Digits {
    fn of(item: Function, items: u32) -> Self {
        let mut digits = Self { weights: vec![1], items: items.into(), sums: FxHashMap::default(), wanted: None };
        // Where digits cannot serve both, divisions go before shifts, which cost less.
        let mut instructions = item.instructions();
        instructions.sort_by_key(|it| !matches!(it.opcode(), Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem)));
        loop {
            instructions.iter().for_each(|&instruction| _ = digits.sum(instruction, DEPTH));
            let Some(weight) = digits.wanted.take().filter(|_| digits.weights.len() < MOST_DIGITS) else {
                return digits;
            };
            digits.weights.insert(digits.weights.partition_point(|&lower| lower < weight), weight);
            digits.sums.clear();
        }
    }

    /// How many values the digits from `first` up to `end` have together.
    fn radix(&self, first: usize, end: usize) -> i128 {
        (self.weights.get(end).unwrap_or(&self.items) - 1) / self.weights[first] + 1
    }

    /// The least and the most that it can be.
    fn bounds(&self, sum: Sum) -> [i128; 2] {
        let reaches = (0..self.weights.len()).map(|digit| sum.factors[digit] * (self.radix(digit, digit + 1) - 1));
        reaches.fold([sum.constant; 2], |[least, most], reach| [least + reach.min(0), most + reach.max(0)])
    }

    fn sum(&mut self, value: Value, depth: u32) -> Option<Sum> {
        if !self.sums.contains_key(&value) {
            let (bits, depth) = (value.ty().int_bits().filter(|bits| (32..=64).contains(bits))?, depth.checked_sub(1)?);
            let found = self.find(value, depth);
            let fits = |sum: &Sum| self.bounds(*sum).iter().all(|end| end.abs() < 1 << (bits - 1));
            self.sums.insert(value, found.filter(fits));
        }
        self.sums[&value]
    }

    fn find(&mut self, value: Value, depth: u32) -> Option<Sum> {
        if let Some(constant) = value.as_int() {
            return Some(Sum { constant: constant.into(), ..Sum::default() });
        } else if is_id(value) {
            let factors = std::array::from_fn(|digit| self.weights.get(digit).copied().unwrap_or(0));
            return Some(Sum { factors, constant: 0 });
        }
        let constant = || value.operand(1).as_int().map(i128::from);
        let power = || constant().filter(|by| (0..31).contains(by)).map(|by| 1 << by);
        let first =
            value.opcode().filter(|_| value.operand_count() > 0).and_then(|_| self.sum(value.operand(0), depth));
        match value.opcode()? {
            LLVMAdd => Some(first?.zip(self.sum(value.operand(1), depth)?, |a, b| a + b)),
            LLVMOr if value.is_disjoint() => Some(first?.zip(self.sum(value.operand(1), depth)?, |a, b| a + b)),
            LLVMSub => Some(first?.zip(self.sum(value.operand(1), depth)?, |a, b| a - b)),
            LLVMMul => first.zip(constant()).map(|(sum, factor)| sum.map(|term| term * factor)),
            LLVMShl => first.zip(power()).map(|(sum, factor)| sum.map(|term| term * factor)),
            LLVMTrunc | LLVMSExt | LLVMFreeze => first,
            LLVMZExt => first.filter(|&sum| self.bounds(sum)[0] >= 0),
            LLVMUDiv | LLVMSDiv => Some(self.divide(first?, constant()?)?[0]),
            LLVMLShr | LLVMAShr => Some(self.divide(first?, power()?)?[0]),
            LLVMURem | LLVMSRem => Some(self.divide(first?, constant()?)?[1]),
            // A run of ones takes a remainder, and rounds that down.
            LLVMAnd => {
                let mask = constant().filter(|&mask| mask != 0)?;
                let (unit, modulus) = (mask & -mask, mask + (mask & -mask));
                let low = match modulus {
                    0 => first?,
                    _ => self.divide(first.filter(|_| modulus.count_ones() == 1)?, modulus)?[1],
                };
                Some(self.divide(low, unit)?[0].map(|term| term * unit))
            }
            _ => None,
        }
    }

    /// The quotient and the remainder, if each term belongs to one of them.
    fn split(&self, dividend: Sum, divisor: i128) -> Option<[Sum; 2]> {
        let remainder = (divisor > 0 && self.bounds(dividend)[0] >= 0).then(|| dividend.leftover(divisor))?;
        let [least, most] = self.bounds(remainder);
        (least >= 0 && most < divisor).then(|| [dividend.zip(remainder, |all, rest| (all - rest) / divisor), remainder])
    }

    /// As [`Self::split`], but notes a digit that would have to be two.
    fn divide(&mut self, dividend: Sum, divisor: i128) -> Option<[Sum; 2]> {
        let parts = self.split(dividend, divisor);
        if parts.is_none() && self.wanted.is_none() && divisor > 0 && self.bounds(dividend)[0] >= 0 {
            let [least, most] = self.bounds(dividend.leftover(divisor));
            let cut = |digit: usize| {
                let factor = Some(dividend.factors[digit]).filter(|&it| it > 0 && it < divisor && divisor % it == 0)?;
                let (low, radix) = (divisor / factor, self.radix(digit, digit + 1));
                let is_even = digit + 1 == self.weights.len() || radix % low == 0;
                let is_enough = least >= 0 && most - factor * (radix - low) < divisor;
                (low < radix && is_even && is_enough).then(|| self.weights[digit] * low)
            };
            self.wanted = (0..self.weights.len()).find_map(cut);
        }
        parts
    }

    /// The same test on the leading digits alone, where `id < n` ends with a row or a plane.
    fn coarser_test(&self, test: Value) -> Option<(llvm::IntPredicate, Sum, i128)> {
        let (left, limit) = ((*self.sums.get(&test.operand(0))?)?, i128::from(test.operand(1).as_int()?));
        let (predicate, end) = match test.int_predicate() {
            LLVMIntSLT | LLVMIntULT => (LLVMIntULT, limit),
            LLVMIntSLE | LLVMIntULE => (LLVMIntULT, limit + 1),
            LLVMIntSGE | LLVMIntUGE => (LLVMIntUGE, limit),
            LLVMIntSGT | LLVMIntUGT => (LLVMIntUGE, limit + 1),
            LLVMIntEQ | LLVMIntNE => return None,
        };
        let mut units = self.weights[1..].iter().rev().filter(|&unit| end > 0 && end % unit == 0);
        units.find_map(|&unit| Some((predicate, self.split(left, unit)?[0], end / unit)))
    }

    /// The first digit of each axis, and then the number of digits.
    fn axes(&self) -> Vec<usize> {
        let mut starts = vec![0];
        for shortest in SHORTEST_AXES {
            let first = starts[starts.len() - 1];
            starts.extend((first + 1..self.weights.len()).find(|&end| self.radix(first, end) >= shortest));
        }
        starts.push(self.weights.len());
        starts
    }

    /// Computes a sum from the id along each axis. Digits that stand side by side in it, as in the id, are taken together.
    fn write(&self, b: &Builder, sum: Sum, ty: Type, ids: &[Value]) -> Value {
        let (word, mut total) = (|value: i128| Type::int(32).const_int(value as i64), ty.zero());
        for (axis, &id) in self.axes().windows(2).zip(ids).rev() {
            let digits = Vec::from_iter(axis[0]..axis[1]);
            let follows = |&low: &usize, &high: &usize| sum.factors[high] == sum.factors[low] * self.radix(low, high);
            for run in digits.chunk_by(follows).filter(|run| sum.factors[run[0]] != 0) {
                let (first, end) = (run[0], run[0] + run.len());
                let above = b.udiv(id, word(self.radix(axis[0], first)));
                let part = if end == axis[1] { above } else { b.urem(above, word(self.radix(first, end))) };
                total = b.add(total, b.mul(b.resize(part, ty, false), ty.const_int(sum.factors[first] as i64)));
            }
        }
        b.add(total, ty.const_int(sum.constant as i64))
    }
}

/// For a normalised item function whose groups are single items along x. Gives it rows along y, and perhaps planes along z,
/// if it divides its id. Returns the size of that grid, whose last row or plane may reach past the `items`.
pub fn delinearise(module: &Module, item: Function, items: u32) -> [u32; 3] {
    let (digits, instructions) = (Digits::of(item, items), item.instructions());
    let sizes: Vec<u32> = digits.axes().windows(2).map(|axis| digits.radix(axis[0], axis[1]) as u32).collect();
    let start = Builder::at_start(item.blocks()[0]);
    let id = |(axis, &size): (i64, &u32)| {
        start.call(Primitive::NarrowGroupId.declare(module, Some(size.into())), &[Type::int(32).const_int(axis)])
    };
    let ids: Vec<Value> = (0..).zip(&sizes).map(id).collect();
    let rewritten = |old: Value| {
        let write = |sum: Sum, ty: Type| digits.write(&Builder::before(old), sum, ty, &ids);
        match old.opcode()? {
            LLVMICmp => {
                let ((predicate, sum, end), ty) = (digits.coarser_test(old)?, old.operand(0).ty());
                Some((old, Builder::before(old).icmp(predicate, write(sum, ty), ty.const_int(end as i64))))
            }
            // Indices stay as narrow as they were.
            LLVMSExt | LLVMZExt => None,
            _ => Some((old, write((*digits.sums.get(&old)?)?, old.ty()))),
        }
    };
    let changes: Vec<_> = instructions.into_iter().filter_map(rewritten).collect();
    changes.into_iter().for_each(|(old, new)| old.replace(new));
    std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1))
}

/// Whether a kernel may have rows once its arguments are folded in: it divides its global id, or a loop's counter that starts there.
pub fn is_likely(item: Function) -> bool {
    let mut work: Vec<Value> = item.instructions().into_iter().filter(|&it| is_id(it)).collect();
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(value) = work.pop() {
        for user in value.users().into_iter().filter(|&user| seen.insert(user)) {
            match user.opcode() {
                Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem) => return true,
                Some(LLVMLShr | LLVMAShr) if user.operand(1).as_int() >= Some(FEWEST_ROW_BITS) => return true,
                Some(LLVMAdd | LLVMOr | LLVMMul | LLVMShl) if is_step_of_id(user, value) => work.push(user),
                Some(LLVMTrunc | LLVMSExt | LLVMZExt | LLVMPHI | LLVMFreeze) => work.push(user),
                _ => {}
            }
        }
    }
    false
}

/// Whether an operation scales the id by no more than a group's size, or adds to it. A hash multiplies by far more.
fn is_step_of_id(operation: Value, id: Value) -> bool {
    let is_modest = |factor: i64| (0..=artifact::MAX_GROUP_SIZE.into()).contains(&factor);
    !operation.is(LLVMMul) || operation.operand(0) == id && operation.operand(1).as_int().is_some_and(is_modest)
}
