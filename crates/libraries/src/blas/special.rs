//! Levels 2 and 3 on symmetric, Hermitian, triangular, banded and packed matrices. `H` chooses Hermitian.

use super::structured::{Rest, Storage, Structured};
use super::{Blas, Precision, View, vector};
use crate::error::{Result, valid};
use crate::job::Scalar;
use crate::matrix::{Operation, Pointer};
use crate::mixed::{Batch, Spacing, Typed};

fn mirrored(is_hermitian: bool) -> Rest {
    if is_hermitian { Rest::Hermitian } else { Rest::Symmetric }
}

fn triangular(is_unit: bool) -> Rest {
    if is_unit { Rest::ZeroAndUnit } else { Rest::Zero }
}

unsafe fn full<T: Precision>(a: Pointer<T>, lda: usize, n: usize, is_upper: bool, rest: Rest) -> Result<Structured<T>> {
    Ok(Structured::triangle(a.matrix([n, n], lda)?, Storage::Full, rest, n, is_upper, n))
}

unsafe fn banded<T: Precision>(
    a: Pointer<T>,
    lda: usize,
    n: usize,
    k: usize,
    is_upper: bool,
    rest: Rest,
) -> Result<Structured<T>> {
    Ok(Structured::triangle(a.matrix([k + 1, n], lda)?, Storage::Band, rest, n, is_upper, k))
}

unsafe fn packed<T: Precision>(a: Pointer<T>, n: usize, is_upper: bool, rest: Rest) -> Result<Structured<T>> {
    Ok(Structured::triangle(a.vector(n * (n + 1) / 2, 1)?, Storage::Packed, rest, n, is_upper, n))
}

/// A product on the right is the transposed product on the left.
fn side(is_right: bool) -> Operation {
    if is_right { Operation::Transpose } else { Operation::None }
}

unsafe fn product<T: Precision>(
    handle: Blas,
    alpha: Pointer<T>,
    a: Structured<T>,
    b: View<T>,
    beta: Pointer<T>,
    c: View<T>,
) -> Result {
    let mut job = handle.job();
    let (alpha, beta) = (job.factor(alpha)?, job.factor(beta)?);
    a.run_product(job, alpha, b, beta, c)
}

pub unsafe fn gbmv<T: Precision>(
    handle: Blas,
    trans: Operation,
    m: usize,
    n: usize,
    kl: usize,
    ku: usize,
    alpha: Pointer<T>,
    a: Pointer<T>,
    lda: usize,
    x: Pointer<T>,
    incx: isize,
    beta: Pointer<T>,
    y: Pointer<T>,
    incy: isize,
) -> Result {
    let stored = a.matrix([kl + ku + 1, n], lda)?;
    let a = Structured {
        stored,
        storage: Storage::Band,
        rest: Rest::Zero,
        shape: [m, n],
        band: [kl, ku],
        is_transposed: false,
    };
    let (rows, columns) = if m * n == 0 {
        (0, 0)
    } else if trans == Operation::None {
        (m, n)
    } else {
        (n, m)
    };
    product(handle, alpha, a.apply(trans), vector(x, columns, incx)?, beta, vector(y, rows, incy)?)
}

pub unsafe fn symv<T: Precision, const H: bool>(
    handle: Blas,
    is_upper: bool,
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
    product(handle, alpha, full(a, lda, n, is_upper, mirrored(H))?, vector(x, n, incx)?, beta, vector(y, n, incy)?)
}

pub unsafe fn sbmv<T: Precision, const H: bool>(
    handle: Blas,
    is_upper: bool,
    n: usize,
    k: usize,
    alpha: Pointer<T>,
    a: Pointer<T>,
    lda: usize,
    x: Pointer<T>,
    incx: isize,
    beta: Pointer<T>,
    y: Pointer<T>,
    incy: isize,
) -> Result {
    product(handle, alpha, banded(a, lda, n, k, is_upper, mirrored(H))?, vector(x, n, incx)?, beta, vector(y, n, incy)?)
}

pub unsafe fn spmv<T: Precision, const H: bool>(
    handle: Blas,
    is_upper: bool,
    n: usize,
    alpha: Pointer<T>,
    a: Pointer<T>,
    x: Pointer<T>,
    incx: isize,
    beta: Pointer<T>,
    y: Pointer<T>,
    incy: isize,
) -> Result {
    product(handle, alpha, packed(a, n, is_upper, mirrored(H))?, vector(x, n, incx)?, beta, vector(y, n, incy)?)
}

pub unsafe fn symm<T: Precision, const H: bool>(
    handle: Blas,
    is_right: bool,
    is_upper: bool,
    m: usize,
    n: usize,
    alpha: Pointer<T>,
    a: Pointer<T>,
    lda: usize,
    b: Pointer<T>,
    ldb: usize,
    beta: Pointer<T>,
    c: Pointer<T>,
    ldc: usize,
) -> Result {
    let (b, c) = (b.matrix([m, n], ldb)?.apply(side(is_right)), c.matrix([m, n], ldc)?.apply(side(is_right)));
    product(handle, alpha, full(a, lda, b.rows, is_upper, mirrored(H))?.apply(side(is_right)), b, beta, c)
}

unsafe fn transform_vector<T: Precision>(
    handle: Blas,
    a: Structured<T>,
    inverts: bool,
    x: Pointer<T>,
    incx: isize,
) -> Result {
    let x = vector(x, a.shape[0], incx)?;
    a.run_triangular(handle.job(), inverts, Scalar::Known(T::one()), x, x)
}

pub unsafe fn trmv<T: Precision, const INVERTS: bool>(
    handle: Blas,
    is_upper: bool,
    trans: Operation,
    is_unit: bool,
    n: usize,
    a: Pointer<T>,
    lda: usize,
    x: Pointer<T>,
    incx: isize,
) -> Result {
    transform_vector(handle, full(a, lda, n, is_upper, triangular(is_unit))?.apply(trans), INVERTS, x, incx)
}

pub unsafe fn tbmv<T: Precision, const INVERTS: bool>(
    handle: Blas,
    is_upper: bool,
    trans: Operation,
    is_unit: bool,
    n: usize,
    k: usize,
    a: Pointer<T>,
    lda: usize,
    x: Pointer<T>,
    incx: isize,
) -> Result {
    transform_vector(handle, banded(a, lda, n, k, is_upper, triangular(is_unit))?.apply(trans), INVERTS, x, incx)
}

pub unsafe fn tpmv<T: Precision, const INVERTS: bool>(
    handle: Blas,
    is_upper: bool,
    trans: Operation,
    is_unit: bool,
    n: usize,
    a: Pointer<T>,
    x: Pointer<T>,
    incx: isize,
) -> Result {
    transform_vector(handle, packed(a, n, is_upper, triangular(is_unit))?.apply(trans), INVERTS, x, incx)
}

pub unsafe fn trmm<T: Precision>(
    handle: Blas,
    is_right: bool,
    is_upper: bool,
    trans: Operation,
    is_unit: bool,
    m: usize,
    n: usize,
    alpha: Pointer<T>,
    a: Pointer<T>,
    lda: usize,
    b: Pointer<T>,
    ldb: usize,
    c: Pointer<T>,
    ldc: usize,
) -> Result {
    let (mut job, side) = (handle.job(), side(is_right));
    let (alpha, b, c) = (job.factor(alpha)?, b.matrix([m, n], ldb)?.apply(side), c.matrix([m, n], ldc)?.apply(side));
    full(a, lda, b.rows, is_upper, triangular(is_unit))?
        .apply(trans)
        .apply(side)
        .run_triangular(job, false, alpha, b, c)
}

pub unsafe fn trsm<T: Precision>(
    handle: Blas,
    is_right: bool,
    is_upper: bool,
    trans: Operation,
    is_unit: bool,
    m: usize,
    n: usize,
    alpha: Pointer<T>,
    a: Pointer<T>,
    lda: usize,
    b: Pointer<T>,
    ldb: usize,
) -> Result {
    let (mut job, side) = (handle.job(), side(is_right));
    let (alpha, b) = (job.factor(alpha)?, b.matrix([m, n], ldb)?.apply(side));
    full(a, lda, b.rows, is_upper, triangular(is_unit))?.apply(trans).apply(side).run_triangular(job, true, alpha, b, b)
}

pub unsafe fn trsmBatched<T: Precision>(
    handle: Blas,
    is_right: bool,
    is_upper: bool,
    trans: Operation,
    is_unit: bool,
    m: usize,
    n: usize,
    alpha: Pointer<T>,
    a: Pointer<u8>,
    lda: usize,
    b: Pointer<u8>,
    ldb: usize,
    count: usize,
) -> Result {
    let (mut job, side, size) = (handle.job(), side(is_right), if is_right { n } else { m });
    let batch = |at, shape, ld| Batch::new(at, T::TYPE, Operation::None, shape, ld, Spacing::List { count });
    let (alpha, a, b) = (job.factor::<T, T>(alpha)?, batch(a, [size, size], lda)?, batch(b, [m, n], ldb)?);
    job.uses_batch(a, count, false)?;
    job.uses_batch(b, count, true)?;
    job.run(count, count as f64 * (m * n) as f64 * size as f64, move |index| {
        let a = Structured::triangle(a.typed(index), Storage::Full, triangular(is_unit), size, is_upper, size);
        b.typed(index).scale(alpha.get());
        a.apply(trans).apply(side).solve(b.typed::<T>(index).apply(side));
    })
}

/// `c = alpha x y' + ... + c`.
unsafe fn add_outer<T: Precision, S: Typed>(
    handle: Blas,
    alpha: Pointer<S>,
    x: View<T>,
    y: Option<View<T>>,
    c: Structured<T>,
) -> Result {
    let mut job = handle.job();
    let alpha = job.factor(alpha)?;
    c.run_update(job, alpha, [x, y.unwrap_or(x)], y.is_some(), Scalar::Known(T::one()))
}

pub unsafe fn syr<T: Precision, S: Typed, const H: bool>(
    handle: Blas,
    is_upper: bool,
    n: usize,
    alpha: Pointer<S>,
    x: Pointer<T>,
    incx: isize,
    a: Pointer<T>,
    lda: usize,
) -> Result {
    add_outer(handle, alpha, vector(x, n, incx)?, None, full(a, lda, n, is_upper, mirrored(H))?)
}

pub unsafe fn spr<T: Precision, const H: bool>(
    handle: Blas,
    is_upper: bool,
    n: usize,
    alpha: Pointer<T::Real>,
    x: Pointer<T>,
    incx: isize,
    a: Pointer<T>,
) -> Result {
    add_outer(handle, alpha, vector(x, n, incx)?, None, packed(a, n, is_upper, mirrored(H))?)
}

pub unsafe fn syr2<T: Precision, const H: bool>(
    handle: Blas,
    is_upper: bool,
    n: usize,
    alpha: Pointer<T>,
    x: Pointer<T>,
    incx: isize,
    y: Pointer<T>,
    incy: isize,
    a: Pointer<T>,
    lda: usize,
) -> Result {
    add_outer(handle, alpha, vector(x, n, incx)?, Some(vector(y, n, incy)?), full(a, lda, n, is_upper, mirrored(H))?)
}

pub unsafe fn spr2<T: Precision, const H: bool>(
    handle: Blas,
    is_upper: bool,
    n: usize,
    alpha: Pointer<T>,
    x: Pointer<T>,
    incx: isize,
    y: Pointer<T>,
    incy: isize,
    a: Pointer<T>,
) -> Result {
    add_outer(handle, alpha, vector(x, n, incx)?, Some(vector(y, n, incy)?), packed(a, n, is_upper, mirrored(H))?)
}

/// A complex matrix may be mirrored only in the way of the result.
unsafe fn factor_of_update<T: Precision, const H: bool>(
    a: Pointer<T>,
    trans: Operation,
    shape: [usize; 2],
    ld: usize,
) -> Result<View<T>> {
    valid(trans != Operation::mirror(!H) || T::TYPE == T::Real::TYPE)?;
    a.operand(trans, shape, ld)
}

pub unsafe fn syrk<T: Precision, S: Typed, const H: bool>(
    handle: Blas,
    is_upper: bool,
    trans: Operation,
    n: usize,
    k: usize,
    alpha: Pointer<S>,
    a: Pointer<T>,
    lda: usize,
    beta: Pointer<S>,
    c: Pointer<T>,
    ldc: usize,
) -> Result {
    let mut job = handle.job();
    let (alpha, beta, a) = (job.factor(alpha)?, job.factor(beta)?, factor_of_update::<T, H>(a, trans, [n, k], lda)?);
    full(c, ldc, n, is_upper, mirrored(H))?.run_update(job, alpha, [a, a], false, beta)
}

pub unsafe fn syr2k<T: Precision, S: Typed, const H: bool, const IS_PAIRED: bool>(
    handle: Blas,
    is_upper: bool,
    trans: Operation,
    n: usize,
    k: usize,
    alpha: Pointer<T>,
    a: Pointer<T>,
    lda: usize,
    b: Pointer<T>,
    ldb: usize,
    beta: Pointer<S>,
    c: Pointer<T>,
    ldc: usize,
) -> Result {
    let mut job = handle.job();
    let (alpha, beta, a) = (job.factor(alpha)?, job.factor(beta)?, factor_of_update::<T, H>(a, trans, [n, k], lda)?);
    full(c, ldc, n, is_upper, mirrored(H))?.run_update(job, alpha, [a, b.operand(trans, [n, k], ldb)?], IS_PAIRED, beta)
}

pub unsafe fn tpttr<T: Precision>(
    handle: Blas,
    is_upper: bool,
    n: usize,
    from: Pointer<T>,
    a: Pointer<T>,
    lda: usize,
) -> Result {
    full(a, lda, n, is_upper, Rest::Zero)?.run_copy(handle.job(), packed(from, n, is_upper, Rest::Zero)?)
}

pub unsafe fn trttp<T: Precision>(
    handle: Blas,
    is_upper: bool,
    n: usize,
    a: Pointer<T>,
    lda: usize,
    to: Pointer<T>,
) -> Result {
    packed(to, n, is_upper, Rest::Zero)?.run_copy(handle.job(), full(a, lda, n, is_upper, Rest::Zero)?)
}
