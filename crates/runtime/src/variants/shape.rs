//! What the choice of code depends on, of a launch's grid.

use artifact::ptx::{MAX_BLOCK_DEPTH, MAX_GROUPS};
use artifact::request::Variant;
use artifact::signature::KernelInfo;
use artifact::target::Target;

use crate::Grid;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub group: [u32; 3],
    is_uniform: bool,
    ids: Ids,
}

/// How much code may take for granted about a launch's ids.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ids {
    /// They start at 0 and fit in 31 bits. On a GPU, the grid is also one that CUDA takes whole.
    Plain,
    /// They fit in 31 bits.
    Offset,
    Any,
}

impl Shape {
    #[inline]
    pub fn of(grid: &Grid, target: Target) -> Self {
        let (is_uniform, has_offset) = (grid.is_uniform(), grid.offset != [0; 3]);
        let is_wide = (0..3).any(|d| grid.offset[d] + grid.global[d] > i32::MAX as u64);
        let is_one_cuda_launch = || {
            let fits = |d: usize| grid.global[d] <= MAX_GROUPS[d] * u64::from(grid.local[d]);
            is_uniform && !has_offset && grid.local[2] <= MAX_BLOCK_DEPTH && (0..3).all(fits)
        };
        let ids = match target {
            _ if is_wide => Ids::Any,
            Target::Ptx(_) if !is_one_cuda_launch() => Ids::Any,
            _ if has_offset => Ids::Offset,
            _ => Ids::Plain,
        };
        Self { group: grid.local, is_uniform, ids }
    }

    /// The size of its groups, if all have the same.
    pub fn only_group(self) -> Option<[u32; 3]> {
        self.is_uniform.then_some(self.group)
    }

    /// A variant that runs every group of such a launch, and of as many others as can be.
    pub fn first_variant(self, kernel: &KernelInfo) -> Variant {
        Variant {
            group_size: kernel.required_group_size.filter(|_| self.is_uniform && self.ids != Ids::Any),
            no_offset: self.ids == Ids::Plain,
            wide_ids: self.ids == Ids::Any,
            ..Variant::first_of(kernel)
        }
    }
}

#[cfg(test)]
mod tests {
    use artifact::target::{CpuTarget, PtxTarget};

    use super::*;

    #[test]
    fn ordinary_launches_of_every_size_share_the_code_that_is_made_ahead_of_time() {
        let (cpu, gpu) = (Target::Cpu(CpuTarget::host()), Target::Ptx(PtxTarget { sm: 80, isa: 81 }));
        let kernel = KernelInfo::default();
        let variant = |target, offset, global, local| {
            Shape::of(&Grid { dimensions: 3, offset: [offset, 0, 0], global, local }, target).first_variant(&kernel)
        };
        for target in [cpu, gpu] {
            assert_eq!(variant(target, 0, [512, 6, 1], [256, 1, 1]), Variant::first_of(&kernel));
            assert_eq!(variant(target, 0, [512, 6, 1], [2, 3, 1]), Variant::first_of(&kernel));
            assert!(!variant(target, 1, [512, 1, 1], [2, 1, 1]).no_offset);
            assert!(variant(target, 1 << 31, [512, 1, 1], [2, 1, 1]).wide_ids);
        }
        for (global, local) in [([7, 1, 1], [2, 1, 1]), ([1, 65_536, 1], [1; 3]), ([1, 1, 128], [1, 1, 128])] {
            assert_eq!(variant(cpu, 0, global, local), Variant::first_of(&kernel));
            assert!(variant(gpu, 0, global, local).wide_ids);
        }
    }
}
