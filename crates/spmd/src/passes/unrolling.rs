//! Chooses the regions whose loops over tiles may be unrolled whole.
//!
//! The stages of a reduction, a scan or a sort do little for each item, and much of that is tests on local ids. Unrolled,
//! those become constant masks or vanish, every address in the group's memory is known, and LLVM passes values from one
//! stage to the next in registers. The code grows with the group, so it must still fit the processor's caches.

use llvm::Opcode::{LLVMSDiv, LLVMSRem, LLVMUDiv, LLVMURem};

use super::layout::lay_out;
use crate::analysis::cost::depends_on_memory;
use crate::analysis::shape::Shapes;
use crate::ir::tree::Tree;
use crate::ir::{Op, Space};
use crate::kernel::{Phase, Region};
use crate::tile::Reason;
use crate::tuning::{OPERATIONS_FOR_A_LANE, UNROLLED_GROUP_INSTRUCTIONS, UNROLLED_GROUP_OPERATIONS, UNROLLED_LATENCY};

/// A region once it is unrolled, counting each vector's share.
struct Size {
    /// All that LLVM must copy.
    instructions: usize,
    /// What is left when all that depends on ids alone has been folded.
    operations: usize,
}

fn unrolled_size(Phase { func, tile, bounds }: &Phase, size @ [x, y, z]: [u32; 3]) -> Option<Size> {
    let tree = Some(Tree::of(func)).filter(|tree| tree.headers().next().is_none())?;
    let busy = |axis: usize| match bounds[axis] {
        Some(bound) => Some(usize::try_from(func.as_int(bound)?).ok()?.min(size[axis] as usize)),
        None => Some(size[axis] as usize),
    };
    let [x, y, z] = if tile.flat { [(x * y * z) as usize, 1, 1] } else { [busy(0)?, busy(1)?, busy(2)?] };
    let (vectors, mut func) = (x.div_ceil(tile.lanes) * y * z, func.clone());
    lay_out(&mut func, tile, Some(size), None);
    let (shapes, is_data) = (Shapes::in_tile(&func, &tree, tile), depends_on_memory(&func, &tree));
    let mut operations = 0;
    for &id in tree.order.iter().flat_map(|&block| &func[block].insts) {
        let inst = &func[id];
        let is_by_lane = match inst.op {
            Op::Load(access) | Op::Store(access) => {
                let address = &shapes[inst.args[0]];
                let may_fail = address.guarded && (access.space != Space::Owned || is_data[inst.args[0]]);
                may_fail || !address.pattern.as_ref().is_some_and(|it| it.is_within(16 * tile.row_length() as i64))
            }
            Op::Atomic(..) | Op::CompareExchange(_) | Op::Call(_) => true,
            Op::Binary(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem, _) => true,
            _ => false,
        };
        let is_left = is_data[id] && !matches!(inst.op, Op::Phi | Op::Index { .. });
        operations += usize::from(is_left) * if is_by_lane { OPERATIONS_FOR_A_LANE * tile.lanes } else { 1 };
    }
    Some(Size { instructions: vectors * func.placed().count(), operations: vectors * operations })
}

/// All regions that have no loop, or none. If the code `unrolls` them, that puts vectors in flight, so those that do not wait
/// on long chains get tiles of one, whose masks are more often whole or empty.
pub fn choose(regions: &mut [Region], group_size: [u32; 3], unrolls: bool) {
    let is_repeated = |region: &Region| region.resumes.is_empty() && region.start.tile.items() > 1;
    let size_of = |region: &Region| is_repeated(region).then(|| unrolled_size(&region.start, group_size))?;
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
