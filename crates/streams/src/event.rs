//! An event names whichever point in a stream it was last recorded at.

use std::sync::{Arc, Mutex};

use runtime::Queue;
use runtime::threads::lock;

use crate::capture::Point;
use crate::device::Device;
use crate::error::{Error, Result, ensure};
use crate::handle::Table;
use crate::stream::Stream;

pub static EVENTS: Table<Arc<Event>> = Table::new();

pub struct Event {
    pub(crate) device: &'static Device,
    is_timed: bool,
    mark: Mutex<Mark>,
}

#[derive(Clone)]
enum Mark {
    Never,
    Queued(runtime::Event),
    Captured(Point),
}

impl Event {
    /// Returns its handle.
    pub fn create(is_timed: bool) -> Result<usize> {
        Ok(EVENTS.insert(Arc::new(Self { device: Device::current()?, is_timed, mark: Mutex::new(Mark::Never) })))
    }

    pub fn record(&self, stream: &Arc<Stream>) -> Result {
        ensure(stream.device == self.device, Error::InvalidHandle)?;
        let mark = match Point::of(stream) {
            Some(point) => Mark::Captured(point),
            None => Mark::Queued(stream.mark(&[], if self.is_timed { Queue::timestamp } else { Queue::marker })?),
        };
        *lock(&self.mark) = mark;
        Ok(())
    }

    fn mark(&self) -> Mark {
        lock(&self.mark).clone()
    }

    /// Makes the stream's later work wait for the event as it is now.
    pub fn hold_up(&self, stream: &Arc<Stream>) -> Result {
        match self.mark() {
            Mark::Captured(point) => point.hold_up(stream),
            Mark::Queued(_) if stream.is_capturing() => Err(stream.spoil_capture(Error::CaptureIsolation)),
            Mark::Queued(event) if !event.is_seen_finished() => stream.mark(&[event], Queue::barrier).map(drop),
            _ => Ok(()),
        }
    }

    /// The command that it stands for, if it has been recorded.
    fn command(&self) -> Result<Option<runtime::Event>> {
        match self.mark() {
            Mark::Queued(event) => Ok(Some(event)),
            Mark::Captured(point) => point.forbid_use().map(|()| None),
            Mark::Never => Ok(None),
        }
    }

    pub fn query(&self) -> Result {
        ensure(self.command()?.is_none_or(|command| command.is_seen_finished()), Error::NotReady)?;
        self.device.report_any_fault()
    }

    pub fn synchronize(&self) -> Result {
        let waited = self.command()?.map_or(Ok(()), |command| command.wait());
        self.device.report_any_fault().and_then(|()| Ok(waited?))
    }

    pub fn milliseconds_until(&self, stop: &Self) -> Result<f32> {
        ensure(self.is_timed && stop.is_timed && self.device == stop.device, Error::InvalidHandle)?;
        let (start, stop) = self.command()?.zip(stop.command()?).ok_or(Error::InvalidHandle)?;
        Ok((stop.nanos_since(&start).ok_or(Error::NotReady)? as f64 / 1e6) as f32)
    }
}
