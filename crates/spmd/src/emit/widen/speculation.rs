//! Which divergent blocks run with no test for an active lane, since that and its mispredictions would cost more.

use std::cell::OnceCell;

use super::Widener;
use super::division::is_division;
use super::memory::{Request, writers};
use crate::analysis::range::Range;
use crate::ir::{BlockId, End, Id, Op, Space};
use crate::limits::SLACK_BYTES;
use crate::tuning::{SPECULATED_OPERATIONS, SPECULATED_TREE_OPERATIONS};

/// More than a window reaches past its lanes' addresses.
const WINDOW_BYTES: i128 = 256;

impl Widener<'_> {
    /// Whether a block and what hangs under it, such as the cases of a `switch`, are short, and harmless when no lane is active.
    pub(super) fn can_run_empty(&self, block: BlockId) -> bool {
        let (mut work, mut room) = (vec![block], SPECULATED_TREE_OPERATIONS);
        while let Some(next) = work.pop() {
            let Some(left) = self.harmless_work(next).and_then(|own| room.checked_sub(own + 1)) else { return false };
            room = left;
            work.extend(&self.tree.children[next]);
        }
        true
    }

    /// The vector operations of such a block.
    fn harmless_work(&self, block: BlockId) -> Option<usize> {
        let (insts, end) = (&self.func[block].insts, self.func[block].end);
        let found = OnceCell::new();
        let stays_in_bounds = || *found.get_or_init(|| self.stays_in_bounds(block));
        let is_cheap = |&id: &Id| match self.func[id].op {
            Op::Load(access) => access.space == Space::Context || stays_in_bounds(),
            Op::Store(access) => self.writes_back(id) || access.space == Space::Owned && stays_in_bounds(),
            Op::Binary(opcode, _) => !is_division(opcode),
            Op::Intrinsic(ref name, _) => &**name != "sqrt",
            ref op => op.is_pure() || op.is_item_id() || *op == Op::Phi,
        };
        let vector_work = insts.iter().filter(|&&id| self.shapes[id].certain().is_none()).count();
        let is_harmless = insts.iter().all(is_cheap) && !matches!(end, End::Yield(_)) && !self.tree.is_header(block);
        (is_harmless && vector_work <= SPECULATED_OPERATIONS).then_some(vector_work)
    }

    /// Whether a store is a blend into the group's own memory, at an address that the block before has just read. That is
    /// harmless with no lane active, and cheaper than the misprediction of a branch on data, as a sort has.
    fn writes_back(&self, store: Id) -> bool {
        let (func, (access, ty)) = (self.func, self.accessed(store));
        let (block, pointer) = (&func[func.block_of(store)], func[store].args[0]);
        let is_read = |&id: &Id| matches!(func[id].op, Op::Load(_)) && func.are_alike(func[id].args[0], pointer, 6);
        let is_bundled = |&id: &Id| {
            id != store
                && func[id].op.access().is_some()
                && func.without_offset(func[id].args[0]).0 == func.without_offset(pointer).0
        };
        let is_blend = |part: usize| {
            let request = Request { pointer, displacement: 0, ty, fields: 1, access, part, mask: None };
            self.window(&request)
                .is_some_and(|window| window.length == self.tile.lanes && writers(&window, 1).is_some())
        };
        access.space == Space::Owned
            && !access.polled
            && self.tile.lanes > 1
            && self.shapes[pointer].certain().is_some()
            && matches!(block.preds[..], [before] if func[before].insts.iter().any(is_read))
            && !block.insts.iter().any(is_bundled)
            && (0..self.tile.columns).all(is_blend)
    }

    /// Whether an address in the group's own memory is within the slack around the start of local memory, in every lane of every tile.
    pub(super) fn is_always_valid(&self, mut pointer: Id) -> bool {
        let (func, Some([x, y, z])) = (self.func, self.options.group_size.map(|size| size.map(u64::from))) else {
            return false;
        };
        let (length, mut offset) = (if self.tile.flat { x * y * z } else { x }, Range::only(0));
        let ends = [length.next_multiple_of(self.tile.row_length() as u64), y, z];
        while let Op::Index { scale, extension } = func[pointer].op {
            let index = Range::in_group(func, func[pointer].args[1], ends);
            if !index.fits(16) || index.least < 0 && !extension.is_signed() {
                return false;
            }
            offset = offset.combine(index, |sum, index| sum + index * i128::from(scale));
            pointer = func[pointer].args[0];
        }
        let reach = i128::from(SLACK_BYTES) - WINDOW_BYTES;
        let is_given = matches!(func[pointer].op, Op::Load(access) if access.space == Space::Invariant);
        is_given && !self.options.joins_groups && offset.is_within(Range { least: -reach, most: reach })
    }

    /// Whether all of a block's loads and stores are whole vectors of local memory, or blends into them, at such addresses.
    fn stays_in_bounds(&self, block: BlockId) -> bool {
        let (func, bundles) = (self.func, self.find_bundles(block));
        let is_harmless = |&id: &Id| {
            let (pointer, displacement, fields) = match bundles.get(&id) {
                Some(Some(bundle)) => (bundle.pointer, bundle.displacement, bundle.members.len()),
                Some(None) => return true,
                None => (func[id].args[0], 0, 1),
            };
            let ((access, ty), mask) = (self.accessed(id), Some(self.mask_type().zero()));
            let is_blend = |part: usize| {
                let request = Request { pointer, displacement, ty, fields, access, part, mask };
                self.can_mask(&request, func[id].ty.is_void())
            };
            let is_vector = self.shapes[pointer].certain().is_some_and(|pattern| !pattern.is_flat());
            let is_local = access.space == Space::Owned && !access.polled && self.is_always_valid(pointer);
            is_local && is_vector && (fields == 1 || self.bytes(id) >= 4) && (0..self.tile.columns).all(is_blend)
        };
        let is_access =
            |id: &&Id| matches!(func[**id].op, Op::Load(access) | Op::Store(access) if access.space != Space::Context);
        func[block].insts.iter().filter(is_access).all(is_harmless)
    }
}
