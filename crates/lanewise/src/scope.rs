//! Asynchronous copies straight to and from slices. A guard that waited when dropped could be forgotten, so the guard
//! stays on the stack of [`scope`], as in [`std::thread::scope`].

use std::marker::PhantomData;
use std::sync::Mutex;

use runtime::threads::lock;

use crate::memory::Side;
use crate::{Destination, Element, Event, Result, Source, Stream, Tracked};

/// Runs `body`, which may lend slices to copies, and then waits for those copies, even if it fails or panics.
///
/// ```
/// use lanewise::{Buffer, Device};
///
/// let stream = Device::default().default_stream();
/// let mut buffer = Buffer::zeroed(stream.device(), "lent", 3)?;
/// let (input, mut output) = ([1, 2, 3], [0; 3]);
/// lanewise::scope(|scope| {
///     scope.upload(stream, &input, &mut buffer)?;
///     stream.fill(buffer.slice_mut(..1)?, 7)?;
///     scope.download(stream, &buffer, &mut output)
/// })?;
/// assert_eq!(output, [7, 2, 3]);
/// # Ok::<(), lanewise::Error>(())
/// ```
///
/// A slice stays borrowed until the scope ends, so it cannot be read in flight:
///
/// ```compile_fail,E0502
/// # use lanewise::*;
/// fn peek(stream: &Stream, buffer: &Buffer<u8>, mut output: Vec<u8>) {
///     scope(|scope| {
///         scope.download(stream, buffer, &mut output)?;
///         Ok(output[0])
///     });
/// }
/// ```
///
/// Nor can it be freed:
///
/// ```compile_fail,E0597
/// # use lanewise::*;
/// fn free(stream: &Stream, buffer: &Buffer<u8>) {
///     scope(|scope| {
///         let mut output = vec![0; 8];
///         scope.download(stream, buffer, &mut output)?;
///         Ok(())
///     });
/// }
/// ```
pub fn scope<'env, R>(body: impl FnOnce(&Scope<'env>) -> Result<R>) -> Result<R> {
    let scope = Scope { copies: Mutex::default(), lent: PhantomData };
    let answer = body(&scope)?;
    lock(&scope.copies).iter().try_for_each(|(stream, event)| stream.report(event.wait()))?;
    Ok(answer)
}

/// Lends slices that live for `'env` to copies. See [`scope`].
#[derive(Debug)]
pub struct Scope<'env> {
    copies: Mutex<Vec<(Stream, Event)>>,
    /// Invariant, so that `'env` cannot shrink to fit a slice that ends inside the scope.
    lent: PhantomData<&'env mut &'env ()>,
}

impl<'env> Scope<'env> {
    /// Enqueues a copy from a slice.
    pub fn upload<T: Element>(
        &self,
        stream: &Stream,
        mut from: impl Source<Element = T> + 'env,
        mut to: impl Destination<Element = T> + Tracked,
    ) -> Result<Event> {
        self.lend(stream, &from.side(), &to.side())
    }

    /// Enqueues a copy to a slice.
    pub fn download<T: Element>(
        &self,
        stream: &Stream,
        mut from: impl Tracked<Element = T>,
        mut to: impl Destination<Element = T> + 'env,
    ) -> Result<Event> {
        self.lend(stream, &from.side(), &to.side())
    }

    fn lend(&self, stream: &Stream, from: &Side, to: &Side) -> Result<Event> {
        // SAFETY: the side that is not tracked is borrowed for `'env`, and the scope waits before that ends.
        let event = unsafe { stream.transfer(from, to) }?;
        lock(&self.copies).push((stream.clone(), event.clone()));
        Ok(event)
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        lock(&self.copies).iter().for_each(|(_, event)| _ = event.wait());
    }
}
