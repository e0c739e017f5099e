//! Keeps track of where each item stands, if some may return or skip a barrier while others go on.
//!
//! The languages want every item at every barrier, but programs that break that rule work on GPUs. So the group may *part*. The
//! earliest region at which any item stands then runs next, for those items alone, and the rest wait until it is their turn. That
//! is how a tile's lanes rejoin, so a value that is uniform for them is uniform here, and keeps its slot.

use std::collections::BTreeSet;

use llvm::{IntPredicate, Type};

use super::element;
use crate::analysis::shape::Shapes;
use crate::ir::tree::Tree;
use crate::ir::{BlockId, ENTRY, End, Func, Op};
use crate::kernel::{Kernel, Region};
use crate::tile::Reason;

/// What an item's word holds once it has returned. All else is negative, which is a mask as it stands.
const RETURNED: i64 = 0;

fn standing_at(region: usize) -> i64 {
    !(region as i64)
}

/// The regions must be in the order in which a tile would come to them.
pub fn track_items(Kernel { regions, scratch, .. }: &mut Kernel) {
    let are_apart: Vec<bool> = regions.iter().map(ends_apart).collect();
    let waiting = waiting_elsewhere(regions, &are_apart);
    let loses_items = |index: usize| regions[index].returns() && (are_apart[index] || !waiting[index].is_empty());
    let lossy: Vec<bool> = (0..regions.len()).map(loses_items).collect();
    let (may_lose, offset) = (lossy.contains(&true), scratch.item_bytes * scratch.items);
    for (index, region) in regions.iter_mut().enumerate() {
        let (yields, has_others) = (region.yields(), !waiting[index].is_empty());
        let may_part = has_others || are_apart[index] && yields.len() > 1;
        let is_noted = |next: usize| may_part || !waiting[next].is_empty();
        if may_lose && index == 0 || has_others || yields.iter().copied().any(is_noted) {
            region.reason = Reason::Free;
        }
        if may_part {
            region.awaited = Vec::from_iter(&waiting[index] | &BTreeSet::from_iter(yields));
        }
        let func = &mut region.start.func;
        for block in func.block_ids() {
            match func[block].end {
                End::Return if lossy[index] => set(func, block, offset, RETURNED),
                End::Yield(next) if is_noted(next) => set(func, block, offset, standing_at(next)),
                _ => {}
            }
        }
        if has_others || may_lose && region.reason != Reason::Uniform {
            keep_others_out(func, offset, index, has_others);
        }
    }
    if may_lose || regions.iter().any(|region| !region.awaited.is_empty()) {
        scratch.item_bytes += 4;
    }
}

/// Whether its items may end it in different ways.
fn ends_apart(region: &Region) -> bool {
    if region.reason == Reason::Uniform || region.yields().len() + usize::from(region.returns()) < 2 {
        return false;
    }
    let (func, tree) = (&region.start.func, Tree::of(&region.start.func));
    let shapes = Shapes::in_group(func, &tree);
    let parts =
        |block: BlockId| shapes.arrival[block].is_partial() || tree.is_header(block) && shapes.divergent_loop[block];
    let ends = tree.order.iter().copied().filter(|&block| func[block].end.successors().is_empty());
    ends.flat_map(|end| tree.dominators(end)).any(parts)
}

/// For each region, the later ones at which items may stand while it runs.
fn waiting_elsewhere(regions: &[Region], are_apart: &[bool]) -> Vec<BTreeSet<usize>> {
    let mut waiting = vec![BTreeSet::new(); regions.len()];
    let mut work: Vec<usize> = (0..regions.len()).filter(|&index| are_apart[index]).collect();
    while let Some(index) = work.pop() {
        let (before, yields) = (waiting[index].clone(), BTreeSet::from_iter(regions[index].yields()));
        let all = &before | &yields;
        for &next in &all {
            // Items that keep together leave nobody at their other ends, unless earlier ones stand at this one.
            let others = if are_apart[index] || before.contains(&next) { &all } else { &before };
            let known = waiting[next].len();
            waiting[next].extend(others.range(next + 1..));
            work.extend((waiting[next].len() > known).then_some(next));
        }
    }
    waiting
}

fn set(func: &mut Func, block: BlockId, offset: u64, standing: i64) {
    let (access, address) = element(func, block, offset, Type::int(32));
    let word = func.int(Type::int(32), standing);
    func.at(block).store(access, address, word);
}

/// Lets in only the items that have not returned, and if others may stand elsewhere, only those that stand here.
fn keep_others_out(func: &mut Func, offset: u64, region: usize, has_others: bool) {
    let body = func.split_at(ENTRY, 0);
    if region == 0 {
        return set(func, ENTRY, offset, standing_at(0));
    }
    let (access, address) = element(func, ENTRY, offset, Type::int(32));
    let word = func.at(ENTRY).push(Op::Load(access), Type::int(32), &[address]);
    let is_here = match has_others {
        true => func.at(ENTRY).compare_const(IntPredicate::LLVMIntEQ, word, standing_at(region)),
        false => func.at(ENTRY).compare_const(IntPredicate::LLVMIntSLT, word, RETURNED),
    };
    func.go_on_only_if(ENTRY, is_here, body);
}
