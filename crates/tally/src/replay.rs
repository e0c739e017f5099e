//! Adds a journal's terms to their elements, in order, with one exchange for all those in a slice of 16 bytes.
//!
//! The sums are made on a copy. An exchange that finds its slice as it was copied has the effect of all those additions, each
//! atomic, with none of another thread's between. The terms for a slice that has changed are added one by one.

use std::marker::PhantomData;
use std::ops::{Add, Range};

use bytemuck::Pod;
use portable_atomic::Ordering::Relaxed;
use portable_atomic::{AtomicF32, AtomicF64, AtomicU128};

use crate::claim::Claim;

pub const SLICE_BYTES: usize = size_of::<u128>();
/// The longest copy: 4 MiB.
const MOST_SLICES: usize = 1 << 18;
/// An exchange for each slice gains too little over one for each term, unless there are so many of those to each.
const TERMS_FOR_A_SLICE: usize = 3;
/// Fewer are not worth taking a turn.
const FEWEST_TERMS: usize = 16;
/// So many terms in a row for one element are added in a register.
const RUN: usize = 8;
/// The slices of the smallest page, and how many terms lie between two that are looked at to learn which pages have some.
const PAGE_SLICES: usize = 4096 / SLICE_BYTES;
const SAMPLING_STEP: usize = 29;

pub trait Real: Pod + Add<Output = Self> {
    /// # Safety
    /// The place must be valid for atomic access.
    unsafe fn add_atomically(self, place: *mut Self);
}

impl Real for f32 {
    unsafe fn add_atomically(self, place: *mut Self) {
        // SAFETY: the caller's promise, and the two types have one layout.
        unsafe { &*place.cast::<AtomicF32>() }.fetch_add(self, Relaxed);
    }
}

impl Real for f64 {
    unsafe fn add_atomically(self, place: *mut Self) {
        // SAFETY: as above.
        unsafe { &*place.cast::<AtomicF64>() }.fetch_add(self, Relaxed);
    }
}

/// From the least of some indices, none of which is negative, to past the greatest.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn span(indices: &[i32]) -> Range<usize> {
    let (mut least, mut most) = (i32::MAX, 0);
    for &index in indices {
        (least, most) = (least.min(index), most.max(index));
    }
    least as usize..most as usize + 1
}

/// The whole slices that hold a span of an array.
#[derive(Clone, Copy)]
struct Window<T> {
    start: *mut u128,
    slices: usize,
    /// The index of the element at its start, which may be a little before the array's.
    first_index: isize,
    element: PhantomData<T>,
}

impl<T> Window<T> {
    const IN_A_SLICE: usize = SLICE_BYTES / size_of::<T>();

    fn of(array: *mut T, span: Range<usize>) -> Self {
        let skew = array.wrapping_add(span.start) as usize % SLICE_BYTES / size_of::<T>();
        let (first_index, slices) =
            (span.start as isize - skew as isize, (skew + span.len()).div_ceil(Self::IN_A_SLICE));
        Self { start: array.wrapping_offset(first_index).cast(), slices, first_index, element: PhantomData }
    }

    fn element(self, index: i32) -> usize {
        (index as isize - self.first_index) as usize
    }

    fn slice(self, index: i32) -> usize {
        self.element(index) / Self::IN_A_SLICE
    }

    fn page(self, slice: usize) -> usize {
        (self.start as usize / SLICE_BYTES % PAGE_SLICES + slice) / PAGE_SLICES
    }
}

#[derive(Default)]
pub struct Replay {
    /// For each slice of the window, whether it may have terms that memory lacks.
    is_due: Vec<bool>,
    /// What those slices held, and their sums.
    before: Vec<u128>,
    after: Vec<u128>,
}

impl Replay {
    pub fn pays(terms: usize, slices: usize) -> bool {
        terms >= TERMS_FOR_A_SLICE * slices
    }

    /// Returns whether the terms were dense enough to share exchanges.
    ///
    /// # Safety
    /// The elements at these indices must be valid for atomic access.
    pub unsafe fn add<T: Real>(&mut self, array: *mut T, indices: &[i32], terms: &[T]) -> bool {
        let window = Window::of(array, span(indices));
        let may_pay = indices.len() >= FEWEST_TERMS && window.slices <= MOST_SLICES.min(8 * indices.len());
        let is_shared =
            may_pay && AtomicU128::is_lock_free() && self.reach(window.slices) && self.find_due(window, indices);
        // SAFETY: a slice that is due lies in the same page as one of the elements, and the rest of it keeps its value.
        if is_shared && unsafe { self.exchange(window, indices, terms) } {
            return true;
        }
        for (&index, term) in indices.iter().zip(terms).filter(|it| !is_shared || self.is_due[window.slice(*it.0)]) {
            // SAFETY: the caller's promise.
            unsafe { term.add_atomically(array.add(index as usize)) };
        }
        is_shared
    }

    /// Whether there is memory for so many slices.
    fn reach(&mut self, slices: usize) -> bool {
        let more = slices.saturating_sub(self.is_due.len());
        let has_room =
            self.before.try_reserve(more).and(self.after.try_reserve(more)).and(self.is_due.try_reserve(more));
        if more > 0 && has_room.is_ok() {
            self.before.resize(slices, 0);
            self.after.resize(slices, 0);
            self.is_due.resize(slices, false);
        }
        has_room.is_ok()
    }

    /// Returns whether they are few enough. A page with no terms may not be mapped.
    fn find_due<T: Copy>(&mut self, window: Window<T>, indices: &[i32]) -> bool {
        let is_due = &mut self.is_due[..window.slices];
        if Self::pays(indices.len(), window.slices) {
            let mut has_terms = [false; MOST_SLICES / PAGE_SLICES + 1];
            indices.iter().step_by(SAMPLING_STEP).for_each(|&index| has_terms[window.page(window.slice(index))] = true);
            // The first and the last have.
            if (1..window.page(window.slices - 1)).all(|page| has_terms[page]) {
                is_due.fill(true);
                return true;
            }
        }
        is_due.fill(false);
        indices.iter().for_each(|&index| is_due[window.slice(index)] = true);
        Self::pays(indices.len(), is_due.iter().filter(|&&it| it).count())
    }

    /// Returns whether none is due any more.
    ///
    /// # Safety
    /// The slices that are due must be valid for atomic access.
    unsafe fn exchange<T: Real>(&mut self, window: Window<T>, indices: &[i32], terms: &[T]) -> bool {
        let Window { start, slices, .. } = window;
        let (is_due, before, after) =
            (&mut self.is_due[..slices], &mut self.before[..slices], &mut self.after[..slices]);
        // SAFETY: the caller's promise.
        let memory = |slice: usize| unsafe { AtomicU128::from_ptr(start.add(slice)) };
        let _claim = Claim::new(start as usize..start as usize + slices * SLICE_BYTES);
        for slice in (0..slices).filter(|&slice| is_due[slice]) {
            before[slice] = memory(slice).load(Relaxed);
            after[slice] = before[slice];
        }
        add_in_order(bytemuck::cast_slice_mut(after), window, indices, terms);
        for (slice, is_due) in is_due.iter_mut().enumerate().filter(|it| *it.1) {
            let (old, new) = (before[slice], after[slice]);
            *is_due = old != new && memory(slice).compare_exchange(old, new, Relaxed, Relaxed).is_err();
        }
        !is_due.contains(&true)
    }
}

fn add_in_order<T: Real>(sums: &mut [T], window: Window<T>, indices: &[i32], terms: &[T]) {
    let add_each = |sums: &mut [T], indices: &[i32], terms: &[T]| {
        for (&index, &term) in indices.iter().zip(terms) {
            let sum = &mut sums[window.element(index)];
            *sum = *sum + term;
        }
    };
    let add_run = |sum: T, terms: &[T; RUN]| terms.iter().fold(sum, |sum, &term| sum + term);
    let (runs, rest) = indices.as_chunks::<RUN>();
    let mut runs = runs.iter().zip(terms.as_chunks::<RUN>().0).peekable();
    while let Some((indices, terms)) = runs.next() {
        if indices[0] != indices[RUN - 1] || *indices != [indices[0]; RUN] {
            add_each(sums, indices, terms);
            continue;
        }
        let place = &mut sums[window.element(indices[0])];
        let mut sum = add_run(*place, terms);
        while let Some((_, terms)) = runs.next_if(|next| next.0 == indices) {
            sum = add_run(sum, terms);
        }
        *place = sum;
    }
    add_each(sums, rest, &terms[indices.len() - rest.len()..]);
}
