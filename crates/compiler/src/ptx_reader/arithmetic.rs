//! Arithmetic on integers and floats, and comparisons.

use llvm::IntPredicate::*;
use llvm::RealPredicate::*;
use llvm::{Opcode, Type, Value};

use super::body::{Body, EVERY_TYPE, INTEGERS, NUMBERS, Scalar, word};
use super::syntax::{Instruction, Result};

pub fn lower(body: &mut Body, instruction: &mut Instruction) -> Result<bool> {
    match instruction.operation.as_str() {
        "add" | "addc" | "sub" | "subc" | "mul" | "mad" | "madc" | "fma" | "div" | "rem" | "abs" | "neg" | "min"
        | "max" | "rcp" | "sqrt" | "rsqrt" | "ex2" | "lg2" | "sin" | "cos" | "tanh" => {
            let scalar = Scalar::of(instruction, NUMBERS)?;
            if scalar.is_float { float(body, instruction, scalar) } else { integer(body, instruction, scalar) }
        }
        "dp4a" => dot_product(body, instruction),
        "setp" => compare(body, instruction),
        "selp" => {
            let scalar = Scalar::of(instruction, EVERY_TYPE)?;
            body.compute(instruction, [scalar, scalar, Scalar::PREDICATE], |[a, b, which]| body.select(which, a, b))
        }
        _ => return Ok(false),
    }?;
    Ok(true)
}

fn integer(body: &Body, instruction: &mut Instruction, scalar: Scalar) -> Result {
    let operation = instruction.operation.clone();
    let by_sign = |signed, unsigned| if scalar.is_signed { signed } else { unsigned };
    let with_carry = Carry { reads: operation.ends_with('c'), writes: false };
    let mut carry = || Carry { writes: instruction.take("cc"), ..with_carry };
    match operation.as_str() {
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
        _ => Err("it takes only floats".into()),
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
        _ if scalar.bits == 64 => {
            body.primitive(if scalar.is_signed { "_Z6mul_hill" } else { "_Z6mul_himm" }, a.ty(), &[a, b])
        }
        _ => body.resize(body.lshr(whole(), wide.const_int(scalar.bits.into())), a.ty(), false),
    }
}

/// An approximation is given the accuracy of the built-in library.
fn float(body: &Body, instruction: &mut Instruction, scalar: Scalar) -> Result {
    instruction.choose(&["rn", "approx", "full"]);
    let (flushes, saturates) = (instruction.take("ftz"), instruction.take("sat"));
    let (destination, sources) = instruction.operands.split_first().ok_or("it needs operands")?;
    let sources = sources.iter().map(|source| Ok(body.flush(body.read(source, scalar)?, flushes)));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let suffix = if scalar.bits == 32 { "f" } else { "d" };
    let library = |name: &str| body.primitive(&format!("_Z{}{name}{suffix}", name.len()), scalar.ty(), &sources);
    let result = match (instruction.operation.as_str(), sources.as_slice()) {
        ("add", &[a, b]) => body.fadd(a, b),
        ("sub", &[a, b]) => body.fsub(a, b),
        ("mul", &[a, b]) => body.fmul(a, b),
        ("div", &[a, b]) => body.fdiv(a, b),
        ("fma" | "mad", [_, _, _]) => body.apply("llvm.fma", &sources),
        ("min", [_, _]) => body.apply("llvm.minnum", &sources),
        ("max", [_, _]) => body.apply("llvm.maxnum", &sources),
        ("abs", [_]) => body.apply("llvm.fabs", &sources),
        ("sqrt", [_]) => body.apply("llvm.sqrt", &sources),
        ("neg", &[a]) => body.fneg(a),
        ("rcp", &[a]) => body.fdiv(a.ty().const_float(1.0), a),
        ("ex2", [_]) => library("exp2"),
        ("lg2", [_]) => library("log2"),
        (name @ ("rsqrt" | "sin" | "cos" | "tanh"), [_]) => library(name),
        _ => return Err("it does not take these operands".into()),
    };
    body.write(destination, body.saturate(body.flush(result, flushes), saturates))
}

fn dot_product(body: &Body, instruction: &mut Instruction) -> Result {
    let [left, right] = [Scalar::of(instruction, &["u32", "s32"])?, Scalar::of(instruction, &["u32", "s32"])?];
    let byte = |of: Value, at: i64, scalar: Scalar| {
        body.resize(body.resize(body.lshr(of, word(8 * at)), Type::int(8), false), of.ty(), scalar.is_signed)
    };
    body.compute(instruction, [Scalar::WORD; 3], |[a, b, c]| {
        (0..4).fold(c, |sum, at| body.add(sum, body.mul(byte(a, at, left), byte(b, at, right))))
    })
}

fn compare(body: &Body, instruction: &mut Instruction) -> Result {
    const TESTS: &[&str] = &[
        "eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ", "neu", "ltu", "leu", "gtu", "geu", "num",
        "nan",
    ];
    let scalar = Scalar::of(instruction, &[INTEGERS, &["b16", "b32", "b64", "f32", "f64"]].concat())?;
    let (test, flushes) = (instruction.require(TESTS)?, instruction.take("ftz"));
    let combination = instruction.choose(&["and", "or", "xor"]);
    let other = combination.and_then(|_| instruction.operands.pop()).map(|it| body.read(&it, Scalar::PREDICATE));
    let other = other.transpose()?;
    let (destination, [a, b]) = body.sources(instruction, [scalar; 2])?;
    let integers = |signed, unsigned| body.icmp(if scalar.is_signed { signed } else { unsigned }, a, b);
    let floats = |predicate| body.fcmp(predicate, body.flush(a, flushes), body.flush(b, flushes));
    let holds = match (test, scalar.is_float) {
        ("eq", false) => integers(LLVMIntEQ, LLVMIntEQ),
        ("ne", false) => integers(LLVMIntNE, LLVMIntNE),
        ("lt" | "lo", false) => integers(LLVMIntSLT, LLVMIntULT),
        ("le" | "ls", false) => integers(LLVMIntSLE, LLVMIntULE),
        ("gt" | "hi", false) => integers(LLVMIntSGT, LLVMIntUGT),
        ("ge" | "hs", false) => integers(LLVMIntSGE, LLVMIntUGE),
        ("eq", true) => floats(LLVMRealOEQ),
        ("ne", true) => floats(LLVMRealONE),
        ("lt", true) => floats(LLVMRealOLT),
        ("le", true) => floats(LLVMRealOLE),
        ("gt", true) => floats(LLVMRealOGT),
        ("ge", true) => floats(LLVMRealOGE),
        ("equ", true) => floats(LLVMRealUEQ),
        ("neu", true) => floats(LLVMRealUNE),
        ("ltu", true) => floats(LLVMRealULT),
        ("leu", true) => floats(LLVMRealULE),
        ("gtu", true) => floats(LLVMRealUGT),
        ("geu", true) => floats(LLVMRealUGE),
        ("num", true) => floats(LLVMRealORD),
        ("nan", true) => floats(LLVMRealUNO),
        _ => return Err(format!("`.{test}` does not apply to this type")),
    };
    let combined = |holds| match combination.zip(other) {
        Some(("and", other)) => body.and(holds, other),
        Some(("or", other)) => body.or(holds, other),
        Some((_, other)) => body.xor(holds, other),
        None => holds,
    };
    body.write_pair(&destination, combined(holds), combined(body.not(holds)))
}
