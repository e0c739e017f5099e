//! Asks ahead for the global memory that the processor's own prefetchers would miss.
//!
//! Those follow a few streams, within a page, and only as far ahead as the waiting instructions reach. So they miss a loop
//! that walks down columns, a group that touches a short piece of many rows, and much of a stream that has long arithmetic
//! between its loads.

use llvm::IntPredicate::*;
use llvm::Opcode::*;
use llvm::{Type, Value};
use rustc_hash::FxHashSet;

use super::Widener;
use super::memory::Request;
use crate::ir::{Access, BlockId, Id, Op, Space};
use crate::tuning::{
    CACHE_LINE_BYTES, FOLLOWED_STEP_BYTES, LONGEST_PREFETCH_BYTES, OPERATIONS_STALLING_A_STREAM, PREFETCH_BYTES,
    PREFETCH_TURNS, PREFETCHED_LINES_IN_A_SET, STREAM_PREFETCH_BYTES,
};

/// How many operations of an address are looked through.
const DEPTH: u32 = 12;

/// What moves an address on.
#[derive(Clone, Copy, PartialEq)]
enum Advance {
    /// A turn of the loop with this header.
    Turn(BlockId),
    /// The next group along the row.
    Group,
}

impl Widener<'_> {
    pub(super) fn prefetch(&self, address: Value, writes: bool) {
        let [writes, nearest_cache, data] = [writes.into(), 3, 1].map(|flag| Type::int(32).const_int(flag));
        self.b.intrinsic("llvm.prefetch", &[address.ty()], &[address, writes, nearest_cache, data]);
    }

    /// Before the parts of an access.
    pub(super) fn prefetch_for(&self, id: Id, requests: &[Request]) {
        let Request { access, pointer, .. } = requests[0];
        let is_streamed = self.options.streams && self.func[id].ty.is_void();
        if !self.options.prefetches || access.space != Space::Global || access.polled || is_streamed {
            return;
        }
        if self.window(&requests[0]).is_some() {
            let Some(distance) = self.distance_ahead(id, &requests[0]).filter(|_| self.is_first_of_its_line(id)) else {
                return;
            };
            requests.iter().for_each(|request| self.prefetch_lines(request, distance));
        } else if self.has_barriers
            && self
                .step(pointer, Advance::Group, DEPTH)
                .and_then(Value::as_int)
                .is_some_and(|it| (1..=PREFETCH_BYTES).contains(&it))
        {
            // A tile with a halo, whose lanes cover a row or two.
            for request in requests.iter().filter(|_| self.shapes[pointer].pattern.is_none()) {
                let Some(found) = self.narrow_form(request) else { return };
                let ends = [0, self.tile.lanes as u32 - 1].map(|lane| self.b.extract_lane(found.index, lane));
                let addresses = self.elements(request, &found, ends.into());
                addresses.into_iter().for_each(|address| self.prefetch(self.b.offset(address, PREFETCH_BYTES), false));
            }
        }
    }

    /// About once for each cache line of a part's window.
    fn prefetch_lines(&self, request: &Request, distance: Value) {
        let Some(window) = self.window(request).filter(|window| window.length > 1) else { return };
        let bytes = window.length as i64 * request.bytes();
        let before = (request.part % self.tile.columns) as i64 * bytes;
        let ahead = self.b.index(Type::int(8), self.first(request.pointer, request.part), distance);
        for offset in (0..bytes).step_by(CACHE_LINE_BYTES as usize).filter(|_| before % CACHE_LINE_BYTES < bytes) {
            self.prefetch(self.b.offset(ahead, offset), false);
        }
    }

    fn distance_ahead(&self, id: Id, request: &Request) -> Option<Value> {
        let (b, long, pointer) = (self.b, Type::int(64), request.pointer);
        let header = self.tree.loop_of[self.func.block_of(id)];
        let by_turn = header.and_then(|header| self.step(pointer, Advance::Turn(header), DEPTH));
        let is_far = |step: &Value| step.as_int().is_none_or(|bytes| bytes.abs() > FOLLOWED_STEP_BYTES);
        if let Some(step) = by_turn.filter(is_far) {
            let may_share_sets = step.as_int().is_none_or(|bytes| bytes % FOLLOWED_STEP_BYTES == 0);
            let turns = match may_share_sets {
                true => (PREFETCHED_LINES_IN_A_SET / self.streams_beside(id) as i64).max(1),
                false => PREFETCH_TURNS,
            };
            let ahead = b.mul(step, long.const_int(turns));
            let goes_on = header.and_then(|header| self.goes_on(header, turns));
            return Some(goes_on.map_or(ahead, |goes_on| b.select(goes_on, ahead, self.distance_past_loop(request))));
        }
        let group_step = self.step(pointer, Advance::Group, DEPTH);
        let by_group = group_step.and_then(Value::as_int);
        if !self.has_barriers {
            let is_due = header.is_none() && by_group != Some(0) && self.stalls_streams();
            return is_due.then(|| long.const_int(STREAM_PREFETCH_BYTES));
        }
        let by_round = i64::from(self.accessed(id).0.round_step);
        if by_round.abs() > PREFETCH_BYTES {
            return Some(long.const_int(by_round));
        }
        let is_past_reach = |step: Value| step.as_int().is_none_or(|bytes| bytes > LONGEST_PREFETCH_BYTES);
        match by_group {
            // All groups read the same.
            Some(0) if by_round == 0 => None,
            Some(bytes @ ..=LONGEST_PREFETCH_BYTES) if bytes > PREFETCH_BYTES => {
                Some(long.const_int(bytes.max(STREAM_PREFETCH_BYTES)))
            }
            // Groups that go down columns, as a transpose's do. What lies further along the row is another core's.
            _ if header.is_none() && by_round == 0 && group_step.is_some_and(is_past_reach) => group_step,
            _ => Some(long.const_int(PREFETCH_BYTES)),
        }
    }

    /// For a loop that has few turns, or few left. The next group's memory is what comes after a short row of a group's own, and
    /// otherwise that of the tiles that follow.
    fn distance_past_loop(&self, request: &Request) -> Value {
        let (b, long) = (self.b, Type::int(64));
        let beside = long.const_int(2 * (self.tile.row_length() * request.fields) as i64 * request.bytes());
        let by_group = self.has_barriers.then(|| self.step(request.pointer, Advance::Group, DEPTH)).flatten();
        by_group.map_or(beside, |step| {
            let is_near = b.icmp(LLVMIntULE, b.sub(step, beside), long.const_int(LONGEST_PREFETCH_BYTES));
            b.select(is_near, step, beside)
        })
    }

    /// How many places in global memory are walked in the loop of an access.
    fn streams_beside(&self, id: Id) -> usize {
        self.streams_among(self.in_same_loop(id)).max(1)
    }

    fn streams_among(&self, ids: impl Iterator<Item = Id>) -> usize {
        let is_global = |id: &Id| matches!(self.func[*id].op.access(), Some(Access { space: Space::Global, .. }));
        let accesses = ids.filter(|&id| self.shapes[id].pattern.is_none()).filter(is_global);
        accesses.map(|id| self.func.without_offset(self.func[id].args[0]).0).collect::<FxHashSet<Id>>().len()
    }

    /// Whether a loop has so many turns left, if items count up in it, each from a start of its own, to a common end.
    fn goes_on(&self, header: BlockId, turns: i64) -> Option<Value> {
        let (b, func, long) = (self.b, self.func, Type::int(64));
        let is_counter = |&phi: &Id| !self.shapes[phi].is_uniform() && self.shapes[phi].pattern.is_some();
        self.tree.body(header).into_iter().find_map(|block| {
            let test = &func[func[block].end.condition()?];
            let (Op::ICmp(LLVMIntSLT | LLVMIntULT | LLVMIntSLE | LLVMIntULE), &[next, end]) =
                (&test.op, &test.args[..])
            else {
                return None;
            };
            let next = if let Op::Cast(_) = func[next].op { func[next].args[0] } else { next };
            let counter =
                func.phis(header).iter().copied().filter(is_counter).find(|&phi| func[phi].args.contains(&next))?;
            let is_fixed =
                func[end].block.is_none_or(|it| !self.tree.holds(header, it)) && self.shapes[end].is_uniform();
            let by = (is_fixed && !func[end].ty.is_pointer())
                .then(|| self.step(counter, Advance::Turn(header), DEPTH))??;
            let [now, end] = [self.first(counter, 0), self.scalar(end)].map(|it| b.resize(it, long, true));
            Some(b.icmp(LLVMIntSLT, b.freeze(now), b.sub(end, b.mul(by, long.const_int(turns)))))
        })
    }

    /// Before a masked load. Neighbouring taps need not ask again.
    pub(super) fn prefetch_masked(&self, request: &Request) {
        if !self.machine.follows_masked_loads && self.func.without_offset(request.pointer).1 == 0 {
            self.prefetch_lines(request, Type::int(64).const_int(PREFETCH_BYTES));
        }
    }

    /// Whether no earlier access of its block is within a cache line of it, as the taps of a filter are.
    fn is_first_of_its_line(&self, id: Id) -> bool {
        let place = |id: Id| self.func.without_offset(self.func[id].args[0]);
        let (root, offset) = place(id);
        let earlier = self.func[self.func.block_of(id)].insts.iter().take_while(|&&other| other != id);
        let mut places = earlier.filter(|&&other| self.func[other].op.access().is_some()).map(|&other| place(other));
        !places.any(|(other, near)| other == root && near.abs_diff(offset) < CACHE_LINE_BYTES as u64)
    }

    /// Whether there is so much arithmetic for each access that few are under way at a time.
    fn stalls_streams(&self) -> bool {
        *self.stalls_streams.get_or_init(|| {
            let on_vectors = self.func.placed().filter(|&id| self.shapes[id].pattern.is_none()).count();
            on_vectors >= OPERATIONS_STALLING_A_STREAM * self.streams_among(self.func.placed())
        })
    }

    /// About how far a value moves, as a long.
    fn step(&self, id: Id, advance: Advance, depth: u32) -> Option<Value> {
        let (b, func, long) = (self.b, self.func, Type::int(64));
        let inst = &func[id];
        let is_outside = |id: Id, header| func[id].block.is_none_or(|block| !self.tree.holds(header, block));
        let step = |position: usize| self.step(inst.args[position], advance, depth.checked_sub(1)?);
        let shared = |id: Id| self.shapes[id].is_uniform().then(|| b.resize(self.scalar(id), long, true));
        let times =
            |step: Value, factor: Id| if step == long.zero() { Some(step) } else { Some(b.mul(step, shared(factor)?)) };
        let sum = |x: Value, y: Value| {
            if x == long.zero() {
                y
            } else if y == long.zero() {
                x
            } else {
                b.add(x, y)
            }
        };
        let scaled = |step: Value, scale: i64| b.mul(step, long.const_int(scale));
        match (&inst.op, advance) {
            (_, Advance::Turn(header)) if is_outside(id, header) => Some(long.zero()),
            (Op::Phi, Advance::Turn(header)) if inst.block == Some(header) => {
                let next = &func[self.tree.next_value(func, id)];
                let by = *next.args.iter().find(|&&by| is_outside(by, header)).filter(|_| next.args.contains(&id))?;
                match next.op {
                    Op::Binary(LLVMAdd, _) => shared(by),
                    Op::Index { scale, .. } if next.args[0] == id => Some(scaled(shared(by)?, scale)),
                    _ => None,
                }
            }
            (Op::GroupId(0), _) => Some(long.const_int(1)),
            (Op::Phi, Advance::Group) if self.tree.is_header(func.block_of(id)) => {
                step(self.tree.entry_and_latch(func, func.block_of(id)).0)
            }
            (Op::Phi, _) => None,
            (Op::Load(_), Advance::Group) if inst.block.is_none() => Some(long.zero()),
            (Op::Binary(LLVMAdd | LLVMOr, _), _) => Some(sum(step(0)?, step(1)?)),
            (Op::Binary(LLVMSub, _), _) => Some(sum(step(0)?, scaled(step(1)?, -1))),
            (Op::Binary(LLVMMul, _), _) => Some(sum(times(step(0)?, inst.args[1])?, times(step(1)?, inst.args[0])?)),
            (Op::Binary(LLVMShl, _), _) if let Some(by @ 0..32) = func.as_int(inst.args[1]) => {
                Some(scaled(step(0)?, 1 << by))
            }
            (&Op::Index { scale, .. }, _) => Some(sum(step(0)?, scaled(step(1)?, scale))),
            (Op::Cast(LLVMSExt | LLVMZExt | LLVMTrunc), _) => step(0),
            // A clamp mostly moves as what goes into it.
            (Op::Intrinsic(name, _), _) if name.ends_with("min") || name.ends_with("max") => {
                Some(sum(step(0)?, step(1)?))
            }
            (op, _) if op.is_pure() || op.is_item_id() => {
                (0..inst.args.len()).all(|position| step(position) == Some(long.zero())).then(|| long.zero())
            }
            _ => None,
        }
    }
}
