//! Products of a sparse matrix and a dense one.

use std::ops::Range;

use super::{Any, Dense, Sparse, in_precision};
use crate::arguments::Out;
use crate::blas::Precision;
use crate::error::{Error, Result, valid};
use crate::handle::Handle;
use crate::job::{Context, Job, Pieces};
use crate::matrix::{Matrix, Operation};
use crate::mixed::{DataType, Mixed};
use crate::tuning::{STREAM_RATE, TILE_STEP};

/// `c = alpha op(a) b + beta c`.
unsafe fn multiply<T: Precision>(
    mut job: Job,
    trans: Operation,
    factors: [Any; 2],
    a: Sparse,
    b: Mixed,
    c: Mixed,
) -> Result {
    let (b, c) = b.of_type::<T>().zip(c.of_type::<T>()).ok_or(Error::BadType)?;
    let ([m, n], is_turned) = (a.shape, trans != Operation::None);
    valid([c.rows, b.rows] == if is_turned { [n, m] } else { [m, n] } && b.columns == c.columns)?;
    let (alpha, beta) = (job.scalar::<T>(factors[0], T::TYPE)?, job.scalar::<T>(factors[1], T::TYPE)?);
    let stored = a.entries::<T>(&mut job, false)?;
    let values = stored.values.conjugated_if(trans == Operation::Adjoint);
    let (b, c) = (job.reads(b), job.writes(c));
    let add = move |b: Matrix<T>, c: Matrix<T>, factor: T, row: usize, entry: usize| {
        let (factor, column) = (factor * values.get(entry, 0), stored.column(entry));
        let (to, from) = if is_turned { (column, row) } else { (row, column) };
        match c.columns {
            1 => c.set(to, 0, c.get(to, 0) + factor * b.get(from, 0)),
            _ => c.rows(to..to.wrapping_add(1)).update(b.rows(from..from.wrapping_add(1)), |c, b| c + factor * b),
        }
    };

    if a.is_compressed && !is_turned {
        return job.stream(m, (a.count / m.max(1) + 1) * c.columns, move |own: Range<usize>| {
            let alpha = alpha.get();
            c.rows(own.clone()).scale(beta.get());
            for row in own {
                if c.columns == 1 {
                    let sum = stored
                        .of_row(row)
                        .fold(T::zero(), |sum, at| sum + values.get(at, 0) * b.get(stored.column(at), 0));
                    c.set(row, 0, c.get(row, 0) + alpha * sum);
                } else {
                    stored.of_row(row).for_each(|entry| add(b, c, alpha, row, entry));
                }
            }
        });
    }
    // Any entry may add to any row, so a task has whole columns.
    let pieces = Pieces { total: c.columns, length: c.columns.div_ceil(job.threads()?).max(TILE_STEP) };
    job.run(pieces.count(), (a.count + c.rows) as f64 * c.columns as f64 / STREAM_RATE, move |piece| {
        let (alpha, [b, c]) = (alpha.get(), [b, c].map(|it| it.columns(pieces.get(piece))));
        c.scale(beta.get());
        a.each_entry(&stored, |row, entry| add(b, c, alpha, row, entry));
    })
}

pub unsafe fn SpMM(
    handle: Handle<Context>,
    transa: Operation,
    transb: Operation,
    alpha: Any,
    a: Handle<Sparse>,
    b: Handle<Dense>,
    beta: Any,
    c: Handle<Dense>,
    compute: DataType,
    _algorithm: u32,
    _buffer: Any,
) -> Result {
    let multiply = in_precision!(multiply, compute);
    multiply(Job::new(handle.get()), transa, [alpha, beta], a.get(), b.get().view()?.apply(transb), c.get().view()?)
}

pub unsafe fn SpMV(
    handle: Handle<Context>,
    trans: Operation,
    alpha: Any,
    a: Handle<Sparse>,
    x: Handle<Dense>,
    beta: Any,
    y: Handle<Dense>,
    compute: DataType,
    algorithm: u32,
    buffer: Any,
) -> Result {
    SpMM(handle, trans, Operation::None, alpha, a, x, beta, y, compute, algorithm, buffer)
}

/// The products need no buffer and no preparation.
macro_rules! preparations {
    ($($size:ident $prepare:ident($($operation:ty),*);)*) => {$(
        pub fn $size(_: Handle<Context>, $(_: $operation,)* _: Any, _: Handle<Sparse>, _: Handle<Dense>, _: Any, _: Handle<Dense>, _: DataType, _: u32, bytes: Out<usize>) -> Result {
            bytes.set(0)
        }

        pub fn $prepare(_: Handle<Context>, $(_: $operation,)* _: Any, _: Handle<Sparse>, _: Handle<Dense>, _: Any, _: Handle<Dense>, _: DataType, _: u32, _: Any) -> Result {
            Ok(())
        }
    )*};
}

preparations! {
    SpMV_bufferSize SpMV_preprocess(Operation);
    SpMM_bufferSize SpMM_preprocess(Operation, Operation);
}
