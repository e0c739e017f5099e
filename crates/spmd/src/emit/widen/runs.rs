//! Accesses with no pattern, or one that has failed, whose lanes are [likely](crate::passes::runs) to be one run of memory.
//! Each vector is tested, and is a gather or a scatter only if it is not.

use llvm::IntPredicate::{LLVMIntEQ, LLVMIntULT};
use llvm::Opcode::{LLVMAdd, LLVMOr};
use llvm::{Type, Value};
use smallvec::smallvec;

use super::memory::{Request, is_owned};
use super::{Values, Widener};
use crate::ir::{Id, Op};

/// A run of indices that starts among so many, around zero if they are signed, does not wrap.
const SAFE_INDICES: i64 = 1 << 31;

/// Where a vector's lanes lie, if they do follow each other.
struct Run {
    address: Value,
    holds: Value,
}

/// An index that differs between the lanes.
struct Term {
    lanes: Value,
    scale: i64,
    signed: bool,
}

impl Widener<'_> {
    /// The address in a part's first lane, and the indices in it that vary.
    fn terms(&self, request: &Request) -> Option<(Value, Vec<Term>)> {
        let (b, part, mut terms) = (self.b, request.part, Vec::new());
        let mut first_of = |lanes: Value, scale: i64, signed: bool| {
            let lanes = b.freeze(lanes);
            terms.push(Term { lanes, scale, signed });
            b.extract_lane(lanes, 0)
        };
        if let Some(found) = self.narrow_form(request) {
            let first = first_of(found.index, found.scale, found.signed);
            return Some((self.elements(request, &found, vec![first])[0], terms));
        }
        let (mut steps, mut root) = (Vec::new(), request.pointer);
        while !self.shapes[root].is_flat() {
            let Op::Index { scale, extension } = self.func[root].op else { return None };
            steps.push((root, scale, extension.is_signed()));
            root = self.func[root].args[0];
        }
        let step = |address: Value, (id, scale, signed): (Id, i64, bool)| {
            let index = self.func[id].args[1];
            let is_flat = self.shapes[index].is_flat();
            let first =
                if is_flat { self.first(index, part) } else { first_of(self.vector(index, part), scale, signed) };
            self.operate(id, &[address, first])
        };
        let address = steps.into_iter().fold(self.first(root, part), step);
        Some((b.offset(address, request.displacement), terms))
    }

    /// The lanes that lie so many elements of `bytes` after the first. Only the finest terms may move, and none backwards.
    fn following(&self, terms: &[Term], bytes: i64) -> Option<Value> {
        let (b, lanes) = (self.b, self.tile.lanes as u32);
        let finest = terms.iter().filter(|it| it.scale > 0 && bytes % it.scale == 0).min_by_key(|it| it.scale)?;
        let moves = |term: &&Term| (term.scale, term.lanes.ty()) == (finest.scale, finest.lanes.ty());
        let distances = |term: &Term| b.sub(term.lanes, b.splat(b.extract_lane(term.lanes, 0), lanes));
        let equals = |left: Value, right: Value| self.mask_from(b.icmp(LLVMIntEQ, left, right));
        let steps = (0..lanes.into()).map(|lane: i64| lane * (bytes / finest.scale));
        let steps = self.constants(finest.lanes.ty().scalar(), steps);
        let joined = |opcode| terms.iter().filter(moves).map(distances).reduce(|x, y| b.binary(opcode, x, y));
        let still = terms.iter().filter(|it| !moves(it)).map(|it| equals(distances(it), it.lanes.ty().zero()));
        let moving = [LLVMAdd, LLVMOr].into_iter().filter_map(joined).map(|all| equals(all, steps));
        moving.chain(still).reduce(|x, y| b.and(x, y))
    }

    fn is_likely_run(&self, request: &Request) -> bool {
        let bytes = request.bytes();
        let is_plain = !request.access.polled && request.ty.scalar_bits() == Some(8 << bytes.ilog2());
        is_plain && i64::from(request.access.likely_stride) == bytes && request.fields == 1 && self.tile.lanes >= 4
    }

    /// Whether to test each vector where a tile's guard has failed, which is mostly the fault of one of them.
    pub(super) fn retests_parts(&self, request: &Request) -> bool {
        self.tile.columns > 1 && self.is_likely_run(request)
    }

    /// Whether a run of indices that starts at this word cannot wrap.
    pub(super) fn starts_run_safely(&self, index: Value, signed: bool) -> Value {
        let from_least = self.shifted(index, if signed { SAFE_INDICES / 2 } else { 0 });
        self.b.icmp(LLVMIntULT, from_least, index.ty().const_int(SAFE_INDICES))
    }

    /// `takes_mask` says whether the access can leave out inactive lanes. If so, one must still be active.
    fn run(&self, request: &Request, takes_mask: bool) -> Option<Run> {
        let (b, bytes, word) = (self.b, request.bytes(), Type::int(32));
        let (address, terms) = self.is_likely_run(request).then(|| self.terms(request))??;
        let follows = self.following(&terms, bytes)?;
        let is_run = match request.mask {
            Some(mask) if takes_mask => b.and(self.all([b.or(follows, b.not(mask))]), self.any([mask])),
            mask => self.all(mask.into_iter().chain([follows])),
        };
        let may_wrap = |term: &&Term| term.lanes.ty().scalar() == word && !is_owned(request.access);
        let is_safe = |term: &Term| self.starts_run_safely(b.extract_lane(term.lanes, 0), term.signed);
        Some(Run { address, holds: self.all_of(terms.iter().filter(may_wrap).map(is_safe).chain([is_run])) })
    }

    /// `rare` is as for [`Self::gather`].
    pub(super) fn load_run_or_gather(&self, request: &Request, rare: bool) -> Values {
        let (b, ty, is_whole) = (self.b, self.vector_type(request.ty), is_owned(request.access));
        let mask = request.mask.filter(|_| !is_whole && self.has_masked_access(request));
        let gather = || self.gather(request, rare);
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
