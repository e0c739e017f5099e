//! Where items keep their short vectors whole, a vector whose components are all picked from one other, as by OpenCL's
//! `shuffle`, is one permute. LLVM would take each component through memory.

use artifact::target::CpuLevel;
use llvm::{Builder, Function, Opcode, Type, Value};

use super::instructions;

/// The vector that the components are picked from, and the index of each.
fn picks(vector: Value) -> Option<(Value, Vec<Value>)> {
    let (mut rest, mut components) = (vector, Vec::new());
    for lane in (0..vector.ty().lanes()?).rev() {
        let is_inserted = rest.is(Opcode::LLVMInsertElement) && rest.operand(2).as_int() == Some(lane.into());
        components.push(is_inserted.then(|| rest.operand(1)).filter(|it| it.is(Opcode::LLVMExtractElement))?);
        rest = rest.operand(0);
    }
    let source = components.first()?.operand(0);
    let index = |component: &Value| (component.operand(0) == source).then(|| component.operand(1));
    let indices: Vec<Value> = components.iter().rev().map(index).collect::<Option<_>>()?;
    indices.iter().any(|index| !index.is_constant()).then_some((source, indices))
}

/// The first lanes of a vector, followed by zeros.
fn resized(b: &Builder, vector: Value, lanes: u32) -> Value {
    let own = vector.ty().lanes().unwrap_or(1);
    b.shuffle(vector, vector.ty().zero(), (0..lanes).map(|lane| Some(lane.min(own))))
}

fn permute(vector: Value, level: CpuLevel) -> Option<Value> {
    let ((source, indices), b) = (picks(vector)?, Builder::before(vector));
    let (element, length) = (Type::int(source.ty().scalar().scalar_bits()?), source.ty().lanes()?);
    let (instruction, lanes) = instructions::permute(level, element, length.max(indices.len() as u32))?;
    let insert = |all: Value, (lane, &index): (u32, &Value)| b.insert_lane(all, b.resize(index, element, false), lane);
    let picked = (0..).zip(&indices).fold(element.vector(indices.len() as u32).poison(), insert);
    let operands = [b.reinterpret(source, element.vector(length)), picked].map(|it| resized(&b, it, lanes));
    Some(b.reinterpret(resized(&b, b.intrinsic(instruction, &[], &operands), indices.len() as u32), vector.ty()))
}

pub fn join_picks(function: Function, level: CpuLevel) {
    for vector in function.instructions().into_iter().filter(|it| it.is(Opcode::LLVMInsertElement)) {
        permute(vector, level).into_iter().for_each(|whole| vector.replace_uses(whole));
    }
}
