//! Makes C entry points from plain functions: converts the arguments, catches panics, and maps the result.
//!
//! The C signatures are those of the dispatch table's fields, so a function that disagrees with OpenCL's headers does
//! not compile.

use std::ffi::c_void;

use capi::FromC;
use opencl_sys::*;
use runtime::observer;

use super::pointer::{OpenCl, Out};
use crate::error::{ClError, ClResult, error};

/// Converts an argument that any value suits: a pointer, a handle or a number.
///
/// # Safety
/// As for [`FromC::from_c`].
#[inline]
pub unsafe fn argument<C, T: FromC<C, OpenCl>>(raw: C) -> T {
    // SAFETY: by this function's contract.
    unsafe { T::from_c(raw) }.expect("OpenCL's calls check their own arguments")
}

#[cold]
fn explain(call: &str, failure: &ClError) -> cl_int {
    let is_chance =
        [CL_DEVICE_NOT_FOUND, CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_PROFILING_INFO_NOT_AVAILABLE];
    observer::failed(call, failure.code, &failure.reason, !is_chance.contains(&failure.code));
    failure.code
}

#[inline]
fn guard<T>(call: &str, body: impl FnOnce() -> ClResult<T>) -> Result<T, cl_int> {
    let result = capi::run_standard(|| observer::call(call, body));
    let result = result.unwrap_or_else(|| Err(error(CL_OUT_OF_RESOURCES, "Lanewise has a fault: please report it")));
    result.map_err(|failure| explain(call, &failure))
}

#[inline]
pub fn status(call: &str, body: impl FnOnce() -> ClResult) -> cl_int {
    guard(call, body).err().unwrap_or(CL_SUCCESS)
}

/// What a creating call returns: an object and a status. Only a failed link has both an object and an error.
pub struct Created(pub *mut c_void, pub cl_int);

impl From<*mut c_void> for Created {
    fn from(object: *mut c_void) -> Self {
        Self(object, CL_SUCCESS)
    }
}

#[inline]
pub fn creation<T: Into<Created>>(call: &str, code: Out<cl_int>, body: impl FnOnce() -> ClResult<T>) -> *mut c_void {
    let Created(object, status) = guard(call, body).map_or_else(|code| Created(std::ptr::null_mut(), code), Into::into);
    code.write(status);
    object
}

/// A closure that captures nothing, as a C function. Rust coerces such closures only to Rust functions.
pub trait AsC<Function> {
    const FUNCTION: Function;
}

pub const fn as_c<F: AsC<Function> + Copy, Function>(_closure: F) -> Option<Function> {
    const { assert!(size_of::<F>() == 0) };
    Some(F::FUNCTION)
}

/// A function of any signature that only returns the error `CODE`.
pub trait Refusal<const CODE: cl_int> {
    const FUNCTION: Self;
}

macro_rules! for_each_arity {
    () => { for_each_arity!(@one); };
    ($first:ident $($rest:ident)*) => {
        for_each_arity!(@one $first $($rest)*);
        for_each_arity!($($rest)*);
    };
    (@one $($T:ident)*) => {
        impl<Closure: Fn($($T),*) -> R + Copy, R, $($T),*> AsC<unsafe extern "C" fn($($T),*) -> R> for Closure {
            const FUNCTION: unsafe extern "C" fn($($T),*) -> R = {
                #[allow(non_snake_case)]
                unsafe extern "C" fn call<Closure: Fn($($T),*) -> R, R, $($T),*>($($T: $T),*) -> R {
                    // SAFETY: `as_c` was given a value of this type, which is `Copy` and has no bytes.
                    let closure: Closure = unsafe { std::mem::zeroed() };
                    closure($($T),*)
                }
                call::<Closure, R, $($T),*>
            };
        }

        impl<const CODE: cl_int, $($T),*> Refusal<CODE> for unsafe extern "C" fn($($T),*) -> cl_int {
            const FUNCTION: Self = {
                extern "C" fn refuse<const CODE: cl_int, $($T),*>($(_: $T),*) -> cl_int {
                    CODE
                }
                refuse::<CODE, $($T),*>
            };
        }

        impl<const CODE: cl_int, $($T),*> Refusal<CODE> for unsafe extern "C" fn($($T,)* *mut cl_int) -> *mut c_void {
            const FUNCTION: Self = {
                unsafe extern "C" fn refuse<const CODE: cl_int, $($T),*>($(_: $T,)* code: *mut cl_int) -> *mut c_void {
                    // SAFETY: the caller passes null or a place for the status.
                    unsafe { argument::<_, Out<_>>(code) }.write(CODE);
                    std::ptr::null_mut()
                }
                refuse::<CODE, $($T),*>
            };
        }
    };
}
for_each_arity!(A B C D E F G H I J K L M N O P);
