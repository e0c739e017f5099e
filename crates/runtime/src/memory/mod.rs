//! Memory, in two layers. An [`Allocation`] has one fixed address, by which it can be found. A [`Buffer`] has a copy in
//! each memory that uses it, and moves when a command needs it.

mod allocation;
mod buffer;
mod coherence;
mod commit;
mod host;
pub mod virtual_memory;

use std::ops::Range;

pub use allocation::{Allocation, AllocationKind};
pub use buffer::{Access, Buffer};
pub use host::{Mapping, allocate_host};

use crate::{Error, Result, observer};

/// Every allocation starts at a multiple of this.
pub const ALIGNMENT: usize = 256;
pub const PAGE_BYTES: usize = 4096;

/// Memory that is freed when dropped.
pub trait Storage: Send + Sync {
    fn address(&self) -> usize;

    /// Its pages in the host's memory, if they are many and nothing has touched them.
    fn fresh_pages(&self) -> Option<Range<usize>> {
        None
    }
}

/// Memory that belongs to someone else.
pub(crate) struct Borrowed(pub usize);

impl Storage for Borrowed {
    fn address(&self) -> usize {
        self.0
    }
}

/// Storage whose life the observer hears of.
struct Block {
    address: usize,
    storage: Option<Box<dyn Storage>>,
}

impl Block {
    /// If it `is_blank`, only commands can give it contents.
    fn new(storage: Box<dyn Storage>, bytes: usize, is_blank: bool) -> Self {
        let address = storage.address();
        observer::tell(|observer| observer.allocated(address, bytes, is_blank));
        Self { address, storage: Some(storage) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        observer::tell(|observer| self.storage.take().into_iter().for_each(|storage| observer.freed(storage)));
    }
}

pub(crate) fn check_range(offset: usize, bytes: usize, size: usize) -> Result<()> {
    match offset.checked_add(bytes) {
        Some(end) if end <= size => Ok(()),
        _ => Err(Error::OutOfRange { offset, bytes, size }),
    }
}
