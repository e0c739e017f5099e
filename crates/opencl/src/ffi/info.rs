//! The answers to info queries.

use std::ffi::c_void;

use opencl_sys::*;
use smallvec::SmallVec;

use super::Out;
use crate::error::{ClResult, ensure};

/// The bytes of an answer. The Rust type that it is made from decides its size.
#[derive(Default)]
pub struct Answer(SmallVec<[u8; 32]>);

/// A `cl_name_version`.
pub struct Named(pub &'static str, pub cl_version);

macro_rules! from_integers {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Answer {
            fn from(value: $integer) -> Self {
                Self(SmallVec::from_slice(&value.to_ne_bytes()))
            }
        }
    )*};
}
from_integers!(u8 i32 u32 u64 isize usize);

impl From<bool> for Answer {
    fn from(value: bool) -> Self {
        cl_bool::from(value).into()
    }
}

impl From<*mut c_void> for Answer {
    fn from(handle: *mut c_void) -> Self {
        (handle as usize).into()
    }
}

impl From<&str> for Answer {
    fn from(text: &str) -> Self {
        Self::text(text.as_bytes())
    }
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self::text(text.as_bytes())
    }
}

impl From<Named> for Answer {
    fn from(Named(name, version): Named) -> Self {
        let mut answer = Self::from(version);
        answer.0.extend_from_slice(name.as_bytes());
        answer.0.resize(size_of::<cl_name_version>(), 0);
        answer
    }
}

impl Answer {
    pub const NO_HANDLE: *mut c_void = std::ptr::null_mut();

    pub fn bytes(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }

    pub fn text(text: &[u8]) -> Self {
        Self([text, &[0]].concat().into())
    }

    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self(items.into_iter().flat_map(|item| item.into().0).collect())
    }
}

/// Delivers an answer as every query does: its size, and its bytes if there is somewhere to put them.
///
/// # Safety
/// `value` must be null or have `room` bytes.
pub unsafe fn reply(answer: Answer, room: usize, value: Out<c_void>, size: Out<usize>) -> ClResult {
    ensure(value.is_null() || room >= answer.0.len(), CL_INVALID_VALUE, "the answer needs more room than was given")?;
    // SAFETY: the program says how much room there is.
    unsafe { value.cast().write_all(room, answer.0.iter().copied()) };
    size.write(answer.0.len());
    Ok(())
}
