//! Atomic updates of global memory that are gathered in a table of the thread's own, and applied when its groups are done.
//!
//! A histogram or a sum then takes one locked instruction for each bin that a run of groups has touched, and cores no longer
//! fight over its lines. That is invisible where the updates are of integers and commute, nothing uses their results, and
//! the kernel neither orders memory nor reads or writes those places afterwards.

use std::mem::offset_of;

use llvm::AtomicOp::{self, *};
use llvm::IntPredicate::{LLVMIntNE, LLVMIntULT};
use llvm::{Block, Builder, Function, Opcode, Ordering, Type, Value};
use rustc_hash::FxHashSet;
use spmd::{Primitive, Provenance};

use super::state::{State, decompose, launch, place_loaded};
use crate::signature::LOCAL;

/// The elements from an argument's address on that a table stands for. Longer arrays are seldom contended.
const LENGTH: i64 = 4096;
/// The elements that are cleared, or tested, at once.
const BATCH: i64 = 16;
/// Each table costs a tenth of a microsecond or more in each call.
const MOST_TABLES: usize = 4;
/// Local variables are numbered from 0, so few kernels have one of this number.
const OBJECT_NUMBER: i64 = 31;

/// The updates of one argument's array.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    /// Where the argument lies in the state.
    argument: i64,
    op: AtomicOp,
    ty: Type,
}

/// A kernel's tables, which follow each other.
#[derive(Default)]
pub struct Tallies(Vec<Table>);

#[derive(Clone, Copy)]
struct Table {
    kind: Kind,
    length: i64,
}

struct Update {
    instruction: Value,
    kind: Kind,
    /// Its element is this, plus these indices times their factors.
    constant: i64,
    terms: Vec<(Value, i64)>,
}

impl Kind {
    fn bytes(self) -> i64 {
        i64::from(self.ty.int_bits().unwrap_or(64) / 8)
    }

    /// The operand that changes nothing.
    fn neutral(self) -> Option<i64> {
        let least = -1 << (8 * self.bytes() - 1);
        match self.op {
            LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpOr | LLVMAtomicRMWBinOpXor | LLVMAtomicRMWBinOpUMax => Some(0),
            LLVMAtomicRMWBinOpAnd | LLVMAtomicRMWBinOpUMin => Some(-1),
            LLVMAtomicRMWBinOpMax => Some(least),
            LLVMAtomicRMWBinOpMin => Some(!least),
            _ => None,
        }
    }
}

/// Where in the state an address's argument lies, if it plainly comes from one.
fn argument_of(address: Value, item: Function) -> Option<i64> {
    place_loaded(decompose(address).0, item)
}

fn update(instruction: Value, item: Function) -> Option<Update> {
    let is_relaxed =
        instruction.is(Opcode::LLVMAtomicRMW) && instruction.ordering() == Ordering::LLVMAtomicOrderingMonotonic;
    let ty = Some(instruction.ty()).filter(|ty| is_relaxed && matches!(ty.int_bits(), Some(32 | 64)))?;
    let op =
        if instruction.atomic_op() == LLVMAtomicRMWBinOpSub { LLVMAtomicRMWBinOpAdd } else { instruction.atomic_op() };
    let kind = Kind { argument: argument_of(instruction.operand(0), item)?, op, ty };
    let (_, constant, terms) = decompose(instruction.operand(0));
    let are_whole = terms.iter().map(|&(_, scale)| scale).chain([constant]).all(|it| it % kind.bytes() == 0);
    (are_whole && kind.neutral().is_some() && !instruction.is_used()).then(|| Update {
        instruction,
        kind,
        constant: constant / kind.bytes(),
        terms: terms.into_iter().map(|(index, scale)| (index, scale / kind.bytes())).collect(),
    })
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
    let updates: Vec<Update> = accesses()
        .filter(|(it, _)| it.is_atomic() || it.is_volatile())
        .map(|(it, _)| update(it, item))
        .collect::<Option<_>>()?;
    let later = (!updates.is_empty()).then(|| later_instructions(&instructions, &updates))?;

    let are_apart = |a: Option<i64>, b: i64| a.is_some_and(|a| a != b && apart.contains(&a) && apart.contains(&b));
    let commute = |a: Kind, b: Kind| (a.op, a.ty) == (b.op, b.ty) || are_apart(Some(a.argument), b.argument);
    let is_blind = |(access, address): (Value, Value)| {
        access.is_atomic() || updates.iter().all(|it| are_apart(argument_of(address, item), it.kind.argument))
    };
    let orders = |&it: &Value| {
        let is_known = |callee: Function| Primitive::of(callee).is_some() || spmd::by_lane_name(callee).is_some();
        it.is(Opcode::LLVMFence) && it.metadata(spmd::FOR_LLVM_ONLY).is_none()
            || it.is(Opcode::LLVMCall)
                && later.contains(&it)
                && !spmd::is_hint(it)
                && !it.callee().is_some_and(is_known)
    };
    let is_invisible = updates.iter().all(|a| updates.iter().all(|b| commute(a.kind, b.kind)))
        && accesses().filter(|(access, _)| later.contains(access)).all(is_blind)
        && !instructions.iter().any(orders);
    is_invisible.then_some(updates)
}

/// Runs `body` for 0, `step`… below `end`.
fn repeat(b: &Builder, end: i64, step: i64, body: impl FnOnce(Value)) {
    let (long, before, [top, done]) = (Type::int(64), b.block(), [(); 2].map(|()| b.new_block()));
    b.jump(top);
    b.move_to(top);
    let index = b.phi(long, &[(long.zero(), before)]);
    body(index);
    let next = b.add(index, long.const_int(step));
    index.add_incoming(next, b.block());
    b.branch(b.icmp(LLVMIntULT, next, long.const_int(end)), top, done);
    b.move_to(done);
}

/// Runs `body` if any of these lanes, or this scalar, differs from `neutral`.
fn unless_neutral(b: &Builder, value: Value, neutral: i64, body: impl FnOnce()) {
    let differs = b.icmp(LLVMIntNE, value, value.ty().const_int(neutral));
    let (bits, [some, done]) = (Type::int(value.ty().lanes().unwrap_or(1)), [(); 2].map(|()| b.new_block()));
    b.branch(b.icmp(LLVMIntNE, b.reinterpret(differs, bits), bits.zero()), some, done);
    b.move_to(some);
    body();
    b.jump(done);
    b.move_to(done);
}

impl Tallies {
    /// Sends the updates of a normalised item function to tables, as far as they fall within those. `addresses` is the
    /// places in the state of the arguments that are addresses.
    pub fn gather(item: Function, addresses: &[i64]) -> Self {
        let always = deferrable(item, &[]);
        let needs_apart = always.is_none();
        let (updates, mut tables) =
            (always.or_else(|| deferrable(item, addresses)).unwrap_or_default(), Vec::<Table>::new());
        for Update { kind, terms, .. } in &updates {
            let length = if terms.is_empty() { BATCH } else { LENGTH };
            match tables.iter_mut().find(|table| table.kind == *kind) {
                Some(table) => table.length = table.length.max(length),
                None => tables.push(Table { kind: *kind, length }),
            }
        }
        tables.truncate(MOST_TABLES);
        let tallies = Self(tables);
        for (table, start) in tallies.placed() {
            updates
                .iter()
                .filter(|update| update.kind == table.kind)
                .for_each(|it| redirect(item, it, table, start, needs_apart));
        }
        tallies
    }

    /// Each table, and how many bytes lie before it.
    fn placed(&self) -> impl Iterator<Item = (Table, i64)> {
        let place = |end: &mut i64, &table: &Table| {
            Some((table, std::mem::replace(end, *end + table.length * table.kind.bytes())))
        };
        self.0.iter().scan(0, place)
    }

    /// Whether any update has an index.
    pub fn has_arrays(&self) -> bool {
        self.0.iter().any(|table| table.length == LENGTH)
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|table| (table.length * table.kind.bytes()) as u64).sum()
    }

    /// Clears the tables at `memory`, runs `groups`, and applies what they have gathered.
    pub fn around(&self, b: &Builder, state: Value, memory: Value, groups: impl FnOnce()) {
        let element = |kind: Kind, start: i64, index: Value| b.index(kind.ty, b.offset(memory, start), index);
        for (Table { kind, length }, start) in self.placed() {
            let batch = kind.ty.vector(BATCH as u32).const_int(kind.neutral().unwrap_or(0));
            repeat(b, length, BATCH, |index| _ = b.store_aligned(batch, element(kind, start, index), 1));
        }
        groups();
        for (Table { kind, length }, start) in self.placed() {
            let (array, neutral) =
                (b.load(Type::pointer(0), b.offset(state, kind.argument)), kind.neutral().unwrap_or(0));
            let apply = |index: Value| {
                let (total, place) = (b.load(kind.ty, element(kind, start, index)), b.index(kind.ty, array, index));
                unless_neutral(b, total, neutral, || {
                    _ = b.atomic(kind.op, place, total, Ordering::LLVMAtomicOrderingMonotonic)
                });
            };
            repeat(b, length, BATCH, |first| {
                let batch = b.load_aligned(kind.ty.vector(BATCH as u32), element(kind, start, first), 1);
                unless_neutral(b, batch, neutral, || repeat(b, BATCH, 1, |index| apply(b.add(first, index))));
            });
        }
    }
}

/// If it `needs_apart`, the table is empty in launches whose arguments may lead to the same memory.
fn redirect(item: Function, update: &Update, table: Table, start: i64, needs_apart: bool) {
    let (original, long) = (update.instruction, Type::int(64));
    let b = Builder::before(original);
    let scaled = |&(index, factor): &(Value, i64)| {
        let index = b.resize(index, long, true);
        if factor == 1 { index } else { b.mul(index, long.const_int(factor)) }
    };
    let constant = (update.constant != 0).then(|| long.const_int(update.constant));
    let index = update.terms.iter().map(scaled).chain(constant).reduce(|x, y| b.add(x, y)).unwrap_or(long.zero());
    // Words are compared twice as fast.
    let is_extended = index.is(Opcode::LLVMSExt) || index.is(Opcode::LLVMZExt);
    let is_word = is_extended && index.operand(0).ty().int_bits() <= Some(32);
    let narrow = if is_word {
        b.cast(index.opcode().unwrap_or(Opcode::LLVMSExt), index.operand(0), Type::int(32))
    } else {
        index
    };
    let are_apart = || b.load(narrow.ty(), b.offset(item.param(0), launch!(are_apart) as i64));
    let length = narrow.ty().const_int(table.length);
    let is_inside = b.icmp(LLVMIntULT, narrow, if needs_apart { b.mul(are_apart(), length) } else { length });

    let (op, address, operand, ordering) =
        (original.atomic_op(), original.operand(0), original.operand(1), original.ordering());
    let (before, after) = (original.block(), Block::split_before(original));
    before.terminator().into_iter().for_each(Value::erase);
    b.move_to(before);
    let [inside, outside] = [(); 2].map(|()| b.new_block());
    b.branch(is_inside, inside, outside);
    b.move_to(inside);
    let memory = b.load(Type::pointer(LOCAL), b.offset(item.param(0), offset_of!(State, tallies) as i64));
    memory.set_metadata(spmd::LOCAL_OBJECT, &[Type::int(32).const_int(OBJECT_NUMBER)]);
    b.atomic(op, b.index(table.kind.ty, b.offset(memory, start), index), operand, ordering);
    b.jump(after);
    b.move_to(outside);
    b.atomic(op, address, operand, ordering);
    b.jump(after);
    original.erase();
}
