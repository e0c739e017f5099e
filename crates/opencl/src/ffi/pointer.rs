//! A caller's pointers, as the API's functions receive them.
//!
//! Only an entry point makes these, from the arguments of a call whose caller has promised what the specification
//! demands: that a pointer is null or valid for the length that the call states. That one promise is what the blocks
//! here rest on, so a length given to them must be the call's own.

use std::ffi::{CStr, c_char, c_void};

use opencl_sys::*;

use super::entry::FromC;
use crate::error::{ClResult, ensure};

/// A pointer that the call reads.
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<T> {}

/// A pointer that the call writes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// Says that a `Self` has the layout of a `C`, and that any `C` from the caller is a good `Self`.
///
/// # Safety
/// That must be so.
pub unsafe trait Wraps<C> {}

// SAFETY: every type is itself.
unsafe impl<T> Wraps<T> for T {}
// SAFETY: `In` is a transparent pointer.
unsafe impl<T> Wraps<*const T> for In<T> {}

impl<C, T: Wraps<C>> FromC<*const C> for In<T> {
    unsafe fn from_c(pointer: *const C) -> Self {
        Self(pointer.cast())
    }
}

impl<C, T: Wraps<C>> FromC<*mut C> for In<T> {
    unsafe fn from_c(pointer: *mut C) -> Self {
        Self(pointer.cast())
    }
}

impl<T> FromC<*mut T> for Out<T> {
    unsafe fn from_c(pointer: *mut T) -> Self {
        Self(pointer)
    }
}

impl<T> In<T> {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn address(&self) -> *const u8 {
        self.0.cast()
    }

    pub fn cast<U>(&self) -> In<U> {
        In(self.0.cast())
    }

    /// `None` if the pointer is null.
    pub fn slice<'a>(&self, length: usize) -> Option<&'a [T]> {
        // SAFETY: see the module's header.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, length) })
    }

    /// An optional list, whose pointer must be null exactly when its count is 0.
    pub fn list<'a>(&self, count: cl_uint, code: cl_int) -> ClResult<&'a [T]> {
        ensure(self.is_null() == (count == 0), code, "a list must be null exactly when its count is 0")?;
        Ok(self.slice(count as usize).unwrap_or_default())
    }

    /// A list that must have something in it.
    pub fn required_list<'a>(&self, count: cl_uint) -> ClResult<&'a [T]> {
        ensure(count > 0, CL_INVALID_VALUE, "the list is empty")?;
        self.list(count, CL_INVALID_VALUE)
    }
}

impl<T: Copy> In<T> {
    pub fn read(&self) -> Option<T> {
        // SAFETY: see the module's header.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// The items before the first 0. Empty if the pointer is null.
    pub fn until_zero<'a>(&self) -> &'a [T] {
        // SAFETY: see the module's header; the list goes on until a 0.
        let end = (0..).find(|&at| self.is_null() || unsafe { self.0.add(at).read() } == T::default());
        end.and_then(|end| self.slice(end)).unwrap_or_default()
    }

    /// A list of names and values, with its closing 0. Empty if the pointer is null.
    pub fn properties<'a>(&self) -> &'a [T] {
        if self.is_null() {
            return &[];
        }
        // SAFETY: see the module's header; the list goes on in pairs until a name is 0.
        let end = (0..).step_by(2).find(|&at| unsafe { self.0.add(at).read() } == T::default());
        end.and_then(|end| self.slice(end + 1)).unwrap_or_default()
    }
}

impl In<c_char> {
    pub fn text<'a>(&self) -> Option<&'a [u8]> {
        // SAFETY: see the module's header.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    /// The bytes of a path in it are kept, whatever their encoding.
    pub fn string(&self) -> Option<String> {
        self.text().map(artifact::wire::escape)
    }
}

impl<T> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn cast<U>(&self) -> Out<U> {
        Out(self.0.cast())
    }

    /// Does nothing if the pointer is null, as do the other writes.
    pub fn write(&self, value: T) {
        self.write_at(0, value);
    }

    pub fn write_at(&self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: see the module's header.
            unsafe { self.0.add(index).write_unaligned(value) }
        }
    }

    pub fn write_all(&self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module's header.
            unsafe { self.0.copy_from_nonoverlapping(values.as_ptr(), values.len()) }
        }
    }
}

impl<T> Out<Out<T>> {
    /// One of a list of pointers that the call is to write through.
    pub fn target(&self, index: usize) -> Out<T> {
        // SAFETY: see the module's header.
        if self.is_null() { Out::NULL } else { unsafe { self.0.add(index).read_unaligned() } }
    }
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

impl FromC<*mut c_void> for UserData {
    unsafe fn from_c(pointer: *mut c_void) -> Self {
        Self::new(pointer)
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

impl FromC<Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>> for Option<Callback> {
    unsafe fn from_c(function: Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>) -> Self {
        function.map(Callback)
    }
}
