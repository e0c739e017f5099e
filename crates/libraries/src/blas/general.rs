//! Levels 2 and 3 on general matrices.

use super::{Blas, Precision, vector};
use crate::error::{Error, Result};
use crate::job::Scalar;
use crate::matrix::{Operation, Pointer};
use crate::mixed::{Batch, DataType, Spacing, Typed};
use crate::product::{Product, run_plain};
use crate::sys::*;
use crate::tuning::TILE_STEP;

type Any = Pointer<u8>;

pub unsafe fn gemv<T: Precision>(
    handle: Blas,
    trans: Operation,
    m: usize,
    n: usize,
    alpha: Pointer<T>,
    a: Pointer<T>,
    lda: usize,
    x: Pointer<T>,
    incx: isize,
    beta: Pointer<T>,
    y: Pointer<T>,
    incy: isize,
) -> Result {
    let a = a.matrix([m, n], lda)?.apply(trans);
    let (mut job, x, y) = (handle.job(), vector(x, a.columns, incx)?, vector(y, a.rows, incy)?);
    let (alpha, beta) = (job.factor(alpha)?, job.factor(beta)?);
    if m * n == 0 { Ok(()) } else { run_plain(job, alpha, a, x, beta, y) }
}

pub unsafe fn ger<T: Precision, const CONJUGATES: bool>(
    handle: Blas,
    m: usize,
    n: usize,
    alpha: Pointer<T>,
    x: Pointer<T>,
    incx: isize,
    y: Pointer<T>,
    incy: isize,
    a: Pointer<T>,
    lda: usize,
) -> Result {
    let (mut job, y) = (handle.job(), vector(y, n, incy)?.apply(Operation::mirror(CONJUGATES)));
    let alpha = job.factor(alpha)?;
    run_plain(job, alpha, vector(x, m, incx)?, y, Scalar::Known(T::one()), a.matrix([m, n], lda)?)
}

/// The type of a product's factors.
pub fn scale_type(compute: u32, result: DataType) -> Result<DataType> {
    let is_complex = matches!(result, DataType::C32 | DataType::C64);
    Ok(match compute {
        CUBLAS_COMPUTE_16F | CUBLAS_COMPUTE_16F_PEDANTIC => DataType::F16,
        CUBLAS_COMPUTE_32I | CUBLAS_COMPUTE_32I_PEDANTIC => DataType::I32,
        CUBLAS_COMPUTE_64F | CUBLAS_COMPUTE_64F_PEDANTIC if is_complex => DataType::C64,
        CUBLAS_COMPUTE_64F | CUBLAS_COMPUTE_64F_PEDANTIC => DataType::F64,
        CUBLAS_COMPUTE_32F..=CUBLAS_COMPUTE_32F_FAST_TF32 if is_complex => DataType::C32,
        CUBLAS_COMPUTE_32F..=CUBLAS_COMPUTE_32F_FAST_TF32 => DataType::F32,
        _ => return Err(Error::BadValue),
    })
}

/// What a call says of one of a product's matrices: its address, type, leading dimension and spacing.
struct Given(Any, DataType, usize, Spacing);

impl Given {
    unsafe fn batch(self, operation: Operation, shape: [usize; 2]) -> Result<Batch> {
        let Self(at, element, ld, spacing) = self;
        Batch::new(at, element, operation, shape, ld, spacing)
    }
}

const ALONE: Spacing = Spacing::Stride(0);

unsafe fn any_gemm(
    handle: Blas,
    [transa, transb]: [Operation; 2],
    [m, n, k]: [usize; 3],
    [a, b, c]: [Given; 3],
    count: usize,
    scale: DataType,
    factors: [Any; 2],
) -> Result {
    let (a, b, c) = (a.batch(transa, [m, k])?, b.batch(transb, [k, n])?, c.batch(Operation::None, [m, n])?);
    Product::new(a, b, c, count).run_scaled(handle.job(), scale, factors)
}

pub unsafe fn gemm<T: Precision>(
    handle: Blas,
    transa: Operation,
    transb: Operation,
    m: usize,
    n: usize,
    k: usize,
    alpha: Pointer<T>,
    a: Pointer<T>,
    lda: usize,
    b: Pointer<T>,
    ldb: usize,
    beta: Pointer<T>,
    c: Pointer<T>,
    ldc: usize,
) -> Result {
    let (a, b, c) = (a.operand(transa, [m, k], lda)?, b.operand(transb, [k, n], ldb)?, c.matrix([m, n], ldc)?);
    let mut job = handle.job();
    let (alpha, beta) = (job.factor(alpha)?, job.factor(beta)?);
    run_plain(job, alpha, a, b, beta, c)
}

pub unsafe fn Hgemm(
    handle: Blas,
    transa: Operation,
    transb: Operation,
    m: usize,
    n: usize,
    k: usize,
    alpha: Any,
    a: Any,
    lda: usize,
    b: Any,
    ldb: usize,
    beta: Any,
    c: Any,
    ldc: usize,
) -> Result {
    gemmStridedBatched::<half::f16>(handle, transa, transb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1)
}

pub unsafe fn gemmStridedBatched<T: Typed>(
    handle: Blas,
    transa: Operation,
    transb: Operation,
    m: usize,
    n: usize,
    k: usize,
    alpha: Any,
    a: Any,
    lda: usize,
    a_stride: isize,
    b: Any,
    ldb: usize,
    b_stride: isize,
    beta: Any,
    c: Any,
    ldc: usize,
    c_stride: isize,
    count: usize,
) -> Result {
    let given = [(a, lda, a_stride), (b, ldb, b_stride), (c, ldc, c_stride)];
    let given = given.map(|(at, ld, stride)| Given(at, T::TYPE, ld, Spacing::Stride(stride)));
    any_gemm(handle, [transa, transb], [m, n, k], given, count, T::TYPE, [alpha, beta])
}

pub unsafe fn gemmBatched<T: Typed>(
    handle: Blas,
    transa: Operation,
    transb: Operation,
    m: usize,
    n: usize,
    k: usize,
    alpha: Any,
    a: Any,
    lda: usize,
    b: Any,
    ldb: usize,
    beta: Any,
    c: Any,
    ldc: usize,
    count: usize,
) -> Result {
    let given = [(a, lda), (b, ldb), (c, ldc)].map(|(at, ld)| Given(at, T::TYPE, ld, Spacing::List { count }));
    any_gemm(handle, [transa, transb], [m, n, k], given, count, T::TYPE, [alpha, beta])
}

/// A vector is a transposed matrix of one row, whose leading dimension is its step.
unsafe fn any_gemv<T: Precision>(
    handle: Blas,
    trans: Operation,
    [m, n]: [usize; 2],
    given: [Given; 3],
    count: usize,
    factors: [Any; 2],
) -> Result {
    let [a, x, y] = given;
    let a = a.batch(Operation::None, [m, n])?.apply(trans);
    let [rows, columns] = a.shape();
    let (x, y) = (x.batch(Operation::Transpose, [columns, 1])?, y.batch(Operation::Transpose, [rows, 1])?);
    Product::new(a, x, y, if m * n == 0 { 0 } else { count }).run_scaled(handle.job(), T::TYPE, factors)
}

pub unsafe fn gemvBatched<T: Precision>(
    handle: Blas,
    trans: Operation,
    m: usize,
    n: usize,
    alpha: Any,
    a: Any,
    lda: usize,
    x: Any,
    incx: usize,
    beta: Any,
    y: Any,
    incy: usize,
    count: usize,
) -> Result {
    let given = [(a, lda), (x, incx), (y, incy)].map(|(at, ld)| Given(at, T::TYPE, ld, Spacing::List { count }));
    any_gemv::<T>(handle, trans, [m, n], given, count, [alpha, beta])
}

pub unsafe fn gemvStridedBatched<T: Precision>(
    handle: Blas,
    trans: Operation,
    m: usize,
    n: usize,
    alpha: Any,
    a: Any,
    lda: usize,
    a_stride: isize,
    x: Any,
    incx: usize,
    x_stride: isize,
    beta: Any,
    y: Any,
    incy: usize,
    y_stride: isize,
    count: usize,
) -> Result {
    let given = [(a, lda, a_stride), (x, incx, x_stride), (y, incy, y_stride)];
    let given = given.map(|(at, ld, stride)| Given(at, T::TYPE, ld, Spacing::Stride(stride)));
    any_gemv::<T>(handle, trans, [m, n], given, count, [alpha, beta])
}

pub unsafe fn SgemmEx(
    handle: Blas,
    transa: Operation,
    transb: Operation,
    m: usize,
    n: usize,
    k: usize,
    alpha: Any,
    a: Any,
    a_type: DataType,
    lda: usize,
    b: Any,
    b_type: DataType,
    ldb: usize,
    beta: Any,
    c: Any,
    c_type: DataType,
    ldc: usize,
) -> Result {
    GemmEx(
        handle,
        transa,
        transb,
        m,
        n,
        k,
        alpha,
        a,
        a_type,
        lda,
        b,
        b_type,
        ldb,
        beta,
        c,
        c_type,
        ldc,
        CUBLAS_COMPUTE_32F,
        0,
    )
}

pub unsafe fn GemmEx(
    handle: Blas,
    transa: Operation,
    transb: Operation,
    m: usize,
    n: usize,
    k: usize,
    alpha: Any,
    a: Any,
    a_type: DataType,
    lda: usize,
    b: Any,
    b_type: DataType,
    ldb: usize,
    beta: Any,
    c: Any,
    c_type: DataType,
    ldc: usize,
    compute: u32,
    _algorithm: i32,
) -> Result {
    let given = [Given(a, a_type, lda, ALONE), Given(b, b_type, ldb, ALONE), Given(c, c_type, ldc, ALONE)];
    any_gemm(handle, [transa, transb], [m, n, k], given, 1, scale_type(compute, c_type)?, [alpha, beta])
}

pub unsafe fn GemmBatchedEx(
    handle: Blas,
    transa: Operation,
    transb: Operation,
    m: usize,
    n: usize,
    k: usize,
    alpha: Any,
    a: Any,
    a_type: DataType,
    lda: usize,
    b: Any,
    b_type: DataType,
    ldb: usize,
    beta: Any,
    c: Any,
    c_type: DataType,
    ldc: usize,
    count: usize,
    compute: u32,
    _algorithm: i32,
) -> Result {
    let list = Spacing::List { count };
    let given = [Given(a, a_type, lda, list), Given(b, b_type, ldb, list), Given(c, c_type, ldc, list)];
    any_gemm(handle, [transa, transb], [m, n, k], given, count, scale_type(compute, c_type)?, [alpha, beta])
}

pub unsafe fn GemmStridedBatchedEx(
    handle: Blas,
    transa: Operation,
    transb: Operation,
    m: usize,
    n: usize,
    k: usize,
    alpha: Any,
    a: Any,
    a_type: DataType,
    lda: usize,
    a_stride: isize,
    b: Any,
    b_type: DataType,
    ldb: usize,
    b_stride: isize,
    beta: Any,
    c: Any,
    c_type: DataType,
    ldc: usize,
    c_stride: isize,
    count: usize,
    compute: u32,
    _algorithm: i32,
) -> Result {
    let given = [(a, a_type, lda, a_stride), (b, b_type, ldb, b_stride), (c, c_type, ldc, c_stride)];
    let given = given.map(|(at, element, ld, stride)| Given(at, element, ld, Spacing::Stride(stride)));
    any_gemm(handle, [transa, transb], [m, n, k], given, count, scale_type(compute, c_type)?, [alpha, beta])
}

/// `c = alpha a + beta b`. A matrix whose factor is zero is not read, and may be null.
pub unsafe fn geam<T: Precision>(
    handle: Blas,
    transa: Operation,
    transb: Operation,
    m: usize,
    n: usize,
    alpha: Pointer<T>,
    a: Pointer<T>,
    lda: usize,
    beta: Pointer<T>,
    b: Pointer<T>,
    ldb: usize,
    c: Pointer<T>,
    ldc: usize,
) -> Result {
    let mut job = handle.job();
    let c = job.writes(c.matrix([m, n], ldc)?);
    let mut term = |factor, at: Pointer<T>, operation, ld| {
        let factor = job.factor::<T, T>(factor)?;
        let is_absent = matches!(factor, Scalar::Known(it) if it.is_zero())
            || at.address == 0 && matches!(factor, Scalar::Later(_));
        let matrix = if is_absent { c } else { job.reads(at.operand(operation, [m, n], ld)?) };
        // In place, each element must lie on its own result.
        if matrix.address() == c.address() && matrix != c && m * n > 0 {
            Err(Error::BadValue)
        } else {
            Ok((factor, matrix))
        }
    };
    let mut terms = [term(alpha, a, transa, lda)?, term(beta, b, transb, ldb)?];
    terms.sort_by_key(|(_, matrix)| *matrix != c);
    // Strips as wide as a cache line, so that a transposed matrix is read whole lines at a time.
    job.stream(n.div_ceil(TILE_STEP), m * TILE_STEP, move |strips| {
        let [(alpha, a), (beta, b)] = terms.map(|(factor, matrix)| (factor.get(), matrix));
        let (alpha, beta) = if b == c { (alpha + beta, T::zero()) } else { (alpha, beta) };
        for (strip, first) in strips.flat_map(|strip| (0..m).step_by(4 * TILE_STEP).map(move |first| (strip, first))) {
            let (rows, columns) =
                (first..m.min(first + 4 * TILE_STEP), strip * TILE_STEP..n.min((strip + 1) * TILE_STEP));
            let [a, b, c] = [a, b, c].map(|it| it.rows(rows.clone()).columns(columns.clone()));
            if alpha.is_zero() {
                c.scale(alpha)
            } else {
                c.update(a, |_, a| alpha * a)
            }
            if !beta.is_zero() {
                c.update(b, |c, b| c + beta * b);
            }
        }
    })
}

/// Multiplies by a diagonal matrix.
pub unsafe fn dgmm<T: Precision>(
    handle: Blas,
    is_right: bool,
    m: usize,
    n: usize,
    a: Pointer<T>,
    lda: usize,
    x: Pointer<T>,
    incx: isize,
    c: Pointer<T>,
    ldc: usize,
) -> Result {
    let mut job = handle.job();
    let (a, c) = (job.reads(a.matrix([m, n], lda)?), job.writes(c.matrix([m, n], ldc)?));
    let x = job.reads(x.vector(if is_right { n } else { m }, incx)?);
    job.stream(n, m, move |columns| {
        for (row, column) in columns.flat_map(|column| (0..m).map(move |row| (row, column))) {
            c.set(row, column, a.get(row, column) * x.get(if is_right { column } else { row }, 0));
        }
    })
}
