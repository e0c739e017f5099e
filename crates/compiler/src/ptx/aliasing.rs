//! Makes use of a launch's addresses being apart.

use artifact::request::{Linked, Variant};
use llvm::{Builder, Function, Machine, Module, Opcode, Place, Value};

use crate::inline::{inline_all, is_indirect_call};
use crate::signature;

/// Makes every address that the kernel takes `restrict`, if the variant knows that they are apart and the kernel has no
/// other way to reach their memory.
pub fn restrict(program: &Linked, module: &Module, variant: &Variant, machine: &Machine) -> Result<(), String> {
    let is_known = variant.tuning.as_ref().is_some_and(|tuning| tuning.facts.are_apart);
    let Some(kernel) = module.function(&variant.kernel).filter(|_| is_known) else { return Ok(()) };
    // A copy is inspected, since every variant must settle its rounding on the same code.
    if is_self_contained(&Module::from_bitcode(&program.bitcode)?, &variant.kernel, machine)? {
        let params = signature::params::describe(module.layout(), kernel);
        let addresses = (0..).zip(&params).filter(|(_, param)| param.is_address());
        addresses.for_each(|(index, _)| kernel.add_attribute(Place::Param(index), "noalias", 0));
    }
    Ok(())
}

/// Whether it takes no address from memory or from an integer, and orders no memory but by barriers.
fn is_self_contained(module: &Module, kernel: &str, machine: &Machine) -> Result<bool, String> {
    module.strip_debug_info();
    let kernel = module.function(kernel).ok_or("the program has no such kernel")?;
    let caller = module.add_function("lanewise.caller", kernel.value_type());
    let b = Builder::at_end(caller.append_block());
    b.call(kernel, &caller.params());
    b.ret(None);
    inline_all(module, machine)?;
    module.run_passes("function(sroa,early-cse)", None)?;
    let derives = |it: Value| {
        use Opcode::*;
        [LLVMGetElementPtr, LLVMAddrSpaceCast, LLVMAlloca, LLVMPHI, LLVMSelect].into_iter().any(|opcode| it.is(opcode))
    };
    let is_accessing = |it: Value| it.is(Opcode::LLVMLoad) || it.is(Opcode::LLVMStore);
    let reaches_out = |it: Value| {
        it.ty().scalar().is_pointer() && !derives(it)
            || it.is(Opcode::LLVMFence)
            || it.is_atomic()
            || is_accessing(it) && it.is_volatile()
            || is_indirect_call(it)
    };
    Ok(!module.functions().into_iter().flat_map(Function::instructions).any(reaches_out))
}
