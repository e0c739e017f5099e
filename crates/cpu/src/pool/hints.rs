//! What the board shows to threads that do not hold its lock. All of it is hints: the lock decides.
//!
//! Spinning on a line makes each write to it a cache miss for the writer. So only the signal for large work is polled
//! tightly, and the lines that every small launch writes are read once in a while.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use runtime::now;

use crate::tuning::{BURST_LAUNCHES, BURST_NANOS, DEFERRING_NANOS, LOOK_NANOS, MOST_FOLLOWERS, RIVAL_MEMORY};

/// Keeps its contents off other data's cache line, and off the neighbour that is prefetched with it.
#[derive(Default)]
#[repr(align(128))]
pub struct Padded<T>(pub T);

/// Tells those on watch of work that should start at once.
#[derive(Default)]
pub struct Signal {
    /// The ticket of its listing.
    ticket: AtomicU64,
    /// How many slots the work wants, or 0 for any number.
    limit: AtomicUsize,
    /// How many more workers may then come for it.
    places: AtomicUsize,
}

impl Signal {
    /// `posted` workers have the work already.
    pub fn raise(&self, ticket: u64, limit: Option<usize>, posted: usize) {
        self.limit.store(limit.unwrap_or(0), Relaxed);
        // The thread that lists it will probably take part.
        self.places.store(limit.map_or(0, |limit| limit.saturating_sub(posted + 1)), Relaxed);
        self.ticket.store(ticket, Release);
    }

    pub fn ticket(&self) -> u64 {
        self.ticket.load(Acquire)
    }

    /// Whether a worker that prefers this slot should go and look.
    fn invites(&self, slot: usize) -> bool {
        let limit = self.limit.load(Relaxed);
        if limit == 0 {
            return true;
        }
        let turn = if slot < limit { 0 } else { now() + DEFERRING_NANOS };
        while self.places.load(Relaxed) > 0 && now() < turn {
            std::hint::spin_loop();
        }
        self.places.fetch_update(Relaxed, Relaxed, |places| places.checked_sub(1)).is_ok()
    }
}

/// How many followers a spread job may take on. Preparing those that are then cut off is waste, so it grows only while
/// jobs run to their ends.
#[derive(Default)]
pub struct Followers(AtomicUsize);

impl Followers {
    pub fn get(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub fn adapt(&self, cut_after: Option<usize>) {
        let new = cut_after.unwrap_or((2 * self.get() + 1).min(MOST_FOLLOWERS));
        if new != self.get() {
            self.0.store(new, Relaxed);
        }
    }
}

/// How many spread jobs there are at a time.
#[derive(Default)]
pub struct Rivals {
    live: AtomicUsize,
    /// The most that a new job has lately found, in [`RIVAL_MEMORY`]ths. A queue has none between one job and its next.
    recent: AtomicUsize,
}

impl Rivals {
    /// Counts a new job, and says how many others it should reckon with.
    pub fn add(&self) -> usize {
        let (others, recent) = (self.live.fetch_add(1, Relaxed), self.recent.load(Relaxed));
        let recent = (others * RIVAL_MEMORY).max(recent - recent.div_ceil(RIVAL_MEMORY));
        self.recent.store(recent, Relaxed);
        recent.div_ceil(RIVAL_MEMORY)
    }

    pub fn remove(&self) {
        self.live.fetch_sub(1, Relaxed);
    }
}

#[derive(Default)]
pub struct Hints {
    pub rivals: Padded<Rivals>,
    pub followers: Followers,
    pub signal: Padded<Signal>,
    /// The ticket of the entry that has waited longest, or 0.
    pub oldest: AtomicU64,
    /// Counts small jobs from outside the pool.
    pub small_jobs: AtomicU64,
    /// Small launches enqueued, ready or not, since the last large one.
    pub streak: AtomicU64,
    pub entries: AtomicUsize,
    /// The highest level that has an entry, or 0.
    pub top_level: AtomicUsize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seen {
    Work,
    Nothing,
}

pub struct Watch {
    /// The signal, as read under the lock.
    pub signal: u64,
    /// The slot that a worker prefers.
    pub slot: Option<usize>,
    pub nanos: u64,
    /// Whether to stay for as long as small jobs keep coming, so that their enqueuers need wake nobody.
    pub stays: bool,
}

impl Hints {
    pub fn watch(&self, mut watch: Watch, is_done: impl Fn() -> bool) -> Seen {
        let start = now();
        let (mut deadline, mut next_look) = (start + watch.nanos, start + LOOK_NANOS.min(watch.nanos));
        let (mut oldest, mut small_jobs) = (self.oldest.load(Relaxed), self.small_jobs.load(Relaxed));
        let (mut streak, mut oldest_since) = (self.streak.load(Relaxed), start);
        loop {
            for _ in 0..16 {
                let signal = &self.signal.0;
                let is_new = std::mem::replace(&mut watch.signal, signal.ticket()) != watch.signal;
                if is_new && watch.slot.is_none_or(|slot| signal.invites(slot)) || is_done() {
                    return Seen::Work;
                }
                std::hint::spin_loop();
            }
            let time = now();
            if time < next_look {
                continue;
            }
            let is_burst = std::mem::replace(&mut streak, self.streak.load(Relaxed)) + BURST_LAUNCHES <= streak;
            if std::mem::replace(&mut oldest, self.oldest.load(Relaxed)) != oldest || oldest == 0 {
                oldest_since = time;
            } else if !(is_burst && watch.stays) || time - oldest_since > BURST_NANOS {
                return Seen::Work;
            }
            let has_more = std::mem::replace(&mut small_jobs, self.small_jobs.load(Relaxed)) != small_jobs;
            if (has_more || is_burst) && watch.stays {
                deadline = time + watch.nanos;
            }
            if time >= deadline {
                return Seen::Nothing;
            }
            std::thread::yield_now();
            next_look = now() + LOOK_NANOS;
        }
    }
}
