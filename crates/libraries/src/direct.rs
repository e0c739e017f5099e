//! Small real products, straight from their operands. Packing, or the `gemm` crate's scratch memory, would cost as much as
//! the smallest of them.

use std::array::from_fn;

use crate::matrix::Matrix;
use crate::number::Number;
use crate::tuning::DIRECT_BYTES;
use crate::vector::{Method, Product, STRIP, Vector, WIDEST_BYTES, store_patch};

/// Whether columns are whole vectors of adjacent elements, and all that `a` spans stays in the nearest caches.
pub fn suits<T: Number>(a: Matrix<T>, c: Matrix<T>) -> bool {
    let ([a_down, a_across], [c_down, _]) = (a.raw().1, c.raw().1);
    (a_down, c_down) == (1, 1)
        && (c.rows * size_of::<T>()).is_multiple_of(WIDEST_BYTES)
        && a_across.unsigned_abs().saturating_mul(a.columns) <= DIRECT_BYTES / size_of::<T>()
}

pub struct Direct;

impl Method for Direct {
    fn product<V: Vector, const TALL: usize>() -> Product<V::Lane> {
        multiply::<V, TALL>
    }
}

fn multiply<V: Vector, const TALL: usize>(
    alpha: V::Lane,
    a: Matrix<V::Lane>,
    b: Matrix<V::Lane>,
    beta: V::Lane,
    c: Matrix<V::Lane>,
) {
    assert!(suits(a, c));
    V::enabled(
        #[inline(always)]
        || {
            let mut done = strips::<V, TALL, STRIP>([alpha, beta], a, b, c, 0);
            done = strips::<V, TALL, 4>([alpha, beta], a, b, c, done);
            done = strips::<V, TALL, 2>([alpha, beta], a, b, c, done);
            strips::<V, TALL, 1>([alpha, beta], a, b, c, done);
        },
    );
}

/// Does as many strips of `WIDE` columns as there are from `left` on, and returns where they end.
#[inline(always)]
fn strips<V: Vector, const TALL: usize, const WIDE: usize>(
    factors: [V::Lane; 2],
    a: Matrix<V::Lane>,
    b: Matrix<V::Lane>,
    c: Matrix<V::Lane>,
    mut left: usize,
) -> usize {
    let tall_rows = c.rows - c.rows % (TALL * V::LANES);
    while left + WIDE <= c.columns {
        for top in (0..tall_rows).step_by(TALL * V::LANES) {
            patch::<V, TALL, WIDE>(factors, a, b, c, [top, left]);
        }
        for top in (tall_rows..c.rows).step_by(V::LANES) {
            patch::<V, 1, WIDE>(factors, a, b, c, [top, left]);
        }
        left += WIDE;
    }
    left
}

#[inline(always)]
fn patch<V: Vector, const TALL: usize, const WIDE: usize>(
    factors: [V::Lane; 2],
    a: Matrix<V::Lane>,
    b: Matrix<V::Lane>,
    c: Matrix<V::Lane>,
    [top, left]: [usize; 2],
) {
    let [(a_first, [_, a_across]), (b_first, [b_down, b_across]), (c_first, [_, c_across])] =
        [a, b, c].map(Matrix::raw);
    let columns = |first: *mut V::Lane, across: isize| -> [_; WIDE] {
        from_fn(|column| first.wrapping_offset((left + column) as isize * across))
    };
    let (rights, mut sums) = (columns(b_first, b_across), [[V::splat(num_traits::zero()); TALL]; WIDE]);
    for term in 0..a.columns as isize {
        // SAFETY: the patch is within `c`, so its rows are adjacent elements of each column of `a`.
        let lefts = unsafe { a_first.add(top).offset(term * a_across).cast::<[V; TALL]>().read_unaligned() };
        for column in 0..WIDE {
            // SAFETY: and its columns are columns of `b`.
            let right = V::splat(unsafe { *rights[column].offset(term * b_down) });
            for part in 0..TALL {
                sums[column][part] = lefts[part].mul_add(right, sums[column][part]);
            }
        }
    }
    // SAFETY: the patch is within `c`, whose columns are adjacent elements.
    unsafe { store_patch(&columns(c_first.wrapping_add(top), c_across), &sums, factors) };
}
