//! Pools of device, pinned and managed memory.
//!
//! The driver takes a tenth of a millisecond or more to allocate, and waits for the whole GPU to free. So small blocks
//! are powers of two cut from slabs, large ones are whole slabs, and a block that is let go waits for its next user.

use std::collections::BTreeMap;
use std::sync::Mutex;

use runtime::AllocationKind;
use runtime::threads::lock;
use rustc_hash::FxHashMap;

use crate::driver::Driver;

/// The GPU's page, of which every slab is a multiple.
pub const PAGE: usize = 2 << 20;

pub struct Pool {
    kind: AllocationKind,
    shelves: Mutex<Shelves>,
}

#[derive(Clone, Copy)]
pub struct Piece {
    pub address: usize,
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
    pub fn new(kind: AllocationKind) -> Self {
        Self { kind, shelves: Mutex::default() }
    }

    pub fn unused_bytes(&self) -> usize {
        lock(&self.shelves).unused_bytes
    }

    /// The context must be current.
    pub fn trim(&self, driver: &Driver, keep: usize) {
        let free = if self.kind == AllocationKind::Host { driver.free_pinned } else { driver.free };
        let unused = lock(&self.shelves).remove_unused(keep);
        // SAFETY: each slab came from the matching function, and has no user.
        unused.into_iter().for_each(|slab| _ = unsafe { free(slab) });
    }

    /// A piece, and its size, which is at most an eighth more than was asked for.
    pub fn take(&self, bytes: usize) -> Option<(Piece, usize)> {
        lock(&self.shelves).take(bytes)
    }

    /// Adds a slab of pieces of this size, and takes its first.
    pub fn add(&self, slab: usize, size: usize) -> Piece {
        lock(&self.shelves).add(slab, size)
    }

    /// Takes a piece back, and returns [`Pool::unused_bytes`].
    pub fn put(&self, piece: Piece, size: usize) -> usize {
        let mut shelves = lock(&self.shelves);
        shelves.put(piece, size);
        shelves.unused_bytes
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
