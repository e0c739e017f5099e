//! What a region's busiest stretch would cost for one vector of items, in cycles of a typical core. It only guides choices.

use llvm::Opcode::*;
use rustc_hash::FxHashMap;

use super::shape::Shapes;
use super::strides::{Stride, along, is_near};
use crate::ir::tree::Tree;
use crate::ir::{BlockId, Func, Id, Op, Space, Table};
use crate::limits::WARP;
use crate::primitive::RECIPROCAL_ROOT;
use crate::tuning::{LEAP_ELEMENTS, LOOP_WEIGHT, MOST_LEAP_OPERATIONS, SCHEDULER_ENTRIES};

/// One turn of an innermost loop, or a region that has none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    /// How long each vector keeps the units busy.
    pub throughput: f32,
    /// How much of that is spent lane by lane.
    pub by_lane: f32,
    /// The scalar work that all vectors in flight share.
    pub shared: f32,
    /// The wait for results that the processor cannot fill with the next turn's work.
    pub latency: f32,
    /// The registers that each vector carries from turn to turn.
    pub carried: usize,
    pub operations: usize,
    /// If it is a loop that does little but read from another page in each turn, the registers of its widest read.
    pub leap: Option<usize>,
}

struct Timing {
    throughput: f32,
    latency: f32,
    is_by_lane: bool,
}

struct Model<'a> {
    func: &'a Func,
    tree: Tree,
    shapes: Shapes,
    strides: Table<Stride>,
    lanes: f32,
}

pub fn estimate(func: &Func, lanes: usize) -> Estimate {
    let model = Model::of(func, lanes);
    let stretch = |header: Option<BlockId>| {
        let depth = header.map_or(0, |header| model.tree.loops(header).take(4).count() as i32);
        let estimate = model.stretch(header);
        // A leap takes the memory's time, which is far more than its operations'.
        let depth = depth + i32::from(estimate.leap.is_some());
        ((LOOP_WEIGHT as f32).powi(depth) * estimate.throughput.max(estimate.latency), estimate)
    };
    let stretches = model.tree.headers().map(Some).chain([None]).map(stretch);
    stretches.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, estimate)| estimate).unwrap_or_default()
}

/// The headers of the loops that have an [`Estimate::leap`].
pub fn leaping_loops(func: &Func) -> Vec<BlockId> {
    let model = Model::of(func, WARP);
    model.tree.headers().filter(|&header| model.stretch(Some(header)).leap.is_some()).collect()
}

/// For each value, whether it is an access or is computed from one, within a turn of any loop.
pub fn depends_on_memory(func: &Func, tree: &Tree) -> Table<bool> {
    let mut depends = Table::of_values(func, false);
    for &id in tree.order.iter().flat_map(|&block| &func[block].insts) {
        depends[id] = func[id].op.access().is_some() || func[id].args.iter().any(|&arg| depends[arg]);
    }
    depends
}

impl<'a> Model<'a> {
    fn of(func: &'a Func, lanes: usize) -> Self {
        let tree = Tree::of(func);
        let (shapes, strides) = (Shapes::in_group(func, &tree), along(func, &tree, 0, [WARP as u32, 1, 1]));
        Self { func, tree, shapes, strides, lanes: lanes as f32 }
    }

    /// Whether it is the same for all items, or an address or index that keeps a pattern.
    fn is_scalar(&self, id: Id) -> bool {
        let inst = &self.func[id];
        let has_pattern = !inst.ty.is_float() && inst.ty.int_bits() != Some(1) && self.strides[id].is_some();
        inst.block.is_none()
            || self.shapes[id].is_uniform()
            || has_pattern && !inst.op.has_effect() && self.is_index(id)
    }

    fn is_index(&self, id: Id) -> bool {
        !matches!(self.func[id].op, Op::Load(_)) && (self.strides[id] != Some(0) || self.func[id].ty.is_pointer())
    }

    fn timing(&self, id: Id) -> Timing {
        let inst = &self.func[id];
        let widest = inst.args.iter().map(|&arg| self.func[arg].ty).chain([inst.ty]).filter(|ty| !ty.is_pointer());
        let registers = widest.filter_map(|ty| ty.scalar_bits()).max().unwrap_or(32).div_ceil(32) as f32;
        let vector = |cycles: f32, latency| Timing { throughput: cycles * registers, latency, is_by_lane: false };
        let by_lane = |cycles: f32, latency| Timing { throughput: cycles * self.lanes, latency, is_by_lane: true };
        let is_dense = |space: Space| match (space, self.strides[inst.args[0]]) {
            (Space::Context, _) | (Space::Owned, Some(0)) => true,
            (_, Some(0)) => self.shapes[inst.args[0]].is_uniform(),
            (_, stride) => is_near(stride),
        };
        match inst.op {
            Op::Phi | Op::Cast(LLVMBitCast) | Op::Returned(_) | Op::Fence(_) => vector(0.0, 0.0),
            Op::Load(access) if is_dense(access.space) => vector(0.5, 7.0),
            Op::Store(access) if is_dense(access.space) => vector(1.0, 0.0),
            Op::Load(_) => by_lane(1.0, 20.0),
            Op::Store(_) => by_lane(1.5, 0.0),
            Op::Atomic(_, access) if access.is_journalled => vector(3.0, 0.0),
            Op::Atomic(..) | Op::CompareExchange(_) => by_lane(2.0, 0.0),
            Op::Call(_) => by_lane(10.0, 0.0),
            Op::Binary(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem, _) => vector(4.0, 20.0),
            Op::MultiplyHigh => vector(4.0, 12.0),
            Op::Binary(LLVMMul, _) if registers > 1.0 => vector(2.0, 10.0),
            Op::Binary(LLVMMul, _) => vector(0.75, 7.0),
            Op::Binary(LLVMFDiv | LLVMFRem, _) => vector(4.0, 12.0),
            Op::Intrinsic(ref name, _) if &**name == "sqrt" => vector(5.0, 14.0),
            Op::Intrinsic(ref name, _) if &**name == RECIPROCAL_ROOT => vector(5.0, 24.0),
            Op::Select | Op::Negate => vector(0.5, 1.0),
            _ if inst.ty.is_float() || matches!(inst.op, Op::FCmp(..)) => vector(0.5, 4.0),
            _ => vector(0.33, 1.0),
        }
    }

    /// Items leap if they count from starts of their own by a long or unknown step, as in a loop over the grid.
    fn leap(&self, header: BlockId) -> Option<usize> {
        let (func, tree) = (self.func, &self.tree);
        let is_long = |step: Id| func.as_int(step).map_or(func[step].block.is_none(), |by| by >= LEAP_ELEMENTS);
        let leaps = |&phi: &Id| {
            let next = &func[tree.next_value(func, phi)];
            let (Op::Binary(LLVMAdd, _), &[a, b]) = (&next.op, &next.args[..]) else { return false };
            self.strides[phi] == Some(1) && (a == phi && is_long(b) || b == phi && is_long(a))
        };
        if !func.phis(header).iter().any(leaps) || !tree.innermost_loops().contains(&header) {
            return None;
        }
        let is_read = |&&id: &&Id| {
            matches!(func[id].op, Op::Load(access) if access.space == Space::Global) && !self.is_scalar(id)
        };
        let reads = tree.body(header).into_iter().flat_map(|block| &func[block].insts).filter(is_read);
        reads.filter_map(|&id| func[id].ty.scalar_bits()).max().map(|bits| bits.div_ceil(32) as usize)
    }

    /// The blocks whose innermost loop has this header.
    fn stretch(&self, header: Option<BlockId>) -> Estimate {
        let (func, tree) = (self.func, &self.tree);
        let blocks = header.map_or_else(|| tree.order.clone(), |header| tree.body(header));
        let insts = blocks.iter().filter(|&&block| tree.loop_of[block] == header).flat_map(|&block| &func[block].insts);
        let mut estimate = Estimate { shared: 1.0, ..Estimate::default() };
        // When each value is ready, counting from the start of the turn, and from the values that the last turn left.
        let (mut ready, mut since_carried) = (FxHashMap::default(), FxHashMap::default());
        let mut longest = 0.0f32;
        for &id in insts {
            if self.is_scalar(id) {
                estimate.shared += if matches!(func[id].op, Op::Load(_)) { 0.5 } else { 0.25 };
                continue;
            }
            let timing = self.timing(id);
            estimate.operations += 1;
            estimate.throughput += timing.throughput;
            estimate.by_lane += if timing.is_by_lane { timing.throughput } else { 0.0 };
            let latest = |times: &FxHashMap<Id, f32>| {
                func[id].args.iter().filter_map(|arg| times.get(arg).copied()).reduce(f32::max)
            };
            let time = latest(&ready).unwrap_or(0.0) + timing.latency;
            ready.insert(id, time);
            longest = longest.max(time);
            if func[id].op == Op::Phi && func[id].block == header {
                estimate.carried += func[id].ty.scalar_bits().unwrap_or(32).div_ceil(32) as usize;
                since_carried.insert(id, 0.0);
            } else if let Some(time) = latest(&since_carried) {
                since_carried.insert(id, time + timing.latency);
            }
        }
        let next_values = header.iter().flat_map(|&header| func.phis(header)).flat_map(|&phi| &func[phi].args);
        let recurrence = next_values.filter_map(|next| since_carried.get(next).copied()).fold(0.0, f32::max);
        let overlap = (estimate.operations as f32 / SCHEDULER_ENTRIES).min(1.0);
        let is_light = estimate.by_lane == 0.0 && estimate.operations <= MOST_LEAP_OPERATIONS;
        let leap = header.filter(|_| is_light).and_then(|header| self.leap(header));
        Estimate { leap, latency: recurrence.max(longest * overlap), ..estimate }
    }
}
