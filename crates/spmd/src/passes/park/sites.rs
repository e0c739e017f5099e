//! Where a region's items may have to park.

use std::collections::BTreeSet;

use warp::Kind;

use crate::analysis::reach::{Direction, reach};
use crate::analysis::shape::Shapes;
use crate::analysis::waits::{PollingLoop, critical_sections};
use crate::ir::tree::Tree;
use crate::ir::{BlockId, ENTRY, Func, Id, Op, Table};
use crate::tuning::TURNS_WATCHING;

#[derive(Clone, Copy)]
pub enum Site {
    /// A warp operation that names its lanes.
    Meeting(Id),
    /// Before an instruction that relies on lock-step.
    Hold(Id, Kind),
    /// On the back edge of the loop with this header, so that no lane gets a turn ahead of those that are parked.
    LatchHold(BlockId, Kind),
    /// On the back edge of a waiting loop, after this many turns.
    Poll(BlockId, Kind, i64),
}

/// Whether lanes that a branch has parted may come to warp operations that name their lanes, while they are apart.
pub fn may_meet_apart(func: &Func, tree: &Tree, shapes: &Shapes) -> bool {
    let meetings: Vec<Id> = func.placed().filter(|&id| func[id].lane_mask().is_some()).collect();
    let mut meets = Table::of_blocks(func, false);
    meetings.iter().for_each(|&id| meets[func.block_of(id)] = true);
    let leads_to_one = reach(func, &meetings, Direction::Backward, |_| false).blocks;
    let order = tree.walk(ENTRY);
    let mut rank = Table::of_blocks(func, 0);
    order.iter().enumerate().for_each(|(place, &block)| rank[block] = place);

    // Follows the lanes in the order in which a tile runs them, until only one party is left.
    let parts_a_meeting = |branch: BlockId| {
        let mut pending: BTreeSet<usize> = func[branch].end.successors().into_iter().map(|to| rank[to]).collect();
        let mut seen = pending.clone();
        while let Some(block) = pending.pop_first().map(|place| order[place]) {
            if pending.is_empty() {
                return false;
            }
            if meets[block] && pending.iter().any(|&other| leads_to_one[order[other]]) {
                return true;
            }
            pending.extend(func[block].end.successors().into_iter().map(|to| rank[to]).filter(|&to| seen.insert(to)));
        }
        false
    };
    order.iter().any(|&block| shapes.diverges(func[block].end) && parts_a_meeting(block))
}

/// `turns` is for a loop that may wait for its own group.
pub fn polls(func: &Func, loops: &[PollingLoop], turns: i64) -> Vec<Site> {
    let site = |found: &PollingLoop| match found.is_local(func) {
        true => Site::Poll(found.header, Kind::LocalPoll, turns),
        false => {
            let only_reads = found.polls.iter().all(|&poll| matches!(func[poll].op, Op::Load(_)));
            Site::Poll(found.header, Kind::Poll, if only_reads { TURNS_WATCHING } else { turns })
        }
    };
    loops.iter().map(site).collect()
}

/// The sites of a region in lock-step, other than its polls. Once some lanes may be parked, the rest must wait for them
/// wherever they would be missed.
pub fn in_lock_step(func: &Func, tree: &Tree, loops: &[PollingLoop]) -> Vec<Site> {
    let meetings: Vec<Id> = func.placed().filter(|&id| func[id].lane_mask().is_some()).collect();
    let polls = loops.iter().flat_map(|found| &found.polls);
    let causes: Vec<Id> = meetings.iter().chain(polls).copied().collect();
    let after_cause = reach(func, &causes, Direction::Forward, |_| false).insts;
    let critical = critical_sections(func, loops);
    let signals: Vec<Id> = func.placed().filter(|&id| func[id].op.signals()).collect();
    let before_signal = reach(func, &signals, Direction::Backward, |_| false).insts;

    let mut sites: Vec<Site> = meetings.iter().map(|&id| Site::Meeting(id)).collect();
    let mut holds = Vec::new();
    for block in func.block_ids() {
        // After one hold the lanes stay together until the block ends, or until they meet others.
        for stretch in func[block].insts.split(|&id| func[id].lane_mask().is_some()) {
            // Where a warp exchanges values after such a loop, one lane has taken the lock for all.
            let is_shared = !loops.iter().any(|found| tree.holds(found.header, block))
                && stretch.iter().any(|&id| func.exchanges_values(id));
            let may_wait = |id: Id| after_cause[id] && (is_shared || !critical[id]);
            let needy = || stretch.iter().filter(|&&id| may_need_hold(&func[id].op) && may_wait(id));
            let is_firm = |&id: &Id| func.exchanges_values(id) || !before_signal[id] && !func[id].op.signals();
            let kind = if needy().any(is_firm) { Kind::Hold } else { Kind::SoftHold };
            holds.extend(needy().next().map(|&id| (id, kind)));
        }
    }
    sites.extend(holds.iter().map(|&(id, kind)| Site::Hold(id, kind)));

    for header in tree.headers() {
        let is_inside = |id: &Id| tree.holds(header, func.block_of(*id));
        let latch = func[header].preds[tree.entry_and_latch(func, header).1];
        let is_critical = func[latch].insts.last().is_some_and(|&id| critical[id] && !func[id].op.signals());
        let kinds: Vec<Kind> = holds.iter().filter(|(id, _)| is_inside(id)).map(|&(_, kind)| kind).collect();
        if !kinds.is_empty() && !is_critical {
            sites.push(Site::LatchHold(header, if kinds.contains(&Kind::Hold) { Kind::Hold } else { Kind::SoftHold }));
        }
    }
    sites
}

/// A volatile store may overwrite what a lane that is further back has yet to read.
fn may_need_hold(op: &Op) -> bool {
    op.relies_on_warp() || matches!(op, Op::Store(access) if access.polled && access.may_be_local())
}
