//! The instructions of x86-64 that LLVM would not choose by itself, and the short sequences that are built on them.

use artifact::target::CpuLevel;
use llvm::{Builder, IntPredicate, Opcode, RealPredicate, Type, Value};

/// The operand by which an instruction of AVX-512 rounds as the [mode](super::float_mode) says.
const CURRENT_ROUNDING: i64 = 4;

pub fn scale(b: &Builder, x: Value, power: Value) -> Value {
    let lanes = x.ty().lanes().unwrap_or(1);
    let (name, most) = if x.ty().scalar() == Type::double() { ("pd", 8) } else { ("ps", 16) };
    if lanes > most {
        let half = |vector: Value, first: u32| b.shuffle(vector, vector, (first..first + lanes / 2).map(Some));
        let [low, high] = [0, lanes / 2].map(|first| scale(b, half(x, first), half(power, first)));
        return b.shuffle(low, high, (0..lanes).map(Some));
    }
    let [x, power] = [x, power].map(|it| b.shuffle(it, it.ty().zero(), (0..most).map(|lane| Some(lane.min(lanes)))));
    let operands = [x, power, x.ty().zero(), Type::int(most).const_int(-1), Type::int(32).const_int(CURRENT_ROUNDING)];
    let scaled = b.intrinsic(&format!("llvm.x86.avx512.mask.scalef.{name}.512"), &[], &operands);
    b.shuffle(scaled, scaled, (0..lanes).map(Some))
}

/// The instruction is right for all but NaN and numbers that are too great, and its mask keeps other values for those.
pub fn saturate_to_words(b: &Builder, x: Value) -> Value {
    /// For `vfixupimmps`: NaN becomes zero.
    const NANS_ARE_ZERO: i64 = 0x88;
    let (words, word, all_lanes) = (x.ty().with_scalar(Type::int(32)), Type::int(32), Type::int(16).const_int(-1));
    let (greatest, rounding) =
        (b.reinterpret(words.const_int(i32::MAX.into()), x.ty()), word.const_int(CURRENT_ROUNDING));
    let operands = [greatest, x, words.const_int(NANS_ARE_ZERO), word.zero(), all_lanes, rounding];
    let others = b.reinterpret(b.intrinsic("llvm.x86.avx512.mask.fixupimm.ps.512", &[], &operands), words);
    let fits = b.fcmp(RealPredicate::LLVMRealOLT, x, x.ty().const_float(2f64.powi(31)));
    let converted = b.intrinsic("llvm.x86.avx512.mask.cvttps2dq.512", &[], &[x, words.zero(), all_lanes, rounding]);
    b.select(fits, converted, others)
}

/// One step of Newton's iteration on an estimate, and a correction by the exact residual, round as the instruction does
/// (Markstein, *IA-64 and Elementary Functions*).
pub fn root_by_products(b: &Builder, x: Value) -> Value {
    /// For `vfixupimmps`: zeros and positive infinity are their own roots.
    const OWN_ROOTS: i64 = 0x0010_0100;
    let (ty, word, all_lanes) = (x.ty(), Type::int(32), Type::int(16).const_int(-1));
    let times = |x, y| b.binary(Opcode::LLVMFMul, x, y);
    let fma = |x, y, z| b.intrinsic("llvm.fma", &[ty], &[x, y, z]);
    let power = |exponent: i32| ty.const_float(2f64.powi(exponent));
    // The residual of a tiny number would underflow.
    let is_tiny = b.fcmp(RealPredicate::LLVMRealOLT, x, power(-100));
    let scaled = b.select(is_tiny, times(x, power(64)), x);
    let reciprocal = b.intrinsic("llvm.x86.avx512.rsqrt14.ps.512", &[], &[scaled, ty.zero(), all_lanes]);
    let (root, half) = (times(scaled, reciprocal), times(reciprocal, power(-1)));
    let error = fma(b.fneg(root), half, power(-1));
    let (root, half) = (fma(root, error, root), fma(half, error, half));
    let root = fma(fma(b.fneg(root), root, scaled), half, root);
    let root = b.select(is_tiny, times(root, power(-32)), root);
    let table = ty.with_scalar(word).const_int(OWN_ROOTS);
    let operands = [root, x, table, word.zero(), all_lanes, word.const_int(CURRENT_ROUNDING)];
    b.intrinsic("llvm.x86.avx512.mask.fixupimm.ps.512", &[], &operands)
}

/// Chooses among the lanes of a table, whose pieces of `length` lanes `pick` chooses within.
fn select_among(
    b: &Builder,
    pieces: &[&[Value]],
    length: usize,
    indices: Value,
    pick: &dyn Fn(&[Value]) -> Value,
) -> Value {
    if let [only] = pieces {
        return pick(only);
    }
    let (low, high) = pieces.split_at(pieces.len().next_power_of_two() / 2);
    let (ty, bit) = (indices.ty(), (low.len() * length) as i64);
    let [low, high] = [low, high].map(|half| select_among(b, half, length, indices, pick));
    b.select(b.icmp(IntPredicate::LLVMIntEQ, b.and(indices, ty.const_int(bit)), ty.zero()), low, high)
}

pub fn select_words_of_avx2(b: &Builder, table: &[Value], indices: Value) -> Value {
    let pick = |one: &[Value]| b.intrinsic("llvm.x86.avx2.permd", &[], &[one[0], indices]);
    select_among(b, &table.chunks(1).collect::<Vec<_>>(), 8, indices, &pick)
}

fn select_in_pairs(b: &Builder, instruction: &str, table: &[Value], indices: Value) -> Value {
    let pick = |pair: &[Value]| b.intrinsic(instruction, &[], &[pair[0], indices, pair[pair.len() - 1]]);
    let length = 2 * indices.ty().lanes().unwrap_or(1) as usize;
    select_among(b, &table.chunks(2).collect::<Vec<_>>(), length, indices, &pick)
}

pub fn select_words(b: &Builder, table: &[Value], indices: Value) -> Value {
    select_in_pairs(b, "llvm.x86.avx512.vpermi2var.d.512", table, indices)
}

pub fn select_bytes(b: &Builder, table: &[Value], indices: Value) -> Value {
    select_in_pairs(b, "llvm.x86.avx512.vpermi2var.qi.512", table, indices)
}

/// The intrinsic that permutes at least so many integers of a type by a vector of indices, and how many it takes.
pub fn permute(level: CpuLevel, element: Type, count: u32) -> Option<(&'static str, u32)> {
    let instructions = [
        (CpuLevel::Avx2, 8, 16, "llvm.x86.ssse3.pshuf.b.128"),
        (CpuLevel::Avx2, 32, 8, "llvm.x86.avx2.permd"),
        (CpuLevel::Avx512, 16, 16, "llvm.x86.avx512.permvar.hi.256"),
        (CpuLevel::Avx512, 32, 16, "llvm.x86.avx512.permvar.si.512"),
        (CpuLevel::Avx512, 64, 8, "llvm.x86.avx512.permvar.di.512"),
    ];
    let fits = |&(least, bits, lanes, _): &_| level >= least && element == Type::int(bits) && count <= lanes;
    instructions.into_iter().find(fits).map(|(_, _, lanes, name)| (name, lanes))
}
