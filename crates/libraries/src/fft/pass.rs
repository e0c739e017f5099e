//! One pass of a Fourier transform: every line of an array along one axis, a few lines to a task.

use std::array::from_fn;
use std::sync::Arc;

use num_complex::Complex;
use realfft::{ComplexToReal, RealToComplex};
use rustfft::{Fft, FftNum};

use crate::error::{Error, Result};
use crate::job::{Job, Pieces};
use crate::matrix::{Matrix, Pointer};
use crate::number::Element;
use crate::scratch::with_scratch;
use crate::tuning::{LINES_TOGETHER, TASK_ELEMENTS};

pub trait Real: FftNum + Element {}

impl<R: FftNum + Element> Real for R {}

/// Elements with any number of axes, each a length and a step. The first axis is the batch.
#[derive(Clone)]
pub struct Array<T: 'static> {
    /// From the first element to the last.
    whole: Matrix<'static, T>,
    axes: Vec<(usize, usize)>,
    /// The memory, if it is ours.
    owner: Option<Arc<Vec<T>>>,
}

impl<T: Element> Array<T> {
    /// # Safety
    /// As for [`Pointer::vector`].
    pub unsafe fn new(at: Pointer<T>, axes: Vec<(usize, usize)>) -> Result<Self> {
        let span =
            axes.iter().try_fold(1usize, |span, &(length, step)| span.checked_add((length - 1).checked_mul(step)?));
        let span = span.filter(|&it| it < 1 << 56).ok_or(Error::BadValue)?;
        // SAFETY: the caller's promise.
        Ok(Self { whole: unsafe { at.vector(span, 1) }?, axes, owner: None })
    }

    /// The other axis along which lines are taken together: the innermost that has more than one.
    fn across(&self, axis: usize) -> usize {
        (0..self.axes.len()).rfind(|&it| it != axis && self.axes[it].0 > 1).unwrap_or(0)
    }

    /// The lines along `axis`, as the columns of matrices that the remaining axes number.
    fn sheet(&self, axis: usize, mut number: usize) -> Matrix<'_, T> {
        let (across, mut first) = (self.across(axis), 0);
        for (_, &(length, step)) in self.axes.iter().enumerate().rev().filter(|&(it, _)| it != axis && it != across) {
            (first, number) = (first + number % length * step, number / length);
        }
        let ((rows, down), (columns, along)) = (self.axes[axis], self.axes[across]);
        let at = Pointer::at(self.whole.rows(first..first + 1).address());
        // SAFETY: every index within the axes lies in `whole`.
        unsafe { at.strided([rows, columns], [down as isize, along as isize]) }.expect("`whole` is a view too")
    }
}

/// Runs `task` on corresponding lines of two arrays, a few at a time.
fn each_lines<T: Element, U: Element>(
    job: &Job,
    from: &Array<T>,
    to: &Array<U>,
    axis: usize,
    task: impl Fn(Matrix<T>, Matrix<U>) + Send + Sync + 'static,
) -> Result {
    let (from, to) = (from.clone(), to.clone());
    let ((length, step), width) = (from.axes[axis], from.axes[from.across(axis)].0);
    let sheets = from.axes.iter().map(|&(length, _)| length).product::<usize>() / length / width;
    let fitting = TASK_ELEMENTS / 2 / length;
    let together =
        if step == 1 && to.axes[axis].1 == 1 { fitting } else { fitting.max(1).next_multiple_of(LINES_TOGETHER) };
    let pieces = Pieces { total: width, length: together };
    let nanos = (sheets * width * length) as f64 * f64::from(length.ilog2() + 2) / 4.0;
    job.run(sheets * pieces.count(), nanos, move |index| {
        let (sheet, lines) = (index / pieces.count(), pieces.get(index % pieces.count()));
        task(from.sheet(axis, sheet).columns(lines.clone()), to.sheet(axis, sheet).columns(lines));
    })
}

/// Notes what a transform uses. If it is in place and a line of its output would overwrite other lines of its input, gives
/// a copy of the input.
pub fn separate<T: Element, U: Element>(job: &mut Job, input: Array<T>, output: &Array<U>) -> Result<Array<T>> {
    job.reads(input.whole);
    job.writes(output.whole);
    let last = input.axes.len() - 1;
    let is_aligned = |(&(length, from), &(_, to)): (&(usize, usize), &(usize, usize))| {
        length == 1 || from * size_of::<T>() == to * size_of::<U>()
    };
    let lines_agree = input.axes.iter().zip(&output.axes).take(last).all(is_aligned);
    let steps = [input.axes[last].1, output.axes[last].1];
    let elements_agree = steps == [1, 1] || steps[0] == steps[1] && size_of::<T>() == size_of::<U>();
    if input.whole.address() != output.whole.address() || lines_agree && elements_agree {
        return Ok(input);
    }
    let mut space = Vec::new();
    space.try_reserve_exact(input.whole.rows).or(Err(Error::Failed))?;
    space.resize(input.whole.rows, T::default());
    // SAFETY: the array holds the memory, and lends it only while it lives.
    let copy = unsafe { Array::new(Pointer::at(space.as_mut_ptr() as usize), input.axes.clone()) }?;
    let copy = Array { owner: Some(Arc::new(space)), ..copy };
    let target = copy.clone();
    job.stream(input.whole.rows, 1, move |piece| {
        let Array { whole, owner: _kept, .. } = &target;
        whole.rows(piece.clone()).update(input.whole.rows(piece), |_, it| it);
    })?;
    Ok(copy)
}

/// The lines as one slice, if they lie end to end.
///
/// # Safety
/// Nothing else may write them while it lives, nor read them if it is written.
unsafe fn as_slice<'a, T: Element>(lines: Matrix<'a, T>) -> Option<&'a mut [T]> {
    let (first, [down, across]) = lines.raw();
    let is_dense = (down == 1 || lines.rows == 1) && (across == lines.rows as isize || lines.columns == 1);
    // SAFETY: the view covers that many adjacent elements.
    is_dense.then(|| unsafe { std::slice::from_raw_parts_mut(first, lines.rows * lines.columns) })
}

/// Copies, touching the strided side in the order in which it is stored.
fn copy<T: Element>(to: Matrix<T>, from: Matrix<T>) {
    if !from.is_row_major() && !to.is_row_major() {
        return to.update(from, |_, it| it);
    }
    let ((target, [to_down, to_across]), (source, [from_down, from_across])) = (to.raw(), from.raw());
    assert_eq!(to.shape(), from.shape());
    // SAFETY: every element that is named below is in both views.
    let one = |row: isize, column: isize| unsafe {
        *target.offset(row * to_down + column * to_across) = *source.offset(row * from_down + column * from_across);
    };
    let (rows, columns) = (to.rows as isize, to.columns as isize);
    let (is_gather, is_scatter) = ([from_across, to_down] == [1, 1], [from_down, to_across] == [1, 1]);
    for row in (0..rows).step_by(BLOCK) {
        let has_blocks = (is_gather || is_scatter) && row + BLOCK as isize <= rows;
        let in_blocks = if has_blocks { columns - columns % BLOCK as isize } else { 0 };
        for column in (0..in_blocks).step_by(BLOCK) {
            let [to_step, from_step] = if is_gather { [to_across, from_down] } else { [to_down, from_across] };
            // SAFETY: the block is in both views, and its lines are adjacent elements in each.
            unsafe {
                let source = source.offset(row * from_down + column * from_across);
                transpose(target.offset(row * to_down + column * to_across), to_step, source, from_step);
            }
        }
        for column in in_blocks..columns {
            (row..rows.min(row + BLOCK as isize)).for_each(|row| one(row, column));
        }
    }
}

/// The edge of a square that is transposed in registers.
const BLOCK: usize = 4;

/// # Safety
/// Both must have [`BLOCK`] lines of that many elements, a step apart.
unsafe fn transpose<T: Element>(to: *mut T, to_step: isize, from: *const T, from_step: isize) {
    // SAFETY: the caller's promise.
    let lines: [[T; BLOCK]; BLOCK] = from_fn(|line| unsafe { *from.offset(line as isize * from_step).cast() });
    for place in 0..BLOCK {
        // SAFETY: likewise.
        unsafe { *to.offset(place as isize * to_step).cast() = lines.map(|line| line[place]) };
    }
}

pub fn complex<R: Real>(
    job: &Job,
    from: &Array<Complex<R>>,
    to: &Array<Complex<R>>,
    axis: usize,
    fft: &Arc<dyn Fft<R>>,
) -> Result
where
    Complex<R>: Element,
{
    let fft = fft.clone();
    each_lines(job, from, to, axis, move |from, to| {
        let is_in_place = from.address() == to.address();
        // SAFETY: these lines are this task's alone, and the input is a slice only if it is other memory.
        match unsafe { ((!is_in_place).then(|| as_slice(from)), as_slice(to)) } {
            (None, Some(lines)) => {
                with_scratch(fft.get_inplace_scratch_len(), |it| fft.process_with_scratch(lines, it))
            }
            (Some(Some(input)), Some(output)) => with_scratch(fft.get_immutable_scratch_len(), |it| {
                fft.process_immutable_with_scratch(input, output, it)
            }),
            _ => {
                let size = from.rows * from.columns;
                with_scratch(2 * size + fft.get_outofplace_scratch_len(), |scratch| {
                    let (input, rest) = scratch.split_at_mut(size);
                    let (output, scratch) = rest.split_at_mut(size);
                    copy(Matrix::of(input, from.shape()), from);
                    fft.process_outofplace_with_scratch(input, output, scratch);
                    copy(to, Matrix::of(output, to.shape()));
                });
            }
        }
    })
}

/// Runs `line` on each pair of a real line and a complex one, with room for a copy of each, and `spare` more.
fn each_real_line<R: Real>(
    real: Matrix<R>,
    complex: Matrix<Complex<R>>,
    spare: usize,
    line: impl Fn(usize, &mut [R], &mut [Complex<R>], &mut [Complex<R>]),
) where
    Complex<R>: Element,
{
    with_scratch(2 * complex.rows + spare, |scratch: &mut [Complex<R>]| {
        let (reals, rest) = scratch.split_at_mut(complex.rows);
        let (numbers, scratch) = rest.split_at_mut(complex.rows);
        // SAFETY: a complex number is two reals, and there are more than half as many.
        let reals = unsafe { std::slice::from_raw_parts_mut(reals.as_mut_ptr().cast(), real.rows) };
        (0..real.columns).for_each(|column| line(column, reals, numbers, scratch));
    });
}

pub fn from_real<R: Real>(job: &Job, from: &Array<R>, to: &Array<Complex<R>>, fft: &Arc<dyn RealToComplex<R>>) -> Result
where
    Complex<R>: Element,
{
    let fft = fft.clone();
    each_lines(job, from, to, from.axes.len() - 1, move |from, to| {
        each_real_line(from, to, fft.get_scratch_len(), |column, reals, numbers, scratch| {
            copy(Matrix::of(reals, [from.rows, 1]), from.column(column));
            // SAFETY: the line is this task's alone, and its input has been copied.
            let direct = unsafe { as_slice(to.column(column)) };
            let is_direct = direct.is_some();
            fft.process_with_scratch(reals, direct.unwrap_or(numbers), scratch).expect("the lengths are the plan's");
            if !is_direct {
                copy(to.column(column), Matrix::of(numbers, [to.rows, 1]));
            }
        });
    })
}

pub fn to_real<R: Real>(job: &Job, from: &Array<Complex<R>>, to: &Array<R>, fft: &Arc<dyn ComplexToReal<R>>) -> Result
where
    Complex<R>: Element,
{
    let fft = fft.clone();
    each_lines(job, from, to, from.axes.len() - 1, move |from, to| {
        each_real_line(to, from, fft.get_scratch_len(), |column, reals, numbers, scratch| {
            copy(Matrix::of(numbers, [from.rows, 1]), from.column(column));
            // The terms that are their own mirror images are real.
            numbers[0].im = R::zero();
            if to.rows.is_multiple_of(2) {
                numbers[to.rows / 2].im = R::zero();
            }
            fft.process_with_scratch(numbers, reals, scratch).expect("the lengths are the plan's");
            copy(to.column(column), Matrix::of(reals, [to.rows, 1]));
        });
    })
}
