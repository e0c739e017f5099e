//! HIP's casts from floats to integers of 8 and 16 bits.
//!
//! clang makes each cast saturate at its own width. GPUs saturate at 32 bits and keep the low ones, so that a value a
//! little out of range wraps as it does on the host, and programs compare the two.

use llvm::{Builder, Module, Opcode, Type};

const SATURATING: [&str; 2] = ["llvm.fptosi.sat", "llvm.fptoui.sat"];

pub fn saturate_at_32_bits(module: &Module) {
    for function in module.functions() {
        let Some(name) = function.intrinsic_name().filter(|name| SATURATING.contains(&name.as_str())) else { continue };
        for cast in function.calls().into_iter().filter(|cast| cast.ty().scalar_bits().is_some_and(|bits| bits < 32)) {
            let (b, number, wide) = (Builder::before(cast), cast.operand(0), cast.ty().with_scalar(Type::int(32)));
            let saturated = b.intrinsic(&name, &[wide, number.ty()], &[number]);
            cast.replace(b.cast(Opcode::LLVMTrunc, saturated, cast.ty()));
        }
    }
}
