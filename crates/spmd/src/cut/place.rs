//! Where to cut a kernel into regions.
//!
//! Every barrier is a cut. So are the branches, joins and loop headers that decide which barrier comes next, wherever
//! all live items are known to pass them together: that control flow then runs once for the group instead of once for
//! each item, and code that several regions lead to is not copied into each.

use crate::ir::{BlockId, ENTRY, End, Func, Table};
use crate::shape::Shapes;
use crate::tree::Tree;

struct Placer<'a> {
    func: &'a Func,
    tree: &'a Tree,
    shapes: &'a Shapes,
    /// Whether a barrier lies in or under each node of the tree.
    below: Table<bool>,
    /// For a header, whether its loop holds a barrier.
    in_loop: Table<bool>,
    cuts: Vec<BlockId>,
    branches: Vec<BlockId>,
}

/// The blocks at which regions start, the entry first. Splits blocks, so `tree` is stale afterwards.
pub fn place_cuts(func: &mut Func, tree: &Tree, shapes: &Shapes) -> Vec<BlockId> {
    let (mut below, mut in_loop) = (Table::of_blocks(func, false), Table::of_blocks(func, false));
    for &block in tree.order.iter().rev() {
        let under = tree.children[block].iter().chain(&tree.after[block]);
        below[block] = func[block].barrier || under.copied().any(|child| below[child]);
        if func[block].barrier {
            tree.loops(block).for_each(|header| in_loop[header] = true);
        }
    }
    let mut placer = Placer { func, tree, shapes, below, in_loop, cuts: vec![ENTRY], branches: Vec::new() };
    placer.node(ENTRY, true, false);
    let Placer { mut cuts, branches, .. } = placer;
    cuts.extend(branches.into_iter().map(|block| func.split_off_end(block)));
    cuts
}

impl Placer<'_> {
    /// `together`: all live items come here at once. `wanted`: a cut here would help.
    fn node(&mut self, block: BlockId, together: bool, wanted: bool) {
        if !self.tree.is_header(block) {
            return self.block(block, together, wanted);
        }
        let holds_barrier = self.in_loop[block];
        self.block(block, together && !self.shapes.divergent_loop[block], holds_barrier);
        self.children(&self.tree.after[block], together, holds_barrier, None);
    }

    fn block(&mut self, block: BlockId, together: bool, wanted: bool) {
        let (barrier, end) = (self.func[block].barrier, self.func[block].end);
        if barrier || together && wanted && block != ENTRY {
            self.cuts.push(block);
        }
        let together = together || barrier;
        let decides = end.condition().is_some() && self.decides_barriers(block);
        if together && decides && !self.shapes.diverges(end) {
            self.branches.push(block);
        }
        self.children(&self.tree.children[block], together, decides, self.survivor(end));
    }

    fn children(&mut self, children: &[BlockId], together: bool, mut wanted: bool, survivor: Option<BlockId>) {
        for &child in children {
            let arrival = self.shapes.arrival[child];
            let survives = survivor == Some(child) && self.func[child].preds.len() == 1;
            self.node(child, together && (survives || !arrival.is_partial()), wanted && !survives);
            wanted &= !arrival.rejoins;
        }
    }

    /// Whether the branch that ends `block` has a say in which barrier comes next.
    fn decides_barriers(&self, block: BlockId) -> bool {
        let children = &self.tree.children[block];
        let rejoin = children.iter().position(|&child| self.shapes.arrival[child].rejoins);
        children[..rejoin.unwrap_or(children.len())].iter().any(|&child| self.below[child])
            || rejoin.is_none() && self.tree.loop_of[block].is_some_and(|header| self.in_loop[header])
    }

    /// Where the items that stay go, if the others return at once.
    fn survivor(&self, end: End) -> Option<BlockId> {
        let End::Branch(_, then, otherwise) = end else { return None };
        let returns = |block: BlockId| self.func[block].end == End::Return && !self.below[block];
        let stays = [(then, otherwise), (otherwise, then)].into_iter().find(|&(_, other)| returns(other));
        stays.map(|(stays, _)| stays).filter(|_| self.shapes.diverges(end))
    }
}
