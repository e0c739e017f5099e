//! An event names whichever point in a stream it was last recorded at.

use std::sync::{Arc, Mutex};

use runtime::threads::lock;

use crate::device::Device;
use crate::error::{Result, ensure};
use crate::ffi::FromC;
use crate::graph::capture::{self, Capture};
use crate::handle::Table;
use crate::stream::Stream;
use crate::sys::*;

pub static EVENTS: Table<Arc<Event>> = Table::new();

pub struct Event {
    pub device: &'static Device,
    pub is_timed: bool,
    mark: Mutex<Mark>,
}

#[derive(Clone)]
enum Mark {
    Never,
    Queued(runtime::Event),
    /// Where a stream stood in its capture.
    Captured(Capture),
}

impl Event {
    pub fn new(device: &'static Device, is_timed: bool) -> Self {
        Self { device, is_timed, mark: Mutex::new(Mark::Never) }
    }

    pub fn record(&self, stream: &Arc<Stream>) -> Result {
        ensure(stream.device == self.device, hipErrorInvalidHandle)?;
        let captured = lock(&stream.capture).clone();
        let mark = match captured {
            Some(capture) => Mark::Captured(capture),
            None if self.is_timed => Mark::Queued(stream.place(None, runtime::Queue::timestamp)?),
            None => Mark::Queued(stream.place(None, runtime::Queue::marker)?),
        };
        *lock(&self.mark) = mark;
        Ok(())
    }

    /// Makes the stream's later work wait for the event as it is now.
    pub fn hold_up(&self, stream: &Arc<Stream>) -> Result {
        let mark = lock(&self.mark).clone();
        match mark {
            Mark::Captured(point) if point.session.is_open() => capture::join(stream, point),
            Mark::Queued(event) => {
                if let Some(capture) = lock(&stream.capture).as_ref() {
                    return Err(capture.session.spoil(hipErrorStreamCaptureIsolation));
                }
                if event.is_seen_finished() {
                    Ok(())
                } else {
                    stream.place(Some(event), runtime::Queue::barrier).map(drop)
                }
            }
            _ => Ok(()),
        }
    }

    /// The command that it stands for, if it has been recorded.
    pub fn command(&self) -> Result<Option<runtime::Event>> {
        match &*lock(&self.mark) {
            Mark::Queued(event) => Ok(Some(event.clone())),
            Mark::Captured(point) if point.session.is_open() => Err(point.session.spoil(hipErrorCapturedEvent)),
            Mark::Captured(_) | Mark::Never => Ok(None),
        }
    }
}

impl FromC<hipEvent_t> for Arc<Event> {
    unsafe fn from_c(handle: hipEvent_t) -> Result<Self> {
        EVENTS.get(handle as usize).map_err(|_| hipErrorInvalidHandle)
    }
}

impl FromC<hipEvent_t> for Option<Arc<Event>> {
    unsafe fn from_c(handle: hipEvent_t) -> Result<Self> {
        (!handle.is_null()).then(|| EVENTS.get(handle as usize).map_err(|_| hipErrorInvalidHandle)).transpose()
    }
}
