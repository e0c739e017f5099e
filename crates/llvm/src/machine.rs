//! Running passes, generating code and linking it.

use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;

use crate::module::{diagnosed, take_buffer};
use crate::{Function, Module, c_string, owned_text};

unsafe extern "C" {
    fn lanewise_link_elf(args: *const *const c_char, count: usize) -> *mut c_char;
}

/// A processor to optimise and generate position-independent code for.
pub struct Machine(LLVMTargetMachineRef);

/// How hard code generation tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effort {
    None,
    Some,
    Full,
}

#[derive(Clone, Copy)]
pub enum Output {
    Object,
    Assembly,
}

impl Machine {
    pub fn new(triple: &str, processor: &str, features: &str, effort: Effort) -> Result<Self, String> {
        static TARGETS: Once = Once::new();
        TARGETS.call_once(|| {
            let x86 = [LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC];
            let ptx = [LLVMInitializeNVPTXTargetInfo, LLVMInitializeNVPTXTarget, LLVMInitializeNVPTXTargetMC];
            let printers = [LLVMInitializeX86AsmPrinter, LLVMInitializeNVPTXAsmPrinter];
            x86.into_iter().chain(ptx).chain(printers).for_each(|initialise| ffi!(initialise()));
        });
        let (triple, mut target, mut message) = (c_string(triple), null_mut(), null_mut());
        if ffi!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(owned_text(message));
        }
        let level = match effort {
            Effort::None => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            Effort::Some => LLVMCodeGenOptLevel::LLVMCodeGenLevelLess,
            Effort::Full => LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
        };
        Ok(Self(ffi!(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            c_string(processor).as_ptr(),
            c_string(features).as_ptr(),
            level,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        ))))
    }

    /// Gives the module this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        let layout = ffi!(LLVMCreateTargetDataLayout(self.0));
        let text = owned_text(ffi!(LLVMCopyStringRepOfTargetData(layout)));
        ffi!(LLVMDisposeTargetData(layout));
        module.set_target(&owned_text(ffi!(LLVMGetTargetMachineTriple(self.0))), &text);
    }

    pub fn emit(&self, module: &Module, output: Output) -> Result<Vec<u8>, String> {
        let kind = match output {
            Output::Object => LLVMCodeGenFileType::LLVMObjectFile,
            Output::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
        };
        let (mut buffer, mut message) = (null_mut(), null_mut());
        diagnosed(|| ffi!(LLVMTargetMachineEmitToMemoryBuffer(self.0, module.0, kind, &mut message, &mut buffer)))
            .map_err(|log| if message.is_null() { log } else { owned_text(message) })?;
        Ok(take_buffer(buffer))
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.0));
    }
}

type RunPasses<T> = unsafe extern "C" fn(
    T,
    *const c_char,
    LLVMTargetMachineRef,
    LLVMPassBuilderOptionsRef,
) -> llvm_sys::error::LLVMErrorRef;

fn run_passes<T>(run: RunPasses<T>, unit: T, passes: &str, machine: Option<&Machine>) -> Result<(), String> {
    let options = ffi!(LLVMCreatePassBuilderOptions());
    let error = ffi!(run(unit, c_string(passes).as_ptr(), machine.map_or(null_mut(), |machine| machine.0), options));
    ffi!(LLVMDisposePassBuilderOptions(options));
    if error.is_null() {
        return Ok(());
    }
    let message = ffi!(LLVMGetErrorMessage(error));
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(LLVMDisposeErrorMessage(message));
    Err(text)
}

impl Module {
    /// Runs a pipeline written as for `opt -passes=`.
    pub fn run_passes(&self, passes: &str, machine: Option<&Machine>) -> Result<(), String> {
        run_passes(LLVMRunPasses, self.0, passes, machine)
    }
}

impl Function {
    /// Runs a pipeline of function passes, written as for `opt -passes=`.
    pub fn run_passes(self, passes: &str, machine: Option<&Machine>) -> Result<(), String> {
        run_passes(LLVMRunPassesOnFunction, self.0.0, passes, machine)
    }
}

fn with_argv<T>(args: &[&str], call: impl FnOnce(&[*const c_char]) -> T) -> T {
    let args: Vec<CString> = args.iter().map(|arg| c_string(arg)).collect();
    call(&args.iter().map(|arg| arg.as_ptr()).collect::<Vec<_>>())
}

/// Sets LLVM's process-wide options, such as `-unroll-threshold=300`. No other thread may be using LLVM.
pub fn set_options(options: &[&str]) {
    with_argv(&[&["lanewise"], options].concat(), |argv| {
        ffi!(llvm_sys::support::LLVMParseCommandLineOptions(argv.len() as i32, argv.as_ptr(), c"".as_ptr()));
    });
}

/// Runs `ld.lld` with these arguments. It resets LLVM's options, so no other thread may be using LLVM.
pub fn link_elf(args: &[&str]) -> Result<(), String> {
    let message = with_argv(&[&["ld.lld"], args].concat(), |argv| ffi!(lanewise_link_elf(argv.as_ptr(), argv.len())));
    if message.is_null() { Ok(()) } else { Err(owned_text(message)) }
}
