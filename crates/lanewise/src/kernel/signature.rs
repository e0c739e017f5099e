//! The types that a kernel's Rust signature is made of, and their check against the compiled kernel.

use std::any::type_name;
use std::marker::PhantomData;

use artifact::signature::{Param, ParamKind};

use super::declaration::{Base, Declared};
use crate::{Element, Pixel};

/// A parameter that points to `const` elements. Its argument is a reference to any kind of buffer, or a view.
#[derive(Debug)]
pub struct In<T>(PhantomData<T>);

/// A parameter that points to elements which the kernel may read and write. Its argument is a mutable reference to any
/// kind of buffer, or a mutable view.
#[derive(Debug)]
pub struct InOut<T>(PhantomData<T>);

/// An OpenCL C `local` pointer, and also its argument: `Local::new(64)` gives each group 64 elements.
#[derive(Clone, Copy, Debug)]
pub struct Local<T> {
    pub(super) len: usize,
    element: PhantomData<T>,
}

impl<T: Element> Local<T> {
    /// Room for `len` elements, which start with any values.
    pub fn new(len: usize) -> Self {
        Self { len, element: PhantomData }
    }
}

/// A `sampled_t` or a `hipTextureObject_t`. Its argument is a `&`[`Surface`](crate::Surface).
#[derive(Debug)]
pub struct Sampled<P>(PhantomData<P>);

/// A `writable_t` or a `hipSurfaceObject_t`. Its argument is a `&mut `[`Surface`](crate::Surface).
#[derive(Debug)]
pub struct Writable<P>(PhantomData<P>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Passing {
    Value,
    In,
    InOut,
    Local,
    Sampled,
    Writable,
}

/// A parameter as the Rust signature has it. Other crates cannot name this, and so cannot add kinds of parameter.
pub struct Expected {
    passing: Passing,
    element: &'static str,
    c_type: Option<(&'static str, usize)>,
    bytes: usize,
}

/// One type in a kernel's signature: an [`Element`], which is passed by value, or [`In`], [`InOut`], [`Local`],
/// [`Sampled`] or [`Writable`].
pub trait Parameter {
    #[doc(hidden)]
    fn expected() -> Expected;
}

macro_rules! parameters {
    ($($type:ty: $bound:ident => $passing:ident,)*) => {$(
        impl<T: $bound> Parameter for $type {
            fn expected() -> Expected {
                let (element, bytes) = (type_name::<T>(), size_of::<T>());
                Expected { passing: Passing::$passing, element, c_type: T::C_TYPE, bytes }
            }
        }
    )*};
}
parameters! {
    T: Element => Value,
    In<T>: Element => In,
    InOut<T>: Element => InOut,
    Local<T>: Element => Local,
    Sampled<T>: Pixel => Sampled,
    Writable<T>: Pixel => Writable,
}

/// A tuple of up to 24 [`Parameter`]s.
pub trait Signature {
    #[doc(hidden)]
    fn expected() -> Vec<Expected>;
}

impl Passing {
    fn of(param: &Param, declared: &Declared) -> Option<Self> {
        Some(match (param.kind, &declared.base) {
            (ParamKind::Value, _) => Self::Value,
            (ParamKind::Local, _) => Self::Local,
            (ParamKind::Image { .. } | ParamKind::Sampler, _) => return None,
            (_, Base::Named(name)) if name == "lanewise_sampled" || name == "__hip_texture" => Self::Sampled,
            (_, Base::Named(name)) if name == "lanewise_writable" || name == "__hip_surface" => Self::Writable,
            _ if declared.may_write => Self::InOut,
            _ => Self::In,
        })
    }

    fn spell(self, element: &str) -> String {
        let wrapper = match self {
            Self::Value => return element.into(),
            Self::In => "In",
            Self::InOut => "InOut",
            Self::Local => "Local",
            Self::Sampled => "Sampled",
            Self::Writable => "Writable",
        };
        format!("{wrapper}<{element}>")
    }
}

/// The Rust type that matches, or `_` if it is the program's own.
fn rust_name(base: &Base) -> String {
    let Base::Number(name, components) = *base else { return "_".into() };
    let scalar = crate::element::rust_name(name);
    if components == 1 { scalar.into() } else { format!("[{scalar}; {components}]") }
}

impl Expected {
    /// On a mismatch, the end of a sentence about the argument.
    pub(super) fn check(&self, param: &Param, declared: &Declared) -> Result<(), String> {
        let (spelling, given) = (&declared.spelling, self.passing.spell(self.element));
        let Some(passing) = Passing::of(param, declared) else {
            return Err(format!(
                "is `{spelling}`: take a `sampled_t` or `writable_t` from <lanewise/surface.h> instead"
            ));
        };
        let is_same_element = match (&declared.base, passing) {
            (Base::Any, _) | (_, Passing::Sampled | Passing::Writable) => true,
            (&Base::Number(name, components), _) => self.c_type == Some((name, components)),
            // By value, an enum or a wrapper may be given as a number, since the size can be checked.
            (Base::Named(_), _) => self.c_type.is_none() || passing == Passing::Value,
        };
        let is_same_passing = self.passing == passing || (self.passing, passing) == (Passing::InOut, Passing::In);
        if !is_same_element || !is_same_passing {
            let wanted = passing.spell(&rust_name(&declared.base));
            let could_be_const = (self.passing, passing) == (Passing::In, Passing::InOut) && is_same_element;
            let otherwise = if could_be_const { ", or make the kernel's pointer `const`" } else { "" };
            return Err(format!("is `{spelling}`, not `{given}`: write `{wanted}`{otherwise}"));
        }
        if passing == Passing::Value && self.bytes != param.bytes as usize {
            return Err(format!("is `{spelling}`, of {} bytes, and `{given}` has {}", param.bytes, self.bytes));
        }
        Ok(())
    }
}
