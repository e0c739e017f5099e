//! Expressions in the shapes that the compiler looks for.

use super::{Generator, LONG, Scope, binary};
use crate::random::program::Operator::*;
use crate::random::program::{Expr, INT, Int, UINT};

impl Generator<'_> {
    /// The sum of the products of two words' bytes or shorts, or of some of their bits.
    pub(super) fn dot_product(&mut self, scope: &Scope, depth: u32) -> Expr {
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
    pub(super) fn filter(&mut self, scope: &Scope) -> Expr {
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
    pub(super) fn channels(&mut self, scope: &Scope) -> Expr {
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
    pub(super) fn stencil(&mut self, scope: &Scope) -> Expr {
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
    pub(super) fn taps(&mut self) -> Expr {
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
    pub(super) fn look_up(&mut self, scope: &Scope, depth: u32) -> Expr {
        let place = match self.random.u32(..5) {
            4 => {
                let inverse = Expr::Constant((1 << 32) / self.pick([3, 40, 100]) + 1);
                let (id, product) = (self.id(), binary(Multiply, LONG, self.id(), inverse));
                binary(Add, INT, id, binary(Right, LONG, product, Expr::Constant(32)))
            }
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
    pub(super) fn segments(&mut self, scope: &Scope) -> Expr {
        // With 256 items, the last run still ends within the input.
        let (length, count) = (self.pick([2, 4, 8]), self.pick([1, 1, 2]));
        let [run, within] =
            [Divide, Remainder].map(|operator| binary(operator, UINT, Expr::LocalId(0), Expr::Constant(length)));
        let start = binary(And, INT, self.uniform(scope), Expr::Constant(63));
        let within = Expr::Affine(within.into(), count, start.into());
        let ty = Int { bits: self.pick([8, 16, 32, 32]), signed: self.random.bool() };
        Expr::Elements(ty, count as usize, self.pick([20, 24, 30]), run.into(), within.into())
    }

    /// An element of a view, whose strides the launch gives. That along x is often 1.
    pub(super) fn view(&mut self) -> Expr {
        let ty = self.pick([INT, UINT, LONG]);
        let [x, y] = [0, 1].map(|axis| {
            binary(
                Multiply,
                ty,
                Expr::LocalId(axis),
                binary(Min, INT, Expr::Number, Expr::Constant(1 + 7 * axis as i64 + self.pick([0, 0, 2]))),
            )
        });
        Expr::Elements(self.int(), 1, 1, y.into(), x.into())
    }

    /// A checksum of neighbouring bytes, in any order, whose index wraps among them for some items.
    pub(super) fn wrapping_fields(&mut self, scope: &Scope) -> Expr {
        let row = if self.random.bool() { self.id() } else { self.value(scope, 0) };
        let row = binary(And, INT, row, Expr::Constant(self.pick([7, 31])));
        let (is_signed, pitch, start) = (self.random.bool(), self.pick([3, 5, 17]), self.pick([0, 0, 20]));
        let mut places: Vec<i64> = (start..start + self.pick([2, 3, 4, 9])).collect();
        self.random.shuffle(&mut places);
        let field =
            |place| Expr::Ring(is_signed, Expr::Affine(row.clone().into(), pitch, Expr::Constant(place).into()).into());
        let mix = |sum, field| binary(Add, UINT, binary(Multiply, UINT, sum, Expr::Constant(31)), field);
        places.into_iter().map(field).reduce(mix).unwrap()
    }

    /// A sum over the grid, which some items may take fewer turns of, or none.
    pub(super) fn leap(&mut self) -> Expr {
        let unknown = binary(Add, INT, Expr::Number, Expr::Constant(self.pick([128, 300])));
        let step = self.pick([Expr::Constant(1024), unknown.clone(), unknown]);
        Expr::Leap(self.int(), step.into(), self.pick([70, 1100, 2047, 2048]))
    }

    /// A loop along a row for each item.
    pub(super) fn walk(&mut self, scope: &Scope) -> Expr {
        let ty = Int { bits: self.pick([8, 16, 32, 32]), signed: self.random.bool() };
        let (uniform, id) = (self.uniform(scope), self.id());
        let count = self.pick([Expr::Number, Expr::Number, uniform, id]);
        Expr::Walk(ty, self.pick([5, 37, 64, 100]), self.id().into(), count.into())
    }
}
