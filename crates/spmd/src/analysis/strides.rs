//! A rough idea of how addresses move, from item to item and from turn to turn of a loop. It only guides choices.

use llvm::Opcode::*;
use rustc_hash::FxHashSet;

use crate::ir::tree::Tree;
use crate::ir::{Access, BlockId, Func, Id, Op, Space, Table};
use crate::limits::WARP;
use crate::tuning::{LOOP_WEIGHT, NEAR_BYTES, SHORTEST_SWAPPED_ROW, STORE_WEIGHT};

/// How far a value moves when something else moves by one, if that is a constant.
pub type Stride = Option<i64>;

/// Each value's stride, given those of the values for which `seed` has one.
pub fn strides(func: &Func, tree: &Tree, seed: impl Fn(Id) -> Option<i64>) -> Table<Stride> {
    with_rule(func, tree, |id, _| seed(id))
}

/// The same, where `rule` may also go by the strides that have been found so far.
fn with_rule(func: &Func, tree: &Tree, rule: impl Fn(Id, &Table<Stride>) -> Option<i64>) -> Table<Stride> {
    let mut strides = Table::of_values(func, Some(0));
    let floating = func.ids().filter(|&id| func[id].block.is_none());
    for id in floating.chain(tree.order.iter().flat_map(|&block| func[block].insts.iter().copied())) {
        let inst = &func[id];
        let stride = |position: usize| -> Stride { strides[inst.args[position]] };
        let constant = || func.as_int(inst.args[1]);
        let mut moving = inst.args.iter().map(|&arg| strides[arg]).filter(|&stride| stride != Some(0));
        let found = || match (&inst.op, moving.next()) {
            (_, None) => Some(0),
            (Op::Binary(LLVMAdd | LLVMOr, _), _) => stride(0)?.checked_add(stride(1)?),
            (Op::Binary(LLVMSub, _), _) => stride(0)?.checked_sub(stride(1)?),
            (Op::Binary(LLVMMul, _), _) => stride(0)?.checked_mul(constant()?),
            (Op::Binary(LLVMShl, _), _) => stride(0)?.checked_mul(1 << (constant()? & 31)),
            (Op::Index { scale, .. }, _) => stride(1)?.checked_mul(*scale)?.checked_add(stride(0)?),
            // Counters, clamps and wraps mostly move as what goes into them.
            (Op::Select, _) => stride(1).filter(|&stride| stride != 0).or(stride(2)),
            (Op::Cast(_) | Op::Phi | Op::Intrinsic(..), Some(first)) => first,
            _ => None,
        };
        strides[id] = rule(id, &strides).or_else(found);
    }
    strides
}

/// Each load and store, with its address.
fn accesses(func: &Func) -> impl Iterator<Item = (Id, Id)> {
    let is_access = |&id: &Id| matches!(func[id].op, Op::Load(_) | Op::Store(_));
    func.placed().filter(is_access).map(|id| (id, func[id].args[0]))
}

/// How many instructions outside any loop this one counts for.
pub fn loop_weight(func: &Func, tree: &Tree, id: Id) -> u64 {
    LOOP_WEIGHT.pow(func[id].block.map_or(0, |block| tree.loops(block).take(4).count() as u32))
}

pub fn is_near(stride: Stride) -> bool {
    stride.is_some_and(|bytes| bytes.unsigned_abs() <= NEAR_BYTES)
}

/// Strides between neighbours along an axis, in groups of this size.
pub fn along(func: &Func, tree: &Tree, axis: usize, size: [u32; 3]) -> Table<Stride> {
    strides(func, tree, |id| id_stride(&func[id].op, axis, size))
}

fn id_stride(op: &Op, axis: usize, size @ [x, y, _]: [u32; 3]) -> Option<i64> {
    match *op {
        Op::LocalId(own) if own == axis => Some(1),
        Op::GroupId(own) if own == axis && size[axis] == 1 => Some(1),
        Op::LinearId => Some([1, x, x * y][axis].into()),
        _ => None,
    }
}

/// Strides along x between most neighbours: a count may wrap or turn round, if no more often than once in `period`.
pub fn usual_strides(func: &Func, size: [u32; 3], period: i64) -> Table<Stride> {
    with_rule(func, &Tree::of(func), |id, strides| usual_stride(func, id, strides, size, period))
}

/// As [`usual_strides`], but taking integers that neighbours read from neighbouring places to count up, as a mesh's indices may.
pub fn strides_through_lists(func: &Func, size: [u32; 3], period: i64) -> Table<Stride> {
    let rule = |id: Id, strides: &Table<Stride>| match (&func[id].op, func[id].ty.int_bits()) {
        (Op::Load(_), Some(32 | 64)) if strides[func[id].args[0]].is_some_and(|it| it > 0 && is_near(Some(it))) => {
            Some(1)
        }
        _ => usual_stride(func, id, strides, size, period),
    };
    with_rule(func, &Tree::of(func), rule)
}

/// As [`usual_strides`], but taking whatever is scaled in floating point, or divided, to move by one or less; and to jump
/// about if it is chosen by data, or changed in a loop by anything but a sum.
pub fn rough_strides(func: &Func, size: [u32; 3], period: i64) -> Table<Stride> {
    const FAR: i64 = 1 << 20;
    let tree = Tree::of(func);
    let rule = |id: Id, strides: &Table<Stride>| {
        let inst = &func[id];
        let slow = |&arg: &Id| strides[arg].filter(|_| is_near(strides[arg])).map(|stride| stride.abs().min(1));
        let fastest = inst.args.iter().try_fold(0, |fastest, arg| Some(slow(arg)?.max(fastest)));
        let is_counter = || {
            let next = &func[tree.next_value(func, id)];
            matches!(next.op, Op::Binary(LLVMAdd | LLVMFAdd, _) | Op::Index { .. }) && next.args.contains(&id)
        };
        let scaled = match inst.op {
            Op::Phi if inst.block.is_some_and(|block| tree.is_header(block) && !is_counter()) => return Some(FAR),
            Op::Select if slow(&inst.args[0]).is_none() => return Some(FAR),
            Op::ICmp(_) | Op::FCmp(..) => fastest.map(|_| 0),
            Op::Binary(LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr, _) if strides[inst.args[1]] == Some(0) => fastest,
            _ if inst.ty.is_float() && inst.op.is_pure() => fastest.or(Some(FAR)),
            _ => None,
        };
        usual_stride(func, id, strides, size, period).or(scaled)
    };
    with_rule(func, &tree, rule)
}

/// The stride of a count under this mask, and for how many steps at a time it keeps that.
fn masked_count(mask: i64) -> (i64, i64) {
    if mask & 1 == 0 { (0, mask & mask.wrapping_neg()) } else { (1, 1 << mask.trailing_ones().min(62)) }
}

fn usual_stride(func: &Func, id: Id, strides: &Table<Stride>, size: [u32; 3], period: i64) -> Option<i64> {
    let inst = &func[id];
    match (&inst.op, &inst.args[..]) {
        (Op::Phi, sides) | (Op::Select, [_, sides @ ..]) => {
            sides.iter().filter_map(|&side| strides[side]).max().filter(|&stride| stride > 0)
        }
        // The high half of a product is how programs divide by what the host has inverted.
        (Op::Binary(LLVMLShr, _), &[product, by])
            if func.as_int(by) >= Some(32)
                && let (Op::Binary(LLVMMul, _), &[a, b]) = (&func[product].op, &func[product].args[..])
                && matches!([a, b].map(|it| strides[it]), [Some(1), Some(0)] | [Some(0), Some(1)]) =>
        {
            Some(0)
        }
        // LLVM spells `id % 16 * 8` as `id << 3 & 120`, and `id / 16 * 8` as `id >> 1 & -8`.
        (Op::Binary(LLVMAnd, _), &[shifted, mask])
            if let (&Op::Binary(shift @ (LLVMShl | LLVMLShr), _), &[count, by]) =
                (&func[shifted].op, &func[shifted].args[..])
                && let (Some(1), Some(by @ 0..32), Some(mask)) =
                    (strides[count], func.as_int(by), func.as_int(mask)) =>
        {
            let kept = if shift == LLVMShl { mask >> by } else { mask << by };
            let (stride, length) = masked_count(kept);
            (length >= period).then_some(stride << by).filter(|_| shift == LLVMShl || stride == 0)
        }
        (&Op::Binary(opcode, _), &[count, by]) if strides[count] == Some(1) && strides[by] == Some(0) => {
            let constant = func.as_int(by);
            let (stride, length) = match opcode {
                LLVMURem | LLVMSRem => (1, constant),
                LLVMUDiv | LLVMSDiv => (0, constant),
                LLVMLShr | LLVMAShr => (0, constant.map(|bits| 1 << bits.clamp(0, 62))),
                LLVMAnd => constant.map(masked_count).map_or((1, None), |(stride, length)| (stride, Some(length))),
                _ => return None,
            };
            length.is_none_or(|length| length >= period).then_some(stride)
        }
        (op, _) => id_stride(op, 0, size),
    }
}

/// The axis whose neighbours touch neighbouring memory, which is x unless another is far better: first among those along
/// which groups of this size fill about as much of a vector as along x, and then among all. It goes by the accesses that count.
pub fn densest_axes(func: &Func, size: [u32; 3], counts: impl Fn(Access) -> bool) -> [usize; 2] {
    let tree = Tree::of(func);
    let counted = || accesses(func).filter(|&(id, _)| func[id].op.access().is_some_and(&counts));
    let weight = |id: Id| loop_weight(func, &tree, id) * if func[id].ty.is_void() { STORE_WEIGHT } else { 1 };
    let cost = |axis: usize| {
        let strides = along(func, &tree, axis, size);
        let scattered = counted().filter(|&(_, address)| !is_near(strides[address]));
        // Along an axis that the kernel ignores nothing is scattered, and nothing is gained.
        let is_used = counted().any(|(_, address)| strides[address] != Some(0) && is_near(strides[address]));
        (is_used || axis == 0).then(|| scattered.map(|(id, _)| weight(id)).sum::<u64>())
    };
    let Some(across @ 1..) = cost(0) else { return [0; 2] };
    let better = [1, 2].map(|axis| cost(axis).filter(|cost| 2 * cost < across).map(|cost| (cost, axis)));
    [size[0].clamp(SHORTEST_SWAPPED_ROW, 2 * SHORTEST_SWAPPED_ROW), 0].map(|shortest| {
        better.iter().flatten().filter(|&&(_, axis)| size[axis] >= shortest).min().map_or(0, |&(_, axis)| axis)
    })
}

/// What a loop adds to a counter or an address in each turn, if this is one and that is a constant.
pub fn counter_step(func: &Func, tree: &Tree, phi: Id) -> Stride {
    func[phi].block.filter(|&block| func[phi].op == Op::Phi && tree.is_header(block))?;
    let next = &func[tree.next_value(func, phi)];
    let by = func.as_int(*next.args.get(1).filter(|_| next.args[0] == phi)?)?;
    match next.op {
        Op::Binary(LLVMAdd, _) => Some(by),
        Op::Index { scale, .. } => by.checked_mul(scale),
        _ => None,
    }
}

/// About how many turns a loop takes, if it counts up to a constant from one, or from an id. Otherwise its usual weight.
pub fn usual_turns(func: &Func, tree: &Tree, header: BlockId) -> u64 {
    const MOST_TURNS: i64 = 256;
    let (entry, latch) = tree.entry_and_latch(func, header);
    let test = func[func[header].preds[latch]].end.condition().filter(|&it| matches!(func[it].op, Op::ICmp(_)));
    let turns = |&phi: &Id| {
        let (step, &[tested, end]) = (counter_step(func, tree, phi)?, &func[test?].args[..]) else { return None };
        let lead = [tree.next_value(func, phi), phi].iter().position(|&it| it == tested)? as i64;
        let length = func.as_int(end)?.checked_sub(func.as_int(func[phi].args[entry]).unwrap_or(0))?;
        Some(length.checked_div(step).filter(|_| step > 0)?.saturating_add(lead).clamp(1, MOST_TURNS) as u64)
    };
    func.phis(header).iter().find_map(turns).unwrap_or(LOOP_WEIGHT)
}

/// Strides from turn to turn of the loops that hold barriers.
pub fn by_round(func: &Func) -> Table<Stride> {
    let tree = Tree::of(func);
    let barriers = tree.order.iter().filter(|&&block| func[block].barrier);
    let headers: FxHashSet<BlockId> = barriers.filter_map(|&block| tree.loop_of[block]).collect();
    strides(func, &tree, |phi| counter_step(func, &tree, phi).filter(|_| headers.contains(&func.block_of(phi))))
}

/// The accesses by which, in some innermost loop, each item walks along global memory of its own, far from its neighbours'.
pub fn row_walks(func: &Func, tree: &Tree, size: [u32; 3]) -> Vec<Id> {
    let innermost = tree.innermost_loops();
    let step = |phi: Id| counter_step(func, tree, phi).filter(|_| innermost.contains(&func.block_of(phi)));
    let (by_turn, by_item) = (strides(func, tree, step), usual_strides(func, size, WARP as i64));
    let walks = |&(id, address): &(Id, Id)| {
        let is_global = matches!(func[id].op, Op::Load(access) | Op::Store(access) if access.space == Space::Global);
        is_global && by_turn[address] != Some(0) && is_near(by_turn[address]) && !is_near(by_item[address])
    };
    accesses(func).filter(walks).map(|(id, _)| id).collect()
}

pub fn walks_rows(func: &Func, size: [u32; 3]) -> bool {
    !row_walks(func, &Tree::of(func), size).is_empty()
}
