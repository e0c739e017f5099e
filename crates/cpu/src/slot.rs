//! The right to run kernels on one CPU, with the stack and the arena that they use.
//!
//! Kernels never run on their thread's own stack, since a waiting thread's may be tiny. Both mappings are made on first
//! need, and cost little more than the pages that kernels touch.

use std::ops::Range;

use artifact::launch::{Entry, Launch, STACK_BYTES};
use runtime::arch::call_on_stack;
use runtime::memory::{Mapping, PAGE_BYTES};
use runtime::{Error, Result, numa};
use rustix::mm::{Advice, MprotectFlags, madvise, mprotect};

/// Wide enough that a frame full of private arrays cannot step over it.
const GUARD_BYTES: usize = 1 << 20;
const MIN_ARENA_BYTES: usize = 1 << 20;

pub struct Slot {
    pub index: usize,
    /// The slots of its NUMA node, or all.
    pub near: Range<usize>,
    pub tables: tally::Tables,
    stack: Option<Mapping>,
    arena: Option<Arena>,
}

struct Arena {
    mapping: Mapping,
    /// The most that a launch has asked for.
    used_bytes: usize,
}

impl Arena {
    /// A masked access takes hundreds of cycles if its idle lanes lie in a page that has never been written, and leaves
    /// that page as it was. Those of a tile's halo do, just outside local memory. So such pages are written here.
    #[cold]
    fn grown(old: Option<Self>, bytes: usize) -> Result<Self> {
        let Self { mapping, used_bytes } = match old.filter(|old| old.mapping.bytes() >= bytes + MIN_ARENA_BYTES) {
            Some(old) => old,
            None => Self {
                mapping: Mapping::new(bytes.next_multiple_of(MIN_ARENA_BYTES) + MIN_ARENA_BYTES)?,
                used_bytes: 0,
            },
        };
        // Local memory comes last. Most of a very large arena is private arrays, which may never be used in full.
        let start = used_bytes.max(bytes.saturating_sub(MIN_ARENA_BYTES)) / PAGE_BYTES * PAGE_BYTES;
        for offset in (start..bytes + PAGE_BYTES).step_by(PAGE_BYTES) {
            // SAFETY: the mapping is longer by many pages, and holds nothing between launches.
            unsafe { ((mapping.address() + offset) as *mut u8).write_volatile(0) };
        }
        Ok(Self { mapping, used_bytes: bytes })
    }
}

impl Slot {
    /// One of a pool that has so many, or one that stands in for them.
    pub fn new(index: usize, slots: usize, nodes: &[numa::Node]) -> Box<Self> {
        let near = numa::of_slot(nodes, index).map_or(0..usize::MAX, |node| node.slots.clone());
        Box::new(Self { index, near, tables: tally::Tables::for_thread(index, slots), stack: None, arena: None })
    }

    /// The stack, and the start of an arena of at least this size.
    #[inline]
    pub fn memory(&mut self, arena_bytes: u64) -> Result<(Range<usize>, usize)> {
        let stack = match &self.stack {
            Some(stack) => stack,
            None => self.stack.insert(guarded_stack()?),
        };
        let arena = match &self.arena {
            Some(arena) if arena.used_bytes as u64 >= arena_bytes => arena,
            _ => {
                let old = self.arena.take();
                self.arena.insert(Arena::grown(old, arena_bytes as usize)?)
            }
        };
        Ok((stack.address()..stack.address() + stack.bytes(), arena.mapping.address()))
    }

    /// Runs some groups of a launch.
    ///
    /// # Safety
    /// `entry` must be sound to call with `launch`, `groups` and an arena of `arena_bytes`.
    pub unsafe fn call(&mut self, entry: Entry, launch: &Launch, arena_bytes: u64, groups: Range<u64>) -> Result<()> {
        let (stack, arena) = self.memory(arena_bytes)?;
        // SAFETY: the caller's promise, and `&mut self` makes the stack and the arena this call's alone.
        unsafe { call_on_stack(launch, arena as *mut u8, groups.start, groups.end, entry, stack.end) };
        Ok(())
    }
}

fn guarded_stack() -> Result<Mapping> {
    let stack = Mapping::new(GUARD_BYTES + STACK_BYTES)?;
    // SAFETY: both ranges lie in the fresh mapping.
    unsafe {
        // Or the first touch could cost two megabytes.
        _ = madvise(stack.address() as *mut _, stack.bytes(), Advice::LinuxNoHugepage);
        mprotect(stack.address() as *mut _, GUARD_BYTES, MprotectFlags::empty())
            .map_err(|error| Error::system("guard a kernel's stack", error))?;
    }
    Ok(stack)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pages_around_local_memory_are_present_and_few_others() {
        let mut slot = Slot::new(0, 1, &[]);
        for bytes in [10_000, 70_000, 64 << 20] {
            let (_, arena) = slot.memory(bytes as u64).unwrap();
            let mut pages = vec![0u8; (bytes + PAGE_BYTES).div_ceil(PAGE_BYTES)];
            // SAFETY: there is a byte for each page of the range.
            assert_eq!(unsafe { libc::mincore(arena as *mut _, bytes + PAGE_BYTES, pages.as_mut_ptr()) }, 0);
            assert!(pages.iter().rev().take(100).all(|page| page & 1 == 1), "{bytes}");
            assert!(pages.iter().filter(|&page| page & 1 == 1).count() * PAGE_BYTES < 8 << 20, "{bytes}");
        }
    }
}
