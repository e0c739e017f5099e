//! Passes values through registers instead of the group's own memory, in a work-group function that has been unrolled.
//!
//! Within a block, a load takes what earlier accesses left at its address, from one vector or from two neighbours, and a
//! store that nothing reads is dropped. LLVM's passes for this do not know that the scratch memory, local memory and global
//! memory are apart, nor that the first two die with the group, and take the square of a block's length.

use std::collections::BTreeMap;
use std::ops::Range;

use llvm::Opcode::{LLVMCall, LLVMGetElementPtr, LLVMLoad, LLVMStore};
use llvm::{Builder, Function, Place, Type, Value};
use rustc_hash::FxHashMap;

use crate::ir::{Access, Space};

/// Metadata for accesses. One thread runs the whole group, so even a volatile access to owned memory may be forwarded.
const OWNED: &str = "lanewise.owned";
const GLOBAL: &str = "lanewise.global";
const GROUP_END: &str = "lanewise.group_end";

/// The widest access that is followed.
const MOST_BYTES: i64 = 256;

/// Says which memory a load or a store touches. One with no mark may touch any.
pub fn mark(instruction: Value, access: Access) -> Value {
    match access.space {
        _ if !instruction.is(LLVMLoad) && !instruction.is(LLVMStore) => {}
        Space::Owned | Space::Context => instruction.set_metadata(OWNED, &[]),
        Space::Global | Space::Invariant if !access.polled => instruction.set_metadata(GLOBAL, &[]),
        _ => {}
    }
    instruction
}

pub fn mark_group_end(b: &Builder) {
    b.intrinsic("llvm.sideeffect", &[], &[]).set_metadata(GROUP_END, &[]);
}

/// What some bytes hold.
#[derive(Clone, Copy)]
struct Piece {
    value: Value,
    bytes: i64,
    /// The store that put it there, until something may have read that.
    unread: Option<Value>,
}

/// What is known of the scratch memory, or of local memory: pieces that do not overlap, by their offsets from each base.
/// Different bases may overlap, so only the one that was last stored through has unread pieces.
#[derive(Default)]
struct Memory(FxHashMap<Value, BTreeMap<i64, Piece>>);

fn bytes_of(ty: Type) -> Option<i64> {
    let bits = ty.scalar().scalar_bits().filter(|bits| bits.is_multiple_of(8) && !ty.scalar().is_pointer())?;
    Some(i64::from(ty.lanes().unwrap_or(1) * bits / 8)).filter(|&bytes| bytes <= MOST_BYTES)
}

fn overlapping(pieces: &BTreeMap<i64, Piece>, at: i64, bytes: i64) -> Vec<(i64, Piece)> {
    let near = pieces.range(at - MOST_BYTES..at + bytes).map(|(&start, &piece)| (start, piece));
    near.filter(|(start, piece)| start + piece.bytes > at).collect()
}

/// If one piece, or two alike, cover an access of type `ty`: the lanes that it takes in them, as vectors of its elements.
fn lanes_within(ty: Type, at: i64, bytes: i64, pieces: &[(i64, Piece)]) -> Option<(Type, Range<u32>)> {
    let (&(start, first), &(last_start, last), element) = (pieces.first()?, pieces.last()?, bytes_of(ty.scalar())?);
    let is_pair = pieces.len() == 2 && last.bytes == first.bytes && last_start == start + first.bytes;
    let is_covered = (pieces.len() == 1 || is_pair) && start <= at && at + bytes <= last_start + last.bytes;
    let count = |bytes: i64| (bytes / element) as u32;
    (is_covered && (at - start) % element == 0 && first.bytes % element == 0)
        .then(|| (ty.scalar().vector(count(first.bytes)), count(at - start)..count(at - start + bytes)))
}

/// The value of a load at this offset, if the pieces that it overlaps give it cheaply.
fn compose(load: Value, at: i64, bytes: i64, pieces: &[(i64, Piece)]) -> Option<Value> {
    let (b, ty, &(start, first)) = (Builder::before(load), load.ty(), pieces.first()?);
    if (start, first.bytes) == (at, bytes) {
        return Some(b.reinterpret(first.value, ty));
    }
    // A scalar is mostly broadcast, which is free only from memory.
    let (vector, lanes) = lanes_within(ty, at, bytes, pieces).filter(|_| ty.lanes().is_some() || at == start)?;
    let [low, high] = [first, pieces.last()?.1].map(|piece| b.reinterpret(piece.value, vector));
    Some(b.reinterpret(b.shuffle(low, high, lanes.map(Some)), ty))
}

/// Replaces the store of a vector into parts of pieces by stores of those whole, since a load that spans two stores waits
/// for both to reach the cache. Returns each with its offset and size.
fn spread(store: Value, at: i64, bytes: i64, pieces: &[(i64, Piece)]) -> Option<Vec<(Value, i64, i64)>> {
    let (b, value) = (Builder::before(store), store.operand(0));
    let is_part =
        value.ty().lanes() > Some(1) && pieces.first().is_some_and(|&(start, it)| (start, it.bytes) != (at, bytes));
    let (vector, lanes) = lanes_within(value.ty(), at, bytes, pieces).filter(|_| is_part)?;
    let length = vector.lanes()?;
    let update = |(&(start, piece), first): (&(i64, Piece), u32)| {
        let source = |lane: u32| lanes.contains(&(first + lane)).then(|| first + lane - lanes.start);
        let moved = b.shuffle(value, value.ty().poison(), (0..length).map(source));
        let picks = (0..length).map(|lane| Some(if source(lane).is_some() { length + lane } else { lane }));
        let whole = b.shuffle(b.reinterpret(piece.value, vector), moved, picks);
        (b.store_aligned(whole, b.offset(store.operand(1), start - at), 1), start, piece.bytes)
    };
    let updates = pieces.iter().zip([0, length]).map(update).collect();
    store.erase();
    Some(updates)
}

impl Memory {
    /// Keeps the stores through all bases but one.
    fn read_all(&mut self, except: Option<Value>) {
        let others = self.0.iter_mut().filter(|&(&base, _)| Some(base) != except);
        others.flat_map(|(_, pieces)| pieces.values_mut()).for_each(|piece| piece.unread = None);
    }

    fn load(&mut self, load: Value, base: Value, at: i64, bytes: i64) {
        let found = overlapping(self.0.entry(base).or_default(), at, bytes);
        if let Some(value) = compose(load, at, bytes, &found) {
            return load.replace(value);
        }
        self.read_all(Some(base));
        let pieces = self.0.entry(base).or_default();
        pieces.extend(found.iter().map(|&(start, piece)| (start, Piece { unread: None, ..piece })));
        if found.is_empty() {
            pieces.insert(at, Piece { value: load, bytes, unread: None });
        }
    }

    fn store(&mut self, store: Value, base: Value, at: i64, bytes: i64) {
        let (pieces, value) = (self.0.entry(base).or_default(), store.operand(0));
        if pieces.get(&at).is_some_and(|piece| piece.value == value) {
            return store.erase();
        }
        let found = overlapping(pieces, at, bytes);
        if let Some(updates) = spread(store, at, bytes, &found) {
            return updates.into_iter().for_each(|(whole, start, bytes)| self.store(whole, base, start, bytes));
        }
        for (start, piece) in found {
            pieces.remove(&start);
            piece
                .unread
                .filter(|_| at <= start && start + piece.bytes <= at + bytes)
                .into_iter()
                .for_each(Value::erase);
        }
        pieces.insert(at, Piece { value, bytes, unread: Some(store) });
        self.0.retain(|&other, _| other == base);
    }

    fn discard(&mut self) {
        let pieces = self.0.drain().flat_map(|(_, pieces)| pieces.into_values());
        pieces.filter_map(|piece| piece.unread).for_each(Value::erase);
    }
}

/// An address as a base and a constant offset.
fn split(mut address: Value) -> (Value, i64) {
    let mut offset = 0i64;
    while address.is(LLVMGetElementPtr)
        && let (constant, indices) = address.address_terms()
        && indices.is_empty()
        && constant.unsigned_abs() <= u32::MAX.into()
    {
        (address, offset) = (address.operand(0), offset + constant);
    }
    (address, offset)
}

/// For an owned address, 0 if it is in the scratch memory and 1 if in local memory, whose place the launch gives.
fn memory_of(mut address: Value, scratch: Value) -> Option<usize> {
    while address.is(LLVMGetElementPtr) {
        address = address.operand(0);
    }
    let is_given = address.is(LLVMLoad) && address.metadata("invariant.load").is_some();
    (address == scratch || is_given).then_some(is_given.into())
}

fn may_write(instruction: Value) -> bool {
    let is_harmless = |callee: Function| {
        callee.attribute_number(Place::Function, "memory") == Some(0)
            || callee.intrinsic_name().is_some_and(|name| name == "llvm.prefetch")
    };
    match instruction.opcode() {
        Some(LLVMCall) => !instruction.callee().is_some_and(is_harmless),
        Some(LLVMLoad) if instruction.is_volatile() => true,
        _ => instruction.is(LLVMStore) || instruction.is_atomic(),
    }
}

pub fn forward(function: Function, scratch: Value) {
    for block in function.blocks() {
        let mut memories: [Memory; 2] = Default::default();
        for instruction in block.instructions() {
            let (loads, has) = (instruction.is(LLVMLoad), |kind| instruction.metadata(kind).is_some());
            let owned = || {
                let (address, value) = if loads {
                    (instruction.operand(0), instruction)
                } else {
                    (instruction.operand(1), instruction.operand(0))
                };
                Some((memory_of(address, scratch)?, split(address), bytes_of(value.ty())?))
            };
            if has(GROUP_END) {
                memories.iter_mut().for_each(Memory::discard);
                instruction.erase();
            } else if has(GLOBAL) || has("invariant.load") {
                continue;
            } else if has(OWNED) && loads && !instruction.is_used() {
                instruction.erase();
            } else if let Some((memory, (base, at), bytes)) = has(OWNED).then(owned).flatten() {
                let follow = if loads { Memory::load } else { Memory::store };
                follow(&mut memories[memory], instruction, base, at, bytes);
            } else if may_write(instruction) {
                memories = Default::default();
            } else if loads {
                memories.iter_mut().for_each(|memory| memory.read_all(None));
            }
        }
    }
}
