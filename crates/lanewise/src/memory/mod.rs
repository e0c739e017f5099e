//! Memory. A [`Block`] is the untyped allocation, with its hazards and its pool; the public types add an element type,
//! a shape and a borrow.

mod block;
mod buffer;
mod hazards;
mod pitched;
pub(crate) mod pools;
mod side;
mod surface;
mod view;

use std::ops::{Bound, Range, RangeBounds};

pub(crate) use block::{Block, Storage, Touch};
pub use buffer::{Buffer, HostBuffer};
pub(crate) use hazards::Waits;
pub use pitched::{Buffer2d, Pitched};
pub use pools::{Usage, pool_names, pool_usage};
pub(crate) use side::Side;
pub use side::{Destination, Source, Tracked};
pub use surface::{Edge, Filter, Pixel, Sampling, Surface};
pub use view::{View, ViewMut};

use crate::{Error, Result};

fn within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start <= end && end <= len { Ok(start..end) } else { Err(Error::OutOfRange { start, end, len }) }
}
