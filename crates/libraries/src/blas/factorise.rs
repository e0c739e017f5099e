//! Batches of small factorisations, as in LAPACK: LU with its solves and inverses, and least squares by QR.

use super::level1::norm;
use super::structured::{Rest, Storage, Structured};
use super::{Blas, Precision, View};
use crate::arguments::Out;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::matrix::{Matrix, Operation, Pointer};
use crate::mixed::{Batch, Spacing};
use crate::product::multiply;

unsafe fn batch<T: Precision>(
    job: &mut Job,
    at: Pointer<u8>,
    shape: [usize; 2],
    ld: usize,
    count: usize,
    writes: bool,
) -> Result<Batch> {
    let batch = Batch::new(at, T::TYPE, Operation::None, shape, ld, Spacing::List { count })?;
    job.uses_batch(batch, count, writes).map(|()| batch)
}

/// A column of `rows` numbers for each matrix, unless the pointer is null.
pub unsafe fn table(
    job: &mut Job,
    at: Pointer<i32>,
    rows: usize,
    count: usize,
    writes: bool,
) -> Result<Option<View<i32>>> {
    let table = (at.address != 0).then(|| at.matrix([rows, count], rows.max(1))).transpose()?;
    table.into_iter().for_each(|it| job.uses(it.extent(writes)));
    Ok(table)
}

fn nanos([m, n]: [usize; 2], count: usize) -> f64 {
    m as f64 * n as f64 * n as f64 * count as f64
}

pub fn swap_rows<T: Precision>(a: Matrix<T>, first: usize, second: usize) {
    for column in 0..a.columns {
        let kept = a.get(first, column);
        a.set(first, column, a.get(second, column));
        a.set(second, column, kept);
    }
}

/// The place, from 1, of the first zero on the diagonal, or 0.
pub fn first_zero<T: Precision>(a: Matrix<T>) -> i32 {
    (0..a.columns).position(|at| a.get(at, at).is_zero()).map_or(0, |at| at as i32 + 1)
}

/// LU of a matrix that is no wider than tall. The pivots are numbered as if `above` rows came before it.
pub fn eliminate<T: Precision>(a: View<T>, pivots: Option<View<i32>>, above: usize) {
    let [m, n] = a.shape();
    for at in 0..n {
        if let Some(pivots) = pivots {
            let size = |row| a.get(row, at).magnitude();
            let pivot = (at..m).fold(at, |best, row| if size(row) > size(best) { row } else { best });
            pivots.set(at, 0, (above + pivot + 1) as i32);
            swap_rows(a, at, pivot);
        }
        let (pivot, rest) = (a.get(at, at), a.columns(at + 1..n));
        let column = a.column(at).rows(at + 1..m);
        if !pivot.is_zero() {
            column.update(column, |it, _| it / pivot);
            multiply(-T::one(), column, rest.rows(at..at + 1), T::one(), rest.rows(at + 1..m));
        }
    }
}

pub unsafe fn getrfBatched<T: Precision>(
    handle: Blas,
    n: usize,
    a: Pointer<u8>,
    lda: usize,
    pivots: Pointer<i32>,
    info: Pointer<i32>,
    count: usize,
) -> Result {
    let mut job = handle.job();
    let a = batch::<T>(&mut job, a, [n, n], lda, count, true)?;
    let (pivots, info) = (table(&mut job, pivots, n, count, true)?, table(&mut job, info, 1, count, true)?);
    job.run(count, nanos([n, n], count), move |index| {
        let a = a.typed::<T>(index);
        eliminate(a, pivots.map(|it| it.column(index)), 0);
        info.into_iter().for_each(|info| info.set(0, index, first_zero(a)));
    })
}

pub fn solve<T: Precision>(factors: View<T>, trans: Operation, pivots: Option<View<i32>>, b: View<T>) {
    let n = factors.rows;
    let triangle = |is_upper, rest| Structured::triangle(factors, Storage::Full, rest, n, is_upper, n).apply(trans);
    let (lower, upper) = (triangle(false, Rest::ZeroAndUnit), triangle(true, Rest::Zero));
    let exchange = |at| pivots.into_iter().for_each(|it| swap_rows(b, at, (it.get(at, 0) as usize).wrapping_sub(1)));
    if trans == Operation::None {
        (0..n).for_each(exchange);
        [lower, upper].iter().for_each(|it| it.solve(b));
    } else {
        [upper, lower].iter().for_each(|it| it.solve(b));
        (0..n).rev().for_each(exchange);
    }
}

pub unsafe fn getrsBatched<T: Precision>(
    handle: Blas,
    trans: Operation,
    n: usize,
    nrhs: usize,
    a: Pointer<u8>,
    lda: usize,
    pivots: Pointer<i32>,
    b: Pointer<u8>,
    ldb: usize,
    info: Out<i32>,
    count: usize,
) -> Result {
    let mut job = handle.job();
    let (a, b) =
        (batch::<T>(&mut job, a, [n, n], lda, count, false)?, batch::<T>(&mut job, b, [n, nrhs], ldb, count, true)?);
    let pivots = table(&mut job, pivots, n, count, false)?;
    info.set(0)?;
    job.run(count, nanos([nrhs, n], count), move |index| {
        solve::<T>(a.typed(index), trans, pivots.map(|it| it.column(index)), b.typed(index));
    })
}

pub unsafe fn getriBatched<T: Precision>(
    handle: Blas,
    n: usize,
    a: Pointer<u8>,
    lda: usize,
    pivots: Pointer<i32>,
    c: Pointer<u8>,
    ldc: usize,
    info: Pointer<i32>,
    count: usize,
) -> Result {
    let mut job = handle.job();
    let (a, c) =
        (batch::<T>(&mut job, a, [n, n], lda, count, false)?, batch::<T>(&mut job, c, [n, n], ldc, count, true)?);
    let (pivots, info) = (table(&mut job, pivots, n, count, false)?, table(&mut job, info, 1, count, true)?);
    job.run(count, nanos([n, n], count), move |index| {
        let (a, c) = (a.typed::<T>(index), c.typed::<T>(index));
        c.scale(T::zero());
        (0..n).for_each(|at| c.set(at, at, T::one()));
        solve(a, Operation::None, pivots.map(|it| it.column(index)), c);
        info.into_iter().for_each(|info| info.set(0, index, first_zero(a)));
    })
}

/// Reflects `a`'s first column onto the first axis, and does the same to the rest of `a` and to `c`. The reflector is left
/// below the diagonal, with its first element an implied 1.
fn reflect<T: Precision>(a: View<T>, c: View<T>) {
    let (head, tail) = (a.get(0, 0), a.column(0).rows(1..a.rows));
    if norm(tail) == 0.0 && head == head.conjugate() {
        return;
    }
    let length = T::narrow((-norm(a.column(0)).copysign(head.widen().re)).into());
    tail.update(tail, |it, _| it / (head - length));
    a.set(0, 0, T::one());
    let (reflector, weight) = (a.column(0), ((length - head) / length).conjugate());
    for target in (1..a.columns).map(|at| a.column(at)).chain((0..c.columns).map(|at| c.column(at))) {
        let along = weight * reflector.sum(target, |v, x| v.conjugate() * x);
        target.update(reflector, |x, v| x - along * v);
    }
    a.set(0, 0, length);
}

pub unsafe fn gelsBatched<T: Precision>(
    handle: Blas,
    trans: Operation,
    m: usize,
    n: usize,
    nrhs: usize,
    a: Pointer<u8>,
    lda: usize,
    c: Pointer<u8>,
    ldc: usize,
    info: Out<i32>,
    ranks: Pointer<i32>,
    count: usize,
) -> Result {
    if trans != Operation::None || m < n {
        return Err(Error::Unsupported);
    }
    let mut job = handle.job();
    let (a, c) =
        (batch::<T>(&mut job, a, [m, n], lda, count, true)?, batch::<T>(&mut job, c, [m, nrhs], ldc, count, true)?);
    let ranks = table(&mut job, ranks, 1, count, true)?;
    info.set(0)?;
    job.run(count, nanos([m, n], count), move |index| {
        let (a, c) = (a.typed::<T>(index), c.typed::<T>(index));
        (0..n).for_each(|at| reflect(a.rows(at..m).columns(at..n), c.rows(at..m)));
        Structured::triangle(a, Storage::Full, Rest::Zero, n, true, n).solve(c.rows(0..n));
        ranks.into_iter().for_each(|ranks| ranks.set(0, index, first_zero(a)));
    })
}
