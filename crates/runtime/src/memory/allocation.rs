//! Memory that never moves, and so can be named by a bare address.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::{Arc, PoisonError, RwLock, Weak};

use super::commit::commit;
use super::{Block, Borrowed, Storage};
use crate::{DeviceRef, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllocationKind {
    /// In the device's memory. The host reaches it through copies.
    Device,
    /// In host memory, where devices can reach it.
    Host,
    /// At one address for the host and for devices.
    Managed,
}

/// Freed when the last reference goes; a command that names it holds one.
pub struct Allocation {
    block: Block,
    bytes: usize,
    kind: AllocationKind,
    device: DeviceRef,
    /// Whether its memory has no other address, which borrowed memory may have.
    is_own: bool,
}

/// The end of each live allocation, and the allocation, by its start.
static LIVE: RwLock<BTreeMap<usize, (usize, Weak<Allocation>)>> = RwLock::new(BTreeMap::new());

impl Allocation {
    pub fn new(device: DeviceRef, bytes: usize, kind: AllocationKind) -> Result<Arc<Self>> {
        let storage = device.allocate(bytes.max(1), kind)?;
        storage.fresh_pages().into_iter().for_each(|pages| commit(pages, device));
        Self::register(device, storage, bytes, kind, true)
    }

    /// Device memory that the caller has cut from a larger block. To use the range again while commands still hold
    /// this allocation, [withdraw](Self::withdraw) it first.
    ///
    /// # Safety
    /// `storage` must keep `bytes` of the device's memory valid for as long as it lives.
    pub unsafe fn over(device: DeviceRef, storage: Box<dyn Storage>, bytes: usize) -> Result<Arc<Self>> {
        Self::register(device, storage, bytes, AllocationKind::Device, true)
    }

    /// Makes memory that someone else owns, such as a program's variable, findable by address.
    ///
    /// # Safety
    /// The memory must stay valid for as long as commands use it.
    pub unsafe fn borrow(device: DeviceRef, address: usize, bytes: usize, kind: AllocationKind) -> Result<Arc<Self>> {
        super::check_range(address, bytes.max(1), usize::MAX)?;
        let storage = match kind {
            AllocationKind::Device => Box::new(Borrowed(address)),
            _ if Self::find(address).is_some() => return Err(Error::AlreadyKnown { address }),
            _ => device.reach(address, bytes.max(1))?,
        };
        Self::register(device, storage, bytes, kind, false)
    }

    fn register(
        device: DeviceRef,
        storage: Box<dyn Storage>,
        bytes: usize,
        kind: AllocationKind,
        is_own: bool,
    ) -> Result<Arc<Self>> {
        let address = storage.address();
        let end = address + bytes.max(1);
        let mut live = LIVE.write().unwrap_or_else(PoisonError::into_inner);
        if live.range(..end).next_back().is_some_and(|(_, &(other_end, _))| other_end > address) {
            return Err(Error::AlreadyKnown { address });
        }
        let block = Block::new(storage, bytes, is_own && kind == AllocationKind::Device);
        let allocation = Arc::new(Self { block, bytes, kind, device, is_own });
        live.insert(address, (end, Arc::downgrade(&allocation)));
        Ok(allocation)
    }

    /// The allocation that holds `address`, and the offset into it.
    pub fn find(address: usize) -> Option<(Arc<Self>, usize)> {
        let live = LIVE.read().unwrap_or_else(PoisonError::into_inner);
        let (start, (_, allocation)) = live.range(..=address).next_back().filter(|(_, (end, _))| address < *end)?;
        Some((allocation.upgrade()?, address - start))
    }

    /// The size of the allocation that starts at `address`, unless it is borrowed.
    pub(crate) fn own_bytes_from(address: usize) -> Option<usize> {
        Self::find(address).filter(|(it, offset)| *offset == 0 && it.is_own).map(|(it, _)| it.bytes)
    }

    /// Ends its being found by address. It stays valid for those that hold it.
    pub fn withdraw(&self) {
        let mut live = LIVE.write().unwrap_or_else(PoisonError::into_inner);
        if let Entry::Occupied(entry) = live.entry(self.block.address)
            && std::ptr::eq(entry.get().1.as_ptr(), self)
        {
            entry.remove();
        }
    }

    pub fn address(&self) -> usize {
        self.block.address
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn kind(&self) -> AllocationKind {
        self.kind
    }

    pub fn device(&self) -> DeviceRef {
        self.device
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.withdraw();
    }
}
