//! What compiled code knows about its launch and its item, and where it finds it.

use std::mem::offset_of;

use artifact::launch::Launch;
use artifact::request::Variant;
use artifact::signature::Param;
use artifact::tally::{MOST_TABLES, Table};
use llvm::{Builder, Function, IntPredicate, Module, Opcode, Type, Value};
use spmd::Primitive;

use crate::address::decompose;

/// The entry builds this on its stack. The arguments follow it, at [`ARGUMENTS_AT`].
#[repr(C)]
pub struct State {
    pub launch: Launch,
    /// The start of the arena, where the private memory lies.
    pub arena: *mut u8,
    /// As many of the launch's as the code [uses](super::tallies).
    pub tables: [Table; MOST_TABLES],
    /// Where private memory ends and local memory starts.
    pub local: *mut u8,
    pub dynamic_local: *mut u8,
    /// The end of the arguments, and so of the stack that a kernel can point into.
    pub end: *mut u8,
}

pub const STATE_ALIGN: u32 = 128;
pub const ARGUMENTS_AT: u64 = (size_of::<State>() as u64).next_multiple_of(STATE_ALIGN as u64);

/// What a function that was not inlined takes as its last argument.
#[repr(C)]
pub struct Context {
    pub state: *const State,
    pub local_id: [u64; 3],
    pub group_id: [u64; 3],
}

/// The kind of function that code is being written into.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// The item function or the work-group function, which take the [`State`] first.
    Item(&'a Variant),
    /// A function that takes a [`Context`].
    Outlined,
}

/// Writes code that reads the launch.
pub struct Reader<'a> {
    pub b: Builder,
    module: &'a Module,
    function: Function,
    source: Source<'a>,
}

/// The offset of a field of the [`Launch`], which starts the state.
macro_rules! launch {
    ($field:ident) => {
        std::mem::offset_of!(artifact::launch::Launch, $field)
    };
}
pub(super) use launch;

/// Where an argument lies in the state.
pub fn argument_place(param: &Param) -> i64 {
    (ARGUMENTS_AT + u64::from(param.offset)) as i64
}

/// Where in the state an item function has loaded this from, if it has.
pub fn place_loaded(value: Value, item: Function) -> Option<i64> {
    let (root, place, terms) = decompose(value.is(Opcode::LLVMLoad).then(|| value.operand(0))?);
    (root == item.param(0) && terms.is_empty()).then_some(place)
}

impl<'a> Reader<'a> {
    pub fn before(instruction: Value, module: &'a Module, source: Source<'a>) -> Self {
        Self { b: Builder::before(instruction), module, function: instruction.block().function(), source }
    }

    fn variant(&self) -> Option<&'a Variant> {
        if let Source::Item(variant) = self.source { Some(variant) } else { None }
    }

    fn last_param(&self) -> Value {
        *self.function.params().last().expect("the function takes its state or its context")
    }

    pub fn state(&self) -> Value {
        if self.variant().is_some() { self.function.param(0) } else { self.b.load(Type::pointer(0), self.last_param()) }
    }

    /// The start of the stack that this function's pointers may point into.
    pub fn stack_start(&self) -> Value {
        if self.variant().is_some() {
            self.state()
        } else {
            self.b.intrinsic("llvm.stacksave", &[Type::pointer(0)], &[])
        }
    }

    pub fn field(&self, ty: Type, offset: usize) -> Value {
        self.b.load(ty, self.b.offset(self.state(), offset as i64))
    }

    /// Ids and sizes are computed in 32 bits where they fit in 31, so that an `int` copy of one loses nothing.
    pub fn index_type(&self) -> Type {
        Type::int(if self.variant().is_some_and(|variant| !variant.wide_ids) { 32 } else { 64 })
    }

    /// One dimension of an array of sizes or offsets.
    pub fn extent(&self, offset: usize, dimension: usize) -> Value {
        let (ty, is_group) =
            (self.index_type(), offset == launch!(local_size) || offset == launch!(enqueued_local_size));
        if let Some(size) = self.variant().and_then(|variant| variant.group_size).filter(|_| is_group) {
            return ty.const_int(size[dimension].into());
        }
        let of_grid =
            [(launch!(global_size), self.grid_size(dimension)), (launch!(num_groups), self.groups(dimension))];
        if let Some(count) = of_grid.into_iter().find_map(|(field, count)| count.filter(|_| field == offset)) {
            return ty.const_int(count as i64);
        }
        if offset == launch!(global_offset) && self.variant().is_some_and(|variant| variant.no_offset) {
            return ty.zero();
        }
        let value = self.field(ty, offset + 8 * dimension);
        let end =
            if is_group { i64::from(artifact::MAX_GROUP_SIZE) + 1 } else { 1 << (ty.int_bits().unwrap_or(64) - 1) };
        value.set_metadata("range", &[ty.const_int((offset != launch!(global_offset)).into()), ty.const_int(end)]);
        value
    }

    pub fn primitive(&self, primitive: Primitive, limit: Option<u64>, args: &[Value]) -> Value {
        self.b.call(primitive.declare(self.module, limit), args)
    }

    fn context_field(&self, offset: usize, dimension: usize) -> Value {
        self.b.load(Type::int(64), self.b.offset(self.last_param(), (offset + 8 * dimension) as i64))
    }

    fn group_size(&self, dimension: usize) -> Option<u64> {
        Some(self.variant()?.group_size?[dimension].into())
    }

    fn grid_size(&self, dimension: usize) -> Option<u64> {
        self.variant()?.tuning.as_ref()?.facts.grid[dimension].map(u64::from)
    }

    fn groups(&self, dimension: usize) -> Option<u64> {
        Some(self.grid_size(dimension)?.div_ceil(self.group_size(dimension)?))
    }

    /// If groups are joined along this dimension, the size of one.
    fn joined_size(&self, dimension: usize) -> Option<Value> {
        let strategy = self.variant()?.tuning.as_ref()?.strategy;
        let is_joined = strategy.joins_groups && usize::from(strategy.lane_axis?) == dimension;
        is_joined.then(|| self.extent(launch!(local_size), dimension))
    }

    /// If the grid is to run by its [rows](super::digits), its items are groups of one to the vectoriser. This is the id of that.
    fn flat_id(&self, dimension: usize) -> Option<Value> {
        let finds_rows = self.variant()?.tuning.as_ref()?.strategy.finds_rows;
        let (items, zero) = (self.grid_size(dimension).filter(|_| finds_rows)?, Type::int(32).zero());
        Some(if dimension == 0 { self.primitive(Primitive::NarrowGroupId, Some(items), &[zero]) } else { zero })
    }

    pub fn local_id(&self, dimension: usize) -> Value {
        if let Some(id) = self.flat_id(dimension) {
            return self.b.urem(id, self.extent(launch!(local_size), dimension));
        }
        let place = self.place(dimension);
        self.joined_size(dimension).map_or(place, |size| self.b.urem(place, size))
    }

    pub fn group_id(&self, dimension: usize) -> Value {
        if let Some(id) = self.flat_id(dimension) {
            return self.b.udiv(id, self.extent(launch!(local_size), dimension));
        }
        let first = self.first_group(dimension);
        let Some(size) = self.joined_size(dimension) else { return first };
        self.multiply_add(first, size.ty().const_int(1), self.b.udiv(self.place(dimension), size))
    }

    /// The local id, or the item's place among joined groups.
    fn place(&self, dimension: usize) -> Value {
        let most = self.groups(dimension).map_or(spmd::MOST_GROUPS, |all| all.min(spmd::MOST_GROUPS));
        let groups = if self.joined_size(dimension).is_some() { most } else { 1 };
        let id = match (self.source, self.group_size(dimension).map(|size| size * groups)) {
            (Source::Outlined, _) => self.context_field(offset_of!(Context, local_id), dimension),
            (_, Some(1)) => Type::int(32).zero(),
            (_, size) => {
                let limit = size.unwrap_or(artifact::MAX_GROUP_SIZE.into());
                self.primitive(Primitive::LocalId, Some(limit), &[Type::int(32).const_int(dimension as i64)])
            }
        };
        self.b.resize(id, self.index_type(), false)
    }

    /// The group's id, or that of the first of joined groups.
    fn first_group(&self, dimension: usize) -> Value {
        let args = [Type::int(32).const_int(dimension as i64)];
        match self.variant() {
            None => self.context_field(offset_of!(Context, group_id), dimension),
            Some(variant) if variant.wide_ids => self.primitive(Primitive::GroupId, None, &args),
            Some(_) => {
                let most = (1u64 << 31).div_ceil(self.group_size(dimension).unwrap_or(1));
                self.primitive(Primitive::NarrowGroupId, Some(self.groups(dimension).unwrap_or(most)), &args)
            }
        }
    }

    /// `a * b + c`, which is known not to overflow.
    pub fn multiply_add(&self, a: Value, b: Value, c: Value) -> Value {
        let exact = |value: Value| {
            if value.opcode().is_some() {
                value.set_no_signed_wrap();
                value.set_no_unsigned_wrap();
            }
            value
        };
        exact(self.b.add(exact(self.b.mul(a, b)), c))
    }

    pub fn global_id(&self, dimension: usize) -> Value {
        let (size, offset) =
            (self.extent(launch!(enqueued_local_size), dimension), self.extent(launch!(global_offset), dimension));
        self.id_in_grid(dimension, size, offset)
    }

    /// The group's id times `size`, which is the group's, plus `offset` and the local id.
    pub fn id_in_grid(&self, dimension: usize, size: Value, offset: Value) -> Value {
        if let Some(id) = self.flat_id(dimension) {
            return self.multiply_add(id, id.ty().const_int(1), offset);
        }
        let first = self.multiply_add(self.first_group(dimension), size, offset);
        let id = self.multiply_add(first, first.ty().const_int(1), self.place(dimension));
        // The bounds of the first of joined groups, and of the place among them, add up to twice that of the id.
        if let Some(end) =
            self.grid_size(dimension).filter(|_| self.joined_size(dimension).is_some() && offset.is_zero())
        {
            let is_inside = self.b.icmp(IntPredicate::LLVMIntULT, id, id.ty().const_int(end as i64));
            self.b.intrinsic("llvm.assume", &[], &[is_inside]);
        }
        id
    }

    pub fn linear_id(&self) -> Value {
        if self.variant().is_some_and(|variant| variant.group_size.is_none()) {
            return self.primitive(Primitive::LinearId, Some(artifact::MAX_GROUP_SIZE.into()), &[]);
        }
        let along = |outer, dimension| {
            self.multiply_add(outer, self.extent(launch!(local_size), dimension), self.local_id(dimension))
        };
        self.b.resize([1, 0].into_iter().fold(self.local_id(2), along), Type::int(32), false)
    }

    /// A context to pass on: this function's own, or for the item function, `storage` filled in.
    pub fn context(&self, storage: &mut Option<Value>) -> Value {
        if self.variant().is_none() {
            return self.last_param();
        }
        let long = Type::int(64);
        let context = *storage.get_or_insert_with(|| self.b.alloca(long.array(size_of::<Context>() as u64 / 8)));
        self.b.store(self.state(), context);
        for dimension in 0..3 {
            let ids = [
                (offset_of!(Context, local_id), self.local_id(dimension)),
                (offset_of!(Context, group_id), self.group_id(dimension)),
            ];
            for (offset, id) in ids {
                self.b.store(self.b.resize(id, long, false), self.b.offset(context, (offset + 8 * dimension) as i64));
            }
        }
        context
    }
}
