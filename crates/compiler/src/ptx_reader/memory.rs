//! Loads, stores, atomics and fences.
//!
//! An address in shared memory is the low 32 bits of the pointer, which keeps its alignment. The other bits are those
//! of whichever such address is nearest to the start of dynamic shared memory. Every other address is the pointer.

use llvm::AtomicOp::*;
use llvm::Ordering::{self, *};
use llvm::{Type, Value};

use super::body::{Body, EVERY_TYPE, Scalar, word};
use super::syntax::{Instruction, Operand, Result};
use crate::signature::{GENERIC, LOCAL};

const SHARED_START: &str = "__lw_shared_start";
const SPACES: &[&str] = &["global", "shared", "shared::cta", "local", "const"];
const ORDERS: &[&str] = &["relaxed", "acquire", "release", "acq_rel"];
/// Each is given the widest.
const SCOPES: &[&str] = &["cta", "gpu", "gl", "sys"];
const CACHE_HINTS: &[&str] = &[
    "weak",
    "nc",
    "ca",
    "cg",
    "cs",
    "lu",
    "wb",
    "wt",
    "L1",
    "L2",
    "L1::evict_normal",
    "L1::evict_first",
    "L1::evict_last",
    "L1::no_allocate",
    "L2::64B",
    "L2::128B",
    "L2::256B",
];

pub fn lower(body: &mut Body, instruction: &mut Instruction) -> Result<bool> {
    match instruction.operation.as_str() {
        "ld" | "ldu" | "st" => access(body, instruction)?,
        "atom" | "red" => atomic(body, instruction)?,
        "cp" => copy(body, instruction)?,
        "cvta" => convert_address(body, instruction)?,
        "membar" | "fence" => {
            instruction.choose(&["sc", "acq_rel"]);
            instruction.require(SCOPES)?;
            body.fence(LLVMAtomicOrderingSequentiallyConsistent);
        }
        "prefetch" | "prefetchu" => _ = (is_shared(instruction), drop_hints(instruction)),
        _ => return Ok(false),
    }
    Ok(true)
}

pub fn is_shared(instruction: &mut Instruction) -> bool {
    instruction.choose(SPACES).is_some_and(|space| space.starts_with("shared"))
}

fn drop_hints(instruction: &mut Instruction) {
    while instruction.choose(CACHE_HINTS).is_some() {}
}

fn ordering(instruction: &mut Instruction) -> Option<Ordering> {
    instruction.choose(SCOPES);
    instruction.choose(ORDERS).map(|order| match order {
        "relaxed" => LLVMAtomicOrderingMonotonic,
        _ => LLVMAtomicOrderingSequentiallyConsistent,
    })
}

/// The pointer that a 32-bit address in shared memory stands for.
pub fn shared_pointer(body: &Body, short: Value) -> Value {
    let declare = || body.module.add_variable(SHARED_START, Type::int(8).array(0), LOCAL);
    let start = body.reinterpret(body.module.variable(SHARED_START).unwrap_or_else(declare), Type::int(64));
    let distance = body.sub(short, body.resize(start, short.ty(), false));
    body.reinterpret(body.add(start, body.resize(distance, start.ty(), true)), Type::pointer(LOCAL))
}

pub fn pointer(body: &Body, operand: &Operand, is_shared: bool) -> Result<Value> {
    let Operand::Address(base, offset) = operand else { return Err("an address must be in brackets".into()) };
    let scalar = Scalar::bits(if is_shared { 32 } else { 64 });
    let address = body.add(body.read(base, scalar)?, body.read(offset, Scalar { is_signed: true, ..scalar })?);
    Ok(if is_shared { shared_pointer(body, address) } else { body.reinterpret(address, Type::pointer(GENERIC)) })
}

fn convert_address(body: &Body, instruction: &mut Instruction) -> Result {
    let (is_from_generic, is_shared) = (instruction.take("to"), is_shared(instruction));
    let scalar = Scalar::of(instruction, &["u64"])?;
    let short = |address| body.resize(address, Type::int(32), false);
    body.compute(instruction, [scalar], |[address]| match (is_shared, is_from_generic) {
        (false, _) => address,
        (true, false) => body.reinterpret(shared_pointer(body, short(address)), Type::pointer(GENERIC)),
        (true, true) => {
            let shared = body.reinterpret(body.reinterpret(address, Type::pointer(GENERIC)), Type::pointer(LOCAL));
            short(body.reinterpret(shared, address.ty()))
        }
    })
}

fn access(body: &Body, instruction: &mut Instruction) -> Result {
    let (is_shared, ordering) = (is_shared(instruction), ordering(instruction));
    // A load that passes the first cache by must see what other blocks have stored.
    let is_volatile = instruction.choose(&["volatile", "cv", "cg"]).is_some();
    drop_hints(instruction);
    let count = instruction.choose(&["v2", "v4"]).map_or(1, |vector| if vector == "v2" { 2 } else { 4 });
    let scalar = Scalar::of(instruction, &EVERY_TYPE[..EVERY_TYPE.len() - 1])?;
    let ([first, second], is_store) = (instruction.operands()?, instruction.operation == "st");
    let (address, data) = if is_store { (first, second) } else { (second, first) };
    if data.members().len() != count {
        return Err(format!("it moves {count} values"));
    }
    let (start, bytes) = (pointer(body, &address, is_shared)?, scalar.bits / 8);
    for (index, member) in data.members().iter().enumerate() {
        let place = body.offset(start, index as i64 * i64::from(bytes));
        let access = match is_store {
            true => body.store_aligned(body.read(member, scalar)?, place, bytes),
            false => body.load_aligned(scalar.ty(), place, bytes),
        };
        access.set_volatile(is_volatile);
        ordering.into_iter().for_each(|ordering| access.set_ordering(ordering));
        if !is_store {
            body.write_extended(member, access, scalar.is_signed)?;
        }
    }
    Ok(())
}

fn atomic(body: &Body, instruction: &mut Instruction) -> Result {
    let (is_shared, ordering) = (is_shared(instruction), ordering(instruction).unwrap_or(LLVMAtomicOrderingMonotonic));
    let operation = instruction.require(&["add", "and", "or", "xor", "min", "max", "exch", "cas"])?;
    let scalar = Scalar::of(instruction, &["b32", "b64", "u32", "u64", "s32", "s64", "f32", "f64"])?;
    if instruction.operation == "red" {
        instruction.operands.insert(0, Operand::Name("_".into()));
    }
    let [destination, address, values @ ..] = instruction.operands.as_slice() else {
        return Err("it needs an address".into());
    };
    let place = pointer(body, address, is_shared)?;
    let values = values.iter().map(|value| body.read(value, scalar)).collect::<Result<Vec<_>>>()?;
    let change = |op| body.atomic(op, place, values[0], ordering);
    let old = match (operation, values.len(), scalar.is_float) {
        ("add", 1, true) => change(LLVMAtomicRMWBinOpFAdd),
        ("add", 1, false) => change(LLVMAtomicRMWBinOpAdd),
        ("and", 1, false) => change(LLVMAtomicRMWBinOpAnd),
        ("or", 1, false) => change(LLVMAtomicRMWBinOpOr),
        ("xor", 1, false) => change(LLVMAtomicRMWBinOpXor),
        ("exch", 1, false) => change(LLVMAtomicRMWBinOpXchg),
        ("min", 1, false) => change(if scalar.is_signed { LLVMAtomicRMWBinOpMin } else { LLVMAtomicRMWBinOpUMin }),
        ("max", 1, false) => change(if scalar.is_signed { LLVMAtomicRMWBinOpMax } else { LLVMAtomicRMWBinOpUMax }),
        ("cas", 2, false) => body.extract_value(body.compare_exchange(place, values[0], values[1]), 0),
        _ => return Err("it does not take these operands".into()),
    };
    body.write(destination, old)
}

/// `cp.async` copies at once, so there is never anything to wait for.
fn copy(body: &mut Body, instruction: &mut Instruction) -> Result {
    instruction.require(&["async"])?;
    if instruction.choose(&["commit_group", "wait_group", "wait_all"]).is_some() {
        return Ok(());
    }
    instruction.require(&["shared", "shared::cta"])?;
    instruction.require(&["global"])?;
    drop_hints(instruction);
    let ([to, from, size], rest) = instruction.operands.split_first_chunk().ok_or("it takes 3 or 4 operands")?;
    let (to, from, size) = (pointer(body, to, true)?, pointer(body, from, false)?, body.read(size, Scalar::WORD)?);
    let (present, step) = match rest {
        [] => (size, Scalar::WORD),
        [Operand::Name(name)] if body.register(name)?.ty() == Type::int(1) => {
            (body.select(body.register(name)?, word(0), size), Scalar::WORD)
        }
        [present] => (body.read(present, Scalar::WORD)?, Scalar::bits(8)),
        _ => return Err("it takes 3 or 4 operands".into()),
    };
    // The size is 4, 8 or 16, and is a constant once this is inlined. What the source lacks is filled with zeros.
    let bytes = step.bits / 8;
    (0..16).step_by(bytes as usize).try_for_each(|at| {
        let is_within = |body: &Body, limit| body.icmp(llvm::IntPredicate::LLVMIntULT, word(at), limit);
        let slot = body.alloca(step.ty());
        body.store(step.ty().zero(), slot);
        body.only_if(is_within(body, present), |body| {
            body.store(body.load_aligned(step.ty(), body.offset(from, at), bytes), slot);
            Ok(())
        })?;
        body.only_if(is_within(body, size), |body| {
            body.store_aligned(body.load(step.ty(), slot), body.offset(to, at), bytes);
            Ok(())
        })
    })
}
