//! Writes a region's code for one tile of items.
//!
//! A value with a pattern is kept as scalars and becomes a vector only where one is needed. Any other is a vector for
//! each *part* of the tile, counted row by row; what does not differ between rows is computed for the first alone.

mod alike;
mod arithmetic;
mod arrays;
mod atomics;
mod bundles;
mod columns;
mod control;
mod division;
mod expansions;
mod flags;
mod gather;
mod guards;
mod journal;
mod lanes;
mod lookups;
mod mask;
mod memory;
mod patches;
mod prefetch;
mod promotion;
mod runs;
mod scattered;
mod scopes;
mod segments;
mod slices;
mod slots;
mod speculation;
mod stragglers;
mod streams;
mod sums;
mod taps;
mod triples;
mod verdicts;
mod warp;
mod windows;
mod wraps;

use std::cell::{OnceCell, RefCell};

use llvm::{Builder, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub use division::safe_divisor;
pub use expansions::{call_by_lane, takes_option};
use mask::Mask;

use super::frame::Frame;
use crate::analysis::neighbours::{Neighbour, neighbours};
use crate::analysis::shape::{Guard, Pattern, Shape, Shapes};
use crate::analysis::strides::{Stride, strides};
use crate::ir::tree::Tree;
use crate::ir::{Access, ENTRY, Func, Id, Op, Space, Table};
use crate::kernel::{Kernel, Phase, Region};
use crate::options::{Machine, Options};
use crate::report::{Cost, Note};
use crate::tile::Tile;
use crate::tuning::WIDENED_INSTRUCTIONS;

type Values = SmallVec<[Value; 4]>;

/// The code that stands for one value.
#[derive(Clone, Default)]
struct Rep {
    /// If it has a pattern: the base of each run of each row, in its [`Widener::base_type`].
    bases: Values,
    /// If it has no pattern, or a guarded one.
    vectors: Values,
    /// Whether a guarded pattern holds in all parts.
    guard: Option<Value>,
}

pub struct Widener<'a> {
    func: &'a Func,
    tree: Tree,
    shapes: Shapes,
    pub tile: &'a Tile,
    bounds: [Option<Id>; 3],
    machine: &'a Machine,
    options: &'a Options,
    frame: &'a Frame,
    b: &'a Builder,
    /// The floating values that are used.
    floating: Vec<Id>,
    /// How many operands and branches take each value.
    uses: Table<u32>,
    /// The guarded values whose vectors are made only where they are needed, which is mostly where a guard has failed.
    is_lazy: Table<bool>,
    /// Whether a tile may read a uniform value that an earlier one has overwritten.
    sees_updates: bool,
    /// Whether the group's items may stand at different regions after this one.
    may_part: bool,
    /// For a tile of several rows, how each value seems to move from one to the next.
    row_strides: Option<Table<Stride>>,
    reps: Table<Rep>,
    /// The coordinates of the tile's first item.
    corner: [Value; 3],
    pub span_start: Value,
    flow: control::Flow,
    /// The accesses of the current block that go together, under the member at which they are written.
    bundles: FxHashMap<Id, Option<bundles::Bundle>>,
    neighbours: FxHashMap<Id, Neighbour>,
    /// The current block's loads of global memory that nothing since may have overwritten.
    fresh: Vec<Id>,
    taps: RefCell<taps::Taps>,
    /// Whether the kernel has other regions.
    has_barriers: bool,
    may_fence: bool,
    stalls_streams: OnceCell<bool>,
    /// The cost of its gathers and scatters so far, in gathers of one element.
    by_lane: u64,
    pub transposes: bool,
    pub notes: Vec<Note>,
}

impl<'a> Widener<'a> {
    pub fn new(
        region: &Region,
        phase: &'a Phase,
        kernel: &'a Kernel,
        options: &'a Options,
        frame: &'a Frame,
        b: &'a Builder,
    ) -> Self {
        let Phase { func, tile, bounds } = phase;
        let live = func.live(bounds.iter().copied().flatten());
        let tree = Tree::of(func);
        let shapes = Shapes::in_tile(func, &tree, tile);
        Self {
            is_lazy: arithmetic::lazy_values(func, &tree, &shapes),
            sees_updates: slots::sees_updates(func, &shapes),
            may_part: !region.awaited.is_empty(),
            shapes,
            row_strides: (tile.rows > 1).then(|| strides(func, &tree, |id| (func[id].op == Op::Axis(1)).then_some(1))),
            floating: func.ids().filter(|&id| live[id] && func[id].block.is_none()).collect(),
            reps: Table::of_values(func, Rep::default()),
            corner: [Type::int(32).zero(); 3],
            span_start: Type::int(64).zero(),
            flow: control::Flow::new(func),
            bundles: FxHashMap::default(),
            neighbours: if options.hot && tile.lanes > 1 { neighbours(func) } else { FxHashMap::default() },
            by_lane: 0,
            transposes: false,
            notes: Vec::new(),
            func,
            tree,
            uses: func.use_counts(),
            tile,
            bounds: *bounds,
            machine: &kernel.machine,
            has_barriers: kernel.regions.len() > 1,
            may_fence: kernel.may_fence,
            stalls_streams: OnceCell::new(),
            options,
            fresh: Vec::new(),
            taps: RefCell::default(),
            frame,
            b,
        }
    }

    /// Computes what is the same for all tiles of the group with these ids.
    pub fn emit_floating(&mut self, group: [Value; 3]) {
        for id in self.floating.clone() {
            self.emit_float(id, group);
        }
    }

    /// A floating value that is the same in every span.
    pub fn floating(&mut self, id: Id, group: [Value; 3]) -> Value {
        self.emit_float(id, group);
        self.scalar(id)
    }

    fn emit_float(&mut self, id: Id, group: [Value; 3]) {
        if !self.reps[id].bases.is_empty() {
            return;
        }
        let inst = &self.func[id];
        inst.args.iter().for_each(|&arg| self.emit_float(arg, group));
        let value = match inst.op {
            Op::Int(value) => inst.ty.const_int(value),
            // Poison in an inactive lane would spread to the masks that are made from it.
            Op::Fixed(value) if value.is_undefined() => inst.ty.undef(),
            Op::Fixed(value) if value.is_constant() && inst.ty.is_pointer() => value.const_pointer_cast(inst.ty),
            Op::Fixed(value) => self.b.reinterpret(value, inst.ty),
            Op::GroupId(axis) => group[axis],
            Op::GroupSize(axis) => self.frame.size[axis],
            Op::Scratch => self.frame.scratch,
            Op::SpanStart => self.span_start,
            Op::Slot(slot) => self.b.load(inst.ty, self.frame.slots[slot]),
            Op::Load(access) => {
                let load = self.b.load_aligned(inst.ty, self.scalar(inst.args[0]), access.align);
                load.set_metadata("invariant.load", &[]);
                load
            }
            _ => self.operate(id, &inst.args.iter().map(|&arg| self.scalar(arg)).collect::<Values>()),
        };
        self.reps[id].bases = smallvec![value];
    }

    /// Runs the region for the tile whose first item is at `corner`, in a row of `extent` items.
    pub fn emit_tile(&mut self, corner: [Value; 3], extent: Value) {
        self.corner = corner;
        if self.tile.ragged { self.below(self.b.sub(extent, corner[0])) } else { self.versioned(ENTRY, &Mask::ALL) }
    }

    /// Runs a flat tile for some lanes, at least one, of the warp that starts at `first_item`.
    pub fn emit_lanes(&mut self, first_item: Value, lanes: Value) {
        let (b, word) = (self.b, Type::int(32));
        self.corner = [first_item, word.zero(), word.zero()];
        if self.tile.items() > 1 {
            return self.versioned(ENTRY, &self.mask_of_bits(lanes));
        }
        let (before, top, done) = (b.block(), b.new_block(), b.new_block());
        b.jump(top);
        b.move_to(top);
        let left = b.phi(word, &[(lanes, before)]);
        self.corner[0] = b.add(first_item, self.lowest(left));
        self.versioned(ENTRY, &Mask::ALL);
        let rest = b.and(left, b.sub(left, word.const_int(1)));
        left.add_incoming(rest, b.block());
        b.branch(b.icmp(llvm::IntPredicate::LLVMIntNE, rest, word.zero()), top, done);
        b.move_to(done);
    }

    /// The local id along an axis from which on items have no work, if there is one.
    pub fn bound(&self, axis: usize) -> Option<Value> {
        self.bounds[axis].map(|bound| self.scalar(bound))
    }

    pub fn most_in_flight(&self) -> usize {
        let carried = |header| self.func.phis(header).iter().filter(|&&phi| self.shapes[phi].pattern.is_none()).count();
        let by_registers =
            2 * self.machine.vector_registers / self.tree.headers().map(carried).max().unwrap_or(0).max(1);
        by_registers.min(WIDENED_INSTRUCTIONS / self.func.placed().count().max(1)).max(self.tile.parts().min(2))
    }

    pub fn has_loop(&self) -> bool {
        self.tree.headers().next().is_some()
    }

    /// The instructions whose innermost loop is that of `id`, or which like it have none.
    fn in_same_loop(&self, id: Id) -> impl Iterator<Item = Id> {
        let header = self.func[id].block.and_then(|block| self.tree.loop_of[block]);
        let blocks = self.tree.order.iter().filter(move |&&block| self.tree.loop_of[block] == header);
        blocks.flat_map(|&block| self.func[block].insts.iter().copied())
    }

    fn instruction(&mut self, id: Id, mask: &Mask) {
        let inst = &self.func[id];
        if let Some(origin) = inst.origin.filter(|_| self.options.lines) {
            self.b.locate_as(origin);
        }
        match inst.op {
            Op::Describe(record) if self.shapes[inst.args[0]].is_uniform() => {
                self.b.store(self.scalar(inst.args[0]), self.frame.holder(self.b, record)).set_volatile(true)
            }
            Op::Describe(_) => {}
            Op::Axis(_) | Op::TileIndex => self.coordinate(id),
            Op::Load(_) | Op::Store(_) => self.access(id, mask),
            Op::Atomic(_, access) if access.is_journalled => self.append_tile(id, mask),
            Op::Atomic(..) | Op::CompareExchange(_) => self.atomic(id, mask),
            Op::Fence(ordering) => _ = self.b.fence(ordering),
            Op::Call(call) => self.call(id, call, mask),
            Op::Shuffle => self.shuffle(id),
            Op::Ballot => self.ballot(id, mask),
            Op::SetSlot(slot) => {
                self.pass_on(self.func.block_of(id), self.any_active(inst.args[0], mask), self.frame.slots[slot])
            }
            // A call sets what it returned, lock-step is all that a warp barrier asks, and phis come with their block.
            Op::Returned(_) | Op::WarpBarrier | Op::Phi => {}
            _ => self.pure(id, mask),
        }
        if inst.op.has_effect() {
            self.taps.take();
        }
        match inst.op {
            Op::Load(Access { space: Space::Global, polled: false, .. }) => self.fresh.push(id),
            Op::Store(Access { space, .. }) | Op::Atomic(_, Access { space, .. })
                if !matches!(space, Space::Global | Space::Unknown) => {}
            ref op if op.has_effect() => self.fresh.clear(),
            _ => {}
        }
    }

    fn coordinate(&mut self, id: Id) {
        let word = Type::int(32);
        let base = |row: i64| match self.func[id].op {
            Op::Axis(axis) => self.b.add(self.corner[axis], word.const_int(row)),
            _ => word.const_int(row * self.tile.row_length() as i64),
        };
        self.reps[id].bases = (0..self.rows(&self.shapes[id]) as i64).map(base).collect();
    }

    fn note(&mut self, id: Id, cost: Cost) {
        if self.tile.items() > 1 {
            self.notes.push(Note { cost, origin: self.func[id].origin });
        }
    }

    fn rows(&self, shape: &Shape) -> usize {
        if shape.rows { self.tile.rows } else { 1 }
    }

    /// The parts for which a value of this shape has a vector of its own.
    fn vector_parts(&self, shape: &Shape) -> std::ops::Range<usize> {
        0..self.rows(shape) * self.tile.columns
    }

    /// The parts for which a value of this shape has a base of its own.
    fn base_parts(&self, shape: &Shape) -> impl Iterator<Item = usize> + use<> {
        let has_runs = shape.pattern.as_ref().is_some_and(|pattern| pattern.run.is_some());
        let parts = if shape.pattern.is_some() { self.vector_parts(shape) } else { 0..0 };
        parts.step_by(if has_runs { 1 } else { self.tile.columns })
    }

    fn pattern(&self, id: Id) -> &Pattern {
        self.shapes[id].pattern.as_ref().expect("the value has a pattern")
    }

    /// The value of something uniform.
    fn scalar(&self, id: Id) -> Value {
        self.reps[id].bases[0]
    }

    /// The lanes of a part, counted along its row.
    fn lanes_of(&self, part: usize) -> std::ops::Range<usize> {
        let first = part % self.tile.columns * self.tile.lanes;
        first..first + self.tile.lanes
    }

    /// The type in which a value's bases are kept. Where only active lanes are known not to overflow, the first lane
    /// may, so its arithmetic is done in 64 bits.
    fn base_type(&self, id: Id) -> Type {
        use Opcode::*;
        let inst = &self.func[id];
        let is_arithmetic =
            matches!(inst.op, Op::Binary(LLVMAdd | LLVMSub | LLVMMul | LLVMShl, _) | Op::Phi | Op::Select)
                || matches!(self.shapes.guards[id], Guard::Side(_));
        let is_wide = is_arithmetic && self.shapes[id].pattern.as_ref().is_some_and(Pattern::needs_wide_base);
        if is_wide { Type::int(64) } else { inst.ty }
    }

    /// The base that a part's offsets count from, as a `ty`.
    fn base_as(&self, id: Id, part: usize, ty: Type) -> Value {
        let bases = &self.reps[id].bases;
        let base = bases[if self.pattern(id).run.is_some() { part } else { part / self.tile.columns } % bases.len()];
        if base.ty() == ty { base } else { self.b.resize(base, ty, true) }
    }

    fn base(&self, id: Id, part: usize) -> Value {
        self.base_as(id, part, self.func[id].ty)
    }

    /// The value in a part's first lane, by its pattern, as a `ty`.
    fn first_as(&self, id: Id, part: usize, ty: Type) -> Value {
        self.shifted(self.base_as(id, part, ty), self.pattern(id).offset(self.lanes_of(part).start))
    }

    fn first(&self, id: Id, part: usize) -> Value {
        self.first_as(id, part, self.func[id].ty)
    }

    fn shifted(&self, value: Value, by: i64) -> Value {
        match by {
            0 => value,
            _ if value.ty().is_pointer() => self.b.offset(value, by),
            _ => self.b.add(value, value.ty().const_int(by)),
        }
    }

    fn vector_type(&self, ty: Type) -> Type {
        if ty.int_bits() == Some(1) { self.mask_type() } else { ty.vector(self.tile.lanes as u32) }
    }

    fn constants(&self, ty: Type, values: impl Iterator<Item = i64>) -> Value {
        Value::const_vector(&values.map(|value| ty.const_int(value)).collect::<Vec<_>>())
    }

    /// A part's lanes. Booleans come as a mask.
    fn vector(&self, id: Id, part: usize) -> Value {
        let vectors = &self.reps[id].vectors;
        if !vectors.is_empty() {
            return vectors[part % vectors.len()];
        }
        if self.is_lazy[id] {
            return self.operate_on_part(id, part);
        }
        self.by_pattern(id, part)
    }

    /// The same where its pattern holds.
    fn by_pattern(&self, id: Id, part: usize) -> Value {
        let (pattern, ty) = (self.pattern(id), self.func[id].ty);
        if ty.int_bits() == Some(1) {
            let lane = self.b.resize(self.base(id, part), self.mask_type().scalar(), true);
            return self.b.splat(lane, self.tile.lanes as u32);
        }
        if pattern.is_known() && ty.int_bits().is_some() {
            return self.constants(ty, self.lanes_of(part).map(|lane| pattern.lane(lane)));
        }
        let (base, offsets) = (self.base(id, part), self.lanes_of(part).map(|lane| pattern.offset(lane)));
        match pattern.is_flat() {
            true => self.b.splat(base, self.tile.lanes as u32),
            false if ty.is_pointer() => self.b.index(Type::int(8), base, self.constants(Type::int(64), offsets)),
            false => self.b.add(self.b.splat(base, self.tile.lanes as u32), self.constants(ty, offsets)),
        }
    }

    /// Whether all the guards hold.
    fn all_of(&self, guards: impl IntoIterator<Item = Value>) -> Value {
        guards.into_iter().reduce(|a, b| self.b.and(a, b)).unwrap_or_else(|| Type::int(1).const_int(1))
    }

    /// Runs `usual` if the condition holds, as it nearly always does, or else `rare`, and joins their results.
    fn either(&self, condition: Value, usual: impl FnOnce() -> Values, rare: impl FnOnce() -> Values) -> Values {
        if let Some(known) = condition.as_int() {
            return if known != 0 { usual() } else { rare() };
        }
        let [first, second, join] = [(); 3].map(|()| self.b.new_block());
        self.b.branch_likely(condition, first, second);
        let arm = |block, values: Box<dyn FnOnce() -> Values + '_>| {
            self.b.move_to(block);
            let (values, end) = (values(), self.b.block());
            self.b.jump(join);
            (values, end)
        };
        let (a, b) = (arm(first, Box::new(usual)), arm(second, Box::new(rare)));
        self.b.move_to(join);
        a.0.iter().zip(&b.0).map(|(&x, &y)| self.b.phi(x.ty(), &[(x, a.1), (y, b.1)])).collect()
    }
}
