//! Arithmetic on integers.

use llvm::IntPredicate::*;
use llvm::{Opcode, Type, Value};

use super::body::Body;
use super::scalar::{INTEGERS, Scalar, word};
use super::syntax::{Instruction, Result};

pub fn lower(body: &Body, instruction: &mut Instruction) -> Result<bool> {
    match instruction.operation.as_str() {
        "add" | "addc" | "sub" | "subc" | "mul" | "mad" | "madc" | "div" | "rem" | "abs" | "neg" | "min" | "max"
        | "sad" => {
            let scalar = Scalar::of(instruction, INTEGERS)?;
            integer(body, instruction, scalar)
        }
        "mul24" | "mad24" => short_product(body, instruction),
        "dp4a" | "dp2a" => dot_product(body, instruction),
        _ => return Ok(false),
    }?;
    Ok(true)
}

fn integer(body: &Body, instruction: &mut Instruction, scalar: Scalar) -> Result {
    let operation = instruction.operation.clone();
    let by_sign = |signed, unsigned| if scalar.is_signed { signed } else { unsigned };
    let with_carry = Carry { reads: operation.ends_with('c'), writes: false };
    let saturates = matches!(operation.as_str(), "add" | "sub") && scalar.is_signed && instruction.take("sat");
    let mut carry = || Carry { writes: instruction.take("cc"), ..with_carry };
    match operation.as_str() {
        _ if saturates => {
            body.compute(instruction, [scalar; 2], |it| body.apply(&format!("llvm.s{operation}.sat"), &it))
        }
        "add" | "addc" | "sub" | "subc" => {
            let (carry, opcode) = (carry(), if operation.starts_with('a') { Opcode::LLVMAdd } else { Opcode::LLVMSub });
            body.compute(instruction, [scalar; 2], |[a, b]| carry.through(body, opcode, a, b))
        }
        "mul" => {
            let part = instruction.require(&["lo", "hi", "wide"])?;
            body.compute(instruction, [scalar; 2], |[a, b]| product(body, part, scalar, a, b))
        }
        "mad" | "madc" => {
            let (carry, part) = (carry(), instruction.require(&["lo", "hi", "wide"])?);
            let addend = if part == "wide" { Scalar { bits: scalar.doubled().bits.min(64), ..scalar } } else { scalar };
            body.compute(instruction, [scalar, scalar, addend], |[a, b, c]| {
                carry.through(body, Opcode::LLVMAdd, body.resize(product(body, part, scalar, a, b), c.ty(), false), c)
            })
        }
        "div" | "rem" => {
            let opcode = match (operation == "div", scalar.is_signed) {
                (true, true) => Opcode::LLVMSDiv,
                (true, false) => Opcode::LLVMUDiv,
                (false, true) => Opcode::LLVMSRem,
                (false, false) => Opcode::LLVMURem,
            };
            body.compute(instruction, [scalar; 2], |[a, b]| body.binary(opcode, a, b))
        }
        "abs" => body.compute(instruction, [scalar], |[a]| body.apply("llvm.abs", &[a, Type::int(1).zero()])),
        "neg" => body.compute(instruction, [scalar], |[a]| body.sub(a.ty().zero(), a)),
        "min" => body.compute(instruction, [scalar; 2], |both| body.apply(by_sign("llvm.smin", "llvm.umin"), &both)),
        "max" => body.compute(instruction, [scalar; 2], |both| body.apply(by_sign("llvm.smax", "llvm.umax"), &both)),
        _ => body.compute(instruction, [scalar; 3], |[a, b, c]| {
            let [most, least] = [by_sign("llvm.smax", "llvm.umax"), by_sign("llvm.smin", "llvm.umin")];
            body.add(c, body.sub(body.apply(most, &[a, b]), body.apply(least, &[a, b])))
        }),
    }
}

/// How an instruction uses the carry flag, which after a subtraction is the borrow.
#[derive(Clone, Copy)]
struct Carry {
    reads: bool,
    writes: bool,
}

impl Carry {
    fn through(self, body: &Body, opcode: Opcode, a: Value, b: Value) -> Value {
        let overflows = |left, right, result| match opcode {
            Opcode::LLVMAdd => body.icmp(LLVMIntULT, result, left),
            _ => body.icmp(LLVMIntULT, left, right),
        };
        let flag = if self.reads { body.load(Type::int(1), body.carry) } else { Type::int(1).zero() };
        let (partial, flag) = (body.binary(opcode, a, b), body.resize(flag, a.ty(), false));
        let result = body.binary(opcode, partial, flag);
        if self.writes {
            body.store(body.or(overflows(a, b, partial), overflows(partial, flag, result)), body.carry);
        }
        result
    }
}

fn product(body: &Body, part: &str, scalar: Scalar, a: Value, b: Value) -> Value {
    let wide = scalar.doubled().ty();
    let whole = || body.mul(body.resize(a, wide, scalar.is_signed), body.resize(b, wide, scalar.is_signed));
    match part {
        "lo" => body.mul(a, b),
        "wide" => whole(),
        _ if scalar.bits == 64 => body.built_in("mul_hi", &scalar.mangled().repeat(2), a.ty(), &[a, b]),
        _ => body.resize(body.lshr(whole(), wide.const_int(scalar.bits.into())), a.ty(), false),
    }
}

/// The `bits` bits from bit `start` on, as a number of their type's size.
fn field(body: &Body, of: Value, start: i64, bits: u32, scalar: Scalar) -> Value {
    let field = body.resize(body.lshr(of, word(start)), Type::int(bits), false);
    body.resize(field, scalar.ty(), scalar.is_signed)
}

/// The low 32 bits of a product of 24-bit numbers, or its high 32.
fn short_product(body: &Body, instruction: &mut Instruction) -> Result {
    let (scalar, is_high) = (Scalar::of(instruction, &["u32", "s32"])?, instruction.require(&["lo", "hi"])? == "hi");
    let product = |a, b| {
        let [a, b] = [a, b].map(|it| field(body, it, 0, 24, scalar.doubled()));
        body.resize(body.lshr(body.mul(a, b), a.ty().const_int(if is_high { 16 } else { 0 })), scalar.ty(), false)
    };
    match instruction.operation.as_str() {
        "mul24" => body.compute(instruction, [scalar; 2], |[a, b]| product(a, b)),
        _ => body.compute(instruction, [scalar; 3], |[a, b, c]| body.add(product(a, b), c)),
    }
}

/// Four bytes by four, or two halves by two bytes.
fn dot_product(body: &Body, instruction: &mut Instruction) -> Result {
    let [left, right] = [Scalar::of(instruction, &["u32", "s32"])?, Scalar::of(instruction, &["u32", "s32"])?];
    let (count, first) = match instruction.operation.as_str() {
        "dp4a" => (4, 0),
        _ => (2, if instruction.require(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
    };
    body.compute(instruction, [Scalar::WORD; 3], |[a, b, c]| {
        let term = |at: i64| {
            let factor = field(body, a, 32 / count * at, 32 / count as u32, left);
            body.mul(factor, field(body, b, 8 * (first + at), 8, right))
        };
        (0..count).fold(c, |sum, at| body.add(sum, term(at)))
    })
}
