//! Short vectors whose components are all treated alike need no transposition.
//!
//! In `out[i] = a[i] * s + b[i]` on `float4`, it does not matter which lane of which vector holds an element, so long as
//! every load and store agrees. So each "component" is then simply the next vector in memory.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bundles::Bundle;
use super::{Mask, Widener};
use crate::ir::{BlockId, Id, Op};

/// Values that are computed alike, one for each component.
type Row = Vec<Id>;

impl Widener<'_> {
    /// Marks the block's bundles that may stay in the order of memory.
    pub(super) fn keep_alike_in_order(&mut self, block: BlockId, mask: &Mask) {
        let is_store = |bundle: &Bundle| self.func[bundle.members[0]].ty.is_void();
        let dense = self.bundles.values().flatten().filter(|bundle| mask.0.is_none() && self.is_dense(bundle));
        let (stores, loads): (Vec<&Bundle>, Vec<&Bundle>) = dense.partition(|bundle| is_store(bundle));
        let loads: FxHashSet<&Row> = loads.iter().map(|bundle| &bundle.members).collect();
        let mut work: Vec<Row> = stores.iter().map(|bundle| self.operands(&bundle.members, 1)).collect();
        // Each row, and how many others take it.
        let mut rows = FxHashMap::<Row, u32>::default();
        while let Some(row) = work.pop() {
            let first = &self.func[row[0]];
            if self.shapes[row[0]].is_uniform() && row.iter().all(|&id| id == row[0]) {
                continue;
            }
            let is_like_first = |&id: &Id| {
                let inst = &self.func[id];
                (&inst.op, inst.ty, inst.block) == (&first.op, first.ty, Some(block))
                    && self.shapes[id].pattern.is_none()
            };
            if !rows.contains_key(&row) && !loads.contains(&row) {
                if !first.op.is_pure() || matches!(first.op, Op::Load(_)) || !row.iter().all(is_like_first) {
                    return;
                }
                work.extend((0..first.args.len()).map(|position| self.operands(&row, position)));
            }
            *rows.entry(row).or_default() += 1;
        }
        // Nothing else may see an element out of place. That also rules out one that is in two rows, or twice in one.
        if rows.iter().any(|(row, &takers)| row.iter().any(|&id| self.uses[id] != takers)) {
            return;
        }
        let stores: FxHashSet<Id> = stores.iter().map(|bundle| bundle.members[0]).collect();
        for bundle in self.bundles.values_mut().flatten() {
            bundle.is_in_order = stores.contains(&bundle.members[0]) || rows.contains_key(&bundle.members);
        }
    }

    fn operands(&self, row: &[Id], position: usize) -> Row {
        row.iter().map(|&id| self.func[id].args[position]).collect()
    }
}
