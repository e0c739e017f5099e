//! The totals of updates of integers, one for each element of an array.
//!
//! A table starts short. Once enough updates have fallen beyond it to pay for a look at every element, it grows to hold them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use artifact::launch::ARENA_SLACK;
use artifact::tally::{LONGEST, MISSES_BEFORE, Misses, Op, Table};

/// A locked instruction takes as long as a look at so many elements, or longer.
const ELEMENTS_FOR_A_MISS: u32 = 16;
/// A table of more elements than this leaves a core's own caches. It gains only where bins are hit again, and takes four times the misses.
const CACHED_ELEMENTS: u32 = 1 << 18;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([u64; 8]);

/// The lines before a table's elements, which end with its misses; and those after them.
const MARGIN: usize = ARENA_SLACK as usize / size_of::<Line>() + 1;

/// Eight bytes of the operand that changes nothing.
fn neutral(op: Op, bytes: u8) -> u64 {
    let signs = if bytes == 4 { 1 << 63 | 1 << 31 } else { 1 << 63 };
    match op {
        Op::Add | Op::Or | Op::Xor | Op::UnsignedMax => 0,
        Op::And | Op::UnsignedMin => u64::MAX,
        Op::Max => signs,
        Op::Min => !signs,
    }
}

/// Applies the elements of a line that are not neutral to those at an address.
macro_rules! apply_line {
    ($name:ident, $unsigned:ty, $atomic:ty, $signed:ty) => {
        /// # Safety
        /// The kernel could have updated each such element itself.
        unsafe fn $name(op: Op, line: &Line, neutral: u64, address: usize) {
            let totals: &[$unsigned] = bytemuck::cast_slice(&line.0);
            let mut changed = totals.iter().rev().fold(0u32, |bits, &it| bits << 1 | u32::from(it != neutral as _));
            while changed != 0 {
                let index = changed.trailing_zeros() as usize;
                changed &= changed - 1;
                let (total, place) = (totals[index], (address + index * size_of::<$unsigned>()) as *mut $unsigned);
                // SAFETY: the caller's promise.
                let (plain, signed) = unsafe { (<$atomic>::from_ptr(place), <$signed>::from_ptr(place.cast())) };
                match op {
                    Op::Add => _ = plain.fetch_add(total, Relaxed),
                    Op::And => _ = plain.fetch_and(total, Relaxed),
                    Op::Or => _ = plain.fetch_or(total, Relaxed),
                    Op::Xor => _ = plain.fetch_xor(total, Relaxed),
                    Op::Min => _ = signed.fetch_min(total.cast_signed(), Relaxed),
                    Op::Max => _ = signed.fetch_max(total.cast_signed(), Relaxed),
                    Op::UnsignedMin => _ = plain.fetch_min(total, Relaxed),
                    Op::UnsignedMax => _ = plain.fetch_max(total, Relaxed),
                }
            }
        }
    };
}
apply_line!(apply_words, u32, AtomicU32, AtomicI32);
apply_line!(apply_longs, u64, AtomicU64, AtomicI64);

#[derive(Default)]
pub struct Totals {
    /// Elements between two margins. Those that are not in use are neutral.
    lines: Vec<Line>,
    neutral: u64,
    used_lines: usize,
}

impl Totals {
    pub fn misses(&mut self) -> &mut Misses {
        let line = bytemuck::bytes_of_mut(&mut self.lines[MARGIN - 1]);
        bytemuck::from_bytes_mut(&mut line[size_of::<Line>() - MISSES_BEFORE..])
    }

    pub fn open(&mut self, op: Op, bytes: u8) {
        if std::mem::replace(&mut self.neutral, neutral(op, bytes)) != self.neutral {
            self.lines.clear();
        }
        self.reach(0);
        *self.misses() = Misses::default();
    }

    fn reach(&mut self, lines: usize) {
        self.used_lines = self.used_lines.max(lines);
        if self.lines.len() < lines + 2 * MARGIN {
            self.lines.resize(lines + 2 * MARGIN, Line([self.neutral; 8]));
        }
    }

    /// With at least so many elements of this size. One that may be empty stays so.
    pub fn table(&mut self, shortest: u32, bytes: u8) -> Table {
        let in_a_line = size_of::<Line>() / usize::from(bytes);
        if shortest > 0 {
            let Misses { count, highest_index } = *self.misses();
            let enough = highest_index / ELEMENTS_FOR_A_MISS * if highest_index < CACHED_ELEMENTS { 1 } else { 4 };
            let pays = highest_index < LONGEST && count >= enough;
            let wanted = if pays { (highest_index + 1).next_power_of_two() as usize / in_a_line } else { 0 };
            if self.lines.try_reserve_exact((wanted + 2 * MARGIN).saturating_sub(self.lines.len())).is_ok() {
                self.reach(wanted);
            }
            self.reach(shortest as usize / in_a_line);
        }
        let elements = self.lines.as_mut_ptr().wrapping_add(MARGIN).cast();
        Table { elements, length: (self.used_lines * in_a_line) as u64 }
    }

    /// # Safety
    /// The kernel could have updated the array at this address itself, in the way that the table was opened for.
    pub unsafe fn apply(&mut self, op: Op, bytes: u8, array: usize, thread: usize) {
        let (count, neutral) = (std::mem::take(&mut self.used_lines), self.neutral);
        let apply_line = if bytes == 4 { apply_words } else { apply_longs };
        // Threads finish together, so each starts elsewhere.
        let first = usize::from((thread as u8).reverse_bits()) * count / 256;
        let lines = &mut self.lines[MARGIN..][..count];
        for part in [first..count, 0..first] {
            for (number, line) in part.clone().zip(&mut lines[part]) {
                if line.0.iter().fold(0, |bits, word| bits | word ^ neutral) != 0 {
                    // SAFETY: an element differs only if the kernel was to update its place in this array.
                    unsafe { apply_line(op, line, neutral, array + number * size_of::<Line>()) };
                    *line = Line([neutral; 8]);
                }
            }
        }
    }
}
