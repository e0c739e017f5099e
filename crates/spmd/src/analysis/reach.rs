//! Which instructions may run after, or before, some others.

use crate::ir::{BlockId, Func, Id, Table};

/// What a walk of the control-flow graph has met.
pub struct Reach {
    pub insts: Table<bool>,
    /// The blocks whose far end it came to: their last instruction if it went forward, and otherwise their first.
    pub blocks: Table<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

/// Walks from each of `starts`, which it leaves out, and no further than an instruction at which it `stops`, or a
/// barrier.
pub fn reach(func: &Func, starts: &[Id], direction: Direction, stops: impl Fn(Id) -> bool) -> Reach {
    walk(func, starts.iter().map(|&id| (func.block_of(id), Some(id))).collect(), direction, stops)
}

/// The same, forward from the start of a block.
pub fn reach_from_block(func: &Func, block: BlockId, stops: impl Fn(Id) -> bool) -> Reach {
    walk(func, vec![(block, None)], Direction::Forward, stops)
}

/// `work` holds blocks, each with the instruction after which to start.
fn walk(func: &Func, mut work: Vec<(BlockId, Option<Id>)>, direction: Direction, stops: impl Fn(Id) -> bool) -> Reach {
    let mut found = Reach { insts: Table::of_values(func, false), blocks: Table::of_blocks(func, false) };
    let mut entered = Table::of_blocks(func, false);
    while let Some((block, after)) = work.pop() {
        let mut insts = func[block].insts.clone();
        if direction == Direction::Backward {
            insts.reverse();
        }
        let skipped = insts.iter().position(|&id| Some(id) == after).map_or(0, |place| place + 1);
        let passes = |&id: &Id| !std::mem::replace(&mut found.insts[id], true) && !stops(id);
        if !insts[skipped..].iter().all(passes) {
            continue;
        }
        found.blocks[block] = true;
        let next = match direction {
            Direction::Forward => func[block].end.successors().into_iter().filter(|&to| !func[to].barrier).collect(),
            Direction::Backward if func[block].barrier => Vec::new(),
            Direction::Backward => func[block].preds.to_vec(),
        };
        work.extend(next.into_iter().filter(|&to| !std::mem::replace(&mut entered[to], true)).map(|to| (to, None)));
    }
    found
}
