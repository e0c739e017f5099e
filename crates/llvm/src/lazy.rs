//! Reading only the functions of a module that are wanted, which costs little however many others it has.

use std::collections::HashSet;
use std::ptr::null_mut;

use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use llvm_sys::prelude::{LLVMBool, LLVMModuleRef, LLVMValueRef};

use crate::module::{diagnosed, view};
use crate::{Function, Module, context};

unsafe extern "C" {
    fn lanewise_read_body(function: LLVMValueRef) -> LLVMBool;
    fn lanewise_finish_reading(module: LLVMModuleRef) -> LLVMBool;
}

impl Module {
    /// Reads every variable, the functions that are roots, and those that they call by name. `is_root` sees functions
    /// whose bodies have not been read. Any other function that is still named becomes a declaration.
    pub fn from_part_of(bitcode: &[u8], is_root: impl Fn(Function) -> bool) -> Result<Self, String> {
        let mut raw = null_mut();
        // The module borrows the bitcode until it has been read to the end or dropped, both of which happen here.
        diagnosed(|| ffi!(LLVMGetBitcodeModuleInContext2(context(), view(bitcode), &mut raw)))?;
        let module = Self(raw);
        let mut unread: Vec<Function> = module.functions().into_iter().filter(|&function| is_root(function)).collect();
        let mut reached: HashSet<Function> = unread.iter().copied().collect();
        while let Some(function) = unread.pop() {
            diagnosed(|| ffi!(lanewise_read_body(function.0.0)))?;
            let callees = function.instructions().into_iter().filter_map(|instruction| instruction.callee());
            unread.extend(callees.filter(|&callee| reached.insert(callee)));
        }
        diagnosed(|| ffi!(lanewise_finish_reading(module.0)))?;
        let is_unused = |function: &Function| !reached.contains(function) && function.users().is_empty();
        module.functions().into_iter().filter(is_unused).for_each(Function::erase);
        Ok(module)
    }
}
