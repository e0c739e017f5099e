//! Private arrays, moved into the scratch memory.
//!
//! An array whose address goes nowhere but into loads and stores is interleaved: element `k` of neighbouring items lies
//! side by side, so the usual access, with the same index in every item, is one vector. Any other is kept whole, as all are
//! where items run one by one.

mod pointers;

use llvm::{Opcode, Type};
use rustc_hash::FxHashMap;

use crate::ir::{Access, Cursor, Func, Id, Op, Space, Table};
use crate::tuning::PRIVATE_MARGIN_BYTES;

struct Array {
    /// Bytes for each item that lie before it.
    start: u64,
    bytes: u64,
    /// The widest access, if it can be interleaved in pieces of that size.
    piece: Option<u64>,
}

/// Returns the bytes that each item needs, and their greatest alignment.
pub fn place_private_arrays(func: &mut Func, interleaves: bool) -> (u64, u64) {
    let is_array = |op: &Op| matches!(op, Op::Alloca { .. });
    if !func.any(is_array) {
        return (0, 1);
    }
    if interleaves {
        pointers::replace_by_offsets(func);
        func.sweep();
    }
    let allocas: Vec<Id> = func.placed().filter(|&id| is_array(&func[id].op)).collect();
    let root = roots(func);
    let mut pieces: FxHashMap<Id, Option<u64>> = allocas.iter().map(|&id| (id, Some(1))).collect();
    for id in func.placed() {
        for (position, array) in func[id].args.iter().enumerate().filter_map(|(i, &arg)| Some((i, root[arg]?))) {
            let piece = pieces.get_mut(&array).expect("a root is an alloca");
            *piece = piece.zip(access_bytes(func, id).filter(|_| position == 0)).map(|(a, b)| a.max(b));
        }
    }
    let (mut total, mut greatest_align) = (0, 1);
    let mut arrays = FxHashMap::default();
    for &id in &allocas {
        let Op::Alloca { bytes, align } = func[id].op else { continue };
        let align = u64::from(align).max(pieces[&id].unwrap_or(1));
        let (start, bytes) = (u64::next_multiple_of(total, align), bytes.next_multiple_of(align));
        arrays.insert(id, Array { start, bytes, piece: pieces[&id] });
        (total, greatest_align) = (start + bytes, greatest_align.max(align));
    }
    func.rewrite(|out, id| match out.func[id].op {
        Op::Alloca { .. } => {
            let array = &arrays[&id];
            Some(address(out, array, None, array.bytes))
        }
        Op::Load(access) | Op::Store(access) => {
            let pointer = out.func[id].args[0];
            let array = &arrays[&root[pointer]?];
            let (piece, bytes) = (array.piece?, access_bytes(out.func, id)?);
            let is_by_element = interleaves && bytes == piece;
            let private_length = (array.bytes / piece).try_into().ok().filter(|_| is_by_element).unwrap_or(0);
            let access = Access { private_length, ..Access::plain(Space::Owned, access.align) };
            let pointer = if interleaves { interleaved(out, array, pointer, bytes, piece) } else { pointer };
            let inst = &mut out.func[id];
            inst.args[0] = pointer;
            inst.op = if inst.ty.is_void() { Op::Store(access) } else { Op::Load(access) };
            None
        }
        _ => None,
    });
    func.sweep();
    ((total + PRIVATE_MARGIN_BYTES).next_multiple_of(greatest_align.max(4)), greatest_align)
}

/// Where an access of so many bytes goes, once its array is interleaved in such pieces.
fn interleaved(out: &mut Cursor, array: &Array, pointer: Id, bytes: u64, piece: u64) -> Id {
    let offset = offset_in_array(out, pointer);
    if bytes == piece {
        return address(out, array, Some(offset), piece);
    }
    let within = out.binary_const(Opcode::LLVMAnd, offset, piece as i64 - 1);
    let rounded = out.binary(Opcode::LLVMSub, offset, within);
    let start = address(out, array, Some(rounded), piece);
    out.index(start, within, 1)
}

/// For each address, the array that it plainly points into.
fn roots(func: &Func) -> Table<Option<Id>> {
    let mut root = Table::of_values(func, None);
    for id in func.placed() {
        root[id] = Some(func.root(id)).filter(|&array| matches!(func[array].op, Op::Alloca { .. }));
    }
    root
}

/// The bytes that a use of an address touches, if it leaves the array free to be interleaved.
fn access_bytes(func: &Func, id: Id) -> Option<u64> {
    let (access, ty) = match func[id].op {
        Op::Index { .. } => return Some(1),
        _ => func.accessed(id)?,
    };
    let bytes = ty.scalar_bits()?.div_ceil(8);
    (bytes.is_power_of_two() && access.align >= bytes).then_some(bytes.into())
}

fn offset_in_array(out: &mut Cursor, pointer: Id) -> Id {
    let word = Type::int(32);
    let Op::Index { scale, .. } = out.func[pointer].op else { return out.func.int(word, 0) };
    let [inner, index] = [0, 1].map(|position| out.func[pointer].args[position]);
    let before = offset_in_array(out, inner);
    let index = match out.func.as_int(index) {
        Some(index) => out.func.int(word, index),
        None => out.resize(index, word, true),
    };
    let bytes = out.binary_const(Opcode::LLVMMul, index, scale);
    out.binary(Opcode::LLVMAdd, before, bytes)
}

/// `scratch + (array.start + offset) * items + item * item_bytes`
fn address(out: &mut Cursor, array: &Array, offset: Option<Id>, item_bytes: u64) -> Id {
    let word = Type::int(32);
    let scratch = out.push(Op::Scratch, Type::pointer(0), &[]);
    let (items, item) = (out.push(Op::PrivateStride, word, &[]), out.push(Op::PrivateIndex, word, &[]));
    let start = out.index(scratch, items, array.start as i64);
    let own = out.index(start, item, item_bytes as i64);
    let Some(offset) = offset else { return own };
    let spread = out.binary(Opcode::LLVMMul, offset, items);
    out.index(own, spread, 1)
}
