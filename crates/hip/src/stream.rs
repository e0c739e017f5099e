//! A stream is an in-order queue, plus the null stream's rules and capture.
//!
//! The null stream is nothing but edges, added as a command is enqueued: its commands wait for the last command of
//! every blocking stream, and a blocking stream's commands wait for its last.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use runtime::threads::{self, lock};
use runtime::{Event, Queue, QueueOptions};

use crate::device::{Device, Events};
use crate::error::{Result, ensure};
use crate::ffi::FromC;
use crate::graph::capture::Capture;
use crate::handle::{Missing, Table};
use crate::sys::*;
use crate::thread;
use crate::work::Work;

pub static STREAMS: Table<Arc<Stream>> = Table::new();

const LEGACY: usize = 1;
const PER_THREAD: usize = 2;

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
    /// Whether it is on its device's list of busy streams.
    pub is_listed: AtomicBool,
    /// Whether `capture` is set, to be read without the lock.
    pub is_capturing: AtomicBool,
    pub capture: Mutex<Option<Capture>>,
}

impl Stream {
    pub fn new(device: &'static Device, kind: Kind, options: QueueOptions) -> Self {
        Self {
            device,
            kind,
            queue: Queue::new(device.core, options),
            unit_mask: Vec::new(),
            is_listed: AtomicBool::new(false),
            is_capturing: AtomicBool::new(false),
            capture: Mutex::default(),
        }
    }

    pub fn null(device: &'static Device) -> Self {
        Self::new(device, Kind::Null, QueueOptions::default())
    }

    pub fn plain(device: &'static Device) -> Self {
        Self::new(device, Kind::Blocking, QueueOptions::default())
    }

    /// The stream of the calls that name none.
    pub fn default() -> Result<Arc<Self>> {
        Ok(thread::default_stream(Device::current()?))
    }

    pub fn is_capturing(&self) -> bool {
        self.is_capturing.load(Relaxed)
    }

    /// What a new command must wait for in other streams.
    fn implicit_waits(&self) -> Result<Events> {
        Ok(match self.kind {
            Kind::Null => {
                ensure(self.device.blocking_captures.load(Relaxed) == 0, hipErrorStreamCaptureImplicit)?;
                self.device.pending(|other| other.kind == Kind::Blocking)
            }
            Kind::Blocking => self.device.null_stream().queue.pending().into_iter().collect(),
            Kind::NonBlocking => Events::new(),
        })
    }

    /// Everything that a new command would wait for.
    pub fn outstanding(&self) -> Result<Events> {
        let mut events = self.implicit_waits()?;
        events.extend(self.queue.pending());
        Ok(events)
    }

    /// Adds to the queue by `enqueue`, which is given the events to wait for: `after`, and the null stream's.
    pub fn place(
        self: &Arc<Self>,
        after: impl IntoIterator<Item = Event>,
        enqueue: impl FnOnce(&Queue, &[Event]) -> runtime::Result<Event>,
    ) -> Result<Event> {
        self.forbid_capture()?;
        let mut waits = self.implicit_waits()?;
        waits.extend(after.into_iter().filter(|event| !event.is_seen_finished()));
        let event = enqueue(&self.queue, &waits)?;
        self.device.note_busy(self);
        Ok(event)
    }

    pub fn enqueue(self: &Arc<Self>, command: runtime::Command, after: Option<Event>) -> Result<Event> {
        // SAFETY: HIP makes its caller answer for the memory that a command names, until the command has finished.
        self.place(after, |queue, waits| unsafe { queue.enqueue(command, waits) })
    }

    /// Starts `work` in its turn or, during a capture, adds it to the graph.
    pub fn submit(self: &Arc<Self>, work: Work) -> Result {
        if self.is_capturing()
            && let Some(capture) = lock(&self.capture).as_mut()
        {
            return capture.add(work);
        }
        work.start(self)
    }

    /// Fails, and spoils the capture, if the stream is being captured.
    pub fn forbid_capture(&self) -> Result {
        if self.is_capturing()
            && let Some(capture) = lock(&self.capture).as_ref()
        {
            return Err(capture.session.spoil(hipErrorStreamCaptureUnsupported));
        }
        Ok(())
    }

    /// What "the stream has finished" means. For the null stream, that includes the streams that it would wait for.
    fn unfinished(&self) -> Result<Events> {
        threads::check_not_forked()?;
        self.forbid_capture()?;
        if self.kind == Kind::Null { self.outstanding() } else { Ok(self.queue.pending().into_iter().collect()) }
    }

    pub fn query(&self) -> Result {
        ensure(self.unfinished()?.is_empty(), hipErrorNotReady)?;
        self.wait_for(&[])
    }

    pub fn synchronize(&self) -> Result {
        self.wait_for(&self.unfinished()?)
    }

    /// Waits, and reports the fault of any command that this stream has run or has waited for.
    pub fn wait_for(&self, events: &[Event]) -> Result {
        let failures = events.iter().filter(|event| event.wait().is_err()).count();
        self.queue.take_fault()?;
        if failures > 0 {
            return self.device.report_any_fault().and(Err(hipErrorLaunchFailure));
        }
        self.device.report_known_fault()
    }
}

impl From<Missing> for hipError_t {
    fn from(missing: Missing) -> Self {
        match missing {
            Missing::Destroyed => hipErrorContextIsDestroyed,
            Missing::NeverMade => hipErrorInvalidHandle,
        }
    }
}

impl Stream {
    pub fn find(handle: hipStream_t) -> Result<Arc<Self>> {
        match handle as usize {
            0 => Self::default(),
            LEGACY => Ok(Device::current()?.null_stream().clone()),
            PER_THREAD => Ok(thread::own_stream(Device::current()?)),
            handle => STREAMS.get(handle).map_err(|_| hipErrorContextIsDestroyed),
        }
    }
}

impl FromC<hipStream_t> for Arc<Stream> {
    unsafe fn from_c(handle: hipStream_t) -> Result<Self> {
        Stream::find(handle)
    }
}
