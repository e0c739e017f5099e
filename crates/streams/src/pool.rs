//! Pools, for memory that is allocated and freed in a stream's order.
//!
//! Memory exists from the moment that it is asked for, which is never too late. Freed memory waits in its pool with the
//! event at which it falls idle: the stream that freed it may reuse it at once, and any other once that has passed.
//! Freed memory is cut and joined to serve any size.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use platform::MAX_DEVICES;
use runtime::lock::Ranked;
use runtime::memory::{ALIGNMENT, Storage};
use runtime::{Allocation, AllocationKind, Event, observer};

use crate::device::Device;
use crate::error::{Error, Result, ensure, valid};
use crate::handle::Table;
use crate::rank;
use crate::stream::Stream;

/// Chunks come in few sizes, so that requests which creep upwards share them.
const SIZES_PER_DOUBLING: usize = 4;
/// A small allocation could keep a large chunk from being released, so it is not cut from one this many times its size.
const MAX_PINNED_RATIO: usize = 64;

pub static POOLS: Table<Arc<Pool>> = Table::new();

/// Each device's default pool, and its handle.
static DEFAULTS: [OnceLock<(usize, Arc<Pool>)>; MAX_DEVICES] = [const { OnceLock::new() }; MAX_DEVICES];
/// The handle of the pool that the program chose for each device.
static CHOSEN: [AtomicUsize; MAX_DEVICES] = [const { AtomicUsize::new(0) }; MAX_DEVICES];

impl Device {
    pub fn default_pool(&'static self) -> usize {
        let make = || {
            let pool = Pool::new(self, usize::MAX);
            // The program cannot destroy it, so it is no leak.
            observer::tell(|observer| observer.counted(std::any::type_name::<Arc<Pool>>(), -1));
            (POOLS.insert(pool.clone()), pool)
        };
        DEFAULTS[self.ordinal].get_or_init(make).0
    }

    /// The pool for allocations that name none. If the chosen one has been destroyed, that is the default again.
    pub fn current_pool(&'static self) -> usize {
        let chosen = CHOSEN[self.ordinal].load(Relaxed);
        if POOLS.get(chosen).is_ok() { chosen } else { self.default_pool() }
    }

    pub fn choose_pool(&self, handle: usize) -> Result {
        valid(POOLS.get(handle).is_ok_and(|pool| pool.device == self))?;
        CHOSEN[self.ordinal].store(handle, Relaxed);
        Ok(())
    }

    pub(crate) fn release_spare(&self) {
        if let Some((_, pool)) = DEFAULTS[self.ordinal].get() {
            pool.state.lock().release_spare();
        }
    }
}

pub struct Pool {
    pub device: &'static Device,
    limit: usize,
    pub state: Ranked<State, { rank::POOL }>,
}

/// When one stream may take what another has freed. Only the second is ever done.
pub enum Reuse {
    AfterEvents,
    Opportunistic,
    ByWaiting,
}

#[derive(Default)]
pub struct State {
    /// How much it may hold when some of that is not in use.
    pub threshold: u64,
    /// By [`Reuse`].
    pub forbids: [bool; 3],
    pub used: Gauge,
    pub reserved: Gauge,
    /// In the order of their addresses.
    spare: Vec<Span>,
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

/// Memory as the device gave it.
struct Chunk {
    storage: Box<dyn Storage>,
    bytes: usize,
}

/// A part of a chunk.
#[derive(Clone)]
struct Span {
    chunk: Arc<Chunk>,
    start: usize,
    end: usize,
    /// The command that freed it, until that is known to have finished.
    busy_until: Option<Event>,
}

impl Span {
    fn touches(&self, next: &Self) -> bool {
        self.end == next.start && Arc::ptr_eq(&self.chunk, &next.chunk)
    }
}

impl Storage for Span {
    fn address(&self) -> usize {
        self.start
    }
}

/// Memory that a pool has given out.
#[derive(Clone)]
pub struct Lease {
    pool: Arc<Pool>,
    span: Span,
}

impl State {
    /// Notes which spare memory has fallen idle, and joins such neighbours.
    fn settle(&mut self) {
        self.spare.iter_mut().for_each(|span| _ = span.busy_until.take_if(|event| event.is_finished()));
        self.spare.dedup_by(|next, span| {
            let joins = span.touches(next) && span.busy_until.is_none() && next.busy_until.is_none();
            span.end = if joins { next.end } else { span.end };
            joins
        });
    }

    /// Frees idle chunks until the pool holds no more than `keep`.
    pub fn trim(&mut self, keep: u64) {
        self.settle();
        self.spare.retain(|Span { chunk, start, end, busy_until }| {
            let goes = self.reserved.now > keep && busy_until.is_none() && end - start == chunk.bytes;
            self.reserved.now -= if goes { chunk.bytes as u64 } else { 0 };
            !goes
        });
    }

    fn release_spare(&mut self) {
        self.trim(self.threshold);
    }

    /// Cuts `bytes` from the shortest run of spare memory that a queue may use now.
    fn reuse(&mut self, bytes: usize, queue: u64) -> Option<Span> {
        let is_keeping_all = self.reserved.now <= self.threshold;
        let is_usable = |span: &Span| {
            span.busy_until.as_ref().is_none_or(|event| event.queue_id() == Some(queue))
                && (is_keeping_all || span.chunk.bytes / MAX_PINNED_RATIO <= bytes)
        };
        let length = |run: &[Span]| run[run.len() - 1].end - run[0].start;
        let runs = self.spare.chunk_by(|span, next| span.touches(next) && is_usable(span) && is_usable(next));
        let first = &runs.filter(|run| is_usable(&run[0]) && length(run) >= bytes).min_by_key(|run| length(run))?[0];
        let taken = Span { end: first.start + bytes, busy_until: None, ..first.clone() };
        self.spare.retain_mut(|span| {
            if (taken.start..taken.end).contains(&span.start) {
                span.start = taken.end;
            }
            span.start < span.end
        });
        Some(taken)
    }

    /// Cuts `bytes` from a new chunk, which takes the place of idle ones that were of no use.
    fn grow(&mut self, bytes: usize, device: &Device) -> Result<Span> {
        self.trim(self.threshold.min(self.reserved.now.saturating_sub(bytes as u64)));
        let allocate = |bytes| Ok(Chunk { storage: device.core.allocate(bytes, AllocationKind::Device)?, bytes });
        let step = if observer::checks_kernels() { 1 } else { (1 << bytes.ilog2()) / SIZES_PER_DOUBLING };
        let chunk: runtime::Result<Chunk> = allocate(bytes.next_multiple_of(step.max(ALIGNMENT))).or_else(|_| {
            self.trim(0);
            allocate(bytes)
        });
        let chunk = Arc::new(chunk?);
        self.reserved.add(chunk.bytes);
        let start = chunk.storage.address();
        let whole = Span { start, end: start + chunk.bytes, chunk, busy_until: None };
        self.add_spare(Span { start: start + bytes, ..whole.clone() });
        Ok(Span { end: start + bytes, ..whole })
    }

    fn add_spare(&mut self, span: Span) {
        if span.start < span.end {
            self.spare.insert(self.spare.partition_point(|other| other.start < span.start), span);
        }
    }
}

impl Pool {
    pub fn new(device: &'static Device, limit: usize) -> Arc<Self> {
        Arc::new(Self { device, limit: limit.min(isize::MAX as usize), state: Ranked::default() })
    }

    pub(crate) fn take(self: &Arc<Self>, bytes: usize, stream: &Stream) -> Result<(Arc<Allocation>, Lease)> {
        let mut state = self.state.lock();
        ensure(bytes <= self.limit.saturating_sub(state.used.now as usize), Error::OutOfMemory)?;
        if !state.forbids[Reuse::Opportunistic as usize] {
            state.settle();
        }
        let room = bytes.next_multiple_of(ALIGNMENT);
        let span = state.reuse(room, stream.queue.id()).map_or_else(|| state.grow(room, self.device), Ok)?;
        // SAFETY: the span holds its chunk.
        let allocation = unsafe { Allocation::over(self.device.core, Box::new(span.clone()), bytes) }?;
        state.used.add(bytes);
        Ok((allocation, Lease { pool: self.clone(), span }))
    }
}

impl Lease {
    pub(crate) fn give_back(self, allocation: &Allocation, busy_until: Option<Event>) {
        allocation.withdraw();
        let mut state = self.pool.state.lock();
        state.used.now -= allocation.bytes() as u64;
        if observer::checks_kernels() {
            // Memory that is never reused lets the checker find a use after the free.
            state.reserved.now -= self.span.chunk.bytes as u64;
        } else {
            state.add_spare(Span { busy_until, ..self.span });
        }
        if state.reserved.now > state.threshold {
            state.release_spare();
        }
    }
}
