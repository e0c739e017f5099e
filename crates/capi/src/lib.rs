//! How an argument from C becomes a Rust value, for every C front.
//!
//! An entry point converts each argument with [`FromC`], on the strength of its caller's promise that it is as the API
//! describes, and passes the results to a plain function.

mod float_mode;
mod pointer;
pub mod routine;

use std::ffi::{CStr, c_char, c_void};

pub use float_mode::run_standard;
pub use pointer::{In, Out, Wraps};

/// A C API. Naming it in a conversion lets its crate convert its own handles into other crates' types.
pub trait Front {
    type Error;
    /// The error for a pointer that is null, or cannot be followed.
    const BAD_POINTER: Self::Error;
    /// Whether an [`Out`] may be null. If not, a call takes an `Option` for an answer that may be declined.
    const ANSWERS_ARE_OPTIONAL: bool;
}

pub trait FromC<C, F: Front>: Sized {
    /// # Safety
    /// `raw` must be an argument of the call in progress, and as the API describes it. The result must not outlive the
    /// call, nor be read at a type or length other than the one that the call states.
    unsafe fn from_c(raw: C) -> Result<Self, F::Error>;
}

/// Lets a front's calls take the Rust type where C passes the one in brackets.
#[macro_export]
macro_rules! conversions {
    ($front:ty: $($(for<$($generic:ident $(: [$($bound:tt)*])?),*>)? [$c:ty] => $rust:ty = $convert:expr;)*) => {$(
        impl<$($($generic $(: $($bound)*)?),*)?> $crate::FromC<$c, $front> for $rust {
            unsafe fn from_c(raw: $c) -> ::std::result::Result<Self, <$front as $crate::Front>::Error> {
                let convert: fn($c) -> ::std::result::Result<Self, <$front as $crate::Front>::Error> = $convert;
                convert(raw)
            }
        }
    )*};
}

impl<T, F: Front> FromC<T, F> for T {
    unsafe fn from_c(raw: T) -> Result<Self, F::Error> {
        Ok(raw)
    }
}

impl<F: Front> FromC<*mut c_void, F> for usize {
    unsafe fn from_c(raw: *mut c_void) -> Result<Self, F::Error> {
        Ok(raw as Self)
    }
}

impl<F: Front> FromC<*const c_void, F> for usize {
    unsafe fn from_c(raw: *const c_void) -> Result<Self, F::Error> {
        Ok(raw as Self)
    }
}

impl<T, F: Front> FromC<*const T, F> for &T {
    unsafe fn from_c(raw: *const T) -> Result<Self, F::Error> {
        // SAFETY: the caller passes null or a `T`.
        unsafe { raw.as_ref() }.ok_or(F::BAD_POINTER)
    }
}

impl<F: Front> FromC<*const c_char, F> for &CStr {
    unsafe fn from_c(raw: *const c_char) -> Result<Self, F::Error> {
        // SAFETY: the caller passes null or a string.
        (!raw.is_null()).then(|| unsafe { CStr::from_ptr(raw) }).ok_or(F::BAD_POINTER)
    }
}
