//! The first step of every code generator.

use llvm::{Function, Machine, Module, Opcode, Place};

use crate::primitive::Primitive;
use crate::signature;

/// Leaves only what recursion, a pointer or a rare slow path keeps a function of its own.
pub fn inline_all(module: &Module, machine: &Machine) -> Result<(), String> {
    machine.adopt(module);
    let functions = || module.functions().into_iter().filter(|function| !function.is_declaration());
    functions().filter(|&function| signature::is_kernel(function)).for_each(|kernel| kernel.internalise());
    module.run_passes("globaldce", None)?;
    // Across a barrier, other items write through a `restrict` pointer too.
    let synchronises = Primitive::Barrier.find(module).or(Primitive::SubGroupBarrier.find(module)).is_some();
    for function in functions() {
        let has = |name| function.has_attribute(Place::Function, name);
        if function.linkage() == llvm::Linkage::LLVMInternalLinkage && !(has("cold") && has("noinline")) {
            function.remove_attribute(Place::Function, "noinline");
            function.add_attribute(Place::Function, "alwaysinline", 0);
            let restricted = (0..function.params().len() as u32).filter(|_| synchronises);
            restricted.for_each(|index| function.remove_attribute(Place::Param(index), "noalias"));
        }
        function.set_convention(Function::C_CONVENTION);
        for call in function.instructions().into_iter().filter(|call| call.is(Opcode::LLVMCall)) {
            call.set_call_convention(Function::C_CONVENTION);
            call.remove_call_attribute("noinline");
        }
    }
    module.run_passes("always-inline,globaldce", Some(machine))
}
