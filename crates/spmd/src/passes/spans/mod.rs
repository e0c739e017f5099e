//! A second form of an untuned kernel that divides its global id, or loops over the grid.
//!
//! A *span* is a stretch of ids, across groups, in which no quotient changes. So the quotients are computed once for it, and the
//! remainders count up from its start: a row of the data has plain addresses. A loop over the grid goes outside the spans, and so moves through
//! memory in long runs.

mod grid_stride;
mod quotients;

pub use quotients::divides;

use llvm::Opcode::{LLVMAdd, LLVMMul, LLVMShl};
use llvm::Type;

use crate::analysis::strides::{along, is_near, loop_weight};
use crate::ir::tree::Tree;
use crate::ir::{ENTRY, Flags, Func, Id, Op, Table};
use crate::kernel::{Phase, Spans};
use crate::limits::WARP;
use crate::tuning::NEAR_OVER_FAR_IN_SPANS;

/// `func` is all of a kernel whose items have no memory in common, and `lanes` those of a vector.
pub fn find(func: &Func, lanes: usize) -> Option<Spans> {
    if func.any(|op| op.needs_lock_step() || matches!(op, Op::LinearId | Op::Fence(_))) {
        return None;
    }
    let (global_id, first) = func.placed().find_map(|id| Some((id, group_start(func, id)?)))?;
    let (mut func, has_divisions) = (func.clone(), func.any(divides));
    let group_items = group_items(&mut func, first)?;
    let mut tests = Vec::new();
    let (counter, grid_stride) = match grid_stride::remove_loop(&mut func, global_id, &mut tests) {
        Some((counter, grid_stride)) => (counter, Some(grid_stride)),
        None => has_divisions.then_some((global_id, None))?,
    };

    let (ty, start) = (func[counter].ty, func.float(Op::SpanStart, Type::int(64), &[]));
    let start = func.at(ENTRY).resize(start, ty, false);
    let place = func.insert((ENTRY, 0), |out| out.push(Op::LocalId(0), Type::int(32), &[]));
    let id = func.insert((ENTRY, 1), |out| quotients::counting(out, start, place, Flags::EXACT));
    func.substitute(&[(counter, id)].into_iter().collect());
    func.sweep();
    let (length, results) = quotients::hold_still(&mut func, [id, start, place], lanes, &mut tests)?;
    if results.is_empty() && grid_stride.is_none() || !results.is_empty() && !pays_for_idle_lanes(&func, &results) {
        return None;
    }

    let is_suited = tests.into_iter().reduce(|a, b| func.at(ENTRY).binary(llvm::Opcode::LLVMAnd, a, b))?;
    let live = func
        .live([length, is_suited, group_items].into_iter().chain(grid_stride.iter().flat_map(|it| [it.step, it.end])));
    let tells_groups_apart = |id: Id| matches!(func[id].op, Op::GroupId(0) | Op::LocalId(0)) && id != place;
    (!func.ids().any(|id| live[id] && tells_groups_apart(id))).then(|| Spans {
        phase: Phase { bounds: [Some(length), None, None], ..Phase::new(func) },
        rest: None,
        first,
        group_items,
        is_suited,
        grid_stride,
    })
}

/// Whether the results of divisions lead to addresses or branches, and few gathers are left, which masks would only slow down.
fn pays_for_idle_lanes(func: &Func, results: &[Id]) -> bool {
    let tree = Tree::of(func);
    let strides = along(func, &tree, 0, [WARP as u32, 1, 1]);
    let accesses = || func.placed().filter(|&id| func[id].op.access().is_some());
    let weight = |is_such: bool| -> u64 {
        accesses()
            .filter(|&id| is_near(strides[func[id].args[0]]) == is_such)
            .map(|id| loop_weight(func, &tree, id))
            .sum()
    };
    let conditions = func.blocks.iter().filter_map(|block| block.end.condition());
    let mut work: Vec<Id> = accesses().map(|id| func[id].args[0]).chain(conditions).collect();
    let mut leads = Table::of_values(func, false);
    while let Some(id) = work.pop() {
        if !func[id].ty.is_float() && !std::mem::replace(&mut leads[id], true) {
            work.extend(&func[id].args);
        }
    }
    results.iter().any(|&id| leads[id]) && weight(true) >= NEAR_OVER_FAR_IN_SPANS * weight(false)
}

/// If a value is a global id along x, that of its group's first item.
fn group_start(func: &Func, id: Id) -> Option<Id> {
    let (Op::Binary(LLVMAdd, Flags::EXACT), &[start, local]) = (&func[id].op, &func[id].args[..]) else { return None };
    (func[start].block.is_none() && func[local].op == Op::LocalId(0)).then_some(start)
}

/// What that grows by from group to group.
fn group_items(func: &mut Func, start: Id) -> Option<Id> {
    let (&Op::Binary(opcode, _), &[group, by]) = (&func[start].op, &func[start].args[..]) else { return None };
    let is_group = matches!(func[group].op, Op::Cast(_)) && func[func[group].args[0]].op == Op::GroupId(0);
    match (opcode, func.as_int(by)) {
        (LLVMMul, _) if is_group => Some(by),
        (LLVMShl, Some(bits @ 0..31)) if is_group => Some(func.int(Type::int(32), 1 << bits)),
        _ => None,
    }
}
