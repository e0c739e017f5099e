//! Copies and fills of boxes in memory that the GPU can reach: its own, another GPU's, pinned and managed.

use runtime::memory::Storage;
use runtime::{AllocationKind, Extent, Place, Result};

use crate::context::Current;
use crate::driver::{Copy2d, Handle, POINTER_MEMORY_TYPE, Side};
use crate::memory::Block;

/// The largest pitch that the driver's calls on rows take.
const MAX_PITCH: usize = i32::MAX as usize;

/// Where a box of bytes lies.
#[derive(Clone, Copy)]
pub struct Rows {
    pub address: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Rows {
    pub fn of(place: &Place) -> Self {
        Self { address: place.address(), row_pitch: place.row_pitch, slice_pitch: place.slice_pitch }
    }

    pub fn dense(address: usize, extent: Extent) -> Self {
        Self { address, row_pitch: extent.row_bytes, slice_pitch: extent.row_bytes * extent.rows }
    }

    /// The box that starts so many bytes, rows and slices in.
    pub fn at(self, [x, y, z]: [usize; 3]) -> Self {
        Self { address: self.address + x + y * self.row_pitch + z * self.slice_pitch, ..self }
    }

    /// The start of each row.
    pub fn starts(self, extent: Extent) -> impl Iterator<Item = usize> {
        (0..extent.slices).flat_map(move |z| (0..extent.rows).map(move |y| self.at([0, y, z]).address))
    }
}

/// The same box, as one row if it is dense in every place.
pub fn simplest(extent: Extent, places: &[&Place]) -> Extent {
    if places.iter().all(|place| place.is_dense(extent)) { Extent::linear(extent.bytes()) } else { extent }
}

/// Whether some of the box is ordinary host memory. The driver is asked, since it knows other CUDA code's memory too.
pub fn is_pageable(current: &Current, place: &Place, extent: Extent) -> bool {
    [place.address(), place.address() + place.span(extent) - 1].into_iter().any(|address| {
        let mut memory_type = 0;
        // SAFETY: this attribute is a `u32`. The address is only looked up.
        _ = unsafe { (current.pointer_attribute)(1, &POINTER_MEMORY_TYPE, &(&raw mut memory_type), address) };
        memory_type == 0
    })
}

/// Copies and fills in one stream's order.
///
/// # Safety
/// For each method: the GPU must be able to reach the boxes, which must be the caller's until the stream has passed.
pub struct Transfers<'a> {
    pub current: &'a Current,
    pub stream: Handle,
}

impl Transfers<'_> {
    /// The boxes must not overlap.
    pub unsafe fn copy(&self, to: Rows, from: Rows, extent: Extent) -> Result<()> {
        let (Self { current, stream }, Extent { row_bytes, rows, slices }) = (self, extent);
        if rows == 1 || [to, from].iter().any(|side| !(row_bytes..=MAX_PITCH).contains(&side.row_pitch)) {
            // SAFETY: the caller's promise.
            let row =
                |(to, from)| current.check(unsafe { (current.copy)(to, from, row_bytes, *stream) }, "copy memory");
            return to.starts(extent).zip(from.starts(extent)).try_for_each(row);
        }
        // Slices that follow each other at the rows' own pitch are just more rows.
        let is_flat = [to, from].iter().all(|side| side.slice_pitch == rows * side.row_pitch);
        let (rows, slices) = if is_flat { (rows * slices, 1) } else { (rows, slices) };
        (0..slices).try_for_each(|z| {
            let [to, from] = [to, from].map(|side| Side::new(side.at([0, 0, z]).address, side.row_pitch));
            // SAFETY: the caller's promise.
            current.check(unsafe { (current.copy_2d)(&Copy2d { from, to, row_bytes, rows }, *stream) }, "copy memory")
        })
    }

    /// As [`Transfers::copy`], but a single row may overlap itself. What it needs meanwhile goes in `held`.
    pub unsafe fn shift(&self, to: Rows, from: Rows, extent: Extent, held: &mut Option<Block>) -> Result<()> {
        let overlaps = extent.bytes() == extent.row_bytes && to.address.abs_diff(from.address) < extent.row_bytes;
        // SAFETY: the caller's promise, and the block between is held.
        unsafe {
            if !overlaps {
                return self.copy(to, from, extent);
            }
            let block = held.insert(Block::new(self.current.context, extent.row_bytes, AllocationKind::Device)?);
            let between = Rows::dense(block.address(), extent);
            self.copy(between, from, extent).and_then(|()| self.copy(to, between, extent))
        }
    }

    /// What it needs meanwhile goes in `held`.
    pub unsafe fn fill(&self, to: Rows, extent: Extent, pattern: &[u8], held: &mut Option<Block>) -> Result<()> {
        let repeats = |&period: &usize| {
            pattern.len().is_multiple_of(period) && pattern[period..] == pattern[..pattern.len() - period]
        };
        let is_aligned = |&period: &usize| (to.address | to.row_pitch | to.slice_pitch).is_multiple_of(period);
        let period = [1, 2, 4].into_iter().find(repeats).filter(is_aligned);
        if let Some(period) =
            period.filter(|_| extent.rows == 1 || (extent.row_bytes..=MAX_PITCH).contains(&to.row_pitch))
        {
            // SAFETY: the caller's promise.
            return (0..extent.slices)
                .try_for_each(|z| unsafe { self.set(to.at([0, 0, z]), extent, &pattern[..period]) });
        }
        // Any other pattern is written once, and then doubled along each dimension in turn.
        let seed = held.insert(Block::pinned(self.current, pattern.len())?).address();
        let (mut done, whole) = ([pattern.len(), 1, 1], [extent.row_bytes, extent.rows, extent.slices]);
        let box_of = |[row_bytes, rows, slices]: [usize; 3]| Extent { row_bytes, rows, slices };
        // SAFETY: the seed is held and as long as the pattern. Each copy is from a part of the box to the next part.
        unsafe {
            pattern.as_ptr().copy_to_nonoverlapping(seed as *mut u8, pattern.len());
            self.copy(to, Rows::dense(seed, box_of(done)), box_of(done))?;
            for d in 0..3 {
                while done[d] < whole[d] {
                    let (mut corner, mut size) = ([0; 3], done);
                    (corner[d], size[d]) = (done[d], done[d].min(whole[d] - done[d]));
                    self.copy(to.at(corner), to, box_of(size))?;
                    done[d] += size[d];
                }
            }
        }
        Ok(())
    }

    /// Fills one slice with an aligned element of one, two or four bytes.
    unsafe fn set(&self, Rows { address, row_pitch, .. }: Rows, extent: Extent, element: &[u8]) -> Result<()> {
        let (&Self { current, stream }, count, rows) = (self, extent.row_bytes / element.len(), extent.rows);
        let value = element.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        // SAFETY: the caller's promise.
        let status = unsafe {
            match (element.len(), rows) {
                (1, 1) => (current.fill_row_8)(address, value as u8, count, stream),
                (2, 1) => (current.fill_row_16)(address, value as u16, count, stream),
                (_, 1) => (current.fill_row_32)(address, value, count, stream),
                (1, _) => (current.fill_8)(address, row_pitch, value as u8, count, rows, stream),
                (2, _) => (current.fill_16)(address, row_pitch, value as u16, count, rows, stream),
                (_, _) => (current.fill_32)(address, row_pitch, value, count, rows, stream),
            }
        };
        current.check(status, "fill memory")
    }
}
