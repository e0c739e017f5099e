//! What a device holds of a command.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::schedule::Ready;
use crate::{Command, Event, Priority, Result, Status, Throttle};

/// The sole right, and the duty, to run one command. The memory that the command names is ready.
#[must_use = "a task that is never finished holds up its dependants for ever"]
pub struct Task(pub(super) Event);

impl Task {
    #[inline]
    pub(super) fn node(&self) -> &super::Node {
        &self.event().0
    }

    pub fn event(&self) -> &Event {
        &self.0
    }

    #[inline]
    pub fn command(&self) -> &Command {
        // SAFETY: the task owns the command, and only `finish`, which consumes the task, writes it.
        unsafe { &*self.node().command.get() }.as_ref().unwrap_or(&Command::Marker)
    }

    #[inline]
    pub fn priority(&self) -> Priority {
        Priority::ALL[self.node().priority.load(SeqCst) as usize]
    }

    #[inline]
    pub fn throttle(&self) -> Throttle {
        self.node().queue.as_ref().map_or(Throttle::default(), |queue| queue.options.throttle)
    }

    /// Whether anything may wait for this command and not for the next in its queue.
    pub fn is_watched(&self) -> bool {
        self.0.is_watched()
    }

    pub fn is_timed(&self) -> bool {
        self.node().is_timed
    }

    /// Replaces the host's readings with the device's own, moved no further than keeps the times in order.
    pub fn set_times(&self, started: u64, finished: u64) {
        let times = &self.node().times;
        let earliest = times[Status::Submitted as usize].load(Relaxed).max(started);
        times[Status::Running as usize].store(earliest, Relaxed);
        times[Status::Finished as usize].store(earliest + finished.saturating_sub(started), Relaxed);
    }

    /// Fails, and the command must not run, if a fence that it waited for failed.
    #[inline]
    pub fn may_run(&self) -> Result<()> {
        self.0.result()
    }

    /// Says that the command is about to run, if it [may](Self::may_run).
    #[inline]
    pub fn begin(&self) -> Result<()> {
        self.may_run()?;
        self.0.advance(Status::Running);
        Ok(())
    }

    /// Finishes the event, and starts the commands that were waiting only for it.
    pub fn finish(self, result: Result<()>) {
        let mut ready = Ready::new();
        self.0.retire(result, &mut ready);
        ready.start_all();
    }
}
