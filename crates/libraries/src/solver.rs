//! cuSOLVER's dense factorisations, Cholesky and LU, and the solves with their factors.
//!
//! A factorisation goes a panel of columns at a time: one task factorises the panel, and then all threads update the rest.

#![allow(unsafe_op_in_unsafe_fn, reason = "each call passes its own contract on to the views that it makes")]

use std::ops::Range;

use crate::arguments::Out;
use crate::blas::factorise::{eliminate, first_zero, solve, swap_rows, table};
use crate::blas::structured::{Rest, Storage, Structured};
pub use crate::blas::{Create, Destroy, GetStream, SetStream};
use crate::blas::{Precision, View};
use crate::error::{Result, valid};
use crate::handle::Handle;
use crate::job::{Context, Job, Pieces};
use crate::matrix::{Matrix, Operation, Pointer};
use crate::product::multiply;
use crate::tuning::{PANEL, STREAM_RATE, product_rate};

type Solver = Handle<Context>;

/// A job that writes a status.
unsafe fn start(handle: Solver, info: Pointer<i32>) -> Result<(Job, View<i32>)> {
    let mut job = Job::new(handle.get());
    let info = job.writes(info.vector(1, 1)?);
    Ok((job, info))
}

/// Enqueues `task` for pieces of `columns`, each of which takes `work` multiply-adds.
fn by_columns<T>(
    job: &Job,
    columns: Range<usize>,
    work: usize,
    task: impl Fn(Range<usize>) + Send + Sync + 'static,
) -> Result {
    let pieces = Pieces { total: columns.len(), length: columns.len().div_ceil(job.threads()?).min(2 * PANEL) };
    job.run(pieces.count(), work as f64 * columns.len() as f64 / product_rate::<T>(), move |index| {
        let own = pieces.get(index);
        task(columns.start + own.start..columns.start + own.end);
    })
}

/// Cholesky's factor is lower triangular here. An upper one, transposed, is that of the transposed matrix.
unsafe fn lower<T: Precision>(a: Pointer<T>, n: usize, lda: usize, is_upper: bool) -> Result<View<T>> {
    a.operand(if is_upper { Operation::Transpose } else { Operation::None }, [n, n], lda)
}

/// Factorises the columns of a panel whose top is on the diagonal. Returns the first that is not positive definite.
fn cholesky_panel<T: Precision>(a: View<T>) -> Option<usize> {
    (0..a.columns).find(|&at| {
        let (column, before) = (a.column(at).rows(at..a.rows), a.columns(0..at).rows(at..a.rows));
        multiply(-T::one(), before, before.rows(0..1).apply(Operation::Adjoint), T::one(), column);
        let square = column.get(0, 0).widen().re;
        let is_positive = square > 0.0;
        if is_positive {
            column.scale(T::narrow(square.sqrt().recip().into()));
            column.set(0, 0, T::narrow(square.sqrt().into()));
        }
        !is_positive
    })
}

pub fn potrf_bufferSize<T>(_: Solver, _is_upper: bool, n: usize, _: Pointer<T>, lda: usize, size: Out<i32>) -> Result {
    valid(lda >= n.max(1)).and_then(|()| size.set(1))
}

pub unsafe fn potrf<T: Precision>(
    handle: Solver,
    is_upper: bool,
    n: usize,
    a: Pointer<T>,
    lda: usize,
    _work: Pointer<T>,
    _size: usize,
    info: Pointer<i32>,
) -> Result {
    let (mut job, info) = start(handle, info)?;
    let (a, panels) = (job.writes(lower(a, n, lda, is_upper)?), Pieces { total: n, length: PANEL });
    job.run(1, 0.0, move |_| info.set(0, 0, 0))?;
    for Range { start, end } in (0..panels.count()).map(|index| panels.get(index)) {
        let panel = a.columns(start..end);
        job.run(1, (n - start) as f64 * PANEL as f64 / STREAM_RATE, move |_| {
            if info.get(0, 0) == 0
                && let Some(at) = cholesky_panel(panel.rows(start..n))
            {
                info.set(0, 0, (start + at + 1) as i32);
            }
        })?;
        by_columns::<T>(&job, end..n, (n - end) * PANEL / 2, move |own| {
            if info.get(0, 0) != 0 {
                return;
            }
            let (mirror, size) = (panel.rows(own.clone()).apply(Operation::Adjoint), own.len());
            multiply(-T::one(), panel.rows(own.end..n), mirror, T::one(), a.columns(own.clone()).rows(own.end..n));
            // The other triangle is not touched.
            let mut space = vec![T::zero(); size * size];
            let (products, block) = (Matrix::of(&mut space, [size, size]), a.columns(own.clone()).rows(own.clone()));
            multiply(T::one(), panel.rows(own), mirror, T::zero(), products);
            (0..size).for_each(|at| {
                block.column(at).rows(at..size).update(products.column(at).rows(at..size), |a, b| a - b)
            });
        })?;
    }
    Ok(())
}

pub unsafe fn potrs<T: Precision>(
    handle: Solver,
    is_upper: bool,
    n: usize,
    nrhs: usize,
    a: Pointer<T>,
    lda: usize,
    b: Pointer<T>,
    ldb: usize,
    info: Pointer<i32>,
) -> Result {
    let (mut job, info) = start(handle, info)?;
    let (a, b) =
        (job.reads(lower(a, n, lda, is_upper)?).conjugated_if(is_upper), job.writes(b.matrix([n, nrhs], ldb)?));
    let factor = Structured::triangle(a, Storage::Full, Rest::Zero, n, false, n);
    job.run(1, 0.0, move |_| info.set(0, 0, 0))?;
    by_columns::<T>(&job, 0..nrhs, n * n, move |own| {
        [factor, factor.apply(Operation::Adjoint)].iter().for_each(|it| it.solve(b.columns(own.clone())));
    })
}

pub fn getrf_bufferSize<T>(_: Solver, m: usize, _n: usize, _: Pointer<T>, lda: usize, size: Out<i32>) -> Result {
    valid(lda >= m.max(1)).and_then(|()| size.set(1))
}

pub unsafe fn getrf<T: Precision>(
    handle: Solver,
    m: usize,
    n: usize,
    a: Pointer<T>,
    lda: usize,
    _work: Pointer<T>,
    pivots: Pointer<i32>,
    info: Pointer<i32>,
) -> Result {
    let (mut job, info) = start(handle, info)?;
    let (a, panels) = (job.writes(a.matrix([m, n], lda)?), Pieces { total: m.min(n), length: PANEL });
    let pivots = table(&mut job, pivots, panels.total, 1, true)?;
    for Range { start, end } in (0..panels.count()).map(|index| panels.get(index)) {
        let panel = a.columns(start..end).rows(start..m);
        let exchange = move |columns: View<T>| {
            for (pivots, column) in pivots.into_iter().flat_map(|it| (0..columns.columns).map(move |at| (it, at))) {
                (start..end)
                    .for_each(|at| swap_rows(columns.column(column), at, (pivots.get(at, 0) as usize).wrapping_sub(1)));
            }
        };
        job.run(1, (m - start) as f64 * PANEL as f64 / STREAM_RATE, move |_| {
            eliminate(panel, pivots.map(|it| it.rows(start..end)), start);
            exchange(a.columns(0..start));
        })?;
        by_columns::<T>(&job, end..n, (m - start) * PANEL, move |own| {
            let (own, size) = (a.columns(own), end - start);
            exchange(own);
            Structured::triangle(panel, Storage::Full, Rest::ZeroAndUnit, size, false, size)
                .solve(own.rows(start..end));
            multiply(-T::one(), panel.rows(size..panel.rows), own.rows(start..end), T::one(), own.rows(end..m));
        })?;
    }
    job.run(1, 0.0, move |_| info.set(0, 0, first_zero(a.columns(0..panels.total))))
}

pub unsafe fn getrs<T: Precision>(
    handle: Solver,
    trans: Operation,
    n: usize,
    nrhs: usize,
    a: Pointer<T>,
    lda: usize,
    pivots: Pointer<i32>,
    b: Pointer<T>,
    ldb: usize,
    info: Pointer<i32>,
) -> Result {
    let (mut job, info) = start(handle, info)?;
    let (a, b) = (job.reads(a.matrix([n, n], lda)?), job.writes(b.matrix([n, nrhs], ldb)?));
    let pivots = table(&mut job, pivots, n, 1, false)?;
    job.run(1, 0.0, move |_| info.set(0, 0, 0))?;
    by_columns::<T>(&job, 0..nrhs, n * n, move |own| solve(a, trans, pivots, b.columns(own)))
}
