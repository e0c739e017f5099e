//! Loads of consecutive elements whose guard has failed, as one does where a filter clamps, wraps or mirrors its border.
//!
//! Most lanes then still follow the middle one. Those are read as a vector, and the others are patched in one by one.

use llvm::IntPredicate::{LLVMIntEQ, LLVMIntNE, LLVMIntULE};
use llvm::{Type, Value};

use super::Widener;
use super::gather::Indexed;
use super::memory::Request;
use crate::limits::PAGE_BYTES;

impl Widener<'_> {
    /// The vector around the middle lane, and a bit for each lane in which that is right.
    fn load_around_middle(&self, request: &Request, found: &Indexed, active: Value) -> (Value, Value) {
        let (b, word, long, lanes) = (self.b, Type::int(32), Type::int(64), self.tile.lanes as i64);
        let (ty, middle) = (self.vector_type(request.ty), b.extract_lane(found.index, lanes as u32 / 2));
        let distances = self.constants(word, -lanes / 2..lanes / 2);
        let follows = b.icmp(LLVMIntEQ, b.sub(found.index, b.splat(middle, lanes as u32)), distances);
        let follows = b.and(self.mask_from(follows), active);
        let start = b.offset(self.elements(request, found, vec![middle])[0], -lanes / 2 * request.bytes());
        let may_read = self.starts_run_safely(self.shifted(middle, -lanes / 2), found.signed);
        if self.has_masked_access(request) {
            let follows = b.select(may_read, follows, follows.ty().zero());
            return (self.load_masked(ty, start, follows), self.bits(follows));
        }
        let (bits, in_page) = (self.bits(follows), b.and(b.reinterpret(start, long), long.const_int(PAGE_BYTES - 1)));
        let fits = b.icmp(LLVMIntULE, in_page, long.const_int(PAGE_BYTES - lanes * request.bytes()));
        let may_read = self.all_of([may_read, fits, b.icmp(LLVMIntNE, bits, bits.ty().zero())]);
        let loaded = b.load_aligned(ty, b.select(may_read, start, self.frame.dummy), 1);
        (loaded, b.select(may_read, bits, bits.ty().zero()))
    }

    /// `None` if it is no such load.
    pub(super) fn load_and_patch(&self, request: &Request) -> Option<Value> {
        let (b, word, lanes) = (self.b, Type::int(32), self.tile.lanes as u32);
        let is_run = self.window(request).is_some_and(|window| window.is_consecutive()) && !request.access.polled;
        let found = self.narrow_form(request).filter(|found| is_run && found.scale == request.bytes())?;
        let found = Indexed { index: b.freeze(found.index), ..found };
        let active = request.mask.unwrap_or_else(|| self.mask_type().const_int(-1));
        let (whole, right) = self.load_around_middle(request, &found, active);
        let (wrong, indices) = (b.xor(self.bits(active), right), self.spill(0, &[found.index]));

        let (before, [top, patch, done]) = (b.block(), [(); 3].map(|()| b.new_block()));
        b.jump(top);
        b.move_to(top);
        let [left, vector] = [wrong, whole].map(|first| b.phi(first.ty(), &[(first, before)]));
        b.branch(b.icmp(LLVMIntNE, left, left.ty().zero()), patch, done);
        b.move_to(patch);
        let (lane, place) = (self.lowest(left), Type::int(8 * request.bytes() as u32));
        let index = self.element(indices, word, b.resize(lane, Type::int(64), false));
        let element = b.load_aligned(request.ty, self.elements(request, &found, vec![index])[0], 1);
        let is_lane =
            b.icmp(LLVMIntEQ, b.splat(b.resize(lane, place, false), lanes), self.constants(place, 0..lanes.into()));
        vector.add_incoming(b.select(is_lane, b.splat(element, lanes), vector), patch);
        left.add_incoming(b.and(left, b.sub(left, left.ty().const_int(1))), patch);
        b.jump(top);
        b.move_to(done);
        Some(vector)
    }
}
