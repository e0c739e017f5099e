//! What can go wrong.

use artifact::request::FailureKind;

/// The result of any call of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call or a command failed. The message says what to change.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    /// There is no device at that place in the list.
    #[error(
        "there is no device {index} among {count}, counting from 0: choose another, or list more in LANEWISE_DEVICES"
    )]
    NoSuchDevice { index: usize, count: usize },
    /// An allocation is too large.
    #[error("there is no room for {bytes} more bytes: free some memory, or ask for less")]
    OutOfMemory { bytes: usize },
    /// A range or a region reaches outside its object.
    #[error("the range {start}..{end} does not lie within 0..{len}")]
    OutOfRange { start: usize, end: usize, len: usize },
    /// A view cannot be cast to that type.
    #[error("{bytes} bytes at byte {offset} are not whole, aligned elements of `{to}`: cast another range")]
    Cast { offset: usize, bytes: usize, to: &'static str },
    /// Memory cannot be taken as rows of that shape.
    #[error("{height} rows of {width} elements, {pitch} apart, do not fit in a run of {len} elements")]
    Rows { width: usize, height: usize, pitch: usize, len: usize },
    /// The two sides of a copy differ in size or shape.
    #[error("cannot copy {from} elements to {to}: take a slice or a region, so that both sides match")]
    ShapeMismatch { from: String, to: String },
    /// A surface cannot have that size, or be sampled in that way.
    #[error("cannot make the surface: {0}")]
    Surface(&'static str),
    /// The source or its options are at fault.
    #[error("the program does not build:\n{log}")]
    Build { log: String },
    /// The compiler is not installed, or stopped.
    #[error("{0}")]
    Compiler(String),
    /// No kernel has that name.
    #[error("the program has no kernel `{name}`: choose one of {kernels:?}")]
    NoSuchKernel { name: String, kernels: Vec<String> },
    /// The Rust signature has too many or too few parameters.
    #[error("kernel `{kernel}` takes {expected} arguments, and its Rust signature has {given}")]
    ArgumentCount { kernel: String, expected: usize, given: usize },
    /// A parameter of the Rust signature does not match the kernel's. `index` counts from 0.
    #[error("argument {index} (`{name}`) of kernel `{kernel}` {problem}")]
    ArgumentType { kernel: String, index: usize, name: String, problem: String },
    /// A kernel was launched on a stream of another device than its program's.
    #[error("kernel `{kernel}` was built for device {built_for}: build its program for the stream's device, {stream}")]
    WrongDevice { kernel: String, built_for: usize, stream: usize },
    /// An event has no time.
    #[error("only events from `Stream::record` have times")]
    NotTimed,
    /// A command did not run.
    #[error("the data was to be written by a command that failed: overwrite it with a copy or a fill first")]
    SpoiltInput,
    /// A kernel trapped or failed an assertion.
    #[error("{0}")]
    Fault(String),
    /// The device refused, as it does a group that is too large.
    #[error("{0}")]
    Refused(String),
}

impl From<runtime::Error> for Error {
    fn from(error: runtime::Error) -> Self {
        use runtime::Error as Core;
        match error {
            Core::OutOfMemory { bytes } => Self::OutOfMemory { bytes },
            Core::Build(failure) if failure.kind == FailureKind::Compiler => Self::Compiler(failure.log),
            Core::Build(failure) => Self::Build { log: failure.log },
            Core::DependencyFailed => Self::SpoiltInput,
            Core::Assertion { .. } | Core::Trap { .. } => Self::Fault(error.to_string()),
            _ => Self::Refused(error.to_string()),
        }
    }
}
