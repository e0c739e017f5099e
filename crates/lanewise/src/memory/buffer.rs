//! The two owners of a run of elements. Both start initialised, since safe code can read them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use runtime::Access;

use super::{Block, View, ViewMut};
use crate::element::bytes_of;
use crate::{Device, Element, Result};

/// Elements in a device's memory, which is freed once the buffer is dropped and its commands have finished.
///
/// A stream of another device may use it too. That device then keeps a copy, which is brought up to date as needed.
///
/// ```
/// use lanewise::{Buffer, Device};
///
/// let device = Device::default();
/// let small = Buffer::from_slice(device, "example", &[1_u16, 2])?;
/// let mut large = Buffer::zeroed(device, "example", 3)?;
/// device.default_stream().copy(&small, large.slice_mut(1..)?)?;
/// drop(small);
/// assert_eq!(device.default_stream().to_vec(&large)?, [0, 1, 2]);
/// # Ok::<(), lanewise::Error>(())
/// ```
pub struct Buffer<T> {
    pub(crate) block: Block,
    element: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    pub(crate) fn uninitialised(device: Device, pool: &str, len: usize) -> Result<Self> {
        Ok(Self { block: Block::on_device(device, pool, len.saturating_mul(bytes_of::<T>()))?, element: PhantomData })
    }
}

/// Elements in pinned host memory, which a device copies to and from at full speed while the host goes on.
///
/// The host reaches them only through calls that first wait for the commands in their way.
///
/// ```
/// use lanewise::{Buffer, Device, HostBuffer};
///
/// let stream = Device::default().default_stream();
/// let mut pinned = HostBuffer::zeroed(stream.device(), "staging", 2)?;
/// let mut buffer = Buffer::zeroed(stream.device(), "work", 2)?;
/// pinned.write()?.copy_from_slice(&[1, 2]);
/// stream.copy(&pinned, &mut buffer)?;
/// stream.copy(buffer.slice(..1)?, pinned.slice_mut(1..)?)?;
/// assert_eq!(pinned.read()?, [1, 1]);
/// # Ok::<(), lanewise::Error>(())
/// ```
///
/// No copy into it can start while the host is looking:
///
/// ```compile_fail,E0502
/// # use lanewise::*;
/// fn peek(stream: &Stream, buffer: &Buffer<u8>, pinned: &mut HostBuffer<u8>) -> Result<u8> {
///     let elements = pinned.read()?;
///     stream.copy(buffer, &mut *pinned)?;
///     Ok(elements[0])
/// }
/// ```
pub struct HostBuffer<T> {
    block: Block,
    element: PhantomData<T>,
}

impl<T: Element> HostBuffer<T> {
    /// `len` elements whose bytes are zero, pinned for `device` and counted under the name `pool`.
    pub fn zeroed(device: Device, pool: &str, len: usize) -> Result<Self> {
        let block = Block::pinned(device, pool, len.saturating_mul(bytes_of::<T>()))?;
        let buffer = Self { block, element: PhantomData };
        // SAFETY: the block is fresh, aligned, and has room for `len` elements.
        unsafe { buffer.first()?.write_bytes(0, len) };
        Ok(buffer)
    }

    /// A copy of `elements`, pinned for `device` and counted under the name `pool`.
    pub fn from_slice(device: Device, pool: &str, elements: &[T]) -> Result<Self> {
        let mut buffer = Self::zeroed(device, pool, elements.len())?;
        buffer.write()?.copy_from_slice(elements);
        Ok(buffer)
    }

    fn first(&self) -> Result<*mut T> {
        self.block.address_on(self.block.device).map(std::ptr::with_exposed_provenance_mut)
    }

    /// Blocks until no command is writing the elements, and lends them. Fails if such a command did.
    pub fn read(&self) -> Result<&[T]> {
        self.block.wait_for_host(Access::Read)?;
        // SAFETY: no write is in flight, and none can be enqueued while `self` is borrowed.
        Ok(unsafe { std::slice::from_raw_parts(self.first()?, self.len()) })
    }

    /// Blocks until no command is using the elements, and lends them. They no longer count as spoilt.
    pub fn write(&mut self) -> Result<&mut [T]> {
        self.block.wait_for_host(Access::Overwrite)?;
        // SAFETY: no command is in flight, and none can be enqueued while `self` is borrowed mutably.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.first()?, self.len()) })
    }
}

macro_rules! owners {
    ($($owner:ident)*) => {$(
        impl<T: Element> $owner<T> {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.view().len()
            }

            /// Whether it has no elements.
            pub fn is_empty(&self) -> bool {
                self.view().is_empty()
            }

            /// The device that it was made for.
            pub fn device(&self) -> Device {
                self.block.device
            }

            /// The name that it is counted under.
            pub fn pool(&self) -> &str {
                self.block.pool()
            }

            /// All of it, for commands to read.
            #[inline]
            pub fn view(&self) -> View<'_, T> {
                View::of(&self.block)
            }

            /// All of it, for commands to write.
            pub fn view_mut(&mut self) -> ViewMut<'_, T> {
                ViewMut::of(&mut self.block)
            }

            /// A range of it, for commands to read.
            pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
                self.view().slice(range)
            }

            /// A range of it, for commands to write.
            pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
                self.view_mut().slice(range)
            }
        }

        impl<T: Element> fmt::Debug for $owner<T> {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.debug_tuple(stringify!($owner)).field(&self.view()).finish()
            }
        }
    )*};
}
owners!(Buffer HostBuffer);
