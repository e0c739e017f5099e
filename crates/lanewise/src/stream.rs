//! Streams, and the one path by which commands reach them.

use std::fmt;
use std::sync::{Arc, OnceLock};

use runtime::{Command, Queue, QueueOptions};

use crate::memory::{Touch, Waits};
use crate::{Device, Event, Priority, Result, Throttle};

/// How a stream's work competes with other streams'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StreamOptions {
    /// Which work runs first when the device is full.
    pub priority: Priority,
    /// How much power the work may spend on being quick.
    pub throttle: Throttle,
}

/// Commands that run in order, and at the same time as those of other streams. Making one costs an allocation.
///
/// Commands on different streams that use the same memory run in the order in which they were enqueued, with no event
/// needed. A clone is the same stream, and dropping the last one does not wait: its commands still run.
///
/// ```
/// use lanewise::{Buffer, Device, Priority, Stream, StreamOptions};
///
/// let device = Device::default();
/// let urgent = Stream::with_options(device, StreamOptions { priority: Priority::High, ..Default::default() });
/// let mut buffer = Buffer::zeroed(device, "shared", 4)?;
/// Stream::new(device).fill(&mut buffer, 9_u8)?;
/// assert_eq!(urgent.to_vec(&buffer)?, [9; 4]);
/// # Ok::<(), lanewise::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream(Arc<Queue>);

impl Device {
    /// A stream that all threads share. It is an ordinary one, which holds up no other.
    pub fn default_stream(self) -> &'static Stream {
        static STREAMS: OnceLock<Vec<Stream>> = OnceLock::new();
        &STREAMS.get_or_init(|| Self::all().map(Stream::new).collect())[self.index()]
    }
}

impl Stream {
    /// A stream of normal priority and throttle.
    pub fn new(device: Device) -> Self {
        Self::with_options(device, StreamOptions::default())
    }

    /// A stream with a priority and a throttle.
    pub fn with_options(device: Device, StreamOptions { priority, throttle }: StreamOptions) -> Self {
        Self(Arc::new(Queue::new(device.0, QueueOptions { priority, throttle, ..QueueOptions::default() })))
    }

    /// Where its commands run.
    pub fn device(&self) -> Device {
        Device(self.0.device())
    }

    /// Its priority and throttle.
    pub fn options(&self) -> StreamOptions {
        let QueueOptions { priority, throttle, .. } = self.0.options();
        StreamOptions { priority, throttle }
    }

    /// An event that happens, and takes the time, when every command so far has finished.
    pub fn record(&self) -> Result<Event> {
        Ok(Event(self.0.timestamp(&[])?))
    }

    /// Makes later commands wait for an event of any stream or device. The calling thread does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        Ok(self.0.barrier(std::slice::from_ref(&event.0)).map(drop)?)
    }

    /// Makes later commands wait for all that `other` has been given so far.
    pub fn wait_for_stream(&self, other: &Self) -> Result<()> {
        Ok(self.0.barrier(&other.0.pending()).map(drop)?)
    }

    /// Whether every command so far has finished.
    pub fn is_idle(&self) -> bool {
        self.0.pending().is_empty()
    }

    /// Blocks until every command so far has finished, and reports the first fault that has not been reported.
    #[inline]
    pub fn synchronize(&self) -> Result<()> {
        Ok(self.0.finish()?)
    }

    /// [`Stream::synchronize`] as a future, for the commands enqueued before this call.
    ///
    /// ```
    /// use lanewise::{Buffer, Device, Stream};
    ///
    /// let stream = Stream::new(Device::default());
    /// let mut buffer = Buffer::zeroed(stream.device(), "awaited", 1 << 20)?;
    /// stream.fill(&mut buffer, 1.0_f32)?;
    /// pollster::block_on(stream.completion())?;
    /// assert!(stream.is_idle());
    /// # Ok::<(), lanewise::Error>(())
    /// ```
    pub fn completion(&self) -> impl Future<Output = Result<()>> + Send + use<> {
        let (stream, last) = (self.clone(), self.0.marker(&[]));
        async move { stream.report(Event(last?).await) }
    }

    /// The outcome of waiting for one of its commands, unless an earlier fault, which may be the cause, is due.
    pub(crate) fn report(&self, outcome: Result<()>) -> Result<()> {
        self.0.take_fault()?;
        outcome
    }

    /// Enqueues a command after those that it conflicts with.
    ///
    /// Looking for conflicts and recording the command need not be one step: the caller's borrows let only reads of the
    /// same bytes come between the two.
    ///
    /// # Safety
    /// `touches` must list all the tracked memory that the command uses, and any other must stay lent until it ends.
    #[inline]
    pub(crate) unsafe fn submit(&self, command: Command, touches: &[Touch]) -> Result<Event> {
        let mut waits = Waits::default();
        touches.iter().for_each(|touch| touch.find_conflicts(Some(self.0.id()), &mut waits));
        if !waits.in_the_way.is_empty() {
            // Through a barrier, since a command fails with any event that it names itself.
            self.0.barrier(&waits.in_the_way)?;
        }
        // SAFETY: the command follows every other that it conflicts with, and is recorded for those to come.
        let event = unsafe { self.0.enqueue(command, &waits.inputs) }?;
        touches.iter().for_each(|touch| touch.record(self.device(), self.0.id(), &event));
        Ok(Event(event))
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Stream").field("device", &self.device()).field("options", &self.options()).finish()
    }
}
