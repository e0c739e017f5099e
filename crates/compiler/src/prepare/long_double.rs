//! Keeps the host's `long double`, which no device has, apart from the device's, which is `double`.
//!
//! See [`artifact::hip_flags::LongDouble`] for the two ways in which a source is compiled.

use artifact::hip_flags::NARROW_LONG_DOUBLE;
use artifact::request::Failure;
use llvm::{Function, Module, Opcode, TypeKind, Value};
use rustc_hash::FxHashSet;

use crate::diagnostic::Faults;
use crate::signature::{self, LOCAL};

pub const MESSAGE: &str = "`long double` has another format on the host than on the device: share `double` instead";

/// Whether an instruction makes or stores a number in the host's format.
pub fn has_hosts_format(instruction: Value) -> bool {
    let number = if instruction.is(Opcode::LLVMStore) { instruction.operand(0) } else { instruction };
    number.ty().kind() == TypeKind::LLVMX86_FP80TypeKind
}

/// Refuses the device's `long double`, and any struct that holds one, in memory that the host may share. It must see
/// the accesses as clang wrote them.
pub fn refuse_sharing(module: &Module) -> Result<(), Failure> {
    let mut faults = Faults::default();
    for function in module.functions().into_iter().filter(|function| function.setting(NARROW_LONG_DOUBLE).is_some()) {
        let instructions = function.instructions();
        if takes_complex(function) {
            faults.add(*function, MESSAGE);
        } else if let Some(&access) = instructions.iter().find(|&&it| it.accesses_type("long double") && is_shared(it))
        {
            faults.add(access, MESSAGE);
        }
        instructions.into_iter().for_each(Value::remove_type_tags);
    }
    faults.into_result()
}

/// clang gives no type tag to the parts of a complex number, but a kernel's name holds its parameters' types.
fn takes_complex(function: Function) -> bool {
    signature::is_kernel(function) && function.name().contains("St7complexIeE")
}

fn is_shared(access: Value) -> bool {
    match access.opcode() {
        Some(Opcode::LLVMStore) => is_kernel_parameter(access.operand(0)) || may_reach_host(access.operand(1)),
        Some(Opcode::LLVMCall) => access.args().into_iter().filter(|arg| arg.ty().is_pointer()).any(may_reach_host),
        _ => may_reach_host(access.operand(0)),
    }
}

fn is_parameter(value: Value) -> bool {
    value.kind() == llvm::ValueKind::LLVMArgumentValueKind
}

fn is_kernel_parameter(value: Value) -> bool {
    is_parameter(value) && signature::is_kernel(value.parent_function())
}

/// Follows a pointer back, until each way ends at memory that only the device fills and reads.
fn may_reach_host(pointer: Value) -> bool {
    let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        if seen.insert(pointer) {
            let Some(origins) = origins(pointer) else { return true };
            pending.extend(origins);
        }
    }
    false
}

/// The pointers that this one comes from, or that its memory is copied from. `None` if the host may be among them.
fn origins(pointer: Value) -> Option<Vec<Value>> {
    if pointer.is_variable() {
        let is_devices = pointer.ty().address_space() == Some(LOCAL) || !signature::is_program_variable(pointer);
        return is_devices.then(Vec::new);
    }
    if is_parameter(pointer) {
        let function = pointer.parent_function();
        let index = function.params().iter().position(|&param| param == pointer)?;
        let is_only_called = !signature::is_kernel(function) && !signature::calls::is_address_taken(function);
        return is_only_called.then(|| function.calls().iter().map(|call| call.args()[index]).collect());
    }
    Some(match pointer.opcode().or(pointer.const_opcode())? {
        Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast => vec![pointer.operand(0)],
        Opcode::LLVMPHI => pointer.operands().collect(),
        Opcode::LLVMSelect => pointer.operands().skip(1).collect(),
        Opcode::LLVMAlloca => {
            let copies = uses(pointer).into_iter().filter(|&user| is_copy(user));
            copies.map(|copy| copy.operand(1)).collect()
        }
        Opcode::LLVMLoad => {
            let variable = Some(without_cast(pointer.operand(0))).filter(|it| it.is(Opcode::LLVMAlloca))?;
            let stores = uses(variable).into_iter().filter(|user| user.is(Opcode::LLVMStore));
            stores.map(|store| store.operand(0)).collect()
        }
        Opcode::LLVMCall => {
            let callee = pointer.callee().filter(|callee| !callee.is_declaration())?;
            let returns = callee.instructions().into_iter().filter(|it| it.is(Opcode::LLVMRet));
            returns.map(|it| it.operand(0)).collect()
        }
        _ => return None,
    })
}

fn without_cast(pointer: Value) -> Value {
    if pointer.is(Opcode::LLVMAddrSpaceCast) { pointer.operand(0) } else { pointer }
}

/// clang reaches a private variable through a cast to the generic address space.
fn uses(variable: Value) -> Vec<Value> {
    let through_cast = |user: Value| if user.is(Opcode::LLVMAddrSpaceCast) { user.users() } else { vec![user] };
    variable.users().into_iter().flat_map(through_cast).collect()
}

fn is_copy(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMCall) && instruction.callee().is_some_and(|it| it.name().starts_with("llvm.memcpy"))
}
