//! Sums of products of bytes, nibbles or shorts become dot products of pairs, which processors have an instruction for.
//!
//! Two terms of a sum make a pair if their factors lie at the same place in the low and the high halves of the same words.
//! Integer sums wrap, so their order does not matter.

use llvm::Opcode::*;
use llvm::Type;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::strides::along;
use crate::ir::tree::Tree;
use crate::ir::{Access, BitField, Flags, Func, Id, Op, Table};
use crate::limits::WARP;

const HALF: u32 = 16;

pub fn pair_products(func: &mut Func) {
    let is_product =
        |func: &Func, id: Id| matches!(func[id].op, Op::Binary(LLVMMul, _)) && func[id].ty == Type::int(32);
    let products: Vec<Id> = func.placed().filter(|&id| is_product(func, id)).collect();
    if products.len() < 2 {
        return;
    }
    load_words(func, &products);
    let sums = sums_of(func);
    let (mut unpaired, mut replaced) = (FxHashMap::default(), FxHashMap::default());
    for id in func.placed().filter(|&id| is_product(func, id) && sums[id] != id).collect::<Vec<_>>() {
        let mut factors = [0, 1].map(|position| field_of(func, func[id].args[position]));
        factors.sort_by_key(|&(word, _)| word);
        let is_high = factors[0].1.shift >= HALF;
        let fits = |field: BitField| field.shift % HALF + field.bits <= HALF && (field.signed || field.bits < HALF);
        if !factors
            .iter()
            .all(|&(word, field)| func[word].ty == Type::int(32) && fits(field) && (field.shift >= HALF) == is_high)
        {
            continue;
        }
        let factors = factors.map(|(word, field)| (word, BitField { shift: field.shift % HALF, ..field }));
        let Some(earlier) = unpaired.remove(&(sums[id], factors, !is_high)) else {
            unpaired.insert((sums[id], factors, is_high), id);
            continue;
        };
        func[id].op = Op::Dot(factors.map(|(_, field)| field));
        func[id].args = factors.iter().map(|&(word, _)| word).collect();
        replaced.insert(earlier, func.int(Type::int(32), 0));
    }
    allow_wrapping(func, &sums, &replaced.keys().map(|&id| sums[id]).collect());
    func.substitute(&replaced);
    func.sweep();
}

/// Says of these sums that their terms have moved, so that a partial sum may overflow.
pub fn allow_wrapping(func: &mut Func, sums: &Table<Id>, changed: &FxHashSet<Id>) {
    for id in func.placed().filter(|&id| changed.contains(&sums[id])).collect::<Vec<_>>() {
        if let Op::Binary(LLVMAdd, flags) = &mut func[id].op {
            *flags = Flags::default();
        }
    }
}

/// For each value, the last of the additions that alone use it, one after another; or itself.
pub fn sums_of(func: &Func) -> Table<Id> {
    let uses = func.use_counts();
    let mut sums = Table::of_values(func, Id(0));
    func.ids().for_each(|id| sums[id] = id);
    for &sum in func.blocks.iter().flat_map(|block| block.insts.iter().rev()) {
        let is_term = |&&arg: &&Id| uses[arg] == 1 && func[arg].block == func[sum].block && func[arg].op != Op::Phi;
        if matches!(func[sum].op, Op::Binary(LLVMAdd, _)) {
            func[sum].args.iter().filter(is_term).for_each(|&term| sums[term] = sums[sum]);
        }
    }
    sums
}

/// What a value is cut from, and where. If the field is as wide as the value, it may count as signed or not.
fn field_of(func: &Func, id: Id) -> (Id, BitField) {
    let (args, width) = (&func[id].args, |id: Id| func[id].ty.int_bits().unwrap_or(0));
    let constant = |id: Id| u32::try_from(func.as_int(*func[id].args.get(1)?)?).ok().filter(|_| width(id) <= 32);
    // With no count of `bits`, all that is left of the operand, which is then extended.
    let part = |of: Id, skipped: u32, bits: Option<u32>, signed: bool| {
        let (word, outer) = field_of(func, of);
        let is_extended = bits.is_none() && outer.bits < width(of);
        let (signed, is_exact) = if is_extended { (outer.signed, signed || !outer.signed) } else { (signed, true) };
        let bits = bits.or(outer.bits.checked_sub(skipped))?;
        let field = BitField { shift: outer.shift + skipped, bits, signed };
        (is_exact && bits > 0 && skipped + bits <= outer.bits).then_some((word, field))
    };
    let found = match (&func[id].op, constant(id)) {
        (Op::Binary(LLVMAnd, _), Some(mask)) if mask.wrapping_add(1).is_power_of_two() => {
            part(args[0], 0, Some(mask.count_ones()), false)
        }
        (Op::Binary(LLVMLShr, _), Some(by)) if by < width(id) => part(args[0], by, None, false),
        (Op::Binary(LLVMAShr, _), Some(by)) if by < width(id) => match (&func[args[0]].op, constant(args[0])) {
            (Op::Binary(LLVMShl, _), Some(left)) if left <= by => {
                part(func[args[0]].args[0], by - left, Some(width(id) - by), true)
            }
            _ => part(args[0], by, None, true),
        },
        (&Op::Cast(cast @ (LLVMSExt | LLVMZExt)), _) => part(args[0], 0, None, cast == LLVMSExt),
        (Op::Cast(LLVMTrunc), _) if width(args[0]) <= 32 => {
            let (word, field) = field_of(func, args[0]);
            Some((word, BitField { bits: field.bits.min(width(id)), ..field }))
        }
        _ => None,
    };
    found.unwrap_or((id, BitField { shift: 0, bits: width(id), signed: true }))
}

/// Reads the factors that fill a word of memory as that word, unless neighbouring items' words would overlap.
fn load_words(func: &mut Func, products: &[Id]) {
    let narrow = products.iter().flat_map(|&id| &func[id].args).map(|&factor| field_of(func, factor).0);
    let is_plain_load = |&id: &Id| matches!(func[id].op, Op::Load(access) if !access.polled && !access.in_step);
    let factors: FxHashSet<Id> = narrow.filter(is_plain_load).filter(|&id| func[id].ty.int_bits() < Some(32)).collect();
    if factors.is_empty() {
        return;
    }
    let strides = along(func, &Tree::of(func), 0, [WARP as u32, 1, 1]);
    // For each load, its word's address and its own place in that.
    let mut places: FxHashMap<Id, (Id, Id, i64, i64)> = FxHashMap::default();
    for run in func.blocks.iter().flat_map(|block| block.insts.split(|&id| func[id].has_effect())) {
        let place =
            |&id: &Id| Some((func.without_offset(func[id].args[0]), i64::from(func[id].ty.int_bits()? / 8), id));
        let mut loads: Vec<_> = run.iter().filter(|id| factors.contains(id)).filter_map(place).collect();
        loads.sort_unstable();
        let follows = |&((root, at), bytes, _): &_, &(next, size, _): &((Id, i64), i64, Id)| {
            (next, size) == ((root, at + bytes), bytes)
        };
        for row in loads.chunk_by(follows).filter(|row| matches!(row[0].1, 1 | 2)) {
            for word in row.chunks_exact(4 / row[0].1 as usize) {
                let ((root, start), _, leader) = word[0];
                if strides[root].is_none_or(|stride| stride % 4 == 0) {
                    places.extend(word.iter().map(|&((_, at), _, id)| (id, (leader, root, start, at - start))));
                }
            }
        }
    }
    let mut words = FxHashMap::default();
    func.rewrite(|out, id| {
        let (&(leader, root, start, byte), access) = (places.get(&id)?, out.func[id].op.access()?);
        let word = *words.entry(leader).or_insert_with(|| {
            let address = out.offset(root, start);
            out.push(Op::Load(Access { align: 1, ..access }), Type::int(32), &[address])
        });
        let lowered = out.binary_const(LLVMLShr, word, 8 * byte);
        Some(out.cast(LLVMTrunc, lowered, out.func[id].ty))
    });
}
