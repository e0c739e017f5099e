//! The floating-point mode that a kernel runs in, whatever the calling thread's is.

use llvm::{Builder, Function, IntPredicate, Module, Place, Type, Value};

/// In MXCSR: round to nearest, keep subnormals, and mask every exception.
const USUAL: i64 = 0x1f80;
/// The bits that take subnormal operands and results for zeros.
const FLUSHING: i64 = 0x8040;
/// The bits that only record what happened.
const FLAGS: i64 = 0x3f;

#[derive(Clone, Copy)]
pub struct FloatMode(i64);

/// Whether a kernel was built with leave to flush subnormal floats. On Intel's processors, a product of one takes a hundred cycles.
pub fn may_flush(kernel: Function) -> bool {
    kernel.setting("denormal-fp-math-f32").is_some_and(|mode| mode.starts_with("preserve-sign"))
}

impl FloatMode {
    /// For a module that holds one kernel's code. The processor would flush doubles too, so code that has any keeps all.
    pub fn of(module: &Module, may_flush: bool) -> Self {
        let is_double = |instruction: Value| {
            instruction.ty().scalar() == Type::double()
                || instruction.operands().any(|it| it.ty().scalar() == Type::double())
        };
        let usual_paths = module.functions().into_iter().filter(|it| !it.has_attribute(Place::Function, "cold"));
        let flushes = may_flush && !usual_paths.flat_map(Function::instructions).any(is_double);
        Self(if flushes { USUAL | FLUSHING } else { USUAL })
    }

    /// Setting the mode is slow, so it is skipped when the caller's is the same.
    pub fn around(self, b: &Builder, body: impl FnOnce()) {
        let word = Type::int(32);
        let (saved, wanted) = (b.alloca(word), b.alloca(word));
        b.intrinsic("llvm.x86.sse.stmxcsr", &[], &[saved]);
        b.store(word.const_int(self.0), wanted);
        let mode = b.and(b.load(word, saved), word.const_int(!FLAGS));
        let is_right = b.icmp(IntPredicate::LLVMIntEQ, mode, word.const_int(self.0));
        let set = |mode: Value| {
            let (change, done) = (b.new_block(), b.new_block());
            b.branch_likely(is_right, done, change);
            b.move_to(change);
            b.intrinsic("llvm.x86.sse.ldmxcsr", &[], &[mode]);
            b.jump(done);
            b.move_to(done);
        };
        set(wanted);
        body();
        set(saved);
    }
}
