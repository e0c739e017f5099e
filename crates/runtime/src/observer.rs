//! The one hook through which tools watch the runtime. With none attached, each call site costs a load and a branch.

use std::ops::Range;
use std::sync::OnceLock;

use artifact::check::Site;
use artifact::request::Request;

use crate::memory::Storage;
use crate::options::Options;
use crate::{Command, Event, Launch, Times, now};

/// Methods run on whichever thread caused them, and must not enqueue or wait.
#[allow(unused_variables)]
pub trait Observer: Send + Sync {
    /// `command` will run after `predecessors`, some of which may have finished. Moves of buffers come here too.
    fn enqueued(&self, event: &Event, command: &Command, predecessors: &[Event]) {}

    /// The event has completed or failed, and has its [`Event::times`]. Its waiters have not yet woken.
    fn finished(&self, event: &Event) {}

    /// The program knows that the event has finished: it waited, asked, or was called back.
    fn waited(&self, event: &Event) {}

    /// The compiler answered a request that the cache could not.
    fn compiled(&self, request: &Request, times: Times) {}

    /// A buffer or an allocation took this memory. If it `is_blank`, only commands can give it contents.
    fn allocated(&self, address: usize, bytes: usize, is_blank: bool) {}

    /// The memory is freed when `storage` is dropped.
    fn freed(&self, storage: Box<dyn Storage>) {}

    /// An API call that began at `start` has returned.
    fn called(&self, name: &str, start: u64) {}

    /// A stretch of its own run that the program named, and that began at `start`, has ended.
    fn range_ended(&self, name: &str, start: u64) {}

    /// An API call was used wrongly.
    fn refused(&self, call: &str, reason: &str) {}

    /// The program holds one more, or one fewer, of the objects of this Rust type.
    fn counted(&self, kind: &'static str, change: isize) {}

    fn exiting(&self) {}

    /// Whether kernels are to be built with checks, and run under an [`Inspector`].
    fn checks_kernels(&self) -> bool {
        false
    }

    /// For one thread's part of a launch that [`Observer::enqueued`] has seen.
    fn inspect<'a>(&'a self, launch: &'a Launch) -> Option<Box<dyn Inspector + 'a>> {
        None
    }
}

/// Watches checked code run, one group at a time.
pub trait Inspector {
    /// `group` is its number in the grid, x fastest.
    fn begin_group(&mut self, group: u64, items: usize, memory: GroupMemory);

    /// Answers [`artifact::check::SERVICE`].
    fn visit(&mut self, site: &Site, base: usize, address: usize, item_and_bytes: u64) -> usize;

    fn end_group(&mut self);
}

/// The addresses of a group's own memory.
#[derive(Clone, Default)]
pub struct GroupMemory {
    /// The dynamic part comes last.
    pub local: Range<usize>,
    pub private: [Range<usize>; 2],
}

static OBSERVER: OnceLock<Box<dyn Observer>> = OnceLock::new();

/// Attaches the process's observer. Returns false if it already has one.
pub fn attach(observer: Box<dyn Observer>) -> bool {
    OBSERVER.set(observer).is_ok()
}

#[inline]
pub fn get() -> Option<&'static dyn Observer> {
    OBSERVER.get().map(Box::as_ref)
}

pub fn is_attached() -> bool {
    get().is_some()
}

pub fn checks_kernels() -> bool {
    get().is_some_and(Observer::checks_kernels)
}

#[inline]
pub fn tell(news: impl FnOnce(&dyn Observer)) {
    if let Some(observer) = get() {
        news(observer);
    }
}

/// Runs the body of an API call.
#[inline]
pub fn call<T>(name: &str, body: impl FnOnce() -> T) -> T {
    let start = get().map(|_| now());
    let result = body();
    if let Some((observer, start)) = get().zip(start) {
        observer.called(name, start);
    }
    result
}

/// An API call has failed with `code`. Unless it `is_misuse`, a sound program may meet that.
#[cold]
pub fn failed(call: &str, code: impl std::fmt::Display, reason: &str, is_misuse: bool) {
    if Options::get().logs_failures {
        _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("lanewise: {call} returned {code}: {reason}\n").as_bytes(),
        );
    }
    if is_misuse {
        tell(|observer| observer.refused(call, reason));
    }
}
