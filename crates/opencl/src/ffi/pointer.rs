//! A caller's pointers, as OpenCL's functions receive them.

use std::borrow::Cow;
use std::ffi::c_void;

use capi::{FromC, Front};
use opencl_sys::*;

use crate::error::{ClError, ClResult, ensure};

pub struct OpenCl;

impl Front for OpenCl {
    type Error = ClError;
    const BAD_POINTER: ClError =
        ClError { code: CL_INVALID_VALUE, reason: Cow::Borrowed("a pointer is null or misaligned") };
    const ANSWERS_ARE_OPTIONAL: bool = true;
}

pub type In<T> = capi::In<T, OpenCl>;
pub type Out<T> = capi::Out<T, OpenCl>;

/// An optional list, whose pointer must be null exactly when its count is 0.
pub fn list<'a, T>(items: In<T>, count: cl_uint, code: cl_int) -> ClResult<&'a [T]> {
    ensure(items.is_null() == (count == 0), code, "a list must be null exactly when its count is 0")?;
    items.first(count as usize)
}

/// A list that must have something in it.
pub fn required_list<'a, T>(items: In<T>, count: cl_uint) -> ClResult<&'a [T]> {
    ensure(count > 0, CL_INVALID_VALUE, "the list is empty")?;
    items.first(count as usize)
}

/// An address that is only ever handed back to the program.
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl UserData {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer as usize)
    }

    pub fn get(self) -> *mut c_void {
        self.0 as *mut c_void
    }
}

impl FromC<*mut c_void, OpenCl> for UserData {
    unsafe fn from_c(pointer: *mut c_void) -> ClResult<Self> {
        Ok(Self::new(pointer))
    }
}

/// A function of the program's that takes an object and the program's data.
#[derive(Clone, Copy)]
pub struct Callback(unsafe extern "C" fn(*mut c_void, *mut c_void));

impl Callback {
    pub fn call(self, object: UserData, data: UserData) {
        // SAFETY: the program gave the function for this purpose.
        unsafe { self.0(object.get(), data.get()) }
    }
}

impl FromC<Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>, OpenCl> for Option<Callback> {
    unsafe fn from_c(function: Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>) -> ClResult<Self> {
        Ok(function.map(Callback))
    }
}
