//! Cuts a prepared program down to one kernel, so that each variant ships and parses only its own share.
//!
//! Every unit of a program must lay out the same table of variables and address-taken functions. So all variables stay,
//! and so do those functions and whatever takes their addresses.

use artifact::request::{Failure, Linked};
use llvm::{Function, Module};

use crate::diagnostic::compiler_error;
use crate::signature::calls::{is_address_taken, using_instructions};

/// The string attribute of the functions that every kernel's share keeps. It can be read without their bodies.
const ALWAYS_KEPT: &str = "lanewise-always-kept";

/// The last step of preparing a program.
pub fn mark_shared_functions(module: &Module) {
    for function in module.functions().into_iter().filter(|&function| is_address_taken(function)) {
        let takes_address = |user: &llvm::Value| user.callee() != Some(function) || user.args().contains(&function);
        let takers = using_instructions(*function).into_iter().filter(takes_address).map(|it| it.block().function());
        takers.chain([function]).for_each(|kept| kept.set(ALWAYS_KEPT, ""));
    }
}

pub fn extract(program: &Linked, kernel: &str) -> Result<Linked, Failure> {
    let is_root = |function: Function| function.name() == kernel || function.setting(ALWAYS_KEPT).is_some();
    let bitcode = llvm::scoped(|| Module::from_part_of(&program.bitcode, is_root).map(|module| module.to_bitcode()));
    Ok(Linked { bitcode: bitcode.map_err(compiler_error)? })
}
