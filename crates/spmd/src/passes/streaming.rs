//! Marks the stores that may pass the caches, which spares reading each line before it is written.
//!
//! Where a race will judge, that is all of them. Untuned code leaves it to each launch, and only for stores that cannot lose much
//! by it: runs of whole lines, in a kernel that waits on memory and never reads them. A loop over the grid
//! writes runs that are too short to gain.

use rustc_hash::FxHashSet;

use crate::analysis::strides::{along, is_near};
use crate::ir::tree::Tree;
use crate::ir::{Func, Id, Op, Space};
use crate::tuning::{MOST_STREAMED_STORES, OPERATIONS_FOR_A_STREAMED_BYTE};

/// Whether another thread might learn of a store before the function returns.
fn may_publish(func: &Func) -> bool {
    func.any(|op| op.signals() || matches!(op, Op::Fence(_) | Op::Call(_)))
}

fn is_plain_store(op: &Op) -> bool {
    matches!(op, Op::Store(access) if matches!(access.space, Space::Global | Space::Unknown) && !access.polled)
}

fn mark(func: &mut Func, stores: &[Id]) {
    stores.iter().for_each(|&id| func[id].op.access_mut().into_iter().for_each(|access| access.may_stream = true));
}

/// Returns whether there are any.
pub fn mark_all(func: &mut Func) -> bool {
    if may_publish(func) {
        return false;
    }
    let stores: Vec<Id> = func.placed().filter(|&id| is_plain_store(&func[id].op)).collect();
    mark(func, &stores);
    !stores.is_empty()
}

/// `size` is that of a group. If it marks any, it returns the bytes that an item moves.
pub fn mark_promising(func: &mut Func, size: [u32; 3]) -> Option<u32> {
    let tree = Tree::of(func);
    if func.has_barriers() || may_publish(func) || tree.headers().next().is_some() {
        return None;
    }
    let strides = along(func, &tree, 0, size);
    let is_global =
        |&id: &Id| func[id].op.access().is_some_and(|it| matches!(it.space, Space::Global | Space::Unknown));
    let (stores, loads): (Vec<Id>, Vec<Id>) = func.placed().filter(is_global).partition(|&id| func[id].ty.is_void());
    let object = |&id: &Id| object(func, func[id].args[0]);
    let step = |&id: &Id| strides[func[id].args[0]].filter(|&it| is_near(Some(it))).map_or(0, i64::unsigned_abs);
    // The taps of a filter, and the fields of a structure, are one stream.
    let streams: FxHashSet<(Id, u64)> = loads.iter().chain(&stores).map(|id| (object(id), step(id))).collect();
    let item_bytes: u64 = streams.into_iter().map(|(_, step)| step).sum();

    let read: FxHashSet<Id> = loads.iter().map(object).collect();
    let is_promising = |id: &Id| is_plain_store(&func[*id].op) && step(id) > 0 && !read.contains(&object(id));
    let stores: Vec<Id> = stores.into_iter().filter(is_promising).collect();
    let is_light = func.placed().count() as u64 <= OPERATIONS_FOR_A_STREAMED_BYTE * item_bytes;
    (is_light && (1..=MOST_STREAMED_STORES).contains(&stores.len())).then(|| {
        mark(func, &stores);
        item_bytes as u32
    })
}

/// The pointer from which an address is reckoned.
fn object(func: &Func, address: Id) -> Id {
    let source = |&id: &Id| matches!(func[id].op, Op::Index { .. } | Op::Cast(_)).then(|| func[id].args[0]);
    std::iter::successors(Some(address), source).last().unwrap_or(address)
}
