//! Keeps a warp in step where the program may rely on it.
//!
//! Since Volta, lanes that a branch has parted need not come together again, and after a loop that polls or returns they do
//! not. A shuffle that names no lanes would then miss some. So the joins before such code get a warp barrier, for the lanes
//! that were together at the fork. So does a store that the warp may read, which keeps both compilers from moving it.

use llvm::{Builder, Function, Module, Opcode, Value};

use crate::primitive::{Primitive, as_vectorised};
use crate::signature::LOCAL;

pub fn join_warps(module: &Module, entry: Function, shares_memory: bool) -> Result<(), String> {
    let may_share = || module.variables().into_iter().any(|variable| variable.ty().address_space() == Some(LOCAL));
    let may_rely = |it: &Value| {
        Primitive::called_by(*it) == Some(Primitive::ActiveMask)
            || it.is(Opcode::LLVMLoad) && it.is_volatile()
            || shares_memory && it.is(Opcode::LLVMFence)
    };
    if !(shares_memory && may_share() || entry.instructions().iter().any(may_rely)) {
        return Ok(());
    }
    entry.run_passes("sroa,early-cse,simplifycfg", None)?;
    spmd::structure(entry, None)?;
    let stores = if shares_memory { spmd::shared_stores(entry, as_vectorised) } else { Vec::new() };
    // A function with what the vectoriser cannot read, such as an array of varying length, is left to the hardware.
    let joins = spmd::needed_joins(module, entry, as_vectorised, shares_memory).unwrap_or_default();
    let across_branches = joins.into_iter().filter_map(|spmd::Join { fork, join }| Some((fork.terminator()?, join)));
    let after_stores = stores.into_iter().filter_map(Value::next_instruction).map(|next| (next, next));
    for (parting, meeting) in across_branches.chain(after_stores) {
        let together = Builder::before(parting).intrinsic("llvm.nvvm.activemask", &[], &[]);
        Builder::before(meeting).intrinsic("llvm.nvvm.bar.warp.sync", &[], &[together]);
    }
    Ok(())
}
