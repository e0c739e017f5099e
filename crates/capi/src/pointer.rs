//! A caller's pointers, as the API's functions receive them. The reads here rest on the contract of [`FromC::from_c`].

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

use crate::{FromC, Front};

/// A pointer that the call reads. It may be null.
#[repr(transparent)]
pub struct In<T, F>(*const T, PhantomData<F>);

/// A pointer that the call writes. Writing to a null one does nothing.
#[repr(transparent)]
pub struct Out<T, F>(*mut T, PhantomData<F>);

/// Says that a `Self` has the layout of a `C`, and that any `C` from the caller is a good `Self`.
///
/// # Safety
/// That must be so.
pub unsafe trait Wraps<C> {}

// SAFETY: every type is itself.
unsafe impl<T> Wraps<T> for T {}
// SAFETY: `In` is a transparent pointer.
unsafe impl<T, F> Wraps<*const T> for In<T, F> {}

macro_rules! pointers {
    ($($name:ident)*) => {$(
        impl<T, F> Clone for $name<T, F> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T, F> Copy for $name<T, F> {}

        impl<T, F> $name<T, F> {
            pub const NULL: Self = Self(std::ptr::null_mut(), PhantomData);

            pub fn is_null(self) -> bool {
                self.0.is_null()
            }

            /// For the calls in which another argument decides the type.
            pub fn cast<U>(self) -> $name<U, F> {
                $name(self.0.cast(), PhantomData)
            }
        }
    )*};
}
pointers!(In Out);

impl<C, T: Wraps<C>, F: Front> FromC<*const C, F> for In<T, F> {
    unsafe fn from_c(pointer: *const C) -> Result<Self, F::Error> {
        Ok(Self(pointer.cast(), PhantomData))
    }
}

impl<C, T: Wraps<C>, F: Front> FromC<*mut C, F> for In<T, F> {
    unsafe fn from_c(pointer: *mut C) -> Result<Self, F::Error> {
        Ok(Self(pointer.cast(), PhantomData))
    }
}

impl<T, F: Front> FromC<*mut T, F> for Out<T, F> {
    unsafe fn from_c(pointer: *mut T) -> Result<Self, F::Error> {
        (F::ANSWERS_ARE_OPTIONAL || !pointer.is_null()).then_some(Self(pointer, PhantomData)).ok_or(F::BAD_POINTER)
    }
}

impl<T, F: Front> FromC<*mut T, F> for Option<Out<T, F>> {
    unsafe fn from_c(pointer: *mut T) -> Result<Self, F::Error> {
        Ok((!pointer.is_null()).then_some(Out(pointer, PhantomData)))
    }
}

impl<T, F: Front> In<T, F> {
    pub fn address(self) -> *const u8 {
        self.0.cast()
    }

    /// `None` if the pointer is null, or could not be that of so many items.
    pub fn slice<'a>(self, length: usize) -> Option<&'a [T]> {
        let is_possible = !self.is_null() && self.0.is_aligned() && length <= isize::MAX as usize / size_of::<T>();
        // SAFETY: see the module's header.
        is_possible.then(|| unsafe { std::slice::from_raw_parts(self.0, length) })
    }

    /// As [`In::slice`], for a list that may be null only if it is empty.
    pub fn first<'a>(self, length: usize) -> Result<&'a [T], F::Error> {
        if length == 0 { Ok(&[]) } else { self.slice(length).ok_or(F::BAD_POINTER) }
    }
}

impl<T: Copy, F: Front> In<T, F> {
    pub fn read(self) -> Option<T> {
        // SAFETY: see the module's header.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// Converts the items as if each were an argument.
    pub fn convert<U: FromC<T, F>>(self, length: usize) -> Result<Vec<U>, F::Error> {
        // SAFETY: what an argument points to is covered by the same promise.
        self.first(length)?.iter().map(|&raw| unsafe { U::from_c(raw) }).collect()
    }
}

impl<T: Copy + Default + PartialEq, F: Front> In<T, F> {
    fn first_zero(self, step: usize) -> Option<usize> {
        // SAFETY: see the module's header; the list goes on until a 0.
        (0..).step_by(step).find(|&at| self.is_null() || unsafe { self.0.add(at).read_unaligned() } == T::default())
    }

    /// The items before the first 0. Empty if the pointer is null.
    pub fn until_zero<'a>(self) -> &'a [T] {
        self.first_zero(1).and_then(|end| self.slice(end)).unwrap_or_default()
    }

    /// A list of names and values, with its closing 0. Empty if the pointer is null.
    pub fn properties<'a>(self) -> &'a [T] {
        self.first_zero(2).and_then(|end| self.slice(end + 1)).unwrap_or_default()
    }
}

impl<F> In<c_char, F> {
    pub fn text<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: see the module's header.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }
}

impl<T, F: Front> Out<T, F> {
    pub fn write(self, value: T) {
        // SAFETY: a pointer that is not null has room for one value.
        unsafe { self.write_all(1, [value]) }
    }

    /// [`Out::write`], for the end of a call that returns a status.
    pub fn set(self, value: T) -> Result<(), F::Error> {
        self.write(value);
        Ok(())
    }

    /// For a parameter that is read as well as written.
    pub fn as_input(self) -> In<T, F> {
        In(self.0, PhantomData)
    }

    pub fn get(self) -> Result<T, F::Error>
    where
        T: Copy,
    {
        self.as_input().read().ok_or(F::BAD_POINTER)
    }

    /// Writes as many of `values` as there is room for.
    ///
    /// # Safety
    /// The call must promise room for `room` values.
    pub unsafe fn write_all(self, room: usize, values: impl IntoIterator<Item = T>) {
        for (index, value) in values.into_iter().take(if self.is_null() { 0 } else { room }).enumerate() {
            // SAFETY: `index` is less than `room`.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }
}

impl<F: Front> Out<c_char, F> {
    /// Writes as much of `text` as leaves room for a terminator.
    ///
    /// # Safety
    /// As for [`Out::write_all`].
    pub unsafe fn write_text(self, room: usize, text: &[u8]) {
        let bytes = text.iter().take(room.saturating_sub(1)).chain(&[0]);
        // SAFETY: by this function's contract.
        unsafe { self.write_all(room, bytes.map(|&byte| byte as c_char)) }
    }
}
