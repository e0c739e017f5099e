//! One work-item's function in, a vectorised work-group function out.
//!
//! The item function is ordinary scalar LLVM IR that calls the [`Primitive`]s; its parameters are the same for all
//! items. Nothing here knows the language that it came from. `pipeline.rs` lists the passes, and
//! `docs/architecture.md` explains them.

mod analysis;
mod bounds;
mod emit;
mod forwarding;
mod import;
mod ir;
mod kernel;
mod limits;
mod local_accesses;
mod normalise;
mod options;
mod passes;
mod pipeline;
mod primitive;
mod reconvergence;
mod repeats;
mod report;
mod retries;
mod roles;
mod row_walks;
mod shared_stores;
mod structure;
mod tile;
mod tuning;

pub use bounds::{Bounds, counter};
pub use emit::{call_by_lane, safe_divisor, takes_option};
pub use import::{Provenance, by_lane_name, is_hint};
pub use limits::{MOST_GROUPS, SLACK_BYTES};
pub use local_accesses::{LocalAccess, local_accesses};
pub use normalise::{normalise, simplify, tidy};
pub use options::{Gathers, Lookup, Machine, Options};
pub use pipeline::{Inspection, pass_names, work_group_function};
pub use primitive::{
    FOR_LLVM_ONLY, INVARIANT, JOURNALLED, LOCAL_OBJECT, OBJECT_DOMAIN, Primitive, RECIPROCAL_ROOT, SCHEDULER,
    UNPROMISED_ORDER, call_for_warp,
};
pub use reconvergence::{Join, needed_joins};
pub use repeats::repeated_accesses;
pub use report::{Cost, GroupFunction, Note, RegionReport, Sections};
pub use row_walks::options_for_row_walks;
pub use shared_stores::shared_stores;
pub use structure::structure;
pub use tile::Reason;
pub use tuning::{SECTION_STREAMS, WRITTEN_ROWS};
