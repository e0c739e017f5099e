//! Arithmetic that NVPTX does too exactly, not exactly enough, or in too many steps.

use llvm::{Builder, Function, IntPredicate, Module, Opcode, Type, Value};

use crate::builtins::{self, MAY_APPROXIMATE, SPIR_FUNCTION_CONVENTION};

/// The error of `div.full`.
const DIVISION_ULPS: f32 = 2.0;
const DIVISION: &str = "llvm.nvvm.div.full";
/// This one gives 0 for a divisor past 2^126.
const ROUGH_DIVISION: &str = "llvm.nvvm.div.approx.f";
const ROOT: &str = "llvm.nvvm.sqrt.approx.f";

fn instructions(module: &Module) -> impl Iterator<Item = Value> {
    module.functions().into_iter().flat_map(|function| function.instructions())
}

/// Replaces an operation with `scalar` of its operands in each lane.
fn replace_by_lanes<const N: usize>(operation: Value, scalar: impl Fn(&Builder, [Value; N]) -> Value) {
    let (b, ty) = (Builder::before(operation), operation.ty());
    let pick = |value: Value, lane| if value.ty().lanes().is_some() { b.extract_lane(value, lane) } else { value };
    let one = |lane| scalar(&b, std::array::from_fn(|index| pick(operation.operand(index as u32), lane)));
    operation.replace(match ty.lanes() {
        Some(lanes) => (0..lanes).fold(ty.poison(), |all, lane| b.insert_lane(all, one(lane), lane)),
        None => one(0),
    });
}

/// Hands `frem`, which NVPTX gets wrong for large quotients, and `powi`, which it lacks, to the built-in library.
pub fn link_missing(module: &Module) -> Result<(), String> {
    let built_in = |operation: Value| {
        let is_power = || calls(operation, "llvm.powi");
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
        replace_by_lanes(*operation, |b, args: [Value; 2]| {
            let function = module.declare(symbol, Type::function(args[0].ty(), &args.map(Value::ty)));
            function.set_convention(SPIR_FUNCTION_CONVENTION);
            b.call(function, &args)
        });
    }
    if missing.is_empty() { Ok(()) } else { builtins::link_for_ptx(module) }
}

/// Gives divisions and roots the cheaper instructions that they allow. NVPTX ignores `!fpmath`, and LLVM would work out
/// exactly whatever a variant's constants let it.
pub fn choose_approximations(module: &Module) -> Result<(), String> {
    let may_approximate = |it: Value| it.fast_math() & MAY_APPROXIMATE != 0;
    let is_relaxed = |it: &Value| {
        it.is(Opcode::LLVMFDiv)
            && it.ty().scalar() == Type::float()
            && (may_approximate(*it) || it.allowed_ulps() >= DIVISION_ULPS)
    };
    if instructions(module).any(|it| is_relaxed(&it)) {
        module.run_passes("function(sroa,instsimplify)", None)?;
    }
    for operation in instructions(module) {
        let is_rough = may_approximate(operation);
        if is_relaxed(&operation) {
            replace_by_lanes(operation, |b, [x, y]| divide(b, x, y, is_rough));
        } else if is_rough && calls(operation, "llvm.sqrt") && operation.ty().scalar() == Type::float() {
            replace_by_lanes(operation, |b, [x]| b.intrinsic(ROOT, &[], &[x]));
        } else if is_rough {
            operation.set_fast_math(operation.fast_math() & !MAY_APPROXIMATE);
        }
    }
    Ok(())
}

fn calls(value: Value, intrinsic: &str) -> bool {
    value.callee().and_then(Function::intrinsic_name).is_some_and(|name| name == intrinsic)
}

fn reciprocal(divisor: Value) -> Option<f32> {
    divisor.as_float().map(|divisor| (1.0 / divisor) as f32).filter(|reciprocal| reciprocal.is_normal())
}

fn divide(b: &Builder, x: Value, y: Value, is_rough: bool) -> Value {
    let factor = match reciprocal(y) {
        // A rounded reciprocal and a rounded product are within the allowance too.
        Some(reciprocal) => x.ty().const_float(reciprocal.into()),
        None if !is_rough => return b.intrinsic(DIVISION, &[], &[x, y]),
        None if calls(y, ROOT) => b.intrinsic("llvm.nvvm.rsqrt.approx.f", &[], &y.args()),
        None => return b.intrinsic(ROUGH_DIVISION, &[], &[x, y]),
    };
    b.binary(Opcode::LLVMFMul, x, factor)
}

/// NVIDIA's assembler works out an approximation of a constant, and not as the hardware does. So that variants agree,
/// such a constant is mixed with a zero that only a running kernel knows.
pub fn hide_constants(module: &Module) {
    for call in instructions(module) {
        let Some(name) = call.callee().and_then(Function::intrinsic_name) else { continue };
        let (divides, word) = (name == DIVISION || name == ROUGH_DIVISION, Type::int(32));
        let is_approximate = divides || name.starts_with("llvm.nvvm.") && name.contains(".approx");
        let Some(constant) = call.args().pop().filter(|it| is_approximate && it.ty() == Type::float()) else {
            continue;
        };
        let Some(value) = constant.as_float().map(|it| it as f32) else { continue };
        let (b, is_power_of_two) = (Builder::before(call), value.to_bits() << 9 == 0);
        if divides && is_power_of_two && (1e-30..1e30).contains(&value) {
            call.replace(divide(&b, call.operand(0), constant, false));
        } else {
            let bytes = b.intrinsic("llvm.nvvm.read.ptx.sreg.dynamic_smem_size", &[], &[]);
            let bits = b.add(b.lshr(bytes, word.const_int(31)), word.const_int(value.to_bits().into()));
            call.set_operand(divides.into(), b.reinterpret(bits, Type::float()));
        }
    }
}

/// The word and the mask of a test that one bit is set.
fn bit_test(test: Value) -> Option<(Value, i64)> {
    if test.is(Opcode::LLVMTrunc) {
        let word = test.operand(0);
        let places =
            word.is(Opcode::LLVMLShr).then(|| word.operand(1).as_int()).flatten().filter(|it| (0..32).contains(it));
        return Some(places.map_or((word, 1), |places| (word.operand(0), 1 << places)));
    }
    let is_unequal = test.is(Opcode::LLVMICmp) && test.int_predicate() == IntPredicate::LLVMIntNE;
    let masked =
        (is_unequal && test.operand(1).is_zero()).then(|| test.operand(0)).filter(|it| it.is(Opcode::LLVMAnd))?;
    Some((masked.operand(0), masked.operand(1).as_int()?))
}

/// The back end tests for a set bit with a shift, and for a clear one with the mask alone. A vote can negate for free, so
/// it gets the second test, behind a negation that the back end cannot see through. A radix sort is mostly such votes.
pub fn mask_votes(module: &Module) -> Result<(), String> {
    let votes = module.function("llvm.nvvm.vote.ballot.sync").map(Function::calls).unwrap_or_default();
    for &vote in &votes {
        let Some((word, mask)) = bit_test(vote.operand(1)) else { continue };
        let b = Builder::before(vote);
        let is_clear = b.icmp(IntPredicate::LLVMIntEQ, b.and(word, word.ty().const_int(mask)), word.ty().zero());
        vote.set_operand(1, b.assembly("not.pred $0, $1;", "=b,b", is_clear.ty(), &[is_clear]));
    }
    if votes.is_empty() { Ok(()) } else { module.run_passes("function(early-cse)", None) }
}
