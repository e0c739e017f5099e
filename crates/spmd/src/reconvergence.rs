//! For hardware whose lanes go their own ways: where a warp must be brought together again, so that it seems to run in
//! lock-step to the code that can tell.

use llvm::IntPredicate::{LLVMIntEQ, LLVMIntNE};
use llvm::{Block, Function, Module, Opcode, Value};
use rustc_hash::FxHashSet;

use crate::analysis::reach::{Direction, reach, reach_from_block};
use crate::analysis::shape::Shapes;
use crate::analysis::waits::{PollingLoop, waiting_loops};
use crate::import::{Lanes, Recognise, import};
use crate::ir::tree::Tree;
use crate::ir::{BlockId, End, Func, Id, Op};
use crate::limits::WARP;
use crate::options::Options;
use crate::passes::lock_step;

/// The lanes that leave `fork` together must wait for each other before the instruction `join`, unless they end first.
pub struct Join {
    pub fork: Block,
    pub join: Value,
}

/// `function` has its [`structure`](crate::structure). With `shares_memory`, lanes may rely on each other through plain
/// local memory, and not only in warp operations and volatile accesses.
pub fn needed_joins(
    module: &Module,
    function: Function,
    recognise: Recognise,
    shares_memory: bool,
) -> Result<Vec<Join>, String> {
    let options = Options { lock_step: true, ..Options::default() };
    let mut func = import(function, function, module.layout(), &options, Lanes::Items, recognise)?;
    if shares_memory {
        lock_step::mark_accesses(&mut func, None);
    }
    let needy: Vec<Id> =
        func.placed().filter(|&id| func[id].op.relies_on_warp() && func[id].lane_mask().is_none()).collect();
    let leads_to_need = reach(&func, &needy, Direction::Backward, |_| false).blocks;
    let tree = Tree::of(&func);
    let (shapes, waits) = (Shapes::in_group(&func, &tree), waiting_loops(&func));

    let mut joins = Vec::new();
    for &parent in &tree.order {
        let preheader = || func[parent].preds[tree.entry_and_latch(&func, parent).0];
        let inside =
            tree.children[parent].iter().filter(|&&child| func[child].preds.len() > 1).map(|&child| (parent, child));
        for (fork, join) in inside.chain(tree.after[parent].iter().map(|&child| (preheader(), child))) {
            let is_wanted = shapes.arrival[join].scattered && leads_to_need[join] && !tree.is_header(join);
            let place = is_wanted.then(|| meeting_place(&func, &tree, fork, join, &waits)).flatten();
            joins.extend(func[fork].origin.zip(place).map(|(fork, join)| Join { fork, join }));
        }
    }
    Ok(joins)
}

/// The start of `join`, or if a lane comes there holding a lock, just after its release.
fn meeting_place(func: &Func, tree: &Tree, fork: BlockId, join: BlockId, waits: &[PollingLoop]) -> Option<Value> {
    let passed = between(func, tree, fork, join)?;
    if is_safe(func, tree, &passed, [fork, join], waits) {
        return func[join].origin?.instructions().into_iter().find(|it| !it.is(Opcode::LLVMPHI));
    }
    let lock = waits.iter().find(|found| passed.contains(&found.header))?;
    let ahead = reach_from_block(func, join, |id| lock.polls.contains(&id)).insts;
    let [release] = lock.releases(func).into_iter().filter(|&id| ahead[id]).collect::<Vec<_>>()[..] else {
        return None;
    };
    let passed = between(func, tree, fork, func.block_of(release))?;
    let is_only_wait = waits.iter().filter(|found| passed.contains(&found.header)).count() == 1;
    let is_passed_once = tree.loop_of[func.block_of(release)] == tree.loop_of[fork];
    let comes_from_fork = tree.dominates(fork, func.block_of(release));
    func[release].origin.filter(|_| is_only_wait && is_passed_once && comes_from_fork)?.next_instruction()
}

/// The blocks that lanes pass on their way, if all that leave `fork` come to `join` or return, and meet nobody before.
fn between(func: &Func, tree: &Tree, fork: BlockId, join: BlockId) -> Option<FxHashSet<BlockId>> {
    let (mut work, mut passed) = (func[fork].end.successors().into_vec(), FxHashSet::default());
    while let Some(block) = work.pop() {
        if block != join && passed.insert(block) {
            let meets = func[block].barrier || func[block].insts.iter().any(|&id| func[id].lane_mask().is_some());
            let goes_round = tree.is_header(block) && tree.holds(block, fork);
            (!meets && !goes_round).then_some(())?;
            work.extend(func[block].end.successors());
        }
    }
    // A way that passes the join by and then joins its lanes is no return.
    let mut after = vec![join];
    let mut seen = FxHashSet::default();
    while let Some(block) = after.pop() {
        if block != fork && seen.insert(block) {
            (!passed.contains(&block) || func[block].end == End::Return && func[block].insts.is_empty())
                .then_some(())?;
            after.extend(func[block].end.successors());
        }
    }
    Some(passed)
}

/// Whether no two lanes in a row of a warp have the same value of it.
fn tells_lanes_apart(func: &Func, id: Id) -> bool {
    let keeps_lane = match func[id].op {
        // An id along any axis is imported as this.
        Op::LinearId => return func[id].origin.is_some_and(|call| call.args().iter().all(|axis| axis.is_zero())),
        Op::Cast(Opcode::LLVMZExt | Opcode::LLVMSExt | Opcode::LLVMTrunc) => func[id].ty.int_bits() >= Some(8),
        Op::Binary(Opcode::LLVMURem | Opcode::LLVMSRem, _) => func.as_int(func[id].args[1]) >= Some(WARP as i64),
        Op::Binary(Opcode::LLVMAnd, _) => func.as_int(func[id].args[1]).is_some_and(|it| !it % WARP as i64 == 0),
        _ => false,
    };
    keeps_lane && tells_lanes_apart(func, func[id].args[0])
}

/// Where a block goes if a test such as `lane == 0` holds.
fn side_of_one_lane(func: &Func, block: BlockId) -> Option<BlockId> {
    let test = &func[func[block].end.condition()?];
    let side = [LLVMIntEQ, LLVMIntNE].into_iter().position(|it| test.op == Op::ICmp(it))?;
    (func.as_int(test.args[1]).is_some() && tells_lanes_apart(func, test.args[0]))
        .then(|| func[block].end.successors()[side])
}

/// Whether it is a shuffle or a vote that names no lanes, or asks which lanes are here for one.
fn begins_exchange(func: &Func, id: Id) -> bool {
    let is_its_mask = |user: Id| func.exchanges_values(user) && func[user].lane_mask() == Some(id);
    func[id].lane_mask().is_none()
        && (func.exchanges_values(id) || func[id].op == Op::Ballot && func.placed().any(is_its_mask))
}

/// Whether lanes may wait at `join` without keeping back what a loop on the way is waiting for. Before a shuffle or a vote
/// that is no part of a critical section they must. So they must if `fork` picks out a lane, as `lane == 0` does, and the
/// warp exchanges values on every way to the release: that lane has taken the lock for all.
fn is_safe(
    func: &Func,
    tree: &Tree,
    between: &FxHashSet<BlockId>,
    [fork, join]: [BlockId; 2],
    waits: &[PollingLoop],
) -> bool {
    let leaders_side = side_of_one_lane(func, fork).filter(|&side| func[side].preds.len() == 1);
    waits.iter().filter(|found| between.contains(&found.header)).all(|found| {
        let onward = |stops: &dyn Fn(Id) -> bool| -> Vec<Id> {
            let rest = reach_from_block(func, join, stops).insts;
            func.placed().filter(|&id| rest[id]).collect()
        };
        let (releases, stops) = (found.releases(func), |id| found.polls.contains(&id));
        let (ahead, releases_it) = (onward(&stops), |id: &Id| releases.contains(id));
        if !releases.is_empty() {
            let has_leader = leaders_side.is_some_and(|side| tree.dominates(side, found.header));
            let is_shared = has_leader && !onward(&|id| stops(id) || begins_exchange(func, id)).iter().any(releases_it);
            return is_shared || !ahead.iter().any(releases_it);
        }
        let signals = |id: Id| func[id].op.signals();
        !ahead.into_iter().any(signals) || onward(&signals).into_iter().any(|id| func.exchanges_values(id))
    })
}
