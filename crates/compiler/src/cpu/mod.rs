//! Code for x86-64: a kernel variant, or a program's shared unit, as an ELF shared object.

mod aliasing;
mod bands;
mod checks;
mod digits;
mod entry;
mod escapes;
mod fields;
mod float_mode;
mod ids;
mod instructions;
mod interior;
mod link;
mod local_arrays;
mod machine;
mod matrices;
mod outlined;
mod permutes;
mod policy;
mod primitives;
mod recursion;
mod report;
pub mod roots;
mod state;
mod symbols;
mod tallies;
mod walk;
mod wraps;

use std::time::Instant;

use artifact::explain::{Explanation, Region};
use artifact::request::{Code, Failure, FailureKind, Linked, Strategy, Unit, Variant};
use artifact::signature::{Param, ParamKind};
use artifact::target::{CpuLevel, CpuTarget};
use llvm::{Effort, Machine, Module, Output};

use crate::diagnostic::compiler_error;
use crate::inline::{devirtualise, inline_all};
use crate::primitive::{Primitive, as_vectorised};
use crate::signature::calls::{CallGraph, Effects};
use crate::{copies, rounding, signature, tables};
use aliasing::Aliasing;
use bands::Bands;
use fields::Fields;
use float_mode::FloatMode;
use interior::Interior;
use policy::{Policy, Size};
use state::Source;
use symbols::Symbols;
use walk::{Edges, Inside};

/// If this is set, as it is for all tests, the vectoriser's IR is verified after each pass.
const VERIFY_VARIABLE: &str = "LANEWISE_VERIFY";

struct Built {
    machine: Machine,
    /// All but the image.
    code: Code,
    listing: String,
    regions: Vec<Region>,
}

impl Built {
    fn emit(&self, module: &Module, output: Output) -> Result<Vec<u8>, String> {
        wraps::hide_wrapping_sums(module);
        let reduce = |reduces: bool| llvm::set_options(&[&format!("-disable-lsr={}", !reduces)]);
        reduce(self.regions.len() <= policy::MOST_REDUCED_REGIONS);
        let result = self.machine.emit(module, output);
        reduce(true);
        result
    }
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
        let needs_lines = |variant: &Variant| {
            variant.checked || module.function(&variant.kernel).is_some_and(|it| Policy::new(it, variant).keeps_lines)
        };
        if !matches!(unit, Unit::Kernel(variant) if needs_lines(variant)) {
            module.strip_debug_info();
        }
        let built = match unit {
            Unit::Shared => shared_unit(&module, level)?,
            Unit::Kernel(variant) => kernel(&module, target, level, variant, None)?,
        };
        let image = link::shared_object(&built.emit(&module, Output::Object)?)?;
        Ok::<_, String>(Code { image, build_nanos: start.elapsed().as_nanos() as u64, ..built.code })
    };
    llvm::scoped(generate).map_err(compiler_error)
}

/// A kernel that never asks for its group's size, nor for an id along y or z, has that size built in: its launch bound.
pub fn guess_group_size(program: &Linked, kernel: &str) -> Result<Option<[u32; 3]>, Failure> {
    let guess = || {
        let module = Module::from_bitcode(&program.bitcode)?;
        let function = module.function(kernel).ok_or("the program has no such kernel")?;
        let Some(bound) = signature::max_group_size(function) else { return Ok(None) };
        let params = signature::params::describe(module.layout(), function);
        entry::item_function(&module, function, &params, &Variant::default());
        module.strip_debug_info();
        inline_all(&module, &machine::for_llvm(CpuLevel::Baseline, Effort::None)?)?;
        module.run_passes("function(sroa,instsimplify,simplifycfg,adce)", None)?;
        let calls = |primitive: Primitive| primitive.find(&module).into_iter().flat_map(|it| it.calls());
        let across = calls(Primitive::LocalId).filter(|call| call.operand(0).as_int() != Some(0));
        let adapts = calls(Primitive::LocalSize).chain(across).any(llvm::Value::is_used);
        Ok::<_, String>((!adapts).then_some([bound, 1, 1]))
    };
    llvm::scoped(guess).map_err(compiler_error)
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
        let assembly = String::from_utf8_lossy(&built.emit(&module, Output::Assembly)?).into_owned();
        Ok::<_, String>(Explanation { regions: built.regions, assembly, listing: built.listing })
    };
    llvm::scoped(explain).map_err(compiler_error)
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
    let mut symbols = Symbols::of(module);
    let shares_nothing = has_independent_items(module, kernel, &params);
    let are_independent = shares_nothing && variant.group_size.is_some_and(|size| size != [1; 3]);
    let variant = &policy::feasible(variant, are_independent)?;
    let policy = Policy::new(kernel, variant);
    let subprogram = kernel.subprogram().filter(|_| policy.keeps_lines);
    let machine = machine::for_llvm(level, policy.effort)?;

    let are_apart = variant.tuning.as_ref().is_some_and(|tuning| tuning.facts.are_apart);
    let addresses = entry::address_places(module, kernel, &params);
    let [aliasing, if_apart] =
        [are_apart, true].map(|are_apart| Aliasing::of(kernel, &params, if are_apart { &addresses } else { &[] }));
    let may_flush = float_mode::may_flush(kernel);
    let (item, known_arguments) = entry::item_function(module, kernel, &params, variant);
    let source = Source::Item(variant);
    symbols.hide_variables(module);
    devirtualise(module, recursion::WAITING, policy.effort != Effort::None);
    inline_all(module, &machine)?;
    settle_rounding(module, &machine, level, policy.keeps_variables)?;
    let float_mode = FloatMode::of(module, may_flush);
    recursion::remove(module, item, &machine)?;
    known_arguments.into_iter().for_each(|(stand_in, value)| stand_in.replace(value));
    matrices::lower_transfers(module);
    if variant.checked {
        checks::instrument(module)?;
        module.strip_debug_info();
    } else if policy.effort != Effort::None {
        tables::share_constant_arrays(module, item);
        item.run_passes("sroa", Some(&machine))?;
        copies::read_originals(module, item, &[item.param(0)], &symbols.constants(module));
        escapes::load_global_pointers(module, item);
        Fields::of(module, &symbols, item).mark_constants();
        aliasing.add_scopes(item);
    }
    let owns_locals = symbols.are_locals_own(module, item);
    symbols.place_locals(module);
    if policy.lock_step && policy.effort != Effort::None && symbols.has_locals() {
        pin_shared_stores(item, &machine)?;
    }
    outlined::lower(module, Some((item, source)), &symbols, &machine)?;
    matrices::lower_products(module, target.level.vector_bytes());
    if !variant.wide_ids {
        ids::mark_global_ids(module, item, source);
    }
    primitives::lower(module, item, source);

    let merge_groups = !symbols.has_locals() && params.iter().all(|param| param.kind != ParamKind::Local);
    let mut as_written = Size::of(item);
    if policy.may_shrink(&as_written) {
        spmd::simplify(item, &machine)?;
        as_written = as_written.once_optimised(item);
    }
    let (usual, processor) = (policy.options(&as_written, merge_groups), machine::for_spmd(target, level));
    let normalise_with =
        |item, options: &_| spmd::normalise(module, item, &machine, policy.scalar_effort(&as_written), options);
    let known_fields = variant.tuning.as_ref().map_or(&[][..], |tuning| &tuning.facts.fields);
    if !known_fields.is_empty() {
        spmd::simplify(item, &machine)?;
        Fields::of(module, &symbols, item).fold(known_fields);
    }
    normalise_with(item, &usual)?;
    // Those that a loop reads have a fixed place once it is unrolled.
    if Fields::of(module, &symbols, item).fold(known_fields) {
        normalise_with(item, &usual)?;
    }
    let fields = Fields::of(module, &symbols, item).read(&params);
    let apart = match shares_nothing && policy.may_tell_buffers_apart(&usual, &as_written) {
        true => if_apart.better_version(module, item, &usual, |copy| normalise_with(copy, &usual))?,
        false => None,
    };
    let suit = |item| {
        if policy.may_suit_row_walks(&usual, &as_written)
            && let Some(suited) = spmd::options_for_row_walks(module, item, &processor, &usual)?
        {
            return normalise_with(item, &suited).map(|()| suited);
        }
        Ok(usual)
    };
    let general = suit(item)?;
    let options = apart.map_or(Ok(general), suit)?;
    let normalise = |item| normalise_with(item, &options);
    if options.hot && options.width != Some(1) && owns_locals {
        let is_rough = local_arrays::lay_out(module, item, &params, &options)?;
        symbols.place_locals(module);
        if is_rough {
            normalise(item)?;
        }
    }
    let (mut inner, mut inside) = (apart.unwrap_or(item), apart.map(|_| Inside::Apart));
    if let Some(request) = policy.bands(target.level.vector_bytes() / 4) {
        let grid = digits::delinearise(module, item, request.items);
        policy.check_rows(grid)?;
        let (bands, for_bands) = Bands::of(module, item, grid, &request, normalise)?;
        (inner, inside) = (for_bands, Some(Inside::Bands(bands)));
    } else if let Some(size) = variant.group_size.filter(|_| are_independent && policy.splits_grid(&options))
        && let Some(interior) = Interior::of(module, item, size, options.lane_axis.filter(|_| options.joins_groups))
    {
        normalise(interior.item)?;
        (inner, inside) = (interior.item, Some(Inside::Groups(interior.groups)));
    }
    [item, inner].into_iter().for_each(|item| Fields::of(module, &symbols, item).float_constants());
    symbols.lower(module, &[item, inner], source);
    let tallies = match policy.gathers_atomics(&options) {
        true => tallies::gather(item, &addresses),
        false => Vec::new(),
    };
    let size = as_written.once_optimised(item);
    let inspection = spmd::Inspection { verifies: std::env::var_os(VERIFY_VARIABLE).is_some(), lists_after };
    let widen =
        |item, options: &spmd::Options| spmd::work_group_function(module, item, &processor, options, inspection);
    // Of code that is replaced, only the report is left: the tuner's candidates follow from that.
    let replace = |item, options: &_, guess: &spmd::GroupFunction| {
        let second_guess = policy.second_guess(options, guess).inspect(|_| guess.function.erase());
        second_guess.map(|options| widen(item, &options)).transpose()
    };
    let widened = widen(inner, &policy::for_inside(&options, inside.as_ref()))?;
    let is_overgrown = policy::is_overgrown(widened.function);
    let is_one_by_one = policy.second_guess(&options, &widened).unwrap_or(options).width == Some(1);
    let replacement = replace(inner, &options, &widened)?;
    let group = replacement.as_ref().unwrap_or(&widened);
    let groups_together = policy.groups_together(inside.as_ref());
    let outer = |inside| {
        let options = policy::for_edges(&general, &inside, group);
        let guess = widen(item, &options)?;
        Ok::<_, String>(Edges { group: replace(item, &options, &guess)?.unwrap_or(guess), inside })
    };
    let edges = inside.map(outer).transpose()?;
    primitives::define_scheduler(module, source);
    let effort = policy.back_end_effort(&size, group.function);
    let depends_on_level = roots::lower(module, level);
    let groups: Vec<_> = edges.iter().map(|edges| &edges.group).chain([group]).collect();
    for &group in &groups {
        if is_one_by_one && size.longest_vector > 1 {
            permutes::join_picks(group.function, level);
        }
        spmd::tidy(group, &machine, effort, size.longest_vector > 1)?;
    }
    policy.check_length(group)?;
    let setting = entry::Setting { float_mode, tables: tallies.len() };
    let arena = entry::entry_function(module, group, edges.as_ref(), &variant.kernel, &params, &symbols, &setting);
    let mut alternatives =
        policy.alternatives(&widened, &size, &options, is_overgrown, are_independent.then_some(item));
    // Updates that are spread thinly over a long array gain nothing from a table.
    let direct = alternatives.last().filter(|_| tallies.iter().any(tallies::is_indexed));
    alternatives.extend(direct.map(|&last| Strategy { direct_atomics: true, ..last }));
    let keeps_order = policy.keeps_order(group);
    let may_contend = report::may_contend(item, &widened);
    let regions = report::regions(group.regions.clone());
    item.erase();
    if inner != item {
        inner.erase();
    }
    subprogram.into_iter().for_each(|subprogram| group.function.set_subprogram(subprogram));
    module.run_passes("globaldce", None)?;
    machine::annotate(module, level, keeps_order);
    machine::align_stack(module, &Vec::from_iter(groups.iter().map(|group| group.function)), level);
    let code = Code {
        arena_bytes: arena.bytes,
        local_bytes: arena.local_bytes,
        alternatives,
        fields,
        groups_together,
        densest_axis: widened.densest_axis as u8,
        waits: group.waits,
        is_ordered: group.may_wait,
        may_contend,
        depends_on_level,
        streamed_bytes: group.streamed_bytes,
        tallies,
        ..Code::default()
    };
    // A machine that has run passes remembers the stack's old alignment.
    Ok(Built { machine: machine::for_llvm(level, effort)?, code, listing: group.listing.clone(), regions })
}

/// Whether its items share no local memory, and neither meet nor signal each other.
fn has_independent_items(module: &Module, kernel: llvm::Function, params: &[Param]) -> bool {
    let calls = CallGraph::of(module);
    !calls.effects(kernel).intersects(Effects::SYNCHRONISES | Effects::COMMUNICATES)
        && calls.local_variables(kernel).is_empty()
        && params.iter().all(|param| param.kind != ParamKind::Local)
}

/// Keeps LLVM from moving or dropping the stores that other items of a warp in lock-step may read.
fn pin_shared_stores(item: llvm::Function, machine: &Machine) -> Result<(), String> {
    item.run_passes("sroa", Some(machine))?;
    for next in spmd::shared_stores(item, as_vectorised).into_iter().filter_map(llvm::Value::next_instruction) {
        let fence = llvm::Builder::before(next).fence(llvm::Ordering::LLVMAtomicOrderingAcquireRelease);
        fence.set_metadata(spmd::FOR_LLVM_ONLY, &[]);
    }
    Ok(())
}

fn settle_rounding(module: &Module, machine: &Machine, level: CpuLevel, keeps_variables: bool) -> Result<(), String> {
    let kept_flags = llvm::Value::IS_FINITE;
    let rules = rounding::Rules {
        has_fma: level != CpuLevel::Baseline,
        kept_flags,
        keeps_variables,
        approximate: roots::join_divisions,
    };
    rounding::settle(module, machine, &rules)
}

fn shared_unit(module: &Module, level: CpuLevel) -> Result<Built, String> {
    let machine = machine::for_llvm(level, Effort::Some)?;
    let symbols = Symbols::of(module);
    symbols.define_table(module);
    let meeting = CallGraph::of(module).functions_with(module, Effects::SYNCHRONISES);
    meeting.into_iter().for_each(|function| recursion::retire(module, function));
    inline_all(module, &machine)?;
    settle_rounding(module, &machine, level, false)?;
    outlined::lower(module, None, &symbols, &machine)?;
    roots::lower(module, level);
    module.run_passes("globaldce", None)?;
    machine::annotate(module, level, false);
    Ok(Built { machine, code: Code::default(), listing: String::new(), regions: Vec::new() })
}
