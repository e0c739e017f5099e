//! Lets items that have different roles meet at different barriers.
//!
//! The languages want all items at the same barrier, but a GPU only counts arrivals, and programs that give their warps different
//! work rely on that. A group here has one next region. So the barriers that follow such a parting become one, after which each
//! item goes on from where it came. That loses much of what is known of the items' values, so it is done only where ids choose
//! between two ways that both have a barrier of their own.

use std::collections::HashSet;

use llvm::{Block, Builder, Function, Machine, Opcode, Type, Value};

use crate::primitive::Primitive;

/// The most instructions that a condition is followed through.
const MOST_STEPS: usize = 64;

fn primitive(instruction: Value) -> Option<Primitive> {
    Primitive::of(instruction.callee()?)
}

/// Returns whether there were such barriers. Its control flow must then be given its shape again.
pub fn join_barriers(item: Function, machine: &Machine) -> Result<bool, String> {
    let barriers: Vec<Value> =
        item.instructions().into_iter().filter(|&it| primitive(it) == Some(Primitive::Barrier)).collect();
    if barriers.len() < 2 {
        return Ok(false);
    }
    let partings = item.blocks().into_iter().filter(|&block| parts_roles(block, &barriers));
    let later = Block::reachable(partings.flat_map(Block::successors).collect(), None);
    let joined: Vec<Value> = barriers.into_iter().filter(|barrier| later.contains(&barrier.block())).collect();
    let Some(&first) = joined.first() else { return Ok(false) };
    let (barrier, word) = (first.called_value().as_function().expect("it calls a primitive"), Type::int(32));
    // In blocks of their own, and with no value passed from block to block, they can be moved.
    for &call in &joined {
        Block::split_before(call);
        call.next_instruction().into_iter().for_each(|next| _ = Block::split_before(next));
    }
    item.run_passes("reg2mem", Some(machine))?;
    let b = Builder::at_end(item.append_block());
    let (meeting, place) = (b.block(), b.alloca(word));
    let leave = |(number, call): (i64, Value)| {
        let (block, number) = (call.block(), word.const_int(number));
        let onward = block.successors()[0];
        block.instructions().into_iter().for_each(Value::erase);
        b.move_to(block);
        b.store(number, place);
        b.jump(meeting);
        (number, onward)
    };
    let cases: Vec<(Value, Block)> = (0..).zip(joined).map(leave).collect();
    b.move_to(meeting);
    b.call(barrier, &[]);
    b.switch(b.load(word, place), cases[0].1, &cases[1..]);
    item.run_passes("mem2reg", Some(machine)).map(|()| true)
}

fn parts_roles(block: Block, barriers: &[Value]) -> bool {
    let [then, otherwise] = block.successors()[..] else { return false };
    if !block.terminator().and_then(Value::condition).is_some_and(hangs_on_local_id) {
        return false;
    }
    let [one, other] = [then, otherwise].map(|side| Block::reachable(vec![side], Some(block)));
    let has_own = |own: &HashSet<Block>, rival: &HashSet<Block>| {
        barriers.iter().any(|barrier| own.contains(&barrier.block()) && !rival.contains(&barrier.block()))
    };
    // The way out of a loop also follows the way round it.
    let leads_back = |side: &HashSet<Block>| side.iter().any(|&it| it.successors().contains(&block));
    has_own(&one, &other) && has_own(&other, &one) && leads_back(&one) == leads_back(&other)
}

/// Whether it is computed from a local id by arithmetic, or a broadcast within the warp.
fn hangs_on_local_id(condition: Value) -> bool {
    let mut seen = vec![condition];
    for place in 0..MOST_STEPS {
        let Some(&value) = seen.get(place) else { break };
        if matches!(primitive(value), Some(Primitive::LocalId | Primitive::LinearId)) {
            return true;
        }
        if value.opcode().is_some_and(|opcode| !matches!(opcode, Opcode::LLVMLoad | Opcode::LLVMPHI)) {
            seen.extend(value.operands());
        }
    }
    false
}
