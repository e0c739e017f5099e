//! Level 1 on vectors whose element type the call names.

use half::{bf16, f16};

use super::Blas;
use super::level1::{dot_in, each_piece, forward, norm_in, vector};
use crate::error::{Error, Result};
use crate::matrix::Pointer;
use crate::mixed::{DataType, Typed};
use crate::number::{C32, C64, Element};

type Any = Pointer<u8>;

/// Evaluates `$body` with `$E` as the elements' type, `$T` as the type to compute in, and `$R` as that of a norm.
macro_rules! by_type {
    ($element:expr, |$E:ident, $T:ident, $R:ident| $body:expr) => {
        by_type!($element, $E, $T, $R, $body, F16 f16 f32 f16, Bf16 bf16 f32 bf16, F32 f32 f32 f32, F64 f64 f64 f64,
            C32 C32 C32 f32, C64 C64 C64 f64)
    };
    ($element:expr, $E:ident, $T:ident, $R:ident, $body:expr, $($name:ident $e:ident $t:ident $r:ident),*) => {
        match $element {
            $(DataType::$name => {
                type $E = $e;
                type $T = $t;
                #[allow(dead_code, reason = "only norms have it")]
                type $R = $r;
                $body
            })*
            _ => Err(Error::BadType),
        }
    };
}

fn supported(holds: bool) -> Result {
    holds.then_some(()).ok_or(Error::BadType)
}

pub unsafe fn DotEx<const CONJUGATES: bool>(
    handle: Blas,
    n: isize,
    x: Any,
    x_type: DataType,
    incx: isize,
    y: Any,
    y_type: DataType,
    incy: isize,
    result: Any,
    result_type: DataType,
    compute: DataType,
) -> Result {
    by_type!(x_type, |E, T, R| {
        supported([y_type, result_type, compute] == [x_type, x_type, T::TYPE])?;
        let (x, y) = (vector(x.cast(), n, incx)?.conjugated_if(CONJUGATES), vector(y.cast(), n, incy)?);
        dot_in::<T, E>(handle.job(), x, y, result.cast())
    })
}

pub unsafe fn Nrm2Ex(
    handle: Blas,
    n: isize,
    x: Any,
    x_type: DataType,
    incx: isize,
    result: Any,
    result_type: DataType,
    _compute: DataType,
) -> Result {
    by_type!(x_type, |E, T, R| {
        supported(result_type == R::TYPE)?;
        norm_in::<T, E, R>(handle.job(), forward(x.cast(), n, incx)?, result.cast())
    })
}

pub unsafe fn AxpyEx(
    handle: Blas,
    n: isize,
    alpha: Any,
    alpha_type: DataType,
    x: Any,
    x_type: DataType,
    incx: isize,
    y: Any,
    y_type: DataType,
    incy: isize,
    compute: DataType,
) -> Result {
    by_type!(x_type, |E, T, R| {
        supported([alpha_type, y_type, compute] == [T::TYPE, x_type, T::TYPE])?;
        let mut job = handle.job();
        let (x, y) = (job.reads(vector(x.cast::<E>(), n, incx)?), job.writes(vector(y.cast(), n, incy)?));
        let alpha = job.scalar::<T>(alpha, alpha_type)?;
        each_piece(job, x, y, move |x, y| match alpha.get() {
            alpha if num_traits::Zero::is_zero(&alpha) => {}
            alpha => y.update(x, |y, x| (y.cast::<T>() + alpha * x.cast::<T>()).cast()),
        })
    })
}

pub unsafe fn ScalEx(
    handle: Blas,
    n: isize,
    alpha: Any,
    alpha_type: DataType,
    x: Any,
    x_type: DataType,
    incx: isize,
    compute: DataType,
) -> Result {
    by_type!(x_type, |E, T, R| {
        supported([alpha_type, compute] == [T::TYPE; 2])?;
        let mut job = handle.job();
        let (alpha, x) = (job.scalar::<T>(alpha, alpha_type)?, job.writes(forward(x.cast::<E>(), n, incx)?));
        each_piece(job, x, x, move |x, _| {
            let alpha = alpha.get();
            x.update(x, |x, _| (alpha * x.cast::<T>()).cast());
        })
    })
}
