//! The LU factorisation that keeps a sparse matrix's pattern, ILU(0), with the older descriptions that its calls take.

use std::sync::Arc;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use super::{Any, Entries, Sparse, Triangle};
use crate::arguments::{Out, create};
use crate::blas::Precision;
use crate::error::{Error, Result, valid};
use crate::handle::Handle;
use crate::job::{Context, Job};
use crate::matrix::Pointer;
use crate::sys::*;
use crate::tuning::STREAM_RATE;

#[derive(Clone, Copy, Default)]
pub struct Description {
    base: usize,
    is_special: bool,
}

/// The first row whose pivot is missing or zero, counted from the matrix's base, or [`NO_ROW`].
type ZeroPivot = Arc<AtomicI32>;

const NO_ROW: i32 = -1;

pub fn CreateMatDescr<C>(description: Out<*mut C>) -> Result {
    create(description, Description::default())
}

pub fn DestroyMatDescr(description: Handle<Description>) -> Result {
    description.destroy()
}

pub fn SetMatIndexBase(description: Handle<Description>, is_from_one: bool) -> Result {
    description.change(|it| it.base = is_from_one.into())
}

pub fn SetMatType(description: Handle<Description>, kind: u32) -> Result {
    valid(kind <= CUSPARSE_MATRIX_TYPE_TRIANGULAR)?;
    description.change(|it| it.is_special = kind != CUSPARSE_MATRIX_TYPE_GENERAL)
}

pub fn CreateCsrilu02Info<C>(info: Out<*mut C>) -> Result {
    create(info, ZeroPivot::new(NO_ROW.into()))
}

pub fn DestroyCsrilu02Info(info: Handle<ZeroPivot>) -> Result {
    info.destroy()
}

pub unsafe fn Xcsrilu02_zeroPivot(handle: Handle<Context>, info: Handle<ZeroPivot>, position: Pointer<i32>) -> Result {
    let (mut job, position) = (Job::new(handle.get()), position.vector(1, 1)?);
    job.context.stream.synchronize()?;
    let row = info.get().load(Relaxed);
    job.writes(position);
    job.run(1, 0.0, move |_| position.set(0, 0, row))?;
    job.deliver()?;
    if row == NO_ROW { Ok(()) } else { Err(Error::ZeroPivot) }
}

/// Enqueues `work`, which returns the first row that has no pivot.
unsafe fn run<T: Precision>(
    handle: Handle<Context>,
    [m, count]: [usize; 2],
    description: Handle<Description>,
    [values, offsets, columns]: [Any; 3],
    info: Handle<ZeroPivot>,
    writes: bool,
    work: fn(Entries<T>, usize) -> Option<usize>,
) -> Result {
    let (mut job, Description { base, is_special }, found) = (Job::new(handle.get()), description.get(), info.get());
    if is_special {
        return Err(Error::Unsupported);
    }
    let [rows, columns] = [offsets, columns].map(|it| (it, CUSPARSE_INDEX_32I));
    let (element, triangle) = (T::TYPE, Triangle::default());
    let a = Sparse { shape: [m, m], count, rows, is_compressed: true, columns, base, values, element, triangle };
    let stored = a.entries(&mut job, writes)?;
    job.run(1, count as f64 / STREAM_RATE, move |_| {
        found.store(work(stored, m).map_or(NO_ROW, |row| (row + base) as i32), Relaxed);
    })
}

fn diagonal<T>(a: &Entries<T>, row: usize) -> Option<usize> {
    a.of_row(row).find(|&entry| a.column(entry) == row)
}

/// Each row's entries are sorted by column. It stops at a row that leaves no pivot for those after it.
fn factorise<T: Precision>(a: Entries<T>, rows: usize) -> Option<usize> {
    let mut diagonals: Vec<usize> = Vec::with_capacity(rows);
    // Where the row in hand has each column. What earlier rows left lies outside its range.
    let mut places = vec![usize::MAX; rows];
    for row in 0..rows {
        let own = a.of_row(row);
        own.clone().for_each(|entry| places[a.column(entry)] = entry);
        for entry in own.clone().take_while(|&entry| a.column(entry) < row) {
            let earlier = a.column(entry);
            let factor = a.values.get(entry, 0) / a.values.get(diagonals[earlier], 0);
            a.values.set(entry, 0, factor);
            for from in diagonals[earlier] + 1..a.of_row(earlier).end {
                let to = places[a.column(from)];
                if own.contains(&to) {
                    a.values.set(to, 0, a.values.get(to, 0) - factor * a.values.get(from, 0));
                }
            }
        }
        match diagonal(&a, row) {
            Some(entry) if !a.values.get(entry, 0).is_zero() => diagonals.push(entry),
            _ => return Some(row),
        }
    }
    None
}

pub fn csrilu02_bufferSize<T>(
    _: Handle<Context>,
    _m: usize,
    _count: usize,
    _: Handle<Description>,
    _values: Pointer<T>,
    _offsets: Any,
    _columns: Any,
    _: Handle<ZeroPivot>,
    bytes: Out<i32>,
) -> Result {
    bytes.set(0)
}

pub unsafe fn csrilu02_analysis<T: Precision>(
    handle: Handle<Context>,
    m: usize,
    count: usize,
    description: Handle<Description>,
    values: Any,
    offsets: Any,
    columns: Any,
    info: Handle<ZeroPivot>,
    _policy: u32,
    _buffer: Any,
) -> Result {
    let first_gap = |a: Entries<T>, rows| (0..rows).find(|&row| diagonal(&a, row).is_none());
    run(handle, [m, count], description, [values, offsets, columns], info, false, first_gap)
}

pub unsafe fn csrilu02<T: Precision>(
    handle: Handle<Context>,
    m: usize,
    count: usize,
    description: Handle<Description>,
    values: Any,
    offsets: Any,
    columns: Any,
    info: Handle<ZeroPivot>,
    _policy: u32,
    _buffer: Any,
) -> Result {
    run(handle, [m, count], description, [values, offsets, columns], info, true, factorise::<T>)
}
