//! What a region passes on for the whole group: its slots, and the region that comes next.
//!
//! Every tile works these out alike, unless items race to update one word. On a GPU they all read it before any writes, so
//! the first tile's view is the one to keep.

use llvm::IntPredicate::LLVMIntSLT;
use llvm::{Type, Value};

use super::Widener;
use crate::analysis::shape::Shapes;
use crate::ir::{BlockId, End, Func, Op};
use crate::tile::Reason;

pub fn sees_updates(func: &Func, shapes: &Shapes) -> bool {
    let has_uniform = |is_wanted: fn(&Op) -> bool| {
        func.placed().any(|id| is_wanted(&func[id].op) && shapes[func[id].args[0]].is_uniform())
    };
    has_uniform(|op| matches!(op, Op::Load(_))) && has_uniform(|op| matches!(op, Op::Store(_)))
}

impl Widener<'_> {
    /// From `exit`, a block that ends the region.
    pub(super) fn pass_on(&self, exit: BlockId, mut value: Value, variable: Value) {
        let (b, word) = (self.b, Type::int(32));
        if self.sees_updates && self.tile.reason != Reason::Uniform {
            let is_first = match self.func[exit].end {
                End::Yield(next) if self.may_part => b.not(b.load(Type::int(1), self.frame.awaited[next])),
                _ => b.icmp(LLVMIntSLT, b.load(word, self.frame.next), word.zero()),
            };
            value = b.select(is_first, value, b.load(value.ty(), variable));
        }
        b.store(value, variable);
    }

    pub(super) fn yield_to(&self, exit: BlockId, region: usize) {
        match self.may_part {
            true => _ = self.b.store(Type::int(1).const_int(1), self.frame.awaited[region]),
            false => self.pass_on(exit, Type::int(32).const_int(region as i64), self.frame.next),
        }
    }
}
