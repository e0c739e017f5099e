//! The least and the greatest that an integer can be, as far as the clamps and masks just before it show.

use llvm::Opcode::*;

use crate::ir::{Func, Id, Op};

/// How many operations are looked through.
const DEPTH: u32 = 6;

/// Signed bounds. They take no promise against overflow on trust, so they hold in inactive lanes too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub least: i128,
    pub most: i128,
}

impl Range {
    pub fn of(func: &Func, id: Id) -> Self {
        within(func, id, DEPTH, &|_| None)
    }

    /// The same, where coordinates along each axis are below these ends.
    pub fn in_group(func: &Func, id: Id, ends: [u64; 3]) -> Self {
        within(func, id, DEPTH, &|axis| Some(Self { least: 0, most: i128::from(ends[axis]) - 1 }))
    }

    pub fn only(value: i64) -> Self {
        Self { least: value.into(), most: value.into() }
    }

    pub const fn signed(bits: u32) -> Self {
        Self { least: -1 << (bits - 1), most: (1 << (bits - 1)) - 1 }
    }

    pub fn is_within(self, limits: Self) -> bool {
        self.least >= limits.least && self.most <= limits.most
    }

    pub fn fits(self, bits: u32) -> bool {
        self.is_within(Self::signed(bits))
    }

    /// The least range that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    /// For an operation that is monotonic in each operand.
    pub fn combine(self, other: Self, apply: impl Fn(i128, i128) -> i128) -> Self {
        let corners = [self.least, self.most].map(|a| [other.least, other.most].map(|b| apply(a, b)));
        let corners = corners.as_flattened().iter().copied();
        Self { least: corners.clone().fold(i128::MAX, i128::min), most: corners.fold(i128::MIN, i128::max) }
    }

    /// The same bits, taken as unsigned.
    pub fn unsigned(self, bits: u32) -> Self {
        if self.least >= 0 { self } else { Self { least: 0, most: (1 << bits) - 1 } }
    }
}

fn within(func: &Func, id: Id, depth: u32, along: &dyn Fn(usize) -> Option<Range>) -> Range {
    let width = |id: Id| func[id].ty.int_bits().unwrap_or(64).min(64);
    let (inst, bits) = (&func[id], width(id));
    let operand = |position: usize| within(func, inst.args[position], depth - 1, along);
    let unsigned = |position: usize| operand(position).unsigned(width(inst.args[position]));
    let shift = || func.as_int(inst.args[1]).is_some_and(|by| (0..bits.into()).contains(&by));
    let is_long = |&arg: &Id| func[arg].ty.int_bits() > Some(64);
    let found = match &inst.op {
        &Op::Int(value) => Range::only(value),
        &Op::Axis(axis) if let Some(range) = along(axis) => range,
        _ if depth == 0 || inst.args.iter().any(is_long) => Range::signed(bits),
        Op::Cast(LLVMSExt | LLVMTrunc) => operand(0),
        Op::Cast(LLVMZExt) => unsigned(0),
        Op::Binary(LLVMAdd, _) => operand(0).combine(operand(1), |a, b| a + b),
        Op::Binary(LLVMSub, _) => operand(0).combine(operand(1), |a, b| a - b),
        Op::Binary(LLVMMul, _) => operand(0).combine(operand(1), |a, b| a * b),
        Op::Binary(LLVMShl, _) if shift() => operand(0).combine(operand(1), |a, b| a << b),
        Op::Binary(LLVMAShr, _) if shift() => operand(0).combine(operand(1), |a, b| a >> b),
        Op::Binary(LLVMLShr, _) if shift() => unsigned(0).combine(operand(1), |a, b| a >> b),
        Op::Binary(LLVMAnd, _) => Range { least: 0, most: unsigned(0).most.min(unsigned(1).most) },
        Op::Binary(LLVMOr | LLVMXor, _) => Range {
            least: 0,
            most: ((unsigned(0).most | unsigned(1).most) as u128 + 1).next_power_of_two() as i128 - 1,
        },
        Op::Binary(LLVMURem, _) if operand(1).least > 0 => Range { least: 0, most: operand(1).most - 1 },
        Op::Select => operand(1).hull(operand(2)),
        Op::Intrinsic(name, _) if &**name == "smin" => operand(0).combine(operand(1), i128::min),
        Op::Intrinsic(name, _) if &**name == "smax" => operand(0).combine(operand(1), i128::max),
        Op::Intrinsic(name, _) if &**name == "umin" => unsigned(0).combine(unsigned(1), i128::min),
        _ => Range::signed(bits),
    };
    if found.fits(bits) { found } else { Range::signed(bits) }
}
