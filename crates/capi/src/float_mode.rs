//! A call does not run in the floating-point mode of the program's thread. That may round another way, flush subnormals as
//! `-ffast-math` has it do, or trap on a division by zero. Threads that the call starts inherit the standard mode.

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
#[inline]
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
