//! The structure of a reducible function: its dominator tree, with each loop folded into one node.
//!
//! A block that a loop's block dominates but that lies outside the loop hangs under the loop instead. Walking the tree,
//! children in order, then meets every block after all its predecessors but latches, and finishes a loop before what
//! follows it. Both the shape analysis and the widener are that walk.

use rustc_hash::FxHashSet;

use super::{BlockId, ENTRY, Func, Id, Table};

pub struct Tree {
    /// The reachable blocks, in reverse post-order.
    pub order: Vec<BlockId>,
    /// The header of the innermost loop that holds each block.
    pub loop_of: Table<Option<BlockId>>,
    /// For a header, the header of the loop around its own.
    pub outer: Table<Option<BlockId>>,
    /// Each block's immediate dominator. The entry is its own.
    pub dominator: Table<BlockId>,
    /// What a block immediately dominates inside its own loop.
    pub children: Table<Vec<BlockId>>,
    /// For a header, what its loop immediately dominates.
    pub after: Table<Vec<BlockId>>,
}

impl Tree {
    pub fn of(func: &Func) -> Self {
        let order = reverse_post_order(ENTRY, |block| func[block].end.successors().into_vec());
        let mut rank = Table::of_blocks(func, usize::MAX);
        order.iter().enumerate().for_each(|(index, &block)| rank[block] = index);
        let none = Table::of_blocks(func, None);
        let empty = Table::of_blocks(func, Vec::new());
        let dominator = Table::of_blocks(func, ENTRY);
        let mut tree =
            Self { order, loop_of: none.clone(), outer: none, dominator, children: empty.clone(), after: empty };
        tree.find_loops(func, &rank);

        // In a reducible graph, back edges add no dominators, so one pass is enough.
        for &block in &tree.order[1..] {
            let forward = func[block].preds.iter().copied().filter(|&pred| rank[pred] < rank[block]);
            let common = forward.reduce(|mut a, mut b| {
                while a != b {
                    if rank[a] > rank[b] { a = tree.dominator[a] } else { b = tree.dominator[b] }
                }
                a
            });
            let dominator = common.expect("a reachable block has a predecessor before it");
            tree.dominator[block] = dominator;
            let around = if tree.is_header(block) { tree.outer[block] } else { tree.loop_of[block] };
            match tree.loops(dominator).take_while(|&header| Some(header) != around).last() {
                Some(left) => tree.after[left].push(block),
                None => tree.children[dominator].push(block),
            }
        }
        tree
    }

    /// Finds inner loops first, each by walking back from its latch.
    fn find_loops(&mut self, func: &Func, rank: &Table<usize>) {
        for &header in self.order.iter().rev() {
            let latches = func[header].preds.iter().copied();
            let mut work: Vec<BlockId> = latches.filter(|&pred| rank[pred] >= rank[header]).collect();
            if work.is_empty() {
                continue;
            }
            work.extend(func.adopted.iter().filter(|(by, _)| *by == header).map(|(_, block)| *block));
            self.loop_of[header] = Some(header);
            while let Some(block) = work.pop() {
                let member = match std::iter::successors(self.loop_of[block], |&inner| self.outer[inner]).last() {
                    Some(outermost) if outermost == header => continue,
                    Some(outermost) => {
                        self.outer[outermost] = Some(header);
                        outermost
                    }
                    None => {
                        self.loop_of[block] = Some(header);
                        block
                    }
                };
                work.extend(&func[member].preds);
            }
        }
    }

    /// The headers of the loops that hold no other.
    pub fn innermost_loops(&self) -> FxHashSet<BlockId> {
        let outer: FxHashSet<BlockId> = self.headers().filter_map(|header| self.outer[header]).collect();
        self.headers().filter(|header| !outer.contains(header)).collect()
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.loop_of[block] == Some(block)
    }

    /// From the block itself up to the entry.
    pub fn dominators(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(Some(block), |&at| (at != ENTRY).then(|| self.dominator[at]))
    }

    pub fn dominates(&self, upper: BlockId, lower: BlockId) -> bool {
        self.dominators(lower).any(|at| at == upper)
    }

    /// The headers of the loops that hold a block, innermost first.
    pub fn loops(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.loop_of[block], |&header| self.outer[header])
    }

    pub fn holds(&self, header: BlockId, block: BlockId) -> bool {
        self.loops(block).any(|found| found == header)
    }

    /// The blocks of a loop, inner loops included.
    pub fn body(&self, header: BlockId) -> Vec<BlockId> {
        let inner = self.children[header].iter().flat_map(|&child| self.walk(child));
        std::iter::once(header).chain(inner).collect()
    }

    /// The positions, among a header's predecessors, of the way in and of the latch.
    pub fn entry_and_latch(&self, func: &Func, header: BlockId) -> (usize, usize) {
        if self.holds(header, func[header].preds[0]) { (1, 0) } else { (0, 1) }
    }

    /// What a turn leaves for a phi of its loop's header.
    pub fn next_value(&self, func: &Func, phi: Id) -> Id {
        func[phi].args[self.entry_and_latch(func, func.block_of(phi)).1]
    }

    /// A block and all that hangs under it, in the order in which a tile runs them.
    pub fn walk(&self, top: BlockId) -> Vec<BlockId> {
        let (mut work, mut order) = (vec![top], Vec::new());
        while let Some(block) = work.pop() {
            order.push(block);
            work.extend(self.children[block].iter().chain(&self.after[block]).rev());
        }
        order
    }

    pub fn headers(&self) -> impl Iterator<Item = BlockId> {
        self.order.iter().copied().filter(|&block| self.is_header(block))
    }
}

pub fn reverse_post_order<T: Copy + Eq + std::hash::Hash>(start: T, successors: impl Fn(T) -> Vec<T>) -> Vec<T> {
    let mut seen = rustc_hash::FxHashSet::from_iter([start]);
    let (mut stack, mut order) = (vec![(start, successors(start))], Vec::new());
    while let Some((node, left)) = stack.last_mut() {
        match left.pop() {
            Some(next) if seen.insert(next) => stack.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
