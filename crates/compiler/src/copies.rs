//! A structure that is passed by value is copied for each item. If an array in it is read at an index, that copy would stay in memory.

use llvm::Opcode::*;
use llvm::{Builder, Function, Module, Place, Value};

use crate::address::decompose;

/// The one block copy that writes a private variable, and the marks of its lifetime, if all its other uses only read it.
fn only_copy(variable: Value) -> Option<(Value, Vec<Value>)> {
    let (mut work, mut copies, mut marks) = (vec![variable], Vec::new(), Vec::new());
    while let Some(address) = work.pop() {
        for user in address.users() {
            match (user.opcode()?, user.callee().and_then(Function::intrinsic_name).as_deref()) {
                (LLVMGetElementPtr | LLVMAddrSpaceCast, _) => work.push(user),
                (LLVMLoad, _) => {}
                (_, Some("llvm.memcpy")) => copies.extend(Some(user).filter(|copy| copy.operand(0) == address)),
                (_, Some("llvm.lifetime.start" | "llvm.lifetime.end")) => marks.push(user),
                _ => return None,
            }
        }
    }
    let [copy] = copies[..] else { return None };
    Some((copy, marks))
}

/// Reads what these parameters point to, and these constant variables, in place of copies that nothing changes. The function's
/// variables must be in registers as far as they can be.
pub fn read_originals(module: &Module, function: Function, params: &[Value], constants: &[Value]) {
    let elide = |&variable: &Value| {
        let (copy, marks) = only_copy(variable)?;
        let [(_, into, to_indices), (original, from, from_indices)] = [0, 1].map(|it| decompose(copy.operand(it)));
        let is_steady = params.contains(&original) || constants.contains(&original);
        let is_whole = into == 0 && copy.operand(2).as_int()? as u64 == module.layout().size(variable.allocated_type());
        // Its loads may count on the copy's alignment.
        let fits = || {
            let index = function.params().iter().position(|&param| param == original);
            let stated = index.map(|index| function.attribute_number(Place::Param(index as u32), "align").unwrap_or(1));
            let alignment = stated.unwrap_or_else(|| original.alignment().max(1).into());
            (alignment | from as u64).is_multiple_of(variable.alignment().into())
        };
        (is_steady && is_whole && fits() && to_indices.is_empty() && from_indices.is_empty()).then(|| {
            marks.into_iter().chain([copy]).for_each(Value::erase);
            let b = Builder::before(variable);
            variable.replace(b.reinterpret(b.offset(original, from), variable.ty()));
        })
    };
    // A copy may be of a copy.
    let variables = || function.entry().instructions().into_iter().filter(|it| it.is(LLVMAlloca)).collect::<Vec<_>>();
    loop {
        constants.iter().copied().for_each(Value::expand_constant_users);
        if variables().iter().filter_map(elide).count() == 0 {
            break;
        }
    }
}
