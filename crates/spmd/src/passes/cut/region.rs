//! Copies one region out of the kernel: all that can run from a cut until the next.
//!
//! A cut inside a loop enters that loop in the middle. The rest of that iteration is copied apart from any later,
//! whole iteration, so the region stays reducible and no value needs a new phi. A copy is told by its *depth*: how many
//! of the loops around the cut it is still finishing.

use llvm::{IntPredicate, Opcode, Type};
use rustc_hash::FxHashMap;

use super::crossing::{Crossing, Home, element_bytes, element_type};
use crate::ir::tree::{Tree, reverse_post_order};
use crate::ir::{Access, Args, BlockId, ENTRY, End, Func, Id, Op, Space, Table};

pub struct Source<'a> {
    kernel: &'a Func,
    tree: &'a Tree,
    crossing: &'a Crossing,
    cut_at: Table<Option<usize>>,
    /// How a copy ends at the cut with this number.
    end_at: fn(usize) -> End,
    /// The blocks whose branch is taken to go its first way.
    pub forced: Table<bool>,
    /// The length of each array.
    items: u64,
}

impl<'a> Source<'a> {
    pub fn new(
        kernel: &'a Func,
        tree: &'a Tree,
        crossing: &'a Crossing,
        cuts: &[BlockId],
        end_at: fn(usize) -> End,
        items: u64,
    ) -> Self {
        let mut cut_at = Table::of_blocks(kernel, None);
        cuts.iter().enumerate().for_each(|(cut, &block)| cut_at[block] = Some(cut));
        Self { kernel, tree, crossing, cut_at, end_at, forced: Table::of_blocks(kernel, false), items }
    }

    fn end(&self, block: BlockId) -> End {
        match self.kernel[block].end {
            End::Branch(_, first, _) if self.forced[block] => End::Jump(first),
            end => end,
        }
    }
}

type Node = (BlockId, usize);

struct Copier<'a> {
    source: &'a Source<'a>,
    /// The headers of the loops around the start, outermost first.
    around: Vec<BlockId>,
    out: Func,
    copies: FxHashMap<(Id, usize), Id>,
    /// What the current block has loaded or computed again.
    fetched: FxHashMap<Id, Id>,
    floated: FxHashMap<Id, Id>,
    block: BlockId,
}

pub fn copy_region(source: &Source, start: BlockId) -> Func {
    let kernel = source.kernel;
    let mut around: Vec<BlockId> = source.tree.loops(start).collect();
    around.reverse();
    let first = (start, around.len());
    let maps = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    let mut copier =
        Copier { source, around, out: Func::default(), copies: maps.0, fetched: maps.1, floated: maps.2, block: ENTRY };

    let order = reverse_post_order(first, |(block, depth)| {
        let inside = source.end(block).successors().into_iter().filter(|&to| source.cut_at[to].is_none());
        inside.map(|to| copier.step(depth, to)).collect()
    });
    let blocks: FxHashMap<Node, BlockId> = order.iter().map(|&node| (node, copier.out.new_block())).collect();
    // Phis first, since an edge gives them their operands before their block is copied.
    for &(block, depth) in &order[1..] {
        for &phi in kernel.phis(block) {
            let copy = copier.out.at(blocks[&(block, depth)]).push(Op::Phi, kernel[phi].ty, &[]);
            copier.copies.insert((phi, depth), copy);
        }
    }
    order.iter().for_each(|&node| copier.copy_block(node, &blocks));
    copier.out
}

/// The address of this item's element of an array, and how it is accessed.
pub fn element(out: &mut Func, block: BlockId, offset: u64, ty: Type) -> (Access, Id) {
    let bytes = element_bytes(ty);
    let mut out = out.at(block);
    let (scratch, item) = (out.push(Op::Scratch, Type::pointer(0), &[]), out.push(Op::LinearId, Type::int(32), &[]));
    let array = out.offset(scratch, offset as i64);
    let align = if ty.lanes().is_some() { 1 } else { bytes as u32 };
    (Access::plain(Space::Context, align), out.index(array, item, bytes as i64))
}

impl Copier<'_> {
    /// How many of the loops around the start hold `block`.
    fn enclosing(&self, block: BlockId) -> usize {
        self.around.iter().take_while(|&&header| self.source.tree.holds(header, block)).count()
    }

    fn step(&self, depth: usize, to: BlockId) -> Node {
        let restarted = self.around.iter().position(|&header| header == to).unwrap_or(depth);
        (to, depth.min(self.enclosing(to)).min(restarted))
    }

    fn copy_block(&mut self, node @ (block, depth): Node, blocks: &FxHashMap<Node, BlockId>) {
        let kernel = self.source.kernel;
        let here = blocks[&node];
        self.enter(here);
        if here == ENTRY && block != ENTRY {
            let variables = kernel[ENTRY].insts.iter().filter(|&&id| matches!(kernel[id].op, Op::Describe(_)));
            variables.for_each(|&id| _ = self.copy(id, depth));
        }
        for &id in &kernel[block].insts[kernel.phis(block).len()..] {
            let copy = self.copy(id, depth);
            self.copies.insert((id, depth), copy);
        }
        let end = self.source.end(block);
        let condition = end.condition().map(|condition| self.value(condition, depth));
        let mut targets = Vec::new();
        for to in end.successors() {
            self.block = here;
            if let Some(cut) = self.source.cut_at[to] {
                targets.push(self.leave(node, to, cut, blocks));
                continue;
            }
            let next = self.step(depth, to);
            for &phi in kernel.phis(to) {
                let arg = self.value(kernel.incoming(phi, block), depth);
                self.out[self.copies[&(phi, next.1)]].args.push(arg);
            }
            targets.push(blocks[&next]);
        }
        let end = match (condition, &targets[..]) {
            (Some(condition), &[then, otherwise]) => End::Branch(condition, then, otherwise),
            (_, &[to]) => End::Jump(to),
            _ => {
                self.adopt(node, here, blocks);
                end
            }
        };
        self.out.finish(here, end);
    }

    /// Keeps a way out inside the copies of the loops that it interrupts.
    fn adopt(&mut self, (from, depth): Node, exit: BlockId, blocks: &FxHashMap<Node, BlockId>) {
        let whole_loops = self.source.tree.loops(from).filter(|header| !self.around[..depth].contains(header));
        self.out.adopted.extend(whole_loops.map(|header| (blocks[&(header, depth)], exit)));
    }

    fn enter(&mut self, block: BlockId) {
        self.block = block;
        self.fetched.clear();
    }

    /// A new block that puts away what crosses the cut at `to`, and yields.
    fn leave(&mut self, (from, depth): Node, to: BlockId, cut: usize, blocks: &FxHashMap<Node, BlockId>) -> BlockId {
        let Source { kernel, crossing, end_at, items, .. } = *self.source;
        let exit = self.out.new_block();
        self.enter(exit);
        self.adopt((from, depth), exit, blocks);

        let mut moves = Vec::new();
        for &id in &crossing.live[cut] {
            let is_own_phi = kernel[id].op == Op::Phi && kernel[id].block == Some(to);
            let given = if is_own_phi { kernel.incoming(id, from) } else { id };
            let home = crossing.homes[&id];
            if self.defined(given, depth).is_some() || crossing.homes.get(&given) != Some(&home) {
                moves.push((home, self.value(given, depth)));
            }
        }
        for (home, value) in moves {
            let ty = self.out[value].ty;
            match home {
                Home::Slot(slot) => drop(self.out.at(exit).push(Op::SetSlot(slot), Type::void(), &[value])),
                Home::Array(offset) => {
                    let (access, address) = element(&mut self.out, exit, offset * items, ty);
                    let value = self.out.at(exit).cast(Opcode::LLVMSExt, value, element_type(ty));
                    self.out.at(exit).store(access, address, value);
                }
            }
        }
        self.out.finish(exit, end_at(cut));
        self.fetched.clear();
        exit
    }

    fn copy(&mut self, id: Id, depth: usize) -> Id {
        let inst = &self.source.kernel[id];
        let args: Args = inst.args.iter().map(|&arg| self.value(arg, depth)).collect();
        let mut out = self.out.at(self.block);
        out.origin = inst.origin;
        out.push(inst.op.clone(), inst.ty, &args)
    }

    /// The region's own definition of a value, as seen from a block of this depth.
    fn defined(&self, id: Id, depth: usize) -> Option<Id> {
        let home = self.source.kernel[id].block?;
        // A use in a whole iteration of an inner loop may name a value of an outer loop that is still being finished.
        self.copies.get(&(id, depth.min(self.enclosing(home)))).copied()
    }

    fn value(&mut self, id: Id, depth: usize) -> Id {
        let Source { kernel, crossing, items, .. } = *self.source;
        let floats = kernel[id].block.is_none();
        let known = if floats { self.floated.get(&id) } else { self.fetched.get(&id) };
        if let Some(known) = self.defined(id, depth).or(known.copied()) {
            return known;
        }
        let ty = kernel[id].ty;
        let value = match crossing.homes.get(&id) {
            _ if crossing.recomputed[id] && kernel[id].op == Op::Phi => self.value(kernel[id].args[0], depth),
            _ if floats || crossing.recomputed[id] => self.copy(id, depth),
            Some(&Home::Slot(slot)) => self.out.float(Op::Slot(slot), ty, &[]),
            Some(&Home::Array(offset)) => {
                let (access, address) = element(&mut self.out, self.block, offset * items, ty);
                let mut out = self.out.at(self.block);
                let stored = out.push(Op::Load(access), element_type(ty), &[address]);
                match ty.int_bits() {
                    Some(1) => out.compare_const(IntPredicate::LLVMIntSLT, stored, 0),
                    _ => out.cast(Opcode::LLVMTrunc, stored, ty),
                }
            }
            None => unreachable!("a value from before a cut has a home"),
        };
        if floats { &mut self.floated } else { &mut self.fetched }.insert(id, value);
        value
    }
}
