//! Turns a portable module into what a code generator takes, and finds every fault of the program on the way.
//!
//! The result is still shaped as for `spir64` and is not inlined. Its only undefined functions are intrinsics
//! and the primitives, it has no opaque types, and only its kernels and variables are visible from outside.

mod aliases;
mod casts;
mod check;
mod long_double;
mod pointers;
mod printf;

use artifact::container;
use artifact::request::{Failure, Linked, Prepared};
use artifact::target::{CpuLevel, Target};
use llvm::{Builder, Module, Opcode, Ordering, Place, Value};

use crate::builtins;
use crate::diagnostic::{compiler_error, program_error};
use crate::primitive::Primitive;
use crate::signature::{self, LEAST_GROUPS_SETTING, MAX_GROUP_SIZE_SETTING, calls::CallGraph};

/// Cheap, and leaves less for every later step to read. Unused code goes before the checks, as a linker would drop it.
const CLEAN_UP: &str = "function(sroa,instsimplify,simplifycfg),globaldce";

pub fn prepare(module: &container::Module, target: Target) -> Result<Prepared, Failure> {
    llvm::scoped(|| {
        let module = crate::open(module)?;
        take_annotations(&module);
        mark_lock_step(&module);
        hide_all_but_kernels_and_variables(&module);
        // Most of a program that includes a library of its own is never called.
        module.run_passes("globaldce", None).map_err(compiler_error)?;
        long_double::refuse_sharing(&module)?;
        aliases::resolve(&module);
        printf::lower(&module);
        casts::saturate_at_32_bits(&module);
        builtins::link(&module, target).map_err(program_error)?;
        module.replace_opaque_types();
        hide_all_but_kernels_and_variables(&module);
        resolve_features(&module, target);
        let clean_up = if mark_for_debugger(&module) { CLEAN_UP.replace("sroa,", "") } else { CLEAN_UP.into() };
        module.run_passes(&clean_up, None).map_err(compiler_error)?;
        pointers::cast_directly(&module);
        lower_empty_assembly(&module);
        if matches!(target, Target::Cpu(_)) {
            crate::cpu::roots::redefine_built_ins(&module);
            builtins::elementwise::widen_all(&module);
        }

        let calls = CallGraph::of(&module);
        let info = signature::describe_with(&module, &calls);
        check::program(&module, &calls, &info, target)?;
        module.verify().map_err(|why| program_error(format!("the program is not well formed: {why}")))?;
        crate::extract::mark_shared_functions(&module);
        Ok(Prepared { info, program: Linked { bitcode: module.to_bitcode() } })
    })
}

/// Moves launch bounds onto their kernels, and drops the lists that would make functions look address-taken.
fn take_annotations(module: &Module) {
    let annotations = module.variable("llvm.global.annotations").and_then(Value::initialiser);
    for entry in annotations.iter().flat_map(|list| list.operands()) {
        if let (Some(kernel), Some((bound, groups))) =
            (without_casts(entry.operand(0)).as_function(), launch_bounds(entry))
        {
            kernel.set(MAX_GROUP_SIZE_SETTING, &bound.to_string());
            groups.filter(|&it| it > 0).into_iter().for_each(|it| kernel.set(LEAST_GROUPS_SETTING, &it.to_string()));
        }
    }
    for list in ["llvm.global.annotations", "llvm.used", "llvm.compiler.used"] {
        module.variable(list).into_iter().for_each(Value::erase_variable);
    }
    // clang marks each HIP source with a variable. As one of the program's, it would put all GPU kernels in one module.
    let is_marker = |variable: &Value| variable.name().starts_with("__hip_cuid_");
    module.variables().into_iter().filter(is_marker).for_each(Value::internalise);
}

/// Code for AMD's platform may rely on the lanes of a warp running together.
fn mark_lock_step(module: &Module) {
    if module.triple().starts_with("spirv64-amd-") {
        signature::kernels(module).for_each(|kernel| kernel.set(signature::LOCK_STEP_SETTING, ""));
    }
}

/// Marks the kernels of a program that was built with `-g`. Returns whether it must keep its variables in memory.
fn mark_for_debugger(module: &Module) -> bool {
    let kernels: Vec<_> = signature::kernels(module).collect();
    module.describes_variables() && {
        kernels.iter().for_each(|kernel| kernel.set(signature::DEBUG_SETTING, ""));
        kernels.iter().any(|kernel| kernel.setting(signature::UNOPTIMISED_SETTING).is_some())
    }
}

/// Reads `annotate("lanewise.max_group_size=N")`, or `annotate("lanewise.max_group_size", N)` as a template needs.
/// The latter may go on to how many groups a GPU's compute unit is to hold.
fn launch_bounds(annotation: Value) -> Option<(i64, Option<i64>)> {
    let contents =
        |field| Some(without_casts(annotation.operand(field))).filter(|value| value.is_variable())?.initialiser();
    let text = String::from_utf8(contents(1)?.as_bytes()?).ok()?;
    let number = |index| contents(4)?.const_member(index)?.as_int();
    match text.trim_end_matches('\0').strip_prefix("lanewise.max_group_size")? {
        "" => Some((number(0)?, number(1))),
        rest => Some((rest.strip_prefix('=')?.trim().parse().ok()?, None)),
    }
}

fn without_casts(constant: Value) -> Value {
    if constant.const_opcode().is_some() { without_casts(constant.operand(0)) } else { constant }
}

fn hide_all_but_kernels_and_variables(module: &Module) {
    for alias in module.aliases() {
        alias.replace_uses(alias.operand(0));
        alias.internalise();
    }
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        function.remove_attribute(Place::Function, "optnone");
        if signature::is_kernel(function) {
            function.set_linkage(llvm::Linkage::LLVMExternalLinkage);
        } else {
            function.internalise();
        }
    }
    for variable in module.variables().into_iter().filter(|variable| !variable.is_declaration()) {
        if !signature::is_program_variable(variable) {
            variable.internalise();
        } else if variable.is_externally_initialised() {
            // The host may name it though no kernel does.
            variable.set_linkage(llvm::Linkage::LLVMExternalLinkage);
        }
    }
}

fn resolve_features(module: &Module, target: Target) {
    let has_fma = !matches!(target, Target::Cpu(cpu) if cpu.level == CpuLevel::Baseline);
    let has_ldexp = matches!(target, Target::Cpu(cpu) if cpu.level >= CpuLevel::Avx512);
    for (query, answer) in [(Primitive::HasFma, has_fma), (Primitive::HasLdexp, has_ldexp)] {
        let calls = query.find(module).into_iter().flat_map(|function| function.calls());
        calls.for_each(|call| call.replace(call.ty().const_int(answer.into())));
    }
}

/// `asm volatile("" ::: "memory")` is how C spells a fence for the compiler, and means the same on every device.
fn lower_empty_assembly(module: &Module) {
    for call in module.functions().into_iter().flat_map(|function| function.instructions()) {
        let text = call.is(Opcode::LLVMCall).then(|| call.called_value().as_assembly()).flatten();
        if text.is_some_and(|text| text.trim().is_empty()) && call.ty().is_void() {
            Builder::before(call).fence(Ordering::LLVMAtomicOrderingAcquireRelease);
            call.erase();
        }
    }
}
