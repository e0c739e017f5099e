//! Logic, shifts and bit fields. PTX clamps the distance of a shift, where LLVM's result would be undefined.

use llvm::IntPredicate::*;
use llvm::{Type, Value};

use super::body::Body;
use super::scalar::{Scalar, word};
use super::syntax::{Instruction, Result};

const LOGICAL: &[&str] = &["pred", "b16", "b32", "b64"];
const SHIFTED: &[&str] = &["b16", "b32", "b64", "u16", "u32", "u64", "s16", "s32", "s64"];
const FIELDS: &[&str] = &["u32", "u64", "s32", "s64"];
const WHOLE: &[&str] = &["b32", "b64"];
const WORD: Scalar = Scalar::WORD;
/// For each mode of `prmt`, the selectors that its four choices stand for, the first lowest.
const PERMUTATIONS: [(&str, u64); 6] = [
    ("f4e", 0x6543_5432_4321_3210),
    ("b4e", 0x0123_7012_6701_5670),
    ("rc8", 0x3333_2222_1111_0000),
    ("ecl", 0x3333_3222_3211_3210),
    ("ecr", 0x3210_2210_1110_0000),
    ("rc16", 0x3232_1010_3232_1010),
];

pub fn lower(body: &Body, instruction: &mut Instruction) -> Result<bool> {
    let operation = instruction.operation.clone();
    let types = match operation.as_str() {
        "and" | "or" | "xor" | "not" | "cnot" => LOGICAL,
        "shl" | "shr" => SHIFTED,
        "bfe" | "bfind" => FIELDS,
        "popc" | "clz" | "brev" | "bfi" => WHOLE,
        "shf" | "prmt" | "lop3" | "bmsk" | "fns" => &["b32"],
        "szext" => &["u32", "s32"],
        _ => return Ok(false),
    };
    let scalar = Scalar::of(instruction, types)?;
    let leading_zeros = |a| body.resize(body.apply("llvm.ctlz", &[a, Type::int(1).zero()]), WORD.ty(), false);
    match operation.as_str() {
        "and" => body.compute(instruction, [scalar; 2], |[a, b]| body.and(a, b)),
        "or" => body.compute(instruction, [scalar; 2], |[a, b]| body.or(a, b)),
        "xor" => body.compute(instruction, [scalar; 2], |[a, b]| body.xor(a, b)),
        "not" => body.compute(instruction, [scalar], |[a]| body.not(a)),
        "cnot" => body.compute(instruction, [scalar], |[a]| body.icmp(LLVMIntEQ, a, a.ty().zero())),
        "shl" => body.compute(instruction, [scalar, WORD], |[a, by]| left(body, a, by)),
        "shr" => body.compute(instruction, [scalar, WORD], |[a, by]| right(body, a, by, scalar.is_signed)),
        "popc" => body.compute(instruction, [scalar], |a| body.apply("llvm.ctpop", &a)),
        "brev" => body.compute(instruction, [scalar], |a| body.apply("llvm.bitreverse", &a)),
        "clz" => body.compute(instruction, [scalar], |[a]| leading_zeros(a)),
        "bfind" => {
            let gives_distance = instruction.take("shiftamt");
            body.compute(instruction, [scalar], |[a]| {
                let size = if scalar.is_signed { body.xor(a, right(body, a, word(64), true)) } else { a };
                let zeros = leading_zeros(size);
                let found = if gives_distance { zeros } else { body.sub(word(i64::from(scalar.bits) - 1), zeros) };
                body.select(body.icmp(LLVMIntEQ, size, a.ty().zero()), word(-1), found)
            })
        }
        "bfe" => body.compute(instruction, [scalar, WORD, WORD], |[a, start, length]| {
            let [start, length] = [start, length].map(|it| body.and(it, word(255)));
            let (field, mask) = (right(body, a, start, scalar.is_signed), low_bits(body, a.ty(), length));
            let top = body.and(right(body, field, body.sub(length, word(1)), false), a.ty().const_int(1));
            let sign = if scalar.is_signed { body.sub(a.ty().zero(), top) } else { a.ty().zero() };
            let top_is_beyond = body.icmp(LLVMIntUGT, length, word(scalar.bits.into()));
            blend(body, mask, field, body.select(top_is_beyond, field, sign))
        }),
        "bfi" => body.compute(instruction, [scalar, scalar, WORD, WORD], |[field, into, start, length]| {
            let [start, length] = [start, length].map(|it| body.and(it, word(255)));
            blend(body, left(body, low_bits(body, into.ty(), length), start), left(body, field, start), into)
        }),
        "shf" => {
            let is_left = instruction.require(&["l", "r"])? == "l";
            let clamps = instruction.require(&["clamp", "wrap"])? == "clamp";
            body.compute(instruction, [WORD; 3], |[low, high, by]| {
                let shifted = body.apply(if is_left { "llvm.fshl" } else { "llvm.fshr" }, &[high, low, by]);
                let whole = if is_left { low } else { high };
                if clamps { body.select(body.icmp(LLVMIntUGE, by, word(32)), whole, shifted) } else { shifted }
            })
        }
        "bmsk" | "szext" => {
            let wraps = instruction.require(&["clamp", "wrap"])? == "wrap";
            let size = |bits| if wraps { body.and(bits, word(31)) } else { body.apply("llvm.umin", &[bits, word(32)]) };
            body.compute(instruction, [WORD; 2], |[a, length]| {
                let (mask, spare) = (low_bits(body, a.ty(), size(length)), body.sub(word(32), size(length)));
                match operation.as_str() {
                    "bmsk" => left(body, mask, size(a)),
                    _ => right(body, left(body, a, spare), spare, scalar.is_signed),
                }
            })
        }
        "fns" => body.compute(instruction, [WORD; 3], |[mask, start, count]| nth_set(body, mask, start, count)),
        "prmt" => {
            let mode = PERMUTATIONS.iter().find(|(name, _)| instruction.take(name));
            body.compute(instruction, [WORD; 3], |[low, high, choice]| {
                let by_mode = |&(_, table): &(&str, u64)| {
                    let place = body.resize(body.shl(body.and(choice, word(3)), word(4)), Type::int(64), false);
                    body.resize(body.lshr(place.ty().const_int(table as i64), place), WORD.ty(), false)
                };
                permute(body, low, high, mode.map_or(choice, by_mode))
            })
        }
        _ => body.compute(instruction, [WORD; 4], |[a, b, c, table]| {
            let entry = |at: i64| body.ashr(body.shl(table, word(31 - at)), word(31));
            let by_c = |at| blend(body, c, entry(at + 1), entry(at));
            let by_b = |at| blend(body, b, by_c(at + 2), by_c(at));
            blend(body, a, by_b(4), by_b(0))
        }),
    }?;
    Ok(true)
}

/// The bits of `ones` where `mask` is set, and of `zeros` elsewhere.
fn blend(body: &Body, mask: Value, ones: Value, zeros: Value) -> Value {
    body.or(body.and(mask, ones), body.and(body.not(mask), zeros))
}

/// The distance at the width of `value` and below it, and whether it had to be cut.
fn distance(body: &Body, value: Value, by: Value) -> (Value, Value) {
    let most = word(i64::from(value.ty().int_bits().unwrap_or(1)) - 1);
    (body.resize(body.apply("llvm.umin", &[by, most]), value.ty(), false), body.icmp(LLVMIntUGT, by, most))
}

fn left(body: &Body, value: Value, by: Value) -> Value {
    let (by, is_cut) = distance(body, value, by);
    body.select(is_cut, value.ty().zero(), body.shl(value, by))
}

fn right(body: &Body, value: Value, by: Value, is_signed: bool) -> Value {
    let (by, is_cut) = distance(body, value, by);
    if is_signed { body.ashr(value, by) } else { body.select(is_cut, value.ty().zero(), body.lshr(value, by)) }
}

fn low_bits(body: &Body, ty: Type, count: Value) -> Value {
    body.not(left(body, ty.const_int(-1), count))
}

/// Each selector's low three bits choose a byte, and its fourth spreads that byte's sign.
fn permute(body: &Body, low: Value, high: Value, selectors: Value) -> Value {
    (0..4).fold(word(0), |result, at| {
        let has = |bit: i64| body.icmp(LLVMIntNE, body.and(selectors, word(bit << (4 * at))), word(0));
        let place = body.shl(body.and(body.lshr(selectors, word(4 * at)), word(3)), word(3));
        let byte = body.resize(body.lshr(body.select(has(4), high, low), place), Type::int(8), false);
        let byte = body.select(has(8), body.ashr(byte, byte.ty().const_int(7)), byte);
        body.or(result, body.shl(body.resize(byte, result.ty(), false), word(8 * at)))
    })
}

/// The place of the `count`th set bit from `start` on, going down if that is negative; or -1.
fn nth_set(body: &Body, mask: Value, start: Value, count: Value) -> Value {
    let descends = body.icmp(LLVMIntSLT, count, word(0));
    let mirrored = |place| body.select(descends, body.sub(word(31), place), place);
    let mask = body.select(descends, body.apply("llvm.bitreverse", &[mask]), mask);
    let reach = body.select(body.icmp(LLVMIntEQ, count, word(0)), word(1), word(-1));
    let candidates = body.and(mask, left(body, reach, mirrored(start)));
    let wanted = body.apply("llvm.abs", &[count, Type::int(1).zero()]);
    let rest = (1..=32).fold(candidates, |rest, passed| {
        body.select(body.icmp(LLVMIntUGT, wanted, word(passed)), body.and(rest, body.sub(rest, word(1))), rest)
    });
    let place = mirrored(body.apply("llvm.cttz", &[rest, Type::int(1).zero()]));
    body.select(body.icmp(LLVMIntEQ, rest, word(0)), word(-1), place)
}
