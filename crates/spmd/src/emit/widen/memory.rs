//! Loads and stores whose addresses have a pattern.
//!
//! Consecutive lanes are one vector access. Lanes that lie close together are wide accesses and shuffles, and so are the
//! neighbouring fields of a `float4` or a structure, which are first [bundled](super::bundles). Inactive lanes never write
//! memory that others may use, and read only from a page that an active lane reads.

use llvm::{Type, Value};
use smallvec::smallvec;

use super::bundles::Bundle;
use super::scopes::Scopes;
use super::slices::{dealt, riffled};
use super::streams::Piece;
use super::{Mask, Values, Widener};
use crate::analysis::shape::Pattern;
use crate::analysis::strides::loop_weight;
use crate::forwarding;
use crate::ir::{Access, Id, Op, Space};
use crate::limits::{PAGE_BYTES, SLACK_BYTES};
use crate::report::Cost;
use crate::tuning::{LOOPED_LANES, NARROW_OVER_OTHER, SHUFFLED_VECTORS};

/// What one part of a bundle touches: `fields` elements of type `ty` for each lane.
#[derive(Clone, Copy)]
pub struct Request {
    pub pointer: Id,
    pub displacement: i64,
    pub ty: Type,
    pub fields: usize,
    pub access: Access,
    pub part: usize,
    pub mask: Option<Value>,
}

impl Request {
    pub fn bytes(&self) -> i64 {
        i64::from(self.ty.scalar_bits().unwrap_or(64).div_ceil(8))
    }

    /// Whether neighbouring elements lie in memory as the lanes of a vector do, and may move as one.
    pub fn is_regular(&self) -> bool {
        self.ty.scalar_bits().is_some_and(|bits| bits.is_power_of_two() && bits >= 8)
            && piece_type(self.ty, self.access.polled) == self.ty
    }
}

/// The elements between the lowest and the highest that a part touches.
pub struct Window {
    /// From the address in the first lane to the window, in bytes.
    start: i64,
    pub length: usize,
    /// Where each lane's first field lies.
    places: Vec<usize>,
}

impl Window {
    pub fn is_consecutive(&self) -> bool {
        self.length == self.places.len() && self.places.iter().enumerate().all(|(lane, &place)| lane == place)
    }
}

impl Widener<'_> {
    pub(super) fn accessed(&self, id: Id) -> (Access, Type) {
        self.func.accessed(id).expect("not an access")
    }

    pub(super) fn bytes(&self, id: Id) -> i64 {
        i64::from(self.accessed(id).1.scalar_bits().unwrap_or(0) / 8)
    }

    /// Whether its busiest loads are of bytes and shorts, and no gathers.
    pub fn is_narrow(&self) -> bool {
        let (mut narrow, mut other) = (0, 0);
        for id in self.func.placed().filter(|&id| matches!(self.func[id].op, Op::Load(_))) {
            let address = &self.shapes[self.func[id].args[0]];
            let weight = u64::from(!address.is_uniform()) * loop_weight(self.func, &self.tree, id);
            let is_plain = self.notes.iter().all(|note| note.origin != self.func[id].origin) || self.looks_up_bytes(id);
            *if self.bytes(id) <= 2 && is_plain { &mut narrow } else { &mut other } += weight;
        }
        narrow > NARROW_OVER_OTHER * other
    }

    pub(super) fn access(&mut self, id: Id, mask: &Mask) {
        let Bundle { members, pointer, displacement, leader, .. } = match self.bundles.remove(&id) {
            Some(Some(bundle)) if bundle.is_in_order => return self.access_in_order(&bundle),
            Some(Some(bundle)) => bundle,
            Some(None) => return,
            None => Bundle {
                members: vec![id],
                pointer: self.func[id].args[0],
                displacement: 0,
                is_in_order: false,
                leader: None,
            },
        };
        let (access, ty) = self.accessed(members[0]);
        let stored: Vec<Id> = members.iter().filter_map(|&member| self.func[member].args.get(1).copied()).collect();
        if leader.is_none()
            && self.shapes[pointer].is_flat()
            && stored.iter().all(|&value| self.shapes[value].is_flat())
        {
            return self.access_scalars(id, mask);
        }
        // Small fields travel in words. Shuffling bytes across a register takes an instruction for each.
        let bits = ty.scalar_bits().unwrap_or(64);
        let word_bits = match bits * members.len() as u32 {
            all @ (16 | 32) if bits < 32 => all,
            all if bits < 32 && all.is_multiple_of(32) && self.has_word_lanes() => 32,
            _ => bits,
        };
        let (per_word, packed) = ((word_bits / bits) as usize, word_bits > bits);
        let (ty, fields) = (if packed { Type::int(word_bits) } else { ty }, members.len() / per_word);
        self.transposes |= fields >= 4;
        let has_rows = std::iter::once(&pointer).chain(&stored).any(|&id| self.shapes[id].rows);
        let count = if has_rows { self.tile.parts() } else { self.tile.columns };
        let request = |part| Request {
            pointer,
            displacement,
            ty,
            fields,
            access,
            part,
            mask: self.shared_mask(mask, part, count),
        };
        let requests: Vec<Request> = (0..count).map(request).collect();
        self.prefetch_for(id, &requests);
        let (field, element) = (self.vector_type(Type::int(bits)), self.vector_type(ty));
        let shift = |index: usize| element.const_int(i64::from(bits) * (index % per_word) as i64);

        if stored.is_empty() {
            let loaded = self.unless_wrapped((&members, leader), (mask, count), || {
                let loaded = self.load(&requests);
                let pick = |index: usize, part: &[Value]| match packed {
                    true => self.b.resize(self.b.lshr(part[index / per_word], shift(index)), field, false),
                    false => part[index],
                };
                let parts = |(index, &member): (usize, &Id)| {
                    let ty = self.vector_type(self.func[member].ty);
                    Values::from_iter(loaded.chunks(fields).map(|part| self.b.reinterpret(pick(index, part), ty)))
                };
                members.iter().enumerate().flat_map(parts).collect()
            });
            members.iter().zip(loaded.chunks(count)).for_each(|(&it, parts)| self.reps[it].vectors = parts.into());
        } else {
            let values = |part: usize| -> Values {
                let vectors = stored.iter().map(|&value| self.vector(value, part));
                if !packed {
                    return vectors.map(|vector| self.b.reinterpret(vector, element)).collect();
                }
                let words = vectors.map(|vector| self.b.resize(self.b.reinterpret(vector, field), element, false));
                let placed: Values = words.enumerate().map(|(index, word)| self.b.shl(word, shift(index))).collect();
                placed.chunks(per_word).filter_map(|word| word.iter().copied().reduce(|a, b| self.b.or(a, b))).collect()
            };
            self.unless_wrapped((&members, leader), (mask, count), || {
                self.store(&requests, &(0..count).map(values).collect::<Vec<_>>());
                Values::new()
            });
        }
        if self.window(&requests[0]).is_none() && self.segment_lanes(&Request { mask: None, ..requests[0] }).is_none() {
            self.by_lane += self.cost_by_lane(id, &requests[0], &stored);
            let has_pattern = self.shapes[pointer].pattern.is_some();
            self.note(id, if stored.is_empty() { Cost::Gather { has_pattern } } else { Cost::Scatter { has_pattern } });
        }
    }

    /// Whether the items' fields follow each other with no gap.
    pub(super) fn is_dense(&self, bundle: &Bundle) -> bool {
        let (access, bytes) = (self.accessed(bundle.members[0]).0, self.bytes(bundle.members[0]));
        let stride = bytes * bundle.members.len() as i64;
        let is_packed = |pattern: &Pattern| self.steps_by(pattern, stride);
        access.space != Space::Context
            && bytes > 0
            && bundle.leader.is_none()
            && self.shapes[bundle.pointer].certain().is_some_and(is_packed)
    }

    /// Whether each lane of each vector lies `stride` after the one before.
    pub(super) fn steps_by(&self, pattern: &Pattern, stride: i64) -> bool {
        let follows = |lane: usize| pattern.offset(lane).wrapping_sub(pattern.offset(lane - 1)) == stride;
        (0..self.tile.row_length()).all(|lane| lane.is_multiple_of(self.tile.lanes) || follows(lane))
    }

    fn access_in_order(&mut self, bundle: &Bundle) {
        let (b, length) = (self.b, self.bytes(bundle.members[0]) * self.tile.lanes as i64);
        let (&Bundle { pointer, displacement, .. }, (access, ty)) = (bundle, self.accessed(bundle.members[0]));
        let request =
            |part| Request { pointer, displacement, ty, fields: bundle.members.len(), access, part, mask: None };
        self.prefetch_for(
            bundle.members[0],
            &self.vector_parts(&self.shapes[pointer]).map(request).collect::<Vec<_>>(),
        );
        for (&member, place) in bundle.members.iter().zip(0..) {
            let (access, ty) = self.accessed(member);
            let address = |part| b.offset(self.first(bundle.pointer, part), bundle.displacement + place * length);
            let Some(&value) = self.func[member].args.get(1) else {
                let load = |part| self.marked(b.load_aligned(self.vector_type(ty), address(part), 1), access);
                self.reps[member].vectors = self.vector_parts(&self.shapes[bundle.pointer]).map(load).collect();
                continue;
            };
            let has_rows = self.shapes[bundle.pointer].rows || self.shapes[value].rows;
            for part in 0..if has_rows { self.tile.parts() } else { self.tile.columns } {
                let piece = Piece { part, start: place * length, length: bundle.members.len() as i64 * length };
                self.store_whole(access, self.vector(value, part), address(part), piece);
            }
        }
    }

    /// An access whose address and value are each the same throughout a vector.
    fn access_scalars(&mut self, id: Id, mask: &Mask) {
        let ((access, ty), args) = (self.accessed(id), &self.func[id].args);
        let shapes = || args.iter().map(|&arg| &self.shapes[arg]);
        let count = shapes().map(|shape| self.vector_parts(shape).len()).max().unwrap_or(1);
        let step = if args.iter().any(|&arg| self.pattern(arg).run.is_some()) { 1 } else { self.tile.columns };
        let is_uniform = shapes().all(|shape| shape.is_uniform());
        let one = |part: usize| {
            let mut address = self.base(args[0], part);
            if !is_uniform && mask.0.is_some() && (access.space != Space::Context || args.len() > 1) {
                let sharing = (part..part + step).filter_map(|part| self.shared_mask(mask, part, count));
                address = self.b.select(self.any(sharing), address, self.frame.dummy);
            }
            let done = match args.get(1).map(|&value| self.base(value, part)) {
                Some(value) => {
                    let address = self.unless_set(args[0], access, value, address);
                    store_piece(self.b, value, address, access.align, access.polled)
                }
                None => load_piece(self.b, ty, address, access.align, access.polled),
            };
            if access.space == Space::Global && done.accessed_address().is_some() {
                Scopes::of(&self.func[id]).pass_on(done);
            }
            self.marked(done, access)
        };
        self.reps[id].bases = (0..count).step_by(step).map(one).collect();
    }

    /// The fields of each part in turn.
    fn load(&self, requests: &[Request]) -> Values {
        if let Some(loaded) = self.load_columns(requests) {
            return loaded;
        }
        let once = |request: &Request| self.load_once(request, || self.load_by_pattern(request));
        let by_pattern = |requests: &[Request]| requests.iter().flat_map(once).collect();
        // Lanes that are far apart still gain from a pattern, if all are active: their addresses cost nothing.
        let has_plain_addresses = self.shapes[requests[0].pointer].pattern.is_some() && requests[0].mask.is_none();
        if !has_plain_addresses && requests.iter().any(|request| self.window(request).is_none()) {
            return requests.iter().flat_map(|request| self.load_run_or_gather(request, false)).collect();
        }
        let can_mask = requests.iter().all(|request| self.can_mask(request, false));
        let whole: Vec<Request> = requests.iter().map(|&request| Request { mask: None, ..request }).collect();
        let is_safe = (!can_mask).then(|| self.may_read_whole(requests));
        let usual = self.all_of(self.reps[requests[0].pointer].guard.into_iter().chain(is_safe));
        self.either(usual, || by_pattern(if can_mask { requests } else { &whole }), || self.load_rarely(requests))
    }

    /// Where a guard has failed, or the parts may not be read whole.
    fn load_rarely(&self, requests: &[Request]) -> Values {
        if self.tile.lanes >= LOOPED_LANES && !self.has_gather(&requests[0]) {
            let patched: Option<Values> = requests.iter().map(|request| self.load_and_patch(request)).collect();
            return patched.unwrap_or_else(|| self.gather_rarely(requests));
        }
        let gather = |request: &Request| match self.retests_parts(request) {
            true => self.load_run_or_gather(request, true),
            false => self.gather(request, true),
        };
        requests.iter().flat_map(gather).collect()
    }

    /// Whether all lanes are active, or each part's window lies in one page with an active lane.
    fn may_read_whole(&self, requests: &[Request]) -> Value {
        let (b, long) = (self.b, Type::int(64));
        let full = self.all(requests.iter().filter_map(|request| request.mask));
        let is_in_mapped_page = |request: &Request| {
            let window = self.window(request).filter(|_| !request.access.polled)?;
            let start = b.reinterpret(b.offset(self.first(request.pointer, request.part), window.start), long);
            let last_start = long.const_int(PAGE_BYTES - window.length as i64 * request.bytes());
            let fits = b.icmp(llvm::IntPredicate::LLVMIntSLE, b.and(start, long.const_int(PAGE_BYTES - 1)), last_start);
            Some(b.and(fits, self.any(request.mask)))
        };
        let tests: Option<Values> = requests.iter().map(is_in_mapped_page).collect();
        tests.map_or(full, |tests| b.or(full, self.all_of(tests)))
    }

    fn store(&self, requests: &[Request], values: &[Values]) {
        if self.store_columns(requests, values) {
            return;
        }
        let each = |store: &dyn Fn(&Request, &[Value])| {
            requests.iter().zip(values).for_each(|(request, values)| store(request, values));
            Values::new()
        };
        if self.shapes[requests[0].pointer].pattern.is_none() {
            each(&|request, values| self.store_run_or_scatter(request, values));
            return;
        }
        let can_mask = requests.iter().all(|request| self.can_mask(request, true));
        let is_cheap = is_owned(requests[0].access) || self.machine.cheap_masked_stores;
        let by_pattern = || {
            let masked = || each(&|request, values| self.store_by_pattern(request, values));
            let whole = || each(&|request, values| self.store_by_pattern(&Request { mask: None, ..*request }, values));
            if can_mask && is_cheap {
                return masked();
            }
            let full = self.all(requests.iter().filter_map(|request| request.mask));
            self.either(full, whole, || if can_mask { masked() } else { self.scatter_rarely(requests, values) })
        };
        self.either(self.all_of(self.reps[requests[0].pointer].guard), by_pattern, || {
            if self.retests_parts(&requests[0]) {
                each(&|request, values| self.store_run_or_scatter(request, values))
            } else {
                self.scatter_rarely(requests, values)
            }
        });
    }

    pub(super) fn window(&self, request: &Request) -> Option<Window> {
        let pattern = self.shapes[request.pointer].pattern.as_ref()?;
        let (lanes, bytes) = (self.lanes_of(request.part), request.bytes());
        let offsets: Vec<i64> =
            lanes.clone().map(|lane| pattern.offset(lane).wrapping_sub(pattern.offset(lanes.start))).collect();
        let (low, high) = (*offsets.iter().min()?, *offsets.iter().max()?);
        let length = (high.checked_sub(low)? / bytes).saturating_add(request.fields as i64);
        let most = SHUFFLED_VECTORS.max(request.fields.next_power_of_two() as i64) * self.tile.lanes as i64;
        (request.is_regular() && length <= most && offsets.iter().all(|offset| offset % bytes == 0)).then(|| Window {
            start: low + request.displacement,
            length: length as usize,
            places: offsets.iter().map(|offset| ((offset - low) / bytes) as usize).collect(),
        })
    }

    pub(super) fn has_masked_access(&self, request: &Request) -> bool {
        self.machine.masked_access && (request.bytes() >= 4 || self.machine.mask_registers)
    }

    pub(super) fn load_masked(&self, ty: Type, address: Value, mask: Value) -> Value {
        self.b.intrinsic("llvm.masked.load", &[ty, address.ty()], &[address, self.predicate(mask), ty.zero()])
    }

    /// What to store over `old`, a load of the group's own memory, so that only the `written` lanes change.
    pub(super) fn merge(&self, written: Value, new: Value, old: Value) -> Value {
        // Or LLVM would make it a masked store, which may take dozens of cycles.
        old.set_volatile(!self.machine.cheap_masked_stores);
        self.blend(Some(written), new, old)
    }

    /// Whether a part with inactive lanes can be accessed by its pattern.
    pub(super) fn can_mask(&self, request: &Request, stores: bool) -> bool {
        request.mask.is_none()
            || self.window(request).is_some_and(|window| match request.access.space {
                Space::Owned | Space::Context => !stores || writers(&window, request.fields).is_some(),
                _ if window.length == 1 => !stores,
                _ => self.has_masked_access(request) && window.is_consecutive(),
            })
    }

    /// The window's address. Owned memory is accessed whole, so a part with no active lane, whose address may be wild,
    /// goes elsewhere.
    fn window_address(&self, request: &Request, window: &Window) -> Value {
        let address = self.b.offset(self.first(request.pointer, request.part), window.start);
        let pattern = self.pattern(request.pointer);
        // Some lane of the tile is active, so this part is near a valid address.
        let is_near =
            !self.shapes[request.pointer].rows && pattern.run.is_none() && pattern.is_within(SLACK_BYTES as i64 / 4);
        match (request.mask, request.access.space) {
            (Some(mask), Space::Owned) if !is_near && !self.is_always_valid(request.pointer) => {
                self.b.select(self.any([mask]), address, self.frame.dummy)
            }
            (Some(mask), Space::Unknown | Space::Global | Space::Invariant) if window.length == 1 => {
                self.b.select(self.any([mask]), address, self.frame.dummy)
            }
            _ => address,
        }
    }

    /// Where each vector of a window starts. The last overlaps the one before, so as to end with the window.
    fn chunks(&self, window: &Window) -> (usize, Vec<usize>) {
        let size = self.tile.lanes.min(1 << window.length.ilog2());
        (size, (0..window.length.div_ceil(size)).map(|chunk| (chunk * size).min(window.length - size)).collect())
    }

    /// Where each vector lies, of a part that [deals registers](Self::deals_registers) and has no inactive lane.
    fn whole_vectors(&self, request: &Request) -> Option<impl Iterator<Item = Value>> {
        let (b, length) = (self.b, request.bytes() * self.tile.lanes as i64);
        let is_such = request.mask.is_none() && self.moves_slices(request) && self.deals_registers(request);
        let start = is_such.then(|| b.offset(self.first(request.pointer, request.part), request.displacement))?;
        Some((0..request.fields as i64).map(move |index| b.offset(start, index * length)))
    }

    fn load_by_pattern(&self, request: &Request) -> Values {
        if let Some(places) = self.whole_vectors(request) {
            let load = |place| self.b.load_aligned(self.vector_type(request.ty), place, 1);
            return dealt(self.b, places.map(|place| self.marked(load(place), request.access)).collect());
        }
        let Some(window) = self.window(request).filter(|_| request.mask.is_some() || !self.moves_slices(request))
        else {
            return match self.segment_lanes(request) {
                Some(length) => self.load_segments(request, length),
                None => self.gather_from(request, &self.pattern_addresses(request)),
            };
        };
        let (b, address) = (self.b, self.window_address(request, &window));
        if let Some(mask) = request.mask.filter(|_| window.length > 1 && !is_owned(request.access)) {
            self.prefetch_masked(request);
            return smallvec![self.load_masked(self.vector_type(request.ty), address, mask)];
        }
        if self.moves_triples(request, &window) {
            return self.load_triples(address);
        }
        if self.lies_in_words(request, &window) {
            return self.load_from_words(request, address);
        }
        let (size, starts) = self.chunks(&window);
        let load = |&start: &usize| self.load_chunk(request, address, start, size);
        let all = concatenate(b, starts.iter().map(load).collect());
        let position = |place: usize| {
            let chunk = (place / size).min(starts.len() - 1);
            Some((chunk * size + place - starts[chunk]) as u32)
        };
        let field =
            |field: usize| b.shuffle(all, all.ty().poison(), window.places.iter().map(|place| position(place + field)));
        if window.is_consecutive() { smallvec![all] } else { (0..request.fields).map(field).collect() }
    }

    fn moves_triples(&self, request: &Request, window: &Window) -> bool {
        let is_packed = window.places.iter().enumerate().all(|(lane, &place)| place == 3 * lane);
        (request.bytes(), request.fields) == (1, 3) && self.tile.lanes >= 8 && request.mask.is_none() && is_packed
    }

    /// Whether each lane reads part of a word, as some channels of a pixel are, and those words follow each other.
    fn lies_in_words(&self, request: &Request, window: &Window) -> bool {
        let follows = |(lane, &place): (usize, &usize)| place as i64 * request.bytes() == 4 * lane as i64;
        request.bytes() * (request.fields as i64) < 4
            && self.tile.lanes >= 4
            && self.has_word_lanes()
            && window.places.iter().enumerate().all(follows)
    }

    /// The last word may end past the buffer, so the upper half of them are read from a little earlier, and shifted back.
    fn load_from_words(&self, request: &Request, address: Value) -> Values {
        let (b, word, half) = (self.b, Type::int(32), self.tile.lanes / 2);
        let (per_word, bits) = (4 / request.bytes() as usize, 8 * request.bytes());
        let gap = per_word - request.fields;
        let load = |start| self.load_chunk(request, address, start, half * per_word);
        let halves = [0, half * per_word - gap].map(|start| b.reinterpret(load(start), word.vector(half as u32)));
        let shifts = (0..2 * half).map(|lane| if lane < half { 0 } else { gap as i64 * bits });
        let words = b.lshr(concatenate(b, halves.into()), self.constants(word, shifts));
        let ty = self.vector_type(request.ty);
        self.low_fields(words, bits, request.fields).map(|field| b.reinterpret(field, ty)).collect()
    }

    /// The first `count` fields of each word, which have so many bits each.
    pub(super) fn low_fields(&self, words: Value, bits: i64, count: usize) -> impl Iterator<Item = Value> {
        let (b, ty) = (self.b, self.vector_type(Type::int(bits as u32)));
        (0..count as i64).map(move |field| b.resize(b.lshr(words, words.ty().const_int(field * bits)), ty, false))
    }

    fn load_chunk(&self, request: &Request, window: Value, start: usize, size: usize) -> Value {
        let address = self.b.offset(window, start as i64 * request.bytes());
        let load = self.b.load_aligned(request.ty.vector(size as u32), address, 1);
        load.set_volatile(request.access.polled);
        self.marked(load, request.access)
    }

    pub(super) fn marked(&self, instruction: Value, access: Access) -> Value {
        if self.options.unrolls_group { forwarding::mark(instruction, access) } else { instruction }
    }

    fn store_by_pattern(&self, request: &Request, values: &[Value]) {
        let (b, lanes) = (self.b, self.tile.lanes);
        if let Some(places) = self.whole_vectors(request) {
            let bytes = lanes as i64 * request.bytes();
            let piece = |index| Piece { part: request.part, start: index * bytes, length: values.len() as i64 * bytes };
            let vectors = places.zip(riffled(b, values.into())).zip((0..).map(piece));
            return vectors.for_each(|((place, it), piece)| self.store_whole(request.access, it, place, piece));
        }
        // Writing gaps back would make the next store to them wait for this one, so only a masked store does it.
        let planned = self.window(request).and_then(|window| Some((writers(&window, request.fields)?, window)));
        let has_gaps = |writers: &[Option<usize>]| writers.contains(&None);
        // In unrolled code the next access mostly takes them from a register.
        let fills_gaps = self.options.unrolls_group
            && is_owned(request.access)
            && !self.moves_slices(request)
            && planned.as_ref().is_some_and(|(writers, _)| has_gaps(writers));
        let request =
            &Request { mask: request.mask.or(fills_gaps.then(|| self.mask_type().const_int(-1))), ..*request };
        let Some((writers, window)) =
            planned.filter(|(writers, _)| request.mask.is_some() || !has_gaps(writers) && !self.moves_slices(request))
        else {
            return match self.segment_lanes(request) {
                Some(length) => self.store_segments(request, length, values),
                None => self.scatter_to(request, &self.pattern_addresses(request), values),
            };
        };
        let address = self.window_address(request, &window);
        if let Some(mask) = request.mask.filter(|_| !is_owned(request.access)) {
            b.intrinsic(
                "llvm.masked.store",
                &[values[0].ty(), address.ty()],
                &[values[0], address, self.predicate(mask)],
            );
            return;
        }
        if self.moves_triples(request, &window) {
            return self.store_triples(address, values);
        }
        let all = concatenate(b, values.into());
        let ((size, starts), length) = (self.chunks(&window), writers.len() as i64 * request.bytes());
        for start in starts {
            let writers = &writers[start..start + size];
            let picks = writers.iter().map(|writer| writer.map(|writer| writer as u32));
            let mut chunk = if window.is_consecutive() { all } else { b.shuffle(all, all.ty().poison(), picks) };
            if let Some(active) = request.mask {
                let picks = writers.iter().map(|writer| Some(writer.map_or(lanes, |writer| writer % lanes) as u32));
                let written =
                    if window.is_consecutive() { active } else { b.shuffle(active, active.ty().zero(), picks) };
                chunk = self.merge(written, chunk, self.load_chunk(request, address, start, size));
            }
            let piece = Piece { part: request.part, start: start as i64 * request.bytes(), length };
            self.store_whole(request.access, chunk, b.offset(address, piece.start), piece);
        }
    }
}

/// Only as a vector do 16 bytes move with one instruction, which other threads cannot see half done.
fn piece_type(ty: Type, is_polled: bool) -> Type {
    if is_polled && ty == Type::int(128) { Type::int(64).vector(2) } else { ty }
}

/// Loads what one lane reads.
pub fn load_piece(b: &llvm::Builder, ty: Type, address: Value, align: u32, is_polled: bool) -> Value {
    let load = b.load_aligned(piece_type(ty, is_polled), address, align);
    load.set_volatile(is_polled);
    b.reinterpret(load, ty)
}

pub fn store_piece(b: &llvm::Builder, value: Value, address: Value, align: u32, is_polled: bool) -> Value {
    let store = b.store_aligned(b.reinterpret(value, piece_type(value.ty(), is_polled)), address, align);
    store.set_volatile(is_polled);
    store
}

pub fn is_owned(access: Access) -> bool {
    matches!(access.space, Space::Owned | Space::Context)
}

/// For each element of a window, which lane of the concatenated fields is stored there, unless two are.
pub fn writers(window: &Window, fields: usize) -> Option<Vec<Option<usize>>> {
    let mut writers = vec![None; window.length];
    for field in 0..fields {
        for (lane, place) in window.places.iter().enumerate() {
            if writers[place + field].replace(field * window.places.len() + lane).is_some() {
                return None;
            }
        }
    }
    Some(writers)
}

/// Vectors of one length as one, padded to a power of two of them.
pub fn concatenate(b: &llvm::Builder, mut vectors: Vec<Value>) -> Value {
    while vectors.len() > 1 {
        let ty = vectors[0].ty();
        let join = |pair: &[Value]| {
            b.shuffle(pair[0], pair.get(1).copied().unwrap_or(ty.poison()), (0..2 * ty.lanes().unwrap_or(1)).map(Some))
        };
        vectors = vectors.chunks(2).map(join).collect();
    }
    vectors[0]
}
