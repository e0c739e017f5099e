//! Addresses as sums.

use llvm::{Opcode, Value};

/// What an address is computed from, and how far past that it lies.
pub fn decompose(mut address: Value) -> (Value, i64, Vec<(Value, i64)>) {
    let (mut constant, mut terms) = (0i64, Vec::new());
    while address.is(Opcode::LLVMGetElementPtr) || address.is(Opcode::LLVMAddrSpaceCast) {
        if address.is(Opcode::LLVMGetElementPtr) {
            let (own, own_terms) = address.address_terms();
            constant = constant.wrapping_add(own);
            terms.extend(own_terms);
        }
        address = address.operand(0);
    }
    (address, constant, terms)
}
