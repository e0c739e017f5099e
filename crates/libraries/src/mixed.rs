//! Matrices whose element type a call names, and batches of them.

use std::any::Any;
use std::ops::Range;

use capi::routine::Operand;
use half::{bf16, f16};

use crate::error::{Error, Result};
use crate::matrix::{Matrix, Operation, Pointer};
use crate::number::{C32, C64, Element};

macro_rules! types {
    ($($name:ident $type:ty = $number:literal),*) => {
        /// The values of `cudaDataType` that are supported.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum DataType { $($name),* }

        #[derive(Clone, Copy, PartialEq)]
        pub enum Mixed { $($name(Matrix<'static, $type>)),* }

        impl DataType {
            pub fn of(number: u32) -> Result<Self> {
                match number {
                    $($number => Ok(Self::$name),)*
                    _ => Err(Error::BadType),
                }
            }

            pub fn bytes(self) -> usize {
                match self { $(Self::$name => size_of::<$type>()),* }
            }

            /// # Safety
            /// As for [`Pointer::operand`].
            pub unsafe fn operand(self, at: Pointer<u8>, operation: Operation, shape: [usize; 2], ld: usize) -> Result<Mixed> {
                // SAFETY: the caller's promise.
                match self { $(Self::$name => unsafe { at.cast().operand(operation, shape, ld) }.map(Mixed::$name)),* }
            }
        }

        $(impl Typed for $type {
            const TYPE: DataType = DataType::$name;

            fn mix(matrix: Matrix<'static, Self>) -> Mixed {
                Mixed::$name(matrix)
            }
        })*

        impl Mixed {
            pub fn data_type(self) -> DataType {
                match self { $(Self::$name(_) => DataType::$name),* }
            }
        }

        /// Evaluates an expression of the matrix inside.
        macro_rules! each {
            ($mixed:expr, $matrix:ident => $value:expr) => { match $mixed { $(Mixed::$name($matrix) => $value),* } };
        }
    };
}
types!(F32 f32 = 0, F64 f64 = 1, F16 f16 = 2, I8 i8 = 3, C32 C32 = 4, C64 C64 = 5, I32 i32 = 10, Bf16 bf16 = 14);

pub trait Typed: Element {
    const TYPE: DataType;

    fn mix(matrix: Matrix<'static, Self>) -> Mixed;
}

impl<T: Typed> From<Matrix<'static, T>> for Mixed {
    fn from(matrix: Matrix<'static, T>) -> Self {
        T::mix(matrix)
    }
}

impl Mixed {
    pub fn shape(self) -> [usize; 2] {
        each!(self, it => it.shape())
    }

    pub fn apply(self, operation: Operation) -> Self {
        each!(self, it => it.apply(operation).into())
    }

    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        each!(self, it => it.rows(rows).columns(columns).into())
    }

    pub fn extent(self, writes: bool) -> Operand {
        each!(self, it => it.extent(writes))
    }

    pub fn get(self, row: usize, column: usize) -> C64 {
        each!(self, it => it.get(row, column).widen())
    }

    /// The matrix itself, if that is its type.
    pub fn of_type<T: Element>(self) -> Option<Matrix<'static, T>> {
        each!(self, it => (&it as &dyn Any).downcast_ref().copied())
    }

    pub fn copied<T: Element>(self, space: &mut Vec<T>) -> Matrix<'_, T> {
        each!(self, it => it.copied(space))
    }

    /// The matrix itself, or else a copy in `space`.
    pub fn as_type<T: Element>(self, space: &mut Vec<T>) -> Matrix<'_, T> {
        self.of_type().unwrap_or_else(|| self.copied(space))
    }

    pub fn assign<T: Element>(self, from: Matrix<T>) {
        each!(self, it => it.assign(from));
    }
}

/// Where the matrices of a batch are.
#[derive(Clone, Copy)]
enum Places {
    /// Each this many elements after the one before.
    Strided(isize),
    /// At addresses in device memory, which earlier work may still be writing.
    Listed(Matrix<'static, usize>),
}

#[derive(Clone, Copy)]
pub struct Batch {
    /// Of a list, only its shape and type count.
    first: Mixed,
    places: Places,
}

impl<T: Into<Mixed>> From<T> for Batch {
    fn from(only: T) -> Self {
        Self { first: only.into(), places: Places::Strided(0) }
    }
}

/// How a call's pointer leads to its batch.
#[derive(Clone, Copy)]
pub enum Spacing {
    Stride(isize),
    List { count: usize },
}

impl Batch {
    /// # Safety
    /// As for [`Pointer::operand`], for each matrix that is used.
    pub unsafe fn new(
        at: Pointer<u8>,
        element: DataType,
        operation: Operation,
        shape: [usize; 2],
        ld: usize,
        spacing: Spacing,
    ) -> Result<Self> {
        // SAFETY: the caller's promise. A list's `first` is never followed.
        unsafe {
            let (at, places) = match spacing {
                Spacing::Stride(stride) => (at, Places::Strided(stride)),
                Spacing::List { count } => (Pointer::at(element.bytes()), Places::Listed(at.cast().vector(count, 1)?)),
            };
            Ok(Self { first: element.operand(at, operation, shape, ld)?, places })
        }
    }

    pub fn shape(self) -> [usize; 2] {
        self.first.shape()
    }

    pub fn data_type(self) -> DataType {
        self.first.data_type()
    }

    pub fn apply(self, operation: Operation) -> Self {
        Self { first: self.first.apply(operation), ..self }
    }

    pub fn list(self) -> Option<Matrix<'static, usize>> {
        if let Places::Listed(list) = self.places { Some(list) } else { None }
    }

    pub fn at(self, index: usize) -> Mixed {
        let size = self.data_type().bytes() as isize;
        let address = |first: usize| match self.places {
            Places::Strided(stride) => {
                first.wrapping_add_signed(stride.wrapping_mul(size).wrapping_mul(index as isize))
            }
            Places::Listed(list) => list.get(index, 0),
        };
        // SAFETY: the batch's maker promised that its matrices are there.
        each!(self.first, it => unsafe { it.relocated(address(it.address())) }.into())
    }

    pub fn typed<T: Element>(self, index: usize) -> Matrix<'static, T> {
        self.at(index).of_type().expect("the batch was made with this type")
    }
}
