//! Makes random programs, leaning towards what the compiler treats specially: arithmetic on ids, guards, and strides.

mod idioms;
mod statements;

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
    /// Whether items may meet at different barriers. Broadcasts after those need a barrier of their own.
    has_roles: bool,
    /// Whether items may skip barriers. Data then decides which do, or they would be taken to have roles.
    skips_barriers: bool,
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
    let (may_part, role) = (uses_local && !uses_warps && !polls, random.u32(..3));
    let (has_roles, skips_barriers) = (may_part && role == 0, may_part && role == 1);
    let mut generator =
        Generator { has_roles, skips_barriers, uses_local, uses_records, uses_warps, polls, grid, plane, random };
    let (scope, is_staged) =
        (Scope { together: true, ..Scope::default() }, uses_local && generator.random.u32(..3) == 0);
    let has_costly_branch = !uses_local && !uses_warps && grid.group_items() >= 64 && generator.random.u32(..3) == 0;
    let mut body = match generator.random.u32(..16) {
        _ if has_costly_branch => generator.costly_branch(&scope),
        0 => (0..2).map(|variable| Statement::Assign(variable, generator.walk(&scope))).collect(),
        1..=3 if !uses_local => (0..20).map(|_| generator.plane_step(&scope)).collect(),
        _ => generator.block(&scope, if is_staged { 2 } else { 9 }),
    };
    if !has_costly_branch && generator.random.u32(..if uses_warps { 3 } else { 12 }) == 0 {
        body.insert(0, Statement::Assign(generator.random.usize(..VARIABLES), generator.leap()));
    }
    body.extend(skips_barriers.then(|| Statement::Staged(generator.stage(&scope).into())));
    body.extend((0..if is_staged { 8 } else { 0 }).map(|_| generator.stage(&scope)));
    let accumulates = plane.is_none() && !has_costly_branch && generator.random.u32(..5) == 0;
    let output = if accumulates { Statement::Accumulate } else { Statement::Output };
    body.extend((0..VARIABLES).map(|index| output(index % FIELDS, Expr::Variable(index))));
    Program {
        grid,
        number: generator.pick([0, 1, 3, 8, 17, 32, 64, 100]),
        layout: generator.pick([Layout::Planar, Layout::Packed, Layout::Reversed]),
        uses_local,
        uses_records,
        uses_warps,
        has_costly_branch,
        has_rows: plane.is_some(),
        variables: (0..VARIABLES).map(|_| generator.int()).collect(),
        element: generator.int(),
        is_packed: generator.random.u32(..4) == 0,
        has_float_sums: generator.random.bool(),
        record_pitch: generator.pick([None, None, Some(5), Some(8), Some(12), Some(17)]),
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

    /// One on which items may go different ways.
    fn parting(&mut self, scope: &Scope) -> Expr {
        if self.skips_barriers { self.test_of_data(scope) } else { self.condition(scope) }
    }

    fn test_of_data(&mut self, scope: &Scope) -> Expr {
        binary(And, INT, Expr::Run(UINT, 1, self.index(scope, 1).into()), Expr::Constant(3))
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
            7 if self.random.bool() => Expr::Private(
                Expr::Select(self.condition(scope).into(), self.small().into(), self.small().into()).into(),
            ),
            7 => Expr::Private(self.value(scope, depth - 1).into()),
            8 if self.random.bool() => Expr::Either(
                self.condition(scope).into(),
                [(); 2].map(|()| {
                    Expr::Affine(self.id().into(), self.pick([0, 1, 1, 2]), self.uniform(scope).into()).into()
                }),
            ),
            8 => Expr::Select(
                self.condition(scope).into(),
                self.value(scope, depth - 1).into(),
                self.value(scope, depth - 1).into(),
            ),
            9 => Expr::Real(self.random.bool(), self.value(scope, depth - 1).into(), self.value(scope, 0).into()),
            15 if self.random.bool() => self.view(),
            15 => Expr::Inexact(if self.random.bool() { self.small() } else { self.value(scope, 0) }.into()),
            16 if self.random.bool() => self.wrapping_fields(scope),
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
}
