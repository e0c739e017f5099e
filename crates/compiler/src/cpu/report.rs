//! What the vectoriser's report means to a person, and to the tuner.

use artifact::explain::{Cost, CostKind, Region};
use artifact::request::Strategy;
use llvm::Opcode::{LLVMAtomicCmpXchg, LLVMAtomicRMW, LLVMStore};
use llvm::{Function, Value};
use spmd::{GroupFunction, Note, Provenance, Reason, RegionReport, Sections};

/// A row of this many items leaves few lanes idle, whatever its length.
const LONG_ROW: u32 = 128;
/// In cycles, a chain so long that a core overlaps two only if their instructions alternate: about that of `exp`.
const LONG_LATENCY: f32 = 48.0;
/// That of a loop's turn which adds to a sum of floats.
const SUM_LATENCY: f32 = 4.0;
/// With this many regions to unroll and no loop, unrolling nearly always wins, so it is built first.
const FEWEST_STAGES: usize = 4;

pub fn regions(reports: Vec<RegionReport>) -> Vec<Region> {
    let region = |report: RegionReport| {
        let constraint = match report.reason {
            Reason::Uniform => return None,
            Reason::Free => report.has_spans.then_some("or by spans of ids, where a launch suits that"),
            Reason::LockStep => Some("a warp's items may exchange values, so they run in step"),
            Reason::SpinLock => Some("a loop polls memory, so items run one by one"),
        };
        let parking = if report.parks { ", and stand aside while they wait for others" } else { "" };
        let constraint = constraint.map(|why| format!("{why}{parking}"));
        let mut costs: Vec<Cost> = report.notes.into_iter().map(cost).collect();
        costs.sort();
        costs.dedup();
        let [lanes, columns, rows] = [report.lanes, report.columns, report.rows].map(|count| count as u32);
        Some(Region { line: report.line, lanes, columns, rows, constraint, costs })
    };
    let mut regions: Vec<Region> = reports.into_iter().filter_map(region).collect();
    regions.sort_by_key(|region| region.line);
    regions
}

fn cost(Note { cost, origin }: Note) -> Cost {
    let (file, line) = origin.map(users_place).unwrap_or_default();
    let apart = |has_pattern: bool| match has_pattern {
        true => "neighbouring items' addresses are far apart".to_owned(),
        false => "neighbouring items' addresses are not a known distance apart".to_owned(),
    };
    let (kind, reason) = match cost {
        spmd::Cost::Gather { has_pattern } => (CostKind::Gather, apart(has_pattern)),
        spmd::Cost::Scatter { has_pattern } => (CostKind::Scatter, apart(has_pattern)),
        spmd::Cost::Atomic => (CostKind::Atomic, "each item takes its turn".to_owned()),
        spmd::Cost::Call(None) => (CostKind::Call, "it goes through a pointer, or to the host".to_owned()),
        spmd::Cost::Call(Some(name)) => {
            let name = cpp_demangle::Symbol::new(&name).ok().and_then(|symbol| symbol.demangle().ok()).unwrap_or(name);
            (CostKind::Call, format!("`{name}` is recursive, has no vector form, or is a rare slow path"))
        }
    };
    Cost { file, line, kind, reason }
}

/// Whether it updates memory outside its group atomically, or stores to places that follow no pattern.
pub fn may_contend(item: Function, group: &GroupFunction) -> bool {
    let scatters = |note: &&Note| note.cost == spmd::Cost::Scatter { has_pattern: false };
    let stores = group.regions.iter().flat_map(|region| &region.notes).filter(scatters).filter_map(|note| note.origin);
    let updates = item.instructions().into_iter().filter(|it| it.is(LLVMAtomicRMW) || it.is(LLVMAtomicCmpXchg));
    let writes = stores.filter(|it| it.is(LLVMStore)).chain(updates);
    writes.filter_map(Value::accessed_address).any(|address| !Provenance::of(address).is_in_group())
}

/// A kernel whose items are independent, so that its groups may be joined and its grid split.
#[derive(Clone, Copy)]
pub struct Independent {
    pub group_size: [u32; 3],
    pub may_have_interior: bool,
    pub may_have_rows: bool,
    pub has_many_tests: bool,
}

/// The strategies worth timing for a kernel whose first code came out like this. A large region caps its own vectors in flight.
pub fn alternatives(
    group: &GroupFunction,
    is_huge: bool,
    has_long_vectors: bool,
    independent: Option<Independent>,
) -> Vec<Strategy> {
    let (joinable, splits_grid) =
        (independent.map(|it| it.group_size), independent.is_some_and(|it| it.may_have_interior));
    let reports = &group.regions;
    let in_flight = |in_flight| Strategy { in_flight, lane_axis: Some(group.lane_axis as u8), ..Strategy::default() };
    let in_sections = |count| Strategy { section_streams: Some(spmd::SECTION_STREAMS as u8), ..in_flight(count) };
    if group.sections == Sections::Made {
        let whole = Strategy { section_streams: Some(0), ..in_flight(8) };
        let rivals = [Strategy { keeps_order: true, ..in_sections(4) }, whole].into_iter().filter(|_| !is_huge);
        return [in_sections(2), Strategy { streams: true, ..in_sections(2) }].into_iter().chain(rivals).collect();
    }
    if is_huge && independent.is_some() {
        return vec![in_sections(2), Strategy { section_streams: Some(0), ..in_flight(1) }];
    }
    let takes_turns = !is_huge && reports.iter().any(|report| report.reason == Reason::SpinLock);
    let in_step = Strategy { polls_in_step: true, ..in_flight(0) };
    if is_huge || reports.iter().all(RegionReport::is_scalar) {
        return [in_flight(1)].into_iter().chain(takes_turns.then_some(in_step)).collect();
    }
    let mut free = reports.iter().filter(|report| report.reason == Reason::Free);
    let has_loop = free.clone().any(|report| report.has_loop);
    let most = free.clone().map(|report| report.most_in_flight).max().unwrap_or(0);
    let fits_sixteen = group.native_lanes > 8 && free.clone().map(|report| report.most_in_flight).min() >= Some(16);
    // A large kernel with warps in lock-step is slow to build, and those regions would come out the same.
    let is_in_step = reports.iter().any(|report| report.reason == Reason::LockStep);
    let is_irregular = |note: &Note| !matches!(note.cost, spmd::Cost::Call(Some(_)));
    // An atomic or a gather is several instructions for each lane, so unrolled it overflows the cache of decoded instructions.
    let is_bulky = |note: &Note| matches!(note.cost, spmd::Cost::Atomic | spmd::Cost::Gather { has_pattern: false });
    let rolled = free.clone().any(|report| report.has_loop && report.notes.iter().any(is_bulky));
    let is_narrow = free.clone().all(|report| report.is_narrow);
    let is_slow = free.clone().any(|report| report.has_slow_arithmetic);
    let has_long_chains = free.clone().any(|report| report.latency >= LONG_LATENCY && report.most_in_flight > 1);
    // A short loop may be unrolled into a long chain, once its count is folded in.
    let has_sums = free.clone().any(|report| report.has_loop && report.latency >= SUM_LATENCY);
    let is_awkward = free.any(|report| report.transposes || report.notes.iter().any(is_irregular));
    // Groups are joined where the rows of one do not fill whole vectors, or it has too few.
    let filled = |count: u8, lanes: Option<u8>| {
        let length = lanes.map_or(group.native_lanes as u32, u32::from);
        let is_short = |size: [u32; 3]| {
            let row = size[group.lane_axis];
            !row.is_multiple_of(length) && row < LONG_ROW || size.iter().product::<u32>() < length * u32::from(count)
        };
        Strategy { joins_groups: joinable.is_some_and(is_short), lanes, ..in_flight(count) }
    };
    let stages = reports.iter().filter(|report| report.may_unroll).count();
    let is_all_stages = stages >= FEWEST_STAGES && !has_loop;
    let unrolled = Strategy { unrolls_group: true, ..in_flight(0) };
    let has_rows = independent.is_some_and(|it| it.may_have_rows);
    let has_sides = has_rows && independent.is_some_and(|it| it.has_many_tests);
    let by_rows = |count, splits_grid| Strategy { finds_rows: true, splits_grid, ..in_flight(count) };
    let offers = [
        (has_rows, by_rows(2, false)),
        (has_rows && most > 2, by_rows(8, false)),
        (has_rows && has_loop && fits_sixteen, by_rows(16, false)),
        (has_sides, by_rows(2, true)),
        (has_rows && is_narrow, Strategy { lanes: Some(32), ..by_rows(2, true) }),
        (group.sections == Sections::Promising, in_sections(2)),
        (takes_turns, in_step),
        (group.reads_lists, Strategy { expects_runs: true, rolled, ..filled(2, None) }),
        (group.may_compact, Strategy { compacts: true, ..in_flight(2) }),
        (group.may_compact, Strategy { compacts: true, ..in_flight(1) }),
        (is_all_stages, unrolled),
        (most > 4, Strategy { rolled, ..filled(8, None) }),
        (splits_grid, Strategy { splits_grid, rolled, ..filled(4, None) }),
        (splits_grid && is_narrow, Strategy { splits_grid, ..filled(2, Some(32)) }),
        (splits_grid && is_narrow && group.native_lanes > 8, Strategy { splits_grid, ..filled(1, Some(64)) }),
        (most > 4 || most > 2 && filled(2, None).joins_groups, Strategy { rolled, ..filled(4, None) }),
        (most > 2 || most == 2 && !is_in_step, in_flight(2)),
        ((has_long_chains || has_sums) && most > 2, Strategy { keeps_order: true, ..filled(4, None) }),
        (has_long_chains, Strategy { keeps_order: true, ..filled(2, None) }),
        (stages > 0 && !is_all_stages, unrolled),
        (has_loop && most < 16 || most <= 2, filled(1, None)),
        // With two columns, a matrix product reads each operand for several sums.
        (
            fits_sixteen && !is_awkward && (has_loop || reports.len() > 1),
            Strategy { joins_groups: joinable.is_some(), ..in_flight(16) },
        ),
        (is_narrow, filled(1, Some(32))),
        (is_narrow && group.native_lanes > 8, filled(1, Some(64))),
        (is_narrow && has_loop, filled(if joinable.is_some() { 4 } else { 2 }, Some(32))),
        (is_slow, Strategy { lanes: Some(1), ..in_flight(4) }),
        (group.walks_rows, Strategy { joins_turns: true, ..in_flight(2) }),
        // Fewer rows at a time, in case their pitch makes them share a set of the cache.
        (group.walks_rows, Strategy { joins_turns: true, lanes: Some(spmd::WRITTEN_ROWS as u8), ..in_flight(1) }),
        (reports.len() == 1, Strategy { streams: true, ..in_flight(2) }),
        // A loop along a row is left whole, for LLVM to vectorise.
        (
            has_long_vectors || is_slow || is_awkward,
            Strategy { scalar: true, rolled: group.walks_rows, ..in_flight(1) },
        ),
    ];
    let offered = offers.into_iter().filter_map(|(is_offered, strategy)| is_offered.then_some(strategy));
    offered.map(|it| Strategy { is_dispensable: it.finds_rows || it.in_flight >= 4 && !it.splits_grid, ..it }).collect()
}

/// Those for groups of one item whose first code keeps its long vectors whole. That has one vector in flight, so it may
/// wait on latency; across items, each component is a chain of its own.
pub fn alternatives_for_long_vectors(is_small: bool) -> Vec<Strategy> {
    let across = Strategy { in_flight: 1, ..Strategy::default() };
    [Strategy { scalar: true, ..across }].into_iter().chain(is_small.then_some(across)).collect()
}

/// The innermost place that an instruction comes from which is not in a header of ours or of the system's.
pub fn users_place(instruction: Value) -> (String, u32) {
    let is_library = |file: &str| {
        [crate::files::OWN_HEADERS, "/include/hip/", "/include/lanewise/", "/include/c++/"]
            .iter()
            .any(|part| file.contains(part))
    };
    instruction.places().into_iter().find(|(file, line)| *line != 0 && !is_library(file)).unwrap_or_default()
}
