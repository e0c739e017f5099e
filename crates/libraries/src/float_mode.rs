//! Results do not depend on the rounding mode of the program's threads, nor on whether `-ffast-math` has them flush subnormals.

use std::arch::asm;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// MXCSR as a process starts with it, and its bits that only record what happened.
const STANDARD: u32 = 0x1f80;
const FLAGS: u32 = 0x3f;

fn set(mode: u32) {
    // SAFETY: the mode is the standard one, or the thread's own on the way back to its code.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack)) }
}

/// Runs `call` in the standard mode. It gives `None` if that panics.
pub fn run_standard<T>(call: impl FnOnce() -> T) -> Option<T> {
    /// Out of line, so that none of its arithmetic moves past a change of mode.
    #[inline(never)]
    fn run<T>(call: impl FnOnce() -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(call)).ok()
    }
    let mut own = 0u32;
    // SAFETY: it writes that word alone.
    unsafe { asm!("stmxcsr [{}]", in(reg) &mut own, options(nostack)) };
    if own & !FLAGS == STANDARD {
        return run(call);
    }
    set(STANDARD);
    let result = run(call);
    set(own);
    result
}
