//! Accesses with no pattern whose lanes are [likely](crate::passes::runs) to be one run of memory. Each vector is tested,
//! and is a gather or a scatter only if it is not.

use llvm::IntPredicate::{LLVMIntEQ, LLVMIntULT};
use llvm::Value;
use smallvec::smallvec;

use super::memory::{Request, is_owned};
use super::{Values, Widener};

/// A run of indices that starts among so many, around zero if they are signed, does not wrap.
const SAFE_INDICES: i64 = 1 << 31;

/// Where a vector's lanes lie, if they do follow each other.
struct Run {
    address: Value,
    holds: Value,
}

impl Widener<'_> {
    /// `takes_mask` says whether the access can leave out inactive lanes. If so, one must still be active.
    fn run(&self, request: &Request, takes_mask: bool) -> Option<Run> {
        let (b, lanes, bytes) = (self.b, self.tile.lanes, request.bytes());
        let is_likely = i64::from(request.access.likely_stride) == bytes && request.fields == 1 && lanes >= 4;
        let is_plain = !request.access.polled && request.ty.scalar_bits() == Some(8 << bytes.ilog2());
        let found = (is_likely && is_plain).then(|| self.narrow_form(request))?.filter(|it| bytes % it.scale == 0)?;
        let index = b.freeze(found.index);
        let (first, word) = (b.extract_lane(index, 0), index.ty().scalar());
        let steps = self.constants(word, (0..lanes as i64).map(|lane| lane * (bytes / found.scale)));
        let follows = self.mask_from(b.icmp(LLVMIntEQ, index, b.add(b.splat(first, lanes as u32), steps)));
        let mut holds = match request.mask {
            Some(mask) if takes_mask => b.and(self.all([b.or(follows, b.not(mask))]), self.any([mask])),
            mask => self.all(mask.into_iter().chain([follows])),
        };
        if !is_owned(request.access) {
            let from_least = self.shifted(first, if found.signed { SAFE_INDICES / 2 } else { 0 });
            holds = b.and(holds, b.icmp(LLVMIntULT, from_least, word.const_int(SAFE_INDICES)));
        }
        Some(Run { address: self.elements(request, &found, vec![first])[0], holds })
    }

    pub(super) fn load_run_or_gather(&self, request: &Request) -> Values {
        let (b, ty, is_whole) = (self.b, self.vector_type(request.ty), is_owned(request.access));
        let mask = request.mask.filter(|_| !is_whole && self.has_masked_access(request));
        let gather = || self.gather(request, false);
        let Some(Run { address, holds }) = self.run(request, is_whole || mask.is_some()) else { return gather() };
        let load =
            || smallvec![mask.map_or_else(|| b.load_aligned(ty, address, 1), |it| self.load_masked(ty, address, it))];
        self.either(holds, load, gather)
    }

    pub(super) fn store_run_or_scatter(&self, request: &Request, values: &[Value]) {
        let (b, blends) = (self.b, is_owned(request.access));
        let Some(Run { address, holds }) = self.run(request, blends) else { return self.scatter(request, values) };
        let store = || {
            let written = request.mask.filter(|_| blends);
            let merge = |written: Value| self.merge(written, values[0], b.load_aligned(values[0].ty(), address, 1));
            b.store_aligned(written.map_or(values[0], merge), address, 1);
            Values::new()
        };
        self.either(holds, store, || {
            self.scatter(request, values);
            Values::new()
        });
    }
}
