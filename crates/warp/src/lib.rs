//! Independent progress for the items of a work-group that share one thread.
//!
//! Compiled code runs a group's items one warp after another. An item that cannot go on *parks*: it saves its values,
//! writes its [`Stop`] in the group's [`Table`], and lets the rest run. Once all have run or parked, the code asks the
//! [`Scheduler`] for one [`Turn`] after another.

mod scheduler;
mod table;

pub use scheduler::Scheduler;
pub use table::{Kind, Stop, Table, Turn};

/// Items in a warp.
pub const WARP: usize = 32;
pub const MOST_GROUP_ITEMS: u64 = 1024;
