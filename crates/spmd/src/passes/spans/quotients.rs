//! Follows the values that count up with the id, and makes their quotients float.

use llvm::IntPredicate::{LLVMIntSGE, LLVMIntSLT};
use llvm::Opcode::{self, *};
use llvm::Type;
use rustc_hash::FxHashMap;

use crate::ir::tree::Tree;
use crate::ir::{Args, Cursor, ENTRY, Flags, Func, Id, Op};
use crate::limits::{MOST_GROUP_ITEMS, MOST_GROUPS};
use crate::tuning::SHORTEST_SPAN;

/// A value that is its `start` plus the item's place in the span, as long as that place is past none of the `lasts`.
#[derive(Clone)]
struct Count {
    start: Id,
    lasts: Vec<Id>,
}

struct Walk<'a> {
    place: Id,
    lanes: i64,
    counts: FxHashMap<Id, Count>,
    /// The last places that the rewritten divisions allow.
    lasts: Vec<Id>,
    tests: &'a mut Vec<Id>,
    /// The results of the divisions that would have had no pattern, or only a guarded one.
    results: Vec<Id>,
    /// Whether something has a pattern only by the low bits of the id, which a span's start does not have.
    loses: bool,
}

pub fn divides(op: &Op) -> bool {
    matches!(op, Op::Binary(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem, _))
}

pub fn counting(out: &mut Cursor, start: Id, place: Id, flags: Flags) -> Id {
    let ty = out.func[start].ty;
    let place = out.resize(place, ty, false);
    out.push(Op::Binary(LLVMAdd, flags), ty, &[start, place])
}

/// `id` is `start + place`. Returns the length of the span, and the results that had no sure pattern before. Adds to `tests` that the
/// divisors are large enough to gain by.
pub fn hold_still(
    func: &mut Func,
    [id, start, place]: [Id; 3],
    lanes: usize,
    tests: &mut Vec<Id>,
) -> Option<(Id, Vec<Id>)> {
    let counts = FxHashMap::from_iter([(id, Count { start, lasts: Vec::new() })]);
    let mut walk =
        Walk { place, lanes: lanes as i64, counts, lasts: Vec::new(), tests, results: Vec::new(), loses: false };
    let mut replaced = FxHashMap::default();
    for block in Tree::of(func).order {
        for id in std::mem::take(&mut func[block].insts) {
            func[id].args.iter_mut().for_each(|arg| *arg = replaced.get(arg).copied().unwrap_or(*arg));
            match walk.instruction(&mut Cursor { origin: func[id].origin, func, block }, id) {
                Some(new) => _ = replaced.insert(id, new),
                None => func[block].insts.push(id),
            }
        }
    }
    func.substitute(&replaced);
    func.sweep();
    let (long, mut out) = (Type::int(64), func.at(ENTRY));
    let longest = out.func.int(long, (MOST_GROUPS * MOST_GROUP_ITEMS) as i64);
    let last = walk.lasts.iter().fold(longest, |least, &last| {
        let last = out.resize(last, long, false);
        out.push(Op::Intrinsic("umin".into(), Flags::default()), long, &[least, last])
    });
    (!walk.loses).then(|| (out.binary_const(LLVMAdd, last, 1), walk.results))
}

/// How far a value may grow before it wraps.
fn headroom(out: &mut Cursor, value: Id, signed: bool) -> Id {
    let ty = out.func[value].ty;
    let greatest = out.func.int(ty, if signed { i64::MAX >> (64 - ty.int_bits().unwrap_or(64)) } else { -1 });
    out.binary(LLVMSub, greatest, value)
}

impl Walk<'_> {
    fn instruction(&mut self, out: &mut Cursor, id: Id) -> Option<Id> {
        let (op, ty, args) = (out.func[id].op.clone(), out.func[id].ty, out.func[id].args.clone());
        let mut placed = (0..args.len()).filter(|&position| out.func[args[position]].block.is_some());
        let Some(moving) = placed.next() else {
            return op.is_pure().then(|| out.push(op, ty, &args));
        };
        let is_alone = placed.next().is_none() && matches!(ty.int_bits(), Some(32 | 64));
        let Count { start, mut lasts } = self.counts.get(&args[moving]).filter(|_| is_alone)?.clone();
        let at_start: Args = (0..args.len()).map(|it| if it == moving { start } else { args[it] }).collect();
        let is_long = |divisor: Id| out.func.as_int(divisor).is_none_or(|it| it >= SHORTEST_SPAN);
        let op = match (op, moving) {
            (Op::Binary(opcode @ LLVMAdd, _), _) | (Op::Binary(opcode @ LLVMSub, _), 0) => {
                Op::Binary(opcode, Flags::default())
            }
            (op @ Op::Cast(LLVMTrunc), _) => op,
            (op @ Op::Cast(cast @ (LLVMZExt | LLVMSExt)), _) => {
                lasts.push(headroom(out, start, cast == LLVMSExt));
                op
            }
            (op @ Op::Binary(opcode, _), 0) if divides(&op) && is_long(args[1]) => {
                self.lasts.extend(lasts);
                let result = self.divide(out, opcode, start, args[1]);
                self.results.extend(out.func.as_int(args[1]).is_none_or(|it| it % self.lanes != 0).then_some(result));
                return Some(result);
            }
            (op, _) => {
                self.loses |=
                    divides(&op) || matches!(op, Op::Binary(LLVMAnd | LLVMOr | LLVMXor | LLVMLShr | LLVMAShr, _));
                return None;
            }
        };
        self.counts.insert(id, Count { start: out.push(op, ty, &at_start), lasts });
        None
    }

    fn divide(&mut self, out: &mut Cursor, opcode: Opcode, start: Id, divisor: Id) -> Id {
        let (ty, signed) = (out.func[start].ty, matches!(opcode, LLVMSDiv | LLVMSRem));
        self.tests.push(out.compare_const(LLVMIntSGE, divisor, SHORTEST_SPAN));
        let remainder = out.binary(if signed { LLVMSRem } else { LLVMURem }, start, divisor);
        let mut greatest = out.binary_const(LLVMAdd, divisor, -1);
        if signed {
            // Remainders of negative numbers count up to zero.
            let (is_negative, zero) = (out.compare_const(LLVMIntSLT, start, 0), out.func.int(ty, 0));
            greatest = out.push(Op::Select, ty, &[is_negative, zero, greatest]);
        }
        for last in [out.binary(LLVMSub, greatest, remainder), headroom(out, start, signed)] {
            self.lasts.extend((!self.lasts.contains(&last)).then_some(last));
        }
        if matches!(opcode, LLVMUDiv | LLVMSDiv) {
            return out.binary(opcode, start, divisor);
        }
        let count = counting(out, remainder, self.place, Flags { no_unsigned_wrap: !signed, ..Flags::EXACT });
        self.counts.insert(count, Count { start: remainder, lasts: Vec::new() });
        count
    }
}
