//! Loads whose lanes lie in a little memory, which is read whole and permuted instead of being gathered.
//!
//! That memory is a *table*, if the index has a small range; or a *window* or two, if
//! [neighbours' indices are close](crate::passes::runs), as they are in resampling and in a tile's halo.

use llvm::IntPredicate::{LLVMIntULE, LLVMIntULT};
use llvm::{Type, Value};

use super::gather::Indexed;
use super::memory::{Request, concatenate, is_owned};
use super::{Values, Widener};
use crate::analysis::range::Range;
use crate::ir::{Coherence, Id, Op};
use crate::limits::PAGE_BYTES;
use crate::options::Lookup;
use crate::tuning::SMALL_TABLE_REGISTERS;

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

/// All that a load may read.
struct Table {
    lookup: Lookup,
    /// The size of the registers' lanes.
    lane_bytes: i64,
    registers: usize,
    least_index: i64,
    /// How many of the load's elements lie between one index and the next.
    stride: i64,
}

impl Widener<'_> {
    /// The fields of a part, if it is such a load. `gather` reads them in any case.
    pub(super) fn look_up(&self, request: &Request, gather: &dyn Fn() -> Values) -> Option<Values> {
        let is_plain = !request.access.polled && matches!(request.ty.scalar_bits(), Some(8 | 16 | 32));
        let found = (self.options.hot && is_plain && self.tile.lanes >= 8).then(|| self.narrow_form(request))??;
        let found = Indexed { index: self.b.freeze(found.index), ..found };
        let table = self.table(request, &found);
        let in_table = || table.as_ref().map_or_else(gather, |table| self.read_table(request, &found, table, gather));
        let has_windows =
            request.access.coherence != Coherence::None && found.scale == request.bytes() && self.fills_with_words();
        let is_small = table.as_ref().is_some_and(|table| table.registers <= SMALL_TABLE_REGISTERS);
        match self.machine.word_lookup.filter(|_| has_windows && !is_small) {
            Some(lookup) => Some(self.read_windows(request, &found, lookup, &in_table)),
            None => table.is_some().then(in_table),
        }
    }

    /// Whether [`Self::look_up`] reads a table of bytes, with as many lanes as a register has.
    pub(super) fn looks_up_bytes(&self, load: Id) -> bool {
        self.machine.byte_lookup.is_some()
            && self.bytes(load) == 1
            && self.index_range(self.func[load].args[0]).is_some_and(|range| range.most - range.least < 256)
    }

    fn index_range(&self, mut pointer: Id) -> Option<Range> {
        while let Op::Index { extension, .. } = self.func[pointer].op {
            let [inner, index] = [0, 1].map(|position| self.func[pointer].args[position]);
            if !self.shapes[index].is_flat() {
                let range = Range::of(self.func, index);
                return (self.shapes[inner].is_flat() && (extension.is_signed() || range.least >= 0)).then_some(range);
            }
            pointer = inner;
        }
        None
    }

    fn table(&self, request: &Request, found: &Indexed) -> Option<Table> {
        let (range, bytes) = (self.index_range(request.pointer).filter(|_| found.source.is_some())?, request.bytes());
        let length = (range.most - range.least) * i128::from(found.scale) + i128::from(bytes) * request.fields as i128;
        let registers = usize::try_from(length).ok()?.div_ceil(self.machine.vector_bytes as usize);
        let fits = |lookup: &Lookup| registers * request.fields <= lookup.most_registers && found.scale % bytes == 0;
        let by_bytes = self.machine.byte_lookup.filter(|it| bytes == 1 && fits(it)).map(|it| (it, 1));
        let by_words = self.machine.word_lookup.filter(|it| self.fills_with_words() && fits(it)).map(|it| (it, 4));
        let (lookup, lane_bytes) = by_bytes.or(by_words)?;
        Some(Table { lookup, lane_bytes, registers, least_index: range.least as i64, stride: found.scale / bytes })
    }

    /// Whether so many bytes from an address lie in its page.
    fn stays_in_page(&self, address: Value, bytes: i64) -> Value {
        let (b, long) = (self.b, Type::int(64));
        let place = b.and(b.reinterpret(address, long), long.const_int(PAGE_BYTES - 1));
        b.icmp(LLVMIntULE, place, long.const_int(PAGE_BYTES - bytes))
    }

    fn read_table(&self, request: &Request, found: &Indexed, table: &Table, gather: &dyn Fn() -> Values) -> Values {
        let (b, bytes, register_bytes) = (self.b, request.bytes(), i64::from(self.machine.vector_bytes));
        let start = b.offset(found.base, request.displacement + table.least_index * found.scale);
        let length = table.registers as i64 * register_bytes;
        let in_page = (!is_owned(request.access)).then(|| self.stays_in_page(start, length));
        // Some lane of the tile is active, but it may have another table than this part.
        let is_shared = self.shapes[self.func.root(request.pointer)].is_uniform() && self.has_one_base(request);
        let is_used = request.mask.filter(|_| !is_shared).map(|mask| self.any([mask]));
        let read = || {
            let register = Type::int(8 * table.lane_bytes as u32).vector((register_bytes / table.lane_bytes) as u32);
            let load = |index: i64| b.load_aligned(register, b.offset(start, index * register_bytes), 1);
            let registers: Vec<Value> = (0..table.registers as i64).map(load).collect();
            // Or LLVM would keep a large table for the next use, and spill it.
            registers.iter().for_each(|load| load.set_volatile(table.registers > SMALL_TABLE_REGISTERS));
            let indices = b.resize(found.index, self.vector_type(register.scalar()), false);
            let ty = indices.ty();
            let first = b.mul(b.sub(indices, ty.const_int(table.least_index)), ty.const_int(table.stride));
            let select = |places: Value| {
                let copies = register.lanes().unwrap_or(1) as usize / self.tile.lanes;
                let all = (table.lookup.select)(
                    b,
                    &registers,
                    concatenate(
                        b,
                        [places].into_iter().chain(vec![ty.poison(); copies - 1]).map(|it| b.freeze(it)).collect(),
                    ),
                );
                b.shuffle(all, register.poison(), (0..self.tile.lanes as u32).map(Some))
            };
            let per_lane = table.lane_bytes / bytes;
            let field = |field: usize| {
                let places = b.add(first, ty.const_int(field as i64));
                let lanes = select(b.lshr(places, ty.const_int(per_lane.ilog2().into())));
                let within = b.mul(b.and(places, ty.const_int(per_lane - 1)), ty.const_int(8 * bytes));
                self.as_element(request, if per_lane > 1 { b.lshr(lanes, within) } else { lanes })
            };
            (0..request.fields).map(field).collect()
        };
        self.either(self.all_of(in_page.into_iter().chain(is_used)), read, gather)
    }

    /// Whether all of an address but its one varying index is the same for the whole tile.
    fn has_one_base(&self, request: &Request) -> bool {
        let is_step = |id: &Id| matches!(self.func[*id].op, Op::Index { .. });
        let steps = std::iter::successors(Some(request.pointer), |&id| self.func[id].args.first().copied());
        steps.take_while(is_step).filter(|&id| !self.shapes[self.func[id].args[1]].is_uniform()).count() == 1
    }

    /// The low bits of integer lanes, as what a load yields.
    fn as_element(&self, request: &Request, lanes: Value) -> Value {
        let bits = self.vector_type(Type::int(8 * request.bytes() as u32));
        self.b.reinterpret(self.b.resize(lanes, bits, false), self.vector_type(request.ty))
    }

    /// Reads two vectors of memory: those before and from the first lane's element, or if the lanes lie in rows, the
    /// one from that element and the one up to the last lane's.
    fn read_windows(
        &self,
        request: &Request,
        found: &Indexed,
        lookup: Lookup,
        otherwise: &dyn Fn() -> Values,
    ) -> Values {
        let (b, word, lanes, bytes) = (self.b, Type::int(32), self.tile.lanes as u32, request.bytes());
        let (words, length) = (self.vector_type(word), i64::from(lanes));
        let window = |lane: u32, before: i64, count: i64| {
            let start = self.shifted(b.extract_lane(found.index, lane), -before);
            let address = self.elements(request, found, vec![start])[0];
            let from_least = self.shifted(start, if found.signed { 1 << 31 } else { 0 });
            let keeps_order = b.icmp(LLVMIntULT, from_least, word.const_int(-count));
            let is_mapped = (!is_owned(request.access))
                .then(|| self.stays_in_page(address, (count + request.fields as i64 - 1) * bytes));
            let anchors = b.shuffle(found.index, words.poison(), (0..lanes).map(|_| Some(lane)));
            let places = b.add(b.sub(found.index, anchors), words.const_int(before));
            let is_inside = b.icmp(LLVMIntULT, places, words.const_int(count));
            Window { address, is_safe: self.all_of(is_mapped.into_iter().chain([keeps_order])), places, is_inside }
        };
        let (Window { address, is_safe, places, is_inside }, second) = match request.access.coherence {
            Coherence::Rows => {
                let (first, last) = (window(0, 0, length), window(lanes - 1, length - 1, length));
                let places = b.select(first.is_inside, first.places, b.add(last.places, words.const_int(length)));
                let (is_safe, is_inside) = (b.and(first.is_safe, last.is_safe), b.or(first.is_inside, last.is_inside));
                (Window { is_safe, places, is_inside, ..first }, last.address)
            }
            _ => {
                let both = window(0, length, 2 * length);
                (both, b.offset(both.address, length * bytes))
            }
        };
        let read = || {
            let stored = self.vector_type(Type::int(8 * bytes as u32));
            let field = |field: usize| {
                let load =
                    |start| b.resize(b.load_aligned(stored, b.offset(start, field as i64 * bytes), 1), words, false);
                self.as_element(request, (lookup.select)(b, &[address, second].map(load), places))
            };
            (0..request.fields).map(field).collect()
        };
        let is_covered = self.all(request.mask.into_iter().chain([self.mask_from(is_inside)]));
        self.either(b.and(is_safe, is_covered), read, otherwise)
    }
}
