//! `mov` and `cvt`.

use llvm::{Opcode, Type, Value};

use super::body::Body;
use super::floats::{Format, Limits, ROUNDINGS, Ties, flush, round_float};
use super::scalar::{STORED, Scalar, word};
use super::syntax::{Instruction, Operand, Result};

const CONVERTED: &[&str] = &["u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64", "f16", "f32", "f64"];

pub fn lower(body: &Body, instruction: &mut Instruction) -> Result<bool> {
    match instruction.operation.clone().as_str() {
        "mov" if instruction.choose(&["v2", "v4"]).is_some() => copy_vector(body, instruction),
        "mov" => copy(body, instruction),
        "cvt" if instruction.take("pack") => pack(body, instruction),
        "cvt" if instruction.has_any(&["bf16", "bf16x2", "f16x2", "tf32"]) => convert_short(body, instruction),
        "cvt" => convert(body, instruction),
        _ => return Ok(false),
    }?;
    Ok(true)
}

fn copy_vector(body: &Body, instruction: &mut Instruction) -> Result {
    let (scalar, [destination, source]) = (Scalar::of(instruction, STORED)?, instruction.operands()?);
    let values = body.read_all(&source, destination.members().len(), scalar)?;
    destination.members().iter().zip(values).try_for_each(|(member, value)| body.write(member, value))
}

/// A vector on either side holds the value's parts, lowest first.
fn copy(body: &Body, instruction: &mut Instruction) -> Result {
    let scalar = Scalar::of(instruction, &[STORED, &["pred"]].concat())?;
    let [destination, source] = instruction.operands()?;
    if !matches!(destination, Operand::Vector(_)) && !matches!(source, Operand::Vector(_)) {
        return body.write(&destination, body.read(&source, scalar)?);
    }
    let whole = Type::int(scalar.bits);
    let part_of = |side: &Operand| match side.members().len() as u32 {
        1 => Ok(scalar),
        count @ (2 | 4) if scalar.bits >= 8 * count => Ok(Scalar::bits(scalar.bits / count)),
        _ => Err("the value does not divide into that many parts"),
    };
    let place = |index: usize, part: Scalar| whole.const_int(index as i64 * i64::from(part.bits));
    let (mut value, from, to) = (whole.zero(), part_of(&source)?, part_of(&destination)?);
    for (index, member) in source.members().iter().enumerate() {
        let bits = body.reinterpret(body.read(member, from)?, Type::int(from.bits));
        value = body.or(value, body.shl(body.resize(bits, whole, false), place(index, from)));
    }
    let mut members = destination.members().iter().enumerate();
    members.try_for_each(|(index, member)| {
        body.write(member, body.resize(body.lshr(value, place(index, to)), Type::int(to.bits), false))
    })
}

fn convert(body: &Body, instruction: &mut Instruction) -> Result {
    let (to, from) = (Scalar::of(instruction, CONVERTED)?, Scalar::of(instruction, CONVERTED)?);
    let (limits, (destination, [source])) = (Limits::of(instruction), body.sources(instruction, [from])?);
    let mut value = flush(body, source, limits.flushes && from.bits == 32);
    if from.is_float {
        value = match instruction.choose(&["rni", "rzi", "rmi", "rpi"]) {
            Some("rni") => body.apply("llvm.rint", &[value]),
            Some("rzi") => body.apply("llvm.trunc", &[value]),
            Some("rmi") => body.apply("llvm.floor", &[value]),
            Some(_) => body.apply("llvm.ceil", &[value]),
            None => value,
        };
    }
    let result = if to.is_float {
        let rounded = to_float(body, value, from, to, instruction.choose(&ROUNDINGS).unwrap_or("rn"));
        Limits { flushes: limits.flushes && to.bits == 32, ..limits }.apply(body, rounded)
    } else if from.is_float {
        // The portable module's casts saturate at no fewer than 32 bits.
        let wide = Scalar { bits: to.bits.max(32), ..to };
        let cast = if to.is_signed { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
        clamp(body, body.intrinsic(cast, &[wide.ty(), value.ty()], &[value]), wide, to)
    } else if limits.saturates {
        clamp(body, value, from, to)
    } else {
        body.resize(value, to.ty(), from.is_signed)
    };
    body.write_extended(&destination, result, to.is_signed)
}

fn to_float(body: &Body, value: Value, from: Scalar, to: Scalar, rounding: &str) -> Value {
    let by_library = |suffix| {
        let name = ["half", "float", "double"][to.bits.ilog2() as usize - 4];
        body.built_in(&format!("convert_{name}_{suffix}"), from.mangled(), to.ty(), &[value])
    };
    match (rounding, from.is_float) {
        ("rz", _) => by_library("rtz"),
        ("rm", _) => by_library("rtn"),
        ("rp", _) => by_library("rtp"),
        _ if to.bits == 16 && from.bits == 64 => by_library("rte"),
        (_, false) => body.cast(if from.is_signed { Opcode::LLVMSIToFP } else { Opcode::LLVMUIToFP }, value, to.ty()),
        _ if to.bits < from.bits => body.cast(Opcode::LLVMFPTrunc, value, to.ty()),
        _ if to.bits > from.bits => body.cast(Opcode::LLVMFPExt, value, to.ty()),
        _ => value,
    }
}

/// Between `float` and the formats that LLVM's casts do not know. Of two sources, the first is the high half.
fn convert_short(body: &Body, instruction: &mut Instruction) -> Result {
    let to = instruction.require(&["f32", "bf16", "bf16x2", "f16x2", "tf32"])?;
    let from = Format::named(instruction.require(&[if to == "f32" { "bf16" } else { "f32" }])?);
    let (limits, rounding) = (Limits::of(instruction), instruction.choose(&["rn", "rz", "rna"]).unwrap_or("rn"));
    let (destination, sources) = instruction.operands.split_first().ok_or("it needs operands")?;
    if sources.len() != if to.ends_with("x2") { 2 } else { 1 } {
        return Err("it does not take these operands".into());
    }
    let narrow = |source| {
        let value = limits.apply(body, from.read(body, source, 0)?);
        Ok(match (to, rounding) {
            ("f16x2", _) => to_float(body, value, Scalar::FLOAT, Scalar::named("f16"), rounding),
            ("tf32", "rna") => round_float(body, value, 13, Ties::Away),
            ("tf32", _) => return Err("only the form with `.rna` is supported".into()),
            ("bf16" | "bf16x2", "rz") => {
                let cut =
                    body.reinterpret(body.and(body.reinterpret(value, Type::int(32)), word(-1 << 16)), value.ty());
                body.select(body.fcmp(llvm::RealPredicate::LLVMRealUNO, value, value), value, cut)
            }
            _ => value,
        })
    };
    let values = sources.iter().rev().map(narrow).collect::<Result<Vec<_>>>()?;
    body.write(destination, if to.ends_with("32") { values[0] } else { Format::named(to).pack(body, &values) })
}

/// Saturates two integers into the low fields of a word, the first above the second, and those of a third above them.
fn pack(body: &Body, instruction: &mut Instruction) -> Result {
    let to = Scalar::of(instruction, &["u16", "s16", "u8", "s8"])?;
    instruction.require_all(if to.bits == 8 { &["sat", "s32", "b32"] } else { &["sat", "s32"] })?;
    let (from, bits) = (Scalar::named("s32"), i64::from(to.bits));
    let field = |value| body.resize(clamp(body, value, from, to), from.ty(), false);
    let pair = |a, b| body.or(body.shl(field(a), word(bits)), field(b));
    match to.bits {
        16 => body.compute(instruction, [from; 2], |[a, b]| pair(a, b)),
        _ => body.compute(instruction, [from; 3], |[a, b, c]| body.or(pair(a, b), body.shl(c, word(2 * bits)))),
    }
}

/// The integer of type `to` that is nearest to `value`.
fn clamp(body: &Body, mut value: Value, from: Scalar, to: Scalar) -> Value {
    let magnitude_bits = |scalar: Scalar| scalar.bits - u32::from(scalar.is_signed);
    if from.is_signed && (!to.is_signed || to.bits < from.bits) {
        let least = if to.is_signed { -1 << magnitude_bits(to) } else { 0 };
        value = body.apply("llvm.smax", &[value, from.ty().const_int(least)]);
    }
    if magnitude_bits(to) < magnitude_bits(from) {
        let most = from.ty().const_int(i64::MAX >> (63 - magnitude_bits(to)));
        value = body.apply(if from.is_signed { "llvm.smin" } else { "llvm.umin" }, &[value, most]);
    }
    body.resize(value, to.ty(), from.is_signed)
}
