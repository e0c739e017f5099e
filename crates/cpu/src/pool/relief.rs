//! Spare slots, for work that a resident kernel may be waiting for.
//!
//! A running group is never interrupted, so groups that poll in every slot would shut out the copy or the kernel that
//! is to release them. Nothing tells such a group from a slow one, so the pool goes by time: once every slot has been
//! inside one chunk of a kernel that may poll for [`PATIENCE`], other ready work gets a spare slot and a thread, and
//! the system shares out the CPUs. Another launch gets a spare only when those in use are stuck too.
//!
//! Only kernels that may poll report here, and the monitor's thread exists only around times when they fill the pool.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Instant;

use runtime::threads;

use super::board::{Board, Class, Stuck, Turn, throttled_share};
use super::{Pool, placement};
use crate::machine::THIS_THREAD;
use crate::services::SPARES_AT_WORK;
use crate::slot::Slot;
use crate::tuning::{LINGER, LONGEST_SLEEP, PATIENCE, SHORTEST_SLEEP, SPARE_SLOTS};
use crate::work::Work;

/// Slots whose progress is followed together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tier {
    Unthrottled,
    Throttled,
    Spare,
}

impl Tier {
    const ALL: [Self; 3] = [Self::Unthrottled, Self::Throttled, Self::Spare];
}

#[derive(Default)]
pub struct Relief {
    /// The slots that are inside a kernel that may poll, by whether it is throttled.
    polling: [AtomicUsize; 2],
    /// By [`Tier`]: whether such a slot has begun or ended a chunk since the monitor last looked.
    has_moved: [AtomicBool; Tier::ALL.len()],
    is_monitored: AtomicBool,
}

/// A slot's stay in a kernel that may poll.
pub struct Polling {
    count: &'static AtomicUsize,
    has_moved: &'static AtomicBool,
}

impl Polling {
    pub fn note_progress(&self) {
        if !self.has_moved.load(Relaxed) {
            self.has_moved.store(true, Relaxed);
        }
    }
}

impl Drop for Polling {
    fn drop(&mut self) {
        self.count.fetch_sub(1, SeqCst);
    }
}

impl Pool {
    pub(super) fn begin_polling(&'static self, slot: &Slot, class: Class) -> Polling {
        let relief = &self.relief.0;
        let tier = match class.is_throttled {
            _ if slot.index >= self.slots => Tier::Spare,
            true => Tier::Throttled,
            false => Tier::Unthrottled,
        };
        let count = &relief.polling[usize::from(class.is_throttled)];
        let polling = Polling { count, has_moved: &relief.has_moved[tier as usize] };
        polling.note_progress();
        count.fetch_add(1, SeqCst);
        if self.claim_monitor() && threads::spawn("lanewise-relief", || self.monitor()).is_err() {
            relief.is_monitored.store(false, SeqCst);
        }
        polling
    }

    /// How many slots are inside a kernel that may poll, by whether it is throttled.
    fn polling_slots(&self) -> [usize; 2] {
        self.relief.0.polling.each_ref().map(|count| count.load(SeqCst))
    }

    fn may_be_stuck(&self) -> bool {
        let [unthrottled, throttled] = self.polling_slots();
        unthrottled + throttled >= self.slots || throttled >= throttled_share(self.slots)
    }

    /// Whether a monitor is needed and there is none, in which case the caller must provide it. A slot counts itself
    /// before it asks, and a monitor resigns before it asks, so one of them sees the other.
    fn claim_monitor(&self) -> bool {
        let is_monitored = &self.relief.0.is_monitored;
        !is_monitored.load(SeqCst) && self.may_be_stuck() && !is_monitored.swap(true, SeqCst)
    }

    fn monitor(&'static self) {
        self.affinity.iter().for_each(|affinity| affinity.apply_to(THIS_THREAD));
        let (relief, mut sleep) = (&self.relief.0, LONGEST_SLEEP);
        let mut needed_at = Instant::now();
        let mut moved_at = [needed_at; Tier::ALL.len()];
        loop {
            std::thread::park_timeout(sleep);
            sleep = LONGEST_SLEEP.min(2 * sleep);
            let time = Instant::now();
            for tier in Tier::ALL.into_iter().filter(|&tier| relief.has_moved[tier as usize].swap(false, Relaxed)) {
                moved_at[tier as usize] = time;
            }
            if self.may_be_stuck() {
                needed_at = time;
                if self.relieve(|tier| time - moved_at[tier as usize] >= PATIENCE) {
                    sleep = SHORTEST_SLEEP;
                }
            } else if time - needed_at > LINGER {
                relief.is_monitored.store(false, SeqCst);
                if !self.claim_monitor() {
                    return;
                }
            }
        }
    }

    fn stuck_slots(&self, board: &Board, is_still: impl Fn(Tier) -> bool) -> Option<Stuck> {
        let [unthrottled, throttled] = self.polling_slots();
        if board.spares_in_use() > 0 && !is_still(Tier::Spare) {
            None
        } else if board.is_filled_by(unthrottled + throttled) && is_still(Tier::Unthrottled) {
            Some(Stuck::All)
        } else {
            board.is_throttled_share_filled_by(throttled).then_some(Stuck::Throttled)
        }
    }

    /// Starts work on spare slots if the others are stuck and it is waiting. Returns whether it did.
    fn relieve(&'static self, is_still: impl Fn(Tier) -> bool) -> bool {
        if self.hints.entries.load(Relaxed) == 0 || !is_still(Tier::Throttled) {
            return false;
        }
        let mut board = self.sleep().lock();
        let stuck = self.stuck_slots(&board, is_still);
        let mut turns = Vec::from_iter(stuck.and_then(|stuck| board.take_spare(stuck)));
        let lacking = turns
            .first()
            .map_or(0, |turn| self.meeting_groups(turn).saturating_sub(self.slots + board.spares_in_use()));
        turns.extend((0..lacking).map_while(|_| board.take_spare(stuck?)));
        board.unlock();
        let has_started = !turns.is_empty();
        turns.into_iter().for_each(|turn| self.run_on_spare(turn));
        has_started
    }

    /// How many groups a turn's launch has, if they may all be waiting for each other. They get their slots together.
    fn meeting_groups(&self, turn: &Turn) -> usize {
        let work = Work::of(turn.item.job().task.command());
        if work.may_meet_within(self.slots + SPARE_SLOTS) { work.units() as usize } else { 0 }
    }

    fn run_on_spare(&'static self, turn: Turn) {
        let monitor = std::thread::current();
        threads::run_blocking(move || {
            SPARES_AT_WORK.fetch_add(1, Relaxed);
            self.run(self.sleep().lock(), turn, None).0.unlock();
            SPARES_AT_WORK.fetch_sub(1, Relaxed);
            placement::leave();
            monitor.unpark();
        });
    }
}
