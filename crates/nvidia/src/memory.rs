//! Memory that the GPU can reach: blocks from its pools, and the host's own, pinned.

use runtime::memory::{ALIGNMENT, Storage};
use runtime::{AllocationKind, Error, Result, threads};

use crate::context::{Context, Current};
use crate::driver::{ATTACH_GLOBAL, PORTABLE_AND_MAPPED, Status};
use crate::pool::{PAGE, Piece};
use crate::tuning::KEEP_BYTES;

fn new_slab(current: &Current, kind: AllocationKind, bytes: usize) -> Result<usize> {
    let (pool, mut address) = (current.context.pool(kind), 0);
    let mut allocate = || match kind {
        AllocationKind::Device => (current.allocate)(&mut address, bytes),
        AllocationKind::Host => (current.allocate_pinned)(&mut address, bytes, PORTABLE_AND_MAPPED),
        AllocationKind::Managed => (current.allocate_managed)(&mut address, bytes, ATTACH_GLOBAL),
    };
    // A GPU that is never idle is never tidied, and the host's memory does not run out cleanly.
    if kind != AllocationKind::Device && pool.unused_bytes() > 4 * KEEP_BYTES {
        pool.trim(current, KEEP_BYTES);
    }
    let mut status = allocate();
    if status == Status::OUT_OF_MEMORY {
        current.tidy(0);
        status = allocate();
    }
    if status == Status::OUT_OF_MEMORY {
        return Err(Error::OutOfMemory { bytes });
    }
    current.check(status, "allocate memory").map(|()| address)
}

/// Goes back to its pool when dropped, by when the GPU must have finished with it.
pub struct Block {
    context: &'static Context,
    kind: AllocationKind,
    piece: Piece,
    size: usize,
}

impl Block {
    pub fn new(context: &'static Context, bytes: usize, kind: AllocationKind) -> Result<Self> {
        threads::check_not_forked()?;
        // Managed memory past the card's would be granted, and then thrash or hang.
        let most = if kind == AllocationKind::Host { 1 << 48 } else { context.gpu.memory_bytes };
        if bytes as u64 > most {
            return Err(Error::OutOfMemory { bytes });
        }
        let size = if bytes < PAGE { bytes.max(ALIGNMENT).next_power_of_two() } else { bytes.next_multiple_of(PAGE) };
        let pool = context.pool(kind);
        let (piece, size) = match pool.take(size) {
            Some(found) => found,
            None => {
                let slab = new_slab(&context.enter()?, kind, size.max(PAGE))?;
                (pool.add(slab, size), size)
            }
        };
        Ok(Self { context, kind, piece, size })
    }

    pub fn pinned(current: &Current, bytes: usize) -> Result<Self> {
        Self::new(current.context, bytes, AllocationKind::Host)
    }
}

impl Storage for Block {
    fn address(&self) -> usize {
        self.piece.address
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // A forked child may have inherited the lock held.
        if threads::check_not_forked().is_err() {
            return;
        }
        if self.context.pool(self.kind).put(self.piece, self.size) > KEEP_BYTES {
            self.context.tidy_later();
        }
    }
}

/// Someone else's host memory, pinned for as long as this lives.
pub struct Pinned {
    /// `None` if other CUDA code had pinned it, and so must unpin it.
    context: Option<&'static Context>,
    address: usize,
}

impl Pinned {
    pub fn new(current: &Current, address: usize, bytes: usize) -> Result<Self> {
        let status = (current.pin)(address, bytes, PORTABLE_AND_MAPPED);
        let is_ours = status != Status::ALREADY_REGISTERED;
        if is_ours {
            current.check(status, "pin host memory")?;
        }
        Ok(Self { context: is_ours.then_some(current.context), address })
    }
}

impl Storage for Pinned {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if let Some(Ok(current)) = self.context.map(Context::enter) {
            // SAFETY: `new` pinned it, and the commands that used it have finished.
            _ = unsafe { (current.unpin)(self.address) };
        }
    }
}
