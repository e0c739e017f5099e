//! Where a box of bytes lies in linear memory.

use opencl_sys::*;
use runtime::{Error, Extent, Memory, Place};

use crate::error::{ClResult, ensure, error};
use crate::ffi::In;

#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub offset: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

pub fn triple(pointer: In<usize>) -> ClResult<[usize; 3]> {
    pointer.cast().read().ok_or_else(|| error(CL_INVALID_VALUE, "an origin or a region is null"))
}

impl Rect {
    pub fn extent(region: In<usize>) -> ClResult<Extent> {
        let [row_bytes, rows, slices] = triple(region)?;
        let extent = Extent { row_bytes, rows, slices };
        ensure(extent.bytes() > 0, CL_INVALID_VALUE, "the region is empty")?;
        Ok(extent)
    }

    pub fn linear(offset: usize, bytes: usize) -> Self {
        Self { offset, row_pitch: bytes, slice_pitch: bytes }
    }

    pub fn new(origin: In<usize>, pitches: [usize; 2], extent: Extent) -> ClResult<Self> {
        Self::at(triple(origin)?, pitches, extent)
    }

    /// A pitch of 0 means no gaps. An offset that overflows comes out too large for any buffer.
    pub fn at([x, y, z]: [usize; 3], [row_pitch, slice_pitch]: [usize; 2], extent: Extent) -> ClResult<Self> {
        let row_pitch = if row_pitch == 0 { extent.row_bytes } else { row_pitch };
        let plane = row_pitch.saturating_mul(extent.rows);
        let slice_pitch = if slice_pitch == 0 { plane } else { slice_pitch };
        ensure(
            row_pitch >= extent.row_bytes && slice_pitch >= plane,
            CL_INVALID_VALUE,
            "a pitch is less than the region",
        )?;
        let offset = z.saturating_mul(slice_pitch).saturating_add(y.saturating_mul(row_pitch)).saturating_add(x);
        Ok(Self { offset, row_pitch, slice_pitch })
    }

    pub fn place(self, memory: Memory) -> Place {
        Place::pitched(memory, self.row_pitch, self.slice_pitch)
    }

    pub fn span(self, extent: Extent) -> usize {
        self.place(Memory::host(std::ptr::null())).span(extent)
    }

    pub fn check_fits(self, extent: Extent, size: usize) -> ClResult {
        let (offset, bytes) = (self.offset, self.span(extent));
        if offset.saturating_add(bytes) <= size {
            Ok(())
        } else {
            Err(Error::OutOfRange { offset, bytes, size }.into())
        }
    }

    /// The same box, measured from `bytes` earlier.
    pub fn after(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    /// Whether two boxes that fit in one buffer share a byte. The rows of each ascend, so the two are merged.
    pub fn overlaps(self, other: Self, extent: Extent) -> bool {
        if self.offset >= other.offset + other.span(extent) || other.offset >= self.offset + self.span(extent) {
            return false;
        }
        let start = |rect: Self, row: usize| {
            rect.offset + row / extent.rows * rect.slice_pitch + row % extent.rows * rect.row_pitch
        };
        let (mut own_row, mut other_row) = (0, 0);
        while own_row.max(other_row) < extent.rows * extent.slices {
            let (own, theirs) = (start(self, own_row), start(other, other_row));
            if own.abs_diff(theirs) < extent.row_bytes {
                return true;
            }
            *(if own < theirs { &mut own_row } else { &mut other_row }) += 1;
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_overlap_exactly_when_they_share_a_byte() {
        let extent = Extent { row_bytes: 3, rows: 2, slices: 2 };
        let bytes = |rect: Rect| {
            (0..12).map(move |i| rect.offset + i / 6 * rect.slice_pitch + i / 3 % 2 * rect.row_pitch + i % 3)
        };
        let fixed = Rect { offset: 40, row_pitch: 8, slice_pitch: 24 };
        for (row_pitch, slice_pitch) in [(3, 6), (8, 24), (8, 16), (5, 30)] {
            for offset in 0..90 {
                let moved = Rect { offset, row_pitch, slice_pitch };
                let shares = bytes(fixed).any(|byte| bytes(moved).any(|other| other == byte));
                assert_eq!(fixed.overlaps(moved, extent), shares, "{moved:?}");
            }
        }
    }
}
