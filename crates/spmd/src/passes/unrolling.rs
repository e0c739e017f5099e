//! Chooses the regions whose loops over tiles may be unrolled whole.
//!
//! The stages of a reduction, a scan or a sort do little for each item, and much of that is tests on local ids. Unrolled,
//! those become constant masks or vanish, every address in the group's memory is known, and LLVM passes values from one
//! stage to the next in registers. The code grows with the group, so it must still fit the processor's caches.

use crate::ir::tree::Tree;
use crate::ir::{Id, Op, Table};
use crate::kernel::{Phase, Region};
use crate::tile::Reason;
use crate::tuning::{UNROLLED_GROUP_INSTRUCTIONS, UNROLLED_GROUP_OPERATIONS, UNROLLED_LATENCY};

/// A region once it is unrolled, counting each vector's share.
struct Size {
    /// All that LLVM must copy.
    instructions: usize,
    /// What is left when all that depends on ids alone has been folded.
    operations: usize,
}

fn unrolled_size(Phase { func, tile, bounds }: &Phase, [x, y, z]: [u32; 3]) -> Option<Size> {
    let tree = Tree::of(func);
    let busy = |axis: usize, extent: u32| match bounds[axis] {
        Some(bound) => Some(usize::try_from(func.as_int(bound)?).ok()?.min(extent as usize)),
        None => Some(extent as usize),
    };
    let [x, y, z] = if tile.flat { [(x * y * z) as usize, 1, 1] } else { [busy(0, x)?, busy(1, y)?, busy(2, z)?] };
    let vectors = x.div_ceil(tile.lanes) * y * z;
    let mut is_data = Table::of_values(func, false);
    for &id in tree.order.iter().flat_map(|&block| &func[block].insts) {
        is_data[id] = func[id].op.access().is_some() || func[id].args.iter().any(|&arg| is_data[arg]);
    }
    let is_left = |&id: &Id| is_data[id] && !matches!(func[id].op, Op::Phi | Op::Index { .. });
    let size = Size {
        instructions: vectors * func.placed().count(),
        operations: vectors * func.placed().filter(is_left).count(),
    };
    tree.headers().next().is_none().then_some(size)
}

/// All regions that have no loop, or none. If the code `unrolls` them, that puts vectors in flight, so those that do not wait
/// on long chains get tiles of one, whose masks are more often whole or empty.
pub fn choose(regions: &mut [Region], group_size: [u32; 3], unrolls: bool) {
    let is_repeated = |region: &Region| region.resumes.is_empty() && region.start.tile.items() > 1;
    let size_of = |region: &Region| unrolled_size(&region.start, group_size).filter(|_| is_repeated(region));
    let sizes: Vec<Option<Size>> = regions.iter().map(size_of).collect();
    let total = |part: fn(&Size) -> usize| sizes.iter().flatten().map(part).sum::<usize>();
    let fits = total(|size| size.instructions) <= UNROLLED_GROUP_INSTRUCTIONS
        && total(|size| size.operations) <= UNROLLED_GROUP_OPERATIONS;
    regions.iter_mut().zip(&sizes).for_each(|(region, size)| region.may_unroll = fits && size.is_some());
    let is_brief = |region: &&mut Region| region.reason == Reason::Free && region.latency < UNROLLED_LATENCY;
    for region in regions.iter_mut().filter(|region| unrolls && region.may_unroll).filter(is_brief) {
        let tile = &mut region.start.tile;
        tile.spans_row &= tile.columns == 1;
        tile.columns = 1;
    }
}
