//! Solves with a triangle of a sparse matrix. Each row waits for those before it, so one task does all.

use std::ops::Range;

use super::{Any, Dense, Sparse, Triangle, in_precision};
use crate::arguments::{Out, create};
use crate::blas::Precision;
use crate::error::{Error, Result, valid};
use crate::handle::Handle;
use crate::job::{Context, Job};
use crate::matrix::Operation;
use crate::mixed::{DataType, Mixed};
use crate::tuning::STREAM_RATE;

/// What NVIDIA's library keeps its analysis in. A solve here needs none.
pub struct Analysis;

/// `op(a) y = alpha x`.
unsafe fn solve<T: Precision>(mut job: Job, trans: Operation, alpha: Any, a: Sparse, x: Mixed, y: Mixed) -> Result {
    let (x, y) = x.of_type::<T>().zip(y.of_type::<T>()).ok_or(Error::BadType)?;
    let (n, Triangle { is_upper, is_unit }) = (y.rows, a.triangle);
    valid(a.shape == [n, n] && x.shape() == [n, 1] && y.columns == 1)?;
    let (alpha, stored) = (job.scalar::<T>(alpha, T::TYPE)?, a.entries::<T>(&mut job, false)?);
    let (x, y, is_turned) = (job.reads(x), job.writes(y), trans != Operation::None);
    let values = stored.values.conjugated_if(trans == Operation::Adjoint);
    job.run(1, (a.count + n) as f64 / STREAM_RATE, move |_| {
        let alpha = alpha.get();
        y.update(x, |_, x| alpha * x);
        // Entries that are not compressed are sorted by row.
        let rows: Vec<usize> = (0..if a.is_compressed { 0 } else { a.count }).map(|entry| stored.row(entry)).collect();
        let start = |row| rows.partition_point(|&it| it < row);
        let of_row =
            |row| -> Range<usize> { if a.is_compressed { stored.of_row(row) } else { start(row)..start(row + 1) } };
        for step in 0..n {
            let row = if is_upper == is_turned { step } else { n - 1 - step };
            let entries = of_row(row).map(|entry| (stored.column(entry), values.get(entry, 0)));
            let beside = entries.clone().filter(|&(column, _)| if is_upper { column > row } else { column < row });
            let mut value = y.get(row, 0);
            if !is_turned {
                beside.clone().for_each(|(column, factor)| value -= factor * y.get(column, 0));
            }
            if !is_unit {
                value /= entries.clone().find(|&(column, _)| column == row).map_or(T::zero(), |(_, diagonal)| diagonal);
            }
            y.set(row, 0, value);
            if is_turned {
                beside.for_each(|(column, factor)| y.set(column, 0, y.get(column, 0) - factor * value));
            }
        }
    })
}

pub fn SpSV_createDescr<C>(analysis: Out<*mut C>) -> Result {
    create(analysis, Analysis)
}

pub fn SpSV_destroyDescr(analysis: Handle<Analysis>) -> Result {
    analysis.destroy()
}

pub fn SpSV_bufferSize(
    _: Handle<Context>,
    _: Operation,
    _alpha: Any,
    _: Handle<Sparse>,
    _x: Handle<Dense>,
    _y: Handle<Dense>,
    _: DataType,
    _algorithm: u32,
    _: Handle<Analysis>,
    bytes: Out<usize>,
) -> Result {
    bytes.set(0)
}

pub fn SpSV_analysis(
    _: Handle<Context>,
    _: Operation,
    _alpha: Any,
    a: Handle<Sparse>,
    _x: Any,
    _y: Any,
    _: DataType,
    _algorithm: u32,
    _: Handle<Analysis>,
    _buffer: Any,
) -> Result {
    let [m, n] = a.get().shape;
    valid(m == n)
}

pub unsafe fn SpSV_solve(
    handle: Handle<Context>,
    trans: Operation,
    alpha: Any,
    a: Handle<Sparse>,
    x: Handle<Dense>,
    y: Handle<Dense>,
    compute: DataType,
    _algorithm: u32,
    _: Handle<Analysis>,
) -> Result {
    in_precision!(solve, compute)(Job::new(handle.get()), trans, alpha, a.get(), x.get().view()?, y.get().view()?)
}
