//! Makes random programs, leaning towards what the compiler treats specially: arithmetic on ids, guards, and strides.

use fastrand::Rng;

use super::program::Operator::{self, *};
use super::program::{Expr, FIELDS, INT, Int, Layout, Program, Statement, UINT};
use crate::rig::Grid;

const VARIABLES: usize = 5;
const LONG: Int = Int { bits: 64, signed: true };

/// What may be written at some point of a program.
#[derive(Clone, Default)]
struct Scope {
    /// For each enclosing loop, whether its counter is the same for all items.
    counters: Vec<bool>,
    /// Whether all live items are here together.
    together: bool,
    /// Whether items may leave the innermost loop apart.
    may_leave: bool,
    /// Whether this is the second side of a divergent branch, which may as well run first.
    has_rival: bool,
    depth: u32,
}

struct Generator<'a> {
    random: &'a mut Rng,
    grid: Grid,
    /// The width and the height of the planes into which a flat grid's id is divided. Such a program has no atomics.
    plane: Option<[u32; 2]>,
    uses_local: bool,
    uses_records: bool,
    uses_warps: bool,
    polls: bool,
}

pub fn program(random: &mut Rng) -> Program {
    let sizes = [[64, 1, 1], [128, 1, 1], [32, 1, 1], [13, 1, 1], [100, 1, 1], [1, 1, 1], [16, 16, 1], [8, 8, 1]];
    let more = [[32, 4, 1], [4, 8, 2], [5, 7, 1], [1, 48, 1], [2, 3, 7], [24, 2, 2], [256, 1, 1], [8, 1, 1]];
    let local = if random.u32(..10) == 0 { [1; 3] } else { random.choice([sizes, more].concat()).unwrap() };
    let most_groups = if local == [1; 3] { 70 } else { (32 / local[0]).clamp(4, 9) };
    let most_rows = if random.u32(..4) == 0 { 6 } else { 3 };
    let mut grid = Grid { groups: [random.u32(1..most_groups), random.u32(1..most_rows), 1], local };
    let plane = [random.choice([3, 7, 16, 21, 40, 64, 70]).unwrap(), random.choice([2, 5, 8, 19, 1000]).unwrap()];
    let plane = (random.u32(..6) == 0).then_some(plane);
    if plane.is_some() {
        let size = grid.group_items().max(2) as u32;
        grid = Grid { groups: [random.u32(300..1500) / size, 1, 1], local: [size, 1, 1] };
    }
    let (uses_local, uses_warps) = (plane.is_none() && random.bool(), plane.is_none() && random.u32(..3) == 0);
    let (uses_records, polls) = (random.bool(), uses_local && random.u32(..3) == 0);
    let mut generator = Generator { uses_local, uses_records, uses_warps, polls, grid, plane, random };
    let (scope, is_staged) =
        (Scope { together: true, ..Scope::default() }, uses_local && generator.random.u32(..3) == 0);
    let mut body = match generator.random.u32(..16) {
        0 => (0..2).map(|variable| Statement::Assign(variable, generator.walk(&scope))).collect(),
        1..=3 if !uses_local => (0..20).map(|_| generator.plane_step(&scope)).collect(),
        _ => generator.block(&scope, if is_staged { 2 } else { 9 }),
    };
    body.extend((0..if is_staged { 8 } else { 0 }).map(|_| generator.stage(&scope)));
    let accumulates = plane.is_none() && generator.random.u32(..5) == 0;
    let output = if accumulates { Statement::Accumulate } else { Statement::Output };
    body.extend((0..VARIABLES).map(|index| output(index % FIELDS, Expr::Variable(index))));
    Program {
        grid,
        number: generator.pick([0, 1, 3, 8, 17, 32, 64, 100]),
        layout: generator.pick([Layout::Planar, Layout::Packed, Layout::Reversed]),
        uses_local,
        uses_records,
        uses_warps,
        has_rows: plane.is_some(),
        variables: (0..VARIABLES).map(|_| generator.int()).collect(),
        element: generator.int(),
        body,
    }
}

fn binary(operator: Operator, ty: Int, a: Expr, b: Expr) -> Expr {
    Expr::Binary(operator, ty, a.into(), b.into())
}

impl Generator<'_> {
    fn pick<T, const N: usize>(&mut self, options: [T; N]) -> T {
        self.random.choice(options).unwrap()
    }

    fn int(&mut self) -> Int {
        Int { bits: self.pick([8, 16, 32, 32, 32, 64]), signed: self.random.bool() }
    }

    fn small(&mut self) -> Expr {
        Expr::Constant(self.pick([0, 1, 1, 2, 3, 4, 5, 7, 8, 15, 16, 31, 32, 40, 63, 64, 255, 300, -1, -2, -8]))
    }

    /// A small value that all items share.
    fn uniform(&mut self, scope: &Scope) -> Expr {
        let counters = (0..scope.counters.len()).filter(|&depth| scope.counters[depth]);
        match (self.random.u32(..6), self.random.choice(counters.collect::<Vec<_>>())) {
            (0, _) => Expr::Number,
            (1, _) => Expr::GroupId(self.random.usize(..2)),
            (2 | 3, Some(depth)) => Expr::Counter(depth),
            _ => self.small(),
        }
    }

    /// An item's place in the grid, or in the planes of a flat one.
    fn position(&mut self, axis: usize) -> Expr {
        let Some([width, height]) = self.plane else { return Expr::GlobalId(axis) };
        let ty = self.pick([INT, INT, UINT, LONG]);
        let by = |operator, value, constant: u32| binary(operator, ty, value, Expr::Constant(constant.into()));
        match (axis, self.random.bool()) {
            (0, true) => by(Remainder, Expr::GlobalId(0), width),
            (0, false) => binary(Subtract, ty, Expr::Item, by(Multiply, by(Divide, Expr::Item, width), width)),
            (1, true) => by(Remainder, by(Divide, Expr::GlobalId(0), width), height),
            (1, false) => by(Divide, by(Remainder, Expr::GlobalId(0), width * height), width),
            _ => by(Divide, Expr::GlobalId(0), width * height),
        }
    }

    fn id(&mut self) -> Expr {
        use Expr::*;
        let [x, y, z] = [0, 1, 2].map(|axis| self.position(axis));
        match self.plane {
            Some(_) => self.pick([x.clone(), x.clone(), x, y.clone(), y, z, LocalId(0), Item]),
            None => self.pick([LocalId(0), LocalId(0), LocalId(1), LocalId(2), x.clone(), x, y, Place, Item]),
        }
    }

    /// What kernels index with.
    fn index(&mut self, scope: &Scope, depth: u32) -> Expr {
        let ty = self.pick([INT, INT, UINT, UINT, LONG, Int { bits: 8, signed: false }]);
        match self.random.u32(..if depth == 0 { 2 } else { 11 }) {
            0 => self.id(),
            1 => Expr::Affine(self.id().into(), self.pick([1, 1, 1, -1, 2, 3, 4, 17]), self.uniform(scope).into()),
            2 => binary(
                self.pick([Add, Subtract, Xor, Or]),
                ty,
                self.index(scope, depth - 1),
                self.index(scope, depth - 1),
            ),
            3 => Expr::Select(
                self.condition(scope).into(),
                self.index(scope, depth - 1).into(),
                self.index(scope, 0).into(),
            ),
            4 => binary(
                Add,
                ty,
                self.index(scope, depth - 1),
                Expr::Constant(self.pick([-20, 250, i32::MAX as i64 - 9])),
            ),
            5 => {
                let index = self.index(scope, depth - 1);
                let mirrored = binary(Subtract, ty, self.uniform(scope), index.clone());
                binary(self.pick([Min, Max]), ty, index, mirrored)
            }
            7 => {
                let start = binary(Multiply, INT, self.uniform(scope), Expr::Constant(self.pick([1, 32, -32])));
                let place = binary(Add, INT, if self.random.bool() { Expr::Place } else { self.id() }, start);
                let width = Expr::Constant(self.pick([18, 24, 35, 48, 96]));
                let row = binary(Multiply, INT, binary(Divide, ty, place.clone(), width.clone()), Expr::Constant(40));
                binary(Add, INT, row, binary(Remainder, ty, place, width))
            }
            6 => {
                let strided = Expr::Affine(self.id().into(), self.pick([2, 4, 12, -8]), self.uniform(scope).into());
                binary(self.pick([And, And, Or, Xor]), ty, strided, Expr::Constant(self.pick([-2, -4, -8, 1, 3, 7])))
            }
            _ => {
                let operator =
                    self.pick([Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, Left, Right, Min, Max]);
                binary(operator, ty, self.index(scope, depth - 1), self.uniform(scope))
            }
        }
    }

    fn condition(&mut self, scope: &Scope) -> Expr {
        let (operator, ty) = (self.pick([Less, Less, AtMost, Equal, Unequal]), self.pick([INT, UINT, LONG]));
        match self.random.u32(..7) {
            0 => binary(operator, ty, self.uniform(scope), self.uniform(scope)),
            1 => binary(And, INT, self.value(scope, 1), Expr::Constant(self.pick([1, 3]))),
            2 => binary(self.pick([And, Or]), INT, self.condition(scope), self.condition(scope)),
            3 => binary(operator, ty, self.index(scope, 1), self.index(scope, 0)),
            4 => binary(operator, ty, self.uniform(scope), self.id()),
            _ => binary(operator, ty, self.id(), self.uniform(scope)),
        }
    }

    /// The sum of the products of two words' bytes or shorts, or of some of their bits.
    fn dot_product(&mut self, scope: &Scope, depth: u32) -> Expr {
        let bits = self.pick([8, 8, 16]);
        let sides = [depth - 1, 0].map(|depth| {
            let word = binary(Multiply, UINT, self.value(scope, depth), Expr::Constant(0x9e37_79b1));
            (word, Int { bits, signed: self.random.bool() }, self.pick([0, 0, 4]), self.pick([-1, -1, 15]))
        });
        let term = |place: i64| {
            let [left, right] = sides.clone().map(|(word, ty, skipped, mask)| {
                binary(And, ty, binary(Right, UINT, word, Expr::Constant(place + skipped)), Expr::Constant(mask))
            });
            binary(Multiply, UINT, left, right)
        };
        (0..32).step_by(bits as usize).map(term).reduce(|sum, term| binary(Add, UINT, sum, term)).unwrap()
    }

    /// A sum over bytes at clamped places, each of which goes through some arithmetic that may or may not fit 16 bits.
    fn filter(&mut self, scope: &Scope) -> Expr {
        let (start, id, count) = (self.value(scope, 0), self.id(), self.random.usize(2..6));
        let tap = |this: &mut Self| {
            let moved = Expr::Affine(id.clone().into(), 1, this.small().into());
            let at =
                binary(Max, INT, binary(Add, INT, moved, Expr::Constant(20)), Expr::Constant(this.pick([20, 23, 60])));
            binary(
                Add,
                Int { bits: 8, signed: this.random.u32(..4) == 0 },
                Expr::Ring(false, at.into()),
                Expr::Constant(0),
            )
        };
        let term = |this: &mut Self| {
            let mixed = binary(this.pick([Add, Subtract, Multiply, Min, Max]), INT, tap(this), tap(this));
            let constant = Expr::Constant(this.pick([1, 2, 7, 77, 128, 257, -3, 32767]));
            binary(this.pick([Add, Subtract, Multiply, Left, Right, Min, Max]), this.pick([INT, UINT]), mixed, constant)
        };
        (0..count).fold(start, |sum, _| binary(Add, UINT, sum, term(self)))
    }

    /// Arithmetic in bytes or shorts on some channels of a pixel that fills a word.
    fn channels(&mut self, scope: &Scope) -> Expr {
        let (bits, id) = (self.pick([8, 8, 16]), self.id());
        let channel = |this: &mut Self| {
            let (ty, count) = (Int { bits, signed: this.random.bool() }, 32 / bits as i32);
            let at = Expr::Affine(id.clone().into(), count, Expr::Constant(this.random.i64(0..count.into())).into());
            match this.random.u32(..5) {
                0 => this.value(scope, 0),
                1 => Expr::Run(ty, this.random.usize(1..count as usize), at.into()),
                _ => Expr::Input(ty, INT, at.into()),
            }
        };
        let first = channel(self);
        (0..self.random.u32(1..5)).fold(first, |value, _| {
            let operator = self.pick([Add, Subtract, Multiply, Xor, Left, Right, Min, Max, Less, Equal]);
            binary(operator, Int { bits, signed: self.random.bool() }, value, channel(self))
        })
    }

    /// A sum over neighbours, whose coordinates are clamped, wrapped, mirrored or tested at about the grid's edges.
    fn stencil(&mut self, scope: &Scope) -> Expr {
        let coordinate = |this: &mut Self, axis: usize| {
            let extent = this.plane.map_or(this.grid.groups[axis] * this.grid.local[axis], |plane| plane[axis]);
            let end = Expr::Constant((i64::from(extent) - this.pick([0, 0, 1, 5])).max(1));
            let step =
                if this.random.u32(..4) == 0 { this.uniform(scope) } else { Expr::Constant(this.random.i64(-9..4)) };
            let at = Expr::Affine(this.position(axis).into(), this.pick([1, 1, 1, 2, -1]), step.into());
            let (ty, zero) = (this.pick([INT, INT, UINT, LONG, Int { bits: 8, signed: true }]), Expr::Constant(0));
            match this.random.u32(..4) {
                0 => binary(Min, ty, binary(Max, ty, at, zero), end),
                1 => binary(Remainder, ty, binary(Add, ty, at, end.clone()), end),
                2 => binary(Max, ty, at.clone(), binary(Subtract, ty, zero, at)),
                _ => {
                    let test =
                        binary(this.pick([Less, AtMost, Unequal]), ty, at.clone(), this.pick([zero.clone(), end]));
                    Expr::Select(test.into(), at.into(), zero.into())
                }
            }
        };
        let tap = |_| {
            let row = binary(Multiply, INT, coordinate(self, 1), Expr::Constant(40));
            Expr::Run(INT, 1, binary(Add, INT, row, coordinate(self, 0)).into())
        };
        (0..3).map(tap).reduce(|sum, tap| binary(Add, UINT, sum, tap)).unwrap()
    }

    /// A checksum of a window of neighbours. Where the grid is known, most tests of their indices can be decided.
    fn taps(&mut self) -> Expr {
        let (ty, index_type) = (self.int(), self.pick([INT, UINT, LONG]));
        let (pitch, stride, start) = (self.pick([1, 8, 13, 40]), self.pick([1, 1, 1, 2]), self.pick([0, 0, -1, 50]));
        let positions = [0, 1].map(|axis| self.position(axis));
        let ids = self.pick([positions, [0, 1].map(Expr::LocalId)]);
        let tap = |place: i64| {
            let row = Expr::Affine(ids[1].clone().into(), 1, Expr::Constant(place / 2).into());
            let column = Expr::Affine(ids[0].clone().into(), stride, Expr::Constant(start + place % 2).into());
            Expr::Input(ty, index_type, Expr::Affine(row.into(), pitch, column.into()).into())
        };
        let mix = |sum, tap| binary(Add, UINT, binary(Multiply, UINT, sum, Expr::Constant(31)), tap);
        (0..self.random.i64(3..8)).map(tap).reduce(mix).unwrap()
    }

    /// An element or two of a small table, or from places that are resampled or lie in rows.
    fn look_up(&mut self, scope: &Scope, depth: u32) -> Expr {
        let place = match self.random.u32(..4) {
            0 => Expr::Real(false, self.id().into(), Expr::Constant(self.pick([1, 3, 4, 5])).into()),
            1 => {
                let (id, width) = (self.id(), Expr::Constant(self.pick([9, 18, 20])));
                let row = binary(Multiply, INT, binary(Divide, UINT, id.clone(), width.clone()), Expr::Constant(50));
                binary(Add, INT, row, binary(Remainder, UINT, id, width))
            }
            _ => binary(And, UINT, self.value(scope, depth - 1), Expr::Constant(self.pick([7, 15, 31, 47, 63, 255]))),
        };
        let ty = Int { bits: self.pick([8, 16, 32, 32]), signed: self.random.bool() };
        let start = Expr::Constant(self.pick([0, 0, 3, 1000]));
        Expr::Run(ty, self.pick([1, 1, 2]), binary(Add, INT, place, start).into())
    }

    /// An element or two from short runs that lie far apart, as in a stage of a transform.
    fn segments(&mut self, scope: &Scope) -> Expr {
        // With 256 items, the last run still ends within the input.
        let (length, count) = (self.pick([2, 4, 8]), self.pick([1, 1, 2]));
        let [run, within] =
            [Divide, Remainder].map(|operator| binary(operator, UINT, Expr::LocalId(0), Expr::Constant(length)));
        let start = binary(And, INT, self.uniform(scope), Expr::Constant(63));
        let within = Expr::Affine(within.into(), count, start.into());
        let ty = Int { bits: self.pick([8, 16, 32, 32]), signed: self.random.bool() };
        Expr::Elements(ty, count as usize, self.pick([20, 24, 30]), run.into(), within.into())
    }

    /// A step of a kernel that goes through many planes: it reads one, or adds to one.
    fn plane_step(&mut self, scope: &Scope) -> Statement {
        let [kept, other] = [(); 2].map(|()| self.random.usize(..VARIABLES));
        let place = binary(Add, INT, Expr::LocalId(0), Expr::Constant(self.random.i64(0..15) * 256));
        let read = Expr::Elements(UINT, 1, 0, Expr::Constant(0).into(), place.into());
        let mixed = binary(self.pick([Add, Xor, Multiply]), UINT, Expr::Variable(other), read);
        match self.random.u32(..8) {
            0 => self.statement(&Scope { depth: 2, ..scope.clone() }),
            1..=3 => Statement::Output(self.random.usize(..FIELDS), mixed),
            _ => Statement::Assign(kept, mixed),
        }
    }

    /// A loop along a row for each item.
    fn walk(&mut self, scope: &Scope) -> Expr {
        let ty = Int { bits: self.pick([8, 16, 32, 32]), signed: self.random.bool() };
        let (uniform, id) = (self.uniform(scope), self.id());
        let count = self.pick([Expr::Number, Expr::Number, uniform, id]);
        Expr::Walk(ty, self.pick([5, 37, 64, 100]), self.id().into(), count.into())
    }

    fn value(&mut self, scope: &Scope, depth: u32) -> Expr {
        match self.random.u32(..if depth == 0 { 4 } else { 38 }) {
            0 | 1 => Expr::Variable(self.random.usize(..VARIABLES)),
            2 if !scope.counters.is_empty() => Expr::Counter(self.random.usize(..scope.counters.len())),
            2 => self.uniform(scope),
            3 => self.index(scope, 1),
            4..=6 => {
                let index = if self.random.u32(..4) == 0 { self.value(scope, depth - 1) } else { self.index(scope, 2) };
                Expr::Input(self.int(), self.pick([INT, INT, UINT, LONG, Int { bits: 8, signed: false }]), index.into())
            }
            7 => Expr::Private(self.value(scope, depth - 1).into()),
            8 => Expr::Select(
                self.condition(scope).into(),
                self.value(scope, depth - 1).into(),
                self.value(scope, depth - 1).into(),
            ),
            9 => Expr::Real(self.random.bool(), self.value(scope, depth - 1).into(), self.value(scope, 0).into()),
            15 => Expr::Inexact(if self.random.bool() { self.small() } else { self.value(scope, 0) }.into()),
            16 => Expr::Ring(self.random.bool(), Expr::Affine(self.id().into(), 1, self.uniform(scope).into()).into()),
            17 => self.dot_product(scope, depth),
            18 | 19 => self.filter(scope),
            20 => Expr::Pixel(self.value(scope, depth - 1).into(), self.index(scope, 1).into()),
            21 => {
                let ty = Int { bits: self.pick([8, 16, 32]), signed: self.random.bool() };
                Expr::Run(ty, self.pick([3, 4, 6, 8, 11, 16]), self.index(scope, 1).into())
            }
            22..=25 => self.look_up(scope, depth),
            26 | 27 => self.stencil(scope),
            28 | 29 => self.channels(scope),
            30..=32 => self.taps(),
            33 => self.walk(scope),
            34 => Expr::Power(self.random.bool(), self.value(scope, depth - 1).into()),
            35..=37 => self.segments(scope),
            10 => {
                let (ty, [a, b, c]) = (self.int(), [(); 3].map(|()| self.value(scope, 0)));
                let (join, either) =
                    (self.pick([Or, Xor]), binary(self.pick([Or, Xor, And]), ty, a.clone(), b.clone()));
                binary(join, ty, binary(And, ty, a, b), binary(And, ty, c, either))
            }
            11 => {
                let (ty, by) = (Int { signed: false, ..self.int() }, self.pick([7, 8, 16, 24]));
                let value = self.value(scope, depth - 1);
                let high = binary(Left, ty, value.clone(), Expr::Constant(by));
                binary(Or, ty, high, binary(Right, ty, value, Expr::Constant(i64::from(ty.bits) - by)))
            }
            _ => {
                let operator = self
                    .pick([Add, Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, Left, Right, Min, Max, Less]);
                binary(operator, self.int(), self.value(scope, depth - 1), self.value(scope, depth - 1))
            }
        }
    }

    fn block(&mut self, scope: &Scope, most: usize) -> Vec<Statement> {
        (0..self.random.usize(most / 3..=most)).map(|_| self.statement(scope)).collect()
    }

    /// A short step between barriers, as in a scan, a sort or a transform.
    fn stage(&mut self, scope: &Scope) -> Statement {
        let (variable, value) = (self.random.usize(..VARIABLES), self.value(scope, 0));
        let guard = match self.random.u32(..3) {
            0 => Expr::Constant(1),
            1 => binary(And, INT, Expr::Variable(variable), Expr::Constant(self.pick([1, 7]))),
            _ => self.condition(scope),
        };
        if self.random.bool() {
            let from = binary(self.pick([Add, Subtract, Xor]), UINT, Expr::Place, self.small());
            return Statement::Exchange {
                variable,
                is_tested: self.random.bool(),
                as_record: false,
                guard,
                value,
                from,
            };
        }
        let stride = self.pick([1, 2, 2, 3, 4, 8]);
        let (start, reach) = (self.pick([0, 0, 1, 3, 8]), self.random.usize(..stride));
        Statement::Butterfly { variable, guard, value, stride, start, reach }
    }

    fn statement(&mut self, scope: &Scope) -> Statement {
        let variable = self.random.usize(..VARIABLES);
        let inner = Scope { depth: scope.depth + 1, ..scope.clone() };
        let is_uniform = self.random.bool();
        match self.random.u32(..28) {
            0..=2 if scope.depth < 3 => {
                let condition = if is_uniform {
                    binary(Less, INT, self.uniform(scope), self.uniform(scope))
                } else {
                    self.condition(scope)
                };
                let inner = Scope { together: scope.together && is_uniform, ..inner };
                let second = Scope { has_rival: inner.has_rival || !is_uniform, ..inner.clone() };
                Statement::If(condition, self.block(&inner, 3), self.block(&second, 2))
            }
            3..=5 if scope.depth < 3 => {
                let (start, end) = if is_uniform {
                    (self.uniform(scope), self.uniform(scope))
                } else {
                    (self.index(scope, 0), self.value(scope, 1))
                };
                let may_leave = !is_uniform || self.random.u32(..3) == 0;
                let counters = [&scope.counters[..], &[is_uniform]].concat();
                let body =
                    self.block(&Scope { counters, together: scope.together && !may_leave, may_leave, ..inner }, 4);
                Statement::Loop { start, end, step: self.pick([1, 2, 3]), body }
            }
            6 | 7 if !scope.counters.is_empty() => {
                let condition = if scope.may_leave {
                    self.condition(scope)
                } else {
                    binary(Equal, INT, self.uniform(scope), self.uniform(scope))
                };
                let may = scope.may_leave || scope.together;
                Statement::If(
                    condition,
                    may.then(|| self.pick([Statement::Break, Statement::Continue])).into_iter().collect(),
                    Vec::new(),
                )
            }
            8 if self.random.bool() => {
                let condition = binary(And, INT, self.condition(scope), self.condition(scope));
                Statement::If(
                    condition,
                    vec![Statement::Output(0, Expr::Variable(variable)), Statement::Return]
                        .split_off(self.random.usize(..2)),
                    Vec::new(),
                )
            }
            9..=11 if scope.together && self.uses_local => {
                let guard = if is_uniform { Expr::Constant(1) } else { self.condition(scope) };
                let is_tested = self.random.bool();
                let from = match is_tested && self.random.bool() {
                    true => binary(Subtract, UINT, self.id(), self.uniform(scope)),
                    false => self.index(scope, 1),
                };
                let as_record = self.uses_records && !is_tested;
                Statement::Exchange { variable, is_tested, as_record, guard, value: self.value(scope, 1), from }
            }
            12 if scope.together && self.uses_local => {
                Statement::Tally { variable, at: self.value(scope, 1), value: self.value(scope, 0) }
            }
            13 | 14 if self.uses_warps => {
                let lane = if is_uniform {
                    self.value(scope, 0)
                } else {
                    binary(self.pick([Add, Xor]), INT, Expr::Place, self.small())
                };
                Statement::Shuffle { variable, value: self.value(scope, 1), lane }
            }
            15 if self.uses_warps => Statement::Ballot(variable, self.condition(scope)),
            16 => Statement::SetPrivate(self.value(scope, 0), self.value(scope, 1)),
            17 if is_uniform => {
                let update =
                    |field| Statement::Output(if self.random.u32(..6) == 0 { 1 } else { field }, self.value(scope, 0));
                Statement::If(Expr::Constant(1), (0..FIELDS).map(update).collect(), Vec::new())
            }
            17 => Statement::Output(self.random.usize(..FIELDS), self.value(scope, 2)),
            18 if is_uniform => Statement::Vector {
                bytes: self.random.bool(),
                order: [3, 2, 0, 1],
                index: self.index(scope, 1),
                factor: self.value(scope, 0),
            },
            19 if self.random.u32(..3) == 0 => {
                let steps = if self.random.u32(..4) == 0 { self.id() } else { self.uniform(scope) };
                Statement::Sums { variable, count: self.pick([3, 8, 16]), steps, start: self.index(scope, 0) }
            }
            20 if is_uniform => Statement::Vector {
                bytes: self.random.bool(),
                order: self.pick([[0, 1, 2, 3], [0, 1, 2, 3], [0, 1, 3, 2], [0; 4]]),
                index: Expr::Place,
                factor: if self.random.u32(..4) == 0 { self.id() } else { self.uniform(scope) },
            },
            22 | 23 if scope.together && self.uses_warps => {
                let (test, values) = (self.condition(scope), [(); 2].map(|()| self.value(scope, 1)));
                Statement::Meet { variable, test, values, lane: self.value(scope, 0) }
            }
            24 if self.uses_local && self.uses_warps && !scope.has_rival => {
                Statement::InStep { variable, value: self.value(scope, 1), lane: self.index(scope, 0) }
            }
            25 | 26 if self.polls => Statement::Locked(self.value(scope, 1)),
            27 if scope.together && self.polls => {
                Statement::Relay { variable, value: self.value(scope, 1), distance: self.pick([1, 5, 32, 40]) }
            }
            18 | 21 if self.plane.is_some() => Statement::Assign(variable, self.stencil(scope)),
            21 if is_uniform => {
                let update =
                    if self.random.bool() && !self.uses_warps { Statement::Retry } else { Statement::Accumulate };
                update(self.random.usize(..FIELDS), self.value(scope, 1))
            }
            21 => {
                let (field, operator) = (self.random.usize(..FIELDS), self.pick([Min, Max, Max, And, Or]));
                // A loop that sets bits may be taking a lock, and which lanes are active while that is held is not defined.
                let may_lock = self.uses_warps && !scope.counters.is_empty() && matches!(operator, And | Or);
                let operator = if may_lock { Min } else { operator };
                Statement::Limit { variable, field, operator, value: self.value(scope, 1) }
            }
            20 if self.plane.is_none() && !self.uses_warps && !self.polls => Statement::Contend(self.value(scope, 1)),
            18 => Statement::Count(self.value(scope, 1)),
            _ => Statement::Assign(variable, self.value(scope, 2)),
        }
    }
}
