//! What each level of x86-64 means to LLVM and to the vectoriser.

use artifact::launch::ENTRY_SYMBOL;
use artifact::target::{CpuLevel, CpuTarget};
use llvm::{Effort, Function, Machine, Module, Place};
use spmd::{Gathers, Lookup};

use super::instructions::{
    root_by_products, saturate_to_words, scale, select_bytes, select_words, select_words_of_avx2,
};
use crate::signature::calls::is_address_taken;

pub fn for_llvm(level: CpuLevel, effort: Effort) -> Result<Machine, String> {
    // The vectoriser has already chosen where to gather, so LLVM is told that gathers are worth keeping. The one
    // processor with AVX2 that lacks `prefetchw`, Haswell, ignores it.
    let (processor, features) = match level {
        CpuLevel::Baseline => ("x86-64", ""),
        CpuLevel::Avx2 => ("x86-64-v3", "+fast-gather,+fast-vector-fsqrt,+prfchw"),
        CpuLevel::Avx512 => ("x86-64-v4", "+fast-gather,-prefer-256-bit,+prfchw"),
        CpuLevel::Avx512Vbmi => (
            "x86-64-v4",
            "+fast-gather,-prefer-256-bit,+prfchw,+avx512vbmi,+avx512vbmi2,+avx512vnni,+avx512bitalg,+avx512vpopcntdq,+gfni",
        ),
    };
    Machine::new("x86_64-unknown-linux-gnu", processor, features, effort)
}

/// `usable` is the level whose instructions may be named.
pub fn for_spmd(target: CpuTarget, usable: CpuLevel) -> spmd::Machine {
    let is_avx512 = target.level >= CpuLevel::Avx512;
    let named = if usable.vector_bytes() == target.level.vector_bytes() { usable } else { CpuLevel::Baseline };
    spmd::Machine {
        vector_bytes: target.level.vector_bytes(),
        vector_registers: if is_avx512 { 32 } else { 16 },
        masked_access: target.level >= CpuLevel::Avx2,
        mask_registers: is_avx512,
        cheap_masked_stores: is_avx512,
        follows_masked_loads: is_avx512 && target.fast_gather,
        scatters: is_avx512,
        rotates: is_avx512,
        converts_longs: is_avx512,
        ternary_logic: is_avx512,
        permutes: target.level >= CpuLevel::Avx2,
        permutes_pairs: is_avx512,
        compresses: named >= CpuLevel::Avx512,
        exchanges_slices: target.level >= CpuLevel::Avx2,
        gathers: match (target.level, target.fast_gather) {
            (CpuLevel::Baseline, _) => Gathers::None,
            (_, false) => Gathers::Slow,
            (_, true) => Gathers::Fast,
        },
        word_lookup: match named {
            CpuLevel::Baseline => None,
            CpuLevel::Avx2 => Some(Lookup { select: select_words_of_avx2, most_registers: 4 }),
            _ => Some(Lookup { select: select_words, most_registers: 16 }),
        },
        byte_lookup: (named == CpuLevel::Avx512Vbmi).then_some(Lookup { select: select_bytes, most_registers: 4 }),
        // Intel's, that is. AMD's divider is four times as fast.
        root_by_products: (named >= CpuLevel::Avx512 && target.fast_gather).then_some(root_by_products),
        saturate_to_words: (named >= CpuLevel::Avx512).then_some(saturate_to_words),
        scale: (named >= CpuLevel::Avx512).then_some(scale),
    }
}

/// Gives every function the attributes that code generation reads, and LLVM its options.
pub fn annotate(module: &Module, level: CpuLevel, keeps_order: bool) {
    llvm::set_options(&[
        // A short loop that lies across two cache lines takes a quarter longer.
        "-x86-experimental-pref-innermost-loop-alignment=5",
        // To save registers, the scheduler would finish one vector's chain before it starts the next.
        &format!("-enable-misched={}", !keeps_order),
    ]);
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        ["target-cpu", "target-features", "frame-pointer"].into_iter().for_each(|key| function.unset(key));
        function.set("min-legal-vector-width", &(8 * level.vector_bytes()).to_string());
        function.add_attribute(Place::Function, "nounwind", 0);
        // Debuggers and profilers walk the stack by these tables.
        function.add_attribute(Place::Function, "uwtable", 2);
    }
}

/// LLVM aligns the stack only for variables, so a register that it spills would often lie across two cache lines. Aligning
/// it in the entry, for all that is called from there, spares the `groups` a register. Recursion keeps its short frames.
pub fn align_stack(module: &Module, groups: &[Function], level: CpuLevel) {
    let entry = module.function(ENTRY_SYMBOL).expect("the entry has been written");
    let is_rare = |it: Function| it.has_attribute(Place::Function, "cold") && !is_address_taken(it);
    let is_known = |it: Function| it == entry || groups.contains(&it) || it.is_declaration() || is_rare(it);
    if module.functions().into_iter().all(is_known) {
        module.set_flag("override-stack-alignment", level.vector_bytes());
        entry.set("stackrealign", "");
    }
}
