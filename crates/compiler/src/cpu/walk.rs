//! The entry's loop, which deals a run of groups out to the work-group functions.

use std::ops::Range;

use llvm::IntPredicate::*;
use llvm::{Builder, Function, Type, Value};
use spmd::{GroupFunction, MOST_GROUPS};

use super::bands::Bands;
use super::state::launch;

/// What the main work-group function runs, where it does not run everything.
pub enum Inside {
    /// The groups of the [interior](super::interior), by their ids.
    Groups([Range<i64>; 3]),
    Bands(Bands),
    /// All of a launch whose buffers are apart.
    Apart,
}

pub struct Edges {
    /// The code for all that is not inside.
    pub group: GroupFunction,
    pub inside: Inside,
}

impl Edges {
    /// What follows the kernel's name in their function's.
    pub fn suffix(&self) -> &'static str {
        if matches!(self.inside, Inside::Apart) { ".overlapping" } else { ".edges" }
    }
}

pub struct Walk<'a> {
    pub b: &'a Builder,
    /// The entry's parameters.
    pub launch: Value,
    pub groups: Range<Value>,
    pub state: Value,
    pub scratch: Value,
    pub streams: Value,
}

fn long(value: impl Into<i64>) -> Value {
    Type::int(64).const_int(value.into())
}

impl Walk<'_> {
    pub fn run(&self, group: &GroupFunction, edges: Option<&Edges>) {
        match edges {
            None => self.by_groups(group, *group.function, None),
            Some(Edges { group: outer, inside: Inside::Groups(ids) }) => {
                self.by_groups(group, *group.function, Some((outer.function, ids)))
            }
            Some(Edges { group: general, inside: Inside::Apart }) => {
                let are_apart = self.b.icmp(LLVMIntNE, self.field(Type::int(64), launch!(are_apart), 0), long(0));
                self.by_groups(group, self.b.select(are_apart, *group.function, *general.function), None)
            }
            Some(Edges { group: outer, inside: Inside::Bands(bands) }) => {
                self.by_rows(group.function, outer.function, bands)
            }
        }
    }

    fn field(&self, ty: Type, offset: usize, axis: usize) -> Value {
        self.b.load(ty, self.b.offset(self.launch, (offset + 8 * axis) as i64))
    }

    fn least<const N: usize>(&self, values: [Value; N]) -> Value {
        values[1..].iter().fold(values[0], |a, &b| self.b.intrinsic("llvm.umin", &[a.ty()], &[a, b]))
    }

    /// Calls `step` with each place in a range that is not empty. It returns how far it got.
    fn advance(&self, range: Range<Value>, step: impl FnOnce(Value) -> Value) {
        let b = self.b;
        let (before, top, done) = (b.block(), b.new_block(), b.new_block());
        b.jump(top);
        b.move_to(top);
        let next = b.phi(Type::int(64), &[(range.start, before)]);
        let after = b.add(next, step(next));
        next.add_incoming(after, b.block());
        b.branch(b.icmp(LLVMIntULT, after, range.end), top, done);
        b.move_to(done);
    }

    /// `function` is `group`'s, or one with the same lane axis.
    fn by_groups(&self, group: &GroupFunction, mut function: Value, edges: Option<(Function, &[Range<i64>; 3])>) {
        let (b, mut axes) = (self.b, [0, 1, 2]);
        axes.swap(0, group.lane_axis);
        let size = axes.map(|axis| self.field(Type::int(32), launch!(local_size), axis));
        let [count, base] = [launch!(group_count), launch!(group_base)]
            .map(|offset| axes.map(|axis| self.field(Type::int(64), offset, axis)));
        self.advance(self.groups.clone(), |next| {
            let (x, row) = (b.urem(next, count[0]), b.udiv(next, count[0]));
            let mut length = self.least([b.sub(count[0], x), b.sub(self.groups.end, next), long(MOST_GROUPS as i64)]);
            let [x, y, z] = [(x, 0), (b.urem(row, count[1]), 1), (b.udiv(row, count[1]), 2)]
                .map(|(id, axis)| b.add(id, base[axis]));
            if let Some((outer, interior)) = edges {
                let (alike, is_inside) = self.run_in_box([x, y, z], axes.map(|axis| &interior[axis]));
                (function, length) = (b.select(is_inside, function, *outer), self.least([length, alike]));
            }
            let args = [self.state, self.scratch, size[0], size[1], size[2], x, b.add(x, length), y, z, self.streams];
            b.call_pointer(group.function.value_type(), function, &args);
            length
        });
    }

    fn holds(&self, span: &Range<i64>, id: Value) -> Value {
        self.b.icmp(LLVMIntULT, self.b.sub(id, long(span.start)), long(span.end - span.start))
    }

    /// How many groups from this one on lie all within a box or all outside it, and whether within.
    fn run_in_box(&self, [x, y, z]: [Value; 3], spans: [&Range<i64>; 3]) -> (Value, Value) {
        let b = self.b;
        let crosses = b.and(self.holds(spans[1], y), self.holds(spans[2], z));
        let stop_at = |later: Value, end: i64| {
            b.select(b.and(crosses, b.icmp(LLVMIntSLT, x, long(end))), b.sub(long(end), x), later)
        };
        let alike = [spans[0].end, spans[0].start].into_iter().fold(long(i64::MAX), stop_at);
        (alike, b.and(crosses, self.holds(spans[0], x)))
    }

    /// The groups' items run in bands wherever those fit, and otherwise a row, or a part of one, at a time.
    fn by_rows(&self, inner: Function, outer: Function, bands: &Bands) {
        let (b, [width, height], rows) = (self.b, bands.plane.map(long), long(bands.rows));
        let call = |function: Function, along: Range<Value>, y: Value, z: Value| {
            let one = Type::int(32).const_int(1);
            b.call(function, &[self.state, self.scratch, one, one, one, along.start, along.end, y, z, self.streams]);
        };
        let run_part = |along: Range<Value>, y: Value, z: Value| {
            self.advance(along.clone(), |x| {
                let length = self.least([b.sub(along.end, x), long(MOST_GROUPS as i64)]);
                call(outer, x..b.add(x, length), y, z);
                length
            });
        };
        let base = self.field(Type::int(64), launch!(group_base), 0);
        let [first, end] =
            [self.groups.start, self.groups.end].map(|it| b.mul(b.add(base, it), long(bands.group_items)));
        let [across, down, deep] = &bands.covered;
        self.advance(first..end, |next| {
            let (x, row, left) = (b.urem(next, width), b.udiv(next, width), b.sub(end, next));
            let (y, z) = (b.urem(row, height), b.udiv(row, height));
            let count = b.udiv(self.least([b.udiv(left, width), b.sub(long(down.end), y)]), rows);
            let is_inside = b.and(self.holds(down, y), self.holds(deep, z));
            let has_bands = b.and(b.icmp(LLVMIntEQ, x, long(0)), b.icmp(LLVMIntNE, count, long(0)));
            let [whole, part, join] = [(); 3].map(|()| b.new_block());
            b.branch(b.and(is_inside, has_bands), whole, part);

            b.move_to(whole);
            call(inner, long(0)..count, y, z);
            let sides = [0..across.start, across.end..bands.plane[0].into()];
            for side in sides.into_iter().filter(|side| !side.is_empty()) {
                self.advance(y..b.add(y, b.mul(count, rows)), |y| {
                    run_part(long(side.start)..long(side.end), y, z);
                    long(1)
                });
            }
            let in_bands = (b.mul(b.mul(count, rows), width), b.block());
            b.jump(join);

            b.move_to(part);
            let length = self.least([b.sub(width, x), left]);
            run_part(x..b.add(x, length), y, z);
            let in_part = (length, b.block());
            b.jump(join);
            b.move_to(join);
            b.phi(Type::int(64), &[in_bands, in_part])
        });
    }
}
