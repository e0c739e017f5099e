//! Finds the global ids that a kernel spells out, as `blockIdx.x * blockDim.x + threadIdx.x`.
//!
//! Such arithmetic may wrap as far as its types say. The variant knows that it does not, and the addresses that follow
//! from it then keep their pattern with no test.

use llvm::{Function, Module, Opcode, Value};

use super::state::{Reader, Source, launch};
use crate::primitive::Primitive;

pub fn mark_global_ids(module: &Module, item: Function, source: Source) {
    for instruction in item.instructions().into_iter().rev() {
        let found =
            global_id(instruction).map(|axis| (axis, true)).or(group_start(instruction).map(|axis| (axis, false)));
        let Some((axis, has_local_id)) = found else { continue };
        let reader = Reader::before(instruction, module, source);
        let (size, zero) = (reader.extent(launch!(local_size), axis), reader.index_type().zero());
        let id = match has_local_id {
            true => reader.id_in_grid(axis, size, zero),
            false => reader.multiply_add(reader.group_id(axis), size, zero),
        };
        instruction.replace_uses(reader.b.resize(id, instruction.ty(), false));
    }
}

/// Looks through the conversions that keep an id of 31 bits as it is.
fn unconverted(value: Value) -> Value {
    let is_conversion = matches!(value.opcode(), Some(Opcode::LLVMTrunc | Opcode::LLVMZExt | Opcode::LLVMSExt));
    if is_conversion && value.ty().int_bits() >= Some(32) { unconverted(value.operand(0)) } else { value }
}

/// The axis of a call to this primitive.
fn axis_of(value: Value, primitive: Primitive) -> Option<usize> {
    let call = unconverted(value);
    Primitive::called_by(call).filter(|&called| called == primitive)?;
    call.operand(0).as_int().map(|axis| axis.clamp(0, 2) as usize)
}

/// The axis that both operands have, in either order.
fn shared_axis(
    value: Value,
    opcode: Opcode,
    first: impl Fn(Value) -> Option<usize>,
    second: impl Fn(Value) -> Option<usize>,
) -> Option<usize> {
    let [a, b] = value.is(opcode).then(|| [value.operand(0), value.operand(1)])?;
    [(a, b), (b, a)].into_iter().find_map(|(a, b)| first(a).filter(|&axis| second(b) == Some(axis)))
}

fn group_start(value: Value) -> Option<usize> {
    shared_axis(value, Opcode::LLVMMul, |it| axis_of(it, Primitive::GroupId), |it| axis_of(it, Primitive::LocalSize))
}

fn global_id(value: Value) -> Option<usize> {
    shared_axis(value, Opcode::LLVMAdd, |it| group_start(unconverted(it)), |it| axis_of(it, Primitive::LocalId))
}
