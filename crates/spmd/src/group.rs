//! The work-group function: loops over groups and tiles around each region, and the jumps from region to region.

use std::cell::RefCell;

use llvm::{Builder, Function, IntPredicate, Type, Value, VariableRecord};
use rustc_hash::FxHashMap;

use crate::cut::{Region, Regions};
use crate::distribute::distribute;
use crate::import::Lanes;
use crate::ir::{Func, Op};
use crate::majority::share_majorities;
use crate::tile::{Reason, Tile};
use crate::tree::Tree;
use crate::trim;
use crate::widen::Widener;
use crate::{Machine, Options, RegionReport, SLACK_BYTES};

/// The work-group function's own parameters and variables.
pub struct Frame {
    pub scratch: Value,
    pub size: [Value; 3],
    pub slots: Vec<Value>,
    /// The region that the items have reached.
    pub next: Value,
    /// Memory that inactive lanes may read and write.
    pub dummy: Value,
    buffers: RefCell<Vec<Value>>,
    holders: RefCell<FxHashMap<VariableRecord, Value>>,
}

impl Frame {
    /// Where a debugger looks for the address of the current item's variable.
    pub fn holder(&self, b: &Builder, record: VariableRecord) -> Value {
        *self.holders.borrow_mut().entry(record).or_insert_with(|| {
            let holder = b.alloca(Type::pointer(0));
            record.repeat_through(holder, b.block());
            holder
        })
    }

    /// Room for a value of each item of a tile.
    pub fn buffer(&self, b: &Builder, index: usize) -> Value {
        let mut buffers = self.buffers.borrow_mut();
        while buffers.len() <= index {
            buffers.push(aligned(b, 16 * MOST_ITEMS));
        }
        buffers[index]
    }
}

/// The most items in a tile.
pub const MOST_ITEMS: u64 = 128;

fn aligned(b: &Builder, bytes: u64) -> Value {
    let memory = b.alloca(Type::int(8).array(bytes));
    memory.set_alignment(64);
    memory
}

/// The parameters that follow the item function's: the scratch memory, the group's size, the first and the end of the
/// groups' x ids, and their y and z ids.
pub fn own_params() -> [Type; 8] {
    let (word, long) = (Type::int(32), Type::int(64));
    [Type::pointer(0), word, word, word, long, long, long, long]
}

/// Runs `body` for `first`, `first + step`… below `end`, and at least once.
fn count(b: &Builder, first: Value, end: Value, step: usize, body: impl FnOnce(Value)) {
    if first.as_int().zip(end.as_int()).is_some_and(|(first, end)| first + step as i64 >= end) {
        return body(first);
    }
    let (before, top) = (b.block(), b.new_block());
    b.jump(top);
    b.move_to(top);
    let index = b.phi(first.ty(), &[(first, before)]);
    body(index);
    let (next, done) = (b.add(index, first.ty().const_int(step as i64)), b.new_block());
    next.set_no_signed_wrap();
    next.set_no_unsigned_wrap();
    index.add_incoming(next, b.block());
    b.branch(b.icmp(IntPredicate::LLVMIntULT, next, end), top, done);
    b.move_to(done);
}

struct Writer<'a> {
    b: Builder,
    frame: Frame,
    machine: &'a Machine,
    options: &'a Options,
    private_items: Option<u64>,
}

pub fn emit(
    function: Function,
    regions: Regions,
    private_items: Option<u64>,
    lanes: Lanes,
    machine: &Machine,
    options: &Options,
) -> Vec<RegionReport> {
    let params = function.params();
    let &[scratch, x, y, z, first, end, group_y, group_z] = &params[params.len() - own_params().len()..] else {
        unreachable!()
    };
    let b = Builder::at_end(function.append_block());
    let word = Type::int(32);
    let size = match lanes {
        Lanes::Groups => [b.resize(b.sub(end, first), word, false), word.const_int(1), word.const_int(1)],
        _ => options.group_size.map_or([x, y, z], |size| size.map(|extent| word.const_int(extent.into()))),
    };
    let frame = Frame {
        scratch,
        size,
        slots: regions.slots.iter().map(|&ty| b.alloca(ty)).collect(),
        next: b.alloca(word),
        dummy: aligned(&b, SLACK_BYTES),
        buffers: RefCell::default(),
        holders: RefCell::default(),
    };
    let writer = Writer { b, frame, machine, options, private_items };
    let (b, frame) = (&writer.b, &writer.frame);
    let mut reports = Vec::new();
    let mut list = regions.list;
    if lanes == Lanes::Groups {
        reports.push(writer.region(list.remove(0), [first, group_y, group_z], None));
    } else if list.len() == 1 && options.merge_groups && runs_in_long_rows(&list[0].func) {
        reports.push(writer.region(list.remove(0), [first, group_y, group_z], Some(end)));
    } else {
        count(b, first, end, 1, |group_x| {
            let starts: Vec<llvm::Block> = list.iter().map(|_| b.new_block()).collect();
            let finished = b.new_block();
            b.jump(starts[0]);
            for (region, &start) in list.into_iter().zip(&starts) {
                b.move_to(start);
                let (yields, returns) = (region.yields(), region.returns());
                b.store(word.const_int(-1), frame.next);
                reports.push(writer.region(region, [group_x, group_y, group_z], None));
                match yields[..] {
                    [only] if !returns => drop(b.jump(starts[only])),
                    _ => {
                        let cases: Vec<_> = yields.iter().map(|&to| (word.const_int(to as i64), starts[to])).collect();
                        b.switch(b.load(word, frame.next), finished, &cases);
                    }
                }
            }
            b.move_to(finished);
        });
    }
    if options.streams {
        // Such stores are not ordered with others.
        b.intrinsic("llvm.x86.sse.sfence", &[], &[]);
    }
    b.ret(None);
    reports
}

/// Whether it is better to run a row of many groups before the next row of any: so when each item touches memory a
/// few times, which then streams, but not when a loop's accesses are what the rows of a group share.
fn runs_in_long_rows(func: &Func) -> bool {
    let tree = Tree::of(func);
    let in_loop = |id: crate::ir::Id| func[id].block.is_some_and(|block| tree.loop_of[block].is_some());
    !func.placed().any(|id| func[id].op.polls() || matches!(func[id].op, Op::Load(_)) && in_loop(id))
}

impl Writer<'_> {
    /// Runs a region for all items of `group`, or if `row_end` is given, of all groups from it up to that x id.
    fn region(&self, Region { mut func, once }: Region, group: [Value; 3], row_end: Option<Value>) -> RegionReport {
        let (b, word) = (&self.b, Type::int(32));
        let mut bounds = trim::bounds(&mut func);
        let known = bounds.map(|bound| usize::try_from(func.as_int(bound?)?).ok());
        let tile =
            if once { Tile::single(Reason::Uniform) } else { Tile::choose(&func, known, self.machine, self.options) };
        if tile.flat {
            bounds = [None; 3];
        }
        // AVX-512 has one instruction for any function of three values.
        if !self.machine.mask_registers && !self.options.debug {
            share_majorities(&mut func);
        }
        if self.options.hot && tile.lanes > 1 {
            distribute(&mut func, self.machine.vector_registers, tile.parts());
        }
        tile.lay_out(&mut func, self.options.group_size, self.private_items);
        let live = func.sweep_keeping(bounds.into_iter().flatten());
        let mut widener = Widener::new(&func, &live, &tile, self.machine, self.options, &self.frame, b);
        let ([x, y, z], one) = (self.frame.size, word.const_int(1));
        let extents = match (once, tile.flat) {
            (true, _) => [one; 3],
            (_, true) => [b.mul(b.mul(x, y), z), one, one],
            _ => [x, y, z],
        };
        let rows = |ends: [Value; 3], body: &mut dyn FnMut(Value, Value)| {
            count(b, word.zero(), ends[2], 1, |z| count(b, word.zero(), ends[1], tile.rows, |y| body(y, z)));
        };
        let row = |widener: &mut Widener, end: Value, y: Value, z: Value| {
            count(b, word.zero(), end, tile.row_length(), |x| widener.emit_tile([x, y, z], extents[0]));
        };
        let trimmed = |widener: &Widener| {
            std::array::from_fn(|axis| {
                let Some(bound) = bounds[axis].map(|bound| widener.scalar(bound)) else { return extents[axis] };
                let whole = b.resize(extents[axis], bound.ty(), false);
                b.resize(b.select(b.icmp(IntPredicate::LLVMIntULT, bound, whole), bound, whole), word, false)
            })
        };
        if let Some(end) = row_end {
            rows(extents, &mut |y, z| {
                count(b, group[0], end, 1, |group_x| {
                    widener.emit_floating([group_x, group[1], group[2]]);
                    let [end, ..]: [Value; 3] = trimmed(&widener);
                    row(&mut widener, end, y, z);
                });
            });
        } else {
            widener.emit_floating(group);
            let ends = trimmed(&widener);
            rows(ends, &mut |y, z| row(&mut widener, ends[0], y, z));
        }
        // Ids are computed again in every region, and keep the line of their first use.
        let own = func.placed().filter(|&id| !func[id].op.is_pure() && !func[id].op.is_item_id());
        let lines = own.filter_map(|id| func[id].origin).map(Value::line).filter(|&line| line != 0);
        RegionReport {
            line: lines.min().unwrap_or(0),
            lanes: tile.lanes,
            columns: tile.columns,
            rows: tile.rows,
            reason: tile.reason,
            has_loop: widener.has_loop(),
            most_in_flight: widener.most_in_flight(),
            transposes: widener.transposes,
            has_slow_arithmetic: widener.has_slow_arithmetic(),
            is_narrow: widener.is_narrow(),
            notes: widener.notes,
        }
    }
}
