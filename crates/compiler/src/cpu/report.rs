//! What the vectoriser's report means to a person, and to the tuner.

use artifact::explain::{Cost, CostKind, Region};
use artifact::request::Strategy;
use spmd::{Note, Reason, RegionReport};

pub fn regions(reports: Vec<RegionReport>) -> Vec<Region> {
    let region = |report: RegionReport| {
        let constraint = match report.reason {
            Reason::Uniform => return None,
            Reason::Free => None,
            Reason::LockStep => Some("it has a sub-group operation or a volatile access, so 32 items run in step"),
            Reason::SpinLock => Some("a loop waits on an atomic or volatile read, so items run one by one"),
        };
        let mut costs: Vec<Cost> = report.notes.into_iter().map(cost).collect();
        costs.sort();
        costs.dedup();
        let [lanes, columns, rows] = [report.lanes, report.columns, report.rows].map(|count| count as u32);
        Some(Region { line: report.line, lanes, columns, rows, constraint: constraint.map(Into::into), costs })
    };
    let mut regions: Vec<Region> = reports.into_iter().filter_map(region).collect();
    regions.sort_by_key(|region| region.line);
    regions
}

fn cost(Note { cost, file, line }: Note) -> Cost {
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

pub fn alternatives(_reports: &[RegionReport]) -> Vec<Strategy> {
    let mut all = vec![Strategy { scalar: true, ..Strategy::default() }];
    all.extend([1, 2, 4, 8].map(|in_flight| Strategy { in_flight, ..Strategy::default() }));
    all
}
