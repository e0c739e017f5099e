//! A kernel on its way through the passes.

use std::fmt::{Display, Formatter};

use llvm::Type;

use crate::import::Lanes;
use crate::ir::{End, Func, Id, Op};
use crate::limits::{MOST_GROUP_ITEMS, WARP};
use crate::options::{Machine, Options};
use crate::report::Sections;
use crate::tile::{Reason, Tile};

pub struct Kernel {
    /// The first starts the kernel, and is all of it until it is cut. [`End::Yield`] counts in this list.
    pub regions: Vec<Region>,
    /// What runs instead of the only region, in the launches that it suits.
    pub spans: Option<Spans>,
    /// The types of the values that all items carry across a cut alike.
    pub slots: Vec<Type>,
    pub scratch: Scratch,
    pub lanes: Lanes,
    pub machine: Machine,
    /// With the group's size as the regions see it.
    pub options: Options,
    pub lane_axis: usize,
    pub densest_axis: usize,
    pub walks_rows: bool,
    pub sections: Sections,
    /// If each launch decides whether stores pass the caches, the bytes that an item moves.
    pub streamed_bytes: Option<u32>,
    pub may_compact: bool,
    pub reads_lists: bool,
    pub waits: bool,
    /// Whether any loop might wait, even one that goes round through barriers.
    pub may_wait: bool,
    /// Whether it has a fence, or a call that may hold one.
    pub may_fence: bool,
}

/// What all items run before any starts another.
pub struct Region {
    pub start: Phase,
    /// If the group's size is not known, a copy of `start` for whole tiles, which leaves it only the rest.
    pub bulk: Option<Phase>,
    /// Where parked items go on. The scheduler numbers these through the whole kernel, from 1.
    pub resumes: Vec<Phase>,
    /// If the group may be [parted](crate::passes::cut) at its end, the regions at which items may then stand, in order.
    pub awaited: Vec<usize>,
    pub reason: Reason,
    /// For its [report](crate::RegionReport::latency).
    pub latency: f32,
    /// Whether the loops over its tiles are short enough to unroll whole.
    pub may_unroll: bool,
}

/// A kernel that runs by [spans](crate::passes::spans). The values all float.
pub struct Spans {
    /// Its local ids count through a span, and their bound is its length.
    pub phase: Phase,
    /// If that has several vectors, a copy with one, for what would leave half of them idle.
    pub rest: Option<Phase>,
    /// The global id of a group's first item, and what that grows by from group to group.
    pub first: Id,
    pub group_items: Id,
    pub is_suited: Id,
    pub grid_stride: Option<GridStride>,
}

/// An item also runs for each further `step` of its id, and for no id from `end` on.
#[derive(Clone, Copy)]
pub struct GridStride {
    pub step: Id,
    pub end: Id,
}

/// Code for one tile of items.
#[derive(Clone)]
pub struct Phase {
    pub func: Func,
    pub tile: Tile,
    /// For each axis, a floating value at or past which local ids have no work.
    pub bounds: [Option<Id>; 3],
}

/// The scratch memory holds arrays with an element for each item, and among them the table of parked items.
pub struct Scratch {
    /// The length of an array for the whole group.
    pub items: u64,
    pub item_bytes: u64,
    pub align: u64,
    /// Whether it holds the whole group's items, and not just those of the tile that is running.
    pub is_for_group: bool,
    /// Where the [`warp::Table`] is, if items may park.
    pub table: Option<u64>,
}

impl Kernel {
    pub fn new(func: Func, lanes: Lanes, machine: &Machine, options: &Options) -> Self {
        let group_size = options.group_size.filter(|_| lanes != Lanes::Groups);
        let group_items = group_size.map_or(MOST_GROUP_ITEMS, |size| size.into_iter().map(u64::from).product());
        // A little longer than a power of two, so that arrays fall on different cache sets.
        let items = group_items.next_multiple_of(WARP as u64) + WARP as u64;
        Self {
            may_fence: func.any(|op| matches!(op, Op::Fence(_) | Op::Call(_))),
            regions: vec![Region::new(func)],
            spans: None,
            slots: Vec::new(),
            scratch: Scratch { items, item_bytes: 0, align: 1, is_for_group: false, table: None },
            lanes,
            machine: *machine,
            options: Options { group_size, ..*options },
            lane_axis: 0,
            densest_axis: 0,
            walks_rows: false,
            sections: Sections::None,
            streamed_bytes: None,
            may_compact: false,
            reads_lists: false,
            waits: false,
            may_wait: false,
        }
    }

    /// The kernel before it is cut.
    pub fn whole(&mut self) -> &mut Func {
        &mut self.regions[0].start.func
    }

    /// The items in its largest tile, or in a warp if that has more.
    pub fn tile_items(&self) -> u64 {
        let phases = self.regions.iter().flat_map(|region| std::iter::once(&region.start).chain(&region.bulk));
        phases.chain(self.spans.iter().map(|it| &it.phase)).map(|phase| phase.tile.items()).fold(WARP, usize::max)
            as u64
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.scratch.item_bytes * self.scratch.private_items().unwrap_or(self.tile_items())
    }

    pub fn phases(&mut self) -> impl Iterator<Item = &mut Phase> {
        self.regions
            .iter_mut()
            .flat_map(|region| std::iter::once(&mut region.start).chain(&mut region.bulk).chain(&mut region.resumes))
            .chain(self.spans.iter_mut().flat_map(|spans| std::iter::once(&mut spans.phase).chain(&mut spans.rest)))
    }
}

impl Region {
    pub fn new(func: Func) -> Self {
        Self {
            start: Phase::new(func),
            bulk: None,
            resumes: Vec::new(),
            awaited: Vec::new(),
            reason: Reason::Free,
            latency: 0.0,
            may_unroll: false,
        }
    }

    /// The phase that does most of its work.
    pub fn main(&self) -> &Phase {
        self.bulk.as_ref().unwrap_or(&self.start)
    }

    /// The regions that may follow.
    pub fn yields(&self) -> Vec<usize> {
        let ends = self.start.func.blocks.iter().map(|block| block.end);
        let mut next: Vec<usize> =
            ends.filter_map(|end| if let End::Yield(to) = end { Some(to) } else { None }).collect();
        next.sort_unstable();
        next.dedup();
        next
    }

    pub fn returns(&self) -> bool {
        self.start.func.blocks.iter().any(|block| block.end == End::Return)
    }
}

impl Phase {
    pub fn new(func: Func) -> Self {
        Self { func, tile: Tile::single(Reason::Free), bounds: [None; 3] }
    }
}

impl Scratch {
    /// How many items' private arrays are kept at once, or `None` if only the tile's.
    pub fn private_items(&self) -> Option<u64> {
        self.is_for_group.then_some(self.items)
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter) -> std::fmt::Result {
        let mut places = 1..;
        for (index, region) in self.regions.iter().enumerate() {
            write!(f, "region {index}, {:?}{}", region.reason, region.start)?;
            region.bulk.iter().try_for_each(|phase| write!(f, "bulk{phase}"))?;
            region.resumes.iter().zip(&mut places).try_for_each(|(phase, place)| write!(f, "resume {place}{phase}"))?;
        }
        self.spans.iter().try_for_each(|spans| write!(f, "spans{}", spans.phase))
    }
}

impl Display for Phase {
    fn fmt(&self, f: &mut Formatter) -> std::fmt::Result {
        let Tile { lanes, columns, rows, .. } = self.tile;
        if self.tile.items() > 1 {
            write!(f, ", tile {lanes}x{columns}x{rows}")?;
        }
        for (axis, bound) in ["x", "y", "z"].into_iter().zip(self.bounds) {
            let shown = bound.map(|id| self.func.as_int(id).map_or(id.to_string(), |limit| limit.to_string()));
            shown.into_iter().try_for_each(|limit| write!(f, ", {axis} < {limit}"))?;
        }
        write!(f, ":\n{}", self.func)
    }
}
