//! Describes a prepared module. The runtime packs arguments by this description and code generators unpack them by it,
//! so both get it from here.

pub(crate) mod calls;
pub(crate) mod params;

use artifact::signature::{KernelInfo, ParamKind, ProgramInfo, Variable};
use calls::{CallGraph, Effects};
use llvm::{Function, Module, Type, Value};

pub const GLOBAL: u32 = 1;
pub const CONSTANT: u32 = 2;
pub const LOCAL: u32 = 3;
pub const GENERIC: u32 = 4;

/// The string attribute that holds a kernel's launch bound.
pub(crate) const MAX_GROUP_SIZE_SETTING: &str = "lanewise-max-group-size";
/// That which holds the second launch bound: in CUDA, the groups that a compute unit must have registers for.
pub(crate) const LEAST_GROUPS_SETTING: &str = "lanewise-least-groups";
/// The string attribute of a kernel whose warps run in lock-step.
pub(crate) const LOCK_STEP_SETTING: &str = artifact::hip_flags::LOCK_STEP;
/// That of a kernel that was built with `-g`.
pub(crate) const DEBUG_SETTING: &str = "lanewise-debug";
pub(crate) const UNOPTIMISED_SETTING: &str = "lanewise-unoptimised";

pub(crate) fn is_kernel(function: Function) -> bool {
    function.convention() == Function::SPIR_KERNEL_CONVENTION && !function.is_declaration()
}

pub(crate) fn is_program_variable(variable: Value) -> bool {
    variable.ty().address_space() != Some(LOCAL) && (!variable.is_read_only() || variable.is_externally_initialised())
}

/// In the order of [`ProgramInfo::kernels`].
pub fn kernels(module: &Module) -> impl Iterator<Item = Function> {
    module.functions().into_iter().filter(|&function| is_kernel(function))
}

/// In the order of [`ProgramInfo::variables`].
pub fn variables(module: &Module) -> impl Iterator<Item = Value> {
    module.variables().into_iter().filter(|&variable| is_program_variable(variable))
}

pub fn describe(module: &Module) -> ProgramInfo {
    describe_with(module, &CallGraph::of(module))
}

pub(crate) fn describe_with(module: &Module, calls: &CallGraph) -> ProgramInfo {
    let describe =
        |variable: Value| Variable { name: variable.name(), bytes: module.layout().size(variable.value_type()) };
    let variables: Vec<_> = variables(module).map(describe).collect();
    ProgramInfo {
        kernels: kernels(module).map(|kernel| describe_kernel(module, kernel, calls)).collect(),
        has_shared_unit: !variables.is_empty() || calls.has_address_taken(),
        variables,
    }
}

fn describe_kernel(module: &Module, kernel: Function, calls: &CallGraph) -> KernelInfo {
    let (params, effects) = (params::describe(module.layout(), kernel), calls.effects(kernel));
    let defined_locals = calls.local_variables(kernel).into_iter().filter(|variable| !variable.is_declaration());
    let local_sizes = defined_locals.map(|variable| module.layout().size(variable.value_type()));
    KernelInfo {
        name: kernel.name(),
        arg_bytes: params.last().map_or(0, |last| last.offset.saturating_add(last.bytes)),
        required_group_size: required_group_size(kernel),
        required_sub_groups: kernel
            .metadata("required_num_sub_groups")
            .and_then(|it| Some(it.operands().next()?.as_int()? as u32)),
        max_group_size: max_group_size(kernel),
        attributes: attributes(kernel),
        static_local_bytes: local_sizes.fold(0, u64::saturating_add),
        private_bytes: calls.private_bytes(kernel),
        needs_uniform_groups: kernel.setting("uniform-work-group-size").is_some_and(|value| value == "true"),
        observes_groups: effects.contains(Effects::OBSERVES_GROUPS)
            || params.iter().any(|param| param.kind == ParamKind::Local),
        polls_memory: effects.contains(Effects::POLLS_MEMORY),
        runs_in_lock_step: kernel.setting(LOCK_STEP_SETTING).is_some(),
        uses_services: effects.contains(Effects::USES_SERVICES),
        addresses: params::addresses(module.layout(), kernel, &params),
        params,
    }
}

pub(crate) fn max_group_size(kernel: Function) -> Option<u32> {
    kernel.setting(MAX_GROUP_SIZE_SETTING)?.parse().ok()
}

pub(crate) fn required_group_size(kernel: Function) -> Option<[u32; 3]> {
    sizes(kernel, "reqd_work_group_size")
}

fn sizes(kernel: Function, attribute: &str) -> Option<[u32; 3]> {
    let sizes: Vec<_> = kernel.metadata(attribute)?.operands().filter_map(|size| Some(size.as_int()? as u32)).collect();
    sizes.try_into().ok()
}

fn attributes(kernel: Function) -> String {
    let with_sizes = ["reqd_work_group_size", "work_group_size_hint"]
        .map(|name| sizes(kernel, name).map(|[x, y, z]| format!("{name}({x},{y},{z})")));
    let type_hint = kernel
        .metadata("vec_type_hint")
        .map(|hint| format!("vec_type_hint({})", type_name(hint.operand(0).ty(), !hint.operand(1).is_zero())));
    with_sizes.into_iter().chain([type_hint]).flatten().collect::<Vec<_>>().join(" ")
}

fn type_name(ty: Type, signed: bool) -> String {
    let element = ty.scalar();
    let name = match (element.is_float(), element.scalar_bits()) {
        (true, Some(16)) => "half",
        (true, Some(32)) => "float",
        (true, _) => "double",
        (false, Some(8)) => "char",
        (false, Some(16)) => "short",
        (false, Some(32)) => "int",
        (false, _) => "long",
    };
    let prefix = if signed || element.is_float() { "" } else { "u" };
    format!("{prefix}{name}{}", ty.lanes().map(|lanes| lanes.to_string()).unwrap_or_default())
}
