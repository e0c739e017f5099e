//! Lays the lanes along y or z, by exchanging that axis with x.

use llvm::Type;

use crate::ir::{Func, Op};

/// Whether nothing can tell the order in which items and groups run.
pub fn may_swap(func: &Func) -> bool {
    !func.any(|op| op.needs_lock_step() || op.polls())
}

/// Exchanges x and another axis, in groups of this size.
pub fn swap(func: &mut Func, size: [u32; 3], other: usize) {
    let word = Type::int(32);
    let extents = size.map(|extent| func.int(word, extent.into()));
    func.rewrite(|out, id| {
        (out.func[id].op == Op::LinearId)
            .then(|| out.linear_id(extents, |out, axis| out.push(Op::LocalId(axis), word, &[])))
    });
    for inst in &mut func.insts {
        if let Op::LocalId(axis) | Op::GroupId(axis) = &mut inst.op
            && [0, other].contains(axis)
        {
            *axis = other - *axis;
        }
    }
}
