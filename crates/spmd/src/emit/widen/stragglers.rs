//! Finishes a divergent loop one item at a time, once few are left in it.
//!
//! A turn costs as much for one lane as for all: every branch that any takes, and every gather. So the one long row of a
//! sparse matrix, or the one deep walk, would take several times as long as in scalar code. Such a loop has a scalar
//! copy too, which takes over each lane that is left and runs it to its exit.

use llvm::{Type, Value};
use rustc_hash::FxHashMap;

use super::{Mask, Values, Widener};
use crate::ir::{BlockId, End, Id, Op};
use crate::options::Gathers;
use crate::tile::Reason;
use crate::tuning::{FAST_GATHER_COST, SCALAR_TURN_COST, SLOW_GATHER_COST, STRAGGLING_INPUTS, STRAGGLING_INSTRUCTIONS};

pub struct Tail {
    /// The most lanes for which the scalar copy is the faster.
    pub most_lanes: usize,
    /// The header first.
    blocks: Vec<BlockId>,
    /// The blocks that the loop leaves to.
    pub exits: Vec<BlockId>,
    /// The header's phis, and what the loop reads from outside.
    inputs: Vec<Id>,
}

/// Where the stragglers have gone, and the values of the exits' phis in their lanes.
pub struct Finished {
    pub masks: Vec<Values>,
    pub phis: FxHashMap<Id, Values>,
}

impl Widener<'_> {
    /// For a divergent loop, if a scalar copy is possible and worth having.
    pub(super) fn tail_of(&self, header: BlockId) -> Option<Tail> {
        let (func, tree, items) = (self.func, &self.tree, self.tile.items());
        let blocks =
            (self.options.hot && self.tile.reason == Reason::Free && self.tile.lanes > 1).then(|| tree.body(header))?;
        let insts: Vec<Id> = blocks.iter().flat_map(|&block| func[block].insts.iter().copied()).collect();
        let can_copy = |&id: &Id| match func[id].op {
            Op::Load(access) | Op::Store(access) => !access.polled,
            Op::Phi | Op::Atomic(..) | Op::CompareExchange(_) => true,
            ref op => op.is_pure() || op.is_item_id(),
        };
        let is_plain = |&block: &BlockId| matches!(func[block].end, End::Jump(_) | End::Branch(..));
        let is_scattered = |&id: &Id| {
            let is_near =
                |address: Id| self.shapes[address].pattern.as_ref().is_some_and(|it| it.is_within(16 * items as i64));
            matches!(func[id].op, Op::Load(_) | Op::Store(_)) && !is_near(func[id].args[0])
        };
        let forks = blocks.iter().filter(|&&block| self.shapes.diverges(func[block].end)).count();
        let gathers = insts.iter().filter(|id| is_scattered(id)).count();
        let per_gather =
            self.tile.lanes * if self.machine.gathers == Gathers::Fast { FAST_GATHER_COST } else { SLOW_GATHER_COST };
        let ratio = self.tile.parts() * (insts.len() + gathers * per_gather) / (insts.len() + SCALAR_TURN_COST);
        let most_lanes = if gathers > 0 || forks > 2 { ratio.clamp(1, items / 2) } else { 0 };
        if most_lanes == 0
            || insts.len() > STRAGGLING_INSTRUCTIONS
            || !insts.iter().all(can_copy)
            || !blocks.iter().all(is_plain)
        {
            return None;
        }

        let edges = blocks.iter().flat_map(|&from| func[from].end.successors().into_iter().map(move |to| (from, to)));
        let ways_out: Vec<(BlockId, BlockId)> = edges.filter(|&(_, to)| !tree.holds(header, to)).collect();
        let leaving =
            ways_out.iter().flat_map(|&(from, to)| func.phis(to).iter().map(move |&phi| func.incoming(phi, from)));
        let conditions = blocks.iter().filter_map(|&block| func[block].end.condition());
        let operands = insts.iter().flat_map(|&id| func[id].args.iter().copied());
        let is_given = |&id: &Id| func[id].op.is_item_id() || func[id].block.is_none_or(|it| !tree.holds(header, it));
        let given = operands.chain(conditions).chain(leaving).filter(is_given);
        let (mut inputs, mut exits): (Vec<Id>, Vec<BlockId>) =
            (given.chain(func.phis(header).iter().copied()).collect(), ways_out.iter().map(|&(_, to)| to).collect());
        inputs.sort_unstable();
        inputs.dedup();
        exits.sort_unstable();
        exits.dedup();
        let is_small = inputs.iter().filter(|&&id| !self.shapes[id].is_uniform()).count() <= STRAGGLING_INPUTS;
        let is_gathered = |&to: &BlockId| !tree.is_header(to) && self.shapes.arrival[to].scattered;
        (is_small && exits.iter().all(is_gathered)).then_some(Tail { most_lanes, blocks, exits, inputs })
    }

    /// Runs the loop to its end for the active lanes, of which there must be one. The header's phis must be current.
    pub(super) fn finish_alone(&mut self, tail: &Tail, active: &Values) -> Finished {
        let (func, word) = (self.func, Type::int(32));
        tail.inputs.iter().filter(|&&id| func[id].op.is_item_id()).for_each(|&id| self.coordinate(id));
        let phis: Vec<Id> = tail.exits.iter().flat_map(|&to| func.phis(to)).copied().collect();
        let outputs: Vec<Type> = phis.iter().map(|&phi| func[phi].ty).chain([word]).collect();
        let inputs: Vec<Values> = tail.inputs.iter().map(|&id| self.input(id)).collect();
        let mut results = self.by_lanes(&Mask(Some(active.clone())), &inputs, &outputs, |lane| {
            let given = tail.inputs.iter().zip(lane).map(|(&id, &value)| (id, self.as_type(value, func[id].ty)));
            self.scalar_loop(tail, given.collect(), &phis)
        });
        let taken = results.pop().expect("the exit's number comes last");
        let mask_of = |exit: usize| {
            let is_it =
                |taken: Value| self.b.icmp(llvm::IntPredicate::LLVMIntEQ, taken, taken.ty().const_int(exit as i64));
            // Other lanes hold whatever their buffer did.
            let part = |(&taken, &active)| self.b.and(self.mask_from(is_it(self.b.freeze(taken))), active);
            taken.iter().zip(active).map(part).collect()
        };
        Finished { masks: (0..tail.exits.len()).map(mask_of).collect(), phis: phis.into_iter().zip(results).collect() }
    }

    /// Returns the values of `exit_phis`, as far as the item reaches them, and then the number of its exit.
    fn scalar_loop(&self, tail: &Tail, mut values: FxHashMap<Id, Value>, exit_phis: &[Id]) -> Values {
        let (b, func, header) = (self.b, self.func, tail.blocks[0]);
        let labels: FxHashMap<BlockId, llvm::Block> = tail.blocks.iter().map(|&it| (it, b.new_block())).collect();
        let (before, after, mut ways_out) = (b.block(), b.new_block(), Vec::new());
        // An atomic may add blocks, so one may end elsewhere than it starts.
        let mut ends = FxHashMap::default();
        b.jump(labels[&header]);
        for &block in &tail.blocks {
            b.move_to(labels[&block]);
            for &id in func[block].insts.iter().filter(|&&id| !func[id].op.is_item_id()) {
                let args = || func[id].args.iter().map(|arg| values[arg]).collect::<Values>();
                let value = match func[id].op {
                    Op::Phi if block == header => b.phi(func[id].ty, &[(values[&id], before)]),
                    Op::Phi => b.phi(func[id].ty, &[]),
                    Op::Load(access) => b.load_aligned(func[id].ty, args()[0], access.align),
                    Op::Store(access) => b.store_aligned(args()[1], args()[0], access.align),
                    Op::Atomic(_, access) | Op::CompareExchange(access) => self.one_atomic(id, &args(), access.space),
                    _ => self.operate(id, &args()),
                };
                values.insert(id, value);
            }
            ends.insert(block, b.block());
            let mut label = |to: BlockId| {
                labels.get(&to).copied().unwrap_or_else(|| ways_out.push_mut((block, to, b.new_block())).2)
            };
            match func[block].end {
                End::Branch(condition, then, otherwise) => b.branch(values[&condition], label(then), label(otherwise)),
                end => b.jump(label(end.successors()[0])),
            };
        }
        for &block in &tail.blocks {
            for &phi in func.phis(block) {
                let ways_in =
                    func[block].preds.iter().zip(&func[phi].args).filter(|(from, _)| labels.contains_key(from));
                ways_in.for_each(|(from, arg)| values[&phi].add_incoming(values[arg], ends[from]));
            }
        }
        for &(.., way) in &ways_out {
            b.move_to(way);
            b.jump(after);
        }
        b.move_to(after);
        let join = |ty: Type, value: &dyn Fn(BlockId, BlockId) -> Value| {
            b.phi(ty, &ways_out.iter().map(|&(from, to, way)| (value(from, to), way)).collect::<Vec<_>>())
        };
        let brought = |&phi: &Id| {
            let ty = func[phi].ty;
            join(ty, &|from, to| {
                if func[phi].block == Some(to) { values[&func.incoming(phi, from)] } else { ty.zero() }
            })
        };
        let word = Type::int(32);
        let number = join(word, &|_, to| word.const_int(tail.exits.partition_point(|&exit| exit < to) as i64));
        exit_phis.iter().map(brought).chain([number]).collect()
    }
}
