//! A thin wrapper over LLVM's C API, and the home of all the compiler's `unsafe`.
//!
//! Types, values and blocks are copyable handles into the calling thread's context, which [`scoped`] renews. They
//! can leave neither the thread nor the scope. As in LLVM itself, a handle must not be used once its object is erased,
//! and a method is for the kinds of value that it names. Those two rules are not checked; the compiler is a process of
//! its own so that a slip costs one build and never the application.

/// Calls LLVM on handles.
macro_rules! ffi {
    ($call:expr) => {{
        #[allow(unused_unsafe)]
        // SAFETY: every handle comes from LLVM and is alive and of the right kind by this crate's two rules; slices and
        // strings are passed with their lengths or terminators and outlive the call.
        unsafe {
            $call
        }
    }};
}

mod builder;
pub mod clang;
mod constant;
mod debug;
mod function;
mod instruction;
mod lazy;
mod library;
mod machine;
mod module;
pub mod process;
mod type_tag;
mod types;
mod value;

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};

pub use builder::Builder;
pub use debug::{Subprogram, VariableRecord};
pub use function::{Block, Function, Place};
pub use instruction::{is_binary, is_conversion};
use llvm_sys::core::{LLVMContextCreate, LLVMContextDispose, LLVMDisposeMessage};
use llvm_sys::prelude::LLVMContextRef;
pub use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as IntPredicate,
    LLVMLinkage as Linkage, LLVMOpcode as Opcode, LLVMRealPredicate as RealPredicate, LLVMTypeKind as TypeKind,
    LLVMValueKind as ValueKind, LLVMVisibility as Visibility,
};
pub use machine::{Effort, Machine, Output, link_elf, set_options};
pub use module::{Layout, Module};
pub use types::Type;
pub use value::Value;

thread_local! {
    static CONTEXT: Cell<LLVMContextRef> = const { Cell::new(std::ptr::null_mut()) };
}

/// Runs `work` in a fresh context, and frees all that it made.
///
/// No handle is `Send`, so the bounds keep handles from passing in or out, as a result or through a capture. Only a
/// thread-local variable could get round them, so none may hold a handle.
///
/// ```compile_fail,E0277
/// let module = lanewise_llvm::scoped(lanewise_llvm::Module::empty);
/// ```
///
/// ```compile_fail,E0277
/// let mut module = None;
/// lanewise_llvm::scoped(|| module = Some(lanewise_llvm::Module::empty()));
/// ```
pub fn scoped<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    struct Restore(LLVMContextRef);
    impl Drop for Restore {
        fn drop(&mut self) {
            ffi!(LLVMContextDispose(CONTEXT.replace(self.0)));
        }
    }
    let _restore = Restore(CONTEXT.replace(ffi!(LLVMContextCreate())));
    module::stop_at_errors();
    work()
}

fn context() -> LLVMContextRef {
    let context = CONTEXT.get();
    assert!(!context.is_null(), "LLVM is used outside `llvm::scoped`");
    context
}

const NO_NAME: *const c_char = c"".as_ptr();

/// A name up to its first NUL, which is as much of it as LLVM's C API can take.
fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

/// Copies text that LLVM keeps.
fn borrowed_text(start: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(ffi!(std::slice::from_raw_parts(start.cast(), length))).into_owned()
}

/// Takes text that LLVM hands over.
fn owned_text(message: *mut c_char) -> String {
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(LLVMDisposeMessage(message));
    text
}

/// The members of one of LLVM's linked lists, collected so that the caller may edit the list.
fn list<T, U>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T, wrap: fn(*mut T) -> U) -> Vec<U> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), |&item| present(ffi!(next(item)))).map(wrap).collect()
}

/// A slice of transparent handles, as the array that the C API takes and only reads.
fn array<T, Raw>(handles: &[T]) -> *mut Raw {
    handles.as_ptr().cast_mut().cast()
}
