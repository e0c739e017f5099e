//! Atomic updates of global memory that are gathered in a table of the thread's own, which its caller applies later.
//!
//! A histogram or a sum then takes one locked instruction for each bin that a thread has touched, and cores no longer
//! fight over its lines. That is invisible where nothing uses the updates' results, and the kernel neither orders memory nor
//! reads or writes those places afterwards. Updates of integers must commute; sums of floats keep their order, in a journal.

use std::mem::offset_of;

use artifact::tally::{
    Array, JOURNALLED_LENGTH, Kind, LONGEST, MISSES_BEFORE, MOST_TABLES, Misses, Op, Table, Tally, Updates,
};
use llvm::AtomicOp::{self, *};
use llvm::IntPredicate::LLVMIntULT;
use llvm::{Block, Builder, Function, Opcode, Ordering, Type, Value};
use rustc_hash::FxHashSet;
use spmd::{Primitive, Provenance};

use super::state::{ARGUMENTS_AT, State, launch, place_loaded};
use crate::address::decompose;
use crate::signature::LOCAL;

/// The elements that a table starts with, if an update has an index, and otherwise.
const INDEXED_LENGTH: u32 = 4096;
const FIXED_LENGTH: u32 = 16;
/// Local variables are numbered from 0, so few kernels have one of this number.
const OBJECT_NUMBER: i64 = 31;
/// The most instructions that an address is followed through.
const MOST_STEPS: usize = 64;

struct Update {
    instruction: Value,
    updates: Updates,
    /// The address of its array.
    start: Value,
}

fn commuting(op: AtomicOp) -> Option<Op> {
    match op {
        LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => Some(Op::Add),
        LLVMAtomicRMWBinOpAnd => Some(Op::And),
        LLVMAtomicRMWBinOpOr => Some(Op::Or),
        LLVMAtomicRMWBinOpXor => Some(Op::Xor),
        LLVMAtomicRMWBinOpMin => Some(Op::Min),
        LLVMAtomicRMWBinOpMax => Some(Op::Max),
        LLVMAtomicRMWBinOpUMin => Some(Op::UnsignedMin),
        LLVMAtomicRMWBinOpUMax => Some(Op::UnsignedMax),
        _ => None,
    }
}

/// The array that an address leads into, if there is only one, and a value that is its start.
fn array_of(address: Value, item: Function) -> Option<(Array, Value)> {
    let (mut work, mut seen, mut starts) = (vec![address], FxHashSet::default(), Vec::new());
    while let Some(pointer) = work.pop().filter(|_| seen.len() < MOST_STEPS) {
        if seen.insert(pointer) {
            pointer.derived_from().map_or_else(|| starts.push(pointer), |sources| work.extend(sources));
        }
    }
    let ([start], true) = (&starts[..], seen.len() < MOST_STEPS) else { return None };
    let in_symbols = || {
        let (table, offset, indices) = decompose(start.is(Opcode::LLVMLoad).then(|| start.operand(0))?);
        let is_symbol = place_loaded(table, item)? == launch!(symbols) as i64 && indices.is_empty();
        is_symbol.then_some(Array::Variable((offset / 8) as u32))
    };
    let in_arguments = |place: i64| u32::try_from(place - ARGUMENTS_AT as i64).ok().map(Array::Argument);
    Some((place_loaded(*start, item).map_or_else(in_symbols, in_arguments)?, *start))
}

fn update(instruction: Value, item: Function) -> Option<Update> {
    let is_relaxed =
        instruction.is(Opcode::LLVMAtomicRMW) && instruction.ordering() == Ordering::LLVMAtomicOrderingMonotonic;
    let bytes = instruction.ty().scalar_bits().filter(|bits| is_relaxed && matches!(bits, 32 | 64))? / 8;
    let (array, start) = array_of(instruction.operand(0), item)?;
    let kind = match instruction.atomic_op() {
        LLVMAtomicRMWBinOpFAdd | LLVMAtomicRMWBinOpFSub => Kind::FloatSums,
        op => Kind::Integers(commuting(op)?),
    };
    let update = Update { instruction, updates: Updates { array, kind, bytes: bytes as u8 }, start };
    (!instruction.is_used() && instruction.ty().lanes().is_none()).then_some(update)
}

impl Update {
    fn has_index(&self) -> bool {
        let (root, _, terms) = decompose(self.instruction.operand(0));
        root != self.start || !terms.is_empty()
    }

    /// Of its element in its array. It is huge if the element straddles two.
    fn index(&self, b: &Builder) -> Value {
        let (address, long, bytes) = (self.instruction.operand(0), Type::int(64), i64::from(self.updates.bytes));
        let (root, constant, terms) = decompose(address);
        if root != self.start || terms.iter().map(|&(_, scale)| scale).chain([constant]).any(|it| it % bytes != 0) {
            let distance = b.sub(b.reinterpret(address, long), b.reinterpret(self.start, long));
            return b.intrinsic("llvm.fshr", &[long], &[distance, distance, long.const_int(bytes.ilog2().into())]);
        }
        let scaled = |&(index, scale): &(Value, i64)| {
            let index = b.resize(index, long, true);
            if scale == bytes { index } else { b.mul(index, long.const_int(scale / bytes)) }
        };
        let constant = (constant != 0).then(|| long.const_int(constant / bytes));
        terms.iter().map(scaled).chain(constant).reduce(|x, y| b.add(x, y)).unwrap_or(long.zero())
    }
}

/// The instructions that an item may come to after one of these.
fn reached_from(starts: impl Iterator<Item = Value>) -> FxHashSet<Value> {
    let mut work: Vec<Value> = starts.filter_map(Value::next_instruction).collect();
    let mut later = FxHashSet::default();
    while let Some(instruction) = work.pop() {
        if later.insert(instruction) {
            match instruction.next_instruction() {
                Some(next) => work.push(next),
                None => work.extend(instruction.successors().into_iter().filter_map(Block::first_instruction)),
            }
        }
    }
    later
}

/// The instructions that may be ordered after an update. Items that meet may each stand at a different call.
fn later_instructions(instructions: &[Value], updates: &[Update]) -> FxHashSet<Value> {
    use Primitive::*;
    let meets =
        |it: &Value| matches!(it.callee().and_then(Primitive::of), Some(Barrier | WarpBarrier | Shuffle | Ballot));
    let mut later = reached_from(updates.iter().map(|update| update.instruction));
    if later.iter().any(meets) {
        later.extend(reached_from(instructions.iter().copied().filter(meets)));
    }
    later
}

/// The item function's updates of global memory, if they can all wait. `apart` is the places of the arguments that are
/// known to lead to memory of their own.
fn deferrable(item: Function, apart: &[i64]) -> Option<Vec<Update>> {
    let is_shared = |&address: &Value| !Provenance::of(address).is_in_group() && decompose(address).0 != item.param(0);
    let instructions = item.instructions();
    let accesses = || instructions.iter().filter_map(|&it| Some((it, it.accessed_address().filter(is_shared)?)));
    let updates: Vec<Update> =
        accesses().filter(|(it, _)| !it.is_plain()).map(|(it, _)| update(it, item)).collect::<Option<_>>()?;
    let later = (!updates.is_empty()).then(|| later_instructions(&instructions, &updates))?;

    let is_own = |array: Array| match array {
        Array::Argument(offset) => apart.contains(&(ARGUMENTS_AT as i64 + i64::from(offset))),
        Array::Variable(_) => true,
    };
    let are_apart = |a: Array, b: Array| a != b && is_own(a) && is_own(b);
    let are_alike = |a: Updates, b: Updates| a.kind != Kind::FloatSums && (a.kind, a.bytes) == (b.kind, b.bytes);
    let commute = |a: Updates, b: Updates| a == b || are_alike(a, b) || are_apart(a.array, b.array);
    let is_blind = |(access, address): (Value, Value)| {
        let is_elsewhere = |(array, _)| updates.iter().all(|it| are_apart(array, it.updates.array));
        access.is_atomic() || array_of(address, item).is_some_and(is_elsewhere)
    };
    let orders = |&it: &Value| {
        let is_known = |callee: Function| Primitive::of(callee).is_some() || spmd::by_lane_name(callee).is_some();
        it.is(Opcode::LLVMFence) && it.metadata(spmd::FOR_LLVM_ONLY).is_none()
            || it.is(Opcode::LLVMCall)
                && later.contains(&it)
                && !spmd::is_hint(it)
                && !it.callee().is_some_and(is_known)
    };
    let is_invisible = updates.iter().all(|a| updates.iter().all(|b| commute(a.updates, b.updates)))
        && accesses().filter(|(access, _)| later.contains(access)).all(is_blind)
        && !instructions.iter().any(orders);
    is_invisible.then_some(updates)
}

/// Sends the updates of a normalised item function to tables, as far as they fall within those. `addresses` is the
/// places in the state of the arguments that are addresses.
pub fn gather(item: Function, addresses: &[i64]) -> Vec<Tally> {
    let always = deferrable(item, &[]);
    let needs_apart = always.is_none();
    let (updates, mut tallies) =
        (always.or_else(|| deferrable(item, addresses)).unwrap_or_default(), Vec::<Tally>::new());
    for update in &updates {
        let shortest = match update.updates.kind {
            Kind::FloatSums => JOURNALLED_LENGTH,
            Kind::Integers(_) if update.has_index() => INDEXED_LENGTH,
            Kind::Integers(_) => FIXED_LENGTH,
        };
        match tallies.iter_mut().find(|tally| tally.updates == update.updates) {
            Some(tally) => tally.shortest = tally.shortest.max(shortest),
            None => tallies.push(Tally { updates: update.updates, shortest, needs_apart }),
        }
    }
    tallies.truncate(MOST_TABLES);
    for (number, tally) in tallies.iter().enumerate() {
        updates.iter().filter(|it| it.updates == tally.updates).for_each(|it| redirect(item, it, tally, number));
    }
    tallies
}

pub fn is_indexed(tally: &Tally) -> bool {
    tally.shortest >= INDEXED_LENGTH
}

/// To the table of this number.
fn redirect(item: Function, update: &Update, tally: &Tally, number: usize) {
    let (original, word) = (update.instruction, Type::int(32));
    let b = Builder::before(original);
    let index = update.index(&b);
    // Words are compared twice as fast.
    let is_extended = index.is(Opcode::LLVMSExt) || index.is(Opcode::LLVMZExt);
    let is_word = is_extended && index.operand(0).ty().int_bits() <= Some(32);
    let narrow =
        if is_word { b.cast(index.opcode().unwrap_or(Opcode::LLVMSExt), index.operand(0), word) } else { index };
    let table = offset_of!(State, tables) + number * size_of::<Table>();
    let field = |ty, offset: usize| b.load(ty, b.offset(item.param(0), (table + offset) as i64));
    let elements = field(Type::pointer(LOCAL), offset_of!(Table, elements));
    elements.set_metadata(spmd::LOCAL_OBJECT, &[word.const_int(OBJECT_NUMBER)]);
    let is_below = |length: Value| b.icmp(LLVMIntULT, narrow, length);
    // With the least length spelt out, an index that is always short needs no test.
    let may_be_empty = tally.needs_apart || tally.updates.kind == Kind::FloatSums;
    let shortest = narrow.ty().const_int(if may_be_empty { 0 } else { tally.shortest.into() });
    let is_inside = b.or(is_below(shortest), is_below(field(narrow.ty(), offset_of!(Table, length))));

    let (op, address, operand, ordering) =
        (original.atomic_op(), original.operand(0), original.operand(1), original.ordering());
    let (before, after) = (original.block(), Block::split_before(original));
    before.terminator().into_iter().for_each(Value::erase);
    b.move_to(before);
    let [inside, outside] = [(); 2].map(|()| b.new_block());
    b.branch(is_inside, inside, outside);
    b.move_to(inside);
    if tally.updates.kind == Kind::FloatSums {
        let term = if op == LLVMAtomicRMWBinOpFSub { b.fneg(operand) } else { operand };
        let entry = b.index(original.ty(), elements, b.resize(narrow, word, false));
        b.atomic(LLVMAtomicRMWBinOpFAdd, entry, term, ordering).set_metadata(spmd::JOURNALLED, &[]);
    } else {
        b.atomic(op, b.index(original.ty(), elements, index), operand, ordering);
    }
    b.jump(after);
    b.move_to(outside);
    b.atomic(op, address, operand, ordering);
    // The others mostly change nothing, and then only read. That is as fast as a long table.
    if matches!(tally.updates.kind, Kind::Integers(Op::Add | Op::Xor)) {
        let misses = |offset: usize| b.offset(elements, offset as i64 - MISSES_BEFORE as i64);
        let missed = b.intrinsic("llvm.umin", &[narrow.ty()], &[narrow, narrow.ty().const_int(LONGEST.into())]);
        b.atomic(LLVMAtomicRMWBinOpAdd, misses(offset_of!(Misses, count)), word.const_int(1), ordering);
        b.atomic(
            LLVMAtomicRMWBinOpUMax,
            misses(offset_of!(Misses, highest_index)),
            b.resize(missed, word, false),
            ordering,
        );
    }
    b.jump(after);
    original.erase();
}
