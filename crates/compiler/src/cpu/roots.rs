//! Reciprocal square roots, which need not wait twice on the divider.
//!
//! With AVX-512 one is the processor's estimate and a correction, which is also the more accurate. Older estimates are too rough
//! to gain by. The operation stays whole until the code is widened, so that LLVM folds none in one variant and not in another.

use artifact::target::CpuLevel;
use llvm::Opcode::{LLVMFDiv, LLVMFMul};
use llvm::{Builder, Function, Module, RealPredicate, Type, Value};
use spmd::RECIPROCAL_ROOT;

use crate::builtins::MAY_APPROXIMATE;

/// The series of `((1 - e)^-0.5 - 1) / e`, as far as a double needs it. A float needs one term.
const SERIES: [f64; 4] = [1.0 / 2.0, 3.0 / 8.0, 5.0 / 16.0, 35.0 / 128.0];

fn reciprocal_root(b: &Builder, x: Value) -> Value {
    spmd::call_by_lane(b, RECIPROCAL_ROOT, x.ty(), &[x])
}

pub fn redefine_built_ins(module: &Module) {
    for function in ["_Z5rsqrtf", "_Z5rsqrtd"].into_iter().filter_map(|name| module.function(name)) {
        // A program may define one for itself.
        if let [root, quotient, end] = function.instructions()[..]
            && (radicand(root), quotient.is(LLVMFDiv)) == (Some(function.param(0)), true)
            && quotient.operand(0).as_float() == Some(1.0)
        {
            quotient.replace(reciprocal_root(&Builder::before(end), function.param(0)));
        }
    }
}

fn radicand(root: Value) -> Option<Value> {
    let is_real = [Type::float(), Type::double()].contains(&root.ty().scalar());
    (is_real && spmd::by_lane_name(root.callee()?) == Some("sqrt")).then(|| root.operand(0))
}

/// Makes a product of each division by a root that may approximate.
pub fn join_divisions(function: Function) {
    for quotient in function.instructions() {
        let is_free = quotient.is(LLVMFDiv) && quotient.fast_math() & MAY_APPROXIMATE != 0;
        let Some(x) = is_free.then(|| radicand(quotient.operand(1))).flatten() else { continue };
        let b = Builder::before(quotient);
        quotient.replace(b.binary(LLVMFMul, quotient.operand(0), reciprocal_root(&b, x)));
    }
}

/// Returns whether there were any.
pub fn lower(module: &Module, level: CpuLevel) -> bool {
    let overloads = module.functions().into_iter().filter(|&it| spmd::by_lane_name(it) == Some(RECIPROCAL_ROOT));
    let calls: Vec<Value> = overloads.flat_map(Function::calls).collect();
    for &call in &calls {
        let (b, x) = (Builder::before(call), call.operand(0));
        call.replace(match level >= CpuLevel::Avx512 {
            true => corrected(&b, x, estimate(&b, x)),
            false => b.fdiv(x.ty().const_float(1.0), b.intrinsic("llvm.sqrt", &[x.ty()], &[x])),
        });
    }
    !calls.is_empty()
}

/// To 14 bits, which are the same at every width.
fn estimate(b: &Builder, x: Value) -> Value {
    let Some(lanes) = x.ty().lanes() else {
        return b.extract_lane(estimate(b, b.splat(x, 1)), 0);
    };
    let (name, bits) = if x.ty().scalar() == Type::double() { ("pd", 64) } else { ("ps", 32) };
    let length = lanes.next_power_of_two().max(128 / bits);
    let part = |first: u32, count: u32| b.shuffle(x, x, (first..first + count).map(|lane| Some(lane % lanes)));
    let whole = if length * bits > 512 {
        let [low, high] = [0, length / 2].map(|first| estimate(b, part(first, length / 2)));
        b.shuffle(low, high, (0..length).map(Some))
    } else {
        let (padded, all_lanes) = (part(0, length), Type::int(length.max(8)).const_int(-1));
        let instruction = format!("llvm.x86.avx512.rsqrt14.{name}.{}", length * bits);
        b.intrinsic(&instruction, &[], &[padded, padded.ty().zero(), all_lanes])
    };
    b.shuffle(whole, whole, (0..lanes).map(Some))
}

fn corrected(b: &Builder, x: Value, estimate: Value) -> Value {
    let ty = x.ty();
    let fma = |x, y, z| b.intrinsic("llvm.fma", &[ty], &[x, y, z]);
    let root = b.binary(LLVMFMul, x, estimate);
    let error = fma(b.fneg(root), estimate, ty.const_float(1.0));
    let terms = SERIES.iter().take(if ty.scalar() == Type::double() { SERIES.len() } else { 1 });
    let factor = terms.rev().map(|&term| ty.const_float(term)).reduce(|sum, term| fma(sum, error, term));
    let result = fma(b.binary(LLVMFMul, estimate, factor.expect("there is a term")), error, estimate);
    // The estimate is right for zero and infinity, where the product is no number.
    b.select(b.fcmp(RealPredicate::LLVMRealORD, root, root), result, estimate)
}
