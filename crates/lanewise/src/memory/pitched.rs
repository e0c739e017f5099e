//! Two dimensions: rows of elements, a fixed distance apart.

use std::fmt;
use std::ops::RangeBounds;

use super::side::Rows;
use super::{Side, within};
use crate::element::bytes_of;
use crate::{Buffer, Device, Element, Error, Result, Source, View, ViewMut};

/// A slice or a view, taken as rows. It may be read or written as `S` may. A kernel gets the first element's address.
///
/// ```
/// use lanewise::{Buffer2d, Device, Pitched};
///
/// let stream = Device::default().default_stream();
/// let picture = [1, 2, 3, 4, 5, 6, 7, 8, 9];
/// let corner = Pitched::new(&picture, 3, 3, 3)?.region(1.., 1..)?;
/// let mut buffer = Buffer2d::zeroed(stream.device(), "tiles", 3, 2)?;
/// stream.copy(corner, buffer.region_mut(..2, ..)?)?;
/// assert_eq!(stream.to_vec(&buffer)?, [5, 6, 0, 8, 9, 0]);
/// # Ok::<(), lanewise::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Pitched<S> {
    elements: S,
    /// Elements before the first row.
    skipped: usize,
    rows: Rows,
}

impl<S: Source> Pitched<S> {
    /// `height` rows of `width` elements, each starting `pitch` elements after the one before.
    pub fn new(mut elements: S, width: usize, height: usize, pitch: usize) -> Result<Self> {
        let (side, rows) = (elements.side(), Rows { width, height, pitch });
        // Of what is already rows, only one row is a run.
        let len = side.rows.map_or(side.span, |rows| rows.width.min(side.span));
        if pitch < width || rows.span() > len {
            return Err(Error::Rows { width, height, pitch, len });
        }
        Ok(Self { elements, skipped: 0, rows })
    }

    /// The rectangle of these columns and rows.
    pub fn region(self, columns: impl RangeBounds<usize>, rows: impl RangeBounds<usize>) -> Result<Self> {
        let (columns, lines) = (within(columns, self.rows.width)?, within(rows, self.rows.height)?);
        let rows = Rows { width: columns.len(), height: lines.len(), pitch: self.rows.pitch };
        // An empty region may start past the last element.
        let skipped = if rows.span() == 0 { 0 } else { self.skipped + lines.start * rows.pitch + columns.start };
        Ok(Self { elements: self.elements, skipped, rows })
    }

    /// Elements in a row.
    pub fn width(&self) -> usize {
        self.rows.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.rows.height
    }

    /// Elements from the start of one row to the start of the next.
    pub fn pitch(&self) -> usize {
        self.rows.pitch
    }

    pub(super) fn as_side(&mut self) -> Side<'_> {
        self.elements.side().in_rows(self.skipped, self.rows)
    }
}

/// Rows in a device's memory, each of which starts on a cache line. A kernel finds an element at `y * pitch + x`.
pub struct Buffer2d<T> {
    pub(crate) buffer: Buffer<T>,
    rows: Rows,
}

impl<T: Element> Buffer2d<T> {
    /// A whole number of cache lines on every device.
    const ROW_ALIGNMENT: usize = 128;

    /// `height` rows of `width` elements whose bytes are zero, counted, with their padding, under the name `pool`.
    pub fn zeroed(device: Device, pool: &str, width: usize, height: usize) -> Result<Self> {
        let step = (Self::ROW_ALIGNMENT >> bytes_of::<T>().trailing_zeros()).max(1);
        let pitch = width.checked_next_multiple_of(step).unwrap_or(usize::MAX);
        Ok(Self {
            buffer: Buffer::zeroed(device, pool, pitch.saturating_mul(height))?,
            rows: Rows { width, height, pitch },
        })
    }

    /// Elements in a row.
    pub fn width(&self) -> usize {
        self.rows.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.rows.height
    }

    /// Elements from the start of one row to the start of the next.
    pub fn pitch(&self) -> usize {
        self.rows.pitch
    }

    /// The device that it was made for.
    pub fn device(&self) -> Device {
        self.buffer.device()
    }

    /// A rectangle, for commands to read.
    pub fn region(
        &self,
        columns: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
    ) -> Result<Pitched<View<'_, T>>> {
        Pitched { elements: self.buffer.view(), skipped: 0, rows: self.rows }.region(columns, rows)
    }

    /// A rectangle, for commands to write.
    pub fn region_mut(
        &mut self,
        columns: impl RangeBounds<usize>,
        rows: impl RangeBounds<usize>,
    ) -> Result<Pitched<ViewMut<'_, T>>> {
        Pitched { elements: self.buffer.view_mut(), skipped: 0, rows: self.rows }.region(columns, rows)
    }

    pub(super) fn as_side(&self) -> Side<'_> {
        self.buffer.view().as_side().in_rows(0, self.rows)
    }
}

impl<T: Element> fmt::Debug for Buffer2d<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("Buffer2d").field(&self.rows).field(&self.buffer.view()).finish()
    }
}
