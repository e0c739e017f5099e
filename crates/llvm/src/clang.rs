//! Clang, run in this process. It sees no file but those that the caller hands it.

use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use crate::{Module, c_string, context, owned_text};

/// A file's text. Two paths name one file, for `#pragma once`, if they give clones of one `SourceFile`.
#[derive(Clone)]
pub struct SourceFile(Rc<[u8]>);

impl SourceFile {
    pub fn new(text: &[u8]) -> Self {
        // Clang's lexer stops at a NUL past the end.
        Self([text, &[0]].concat().into())
    }
}

#[repr(C)]
struct Found {
    text: *const u8,
    length: usize,
    identity: u64,
}

struct Files<'a> {
    open: &'a mut dyn FnMut(&Path) -> Option<SourceFile>,
    in_use: Vec<SourceFile>,
}

unsafe extern "C" {
    fn lanewise_clang(
        context: LLVMContextRef,
        args: *const *const c_char,
        count: usize,
        find: extern "C" fn(*mut c_void, *const u8, usize) -> Found,
        files: *mut c_void,
        log: *mut *mut c_char,
    ) -> LLVMModuleRef;
}

extern "C" fn find(files: *mut c_void, path: *const u8, length: usize) -> Found {
    // SAFETY: `files` is the one that `compile` lent for this call of the shim, which passes a live string.
    let (files, path) = unsafe { (&mut *files.cast::<Files>(), std::slice::from_raw_parts(path, length)) };
    let Some(file) = (files.open)(Path::new(OsStr::from_bytes(path))) else {
        return Found { text: std::ptr::null(), length: 0, identity: 0 };
    };
    let found = Found { text: file.0.as_ptr(), length: file.0.len() - 1, identity: file.0.as_ptr().addr() as u64 };
    files.in_use.push(file);
    found
}

/// Runs `clang -cc1` with `args`, which name the input. Returns the module, unless there were errors, and the log.
pub fn compile(args: &[String], open: &mut dyn FnMut(&Path) -> Option<SourceFile>) -> (Option<Module>, String) {
    let args: Vec<_> = args.iter().map(|arg| c_string(arg)).collect();
    let args: Vec<_> = args.iter().map(|arg| arg.as_ptr()).collect();
    let (mut files, mut log) = (Files { open, in_use: Vec::new() }, std::ptr::null_mut());
    let module = ffi!(lanewise_clang(context(), args.as_ptr(), args.len(), find, (&raw mut files).cast(), &mut log));
    ((!module.is_null()).then(|| Module(module)), owned_text(log))
}
