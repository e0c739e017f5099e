//! Level 1: operations on vectors. A length under 1 means none.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::{Blas, Precision, View};
use crate::error::Result;
use crate::handle::lock;
use crate::job::{Job, Pieces};
use crate::matrix::Pointer;
use crate::mixed::Typed;
use crate::number::{C64, Element};
use crate::tuning::{DOT_RUN, STREAM_RATE, TASK_ELEMENTS};

pub(super) unsafe fn vector<T: Element>(at: Pointer<T>, n: isize, step: isize) -> Result<View<T>> {
    at.vector(n.max(0) as usize, step)
}

/// The operations on one vector take it to be empty unless its step is positive.
pub(super) unsafe fn forward<T: Element>(at: Pointer<T>, n: isize, step: isize) -> Result<View<T>> {
    vector(at, if step > 0 { n } else { 0 }, step)
}

/// Runs `task` over pieces of the vectors. With a step of zero, one element is written again and again, in order.
pub(super) fn each_piece<T: Element>(
    job: Job,
    x: View<T>,
    y: View<T>,
    task: impl Fn(View<T>, View<T>) + Send + Sync + 'static,
) -> Result {
    if [x, y].iter().any(|it| it.raw().1[0] == 0) {
        return job.run(1, x.rows as f64 / STREAM_RATE, move |_| task(x, y));
    }
    job.stream(x.rows, 1, move |piece| task(x.rows(piece.clone()), y.rows(piece)))
}

/// Gives `finish` the results of `part` over the pieces of `0..total`, in order.
fn reduce<P: Copy + Default + Send + 'static>(
    job: Job,
    total: usize,
    part: impl Fn(Range<usize>) -> P + Send + Sync + 'static,
    finish: impl Fn(&[P]) + Send + Sync + 'static,
) -> Result {
    let (pieces, nanos) = (Pieces { total, length: TASK_ELEMENTS }, total as f64 / STREAM_RATE);
    if pieces.count() <= 1 {
        job.run(1, nanos, move |_| finish(&[part(0..total)]))?;
    } else {
        let parts = Arc::new(Mutex::new(vec![P::default(); pieces.count()]));
        let gathered = parts.clone();
        job.run(pieces.count(), nanos, move |index| {
            let value = part(pieces.get(index));
            lock(&parts)[index] = value;
        })?;
        job.run(1, pieces.count() as f64, move |_| finish(&lock(&gathered)))?;
    }
    job.deliver()
}

/// The position, from 1, of the first element of the greatest magnitude, or of the least.
pub unsafe fn extreme<T: Precision, const IS_MAX: bool>(
    handle: Blas,
    n: isize,
    x: Pointer<T>,
    incx: isize,
    result: Pointer<i32>,
) -> Result {
    let mut job = handle.job();
    let (x, result) = (job.reads(forward(x, n, incx)?), job.writes(result.vector(1, 1)?));
    let better = |a: (f64, usize), b: (f64, usize)| if (IS_MAX && b.0 > a.0) || (!IS_MAX && b.0 < a.0) { b } else { a };
    let part = move |piece: Range<usize>| {
        piece.map(|at| (x.get(at, 0).magnitude(), at + 1)).reduce(better).unwrap_or_default()
    };
    reduce(job, x.rows, part, move |parts| result.set(0, 0, parts.iter().copied().fold(parts[0], better).1 as i32))
}

pub unsafe fn asum<T: Precision>(
    handle: Blas,
    n: isize,
    x: Pointer<T>,
    incx: isize,
    result: Pointer<T::Real>,
) -> Result {
    let mut job = handle.job();
    let (x, result) = (job.reads(forward(x, n, incx)?), job.writes(result.vector(1, 1)?));
    let part = move |piece: Range<usize>| x.rows(piece.clone()).sum(x.rows(piece), |it, _| it.magnitude());
    reduce(job, x.rows, part, move |parts| result.set(0, 0, parts.iter().sum::<f64>().cast()))
}

/// The Euclidean norm, even where the squares overflow or vanish.
pub(super) fn norm<T: Precision>(x: crate::matrix::Matrix<T>) -> f64 {
    let squares = x.sum(x, |it, _| it.widen().norm_sqr());
    match squares {
        1e-250..1e250 => squares.sqrt(),
        _ if squares.is_nan() => squares,
        _ => (0..x.rows)
            .map(|at| x.get(at, 0).widen())
            .filter(|it| it.l1_norm() > 0.0)
            .fold(0.0, |sum, it| sum.hypot(it.norm())),
    }
}

pub unsafe fn nrm2<T: Precision>(
    handle: Blas,
    n: isize,
    x: Pointer<T>,
    incx: isize,
    result: Pointer<T::Real>,
) -> Result {
    norm_in::<T, T, T::Real>(handle.job(), forward(x, n, incx)?, result)
}

pub(super) unsafe fn norm_in<T: Precision, E: Typed, R: Typed>(mut job: Job, x: View<E>, result: Pointer<R>) -> Result {
    let (x, result) = (E::mix(job.reads(x)), job.writes(result.vector(1, 1)?));
    let finish = move |parts: &[f64]| result.set(0, 0, parts.iter().copied().fold(0.0, f64::hypot).cast());
    reduce(job, x.shape()[0], move |piece| norm(x.block(piece, 0..1).as_type::<T>(&mut Vec::new())), finish)
}

pub(super) unsafe fn dot_in<T: Precision, E: Typed>(
    mut job: Job,
    x: View<E>,
    y: View<E>,
    result: Pointer<E>,
) -> Result {
    let (x, y, result) = (E::mix(job.reads(x)), E::mix(job.reads(y)), job.writes(result.vector(1, 1)?));
    let part = move |piece: Range<usize>| {
        let (mut x_space, mut y_space) = (Vec::new(), Vec::new());
        let (x, y) =
            (x.block(piece.clone(), 0..1).as_type::<T>(&mut x_space), y.block(piece, 0..1).as_type(&mut y_space));
        // Short runs keep the rounding error near that of a GPU's tree of sums.
        let runs = Pieces { total: x.rows, length: DOT_RUN };
        (0..runs.count()).map(|run| x.rows(runs.get(run)).sum(y.rows(runs.get(run)), |x, y| x * y).widen()).sum::<C64>()
    };
    reduce(job, x.shape()[0], part, move |parts| result.set(0, 0, parts.iter().sum::<C64>().cast()))
}

pub unsafe fn dot<T: Precision, const CONJUGATES: bool>(
    handle: Blas,
    n: isize,
    x: Pointer<T>,
    incx: isize,
    y: Pointer<T>,
    incy: isize,
    result: Pointer<T>,
) -> Result {
    dot_in::<T, T>(handle.job(), vector(x, n, incx)?.conjugated_if(CONJUGATES), vector(y, n, incy)?, result)
}

pub unsafe fn axpy<T: Precision>(
    handle: Blas,
    n: isize,
    alpha: Pointer<T>,
    x: Pointer<T>,
    incx: isize,
    y: Pointer<T>,
    incy: isize,
) -> Result {
    let mut job = handle.job();
    let (alpha, x, y) = (job.factor::<T, T>(alpha)?, job.reads(vector(x, n, incx)?), job.writes(vector(y, n, incy)?));
    each_piece(job, x, y, move |x, y| match alpha.get() {
        alpha if alpha.is_zero() => {}
        alpha => y.update(x, |y, x| y + alpha * x),
    })
}

pub unsafe fn copy<T: Precision>(
    handle: Blas,
    n: isize,
    x: Pointer<T>,
    incx: isize,
    y: Pointer<T>,
    incy: isize,
) -> Result {
    let mut job = handle.job();
    let (x, y) = (job.reads(vector(x, n, incx)?), job.writes(vector(y, n, incy)?));
    each_piece(job, x, y, |x, y| y.update(x, |_, x| x))
}

pub unsafe fn scal<T: Precision, S: Typed>(
    handle: Blas,
    n: isize,
    alpha: Pointer<S>,
    x: Pointer<T>,
    incx: isize,
) -> Result {
    let mut job = handle.job();
    let (alpha, x) = (job.factor(alpha)?, job.writes(forward(x, n, incx)?));
    each_piece(job, x, x, move |x, _| x.scale(alpha.get()))
}

/// Replaces each pair of elements by a function of it, which `make` gives when the work runs.
fn mix_pairs<T: Precision, F: Fn(T, T) -> (T, T)>(
    mut job: Job,
    x: View<T>,
    y: View<T>,
    make: impl Fn() -> F + Send + Sync + 'static,
) -> Result {
    let (x, y) = (job.writes(x), job.writes(y));
    each_piece(job, x, y, move |x, y| {
        let mix = make();
        for at in 0..x.rows {
            let (new_x, new_y) = mix(x.get(at, 0), y.get(at, 0));
            x.set(at, 0, new_x);
            y.set(at, 0, new_y);
        }
    })
}

pub unsafe fn swap<T: Precision>(
    handle: Blas,
    n: isize,
    x: Pointer<T>,
    incx: isize,
    y: Pointer<T>,
    incy: isize,
) -> Result {
    mix_pairs(handle.job(), vector(x, n, incx)?, vector(y, n, incy)?, || |x, y| (y, x))
}

pub unsafe fn rot<T: Precision, S: Typed>(
    handle: Blas,
    n: isize,
    x: Pointer<T>,
    incx: isize,
    y: Pointer<T>,
    incy: isize,
    c: Pointer<T::Real>,
    s: Pointer<S>,
) -> Result {
    let mut job = handle.job();
    let (c, s) = (job.factor::<_, T>(c)?, job.factor::<_, T>(s)?);
    mix_pairs(job, vector(x, n, incx)?, vector(y, n, incy)?, move || {
        let (c, s) = (c.get(), s.get());
        move |x, y| (c * x + s * y, c * y - s.conjugate() * x)
    })
}

/// `parameters` is a flag that says which entries of a matrix are implied, and then the matrix by columns.
pub unsafe fn rotm<T: Precision>(
    handle: Blas,
    n: isize,
    x: Pointer<T>,
    incx: isize,
    y: Pointer<T>,
    incy: isize,
    parameters: Pointer<T>,
) -> Result {
    let mut job = handle.job();
    let given = parameters.vector(5, 1)?;
    let given =
        (0..5).map(|at| job.factor::<T, T>(Pointer::at(given.rows(at..5).address()))).collect::<Result<Vec<_>>>()?;
    mix_pairs(job, vector(x, n, incx)?, vector(y, n, incy)?, move || {
        let ([flag, a, b, c, d], one) = (std::array::from_fn(|at| given[at].get()), T::one());
        let [a, b, c, d] = match flag.cast::<i32>() {
            -1 => [a, b, c, d],
            0 => [one, b, c, one],
            1 => [a, -one, one, d],
            _ => [one, T::zero(), T::zero(), one],
        };
        move |x, y| (a * x + c * y, b * x + d * y)
    })
}

/// Makes the rotation that takes (a, b) to (r, 0).
pub unsafe fn rotg<T: Precision>(
    handle: Blas,
    a: Pointer<T>,
    b: Pointer<T>,
    c: Pointer<T::Real>,
    s: Pointer<T>,
) -> Result {
    let mut job = handle.job();
    let (a, b, c, s) = (
        job.writes(a.vector(1, 1)?),
        job.writes(b.vector(1, 1)?),
        job.writes(c.vector(1, 1)?),
        job.writes(s.vector(1, 1)?),
    );
    job.run(1, 0.0, move |_| {
        let (x, y, is_real) = (a.get(0, 0).widen(), b.get(0, 0).widen(), T::TYPE == T::Real::TYPE);
        let (length, x_leads) = (x.norm().hypot(y.norm()), x.norm() > y.norm());
        let phase = |it: C64| it / it.norm();
        let (r, cosine, sine) = match () {
            () if length == 0.0 => (x, 1.0, y),
            () if is_real => {
                let r = phase(if x_leads { x } else { y }) * length;
                (r, x.re / r.re, y / r.re)
            }
            () if x.norm() == 0.0 => (length.into(), 0.0, y.conj() / length),
            () => (phase(x) * length, x.norm() / length, phase(x) * y.conj() / length),
        };
        a.set(0, 0, r.cast());
        c.set(0, 0, cosine.cast());
        s.set(0, 0, sine.cast());
        if is_real && length != 0.0 {
            // The one number from which both can be recovered.
            b.set(
                0,
                0,
                if x_leads {
                    sine.re
                } else if cosine == 0.0 {
                    1.0
                } else {
                    cosine.recip()
                }
                .cast(),
            );
        }
    })?;
    job.deliver()
}

/// The modified rotation that clears `y`, as the reference BLAS defines it.
pub unsafe fn rotmg<T: Precision>(
    handle: Blas,
    d1: Pointer<T>,
    d2: Pointer<T>,
    x: Pointer<T>,
    y: Pointer<T>,
    parameters: Pointer<T>,
) -> Result {
    /// The factor by which the scales are kept near 1.
    const STEP: f64 = 4096.0;
    let mut job = handle.job();
    let changed = [d1.vector(1, 1)?, d2.vector(1, 1)?, x.vector(1, 1)?].map(|place| job.writes(place));
    let (y, parameters) = (job.reads(y.vector(1, 1)?), job.writes(parameters.vector(5, 1)?));
    job.run(1, 0.0, move |_| {
        let ([d1, d2, x], y) = (changed.map(|place| place.get(0, 0).widen().re), y.get(0, 0).widen().re);
        let (p, q) = (d1 * x, d2 * y);
        let (mut flag, mut rows, mut scales, mut length) = match () {
            () if d1 >= 0.0 && q == 0.0 => return parameters.set(0, 0, (-2.0).cast()),
            () if d1 >= 0.0 && (p * x).abs() > (q * y).abs() => {
                let growth = 1.0 + q / p * y / x;
                (0.0, [[1.0, q / p], [-y / x, 1.0]], [d1 / growth, d2 / growth], x * growth)
            }
            () if d1 >= 0.0 && d2 >= 0.0 => {
                let growth = 1.0 + p / q * x / y;
                (1.0, [[p / q, 1.0], [-1.0, x / y]], [d2 / growth, d1 / growth], y * growth)
            }
            () => (-1.0, [[0.0; 2]; 2], [0.0; 2], 0.0),
        };
        for (index, (scale, row)) in scales.iter_mut().zip(&mut rows).enumerate() {
            while scale.is_normal() && scale.abs().max(scale.abs().recip()) >= STEP * STEP {
                let factor = if scale.abs() < 1.0 { STEP.recip() } else { STEP };
                (flag, *scale, *row) = (-1.0, *scale / (factor * factor), row.map(|entry| entry * factor));
                length *= if index == 0 { factor } else { 1.0 };
            }
        }
        changed.iter().zip([scales[0], scales[1], length]).for_each(|(place, value)| place.set(0, 0, value.cast()));
        let entries = [flag, rows[0][0], rows[1][0], rows[0][1], rows[1][1]];
        entries.into_iter().enumerate().for_each(|(at, value)| parameters.set(at, 0, value.cast()));
    })?;
    job.deliver()
}
