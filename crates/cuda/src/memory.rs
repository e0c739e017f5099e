//! Pools of device, pinned and managed memory.
//!
//! The driver takes a tenth of a millisecond or more to allocate, and waits for the whole GPU to free. So small blocks
//! are powers of two cut from slabs, large ones are whole slabs, and a block that is let go waits for its next user.

use std::collections::BTreeMap;
use std::sync::Mutex;

use runtime::memory::{ALIGNMENT, Storage};
use runtime::threads::{self, lock};
use runtime::{AllocationKind, Error, Result};
use rustc_hash::FxHashMap;

use crate::context::{Context, Current};
use crate::driver::{ATTACH_GLOBAL, PORTABLE_AND_MAPPED, Status};

/// The GPU's page, of which every slab is a multiple.
const PAGE: usize = 2 << 20;

pub struct Pool {
    kind: AllocationKind,
    shelves: Mutex<Shelves>,
}

#[derive(Clone, Copy)]
struct Piece {
    address: usize,
    slab: usize,
}

struct Slab {
    bytes: usize,
    users: usize,
}

#[derive(Default)]
struct Shelves {
    /// By size. No list is empty.
    free: BTreeMap<usize, Vec<Piece>>,
    /// By address.
    slabs: FxHashMap<usize, Slab>,
    /// In slabs that have no user.
    unused_bytes: usize,
}

impl Shelves {
    /// A piece, and its size, which is at most an eighth more than was asked for.
    fn take(&mut self, bytes: usize) -> Option<(Piece, usize)> {
        let (&size, pieces) = self.free.range_mut(bytes..=bytes + bytes / 8).next()?;
        let piece = pieces.pop()?;
        if pieces.is_empty() {
            self.free.remove(&size);
        }
        let slab = self.slabs.get_mut(&piece.slab)?;
        self.unused_bytes -= if slab.users == 0 { slab.bytes } else { 0 };
        slab.users += 1;
        Some((piece, size))
    }

    fn put(&mut self, piece: Piece, size: usize) {
        self.free.entry(size).or_default().push(piece);
        if let Some(slab) = self.slabs.get_mut(&piece.slab) {
            slab.users -= 1;
            self.unused_bytes += if slab.users == 0 { slab.bytes } else { 0 };
        }
    }

    /// Adds a slab of pieces of this size, and takes its first.
    fn add(&mut self, slab: usize, size: usize) -> Piece {
        self.slabs.insert(slab, Slab { bytes: size.max(PAGE), users: 1 });
        if size < PAGE {
            let others = (1..PAGE / size).rev().map(|index| Piece { address: slab + index * size, slab });
            self.free.entry(size).or_default().extend(others);
        }
        Piece { address: slab, slab }
    }

    /// Takes out unused slabs until at most `keep` bytes of them are left.
    fn remove_unused(&mut self, keep: usize) -> Vec<usize> {
        let goes = |_: &usize, slab: &mut Slab| {
            let goes = slab.users == 0 && self.unused_bytes > keep;
            self.unused_bytes -= if goes { slab.bytes } else { 0 };
            goes
        };
        let removed: Vec<usize> = self.slabs.extract_if(goes).map(|(address, _)| address).collect();
        if !removed.is_empty() {
            self.free.values_mut().for_each(|pieces| pieces.retain(|piece| self.slabs.contains_key(&piece.slab)));
            self.free.retain(|_, pieces| !pieces.is_empty());
        }
        removed
    }
}

impl Pool {
    /// The unused memory that a pool holds on to while the GPU is idle.
    pub const KEEP_BYTES: usize = 256 << 20;

    pub fn new(kind: AllocationKind) -> Self {
        Self { kind, shelves: Mutex::default() }
    }

    pub fn unused_bytes(&self) -> usize {
        lock(&self.shelves).unused_bytes
    }

    pub fn trim(&self, current: &Current, keep: usize) {
        let free = if self.kind == AllocationKind::Host { current.free_pinned } else { current.free };
        let unused = lock(&self.shelves).remove_unused(keep);
        // SAFETY: each slab came from the matching function, and has no user.
        unused.into_iter().for_each(|slab| _ = unsafe { free(slab) });
    }

    fn new_slab(&self, current: &Current, bytes: usize) -> Result<usize> {
        let mut address = 0;
        let mut allocate = || match self.kind {
            AllocationKind::Device => (current.allocate)(&mut address, bytes),
            AllocationKind::Host => (current.allocate_pinned)(&mut address, bytes, PORTABLE_AND_MAPPED),
            AllocationKind::Managed => (current.allocate_managed)(&mut address, bytes, ATTACH_GLOBAL),
        };
        // A GPU that is never idle is never tidied, and the host's memory does not run out cleanly.
        if self.kind != AllocationKind::Device && self.unused_bytes() > 4 * Self::KEEP_BYTES {
            self.trim(current, Self::KEEP_BYTES);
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
        let found = lock(&pool.shelves).take(size);
        let (piece, size) = match found {
            Some(found) => found,
            None => {
                let slab = pool.new_slab(&context.enter()?, size.max(PAGE))?;
                (lock(&pool.shelves).add(slab, size), size)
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
        let mut shelves = lock(&self.context.pool(self.kind).shelves);
        shelves.put(self.piece, self.size);
        if shelves.unused_bytes > Pool::KEEP_BYTES {
            drop(shelves);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_slabs_with_no_user_are_given_up() {
        let mut shelves = Shelves::default();
        let (small, large) = (shelves.add(PAGE, 1024), shelves.add(4 * PAGE, 9 * PAGE));
        let (second, _) = shelves.take(1024).unwrap();
        assert_eq!(second.address, PAGE + 1024);
        shelves.put(small, 1024);
        shelves.put(large, 9 * PAGE);
        assert!(shelves.take(7 * PAGE).is_none());
        assert_eq!(shelves.remove_unused(9 * PAGE), []);
        assert_eq!(shelves.remove_unused(0), [4 * PAGE]);
        assert!(shelves.take(9 * PAGE).is_none());
        shelves.put(second, 1024);
        assert_eq!((shelves.remove_unused(0), shelves.unused_bytes), (vec![PAGE], 0));
        assert!(shelves.free.is_empty());
    }
}
