//! Working memory that a thread keeps between tasks. Fresh pages for each task would cost as much as its arithmetic.

use std::cell::RefCell;

use crate::number::{C64, Element};
use crate::tuning::KEPT_SCRATCH_BYTES;

/// Lends `count` elements of no particular value, which start on a cache line.
pub fn with_scratch<T: Element>(count: usize, task: impl FnOnce(&mut [T])) {
    thread_local!(static KEPT: RefCell<Vec<C64>> = const { RefCell::new(Vec::new()) });
    let mut space = KEPT.try_with(RefCell::take).unwrap_or_default();
    let wanted = (count * size_of::<T>() + 64).div_ceil(size_of::<C64>());
    space.resize(space.len().max(wanted), C64::ZERO);
    let first = space.as_mut_ptr().map_addr(|it| it.next_multiple_of(64));
    // SAFETY: there is room for that many after a cache line's boundary, and any bits are an element.
    task(unsafe { std::slice::from_raw_parts_mut(first.cast(), count) });
    if size_of_val(&*space) <= KEPT_SCRATCH_BYTES {
        _ = KEPT.try_with(|kept| kept.replace(space));
    }
}
