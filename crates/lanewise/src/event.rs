//! Waiting for a command, by blocking or as a future.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use runtime::Status;
use runtime::threads::lock;

use crate::{Error, Result};

/// The end of a command, or a point in a stream. It may be awaited, and dropping it cancels nothing.
///
/// ```
/// use lanewise::{Buffer, Device};
///
/// let stream = Device::default().default_stream();
/// let mut buffer = Buffer::zeroed(stream.device(), "timed", 1 << 20)?;
/// let start = stream.record()?;
/// stream.fill(&mut buffer, 7_u32)?;
/// let end = stream.record()?;
/// println!("the fill took {:?}", end.duration_since(&start)?);
/// assert!(end.is_done());
/// # Ok::<(), lanewise::Error>(())
/// ```
#[derive(Clone)]
pub struct Event(pub(crate) runtime::Event);

impl Event {
    /// Blocks until the command has finished, and says whether it succeeded.
    #[inline]
    pub fn wait(&self) -> Result<()> {
        Ok(self.0.wait()?)
    }

    /// Whether the command has succeeded or failed.
    pub fn is_done(&self) -> bool {
        self.0.is_seen_finished()
    }

    /// Waits for two events from [`Stream::record`](crate::Stream::record), and gives the time from `start` to this
    /// one, or zero if `start` came later.
    pub fn duration_since(&self, start: &Self) -> Result<Duration> {
        let time = |event: &Self| event.wait().and_then(|()| Ok(event.0.times().ok_or(Error::NotTimed)?.finished));
        Ok(Duration::from_nanos(time(self)?.saturating_sub(time(start)?)))
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Event").field("is_done", &self.is_done()).finish()
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = Completion;

    fn into_future(self) -> Completion {
        Completion { event: self, waker: None }
    }
}

/// An [`Event`] as a future, for any executor.
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited"]
pub struct Completion {
    event: Event,
    /// Shared with the event's callback, from the first poll on.
    waker: Option<Arc<Mutex<Waker>>>,
}

impl Future for Completion {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        // The waker is in place before the last look at the event, so a finish between the two is not missed.
        if let Some(waker) = &self.waker {
            lock(waker).clone_from(context.waker());
        } else if !self.event.is_done() {
            let waker = self.waker.insert(Arc::new(Mutex::new(context.waker().clone()))).clone();
            self.event.0.on(Status::Finished, move |_| {
                let waker = lock(&waker).clone();
                waker.wake();
            });
        }
        if self.event.is_done() { Poll::Ready(self.event.wait()) } else { Poll::Pending }
    }
}
