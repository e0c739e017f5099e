//! Loop fission, of the loop over items: a long kernel becomes sections, each of which a group runs before the next.
//!
//! A kernel that goes through a hundred planes of a structure of arrays would take one line of each for a tile. No prefetcher
//! follows so many streams, and at a pitch that is a power of two they all fall in one set of the cache. A section has few, and
//! takes a run of lines from each. Its code is also short enough for several vectors in flight.
//!
//! A section ends at a barrier that the kernel does not have. Its items never meet, so none can tell.

use rustc_hash::FxHashSet;

use super::cut::recomputed_values;
use crate::analysis::cost::leaping_loops;
use crate::analysis::shape::Shapes;
use crate::analysis::strides::{along, is_near};
use crate::ir::tree::Tree;
use crate::ir::{BlockId, ENTRY, Func, Id, Op, Space, Table};
use crate::limits::WARP;
use crate::tuning::{
    CACHE_LINE_BYTES, FEWEST_SECTIONS, FEWEST_WRITTEN_STREAMS, MOST_SECTIONS, OPERATIONS_FOR_A_STREAM, SECTION_STREAMS,
};

/// The addresses that are a line or less from each other: one that they are a constant distance from, and that distance in lines.
type Stream = (Id, i64);

/// An instruction, in the order in which a tile runs them.
struct Step {
    id: Id,
    /// Whether a section may start with it.
    may_start: bool,
    stream: Option<Stream>,
    /// How many values a section that started with it would leave in memory.
    crossing: usize,
}

/// The places at which sections could start.
pub struct Plan {
    starts: Vec<Id>,
    is_sure: bool,
}

impl Plan {
    /// For sections of at least so many streams, or as much arithmetic as goes with them.
    pub fn of(func: &Func, streams: Option<usize>) -> Self {
        let steps = if func.has_barriers() || func.any(Op::may_meet_others) { Vec::new() } else { steps(func) };
        let is_store = |step: &&Step| matches!(func[step.id].op, Op::Store(_));
        let (all, written) = (count_streams(steps.iter()), count_streams(steps.iter().filter(is_store)));
        let least = all.max(steps.len() / OPERATIONS_FOR_A_STREAM).div_ceil(MOST_SECTIONS);
        let starts = starts(&steps, streams.unwrap_or(SECTION_STREAMS).max(least));
        let crossing: usize = starts.iter().map(|&start| steps[start].crossing).sum();
        // Streams that are only read may be a filter's rows, which tiles share.
        let is_sure = written >= FEWEST_WRITTEN_STREAMS && crossing <= 2 * all;
        Self { starts: starts.into_iter().map(|start| steps[start].id).collect(), is_sure }
    }

    /// Whether it is worth a trial.
    pub fn is_promising(&self) -> bool {
        self.starts.len() + 1 >= FEWEST_SECTIONS
    }

    /// Whether it needs none.
    pub fn is_sure(&self) -> bool {
        self.is_promising() && self.is_sure
    }

    pub fn apply(&self, func: &mut Func) {
        for &start in &self.starts {
            let (block, position) = func.place_of(start);
            let section = func.split_at(block, position);
            func[section].barrier = true;
        }
    }
}

/// A sum over the grid that ends in shuffles would take only a warp's width from each page. So the loop gets a section of its own, if
/// items do not meet before its end.
pub fn cut_before_lock_step(func: &mut Func) {
    let tree = Tree::of(func);
    let order = tree.walk(ENTRY);
    let holds = |block: BlockId, test: fn(&Op) -> bool| func[block].insts.iter().any(|&id| test(&func[id].op));
    let meets = |&block: &BlockId| func[block].barrier || holds(block, Op::may_meet_others);
    let Some(first) = order.iter().position(meets) else { return };
    if !order[first..].iter().take_while(|&&it| !func[it].barrier).any(|&it| holds(it, Op::needs_lock_step)) {
        return;
    }
    let is_on_spine = spine(func, &tree, &order);
    let Some(last) = order[..=first].iter().rposition(|&block| is_on_spine[block]) else { return };
    if leaping_loops(func).iter().any(|header| order[..last].contains(header)) {
        let section = func.split_at(order[last], func.phis(order[last]).len());
        func[section].barrier = true;
    }
}

fn count_streams<'a>(steps: impl Iterator<Item = &'a Step>) -> usize {
    steps.filter_map(|step| step.stream).collect::<FxHashSet<_>>().len()
}

/// Each section is between once and twice the least size, and ends where fewest values cross.
fn starts(steps: &[Step], least_streams: usize) -> Vec<usize> {
    let (mut starts, mut start) = (Vec::new(), 0);
    loop {
        let (mut streams, mut best) = (FxHashSet::default(), None::<usize>);
        let is_full = |(place, step): (usize, &Step)| {
            let size = streams.len().max((place - start) / OPERATIONS_FOR_A_STREAM);
            streams.extend(step.stream);
            if size >= least_streams && step.may_start && best.is_none_or(|best| step.crossing < steps[best].crossing) {
                best = Some(place);
            }
            size >= 2 * least_streams && best.is_some()
        };
        let is_last = !steps.iter().enumerate().skip(start).any(is_full);
        let Some(next) = best.filter(|_| !is_last) else { return starts };
        starts.push(next);
        start = next;
    }
}

fn steps(func: &Func) -> Vec<Step> {
    let tree = Tree::of(func);
    let order = tree.walk(ENTRY);
    let (shapes, strides) = (Shapes::in_group(func, &tree), along(func, &tree, 0, [WARP as u32, 1, 1]));
    let is_on_spine = spine(func, &tree, &order);
    let step = |id: Id| {
        let is_global = func[id].op.access().is_some_and(|access| access.space == Space::Global);
        let address = is_global.then(|| func[id].args[0]).filter(|&it| strides[it] != Some(0) && is_near(strides[it]));
        let stream = address.map(|it| func.without_offset(it)).map(|(root, at)| (root, at / CACHE_LINE_BYTES));
        let may_start = is_on_spine[func.block_of(id)] && !matches!(func[id].op, Op::Phi | Op::Returned(_));
        Step { id, may_start, stream, crossing: 0 }
    };
    let mut steps: Vec<Step> = order.iter().flat_map(|&block| func[block].insts.iter().copied()).map(step).collect();

    let recomputed = recomputed_values(func, &tree, &shapes);
    let is_kept = |&id: &Id| func[id].block.is_some() && !recomputed[id] && !shapes[id].is_uniform();
    let (mut live, mut is_made_later) = (FxHashSet::default(), Table::of_values(func, false));
    for step in steps.iter_mut().rev() {
        // What a loop's last turn leaves for its phi is made later.
        is_made_later[step.id] = true;
        live.remove(&step.id);
        live.extend(func[step.id].args.iter().copied().filter(is_kept).filter(|&arg| !is_made_later[arg]));
        step.crossing = live.len();
    }
    steps
}

/// The blocks that an item passes once, unless it has nothing left to do.
fn spine(func: &Func, tree: &Tree, order: &[BlockId]) -> Table<bool> {
    let (mut place, mut is_end) = (Table::of_blocks(func, 0), Table::of_blocks(func, false));
    for (index, &block) in order.iter().enumerate().rev() {
        place[block] = index;
        is_end[block] = func[block].insts.is_empty() && func[block].end.successors().iter().all(|&to| is_end[to]);
    }
    let (mut is_on_spine, mut reach) = (Table::of_blocks(func, false), 0);
    for &block in order.iter().filter(|&&block| !is_end[block]) {
        is_on_spine[block] = reach <= place[block] && tree.loop_of[block].is_none();
        let next = func[block].end.successors().into_iter().filter(|&to| !is_end[to]);
        reach = next.map(|to| place[to]).fold(reach, usize::max);
    }
    is_on_spine
}
