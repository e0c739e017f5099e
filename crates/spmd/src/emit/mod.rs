//! The work-group function: loops over groups and tiles around each region, and the jumps from region to region.

mod frame;
mod resume;
mod widen;

use llvm::{Builder, Function, IntPredicate, Module, Ordering, Type, Value};

use frame::Frame;
use resume::Parking;
use widen::Widener;
pub use widen::{call_by_lane, safe_divisor, takes_option};

use crate::import::Lanes;
use crate::ir::tree::Tree;
use crate::ir::{Func, Id, Op};
use crate::kernel::{Kernel, Phase, Region};
use crate::options::Options;
use crate::report::RegionReport;
use crate::tile::Reason;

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
    parking: Option<Parking>,
    kernel: &'a Kernel,
    options: Options,
}

pub fn emit(module: &Module, function: Function, kernel: &Kernel) -> Vec<RegionReport> {
    let params = function.params();
    let &[scratch, x, y, z, first, end, group_y, group_z] = &params[params.len() - own_params().len()..] else {
        unreachable!()
    };
    let (b, word, regions) = (Builder::at_end(function.append_block()), Type::int(32), &kernel.regions);
    let size = match kernel.lanes {
        Lanes::Groups => [b.resize(b.sub(end, first), word, false), word.const_int(1), word.const_int(1)],
        _ => kernel.options.group_size.map_or([x, y, z], |size| size.map(|extent| word.const_int(extent.into()))),
    };
    let frame = Frame::new(&b, scratch, size, &kernel.slots);
    let parking = kernel.scratch.table.map(|table| Parking::new(module, &b, &frame, table));
    let streams = kernel.options.streams && !regions.iter().any(|region| may_publish(&region.start.func));
    let writer = Writer { b, frame, parking, kernel, options: Options { streams, ..kernel.options } };

    let mut reports = Vec::new();
    if kernel.lanes == Lanes::Groups {
        reports.push(writer.region(0, [first, group_y, group_z], None));
    } else if regions.len() == 1 && kernel.options.merge_groups && runs_in_long_rows(&regions[0]) {
        reports.push(writer.region(0, [first, group_y, group_z], Some(end)));
    } else {
        count(&writer.b, first, end, 1, |group_x| reports = writer.group([group_x, group_y, group_z]));
    }
    if streams {
        // Such stores are not ordered with others by anything less.
        writer.b.fence(Ordering::LLVMAtomicOrderingSequentiallyConsistent);
    }
    writer.b.ret(None);
    reports
}

/// Whether another thread might learn of a store before the function returns.
fn may_publish(func: &Func) -> bool {
    func.any(|op| op.signals() || matches!(op, Op::Fence(_) | Op::Call(_)))
}

/// Whether it is better to run a row of many groups before the next row of any: so when each item touches memory a
/// few times, which then streams, but not when a loop's accesses are what the rows of a group share.
fn runs_in_long_rows(region: &Region) -> bool {
    let (func, tree) = (&region.start.func, Tree::of(&region.start.func));
    let loads_in_loop = |id: Id| matches!(func[id].op, Op::Load(_)) && tree.loop_of[func.block_of(id)].is_some();
    region.resumes.is_empty() && !func.any(Op::polls) && !func.placed().any(loads_in_loop)
}

impl Writer<'_> {
    /// Runs one group from region to region.
    fn group(&self, group: [Value; 3]) -> Vec<RegionReport> {
        let (b, word, regions) = (&self.b, Type::int(32), &self.kernel.regions);
        let starts: Vec<llvm::Block> = regions.iter().map(|_| b.new_block()).collect();
        let finished = b.new_block();
        b.jump(starts[0]);
        let region = |index: usize| {
            b.move_to(starts[index]);
            b.store(word.const_int(-1), self.frame.next);
            let report = self.region(index, group, None);
            match regions[index].yields()[..] {
                [only] if !regions[index].returns() => drop(b.jump(starts[only])),
                ref yields => {
                    let cases: Vec<_> = yields.iter().map(|&to| (word.const_int(to as i64), starts[to])).collect();
                    b.switch(b.load(word, self.frame.next), finished, &cases);
                }
            }
            report
        };
        let reports = (0..regions.len()).map(region).collect();
        b.move_to(finished);
        reports
    }

    fn widener<'a>(&'a self, phase: &'a Phase) -> Widener<'a> {
        Widener::new(phase, &self.kernel.machine, &self.options, &self.frame, &self.b)
    }

    /// Runs a region for all items of `group`, or if `row_end` is given, of all groups from it up to that x id.
    fn region(&self, index: usize, group: [Value; 3], row_end: Option<Value>) -> RegionReport {
        let (b, word, region) = (&self.b, Type::int(32), &self.kernel.regions[index]);
        let Phase { tile, bounds, .. } = &region.start;
        let mut widener = self.widener(&region.start);
        let mut resumes: Vec<Widener> = region.resumes.iter().map(|phase| self.widener(phase)).collect();
        // Now, since an item that finishes changes the slots.
        resumes.iter_mut().for_each(|resume| resume.emit_floating(group));
        let one = word.const_int(1);
        let extents = match (region.reason, tile.flat) {
            (Reason::Uniform, _) => [one; 3],
            (_, true) => [self.frame.items(b), one, one],
            _ => self.frame.size,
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
        if let Some(parking) = self.parking.as_ref().filter(|_| !resumes.is_empty()) {
            let before: usize = self.kernel.regions[..index].iter().map(|region| region.resumes.len()).sum();
            parking.run_turns(b, &mut resumes, before + 1);
        }
        report(region, widener)
    }
}

fn report(region: &Region, widener: Widener) -> RegionReport {
    let Phase { func, tile, .. } = &region.start;
    // Ids are computed again in every region, and keep the line of their first use.
    let own = func.placed().filter(|&id| !func[id].op.is_pure() && !func[id].op.is_item_id());
    let lines = own.filter_map(|id| func[id].origin).map(Value::line).filter(|&line| line != 0);
    RegionReport {
        line: lines.min().unwrap_or(0),
        lanes: tile.lanes,
        columns: tile.columns,
        rows: tile.rows,
        reason: tile.reason,
        parks: !region.resumes.is_empty(),
        has_loop: widener.has_loop(),
        most_in_flight: widener.most_in_flight(),
        transposes: widener.transposes,
        has_slow_arithmetic: widener.has_slow_arithmetic(),
        is_narrow: widener.is_narrow(),
        notes: widener.notes,
    }
}
