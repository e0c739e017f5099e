//! HIP's pointer arguments.
//!
//! A kernel takes them as global pointers, and clang makes them generic by way of an integer. That hides where they point:
//! from LLVM's alias analysis, from the GPU's choice of instruction, and from the search for shared memory.

use llvm::{Builder, Module, Opcode};

use crate::signature;

pub fn cast_directly(module: &Module) {
    for param in signature::kernels(module).flat_map(|kernel| kernel.params()) {
        let integers =
            param.users().into_iter().filter(|user| user.is(Opcode::LLVMPtrToInt) && user.ty().int_bits() == Some(64));
        let pointers = integers.flat_map(|integer| integer.users()).filter(|user| user.is(Opcode::LLVMIntToPtr));
        for pointer in pointers.filter(|pointer| pointer.ty().address_space() == Some(signature::GENERIC)) {
            pointer.replace(Builder::before(pointer).reinterpret(param, pointer.ty()));
        }
    }
}
