//! Host memory, laid out for kernels that walk through it.
//!
//! Large blocks sit on huge pages. There physical and virtual addresses share their low 21 bits, so arrays that all
//! started on a boundary would fight over the same cache sets: each block starts a little further in than the last.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::mm::{self, Advice, MapFlags, ProtFlags};

use super::{ALIGNMENT, Storage};
use crate::{Error, Result};

const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;
/// A GPU rounds its allocations up, so programs that write a little past the end go unnoticed there. Here they must not
/// reach the heap's own records.
const OVERRUN: usize = 256;
/// Shifts a start both within a page, for the first-level cache, and across pages, for the second.
const STAGGER: usize = PAGE + 5 * ALIGNMENT;

/// Fresh zeroed pages, which cost nothing until touched.
pub struct Mapping {
    address: usize,
    bytes: usize,
}

impl Mapping {
    pub fn new(bytes: usize) -> Result<Self> {
        let protection = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: an anonymous mapping at an address of the kernel's choice disturbs nothing.
        let address = unsafe { mm::mmap_anonymous(std::ptr::null_mut(), bytes, protection, MapFlags::PRIVATE) };
        Ok(Self { address: address.or(Err(Error::OutOfMemory { bytes }))? as usize, bytes })
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the mapping made in `new`, and its owner has finished with it.
        _ = unsafe { mm::munmap(self.address as *mut _, self.bytes) };
    }
}

struct Small(usize);

impl Storage for Small {
    fn address(&self) -> usize {
        self.0.next_multiple_of(ALIGNMENT)
    }
}

impl Drop for Small {
    fn drop(&mut self) {
        // SAFETY: the address came from `malloc`, and is freed only here.
        unsafe { libc::free(self.0 as *mut _) };
    }
}

struct Large {
    start: usize,
    _mapping: Mapping,
}

impl Storage for Large {
    fn address(&self) -> usize {
        self.start
    }
}

/// Uninitialised host memory, aligned to [`ALIGNMENT`].
pub fn allocate_host(bytes: usize) -> Result<Box<dyn Storage>> {
    static LARGE_BLOCKS: AtomicUsize = AtomicUsize::new(0);
    let no_room = || Error::OutOfMemory { bytes };
    if bytes < HUGE_PAGE / 2 {
        // Aligning by hand keeps to malloc's per-thread cache, which `posix_memalign` bypasses.
        // SAFETY: `malloc` has no preconditions.
        let address = unsafe { libc::malloc(bytes + ALIGNMENT + OVERRUN) } as usize;
        return if address == 0 { Err(no_room()) } else { Ok(Box::new(Small(address))) };
    }
    let stagger = LARGE_BLOCKS.fetch_add(1, Relaxed) % 16 * STAGGER;
    let mapping =
        Mapping::new(bytes.checked_add(stagger + 2 * HUGE_PAGE).ok_or_else(no_room)?).map_err(|_| no_room())?;
    let boundary = mapping.address.next_multiple_of(HUGE_PAGE);
    // A last huge page that would be under half full is left as small ones.
    let huge = (stagger + bytes + HUGE_PAGE / 2) / HUGE_PAGE * HUGE_PAGE;
    // SAFETY: the range lies in the mapping, and the advice changes no contents.
    _ = unsafe { mm::madvise(boundary as *mut _, huge, Advice::LinuxHugepage) };
    Ok(Box::new(Large { start: boundary + stagger, _mapping: mapping }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_and_large_ones_do_not_alias() {
        let blocks = [1, 1000, 4 << 20, 4 << 20].map(|bytes| allocate_host(bytes).unwrap());
        assert!(blocks.iter().all(|block| block.address() % ALIGNMENT == 0));
        assert_ne!(blocks[2].address() % PAGE, blocks[3].address() % PAGE);
    }

    #[test]
    fn a_small_overrun_reaches_no_other_block() {
        let mut blocks: Vec<_> = (0..200).map(|index| (allocate_host(16 * index).unwrap(), 16 * index)).collect();
        blocks.sort_by_key(|(block, _)| block.address());
        assert!(blocks.is_sorted_by(|(first, bytes), (next, _)| first.address() + bytes + OVERRUN <= next.address()));
    }

    #[test]
    fn absurd_sizes_are_errors() {
        for bytes in [1 << 60, usize::MAX] {
            assert_eq!(allocate_host(bytes).err(), Some(Error::OutOfMemory { bytes }));
        }
    }
}
