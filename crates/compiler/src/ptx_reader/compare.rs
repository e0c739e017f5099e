//! Comparisons and selections.

use llvm::IntPredicate::*;
use llvm::RealPredicate::*;
use llvm::{IntPredicate, RealPredicate, Value};

use super::body::Body;
use super::floats::{FORMATS, Format, flush};
use super::scalar::{INTEGERS, STORED, Scalar, word};
use super::syntax::{Instruction, Result};

/// Each test's predicates for signed and for unsigned numbers.
const INTEGER_TESTS: [(&str, [IntPredicate; 2]); 10] = [
    ("eq", [LLVMIntEQ, LLVMIntEQ]),
    ("ne", [LLVMIntNE, LLVMIntNE]),
    ("lt", [LLVMIntSLT, LLVMIntULT]),
    ("le", [LLVMIntSLE, LLVMIntULE]),
    ("gt", [LLVMIntSGT, LLVMIntUGT]),
    ("ge", [LLVMIntSGE, LLVMIntUGE]),
    ("lo", [LLVMIntULT, LLVMIntULT]),
    ("ls", [LLVMIntULE, LLVMIntULE]),
    ("hi", [LLVMIntUGT, LLVMIntUGT]),
    ("hs", [LLVMIntUGE, LLVMIntUGE]),
];
const FLOAT_TESTS: [(&str, RealPredicate); 14] = [
    ("eq", LLVMRealOEQ),
    ("ne", LLVMRealONE),
    ("lt", LLVMRealOLT),
    ("le", LLVMRealOLE),
    ("gt", LLVMRealOGT),
    ("ge", LLVMRealOGE),
    ("equ", LLVMRealUEQ),
    ("neu", LLVMRealUNE),
    ("ltu", LLVMRealULT),
    ("leu", LLVMRealULE),
    ("gtu", LLVMRealUGT),
    ("geu", LLVMRealUGE),
    ("num", LLVMRealORD),
    ("nan", LLVMRealUNO),
];
/// The classes that each of `testp`'s tests takes, as `llvm.is.fpclass` numbers them. Zero counts as normal.
const CLASSES: [(&str, i64); 6] = [
    ("finite", 0x1f8),
    ("infinite", 0x204),
    ("number", 0x3fc),
    ("notanumber", 0x3),
    ("normal", 0x168),
    ("subnormal", 0x90),
];

pub fn lower(body: &Body, instruction: &mut Instruction) -> Result<bool> {
    match instruction.operation.as_str() {
        "setp" => {
            let [first, second] = compare(body, instruction)?.outcomes;
            body.write_pair(&instruction.operands[0], first, second)
        }
        "set" => set(body, instruction),
        "testp" => {
            let (classes, scalar) = (look_up(instruction, &CLASSES)?, Scalar::of(instruction, &["f32", "f64"])?);
            body.compute(instruction, [scalar], |[a]| body.apply("llvm.is.fpclass", &[a, word(classes)]))
        }
        "selp" => {
            let scalar = Scalar::of(instruction, STORED)?;
            body.compute(instruction, [scalar, scalar, Scalar::PREDICATE], |[a, b, which]| body.select(which, a, b))
        }
        "slct" => {
            let (scalar, sign) = (Scalar::of(instruction, STORED)?, Scalar::of(instruction, &["s32", "f32"])?);
            let flushes = instruction.take("ftz");
            body.compute(instruction, [scalar, scalar, sign], |[a, b, c]| match sign.is_float {
                true => body.select(body.fcmp(LLVMRealOGE, flush(body, c, flushes), c.ty().zero()), a, b),
                false => body.select(body.icmp(LLVMIntSGE, c, word(0)), a, b),
            })
        }
        _ => return Ok(false),
    }?;
    Ok(true)
}

fn look_up<T: Copy, const N: usize>(instruction: &mut Instruction, table: &[(&'static str, T); N]) -> Result<T> {
    let name = instruction.require(&table.map(|(name, _)| name))?;
    Ok(table.iter().find(|(own, _)| *own == name).expect("it came from the table").1)
}

struct Comparison {
    /// The result and its opposite; or for pairs of numbers, that of each half.
    outcomes: [Value; 2],
    is_of_pairs: bool,
}

fn compare(body: &Body, instruction: &mut Instruction) -> Result<Comparison> {
    let combination = instruction.choose(&["and", "or", "xor"]);
    let other = combination.and_then(|_| instruction.operands.pop()).map(|it| body.read(&it, Scalar::PREDICATE));
    let (other, [_, a, b]) = (other.transpose()?, instruction.operands()?);
    let tests = if instruction.has_any(FORMATS) {
        let (format, flushes) = (Format::of(instruction)?, instruction.take("ftz"));
        let predicate = look_up(instruction, &FLOAT_TESTS)?;
        let read = |operand, half| format.read(body, operand, half).map(|value| flush(body, value, flushes));
        (0..format.count)
            .map(|half| Ok(body.fcmp(predicate, read(&a, half)?, read(&b, half)?)))
            .collect::<Result<_>>()?
    } else {
        let scalar = Scalar::of(instruction, &[INTEGERS, &["b16", "b32", "b64"]].concat())?;
        let predicate = look_up(instruction, &INTEGER_TESTS)?[usize::from(!scalar.is_signed)];
        vec![body.icmp(predicate, body.read(&a, scalar)?, body.read(&b, scalar)?)]
    };
    let combined = |holds| match combination.zip(other) {
        Some(("and", other)) => body.and(holds, other),
        Some(("or", other)) => body.or(holds, other),
        Some((_, other)) => body.xor(holds, other),
        None => holds,
    };
    let second = tests.get(1).copied().unwrap_or_else(|| body.not(tests[0]));
    Ok(Comparison { outcomes: [tests[0], second].map(combined), is_of_pairs: tests.len() == 2 })
}

/// Gives a float 1 where the test holds, and an integer all its bits.
fn set(body: &Body, instruction: &mut Instruction) -> Result {
    let result = instruction.require(&["u16", "s16", "u32", "s32", "f16", "f16x2", "f32"])?;
    let Comparison { outcomes, is_of_pairs } = compare(body, instruction)?;
    let truth = match result {
        "f32" => 1_f32.to_bits().into(),
        "f16" | "f16x2" => 0x3c00,
        _ if is_of_pairs => 0xffff,
        _ => -1,
    };
    let [low, high] = outcomes.map(|holds| body.select(holds, word(truth), word(0)));
    body.write(&instruction.operands[0], if is_of_pairs { body.or(low, body.shl(high, word(16))) } else { low })
}
