//! Fuses the multiplications and additions that the source allows to be.
//!
//! Left to the back end, which ones fuse would depend on unrolling, and a kernel's results would change as it got hot.

use llvm::{Builder, Function, Opcode, Value};

pub fn fuse(function: Function) {
    let may_fuse = |value: Value| value.fast_math() & Value::MAY_CONTRACT != 0;
    for sum in function.instructions() {
        let subtracts = sum.is(Opcode::LLVMFSub);
        if !(subtracts || sum.is(Opcode::LLVMFAdd)) || !may_fuse(sum) {
            continue;
        }
        let is_product = |side: &u32| sum.operand(*side).is(Opcode::LLVMFMul) && may_fuse(sum.operand(*side));
        let Some(side) = [0, 1].into_iter().find(is_product) else { continue };
        let (b, product) = (Builder::before(sum), sum.operand(side));
        let mut args = [product.operand(0), product.operand(1), sum.operand(1 - side)];
        if subtracts {
            let negated = if side == 0 { 2 } else { 0 };
            args[negated] = b.fneg(args[negated]);
        }
        let fused = b.intrinsic("llvm.fmuladd", &[sum.ty()], &args);
        fused.set_fast_math(sum.fast_math() & product.fast_math());
        sum.replace(fused);
    }
}
