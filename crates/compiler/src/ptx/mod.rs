//! Code for NVIDIA's GPUs: a kernel variant, or a whole program, as PTX. [`artifact::ptx`] is the contract.
//!
//! A work-item is a CUDA thread, so there is nothing to vectorise. The work is to restate the portable module in
//! NVPTX's terms, and to tell LLVM what the variant knows.

mod aliasing;
mod arithmetic;
mod entry;
mod lock_step;
mod matrices;
mod memory;
mod primitives;
mod waits;

use std::sync::{Mutex, PoisonError};

use artifact::explain::Explanation;
use artifact::ptx::{self, Image};
use artifact::request::{Code, Failure, Linked, Unit, Variant};
use artifact::target::PtxTarget;
use llvm::{Effort, Linkage, Machine, Module, Output, Value};

use crate::builtins::MAY_APPROXIMATE;
use crate::diagnostic::compiler_error;
use crate::inline::{devirtualise, inline_all};
use crate::rounding::{self, Rules};
use crate::signature::{self, calls::CallGraph, calls::Effects};
use crate::tables;
use entry::Entry;

/// What the portable module's private, global, constant, local and generic spaces become. Constant memory holds
/// buffers of any size, so it is global memory that is never written.
const ADDRESS_SPACES: [u32; 5] = [0, 1, 1, 3, 0];

/// Timed on an H200 against LLVM's defaults.
const UNROLLING: &[&str] = &[
    // A loop that is unrolled whole folds its indices and keeps its arrays in registers: 20% on an FFT.
    "-unroll-threshold=1500",
    "-unroll-max-percent-threshold-boost=400",
    // Half of this loses 10% on an n-body step, and more loses 10% on loops of five turns.
    "-unroll-partial-threshold=150",
    // The turns that are left over come last, and unrolled: 15% on a small filter.
    "-unroll-runtime-epilog=true",
    "-unroll-remainder=true",
];

pub fn generate(program: &Linked, target: PtxTarget, unit: &Unit) -> Result<Code, Failure> {
    let image = llvm::scoped(|| image(program, target, unit)).map_err(compiler_error)?;
    Ok(Code { image: image.to_bytes(), ..Code::default() })
}

pub fn explain(program: &Linked, target: PtxTarget, variant: &Variant) -> Result<Explanation, Failure> {
    let image = llvm::scoped(|| image(program, target, &Unit::Kernel(variant.clone()))).map_err(compiler_error)?;
    Ok(Explanation { regions: Vec::new(), assembly: image.text, listing: String::new() })
}

fn image(program: &Linked, target: PtxTarget, unit: &Unit) -> Result<Image, String> {
    let module = &Module::from_bitcode(&program.bitcode)?;
    module.strip_debug_info();
    let (processor, features) = (format!("sm_{}", target.sm), format!("+ptx{}", target.isa));
    let machine = Machine::new("nvptx64-nvidia-cuda", &processor, &features, Effort::Full)?;

    if let Unit::Kernel(variant) = unit {
        aliasing::restrict(program, module, variant, &machine)?;
    }
    export_variables(module);
    arithmetic::link_missing(module)?;
    primitives::link_services(module)?;
    signature::kernels(module).for_each(entry::restrict_constant_buffers);
    module.renumber_address_spaces(&ADDRESS_SPACES);
    memory::fold_null_casts();
    memory::use_constant_bank(module);
    memory::merge_dynamic_locals(module);

    let mut kernels = entry::define_all(module, unit)?;
    devirtualise(module, Effects::SYNCHRONISES, false);
    inline_all(module, &machine)?;
    matrices::lower(module);
    let kept_flags = Value::IS_FINITE | MAY_APPROXIMATE;
    rounding::settle(
        module,
        &machine,
        &Rules { has_fma: true, kept_flags, keeps_variables: false, approximate: drop },
    )?;
    arithmetic::choose_approximations(module)?;
    kernels.iter_mut().for_each(|entries| entry::drop_needless_twin(module, entries));
    let entries: Vec<&Entry> = kernels.iter().flatten().collect();
    entries.iter().filter(|it| it.is_optimised).try_for_each(|entry| entry.read_originals(module, &machine))?;
    entries.iter().for_each(|entry| entry.mark_as_kernel(module));
    entries
        .iter()
        .try_for_each(|entry| lock_step::join_warps(module, entry.function(module), entry.is_in_lock_step))?;
    primitives::lower(module, &entries, unit);
    if let Unit::Kernel(Variant { tuning: Some(tuning), .. }) = unit {
        entries.iter().for_each(|entry| entry.assume(module, &tuning.facts));
    }
    entries
        .iter()
        .filter(|it| it.is_optimised)
        .for_each(|it| tables::share_constant_arrays(module, it.function(module)));
    let optimise = entries.iter().any(|entry| entry.is_optimised);
    if optimise { self::optimise(module, &machine) } else { module.run_passes("function(sroa),globaldce", None) }?;

    arithmetic::hide_constants(module);
    matrices::name_spaces(module);
    memory::lower_atomics(module);
    let calls = CallGraph::of(module);
    let has_open_stack = calls.has_address_taken() || module.functions().into_iter().any(|it| calls.is_recursive(it));
    let finish = |entries: &Vec<Entry>| entries.iter().map(|entry| entry.finish(module, &calls)).collect();
    let kernels = kernels.iter().map(finish).collect();
    arithmetic::mask_votes(module)?;
    name_for_ptx(module);
    module.verify()?;
    let text = String::from_utf8_lossy(&machine.emit(module, Output::Assembly)?).into_owned();
    Ok(Image { text, kernels, has_open_stack })
}

/// A GPU has no vector arithmetic, so vectors are split first, which lets the unroller see what a loop really costs.
fn optimise(module: &Module, machine: &Machine) -> Result<(), String> {
    /// LLVM's options are one to a process.
    static OPTIONS: Mutex<()> = Mutex::new(());
    let _turn = OPTIONS.lock().unwrap_or_else(PoisonError::into_inner);
    llvm::set_options(UNROLLING);
    module.run_passes("function(sroa,scalarizer),default<O3>", Some(machine))
}

/// Gives the program's variables the names by which the host finds them.
fn export_variables(module: &Module) {
    for (index, variable) in signature::variables(module).enumerate() {
        variable.set_name(&ptx::variable_symbol(index));
        variable.set_linkage(Linkage::LLVMExternalLinkage);
        variable.set_externally_initialised();
    }
}

/// A name in PTX has only letters, digits, `_` and `$`, and must not be one that PTX defines.
fn plain_name(name: &str) -> String {
    let plain: String = name.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).collect();
    let is_taken = ["_", "WARP_SZ", "malloc", "free", "inlined_at", "function_name"].contains(&plain.as_str());
    if is_taken || !plain.starts_with(|it: char| !it.is_ascii_digit()) { format!("${plain}") } else { plain }
}

fn name_for_ptx(module: &Module) {
    let globals = module.variables().into_iter().chain(module.functions().into_iter().map(|function| *function));
    for (index, global) in globals.enumerate().filter(|(_, global)| global.linkage() != Linkage::LLVMExternalLinkage) {
        global.set_name(&format!("{}${index}", plain_name(&global.name())));
    }
}
