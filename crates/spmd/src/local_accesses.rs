//! How the lanes of a vector would reach local memory, for a caller that may give its arrays another layout.

use llvm::{Function, Module, Value};
use rustc_hash::FxHashMap;

use crate::analysis::strides::{Stride, densest_axes, usual_strides, usual_turns};
use crate::import::{Lanes, import};
use crate::ir::tree::Tree;
use crate::ir::{Access, BlockId, Space};
use crate::options::Options;
use crate::passes::axes;
use crate::primitive::Primitive;

/// The fewest lanes in a row that must keep to a stride.
const RUN: i64 = 8;

pub struct LocalAccess {
    /// In bytes, between most neighbours.
    pub stride: Stride,
    /// For all its components and its loops, in accesses of one scalar outside any.
    pub weight: u64,
    pub is_store: bool,
}

/// By their instructions in `item`, which has been [normalised](crate::normalise) with `options`. There are none if global memory
/// calls for lanes along y or z.
pub fn local_accesses(
    module: &Module,
    item: Function,
    options: &Options,
) -> Result<FxHashMap<Value, LocalAccess>, String> {
    let func = &import(item, item, module.layout(), options, Lanes::Items, Primitive::of)?;
    let is_owned = |access: Access| access.space == Space::Owned;
    let swappable = options.group_size.filter(|_| axes::may_swap(func));
    let by_global_memory = || swappable.map_or(0, |size| densest_axes(func, size, |access| !is_owned(access))[0]);
    let mut found = FxHashMap::default();
    if options.lane_axis.unwrap_or_else(by_global_memory) != 0 {
        return Ok(found);
    }
    let (tree, strides) = (Tree::of(func), usual_strides(func, options.group_size.unwrap_or([2; 3]), RUN));
    let turns: FxHashMap<BlockId, u64> = tree.headers().map(|it| (it, usual_turns(func, &tree, it))).collect();
    for id in func.placed().filter(|&id| func[id].op.access().is_some_and(is_owned)) {
        let Some(origin) = func[id].origin else { continue };
        let unweighted = LocalAccess { stride: strides[func[id].args[0]], weight: 0, is_store: func[id].ty.is_void() };
        found.entry(origin).or_insert(unweighted).weight +=
            tree.loops(func.block_of(id)).take(4).map(|header| turns[&header]).product::<u64>();
    }
    Ok(found)
}
