//! Copies and fills, cut into pieces so that every slot can take part and urgent work can get in between.

use std::ops::Range;

use runtime::arch::copy_past_caches;
use runtime::{Command, Extent, Place};

use crate::machine;
use crate::tuning::{BYTES_PER_NANO, PIECE_BYTES, ROW_NANOS, STREAMING_BYTES};

enum Source<'a> {
    Place(&'a Place),
    Pattern(&'a [u8]),
}

pub struct Transfer<'a> {
    from: Source<'a>,
    to: &'a Place,
    extent: Extent,
    piece_bytes: usize,
}

fn outgrows_cache(bytes: usize) -> bool {
    let [least, most] = STREAMING_BYTES;
    bytes >= least && bytes >= most.min(machine::cache_bytes() as usize)
}

impl<'a> Transfer<'a> {
    pub fn of(command: &'a Command) -> Option<Self> {
        let (from, to, mut extent) = match command {
            Command::Copy { from, to, extent } => (Source::Place(from), to, *extent),
            Command::Fill { to, extent, pattern } => (Source::Pattern(pattern), to, *extent),
            _ => return None,
        };
        if to.is_dense(extent) && !matches!(from, Source::Place(from) if !from.is_dense(extent)) {
            extent = Extent::linear(extent.bytes());
        }
        let piece_bytes = match from {
            Source::Place(from) if from.address().abs_diff(to.address()) < extent.row_bytes => extent.row_bytes,
            Source::Place(_) => PIECE_BYTES,
            Source::Pattern(pattern) => PIECE_BYTES.next_multiple_of(pattern.len()),
        };
        (extent.bytes() > 0).then_some(Self { from, to, extent, piece_bytes })
    }

    fn pieces_per_row(&self) -> usize {
        self.extent.row_bytes.div_ceil(self.piece_bytes)
    }

    pub fn pieces(&self) -> u64 {
        (self.pieces_per_row() * self.extent.rows * self.extent.slices) as u64
    }

    pub fn expected_nanos(&self) -> f32 {
        self.extent.bytes() as f32 / BYTES_PER_NANO + self.pieces() as f32 * ROW_NANOS
    }

    pub fn run(&self, pieces: Range<u64>) {
        let (per_row, mut next, end) = (self.pieces_per_row(), pieces.start as usize, pieces.end as usize);
        let is_streaming = outgrows_cache(self.extent.bytes());
        while next < end {
            let (row, piece) = (next / per_row, next % per_row);
            let count = (per_row - piece).min(end - next);
            let start = piece * self.piece_bytes;
            let bytes = (count * self.piece_bytes).min(self.extent.row_bytes - start);
            let (y, z) = (row % self.extent.rows, row / self.extent.rows);
            let locate =
                |place: &Place| (place.address() + z * place.slice_pitch + y * place.row_pitch + start) as *mut u8;
            let to = locate(self.to);
            // SAFETY: the runtime checked that the extent lies in each place, or the enqueuer vouched for it, and each
            // piece is run once.
            unsafe {
                match self.from {
                    Source::Pattern(pattern) => fill(to, bytes, pattern),
                    Source::Place(from) => match locate(from) {
                        from if from == to => {}
                        from if is_streaming && from.addr().abs_diff(to.addr()) >= bytes => {
                            copy_past_caches(from, to, bytes)
                        }
                        from => from.copy_to(to, bytes),
                    },
                }
            }
            next += count;
        }
    }
}

/// # Safety
/// `to` must be writable for `bytes`, which is a non-zero multiple of the pattern's length.
unsafe fn fill(to: *mut u8, bytes: usize, pattern: &[u8]) {
    /// What is filled so far is doubled up to this size, and from there repeated out of the first-level cache.
    const BLOCK_BYTES: usize = 8 << 10;
    // SAFETY: every write lies in the first `bytes`, and every read in what has been written.
    unsafe {
        if pattern.iter().all(|&byte| byte == pattern[0]) {
            return to.write_bytes(pattern[0], bytes);
        }
        pattern.as_ptr().copy_to_nonoverlapping(to, pattern.len());
        let (mut filled, mut block) = (pattern.len(), pattern.len());
        while filled < bytes {
            let step = block.min(bytes - filled);
            to.copy_to_nonoverlapping(to.add(filled), step);
            filled += step;
            if block < BLOCK_BYTES {
                block = filled;
            }
        }
    }
}
