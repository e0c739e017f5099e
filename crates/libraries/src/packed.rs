//! Large real products on one thread, by Goto's method: both operands are packed in the order in which they are used.
//!
//! The `gemm` crate is the faster while the operands fit the caches. Beyond that it waits on memory: it packs a cache line
//! from each column at a time, which no prefetcher follows, and it does not fetch the result ahead of its use.

use std::arch::x86_64::*;
use std::array::from_fn;

use crate::job::Pieces;
use crate::matrix::Matrix;
use crate::number::Number;
use crate::scratch::with_scratch;
use crate::tuning::{BLOCK_BYTES, MOST_TILE_EDGE, PACKED_FROM_BYTES, PACKED_FROM_EDGE, SLAB_BYTES};
use crate::vector::{Method, Product, STRIP, Vector, store_patch};

const LINE_BYTES: usize = 64;

pub fn pays<T>(a: Matrix<T>, b: Matrix<T>) -> bool {
    a.rows.min(b.columns) >= PACKED_FROM_EDGE && a.rows * a.columns * size_of::<T>() > PACKED_FROM_BYTES
}

pub struct Packed;

impl Method for Packed {
    fn product<V: Vector, const TALL: usize>() -> Product<V::Lane> {
        multiply::<V, TALL>
    }
}

#[inline(always)]
fn prefetch<const CACHE: i32, T>(place: *const T) {
    // SAFETY: a prefetch of any address is harmless.
    unsafe { _mm_prefetch::<CACHE>(place.cast()) }
}

fn multiply<V: Vector, const TALL: usize>(
    alpha: V::Lane,
    a: Matrix<V::Lane>,
    b: Matrix<V::Lane>,
    beta: V::Lane,
    c: Matrix<V::Lane>,
) {
    if c.is_row_major() {
        return multiply::<V, TALL>(alpha, b.transposed(), a.transposed(), beta, c.transposed());
    }
    let (size, height) = (size_of::<V::Lane>(), TALL * V::LANES);
    let slabs = Pieces::even(a.columns, SLAB_BYTES / size, 1);
    let blocks = Pieces::even(c.rows, BLOCK_BYTES / size / slabs.length, height);
    let panels = Pieces::even(c.columns, MOST_TILE_EDGE, STRIP);
    with_scratch((blocks.length + panels.length) * slabs.length, |space| {
        let (block, panel) = space.split_at_mut(blocks.length * slabs.length);
        for (columns, terms) in panels.all().flat_map(|columns| slabs.all().map(move |it| (columns.clone(), it))) {
            let (b, c) = (b.rows(terms.clone()).columns(columns.clone()), c.columns(columns));
            let beta = if terms.start == 0 { beta } else { num_traits::one() };
            V::enabled(
                #[inline(always)]
                || pack(b.transposed(), STRIP, panel),
            );
            for rows in blocks.all() {
                let (a, c) = (a.columns(terms.clone()).rows(rows.clone()), c.rows(rows));
                V::enabled(
                    #[inline(always)]
                    || pack(a, TALL * V::LANES, block),
                );
                V::enabled(
                    #[inline(always)]
                    || multiply_packed::<V, TALL>([alpha, beta], block, panel, terms.len(), c),
                );
            }
        }
    });
}

/// Copies `from` as column-major strips of `height` rows, and fills the last strip with zeros.
#[inline(always)]
fn pack<T: Number>(from: Matrix<T>, height: usize, to: &mut [T]) {
    /// How many columns ahead the source is fetched, and how many rows are read side by side.
    const AHEAD: isize = 4;
    const SIDE_BY_SIDE: usize = 8;
    let ((first, [down, across]), depth) = (from.raw(), from.columns);
    let (whole, to) = (from.rows / height, &mut to[..from.rows.next_multiple_of(height) * depth]);
    let source = |row: usize, column: usize| first.wrapping_offset(row as isize * down + column as isize * across);
    let base = to.as_mut_ptr();
    let target = |strip: usize, column: usize| base.wrapping_add((strip * depth + column) * height);
    if down == 1 {
        for column in 0..depth {
            for strip in 0..whole {
                let source = source(strip * height, column);
                for row in (0..height).step_by(LINE_BYTES / size_of::<T>()) {
                    prefetch::<_MM_HINT_T0, T>(source.wrapping_offset(AHEAD * across + row as isize));
                }
                // SAFETY: a whole strip's column is that many adjacent elements of `from`, and of `to`.
                unsafe { source.copy_to_nonoverlapping(target(strip, column), height) };
            }
        }
    } else {
        let together = height.min(SIDE_BY_SIDE);
        for top in (0..whole * height).step_by(together) {
            for column in 0..depth {
                let target = target(top / height, column).wrapping_add(top % height);
                // SAFETY: `together` divides `height`, so these are elements of one whole strip.
                (0..together).for_each(|row| unsafe { *target.add(row) = *source(top + row, column) });
            }
        }
    }
    let (rest, last) = (from.rows(whole * height..from.rows), &mut to[whole * height * depth..]);
    if rest.rows > 0 {
        last.fill(T::zero());
        Matrix::of(last, [height, depth]).rows(0..rest.rows).update(rest, |_, it| it);
    }
}

/// `c = alpha block panel + beta c`, a patch at a time.
#[inline(always)]
fn multiply_packed<V: Vector, const TALL: usize>(
    [alpha, beta]: [V::Lane; 2],
    block: &[V::Lane],
    panel: &[V::Lane],
    depth: usize,
    c: Matrix<V::Lane>,
) {
    let height = TALL * V::LANES;
    let (clears, (first, [down, across])) = (beta == num_traits::zero(), c.raw());
    // SAFETY: a vector is its lanes.
    let ([], block, _) = (unsafe { block.align_to::<[V; TALL]>() }) else { unreachable!("scratch is aligned") };
    let strips = panel.as_chunks::<STRIP>().0.chunks_exact(depth);
    for (left, strip) in (0..c.columns).step_by(STRIP).zip(strips) {
        let mut next_strip = strip.as_ptr_range().end.cast::<u8>();
        for (top, factors) in (0..c.rows).step_by(height).zip(block.chunks_exact(depth)) {
            let corner = first.wrapping_offset(top as isize * down + left as isize * across);
            let places: [_; STRIP] = from_fn(|column| corner.wrapping_offset(column as isize * across));
            for place in places {
                for row in (0..height).step_by(LINE_BYTES / size_of::<V::Lane>()).chain([height - 1]) {
                    prefetch::<_MM_HINT_T0, _>(place.wrapping_add(row));
                }
            }
            let sums = patch(factors, strip, &mut next_strip);
            if down == 1 && top + height <= c.rows && left + STRIP <= c.columns {
                // SAFETY: the patch is within `c`, whose columns are adjacent elements.
                unsafe { store_patch(&places, &sums, [alpha, beta]) };
            } else {
                let edge = c.rows(top..c.rows.min(top + height)).columns(left..c.columns.min(left + STRIP));
                let mut spilled = sums;
                // SAFETY: a vector is its lanes.
                let lanes = unsafe { spilled.align_to_mut::<V::Lane>() }.1;
                let sums = Matrix::of(lanes, [height, STRIP]).rows(0..edge.rows).columns(0..edge.columns);
                edge.update(sums, |old, sum| if clears { alpha * sum } else { alpha * sum + beta * old });
            }
        }
    }
}

/// The product of two packed strips. Meanwhile it fetches memory from `ahead` on, a little with each step.
#[inline(always)]
fn patch<V: Vector, const TALL: usize>(
    left: &[[V; TALL]],
    right: &[[V::Lane; STRIP]],
    ahead: &mut *const u8,
) -> [[V; TALL]; STRIP] {
    const UNROLL: usize = 4;
    #[inline(always)]
    fn add<V: Vector, const TALL: usize>(sums: &mut [[V; TALL]; STRIP], left: [V; TALL], right: &[V::Lane; STRIP]) {
        for column in 0..STRIP {
            for part in 0..TALL {
                sums[column][part] = left[part].mul_add(V::splat(right[column]), sums[column][part]);
            }
        }
    }
    let mut sums = [[V::splat(num_traits::zero()); TALL]; STRIP];
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<UNROLL>(), right.as_chunks::<UNROLL>());
    for (left, right) in left.iter().zip(right) {
        for step in 0..UNROLL {
            add(&mut sums, left[step], &right[step]);
        }
        prefetch::<_MM_HINT_T1, _>(*ahead);
        *ahead = ahead.wrapping_add(size_of::<V>() / 2);
    }
    for (left, right) in left_rest.iter().zip(right_rest) {
        add(&mut sums, *left, right);
    }
    sums
}
