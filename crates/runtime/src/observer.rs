//! The one hook through which tools watch the runtime. With none attached, each call site costs a load and a branch.

use std::sync::OnceLock;

use artifact::request::Request;

use crate::{Command, Event, Times};

/// Methods run on whichever thread caused them, and must not enqueue or wait.
#[allow(unused_variables)]
pub trait Observer: Send + Sync {
    /// `command` will run after `predecessors`, some of which may have finished. Moves of buffers come here too.
    fn enqueued(&self, event: &Event, command: &Command, predecessors: &[Event]) {}

    /// The event has completed or failed, and has its [`Event::times`]. Its waiters have not yet woken.
    fn finished(&self, event: &Event) {}

    /// The calling thread has waited for the event.
    fn waited(&self, event: &Event) {}

    /// The compiler answered a request that the cache could not.
    fn compiled(&self, request: &Request, times: Times) {}

    /// A buffer or an allocation took this memory.
    fn allocated(&self, address: usize, bytes: usize) {}

    fn freed(&self, address: usize) {}
}

static OBSERVER: OnceLock<Box<dyn Observer>> = OnceLock::new();

/// Attaches the process's observer. Returns false if it already has one.
pub fn attach(observer: Box<dyn Observer>) -> bool {
    OBSERVER.set(observer).is_ok()
}

pub(crate) fn is_attached() -> bool {
    OBSERVER.get().is_some()
}

pub(crate) fn tell(news: impl FnOnce(&dyn Observer)) {
    if let Some(observer) = OBSERVER.get() {
        news(observer.as_ref());
    }
}
