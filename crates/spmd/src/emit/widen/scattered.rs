//! Whether a region gains nothing from vectors, because nearly all that it does goes lane by lane.

use llvm::IntPredicate::{LLVMIntEQ, LLVMIntNE};

use super::Widener;
use super::memory::Request;
use crate::analysis::cost::depends_on_memory;
use crate::analysis::strides::loop_weight;
use crate::ir::{Access, Id, Op};
use crate::tuning::{NEAR_BYTES, SCATTER_OVER_GATHER};

impl Widener<'_> {
    /// What an access with no window adds to [`Self::is_scattered`]. A scalar store of a flag gains nothing by reading first.
    pub(super) fn cost_by_lane(&self, id: Id, request: &Request, stored: &[Id]) -> u64 {
        let Access { likely_stride, coherence, private_length, .. } = request.access;
        let is_flag = matches!(stored, &[value] if self.func.as_int(value).is_some());
        if is_flag || likely_stride != 0 || coherence.is_some() || private_length != 0 {
            return 0;
        }
        let pieces = (request.fields as u64 * request.bytes() as u64).div_ceil(NEAR_BYTES);
        loop_weight(self.func, &self.tree, id) * pieces * if stored.is_empty() { 1 } else { SCATTER_OVER_GATHER }
    }

    /// Whether its gathers and scatters take as long as all of its work would in scalar code.
    pub fn is_scattered(&self) -> bool {
        let works = |&id: &Id| !matches!(self.func[id].op, Op::Phi | Op::Index { .. } | Op::Cast(_));
        let operations: u64 = self.func.placed().filter(works).map(|id| loop_weight(self.func, &self.tree, id)).sum();
        self.by_lane >= operations.max(1) && !self.branches_on_data()
    }

    /// Scalar code would mispredict a choice within a loop, as in a merge. And where a flag says which items have work, as in a
    /// graph's frontier, vectors skip the rest quickly.
    fn branches_on_data(&self) -> bool {
        let (func, tree, is_data) = (self.func, &self.tree, depends_on_memory(self.func, &self.tree));
        let is_flag_test = |test: Id| {
            let has_shared_side = func[test].args.iter().any(|&side| self.shapes[side].is_uniform());
            matches!(func[test].op, Op::ICmp(LLVMIntEQ | LLVMIntNE)) && has_shared_side
        };
        func.block_ids().filter(|&block| self.shapes.diverges(func[block].end)).any(|block| {
            let (end, header) = (func[block].end, tree.loop_of[block]);
            let stays_in = |header| end.successors().iter().all(|&to| tree.holds(header, to));
            end.condition().is_some_and(|test| is_data[test] && header.map_or_else(|| is_flag_test(test), stays_in))
        })
    }
}
