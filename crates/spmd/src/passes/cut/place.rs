//! Where to cut a kernel into regions.
//!
//! Every barrier is a cut. So are the branches, joins and loop headers that decide which barrier comes next, wherever
//! all live items are known to pass them together: that control flow then runs once for the group instead of once for
//! each item, and code that several regions lead to is not copied into each. And so is the end of a loop's turn in which some items may
//! have skipped a barrier, so that none gets a turn ahead; unless items poll, and may be waiting for what others do in a later turn.

use crate::analysis::shape::Shapes;
use crate::analysis::waits::{after_polls, waiting_loops};
use crate::ir::tree::Tree;
use crate::ir::{BlockId, ENTRY, End, Func, Table};

struct Placer<'a> {
    func: &'a Func,
    tree: &'a Tree,
    shapes: &'a Shapes,
    /// Whether a barrier lies in or under each node of the tree.
    below: Table<bool>,
    /// For a header, whether its loop holds a barrier.
    in_loop: Table<bool>,
    /// Whether some items may pass a barrier under a block while others go round it, on their way to return or to a
    /// later one. No cut that follows may then stop them.
    parts: Table<bool>,
    /// Whether an item may still be waiting for another when that comes to the end of a block. A cut there would keep
    /// back what it waits for.
    may_wait: Table<bool>,
    cuts: Vec<BlockId>,
    branches: Vec<BlockId>,
}

pub struct Cuts {
    /// The blocks at which regions start, the entry first.
    pub starts: Vec<BlockId>,
    /// The headers of loops in which some items may get a turn ahead of others.
    pub staggered: Vec<BlockId>,
}

/// Splits blocks, so `tree` is stale afterwards.
pub fn place_cuts(func: &mut Func, tree: &Tree, shapes: &Shapes) -> Cuts {
    let [below, in_loop, parts] = [(); 3].map(|()| Table::of_blocks(func, false));
    let waits = waiting_loops(func);
    let may_wait = after_polls(func, &waits).blocks;
    let mut placer =
        Placer { func, tree, shapes, below, in_loop, parts, may_wait, cuts: vec![ENTRY], branches: Vec::new() };
    tree.order.iter().rev().for_each(|&block| placer.survey(block));
    placer.node(ENTRY, true, false);
    let (headers, latches): (Vec<BlockId>, Vec<BlockId>) =
        tree.headers().filter_map(|header| Some((header, placer.latch_to_cut(header)?))).unzip();
    let Placer { mut cuts, mut branches, .. } = placer;
    let (latches, staggered) = if waits.is_empty() { (latches, Vec::new()) } else { (Vec::new(), headers) };
    branches.extend(Vec::from_iter(latches.into_iter().filter(|latch| !branches.contains(latch))));
    cuts.extend(branches.into_iter().map(|block| func.split_off_end(block)));
    Cuts { starts: cuts, staggered }
}

impl Placer<'_> {
    fn survey(&mut self, block: BlockId) {
        let barrier = self.func[block].barrier;
        self.tree.loops(block).filter(|_| barrier).for_each(|header| self.in_loop[header] = true);
        let mut under = self.tree.children[block].iter().chain(&self.tree.after[block]);
        self.below[block] = barrier || under.clone().any(|&child| self.below[child]);
        self.parts[block] =
            under.any(|&child| self.parts_at(child)) || self.in_loop[block] && self.shapes.divergent_loop[block];
    }

    fn parts_at(&self, child: BlockId) -> bool {
        self.parts[child] || self.below[child] && self.is_for_some(child)
    }

    /// Whether only some of the live items at its parent may come to a block. Those that return at once do not count.
    fn is_for_some(&self, block: BlockId) -> bool {
        let returns = |other: BlockId| {
            self.func[other].end == End::Return && self.func[other].preds.len() == 1 && !self.func[other].barrier
        };
        let survives = matches!(self.func[block].preds[..], [pred]
            if self.tree.loop_of[pred].is_none() && self.func[pred].end.successors().into_iter().any(|other| other != block && returns(other)));
        self.shapes.arrival[block].is_partial() && (!survives || returns(block))
    }

    /// A loop's latch, if some items may come to it while others stand at a barrier in the same turn.
    fn latch_to_cut(&self, header: BlockId) -> Option<BlockId> {
        let latch = self.func[header].preds[self.tree.entry_and_latch(self.func, header).1];
        let mut block = latch;
        while self.parts[header] && block != header && !self.func[block].barrier {
            let dominator = self.tree.dominator[block];
            let left = self.tree.loops(dominator).take_while(|&inner| !self.tree.holds(inner, block)).last();
            let siblings = left.map_or(&self.tree.children[dominator], |inner| &self.tree.after[inner]);
            let mut earlier = siblings.iter().take_while(|&&sibling| sibling != block);
            if earlier.any(|&sibling| self.parts_at(sibling)) || left.is_some_and(|inner| self.parts_within(inner)) {
                return Some(latch);
            }
            block = left.unwrap_or(dominator);
        }
        None
    }

    /// Whether some items may leave a loop while others stand at a barrier in it.
    fn parts_within(&self, header: BlockId) -> bool {
        self.in_loop[header] && self.shapes.divergent_loop[header]
            || self.tree.children[header].iter().any(|&child| self.parts_at(child))
    }

    /// `together`: all live items come here at once. `wanted`: a cut here would help.
    fn node(&mut self, block: BlockId, together: bool, wanted: bool) {
        if !self.tree.is_header(block) {
            return self.block(block, together, wanted);
        }
        let (holds_barrier, divergent) = (self.in_loop[block], self.shapes.divergent_loop[block]);
        let parts = self.parts_within(block);
        self.block(block, together && !divergent && !parts, holds_barrier);
        self.children(&self.tree.after[block], together && !parts, holds_barrier);
    }

    fn block(&mut self, block: BlockId, together: bool, wanted: bool) {
        let (barrier, end) = (self.func[block].barrier, self.func[block].end);
        let may_wait = self.func[block].preds.iter().any(|&pred| self.may_wait[pred]);
        if barrier || together && wanted && block != ENTRY && !may_wait {
            self.cuts.push(block);
        }
        let together = together || barrier;
        let decides = end.condition().is_some() && !self.shapes.diverges(end) && self.decides_barriers(block);
        if together && decides && !self.may_wait[block] {
            self.branches.push(block);
        }
        self.children(&self.tree.children[block], together, decides);
    }

    fn children(&mut self, children: &[BlockId], mut together: bool, mut wanted: bool) {
        for &child in children {
            self.node(child, together && !self.is_for_some(child), wanted);
            together &= !self.parts_at(child);
            wanted &= !self.shapes.arrival[child].rejoins;
        }
    }

    /// Whether the branch that ends `block` has a say in which barrier comes next.
    fn decides_barriers(&self, block: BlockId) -> bool {
        let children = &self.tree.children[block];
        let rejoin = children.iter().position(|&child| self.shapes.arrival[child].rejoins);
        children[..rejoin.unwrap_or(children.len())].iter().any(|&child| self.below[child])
            || rejoin.is_none() && self.tree.loop_of[block].is_some_and(|header| self.in_loop[header])
    }
}
