//! Runs kernels written in OpenCL C or HIP on any of Lanewise's devices.
//!
//! ```
//! use lanewise::{Buffer, Device, In, InOut, Program};
//!
//! let device = Device::default();
//! let program = Program::from_opencl(device, "
//!     kernel void axpy(global float *y, global const float *x, float a) {
//!         y[get_global_id(0)] += a * x[get_global_id(0)];
//!     }")?;
//! let axpy = program.kernel::<(InOut<f32>, In<f32>, f32)>("axpy")?;
//!
//! let x = Buffer::from_slice(device, "inputs", &[1.0, 2.0, 3.0])?;
//! let mut y = Buffer::zeroed(device, "results", 3)?;
//! let stream = device.default_stream();
//! // SAFETY: there is one item for each element of both buffers.
//! unsafe { stream.launch(&axpy, 3, (&mut y, &x, 2.0)) }?;
//! assert_eq!(stream.to_vec(&y)?, [2.0, 4.0, 6.0]);
//! # Ok::<(), lanewise::Error>(())
//! ```
//!
//! # Why it is safe
//!
//! A borrow lasts only for the call that enqueues a command. It gives the commands on a buffer one order, since a write
//! needs `&mut`, and the buffer itself remembers them and makes each later command, on any stream, wait for those that
//! it conflicts with. A command owns a share of the memory that it uses. So nothing relies on a destructor running, and
//! [`std::mem::forget`] can only leak.
//!
//! Writing needs exclusive access:
//!
//! ```compile_fail,E0277
//! # use lanewise::*;
//! fn clear(stream: &Stream, shared: &Buffer<u8>) {
//!     stream.fill(shared, 0);
//! }
//! ```
//!
//! ```compile_fail,E0499
//! # use lanewise::*;
//! fn race(one: &Stream, other: &Stream, mut buffer: Buffer<u8>) {
//!     std::thread::scope(|scope| {
//!         scope.spawn(|| one.fill(&mut buffer, 1));
//!         scope.spawn(|| other.fill(&mut buffer, 2));
//!     });
//! }
//! ```
//!
//! A view cannot outlive its buffer:
//!
//! ```compile_fail,E0505
//! # use lanewise::*;
//! fn dangle(stream: &Stream, buffer: Buffer<u8>) {
//!     let view = buffer.view();
//!     drop(buffer);
//!     stream.to_vec(view);
//! }
//! ```
//!
//! # Failures
//!
//! A kernel that traps or fails an assertion fails its [`Event`], and its stream's next blocking call reports it, once.
//! What it was to write stays spoilt until a copy or a fill overwrites it: a command that reads it does not run, and
//! fails with [`Error::SpoiltInput`].

#![warn(missing_docs)]

mod device;
mod element;
mod error;
mod event;
mod kernel;
mod memory;
mod scope;
mod stream;
mod transfer;

pub use device::{Device, DeviceKind, Properties};
pub use element::Element;
pub use error::{Error, Result};
pub use event::{Completion, Event};
pub use kernel::{
    Argument, Arguments, Code, Grid, In, InOut, Kernel, Local, Parameter, Program, Sampled, Signature, Size, Writable,
};
pub use memory::{
    Buffer, Buffer2d, Destination, Edge, Filter, HostBuffer, Pitched, Pixel, Sampling, Source, Surface, Tracked, Usage,
    View, ViewMut, pool_names, pool_usage,
};
pub use runtime::{Priority, Throttle};
pub use scope::{Scope, scope};
pub use stream::{Stream, StreamOptions};
pub use transfer::Download;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
