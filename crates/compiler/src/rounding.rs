//! Settles how each floating-point operation rounds, wherever the source leaves a choice.
//!
//! Left to LLVM, the choices would hang on what it unrolls, folds and vectorises, and a kernel's results would change as
//! it got hot. So they are made once, on inlined code that knows nothing yet of the launch: all variants start from the
//! same operations.

use llvm::{Builder, Function, Machine, Module, Opcode, Value};

use crate::builtins::MAY_APPROXIMATE;

pub struct Rules {
    pub has_fma: bool,
    /// The fast-math flags that stay, since the target acts on them alike in every variant.
    pub kept_flags: u32,
    /// Whether variables must stay in memory, for a debugger.
    pub keeps_variables: bool,
    /// Uses the freedom to approximate, before that is taken away.
    pub approximate: fn(Function),
}

pub fn settle(module: &Module, machine: &Machine, rules: &Rules) -> Result<(), String> {
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        let freedoms = function.instructions().into_iter().fold(0, |all, it| all | it.fast_math()) & !rules.kept_flags;
        // A product may reach its sum through a structure, and fast maths has reciprocals and constants to gather.
        if freedoms != 0 && !rules.keeps_variables {
            let passes = if freedoms == Value::MAY_CONTRACT { "sroa" } else { "sroa,instcombine<no-verify-fixpoint>" };
            function.run_passes(passes, Some(machine))?;
        }
        if freedoms & MAY_APPROXIMATE != 0 {
            (rules.approximate)(function);
        }
        if freedoms & Value::MAY_CONTRACT != 0 && rules.has_fma {
            fuse(function);
        }
        for instruction in function.instructions() {
            instruction.set_fast_math(instruction.fast_math() & rules.kept_flags);
            if instruction.callee().and_then(Function::intrinsic_name).is_some_and(|name| name == "llvm.fmuladd") {
                resolve_multiply_add(instruction, rules.has_fma);
            }
        }
    }
    Ok(())
}

fn resolve_multiply_add(call: Value, has_fma: bool) {
    let (b, args) = (Builder::before(call), call.args());
    let result = match has_fma {
        true => b.intrinsic("llvm.fma", &[call.ty()], &args),
        false => b.binary(Opcode::LLVMFAdd, b.binary(Opcode::LLVMFMul, args[0], args[1]), args[2]),
    };
    result.set_fast_math(call.fast_math());
    call.replace(result);
}

fn fuse(function: Function) {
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
        let fused = b.intrinsic("llvm.fma", &[sum.ty()], &args);
        fused.set_fast_math(sum.fast_math() & product.fast_math());
        sum.replace(fused);
    }
}
