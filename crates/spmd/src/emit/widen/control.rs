//! Control flow: uniform branches stay branches, and divergent ones become masks.
//!
//! Blocks are written in the order of the [`Tree`](crate::ir::tree::Tree). An edge that all lanes at its target's parent
//! take together is a plain jump, for then no lane waits anywhere in between. Any other edge adds its lanes to its
//! target's mask and falls through, and the target is skipped if that mask ends up empty. Masks and phis live in stack
//! variables, which LLVM promotes.

use llvm::IntPredicate::{LLVMIntSGE, LLVMIntULE};
use llvm::{Builder, Type, Value};
use rustc_hash::FxHashMap;

use super::memory::is_owned;
use super::promotion::HighBits;
use super::stragglers::{Finished, Tail};
use super::verdicts::Verdict;
use super::{Mask, Rep, Values, Widener};
use crate::ir::{BlockId, ENTRY, End, Func, Id, Op, Space, Table};
use crate::tuning::{OPERATIONS_HIDING_A_MASK, SPARSE_TURNS, VERSIONED_INSTRUCTIONS};

pub struct Flow {
    labels: Table<Option<llvm::Block>>,
    /// The variables that gather the lanes bound for a block; for a header, also those that go round again.
    masks: Table<Values>,
    /// For a block with one way in, the lanes that take it, if those are constants.
    known_masks: Table<Option<Values>>,
    phis: Table<Rep>,
    /// Whether code that comes earlier has an edge to a block.
    reached: Table<bool>,
    /// For a header, where its loop starts again, while that loop is being written.
    repeats: Table<Option<llvm::Block>>,
    /// For a header, while its unmasked turn is being written, the variables for the [`Verdict`] on going round.
    turn_tests: Table<Option<[Value; 2]>>,
    /// Whether this is the copy of some code for when not all lanes are active.
    in_fallback: bool,
    /// Whether this is the first of two copies.
    is_repeated: bool,
    /// Variables that are free again. Promoting one costs LLVM a walk of the whole function, so they must be few.
    spare: FxHashMap<Type, Vec<Value>>,
}

impl Flow {
    pub fn new(func: &Func) -> Self {
        Self {
            labels: Table::of_blocks(func, None),
            masks: Table::of_blocks(func, Values::new()),
            known_masks: Table::of_blocks(func, None),
            phis: Table::of_values(func, Rep::default()),
            reached: Table::of_blocks(func, false),
            repeats: Table::of_blocks(func, None),
            turn_tests: Table::of_blocks(func, None),
            in_fallback: false,
            is_repeated: false,
            spare: FxHashMap::default(),
        }
    }

    fn variable(&mut self, b: &Builder, ty: Type) -> Value {
        self.spare.get_mut(&ty).and_then(Vec::pop).unwrap_or_else(|| b.alloca(ty))
    }

    fn release(&mut self, variables: impl IntoIterator<Item = Value>) {
        variables
            .into_iter()
            .for_each(|variable| self.spare.entry(variable.allocated_type()).or_default().push(variable));
    }
}

impl Widener<'_> {
    /// As [`Self::node`], but in hot code with a copy that needs no mask, for when all lanes are active.
    pub(super) fn versioned(&mut self, block: BlockId, mask: &Mask) {
        if mask.known().is_some_and(|lanes| !lanes.contains(&false)) {
            return self.node(block, &Mask::ALL);
        }
        let is_due = |_: &&Values| mask.known().is_none() && self.is_worth_two_versions(block, true);
        let Some(parts) = mask.0.as_ref().filter(is_due) else {
            return self.node(block, mask);
        };
        self.whole_or_else(block, self.all(parts.iter().copied()), |this| this.node(block, mask));
    }

    /// Writes the region for the lanes of each row before `count`.
    pub(super) fn below(&mut self, count: Value) {
        let masked = |this: &mut Self| this.versioned(ENTRY, &this.mask_below(count));
        if count.is_constant() || !self.is_worth_two_versions(ENTRY, true) {
            return masked(self);
        }
        let is_whole = self.b.icmp(LLVMIntSGE, count, count.ty().const_int(self.tile.row_length() as i64));
        self.whole_or_else(ENTRY, is_whole, masked);
    }

    fn whole_or_else(&mut self, block: BlockId, is_whole: Value, otherwise: impl FnOnce(&mut Self)) {
        let [whole, some, join] = [(); 3].map(|()| self.b.new_block());
        self.b.branch(is_whole, whole, some);
        self.b.move_to(whole);
        let before = std::mem::replace(&mut self.flow.is_repeated, true);
        self.node(block, &Mask::ALL);
        self.flow.is_repeated = before;
        self.b.jump(join);
        self.b.move_to(some);
        self.as_fallback(true, otherwise);
        self.continue_at(join);
    }

    /// Goes to a block if there is a test, and it passes.
    fn go_if(&self, test: Option<Value>, to: llvm::Block) {
        if let Some(test) = test {
            let otherwise = self.b.new_block();
            self.b.branch(test, to, otherwise);
            self.b.move_to(otherwise);
        }
    }

    fn as_fallback(&mut self, is_fallback: bool, write: impl FnOnce(&mut Self)) {
        let before = self.flow.in_fallback;
        self.flow.in_fallback |= is_fallback;
        write(self);
        self.flow.in_fallback = before;
    }

    /// Whether masks cost something in what hangs under a block, and that is small enough to copy.
    fn is_worth_two_versions(&self, block: BlockId, with_after: bool) -> bool {
        let (mut work, mut size, mut accesses, mut has_loop) = (vec![block], 0, 0, false);
        while let Some(next) =
            work.pop().filter(|_| self.options.hot && !self.flow.in_fallback && size <= VERSIONED_INSTRUCTIONS)
        {
            size += self.func[next].insts.len() * self.tile.parts() + 1;
            has_loop |= self.tree.is_header(next);
            accesses += self.func[next]
                .insts
                .iter()
                .filter(|&&id| match self.func[id].op {
                    Op::Load(access) if access.space == Space::Context => false,
                    // Unrolling folds the masks that depend on ids, and the others are seldom full.
                    Op::Load(access) | Op::Store(access) if self.options.unrolls_group && is_owned(access) => false,
                    Op::Load(_) | Op::Store(_) => !self.shapes[self.func[id].args[0]].is_uniform(),
                    Op::Atomic(_, access) => access.space == Space::Owned,
                    _ => false,
                })
                .count();
            work.extend(&self.tree.children[next]);
            work.extend(self.tree.after[next].iter().filter(|_| with_after || next != block));
        }
        let is_mostly_arithmetic = !has_loop && size > OPERATIONS_HIDING_A_MASK * accesses * self.tile.parts();
        // A loop blends what it passes on in every turn.
        let blends = !with_after && self.tree.after[block].iter().any(|&exit| !self.func.phis(exit).is_empty());
        (accesses > 0 || blends) && !is_mostly_arithmetic && size <= VERSIONED_INSTRUCTIONS
    }

    /// Writes a block, or the loop that it heads, with all that hangs under it.
    fn node(&mut self, block: BlockId, mask: &Mask) {
        if !self.tree.is_header(block) {
            return self.block(block, mask);
        }
        let after = self.tree.after[block].clone();
        after.iter().for_each(|&child| self.prepare(child));
        let top = self.b.new_block();
        self.flow.repeats[block] = Some(top);
        if self.shapes.divergent_loop[block] {
            self.release_mask(block);
            self.flow.masks[block] = self.mask_variables();
            self.set_mask(block, |part| self.part_mask(mask, part));
            let done = self.b.new_block();
            let tail = self.tail_of(block).map(|tail| (tail, self.flow.variable(self.b, Type::int(32))));
            tail.iter().for_each(|&(_, sparse_turns)| _ = self.b.store(Type::int(32).zero(), sparse_turns));
            let is_innermost = !self.tree.headers().any(|inner| self.tree.outer[inner] == Some(block));
            let has_two_versions = mask.0.is_none() && is_innermost && self.is_worth_two_versions(block, false);
            if has_two_versions {
                let (whole, some) = (self.b.new_block(), self.b.new_block());
                self.continue_at(whole);
                self.set_mask(block, |_| self.mask_type().zero());
                let tests = [(); 2].map(|()| self.flow.variable(self.b, Type::int(1)));
                tests.iter().for_each(|&test| _ = self.b.store(Type::int(1).zero(), test));
                self.flow.turn_tests[block] = Some(tests);
                self.block(block, &Mask::ALL);
                self.flow.turn_tests[block] = None;
                let [all_stay, all_leave] = tests.map(|test| Some(self.b.load(Type::int(1), test)));
                self.flow.release(tests);
                self.go_if(all_stay, whole);
                self.go_if(all_leave, done);
                self.b.branch(self.all(self.gathered_mask(block)), whole, some);
                self.b.move_to(some);
                self.b.branch(self.any(self.gathered_mask(block)), top, done);
                self.b.move_to(top);
            } else {
                self.continue_at(top);
            }
            let active = self.gathered_mask(block);
            self.set_mask(block, |_| self.mask_type().zero());
            self.as_fallback(has_two_versions, |this| this.block(block, &Mask(Some(active))));
            match tail {
                Some((tail, sparse_turns)) => self.go_round_or_alone(block, &tail, sparse_turns, [top, done]),
                None => _ = self.b.branch(self.any(self.gathered_mask(block)), top, done),
            }
            self.b.move_to(done);
        } else {
            self.continue_at(top);
            self.block(block, mask);
        }
        self.flow.repeats[block] = None;
        self.children(&after, mask);
    }

    /// Ends a turn of a loop that has a scalar copy. `sparse_turns` counts the turns that few lanes have taken.
    fn go_round_or_alone(&mut self, header: BlockId, tail: &Tail, sparse_turns: Value, [top, done]: [llvm::Block; 2]) {
        let (b, active, word) = (self.b, self.gathered_mask(header), Type::int(32));
        let [again, alone] = [(); 2].map(|()| b.new_block());
        b.branch(self.any(active.iter().copied()), again, done);
        b.move_to(again);
        let bits = self.tile_bits(&Mask(Some(active.clone())));
        let is_sparse = b.icmp(
            LLVMIntULE,
            b.intrinsic("llvm.ctpop", &[bits.ty()], &[bits]),
            bits.ty().const_int(tail.most_lanes as i64),
        );
        let turns = b.add(b.load(word, sparse_turns), b.resize(is_sparse, word, false));
        b.store(turns, sparse_turns);
        b.branch_likely(b.icmp(LLVMIntULE, turns, word.const_int(SPARSE_TURNS)), top, alone);
        self.flow.release([sparse_turns]);

        b.move_to(alone);
        self.read_phis(header);
        let Finished { masks, phis } = self.finish_alone(tail, &active);
        for (&exit, arrived) in tail.exits.iter().zip(masks) {
            for phi in self.func.phis(exit) {
                for (part, &variable) in self.flow.phis[*phi].vectors.iter().enumerate() {
                    let new = self.promoted(phis[phi][part], HighBits::Any);
                    b.store(self.blend(Some(arrived[part]), new, b.load(new.ty(), variable)), variable);
                }
            }
            let before = self.gathered_mask(exit);
            self.set_mask(exit, |part| b.or(before[part], arrived[part]));
        }
        b.jump(done);
    }

    fn read_phis(&mut self, block: BlockId) {
        for &phi in self.func.phis(block) {
            let types = self.rep_types(phi);
            let load = |(&ty, &variable): (&Type, &Value)| self.b.load(ty, variable);
            let demote = |value: Value| self.demoted(value, self.vector_type(self.func[phi].ty));
            let variables = &self.flow.phis[phi];
            self.reps[phi] = Rep {
                bases: std::iter::repeat(&types.0).zip(&variables.bases).map(load).collect(),
                vectors: std::iter::repeat(&types.1).zip(&variables.vectors).map(load).map(demote).collect(),
                guard: variables.guard.map(|variable| self.b.load(Type::int(1), variable)),
            };
        }
    }

    fn block(&mut self, block: BlockId, mask: &Mask) {
        let children = self.tree.children[block].clone();
        self.read_phis(block);
        if !self.flow.is_repeated && !self.tree.is_header(block) {
            self.release_variables(block);
        }
        self.fresh.clear();
        self.bundles = self.find_bundles(block);
        self.keep_alike_in_order(block, mask);
        self.instructions(block, mask, !self.flow.in_fallback);
        children.iter().for_each(|&child| self.prepare(child));
        match self.func[block].end {
            End::Return | End::Park => {}
            End::Yield(region) => self.yield_to(block, region),
            End::Jump(to) => self.edge(block, to, mask, mask),
            End::Branch(condition, then, otherwise) if self.shapes[condition].is_uniform() => {
                let [first, second, join] = [(); 3].map(|()| self.b.new_block());
                self.b.branch(self.scalar(condition), first, second);
                for (start, to) in [(first, then), (second, otherwise)] {
                    self.b.move_to(start);
                    self.edge(block, to, mask, mask);
                    self.b.jump(join);
                }
                self.b.move_to(join);
            }
            End::Branch(condition, then, otherwise) => {
                for (to, holds) in [(then, true), (otherwise, false)] {
                    if let Some(variables) = self.flow.turn_tests[to].filter(|_| mask.0.is_none()) {
                        let Verdict { all, none } = self.verdict(block, to);
                        let known = [all, none].into_iter().zip(variables).filter_map(|(test, to)| Some((test?, to)));
                        known.for_each(|(test, variable)| _ = self.b.store(test, variable));
                    }
                    self.edge(block, to, mask, &self.narrowed(mask, condition, holds));
                }
            }
        }
        self.children(&children, mask);
    }

    fn children(&mut self, children: &[BlockId], mask: &Mask) {
        for &child in children {
            let arrival = self.shapes.arrival[child];
            let next = self.b.new_block();
            if let Some(label) = self.flow.labels[child] {
                self.b.jump(next);
                self.b.move_to(label);
                self.node(child, mask);
            } else if arrival.rejoins {
                self.node(child, mask);
            } else if !self.is_idle(child) {
                self.for_some(child, mask, next);
            }
            self.release_variables(child);
            self.continue_at(next);
        }
    }

    /// Writes what some of the lanes that are `here` take, and goes to `next` if none does.
    fn for_some(&mut self, block: BlockId, here: &Mask, next: llvm::Block) {
        let known = self.flow.known_masks[block].take();
        let verdict = match self.func[block].preds[..] {
            [pred] if here.0.is_none() && known.is_none() && self.tree.children[pred].contains(&block) => {
                self.verdict(pred, block)
            }
            _ => Verdict::default(),
        };
        let masked = |this: &mut Self| {
            let active = known.unwrap_or_else(|| this.gathered_mask(block));
            if !this.can_run_empty(block) {
                this.go_if(verdict.none, next);
                let body = this.b.new_block();
                this.b.branch(this.any(active.iter().copied()), body, next);
                this.b.move_to(body);
            }
            this.versioned(block, &Mask(Some(active)));
        };
        match verdict.all.filter(|_| self.is_worth_two_versions(block, true)) {
            Some(is_whole) => self.whole_or_else(block, is_whole, masked),
            None => masked(self),
        }
    }

    fn continue_at(&self, block: llvm::Block) {
        self.b.jump(block);
        self.b.move_to(block);
    }

    fn is_idle(&self, block: BlockId) -> bool {
        self.func[block].end == End::Return && self.func[block].insts.is_empty()
    }

    /// Makes ready for the edges to a block, at a point that all of them come after.
    fn prepare(&mut self, block: BlockId) {
        let arrival = self.shapes.arrival[block];
        (self.flow.reached[block], self.flow.known_masks[block]) = (false, None);
        if !arrival.scattered {
            self.flow.labels[block] = Some(self.b.new_block());
        } else if !arrival.rejoins {
            self.flow.masks[block] = self.mask_variables();
            self.set_mask(block, |_| self.mask_type().zero());
        }
        for &phi in self.func.phis(block) {
            let (shape, (scalar, vector)) = (&self.shapes[phi], self.rep_types(phi));
            let vectors = if shape.certain().is_none() { self.vector_parts(shape).len() } else { 0 };
            let bases = self.base_parts(shape).count();
            let mut variable = |ty: Type| {
                let variable = self.flow.variable(self.b, ty);
                // Without this, a blend would seem to need whatever was there before.
                self.b.store(ty.undef(), variable);
                variable
            };
            self.flow.phis[phi] = Rep {
                bases: (0..bases).map(|_| variable(scalar)).collect(),
                vectors: (0..vectors).map(|_| variable(vector)).collect(),
                guard: shape.guarded.then(|| variable(Type::int(1))),
            };
        }
    }

    fn release_variables(&mut self, block: BlockId) {
        for &phi in self.func.phis(block) {
            let Rep { bases, vectors, guard } = std::mem::take(&mut self.flow.phis[phi]);
            self.flow.release(bases.into_iter().chain(vectors).chain(guard));
        }
        self.release_mask(block);
    }

    fn release_mask(&mut self, block: BlockId) {
        let variables = std::mem::take(&mut self.flow.masks[block]);
        self.flow.release(variables);
    }

    fn rep_types(&self, id: Id) -> (Type, Type) {
        (self.base_type(id), self.promoted_type(self.vector_type(self.func[id].ty)))
    }

    fn mask_variables(&mut self) -> Values {
        let ty = self.mask_type();
        (0..self.tile.parts()).map(|_| self.flow.variable(self.b, ty)).collect()
    }

    fn gathered_mask(&self, block: BlockId) -> Values {
        self.flow.masks[block].iter().map(|&variable| self.b.load(self.mask_type(), variable)).collect()
    }

    fn set_mask(&self, block: BlockId, value: impl Fn(usize) -> Value) {
        for (part, &variable) in self.flow.masks[block].iter().enumerate() {
            self.b.store(value(part), variable);
        }
    }

    /// `mask` is the lanes that take the edge, of those that are `here`. The others may as well bring values too, which
    /// they overwrite when they do come; so a loop's exit needs no mask of its own.
    fn edge(&mut self, from: BlockId, to: BlockId, here: &Mask, mask: &Mask) {
        let repeat = self.flow.repeats[to];
        // Lanes that came earlier, by another edge or in an earlier iteration, keep what they brought.
        let leaves_loop = self.tree.loop_of[from].is_some_and(|header| !self.tree.holds(header, to));
        let follows_others = std::mem::replace(&mut self.flow.reached[to], true) || leaves_loop;
        let blends = follows_others && self.shapes.arrival[to].scattered && !self.tree.is_header(to);
        for &phi in self.func.phis(to) {
            self.set_phi(phi, self.func.incoming(phi, from), if blends { here } else { &Mask::ALL });
        }
        let label = match repeat {
            Some(top) => (!self.shapes.divergent_loop[to]).then_some(top),
            None => self.flow.labels[to],
        };
        if let Some(label) = label {
            self.b.jump(label);
            self.b.move_to(self.b.new_block());
        } else if repeat.is_some() || !follows_others {
            let is_known =
                self.func[to].preds.len() == 1 && self.tree.children[from].contains(&to) && mask.known().is_some();
            self.flow.known_masks[to] = mask.0.clone().filter(|_| is_known);
            self.set_mask(to, |part| self.part_mask(mask, part));
        } else {
            let before = self.gathered_mask(to);
            self.set_mask(to, |part| self.b.or(before[part], self.part_mask(mask, part)));
        }
    }

    fn set_phi(&self, phi: Id, value: Id, mask: &Mask) {
        let variables = &self.flow.phis[phi];
        for (part, &variable) in self.base_parts(&self.shapes[phi]).zip(&variables.bases) {
            self.b.store(self.first_as(value, part, self.base_type(phi)), variable);
        }
        for (part, &variable) in variables.vectors.iter().enumerate() {
            let new = self.promoted(self.vector(value, part), HighBits::Any);
            let old = self.b.load(new.ty(), variable);
            self.b.store(self.blend(mask.0.as_ref().map(|parts| parts[part]), new, old), variable);
        }
        if let Some(variable) = variables.guard {
            self.b.store(self.all_of(self.reps[value].guard), variable);
        }
    }
}
