//! Operations that LLVM lacks, or would do lane by lane, spelt in those that it does well.

use llvm::IntPredicate::*;
use llvm::Opcode::*;
use llvm::{Builder, Type, Value};

use super::division::splat_value;
use crate::ir::BitField;
use crate::primitive::{RECIPROCAL_ROOT, RECIPROCAL_ROOTS};

/// Vectors multiply only halves.
pub fn multiply_high(b: &Builder, x: Value, y: Value) -> Value {
    let ty = x.ty();
    if ty.lanes().is_none() {
        let [x, y] = [x, y].map(|factor| b.resize(factor, Type::int(128), false));
        return b.resize(b.lshr(b.mul(x, y), x.ty().const_int(64)), ty, false);
    }
    let (low, high) = (|it| b.and(it, ty.const_int(0xffff_ffff)), |it| b.lshr(it, ty.const_int(32)));
    let first = b.add(b.mul(high(x), low(y)), high(b.mul(low(x), low(y))));
    let second = b.add(b.mul(low(x), high(y)), low(first));
    b.add(b.add(b.mul(high(x), high(y)), high(first)), high(second))
}

/// [`Op::Dot`], in the form that LLVM makes one instruction of.
pub fn dot(b: &Builder, words: [Value; 2], fields: [BitField; 2]) -> Value {
    let lanes = words[0].ty().lanes().unwrap_or(1);
    let (halves, wide) = (Type::int(16).vector(2 * lanes), Type::int(32).vector(2 * lanes));
    let [left, right] = [0, 1].map(|side| {
        let BitField { shift, bits, signed } = fields[side];
        let at_top = b.shl(b.reinterpret(words[side], halves), halves.const_int((16 - shift - bits).into()));
        let field = b.binary(if signed { LLVMAShr } else { LLVMLShr }, at_top, halves.const_int((16 - bits).into()));
        b.resize(field, wide, true)
    });
    let products = b.mul(left, right);
    let [low, high] =
        [0, 1].map(|half| b.shuffle(products, wide.poison(), (0..lanes).map(|lane| Some(2 * lane + half))));
    b.reinterpret(b.add(low, high), words[0].ty())
}

/// Whether this is a rotation that is one shuffle. LLVM would move it up through a bitwise operation, to merge it with
/// an earlier one whose result is still needed, and so make two.
pub fn rotates_bytes(name: &str, args: &[Value]) -> bool {
    matches!(name, "fshl" | "fshr")
        && args[0] == args[1]
        && matches!(args[0].ty().scalar().int_bits(), Some(32 | 64))
        && args[2].is_constant()
        && splat_value(args[2]).is_some_and(|bits| bits % 8 == 0)
}

/// The same vector of words, at no cost, with no history that LLVM may use.
pub fn opaque(b: &Builder, value: Value) -> Value {
    let real =
        value.ty().with_scalar(if value.ty().scalar() == Type::int(64) { Type::double() } else { Type::float() });
    b.reinterpret(b.intrinsic("llvm.arithmetic.fence", &[real], &[b.reinterpret(value, real)]), value.ty())
}

/// For a processor with no such vector instruction. Each half becomes the mantissa of a double, and only their sum
/// rounds.
pub fn long_to_double(b: &Builder, value: Value, signed: bool) -> Value {
    let (ty, real) = (value.ty(), value.ty().with_scalar(Type::double()));
    let [low_unit, high_unit] = [2f64.powi(52), 2f64.powi(84)];
    let bias = if signed { 1 << 31 } else { 0 };
    let low = b.or(b.and(value, ty.const_int(0xffff_ffff)), ty.const_int(low_unit.to_bits() as i64));
    let high = b.xor(b.lshr(value, ty.const_int(32)), ty.const_int(high_unit.to_bits() as i64 | bias));
    let excess = real.const_float(high_unit + bias as f64 * 2f64.powi(32) + low_unit);
    b.fadd(b.fsub(b.reinterpret(high, real), excess), b.reinterpret(low, real))
}

/// Converts to the nearest integer of type `ty` towards zero, or for a NaN to zero. LLVM would go lane by lane.
fn saturated(b: &Builder, value: Value, ty: Type, signed: bool) -> Value {
    use llvm::RealPredicate::*;
    let (real, bits) = (value.ty(), ty.scalar().int_bits().unwrap_or(64));
    let end = 2f64.powi((bits - u32::from(signed)) as i32);
    let least = real.const_float(if signed { -end } else { 0.0 });
    let raised = b.select(b.fcmp(LLVMRealOGT, value, least), value, least);
    let converted = b.cast(if signed { LLVMFPToSI } else { LLVMFPToUI }, raised, ty);
    let converted = if signed { b.select(b.fcmp(LLVMRealORD, value, value), converted, ty.zero()) } else { converted };
    let greatest = b.lshr(ty.const_int(-1), ty.const_int(signed.into()));
    b.select(b.fcmp(LLVMRealOGE, value, real.const_float(end)), greatest, converted)
}

/// Calls an intrinsic that works lane by lane, for a result of type `ty`.
pub fn call_by_lane(b: &Builder, name: &str, ty: Type, args: &[Value]) -> Value {
    let order = [("smin", LLVMIntSLT), ("smax", LLVMIntSGT), ("umin", LLVMIntULT), ("umax", LLVMIntUGT)];
    // Folding keeps the lanes of a shuffle known.
    if let Some((_, predicate)) = order.into_iter().find(|(known, _)| *known == name)
        && args.iter().all(|arg| arg.is_constant())
    {
        return b.select(b.icmp(predicate, args[0], args[1]), args[0], args[1]);
    }
    if matches!(name, "fptosi.sat" | "fptoui.sat") && ty.lanes().is_some() && args[0].ty().scalar() != Type::half() {
        return saturated(b, args[0], ty, name == "fptosi.sat");
    }
    if name == RECIPROCAL_ROOT {
        let (lanes, bits) = (ty.lanes().unwrap_or(0), ty.scalar().scalar_bits().unwrap_or(0));
        return b.call_pure(&format!("{RECIPROCAL_ROOTS}{lanes}.{bits}"), ty, args);
    }
    let types: &[Type] = match name {
        "is.fpclass" => &[args[0].ty()],
        "ldexp" => &[ty, args[1].ty()],
        "fptosi.sat" | "fptoui.sat" | "scmp" | "ucmp" => &[ty, args[0].ty()],
        _ => &[ty],
    };
    b.intrinsic(&format!("llvm.{name}"), types, args)
}

/// Whether an intrinsic's second operand is a scalar constant even in its vector form.
pub fn takes_option(name: &str) -> bool {
    matches!(name, "abs" | "ctlz" | "cttz" | "is.fpclass")
}
