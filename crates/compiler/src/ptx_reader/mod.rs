//! Reads PTX, inline or as a whole module, into ordinary IR over the primitives, so that it runs on every device.
//!
//! An instruction takes the modifiers that it knows, and any that is left is an error.

mod addresses;
mod atomics;
mod bits;
mod body;
mod compare;
mod control;
mod convert;
mod floats;
mod inline;
mod integers;
mod matrices;
mod memory;
mod module;
mod parser;
mod scalar;
mod scope;
mod statements;
mod syntax;
pub mod system_calls;
mod variables;
mod warp;

pub use inline::lower;
pub use module::compile;

/// Not AMD's triple: the lanes of a CUDA warp are free to drift apart.
pub const TRIPLE: &str = "spirv64-unknown-unknown";
/// SPIR's, with the host's alignment for `__int128`.
pub const DATA_LAYOUT: &str =
    "e-i64:64-i128:128-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";
