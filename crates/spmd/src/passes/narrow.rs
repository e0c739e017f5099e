//! Arithmetic on bytes is done in 16 bits where its results fit, so that a register holds twice the lanes.
//!
//! C widens bytes to `int`. The range of each such word follows from those of its operands. Where a sum as a whole may
//! not fit, its small terms are still added up narrow, and widened once.

use std::ops::RangeInclusive;

use llvm::Opcode::*;
use llvm::Type;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dot::{allow_wrapping, sums_of};
use crate::ir::tree::Tree;
use crate::ir::{Cursor, Flags, Func, Id, Op};

type Range = RangeInclusive<i64>;

const SIGNED: Range = -0x8000..=0x7fff;
const UNSIGNED: Range = 0..=0xffff;

fn is_within(range: &Range, limits: &Range) -> bool {
    limits.contains(range.start()) && limits.contains(range.end())
}

/// The range of a word that 16-bit operations on its operands would give too.
fn range_of(func: &Func, id: Id, known: &FxHashMap<Id, Range>) -> Option<Range> {
    let inst = Some(&func[id]).filter(|inst| inst.ty == Type::int(32))?;
    let operand = |position: usize| {
        let arg = inst.args[position];
        func.as_int(arg).map(|it| it..=it).filter(|it| is_within(it, &SIGNED)).or_else(|| known.get(&arg).cloned())
    };
    let at_corners = |limits: Range, apply: fn(i64, i64) -> i64| {
        let [a, b] = [operand(0)?, operand(1)?];
        let results = [a.start(), a.end()].map(|&x| [b.start(), b.end()].map(|&y| apply(x, y)));
        let results = results.as_flattened().iter().copied();
        (is_within(&a, &limits) && is_within(&b, &limits)).then_some(results.clone().min()?..=results.max()?)
    };
    let any = *SIGNED.start()..=*UNSIGNED.end();
    let shifts = || func.as_int(inst.args[1]).is_some_and(|by| (0..16).contains(&by));
    let range = match &inst.op {
        Op::Cast(LLVMZExt) if func[inst.args[0]].ty == Type::int(8) => 0..=255,
        Op::Cast(LLVMSExt) if func[inst.args[0]].ty == Type::int(8) => -128..=127,
        Op::Binary(LLVMAdd, _) => at_corners(any, |a, b| a + b)?,
        Op::Binary(LLVMSub, _) => at_corners(any, |a, b| a - b)?,
        Op::Binary(LLVMMul, _) => at_corners(any, |a, b| a * b)?,
        Op::Binary(LLVMShl, _) if shifts() => at_corners(any, |a, b| a << b)?,
        Op::Binary(LLVMLShr, _) if shifts() => at_corners(UNSIGNED, |a, b| a >> b)?,
        Op::Binary(LLVMAShr, _) if shifts() => at_corners(SIGNED, |a, b| a >> b)?,
        Op::Intrinsic(name, _) => match &**name {
            "smin" => at_corners(SIGNED, i64::min)?,
            "smax" => at_corners(SIGNED, i64::max)?,
            "umin" => at_corners(UNSIGNED, i64::min)?,
            "umax" => at_corners(UNSIGNED, i64::max)?,
            "abs" => operand(0)
                .filter(|it| is_within(it, &(-0x7fff..=0x7fff)))
                .map(|it| 0..=it.end().abs().max(it.start().abs()))?,
            _ => return None,
        },
        _ => return None,
    };
    (is_within(&range, &SIGNED) || is_within(&range, &UNSIGNED)).then_some(range)
}

/// The operation of `id` in 16 bits.
fn narrowed(out: &mut Cursor, id: Id, narrow: &FxHashMap<Id, Id>) -> Id {
    let (inst, half) = (out.func[id].clone(), Type::int(16));
    let mut operand = |arg: Id| match out.func.as_int(arg).filter(|_| out.func[arg].ty == inst.ty) {
        Some(constant) => out.func.int(half, constant),
        None => narrow.get(&arg).copied().unwrap_or(arg),
    };
    let args: Vec<Id> = inst.args.iter().map(|&arg| operand(arg)).collect();
    let op = if let Op::Binary(opcode, _) = inst.op { Op::Binary(opcode, Flags::default()) } else { inst.op };
    out.push(op, half, &args)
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
    let mut open: FxHashMap<Id, (Id, i64)> = FxHashMap::default();
    for id in func.placed().filter(|id| terms.contains(id) && sums[*id] != *id) {
        let Some(&most) = ranges.get(&id).filter(|range| *range.start() >= 0).map(Range::end) else { continue };
        let joined = open.get(&sums[id]).copied().filter(|(_, total)| UNSIGNED.contains(&(total + most)));
        earlier.extend(joined.map(|(last, _)| (id, last)));
        open.insert(sums[id], (id, most + joined.map_or(0, |(_, total)| total)));
    }
    allow_wrapping(func, &sums, &earlier.keys().map(|&id| sums[id]).collect());

    let (passed_on, mut narrow): (FxHashSet<Id>, _) = (earlier.values().copied().collect(), FxHashMap::default());
    func.rewrite(|out, id| {
        let is_signed = *ranges.get(&id)?.start() < 0;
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
