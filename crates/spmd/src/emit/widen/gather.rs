//! Loads and stores whose lanes each go their own way. An inactive lane is sent to a dummy, so that none branches.

use llvm::{Opcode, Type, Value};

use super::memory::{Request, concatenate, is_owned, load_piece, store_piece};
use super::{Mask, Values, Widener};
use crate::analysis::range::Range;
use crate::ir::{Id, Op};
use crate::options::Gathers;

/// An address as `base + index * scale`, where only the index, of 32 bits, differs between the lanes.
pub struct Indexed {
    pub base: Value,
    /// The value that the index is, if it is one.
    pub source: Option<Id>,
    pub index: Value,
    pub scale: i64,
    pub signed: bool,
}

impl Widener<'_> {
    fn indexed(&self, pointer: Id, part: usize) -> Option<Indexed> {
        let Op::Index { scale, extension } = self.func[pointer].op else { return None };
        let [inner, index] = [0, 1].map(|position| self.func[pointer].args[position]);
        if self.shapes[index].is_flat() {
            let found = self.indexed(inner, part)?;
            return Some(Indexed { base: self.operate(pointer, &[found.base, self.first(index, part)]), ..found });
        }
        let fits = self.shapes[inner].is_flat() && self.func[index].ty == Type::int(32) && scale > 0;
        fits.then(|| Indexed {
            base: self.first(inner, part),
            source: Some(index),
            index: self.vector(index, part),
            scale,
            signed: extension.is_signed(),
        })
    }

    /// Adds up the indices of an address in one word, if their sum fits. Any distance within the group's own memory does.
    fn joined(&self, &Request { mut pointer, part, access, .. }: &Request) -> Option<Indexed> {
        let (b, func, words) = (self.b, self.func, self.vector_type(Type::int(32)));
        let (mut flat, mut terms, mut range) = (Vec::new(), Vec::new(), Range::only(0));
        while let Op::Index { scale, extension } = func[pointer].op {
            let index = func[pointer].args[1];
            if self.shapes[index].is_flat() && !is_owned(access) {
                flat.push(pointer);
            } else {
                let own = Range::of(func, index);
                let own = if extension.is_signed() { own } else { own.unsigned(32) };
                range = range.combine(own.combine(Range::only(scale), i128::saturating_mul), i128::saturating_add);
                terms.push((index, scale));
            }
            pointer = func[pointer].args[0];
        }
        // The processor scales an index for nothing.
        let shift = terms.iter().fold(3, |shift, (_, scale)| scale.trailing_zeros().min(shift));
        let is_known_to_fit = self.shapes[pointer].is_flat() && (is_owned(access) || range.fits(32 + shift));
        let term = |&(index, scale): &(Id, i64)| {
            b.mul(b.resize(self.vector(index, part), words, true), words.const_int(scale >> shift))
        };
        let index = terms.iter().filter(|_| is_known_to_fit).map(term).reduce(|sum, term| b.add(sum, term))?;
        let step = |base: Value, &it: &Id| self.operate(it, &[base, self.first(func[it].args[1], part)]);
        let base = flat.iter().fold(self.first(pointer, part), step);
        Some(Indexed { base, source: None, index, scale: 1 << shift, signed: true })
    }

    pub(super) fn narrow_form(&self, request: &Request) -> Option<Indexed> {
        self.indexed(request.pointer, request.part).or_else(|| self.joined(request))
    }

    /// The address in each lane of a part, by its pattern.
    pub(super) fn pattern_addresses(&self, request: &Request) -> Vec<Value> {
        let (base, pattern) = (self.base(request.pointer, request.part), self.pattern(request.pointer));
        self.lanes_of(request.part)
            .map(|lane| self.b.offset(base, pattern.offset(lane).wrapping_add(request.displacement)))
            .collect()
    }

    /// The address in each lane of a part, or the dummy's if it is inactive.
    pub(super) fn addresses(&self, request: &Request) -> Vec<Value> {
        let (b, lanes) = (self.b, 0..self.tile.lanes as u32);
        if request.mask.is_none() && self.shapes[request.pointer].certain().is_some() {
            return self.pattern_addresses(request);
        }
        if let Some(found) = request.mask.is_none().then(|| self.narrow_form(request)).flatten() {
            let indices = found.source.and_then(|source| self.read_again(source, request));
            return self.elements(request, &found, indices.unwrap_or_else(|| self.words_of(found.index, found.signed)));
        }
        // Neighbouring accesses then share the lanes that they take out of a vector.
        let inst = &self.func[request.pointer];
        if request.mask.is_none() && matches!(inst.op, Op::Index { .. }) && self.shapes[inst.args[1]].is_flat() {
            let step = |inner: Value| self.operate(request.pointer, &[inner, self.first(inst.args[1], request.part)]);
            return self.addresses(&Request { pointer: inst.args[0], ..*request }).into_iter().map(step).collect();
        }
        let pointers = self.pointers(request);
        let pointers = self.blend(request.mask, pointers, b.splat(self.frame.dummy, lanes.end));
        lanes.map(|lane| b.extract_lane(pointers, lane)).collect()
    }

    pub(super) fn elements(
        &self,
        request: &Request,
        &Indexed { base, scale, signed, .. }: &Indexed,
        indices: Vec<Value>,
    ) -> Vec<Value> {
        let (b, element) = (self.b, Type::int(8).array(scale as u64));
        let base = b.offset(base, request.displacement);
        indices.into_iter().map(|index| b.index(element, base, b.resize(index, Type::int(64), signed))).collect()
    }

    /// The lanes of a vector of words, extended. Moves out of a vector register are what limits a gather, so each takes two.
    fn words_of(&self, vector: Value, signed: bool) -> Vec<Value> {
        let (b, long, lanes) = (self.b, Type::int(64), self.tile.lanes as u32);
        if lanes < 4 || vector.is_constant() {
            return (0..lanes).map(|lane| b.extract_lane(vector, lane)).collect();
        }
        let pairs = b.reinterpret(vector, long.vector(lanes / 2));
        let shift = if signed { Opcode::LLVMAShr } else { Opcode::LLVMLShr };
        let halves = |pair: Value| [b.resize(pair, Type::int(32), false), b.binary(shift, pair, long.const_int(32))];
        // LLVM would see through anything less, and take the lanes one by one again.
        (0..lanes / 2).flat_map(|pair| halves(b.assembly("", "=r,0", long, &[b.extract_lane(pairs, pair)]))).collect()
    }

    /// As [`Self::addresses`], for a load that may have inactive lanes repeat an active one's. That keeps indices narrow.
    fn read_addresses(&self, request: &Request) -> Vec<Value> {
        let b = self.b;
        let mask = request.mask.filter(|_| self.machine.permutes && self.tile.lanes >= 4 && !request.access.polled);
        let Some((mask, found)) = mask.and_then(|mask| Some((mask, self.narrow_form(request)?))) else {
            return self.addresses(request);
        };
        let (active, last) = (self.blend(Some(mask), found.index, found.index.ty().zero()), self.tile.lanes as u32 - 1);
        let word = Type::int(last.max(31) + 1);
        let bits = b.or(b.resize(self.bits(mask), word, false), word.const_int(1 << last));
        let first = b.splat(b.extract_element(active, self.lowest(bits)), last + 1);
        let found = Indexed {
            base: b.select(self.any([mask]), found.base, b.offset(self.frame.dummy, -request.displacement)),
            ..found
        };
        self.elements(request, &found, self.words_of(self.blend(Some(mask), active, first), found.signed))
    }

    /// The lanes of an index that has just been loaded: reading each is cheaper than extracting it.
    fn read_again(&self, index: Id, request: &Request) -> Option<Vec<Value>> {
        let inst = &self.func[index];
        if matches!(inst.op, Op::Cast(Opcode::LLVMZExt | Opcode::LLVMSExt)) {
            let narrow = self.read_again(inst.args[0], request)?;
            return Some(narrow.into_iter().map(|lane| self.operate(index, &[lane])).collect());
        }
        let pointer = *inst.args.first().filter(|_| self.fresh.contains(&index))?;
        self.shapes[pointer].certain()?;
        let (b, bits) = (self.b, i64::from(inst.ty.scalar_bits()?));
        let addresses = self.pattern_addresses(&Request { pointer, displacement: 0, ..*request });
        let offsets: Vec<i64> = self.lanes_of(request.part).map(|lane| self.pattern(pointer).offset(lane)).collect();
        // Loads are what such code is short of, so narrow neighbours are read a word at a time.
        let is_packed = bits < 32 && offsets.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == bits / 8);
        let read = |neighbours: &[Value]| {
            let (count, ty) = (neighbours.len() as i64, inst.ty);
            let word = b.load_aligned(if count == 1 { ty } else { Type::int((bits * count) as u32) }, neighbours[0], 1);
            let field = move |place: i64| b.resize(b.lshr(word, word.ty().const_int(place * bits)), ty, false);
            (0..count).map(move |place| if count == 1 { word } else { field(place) })
        };
        Some(addresses.chunks(if is_packed { 64 / bits as usize } else { 1 }).flat_map(read).collect())
    }

    /// The addresses as a vector, in the form that LLVM matches to a gather with 32-bit indices where it can.
    fn pointers(&self, request: &Request) -> Value {
        let b = self.b;
        let Some(Indexed { mut base, mut index, scale, signed, .. }) = self.narrow_form(request) else {
            return b.offset(self.vector(request.pointer, request.part), request.displacement);
        };
        if !signed {
            (base, index) = (b.offset(base, scale << 31), b.xor(index, index.ty().const_int(1 << 31)));
        }
        b.index(Type::int(8).array(scale as u64), b.offset(base, request.displacement), index)
    }

    pub(super) fn has_gather(&self, request: &Request) -> bool {
        self.machine.gathers != Gathers::None
            && self.tile.lanes >= 4
            && matches!(request.ty.scalar_bits(), Some(32 | 64))
    }

    /// `rare` asks for short code rather than fast code.
    pub(super) fn gather(&self, request: &Request, rare: bool) -> Values {
        if let Some(chosen) = self.choose_element(request) {
            return [chosen][..].into();
        }
        let by_lanes = |rare| self.gather_lanes(request, rare);
        (!rare).then(|| self.look_up(request, &|| by_lanes(false))).flatten().unwrap_or_else(|| by_lanes(rare))
    }

    pub(super) fn gather_lanes(&self, request: &Request, rare: bool) -> Values {
        let is_best = request.fields == 1 && (self.machine.gathers == Gathers::Fast || request.mask.is_some());
        if !self.has_gather(request) || !(is_best || rare) || request.access.polled {
            return self.gather_from(request, &self.read_addresses(request));
        }
        let ty = self.vector_type(request.ty);
        let active = self.predicate(request.mask.unwrap_or_else(|| self.part_mask(&Mask::ALL, 0)));
        let field = |field: usize| {
            let pointers = self
                .pointers(&Request { displacement: request.displacement + field as i64 * request.bytes(), ..*request });
            self.b.intrinsic("llvm.masked.gather", &[ty, pointers.ty()], &[pointers, active, ty.zero()])
        };
        (0..request.fields).map(field).collect()
    }

    /// Reads each lane's fields in one piece, and transposes.
    pub(super) fn gather_from(&self, request: &Request, addresses: &[Value]) -> Values {
        let (b, fields) = (self.b, request.fields as u32);
        let load = |ty: Type, address: Value| load_piece(b, ty, address, 1, request.access.polled);
        if fields == 1 {
            return [self.lanes_from(addresses.iter().map(|&address| load(request.ty, address)))][..].into();
        }
        if self.moves_slices(request) || (request.bytes(), fields) == (4, 3) && self.tile.lanes >= 4 {
            return self.load_slices(request, addresses);
        }
        if (request.bytes(), fields) == (4, 2) && self.tile.lanes >= 4 && !request.access.polled {
            return self.load_pairs(request, addresses);
        }
        if request.bytes() == 1 && fields == 3 {
            let words = |bits: u32, offset: i64| {
                let lanes = addresses.iter().map(|&address| load(Type::int(bits), b.offset(address, offset)));
                b.resize(self.lanes_from(lanes), self.vector_type(Type::int(32)), false)
            };
            if is_owned(request.access) {
                return self.triples_of(words(32, 0));
            }
            let (pair, last) = (words(16, 0), words(8, 2));
            return self.triples_of(b.or(pair, b.shl(last, last.ty().const_int(16))));
        }
        let padded = fields.next_power_of_two();
        let all = concatenate(b, addresses.iter().map(|&address| self.load_fields(request, address, fields)).collect());
        let field = |field: u32| {
            b.shuffle(all, all.ty().poison(), (0..addresses.len() as u32).map(|lane| Some(lane * padded + field)))
        };
        (0..fields).map(field).collect()
    }

    /// Some of a lane's fields, padded to a power of two. The group's own memory may be read past them.
    pub(super) fn load_fields(&self, request: &Request, address: Value, count: u32) -> Value {
        let padded = count.next_power_of_two();
        let ty = request.ty.vector(if is_owned(request.access) { padded } else { count });
        let piece = self.b.load_aligned(ty, address, 1);
        self.b.shuffle(piece, ty.poison(), (0..padded).map(|field| (field < count).then_some(field)))
    }

    /// A vector of these lanes, each made just before it is put in.
    fn lanes_from(&self, lanes: impl Iterator<Item = Value>) -> Value {
        let insert = |vector: Option<Value>, (index, lane): (u32, Value)| {
            Some(self.b.insert_lane(vector.unwrap_or_else(|| self.vector_type(lane.ty()).poison()), lane, index))
        };
        (0..).zip(lanes).fold(None, insert).expect("a vector has lanes")
    }

    pub(super) fn scatter(&self, request: &Request, values: &[Value]) {
        if !self.blend_into_elements(request, values[0]) && !self.scatter_flags(request, values) {
            self.scatter_lanes(request, values);
        }
    }

    pub(super) fn scatter_lanes(&self, request: &Request, values: &[Value]) {
        let is_best = self.machine.scatters && self.machine.gathers == Gathers::Fast && request.fields == 1;
        if !is_best || !self.has_gather(request) || request.access.polled {
            return self.scatter_to(request, &self.addresses(request), values);
        }
        let pointers = self.pointers(request);
        let active = request.mask.unwrap_or_else(|| self.part_mask(&Mask::ALL, 0));
        self.b.intrinsic("llvm.masked.scatter", &[values[0].ty(), pointers.ty()], &[values[0], pointers, active]);
    }

    pub(super) fn scatter_to(&self, request: &Request, addresses: &[Value], values: &[Value]) {
        let (b, lanes) = (self.b, addresses.len() as u32);
        if self.moves_slices(request) {
            return self.store_slices(request, addresses, values);
        }
        let all = concatenate(b, values.into());
        for (lane, &address) in (0..).zip(addresses) {
            let piece = match request.fields as u32 {
                1 => b.extract_lane(all, lane),
                fields => b.shuffle(all, all.ty().poison(), (0..fields).map(|field| Some(field * lanes + lane))),
            };
            store_piece(b, piece, address, 1, request.access.polled);
        }
    }

    /// The lanes for which a loop over these parts must run.
    fn active_lanes(&self, requests: &[Request]) -> Mask {
        let mut masks: Values =
            requests.iter().map(|request| request.mask.unwrap_or_else(|| self.part_mask(&Mask::ALL, 0))).collect();
        masks.resize(self.tile.parts(), self.mask_type().zero());
        Mask(Some(masks))
    }

    /// A gather as a short loop over the active lanes. Written out, one of bytes takes five instructions for each.
    pub(super) fn gather_rarely(&self, requests: &[Request]) -> Values {
        let (b, first) = (self.b, &requests[0]);
        let narrow: Option<Vec<Indexed>> = requests.iter().map(|request| self.narrow_form(request)).collect();
        let narrow = narrow.filter(|parts| parts.iter().all(|part| part.base == parts[0].base));
        let places: Values = match &narrow {
            Some(parts) => parts.iter().map(|part| part.index).collect(),
            None => requests.iter().map(|request| self.vector(request.pointer, request.part)).collect(),
        };
        let fields = self.by_lanes(&self.active_lanes(requests), &[places], &vec![first.ty; first.fields], |lane| {
            let address = match &narrow {
                Some(parts) => self.elements(first, &parts[0], lane.into())[0],
                None => b.offset(lane[0], first.displacement),
            };
            let field = |field: i64| b.offset(address, field * first.bytes());
            (0..first.fields as i64).map(|it| load_piece(b, first.ty, field(it), 1, first.access.polled)).collect()
        });
        (0..requests.len()).flat_map(|part| fields.iter().map(move |field| field[part])).collect()
    }

    /// The same for a scatter.
    pub(super) fn scatter_rarely(&self, requests: &[Request], values: &[Values]) -> Values {
        let first = &requests[0];
        let mut inputs =
            vec![requests.iter().map(|request| self.vector(request.pointer, request.part)).collect::<Values>()];
        inputs.extend((0..first.fields).map(|field| values.iter().map(|part| part[field]).collect::<Values>()));
        self.by_lanes(&self.active_lanes(requests), &inputs, &[], |lane| {
            for (field, &value) in lane[1..].iter().enumerate() {
                let address = self.b.offset(lane[0], first.displacement + field as i64 * first.bytes());
                store_piece(self.b, value, address, 1, first.access.polled);
            }
            Values::new()
        });
        Values::new()
    }
}
