//! The right to run kernels on one CPU, with the stack and the arena that they use.
//!
//! Kernels never run on their thread's own stack, since a waiting thread's may be tiny. Both mappings are made on first
//! need and cost only the pages that kernels touch.

use std::ops::Range;

use artifact::launch::{Entry, Launch, STACK_BYTES};
use runtime::arch::call_on_stack;
use runtime::memory::Mapping;
use runtime::{Error, Result, numa};
use rustix::mm::{Advice, MprotectFlags, madvise, mprotect};

/// Wide enough that a frame full of private arrays cannot step over it.
const GUARD_BYTES: usize = 1 << 20;
const MIN_ARENA_BYTES: usize = 1 << 20;

pub struct Slot {
    pub index: usize,
    /// The slots of its NUMA node, or all.
    pub near: Range<usize>,
    stack: Option<Mapping>,
    arena: Option<Mapping>,
}

impl Slot {
    pub fn new(index: usize, nodes: &[numa::Node]) -> Box<Self> {
        let near = numa::of_slot(nodes, index).map_or(0..usize::MAX, |node| node.slots.clone());
        Box::new(Self { index, near, stack: None, arena: None })
    }

    /// The stack, and the start of an arena of at least this size.
    #[inline]
    pub fn memory(&mut self, arena_bytes: u64) -> Result<(Range<usize>, usize)> {
        let stack = match &self.stack {
            Some(stack) => stack,
            None => self.stack.insert(guarded_stack()?),
        };
        let arena = match &self.arena {
            Some(arena) if arena.bytes() as u64 >= arena_bytes => arena,
            _ => self
                .arena
                .insert(Mapping::new((arena_bytes as usize).next_multiple_of(MIN_ARENA_BYTES) + MIN_ARENA_BYTES)?),
        };
        Ok((stack.address()..stack.address() + stack.bytes(), arena.address()))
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
