//! Commands that a device may run before the graph has started them.
//!
//! Finishing one command and starting the next is serial work, during which a device with many cores stands still. If
//! nobody can tell when the first finishes, and the second waits for nothing else, the device may run both and report
//! them afterwards, in order.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::{Command, Event, Result, Task};

/// A command that waits only for the one before it. It must not run unless that has, and has succeeded.
pub struct Follower(Event);

impl Task {
    /// The commands that follow this one in a row.
    ///
    /// # Safety
    /// None of them may be used once the task has been finished.
    pub unsafe fn followers(&self) -> impl Iterator<Item = Follower> + use<> {
        let mut last = self.0.clone();
        std::iter::from_fn(move || Follower::of(&last).inspect(|next| last = next.0.clone()))
    }

    /// Whether it may have [followers](Self::followers).
    #[inline]
    pub fn may_lead(&self) -> bool {
        self.0.may_lead()
    }
}

impl Event {
    fn may_lead(&self) -> bool {
        !self.is_watched() && !self.0.is_timed && !self.0.is_fenced
    }
}

impl Follower {
    /// `leader` cannot finish meanwhile.
    fn of(leader: &Event) -> Option<Self> {
        let next = match &leader.may_lead().then(|| leader.0.links.lock())?.dependants[..] {
            [only] => only.to.clone(),
            _ => return None,
        };
        // The one dependency that is left is the leader, so the enqueuer has let go, and no other can fail it.
        let is_next = next.0.unmet.load(SeqCst) == 1 && next.0.failure.get().is_none();
        (is_next && next.queue_id() == leader.queue_id() && !next.0.is_timed)
            .then_some(Self(next))
            .filter(Self::is_ready)
    }

    /// Whether starting it would only hand it to the device.
    fn is_ready(&self) -> bool {
        let (command, mut may_move) = (self.command(), false);
        command.visit_buffers(|buffer, _, _| may_move |= buffer.is_replicated());
        let is_for_device = !matches!(command, Command::Host(_) | Command::Marker | Command::Migrate { .. });
        is_for_device && !may_move && command.build_failure().is_none()
    }

    #[inline]
    pub fn command(&self) -> &Command {
        // SAFETY: the command is written next by whoever starts the node, which waits for the task that it follows.
        unsafe { &*self.0.0.command.get() }.as_ref().unwrap_or(&Command::Marker)
    }

    /// Says that it has run. Its event finishes when the one before it does.
    pub fn report(self, result: Result<()>) {
        let node = &self.0.0;
        _ = result.map_err(|error| node.failure.set(Box::new(error)));
        node.has_run.store(true, Relaxed);
    }
}
