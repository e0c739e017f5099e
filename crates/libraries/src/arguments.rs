//! How C's arguments become Rust's.

use std::ffi::c_void;

use capi::Front;

use crate::error::{Error, Result, valid};
use crate::handle::{self, Handle};
use crate::host::Stream;
use crate::matrix::{Operation, Pointer};
use crate::mixed::DataType;

pub struct Libraries;

impl Front for Libraries {
    type Error = Error;
    const BAD_POINTER: Error = Error::BadValue;
    const ANSWERS_ARE_OPTIONAL: bool = false;
}

pub type In<T> = capi::In<T, Libraries>;
pub type Out<T> = capi::Out<T, Libraries>;

/// Gives the program a handle to a new object.
pub fn create<C, T: Send + 'static>(out: Out<*mut C>, object: T) -> Result {
    out.set(handle::add(object) as _)
}

/// The value that an enumeration's number stands for.
pub fn choice<T: Copy>(number: u32, values: &[T]) -> Result<T> {
    values.get(number as usize).copied().ok_or(Error::BadValue)
}

pub fn operation(number: u32) -> Result<Operation> {
    choice(number, &[Operation::None, Operation::Transpose, Operation::Adjoint])
}

fn pointer<T>(address: usize) -> Result<Pointer<T>> {
    valid(address.is_multiple_of(align_of::<T>())).map(|()| Pointer::at(address))
}

capi::conversions! {
    Libraries:
    [i32] => usize = |it| it.try_into().or(Err(Error::BadValue));
    [i64] => usize = |it| it.try_into().or(Err(Error::BadValue));
    [i32] => isize = |it| Ok(it as isize);
    [i64] => isize = |it| Ok(it as isize);
    [u32] => bool = |it| choice(it, &[false, true]);
    [u32] => Operation = operation;
    [u32] => DataType = DataType::of;
    [*mut c_void] => Stream = |it| Stream(it as usize).facts().map(|_| Stream(it as usize)).or(Err(Error::BadValue));
    for<C, T> [*const C] => Pointer<T> = |it| pointer(it as usize);
    for<C, T> [*mut C] => Pointer<T> = |it| pointer(it as usize);
    for<C, T: [Send + 'static]> [*const C] => Handle<T> = |it| Handle::find(it as usize);
    for<C, T: [Send + 'static]> [*mut C] => Handle<T> = |it| Handle::find(it as usize);
    for<T: [Send + 'static]> [i32] => Handle<T> = |it| Handle::find(it as usize);
}
