//! For each word of memory: which of its bytes have been written, its last write, and one read since.
//!
//! That is 33 bytes for every four, in pages that cost nothing until touched. Threads update it with no lock, so two
//! that race may lose a record, which can hide a finding in one place but not make one up.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use crate::touch::{Detail, Touch};

/// A [`Touch`], with a bit for each byte of the word that it touched.
struct Record([AtomicU64; 2]);

impl Record {
    /// The access, if there was one to any of these bytes.
    #[inline(always)]
    fn get(&self, bytes: u8) -> Option<Touch> {
        let touch = Touch { detail: Detail(self.0[1].load(Relaxed)), author: self.0[0].load(Relaxed) };
        (touch.detail.0 as u8 & bytes != 0 && touch.command() != 0).then_some(touch)
    }

    /// The same, unless it is ordered before `touch`, or both are atomics of one command.
    #[inline(always)]
    fn unordered(&self, bytes: u8, touch: Touch, is_before: &mut impl FnMut(Touch) -> bool) -> Option<Touch> {
        let earlier = self.get(bytes)?;
        let are_atomic = touch.is_atomic() && earlier.is_atomic() && earlier.command() == touch.command();
        (!(are_atomic || is_before(earlier))).then_some(earlier)
    }

    #[inline(always)]
    fn set(&self, touch: Touch, bytes: u8) {
        self.0[0].store(touch.author, Relaxed);
        self.0[1].store(touch.detail.0 | u64::from(bytes), Relaxed);
    }
}

struct Cell {
    write: Record,
    read: Record,
}

pub struct Shadow {
    cells: Box<[Cell]>,
    /// Empty if all was written from the start.
    written: Box<[AtomicU8]>,
}

/// An earlier access that nothing orders with this one.
pub struct Clash {
    pub offset: usize,
    pub earlier: Touch,
    pub wrote: bool,
}

#[derive(Default)]
pub struct Outcome {
    pub clash: Option<Clash>,
    /// Whether some of the bytes had never been written, and whether some had.
    pub has_blank: bool,
    pub has_written: bool,
}

/// # Safety
/// All zeros must be a valid `T`.
unsafe fn zeroed<T>(count: usize) -> Box<[T]> {
    // SAFETY: the caller's promise.
    unsafe { Box::new_zeroed_slice(count).assume_init() }
}

impl Shadow {
    pub fn new(bytes: usize, is_blank: bool) -> Self {
        let words = bytes.div_ceil(4);
        // SAFETY: both hold only atomic integers.
        unsafe { Self { cells: zeroed(words), written: zeroed(if is_blank { words } else { 0 }) } }
    }

    pub fn clear(&self) {
        self.cells.iter().flat_map(|cell| [&cell.write, &cell.read]).for_each(|record| record.0[1].store(0, Relaxed));
        self.written.iter().for_each(|written| written.store(0, Relaxed));
    }

    /// Records an access. `is_before` says whether an earlier one is ordered before it.
    pub fn touch(
        &self,
        offset: usize,
        bytes: usize,
        touch: Touch,
        writes: bool,
        mut is_before: impl FnMut(Touch) -> bool,
    ) -> Outcome {
        let (mut outcome, end) = (Outcome::default(), offset + bytes);
        for word in offset / 4..end.div_ceil(4) {
            let start = word * 4;
            let mask = (0xf << offset.saturating_sub(start) & 0xf >> (start + 4).saturating_sub(end)) as u8;
            let written = self.written(word);
            outcome.has_blank |= mask & !written != 0;
            outcome.has_written |= mask & written != 0;
            let [write, read] = self.unordered(word, mask, touch, &mut is_before);
            if let Some(earlier) = write.or(read.filter(|_| writes)) {
                outcome.clash.get_or_insert(Clash { offset: offset.max(start), earlier, wrote: write.is_some() });
            }
            self.record(word, mask, touch, writes, read.is_some());
        }
        outcome
    }

    /// As [`Self::touch`], for whole words, while there is nothing to report. Says whether it came to their end.
    #[inline(always)]
    pub fn touch_quietly(
        &self,
        words: Range<usize>,
        touch: Touch,
        writes: bool,
        mut is_before: impl FnMut(Touch) -> bool,
    ) -> bool {
        for word in words {
            let [write, read] = self.unordered(word, 0xf, touch, &mut is_before);
            if write.is_some() || if writes { read.is_some() } else { self.written(word) != 0xf } {
                return false;
            }
            self.record(word, 0xf, touch, writes, read.is_some());
        }
        true
    }

    #[inline(always)]
    fn written(&self, word: usize) -> u8 {
        self.written.get(word).map_or(0xf, |written| written.load(Relaxed))
    }

    /// The last write and read of these bytes, unless they are ordered before `touch`.
    #[inline(always)]
    fn unordered(
        &self,
        word: usize,
        mask: u8,
        touch: Touch,
        is_before: &mut impl FnMut(Touch) -> bool,
    ) -> [Option<Touch>; 2] {
        let cell = &self.cells[word];
        [cell.write.unordered(mask, touch, is_before), cell.read.unordered(mask, touch, is_before)]
    }

    /// A read that nothing orders with this one is kept: it can still clash with this item's own later write.
    #[inline(always)]
    fn record(&self, word: usize, mask: u8, touch: Touch, writes: bool, keeps_read: bool) {
        let cell = &self.cells[word];
        if !writes {
            if !keeps_read {
                cell.read.set(touch, mask);
            }
            return;
        }
        // Nor may an atomic hide the same item's plain write from the atomics of others.
        let is_own_plain = |earlier: Touch| !earlier.is_atomic() && earlier.is_in_same_stretch(touch);
        if !(touch.is_atomic() && cell.write.get(mask).is_some_and(is_own_plain)) {
            cell.write.set(touch, mask);
        }
        match self.written.get(word) {
            Some(written) if mask == 0xf => written.store(mask, Relaxed),
            Some(written) if mask & !written.load(Relaxed) != 0 => _ = written.fetch_or(mask, Relaxed),
            _ => {}
        }
    }
}
