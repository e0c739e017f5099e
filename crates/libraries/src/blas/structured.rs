//! Matrices of which only a triangle or a band is stored, and what is done with them: a panel at a time is expanded, and
//! goes through the general product.

use std::ops::Range;

use super::View;
use crate::error::Result;
use crate::job::{Job, Pieces, Scalar};
use crate::matrix::{Matrix, Operation, tabulate};
use crate::number::Number;
use crate::product::{Tiles, multiply};
use crate::tuning::{PANEL, STREAM_RATE, product_rate};

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Full,
    /// Each diagonal is a row.
    Band,
    /// The triangle's columns, end to end.
    Packed,
}

/// What the elements that are not stored are.
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    Zero,
    /// Zero, and the diagonal is ones whatever is stored.
    ZeroAndUnit,
    Symmetric,
    Hermitian,
}

#[derive(Clone, Copy)]
pub struct Structured<T: 'static> {
    pub stored: View<T>,
    pub storage: Storage,
    pub rest: Rest,
    /// As stored.
    pub shape: [usize; 2],
    /// How many diagonals are stored below the main one, and above it.
    pub band: [usize; 2],
    pub is_transposed: bool,
}

impl<T: Number> Structured<T> {
    /// `diagonals` beside the main one are stored, on one side.
    pub fn triangle(stored: View<T>, storage: Storage, rest: Rest, n: usize, is_upper: bool, diagonals: usize) -> Self {
        Self {
            stored,
            storage,
            rest,
            shape: [n, n],
            band: if is_upper { [0, diagonals] } else { [diagonals, 0] },
            is_transposed: false,
        }
    }

    pub fn apply(self, operation: Operation) -> Self {
        let stored = self.stored.conjugated_if(operation == Operation::Adjoint);
        Self { stored, is_transposed: self.is_transposed ^ (operation != Operation::None), ..self }
    }

    fn turned(self, [first, second]: [usize; 2]) -> [usize; 2] {
        if self.is_transposed { [second, first] } else { [first, second] }
    }

    /// Where an element is stored, if it is.
    #[inline]
    fn place(self, row: usize, column: usize) -> Option<(usize, usize)> {
        let [below, above] = self.band;
        (row <= column + below && column <= row + above).then(|| match self.storage {
            Storage::Full => (row, column),
            Storage::Band => (above + row - column, column),
            Storage::Packed if below == 0 => (row + column * (column + 1) / 2, 0),
            Storage::Packed => (row + (2 * self.shape[0] - column - 1) * column / 2, 0),
        })
    }

    #[inline]
    fn get(self, row: usize, column: usize) -> T {
        let [row, column] = self.turned([row, column]);
        let stored = |row, column| self.place(row, column).map(|(row, column)| self.stored.get(row, column));
        match self.rest {
            Rest::ZeroAndUnit if row == column => Some(T::one()),
            Rest::Hermitian if row == column => stored(row, row).map(real_part),
            Rest::Zero | Rest::ZeroAndUnit => stored(row, column),
            Rest::Symmetric => stored(row, column).or_else(|| stored(column, row)),
            Rest::Hermitian => stored(row, column).or_else(|| stored(column, row).map(T::conjugate)),
        }
        .unwrap_or_default()
    }

    /// The columns in which these rows may be other than zero.
    fn span(self, rows: &Range<usize>) -> Range<usize> {
        let is_mirrored = matches!(self.rest, Rest::Symmetric | Rest::Hermitian);
        let [below, above] = if is_mirrored { [self.band[0].max(self.band[1]); 2] } else { self.turned(self.band) };
        let end = self.turned(self.shape)[1].min(rows.end + above);
        rows.start.saturating_sub(below).min(end)..end
    }

    /// Of `c = alpha self b + beta c`, these rows.
    fn multiply_rows(self, rows: Range<usize>, alpha: T, b: Matrix<T>, beta: T, c: Matrix<T>) {
        let mut space = Vec::new();
        for first in rows.clone().step_by(PANEL) {
            let rows = first..rows.end.min(first + PANEL);
            let span = self.span(&rows);
            let panel = tabulate(&mut space, rows.clone(), span.clone(), |row, column| self.get(row, column));
            multiply(alpha, panel, b.rows(span), beta, c.rows(rows));
        }
    }

    /// Replaces `b` by the `x` of `self x = b`, where `self` is triangular.
    pub fn solve(self, b: Matrix<T>) {
        let (is_upper, panels, mut space) =
            (self.turned(self.band)[0] == 0, Pieces { total: b.rows, length: PANEL }, Vec::new());
        for step in 0..panels.count() {
            let rows = panels.get(if is_upper { panels.count() - 1 - step } else { step });
            let span = self.span(&rows);
            let solved = if is_upper { rows.end..span.end } else { span.start..rows.start };
            let panel = tabulate(&mut space, rows.clone(), solved.clone(), |row, column| self.get(row, column));
            multiply(-T::one(), panel, b.rows(solved), T::one(), b.rows(rows.clone()));
            let (block, size) =
                (tabulate(&mut space, rows.clone(), rows.clone(), |row, column| self.get(row, column)), rows.len());
            for (column, step) in (0..b.columns).flat_map(|column| (0..size).map(move |step| (column, step))) {
                let (x, at) = (b.rows(rows.clone()).column(column), if is_upper { size - 1 - step } else { step });
                let (value, others) = (x.get(at, 0) / block.get(at, at), if is_upper { 0..at } else { at + 1..size });
                x.set(at, 0, value);
                x.rows(others.clone()).update(block.column(at).rows(others), |x, a| x - value * a);
            }
        }
    }

    /// How long applying it to so many columns takes.
    pub fn nanos(self, columns: usize) -> f64 {
        let elements = self.shape[0] as f64 * self.shape[1].min(self.band[0] + self.band[1] + PANEL) as f64;
        elements * (1.0 / STREAM_RATE + columns as f64 / product_rate::<T>())
    }

    /// Enqueues `c = alpha self b + beta c`.
    pub fn run_product(self, mut job: Job, alpha: Scalar<T>, b: View<T>, beta: Scalar<T>, c: View<T>) -> Result {
        job.reads(self.stored);
        let (b, c) = (job.reads(b), job.writes(c));
        let tiles = Tiles::new::<T>(c.shape(), b.rows, 1, job.threads()?);
        job.run(tiles.count(), self.nanos(c.columns), move |tile| {
            let (_, rows, columns) = tiles.get(tile);
            self.multiply_rows(rows, alpha.get(), b.columns(columns.clone()), beta.get(), c.columns(columns));
        })
    }

    /// Enqueues `c = alpha self b`, or with the inverse of `self`. The two may be one matrix, so a task has whole columns.
    pub fn run_triangular(self, mut job: Job, inverts: bool, alpha: Scalar<T>, b: View<T>, c: View<T>) -> Result {
        job.reads(self.stored);
        let (b, c) = (job.reads(b), job.writes(c));
        let pieces = Pieces { total: c.columns, length: c.columns.div_ceil(job.threads()?).min(8 * PANEL) };
        job.run(pieces.count(), self.nanos(c.columns), move |piece| {
            let (alpha, [b, c]) = (alpha.get(), [b, c].map(|it| it.columns(pieces.get(piece))));
            match inverts {
                true if alpha.is_zero() => c.scale(alpha),
                true => {
                    c.scale(alpha);
                    self.solve(c);
                }
                false => self.multiply_rows(0..c.rows, alpha, b.copied(&mut Vec::new()), T::zero(), c),
            }
        })
    }

    /// Enqueues a copy of the stored elements of another matrix with the same band.
    pub fn run_copy(self, mut job: Job, from: Self) -> Result {
        job.reads(from.stored);
        job.writes(self.stored);
        job.stream(self.shape[1], self.shape[0], move |columns| {
            for (row, column) in columns.flat_map(|column| (0..self.shape[0]).map(move |row| (row, column))) {
                let Some((down, across)) = self.place(row, column) else { continue };
                self.stored.set(down, across, from.get(row, column));
            }
        })
    }

    /// Enqueues `self = alpha a b' + beta self`, where the prime mirrors as `self` does. If `is_paired`, it adds
    /// `alpha' b a'` too.
    pub fn run_update(
        self,
        mut job: Job,
        alpha: Scalar<T>,
        [a, b]: [View<T>; 2],
        is_paired: bool,
        beta: Scalar<T>,
    ) -> Result {
        job.writes(self.stored);
        let (a, b, is_hermitian) = (job.reads(a), job.reads(b), self.rest == Rest::Hermitian);
        let (pieces, mirror) = (Pieces { total: a.rows, length: PANEL }, Operation::mirror(is_hermitian));
        job.run(pieces.count(), self.nanos(a.columns), move |piece| {
            let (alpha, beta, columns) = (alpha.get(), beta.get(), pieces.get(piece));
            let rows = if self.band[0] == 0 { 0..columns.end } else { columns.start..a.rows };
            let mut space = vec![T::zero(); rows.len() * columns.len()];
            let sums = Matrix::of(&mut space, [rows.len(), columns.len()]);
            let add = |factor, left: View<T>, right: View<T>| {
                multiply(factor, left.rows(rows.clone()), right.rows(columns.clone()).apply(mirror), T::one(), sums);
            };
            add(alpha, a, b);
            if is_paired {
                add(if is_hermitian { alpha.conjugate() } else { alpha }, b, a);
            }
            for (row, column) in columns.clone().flat_map(|column| rows.clone().map(move |row| (row, column))) {
                let Some((down, across)) = self.place(row, column) else { continue };
                let old = if beta.is_zero() { beta } else { beta * self.get(row, column) };
                let new = old + sums.get(row - rows.start, column - columns.start);
                self.stored.set(down, across, if is_hermitian && row == column { real_part(new) } else { new });
            }
        })
    }
}

fn real_part<T: Number>(value: T) -> T {
    T::narrow(value.widen().re.into())
}
