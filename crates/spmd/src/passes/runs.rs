//! Notes the accesses whose lanes are likely to be one run of memory, or close together, for when no pattern shows it.
//!
//! That is so where a tile is loaded by `i / w` and `i % w`, where an index rotates or is mirrored in a loop, and where
//! any index has crossed a barrier in an array. The last is why the guess is made before the kernel is cut, as is that of
//! how addresses move in loops that hold barriers.

use llvm::Opcode::{LLVMAdd, LLVMMul};

use crate::analysis::strides::{Stride, by_round, is_near, rough_strides, strides_through_lists, usual_strides};
use crate::ir::{Coherence, Func, Id, Op, Space, Table};

/// The most operations in an address that is taken for a view's.
const VIEW_STEPS: usize = 16;

/// A *view* multiplies every coordinate by a stride that the launch gives, as in `a[y * s[0] + x * s[1]]` and `x[i * incx]`. That of
/// the coordinate which neighbours differ in is mostly 1, and this is the address's stride if so.
fn in_dense_view(func: &Func, strides: &Table<Stride>, address: Id) -> Stride {
    let is_given = |id: Id| func[id].block.is_none() && func.as_int(id).is_none();
    let (mut work, mut total) = (vec![(address, 1)], 0i64);
    for _ in 0..VIEW_STEPS {
        let Some((id, scale)) = work.pop() else { return Some(total) };
        match (&func[id].op, &func[id].args[..]) {
            (&Op::Index { scale, .. }, &[inner, index]) => work.extend([(inner, 1), (index, scale)]),
            (Op::Binary(LLVMAdd, _) | Op::Cast(_), parts) => work.extend(parts.iter().map(|&part| (part, scale))),
            (Op::Binary(LLVMMul, _), &[a, b]) if is_given(a) || is_given(b) => {
                total = total.checked_add(strides[if is_given(b) { a } else { b }]?.checked_mul(scale)?)?
            }
            _ if func[id].ty.is_pointer() && strides[id] == Some(0) => {}
            _ => return None,
        }
    }
    None
}

/// `lanes` is the length of a vector.
pub fn guess_strides(func: &mut Func, size: [u32; 3], lanes: i64) {
    let [in_long_rows, in_rows] = [2 * lanes, lanes].map(|period| usual_strides(func, size, period));
    let (rough, rounds) = (rough_strides(func, size, lanes), by_round(func));
    let near = |stride: Stride| u8::try_from(stride.filter(|_| is_near(stride))?).ok();
    for id in func.placed().collect::<Vec<Id>>() {
        let address = func[id].args.first().copied().filter(|_| func[id].op.access().is_some());
        let in_view = address.and_then(|address| in_dense_view(func, &in_long_rows, address));
        let Some((access, address)) = func[id].op.access_mut().zip(address) else { continue };
        // The rows of a tile in local memory mostly follow each other with no gap.
        let usual = if access.space == Space::Owned { &in_rows } else { &in_long_rows };
        access.likely_stride = near(usual[address].or(in_view)).unwrap_or(0);
        let is_in_rows = in_rows[address] > Some(0);
        access.coherence = near(rough[address].map(i64::saturating_abs)).map(|stride| Coherence { stride, is_in_rows });
        access.round_step = rounds[address].and_then(|it| it.try_into().ok()).unwrap_or(0);
    }
}

/// The accesses that would be runs, if the indices that they take from lists in memory counted up; each with its element's size. They
/// do in a banded matrix, or a regular mesh that is stored as any other.
pub fn through_lists(func: &Func, size: [u32; 3], lanes: i64) -> Vec<(Id, u8)> {
    let (usual, assumed) = (usual_strides(func, size, lanes), strides_through_lists(func, size, lanes));
    let run = |id: Id| {
        let (address, bytes) = func.accessed(id).and_then(|(_, ty)| Some((func[id].args[0], ty.scalar_bits()? / 8)))?;
        (usual[address].is_none() && assumed[address] == Some(bytes.into())).then_some((id, bytes as u8))
    };
    func.placed().filter_map(run).collect()
}

pub fn expect_runs(func: &mut Func, accesses: &[(Id, u8)]) {
    for &(id, stride) in accesses {
        let Some(access) = func[id].op.access_mut() else { continue };
        (access.likely_stride, access.coherence) = (stride, Some(Coherence { stride, is_in_rows: false }));
    }
}
