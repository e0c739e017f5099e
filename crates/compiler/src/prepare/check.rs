//! The faults that a code generator must never meet.

use artifact::request::Failure;
use artifact::signature::{KernelInfo, ProgramInfo};
use artifact::target::Target;
use artifact::{MAX_LOCAL_BYTES, MAX_PRIVATE_BYTES};
use llvm::{Function, Module, Opcode, Value};

use super::long_double;
use crate::diagnostic::{Faults, program_error};
use crate::matrix;
use crate::primitive::Primitive;
use crate::signature::calls::{CallGraph, Effects};
use crate::signature::{self, LOCAL};

/// The most that a program's variables and constants may take together.
const MAX_STATIC_BYTES: u64 = 1 << 30;

pub fn program(module: &Module, calls: &CallGraph, info: &ProgramInfo, target: Target) -> Result<(), Failure> {
    if module.has_assembly() {
        return Err(program_error("assembly is not supported"));
    }
    let mut faults = Faults::default();
    variables(module, &mut faults);
    for function in module.functions() {
        if function.is_declaration() {
            declaration(function, &mut faults);
            matrices(function, target, &mut faults);
        } else {
            function.instructions().into_iter().for_each(|value| instruction(value, &mut faults));
            synchronisation(function, calls, &mut faults);
        }
    }
    for (kernel, info) in signature::kernels(module).zip(&info.kernels) {
        memory(kernel, info, &mut faults);
    }
    faults.into_result()
}

/// A name as the source spelt it.
fn source_name(global: Value) -> String {
    let symbol = global.name();
    let symbol = symbol.trim_start_matches("__clang_ocl_kern_imp_");
    let mangled = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    mangled.and_then(|name| name.demangle().ok()).unwrap_or_else(|| symbol.into())
}

fn variables(module: &Module, faults: &mut Faults) {
    let mut total = 0_u64;
    for variable in module.variables().into_iter().filter(|variable| variable.ty().address_space() != Some(LOCAL)) {
        if variable.is_declaration() {
            faults.add(variable, format!("variable `{}` is used but never defined", source_name(variable)));
            continue;
        }
        total = total.saturating_add(module.layout().size(variable.value_type()));
        if total > MAX_STATIC_BYTES {
            let name = source_name(variable);
            return faults
                .add(variable, format!("`{name}` takes the program's variables past {MAX_STATIC_BYTES} bytes"));
        }
    }
}

fn declaration(function: Function, faults: &mut Faults) {
    if !function.is_intrinsic() && Primitive::of(function).is_none() && spmd::by_lane_name(function).is_none() {
        faults.add(*function, format!("function `{}` is used but never defined", source_name(*function)));
    }
}

fn matrices(function: Function, target: Target, faults: &mut Faults) {
    use Primitive::*;
    let Some(MatrixLoad | MatrixStore | MatrixMultiply) = Primitive::of(function) else { return };
    for call in function.calls() {
        match (matrix::needed_capability(&call.args()), target) {
            (None, _) => faults.add(call, "no matrix operation has this shape and these types"),
            (Some(needed), Target::Ptx(gpu)) if gpu.sm < needed => {
                faults.add(call, format!("this matrix operation needs sm_{needed}, and the GPU is sm_{}", gpu.sm))
            }
            _ => {}
        }
    }
}

fn instruction(value: Value, faults: &mut Faults) {
    match value.opcode() {
        _ if long_double::has_hosts_format(value) => faults.add(value, long_double::MESSAGE),
        Some(Opcode::LLVMCall | Opcode::LLVMCallBr) if value.called_value().as_assembly().is_some() => {
            faults.add(value, "inline assembly is not supported");
        }
        Some(Opcode::LLVMCall) => {
            if let Some(callee) = value.callee().filter(|callee| callee.value_type() != value.called_type()) {
                faults.add(value, format!("this call does not match the definition of `{}`", source_name(*callee)));
            }
        }
        Some(Opcode::LLVMAlloca) if value.operand(0).as_int().is_none() => {
            faults.add(value, "the size of private memory must be known at compile time");
        }
        Some(Opcode::LLVMIndirectBr) => faults.add(value, "a computed goto is not supported"),
        _ => {}
    }
}

/// Lanes that recurse to different depths do not come together again where their calls return.
fn synchronisation(function: Function, calls: &CallGraph, faults: &mut Faults) {
    if calls.is_recursive(function) && calls.effects(function).contains(Effects::NEEDS_CONVERGENCE) {
        let name = source_name(*function);
        faults
            .add(*function, format!("`{name}` is recursive, so a warp operation in it must name its lanes in a mask"));
    }
}

fn memory(kernel: Function, info: &KernelInfo, faults: &mut Faults) {
    for (kind, bytes, limit) in
        [("local", info.static_local_bytes, MAX_LOCAL_BYTES), ("private", info.private_bytes, MAX_PRIVATE_BYTES)]
    {
        if bytes > limit {
            let name = source_name(*kernel);
            faults
                .add(*kernel, format!("kernel `{name}` uses {bytes} bytes of {kind} memory, and the limit is {limit}"));
        }
    }
}
