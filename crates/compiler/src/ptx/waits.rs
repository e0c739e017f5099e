//! Where an item may wait for ever, if another has failed. A failure ends only its own item, so these must look for one.

use std::collections::HashSet;

use llvm::{Block, Function, Opcode, Value};

/// The beginnings of the intrinsics through which items learn what one of them has polled.
const RELAYS: [&str; 4] = ["llvm.nvvm.barrier", "llvm.nvvm.bar.", "llvm.nvvm.shfl", "llvm.nvvm.vote"];

fn polls(instruction: Value) -> bool {
    let is_volatile_load = instruction.is(Opcode::LLVMLoad) && instruction.is_volatile();
    instruction.is_used() && (instruction.is_atomic() || is_volatile_load)
}

fn relays(instruction: Value) -> bool {
    let name = instruction.callee().and_then(Function::intrinsic_name);
    name.is_some_and(|name| RELAYS.iter().any(|start| name.starts_with(start)))
}

/// The polls in loops, and the barriers and warp operations in the same loops.
pub fn places_that_may_wait(function: Function) -> Vec<Value> {
    let after = |block: Block| Block::reachable(block.successors(), None);
    let polling = function.blocks().into_iter().filter(|block| block.instructions().into_iter().any(polls));
    let loops: Vec<(Block, HashSet<Block>)> =
        polling.map(|block| (block, after(block))).filter(|(block, later)| later.contains(block)).collect();
    let is_in_loop = |block: Block| {
        let mut leading_here = loops.iter().filter(|(_, later)| later.contains(&block)).peekable();
        leading_here.peek().is_some() && {
            let onward = after(block);
            leading_here.any(|(poll, _)| onward.contains(poll))
        }
    };
    let places = function.instructions().into_iter().filter(|&it| polls(it) || relays(it));
    places.filter(|place| is_in_loop(place.block())).collect()
}
