//! Atomic sums of floats that are put off: their terms and their indices go to the end of a [`Journal`].

use std::mem::offset_of;

use artifact::tally::{JOURNAL_SLACK, Journal};
use llvm::IntPredicate::LLVMIntULT;
use llvm::{Type, Value};

use super::{Mask, Values, Widener};
use crate::ir::{Id, Space};

/// Two scalars, or two vectors of whose first lanes so many count.
pub struct Entries {
    pub terms: Value,
    pub indices: Value,
    pub count: Value,
}

impl Widener<'_> {
    pub(super) fn append_tile(&self, id: Id, mask: &Mask) {
        let args = &self.func[id].args;
        let is_lone = mask.known().is_some_and(|known| known.iter().filter(|&&it| it).count() == 1);
        let can_pack = self.machine.compresses && self.tile.lanes >= 4 && !is_lone;
        if self.tile.items() == 1 || mask.0.is_some() && !can_pack {
            let inputs: Vec<Values> = args.iter().map(|&arg| self.input(arg)).collect();
            self.by_lanes(mask, &inputs, &[], |args| {
                self.one_atomic(id, args, Space::Global);
                Values::new()
            });
            return;
        }
        assert!(self.tile.items() <= JOURNAL_SLACK);
        let part = |part: usize| {
            let [terms, indices] = [args[1], args[2]].map(|arg| self.vector(arg, part));
            match &mask.0 {
                Some(parts) => self.active_entries([terms, indices], parts[part]),
                None => vec![Entries { terms, indices, count: Type::int(64).const_int(self.tile.lanes as i64) }],
            }
        };
        self.append(self.scalar(args[0]), (0..self.tile.parts()).flat_map(part));
    }

    /// A register at a time, since LLVM misaligns a store when it splits a longer `compress`.
    fn active_entries(&self, vectors: [Value; 2], mask: Value) -> Vec<Entries> {
        let (b, long, lanes) = (self.b, Type::int(64), self.tile.lanes as u32);
        let in_a_register = 8 * self.machine.vector_bytes / vectors[0].ty().scalar_bits().unwrap_or(64);
        let together = lanes.min(in_a_register);
        let (vectors, bits) = (vectors.map(|it| b.freeze(it)), b.resize(self.bits(mask), long, false));
        let piece = |first: u32| {
            let own = b.and(b.lshr(bits, long.const_int(first.into())), long.const_int((1 << together) - 1));
            let part_of = |all: Value| b.shuffle(all, all.ty().poison(), (first..first + together).map(Some));
            let [terms, indices] = vectors.map(part_of).map(|it| {
                b.intrinsic("llvm.experimental.vector.compress", &[it.ty()], &[it, part_of(mask), it.ty().undef()])
            });
            Entries { terms, indices, count: b.intrinsic("llvm.ctpop", &[long], &[own]) }
        };
        (0..lanes).step_by(together as usize).map(piece).collect()
    }

    pub(super) fn append(&self, journal: Value, entries: impl IntoIterator<Item = Entries>) {
        let (b, long, pointer) = (self.b, Type::int(64), Type::pointer(0));
        let field = |ty: Type, offset: usize| b.load(ty, b.offset(journal, offset as i64));
        let starts = [offset_of!(Journal, terms), offset_of!(Journal, indices)].map(|offset| field(pointer, offset));
        let count = entries.into_iter().fold(field(long, offset_of!(Journal, count)), |before, entries| {
            for (start, values) in starts.into_iter().zip([entries.terms, entries.indices]) {
                b.store_aligned(values, b.index(values.ty().scalar(), start, before), 4);
            }
            b.add(before, entries.count)
        });
        b.store(count, b.offset(journal, offset_of!(Journal, count) as i64));
        let has_room = b.icmp(LLVMIntULT, count, field(long, offset_of!(Journal, limit)));
        self.either(has_room, Values::new, || {
            let make_room = field(pointer, offset_of!(Journal, make_room));
            b.call_pointer(Type::function(Type::void(), &[pointer]), make_room, &[journal]);
            Values::new()
        });
    }
}
