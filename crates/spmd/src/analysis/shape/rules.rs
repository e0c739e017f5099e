//! The shape of a pure operation's result, from those of its operands.

use llvm::Opcode::{self, *};

use super::pattern::NEAR;
use super::{Guard, Pattern};
use crate::ir::{Extension, Func, Id, Inst, Op};

/// The result's pattern, and what must be tested at run time for it to hold. `lanes` is the length of one vector.
pub fn derive(func: &Func, id: Id, args: &[Option<&Pattern>], lanes: usize) -> Option<(Pattern, Guard)> {
    let inst = &func[id];
    let width = inst.ty.scalar_bits().unwrap_or(64);
    if inst.op == Op::Select {
        return select(args, width);
    }
    let args: Vec<&Pattern> = args.iter().copied().collect::<Option<_>>()?;
    let width_of = |arg: &Id| func[*arg].ty.scalar_bits().unwrap_or(64);
    // That of the operands, or for an address, of its index.
    let from = inst.args.get(usize::from(matches!(inst.op, Op::Index { .. }))).map_or(64, width_of);
    let integral = !inst.ty.is_float() && width <= 64 && from <= 64;
    if integral && let Some(pattern) = exact(inst, &args, from, width) {
        return Some((pattern, Guard::None));
    }
    if args.iter().all(|arg| arg.is_flat()) {
        let run = args.iter().find_map(|arg| arg.run);
        return Some((Pattern::new(vec![0], 0, run, width), Guard::None));
    }
    if !integral {
        return None;
    }
    let by_vector = args.iter().zip(&inst.args).map(|(arg, id)| arg.weakened_exactly(62, Some(lanes), width_of(id)));
    let by_vector: Vec<Pattern> = by_vector.collect();
    let by_vector: Vec<&Pattern> = by_vector.iter().collect();
    match exact(inst, &by_vector, from, width) {
        Some(pattern) => Some((pattern, Guard::None)),
        None if by_vector.iter().all(|arg| arg.is_flat()) => {
            Some((Pattern::new(vec![0], 0, Some(lanes), width), Guard::None))
        }
        // Then only a negative dividend fails the test.
        None if matches!(inst.op, Op::Binary(LLVMSDiv | LLVMSRem, _))
            && !shares_quotient(args[0], args[1])
            && shares_quotient(by_vector[0], args[1]) =>
        {
            guarded(inst, &by_vector, from, width)
        }
        None => guarded(inst, &args, from, width),
    }
}

fn exact(inst: &Inst, args: &[&Pattern], from: u32, width: u32) -> Option<Pattern> {
    if width == 1 {
        return compare(inst, args, from);
    }
    match (&inst.op, args) {
        (&Op::Binary(opcode, flags), &[a, b]) => {
            let mut result = binary(opcode, a, b, width)?;
            result.rising |= flags.no_unsigned_wrap && opcode != LLVMSub && a.rising && b.rising;
            result.exact |= flags.no_signed_wrap && stays_exact(opcode, a, b, width);
            Some(result)
        }
        (Op::Cast(LLVMTrunc | LLVMPtrToInt | LLVMIntToPtr), &[a]) if width <= from => Some(a.weakened(64, None, width))
            .map(|mut narrow| {
                narrow.rising = narrow.is_flat() || width == from && a.rising;
                narrow
            }),
        (&Op::Cast(cast @ (LLVMZExt | LLVMSExt)), &[a]) if from > 1 => extend(a, cast == LLVMSExt, from, width),
        (&Op::Index { scale, extension }, &[pointer, index]) if from == 64 || extension == Extension::Small => {
            address(pointer, index, scale)
        }
        (&Op::Index { scale, extension }, &[pointer, index]) if !index.is_flat() => {
            address(pointer, &extend(index, extension.is_signed(), from, 64)?, scale)
        }
        (&Op::Index { scale, .. }, &[pointer, index]) => address(pointer, index, scale),
        _ => None,
    }
}

/// For an index whose lanes are their offsets apart.
fn address(pointer: &Pattern, index: &Pattern, scale: i64) -> Option<Pattern> {
    let distances = index.is_within(NEAR).then(|| index.weakened(0, None, 64).scale(scale, 64))?;
    Some(pointer.add(&distances, 64).weakened(0, None, 64))
}

/// Whether an operation that overflows in no active lane leaves them exactly their offsets apart.
fn stays_exact(opcode: Opcode, a: &Pattern, b: &Pattern, width: u32) -> bool {
    let factor = match (opcode, a.as_constant(), b.as_constant()) {
        (LLVMAdd | LLVMSub, ..) => 1,
        (LLVMMul, Some(factor), _) | (LLVMMul, _, Some(factor)) => factor.saturating_abs(),
        (LLVMShl, _, Some(by @ 0..31)) => 1 << by,
        _ => return false,
    };
    let stays_small = |side: &Pattern| side.is_exact_word(width) && side.is_within((1 << 30) / factor.max(1) + 1);
    width == 32 && stays_small(a) && stays_small(b)
}

fn binary(opcode: Opcode, a: &Pattern, b: &Pattern, width: u32) -> Option<Pattern> {
    let power = b.as_constant().filter(|&b| b > 0 && b.count_ones() == 1).map(|b| i64::from(b.trailing_zeros()));
    match (opcode, a.as_constant(), b.as_constant()) {
        (LLVMAdd, ..) => Some(a.add(b, width)),
        (LLVMSub, ..) => Some(a.add(&b.scale(-1, width), width)),
        (LLVMXor, _, Some(-1)) => Some(a.scale(-1, width).add(b, width)),
        (LLVMMul, _, Some(factor)) => Some(a.scale(factor, width)),
        (LLVMMul, Some(factor), _) => Some(b.scale(factor, width)),
        (LLVMMul, ..) if a.is_flat() && b.is_flat() => Some(a.zip(b, a.zero_bits() + b.zero_bits(), width, |_, _| 0)),
        (LLVMShl, _, Some(by)) if (0..width.into()).contains(&by) => Some(a.scale(1 << by, width)),
        (LLVMLShr | LLVMAShr, _, Some(by)) if (0..width.into()).contains(&by) => {
            shift_right(a, by as u32, opcode == LLVMAShr, width)
        }
        (LLVMAnd | LLVMOr | LLVMXor, ..) => bitwise(opcode, a, b, width).or_else(|| below_offsets(opcode, a, b, width)),
        (LLVMUDiv, ..) if power.is_none() && shares_quotient(a, b) => Some(Pattern::new(vec![0], 0, a.run, width)),
        (LLVMURem, ..) if power.is_none() && shares_quotient(a, b) => Some(a.weakened(b.zero_bits(), None, width)),
        (LLVMUDiv, ..) => binary(LLVMLShr, a, &Pattern::constant(power?), width),
        (LLVMURem, ..) => binary(LLVMAnd, a, &Pattern::constant((1 << power?) - 1), width),
        _ => None,
    }
}

/// Whether no multiple of a constant can lie among a base's lanes, as none of 48 does among eight from a multiple of eight.
fn shares_quotient(dividend: &Pattern, divisor: &Pattern) -> bool {
    divisor.as_constant().is_some_and(|constant| constant > 0)
        && dividend.is_confined()
        && !dividend.is_flat()
        && dividend.varying_bits() <= divisor.zero_bits()
}

fn shift_right(a: &Pattern, by: u32, signed: bool, width: u32) -> Option<Pattern> {
    if a.is_known() {
        let unsigned = |lane: i64| ((lane as u64) << (64 - width) >> (64 - width + by)) as i64;
        return Some(a.map(64, width, |lane| if signed { lane >> by } else { unsigned(lane) }));
    }
    a.is_confined().then(|| a.map(a.bits().saturating_sub(by), width, |lane| lane >> by))
}

fn bitwise(opcode: Opcode, a: &Pattern, b: &Pattern, width: u32) -> Option<Pattern> {
    let apply = |a: i64, b: i64| match opcode {
        LLVMAnd => a & b,
        LLVMOr => a | b,
        _ => a ^ b,
    };
    let (bits, run) = (a.bits().min(b.bits()), a.run.or(b.run));
    let mask = b.as_constant().filter(|_| opcode == LLVMAnd);
    if bits == 64 || mask.is_some_and(|mask| mask >> bits == 0) {
        return Some(a.zip(b, 64, width, apply));
    }
    let (low_a, low_b) = (a.weakened(bits, run, width), b.weakened(bits, run, width));
    let bits = mask.map_or(bits, |mask| (mask >> bits << bits).trailing_zeros());
    (low_a.is_confined() && low_b.is_confined()).then(|| low_a.zip(&low_b, bits, width, apply))
}

/// A mask that only parts the bits below the lanes' distances from the rest, as rounding an address down does.
fn below_offsets(opcode: Opcode, a: &Pattern, mask: &Pattern, width: u32) -> Option<Pattern> {
    let (mask, shared) = (mask.as_constant()?, a.shared_low_bits().min(62));
    match (opcode, mask >> shared) {
        (LLVMAnd, 0) => Some(Pattern::new(vec![0], mask.trailing_zeros().min(62), a.run, width)),
        (LLVMAnd, -1) | (LLVMOr | LLVMXor, 0) => {
            let zeros = if opcode == LLVMAnd { mask.trailing_zeros().min(shared) } else { 0 };
            Some(a.offsets(zeros, width))
        }
        _ => None,
    }
}

fn extend(a: &Pattern, signed: bool, from: u32, width: u32) -> Option<Pattern> {
    if a.is_known() {
        return Some(a.map(64, width, |lane| if signed { lane } else { lane & ((1 << from) - 1) }));
    }
    let keeps_pattern = if signed { a.is_exact_word(from) && width == 64 } else { a.rising && a.span().0 == 0 };
    (a.is_confined() || keeps_pattern).then(|| {
        let mut wide = a.weakened(64, None, width);
        // Negative lanes may come before positive ones, which are less as unsigned numbers.
        wide.rising = a.span().0 == 0 && (a.is_confined() || !signed);
        wide.exact |= width == 32;
        wide
    })
}

/// A comparison is the same for a whole run when the bits that differ between lanes cannot decide it.
fn compare(inst: &Inst, args: &[&Pattern], width: u32) -> Option<Pattern> {
    use llvm::IntPredicate::*;
    let (&Op::ICmp(predicate), &[a, b]) = (&inst.op, args) else { return None };
    let (run, are_exact) = (a.run.or(b.run), a.is_exact_word(width) && b.is_exact_word(width));
    let (a, b) = (a.weakened(62, run, width), b.weakened(62, run, width));
    let confined = |side: &Pattern| side.is_confined() && side.varying_bits() < width;
    let parallel = a.add(&b.scale(-1, width), width).is_flat();
    // `a < b` with `b` on a boundary that the lanes of `a` do not straddle; `a > b` is `!(a < b + 1)`.
    let on_boundary = |lanes: &Pattern, bound: &Pattern, plus: i64| {
        bound.is_flat() && bound.add(&Pattern::constant(plus), width).zero_bits() >= lanes.varying_bits()
    };
    let decided = match predicate {
        LLVMIntEQ | LLVMIntNE => parallel,
        LLVMIntSLT | LLVMIntSLE | LLVMIntSGT | LLVMIntSGE if parallel && are_exact => true,
        _ if !confined(&a) || !confined(&b) => false,
        LLVMIntULT | LLVMIntSLT | LLVMIntUGE | LLVMIntSGE => {
            parallel || on_boundary(&a, &b, 0) || on_boundary(&b, &a, 1)
        }
        _ => parallel || on_boundary(&a, &b, 1) || on_boundary(&b, &a, 0),
    };
    decided.then(|| Pattern::new(vec![0], 0, run, 1))
}

fn select(args: &[Option<&Pattern>], width: u32) -> Option<(Pattern, Guard)> {
    if let Some(condition) = args[0].filter(|condition| condition.is_flat()) {
        let chosen = args[1]?.meet(args[2]?, width)?;
        let by_run = chosen.weakened_exactly(if condition.run.is_some() { 0 } else { 64 }, condition.run, width);
        return Some((by_run, Guard::None));
    }
    // A border that is clamped, wrapped or mirrored: most vectors take the rising side as a whole.
    let side = [1, 2].into_iter().find(|&side| args[side].is_some_and(rises))?;
    Some((args[side]?.clone(), Guard::Side(side)))
}

fn rises(pattern: &Pattern) -> bool {
    pattern.offset(1) > 0 && pattern.is_within(NEAR)
}

fn is_bound(intrinsic: &str) -> bool {
    matches!(intrinsic, "smin" | "smax" | "umin" | "umax")
}

/// Results that keep a pattern unless a vector straddles a limit, a wrap or a multiple of a divisor.
fn guarded(inst: &Inst, args: &[&Pattern], from: u32, width: u32) -> Option<(Pattern, Guard)> {
    if let (&Op::Index { scale, extension }, &[pointer, index]) = (&inst.op, args) {
        let guard = Guard::InOrder { signed: extension.is_signed() };
        return Some((address(pointer, index, scale).filter(|_| !index.is_known())?, guard));
    }
    if let (Op::Intrinsic(name, _), &[a, b]) = (&inst.op, args)
        && is_bound(name)
        // A row that spans its group always reaches the clamp, but often only with lanes that are inactive.
        && (!a.is_flat() && !b.is_flat() || [a, b].iter().any(|side| side.is_known() && rises(side)))
    {
        let side = [a, b].into_iter().position(rises)?;
        return Some((args[side].clone(), Guard::Side(side)));
    }
    let moving = args.iter().position(|arg| !arg.is_flat())?;
    let (a, other) = (args[moving], args.get(1 - moving.min(1)));
    let (low, high) = a.span();
    if !a.is_within(NEAR.min(1 << (from.max(3) - 3))) || other.is_some_and(|other| !other.is_flat()) || width == 1 {
        return None;
    }
    let run = a.run.or(other.and_then(|other| other.run));
    let same = |bits: u32| {
        let mut result = a.weakened(bits, run, width);
        result.rising = false;
        result
    };
    // The test shows that no lane has wrapped as a signed number.
    let exactly = |mut result: Pattern, is_so: bool| {
        result.exact |= is_so && width == 32;
        result
    };
    let constant = other.and_then(|other| other.as_constant());
    // With a short period, the test would nearly always fail.
    let seldom = |period: Option<i64>| period.is_none_or(|period| period > 2 * (high - low));
    let (slides, steps) = (|signed| Guard::Slides { moving, signed }, |signed| Guard::Steps { signed });
    let flat = Pattern::new(vec![0], 0, run, width);
    Some(match &inst.op {
        &Op::Cast(cast @ (LLVMZExt | LLVMSExt)) => (exactly(same(from - 1), true), slides(cast == LLVMSExt)),
        Op::Intrinsic(name, _) if &**name == "abs" => (same(0), slides(true)),
        Op::Intrinsic(name, _) if is_bound(name) => {
            (exactly(same(0), name.starts_with('s')), slides(name.starts_with('s')))
        }
        &Op::Binary(LLVMAnd, _) if seldom(constant) => (same(0), Guard::LowMask { moving }),
        &Op::Binary(LLVMXor | LLVMOr, _) if constant.is_none() && a.is_confined() && a.varying_bits() < width => {
            (same(a.varying_bits()), Guard::Clear { other: 1 - moving, bits: a.varying_bits() })
        }
        &Op::Binary(opcode, _) if moving == 0 => match opcode {
            LLVMURem | LLVMSRem if seldom(constant) => {
                (exactly(same(0), opcode == LLVMSRem), slides(opcode == LLVMSRem))
            }
            LLVMUDiv | LLVMSDiv if seldom(constant) => (flat, steps(opcode == LLVMSDiv)),
            LLVMLShr | LLVMAShr if seldom(constant.map(|by| 1 << by.clamp(0, 62))) => (flat, steps(opcode == LLVMAShr)),
            _ => return None,
        },
        _ => return None,
    })
}
