//! Lets items stop inside a region, so that others of their group can run.
//!
//! Each [`Site`] becomes a test and a cut of a weaker kind than a barrier: an item that takes it saves its values, writes
//! its stop in the [`warp::Table`] and ends. The region's start stays whole, so while no test fails it runs as before.
//! Each cut also starts a copy in which items go on; that is cut short at the next meeting or hold, where the scheduler
//! decides, which keeps all the copies together about as large as the region.

mod sites;

use std::mem::offset_of;

use llvm::IntPredicate::{LLVMIntEQ, LLVMIntNE};
use llvm::{Opcode, Type};
use rustc_hash::FxHashMap;
use warp::{Kind, Stop};

use super::cut::{Crossing, Ids, Source, copy_region, element};
use super::{layout, tiling};
use crate::analysis::shape::Shapes;
use crate::analysis::waits::waiting_loops;
use crate::ir::tree::Tree;
use crate::ir::{Access, BlockId, ENTRY, End, Func, Id, Op, Space, Table};
use crate::kernel::{Kernel, Phase, Region};
use crate::limits::WARP;
use crate::tile::Reason;
use crate::tuning::{TURNS_ALONE, TURNS_IN_LOCK_STEP};
use sites::Site;

pub fn add_parking(kernel: &mut Kernel) {
    let all_sites: Vec<Vec<Site>> = kernel.regions.iter().map(|region| find_sites(kernel, region)).collect();
    kernel.waits = all_sites.iter().flatten().any(|site| matches!(site, Site::Poll(_, Kind::Poll, _)));
    let scratch = &mut kernel.scratch;
    // The table is counted in bytes for each item, so that arrays can follow it.
    let table = (scratch.item_bytes * scratch.items).next_multiple_of(align_of::<warp::Table>() as u64);
    let arrays = (table + size_of::<warp::Table>() as u64).div_ceil(scratch.items).next_multiple_of(4);
    let mut places = 0;
    for (region, sites) in kernel.regions.iter_mut().zip(all_sites) {
        if !sites.is_empty() {
            let mut writer = Writer { func: std::mem::take(&mut region.start.func), table, cuts: Vec::new() };
            sites.iter().for_each(|&site| writer.add(site));
            let bytes = writer.split(region, places, arrays, scratch.items);
            places += region.resumes.len() as u32;
            (scratch.item_bytes, scratch.is_for_group) = (scratch.item_bytes.max(bytes), true);
            scratch.table = Some(table);
        }
        drop_masks(&mut region.start.func);
        region.resumes.iter_mut().for_each(|phase| drop_masks(&mut phase.func));
    }
}

/// In the order in which they must be added: a latch's hold comes before its poll.
fn find_sites(kernel: &Kernel, region: &Region) -> Vec<Site> {
    let func = &region.start.func;
    match region.reason {
        Reason::Free | Reason::Uniform => Vec::new(),
        Reason::SpinLock => sites::polls(func, &waiting_loops(func), TURNS_ALONE),
        Reason::LockStep => {
            let (tree, loops) = (Tree::of(func), waiting_loops(func));
            if loops.is_empty() && !may_meet_apart(kernel, func, &tree) {
                return Vec::new();
            }
            [sites::in_lock_step(func, &tree, &loops), sites::polls(func, &loops, TURNS_IN_LOCK_STEP)].concat()
        }
    }
}

fn may_meet_apart(kernel: &Kernel, func: &Func, tree: &Tree) -> bool {
    func.placed().any(|id| func[id].lane_mask().is_some()) && {
        let (mut func, options) = (func.clone(), &kernel.options);
        let warp = tiling::choose(&func, Reason::LockStep, [None; 3], 0, Default::default, &kernel.machine, options);
        layout::lay_out(&mut func, &warp, options.group_size, None);
        sites::may_meet_apart(&func, tree, &Shapes::in_tile(&func, tree, &warp))
    }
}

/// Wherever an operation is still run, the lanes that it names are there.
fn drop_masks(func: &mut Func) {
    let masked: Vec<Id> = func.placed().filter(|&id| func[id].lane_mask().is_some()).collect();
    masked.into_iter().for_each(|id| _ = func[id].args.pop());
    func.sweep();
}

/// `test` branches to `park` or else to `pass`. `park` leads to `resume`, and both `resume` and `pass` to `join`.
#[derive(Clone, Copy)]
struct Cut {
    test: BlockId,
    park: BlockId,
    resume: BlockId,
    pass: BlockId,
    join: BlockId,
    kind: Kind,
}

struct Writer {
    func: Func,
    /// Where the table is in the scratch memory.
    table: u64,
    cuts: Vec<Cut>,
}

impl Writer {
    fn add(&mut self, site: Site) {
        match site {
            Site::Meeting(id) => self.add_meeting(id),
            Site::Hold(id, kind) => {
                let (block, place) = self.func.place_of(id);
                self.add_hold(block, place, kind);
            }
            Site::LatchHold(header, kind) => {
                let block = self.new_latch(header).0;
                self.add_hold(block, 0, kind);
            }
            Site::Poll(header, kind, turns) => self.add_poll(header, kind, turns),
        }
    }

    /// An empty block on a loop's back edge, and its position among the header's predecessors.
    fn new_latch(&mut self, header: BlockId) -> (BlockId, usize) {
        let position = Tree::of(&self.func).entry_and_latch(&self.func, header).1;
        (self.func.split_edge(self.func[header].preds[position], header), position)
    }

    /// Cuts a block at this place. `parks` writes the test at its end.
    fn cut(&mut self, test: BlockId, place: usize, kind: Kind, parks: impl FnOnce(&mut Self) -> Id) -> Cut {
        let join = self.func.split_at(test, place);
        self.func.adopted.iter_mut().filter(|(_, block)| *block == test).for_each(|(_, block)| *block = join);
        let [park, resume, pass] = [(); 3].map(|()| self.func.new_block());
        let condition = parks(self);
        self.func[join].preds.clear();
        self.func.finish(test, End::Branch(condition, park, pass));
        for (from, to) in [(park, resume), (resume, join), (pass, join)] {
            self.func.finish(from, End::Jump(to));
        }
        let cut = Cut { test, park, resume, pass, join, kind };
        self.cuts.push(cut);
        cut
    }

    /// Adds a phi, which must come before all that the block has.
    fn add_phi(&mut self, block: BlockId, args: [Id; 2]) -> Id {
        let phi = self.func.at(block).push(Op::Phi, Type::int(32), &args);
        self.func[block].insts.rotate_right(1);
        phi
    }

    /// Whether a condition holds in any lane that is here.
    fn in_any_lane(&mut self, block: BlockId, condition: Id) -> Id {
        let lanes = self.func.at(block).push(Op::Ballot, Type::int(32), &[condition]);
        self.func.at(block).compare_const(LLVMIntNE, lanes, 0)
    }

    /// The item's word in one of the table's arrays.
    fn word(&mut self, block: BlockId, array: usize) -> (Access, Id) {
        element(&mut self.func, block, self.table + array as u64, Type::int(32))
    }

    fn store(&mut self, block: BlockId, array: usize, value: Id) {
        let (access, address) = self.word(block, array);
        self.func.at(block).store(access, address, value);
    }

    /// The address of the table's `last_parked`, and the value that stands there for the item's warp.
    fn last_parked(&mut self, block: BlockId) -> (Id, Id) {
        let mut out = self.func.at(block);
        let (scratch, item) =
            (out.push(Op::Scratch, Type::pointer(0), &[]), out.push(Op::LinearId, Type::int(32), &[]));
        let warp = out.binary_const(Opcode::LLVMLShr, item, WARP.ilog2().into());
        let address = out.offset(scratch, (self.table + offset_of!(warp::Table, last_parked) as u64) as i64);
        (address, out.binary_const(Opcode::LLVMAdd, warp, 1))
    }

    fn add_hold(&mut self, block: BlockId, place: usize, kind: Kind) {
        self.cut(block, place, kind, |this| {
            let (address, own) = this.last_parked(block);
            let last = this.func.at(block).push(Op::Load(TABLE_ACCESS), Type::int(32), &[address]);
            let is_own = this.func.at(block).compare(LLVMIntEQ, last, own);
            this.in_any_lane(block, is_own)
        });
    }

    fn add_meeting(&mut self, id: Id) {
        let ((block, place), inst, word) = (self.func.place_of(id), self.func[id].clone(), Type::int(32));
        let mask = inst.lane_mask().expect("a meeting names its lanes");
        let kind = match inst.op {
            Op::Shuffle => Kind::Shuffle,
            Op::Ballot => Kind::Ballot,
            _ => Kind::Barrier,
        };
        let cut = self.cut(block, place, kind, |this| {
            let (always, mut out) = (this.func.int(Type::int(1), 1), this.func.at(block));
            let here = out.push(Op::Ballot, word, &[always]);
            let present = out.binary(Opcode::LLVMAnd, mask, here);
            let misses = out.compare(LLVMIntNE, present, mask);
            this.in_any_lane(block, misses)
        });
        self.func[cut.join].insts.remove(0);
        let passed = self.func.at(cut.pass).push(inst.op.clone(), inst.ty, &inst.args);
        self.func[passed].origin = inst.origin;
        self.store(cut.park, offset_of!(warp::Table, masks), mask);
        if kind == Kind::Barrier {
            return;
        }
        let value = self.func.at(cut.park).resize(inst.args[0], word, false);
        self.store(cut.park, offset_of!(warp::Table, values), value);
        if kind == Kind::Shuffle {
            self.store(cut.park, offset_of!(warp::Table, sources), inst.args[1]);
        }
        let (access, address) = self.word(cut.resume, offset_of!(warp::Table, values));
        let given = self.func.at(cut.resume).push(Op::Load(access), word, &[address]);
        let result = self.add_phi(cut.join, [given, passed]);
        self.func.substitute(&FxHashMap::from_iter([(id, result)]));
    }

    fn add_poll(&mut self, header: BlockId, kind: Kind, most_turns: i64) {
        let ((latch, position), zero) = (self.new_latch(header), self.func.int(Type::int(32), 0));
        let turns = self.add_phi(header, [zero; 2]);
        let next = self.func.at(latch).binary_const(Opcode::LLVMAdd, turns, 1);
        let cut = self.cut(latch, 1, kind, |this| this.func.at(latch).compare_const(LLVMIntEQ, next, most_turns));
        self.func[turns].args[position] = self.add_phi(cut.join, [zero, next]);
    }

    /// Gives the region its start and its resumes, whose places follow `before`. Returns where their arrays end.
    fn split(mut self, region: &mut Region, before: u32, arrays: u64, items: u64) -> u64 {
        let tree = Tree::of(&self.func);
        let mut rank = Table::of_blocks(&self.func, 0);
        tree.walk(ENTRY).into_iter().enumerate().for_each(|(place, block)| rank[block] = place);
        self.cuts.sort_by_key(|cut| rank[cut.park]);
        for (cut, place) in self.cuts.clone().into_iter().zip(before + 1..) {
            let stop = self.func.int(Type::int(32), Stop::new(place, cut.kind).0.into());
            self.store(cut.park, offset_of!(warp::Table, stops), stop);
            let (address, own) = self.last_parked(cut.park);
            self.func.at(cut.park).store(TABLE_ACCESS, address, own);
        }

        let (func, resumes) = (&self.func, self.cuts.iter().map(|cut| cut.resume).collect::<Vec<_>>());
        let crossing = Crossing::of(func, &tree, &|id| func[id].block.is_none(), Ids::ByPlace, &resumes, arrays);
        let mut source = Source::new(func, &tree, &crossing, &resumes, |_| End::Park, items);
        region.start.func = copy_region(&source, ENTRY);
        let waits_for_others = |cut: &&Cut| !matches!(cut.kind, Kind::Poll | Kind::LocalPoll);
        self.cuts.iter().filter(waits_for_others).for_each(|cut| source.forced[cut.test] = true);
        region.resumes = resumes.iter().map(|&resume| Phase::new(copy_region(&source, resume))).collect();
        crossing.bytes
    }
}

const TABLE_ACCESS: Access = Access::plain(Space::Unknown, 4);
