//! Modules: reading, writing, linking, and the sizes of types in them.

use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMBool, LLVMDiagnosticInfoRef, LLVMMemoryBufferRef, LLVMModuleRef};
use llvm_sys::target::*;

use crate::{Function, NO_NAME, Type, TypeKind, Value, array, c_string, context, list, owned_text};

pub struct Module(pub(crate) LLVMModuleRef);

/// Sizes and offsets, as one module's data layout has them.
#[derive(Clone, Copy)]
pub struct Layout(LLVMTargetDataRef);

/// Replaces LLVM's own handler, which would also print warnings about loops to the terminal of `hipcc`'s user.
pub(crate) fn stop_at_errors() {
    extern "C" fn report(info: LLVMDiagnosticInfoRef, _: *mut c_void) {
        if ffi!(LLVMGetDiagInfoSeverity(info)) == LLVMDiagnosticSeverity::LLVMDSError {
            eprintln!("error: {}", owned_text(ffi!(LLVMGetDiagInfoDescription(info))));
            crate::process::exit_now(1);
        }
    }
    ffi!(LLVMContextSetDiagnosticHandler(context(), Some(report), null_mut()));
}

/// Runs a call that reports through the context, whose usual answer to an error is to end the process.
pub(crate) fn diagnosed(call: impl FnOnce() -> LLVMBool) -> Result<(), String> {
    extern "C" fn record(info: LLVMDiagnosticInfoRef, log: *mut c_void) {
        if ffi!(LLVMGetDiagInfoSeverity(info)) == LLVMDiagnosticSeverity::LLVMDSError {
            // SAFETY: `log` is the string below, which outlives this handler's installation.
            unsafe { &mut *log.cast::<String>() }.push_str(&owned_text(ffi!(LLVMGetDiagInfoDescription(info))));
        }
    }
    let mut log = String::new();
    ffi!(LLVMContextSetDiagnosticHandler(context(), Some(record), (&raw mut log).cast()));
    let failed = call() != 0;
    stop_at_errors();
    if failed || !log.is_empty() { Err(log) } else { Ok(()) }
}

pub(crate) fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let bytes = ffi!(std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer))).to_vec();
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

pub(crate) fn view(bytes: &[u8]) -> LLVMMemoryBufferRef {
    ffi!(LLVMCreateMemoryBufferWithMemoryRange(bytes.as_ptr().cast(), bytes.len(), NO_NAME, 0))
}

impl Module {
    pub fn empty() -> Self {
        Self(ffi!(LLVMModuleCreateWithNameInContext(NO_NAME, context())))
    }

    pub fn from_bitcode(bitcode: &[u8]) -> Result<Self, String> {
        let (buffer, mut module) = (view(bitcode), null_mut());
        let outcome = diagnosed(|| ffi!(LLVMParseBitcodeInContext2(context(), buffer, &mut module)));
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        outcome.map(|()| Self(module))
    }

    /// A module whose function bodies are read only when [`Module::link`] needs them.
    pub fn lazily_from_bitcode(bitcode: &'static [u8]) -> Result<Self, String> {
        let mut module = null_mut();
        diagnosed(|| ffi!(LLVMGetBitcodeModuleInContext2(context(), view(bitcode), &mut module)))?;
        Ok(Self(module))
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        take_buffer(ffi!(llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.0)))
    }

    pub fn link(&self, other: Module) -> Result<(), String> {
        let other = ManuallyDrop::new(other);
        diagnosed(|| ffi!(llvm_sys::linker::LLVMLinkModules2(self.0, other.0)))
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = null_mut();
        let broken = ffi!(LLVMVerifyModule(self.0, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message));
        let message = owned_text(message);
        if broken != 0 { Err(message) } else { Ok(()) }
    }

    pub fn strip_debug_info(&self) {
        ffi!(llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.0));
    }

    /// Adds one of the module's flags, such as `override-stack-alignment`.
    pub fn set_flag(&self, key: &str, value: u32) {
        let value = ffi!(LLVMValueAsMetadata(crate::Type::int(32).const_int(value.into()).0));
        let behaviour = llvm_sys::LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorError;
        ffi!(LLVMAddModuleFlag(self.0, behaviour, key.as_ptr().cast(), key.len(), value));
    }

    pub fn triple(&self) -> String {
        ffi!(CStr::from_ptr(LLVMGetTarget(self.0))).to_string_lossy().into_owned()
    }

    pub fn set_target(&self, triple: &str, data_layout: &str) {
        ffi!(LLVMSetTarget(self.0, c_string(triple).as_ptr()));
        ffi!(LLVMSetDataLayout(self.0, c_string(data_layout).as_ptr()));
    }

    pub fn layout(&self) -> Layout {
        Layout(ffi!(LLVMGetModuleDataLayout(self.0)))
    }

    pub fn functions(&self) -> Vec<Function> {
        list(ffi!(LLVMGetFirstFunction(self.0)), LLVMGetNextFunction, |raw| Function(Value(raw)))
    }

    pub fn variables(&self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstGlobal(self.0)), LLVMGetNextGlobal, Value)
    }

    pub fn aliases(&self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstGlobalAlias(self.0)), LLVMGetNextGlobalAlias, Value)
    }

    pub fn function(&self, name: &str) -> Option<Function> {
        Value::present(ffi!(LLVMGetNamedFunctionWithLength(self.0, name.as_ptr().cast(), name.len()))).map(Function)
    }

    pub fn variable(&self, name: &str) -> Option<Value> {
        Value::present(ffi!(LLVMGetNamedGlobalWithLength(self.0, name.as_ptr().cast(), name.len())))
    }

    /// A new function. LLVM changes the name if it is taken.
    pub fn add_function(&self, name: &str, ty: Type) -> Function {
        Function(Value(ffi!(LLVMAddFunction(self.0, c_string(name).as_ptr(), ty.0))))
    }

    /// The function of this name, declared if need be.
    pub fn declare(&self, name: &str, ty: Type) -> Function {
        self.function(name).unwrap_or_else(|| self.add_function(name, ty))
    }

    /// The declaration of an intrinsic, such as `llvm.fma`, for the types on which it is overloaded.
    pub fn intrinsic(&self, name: &str, types: &[Type]) -> Function {
        intrinsic(self.0, name, types)
    }

    pub fn add_variable(&self, name: &str, ty: Type, space: u32) -> Value {
        Value(ffi!(LLVMAddGlobalInAddressSpace(self.0, ty.0, c_string(name).as_ptr(), space)))
    }
}

pub(crate) fn intrinsic(module: LLVMModuleRef, name: &str, types: &[Type]) -> Function {
    let id = ffi!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
    assert!(id != 0, "LLVM has no intrinsic `{name}`");
    Function(Value(ffi!(LLVMGetIntrinsicDeclaration(module, id, array(types), types.len()))))
}

impl Clone for Module {
    fn clone(&self) -> Self {
        Self(ffi!(LLVMCloneModule(self.0)))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        ffi!(LLVMDisposeModule(self.0));
    }
}

impl std::fmt::Display for Module {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&owned_text(ffi!(LLVMPrintModuleToString(self.0))))
    }
}

impl Layout {
    /// The distance between neighbours in an array.
    pub fn size(self, ty: Type) -> u64 {
        ffi!(LLVMABISizeOfType(self.0, ty.0))
    }

    pub fn alignment(self, ty: Type) -> u32 {
        ffi!(LLVMABIAlignmentOfType(self.0, ty.0))
    }

    /// Where a member of a vector, array or structure starts.
    pub fn offset(self, ty: Type, member: u32) -> u64 {
        match ty.kind() {
            TypeKind::LLVMStructTypeKind => ffi!(LLVMOffsetOfElement(self.0, ty.0, member)),
            _ => self.size(ty.member(0)) * u64::from(member),
        }
    }
}
