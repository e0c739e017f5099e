//! OpenCL's handles.
//!
//! A handle is the address of an [`Object`] inside an `Arc`. Each reference that the program holds is one of the `Arc`'s,
//! and is also counted apart, so that releasing too often is an error while other objects still need this one.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use capi::{FromC, Wraps};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::pointer::OpenCl;
use super::readable::{is_readable, remember};
use crate::error::{ClResult, error};

/// The dispatch table, which every object starts with. It names calls that make objects, so the exported symbols, through
/// which a program reaches everything else, supply it.
pub static TABLE: OnceLock<&cl_icd_dispatch> = OnceLock::new();

#[inline]
fn table() -> &'static cl_icd_dispatch {
    TABLE.get().expect("an exported symbol has been called")
}

/// A kind of object that has handles.
pub trait Kind: Send + Sync + 'static {
    /// The error for a handle that is not one of these. It also tags the objects.
    const INVALID: cl_int;
}

#[repr(C)]
pub struct Object<T> {
    /// The loader looks for this first.
    dispatch: &'static cl_icd_dispatch,
    tag: AtomicU32,
    references: AtomicU32,
    inner: T,
}

pub type Shared<T> = Arc<Object<T>>;

/// Tells an observer that the program holds one more, or one fewer, of these.
fn count<T>(change: isize) {
    runtime::observer::tell(|observer| observer.counted(std::any::type_name::<T>(), change));
}

impl<T: Kind> Object<T> {
    const TAG: u32 = u32::from_le_bytes(*b"\0\0lw") | T::INVALID.unsigned_abs();

    pub fn new(inner: T) -> Shared<T> {
        Self::with_references(inner, 0)
    }

    fn with_references(inner: T, references: u32) -> Shared<T> {
        let object = Arc::new(Self { dispatch: table(), tag: Self::TAG.into(), references: references.into(), inner });
        remember(object.handle().addr());
        object
    }

    /// A new object, with one reference that belongs to the program.
    pub fn create(inner: T) -> *mut c_void {
        count::<T>(1);
        Arc::into_raw(Self::with_references(inner, 1)) as _
    }

    pub fn handle(&self) -> *mut c_void {
        std::ptr::from_ref(self) as _
    }

    /// Another reference for the runtime's own use.
    pub fn share(&self) -> Shared<T> {
        // SAFETY: objects are made only inside an `Arc`, and `self` shows that this one is alive.
        unsafe {
            Arc::increment_strong_count(self);
            Arc::from_raw(self)
        }
    }

    /// Another reference for the program.
    pub fn retain(&self) -> *mut c_void {
        if self.references.fetch_add(1, Relaxed) == 0 {
            count::<T>(1);
        }
        Arc::into_raw(self.share()) as _
    }

    pub fn reference_count(&self) -> cl_uint {
        self.references.load(Relaxed).max(1)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        // Until the memory is reused, a stale handle is then an error. Volatile, since it is about to be freed.
        // SAFETY: the tag is valid to write.
        unsafe { self.tag.as_ptr().write_volatile(0) }
    }
}

/// What the caller gave as a handle.
#[repr(transparent)]
pub struct Id<T>(*mut c_void, PhantomData<T>);

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> FromC<*mut c_void, OpenCl> for Id<T> {
    unsafe fn from_c(handle: *mut c_void) -> ClResult<Self> {
        Ok(Self(handle, PhantomData))
    }
}

// SAFETY: `Id` is a transparent handle.
unsafe impl<T> Wraps<*mut c_void> for Id<T> {}

impl<T: Kind> Id<T> {
    pub const NULL: Self = Self(std::ptr::null_mut(), PhantomData);

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn get<'a>(self) -> ClResult<&'a Object<T>> {
        let object = self.0.cast::<Object<T>>().cast_const();
        // SAFETY: the first word can be read. If it is our table, a tag follows that names the type. The caller keeps the
        // object alive during the call.
        unsafe {
            let is_ours = object.is_aligned()
                && is_readable(object.addr())
                && std::ptr::eq(object.cast::<*const cl_icd_dispatch>().read(), table())
                && (*object.cast::<Object<()>>()).tag.load(Relaxed) == Object::<T>::TAG;
            if !is_ours {
                return Err(error(T::INVALID, "a handle is null, released or of another kind"));
            }
            remember(object.addr());
            Ok(&*object)
        }
    }

    pub fn retain(self) -> ClResult {
        self.get()?.retain();
        Ok(())
    }

    pub fn release(self) -> ClResult {
        let references = self.get()?.references.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
        if references.map_err(|_| error(T::INVALID, "the object was released more often than it was retained"))? == 1 {
            count::<T>(-1);
        }
        // SAFETY: the program held this reference, and has just given it up.
        unsafe { Arc::decrement_strong_count(self.0.cast::<Object<T>>()) };
        Ok(())
    }
}
