//! Lets items that have different roles meet at different barriers.
//!
//! The languages want all items at the same barrier, but a GPU only counts arrivals, and programs that give their warps different
//! work rely on that. A group here would finish one role's barriers before another's. So all the kernel's barriers
//! become one, after which each item goes on from where it came. That loses much of what is known of the items' values, so it is
//! done only where ids send items round one barrier and on to another that ids also guard.

use std::collections::HashSet;

use llvm::{Block, Builder, Function, Machine, Opcode, Type, Value};

use crate::primitive::Primitive;

/// The most instructions that a condition is followed through.
const MOST_STEPS: usize = 64;

/// One side of a branch on ids, which has a barrier that the other side goes round.
struct Guard {
    branch: Block,
    /// The condition, and whether it holds.
    choice: (Value, bool),
    /// What the items that take the other side may come to.
    skipping: HashSet<Block>,
}

fn barriers(item: Function) -> Vec<Value> {
    item.instructions().into_iter().filter(|&it| Primitive::called_by(it) == Some(Primitive::Barrier)).collect()
}

/// Where the function is not optimised, that shows only in a copy whose variables are in registers.
pub fn has_roles(item: Function, machine: &Machine, is_optimised: bool) -> Result<bool, String> {
    let barriers = barriers(item);
    if barriers.len() < 2 {
        return Ok(false);
    }
    if !is_optimised {
        let copy = item.duplicate();
        copy.run_passes("sroa,instsimplify,simplifycfg", Some(machine))?;
        return has_roles(copy, machine, true).inspect(|_| copy.erase());
    }
    let guards: Vec<Guard> = item.blocks().into_iter().flat_map(|block| guards(block, &barriers)).collect();
    Ok(guards.iter().any(|guard| {
        let is_passed = |other: &Guard| other.branch == guard.branch || guard.skipping.contains(&other.branch);
        guards.iter().any(|other| other.choice != guard.choice && is_passed(other))
    }))
}

/// For a function that [`has_roles`]. Values then pass from block to block through memory, and control flow has lost its shape.
pub fn join_barriers(item: Function, machine: &Machine) -> Result<(), String> {
    let barriers = barriers(item);
    let (barrier, word) = (barriers[0].called_value().as_function().expect("it calls a primitive"), Type::int(32));
    // In blocks of their own, and with no value passed from block to block, they can be moved.
    for &call in &barriers {
        Block::split_before(call);
        call.next_instruction().into_iter().for_each(|next| _ = Block::split_before(next));
    }
    item.entry().terminator().into_iter().for_each(|end| _ = Block::split_before(end));
    item.run_passes("reg2mem", Some(machine))?;

    // The kernel becomes one loop, which takes each item to its next barrier. The ids that come first stay outside.
    let (b, meeting) = (Builder::at_end(item.append_block()), item.append_block());
    let (header, place) = (b.block(), b.alloca(word));
    let leave = |number: i64, block: Block, to: Block| {
        let (number, onward) = (word.const_int(number), block.successors()[0]);
        block.terminator().into_iter().for_each(Value::erase);
        b.move_to(block);
        b.store(number, place);
        b.jump(to);
        (number, onward)
    };
    let (_, start) = leave(0, item.entry(), header);
    let cases: Vec<(Value, Block)> =
        (1..).zip(&barriers).map(|(number, call)| leave(number, call.block(), meeting)).collect();
    barriers.into_iter().for_each(Value::erase);
    b.move_to(meeting);
    b.call(barrier, &[]);
    b.jump(header);
    b.move_to(header);
    b.switch(b.load(word, place), start, &cases);
    Ok(())
}

fn guards(branch: Block, barriers: &[Value]) -> Vec<Guard> {
    let Some(condition) = branch.terminator().filter(|end| end.is(Opcode::LLVMBr)).and_then(Value::condition) else {
        return Vec::new();
    };
    if !hangs_on_local_id(condition) {
        return Vec::new();
    }
    let [then, otherwise] = [0, 1].map(|side| Block::reachable(vec![branch.successors()[side]], Some(branch)));
    // A loop's test gives no roles. Its sides come back to it by different ways, if at all.
    let ways_back = |side: &HashSet<Block>| {
        HashSet::<Block>::from_iter(side.iter().copied().filter(|it| it.successors().contains(&branch)))
    };
    let is_guard = |&(_, own, other): &(bool, &HashSet<Block>, &HashSet<Block>)| {
        barriers.iter().any(|barrier| own.contains(&barrier.block()) && !other.contains(&barrier.block()))
            && ways_back(own) == ways_back(other)
    };
    let sides = [(true, &then, &otherwise), (false, &otherwise, &then)].into_iter().filter(is_guard);
    sides.map(|(holds, _, other)| Guard { branch, choice: (condition, holds), skipping: other.clone() }).collect()
}

/// Whether it is computed from a local id, and from no data that such an id picks.
fn hangs_on_local_id(condition: Value) -> bool {
    let is_id = |&value: &Value| matches!(Primitive::called_by(value), Some(Primitive::LocalId | Primitive::LinearId));
    let is_own_data = |value: &Value| value.is(Opcode::LLVMLoad) && sources(value.operand(0)).iter().any(is_id);
    let sources = sources(condition);
    sources.iter().any(is_id) && !sources.iter().any(is_own_data)
}

/// What a value is made from by arithmetic, or by a broadcast within the warp.
fn sources(value: Value) -> Vec<Value> {
    let mut seen = vec![value];
    for place in 0..MOST_STEPS {
        let Some(&value) = seen.get(place) else { break };
        match value.opcode() {
            None | Some(Opcode::LLVMLoad | Opcode::LLVMPHI) => {}
            Some(_) => seen.extend(value.operands()),
        }
    }
    seen
}
