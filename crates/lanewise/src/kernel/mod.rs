//! Programs, kernels and launches.
//!
//! A kernel's Rust signature is checked against the compiled one once, when the kernel is looked up. After that the
//! type system matches each launch's arguments to the signature, so a launch checks nothing again.

mod arguments;
mod declaration;
mod grid;
mod program;
mod signature;

use std::fmt;
use std::marker::PhantomData;

use arguments::Call;
pub use arguments::{Argument, Arguments};
pub use grid::{Grid, Size};
pub use program::{Code, Program};
use runtime::{Command, Launch};
pub use signature::{In, InOut, Local, Parameter, Sampled, Signature, Writable};

use crate::{Device, Error, Event, Result, Stream};

/// A kernel whose parameters are those of the tuple `S`. Threads may share it, and it keeps its program loaded.
pub struct Kernel<S> {
    core: runtime::Kernel,
    signature: PhantomData<fn(S)>,
}

impl<S> Kernel<S> {
    /// The device that its program was built for.
    pub fn device(&self) -> Device {
        Device(self.core.device())
    }

    /// The most items that one of its groups may have.
    pub fn max_group_size(&self) -> u32 {
        self.core.max_group_size()
    }
}

impl<S> Clone for Kernel<S> {
    fn clone(&self) -> Self {
        Self { core: self.core.clone(), signature: PhantomData }
    }
}

impl<S> fmt::Debug for Kernel<S> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Kernel").field("name", &self.core.info().name).field("device", &self.device()).finish()
    }
}

impl Stream {
    /// Enqueues a kernel, over a [`Grid`] or simply a number of items. `arguments` is a tuple.
    ///
    /// # Safety
    /// The kernel must keep within the memory that it is given, write nothing that it is given as [`In`] or
    /// [`Sampled`], and have no data race: among its own items, or with another launch through a program's variable.
    ///
    /// ```compile_fail,E0133
    /// # use lanewise::*;
    /// fn promise_nothing(stream: &Stream, kernel: &Kernel<()>) {
    ///     stream.launch(kernel, 1, ());
    /// }
    /// ```
    ///
    /// The arguments must have the signature's types:
    ///
    /// ```compile_fail,E0277
    /// # use lanewise::*;
    /// fn write_shared(stream: &Stream, kernel: &Kernel<(InOut<f32>,)>, buffer: &Buffer<f32>) {
    ///     unsafe { stream.launch(kernel, 1, (buffer,)) };
    /// }
    /// ```
    ///
    /// ```compile_fail,E0271
    /// # use lanewise::*;
    /// fn confuse(stream: &Stream, kernel: &Kernel<(In<f32>,)>, buffer: &Buffer<f64>) {
    ///     unsafe { stream.launch(kernel, 1, (buffer,)) };
    /// }
    /// ```
    ///
    /// And what it writes cannot be another of its arguments:
    ///
    /// ```compile_fail,E0502
    /// # use lanewise::*;
    /// fn alias(stream: &Stream, kernel: &Kernel<(InOut<f32>, In<f32>)>, mut buffer: Buffer<f32>) {
    ///     unsafe { stream.launch(kernel, 1, (&mut buffer, &buffer)) };
    /// }
    /// ```
    #[inline]
    pub unsafe fn launch<S>(
        &self,
        kernel: &Kernel<S>,
        grid: impl Into<Grid>,
        mut arguments: impl Arguments<S>,
    ) -> Result<Event> {
        let (grid, core) = (grid.into(), &kernel.core);
        if kernel.device() != self.device() {
            let (built_for, stream) = (kernel.device().index(), self.device().index());
            return Err(Error::WrongDevice { kernel: core.info().name.clone(), built_for, stream });
        }
        let mut call = Call::new(core, grid.shared_bytes());
        arguments.pass_all(&core.info().params, &mut call)?;
        let launch = Launch::new(core.clone(), grid.for_kernel(core), call.arguments)?;
        // SAFETY: every argument that is memory was listed as it was passed, and the caller vouches for the kernel.
        unsafe { self.submit(Command::Launch(launch), &call.touches) }
    }
}
