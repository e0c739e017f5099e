//! cuSPARSE: its descriptions of matrices here, and the operations on them beside it. An index outside its matrix fails the stream.

#![allow(unsafe_op_in_unsafe_fn, reason = "each call passes its own contract on to the views that it makes")]

mod convert;
mod incomplete;
mod product;
mod triangular;

use std::ffi::c_void;
use std::ops::Range;

pub use convert::*;
pub use incomplete::*;
pub use product::*;
pub use triangular::*;

use crate::arguments::{In, Out, choice, create};
pub use crate::blas::{Create, Destroy, GetPointerMode, GetStream, SetPointerMode, SetStream};
use crate::blas::{Precision, View};
use crate::error::{Error, Result, valid};
use crate::handle::Handle;
use crate::job::Job;
use crate::matrix::{Matrix, Operation, Pointer};
use crate::mixed::{DataType, Mixed};
use crate::sys::*;

/// The instance of a generic function for the type that a call computes in.
macro_rules! in_precision {
    ($function:ident, $compute:expr) => {
        match $compute {
            DataType::F32 => $function::<f32>,
            DataType::F64 => $function::<f64>,
            DataType::C32 => $function::<crate::number::C32>,
            DataType::C64 => $function::<crate::number::C64>,
            _ => return Err(Error::BadType),
        }
    };
}
use in_precision;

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
    triangle: Triangle,
}

/// The part of a matrix that a solve reads.
#[derive(Clone, Copy, Default)]
struct Triangle {
    is_upper: bool,
    is_unit: bool,
}

/// A sparse matrix as a routine sees it.
#[derive(Clone, Copy)]
struct Entries<T: 'static> {
    rows: Indices,
    columns: Indices,
    base: usize,
    values: View<T>,
}

impl Sparse {
    unsafe fn entries<T: Precision>(self, job: &mut Job, writes: bool) -> Result<Entries<T>> {
        if self.element != T::TYPE {
            return Err(Error::BadType);
        }
        let rows = Indices::new(job, self.rows, if self.is_compressed { self.shape[0] + 1 } else { self.count })?;
        let columns = Indices::new(job, self.columns, self.count)?;
        let values = self.values.cast::<T>().vector(self.count, 1)?;
        job.uses(values.extent(writes));
        Ok(Entries { rows, columns, base: self.base, values })
    }

    /// Visits each entry's row and number, in the order of storage.
    #[inline]
    fn each_entry<T>(&self, stored: &Entries<T>, mut visit: impl FnMut(usize, usize)) {
        match self.is_compressed {
            true => (0..self.shape[0]).for_each(|row| stored.of_row(row).for_each(|entry| visit(row, entry))),
            false => (0..self.count).for_each(|entry| visit(stored.row(entry), entry)),
        }
    }
}

impl<T> Entries<T> {
    /// The entries of a row of a compressed matrix.
    #[inline]
    fn of_row(&self, row: usize) -> Range<usize> {
        self.rows.span(row, self.base)
    }

    /// The row of an entry of a matrix that is not compressed.
    #[inline]
    fn row(&self, entry: usize) -> usize {
        self.rows.get(entry, self.base)
    }

    #[inline]
    fn column(&self, entry: usize) -> usize {
        self.columns.get(entry, self.base)
    }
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
    unsafe fn used(job: &mut Job, (at, kind): (Any, u32), count: usize, writes: bool) -> Result<Self> {
        let indices = match kind {
            CUSPARSE_INDEX_32I => Self::Narrow(at.cast().vector(count, 1)?),
            CUSPARSE_INDEX_64I => Self::Wide(at.cast().vector(count, 1)?),
            _ => return Err(Error::BadType),
        };
        job.uses(match indices {
            Self::Narrow(it) => it.extent(writes),
            Self::Wide(it) => it.extent(writes),
        });
        Ok(indices)
    }

    unsafe fn new(job: &mut Job, place: (Any, u32), count: usize) -> Result<Self> {
        Self::used(job, place, count, false)
    }

    unsafe fn written(job: &mut Job, place: (Any, u32), count: usize) -> Result<Self> {
        Self::used(job, place, count, true)
    }

    /// The entries of a line, if these are where lines start.
    #[inline]
    fn span(self, line: usize, base: usize) -> Range<usize> {
        self.get(line, base)..self.get(line + 1, base)
    }

    fn set(self, at: usize, index: usize) {
        match self {
            Self::Narrow(it) => it.set(at, 0, index.try_into().expect("the index fits its type")),
            Self::Wide(it) => it.set(at, 0, index as i64),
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
    let (rows, columns) = ((offsets, offset_type), (columns, index_type));
    let (base, triangle) = (is_from_one.into(), Triangle::default());
    create::<u8, _>(
        matrix.cast(),
        Sparse { shape: [m, n], count, rows, is_compressed: true, columns, base, values, element, triangle },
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
    let (rows, columns) = ((rows, index_type), (columns, index_type));
    let (base, triangle) = (is_from_one.into(), Triangle::default());
    create::<u8, _>(
        matrix.cast(),
        Sparse { shape: [m, n], count, rows, is_compressed: false, columns, base, values, element, triangle },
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

pub fn SpMatGetValues(matrix: Handle<Sparse>, values: Out<*mut c_void>) -> Result {
    values.set(matrix.get().values.address as _)
}

pub fn DnMatGetValues(matrix: Handle<Dense>, values: Out<*mut c_void>) -> Result {
    values.set(matrix.get().values.address as _)
}

pub fn SpMatGetSize(matrix: Handle<Sparse>, rows: Out<i64>, columns: Out<i64>, count: Out<i64>) -> Result {
    let it = matrix.get();
    rows.set(it.shape[0] as i64).and(columns.set(it.shape[1] as i64)).and(count.set(it.count as i64))
}

pub fn CsrSetPointers(matrix: Handle<Sparse>, rows: Any, columns: Any, values: Any) -> Result {
    matrix.change(|it| (it.rows.0, it.columns.0, it.values) = (rows, columns, values))
}

pub unsafe fn SpMatSetAttribute(matrix: Handle<Sparse>, which: u32, value: In<c_void>, bytes: usize) -> Result {
    valid(bytes == size_of::<u32>())?;
    let value = choice(value.cast::<u32>().first(1)?[0], &[false, true])?;
    match which {
        CUSPARSE_SPMAT_FILL_MODE => matrix.change(|it| it.triangle.is_upper = value),
        CUSPARSE_SPMAT_DIAG_TYPE => matrix.change(|it| it.triangle.is_unit = value),
        _ => Err(Error::BadValue),
    }
}
