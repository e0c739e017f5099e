//! Bundles whose fields are [neighbours](crate::analysis::neighbours) only if no index wraps between them.
//!
//! One can only in an array of over four thousand million elements, so a tile that comes near the end of the indices goes lane by lane.

use llvm::IntPredicate::LLVMIntULT;
use llvm::{Type, Value};

use super::{Mask, Values, Widener};
use crate::analysis::neighbours::Neighbour;
use crate::ir::{Extension, Id};

impl Widener<'_> {
    /// An access's index, and how many bytes lie between where that leads and its address.
    fn neighbour(&self, access: Id) -> (Neighbour, i64) {
        let (root, offset) = self.func.without_offset(self.func[access].args[0]);
        (self.neighbours[&root], offset)
    }

    /// Runs `bundled` if the members are neighbours in all active lanes of the first `count` parts. Like this, it returns
    /// what each member loads in each of those. The leader is the member at which the bundle is written, whose address is known by then.
    pub(super) fn unless_wrapped(
        &self,
        (members, leader): (&[Id], Option<Id>),
        (mask, count): (&Mask, usize),
        bundled: impl FnOnce() -> Values,
    ) -> Values {
        let Some(leader) = leader else { return bundled() };
        let (b, Neighbour { elements, index, extension, .. }) = (self.b, self.neighbour(leader).0);
        let distances = || members.iter().map(|&member| self.neighbour(member).0.elements - elements);
        let (least, most) = (distances().fold(0, i64::min), distances().fold(0, i64::max));
        let is_clear = |part: usize| {
            let lowest = self.shifted(self.vector(index, part), least + (i64::from(extension.is_signed()) << 31));
            let has_room = self.mask_from(b.icmp(LLVMIntULT, b.freeze(lowest), lowest.ty().const_int(least - most)));
            self.shared_mask(mask, part, count).map_or(has_room, |active| b.or(has_room, b.not(active)))
        };
        // An index into the group's own memory is far from the ends.
        let parts = if extension == Extension::Small || least == most { 0 } else { count };
        self.either(self.all((0..parts).map(is_clear)), bundled, || self.access_by_lanes(members, leader, mask, count))
    }

    fn access_by_lanes(&self, members: &[Id], leader: Id, mask: &Mask, count: usize) -> Values {
        let (b, func, (own, own_offset)) = (self.b, self.func, self.neighbour(leader));
        let stored = members.iter().filter_map(|&member| func[member].args.get(1).copied());
        let inputs: Vec<Values> =
            [func[leader].args[0], own.index].into_iter().chain(stored).map(|id| self.input(id)).collect();
        let types: Vec<Type> = members.iter().map(|&member| func[member].ty).filter(|ty| !ty.is_void()).collect();
        let shared = |part: usize| self.shared_mask(mask, part % count, count);
        let mask = Mask((0..self.tile.parts()).map(shared).collect());
        let loaded = self.by_lanes(&mask, &inputs, &types, |lane| {
            let (long, values) = (Type::int(64), &lane[2..]);
            let extended = |index: Value| b.resize(index, long, own.extension.is_signed());
            let access = |(place, &member): (usize, &Id)| {
                let (other, offset) = self.neighbour(member);
                let elements = b.sub(extended(self.shifted(lane[1], other.elements - own.elements)), extended(lane[1]));
                let address = b.index(Type::int(8), lane[0], b.mul(elements, long.const_int(own.scale)));
                let address = b.offset(address, offset - own_offset);
                match values.get(place) {
                    Some(&value) => b.store_aligned(value, address, 1),
                    None => b.load_aligned(func[member].ty, address, 1),
                }
            };
            members.iter().enumerate().map(access).filter(|done| !done.ty().is_void()).collect()
        });
        loaded.into_iter().flat_map(|parts| parts.into_iter().take(count)).collect()
    }
}
