//! The LLVM passes that run before and after widening.
//!
//! Before, they must leave no private variable that could be a register, and control flow with its
//! [`structure`]. They must not copy a barrier, so nothing here threads jumps or unswitches
//! loops. After, they only tidy: `instcombine` would undo the form in which masks are kept.

use llvm::{Block, Builder, Effort, Function, Machine, Module, Opcode, Place, Value};

use crate::options::Options;
use crate::primitive::Primitive;
use crate::report::{GroupFunction, RegionReport};
use crate::structure::structure;
use crate::tuning::{
    COLD_UNROLLED_COST, HOT_UNROLLED_COST, JOINED_COST, JOINED_TURNS, PROMOTING_INSTRUCTIONS, STAGED_UNROLLED_COST,
};
use crate::{bounds, emit, forwarding, retries, roles};

const CFG: &str = "simplifycfg<hoist-common-insts;sink-common-insts;switch-range-to-icmp>";
const COMBINE: &str = "instcombine<no-verify-fixpoint>";
const SIMPLIFY: &str = "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg";

/// The cheap part of [`normalise`], after which an item function's size means something.
pub fn simplify(item: Function, machine: &Machine) -> Result<(), String> {
    item.run_passes(SIMPLIFY, Some(machine))
}

/// Optimises an item function into which all that can be has been inlined. For a debugger, variables stay in memory.
pub fn normalise(
    module: &Module,
    item: Function,
    machine: &Machine,
    effort: Effort,
    options: &Options,
) -> Result<(), String> {
    let is_barrier = |call: Value| Primitive::called_by(call) == Some(Primitive::Barrier);
    let instructions = item.instructions();
    let unrolled = match options.unrolls {
        true if instructions.iter().copied().any(is_barrier) => STAGED_UNROLLED_COST,
        true => HOT_UNROLLED_COST,
        false => COLD_UNROLLED_COST,
    };
    // LLVM counts an operation on a short vector once, but each of its components will be a vector across items.
    let components = instructions.iter().map(|instruction| instruction.ty().lanes().unwrap_or(1)).sum::<u32>();
    let expansion = if options.width == Some(1) { 1 } else { components / instructions.len().max(1) as u32 };
    let unrolled = (unrolled / expansion.max(1)).max(COLD_UNROLLED_COST);
    llvm::set_options(&[
        &format!("-unroll-threshold={unrolled}"),
        &format!("-unroll-max-count={JOINED_TURNS}"),
        &format!("-unroll-partial-threshold={JOINED_COST}"),
        // A loop is not copied to find out whether a store may be forwarded.
        "-runtime-check-per-loop-load-elim=0",
        "-loop-load-elimination-scev-check-threshold=0",
        "-unroll-max-percent-threshold-boost=200",
        // Keeps the instruction scheduler linear in a block's accesses.
        "-dag-maps-huge-region=64",
    ]);
    // Items with turns left over would take them in another loop, out of step with the rest of their warp.
    let joins = options.joins_turns && !instructions.iter().copied().any(may_rely_on_lock_step);
    let join = if joins { "loop-unroll<O2;partial;runtime;no-peeling>," } else { "" };
    let forward = if effort == Effort::Full { "loop-load-elim," } else { "" };
    let roots = if options.hot { hide_roots(module, item) } else { Vec::new() };
    let passes = match effort != Effort::None {
        true => {
            let hoist = format!("{SIMPLIFY},loop-mssa(loop-rotate,licm)");
            item.run_passes(&hoist, Some(machine))?;
            drop_weights_of_empty_branches(item);
            bounds::mark_exact(item);
            bounds::simplify(item);
            // While the turns' blocks are apart, `instcombine` sinks their arithmetic into the last, far from its loads.
            format!(
                "loop(loop-unroll-full),simplifycfg,sroa,{forward}{join}early-cse<memssa>,{COMBINE},{CFG},loop-mssa(licm),early-cse,\
                 adce"
            )
        }
        false if options.debug => "simplifycfg".to_owned(),
        false => "mem2reg,simplifycfg".to_owned(),
    };
    let run = |passes: &str| item.run_passes(passes, Some(machine)).and_then(|()| structure(item, Some(machine)));
    run(&passes)?;
    if effort != Effort::None {
        if retries::replace_by_atomics(item) {
            run(&format!("{COMBINE},{CFG},{COMBINE},adce"))?;
        }
        bounds::mark_exact(item);
    }
    if roles::has_roles(item, machine, effort != Effort::None)? {
        roles::join_barriers(item, machine)?;
        run(if options.debug { "simplifycfg" } else { "mem2reg,simplifycfg" })?;
    }
    roots
        .into_iter()
        .for_each(|(stand_in, root)| stand_in.calls().into_iter().for_each(|call| call.set_operand(1, *root)));
    Ok(())
}

/// A maths function has a rare branch, whose work leaves a loop if its argument does not change there. LLVM would keep the
/// empty branch for being predictable, and with it in the loop all that follows, such as the logarithm of `pow`'s base.
fn drop_weights_of_empty_branches(item: Function) {
    let past = |block: Block| match block.first_instruction().filter(|first| first.is(Opcode::LLVMBr)) {
        Some(jump) if jump.condition().is_none() => jump.successors()[0],
        _ => block,
    };
    for branch in item.blocks().into_iter().filter_map(Block::terminator) {
        if matches!(branch.successors()[..], [then, otherwise] if past(then) == past(otherwise)) {
            branch.remove_metadata("prof");
        }
    }
}

/// A plain store that others may read in step has a fence after it.
fn may_rely_on_lock_step(instruction: Value) -> bool {
    let is_access = instruction.is(Opcode::LLVMLoad) || instruction.is(Opcode::LLVMStore);
    is_access && (instruction.is_volatile() || instruction.is_atomic()) || instruction.is(Opcode::LLVMFence)
}

/// LLVM takes a square root for cheap, and would flatten the branch around it that lets whole vectors skip it. So roots
/// become calls that it may not speculate. Returns each stand-in, and the intrinsic that it stands for.
fn hide_roots(module: &Module, item: Function) -> Vec<(Function, Function)> {
    let is_root = |function: &Function| function.intrinsic_name().is_some_and(|name| name == "llvm.sqrt");
    let hide = |root: Function| {
        let stand_in = module.declare(&format!("lanewise.{}", root.name()), root.value_type());
        ["memory", "nounwind", "willreturn"].into_iter().for_each(|it| stand_in.add_attribute(Place::Function, it, 0));
        let calls = root.calls().into_iter().filter(|call| call.block().function() == item);
        calls.filter(|call| !call.operand(0).is_constant()).for_each(|call| call.set_operand(1, *stand_in));
        (stand_in, root)
    };
    module.functions().into_iter().filter(is_root).map(hide).collect()
}

/// Cleans a work-group function for code generation. Where items run one by one, what built-ins do to each component of
/// a short vector is put together. In hot code, so is what they do to neighbouring fields, and loops that are left scalar are
/// vectorised along their turns.
pub fn tidy(group: &GroupFunction, machine: &Machine, effort: Effort, has_short_vectors: bool) -> Result<(), String> {
    let is_scalar = group.regions.iter().all(RegionReport::is_scalar);
    let has_loop = group.regions.iter().any(|region| region.has_loop);
    let clean = "simplifycfg,mem2reg,early-cse,adce,simplifycfg";
    if group.regions.iter().any(|region| region.is_unrolled) {
        // Only the loops that ask for it.
        llvm::set_options(&["-unroll-threshold=1"]);
        let unroll = format!("{clean},loop(loop-unroll-full),instsimplify,simplifycfg,early-cse");
        group.function.run_passes(&unroll, Some(machine))?;
        forwarding::forward(group.function, emit::scratch_param(group.function));
    }
    let passes = match effort {
        Effort::None => "simplifycfg,mem2reg,adce".to_owned(),
        _ if is_scalar && has_short_vectors => {
            format!("{clean},loop(indvars),reassociate,{COMBINE},loop-mssa(licm),slp-vectorizer,{COMBINE}")
        }
        Effort::Full if is_scalar => {
            // Now that no barrier is left to copy.
            let threaded = format!("jump-threading,correlated-propagation,{COMBINE},gvn,simplifycfg,");
            let (threaded, along_loops) = if has_loop { (&*threaded, "loop-vectorize,") } else { ("", "") };
            format!(
                "{clean},{threaded}loop(loop-rotate,indvars),{COMBINE},loop-mssa(licm),{along_loops}slp-vectorizer,\
                 {COMBINE},simplifycfg"
            )
        }
        Effort::Full if has_loop => format!("{clean},loop-mssa(licm),loop-vectorize,sink"),
        _ => format!("{clean},loop-mssa(licm),sink"),
    };
    let promote = |promotes: bool| llvm::set_options(&[&format!("-disable-licm-promotion={}", !promotes)]);
    promote(group.function.instructions().len() <= PROMOTING_INSTRUCTIONS);
    let result = group.function.run_passes(&passes, Some(machine));
    promote(true);
    keep_addresses_narrow(group.function);
    result
}

/// LLVM gives a gather or a scatter indices of 32 bits only if it sees the addresses made in the same block.
fn keep_addresses_narrow(function: Function) {
    for call in function.instructions() {
        let position = match call.callee().and_then(Function::intrinsic_name).as_deref() {
            Some("llvm.masked.gather") => 0,
            Some("llvm.masked.scatter") => 1,
            _ => continue,
        };
        let addresses = call.operand(position);
        if addresses.is(Opcode::LLVMGetElementPtr) && addresses.block() != call.block() {
            call.set_operand(position, Builder::before(call).repeat(addresses));
        }
    }
}
