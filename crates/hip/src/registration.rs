//! The calls by which clang's code announces an executable's device code. It passes more arguments to some of them,
//! which say nothing that the module does not.

use std::ffi::{CStr, c_char, c_int};

use streams::{Address, registration};

/// What clang puts in front of the device code.
#[repr(C)]
struct Wrapper {
    magic: u32,
    version: u32,
    container: Address,
}

/// A symbol's name, which only clang's code can make.
#[repr(transparent)]
struct Name(*const c_char);

impl From<Name> for String {
    fn from(name: Name) -> Self {
        // SAFETY: clang passes a string.
        unsafe { CStr::from_ptr(name.0) }.to_string_lossy().into_owned()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterFatBinary(wrapper: &Wrapper) -> usize {
    // SAFETY: the container lies in the same file as the code that uses it.
    unsafe { registration::add_module(wrapper.container) }
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterFunction(module: usize, address: Address, name: Name) -> c_int {
    registration::add_kernel(module, address, name.into());
    0
}

#[unsafe(no_mangle)]
extern "C" fn __hipRegisterVar(module: usize, address: Address, name: Name) {
    registration::add_variable(module, address, name.into());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterManagedVar(
    module: usize,
    pointer: &mut Address,
    address: Address,
    name: Name,
    bytes: usize,
) {
    *pointer = address;
    // SAFETY: the variable lies in the same file as the code that uses it.
    unsafe { registration::add_managed(module, address, name.into(), bytes) }
}

#[unsafe(no_mangle)]
extern "C" fn __hipUnregisterFatBinary(module: usize) {
    registration::remove_module(module);
}
