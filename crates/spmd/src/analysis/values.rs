//! The few values that an integer can have, if it is made of choices between constants.

use std::collections::BTreeSet;

use llvm::Opcode::*;

use super::range::Range;
use crate::ir::{Func, Id, Op};

/// How many operations are looked through.
const DEPTH: u32 = 8;

/// `None` if there may be more than `most`.
pub fn possible_values(func: &Func, id: Id, most: usize) -> Option<BTreeSet<i64>> {
    within(func, id, most, DEPTH)
}

fn within(func: &Func, id: Id, most: usize, depth: u32) -> Option<BTreeSet<i64>> {
    let (inst, bits) = (&func[id], func[id].ty.int_bits().filter(|&bits| bits <= 64)?);
    let of = |&arg: &Id| within(func, arg, most, depth.checked_sub(1)?);
    let combined = |apply: fn(i64, i64) -> Option<i64>| -> Option<BTreeSet<i64>> {
        let (left, right) = (of(&inst.args[0])?, of(&inst.args[1])?);
        left.iter().flat_map(|&a| right.iter().map(move |&b| apply(a, b))).collect()
    };
    let either = |sides: &[Id]| sides.iter().try_fold(BTreeSet::new(), |all, side| Some(&all | &of(side)?));
    let found = match inst.op {
        Op::Binary(LLVMAdd, _) => combined(i64::checked_add),
        Op::Binary(LLVMSub, _) => combined(i64::checked_sub),
        Op::Binary(LLVMMul, _) => combined(i64::checked_mul),
        Op::Binary(LLVMShl, _) => combined(|a, b| a.checked_mul(2i64.checked_pow(b.try_into().ok()?)?)),
        Op::Binary(LLVMOr, _) => combined(|a, b| Some(a | b)),
        Op::Cast(LLVMSExt | LLVMTrunc) => of(&inst.args[0]),
        Op::Cast(LLVMZExt) => of(&inst.args[0]).filter(|values| values.first() >= Some(&0)),
        Op::Select => either(&inst.args[1..]),
        Op::Phi if inst.args.len() <= 2 => either(&inst.args),
        _ => None,
    };
    let is_sound = |values: &BTreeSet<i64>| values.len() <= most && values.iter().all(|&it| Range::only(it).fits(bits));
    found.filter(is_sound).or_else(|| {
        let range = Range::of(func, id);
        (range.most - range.least < most as i128).then(|| (range.least as i64..=range.most as i64).collect())
    })
}
