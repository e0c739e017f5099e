//! Which values may be passed for which parameters, and how each enters a launch.

use artifact::signature::Param;
use runtime::Access;
use smallvec::SmallVec;

use super::signature::Expected;
use crate::element::bytes_of;
use crate::memory::{Side, Storage, Touch};
use crate::{
    Destination, Device, Element, In, InOut, Local, Parameter, Pixel, Result, Sampled, Signature, Surface, Tracked,
    Writable,
};

/// A launch's arguments so far. Other crates cannot name this, and so cannot add kinds of argument.
pub struct Call<'a> {
    device: Device,
    pub(super) arguments: runtime::Arguments,
    pub(super) touches: SmallVec<[Touch<'a>; 6]>,
}

impl<'a> Call<'a> {
    #[inline]
    pub(super) fn new(kernel: &runtime::Kernel, shared_bytes: usize) -> Self {
        let mut arguments = runtime::Arguments::new(kernel);
        arguments.reserve_local(shared_bytes as u64);
        Self { device: Device(kernel.device()), arguments, touches: SmallVec::new() }
    }

    #[inline]
    fn pointer(&mut self, param: &Param, side: Side<'a>, access: Access) -> Result<()> {
        let Some(touch) = side.touch(access) else { unreachable!("only tracked memory is an argument") };
        let (start, bytes) = (touch.range.start, touch.range.len());
        match &touch.block.storage {
            Storage::Device(whole) if bytes == whole.bytes() => self.arguments.set_buffer(param, whole.clone(), access),
            Storage::Device(whole) => self.arguments.set_buffer(param, whole.view(start, bytes)?, access),
            Storage::Pinned(allocation) => {
                self.arguments.set_value(param, &(allocation.address() + start).to_ne_bytes());
                self.arguments.hold(allocation.clone());
            }
        }
        self.touches.push(touch);
        Ok(())
    }

    fn surface<P: Pixel>(&mut self, param: &Param, surface: &'a Surface<P>, access: Access) -> Result<()> {
        self.arguments.set_buffer(param, surface.descriptor_on(self.device)?, Access::Read);
        let block = &surface.pixels.buffer.block;
        if let Storage::Device(pixels) = &block.storage {
            self.arguments.add_indirect_buffer(pixels.clone(), access);
        }
        self.touches.push(Touch { block, range: 0..block.bytes, access });
        Ok(())
    }
}

/// A value that may be passed for the [`Parameter`] `P`.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be passed for a parameter `{P}`")]
pub trait Argument<P> {
    #[doc(hidden)]
    fn pass<'a>(&'a mut self, param: &Param, call: &mut Call<'a>) -> Result<()>;
}

impl<T: Element> Argument<T> for T {
    #[inline]
    fn pass<'a>(&'a mut self, param: &Param, call: &mut Call<'a>) -> Result<()> {
        call.arguments.set_value(param, bytemuck::bytes_of(self));
        Ok(())
    }
}

impl<T: Element, S: Tracked<Element = T>> Argument<In<T>> for S {
    #[inline]
    fn pass<'a>(&'a mut self, param: &Param, call: &mut Call<'a>) -> Result<()> {
        call.pointer(param, self.side(), Access::Read)
    }
}

impl<T: Element, D: Tracked<Element = T> + Destination> Argument<InOut<T>> for D {
    #[inline]
    fn pass<'a>(&'a mut self, param: &Param, call: &mut Call<'a>) -> Result<()> {
        call.pointer(param, self.side(), Access::ReadWrite)
    }
}

impl<T: Element> Argument<Self> for Local<T> {
    fn pass<'a>(&'a mut self, param: &Param, call: &mut Call<'a>) -> Result<()> {
        let offset = call.arguments.reserve_local(self.len.saturating_mul(bytes_of::<T>()) as u64);
        call.arguments.set_value(param, &offset.to_ne_bytes());
        Ok(())
    }
}

impl<P: Pixel> Argument<Sampled<P>> for &Surface<P> {
    fn pass<'a>(&'a mut self, param: &Param, call: &mut Call<'a>) -> Result<()> {
        call.surface(param, self, Access::Read)
    }
}

impl<P: Pixel> Argument<Writable<P>> for &mut Surface<P> {
    fn pass<'a>(&'a mut self, param: &Param, call: &mut Call<'a>) -> Result<()> {
        call.surface(param, self, Access::ReadWrite)
    }
}

/// A tuple with an [`Argument`] for each parameter of the [`Signature`] `S`.
#[diagnostic::on_unimplemented(message = "`{Self}` are not arguments for a kernel that takes `{S}`")]
pub trait Arguments<S> {
    #[doc(hidden)]
    fn pass_all<'a>(&'a mut self, params: &[Param], call: &mut Call<'a>) -> Result<()>;
}

/// Implements both traits for each tuple that is a beginning of the list.
macro_rules! tuples {
    ([$($done:tt)*] $index:tt $P:ident $A:ident $($rest:tt)*) => {
        tuples!([$($done)*]);
        tuples!([$($done)* $index $P $A] $($rest)*);
    };
    ([$($index:tt $P:ident $A:ident)*]) => {
        impl<$($P: Parameter),*> Signature for ($($P,)*) {
            fn expected() -> Vec<Expected> {
                vec![$($P::expected()),*]
            }
        }

        impl<$($P, $A: Argument<$P>),*> Arguments<($($P,)*)> for ($($A,)*) {
            #[inline]
            fn pass_all<'a>(&'a mut self, _params: &[Param], _call: &mut Call<'a>) -> Result<()> {
                $(self.$index.pass(&_params[$index], _call)?;)*
                Ok(())
            }
        }
    };
}
tuples! {
    []
    0 P0 A0 1 P1 A1 2 P2 A2 3 P3 A3 4 P4 A4 5 P5 A5 6 P6 A6 7 P7 A7
    8 P8 A8 9 P9 A9 10 P10 A10 11 P11 A11 12 P12 A12 13 P13 A13 14 P14 A14 15 P15 A15
    16 P16 A16 17 P17 A17 18 P18 A18 19 P19 A19 20 P20 A20 21 P21 A21 22 P22 A22 23 P23 A23
}
