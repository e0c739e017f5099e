//! The group size when the program names none.

use artifact::MAX_GROUP_SIZE;
use artifact::signature::KernelInfo;

use crate::tuning::{GROUPS_PER_SLOT, ROUND_ROW, SHORTEST_LEADING_ROW};

/// Groups are long along the kernel's densest axis. That is learnt late, so only for a kernel that cannot tell.
pub fn choose(kernel: &KernelInfo, mut global: [u64; 3], densest_axis: usize, slots: u64) -> [u32; 3] {
    let may_lead = !kernel.observes_groups && global[densest_axis] >= SHORTEST_LEADING_ROW;
    let axis = if may_lead { densest_axis } else { 0 };
    global.swap(0, axis);
    let mut size = along_x(kernel, global, slots);
    size.swap(0, axis);
    size
}

/// Long rows in x, which walk memory in order, as far as enough groups remain to share out.
fn along_x(kernel: &KernelInfo, global: [u64; 3], slots: u64) -> [u32; 3] {
    let global = global.map(|size| size.max(1));
    let items = global.iter().fold(1, |items: u64, &size| items.saturating_mul(size));
    let bound = u64::from(kernel.max_group_size.unwrap_or(MAX_GROUP_SIZE).clamp(1, MAX_GROUP_SIZE));
    // Few items may each be long, so a small grid is still shared out, down to about one vector for each slot.
    let fair = (items / (slots * GROUPS_PER_SLOT)).max((items / slots).clamp(16, ROUND_ROW));
    let limit = fair.min(bound);
    let largest_divisor = |size: u64, limit: u64, step: u64| {
        (1..=limit.min(size) / step).rev().map(|count| count * step).find(|&divisor| size.is_multiple_of(divisor))
    };
    let round = largest_divisor(global[0], limit, ROUND_ROW).filter(|&row| row * 4 >= limit.min(global[0]));
    let x = match round {
        Some(row) => row,
        None if global[0] <= limit => global[0],
        None if !kernel.observes_groups => 1 << limit.ilog2(),
        None => largest_divisor(global[0], limit, 1).unwrap_or(1),
    };
    // Short rows are stacked, so that a group still fills its vectors.
    let room = if x < ROUND_ROW { limit.min(4 * ROUND_ROW) / x } else { 1 };
    let y = largest_divisor(global[1], room, 1).unwrap_or(1);
    let z = largest_divisor(global[2], room / y, 1).unwrap_or(1);
    [x, y, z].map(|size| size as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size(observes_groups: bool, global: [u64; 3]) -> [u32; 3] {
        along_x(&KernelInfo { observes_groups, ..KernelInfo::default() }, global, 4)
    }

    #[test]
    fn default_groups_are_long_rows() {
        assert_eq!(size(true, [1 << 20, 1, 1]), [1024, 1, 1]);
        assert_eq!(size(true, [1920, 1080, 1]), [960, 1, 1]);
        assert_eq!(size(true, [1000, 1000, 1]), [1000, 1, 1]);
        assert_eq!(size(true, [4, 1024, 1024]), [4, 64, 1]);
        assert_eq!(size(true, [256, 1, 1]), [64, 1, 1]);
    }

    #[test]
    fn an_awkward_grid_gets_edges_only_if_the_kernel_cannot_tell() {
        assert_eq!(size(false, [1_000_003, 1, 1]), [1024, 1, 1]);
        assert_eq!(size(true, [1_000_003, 1, 1]), [1, 1, 1]);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let global = [5000, 100, 10].map(|most| random.u64(1..most));
            let local = size(true, global);
            assert!((0..3).all(|d| global[d].is_multiple_of(local[d].into())), "{global:?} {local:?}");
            assert!(local.iter().product::<u32>() <= MAX_GROUP_SIZE);
        }
    }
}
