//! The work-group function: loops over groups and tiles around each region, and the jumps from region to region.

mod frame;
mod resume;
mod spans;
mod tiles;
mod widen;

use llvm::{Builder, Function, Module, Type, Value};

use frame::Frame;
use resume::{Parking, Pauses};
use tiles::{Tiles, count};
use widen::Widener;
pub use widen::{call_by_lane, safe_divisor, takes_option};

use crate::forwarding;
use crate::import::Lanes;
use crate::ir::tree::Tree;
use crate::ir::{Id, Op};
use crate::kernel::{Kernel, Phase, Region};
use crate::options::Options;
use crate::report::RegionReport;
use crate::tile::Reason;

/// The parameters that follow the item function's: the scratch memory, the group's size, the first and the end of the
/// groups' x ids, their y and z ids, and whether to store past the caches.
pub fn own_params() -> [Type; 9] {
    let (word, long) = (Type::int(32), Type::int(64));
    [Type::pointer(0), word, word, word, long, long, long, long, Type::int(1)]
}

pub fn scratch_param(function: Function) -> Value {
    function.param((function.params().len() - own_params().len()) as u32)
}

struct Writer<'a> {
    b: Builder,
    frame: Frame,
    parking: Option<Parking>,
    pauses: Option<Pauses>,
    kernel: &'a Kernel,
    options: Options,
}

pub fn emit(module: &Module, function: Function, kernel: &Kernel) -> Vec<RegionReport> {
    let params = function.params();
    let &[scratch, x, y, z, first, end, group_y, group_z, is_asked_to_stream] =
        &params[params.len() - own_params().len()..]
    else {
        unreachable!()
    };
    let (b, word, regions) = (Builder::at_end(function.append_block()), Type::int(32), &kernel.regions);
    let mut size = match kernel.lanes {
        Lanes::Groups => [word.const_int(1); 3],
        _ => kernel.options.group_size.map_or([x, y, z], |size| size.map(|extent| word.const_int(extent.into()))),
    };
    let are_joined = kernel.lanes == Lanes::Groups || kernel.options.joins_groups;
    if are_joined {
        size[0] = b.mul(size[0], b.resize(b.sub(end, first), word, false));
    }
    let streams =
        kernel.streamed_bytes.map_or(Type::int(1).const_int(kernel.options.streams.into()), |_| is_asked_to_stream);
    let frame = Frame::new(&b, scratch, size, streams, kernel);
    let parking = kernel.scratch.table.map(|table| Parking::new(module, &b, &frame, table));
    let has_rounds = (0..regions.len()).any(|index| starts_round(regions, index));
    let pauses = (kernel.may_wait && has_rounds).then(|| Pauses::new(module, &b));
    let writer = Writer { b, frame, parking, pauses, kernel, options: kernel.options };

    if let Some(spans) = &kernel.spans {
        let phase = writer.widener(&regions[0], &spans.phase, &writer.options);
        let seldom = writer.seldom();
        let rest = spans.rest.as_ref().map(|rest| writer.widener(&regions[0], rest, &seldom));
        spans::run_if_suited(&writer.b, &writer.frame, spans, (phase, rest), [first, group_y, group_z], end);
    }
    let mut reports = Vec::new();
    if are_joined {
        reports.push(writer.region(0, [first, group_y, group_z], None));
    } else if regions.len() == 1 && kernel.options.merge_groups && runs_in_long_rows(&regions[0]) {
        reports.push(writer.region(0, [first, group_y, group_z], Some(end)));
    } else {
        count(&writer.b, first, end, 1, |group_x| reports = writer.group([group_x, group_y, group_z]));
    }
    writer.b.ret(None);
    reports[0].has_spans = kernel.spans.is_some();
    reports
}

/// Whether the group may come back to a region. Every loop through barriers has such a one.
fn starts_round(regions: &[Region], index: usize) -> bool {
    regions[index..].iter().any(|later| later.yields().contains(&index))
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
            self.pauses.iter().filter(|_| starts_round(regions, index)).for_each(|pauses| pauses.count_turn(b));
            b.store(word.const_int(-1), self.frame.next);
            let report = self.region(index, group, None);
            match regions[index].yields()[..] {
                _ if !regions[index].awaited.is_empty() => {
                    regions[index].awaited.iter().for_each(|&next| self.go_if_awaited(next, starts[next]));
                    b.jump(finished);
                }
                [only] if !regions[index].returns() => drop(b.jump(starts[only])),
                ref yields => {
                    let cases: Vec<_> = yields.iter().map(|&to| (word.const_int(to as i64), starts[to])).collect();
                    b.switch(b.load(word, self.frame.next), finished, &cases);
                }
            }
            report
        };
        let reports: Vec<RegionReport> = (0..regions.len()).map(region).collect();
        b.move_to(finished);
        if reports.iter().any(|report| report.is_unrolled) {
            forwarding::mark_group_end(b);
        }
        reports
    }

    fn go_if_awaited(&self, region: usize, start: llvm::Block) {
        let (b, flag, otherwise) = (&self.b, self.frame.awaited[region], self.b.new_block());
        let is_awaited = b.load(Type::int(1), flag);
        b.store(Type::int(1).zero(), flag);
        b.branch(is_awaited, start, otherwise);
        b.move_to(otherwise);
    }

    /// For code that does little of the work.
    fn seldom(&self) -> Options {
        Options { hot: false, prefetches: false, unrolls_group: false, ..self.options }
    }

    fn widener<'a>(&'a self, region: &Region, phase: &'a Phase, options: &'a Options) -> Widener<'a> {
        Widener::new(region, phase, self.kernel, options, &self.frame, &self.b)
    }

    /// Runs a region for all items of `group`, or if `row_end` is given, of all groups from it up to that x id.
    fn region(&self, index: usize, group: [Value; 3], row_end: Option<Value>) -> RegionReport {
        let (b, region, seldom) = (&self.b, &self.kernel.regions[index], self.seldom());
        let mut resumes: Vec<Widener> =
            region.resumes.iter().map(|phase| self.widener(region, phase, &seldom)).collect();
        // Now, since an item that finishes changes the slots.
        resumes.iter_mut().for_each(|resume| resume.emit_floating(group));

        let unrolls = region.may_unroll && self.options.unrolls_group;
        let tiles = Tiles { b, frame: &self.frame, group, row_end, unrolls };
        let options = Options { unrolls_group: unrolls, ..self.options };
        let mut main = self.widener(region, region.main(), &options);
        match region.bulk.as_ref().map(|_| self.widener(region, &region.start, &seldom)) {
            None => tiles.cover(&mut main),
            Some(mut rest) if region.reason == Reason::LockStep => tiles.cover_with_either(&mut main, &mut rest),
            Some(mut rest) => tiles.cover_with_both(&mut main, &mut rest),
        }
        if let Some(parking) = self.parking.as_ref().filter(|_| !resumes.is_empty()) {
            let before: usize = self.kernel.regions[..index].iter().map(|region| region.resumes.len()).sum();
            parking.run_turns(b, &mut resumes, before + 1);
        }
        report(region, main, unrolls)
    }
}

fn report(region: &Region, widener: Widener, is_unrolled: bool) -> RegionReport {
    let Phase { func, tile, .. } = region.main();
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
        has_spans: false,
        has_loop: widener.has_loop(),
        may_unroll: region.may_unroll,
        is_unrolled,
        most_in_flight: widener.most_in_flight(),
        transposes: widener.transposes,
        has_slow_arithmetic: widener.has_slow_arithmetic(),
        latency: region.latency,
        is_narrow: widener.is_narrow(),
        is_scattered: widener.is_scattered(),
        notes: widener.notes,
    }
}
