//! Holding an enqueuer back while its queue is long, so that memory stays flat.
//!
//! The enqueuer cannot simply wait, because the queue may be waiting for it: at a user event, in a host function or in
//! a kernel that polls. The first can be seen, and ends the wait. The others look like any slow command, so the wait
//! ends when nothing has finished for a time in proportion to the backlog, which may then double. Slow commands soon
//! meet a patience that outlasts them, and a queue that is really stuck costs some microseconds for each command.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::threads::lock;

/// Unfinished commands beyond which an enqueuer gives way.
pub const LIMIT: u64 = 2048;
/// Commands between two looks at the backlog.
pub const LOOK_EVERY: u64 = LIMIT / 8;
/// How long an enqueuer waits for the next command to finish, for each [`LIMIT`] of its backlog.
const PATIENCE: Duration = Duration::from_millis(20);
/// How long nothing must finish before it is worth searching for a user event.
const SEARCH_AFTER: Duration = Duration::from_micros(200);
const SHORTEST_SLEEP: Duration = Duration::from_micros(50);
const LONGEST_SLEEP: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Backlog {
    finished: AtomicU64,
    stall: Mutex<Stall>,
}

/// The last time that an enqueuer gave up waiting.
#[derive(Clone, Copy, Default)]
struct Stall {
    finished: u64,
    /// The backlog that needs no wait until another command finishes.
    tolerated: u64,
}

impl Backlog {
    pub fn count_finished(&self) {
        self.finished.fetch_add(1, Relaxed);
    }

    /// Whether too many of the first `enqueued` commands are unfinished.
    pub fn is_long(&self, enqueued: u64) -> bool {
        enqueued.saturating_sub(self.finished.load(Relaxed)) > LIMIT
    }

    /// Waits until few of the first `enqueued` commands are unfinished or, if that takes long, until as many have
    /// finished as were `added` since the last look. `is_gated` says whether only a user event can move the queue.
    #[cold]
    pub fn give_way(&self, enqueued: u64, added: u64, is_gated: impl FnOnce() -> bool) {
        let (start, finished_at_start) = (Instant::now(), self.finished.load(Relaxed));
        let (length, stall) = (enqueued.saturating_sub(finished_at_start), *lock(&self.stall));
        if stall.finished == finished_at_start && length < stall.tolerated {
            return;
        }
        let patience = PATIENCE.mul_f64(length as f64 / LIMIT as f64);
        let (mut finished, mut moved_at, mut search) = (finished_at_start, start, Some(is_gated));
        let tolerated = loop {
            let waited = start.elapsed();
            if finished + LIMIT / 2 >= enqueued || waited > PATIENCE && finished - finished_at_start >= added {
                return;
            }
            std::thread::sleep((waited / 16).clamp(SHORTEST_SLEEP, LONGEST_SLEEP));
            let before = std::mem::replace(&mut finished, self.finished.load(Relaxed));
            let stalled = moved_at.elapsed();
            if finished != before {
                moved_at = Instant::now();
            } else if search.take_if(|_| stalled > SEARCH_AFTER).is_some_and(|is_gated| is_gated()) {
                break u64::MAX;
            } else if stalled > patience {
                break 2 * enqueued.saturating_sub(finished);
            }
        };
        *lock(&self.stall) = Stall { finished, tolerated };
    }
}
