//! A stream is an in-order queue, plus the null stream's rules.
//!
//! The null stream is nothing but edges, added as a command is enqueued: its commands wait for the last command of
//! every blocking stream, and a blocking stream's commands wait for its last.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};

use platform::MAX_DEVICES;
use runtime::lock::RankedRw;
use runtime::{Command, Event, HostFunction, Launch, Queue, QueueOptions, Recording, threads};

use crate::busy::{BusyList, Events, Listed};
use crate::device::Device;
use crate::error::{Error, Result, ensure};
use crate::handle::Table;
use crate::{image, rank};

pub static STREAMS: Table<Arc<Stream>> = Table::new();

/// The handles that name a device's null stream, and the calling thread's own stream.
const LEGACY: usize = 1;
const PER_THREAD: usize = 2;

/// What a device knows of its streams.
#[repr(align(128))]
struct Streams {
    null: OnceLock<Arc<Stream>>,
    busy: BusyList<Stream>,
    /// The blocking streams that are being captured, which the null stream may not wait for.
    blocking_captures: AtomicUsize,
    /// The null stream writes, and blocking streams read, from their look at each other until the new command is listed.
    /// Otherwise two threads' commands could each miss the other, and run at once.
    null_order: RankedRw<{ rank::NULL_ORDER }>,
}

static BY_DEVICE: [Streams; MAX_DEVICES] = [const {
    Streams {
        null: OnceLock::new(),
        busy: BusyList::new(),
        blocking_captures: AtomicUsize::new(0),
        null_order: RankedRw::new(),
    }
}; _];

thread_local! {
    static DEFAULT_IS_OWN: Cell<bool> = const { Cell::new(false) };
    static OWN_STREAMS: RefCell<Vec<Arc<Stream>>> = const { RefCell::new(Vec::new()) };
}

/// A command that is sound to run at any time, and any number of times.
#[derive(Clone)]
pub struct Trusted<T = Command>(pub(crate) T);

impl<T> Trusted<T> {
    /// # Safety
    /// Each run of the command must meet the contract of [`Queue::enqueue`], which a C API passes on to its caller.
    pub unsafe fn new(command: T) -> Self {
        Self(command)
    }
}

impl<T> std::ops::Deref for Trusted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl From<Trusted<Launch>> for Trusted {
    fn from(launch: Trusted<Launch>) -> Self {
        Self(Command::Launch(launch.0))
    }
}

impl Trusted {
    pub fn host(function: HostFunction) -> Self {
        Self(Command::Host(function))
    }

    pub(crate) fn keep_alive(owner: Arc<dyn Any + Send + Sync>) -> Self {
        Self(Command::keep_alive(owner))
    }
}

impl Device {
    fn streams(&self) -> &'static Streams {
        &BY_DEVICE[self.ordinal]
    }

    pub fn null_stream(&'static self) -> &'static Arc<Stream> {
        self.streams().null.get_or_init(|| Arc::new(Stream::new(self, Kind::Null, QueueOptions::default())))
    }

    /// Once the thread is ending, the null stream stands in for it.
    fn own_stream(&'static self) -> Arc<Stream> {
        let find_or_make = |streams: &RefCell<Vec<Arc<Stream>>>| {
            let mut streams = streams.borrow_mut();
            let found = streams.iter().find(|stream| stream.device == self).cloned();
            let make = || Arc::new(Stream::new(self, Kind::Blocking, QueueOptions::default()));
            found.unwrap_or_else(|| streams.push_mut(make()).clone())
        };
        OWN_STREAMS.try_with(find_or_make).unwrap_or_else(|_| self.null_stream().clone())
    }

    pub fn is_active(&self) -> bool {
        self.streams().null.get().is_some()
    }

    /// The last unfinished command of each stream that `wanted` picks.
    pub(crate) fn pending(&self, wanted: impl Fn(&Stream) -> bool) -> Events {
        self.streams().busy.pending(wanted)
    }

    /// Waits for all work so far, and leaves any fault to be reported by the next synchronisation.
    pub fn drain(&self) -> Result {
        threads::check_not_forked()?;
        self.pending(|_| true).iter().for_each(|event| _ = event.wait());
        Ok(())
    }

    /// Reports, once, a failure in any of its streams.
    pub(crate) fn report_any_fault(&self) -> Result {
        self.pending(|_| false);
        self.streams().busy.report_fault()
    }
}

/// Runs a call in which the handle 0 means the calling thread's own stream.
pub fn with_own_default<T>(call: impl FnOnce() -> T) -> T {
    let before = DEFAULT_IS_OWN.replace(true);
    let result = call();
    DEFAULT_IS_OWN.set(before);
    result
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Null,
    Blocking,
    NonBlocking,
}

pub struct Stream {
    pub device: &'static Device,
    pub kind: Kind,
    pub queue: Queue,
    /// The compute units that it was asked to keep to, or nothing if all.
    pub unit_mask: Vec<u32>,
    is_listed: AtomicBool,
    is_capturing: AtomicBool,
    pub(crate) has_spoilt_capture: AtomicBool,
}

impl Listed for Stream {
    fn queue(&self) -> &Queue {
        &self.queue
    }

    fn is_listed(&self) -> &AtomicBool {
        &self.is_listed
    }
}

impl Stream {
    pub fn new(device: &'static Device, kind: Kind, options: QueueOptions) -> Self {
        let (queue, [is_listed, is_capturing, has_spoilt_capture]) =
            (Queue::new(device.core, options), Default::default());
        Self { device, kind, queue, unit_mask: Vec::new(), is_listed, is_capturing, has_spoilt_capture }
    }

    /// The handle 0 is the stream of the calls that name none.
    pub fn find(handle: usize) -> Result<Arc<Self>> {
        match handle {
            0 if DEFAULT_IS_OWN.get() => Ok(Device::current()?.own_stream()),
            0 | LEGACY => Ok(Device::current()?.null_stream().clone()),
            PER_THREAD => Ok(Device::current()?.own_stream()),
            handle => STREAMS.get(handle).map_err(|_| Error::Destroyed),
        }
    }

    pub fn is_capturing(&self) -> bool {
        self.is_capturing.load(Relaxed)
    }

    pub(crate) fn set_capturing(&self, is_capturing: bool) {
        self.is_capturing.store(is_capturing, Relaxed);
        self.has_spoilt_capture.store(false, Relaxed);
        let (count, change) = (&self.device.streams().blocking_captures, usize::from(self.kind == Kind::Blocking));
        _ = if is_capturing { count.fetch_add(change, Relaxed) } else { count.fetch_sub(change, Relaxed) };
    }

    /// Marks its capture as failed by the call that is about to return `error`.
    pub(crate) fn spoil_capture(&self, error: Error) -> Error {
        self.has_spoilt_capture.store(true, Relaxed);
        error
    }

    pub(crate) fn forbid_capture(&self) -> Result {
        if self.is_capturing() { Err(self.spoil_capture(Error::CaptureUnsupported)) } else { Ok(()) }
    }

    /// What a new command must wait for in other streams.
    fn implicit_waits(&self) -> Result<Events> {
        Ok(match self.kind {
            Kind::Null => {
                ensure(self.device.streams().blocking_captures.load(Relaxed) == 0, Error::CaptureImplicit)?;
                self.device.pending(|other| other.kind == Kind::Blocking)
            }
            Kind::Blocking => self.device.null_stream().queue.pending().into_iter().collect(),
            Kind::NonBlocking => Events::new(),
        })
    }

    /// Everything that a new command would wait for.
    pub(crate) fn outstanding(&self) -> Result<Events> {
        let mut events = self.implicit_waits()?;
        events.extend(self.queue.pending());
        Ok(events)
    }

    /// Comes first in whatever gives it work.
    fn accept(&self) -> Result {
        threads::check_not_forked()?;
        self.forbid_capture()?;
        image::anticipate(self.device);
        Ok(())
    }

    /// The implicit waits of a new command, and a guard under which they stay complete.
    fn take_turn(&self) -> Result<(Events, impl Sized)> {
        let order = &self.device.streams().null_order;
        let turn =
            ((self.kind == Kind::Null).then(|| order.write()), (self.kind == Kind::Blocking).then(|| order.read()));
        Ok((self.implicit_waits()?, turn))
    }

    /// As [`Queue::run_if_idle`], with the null stream's rules.
    pub(crate) fn run_if_idle(&self, command: &mut Trusted) -> Result<bool> {
        self.accept()?;
        let (waits, _turn) = self.take_turn()?;
        // SAFETY: the command is trusted.
        Ok(waits.is_empty() && unsafe { self.queue.run_if_idle(&mut command.0) }?)
    }

    /// Adds to the queue by `enqueue`, which is given the events to wait for: `after`, and the null stream's. It must not wait for the compiler.
    fn place(
        self: &Arc<Self>,
        after: &[Event],
        enqueue: impl FnOnce(&[Event]) -> runtime::Result<Event>,
    ) -> Result<Event> {
        let (mut waits, _turn) = self.take_turn()?;
        waits.extend(after.iter().filter(|event| !event.is_seen_finished()).cloned());
        let event = enqueue(&waits)?;
        self.list_as_busy();
        Ok(event)
    }

    /// Adds a marker, a timestamp or a barrier.
    pub(crate) fn mark(
        self: &Arc<Self>,
        after: &[Event],
        mark: fn(&Queue, &[Event]) -> runtime::Result<Event>,
    ) -> Result<Event> {
        self.accept()?;
        self.place(after, |waits| mark(&self.queue, waits))
    }

    fn likely_waits(&self, after: &[Event]) -> Vec<Event> {
        [&self.implicit_waits().unwrap_or_default(), after].concat()
    }

    /// Lets the device's synchronisations find its work and its faults.
    pub(crate) fn list_as_busy(self: &Arc<Self>) {
        self.device.streams().busy.add(self);
    }

    pub fn enqueue(self: &Arc<Self>, command: Trusted, after: Option<Event>) -> Result<Event> {
        self.accept()?;
        // SAFETY: the command is trusted.
        let enqueue = unsafe { self.queue.prepare(command.0, || self.likely_waits(after.as_slice())) }?;
        self.place(after.as_slice(), |waits| Ok(enqueue(waits)))
    }

    /// # Safety
    /// Each of its commands must meet the contract of [`Trusted::new`].
    pub(crate) unsafe fn replay(self: &Arc<Self>, recording: &Recording, after: &[Event]) -> Result<Event> {
        self.accept()?;
        // SAFETY: by this function's contract.
        let replay = unsafe { self.queue.prepare_replay(recording, || self.likely_waits(after)) }?;
        self.place(after, |waits| Ok(replay(waits)))
    }

    /// What "the stream has finished" means. For the null stream, that includes the streams that it would wait for.
    pub(crate) fn unfinished(&self) -> Result<Events> {
        threads::check_not_forked()?;
        self.forbid_capture()?;
        if self.kind == Kind::Null { self.outstanding() } else { Ok(self.queue.pending().into_iter().collect()) }
    }

    pub fn query(&self) -> Result {
        ensure(self.unfinished()?.is_empty(), Error::NotReady)?;
        self.wait_for(&[])
    }

    /// Waits, and reports the fault of any command that this stream has run or has waited for.
    pub(crate) fn wait_for(&self, events: &[Event]) -> Result {
        let failures = events.iter().filter(|event| event.wait().is_err()).count();
        self.queue.take_fault()?;
        if failures > 0 {
            return self.device.report_any_fault().and(Err(Error::LaunchFailure));
        }
        self.device.streams().busy.report_fault()
    }
}
