//! Pointers that a kernel finds in memory, as in a table of arrays or a structure on the device.
//!
//! In HIP and CUDA they may lead anywhere, so every access through one would be ordered with those of shared and private memory.
//! But if the kernel lets no address of such memory escape, they are global.

use llvm::Opcode::*;
use llvm::{Builder, Function, Module, Type, Value};
use rustc_hash::FxHashSet;
use spmd::Provenance;

use crate::inline::is_indirect_call;
use crate::signature::{GENERIC, GLOBAL, LOCAL};

/// Whether an address in a group's own memory, or among its arguments, may end up in memory or in an integer.
fn may_escape(module: &Module, item: Function) -> bool {
    let instructions: Vec<Value> = module.functions().into_iter().flat_map(Function::instructions).collect();
    let is_own = |it: &Value| it.is(LLVMAlloca) || it.ty().address_space() == Some(LOCAL);
    let roots = instructions.iter().copied().chain(module.variables()).filter(is_own);
    let (mut work, mut seen): (Vec<Value>, _) = (roots.chain([item.param(0)]).collect(), FxHashSet::default());
    while let Some(address) = work.pop() {
        for user in address.users().into_iter().filter(|&user| seen.insert((address, user))) {
            let mut places = (0..).zip(user.operands()).filter(|it| it.1 == address).map(|it| it.0);
            match (user.opcode().or(user.const_opcode()), user.callee()) {
                (Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMPHI | LLVMSelect | LLVMFreeze), _) => work.push(user),
                (Some(LLVMLoad | LLVMICmp), _) => {}
                (Some(LLVMStore), _) if places.all(|place| place == 1) => {}
                (Some(LLVMAtomicRMW | LLVMAtomicCmpXchg), _) if places.all(|place| place == 0) => {}
                (_, Some(callee)) if callee.intrinsic_name().is_some() && user.ty().is_void() => {}
                (_, Some(callee))
                    if !callee.is_declaration() && callee.params().len() + 1 == user.operands().count() =>
                {
                    work.extend(places.map(|place| callee.param(place)))
                }
                _ => return true,
            }
        }
    }
    instructions.into_iter().any(is_indirect_call)
}

/// The item function's variables must be in registers.
pub fn load_global_pointers(module: &Module, item: Function) {
    let is_found = |load: &Value| {
        let is_plain = load.is(LLVMLoad) && load.is_plain();
        is_plain && load.ty().address_space() == Some(GENERIC) && !Provenance::of(load.operand(0)).is_in_group()
    };
    let loads: Vec<Value> = item.instructions().into_iter().filter(is_found).collect();
    if loads.is_empty() || may_escape(module, item) {
        return;
    }
    for load in loads {
        let b = Builder::before(load);
        let global = b.load_aligned(Type::pointer(GLOBAL), load.operand(0), load.alignment());
        for kind in ["tbaa", "alias.scope", "noalias", "invariant.load"] {
            load.metadata(kind)
                .into_iter()
                .for_each(|node| global.set_metadata(kind, &Vec::from_iter(node.operands())));
        }
        load.replace(b.reinterpret(global, load.ty()));
    }
}
