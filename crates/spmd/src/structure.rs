//! Gives control flow the shape that this crate needs: reducible, with two-way branches, and with loops that have one latch and
//! pass values out through phis.

use llvm::{Block, Function, Machine};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::tree::reverse_post_order;

pub fn structure(function: Function, machine: Option<&Machine>) -> Result<(), String> {
    // LLVM 22 loses the values that a branch brings to a loop, if both its sides are ways into that loop. So each side first gets
    // a block of its own.
    let reduce = if is_reducible(function) { "" } else { "break-crit-edges,fix-irreducible," };
    function.run_passes(&format!("lower-switch,{reduce}loop-simplify,lcssa"), machine)
}

/// Whether every way to a jump backwards passes its target.
fn is_reducible(function: Function) -> bool {
    let order = reverse_post_order(function.entry(), Block::successors);
    let ranks: FxHashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    let mut preds = vec![Vec::new(); order.len()];
    for (rank, block) in order.iter().enumerate() {
        block.successors().iter().for_each(|to| preds[ranks[to]].push(rank));
    }
    (0..order.len()).all(|header| {
        let mut work: Vec<usize> = preds[header].iter().copied().filter(|&pred| pred > header).collect();
        let mut seen = FxHashSet::default();
        while let Some(block) = work.pop() {
            if block < header {
                return false;
            }
            if block != header && seen.insert(block) {
                work.extend(&preds[block]);
            }
        }
        true
    })
}
