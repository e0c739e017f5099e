//! What each level of x86-64 means to LLVM and to the vectoriser.

use artifact::target::{CpuLevel, CpuTarget};
use llvm::{Effort, Machine, Module, Place};
use spmd::Gathers;

pub fn for_llvm(level: CpuLevel, effort: Effort) -> Result<Machine, String> {
    // The vectoriser has already chosen where to gather, so LLVM is told that gathers are worth keeping. The one
    // processor with AVX2 that lacks `prefetchw`, Haswell, ignores it.
    let (processor, features) = match level {
        CpuLevel::Baseline => ("x86-64", ""),
        CpuLevel::Avx2 => ("x86-64-v3", "+fast-gather,+fast-vector-fsqrt,+prfchw"),
        CpuLevel::Avx512 => ("x86-64-v4", "+fast-gather,-prefer-256-bit,+prfchw"),
    };
    Machine::new("x86_64-unknown-linux-gnu", processor, features, effort)
}

pub fn for_spmd(target: CpuTarget) -> spmd::Machine {
    spmd::Machine {
        vector_bytes: target.level.vector_bytes(),
        vector_registers: if target.level == CpuLevel::Avx512 { 32 } else { 16 },
        masked_access: target.level >= CpuLevel::Avx2,
        mask_registers: target.level == CpuLevel::Avx512,
        ternary_logic: target.level == CpuLevel::Avx512,
        permutes: target.level >= CpuLevel::Avx2,
        gathers: match (target.level, target.fast_gather) {
            (CpuLevel::Baseline, _) => Gathers::None,
            (_, false) => Gathers::Slow,
            (_, true) => Gathers::Fast,
        },
    }
}

/// Gives every function the attributes that code generation reads.
pub fn annotate(module: &Module, level: CpuLevel) {
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        ["target-cpu", "target-features", "frame-pointer"].into_iter().for_each(|key| function.unset(key));
        function.set("min-legal-vector-width", &(8 * level.vector_bytes()).to_string());
        function.add_attribute(Place::Function, "nounwind", 0);
        // Debuggers and profilers walk the stack by these tables.
        function.add_attribute(Place::Function, "uwtable", 2);
    }
}
