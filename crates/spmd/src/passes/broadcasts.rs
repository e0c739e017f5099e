//! Lets all items read what a barrier has published before any of them writes there again.
//!
//! A reduction ends with a barrier and a read of its result, and many programs start the next with no barrier between. That is a
//! race, but on a GPU the reads always win, since warps leave a barrier together. Here the first items would run to their next
//! barrier before the last had read. So another cut follows such reads, which no sound program can tell.

use std::cell::LazyCell;

use crate::analysis::reach::{Direction, reach};
use crate::analysis::shape::Shapes;
use crate::ir::tree::Tree;
use crate::ir::{Access, BlockId, End, Func, Id, Op, Space};

/// A load from local memory that follows a barrier, with nothing done between.
struct Read {
    load: Id,
    /// The first block after it that all items pass, and the first position there.
    after: (BlockId, usize),
}

pub fn cut_after_broadcasts(func: &mut Func) {
    let shapes = LazyCell::new(|| Shapes::in_group(func, &Tree::of(func)));
    let last_in_danger = |barrier: BlockId| {
        let is_in_danger =
            |read: &Read| is_overwritten(func, read.load, || shapes[func[read.load].args[0]].is_uniform());
        first_reads(func, barrier).into_iter().rfind(is_in_danger)
    };
    let reads: Vec<Read> = func.block_ids().filter(|&block| func[block].barrier).filter_map(last_in_danger).collect();
    for Read { after: (block, position), .. } in reads {
        let rest = func.split_at(block, position);
        func[rest].barrier = true;
    }
}

/// The local variables that an access surely is to one of.
fn variables(access: Access) -> u32 {
    if access.space == Space::Owned && !access.polled { access.locals } else { 0 }
}

/// Those up to the first effect, also under a choice that holds none.
fn first_reads(func: &Func, mut block: BlockId) -> Vec<Read> {
    let is_quiet = |id: &Id| !func[*id].op.has_effect() && !func[*id].op.needs_lock_step();
    let is_read = |id: &Id| matches!(func[*id].op, Op::Load(access) if variables(access) != 0);
    let mut reads = Vec::new();
    loop {
        let quiet = (1..).zip(func[block].insts.iter().copied().take_while(is_quiet));
        reads.extend(quiet.filter(|(_, id)| is_read(id)).map(|(next, load)| Read { load, after: (block, next) }));
        let is_all_quiet = |block: BlockId| func[block].insts.iter().all(is_quiet);
        let Some((sides, join)) =
            choice(func, block).filter(|(sides, _)| sides.iter().copied().chain([block]).all(is_all_quiet))
        else {
            return reads;
        };
        let loads = sides.iter().flat_map(|&side| func[side].insts.iter().copied()).filter(is_read);
        reads.extend(loads.map(|load| Read { load, after: (join, func.phis(join).len()) }));
        block = join;
    }
}

/// If a block ends in an `if` whose sides are a block each, those and where they join.
fn choice(func: &Func, block: BlockId) -> Option<(Vec<BlockId>, BlockId)> {
    let End::Branch(_, then, otherwise) = func[block].end else { return None };
    let past = |side: BlockId| match func[side].end {
        End::Jump(next) if func[side].preds.len() == 1 && !func[side].barrier => next,
        _ => side,
    };
    let join = past(then);
    let is_choice = join == past(otherwise) && func[join].preds.len() == 2 && !func[join].barrier;
    is_choice.then(|| ([then, otherwise].into_iter().filter(|&side| side != join).collect(), join))
}

/// Whether a store before the next barrier may hit what other items read. Sound programs update arrays in place all the time, so
/// that is only assumed if all read one place, or a warp's reduction comes between.
fn is_overwritten(func: &Func, load: Id, is_uniform: impl FnOnce() -> bool) -> bool {
    let read = func[load].op.access().map_or(0, variables);
    let later = |starts: &[Id]| {
        let found = reach(func, starts, Direction::Forward, |_| false);
        func.placed().filter(move |&id| found.insts[id])
    };
    let stores = |id: &Id| matches!(func[*id].op, Op::Store(access) if variables(access) & read != 0);
    let stores_elsewhere = |id: Id| stores(&id) && func[id].args[0] != func[load].args[0];
    let after_load: Vec<Id> = later(&[load]).collect();
    let shuffles: Vec<Id> = after_load.iter().copied().filter(|&id| func[id].op.is_warp_operation()).collect();
    after_load.iter().any(stores) && (is_uniform() || later(&shuffles).any(stores_elsewhere))
}
