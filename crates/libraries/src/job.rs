//! A call's work on its way into a stream.

use std::ffi::c_void;
use std::ops::Range;

use capi::routine::{Operand, Routine};

use crate::error::{CALL, Result};
use crate::host::{self, Stream};
use crate::matrix::{Matrix, Pointer};
use crate::mixed::{Batch, DataType, Mixed};
use crate::number::{Element, Number};
use crate::tuning::{STREAM_RATE, TASK_ELEMENTS};

/// What the handles of BLAS and of the sparse library hold.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub stream: Stream,
    /// Whether scalars lie in device memory, and are read and written in the stream's order.
    pub is_device_mode: bool,
    /// Hints that change nothing here.
    pub math_mode: u32,
    pub atomics_mode: u32,
}

/// A factor that a call takes by address.
#[derive(Clone, Copy)]
pub enum Scalar<T> {
    Known(T),
    Later(Mixed),
}

impl<T: Element> Scalar<T> {
    pub fn get(self) -> T {
        match self {
            Self::Known(value) => value,
            Self::Later(place) => T::narrow(place.get(0, 0)),
        }
    }
}

impl<T: Number> Scalar<T> {
    pub fn is_known_zero(self) -> bool {
        matches!(self, Self::Known(it) if it.is_zero())
    }
}

/// The pieces of a range, all but the last of one length.
#[derive(Clone, Copy)]
pub struct Pieces {
    pub total: usize,
    pub length: usize,
}

impl Pieces {
    /// The fewest pieces of up to about `most`, as alike as multiples of `step` can be.
    pub fn even(total: usize, most: usize, step: usize) -> Self {
        Self { total, length: total.div_ceil(total.div_ceil(most).max(1)).next_multiple_of(step) }
    }

    pub fn all(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count()).map(move |index| self.get(index))
    }

    pub fn count(self) -> usize {
        self.total.div_ceil(self.length.max(1))
    }

    pub fn get(self, index: usize) -> Range<usize> {
        let length = self.length.max(1);
        index * length..self.total.min((index + 1) * length)
    }
}

type Tasks = Box<dyn Fn(usize) + Send + Sync>;

pub struct Job {
    pub context: Context,
    operands: Vec<Operand>,
}

impl Job {
    pub fn new(context: Context) -> Self {
        Self { context, operands: Vec::new() }
    }

    pub fn on(stream: Stream) -> Self {
        Self::new(Context { stream, ..Context::default() })
    }

    /// # Safety
    /// As for [`Pointer::vector`].
    pub unsafe fn scalar<T: Element>(&mut self, at: Pointer<u8>, element: DataType) -> Result<Scalar<T>> {
        // SAFETY: the caller's promise.
        let place = unsafe { element.operand(at, crate::matrix::Operation::None, [1, 1], 1) }?;
        if !self.context.is_device_mode {
            return Ok(Scalar::Known(Scalar::Later(place).get()));
        }
        self.operands.push(place.extent(false));
        Ok(Scalar::Later(place))
    }

    pub fn uses(&mut self, operand: Operand) {
        self.operands.push(operand);
    }

    pub fn reads<T: Element>(&mut self, matrix: Matrix<'static, T>) -> Matrix<'static, T> {
        self.uses(matrix.extent(false));
        matrix
    }

    pub fn writes<T: Element>(&mut self, matrix: Matrix<'static, T>) -> Matrix<'static, T> {
        self.uses(matrix.extent(true));
        matrix
    }

    /// Under `lanewise check`, waits until a batch's list can be read. Otherwise a batch's ends stand for all of it.
    pub fn uses_batch(&mut self, batch: Batch, count: usize, writes: bool) -> Result {
        let stream = self.context.stream;
        self.operands.extend(batch.list().map(|list| list.extent(false)));
        if (count > 2 || batch.list().is_some()) && stream.facts()?.is_checked {
            batch.list().map_or(Ok(()), |_| stream.synchronize())?;
            self.operands.extend((0..count).map(|index| batch.at(index).extent(writes)));
        } else if batch.list().is_none() {
            self.operands.extend((0..count).step_by(count.max(2) - 1).map(|index| batch.at(index).extent(writes)));
        }
        Ok(())
    }

    pub fn threads(&self) -> Result<usize> {
        Ok(self.context.stream.facts()?.compute_units as usize)
    }

    /// Enqueues `count` tasks, which one thread would take `nanos` over.
    pub fn run(&self, count: usize, nanos: f64, task: impl Fn(usize) + Send + Sync + 'static) -> Result {
        self.enqueue(count, nanos, Box::new(task))
    }

    /// Enqueues a loop over `0..total`, in which each step touches about `elements`.
    pub fn stream(&self, total: usize, elements: usize, task: impl Fn(Range<usize>) + Send + Sync + 'static) -> Result {
        let pieces = Pieces { total, length: TASK_ELEMENTS / elements.max(1) };
        self.run(pieces.count(), total as f64 * elements as f64 / STREAM_RATE, move |index| task(pieces.get(index)))
    }

    /// Waits if results go to the host's memory.
    pub fn deliver(&self) -> Result {
        if self.context.is_device_mode { Ok(()) } else { self.context.stream.synchronize() }
    }

    fn enqueue(&self, count: usize, nanos: f64, tasks: Tasks) -> Result {
        unsafe extern "C" fn run(closure: *mut c_void, task: u64) -> bool {
            // SAFETY: the runtime passes back the box below, before it releases it.
            capi::run_standard(|| unsafe { (*closure.cast::<Tasks>())(task as usize) }).is_some()
        }
        unsafe extern "C" fn release(closure: *mut c_void) {
            // SAFETY: the runtime passes back the box below, once.
            drop(unsafe { Box::from_raw(closure.cast::<Tasks>()) });
        }
        let (calls, name) = (host::calls()?, CALL.get());
        if count == 0 {
            return Ok(());
        }
        let routine = Routine {
            name: name.as_ptr(),
            name_bytes: name.len(),
            tasks: count as u64,
            expected_nanos: nanos as f32,
            operands: self.operands.as_ptr(),
            operand_count: self.operands.len(),
            closure: Box::into_raw(Box::new(tasks)).cast(),
            run,
            release,
        };
        // SAFETY: the routine is as its type describes.
        host::outcome(unsafe { (calls.lanewise_enqueue_routine)(self.context.stream, &routine) })
    }
}
