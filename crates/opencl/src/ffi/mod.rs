//! The boundary with C.

mod dispatch;
mod entry;
mod handle;
mod info;
mod pointer;

pub use dispatch::{clGetExtensionFunctionAddress, clGetPlatformInfo, clIcdGetPlatformIDsKHR};
pub use entry::Created;
pub use handle::{Id, Kind, Object, Shared};
pub use info::{Answer, Named, reply};
pub use pointer::{Callback, In, Out, UserData, list, required_list};
