//! Notes the accesses whose lanes are likely to be one run of memory, for when no pattern shows it.
//!
//! That is so where a tile is loaded by `i / w` and `i % w`, where an index rotates or is mirrored in a loop, and where
//! any index has crossed a barrier in an array. The last is why the guess is made before the kernel is cut.

use crate::analysis::strides::{is_near, usual_strides};
use crate::ir::{Func, Id};

/// `lanes` is the length of a vector.
pub fn guess_strides(func: &mut Func, size: [u32; 3], lanes: i64) {
    let strides = usual_strides(func, size, 2 * lanes);
    for id in func.placed().collect::<Vec<Id>>() {
        let stride = func[id].args.first().and_then(|&address| strides[address].filter(|&it| is_near(Some(it))));
        if let Some(access) = func[id].op.access_mut() {
            access.likely_stride = stride.and_then(|it| it.try_into().ok()).unwrap_or(0);
        }
    }
}
