//! The LLVM passes that run before and after widening.
//!
//! Before, they must leave no private variable that could be a register, and reducible control flow whose loops have
//! one latch and pass values out through phis. They must not copy a barrier, so nothing here threads jumps or unswitches
//! loops. After, they only tidy: `instcombine` would undo the form in which masks are kept.

use llvm::{Effort, Function, Machine, Value};

use crate::Primitive;
use crate::tuning::{COLD_UNROLLED_COST, HOT_UNROLLED_COST, STAGED_UNROLLED_COST};

const CFG: &str = "simplifycfg<hoist-common-insts;sink-common-insts;switch-range-to-icmp>";
const COMBINE: &str = "instcombine<no-verify-fixpoint>";
const SHAPE: &str = "lower-switch,fix-irreducible,loop-simplify,lcssa";

/// Optimises an item function into which all that can be has been inlined. With `debug`, variables stay in memory.
pub fn normalise(item: Function, machine: &Machine, effort: Effort, debug: bool) -> Result<(), String> {
    let is_barrier =
        |call: Value| call.callee().is_some_and(|callee| Primitive::named(&callee.name()) == Some(Primitive::Barrier));
    let unrolled = match effort {
        Effort::Full if item.instructions().into_iter().any(is_barrier) => STAGED_UNROLLED_COST,
        Effort::Full => HOT_UNROLLED_COST,
        _ => COLD_UNROLLED_COST,
    };
    // The last keeps the instruction scheduler linear in a block's accesses.
    llvm::set_options(&[
        &format!("-unroll-threshold={unrolled}"),
        "-unroll-max-percent-threshold-boost=200",
        "-dag-maps-huge-region=64",
    ]);
    let passes = match effort != Effort::None {
        true => format!(
            "sroa,early-cse,{COMBINE},simplifycfg,loop-mssa(loop-rotate,licm),loop(loop-unroll-full),sroa,\
             early-cse<memssa>,{COMBINE},{CFG},loop-mssa(licm),adce,{SHAPE}"
        ),
        false if debug => format!("simplifycfg,{SHAPE}"),
        false => format!("mem2reg,simplifycfg,{SHAPE}"),
    };
    item.run_passes(&passes, Some(machine))
}

/// Cleans a work-group function for code generation. With `repack`, for items that run one by one, their short vectors
/// are put together again.
pub fn tidy(group: Function, machine: &Machine, effort: Effort, repack: bool) -> Result<(), String> {
    let clean = "simplifycfg,mem2reg,early-cse,adce,simplifycfg";
    let passes = match effort {
        Effort::None => "simplifycfg,mem2reg,adce".to_owned(),
        Effort::Full if repack => {
            format!("{clean},loop(indvars),{COMBINE},loop-mssa(licm),slp-vectorizer,{COMBINE}")
        }
        _ => format!("{clean},loop-mssa(licm),sink"),
    };
    group.run_passes(&passes, Some(machine))
}
