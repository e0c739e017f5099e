//! What may be a side of a copy, or a kernel's pointer.
//!
//! Other crates cannot name [`Side`], so they cannot implement these traits, and the table here is the whole truth
//! about which borrows allow a write.

use runtime::{Access, Extent, Memory, Place};

use super::{Block, Touch};
use crate::element::bytes_of;
use crate::{Buffer, Buffer2d, Element, HostBuffer, Pitched, Pixel, Surface, View, ViewMut};

/// Elements that a command may read: a reference to a slice, an array, a `Vec` or any kind of buffer; a view; or
/// [`Pitched`] rows of one of those.
pub trait Source {
    /// What it holds.
    type Element: Element;

    #[doc(hidden)]
    fn side(&mut self) -> Side<'_>;
}

/// A [`Source`] that is borrowed mutably, and so may be written.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be written", note = "pass `&mut`, or a `ViewMut`")]
pub trait Destination: Source {}

/// A [`Source`] that is not a slice. It remembers the commands that use it, so they may outlast the borrow.
#[diagnostic::on_unimplemented(
    message = "`{Self}` could be read or freed while the command runs",
    note = "use a `HostBuffer`, `Stream::download`, `Stream::copy_blocking` or `lanewise::scope`"
)]
pub trait Tracked: Source {}

/// In elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub width: usize,
    pub height: usize,
    pub pitch: usize,
}

impl Rows {
    /// From the first element to past the last, or `usize::MAX` if that overflows.
    pub fn span(self) -> usize {
        match self.height.checked_sub(1).filter(|_| self.width > 0) {
            Some(last) => last.saturating_mul(self.pitch).saturating_add(self.width),
            None => 0,
        }
    }
}

/// Borrowed elements, with their type erased.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// `None` for a slice.
    pub(crate) block: Option<&'a Block>,
    /// An offset into the block, or the slice's address.
    pub(crate) start: usize,
    /// Elements from the first to past the last, gaps included.
    pub(crate) span: usize,
    pub(crate) element_bytes: usize,
    pub(crate) rows: Option<Rows>,
}

impl<'a> Side<'a> {
    #[inline]
    pub(super) fn new<T: Element>(block: Option<&'a Block>, start: usize, span: usize) -> Self {
        Self { block, start, span, element_bytes: bytes_of::<T>(), rows: None }
    }

    /// The rows that begin `skipped` elements in.
    pub(super) fn in_rows(self, skipped: usize, rows: Rows) -> Self {
        Self { start: self.start + skipped * self.element_bytes, span: rows.span(), rows: Some(rows), ..self }
    }

    fn as_rows(&self) -> Rows {
        self.rows.unwrap_or(Rows { width: self.span, height: 1, pitch: self.span })
    }

    pub(crate) fn elements(&self) -> usize {
        self.as_rows().width * self.as_rows().height
    }

    pub(crate) fn shape(&self) -> String {
        self.rows.map_or(self.span.to_string(), |rows| format!("{}x{}", rows.width, rows.height))
    }

    pub(crate) fn extent(&self) -> Extent {
        match self.as_rows() {
            _ if self.span == 0 => Extent::linear(0),
            rows => Extent { row_bytes: rows.width * self.element_bytes, rows: rows.height, slices: 1 },
        }
    }

    /// Where `extent` lies. A run of elements is taken as rows with no gaps.
    pub(crate) fn place(&self, extent: Extent) -> Place {
        let memory = self.block.map_or(Memory::Raw { address: self.start, owner: None }, |it| it.memory_at(self.start));
        let pitch = self.rows.filter(|_| extent.rows > 1).map(|rows| rows.pitch * self.element_bytes);
        Place::pitched(memory, pitch.unwrap_or(extent.row_bytes), 0)
    }

    #[inline]
    pub(crate) fn touch(&self, access: Access) -> Option<Touch<'a>> {
        Some(Touch { block: self.block?, range: self.start..self.start + self.span * self.element_bytes, access })
    }

    /// The bytes of each row, if it is a slice.
    pub(crate) fn untracked_rows(&self) -> Option<impl Iterator<Item = &'a [u8]>> {
        let first = self.block.is_none().then(|| std::ptr::with_exposed_provenance(self.start))?;
        // SAFETY: the side borrows these elements, which are plain bytes.
        let bytes = unsafe { std::slice::from_raw_parts(first, self.span * self.element_bytes) };
        let (row_bytes, pitch) = (self.extent().row_bytes, self.as_rows().pitch.saturating_mul(self.element_bytes));
        Some(bytes.chunks(pitch.max(1)).map(move |row| &row[..row_bytes]))
    }
}

/// Each line gives a type, the marker traits that it has, and its side.
macro_rules! sources {
    ($([$($generics:tt)*] $type:ty $(: $($marker:ident)+)? = |$it:ident| $side:expr;)*) => {$(
        impl<$($generics)*> Source for $type {
            type Element = T;

            #[inline]
            fn side(&mut self) -> Side<'_> {
                let $it = self;
                $side
            }
        }
        sources!(@mark [$($generics)*] $type: $($($marker)+)?);
    )*};
    (@mark $generics:tt $type:ty:) => {};
    (@mark [$($generics:tt)*] $type:ty: $marker:ident $($rest:ident)*) => {
        impl<$($generics)*> $marker for $type {}
        sources!(@mark [$($generics)*] $type: $($rest)*);
    };
}

fn shared<T: Element>(slice: &[T]) -> Side<'_> {
    Side::new::<T>(None, slice.as_ptr().expose_provenance(), slice.len())
}

fn exclusive<T: Element>(slice: &mut [T]) -> Side<'_> {
    Side::new::<T>(None, slice.as_mut_ptr().expose_provenance(), slice.len())
}

sources! {
    [T: Element] &[T] = |it| shared(it);
    [T: Element] &Vec<T> = |it| shared(it);
    [T: Element, const N: usize] &[T; N] = |it| shared(&it[..]);
    [T: Element] &mut [T]: Destination = |it| exclusive(it);
    [T: Element] &mut Vec<T>: Destination = |it| exclusive(it);
    [T: Element, const N: usize] &mut [T; N]: Destination = |it| exclusive(&mut it[..]);

    [T: Element] View<'_, T>: Tracked = |it| it.as_side();
    [T: Element] &Buffer<T>: Tracked = |it| it.view().as_side();
    [T: Element] &HostBuffer<T>: Tracked = |it| it.view().as_side();
    [T: Element] &Buffer2d<T>: Tracked = |it| it.as_side();
    [T: Pixel] &Surface<T>: Tracked = |it| it.pixels.as_side();
    [T: Element] ViewMut<'_, T>: Tracked Destination = |it| it.view().as_side();
    [T: Element] &mut ViewMut<'_, T>: Tracked Destination = |it| it.view().as_side();
    [T: Element] &mut Buffer<T>: Tracked Destination = |it| it.view().as_side();
    [T: Element] &mut HostBuffer<T>: Tracked Destination = |it| it.view().as_side();
    [T: Element] &mut Buffer2d<T>: Tracked Destination = |it| it.as_side();
    [T: Pixel] &mut Surface<T>: Tracked Destination = |it| it.pixels.as_side();

    [T: Element, S: Source<Element = T>] Pitched<S> = |it| it.as_side();
}
impl<S: Tracked> Tracked for Pitched<S> {}
impl<S: Destination> Destination for Pitched<S> {}
