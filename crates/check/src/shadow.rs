//! For each word of memory: which of its bytes have been written, its last write, and one read since.
//!
//! That is 33 bytes for every four, in pages that cost nothing until touched. Threads update it with no lock, so two
//! that race may lose a record, which can hide a finding in one place but not make one up.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use crate::order::CommandId;

/// Who made an access, and when.
#[derive(Clone, Copy, Debug, Default)]
pub struct Touch {
    pub command: CommandId,
    pub group: u32,
    /// How many barriers the item had passed, and warp barriers. Both wrap.
    pub epoch: u16,
    pub warp_epoch: u8,
    pub item: u16,
    pub place: u16,
    pub is_atomic: bool,
}

struct Record([AtomicU64; 2]);

impl Record {
    /// The access, if there was one to any of these bytes.
    #[inline]
    fn get(&self, bytes: u8) -> Option<Touch> {
        let what = self.0[1].load(Relaxed);
        (what as u8 & bytes != 0)
            .then(|| {
                let who = self.0[0].load(Relaxed);
                let (epoch, item, place) = ((what >> 16) as u16, (what >> 32) as u16, (what >> 48) as u16);
                Touch {
                    command: who as u32,
                    group: (who >> 32) as u32,
                    epoch,
                    warp_epoch: (what >> 8) as u8,
                    item,
                    place,
                    is_atomic: what & 16 != 0,
                }
            })
            .filter(|touch| touch.command != 0)
    }

    #[inline]
    fn set(&self, touch: &Touch, bytes: u8) {
        let low = u64::from(bytes) | u64::from(touch.is_atomic) << 4 | u64::from(touch.warp_epoch) << 8;
        self.0[0].store(u64::from(touch.command) | u64::from(touch.group) << 32, Relaxed);
        self.0[1].store(
            low | u64::from(touch.epoch) << 16 | u64::from(touch.item) << 32 | u64::from(touch.place) << 48,
            Relaxed,
        );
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

    pub fn clear(&mut self) {
        self.cells.iter_mut().for_each(|cell| (*cell.write.0[1].get_mut(), *cell.read.0[1].get_mut()) = (0, 0));
        self.written.iter_mut().for_each(|written| *written.get_mut() = 0);
    }

    /// Records an access. `is_before` says whether an earlier one is ordered before it.
    #[inline(always)]
    pub fn touch(
        &self,
        offset: usize,
        bytes: usize,
        touch: &Touch,
        writes: bool,
        mut is_before: impl FnMut(&Touch) -> bool,
    ) -> Outcome {
        let (mut outcome, end) = (Outcome::default(), offset + bytes);
        for word in offset / 4..end.div_ceil(4) {
            let (cell, start) = (&self.cells[word], word * 4);
            let mask = (0xf << offset.saturating_sub(start) & 0xf >> (start + 4).saturating_sub(end)) as u8;
            let written = self.written.get(word).map_or(0xf, |written| written.load(Relaxed));
            outcome.has_blank |= mask & !written != 0;
            outcome.has_written |= mask & written != 0;
            let mut clashes = |earlier: &Touch| {
                !(earlier.is_atomic && touch.is_atomic && earlier.command == touch.command || is_before(earlier))
            };
            let write = cell.write.get(mask).filter(&mut clashes);
            // A read that nothing orders with this one is kept: it can still clash with this item's own later write.
            let read = cell.read.get(mask).filter(&mut clashes);
            if let Some((earlier, wrote)) =
                write.map(|write| (write, true)).or(read.filter(|_| writes).map(|read| (read, false)))
            {
                outcome.clash.get_or_insert(Clash { offset: offset.max(start), earlier, wrote });
            }
            if writes {
                // Nor may an atomic hide the same item's plain write from the atomics of others.
                let is_own_plain = |it: Touch| {
                    !it.is_atomic
                        && (it.command, it.group, it.item, it.epoch)
                            == (touch.command, touch.group, touch.item, touch.epoch)
                };
                if !(touch.is_atomic && cell.write.get(mask).is_some_and(is_own_plain)) {
                    cell.write.set(touch, mask);
                }
                if mask & !written != 0 {
                    match mask {
                        0xf => self.written[word].store(mask, Relaxed),
                        _ => _ = self.written[word].fetch_or(mask, Relaxed),
                    }
                }
            } else if read.is_none() {
                cell.read.set(touch, mask);
            }
        }
        outcome
    }
}
