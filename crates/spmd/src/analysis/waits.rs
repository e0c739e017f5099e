//! Loops that poll, and the critical sections that they guard.

use llvm::AtomicOp::*;
use llvm::Opcode;
use rustc_hash::FxHashSet;

use super::reach::{Direction, Reach, reach};
use super::shape::Shapes;
use crate::ir::tree::Tree;
use crate::ir::{BlockId, Func, Id, Op, Space, Table};

/// A loop whose end hangs on what other items write meanwhile.
pub struct PollingLoop {
    pub header: BlockId,
    /// The reads that decide it.
    pub polls: Vec<Id>,
    /// Whether it may go on until another item has run. A loop that only retries a compare-and-swap does not.
    pub waits: bool,
}

impl PollingLoop {
    fn is_polled(&self, func: &Func, address: Id) -> bool {
        self.polls.iter().any(|&poll| is_same(func, func[poll].args[0], address, 8))
    }

    /// The same loop for each place that it polls. A read of one place does not take the lock that another is.
    fn by_place(&self, func: &Func) -> Vec<Self> {
        let mut places: Vec<Self> = Vec::new();
        for &poll in &self.polls {
            match places.iter_mut().find(|place| place.is_polled(func, func[poll].args[0])) {
                Some(place) => place.polls.push(poll),
                None => places.push(Self { polls: vec![poll], ..*self }),
            }
        }
        places
    }

    /// A loop that only keeps a least or a greatest value takes no lock.
    fn may_lock(&self, func: &Func) -> bool {
        let bounds = [LLVMAtomicRMWBinOpMin, LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMin, LLVMAtomicRMWBinOpUMax];
        !self.polls.iter().all(|&poll| matches!(func[poll].op, Op::Atomic(op, _) if bounds.contains(&op)))
    }

    /// The other writes of the place that it polls: if that is a lock, they release it.
    pub fn releases(&self, func: &Func) -> Vec<Id> {
        let writes = |id: Id| func[id].op.signals() || matches!(func[id].op, Op::Store(_));
        func.placed()
            .filter(|&id| writes(id) && !self.polls.contains(&id) && self.is_polled(func, func[id].args[0]))
            .collect()
    }

    /// Whether only an item of the same group can end it.
    pub fn is_local(&self, func: &Func) -> bool {
        self.polls.iter().all(|&poll| func[poll].op.access().is_some_and(|access| access.space == Space::Owned))
    }
}

pub fn polling_loops(func: &Func) -> Vec<PollingLoop> {
    if !func.any(|op| op.polls() || matches!(op, Op::Fence(_))) {
        return Vec::new();
    }
    let tree = Tree::of(func);
    let shapes = Shapes::in_group(func, &tree);
    tree.headers().filter_map(|header| polling_loop(func, &tree, &shapes, header)).collect()
}

pub fn waiting_loops(func: &Func) -> Vec<PollingLoop> {
    polling_loops(func).into_iter().filter(|found| found.waits).collect()
}

/// Whether any loop might wait, even one whose items learn from each other what one of them has polled.
pub fn may_wait(func: &Func) -> bool {
    let tree = Tree::of(func);
    let uses = func.use_counts();
    let relays = |header: BlockId| {
        let body = tree.body(header);
        let insts = || body.iter().flat_map(|&block| &func[block].insts);
        let shares = |&id: &Id| matches!(func[id].op, Op::Store(access) if access.space != Space::Global);
        let watches = |&id: &Id| func[id].op.polls() && uses[id] > 0 || matches!(func[id].op, Op::Fence(_));
        insts().any(watches) && (body.iter().any(|&block| func[block].barrier) || insts().any(shares))
    };
    tree.headers().filter(|&header| tree.outer[header].is_none()).any(relays) || !waiting_loops(func).is_empty()
}

fn is_private(func: &Func, access: Id) -> bool {
    func[access].op.access().is_some_and(|access| access.space != Space::Context)
        && matches!(func[func.root(func[access].args[0])].op, Op::Alloca { .. } | Op::Scratch)
}

fn polling_loop(func: &Func, tree: &Tree, shapes: &Shapes, header: BlockId) -> Option<PollingLoop> {
    let body = tree.body(header);
    let insts = || body.iter().flat_map(|&block| func[block].insts.iter().copied());
    let has_fence = insts().any(|id| matches!(func[id].op, Op::Fence(_)));
    if !has_fence && !insts().any(|id| func[id].op.polls()) {
        return None;
    }
    let inside: FxHashSet<BlockId> = body.iter().copied().collect();
    let is_inside = |id: Id| func[id].block.is_some_and(|block| inside.contains(&block));
    let leaves = |block: &BlockId| match &func[*block].end.successors()[..] {
        [] => true,
        successors => !successors.iter().all(|to| inside.contains(to)),
    };
    let (exits, others): (Vec<BlockId>, Vec<BlockId>) = body.iter().copied().partition(leaves);
    let conditions = |blocks: &[BlockId]| blocks.iter().filter_map(|&block| func[block].end.condition()).collect();
    let (tests, mut inner_branches): (Vec<Id>, Vec<Id>) = (conditions(&exits), conditions(&others));
    let mut private_stores: Vec<Id> =
        insts().filter(|&id| matches!(func[id].op, Op::Store(_)) && is_private(func, id)).collect();

    let (mut work, mut seen, mut polls) = (tests.clone(), FxHashSet::default(), Vec::new());
    // An exit, or a join that feeds one, may itself be reached by way of any branch of the loop.
    if exits.iter().any(|&exit| exit != header && shapes.arrival[exit].is_partial()) {
        work.append(&mut inner_branches);
    }
    while let Some(id) = work.pop() {
        if !is_inside(id) || !seen.insert(id) {
            continue;
        }
        match func[id].op {
            Op::Load(_) if is_private(func, id) => {
                work.extend(private_stores.drain(..).chain(inner_branches.drain(..)))
            }
            ref op if op.polls() => polls.push(id),
            // A fence makes the compiler read the place again, which is how programs polled before there were atomics.
            Op::Load(access)
                if has_fence
                    && access.space != Space::Context
                    && !moves(func, func[id].args[0], header, &is_inside) =>
            {
                polls.push(id)
            }
            Op::Phi if func[id].block != Some(header) => work.append(&mut inner_branches),
            _ => {}
        }
        work.extend(&func[id].args);
    }
    let is_retry = matches!(tests[..], [test] if is_failed_swap(func, test, &is_inside));
    (!polls.is_empty()).then_some(PollingLoop { header, polls, waits: !is_retry })
}

/// Whether a value plainly changes from one turn of the loop to the next.
fn moves(func: &Func, id: Id, header: BlockId, is_inside: &impl Fn(Id) -> bool) -> bool {
    let (mut work, mut seen) = (vec![id], FxHashSet::default());
    while let Some(id) = work.pop() {
        if func[id].op == Op::Phi && func[id].block == Some(header) {
            return true;
        }
        work.extend(func[id].args.iter().filter(|&&arg| is_inside(arg) && seen.insert(arg)));
    }
    false
}

/// Whether a test compares what a compare-and-swap found with what it expected, which is whatever was there last.
fn is_failed_swap(func: &Func, test: Id, is_inside: &impl Fn(Id) -> bool) -> bool {
    let bits = |id: Id| if func[id].op == Op::Cast(Opcode::LLVMBitCast) { func[id].args[0] } else { id };
    let (Op::ICmp(_) | Op::FCmp(..), &[a, b]) = (&func[test].op, &func[test].args[..]) else { return false };
    let is_retried = |swap: Id, expected: Id| {
        let is_fresh = match func[expected].op {
            Op::Phi => func[expected].args.iter().any(|&arg| bits(arg) == swap),
            Op::Load(_) => func[expected].args[0] == func[swap].args[0],
            _ => false,
        };
        is_fresh && is_inside(expected) && bits(func[swap].args[1]) == expected
    };
    let orders = [(bits(a), bits(b)), (bits(b), bits(a))];
    orders.into_iter().any(|(swap, other)| matches!(func[swap].op, Op::CompareExchange(_)) && is_retried(swap, other))
}

/// What may run after a loop has polled, and before the next barrier.
pub fn after_polls(func: &Func, loops: &[PollingLoop]) -> Reach {
    let polls: Vec<Id> = loops.iter().flat_map(|found| found.polls.iter().copied()).collect();
    reach(func, &polls, Direction::Forward, |_| false)
}

/// The instructions from a loop's polls to its releases. An item there may hold a lock, so it must not be made to wait for
/// others.
pub fn critical_sections(func: &Func, loops: &[PollingLoop]) -> Table<bool> {
    let mut critical = Table::of_values(func, false);
    for found in loops.iter().flat_map(|found| found.by_place(func)).filter(|found| found.may_lock(func)) {
        let (polls, releases) = (&found.polls, found.releases(func));
        let after = reach(func, polls, Direction::Forward, |id| releases.contains(&id));
        let before = reach(func, &releases, Direction::Backward, |id| polls.contains(&id));
        func.placed().filter(|&id| after.insts[id] && before.insts[id]).for_each(|id| critical[id] = true);
        // A loop's first test may have been moved in front of it.
        let is_poll = |&id: &Id| func[id].op.polls() && found.is_polled(func, func[id].args[0]);
        func.placed().filter(is_poll).chain(releases).chain(polls.iter().copied()).for_each(|id| critical[id] = true);
    }
    critical
}

/// Whether two values are computed alike, to some depth. Regions compute addresses again in each block.
fn is_same(func: &Func, a: Id, b: Id, depth: u32) -> bool {
    let passed_on = |id: Id| if func[id].op == Op::Phi && func[id].args.len() == 1 { func[id].args[0] } else { id };
    let (a, b) = (passed_on(a), passed_on(b));
    let is_repeatable = |op: &Op| op.is_pure() || op.is_item_id() || matches!(op, Op::Load(access) if !access.polled);
    a == b
        || depth > 0
            && func[a].op == func[b].op
            && is_repeatable(&func[a].op)
            && func[a].args.iter().zip(&func[b].args).all(|(&a, &b)| is_same(func, a, b, depth - 1))
}
