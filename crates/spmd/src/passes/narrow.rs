//! Arithmetic on bytes is done in 16 bits where its results fit, so that a register holds twice the lanes.
//!
//! C widens bytes to `int`. The range of each such word follows from those of its operands. Where a sum as a whole may
//! not fit, its small terms are still added up narrow, and widened once.

use llvm::Opcode::*;
use llvm::Type;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dot::{allow_wrapping, sums_of};
use crate::analysis::range::Range;
use crate::ir::tree::Tree;
use crate::ir::{Cursor, Flags, Func, Id, Op};

const SIGNED: Range = Range::signed(16);
const UNSIGNED: Range = Range { least: 0, most: 0xffff };

fn operand_range(func: &Func, id: Id, known: &FxHashMap<Id, Range>) -> Option<Range> {
    func.as_int(id).map(Range::only).filter(|it| it.is_within(SIGNED)).or_else(|| known.get(&id).copied())
}

/// Whether it compares words that would compare alike in 16 bits.
fn compares_halves(func: &Func, id: Id, known: &FxHashMap<Id, Range>) -> bool {
    let is_half = |&arg: &Id| {
        let is_at_hand = func[arg].block == func[id].block || func.as_int(arg).is_some();
        func[arg].ty == Type::int(32)
            && is_at_hand
            && operand_range(func, arg, known).is_some_and(|it| it.is_within(SIGNED))
    };
    matches!(func[id].op, Op::ICmp(_)) && func[id].args.iter().all(is_half)
}

/// The range of a word that 16-bit operations on its operands would give too.
fn range_of(func: &Func, id: Id, known: &FxHashMap<Id, Range>) -> Option<Range> {
    let inst = Some(&func[id]).filter(|inst| inst.ty == Type::int(32))?;
    let operand = |position: usize| operand_range(func, inst.args[position], known);
    let at_corners = |limits: Range, apply: fn(i128, i128) -> i128| {
        let [a, b] = [operand(0)?, operand(1)?];
        (a.is_within(limits) && b.is_within(limits)).then(|| a.combine(b, apply))
    };
    let any = Range { most: UNSIGNED.most, ..SIGNED };
    let shifts = || func.as_int(inst.args[1]).is_some_and(|by| (0..16).contains(&by));
    let range = match &inst.op {
        Op::Cast(LLVMZExt) if func[inst.args[0]].ty == Type::int(8) => Range::signed(8).unsigned(8),
        Op::Cast(LLVMSExt) if func[inst.args[0]].ty == Type::int(8) => Range::signed(8),
        Op::Cast(LLVMZExt) if func[inst.args[0]].ty == Type::int(1) => Range { least: 0, most: 1 },
        Op::Select => operand(1)?.hull(operand(2)?),
        Op::Binary(LLVMAnd | LLVMOr | LLVMXor, _) => {
            let both = Some(operand(0)?.hull(operand(1)?)).filter(|it| it.is_within(UNSIGNED))?;
            Range { least: 0, most: (2 << both.most.max(1).ilog2()) - 1 }
        }
        Op::Binary(LLVMAdd, _) => at_corners(any, |a, b| a + b)?,
        Op::Binary(LLVMSub, _) => at_corners(any, |a, b| a - b)?,
        Op::Binary(LLVMMul, _) => at_corners(any, |a, b| a * b)?,
        Op::Binary(LLVMShl, _) if shifts() => at_corners(any, |a, b| a << b)?,
        Op::Binary(LLVMLShr, _) if shifts() => at_corners(UNSIGNED, |a, b| a >> b)?,
        Op::Binary(LLVMAShr, _) if shifts() => at_corners(SIGNED, |a, b| a >> b)?,
        Op::Intrinsic(name, _) => match &**name {
            "smin" => at_corners(SIGNED, i128::min)?,
            "smax" => at_corners(SIGNED, i128::max)?,
            "umin" => at_corners(UNSIGNED, i128::min)?,
            "umax" => at_corners(UNSIGNED, i128::max)?,
            "abs" => operand(0)
                .map(|it| Range { least: 0, most: it.most.max(-it.least) })
                .filter(|it| it.is_within(SIGNED))?,
            _ => return None,
        },
        _ => return None,
    };
    (range.is_within(SIGNED) || range.is_within(UNSIGNED)).then_some(range)
}

/// The operation of `id` in 16 bits.
fn narrowed(out: &mut Cursor, id: Id, narrow: &FxHashMap<Id, Id>) -> Id {
    let (inst, half) = (out.func[id].clone(), Type::int(16));
    let mut operand = |arg: Id| match out.func.as_int(arg).filter(|_| out.func[arg].ty == Type::int(32)) {
        Some(constant) => out.func.int(half, constant),
        None => narrow.get(&arg).copied().unwrap_or(arg),
    };
    let args: Vec<Id> = inst.args.iter().map(|&arg| operand(arg)).collect();
    let op = if let Op::Binary(opcode, _) = inst.op { Op::Binary(opcode, Flags::default()) } else { inst.op };
    out.push(op, if inst.ty == Type::int(32) { half } else { inst.ty }, &args)
}

pub fn narrow_arithmetic(func: &mut Func) {
    let (order, mut ranges) = (Tree::of(func).order, FxHashMap::default());
    // What crosses blocks stays a word, so that blocks may be rewritten in any order.
    let is_local = |id: Id, ranges: &FxHashMap<Id, Range>| {
        func[id].args.iter().all(|arg| !ranges.contains_key(arg) || func[*arg].block == func[id].block)
    };
    for &id in order.iter().flat_map(|&block| &func[block].insts) {
        let range = range_of(func, id, &ranges).filter(|_| is_local(id, &ranges));
        ranges.extend(range.map(|range| (id, range)));
    }
    if ranges.is_empty() {
        return;
    }

    // Each small term of a wide sum, with the term before it in their narrow sum.
    let (sums, mut earlier) = (sums_of(func), FxHashMap::default());
    let is_wide_addition = |&id: &Id| matches!(func[id].op, Op::Binary(LLVMAdd, _)) && !ranges.contains_key(&id);
    let terms: FxHashSet<Id> = func.placed().filter(is_wide_addition).flat_map(|id| func[id].args.clone()).collect();
    let mut open: FxHashMap<Id, (Id, i128)> = FxHashMap::default();
    for id in func.placed().filter(|id| terms.contains(id) && sums[*id] != *id) {
        let Some(&Range { least: 0.., most }) = ranges.get(&id) else { continue };
        let joined = open.get(&sums[id]).copied().filter(|(_, total)| total + most <= UNSIGNED.most);
        earlier.extend(joined.map(|(last, _)| (id, last)));
        open.insert(sums[id], (id, most + joined.map_or(0, |(_, total)| total)));
    }
    allow_wrapping(func, &sums, &earlier.keys().map(|&id| sums[id]).collect());

    let comparisons: FxHashSet<Id> = func.placed().filter(|&id| compares_halves(func, id, &ranges)).collect();
    let (passed_on, mut narrow): (FxHashSet<Id>, _) = (earlier.values().copied().collect(), FxHashMap::default());
    func.rewrite(|out, id| {
        if comparisons.contains(&id) {
            return Some(narrowed(out, id, &narrow));
        }
        let is_signed = ranges.get(&id)?.least < 0;
        let own = narrowed(out, id, &narrow);
        let total = earlier.get(&id).map_or(own, |last| out.binary(LLVMAdd, narrow[last], own));
        narrow.insert(id, total);
        Some(if passed_on.contains(&id) {
            out.func.int(Type::int(32), 0)
        } else {
            out.resize(total, Type::int(32), is_signed)
        })
    });
    func.sweep();
}
