//! What the compiler made of a kernel, for people who tune it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Explanation {
    /// The stretches between barriers that run for each item, in the order of the source.
    pub regions: Vec<Region>,
    pub assembly: String,
    /// The vectoriser's IR after the pass that was asked for.
    pub listing: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Region {
    /// Its first source line, or 0.
    pub line: u32,
    /// It runs `rows` rows of `columns` vectors of `lanes` items at a time.
    pub lanes: u32,
    pub columns: u32,
    pub rows: u32,
    /// Why the width had to be what it is, if it had to; or how else it may run.
    pub constraint: Option<String>,
    pub costs: Vec<Cost>,
}

/// Something that did not become plain vector code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cost {
    pub file: String,
    pub line: u32,
    pub kind: CostKind,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CostKind {
    Gather,
    Scatter,
    Call,
    Atomic,
}

impl CostKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gather => "gather",
            Self::Scatter => "scatter",
            Self::Call => "scalar call",
            Self::Atomic => "atomic",
        }
    }
}
