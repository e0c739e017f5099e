//! Instructions in which threads meet: barriers, votes, shuffles, and a warp's matrices.
//!
//! In an 8 by 8 matrix of 16-bit numbers, four neighbouring lanes hold a row, two numbers each.

use llvm::IntPredicate::*;
use llvm::{Opcode, Type, Value};

use super::body::{Body, Scalar, word};
use super::memory;
use super::syntax::{Instruction, Operand, Result};

const WORD: Scalar = Scalar::WORD;
const WHOLE_WARP: i64 = -1;

pub fn lower(body: &mut Body, instruction: &mut Instruction) -> Result<bool> {
    match instruction.operation.as_str() {
        "bar" | "barrier" => barrier(body, instruction),
        "activemask" => {
            instruction.require(&["b32"])?;
            body.compute(instruction, [], |[]| body.primitive("__lw_active_mask", WORD.ty(), &[]))
        }
        "vote" => vote(body, instruction),
        "shfl" => shuffle_instruction(body, instruction),
        "ldmatrix" => load_matrices(body, instruction),
        "mma" => multiply_matrices(body, instruction),
        _ => return Ok(false),
    }?;
    Ok(true)
}

fn shuffle(body: &Body, mask: Value, value: Value, lane: Value) -> Value {
    body.primitive("__lw_shuffle", WORD.ty(), &[mask, value, lane])
}

fn barrier(body: &Body, instruction: &mut Instruction) -> Result {
    instruction.require(&["sync"])?;
    _ = (instruction.take("cta"), instruction.take("aligned"));
    match (instruction.take("warp"), instruction.operands.as_slice()) {
        (true, [mask]) => body.primitive("__lw_sub_group_barrier", Type::void(), &[body.read(mask, WORD)?]),
        (false, [_]) => body.primitive("__lw_barrier", Type::void(), &[]),
        _ => return Err("a barrier for part of a block is not supported".into()),
    };
    Ok(())
}

fn vote(body: &Body, instruction: &mut Instruction) -> Result {
    instruction.require(&["sync"])?;
    let mode = instruction.require(&["all", "any", "uni", "ballot"])?;
    instruction.require(if mode == "ballot" { &["b32"] } else { &["pred"] })?;
    body.compute(instruction, [Scalar::PREDICATE, WORD], |[holds, mask]| {
        let ballot = |vote| body.primitive("__lw_ballot", WORD.ty(), &[mask, body.resize(vote, WORD.ty(), false)]);
        let none = |vote| body.icmp(LLVMIntEQ, ballot(vote), word(0));
        match mode {
            "all" => none(body.not(holds)),
            "any" => body.not(none(holds)),
            "uni" => body.or(none(holds), none(body.not(holds))),
            _ => ballot(holds),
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

/// The row that this lane holds part of, and which of the four parts that is.
fn place_in_matrix(body: &Body) -> (Value, Value) {
    (body.lshr(body.lane(), word(2)), body.and(body.lane(), word(3)))
}

fn load_matrices(body: &Body, instruction: &mut Instruction) -> Result {
    ["sync", "aligned", "m8n8", "b16"].into_iter().try_for_each(|it| instruction.require(&[it]).map(drop))?;
    let (count, transposes) = (instruction.require(&["x1", "x2", "x4"])?, instruction.take("trans"));
    let [destinations, address] = instruction.operands()?;
    if count[1..] != destinations.members().len().to_string() {
        return Err("it needs a register for each matrix".into());
    }
    let own = memory::pointer(body, &address, memory::is_shared(instruction))?;
    let own = body.reinterpret(body.reinterpret(own, Type::pointer(crate::signature::LOCAL)), Type::int(64));
    let (own, (row, part)) = (body.resize(own, WORD.ty(), false), place_in_matrix(body));
    for (matrix, destination) in destinations.members().iter().enumerate() {
        // Eight lanes give the addresses of each matrix's rows.
        let load = |row, index, bytes: u32| {
            let start = shuffle(body, word(WHOLE_WARP), own, body.add(word(8 * matrix as i64), row));
            let place = memory::shared_pointer(body, body.add(start, body.mul(index, word(bytes.into()))));
            body.resize(body.load_aligned(Type::int(8 * bytes), place, bytes), WORD.ty(), false)
        };
        let across = |which| load(body.add(body.shl(part, word(1)), word(which)), row, 2);
        let pair = if transposes { body.or(across(0), body.shl(across(1), word(16))) } else { load(row, part, 4) };
        body.write(destination, pair)?;
    }
    Ok(())
}

/// The shapes with 16 rows and 8 columns, of 16-bit numbers, summed in `float`.
fn multiply_matrices(body: &Body, instruction: &mut Instruction) -> Result {
    ["sync", "aligned", "row", "col", "f32", "f32"]
        .into_iter()
        .try_for_each(|it| instruction.require(&[it]).map(drop))?;
    let depth = if instruction.require(&["m16n8k8", "m16n8k16"])? == "m16n8k8" { 1 } else { 2 };
    let format = instruction.require(&["f16", "bf16"])?;
    instruction.require(&[format])?;
    let [results, a, b, c] = instruction.operands()?;
    let read = |matrix: &Operand, count: usize, scalar| match matrix.members() {
        members if members.len() == count => members.iter().map(|member| body.read(member, scalar)).collect(),
        _ => Result::<Vec<_>>::Err(format!("a matrix of this shape takes {count} registers")),
    };
    let float = Scalar::named("f32");
    let (a, b, mut sums) = (read(&a, 2 * depth, WORD)?, read(&b, depth, WORD)?, read(&c, 4, float)?);
    read(&results, 4, float)?;
    let widen = |pair, which: i64| {
        let bits = body.lshr(pair, word(16 * which));
        match format {
            "f16" => {
                let half = body.reinterpret(body.resize(bits, Type::int(16), false), Type::half());
                body.cast(Opcode::LLVMFPExt, half, float.ty())
            }
            _ => body.reinterpret(body.shl(bits, word(16)), float.ty()),
        }
    };
    let (row, part) = place_in_matrix(body);
    for (block, step) in (0..depth).flat_map(|block| (0..4).map(move |step| (block, step))) {
        let fetch = |value, row| shuffle(body, word(WHOLE_WARP), value, body.add(body.shl(row, word(2)), word(step)));
        let rows = [0, 1].map(|half| fetch(a[2 * block + half], row));
        let columns = [0, 1].map(|which| fetch(b[block], body.add(body.shl(part, word(1)), word(which))));
        for (index, sum) in sums.iter_mut().enumerate() {
            for which in 0..2 {
                let factors = [widen(rows[index / 2], which), widen(columns[index % 2], which)];
                *sum = body.apply("llvm.fmuladd", &[factors[0], factors[1], *sum]);
            }
        }
    }
    results.members().iter().zip(sums).try_for_each(|(result, sum)| body.write(result, sum))
}
