//! Memory that follows the commands that use it.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::coherence::{Mover, Replicas};
use super::host::recycle_host;
use super::{Block, Borrowed, check_range};
use crate::threads::{self, lock};
use crate::{DeviceRef, Event, Result, graph};

/// What a command does to a range of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    ReadWrite,
    /// Writes every byte, so the old contents need not be fetched.
    Overwrite,
}

/// A whole buffer, or a view of part of one.
pub struct Buffer {
    bytes: usize,
    backing: Backing,
    on_release: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

enum Backing {
    /// Every device works in host memory, so there is nothing to track.
    Host(Block),
    Replicated(Box<Replicas>),
    View {
        whole: Arc<Buffer>,
        offset: usize,
    },
}

impl Buffer {
    /// An uninitialised buffer for use on any of `devices`.
    pub fn new(bytes: usize, devices: &[DeviceRef]) -> Result<Arc<Self>> {
        if Self::needs_replicas(devices) {
            return Ok(Self::with(
                bytes,
                Backing::Replicated(Box::new(Replicas::new(bytes, OnceLock::new(), devices))),
            ));
        }
        Ok(Self::in_host(Block::new(recycle_host(bytes)?, bytes, true), bytes, devices))
    }

    pub fn from_bytes(contents: &[u8], devices: &[DeviceRef]) -> Result<Arc<Self>> {
        let block = Block::new(recycle_host(contents.len())?, contents.len(), false);
        // SAFETY: the block is fresh, and as long as `contents`.
        unsafe { contents.as_ptr().copy_to_nonoverlapping(block.address as *mut u8, contents.len()) };
        Ok(Self::in_host(block, contents.len(), devices))
    }

    /// A buffer whose copy in host memory is the caller's. Nothing is written back at release.
    ///
    /// # Safety
    /// The memory must stay valid for as long as commands use the buffer.
    pub unsafe fn over_host(address: *mut u8, bytes: usize, devices: &[DeviceRef]) -> Arc<Self> {
        Self::in_host(Block::new(Box::new(Borrowed(address as usize)), bytes, false), bytes, devices)
    }

    fn needs_replicas(devices: &[DeviceRef]) -> bool {
        devices.iter().any(|device| device.info().has_own_memory)
    }

    fn in_host(block: Block, bytes: usize, devices: &[DeviceRef]) -> Arc<Self> {
        if Self::needs_replicas(devices) {
            Self::with(bytes, Backing::Replicated(Box::new(Replicas::new(bytes, block.into(), devices))))
        } else {
            Self::with(bytes, Backing::Host(block))
        }
    }

    fn with(bytes: usize, backing: Backing) -> Arc<Self> {
        Arc::new(Self { bytes, backing, on_release: Mutex::default() })
    }

    /// A part of this buffer. Commands on disjoint views may run on different devices at once.
    pub fn view(self: &Arc<Self>, offset: usize, bytes: usize) -> Result<Arc<Self>> {
        check_range(offset, bytes, self.bytes)?;
        let (whole, start) = match &self.backing {
            Backing::View { whole, offset } => (whole, *offset),
            _ => (self, 0),
        };
        Ok(Self::with(bytes, Backing::View { whole: whole.clone(), offset: start + offset }))
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Where the buffer lies for `device`, or for the host if `None`, allocating if need be. The contents there are
    /// current only during a command that uses the buffer, or after a [`Command::Migrate`](crate::Command::Migrate).
    pub fn address_on(&self, device: Option<DeviceRef>) -> Result<usize> {
        match (&self.backing, device) {
            (Backing::Host(_), Some(device)) if device.info().has_own_memory => {
                Err(crate::Error::WrongDevice { device: device.info().name.clone() })
            }
            (Backing::Host(block), _) => Ok(block.address),
            (Backing::Replicated(replicas), _) => replicas.address_on(device),
            (Backing::View { whole, offset }, _) => Ok(whole.address_on(device)? + offset),
        }
    }

    /// Runs `callback` once no handle, view or command holds the buffer. Later callbacks run first.
    pub fn on_release(&self, callback: impl FnOnce() + Send + 'static) {
        lock(&self.on_release).push(Box::new(callback));
    }

    /// Makes a range current on a device. Adds to `waits` the moves that must finish first.
    pub(crate) fn acquire(
        self: &Arc<Self>,
        range: std::ops::Range<usize>,
        access: Access,
        device: Option<DeviceRef>,
        mover: &mut Mover,
        waits: &mut Vec<Event>,
    ) -> Result<()> {
        match &self.backing {
            Backing::Host(_) => Ok(()),
            Backing::Replicated(replicas) => replicas.acquire(self, range, access, device, mover, waits),
            Backing::View { whole, offset } => {
                whole.acquire(range.start + offset..range.end + offset, access, device, mover, waits)
            }
        }
    }

    /// Whether [`Buffer::acquire`] has anything to do.
    pub(crate) fn is_replicated(&self) -> bool {
        match &self.backing {
            Backing::Host(_) => false,
            Backing::Replicated(_) => true,
            Backing::View { whole, .. } => whole.is_replicated(),
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let callbacks = std::mem::take(self.on_release.get_mut().unwrap_or_else(PoisonError::into_inner));
        for callback in callbacks.into_iter().rev() {
            // A device's thread must not run users' code, which may block.
            if graph::is_retiring() { threads::call_back(callback) } else { callback() }
        }
    }
}
