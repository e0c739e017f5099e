//! cuBLAS: its handle here, and its operations by level.

#![allow(unsafe_op_in_unsafe_fn, reason = "each call passes its own contract on to the views that it makes")]

mod extended;
pub mod factorise;
mod general;
mod level1;
mod special;
pub mod structured;

pub use extended::*;
pub use factorise::{gelsBatched, getrfBatched, getriBatched, getrsBatched};
pub use general::*;
pub use level1::*;
pub use special::*;

use crate::arguments::{Out, create};
use crate::error::{Result, valid};
use crate::handle::Handle;
use crate::host::{self, COPY_BY_ADDRESS, Stream};
use crate::job::{Context, Job, Scalar};
use crate::matrix::{Matrix, Pointer};
use crate::mixed::Typed;
use crate::number::{Element, Number};
use crate::sys::*;

type Blas = Handle<Context>;
pub type View<T> = Matrix<'static, T>;

/// One of BLAS's four precisions.
pub trait Precision: Number<Real: Typed> + Typed {}

impl<T: Number<Real: Typed> + Typed> Precision for T {}

impl Blas {
    fn job(&self) -> Job {
        Job::new(self.get())
    }
}

impl Job {
    unsafe fn factor<S: Typed, T: Element>(&mut self, at: Pointer<S>) -> Result<Scalar<T>> {
        self.scalar(at.cast(), S::TYPE)
    }
}

/// A vector of levels 2 and 3, where a step of zero is an error.
unsafe fn vector<T: Element>(at: Pointer<T>, length: usize, step: isize) -> Result<View<T>> {
    valid(step != 0)?;
    at.vector(length, step)
}

pub fn Create<C>(handle: Out<*mut C>) -> Result {
    Stream::default().facts()?;
    create(handle, Context::default())
}

pub fn Destroy(handle: Blas) -> Result {
    handle.destroy()
}

pub fn GetVersion(_: Pointer<u8>, version: Out<i32>) -> Result {
    version.set(CUBLAS_VERSION as i32)
}

pub fn SetStream(handle: Blas, stream: Stream) -> Result {
    handle.change(|it| it.stream = stream)
}

pub fn GetStream(handle: Blas, stream: Out<cudaStream_t>) -> Result {
    stream.set(handle.get().stream.0 as _)
}

pub fn SetPointerMode(handle: Blas, is_device_mode: bool) -> Result {
    handle.change(|it| it.is_device_mode = is_device_mode)
}

pub fn GetPointerMode(handle: Blas, mode: Out<u32>) -> Result {
    mode.set(handle.get().is_device_mode.into())
}

pub fn SetMathMode(handle: Blas, mode: u32) -> Result {
    valid(mode & !CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION <= CUBLAS_TF32_TENSOR_OP_MATH)?;
    handle.change(|it| it.math_mode = mode)
}

pub fn GetMathMode(handle: Blas, mode: Out<u32>) -> Result {
    mode.set(handle.get().math_mode)
}

pub fn SetAtomicsMode(handle: Blas, is_allowed: bool) -> Result {
    handle.change(|it| it.atomics_mode = is_allowed.into())
}

pub fn GetAtomicsMode(handle: Blas, mode: Out<u32>) -> Result {
    mode.set(handle.get().atomics_mode)
}

pub fn SetWorkspace(_: Blas, _workspace: usize, _bytes: usize) -> Result {
    Ok(())
}

pub unsafe fn SetMatrixAsync(
    m: usize,
    n: usize,
    size: usize,
    a: usize,
    lda: usize,
    b: usize,
    ldb: usize,
    stream: Stream,
) -> Result {
    valid(size > 0 && lda >= m.max(1) && ldb >= m.max(1))?;
    host::outcome((host::calls()?.cudaMemcpy2DAsync)(
        b,
        ldb * size,
        a,
        lda * size,
        m * size,
        n,
        COPY_BY_ADDRESS,
        stream,
    ))
}

pub unsafe fn SetMatrix(m: usize, n: usize, size: usize, a: usize, lda: usize, b: usize, ldb: usize) -> Result {
    SetMatrixAsync(m, n, size, a, lda, b, ldb, Stream::default())?;
    Stream::default().synchronize()
}

pub unsafe fn SetVectorAsync(
    n: usize,
    size: usize,
    x: usize,
    incx: usize,
    y: usize,
    incy: usize,
    stream: Stream,
) -> Result {
    SetMatrixAsync(1, n, size, x, incx, y, incy, stream)
}

pub unsafe fn SetVector(n: usize, size: usize, x: usize, incx: usize, y: usize, incy: usize) -> Result {
    SetMatrix(1, n, size, x, incx, y, incy)
}
