//! Instructions in which threads meet: barriers, votes, shuffles and reductions.

use llvm::IntPredicate::*;
use llvm::Ordering::LLVMAtomicOrderingMonotonic as RELAXED;
use llvm::{AtomicOp, Type, Value};

use super::body::Body;
use super::scalar::{Scalar, word};
use super::syntax::{Instruction, Result};
use crate::primitive::Primitive;
use crate::signature::LOCAL;

const WORD: Scalar = Scalar::WORD;
const VOTES: &str = "ptx.votes";

pub fn lower(body: &Body, instruction: &mut Instruction) -> Result<bool> {
    match instruction.operation.as_str() {
        "bar" | "barrier" => barrier(body, instruction),
        "activemask" => {
            instruction.require(&["b32"])?;
            body.compute(instruction, [], |[]| body.primitive(Primitive::ActiveMask, WORD.ty(), &[]))
        }
        "vote" => vote(body, instruction),
        "shfl" => shuffle_instruction(body, instruction),
        "redux" => reduce(body, instruction),
        "match" => match_values(body, instruction),
        _ => return Ok(false),
    }?;
    Ok(true)
}

pub fn shuffle(body: &Body, mask: Value, value: Value, lane: Value) -> Value {
    body.primitive(Primitive::Shuffle, WORD.ty(), &[mask, value, lane])
}

fn ballot(body: &Body, mask: Value, vote: Value) -> Value {
    body.primitive(Primitive::Ballot, WORD.ty(), &[mask, body.resize(vote, WORD.ty(), false)])
}

fn barrier(body: &Body, instruction: &mut Instruction) -> Result {
    let kind = instruction.require(&["sync", "red"])?;
    _ = (instruction.take("cta"), instruction.take("aligned"));
    match (kind, instruction.take("warp"), instruction.operands.as_slice()) {
        ("sync", true, [mask]) => body.primitive(Primitive::SubGroupBarrier, Type::void(), &[body.read(mask, WORD)?]),
        ("sync", false, [_]) => body.primitive(Primitive::Barrier, Type::void(), &[]),
        ("red", false, [_, _, _]) => return vote_in_block(body, instruction),
        _ => return Err("a barrier for part of a block is not supported".into()),
    };
    Ok(())
}

/// Every thread clears the count, since any of them may have returned already.
fn vote_in_block(body: &Body, instruction: &mut Instruction) -> Result {
    let mode = instruction.require(&["popc", "and", "or"])?;
    instruction.require(&[if mode == "popc" { "u32" } else { "pred" }])?;
    let count = body.module.variable(VOTES).unwrap_or_else(|| {
        let count = body.module.add_variable(VOTES, WORD.ty(), LOCAL);
        count.set_initialiser(WORD.ty().undef());
        count.internalise();
        count
    });
    let wait = || body.primitive(Primitive::Barrier, Type::void(), &[]);
    body.compute(instruction, [WORD, Scalar::PREDICATE], |[_, holds]| {
        body.store(word(0), count).set_ordering(RELAXED);
        wait();
        let vote = body.resize(if mode == "and" { body.not(holds) } else { holds }, WORD.ty(), false);
        body.atomic(AtomicOp::LLVMAtomicRMWBinOpAdd, count, vote, RELAXED);
        wait();
        let total = body.load(WORD.ty(), count);
        wait();
        if mode == "popc" {
            total
        } else {
            body.icmp(if mode == "and" { LLVMIntEQ } else { LLVMIntNE }, total, word(0))
        }
    })
}

fn vote(body: &Body, instruction: &mut Instruction) -> Result {
    instruction.require(&["sync"])?;
    let mode = instruction.require(&["all", "any", "uni", "ballot"])?;
    instruction.require(if mode == "ballot" { &["b32"] } else { &["pred"] })?;
    body.compute(instruction, [Scalar::PREDICATE, WORD], |[holds, mask]| {
        let none = |vote| body.icmp(LLVMIntEQ, ballot(body, mask, vote), word(0));
        match mode {
            "all" => none(body.not(holds)),
            "any" => body.not(none(holds)),
            "uni" => body.or(none(holds), none(body.not(holds))),
            _ => ballot(body, mask, holds),
        }
    })
}

fn shuffle_instruction(body: &Body, instruction: &mut Instruction) -> Result {
    instruction.require(&["sync"]).and(instruction.require(&["b32"]))?;
    let mode = instruction.require(&["up", "down", "bfly", "idx"])?;
    let (destination, [value, by, control, mask]) = body.sources(instruction, [WORD; 4])?;
    let [by, clamp, segment] = [by, control, body.lshr(control, word(8))].map(|it| body.and(it, word(31)));
    let lane = body.lane();
    let in_segment = |low| body.or(body.and(lane, segment), body.and(low, body.not(segment)));
    let wanted = match mode {
        "up" => body.sub(lane, by),
        "down" => body.add(lane, by),
        "bfly" => body.xor(lane, by),
        _ => in_segment(by),
    };
    let is_inside = body.icmp(if mode == "up" { LLVMIntSGE } else { LLVMIntSLE }, wanted, in_segment(clamp));
    body.write_pair(&destination, shuffle(body, mask, value, body.select(is_inside, wanted, lane)), is_inside)
}

/// Folds `step` over the lanes of `mask` that have not exited, lowest first.
fn for_each_lane(body: &Body, mask: Value, first: Value, step: impl FnOnce(Value, Value) -> Value) -> Value {
    let [_, result] = body.repeat([ballot(body, mask, word(1)), first], |[left, so_far]| {
        let rest = body.and(left, body.sub(left, word(1)));
        let next = step(so_far, body.apply("llvm.cttz", &[left, Type::int(1).zero()]));
        ([rest, next], body.icmp(LLVMIntNE, rest, word(0)))
    });
    result
}

fn reduce(body: &Body, instruction: &mut Instruction) -> Result {
    instruction.require(&["sync"])?;
    let operation = instruction.require(&["add", "min", "max", "and", "or", "xor"])?;
    let scalar = Scalar::of(instruction, &["u32", "s32", "b32"])?;
    let combine = |a, b| match operation {
        "add" => body.add(a, b),
        "and" => body.and(a, b),
        "or" => body.or(a, b),
        "xor" => body.xor(a, b),
        _ => body.apply(&format!("llvm.{}{operation}", if scalar.is_signed { 's' } else { 'u' }), &[a, b]),
    };
    body.compute(instruction, [WORD; 2], |[value, mask]| {
        let first = if matches!(operation, "add" | "xor") { word(0) } else { value };
        for_each_lane(body, mask, first, |so_far, lane| combine(so_far, shuffle(body, mask, value, lane)))
    })
}

fn match_values(body: &Body, instruction: &mut Instruction) -> Result {
    instruction.require(&["sync"])?;
    let (mode, scalar) = (instruction.require(&["any", "all"])?, Scalar::of(instruction, &["b32", "b64"])?);
    let (destination, [value, mask]) = body.sources(instruction, [scalar, WORD])?;
    let half = |at: u32| body.resize(body.lshr(value, value.ty().const_int(at.into())), WORD.ty(), false);
    let halves: Vec<Value> = (0..scalar.bits).step_by(32).map(half).collect();
    let same = for_each_lane(body, mask, word(0), |same, lane| {
        let differences = halves.iter().map(|&half| body.xor(half, shuffle(body, mask, half, lane)));
        let is_same = body.icmp(LLVMIntEQ, differences.fold(word(0), |a, b| body.or(a, b)), word(0));
        body.or(same, body.shl(body.resize(is_same, WORD.ty(), false), lane))
    });
    if mode == "any" {
        return body.write(&destination, same);
    }
    let all_agree = body.icmp(LLVMIntEQ, same, ballot(body, mask, word(1)));
    body.write_pair(&destination, body.select(all_agree, same, word(0)), all_agree)
}
