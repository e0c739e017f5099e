//! Copies and fills. Every kind of memory describes itself as a [`Side`], so one function copies between any two.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use runtime::threads::lock;
use runtime::{Access, Command, Extent, Memory, Place};
use smallvec::SmallVec;

use crate::element::bytes_of;
use crate::memory::Side;
use crate::{Buffer, Destination, Device, Element, Error, Event, Result, Source, Stream, Tracked};

/// The rows that a copy moves. A run of elements matches any rows that hold as many.
fn common_extent(from: &Side, to: &Side) -> Result<Extent> {
    let is_matched = match (from.rows, to.rows) {
        (Some(from), Some(to)) => (from.width, from.height) == (to.width, to.height),
        _ => from.elements() == to.elements(),
    };
    if !is_matched {
        return Err(Error::ShapeMismatch { from: from.shape(), to: to.shape() });
    }
    Ok(if from.rows.is_some() { from.extent() } else { to.extent() })
}

/// Room for `len` elements, or an error where a plain `Vec` would abort.
fn vec_with_room<T: Element>(len: usize) -> Result<Vec<T>> {
    let mut vec = Vec::new();
    vec.try_reserve_exact(len).map_err(|_| Error::OutOfMemory { bytes: len.saturating_mul(bytes_of::<T>()) })?;
    Ok(vec)
}

impl<T: Element> Buffer<T> {
    /// `len` elements whose bytes are zero, counted under the name `pool`. It does not wait for the zeroing.
    pub fn zeroed(device: Device, pool: &str, len: usize) -> Result<Self> {
        let buffer = Self::uninitialised(device, pool, len)?;
        Stream::new(device).fill_side(&buffer.view().as_side(), &[0])?;
        Ok(buffer)
    }

    /// A copy of `elements`, counted under the name `pool`.
    pub fn from_slice(device: Device, pool: &str, elements: &[T]) -> Result<Self> {
        let mut buffer = Self::uninitialised(device, pool, elements.len())?;
        Stream::new(device).copy_blocking(elements, &mut buffer)?;
        Ok(buffer)
    }
}

impl Stream {
    /// Enqueues a copy. The sides may be on any devices, and must have the same shape or, unless both are rows, the
    /// same number of elements.
    ///
    /// A slice as the source is read before this returns, at the cost of a second copy, which a
    /// [`HostBuffer`](crate::HostBuffer) or a [`scope`](crate::scope) avoids.
    ///
    /// ```
    /// use lanewise::{Buffer, Device};
    ///
    /// let stream = Device::default().default_stream();
    /// let mut buffer = Buffer::zeroed(stream.device(), "copied", 4)?;
    /// stream.copy(&[1, 2], buffer.slice_mut(1..3)?)?;
    /// assert_eq!(stream.to_vec(&buffer)?, [0, 1, 2, 0]);
    /// # Ok::<(), lanewise::Error>(())
    /// ```
    ///
    /// A slice cannot be the destination, since the program could read or free it while the copy is in flight:
    ///
    /// ```compile_fail,E0277
    /// # use lanewise::*;
    /// fn peek(stream: &Stream, buffer: &Buffer<u8>, slice: &mut [u8]) {
    ///     stream.copy(buffer, slice);
    /// }
    /// ```
    ///
    /// The elements must be of one type:
    ///
    /// ```compile_fail,E0271
    /// # use lanewise::*;
    /// fn mix(stream: &Stream, from: &Buffer<f32>, to: &mut Buffer<u32>) {
    ///     stream.copy(from, to);
    /// }
    /// ```
    pub fn copy<T: Element>(
        &self,
        mut from: impl Source<Element = T>,
        mut to: impl Destination<Element = T> + Tracked,
    ) -> Result<Event> {
        let (from, to) = (from.side(), to.side());
        let extent = common_extent(&from, &to)?;
        let Some(rows) = from.untracked_rows() else {
            // SAFETY: both sides are tracked.
            return unsafe { self.transfer(&from, &to) };
        };
        let mut staged = vec_with_room(extent.bytes())?;
        rows.for_each(|row| staged.extend_from_slice(row));
        let command = Command::Copy {
            from: Place::pitched(Memory::staged(staged), extent.row_bytes, 0),
            to: to.place(extent),
            extent,
        };
        // SAFETY: the command owns its source.
        unsafe { self.submit(command, to.touch(Access::Overwrite).as_slice()) }
    }

    /// Copies, after the stream's earlier commands, and returns when the copy is over. Either side may be a slice.
    pub fn copy_blocking<T: Element>(
        &self,
        mut from: impl Source<Element = T>,
        mut to: impl Destination<Element = T>,
    ) -> Result<()> {
        // SAFETY: both sides are borrowed until the wait is over.
        let event = unsafe { self.transfer(&from.side(), &to.side()) }?;
        self.report(event.wait())
    }

    /// Enqueues setting every element to `value`. The gaps between rows are left alone.
    pub fn fill<T: Element>(&self, mut to: impl Destination<Element = T> + Tracked, value: T) -> Result<Event> {
        self.fill_side(&to.side(), bytemuck::bytes_of(&value))
    }

    /// Enqueues a copy into a new `Vec`, which can be had only when the copy is over. Rows lose their gaps.
    ///
    /// ```
    /// use lanewise::{Buffer, Device};
    ///
    /// let stream = Device::default().default_stream();
    /// let mut buffer = Buffer::from_slice(stream.device(), "fetched", &[1, 2, 3])?;
    /// let before = stream.download(&buffer)?;
    /// stream.fill(&mut buffer, 0)?;
    /// assert_eq!(pollster::block_on(async { before.await })?, [1, 2, 3]);
    /// # Ok::<(), lanewise::Error>(())
    /// ```
    pub fn download<T: Element>(&self, mut from: impl Tracked<Element = T>) -> Result<Download<T>> {
        let from = from.side();
        let (len, extent) = (from.elements(), from.extent());
        let mut room = vec_with_room::<T>(len)?;
        let address = room.as_mut_ptr().expose_provenance();
        let room = Arc::new(Mutex::new(room));
        let to = Place::pitched(Memory::Raw { address, owner: Some(room.clone()) }, extent.row_bytes, 0);
        let command = Command::Copy { from: from.place(extent), to, extent };
        // SAFETY: the command shares the destination's ownership, and nothing else touches it until the copy is over.
        let event = unsafe { self.submit(command, from.touch(Access::Read).as_slice()) }?;
        Ok(Download { stream: self.clone(), event, room, len })
    }

    /// [`Stream::download`], and a wait for it.
    pub fn to_vec<T: Element>(&self, from: impl Tracked<Element = T>) -> Result<Vec<T>> {
        self.download(from)?.wait()
    }

    /// # Safety
    /// A side that is a slice must stay borrowed until the event has finished.
    pub(crate) unsafe fn transfer(&self, from: &Side, to: &Side) -> Result<Event> {
        let extent = common_extent(from, to)?;
        let touches: SmallVec<[_; 2]> =
            from.touch(Access::Read).into_iter().chain(to.touch(Access::Overwrite)).collect();
        // SAFETY: the tracked sides are listed, and the caller vouches for the others.
        unsafe { self.submit(Command::Copy { from: from.place(extent), to: to.place(extent), extent }, &touches) }
    }

    /// `to` is tracked.
    pub(crate) fn fill_side(&self, to: &Side, pattern: &[u8]) -> Result<Event> {
        let command = Command::Fill { to: to.place(to.extent()), extent: to.extent(), pattern: pattern.into() };
        // SAFETY: the one side is tracked, and listed.
        unsafe { self.submit(command, to.touch(Access::Overwrite).as_slice()) }
    }
}

/// Elements on their way to the host, from [`Stream::download`]. It may be awaited.
#[must_use = "the elements are lost unless they are waited for"]
pub struct Download<T> {
    stream: Stream,
    event: Event,
    /// Empty, with the copy's destination as its spare capacity.
    room: Arc<Mutex<Vec<T>>>,
    len: usize,
}

impl<T: Element> Download<T> {
    /// The copy's event.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Blocks until the elements have arrived.
    pub fn wait(self) -> Result<Vec<T>> {
        self.stream.report(self.event.wait())?;
        let mut elements = std::mem::take(&mut *lock(&self.room));
        // SAFETY: the copy succeeded, so it wrote this many elements, for which any bits are valid.
        unsafe { elements.set_len(self.len) };
        Ok(elements)
    }
}

impl<T: Element> IntoFuture for Download<T> {
    type Output = Result<Vec<T>>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            _ = self.event.clone().await;
            self.wait()
        })
    }
}

impl<T> fmt::Debug for Download<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Download").field("len", &self.len).field("event", &self.event).finish()
    }
}
