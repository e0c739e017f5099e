//! Addresses that are reserved apart from the memory that is later mapped at them.

use std::any::Any;
use std::ffi::c_void;

use rustix::mm::{self, Advice, MapFlags, MremapFlags, ProtFlags};

use super::Storage;
use crate::{Error, Result};

/// Every size and address here is a multiple of this.
pub const GRANULARITY: usize = 2 << 20;

/// Memory that has no address yet. It is freed once it is dropped and no longer mapped.
pub type Pages = Box<dyn Any + Send + Sync>;

pub trait VirtualMemory: Sync {
    /// Addresses with nothing at them, at `hint` if that is free. `alignment` is a power of two.
    fn reserve(&self, bytes: usize, alignment: usize, hint: usize) -> Result<Box<dyn Storage>>;

    fn create(&self, bytes: usize) -> Result<Pages>;

    /// Maps the whole of `pages`, for reading and writing.
    ///
    /// # Safety
    /// `pages` must be this kind of device's and have `bytes`. The range must be reserved, and hold nothing.
    unsafe fn map(&self, address: usize, bytes: usize, pages: &Pages) -> Result<()>;

    /// # Safety
    /// The range must be that of one [`VirtualMemory::map`], and nothing may still use it.
    unsafe fn unmap(&self, address: usize, bytes: usize) -> Result<()>;
}

pub struct HostVirtualMemory;

struct Range {
    start: usize,
    bytes: usize,
    alignment: usize,
}

impl Range {
    fn new(hint: usize, bytes: usize, alignment: usize, protection: ProtFlags, flags: MapFlags) -> Result<Self> {
        // SAFETY: without `FIXED`, a mapping disturbs nothing.
        let start = unsafe { mm::mmap_anonymous(hint as *mut c_void, bytes, protection, flags | MapFlags::NORESERVE) };
        Ok(Self { start: start.or(Err(Error::OutOfMemory { bytes }))? as usize, bytes, alignment })
    }
}

impl Storage for Range {
    fn address(&self) -> usize {
        self.start.next_multiple_of(self.alignment)
    }
}

impl Drop for Range {
    fn drop(&mut self) {
        // SAFETY: this is the mapping made in `new`, and its owner has finished with it.
        _ = unsafe { mm::munmap(self.start as *mut c_void, self.bytes) };
    }
}

impl VirtualMemory for HostVirtualMemory {
    fn reserve(&self, bytes: usize, alignment: usize, hint: usize) -> Result<Box<dyn Storage>> {
        let reserve = |hint, bytes| Range::new(hint, bytes, alignment, ProtFlags::empty(), MapFlags::PRIVATE);
        let exact = reserve(hint, bytes)?;
        Ok(Box::new(if exact.address() == exact.start { exact } else { reserve(0, bytes.saturating_add(alignment))? }))
    }

    /// Shared memory can be mapped again by its address, so it needs no descriptor.
    fn create(&self, bytes: usize) -> Result<Pages> {
        let pages = Range::new(0, bytes, 1, ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED)?;
        // SAFETY: the advice changes no contents.
        _ = unsafe { mm::madvise(pages.start as *mut c_void, bytes, Advice::LinuxHugepage) };
        Ok(Box::new(pages))
    }

    unsafe fn map(&self, address: usize, bytes: usize, pages: &Pages) -> Result<()> {
        let first = pages.downcast_ref::<Range>().expect("the pages are the host's").start as *mut c_void;
        // SAFETY: with an old size of 0 this maps the same pages again, over a range that the caller has reserved.
        let mapped = unsafe { mm::mremap_fixed(first, 0, bytes, MremapFlags::MAYMOVE, address as *mut c_void) };
        mapped.map(drop).map_err(|why| Error::system("map memory", why))
    }

    unsafe fn unmap(&self, address: usize, bytes: usize) -> Result<()> {
        let flags = MapFlags::PRIVATE | MapFlags::FIXED | MapFlags::NORESERVE;
        // SAFETY: this replaces the caller's own mapping, and keeps its addresses reserved.
        let replaced = unsafe { mm::mmap_anonymous(address as *mut c_void, bytes, ProtFlags::empty(), flags) };
        replaced.map(drop).map_err(|why| Error::system("unmap memory", why))
    }
}
