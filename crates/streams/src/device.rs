//! The devices that a program sees, each thread's current one, and what a program may set on them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use runtime::threads::lock;
use runtime::{Allocation, Command, DeviceKind, DeviceRef, Memory, Queue, QueueOptions, Reserve};

use crate::error::{Error, Result, ensure, valid};

/// The environment variable that lists the visible devices. A front sets it before its first call.
pub static VISIBILITY_VARIABLE: OnceLock<&str> = OnceLock::new();
static DEVICES: OnceLock<Vec<Device>> = OnceLock::new();

thread_local! {
    static CURRENT: Cell<usize> = const { Cell::new(0) };
    /// The devices whose contexts lie under the current one.
    static CONTEXTS: RefCell<Vec<&'static Device>> = const { RefCell::new(Vec::new()) };
}

pub struct Device {
    /// Its number among the visible devices.
    pub ordinal: usize,
    pub core: DeviceRef,
    pub settings: Mutex<Settings>,
}

#[derive(Clone, Copy)]
pub enum Limit {
    Stack,
    Printf,
    Heap,
}

pub struct Settings {
    /// These two are the front's own numbers, kept to be given back.
    pub flags: u32,
    pub cache_preference: u32,
    limits: [usize; 3],
    peers: BTreeSet<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { flags: 0, cache_preference: 0, limits: [1 << 10, 1 << 20, 8 << 20], peers: BTreeSet::new() }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.ordinal == other.ordinal
    }
}

impl Device {
    pub fn all() -> &'static [Self] {
        DEVICES.get_or_init(|| {
            let visible = platform::visible_devices(VISIBILITY_VARIABLE.get().copied()).into_iter();
            visible.enumerate().map(|(ordinal, core)| Self { ordinal, core, settings: Mutex::default() }).collect()
        })
    }

    /// As [`Device::all`], but empty if the program has not yet asked for any.
    pub(crate) fn in_use() -> &'static [Self] {
        DEVICES.get().map_or(&[], Vec::as_slice)
    }

    pub fn at(ordinal: i32) -> Result<&'static Self> {
        ensure(!Self::all().is_empty(), Error::NoDevice)?;
        Self::all().get(ordinal as usize).ok_or(Error::InvalidDevice)
    }

    pub fn current() -> Result<&'static Self> {
        Self::all().get(CURRENT.get()).ok_or(Error::NoDevice)
    }

    pub fn make_current(&self) {
        CURRENT.set(self.ordinal);
    }

    /// Makes it current until [`Device::pop`].
    pub fn push(&self) -> Result {
        let below = Self::current()?;
        CONTEXTS.try_with(|stack| stack.borrow_mut().push(below)).map_err(|_| Error::ThreadEnding)?;
        self.make_current();
        Ok(())
    }

    /// Returns the device that was current.
    pub fn pop() -> Result<&'static Self> {
        let below = CONTEXTS.try_with(|stack| stack.borrow_mut().pop()).ok().flatten().ok_or(Error::InvalidContext)?;
        Self::current().inspect(|_| below.make_current())
    }

    pub fn limit(&self, limit: Limit) -> usize {
        lock(&self.settings).limits[limit as usize]
    }

    pub fn set_limit(&self, limit: Limit, bytes: usize) -> Result {
        valid(match limit {
            Limit::Stack => {
                bytes as u64 <= artifact::MAX_PRIVATE_BYTES && self.core.reserve(Reserve::Stack, bytes).is_ok()
            }
            Limit::Heap => self.core.reserve(Reserve::Heap, bytes).is_ok(),
            Limit::Printf => true,
        })?;
        lock(&self.settings).limits[limit as usize] = bytes;
        Ok(())
    }

    /// Whether its kernels can use pointers into the memory of `peer`.
    pub fn can_reach(&self, peer: &Self) -> bool {
        self != peer && [self, peer].iter().all(|it| it.core.info().kind == DeviceKind::Cpu)
    }

    pub fn enable_peer(&self, peer: &Self) -> Result {
        ensure(self != peer, Error::InvalidDevice)?;
        ensure(self.can_reach(peer), Error::PeerUnsupported)?;
        ensure(lock(&self.settings).peers.insert(peer.ordinal), Error::PeerAlreadyEnabled)
    }

    pub fn disable_peer(&self, peer: &Self) -> Result {
        ensure(lock(&self.settings).peers.remove(&peer.ordinal), Error::PeerNotEnabled)
    }

    /// The device that provides its pinned and managed memory, which every device must reach: a GPU, if there is one.
    pub(crate) fn provider_of_shared_memory(&self) -> DeviceRef {
        let gpu = std::iter::once(self).chain(Self::all()).find(|it| it.core.info().kind == DeviceKind::Gpu);
        gpu.unwrap_or(self).core
    }

    /// Copies between `host` and an allocation now, in no stream's order. Fails if the bytes do not fit in it.
    pub(crate) fn copy_now(
        &self,
        host: &mut [u8],
        place: (Arc<Allocation>, usize),
        to_device: bool,
    ) -> runtime::Result<()> {
        let (allocation, offset) = place;
        let (here, there) = (Memory::host(host.as_mut_ptr()), Memory::Allocation { allocation, offset });
        let (from, to) = if to_device { (here, there) } else { (there, here) };
        // SAFETY: `host` is borrowed until the wait returns, and the queue checks the range of the allocation.
        unsafe { Queue::new(self.core, QueueOptions::default()).enqueue(Command::copy(from, to, host.len()), &[]) }?
            .wait()
    }
}
