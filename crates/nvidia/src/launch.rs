//! A launch as CUDA's launches. A grid becomes several if its last groups are smaller, or if it passes CUDA's limits.

use std::ptr::null;

use artifact::ptx::{self, FOLD_SHIFT, MAX_BLOCK_DEPTH, MAX_GROUPS};
use runtime::{Grid, Launch, Result};
use smallvec::SmallVec;

use crate::context::Current;
use crate::driver::{Handle, KernelNode};
use crate::module::Function;

/// Equally sized groups along one dimension.
#[derive(Clone, Copy)]
struct Run {
    first: u64,
    groups: u32,
    size: u32,
}

fn runs((full, rest): (u64, u64), size: u32, most: u64) -> impl Iterator<Item = Run> {
    let whole =
        (0..full).step_by(most as usize).map(move |first| Run { first, groups: most.min(full - first) as u32, size });
    whole.chain((rest > 0).then_some(Run { first: full, groups: 1, size: rest as u32 }))
}

/// One CUDA launch.
struct Part {
    groups: [u32; 3],
    block: [u32; 3],
    described: ptx::Launch,
}

fn part(grid: &Grid, runs: [Run; 3], log: u64) -> Part {
    let local_size @ [x, y, z] = runs.map(|run| run.size);
    let is_folded = z > MAX_BLOCK_DEPTH;
    let described = ptx::Launch {
        global_offset: grid.offset,
        global_size: grid.global,
        num_groups: grid.divided().map(|(full, rest)| full + u64::from(rest > 0)),
        first_group: runs.map(|run| run.first),
        first_item: std::array::from_fn(|d| grid.offset[d] + runs[d].first * u64::from(grid.local[d])),
        log,
        enqueued_local_size: grid.local,
        local_size,
        work_dim: grid.dimensions,
        fold: if is_folded { (1u32 << FOLD_SHIFT).div_ceil(y) } else { 0 },
    };
    Part { groups: runs.map(|run| run.groups), block: if is_folded { [x, y * z, 1] } else { local_size }, described }
}

/// Whether it is exactly one of CUDA's launches.
pub fn is_one_box(grid: &Grid) -> bool {
    grid.divided().into_iter().zip(MAX_GROUPS).all(|((full, rest), most)| (1..=most).contains(&full) && rest == 0)
}

/// In ascending order, as far as boxes can be.
fn for_each_box(grid: &Grid, mut visit: impl FnMut([Run; 3]) -> Result<()>) -> Result<()> {
    let divided = grid.divided();
    if is_one_box(grid) {
        return visit(std::array::from_fn(|d| Run { first: 0, groups: divided[d].0 as u32, size: grid.local[d] }));
    }
    let along = |d: usize| runs(divided[d], grid.local[d], MAX_GROUPS[d]);
    along(2).try_for_each(|z| along(1).try_for_each(|y| along(0).try_for_each(|x| visit([x, y, z]))))
}

/// `log` is the address of the launch's [`Log`](ptx::Log), if its kernel uses services. A part's pointers last for the visit.
pub fn for_each_part(
    launch: &Launch,
    function: &Function,
    log: u64,
    mut visit: impl FnMut(&KernelNode) -> Result<()>,
) -> Result<()> {
    let (arguments, params) = (launch.arguments(), &launch.kernel().info().params);
    let shared_bytes = function.shared_bytes(arguments.dynamic_local_bytes());
    let mut pointers = SmallVec::<[*const u8; 16]>::new();
    params.iter().for_each(|param| pointers.push(arguments.block()[param.offset as usize..].as_ptr()));
    pointers.push(null());
    for_each_box(launch.grid(), |runs| {
        let Part { groups, block, described } = part(launch.grid(), runs, log);
        pointers[params.len()] = std::ptr::from_ref(&described).cast();
        let parameters = pointers.as_ptr();
        visit(&KernelNode { function: function.handle, groups, block, shared_bytes, parameters, extra: null() })
    })
}

pub fn issue(current: &Current, stream: Handle, launch: &Launch, function: &Function, log: u64) -> Result<()> {
    for_each_part(launch, function, log, |part| {
        let &KernelNode { function, groups: [gx, gy, gz], block: [x, y, z], shared_bytes, parameters, extra } = part;
        // SAFETY: the entry takes these parameters, which the driver copies; the enqueuer vouched for the rest.
        let status = unsafe {
            if launch.is_cooperative() {
                (current.launch_cooperative)(function, gx, gy, gz, x, y, z, shared_bytes, stream, parameters)
            } else {
                (current.launch)(function, gx, gy, gz, x, y, z, shared_bytes, stream, parameters, extra)
            }
        };
        current.check(status, "launch a kernel")
    })?;
    function.note_run();
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_keep_to_cudas_limits_and_cover_the_grid() {
        let grid = Grid { dimensions: 3, offset: [5, 0, 9], global: [7, 200_000, 250], local: [2, 3, 100] };
        let mut parts = Vec::new();
        for_each_box(&grid, |runs| {
            parts.push(part(&grid, runs, 0));
            Ok(())
        })
        .unwrap();
        let items = |part: &Part| part.groups.iter().chain(&part.block).map(|&it| u64::from(it)).product::<u64>();
        assert_eq!((parts.len(), parts.iter().map(items).sum()), (2 * 3 * 2, grid.items()));
        assert!(parts.iter().all(|part| part.groups[1] <= 65_535 && part.block[2] <= MAX_BLOCK_DEPTH));
        assert_eq!(parts[11].described.first_item, [5 + 6, 199_998, 9 + 200]);
        assert!((0..300).all(|row| (row * parts[0].described.fold) >> FOLD_SHIFT == row / 3));
    }
}
