//! Loads whose [neighbouring lanes seem to lie close together](crate::passes::runs), as in resampling and in a tile's halo.
//!
//! Two registers' worth of elements are read: those before and from the first lane's, or if the lanes lie in rows, those
//! from the first lane's and those up to the last lane's. A vector with a lane outside them is gathered.

use llvm::IntPredicate::LLVMIntULT;
use llvm::{Type, Value};

use super::gather::Indexed;
use super::lookups::Permute;
use super::memory::Request;
use super::{Values, Widener};
use crate::ir::Coherence;

/// Some memory around one lane's element.
#[derive(Clone, Copy)]
struct Window {
    address: Value,
    /// Whether it can be read, and no index wraps within it.
    is_safe: Value,
    /// Each lane's place in it, and whether it has one.
    places: Value,
    is_inside: Value,
}

impl Widener<'_> {
    /// Where a permute takes only one register, the tests and blends cost as much as a gather.
    pub(super) fn has_windows(&self, request: &Request, found: &Indexed, permute: Permute) -> bool {
        let Some(Coherence { stride, .. }) = request.access.coherence else { return false };
        let reach = i64::from(permute.register.lanes().unwrap_or(1)) * request.bytes();
        self.machine.permutes_pairs
            && found.scale == request.bytes()
            && i64::from(stride) * self.tile.lanes as i64 <= reach
    }

    /// `count` elements, of which so many lie `before` that of a lane.
    fn window_around(&self, request: &Request, found: &Indexed, lane: u32, before: i64, count: i64) -> Window {
        let (b, words) = (self.b, found.index.ty());
        let start = self.shifted(b.extract_lane(found.index, lane), -before);
        let address = self.elements(request, found, vec![start])[0];
        let from_least = self.shifted(start, if found.signed { 1 << 31 } else { 0 });
        let keeps_order = b.icmp(LLVMIntULT, from_least, words.scalar().const_int(-count));
        let is_mapped = self.may_read(request, address, (count + request.fields as i64 - 1) * request.bytes());
        let anchors = b.shuffle(found.index, words.poison(), (0..self.tile.lanes).map(|_| Some(lane)));
        let places = b.add(b.sub(found.index, anchors), words.const_int(before));
        let is_inside = b.icmp(LLVMIntULT, places, words.const_int(count));
        Window { address, is_safe: self.all_of(is_mapped.into_iter().chain([keeps_order])), places, is_inside }
    }

    pub(super) fn read_windows(
        &self,
        request: &Request,
        found: &Indexed,
        permute: Permute,
        gather: &dyn Fn() -> Values,
    ) -> Values {
        let (b, bytes, length) = (self.b, request.bytes(), i64::from(permute.register.lanes().unwrap_or(1)));
        let (both, second) = if request.access.coherence.is_some_and(|it| it.is_in_rows) {
            let first = self.window_around(request, found, 0, 0, length);
            let last = self.window_around(request, found, self.tile.lanes as u32 - 1, length - 1, length);
            let places =
                b.select(first.is_inside, first.places, b.add(last.places, last.places.ty().const_int(length)));
            let (is_safe, is_inside) = (b.and(first.is_safe, last.is_safe), b.or(first.is_inside, last.is_inside));
            (Window { is_safe, places, is_inside, ..first }, last.address)
        } else {
            let both = self.window_around(request, found, 0, length, 2 * length);
            (both, b.offset(both.address, length * bytes))
        };
        let stored = Type::int(8 * bytes as u32).vector(length as u32);
        let field = |field: usize| {
            let load = |start| b.load_aligned(stored, b.offset(start, field as i64 * bytes), 1);
            let registers = [both.address, second].map(|start| b.resize(load(start), permute.register, false));
            self.as_element(request, self.permuted(permute, &registers, both.places))
        };
        let is_covered = self.all(request.mask.into_iter().chain([self.mask_from(both.is_inside)]));
        self.either(b.and(both.is_safe, is_covered), || (0..request.fields).map(field).collect(), gather)
    }
}
