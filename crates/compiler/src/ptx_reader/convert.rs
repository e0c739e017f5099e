//! `mov` and `cvt`.

use llvm::{Opcode, Type, Value};

use super::body::{Body, EVERY_TYPE, Scalar};
use super::syntax::{Instruction, Operand, Result};

const CONVERTED: &[&str] = &["u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64", "f16", "f32", "f64"];

pub fn lower(body: &mut Body, instruction: &mut Instruction) -> Result<bool> {
    match instruction.operation.as_str() {
        "mov" => copy(body, instruction).map(|()| true),
        "cvt" => convert(body, instruction).map(|()| true),
        _ => Ok(false),
    }
}

/// A vector on either side holds the value's parts, lowest first.
fn copy(body: &Body, instruction: &mut Instruction) -> Result {
    let scalar = Scalar::of(instruction, EVERY_TYPE)?;
    let [destination, source] = instruction.operands()?;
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
    let (flushes, saturates) = (instruction.take("ftz"), instruction.take("sat"));
    let (destination, [source]) = body.sources(instruction, [from])?;
    let mut value = body.flush(source, flushes);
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
        instruction.take("rn");
        let opcode = match (from.is_float, from.is_signed) {
            (false, true) => Opcode::LLVMSIToFP,
            (false, false) => Opcode::LLVMUIToFP,
            _ if to.bits < from.bits => Opcode::LLVMFPTrunc,
            _ if to.bits > from.bits => Opcode::LLVMFPExt,
            _ => Opcode::LLVMBitCast,
        };
        body.saturate(body.flush(body.cast(opcode, value, to.ty()), flushes), saturates)
    } else if from.is_float {
        // The portable module's casts saturate at no fewer than 32 bits.
        let wide = Scalar { bits: to.bits.max(32), ..to };
        let cast = if to.is_signed { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
        clamp(body, body.intrinsic(cast, &[wide.ty(), value.ty()], &[value]), wide, to)
    } else if saturates {
        clamp(body, value, from, to)
    } else {
        body.resize(value, to.ty(), from.is_signed)
    };
    body.write_extended(&destination, result, to.is_signed)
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
