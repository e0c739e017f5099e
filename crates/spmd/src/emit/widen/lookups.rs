//! Loads whose lanes lie in a little memory, which is read whole and permuted instead of being gathered.
//!
//! That memory is a *table*, if the index has a small range; or else it may be a [window](super::windows).

use llvm::IntPredicate::LLVMIntULE;
use llvm::{Type, Value};

use super::gather::Indexed;
use super::memory::{Request, is_owned};
use super::{Values, Widener};
use crate::analysis::range::Range;
use crate::ir::{Id, Op};
use crate::limits::PAGE_BYTES;
use crate::options::Lookup;
use crate::tuning::SMALL_TABLE_REGISTERS;

/// A way to permute, and the registers that it takes.
#[derive(Clone, Copy)]
pub struct Permute {
    lookup: Lookup,
    pub lane_bytes: i64,
    pub register: Type,
}

/// All that a load may read.
struct Table {
    permute: Permute,
    registers: usize,
    least_index: i64,
}

impl Widener<'_> {
    /// The fields of a part, if it is such a load. `gather` reads them in any case.
    pub(super) fn look_up(&self, request: &Request, gather: &dyn Fn() -> Values) -> Option<Values> {
        let is_plain = !request.access.polled && matches!(request.ty.scalar_bits(), Some(8 | 16 | 32));
        let permute = self.permute_for(request.bytes()).filter(|_| self.options.hot && is_plain)?;
        let found = self.narrow_form(request)?;
        let found = Indexed { index: self.b.freeze(found.index), ..found };
        let table = self.table(request, &found, permute);
        let in_table = || table.as_ref().map_or_else(gather, |table| self.read_table(request, &found, table, gather));
        let is_small = table.as_ref().is_some_and(|table| table.registers <= SMALL_TABLE_REGISTERS);
        if !is_small && self.has_windows(request, &found, permute) {
            return Some(self.read_windows(request, &found, permute, &in_table));
        }
        table.is_some().then(in_table)
    }

    /// Whether a load reads a table of bytes, which it can with as many lanes as a register has.
    pub(super) fn looks_up_bytes(&self, load: Id) -> bool {
        self.machine.byte_lookup.is_some()
            && self.bytes(load) == 1
            && self.index_range(self.func[load].args[0]).is_some_and(|range| range.most - range.least < 256)
    }

    /// For elements of this size.
    fn permute_for(&self, bytes: i64) -> Option<Permute> {
        let by_bytes = self.machine.byte_lookup.filter(|_| bytes == 1 && self.tile.lanes >= 8).map(|it| (it, 1));
        let fills_register = 4 * self.tile.lanes == self.machine.vector_bytes as usize;
        let (lookup, lane_bytes) =
            by_bytes.or(self.machine.word_lookup.filter(|_| fills_register).map(|it| (it, 4)))?;
        let register = Type::int(8 * lane_bytes).vector(self.machine.vector_bytes / lane_bytes);
        Some(Permute { lookup, lane_bytes: lane_bytes.into(), register })
    }

    /// The lanes of these registers at a vector's places.
    pub(super) fn permuted(
        &self,
        Permute { lookup, register, .. }: Permute,
        registers: &[Value],
        places: Value,
    ) -> Value {
        let (b, lanes) = (self.b, self.tile.lanes as u32);
        let places = b.resize(places, self.vector_type(register.scalar()), false);
        let padded =
            b.shuffle(places, places.ty().zero(), (0..register.lanes().unwrap_or(1)).map(|it| Some(it.min(lanes))));
        b.shuffle((lookup.select)(b, registers, padded), register.poison(), (0..lanes).map(Some))
    }

    /// The low bits of integer lanes, as what a load yields.
    pub(super) fn as_element(&self, request: &Request, lanes: Value) -> Value {
        let bits = self.vector_type(Type::int(8 * request.bytes() as u32));
        self.b.reinterpret(self.b.resize(lanes, bits, false), self.vector_type(request.ty))
    }

    /// Whether so many bytes may be read from an address on, among which lie some that an active lane reads.
    pub(super) fn may_read(&self, request: &Request, address: Value, bytes: i64) -> Option<Value> {
        let (b, long) = (self.b, Type::int(64));
        let place = || b.and(b.reinterpret(address, long), long.const_int(PAGE_BYTES - 1));
        (!is_owned(request.access)).then(|| b.icmp(LLVMIntULE, place(), long.const_int(PAGE_BYTES - bytes)))
    }

    /// The steps of an address, from the last.
    fn steps(&self, pointer: Id) -> impl Iterator<Item = Id> {
        let inner = |&id: &Id| self.func[id].args.first().copied();
        std::iter::successors(Some(pointer), inner).take_while(|&id| matches!(self.func[id].op, Op::Index { .. }))
    }

    /// That of an address's one index that differs between the lanes.
    fn index_range(&self, pointer: Id) -> Option<Range> {
        let step = &self.func[self.steps(pointer).find(|&id| !self.shapes[self.func[id].args[1]].is_flat())?];
        let range = Range::of(self.func, step.args[1]);
        let is_signed = matches!(step.op, Op::Index { extension, .. } if extension.is_signed());
        (self.shapes[step.args[0]].is_flat() && (is_signed || range.least >= 0)).then_some(range)
    }

    fn table(&self, request: &Request, found: &Indexed, permute: Permute) -> Option<Table> {
        let (range, bytes) = (self.index_range(request.pointer).filter(|_| found.source.is_some())?, request.bytes());
        let length = (range.most - range.least) * i128::from(found.scale) + i128::from(bytes) * request.fields as i128;
        let registers = usize::try_from(length).ok()?.div_ceil(self.machine.vector_bytes as usize);
        let fits = registers * request.fields <= permute.lookup.most_registers && found.scale % bytes == 0;
        fits.then_some(Table { permute, registers, least_index: range.least as i64 })
    }

    fn read_table(&self, request: &Request, found: &Indexed, table: &Table, gather: &dyn Fn() -> Values) -> Values {
        let (b, bytes, register_bytes) = (self.b, request.bytes(), i64::from(self.machine.vector_bytes));
        let Table { permute, registers, least_index } = *table;
        let start = b.offset(found.base, request.displacement + least_index * found.scale);
        let in_page = self.may_read(request, start, registers as i64 * register_bytes);
        // Some lane of the tile is active, but it may have another table than this part.
        let varying = self.steps(request.pointer).filter(|&id| !self.shapes[self.func[id].args[1]].is_uniform());
        let is_shared = self.shapes[self.func.root(request.pointer)].is_uniform() && varying.count() == 1;
        let is_used = request.mask.filter(|_| !is_shared).map(|mask| self.any([mask]));
        let read = || {
            let load = |index: i64| b.load_aligned(permute.register, b.offset(start, index * register_bytes), 1);
            let whole: Vec<Value> = (0..registers as i64).map(load).collect();
            // Or LLVM would keep a large table for the next use, and spill it.
            whole.iter().for_each(|load| load.set_volatile(registers > SMALL_TABLE_REGISTERS));
            let (ty, per_lane) = (self.vector_type(permute.register.scalar()), permute.lane_bytes / bytes);
            let indices = b.sub(b.resize(found.index, ty, false), ty.const_int(least_index));
            let first = b.mul(indices, ty.const_int(found.scale / bytes));
            let field = |field: usize| {
                let places = b.add(first, ty.const_int(field as i64));
                let lanes = self.permuted(permute, &whole, b.lshr(places, ty.const_int(per_lane.ilog2().into())));
                let within = b.mul(b.and(places, ty.const_int(per_lane - 1)), ty.const_int(8 * bytes));
                self.as_element(request, b.lshr(lanes, within))
            };
            (0..request.fields).map(field).collect()
        };
        self.either(self.all_of(in_page.into_iter().chain(is_used)), read, gather)
    }
}
