//! The group size when the program names none.

use artifact::ptx::MAX_BLOCK_DEPTH;
use artifact::signature::KernelInfo;
use artifact::{MAX_GROUP_SIZE, SUB_GROUP_SIZE};

use crate::tuning::{USUAL_ITEMS, USUAL_ROW};

pub fn choose(kernel: &KernelInfo, global: [u64; 3]) -> [u32; 3] {
    let (global, warp) = (global.map(|size| size.max(1)), u64::from(SUB_GROUP_SIZE));
    let bound = u64::from(kernel.max_group_size.unwrap_or(MAX_GROUP_SIZE).clamp(1, MAX_GROUP_SIZE));
    let largest_divisor = |size: u64, limit: u64, step: u64| {
        (1..=limit.min(size) / step).rev().map(|count| count * step).find(|&divisor| size.is_multiple_of(divisor))
    };
    let limit = USUAL_ITEMS.min(bound);
    let rows = largest_divisor(global[1], (limit / USUAL_ROW).max(1), 1).unwrap_or(1);
    let row = limit / rows;
    let round = largest_divisor(global[0], row, warp).filter(|&x| 2 * x >= row.min(global[0]));
    let exact = round.or_else(|| largest_divisor(global[0], row, 1).filter(|&x| 2 * x >= row.min(global[0])));
    let x = match exact {
        Some(x) => x,
        None if !kernel.observes_groups => row,
        None => largest_divisor(global[0], bound, 1).unwrap_or(1),
    };
    let y = largest_divisor(global[1], limit / x, 1).unwrap_or(1);
    let z = largest_divisor(global[2], (limit / (x * y)).min(MAX_BLOCK_DEPTH.into()), 1).unwrap_or(1);
    [x, y, z].map(|size| size as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_groups_are_whole_warps_where_they_can_be() {
        let size = |observes_groups, global| choose(&KernelInfo { observes_groups, ..KernelInfo::default() }, global);
        assert_eq!(size(true, [1 << 20, 1, 1]), [256, 1, 1]);
        assert_eq!(size(true, [1920, 1080, 1]), [64, 4, 1]);
        assert_eq!(size(true, [1000, 1, 1]), [250, 1, 1]);
        assert_eq!(size(true, [1, 1, 4096]), [1, 1, 64]);
        assert_eq!(size(true, [2 * 509, 1, 1]), [2 * 509, 1, 1]);
        assert_eq!(size(false, [1_000_003, 1, 1]), [256, 1, 1]);
        assert_eq!(size(true, [1_000_003, 1, 1]), [1, 1, 1]);
    }
}
