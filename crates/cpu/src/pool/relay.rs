//! Hands a spread job straight to the workers that ran the one before.
//!
//! Through the board, each slot takes the lock once to join a job and once to leave it, which on many cores is longer
//! than a brief launch. So a worker that finds no more to claim, while nothing else has been listed, keeps its slot and
//! *lingers* at a mailbox. Whoever lists the next job, under the lock, posts it there or recalls the worker to the board.
//!
//! The lister shows its ticket and then reads the mailboxes; a worker opens its mailbox and then reads the ticket. So
//! one of them sees the other, and no worker lingers past work that it has missed.
//!
//! Workers spin on one *bell* rather than on their mailboxes. A line that is watched takes a round trip to write, and on
//! 16 cores the last worker would hear of a job 5 µs after the first.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use runtime::arch::prefetch_to_write;
use runtime::now;

use super::hints::Padded;
use super::spread::Spread;
use crate::tuning::{LOOK_NANOS, RESERVED_NANOS};

const CLOSED: usize = 0;
const RECALLED: usize = 1;
/// With the level of the worker's last job added. Anything past these is the address of a job.
const OPEN: usize = 2;
const MOST_LEVELS: usize = 8;

/// Why a worker comes back to the board.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// It did not linger, or just missed a job.
    Done,
    /// The board counts on its coming.
    Recalled,
    TimedOut,
}

pub struct Relay {
    /// By slot. Slot 0 is the one that waiters prefer, so its worker never lingers.
    mailboxes: Box<[Padded<AtomicUsize>]>,
    /// That of the latest listing.
    ticket: Padded<AtomicU64>,
    /// Changes after mailboxes have been written.
    bell: Padded<AtomicU64>,
    /// While the last free slot is kept for the thread that listed a job: the slot whose worker must call another to it
    /// if that thread does not come. Otherwise 0.
    keeper: Padded<AtomicUsize>,
}

fn is_open(word: usize) -> bool {
    (OPEN..OPEN + MOST_LEVELS).contains(&word)
}

/// Spins until `is_over` or the deadline, and yields now and then, since what it waits for may want this CPU.
pub fn spin_until(deadline: u64, mut is_over: impl FnMut() -> bool) {
    let mut next_yield = now() + LOOK_NANOS;
    while !is_over() {
        match now() {
            time if time >= deadline => break,
            time if time >= next_yield => {
                std::thread::yield_now();
                next_yield = now() + LOOK_NANOS;
            }
            _ => std::hint::spin_loop(),
        }
    }
}

impl Relay {
    pub fn new(slots: usize) -> Self {
        let (ticket, bell, keeper) = Default::default();
        Self { mailboxes: (0..slots).map(|_| Padded::default()).collect(), ticket, bell, keeper }
    }

    /// `is_idle` says that no worker holds a slot.
    pub fn show(&self, ticket: u64, is_idle: bool) {
        if is_idle { self.ticket.0.store(ticket, Relaxed) } else { self.ticket.0.store(ticket, SeqCst) }
    }

    /// Whether anything has been listed since this ticket.
    pub fn has_listed_since(&self, ticket: u64) -> bool {
        self.ticket.0.load(SeqCst) != ticket
    }

    /// Only under the lock.
    fn ring(&self) {
        self.bell.0.store(self.bell.0.load(Relaxed) + 1, Release);
    }

    /// The slots that linger.
    pub fn lingering(&self) -> impl Iterator<Item = usize> {
        (1..self.mailboxes.len()).filter(|&slot| is_open(self.mailboxes[slot].0.load(SeqCst)))
    }

    /// Posts a job to at most so many workers whose last job had its level, and says to how many.
    pub fn post(&self, spread: &Arc<Spread>, level: usize, most: usize, keeps_slot: bool) -> usize {
        self.mailboxes.iter().for_each(prefetch_to_write);
        let mut posted = 0;
        for slot in self.lingering() {
            if posted == most {
                break;
            } else if posted == 0 && keeps_slot {
                self.keeper.0.store(slot, Relaxed);
            }
            let job = Arc::into_raw(spread.clone());
            match self.mailboxes[slot].0.compare_exchange(OPEN + level, job.expose_provenance(), SeqCst, Relaxed) {
                Ok(_) => posted += 1,
                // SAFETY: nobody took the reference that was made above.
                Err(_) => drop(unsafe { Arc::from_raw(job) }),
            }
        }
        if posted == 0 {
            self.release_slot()
        } else {
            self.ring()
        }
        posted
    }

    /// Takes back a job from the workers that have not yet looked, since one that is off its CPU would hold up its end.
    pub fn retract(&self, spread: &Arc<Spread>, level: usize) {
        let job = Arc::as_ptr(spread);
        for Padded(mailbox) in self.mailboxes.iter().filter(|it| it.0.load(Relaxed) == job.addr()) {
            if mailbox.compare_exchange(job.addr(), OPEN + level, SeqCst, Relaxed).is_ok() {
                // SAFETY: `post` left a reference there, which its worker can no longer take.
                unsafe { Arc::decrement_strong_count(job) };
            }
        }
    }

    /// Calls at most so many workers back to the board, and says how many.
    pub fn recall(&self, most: usize) -> usize {
        let recall = |&slot: &usize| {
            self.mailboxes[slot].0.fetch_update(SeqCst, SeqCst, |word| is_open(word).then_some(RECALLED)).is_ok()
        };
        let recalled = self.lingering().filter(recall).take(most).count();
        if recalled > 0 {
            self.ring();
        }
        recalled
    }

    pub fn keeps_slot(&self) -> bool {
        self.keeper.0.load(Relaxed) != 0
    }

    pub fn release_slot(&self) {
        if self.keeps_slot() {
            self.keeper.0.store(0, Relaxed);
        }
    }

    /// For a worker that has been posted a job: whether it must call another to the slot that was kept in vain.
    pub fn must_staff(&self, slot: usize) -> bool {
        let is_keeper = || self.keeper.0.load(Relaxed) == slot;
        if is_keeper() {
            spin_until(now() + RESERVED_NANOS, || !is_keeper());
        }
        is_keeper()
    }

    /// Waits up to `nanos` for a job. `ticket` and `level` are those of the job that the worker has just left.
    pub fn linger(&self, slot: usize, ticket: u64, level: usize, nanos: u64) -> Result<Arc<Spread>, Ending> {
        let (mailbox, start) = (&self.mailboxes[slot].0, now());
        let mut bell = self.bell.0.load(Acquire);
        mailbox.store(OPEN + level, SeqCst);
        let has_missed = self.has_listed_since(ticket);
        let has_mail = || {
            let has_rung = std::mem::replace(&mut bell, self.bell.0.load(Acquire)) != bell;
            has_rung && {
                prefetch_to_write(mailbox);
                !is_open(mailbox.load(Relaxed))
            }
        };
        if !has_missed {
            spin_until(start + nanos, has_mail);
        }
        match mailbox.swap(CLOSED, SeqCst) {
            RECALLED => Err(Ending::Recalled),
            word if is_open(word) && (has_missed || now() < start + nanos) => Err(Ending::Done),
            word if is_open(word) => Err(Ending::TimedOut),
            // SAFETY: `post` left a reference at this address, and closing the mailbox has made it ours alone.
            address => Ok(unsafe { Arc::from_raw(std::ptr::with_exposed_provenance(address)) }),
        }
    }
}
