//! Facts about a function. Nothing here changes one.

pub mod cells;
pub mod cost;
pub mod neighbours;
pub mod range;
pub mod reach;
pub mod shape;
pub mod strides;
pub mod values;
pub mod waits;
