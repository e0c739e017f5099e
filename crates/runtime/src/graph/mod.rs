//! The graph of commands that have not finished.
//!
//! A command and its event are one allocation, with a count of unmet dependencies. An edge is of one of two kinds: most
//! are met when the predecessor finishes, but between two commands of a device that orders its own work, an edge is met
//! when the predecessor is submitted, and the device gets its fence. Either kind may carry failure. Whoever meets a
//! command's last dependency starts it, in a loop rather than by recursion, so a chain may have any length.

mod event;
mod follower;
mod schedule;
mod task;

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, Condvar, OnceLock};

pub use event::{Event, Status, Times, Waiter, now};
pub use follower::Follower;
pub(crate) use schedule::{Link, is_retiring};
use smallvec::SmallVec;
pub use task::Task;

use crate::lock::{EVENT_LINKS, Ranked};
use crate::queue::QueueState;
use crate::{Command, Error, Fence};

struct Node {
    /// `None` for a user event.
    queue: Option<Arc<QueueState>>,
    /// Touched only by the node's owner: its enqueuer, then whoever takes `unmet` to zero, then its [`Task`].
    /// Between the first two, a [`Follower`] may read it.
    command: UnsafeCell<Option<Command>>,
    /// Dependencies not yet met, plus one while edges are being added.
    unmet: AtomicU32,
    /// A [`Status`]. Written under `links`.
    status: AtomicU8,
    /// A [`Priority`](crate::Priority), which dependants may raise.
    priority: AtomicU8,
    /// Whether its device orders it against others by fences.
    is_fenced: bool,
    is_timed: bool,
    /// Whether it may fail of itself once submitted, too late for a GPU to hold back what needs it.
    may_fail_late: bool,
    /// Whether nothing but its own queue has a use for the moment at which it finishes.
    is_dismissed: AtomicBool,
    /// Whether a thread has waited for this very node, and not merely for one that follows it.
    is_waited_on: AtomicBool,
    /// Whether it stands for a compile, which orders nothing as far as the program can tell.
    is_build: AtomicBool,
    has_its_buffers: AtomicBool,
    /// Whether it ran as a [`Follower`], so that starting it only finishes it.
    has_run: AtomicBool,
    /// Whether a predecessor could still fail it after it has been submitted.
    may_be_cancelled: AtomicBool,
    /// The thread that last began to wait for this node or a dependant, or 0.
    awaited_by: AtomicUsize,
    /// Set before it runs if a predecessor fails, and otherwise as it finishes.
    failure: OnceLock<Box<Error>>,
    times: [AtomicU64; 4],
    links: Ranked<Links, EVENT_LINKS>,
    finished: Condvar,
}

// SAFETY: `command` is the only field that is not `Sync`. It has one owner at a time, and ownership passes through
// `unmet` with acquire-release ordering.
unsafe impl Sync for Node {}

#[derive(Default)]
struct Links {
    /// Where promotion and waiters look for what holds this node up. Cleared when it finishes.
    predecessors: SmallVec<[Event; 2]>,
    dependants: SmallVec<[Edge; 2]>,
    /// Set once its device has it, until it finishes.
    fence: Option<Fence>,
    callbacks: Vec<Callback>,
    has_sleepers: bool,
}

impl Links {
    fn is_empty(&self) -> bool {
        let Self { predecessors, dependants, fence, callbacks, has_sleepers } = self;
        predecessors.is_empty() && dependants.is_empty() && fence.is_none() && callbacks.is_empty() && !has_sleepers
    }
}

struct Edge {
    to: Event,
    met: Met,
    carries_failure: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Met {
    WhenFinished,
    WhenSubmitted,
    /// The edge remains only to carry failure.
    Already,
}

struct Callback {
    at: Status,
    call: Box<dyn FnOnce(&Event) + Send>,
}
