//! Host memory, laid out for kernels that walk through it.
//!
//! Large blocks sit on huge pages. There physical and virtual addresses share their low 21 bits, so arrays that all
//! started on a boundary would fight over the same cache sets: each block starts a little further in than the last.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::mm::{self, Advice, MapFlags, ProtFlags};

use super::{ALIGNMENT, PAGE_BYTES, Storage};
use crate::tuning::RECYCLED_BYTES;
use crate::{Error, Result, numa};

const HUGE_PAGE: usize = 2 << 20;
const LARGE_BYTES: usize = HUGE_PAGE / 2;
/// A GPU rounds its allocations up, so programs that write a little past the end go unnoticed there. Here they must not
/// reach the heap's own records.
const OVERRUN: usize = 256;
/// Shifts a start both within a page, for the first-level cache, and across pages, for the second.
const STAGGER: usize = PAGE_BYTES + 5 * ALIGNMENT;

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
    pages: Range<usize>,
    _mapping: Mapping,
}

impl Storage for Large {
    fn address(&self) -> usize {
        self.start
    }

    fn fresh_pages(&self) -> Option<Range<usize>> {
        Some(self.pages.clone())
    }
}

/// Uninitialised host memory, aligned to [`ALIGNMENT`].
pub fn allocate_host(bytes: usize) -> Result<Box<dyn Storage>> {
    static LARGE_BLOCKS: AtomicUsize = AtomicUsize::new(0);
    let no_room = || Error::OutOfMemory { bytes };
    if bytes < LARGE_BYTES {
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
    let pages = boundary..boundary + stagger + bytes;
    numa::place(numa::adopted(), pages.clone(), HUGE_PAGE);
    Ok(Box::new(Large { start: boundary + stagger, pages, _mapping: mapping }))
}

/// The large blocks that buffers have released, oldest first, with their sizes.
static RELEASED: Mutex<Vec<(usize, Box<dyn Storage>)>> = Mutex::new(Vec::new());

struct Recycled {
    bytes: usize,
    block: Option<Box<dyn Storage>>,
}

impl Storage for Recycled {
    fn address(&self) -> usize {
        self.block.as_ref().map_or(0, |block| block.address())
    }
}

impl Drop for Recycled {
    fn drop(&mut self) {
        let Ok(mut released) = RELEASED.try_lock() else { return };
        released.extend(self.block.take().map(|block| (self.bytes, block)));
        while released.iter().map(|(bytes, _)| bytes).sum::<usize>() > RECYCLED_BYTES {
            released.remove(0);
        }
    }
}

/// As [`allocate_host`], but perhaps a block of the same size that has just been released. Clearing fresh pages takes as
/// long as a simple kernel, and array libraries make a buffer for every result. Nothing waits for the list of such blocks.
pub fn recycle_host(bytes: usize) -> Result<Box<dyn Storage>> {
    if !(LARGE_BYTES..=RECYCLED_BYTES).contains(&bytes) {
        return allocate_host(bytes);
    }
    let reused = RELEASED.try_lock().ok().and_then(|mut released| {
        let newest = released.iter().rposition(|&(size, _)| size == bytes)?;
        Some(released.remove(newest).1)
    });
    Ok(Box::new(Recycled { bytes, block: Some(reused.map_or_else(|| allocate_host(bytes), Ok)?) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_and_large_ones_do_not_alias() {
        let blocks = [1, 1000, 4 << 20, 4 << 20].map(|bytes| allocate_host(bytes).unwrap());
        assert!(blocks.iter().all(|block| block.address() % ALIGNMENT == 0));
        assert_ne!(blocks[2].address() % PAGE_BYTES, blocks[3].address() % PAGE_BYTES);
    }

    #[test]
    fn a_small_overrun_reaches_no_other_block() {
        let mut blocks: Vec<_> = (0..200).map(|index| (allocate_host(16 * index).unwrap(), 16 * index)).collect();
        blocks.sort_by_key(|(block, _)| block.address());
        assert!(blocks.is_sorted_by(|(first, bytes), (next, _)| first.address() + bytes + OVERRUN <= next.address()));
    }

    #[test]
    fn a_released_block_serves_the_next_buffer_of_its_size_and_few_are_kept() {
        let bytes = LARGE_BYTES + 7;
        let first = recycle_host(bytes).unwrap().address();
        let [same, other] = [bytes; 2].map(|bytes| recycle_host(bytes).unwrap());
        assert!(same.address() == first && other.address() != first);
        (1..20).for_each(|part| drop(recycle_host(RECYCLED_BYTES / part)));
        assert!(RELEASED.lock().unwrap().iter().map(|(bytes, _)| bytes).sum::<usize>() <= RECYCLED_BYTES);
    }

    #[test]
    fn absurd_sizes_are_errors() {
        for bytes in [1 << 60, usize::MAX] {
            assert_eq!(allocate_host(bytes).err(), Some(Error::OutOfMemory { bytes }));
        }
    }
}
