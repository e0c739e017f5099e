//! Spells an item's ids in the coordinates of its tile.

use llvm::{IntPredicate, Opcode, Type};

use crate::ir::{Cursor, ENTRY, Flags, Func, Id, Op};
use crate::tile::Tile;

/// `private_items` is how many items' private arrays are kept at once, or `None` if only the tile's.
pub fn lay_out(func: &mut Func, tile: &Tile, size: Option<[u32; 3]>, private_items: Option<u64>) {
    let word = Type::int(32);
    let stride = func.float(Op::PrivateStride, word, &[]);
    let items = func.int(word, private_items.unwrap_or(tile.items() as u64) as i64);
    func.substitute(&[(stride, items)].into_iter().collect());
    let mut extents = [0, 1, 2].map(|axis| match size {
        Some(size) => func.int(word, size[axis].into()),
        None => func.float(Op::GroupSize(axis), word, &[]),
    });
    if tile.row_multiple > 1 {
        // Spelt so that shapes know its low bits.
        extents[0] = func.at(ENTRY).binary_const(Opcode::LLVMAnd, extents[0], -(tile.row_multiple as i64));
    }
    func.rewrite(|out, id| match out.func[id].op {
        Op::LocalId(axis) => Some(local_id(out, tile, axis, extents)),
        Op::PrivateIndex if private_items.is_none() => Some(out.push(Op::TileIndex, word, &[])),
        Op::LinearId | Op::PrivateIndex if tile.flat => Some(out.push(Op::Axis(0), word, &[])),
        Op::LinearId | Op::PrivateIndex => Some(out.linear_id(extents, |out, axis| local_id(out, tile, axis, extents))),
        _ => None,
    });
}

fn local_id(out: &mut Cursor, tile: &Tile, axis: usize, extents: [Id; 3]) -> Id {
    let word = Type::int(32);
    let is_one = |out: &Cursor, extent: &Id| out.func.as_int(*extent) == Some(1);
    if is_one(out, &extents[axis]) {
        return out.func.int(word, 0);
    }
    if !tile.flat {
        return out.push(Op::Axis(axis), word, &[]);
    }
    let linear = out.push(Op::Axis(0), word, &[]);
    if tile.row_multiple > 1 {
        // Rows are a power of two long, and so is their number unless the group has one plane.
        let shift = |out: &mut Cursor, extent: Id| {
            let never_zero = out.func.int(Type::int(1), 1);
            out.push(Op::Intrinsic("cttz".into(), Flags::default()), word, &[extent, never_zero])
        };
        let [x_bits, y_bits] = [extents[0], extents[1]].map(|extent| shift(out, extent));
        // No vector straddles two rows, so each has one row number.
        let bits = tile.row_multiple.ilog2().into();
        let vector = out.binary_const(Opcode::LLVMLShr, linear, bits);
        let rest = out.binary_const(Opcode::LLVMSub, x_bits, bits);
        let row = out.binary(Opcode::LLVMLShr, vector, rest);
        let (is_flat, all_bits) = (out.compare_const(IntPredicate::LLVMIntEQ, extents[2], 1), out.func.int(word, 31));
        let y_bits = out.push(Op::Select, word, &[is_flat, all_bits, y_bits]);
        let plane = out.binary(Opcode::LLVMLShr, row, y_bits);
        return match axis {
            0 => {
                let start = out.binary(Opcode::LLVMMul, row, extents[0]);
                out.push(Op::Binary(Opcode::LLVMSub, Flags::EXACT), word, &[linear, start])
            }
            1 => {
                let start = out.binary(Opcode::LLVMShl, plane, y_bits);
                out.binary(Opcode::LLVMSub, row, start)
            }
            _ => plane,
        };
    }
    let above = extents[..axis].iter().fold(linear, |id, &extent| out.binary(Opcode::LLVMUDiv, id, extent));
    let is_last = extents[axis + 1..].iter().all(|extent| is_one(out, extent));
    if is_last { above } else { out.binary(Opcode::LLVMURem, above, extents[axis]) }
}
