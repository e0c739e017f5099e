//! cuSPARSE: products of a sparse matrix and a dense one. An index outside its matrix fails the stream.

#![allow(unsafe_op_in_unsafe_fn, reason = "each call passes its own contract on to the views that it makes")]

use std::ops::Range;

use crate::arguments::{Out, choice, create};
pub use crate::blas::{Create, Destroy, GetPointerMode, GetStream, SetPointerMode, SetStream};
use crate::error::{Error, Result, valid};
use crate::handle::Handle;
use crate::job::{Context, Job, Pieces};
use crate::matrix::{Matrix, Operation, Pointer};
use crate::mixed::{DataType, Mixed, Typed};
use crate::number::{C32, C64, Number};
use crate::sys::*;
use crate::tuning::{STREAM_RATE, TILE_STEP};

type Any = Pointer<u8>;

#[derive(Clone, Copy)]
pub struct Sparse {
    shape: [usize; 2],
    count: usize,
    /// Where each row starts if it is compressed, and otherwise each entry's row.
    rows: (Any, u32),
    is_compressed: bool,
    columns: (Any, u32),
    base: usize,
    values: Any,
    element: DataType,
}

#[derive(Clone, Copy)]
pub struct Dense {
    shape: [usize; 2],
    ld: usize,
    order: Operation,
    values: Any,
    element: DataType,
}

impl Dense {
    unsafe fn view(self) -> Result<Mixed> {
        self.element.operand(self.values, self.order, self.shape, self.ld)
    }
}

#[derive(Clone, Copy)]
enum Indices {
    Narrow(Matrix<'static, i32>),
    Wide(Matrix<'static, i64>),
}

impl Indices {
    unsafe fn new(job: &mut Job, (at, kind): (Any, u32), count: usize) -> Result<Self> {
        match kind {
            CUSPARSE_INDEX_32I => Ok(Self::Narrow(job.reads(at.cast().vector(count, 1)?))),
            CUSPARSE_INDEX_64I => Ok(Self::Wide(job.reads(at.cast().vector(count, 1)?))),
            _ => Err(Error::BadType),
        }
    }

    #[inline]
    fn get(self, at: usize, base: usize) -> usize {
        match self {
            Self::Narrow(it) => it.get(at, 0) as usize,
            Self::Wide(it) => it.get(at, 0) as usize,
        }
        .wrapping_sub(base)
    }
}

pub fn CreateCsr<C>(
    matrix: Out<C>,
    m: usize,
    n: usize,
    count: usize,
    offsets: Any,
    columns: Any,
    values: Any,
    offset_type: u32,
    index_type: u32,
    is_from_one: bool,
    element: DataType,
) -> Result {
    let (rows, columns, base) = ((offsets, offset_type), (columns, index_type), is_from_one.into());
    create::<u8, _>(
        matrix.cast(),
        Sparse { shape: [m, n], count, rows, is_compressed: true, columns, base, values, element },
    )
}

pub fn CreateCoo<C>(
    matrix: Out<C>,
    m: usize,
    n: usize,
    count: usize,
    rows: Any,
    columns: Any,
    values: Any,
    index_type: u32,
    is_from_one: bool,
    element: DataType,
) -> Result {
    let (rows, columns, base) = ((rows, index_type), (columns, index_type), is_from_one.into());
    create::<u8, _>(
        matrix.cast(),
        Sparse { shape: [m, n], count, rows, is_compressed: false, columns, base, values, element },
    )
}

pub fn CreateDnVec<C>(vector: Out<C>, size: usize, values: Any, element: DataType) -> Result {
    CreateDnMat(vector, size, 1, size.max(1), values, element, CUSPARSE_ORDER_COL)
}

pub fn CreateDnMat<C>(
    matrix: Out<C>,
    m: usize,
    n: usize,
    ld: usize,
    values: Any,
    element: DataType,
    order: u32,
) -> Result {
    let order = choice(order.wrapping_sub(CUSPARSE_ORDER_COL), &[Operation::None, Operation::Transpose])?;
    valid(ld >= if order == Operation::None { m } else { n })?;
    create::<u8, _>(matrix.cast(), Dense { shape: [m, n], ld: ld.max(1), order, values, element })
}

pub fn DestroySpMat(matrix: Handle<Sparse>) -> Result {
    matrix.destroy()
}

pub fn DestroyDnMat(matrix: Handle<Dense>) -> Result {
    matrix.destroy()
}

pub fn SpMatSetValues(matrix: Handle<Sparse>, values: Any) -> Result {
    matrix.change(|it| it.values = values)
}

pub fn DnMatSetValues(matrix: Handle<Dense>, values: Any) -> Result {
    matrix.change(|it| it.values = values)
}

/// `c = alpha op(a) b + beta c`.
unsafe fn multiply<T: Number + Typed>(
    mut job: Job,
    trans: Operation,
    factors: [Any; 2],
    a: Sparse,
    b: Mixed,
    c: Mixed,
) -> Result {
    let (b, c) = b.of_type::<T>().zip(c.of_type::<T>()).filter(|_| a.element == T::TYPE).ok_or(Error::BadType)?;
    let ([m, n], is_turned, base) = (a.shape, trans != Operation::None, a.base);
    valid([c.rows, b.rows] == if is_turned { [n, m] } else { [m, n] } && b.columns == c.columns)?;
    let (alpha, beta) = (job.scalar::<T>(factors[0], T::TYPE)?, job.scalar::<T>(factors[1], T::TYPE)?);
    let rows = Indices::new(&mut job, a.rows, if a.is_compressed { m + 1 } else { a.count })?;
    let columns = Indices::new(&mut job, a.columns, a.count)?;
    let values = job.reads(a.values.cast::<T>().vector(a.count, 1)?).conjugated_if(trans == Operation::Adjoint);
    let (b, c) = (job.reads(b), job.writes(c));
    let entries = move |row| rows.get(row, base)..rows.get(row + 1, base);
    let add = move |b: Matrix<T>, c: Matrix<T>, factor: T, row: usize, entry: usize| {
        let (factor, column) = (factor * values.get(entry, 0), columns.get(entry, base));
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
                    let sum = entries(row)
                        .fold(T::zero(), |sum, at| sum + values.get(at, 0) * b.get(columns.get(at, base), 0));
                    c.set(row, 0, c.get(row, 0) + alpha * sum);
                } else {
                    entries(row).for_each(|entry| add(b, c, alpha, row, entry));
                }
            }
        });
    }
    // Any entry may add to any row, so a task has whole columns.
    let pieces = Pieces { total: c.columns, length: c.columns.div_ceil(job.threads()?).max(TILE_STEP) };
    job.run(pieces.count(), (a.count + c.rows) as f64 * c.columns as f64 / STREAM_RATE, move |piece| {
        let (alpha, [b, c]) = (alpha.get(), [b, c].map(|it| it.columns(pieces.get(piece))));
        c.scale(beta.get());
        match a.is_compressed {
            true => (0..m).for_each(|row| entries(row).for_each(|entry| add(b, c, alpha, row, entry))),
            false => (0..a.count).for_each(|entry| add(b, c, alpha, rows.get(entry, base), entry)),
        }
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
    let multiply = match compute {
        DataType::F32 => multiply::<f32>,
        DataType::F64 => multiply::<f64>,
        DataType::C32 => multiply::<C32>,
        DataType::C64 => multiply::<C64>,
        _ => return Err(Error::BadType),
    };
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
