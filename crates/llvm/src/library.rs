//! Bringing a program and its libraries into one plain module.

use std::mem::ManuallyDrop;
use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::prelude::{LLVMBool, LLVMModuleRef};

use crate::module::diagnosed;
use crate::{Module, NO_NAME, Value, ValueKind, borrowed_text, context, owned_text};

unsafe extern "C" {
    fn lanewise_link_needed(into: LLVMModuleRef, from: LLVMModuleRef) -> LLVMBool;
    fn lanewise_replace_opaque_types(module: LLVMModuleRef);
    fn lanewise_unname_structures(module: LLVMModuleRef);
    fn lanewise_renumber_address_spaces(module: LLVMModuleRef, numbers: *const u32, count: usize);
    fn lanewise_nvptx_to_spir(module: LLVMModuleRef);
}

impl Module {
    /// Reads LLVM's textual form, and verifies it.
    pub fn from_text(text: &str) -> Result<Self, String> {
        let (mut module, mut message) = (null_mut(), null_mut());
        let buffer = ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), NO_NAME));
        let failed = ffi!(LLVMParseIRInContext2(context(), buffer, &mut module, &mut message)) != 0;
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        if failed {
            return Err(owned_text(message));
        }
        let module = Self(module);
        module.verify().map(|()| module)
    }

    /// Takes from `library` what this module declares, and what that needs. The rest is never read.
    pub fn link_needed(&self, library: &'static [u8]) -> Result<(), String> {
        let library = ManuallyDrop::new(Module::lazily_from_bitcode(library)?);
        diagnosed(|| ffi!(lanewise_link_needed(self.0, library.0)))
    }

    /// Makes image types `ptr addrspace(1)`, and samplers, events and other target types `i64`. It replaces the
    /// functions that take or return one.
    pub fn replace_opaque_types(&self) {
        ffi!(lanewise_replace_opaque_types(self.0));
    }

    /// Makes structures with the same fields one type in all code. It replaces the functions that take or return one.
    pub fn unname_structures(&self) {
        ffi!(lanewise_unname_structures(self.0));
    }

    /// Moves each address space `n` to `numbers[n]`, where several may meet; a space that is moved to must not move.
    /// It replaces every variable, and the functions whose types change. The module must have no aliases.
    pub fn renumber_address_spaces(&self, numbers: &[u32]) {
        ffi!(lanewise_renumber_address_spaces(self.0, numbers.as_ptr(), numbers.len()));
    }

    /// Gives a module that clang made for `nvptx64` SPIR's address spaces and calling conventions. It replaces every
    /// variable and function.
    pub fn nvptx_to_spir(&self) {
        ffi!(lanewise_nvptx_to_spir(self.0));
    }

    /// Whether there is assembly outside any function.
    pub fn has_assembly(&self) -> bool {
        let mut length = 0;
        ffi!(LLVMGetModuleInlineAsm(self.0, &mut length));
        length != 0
    }
}

impl Value {
    /// The text, if this is inline assembly.
    pub fn as_assembly(self) -> Option<String> {
        let mut length = 0;
        (self.kind() == ValueKind::LLVMInlineAsmValueKind)
            .then(|| borrowed_text(ffi!(LLVMGetInlineAsmAsmString(self.0, &mut length)), length))
    }

    /// The constraints, if this is inline assembly.
    pub fn assembly_constraints(self) -> Option<String> {
        let mut length = 0;
        (self.kind() == ValueKind::LLVMInlineAsmValueKind)
            .then(|| borrowed_text(ffi!(LLVMGetInlineAsmConstraintString(self.0, &mut length)), length))
    }
}
