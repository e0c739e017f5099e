//! The transforms, which [`pipeline`](crate::pipeline) runs in order.

pub mod axes;
pub mod broadcasts;
pub mod carry;
pub mod choices;
pub mod cut;
pub mod distribute;
pub mod dot;
pub mod fission;
pub mod layout;
pub mod lock_step;
pub mod majority;
pub mod narrow;
pub mod park;
pub mod pin;
pub mod private;
pub mod runs;
pub mod spans;
pub mod streaming;
pub mod tiling;
pub mod trim;
pub mod unrolling;
