//! Pools, for memory that is allocated and freed in a stream's order.
//!
//! Memory exists from the moment that it is asked for, which is never too late. Freed memory waits in its pool with the
//! event at which it falls idle: the stream that freed it may reuse it at once, and any other once that has passed.

use std::sync::{Arc, Mutex, OnceLock};

use runtime::threads::lock;
use runtime::{Allocation, AllocationKind, Event};

use crate::device::Device;
use crate::error::{Result, ensure};
use crate::handle::{Table, from_handle};
use crate::stream::Stream;
use crate::sys::*;

pub static POOLS: Table<Arc<Pool>> = Table::new();
from_handle!(Arc<Pool>, POOLS, hipErrorInvalidValue, hipMemPool_t);

/// A device's pools, as handles.
#[derive(Default)]
pub struct Pools {
    default: OnceLock<(usize, Arc<Pool>)>,
    pub chosen: Mutex<Option<usize>>,
}

impl Pools {
    pub fn default_handle(device: &'static Device) -> usize {
        let make = || {
            let pool = Pool::new(device, usize::MAX);
            (POOLS.insert(pool.clone()), pool)
        };
        device.pools.default.get_or_init(make).0
    }

    /// The pool that `hipMallocAsync` uses. If the chosen one has been destroyed, that is the default again.
    pub fn current_handle(device: &'static Device) -> usize {
        let chosen = *lock(&device.pools.chosen);
        chosen.filter(|&handle| POOLS.get(handle).is_ok()).unwrap_or_else(|| Self::default_handle(device))
    }

    pub fn release_spare(&self) {
        if let Some((_, pool)) = self.default.get() {
            lock(&pool.state).release_spare();
        }
    }
}

pub struct Pool {
    pub device: &'static Device,
    limit: usize,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// How much it may hold when some of that is not in use.
    pub threshold: u64,
    /// The three reuse policies, by their `hipMemPoolAttr` less one.
    pub forbids_reuse: [bool; 3],
    pub used: Gauge,
    pub reserved: Gauge,
    spare: Vec<(Arc<Allocation>, Option<Event>)>,
}

#[derive(Default)]
pub struct Gauge {
    pub now: u64,
    pub peak: u64,
}

impl Gauge {
    fn add(&mut self, bytes: usize) {
        self.now += bytes as u64;
        self.peak = self.peak.max(self.now);
    }
}

impl State {
    /// Frees idle memory until the pool holds no more than `keep`.
    pub fn trim(&mut self, keep: u64) {
        self.spare.retain(|(allocation, idle_at)| {
            let stays = self.reserved.now <= keep || !idle_at.as_ref().is_none_or(Event::is_seen_finished);
            self.reserved.now -= if stays { 0 } else { allocation.bytes() as u64 };
            stays
        });
    }

    fn release_spare(&mut self) {
        self.trim(self.threshold);
    }
}

impl Pool {
    pub fn new(device: &'static Device, limit: usize) -> Arc<Self> {
        Arc::new(Self { device, limit, state: Mutex::default() })
    }

    pub fn take(&self, bytes: usize, stream: &Stream) -> Result<Arc<Allocation>> {
        let mut state = lock(&self.state);
        let may_be_opportunist = !state.forbids_reuse[hipMemPoolReuseAllowOpportunistic.0 as usize - 1];
        let is_free = |idle_at: &Event| {
            idle_at.queue_id() == Some(stream.queue.id()) || may_be_opportunist && idle_at.is_seen_finished()
        };
        let found = state.spare.iter().position(|(it, idle_at)| it.bytes() == bytes && idle_at.iter().all(is_free));
        let allocation = match found {
            Some(index) => state.spare.swap_remove(index).0,
            None => {
                state.release_spare();
                ensure(bytes <= self.limit.saturating_sub(state.used.now as usize), hipErrorOutOfMemory)?;
                let allocation = Allocation::new(self.device.core, bytes, AllocationKind::Device)?;
                state.reserved.add(bytes);
                allocation
            }
        };
        state.used.add(bytes);
        Ok(allocation)
    }

    pub fn give_back(&self, allocation: Arc<Allocation>, idle_at: Option<Event>) {
        let mut state = lock(&self.state);
        state.used.now -= allocation.bytes() as u64;
        state.spare.push((allocation, idle_at));
        state.release_spare();
    }
}
