//! Borrowed runs of a buffer's elements.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use super::{Block, Side, within};
use crate::element::bytes_of;
use crate::{Element, Error, Result};

/// Part of a [`Buffer`](crate::Buffer) or a [`HostBuffer`](crate::HostBuffer), which commands may read.
///
/// ```
/// use lanewise::{Buffer, Device};
///
/// let buffer = Buffer::from_slice(Device::default(), "viewed", &[0.0, 1.0, 2.0_f32])?;
/// let bits = buffer.slice(1..2)?.cast::<u32>()?;
/// assert_eq!(buffer.device().default_stream().to_vec(bits)?, [1.0_f32.to_bits()]);
/// # Ok::<(), lanewise::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    block: &'a Block,
    /// In bytes.
    offset: usize,
    len: usize,
    element: PhantomData<T>,
}

impl<'a, T: Element> View<'a, T> {
    #[inline]
    pub(super) fn of(block: &'a Block) -> Self {
        Self { block, offset: 0, len: block.bytes / bytes_of::<T>(), element: PhantomData }
    }

    #[inline]
    pub(crate) fn as_side(&self) -> Side<'a> {
        Side::new::<T>(Some(self.block), self.offset, self.len)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A range of its elements.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = within(range, self.len)?;
        Ok(Self { offset: self.offset + range.start * bytes_of::<T>(), len: range.len(), ..self })
    }

    /// The same bytes as elements of another type. They must be whole elements, aligned as a kernel would expect.
    pub fn cast<U: Element>(self) -> Result<View<'a, U>> {
        let (offset, bytes, size) = (self.offset, self.len * bytes_of::<T>(), bytes_of::<U>());
        // C aligns a vector to its size, where Rust aligns the array to one component.
        let alignment = if U::C_TYPE.is_some() && size.is_power_of_two() { size } else { align_of::<U>() };
        if !offset.is_multiple_of(alignment) || !bytes.is_multiple_of(size) {
            return Err(Error::Cast { offset, bytes, to: std::any::type_name::<U>() });
        }
        Ok(View { block: self.block, offset, len: bytes / size, element: PhantomData })
    }
}

impl<T> fmt::Debug for View<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { block, offset, len, .. } = self;
        let (element, pool) = (std::any::type_name::<T>(), block.pool());
        write!(out, "{len} of {element} at byte {offset}, in pool {pool:?} for {:?}", block.device)
    }
}

/// Part of a buffer, which commands may write. Commands on disjoint parts may run at once.
///
/// ```
/// use lanewise::{Buffer, Device, Stream};
///
/// let device = Device::default();
/// let mut buffer = Buffer::zeroed(device, "halved", 4)?;
/// let (left, right) = buffer.view_mut().split_at(2)?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| Stream::new(device).fill(left, 1).unwrap());
///     scope.spawn(|| Stream::new(device).fill(right, 2).unwrap());
/// });
/// assert_eq!(device.default_stream().to_vec(&buffer)?, [1, 1, 2, 2]);
/// # Ok::<(), lanewise::Error>(())
/// ```
///
/// Nothing else can use the buffer meanwhile:
///
/// ```compile_fail,E0502
/// # use lanewise::*;
/// fn shift(stream: &Stream, buffer: &mut Buffer<u8>) -> Result<Event> {
///     stream.copy(buffer.slice(..4)?, buffer.slice_mut(1..5)?)
/// }
/// ```
#[derive(Debug)]
pub struct ViewMut<'a, T>(View<'a, T>);

impl<'a, T: Element> ViewMut<'a, T> {
    pub(super) fn of(block: &'a mut Block) -> Self {
        Self(View::of(block))
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Lends it for reading.
    pub fn view(&self) -> View<'_, T> {
        self.0
    }

    /// Lends it for writing, so that it can be used again afterwards.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.0)
    }

    /// A range of its elements.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.0.slice(range).map(Self)
    }

    /// The elements before `middle`, and the rest.
    pub fn split_at(self, middle: usize) -> Result<(Self, Self)> {
        Ok((Self(self.0.slice(..middle)?), Self(self.0.slice(middle..)?)))
    }

    /// As [`View::cast`].
    pub fn cast<U: Element>(self) -> Result<ViewMut<'a, U>> {
        self.0.cast().map(ViewMut)
    }
}
