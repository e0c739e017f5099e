//! Keeps a warp in step where the program may rely on it.
//!
//! Since Volta, lanes that a branch has parted need not come together again, and after a loop that polls or returns they do
//! not. A shuffle that names no lanes would then miss some. So the joins before such code get a warp barrier, for the lanes
//! that were together at the fork.

use llvm::{Builder, Function, Module, Opcode};

use crate::primitive::Primitive;
use crate::signature::LOCAL;

pub fn join_warps(module: &Module, entry: Function, shares_memory: bool) -> Result<(), String> {
    let may_share = || module.variables().into_iter().any(|variable| variable.ty().address_space() == Some(LOCAL));
    let may_rely = |it: &llvm::Value| {
        Primitive::called_by(*it) == Some(Primitive::ActiveMask)
            || it.is(Opcode::LLVMLoad) && it.is_volatile()
            || shares_memory && it.is(Opcode::LLVMFence)
    };
    if !(shares_memory && may_share() || entry.instructions().iter().any(may_rely)) {
        return Ok(());
    }
    entry.run_passes(&format!("sroa,early-cse,simplifycfg,{}", spmd::SHAPE), None)?;
    // A function with what the vectoriser cannot read, such as an array of varying length, is left to the hardware.
    for spmd::Join { fork, join } in spmd::needed_joins(module, entry, as_vectorised, shares_memory).unwrap_or_default()
    {
        let first = join.instructions().into_iter().find(|it| !it.is(Opcode::LLVMPHI));
        if let Some((end, start)) = fork.terminator().zip(first) {
            let together = Builder::before(end).intrinsic("llvm.nvvm.activemask", &[], &[]);
            Builder::before(start).intrinsic("llvm.nvvm.bar.warp.sync", &[], &[together]);
        }
    }
    Ok(())
}

/// The vectoriser's primitive that varies, and makes lanes meet, as this function does.
fn as_vectorised(function: Function) -> Option<spmd::Primitive> {
    use Primitive::*;
    Some(match Primitive::of(function)? {
        LocalId | GlobalId | Lane => spmd::Primitive::LinearId,
        GroupId | LocalSize | EnqueuedLocalSize | GlobalSize | NumGroups | GlobalOffset => spmd::Primitive::GroupId,
        Barrier => spmd::Primitive::Barrier,
        ActiveMask => spmd::Primitive::ActiveMask,
        Shuffle => spmd::Primitive::Shuffle,
        Ballot => spmd::Primitive::Ballot,
        SubGroupBarrier => spmd::Primitive::WarpBarrier,
        WorkDim | AddressSpace | Clock | Service | Exit | HasFma | Trap => return None,
    })
}
