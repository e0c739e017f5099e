//! Everything that is the same on every device and in every front: memory, queues, events, programs and the cache.
//!
//! A front describes work as a [`Command`] and hands it to a [`Queue`], which returns its [`Event`]. When the command's
//! dependencies are met, its buffers are moved to where it needs them and its [`Device`] receives it as a [`Task`].
//!
//! No lock is held while a device or a user's callback runs. [`lock`] has the order of those that nest.

pub mod affinity;
pub mod arch;
mod backlog;
mod binary;
pub mod build;
pub mod cgroup;
mod command;
mod device;
mod error;
mod graph;
mod launch;
pub mod lock;
pub mod memory;
pub mod numa;
pub mod observer;
pub mod options;
pub mod printf;
mod program;
mod queue;
mod recording;
mod stalls;
pub mod threads;
mod tuning;
pub mod variants;

pub use binary::Binary;
pub use command::{Branch, Command, Extent, HostFunction, Memory, Operand, Pattern, Place, Routine, VendorWork};
pub use device::{
    Device, DeviceInfo, DeviceKind, DeviceRef, Fence, GpuFacts, LoadedProgram, Reserve, TextureUnit, same_device,
};
pub use error::{Error, Result};
pub use graph::{Event, Follower, Status, Task, Times, Waiter, now};
pub use launch::{Arguments, Grid, Launch};
pub use memory::{Access, Allocation, AllocationKind, Buffer};
pub use program::{Kernel, Program};
pub use queue::{Priority, Queue, QueueOptions, Throttle};
pub use recording::{Recording, StepId, topological_order};
