//! How clang turns HIP's device code into a portable module. `hipcc` and hiprtc both take their flags from here.

/// For `clang -cc1`, after the user's options.
pub const DEVICE: &[&str] = &[
    // With any other vendor, clang makes a kernel's calling convention part of its type, and the source could not keep
    // a kernel in an ordinary function pointer. With this one it would lower `printf` for AMD's runtime.
    "-triple=spirv64-amd-unknown",
    "-fno-builtin-printf",
    // The device has no run-time routines for complex numbers.
    "-complex-range=improved",
    // Casts to integers saturate and take NaN to zero, as on GPUs.
    "-fno-strict-float-cast-overflow",
    // Lanes pass unset variables to a shuffle that reads another lane. LLVM would take the paths that leave them unset
    // for dead, and run `if (lane == 0) x = atomicAdd(...)` in every lane.
    "-no-enable-noundef-analysis",
    // clang finds each column by reading back to the start of its line, which is quadratic in a generated source.
    "-gno-column-info",
];

/// Before the user's options, which may override them. clang's driver and `-cc1` spell these alike.
pub const DEFAULTS: &[&str] = &["-ffp-contract=fast-honor-pragmas"];

/// The options that say whether subnormal floats may be taken for zeros, and what clang's front end calls the first.
pub const FLUSH_SUBNORMALS: &str = "-fgpu-flush-denormals-to-zero";
pub const KEEP_SUBNORMALS: &str = "-fno-gpu-flush-denormals-to-zero";
pub const FRONT_END_FLUSH_SUBNORMALS: &str = "-fdenormal-fp-math-f32=preserve-sign";

/// The attribute of each function that may rely on the lanes of a warp running together.
pub const LOCK_STEP: &str = "lanewise-lock-step";

/// The attribute of each function that was compiled with [`LongDouble::Double`].
pub const NARROW_LONG_DOUBLE: &str = "lanewise-narrow-long-double";

/// What device code takes `long double` for. No device has the host's format, and clang will give the type the host's
/// size or compute with it, but not both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LongDouble {
    /// Tried first: every type is laid out as on the host.
    AsOnHost,
    /// For a source that computes with it. The compiler then refuses it wherever the host may share the memory, which
    /// it tells by the accesses' type tags. So strict aliasing must be on, though the tags never reach the optimiser.
    Double,
}

impl LongDouble {
    /// For `clang -cc1`.
    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::AsOnHost => &["-mlong-double-80"],
            Self::Double => &["-new-struct-path-tbaa", "-default-function-attr", NARROW_LONG_DOUBLE],
        }
    }

    /// Whether clang's log says that a source needs [`LongDouble::Double`].
    pub fn is_computed_with(log: &str) -> bool {
        log.lines().any(|line| line.contains("requires 128 bit size") && line.contains("long double"))
    }
}
