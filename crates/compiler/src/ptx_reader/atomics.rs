//! Atomics, fences, and the barriers that live in shared memory.

use llvm::AtomicOp::*;
use llvm::IntPredicate::*;
use llvm::Ordering::*;
use llvm::{Type, Value};

use super::body::Body;
use super::floats::Format;
use super::memory::{Order, drop_hints, pointer, space};
use super::scalar::{Scalar, word};
use super::syntax::{Instruction, Operand, Result};

pub fn lower(body: &Body, instruction: &mut Instruction) -> Result<bool> {
    match instruction.operation.as_str() {
        "atom" | "red" => atomic(body, instruction)?,
        "membar" | "fence" => {
            let is_total = instruction.operation == "membar" || instruction.take("sc");
            let ordering =
                if is_total { LLVMAtomicOrderingSequentiallyConsistent } else { LLVMAtomicOrderingAcquireRelease };
            body.fence(ordering).set_scope(Order::of(instruction).scope);
        }
        "mbarrier" => barrier(body, instruction)?,
        _ => return Ok(false),
    }
    Ok(true)
}

/// Replaces an integer with `change` of it, atomically, and returns the old one.
fn update(body: &Body, place: Value, ty: Type, scope: &str, change: impl FnOnce(Value) -> Value) -> Value {
    let first = body.load(ty, place);
    Order { ordering: Some(LLVMAtomicOrderingMonotonic), scope }.apply(first);
    let [old] = body.repeat([first], |[guess]| {
        let attempt = body.compare_exchange(place, guess, change(guess));
        attempt.set_scope(scope);
        ([body.extract_value(attempt, 0)], body.not(body.extract_value(attempt, 1)))
    });
    old
}

fn atomic(body: &Body, instruction: &mut Instruction) -> Result {
    let (space, Order { ordering, scope }) = (space(instruction), Order::of(instruction));
    drop_hints(instruction);
    let operation = instruction.require(&["add", "and", "or", "xor", "min", "max", "exch", "cas", "inc", "dec"])?;
    if instruction.operation == "red" {
        instruction.operands.insert(0, Operand::Name("_".into()));
    }
    let halves = if instruction.take("noftz") { Some(instruction.require(&["f16", "f16x2"])?) } else { None };
    let scalar = match halves {
        Some(name) => Scalar::bits(16 * Format::named(name).count),
        None => Scalar::of(instruction, &["b16", "b32", "b64", "u32", "u64", "s32", "s64", "f32", "f64"])?,
    };
    let [destination, address, values @ ..] = instruction.operands.as_slice() else {
        return Err("it needs an address".into());
    };
    let place = pointer(body, address, space)?;
    let values = values.iter().map(|value| body.read(value, scalar)).collect::<Result<Vec<_>>>()?;
    let change = |op| {
        let access = body.atomic(op, place, values[0], ordering.unwrap_or(LLVMAtomicOrderingMonotonic));
        access.set_scope(scope);
        access
    };
    let one = Type::int(scalar.bits).const_int(1);
    let old = match (operation, values.as_slice(), scalar.is_float) {
        ("add", &[addend], _) if halves.is_some() => update(body, place, scalar.ty(), scope, |old| {
            let halves = Type::half().vector(scalar.bits / 16);
            body.reinterpret(body.fadd(body.reinterpret(old, halves), body.reinterpret(addend, halves)), old.ty())
        }),
        ("add", [_], true) => change(LLVMAtomicRMWBinOpFAdd),
        ("add", [_], false) => change(LLVMAtomicRMWBinOpAdd),
        ("and", [_], false) => change(LLVMAtomicRMWBinOpAnd),
        ("or", [_], false) => change(LLVMAtomicRMWBinOpOr),
        ("xor", [_], false) => change(LLVMAtomicRMWBinOpXor),
        ("exch", [_], false) => change(LLVMAtomicRMWBinOpXchg),
        ("min", [_], false) => change(if scalar.is_signed { LLVMAtomicRMWBinOpMin } else { LLVMAtomicRMWBinOpUMin }),
        ("max", [_], false) => change(if scalar.is_signed { LLVMAtomicRMWBinOpMax } else { LLVMAtomicRMWBinOpUMax }),
        ("inc", &[limit], false) => update(body, place, scalar.ty(), scope, |old| {
            body.select(body.icmp(LLVMIntUGE, old, limit), old.ty().zero(), body.add(old, one))
        }),
        ("dec", &[limit], false) => {
            update(body, place, scalar.ty(), scope, |old| body.apply("llvm.umin", &[body.sub(old, one), limit]))
        }
        ("cas", &[expected, new], false) => {
            let attempt = body.compare_exchange(place, expected, new);
            attempt.set_scope(scope);
            body.extract_value(attempt, 0)
        }
        _ => return Err("it does not take these operands".into()),
    };
    body.write(destination, old)
}

/// An `mbarrier` holds the arrivals that are pending, above them those that a phase expects, and at the top its parity.
const EXPECTED_AT: i64 = 32;
const COUNT_MASK: i64 = (1 << 20) - 1;

fn long(value: i64) -> Value {
    Type::int(64).const_int(value)
}

/// Returns the state before.
pub fn arrive(body: &Body, barrier: Value, count: Value, drops: bool) -> Value {
    update(body, barrier, Type::int(64), Order::BLOCK, |old| {
        let counted = body.sub(old, if drops { body.or(count, body.shl(count, long(EXPECTED_AT))) } else { count });
        let expected = body.and(body.lshr(counted, long(EXPECTED_AT)), long(COUNT_MASK));
        let is_complete = body.icmp(LLVMIntEQ, body.and(counted, long(COUNT_MASK)), long(0));
        body.select(is_complete, body.xor(body.or(counted, expected), long(i64::MIN)), counted)
    })
}

fn barrier(body: &Body, instruction: &mut Instruction) -> Result {
    let action = instruction.require(&["init", "inval", "arrive", "arrive_drop", "test_wait", "pending_count"])?;
    let (space, _) = (space(instruction), Order::of(instruction));
    instruction.require(&["b64"])?;
    let by_parity = action == "test_wait" && instruction.take("parity");
    _ = action.starts_with("arrive") && instruction.take("noComplete");
    let count = |operand| Ok::<_, String>(body.and(body.read(operand, Scalar::LONG)?, long(COUNT_MASK)));
    match (action, instruction.operands.as_slice()) {
        ("init", [barrier, threads]) => {
            let state = body.mul(count(threads)?, long(1 << EXPECTED_AT | 1));
            body.store(state, pointer(body, barrier, space)?);
            Ok(())
        }
        ("inval", [_]) => Ok(()),
        ("arrive" | "arrive_drop", [state, barrier, rest @ ..]) if rest.len() < 2 => {
            let arrivals = rest.first().map_or(Ok(long(1)), count)?;
            body.write(state, arrive(body, pointer(body, barrier, space)?, arrivals, action == "arrive_drop"))
        }
        ("test_wait", [is_over, barrier, phase]) => {
            let now = body.load(Type::int(64), pointer(body, barrier, space)?);
            Order { ordering: Some(LLVMAtomicOrderingAcquire), scope: Order::BLOCK }.apply(now);
            let then = body.shl(body.read(phase, Scalar::LONG)?, long(if by_parity { 63 } else { 0 }));
            body.write(is_over, body.icmp(LLVMIntSLT, body.xor(now, then), long(0)))
        }
        ("pending_count", [_, _]) => body.compute(instruction, [Scalar::WORD], |[it]| body.and(it, word(COUNT_MASK))),
        _ => Err("it does not take these operands".into()),
    }
}
