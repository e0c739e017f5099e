//! Notes the accesses whose lanes are likely to be one run of memory, or close together, for when no pattern shows it.
//!
//! That is so where a tile is loaded by `i / w` and `i % w`, where an index rotates or is mirrored in a loop, and where
//! any index has crossed a barrier in an array. The last is why the guess is made before the kernel is cut.

use crate::analysis::strides::{by_round, is_near, rough_strides, usual_strides};
use crate::ir::{Coherence, Func, Id, Space};

/// `lanes` is the length of a vector.
pub fn guess_strides(func: &mut Func, size: [u32; 3], lanes: i64) {
    let (strides, rough) = (usual_strides(func, size, 2 * lanes), rough_strides(func, size, lanes));
    // The rows of a tile in local memory mostly follow each other with no gap.
    let in_rows = usual_strides(func, size, lanes);
    let rounds = by_round(func);
    for id in func.placed().collect::<Vec<Id>>() {
        let (address, bytes) =
            (func[id].args.first().copied(), i64::from(func[id].ty.scalar_bits().unwrap_or(0).max(32) / 8));
        if let Some((access, address)) = func[id].op.access_mut().zip(address) {
            let stride = if access.space == Space::Owned { in_rows[address] } else { strides[address] };
            access.likely_stride = stride.filter(|_| is_near(stride)).and_then(|it| it.try_into().ok()).unwrap_or(0);
            access.round_step = rounds[address].and_then(|it| it.try_into().ok()).unwrap_or(0);
            access.coherence = match (in_rows[address], rough[address]) {
                (Some(1..), Some(stride)) if stride <= bytes => Coherence::Rows,
                (_, Some(stride)) if stride.abs() <= bytes => Coherence::Close,
                _ => Coherence::None,
            };
        }
    }
}
