//! What a device holds of a command.

use std::sync::atomic::Ordering::SeqCst;

use super::schedule::Ready;
use crate::{Command, Event, Priority, Result, Status, Throttle};

/// The sole right, and the duty, to run one command. The memory that the command names is ready.
#[must_use = "a task that is never finished holds up its dependants for ever"]
pub struct Task(pub(super) Event);

impl Task {
    pub fn event(&self) -> &Event {
        &self.0
    }

    #[inline]
    pub fn command(&self) -> &Command {
        // SAFETY: the task owns the command, and only `finish`, which consumes the task, writes it.
        unsafe { &*self.0.0.command.get() }.as_ref().unwrap_or(&Command::Marker)
    }

    #[inline]
    pub fn priority(&self) -> Priority {
        Priority::ALL[self.0.0.priority.load(SeqCst) as usize]
    }

    #[inline]
    pub fn throttle(&self) -> Throttle {
        self.0.0.lane.as_ref().map_or(Throttle::default(), |lane| lane.options.throttle)
    }

    /// Says that the command is about to run. Fails, and it must not run, if a fence that it waited for failed.
    #[inline]
    pub fn begin(&self) -> Result<()> {
        self.0.result()?;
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
