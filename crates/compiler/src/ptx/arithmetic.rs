//! Floating-point operations that NVPTX does too exactly, or not exactly enough.

use llvm::{Builder, Module, Opcode, Type, Value};

use crate::builtins::{self, MAY_APPROXIMATE, SPIR_FUNCTION_CONVENTION};

/// The error of `div.full`.
const DIVISION_ULPS: f32 = 2.0;

fn instructions(module: &Module) -> impl Iterator<Item = Value> {
    module.functions().into_iter().flat_map(|function| function.instructions())
}

/// Replaces a binary operation with `scalar` of each pair of lanes.
fn replace_by_lanes(operation: Value, scalar: impl Fn(&Builder, [Value; 2]) -> Value) {
    let (b, ty) = (Builder::before(operation), operation.ty());
    let pick = |value: Value, lane| if value.ty().lanes().is_some() { b.extract_lane(value, lane) } else { value };
    let one = |lane| scalar(&b, [0, 1].map(|index| pick(operation.operand(index), lane)));
    operation.replace(match ty.lanes() {
        Some(lanes) => (0..lanes).fold(ty.poison(), |all, lane| b.insert_lane(all, one(lane), lane)),
        None => one(0),
    });
}

/// Hands `frem`, which NVPTX gets wrong for large quotients, and `powi`, which it lacks, to the built-in library.
pub fn link_missing(module: &Module) -> Result<(), String> {
    let built_in = |operation: Value| {
        let is_power = || operation.callee().and_then(|it| it.intrinsic_name()).is_some_and(|name| name == "llvm.powi");
        let code = match operation.ty().scalar() {
            ty if ty == Type::float() => "f",
            ty if ty == Type::double() => "d",
            _ => return None,
        };
        let remainder = operation.is(Opcode::LLVMFRem).then(|| format!("_Z4fmod{code}{code}"));
        Some((operation, remainder.or_else(|| is_power().then(|| format!("_Z4pown{code}i")))?))
    };
    let missing: Vec<_> = instructions(module).filter_map(built_in).collect();
    for (operation, symbol) in &missing {
        replace_by_lanes(*operation, |b, args| {
            let function = module.declare(symbol, Type::function(args[0].ty(), &args.map(Value::ty)));
            function.set_convention(SPIR_FUNCTION_CONVENTION);
            b.call(function, &args)
        });
    }
    if missing.is_empty() { Ok(()) } else { builtins::link_for_ptx(module) }
}

/// Uses the cheaper division that OpenCL allows. NVPTX ignores `!fpmath`, and sees to fast maths itself.
pub fn relax_divisions(module: &Module) {
    let may_relax = |it: &Value| {
        it.is(Opcode::LLVMFDiv)
            && it.ty().scalar() == Type::float()
            && it.allowed_ulps() >= DIVISION_ULPS
            && it.fast_math() & MAY_APPROXIMATE == 0
    };
    for division in instructions(module).filter(may_relax) {
        replace_by_lanes(division, |b, [x, y]| {
            // A rounded reciprocal and a rounded product are within the allowance too.
            match y.as_float().map(|divisor| (1.0 / divisor) as f32).filter(|reciprocal| reciprocal.is_normal()) {
                Some(reciprocal) => b.binary(Opcode::LLVMFMul, x, x.ty().const_float(reciprocal.into())),
                None => b.intrinsic("llvm.nvvm.div.full", &[], &[x, y]),
            }
        });
    }
}
