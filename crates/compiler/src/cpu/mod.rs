//! Code for x86-64: a kernel variant, or a program's shared unit, as an ELF shared object.

mod checks;
mod entry;
mod link;
mod machine;
mod outlined;
mod primitives;
mod report;
mod state;
mod symbols;

use std::time::Instant;

use artifact::explain::{Explanation, Region};
use artifact::request::{Code, Failure, FailureKind, Linked, Strategy, Unit, Variant};
use artifact::signature::ParamKind;
use artifact::target::{CpuLevel, CpuTarget};
use llvm::{Effort, Machine, Module, Output};

use crate::diagnostic::compiler_error;
use crate::inline::inline_all;
use crate::{rounding, signature};
use state::Source;
use symbols::Symbols;

/// If this is set, as it is for all tests, the vectoriser's IR is verified after each pass.
const VERIFY_VARIABLE: &str = "LANEWISE_VERIFY";
/// At this size the optimising back end takes about a second.
const HUGE_INSTRUCTIONS: usize = 4000;
/// A short vector of this many components fills a register by itself.
const LONG_VECTOR: u32 = 8;
/// The most operations on components in a lone item that may share vectors with others when hot.
const SHARED_COMPONENTS: u32 = 8000;

struct Built {
    machine: Machine,
    arena: entry::Arena,
    listing: String,
    regions: Vec<Region>,
    alternatives: Vec<Strategy>,
    densest_axis: u8,
}

pub fn generate(program: &Linked, target: CpuTarget, unit: &Unit) -> Result<Code, Failure> {
    generate_within(program, target, target.level, unit)
}

/// Vectorises as for `target`, but uses only the instructions of `level`, so that a machine can test what is meant for
/// a wider one.
pub fn generate_within(program: &Linked, target: CpuTarget, level: CpuLevel, unit: &Unit) -> Result<Code, Failure> {
    let generate = || {
        let start = Instant::now();
        let module = Module::from_bitcode(&program.bitcode)?;
        let needs_lines = |variant: &Variant| variant.checked || is_for_debugging(&module, variant);
        if !matches!(unit, Unit::Kernel(variant) if needs_lines(variant)) {
            module.strip_debug_info();
        }
        let built = match unit {
            Unit::Shared => shared_unit(&module, level)?,
            Unit::Kernel(variant) => kernel(&module, target, level, variant, None)?,
        };
        let image = link::shared_object(&built.machine.emit(&module, Output::Object)?)?;
        Ok::<_, String>(Code {
            image,
            arena_bytes: built.arena.bytes,
            local_bytes: built.arena.local_bytes,
            alternatives: built.alternatives,
            densest_axis: built.densest_axis,
            build_nanos: start.elapsed().as_nanos() as u64,
        })
    };
    llvm::scoped(generate).map_err(compiler_error)
}

/// `after` names the pass whose result is to be listed.
pub fn explain(
    program: &Linked,
    target: CpuTarget,
    variant: &Variant,
    after: Option<&str>,
) -> Result<Explanation, Failure> {
    if let Some(name) = after.filter(|name| !spmd::pass_names().any(|pass| pass == *name)) {
        let log = format!("there is no pass `{name}`; there are {}", spmd::pass_names().collect::<Vec<_>>().join(", "));
        return Err(Failure { kind: FailureKind::Options, log });
    }
    let explain = || {
        let module = Module::from_bitcode(&program.bitcode)?;
        let built = kernel(&module, target, target.level, variant, after)?;
        module.strip_debug_info();
        module.verify()?;
        let assembly = String::from_utf8_lossy(&built.machine.emit(&module, Output::Assembly)?).into_owned();
        Ok::<_, String>(Explanation { regions: built.regions, assembly, listing: built.listing })
    };
    llvm::scoped(explain).map_err(compiler_error)
}

/// A program built with `-g` describes its variables. Its first code runs item by item, as its source reads.
fn is_for_debugging(module: &Module, variant: &Variant) -> bool {
    variant.tuning.is_none() && !variant.checked && module.describes_variables()
}

fn longest_vector(function: llvm::Function) -> u32 {
    function.instructions().into_iter().filter_map(|instruction| instruction.ty().lanes()).max().unwrap_or(1)
}

fn components(function: llvm::Function) -> u32 {
    function.instructions().into_iter().map(|instruction| instruction.ty().lanes().unwrap_or(1)).sum()
}

fn kernel(
    module: &Module,
    target: CpuTarget,
    level: CpuLevel,
    variant: &Variant,
    lists_after: Option<&str>,
) -> Result<Built, String> {
    let kernel = module.function(&variant.kernel).ok_or("the program has no such kernel")?;
    let params = signature::params::describe(module.layout(), kernel);
    let optimise = kernel.setting("lanewise-unoptimised").is_none();
    let lock_step = kernel.setting(signature::LOCK_STEP_SETTING).is_some();
    let subprogram = kernel.subprogram().filter(|_| is_for_debugging(module, variant));
    let effort = match (optimise && subprogram.is_none(), &variant.tuning) {
        (false, _) => Effort::None,
        (true, None) => Effort::Some,
        (true, Some(_)) => Effort::Full,
    };
    let machine = machine::for_llvm(level, effort)?;
    let mut symbols = Symbols::of(module);

    let (item, known_arguments) = entry::item_function(module, kernel, &params, variant);
    let source = Source::Item(variant);
    symbols.hide_variables(module);
    inline_all(module, &machine)?;
    settle_rounding(module, &machine, level)?;
    known_arguments.into_iter().for_each(|(stand_in, value)| stand_in.replace(value));
    if variant.checked {
        checks::instrument(module)?;
        module.strip_debug_info();
    }
    symbols.place_locals(module);
    outlined::lower(module, Some((item, source)), &symbols, &machine)?;
    primitives::lower(module, item, source);

    let strategy = variant.tuning.as_ref().map(|tuning| tuning.strategy);
    let merge_groups = !symbols.has_locals() && params.iter().all(|param| param.kind != ParamKind::Local);
    // A lone item that fills the vectors by itself, or cannot share them, runs as it is written, at first.
    let is_lone = variant.group_size == Some([1; 3]);
    let fills_vectors = is_lone && merge_groups && strategy.is_none() && longest_vector(item) >= LONG_VECTOR;
    let is_alone = fills_vectors || is_lone && !merge_groups;
    let is_one_by_one = effort == Effort::None || variant.checked || is_alone || strategy.is_some_and(|it| it.scalar);
    let options = spmd::Options {
        group_size: variant.group_size,
        width: variant.width.or(is_one_by_one.then_some(1)),
        in_flight: strategy.map_or(Some(1), |strategy| (strategy.in_flight > 0).then_some(strategy.in_flight.into())),
        debug: subprogram.is_some(),
        hot: effort == Effort::Full,
        unrolls: effort == Effort::Full && strategy.is_some_and(|strategy| !strategy.rolled),
        streams: strategy.is_some_and(|strategy| strategy.streams),
        lock_step,
        merge_groups,
        lane_axis: strategy.and_then(|strategy| strategy.lane_axis).map(usize::from),
        lanes: strategy.and_then(|strategy| strategy.lanes).map(usize::from),
        joins_turns: strategy.is_some_and(|strategy| strategy.joins_turns),
    };
    spmd::normalise(item, &machine, effort, &options)?;
    symbols.lower(module, &[item], source);
    // LLVM's optimising back end is slow, and worse than linear, so a huge kernel has it only once it is hot.
    let is_huge = item.instructions().len() > HUGE_INSTRUCTIONS;
    let effort = if is_huge && strategy.is_none() { Effort::None } else { effort };
    let machine = if effort == Effort::None { machine::for_llvm(level, effort)? } else { machine };
    let (longest_vector, components) = (longest_vector(item), components(item));
    let inspection = spmd::Inspection { verifies: std::env::var_os(VERIFY_VARIABLE).is_some(), lists_after };
    let group = spmd::work_group_function(module, item, &machine::for_spmd(target), &options, inspection)?;
    primitives::define_scheduler(module, source);
    spmd::tidy(&group, &machine, effort, longest_vector > 1)?;
    let arena = entry::entry_function(module, &group, &variant.kernel, &params, &symbols);
    let alternatives = if optimise
        && !variant.checked
        && strategy.is_none()
        && variant.width.is_none()
        && variant.group_size.is_some()
    {
        match fills_vectors {
            true => report::alternatives_for_long_vectors(components <= SHARED_COMPONENTS),
            false => report::alternatives(&group, is_huge, longest_vector >= LONG_VECTOR),
        }
    } else {
        Vec::new()
    };
    let regions = report::regions(group.regions);
    item.erase();
    subprogram.into_iter().for_each(|subprogram| group.function.set_subprogram(subprogram));
    module.run_passes("globaldce", None)?;
    machine::annotate(module, level);
    Ok(Built { machine, arena, listing: group.listing, regions, alternatives, densest_axis: group.densest_axis as u8 })
}

fn settle_rounding(module: &Module, machine: &Machine, level: CpuLevel) -> Result<(), String> {
    let rules = rounding::Rules { has_fma: level != CpuLevel::Baseline, kept_flags: llvm::Value::IS_FINITE };
    rounding::settle(module, machine, &rules)
}

fn shared_unit(module: &Module, level: CpuLevel) -> Result<Built, String> {
    let machine = machine::for_llvm(level, Effort::Some)?;
    let symbols = Symbols::of(module);
    symbols.define_table(module);
    inline_all(module, &machine)?;
    settle_rounding(module, &machine, level)?;
    outlined::lower(module, None, &symbols, &machine)?;
    module.run_passes("globaldce", None)?;
    machine::annotate(module, level);
    Ok(Built {
        machine,
        arena: entry::Arena::default(),
        listing: String::new(),
        regions: Vec::new(),
        alternatives: Vec::new(),
        densest_axis: 0,
    })
}
