//! Gives fresh memory its pages when it is allocated, as a GPU does.
//!
//! Otherwise the first kernel to write it takes the faults. They outlast a simple kernel, and in a virtual machine whose host has
//! taken its free pages back, a hundredfold. Programs also reserve memory that they never use, so a process has an allowance.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::mm::{self, Advice};

use crate::tuning::{COMMITTED_BYTES, COMMITTED_PIECE_BYTES, MEMORY_OVER_COMMITTED};
use crate::{DeviceRef, threads};

/// Commits `pages`, which start at a huge page's boundary, if they fit in what is left of the allowance.
pub fn commit(pages: Range<usize>, device: DeviceRef) {
    static SPENT: AtomicUsize = AtomicUsize::new(0);
    let info = device.info();
    if spend(&SPENT, pages.len(), COMMITTED_BYTES.min(info.memory_bytes as usize / MEMORY_OVER_COMMITTED)) {
        populate(pages, info.compute_units as usize);
    }
}

fn spend(spent: &AtomicUsize, bytes: usize, allowance: usize) -> bool {
    spent.fetch_update(Relaxed, Relaxed, |spent| Some(spent + bytes).filter(|&total| total <= allowance)).is_ok()
}

fn populate(pages: Range<usize>, cores: usize) {
    let next = AtomicUsize::new(pages.start);
    let claim = || Some(next.fetch_add(COMMITTED_PIECE_BYTES, Relaxed)).filter(|start| pages.contains(start));
    let piece = |start: usize| {
        let bytes = COMMITTED_PIECE_BYTES.min(pages.end - start);
        // SAFETY: the advice changes no contents. If it fails, the pages come when they are touched.
        _ = unsafe { mm::madvise(start as *mut _, bytes, Advice::LinuxPopulateWrite) };
    };
    let count = cores.min(pages.len() / COMMITTED_PIECE_BYTES);
    threads::run_together("lanewise-pages", count, || std::iter::from_fn(claim).for_each(piece));
}

#[cfg(test)]
mod tests {
    use super::super::{PAGE_BYTES, allocate_host};
    use super::*;

    #[test]
    fn every_page_of_a_large_block_becomes_present() {
        let block = allocate_host(3 * COMMITTED_PIECE_BYTES + 5 * PAGE_BYTES).unwrap();
        let pages = block.fresh_pages().unwrap();
        let present = || {
            let mut flags = vec![0u8; pages.len().div_ceil(PAGE_BYTES)];
            // SAFETY: there is a byte for each page of the range.
            assert_eq!(unsafe { libc::mincore(pages.start as *mut _, pages.len(), flags.as_mut_ptr()) }, 0);
            flags.iter().filter(|&flag| flag & 1 == 1).count()
        };
        assert_eq!(present(), 0);
        populate(pages.clone(), 3);
        assert_eq!(present(), pages.len().div_ceil(PAGE_BYTES));
    }

    #[test]
    fn a_reserve_past_the_allowance_leaves_it_for_others() {
        let spent = AtomicUsize::new(0);
        assert_eq!([60, 1000, 30, 20, 10].map(|bytes| spend(&spent, bytes, 100)), [true, false, true, false, true]);
    }
}
