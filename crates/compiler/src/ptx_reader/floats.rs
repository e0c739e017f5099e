//! Arithmetic on floats. An approximation is given the accuracy of the built-in library.

use llvm::RealPredicate::*;
use llvm::{IntPredicate, Opcode, Type, Value};

use super::body::Body;
use super::scalar::{Scalar, word};
use super::syntax::{Instruction, Operand, Result};

pub const FORMATS: &[&str] = &["f16", "f16x2", "bf16", "bf16x2", "f32", "f64"];
/// In the order of the built-in library's numbers.
pub const ROUNDINGS: [&str; 4] = ["rn", "rz", "rm", "rp"];
const OPERATIONS: &str = "add sub mul mad fma div abs neg min max rcp sqrt rsqrt ex2 lg2 sin cos tanh copysign";

/// What a register holds: one float, or two of 16 bits.
#[derive(Clone, Copy)]
pub struct Format {
    /// The type in which it is computed with.
    pub scalar: Scalar,
    pub is_bfloat: bool,
    pub count: u32,
}

impl Format {
    pub fn of(instruction: &mut Instruction) -> Result<Self> {
        instruction.require(FORMATS).map(Self::named)
    }

    pub fn named(name: &str) -> Self {
        let (one, is_bfloat) = (name.trim_end_matches("x2"), name.starts_with("bf"));
        let scalar = if is_bfloat { Scalar::FLOAT } else { Scalar::named(one) };
        Self { scalar, is_bfloat, count: if one == name { 1 } else { 2 } }
    }

    /// The number in the low or the high half.
    pub fn read(self, body: &Body, operand: &Operand, half: u32) -> Result<Value> {
        if self.count == 1 && !self.is_bfloat {
            return body.read(operand, self.scalar);
        }
        let bits = body.lshr(body.read(operand, Scalar::WORD)?, word(16 * i64::from(half)));
        let bits = if self.is_bfloat { body.shl(bits, word(16)) } else { body.resize(bits, Type::int(16), false) };
        Ok(body.reinterpret(bits, self.scalar.ty()))
    }

    /// A register's bits, from its numbers, lowest first.
    pub fn pack(self, body: &Body, numbers: &[Value]) -> Value {
        let bits = |number| match self.is_bfloat {
            true => body.lshr(round_float(body, number, 16, Ties::ToEven), word(16)),
            false => body.resize(body.reinterpret(number, Type::int(16)), Type::int(32), false),
        };
        match *numbers {
            [low, high] => body.or(bits(low), body.shl(bits(high), word(16))),
            _ if self.is_bfloat => bits(numbers[0]),
            _ => numbers[0],
        }
    }
}

#[derive(Clone, Copy)]
pub enum Ties {
    ToEven,
    Away,
}

/// The bits of the nearest `float` whose lowest `spare` bits are zero.
pub fn round_float(body: &Body, number: Value, spare: i64, ties: Ties) -> Value {
    let (bits, half) = (body.reinterpret(number, Type::int(32)), 1 << (spare - 1));
    let increment = match ties {
        Ties::ToEven => body.add(word(half - 1), body.and(body.lshr(bits, word(spare)), word(1))),
        Ties::Away => word(half),
    };
    let rounded = body.select(body.fcmp(LLVMRealUNO, number, number), word(i32::MAX.into()), body.add(bits, increment));
    body.and(rounded, word(-1 << spare))
}

pub fn lower(body: &Body, instruction: &mut Instruction) -> Result<bool> {
    if !OPERATIONS.split(' ').any(|it| it == instruction.operation) || !instruction.has_any(FORMATS) {
        return Ok(false);
    }
    instruction.choose(&["approx", "full"]);
    let (format, limits) = (Format::of(instruction)?, Limits::of(instruction));
    let rounding = instruction.choose(&ROUNDINGS[..if format.scalar.bits > 16 && !format.is_bfloat { 4 } else { 1 }]);
    let keeps_nan = matches!(instruction.operation.as_str(), "min" | "max") && instruction.take("NaN");
    let (destination, sources) = instruction.operands.split_first().ok_or("it needs operands")?;
    let compute = |half| {
        let sources = sources.iter().map(|source| Ok(flush(body, format.read(body, source, half)?, limits.flushes)));
        let (operation, sources) = (instruction.operation.as_str(), sources.collect::<Result<Vec<_>>>()?);
        let result = match ROUNDINGS.iter().position(|&it| Some(it) == rounding) {
            Some(mode @ 1..) => directed(body, operation, format.scalar, &sources, mode),
            _ => nearest(body, operation, format, &sources, keeps_nan),
        };
        Ok(limits.apply(body, result.ok_or("it does not take these operands")?))
    };
    let results = (0..format.count).map(compute).collect::<Result<Vec<_>>>()?;
    body.write(destination, format.pack(body, &results)).map(|()| true)
}

fn nearest(body: &Body, operation: &str, format: Format, sources: &[Value], keeps_nan: bool) -> Option<Value> {
    let library = |name| body.built_in(name, format.scalar.mangled(), format.scalar.ty(), sources);
    Some(match (operation, sources) {
        ("add", &[a, b]) => body.fadd(a, b),
        ("sub", &[a, b]) => body.fsub(a, b),
        ("mul", &[a, b]) => body.fmul(a, b),
        ("div", &[a, b]) => body.fdiv(a, b),
        ("fma", [_, _, _]) if format.is_bfloat => fuse_to_odd(body, sources)?,
        ("fma" | "mad", [_, _, _]) => body.apply("llvm.fma", sources),
        ("min", [_, _]) => body.apply(if keeps_nan { "llvm.minimum" } else { "llvm.minnum" }, sources),
        ("max", [_, _]) => body.apply(if keeps_nan { "llvm.maximum" } else { "llvm.maxnum" }, sources),
        ("copysign", &[sign, size]) => body.apply("llvm.copysign", &[size, sign]),
        ("abs", [_]) => body.apply("llvm.fabs", sources),
        ("sqrt", [_]) => body.apply("llvm.sqrt", sources),
        ("neg", &[a]) => body.fneg(a),
        ("rcp", &[a]) => body.fdiv(a.ty().const_float(1.0), a),
        ("ex2", [_]) => library("exp2"),
        ("lg2", [_]) => library("log2"),
        ("rsqrt" | "sin" | "cos" | "tanh", [_]) => library(operation),
        _ => return None,
    })
}

fn directed(body: &Body, operation: &str, scalar: Scalar, sources: &[Value], mode: usize) -> Option<Value> {
    let (name, mut arguments) = match (operation, sources) {
        ("add" | "mul" | "div", [_, _]) | ("sqrt", [_]) => (operation, sources.to_vec()),
        ("sub", &[a, b]) => ("add", vec![a, body.fneg(b)]),
        ("rcp", &[a]) => ("div", vec![a.ty().const_float(1.0), a]),
        ("fma" | "mad", [_, _, _]) => ("fma", sources.to_vec()),
        _ => return None,
    };
    let parameters = scalar.mangled().repeat(arguments.len()) + "i";
    arguments.push(word(mode as i64));
    Some(body.built_in(&format!("__lw_rounded_{name}"), &parameters, scalar.ty(), &arguments))
}

/// Of the two floats beside an inexact result, the odd one, which can be rounded again with no second error.
fn fuse_to_odd(body: &Body, sources: &[Value]) -> Option<Value> {
    let [below, above] = [2, 3].map(|mode| directed(body, "fma", Scalar::FLOAT, sources, mode));
    let is_odd = body.resize(body.reinterpret(below?, Type::int(32)), Type::int(1), false);
    Some(body.select(is_odd, below?, above?))
}

/// What `.ftz`, `.sat` and `.relu` ask of a result.
#[derive(Clone, Copy)]
pub struct Limits {
    pub flushes: bool,
    pub saturates: bool,
    pub rectifies: bool,
}

impl Limits {
    pub fn of(instruction: &mut Instruction) -> Self {
        Self {
            flushes: instruction.take("ftz"),
            saturates: instruction.take("sat"),
            rectifies: instruction.take("relu"),
        }
    }

    pub fn apply(self, body: &Body, value: Value) -> Value {
        let (value, zero) = (flush(body, value, self.flushes), value.ty().zero());
        if self.saturates {
            body.apply("llvm.minnum", &[body.apply("llvm.maxnum", &[value, zero]), value.ty().const_float(1.0)])
        } else if self.rectifies {
            body.select(body.fcmp(LLVMRealOLT, value, zero), zero, value)
        } else {
            value
        }
    }
}

/// Flushes a subnormal number to zero, if that is asked. Those of `double` always stay.
pub fn flush(body: &Body, value: Value, is_asked: bool) -> Value {
    let (bits, exponent) = match value.ty() {
        ty if is_asked && ty == Type::float() => (32, 0x7f80_0000),
        ty if is_asked && ty == Type::half() => (16, 0x7c00),
        _ => return value,
    };
    let bits = body.cast(Opcode::LLVMBitCast, value, Type::int(bits));
    let is_tiny = body.icmp(IntPredicate::LLVMIntEQ, body.and(bits, bits.ty().const_int(exponent)), bits.ty().zero());
    body.select(is_tiny, body.apply("llvm.copysign", &[value.ty().zero(), value]), value)
}
