//! Code for x86-64: a kernel variant, or a program's shared unit, as an ELF shared object.

mod checks;
mod contract;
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
use artifact::request::{Code, Failure, Linked, Strategy, Unit, Variant};
use artifact::signature::ParamKind;
use artifact::target::{CpuLevel, CpuTarget};
use llvm::{Effort, Machine, Module, Output};

use crate::diagnostic::compiler_error;
use crate::inline::inline_all;
use crate::signature;
use state::Source;
use symbols::Symbols;

/// At this size the optimising back end takes about a second.
const HUGE_INSTRUCTIONS: usize = 4000;
/// A short vector of this many components fills a register by itself.
const LONG_VECTOR: u32 = 8;
/// The most operations on components in a lone item that may share vectors with others when hot.
const SHARED_COMPONENTS: u32 = 8000;

struct Built {
    machine: Machine,
    arena_bytes: u64,
    local_bytes: u64,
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
            Unit::Kernel(variant) => kernel(&module, target, level, variant)?,
        };
        let image = link::shared_object(&built.machine.emit(&module, Output::Object)?)?;
        Ok::<_, String>(Code {
            image,
            arena_bytes: built.arena_bytes,
            local_bytes: built.local_bytes,
            alternatives: built.alternatives,
            densest_axis: built.densest_axis,
            build_nanos: start.elapsed().as_nanos() as u64,
        })
    };
    llvm::scoped(generate).map_err(compiler_error)
}

pub fn explain(program: &Linked, target: CpuTarget, variant: &Variant) -> Result<Explanation, Failure> {
    let explain = || {
        let module = Module::from_bitcode(&program.bitcode)?;
        let built = kernel(&module, target, target.level, variant)?;
        module.strip_debug_info();
        module.verify()?;
        let assembly = String::from_utf8_lossy(&built.machine.emit(&module, Output::Assembly)?).into_owned();
        Ok::<_, String>(Explanation { regions: built.regions, assembly })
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

fn kernel(module: &Module, target: CpuTarget, level: CpuLevel, variant: &Variant) -> Result<Built, String> {
    let kernel = module.function(&variant.kernel).ok_or("the program has no such kernel")?;
    let params = signature::params::describe(module.layout(), kernel);
    let optimise = kernel.setting("lanewise-unoptimised").is_none();
    let subprogram = kernel.subprogram().filter(|_| is_for_debugging(module, variant));
    let effort = match (optimise && subprogram.is_none(), &variant.tuning) {
        (false, _) => Effort::None,
        (true, None) => Effort::Some,
        (true, Some(_)) => Effort::Full,
    };
    let machine = machine::for_llvm(level, effort)?;
    let mut symbols = Symbols::of(module);

    let item = entry::item_function(module, kernel, &params, variant);
    let source = Source::Item(variant);
    symbols.hide_variables(module);
    inline_all(module, &machine)?;
    if variant.checked {
        checks::instrument(module)?;
        module.strip_debug_info();
    }
    symbols.place_locals(module);
    outlined::lower(module, Some((item, source)), &symbols, &machine)?;
    primitives::lower(module, item, source);
    contract::fuse(item);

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
        wide_indices: variant.wide_ids,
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
    let group = spmd::work_group_function(module, item, &machine::for_spmd(target), &options)?;
    spmd::tidy(&group, &machine, effort, longest_vector > 1)?;
    let arena_bytes = entry::entry_function(module, &group, &variant.kernel, &params, symbols.local_bytes());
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
    Ok(Built {
        machine,
        arena_bytes,
        local_bytes: symbols.local_bytes(),
        regions,
        alternatives,
        densest_axis: group.densest_axis as u8,
    })
}

fn shared_unit(module: &Module, level: CpuLevel) -> Result<Built, String> {
    let machine = machine::for_llvm(level, Effort::Some)?;
    let symbols = Symbols::of(module);
    symbols.define_table(module);
    inline_all(module, &machine)?;
    outlined::lower(module, None, &symbols, &machine)?;
    module.run_passes("globaldce", None)?;
    machine::annotate(module, level);
    Ok(Built {
        machine,
        arena_bytes: 0,
        local_bytes: 0,
        regions: Vec::new(),
        alternatives: Vec::new(),
        densest_axis: 0,
    })
}
