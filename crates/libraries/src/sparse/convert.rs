//! Conversions between the forms of a matrix. Each runs on one core.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::{Any, Dense, Indices, Sparse, in_precision};
use crate::arguments::Out;
use crate::blas::{Precision, View};
use crate::error::{Error, Result, valid};
use crate::handle::Handle;
use crate::job::{Context, Job};
use crate::mixed::DataType;
use crate::sys::CUSPARSE_INDEX_32I as INT;
use crate::tuning::STREAM_RATE;

/// Where each of so many lines would start, and the last end, if the entries were sorted by line.
fn starts(lines: usize, line_of_each: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut starts = vec![0; lines + 1];
    line_of_each.for_each(|line| starts[1..][line] += 1);
    (0..lines).for_each(|line| starts[line + 1] += starts[line]);
    starts
}

fn write_offsets(offsets: Indices, starts: &[usize], base: usize) {
    starts.iter().enumerate().for_each(|(line, start)| offsets.set(line, start + base));
}

fn run_alone(job: &Job, elements: usize, task: impl Fn() + Send + Sync + 'static) -> Result {
    job.run(1, elements as f64 / STREAM_RATE, move |_| task())
}

pub unsafe fn Xcoo2csr(
    handle: Handle<Context>,
    rows: Any,
    count: usize,
    m: usize,
    offsets: Any,
    is_from_one: bool,
) -> Result {
    let (mut job, base) = (Job::new(handle.get()), usize::from(is_from_one));
    let (rows, offsets) =
        (Indices::new(&mut job, (rows, INT), count)?, Indices::written(&mut job, (offsets, INT), m + 1)?);
    run_alone(&job, count + m, move || {
        write_offsets(offsets, &starts(m, (0..count).map(|entry| rows.get(entry, base))), base);
    })
}

pub unsafe fn Xcsr2coo(
    handle: Handle<Context>,
    offsets: Any,
    count: usize,
    m: usize,
    rows: Any,
    is_from_one: bool,
) -> Result {
    let (mut job, base) = (Job::new(handle.get()), usize::from(is_from_one));
    let (offsets, rows) =
        (Indices::new(&mut job, (offsets, INT), m + 1)?, Indices::written(&mut job, (rows, INT), count)?);
    run_alone(&job, count + m, move || {
        for row in 0..m {
            offsets.span(row, base).for_each(|entry| rows.set(entry, row + base));
        }
    })
}

unsafe fn move_values<T: Precision>(
    job: &mut Job,
    [from, to]: [Any; 2],
    count: usize,
) -> Result<Box<dyn Fn(usize, usize) + Send + Sync>> {
    let (from, to) = (job.reads(from.cast::<T>().vector(count, 1)?), job.writes(to.cast().vector(count, 1)?));
    Ok(Box::new(move |entry, place| to.set(place, 0, from.get(entry, 0))))
}

pub unsafe fn Csr2cscEx2(
    handle: Handle<Context>,
    m: usize,
    n: usize,
    count: usize,
    values: Any,
    offsets: Any,
    columns: Any,
    new_values: Any,
    new_offsets: Any,
    rows: Any,
    element: DataType,
    moves_values: bool,
    is_from_one: bool,
    _algorithm: u32,
    _buffer: Any,
) -> Result {
    let (mut job, base) = (Job::new(handle.get()), usize::from(is_from_one));
    let (offsets, columns) =
        (Indices::new(&mut job, (offsets, INT), m + 1)?, Indices::new(&mut job, (columns, INT), count)?);
    let new_offsets = Indices::written(&mut job, (new_offsets, INT), n + 1)?;
    let rows = Indices::written(&mut job, (rows, INT), count)?;
    let moved = if moves_values {
        Some(in_precision!(move_values, element)(&mut job, [values, new_values], count)?)
    } else {
        None
    };
    run_alone(&job, 3 * count + m + n, move || {
        let mut next = starts(n, (0..count).map(|entry| columns.get(entry, base)));
        write_offsets(new_offsets, &next, base);
        for row in 0..m {
            for entry in offsets.span(row, base) {
                let place = &mut next[columns.get(entry, base)];
                rows.set(*place, row + base);
                moved.iter().for_each(|move_value| move_value(entry, *place));
                *place += 1;
            }
        }
    })
}

unsafe fn twin<T: Precision>(dense: Dense, sparse: Sparse) -> Result<View<T>> {
    valid(dense.shape == sparse.shape)?;
    dense.view()?.of_type().filter(|_| sparse.element == T::TYPE).ok_or(Error::BadType)
}

unsafe fn expand<T: Precision>(mut job: Job, a: Sparse, b: Dense) -> Result {
    let (stored, b) = (a.entries::<T>(&mut job, false)?, job.writes(twin::<T>(b, a)?));
    run_alone(&job, b.rows * b.columns, move || {
        b.scale(T::zero());
        a.each_entry(&stored, |row, entry| b.set(row, stored.column(entry), stored.values.get(entry, 0)));
    })
}

pub unsafe fn SparseToDense(
    handle: Handle<Context>,
    a: Handle<Sparse>,
    b: Handle<Dense>,
    _algorithm: u32,
    _buffer: Any,
) -> Result {
    in_precision!(expand, a.get().element)(Job::new(handle.get()), a.get(), b.get())
}

/// The rows and columns of the elements that are not zero, row by row.
fn occupied<T: Precision>(a: View<T>) -> impl Iterator<Item = (usize, usize)> {
    let all = (0..a.rows).flat_map(move |row| (0..a.columns).map(move |column| (row, column)));
    all.filter(move |&(row, column)| !a.get(row, column).is_zero())
}

/// Waits for the number of entries, and gives a compressed matrix its offsets.
unsafe fn count_entries<T: Precision>(mut job: Job, a: Dense, b: Sparse) -> Result<usize> {
    let (a, count) = (job.reads(twin::<T>(a, b)?), Arc::new(AtomicUsize::new(0)));
    let offsets = b.is_compressed.then(|| Indices::written(&mut job, b.rows, a.rows + 1)).transpose()?;
    let found = count.clone();
    run_alone(&job, a.rows * a.columns, move || {
        let starts = starts(a.rows, occupied(a).map(|(row, _)| row));
        offsets.into_iter().for_each(|offsets| write_offsets(offsets, &starts, b.base));
        found.store(starts[a.rows], Relaxed);
    })?;
    job.context.stream.synchronize().map(|()| count.load(Relaxed))
}

pub unsafe fn DenseToSparse_analysis(
    handle: Handle<Context>,
    a: Handle<Dense>,
    b: Handle<Sparse>,
    _algorithm: u32,
    _buffer: Any,
) -> Result {
    let count = in_precision!(count_entries, a.get().element)(Job::new(handle.get()), a.get(), b.get())?;
    b.change(|it| it.count = count)
}

unsafe fn compress<T: Precision>(mut job: Job, a: Dense, b: Sparse) -> Result {
    let (a, values) = (job.reads(twin::<T>(a, b)?), job.writes(b.values.cast::<T>().vector(b.count, 1)?));
    let rows = Indices::written(&mut job, b.rows, if b.is_compressed { a.rows + 1 } else { b.count })?;
    let columns = Indices::written(&mut job, b.columns, b.count)?;
    run_alone(&job, 2 * a.rows * a.columns, move || {
        for (entry, (row, column)) in occupied(a).enumerate() {
            values.set(entry, 0, a.get(row, column));
            columns.set(entry, column + b.base);
            if !b.is_compressed {
                rows.set(entry, row + b.base);
            }
        }
        if b.is_compressed {
            write_offsets(rows, &starts(a.rows, occupied(a).map(|(row, _)| row)), b.base);
        }
    })
}

pub unsafe fn DenseToSparse_convert(
    handle: Handle<Context>,
    a: Handle<Dense>,
    b: Handle<Sparse>,
    _algorithm: u32,
    _buffer: Any,
) -> Result {
    in_precision!(compress, a.get().element)(Job::new(handle.get()), a.get(), b.get())
}

/// No conversion needs a buffer.
macro_rules! buffer_sizes {
    ($($name:ident($($type:ty),*);)*) => {$(
        pub fn $name(_: Handle<Context>, $(_: $type,)* _algorithm: u32, bytes: Out<usize>) -> Result {
            bytes.set(0)
        }
    )*};
}

buffer_sizes! {
    Csr2cscEx2_bufferSize(usize, usize, usize, Any, Any, Any, Any, Any, Any, DataType, bool, bool);
    SparseToDense_bufferSize(Handle<Sparse>, Handle<Dense>);
    DenseToSparse_bufferSize(Handle<Dense>, Handle<Sparse>);
}
