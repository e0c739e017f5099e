//! The boundary with C: how an argument becomes a Rust value, and how a result becomes a status.
//!
//! A pointer is trusted once, here, as it is converted. The wrappers that result live only for the call, and rest on
//! the caller's promise that a pointer which is not null leads to as many elements as the call's other arguments say.

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use runtime::observer;

use crate::error::{Result, valid};
use crate::sys::*;
use crate::thread;

/// A status type of the C API.
pub trait Status: Copy {
    const SUCCESS: Self;
    const PANIC: Self;

    /// Keeps or logs what a call returned.
    fn remember(self, _call: &str) {}
}

impl Status for hipError_t {
    const SUCCESS: Self = hipSuccess;
    const PANIC: Self = hipErrorUnknown;

    fn remember(self, call: &str) {
        thread::remember(self);
        if self != hipSuccess && self != hipErrorNotReady && !call.ends_with("LastError") {
            let [name, text] = [self.name(), self.text()].map(|words| words.unwrap_or_default().to_string_lossy());
            let is_misuse =
                ![hipErrorOutOfMemory, hipErrorNotSupported, hipErrorPeerAccessAlreadyEnabled].contains(&self);
            observer::failed(call, name, &text, is_misuse);
        }
    }
}

/// Runs one call.
pub fn enter<S: Status>(name: &str, call: impl FnOnce() -> Result<(), S>) -> S {
    let status = observer::call(name, || catch_unwind(AssertUnwindSafe(call)))
        .map_or(S::PANIC, |result| result.err().unwrap_or(S::SUCCESS));
    status.remember(name);
    status
}

pub trait FromC<C>: Sized {
    /// # Safety
    /// `raw` must be an argument of the call in progress, and as the header describes it.
    unsafe fn from_c(raw: C) -> Result<Self>;
}

impl<T> FromC<T> for T {
    unsafe fn from_c(raw: T) -> Result<Self> {
        Ok(raw)
    }
}

/// An address that this side only passes on.
pub type Address = usize;

impl FromC<*mut c_void> for Address {
    unsafe fn from_c(raw: *mut c_void) -> Result<Self> {
        Ok(raw as Self)
    }
}

impl FromC<*const c_void> for Address {
    unsafe fn from_c(raw: *const c_void) -> Result<Self> {
        Ok(raw as Self)
    }
}

impl<T> FromC<*const T> for &T {
    unsafe fn from_c(raw: *const T) -> Result<Self> {
        // SAFETY: the caller passes null or a `T`.
        unsafe { raw.as_ref() }.ok_or(hipErrorInvalidValue)
    }
}

impl FromC<*const c_char> for &CStr {
    unsafe fn from_c(raw: *const c_char) -> Result<Self> {
        valid(!raw.is_null())?;
        // SAFETY: the caller passes null or a string.
        Ok(unsafe { CStr::from_ptr(raw) })
    }
}

impl FromC<*const c_char> for Option<&CStr> {
    unsafe fn from_c(raw: *const c_char) -> Result<Self> {
        // SAFETY: the caller passes null or a string.
        Ok((!raw.is_null()).then(|| unsafe { CStr::from_ptr(raw) }))
    }
}

/// Where a call leaves its answer. It is never null.
pub struct Out<T>(*mut T);

impl<T> FromC<*mut T> for Out<T> {
    unsafe fn from_c(raw: *mut T) -> Result<Self> {
        valid(!raw.is_null()).map(|()| Self(raw))
    }
}

impl<T> FromC<*mut T> for Option<Out<T>> {
    unsafe fn from_c(raw: *mut T) -> Result<Self> {
        Ok((!raw.is_null()).then_some(Out(raw)))
    }
}

impl<T> Out<T> {
    /// Returns a `Result` because most calls end with it.
    pub fn set(&self, value: T) -> Result {
        self.set_all([value])
    }

    /// Fills the start of an array.
    pub fn set_all(&self, values: impl IntoIterator<Item = T>) -> Result {
        for (index, value) in values.into_iter().enumerate() {
            // SAFETY: by the module's contract.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
        Ok(())
    }

    /// The value of a parameter that is read as well as written.
    pub fn get(&self) -> T
    where
        T: Copy,
    {
        // SAFETY: by the module's contract.
        unsafe { self.0.read_unaligned() }
    }
}

impl Out<c_void> {
    /// For the calls in which another argument decides the answer's type.
    pub fn of<T>(&self) -> Out<T> {
        Out(self.0.cast())
    }
}

impl Out<*mut c_void> {
    pub fn set_address(&self, address: Address) -> Result {
        self.set(address as *mut c_void)
    }
}

impl Out<c_char> {
    /// Writes as much of `text` as fits in `capacity` bytes with a terminator.
    pub fn set_text(&self, text: &[u8], capacity: usize) -> Result {
        valid(capacity > 0)?;
        self.set_all(text.iter().take(capacity - 1).chain(&[0]).map(|&byte| byte as c_char))
    }
}

/// Gives an answer that the caller may have declined.
pub fn offer<T>(out: Option<Out<T>>, value: T) -> Result {
    out.map_or(Ok(()), |out| out.set(value))
}

/// An array whose length another argument gives. It may be null if that is zero.
#[derive(Clone, Copy)]
pub struct List<T>(*const T);

impl<T> FromC<*const T> for List<T> {
    unsafe fn from_c(raw: *const T) -> Result<Self> {
        Ok(Self(raw))
    }
}

impl<T> FromC<*mut T> for List<T> {
    unsafe fn from_c(raw: *mut T) -> Result<Self> {
        Ok(Self(raw))
    }
}

impl<T> List<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn first(&self, count: usize) -> Result<&[T]> {
        if count == 0 {
            return Ok(&[]);
        }
        valid(!self.is_null() && self.0.is_aligned() && count <= isize::MAX as usize / size_of::<T>())?;
        // SAFETY: by the module's contract.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) })
    }

    /// Converts the elements as if each were an argument.
    pub fn convert<U: FromC<T>>(&self, count: usize) -> Result<Vec<U>>
    where
        T: Copy,
    {
        // SAFETY: what an argument points to is covered by the same promise.
        self.first(count)?.iter().map(|&raw| unsafe { U::from_c(raw) }).collect()
    }
}

impl List<c_void> {
    pub fn bytes(&self) -> List<u8> {
        List(self.0.cast())
    }
}

impl List<*mut c_void> {
    /// The array of `T` that an element points to.
    pub fn follow<T>(&self, index: usize) -> Result<List<T>> {
        Ok(List(self.first(index + 1)?[index].cast()))
    }
}

impl hipKernelNodeParams {
    /// `kernelParams` and `extra`. Only a call's argument may be asked, since only that is covered by the promise.
    pub fn arguments(&self) -> [List<*mut c_void>; 2] {
        [List(self.kernelParams), List(self.extra)]
    }
}

/// A C struct that is kept to be handed back.
#[derive(Clone, Copy)]
pub struct Kept<T>(pub T);

// SAFETY: its pointers are never followed, so they are only numbers.
unsafe impl<T: Copy> Send for Kept<T> {}
// SAFETY: as above.
unsafe impl<T: Copy> Sync for Kept<T> {}
