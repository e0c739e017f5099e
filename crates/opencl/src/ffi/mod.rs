//! The boundary with C.

pub mod entry;
mod handle;
mod info;
mod pointer;
mod readable;

pub use entry::Created;
pub use handle::{Id, Kind, Object, Shared, TABLE};
pub use info::{Answer, Named, reply};
pub use pointer::{Callback, In, Out, UserData, list, required_list};
