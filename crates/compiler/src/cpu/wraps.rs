//! Keeps LLVM's back end from taking `bytes[(int)(u + 1)]` for the byte after `bytes[(int)u]`.
//!
//! It looks through the extension of a sum that may wrap, and would join the two accesses.

use llvm::Opcode::{LLVMAdd, LLVMGetElementPtr, LLVMSExt};
use llvm::{Builder, Function, Module, Type, Value};

pub fn hide_wrapping_sums(module: &Module) {
    let instructions = module.functions().into_iter().flat_map(Function::instructions);
    for address in instructions.filter(|it| it.is(LLVMGetElementPtr) && it.ty().is_pointer()) {
        let [(index, 1)] = address.address_terms().1[..] else { continue };
        let (user, sum) = if index.is(LLVMSExt) { (index, index.operand(0)) } else { (address, index) };
        let may_wrap = |sum: Value| sum.is(LLVMAdd) && sum.operand(1).is_constant() && !sum.has_no_signed_wrap();
        if sum.ty() == Type::int(32) && may_wrap(sum) {
            let hidden = Builder::before(user).assembly("", "=r,0", sum.ty(), &[sum]);
            (0..).zip(user.operands()).filter(|it| it.1 == sum).for_each(|(place, _)| user.set_operand(place, hidden));
        }
    }
}
