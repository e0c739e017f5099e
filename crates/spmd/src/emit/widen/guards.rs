//! Tests the guards of a block's accesses together.
//!
//! A filter that clamps its coordinates has a guard at each tap. As a branch apiece they cut its arithmetic into pieces
//! that LLVM schedules badly. So the addresses are computed first, and where all their guards hold, as they do away from
//! the borders, the rest of the block runs in a copy that has none.

use rustc_hash::FxHashSet;

use super::{Mask, Rep, Values, Widener};
use crate::ir::{BlockId, Id, Op};
use crate::tuning::{FEWEST_JOINED_GUARDS, VERSIONED_INSTRUCTIONS};

impl Widener<'_> {
    /// The guarded addresses that a block could compute at its start, and its instructions that lead to them.
    fn early_addresses(&self, block: BlockId) -> (Vec<Id>, FxHashSet<Id>) {
        let (func, mut late) = (self.func, FxHashSet::default());
        let mut addresses: Vec<Id> = Vec::new();
        for &id in &func[block].insts {
            let is_early = |id: &Id| !late.contains(id);
            if matches!(func[id].op, Op::Load(_) | Op::Store(_)) {
                addresses.extend(func[id].args.first().filter(|&it| is_early(it) && self.shapes[*it].guarded));
            }
            let is_movable = func[id].op.is_pure() || func[id].op.is_item_id();
            if func[id].op != Op::Phi && !(is_movable && func[id].args.iter().all(is_early)) {
                late.insert(id);
            }
        }
        let (mut work, mut leading) = (addresses.clone(), FxHashSet::default());
        while let Some(id) = work.pop() {
            if func[id].block == Some(block) && leading.insert(id) && func[id].op != Op::Phi {
                work.extend(&func[id].args);
            }
        }
        (addresses, leading)
    }

    pub(super) fn instructions(&mut self, block: BlockId, mask: &Mask, may_copy: bool) {
        let insts = &self.func[block].insts;
        let may_copy = may_copy && self.options.hot && insts.len() <= VERSIONED_INSTRUCTIONS;
        let Some((addresses, leading)) =
            may_copy.then(|| self.early_addresses(block)).filter(|(it, _)| it.len() >= FEWEST_JOINED_GUARDS)
        else {
            return insts.iter().for_each(|&id| self.instruction(id, mask));
        };
        let (early, rest): (Vec<Id>, Vec<Id>) =
            insts.iter().partition(|&&id| leading.contains(&id) || self.func[id].op == Op::Phi);
        early.iter().for_each(|&id| self.instruction(id, mask));

        let (b, bundles) = (self.b, self.bundles.clone());
        let [inside, at_border, join] = [(); 3].map(|()| b.new_block());
        // A bundle goes by the address that its members are offsets of.
        let roots = addresses.iter().map(|&address| self.func.without_offset(address).0);
        let guarded = addresses.iter().copied().chain(roots).collect::<Vec<_>>();
        let guards: Vec<_> = guarded.into_iter().filter_map(|id| Some((id, self.reps[id].guard.take()?))).collect();
        b.branch_likely(self.all_of(guards.iter().map(|&(_, guard)| guard)), inside, at_border);
        let copy = |this: &mut Self, start| {
            b.move_to(start);
            this.fresh.clear();
            rest.iter().for_each(|&id| this.instruction(id, mask));
            let end = b.block();
            b.jump(join);
            (rest.iter().map(|&id| std::mem::take(&mut this.reps[id])).collect::<Vec<_>>(), end)
        };
        let (usual, usual_end) = copy(self, inside);
        guards.into_iter().for_each(|(id, guard)| self.reps[id].guard = Some(guard));
        self.bundles = bundles;
        let (rare, rare_end) = copy(self, at_border);

        b.move_to(join);
        let meet = |x: llvm::Value, y| if x == y { x } else { b.phi(x.ty(), &[(x, usual_end), (y, rare_end)]) };
        let meet_all = |xs: Values, ys: Values| xs.into_iter().zip(ys).map(|(x, y)| meet(x, y)).collect();
        for ((&id, x), y) in rest.iter().zip(usual).zip(rare).filter(|((id, _), _)| !self.func[**id].ty.is_void()) {
            let guard = x.guard.zip(y.guard).map(|(x, y)| meet(x, y));
            self.reps[id] = Rep { bases: meet_all(x.bases, y.bases), vectors: meet_all(x.vectors, y.vectors), guard };
        }
    }
}
