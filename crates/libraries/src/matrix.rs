//! Views of matrices, in a program's memory or in our own. A vector is a matrix of one column.

use std::marker::PhantomData;
use std::ops::Range;

use capi::routine::Operand;

use crate::error::{Result, valid};
use crate::number::{Element, Number};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    None,
    Transpose,
    /// Transposes and conjugates.
    Adjoint,
}

impl Operation {
    pub fn mirror(conjugates: bool) -> Self {
        if conjugates { Self::Adjoint } else { Self::Transpose }
    }
}

/// An address that a program gave, and that nothing follows until it is made a [`Matrix`].
pub struct Pointer<T> {
    pub address: usize,
    element: PhantomData<T>,
}

impl<T> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pointer<T> {}

impl<T> Pointer<T> {
    pub fn at(address: usize) -> Self {
        Self { address, element: PhantomData }
    }

    pub fn cast<U>(self) -> Pointer<U> {
        Pointer::at(self.address)
    }
}

/// # Safety
/// For each of these, the memory must hold what is described for as long as the view is used, and no two threads may
/// use one element at once if either writes it.
impl<T: Element> Pointer<T> {
    pub unsafe fn strided(self, [rows, columns]: [usize; 2], strides: [isize; 2]) -> Result<Matrix<'static, T>> {
        valid(rows == 0 || columns == 0 || self.address != 0 && self.address.is_multiple_of(align_of::<T>()))?;
        Ok(Matrix { address: self.address, rows, columns, strides, is_conjugate: false, memory: PhantomData })
    }

    /// A column-major matrix that has this shape once `operation` is applied.
    pub unsafe fn operand(
        self,
        operation: Operation,
        [rows, columns]: [usize; 2],
        ld: usize,
    ) -> Result<Matrix<'static, T>> {
        let stored = if operation == Operation::None { [rows, columns] } else { [columns, rows] };
        valid(ld >= stored[0].max(1))?;
        // SAFETY: the caller's promise.
        Ok(unsafe { self.strided(stored, [1, ld as isize]) }?.apply(operation))
    }

    pub unsafe fn matrix(self, shape: [usize; 2], ld: usize) -> Result<Matrix<'static, T>> {
        // SAFETY: the caller's promise.
        unsafe { self.operand(Operation::None, shape, ld) }
    }

    /// With a negative `step` the first element is the last in memory, as in BLAS.
    pub unsafe fn vector(self, length: usize, step: isize) -> Result<Matrix<'static, T>> {
        // SAFETY: the caller's promise.
        let vector = unsafe { self.strided([length, 1], [step, 0]) }?;
        Ok(vector.moved(-step.min(0) * length.saturating_sub(1) as isize))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Matrix<'a, T> {
    address: usize,
    pub rows: usize,
    pub columns: usize,
    /// In elements, between rows and between columns.
    strides: [isize; 2],
    pub is_conjugate: bool,
    memory: PhantomData<&'a [T]>,
}

impl<'a, T: Element> Matrix<'a, T> {
    /// A column-major view of our own memory.
    pub fn of(elements: &'a mut [T], [rows, columns]: [usize; 2]) -> Self {
        assert!(rows * columns <= elements.len());
        let (address, strides) = (elements.as_mut_ptr() as usize, [1, rows as isize]);
        Self { address, rows, columns, strides, is_conjugate: false, memory: PhantomData }
    }

    pub fn shape(self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    pub fn address(self) -> usize {
        self.address
    }

    /// # Safety
    /// As for [`Pointer::strided`].
    pub unsafe fn relocated(self, address: usize) -> Self {
        Self { address, ..self }
    }

    fn moved(self, elements: isize) -> Self {
        Self { address: self.address.wrapping_add_signed(elements.wrapping_mul(size_of::<T>() as isize)), ..self }
    }

    /// The first element, and the distances between rows and between columns.
    pub fn raw(self) -> (*mut T, [isize; 2]) {
        (self.address as *mut T, self.strides)
    }

    pub fn apply(self, operation: Operation) -> Self {
        let ([down, across], is_conjugate) = (self.strides, self.is_conjugate ^ (operation == Operation::Adjoint));
        let turned = Self { rows: self.columns, columns: self.rows, strides: [across, down], is_conjugate, ..self };
        if operation == Operation::None { self } else { turned }
    }

    pub fn transposed(self) -> Self {
        self.apply(Operation::Transpose)
    }

    pub fn conjugated_if(self, conjugates: bool) -> Self {
        Self { is_conjugate: self.is_conjugate ^ conjugates, ..self }
    }

    pub fn rows(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows);
        Self { rows: rows.len(), ..self.moved(rows.start as isize * self.strides[0]) }
    }

    pub fn columns(self, columns: Range<usize>) -> Self {
        self.transposed().rows(columns).transposed()
    }

    pub fn column(self, column: usize) -> Self {
        self.columns(column..column + 1)
    }

    /// Whether neighbours in a row are nearer than those in a column.
    pub fn is_row_major(self) -> bool {
        self.columns > 1 && (self.rows == 1 || self.strides[1].unsigned_abs() < self.strides[0].unsigned_abs())
    }

    #[inline]
    fn place(self, row: usize, column: usize) -> *mut T {
        assert!(row < self.rows && column < self.columns, "an index lies outside its matrix");
        self.moved(row as isize * self.strides[0] + column as isize * self.strides[1]).address as *mut T
    }

    #[inline]
    pub fn get(self, row: usize, column: usize) -> T {
        // SAFETY: the element is in the view.
        let value = unsafe { self.place(row, column).read() };
        if self.is_conjugate { value.conjugate() } else { value }
    }

    #[inline]
    pub fn set(self, row: usize, column: usize, value: T) {
        // SAFETY: the element is in the view.
        unsafe { self.place(row, column).write(if self.is_conjugate { value.conjugate() } else { value }) }
    }

    /// Sets each element to `combine` of itself and its counterpart in `other`.
    #[inline]
    pub fn update<U: Element>(self, other: Matrix<U>, mut combine: impl FnMut(T, U) -> T) {
        assert_eq!(self.shape(), other.shape());
        let (to, from) = if self.is_row_major() { (self.transposed(), other.transposed()) } else { (self, other) };
        let is_plain =
            to.rows > 0 && [to.strides[0], from.strides[0]] == [1, 1] && !to.is_conjugate && !from.is_conjugate;
        for column in 0..to.columns {
            if is_plain {
                let (target, source) = (to.place(0, column), from.place(0, column));
                // SAFETY: each column is that many adjacent elements.
                (0..to.rows).for_each(|row| unsafe { *target.add(row) = combine(*target.add(row), *source.add(row)) });
            } else {
                (0..to.rows).for_each(|row| to.set(row, column, combine(to.get(row, column), from.get(row, column))));
            }
        }
    }

    pub fn assign<U: Element>(self, other: Matrix<U>) {
        self.update(other, |_, it| it.cast());
    }

    /// A copy in `space`, of any element type, laid out as this one is.
    pub fn copied<U: Element>(self, space: &mut Vec<U>) -> Matrix<'_, U> {
        space.resize(self.rows * self.columns, U::default());
        let copy = match self.is_row_major() {
            true => Matrix::of(space, [self.columns, self.rows]).transposed(),
            false => Matrix::of(space, self.shape()),
        };
        copy.assign(self);
        copy
    }

    /// The memory that it covers. Evenly spaced elements with no unit stride are covered whole.
    pub fn extent(self, writes: bool) -> Operand {
        let it = if self.is_row_major() { self.transposed() } else { self };
        let ([down, across], size) = (it.strides.map(isize::unsigned_abs), size_of::<T>());
        let address = it.moved(it.strides[0].min(0) * it.rows.saturating_sub(1) as isize).address;
        let (run, runs, pitch) = match it.columns {
            _ if it.rows == 0 => (0, 0, 0),
            1 if down != 1 => (1, it.rows, down),
            _ => ((it.rows - 1).saturating_mul(down).saturating_add(1), it.columns, across),
        };
        Operand { address, run_bytes: run.saturating_mul(size), runs, pitch: pitch.saturating_mul(size), writes }
    }
}

impl<T: Number> Matrix<'_, T> {
    /// A zero factor clears even what is not a number.
    pub fn scale(self, factor: T) {
        match factor {
            _ if factor.is_one() => {}
            _ if factor.is_zero() => self.update(self, |_, _| factor),
            _ => self.update(self, |it, _| it * factor),
        }
    }

    /// The sum of `term` over two vectors' elements, in as many chains as keep the vector units busy.
    #[inline]
    pub fn sum<S: Number>(self, other: Matrix<T>, term: impl Fn(T, T) -> S) -> S {
        const CHAINS: usize = 16;
        assert_eq!(self.rows, other.rows);
        let is_plain = [self.strides[0], other.strides[0]] == [1, 1] && !self.is_conjugate && !other.is_conjugate;
        let (mut sums, whole) = ([S::zero(); CHAINS], if is_plain { self.rows / CHAINS * CHAINS } else { 0 });
        for first in (0..whole).step_by(CHAINS) {
            // SAFETY: that many adjacent elements are in each view.
            let [x, y] = [self.place(first, 0), other.place(first, 0)].map(|it| unsafe { *it.cast::<[T; CHAINS]>() });
            (0..CHAINS).for_each(|chain| sums[chain] += term(x[chain], y[chain]));
        }
        let rest = (whole..self.rows).map(|row| term(self.get(row, 0), other.get(row, 0)));
        sums.into_iter().chain(rest).fold(S::zero(), |sum, it| sum + it)
    }
}

/// A column-major matrix in `space`.
pub fn tabulate<T: Element>(
    space: &mut Vec<T>,
    rows: Range<usize>,
    columns: Range<usize>,
    at: impl Fn(usize, usize) -> T,
) -> Matrix<'_, T> {
    space.clear();
    columns.clone().for_each(|column| space.extend(rows.clone().map(|row| at(row, column))));
    Matrix::of(space, [rows.len(), columns.len()])
}
