//! Notes the accesses whose lanes are likely to be one run of memory, or close together, for when no pattern shows it.
//!
//! That is so where a tile is loaded by `i / w` and `i % w`, where an index rotates or is mirrored in a loop, and where
//! any index has crossed a barrier in an array. The last is why the guess is made before the kernel is cut, as is that of
//! how addresses move in loops that hold barriers.

use crate::analysis::strides::{Stride, by_round, is_near, rough_strides, usual_strides};
use crate::ir::{Coherence, Func, Id, Space};

/// `lanes` is the length of a vector.
pub fn guess_strides(func: &mut Func, size: [u32; 3], lanes: i64) {
    let [in_long_rows, in_rows] = [2 * lanes, lanes].map(|period| usual_strides(func, size, period));
    let (rough, rounds) = (rough_strides(func, size, lanes), by_round(func));
    let near = |stride: Stride| u8::try_from(stride.filter(|_| is_near(stride))?).ok();
    for id in func.placed().collect::<Vec<Id>>() {
        let address = func[id].args.first().copied();
        let Some((access, address)) = func[id].op.access_mut().zip(address) else { continue };
        // The rows of a tile in local memory mostly follow each other with no gap.
        let usual = if access.space == Space::Owned { &in_rows } else { &in_long_rows };
        access.likely_stride = near(usual[address]).unwrap_or(0);
        let is_in_rows = in_rows[address] > Some(0);
        access.coherence = near(rough[address].map(i64::saturating_abs)).map(|stride| Coherence { stride, is_in_rows });
        access.round_step = rounds[address].and_then(|it| it.try_into().ok()).unwrap_or(0);
    }
}
