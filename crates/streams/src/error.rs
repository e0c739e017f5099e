//! What can go wrong. Programs see only a code, so an error carries nothing more; its text is what they may ask for.

use std::io::Write;

use artifact::container::ContainerError;
use artifact::request::FailureKind;
use runtime::Error as Cause;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

macro_rules! errors {
    ($($name:ident: $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
        pub enum Error { $(#[error($text)] $name,)* }
    };
}

errors! {
    InvalidValue: "invalid argument",
    OutOfMemory: "out of memory",
    Forked: "initialization error",
    ThreadEnding: "the thread is ending",
    InvalidConfiguration: "invalid configuration argument",
    InvalidPitch: "invalid pitch argument",
    InvalidSymbol: "invalid device symbol",
    InvalidDirection: "invalid copy direction for memcpy",
    MissingConfiguration: "the kernel was called without a launch configuration",
    InvalidFunction: "invalid device function",
    NoDevice: "no device is visible",
    InvalidDevice: "invalid device ordinal",
    InvalidImage: "device kernel image is invalid",
    InvalidContext: "invalid device context",
    ImageTooNew: "the device code is from a later release of Lanewise",
    UnsupportedLimit: "the device has no such limit",
    FileNotFound: "file not found",
    CompilerFailed: "the device code could not be compiled",
    System: "a call to the operating system failed",
    InvalidHandle: "invalid resource handle",
    IllegalState: "the operation cannot be performed in the present state",
    NotFound: "named symbol not found",
    NotReady: "device not ready",
    PeerAlreadyEnabled: "peer access is already enabled",
    PeerNotEnabled: "peer access has not been enabled",
    PeerUnsupported: "these two devices cannot reach each other's memory",
    Destroyed: "the stream or event has been destroyed, or never existed",
    Assertion: "device-side assert triggered",
    AlreadyRegistered: "some of the memory is already registered",
    NotRegistered: "the memory is not registered",
    LaunchFailure: "unspecified launch failure",
    CooperativeTooLarge: "too many blocks in cooperative launch",
    NotSupported: "operation not supported",
    CaptureUnsupported: "the operation cannot be captured",
    CaptureInvalidated: "an earlier error has spoilt the capture",
    CaptureMerge: "the operation would merge two captures",
    CaptureUnmatched: "the capture did not begin in this stream",
    CaptureUnjoined: "a stream of the capture has not rejoined the first",
    CaptureIsolation: "captured work cannot wait for work outside the capture",
    CaptureImplicit: "the null stream would wait for a stream that is being captured",
    CapturedEvent: "the event was last recorded in a capture",
    CaptureWrongThread: "the capture began on another thread",
    UpdateFailure: "the graph differs too much from the one that was instantiated",
}

pub fn ensure(holds: bool, error: Error) -> Result {
    if holds { Ok(()) } else { Err(error) }
}

/// [`ensure`], with the commonest error.
pub fn valid(holds: bool) -> Result {
    ensure(holds, Error::InvalidValue)
}

/// For faults whose code alone would leave a person with nothing to go on. A front has no other channel for words.
fn explained(error: impl std::fmt::Display, code: Error) -> Error {
    _ = writeln!(std::io::stderr(), "lanewise: {error}");
    code
}

impl From<Cause> for Error {
    fn from(error: Cause) -> Self {
        match error {
            Cause::OutOfMemory { .. } => Self::OutOfMemory,
            Cause::AlreadyKnown { .. } => Self::AlreadyRegistered,
            Cause::WrongDevice { .. } => Self::InvalidDevice,
            Cause::GroupTooLarge { .. }
            | Cause::GroupNotAsRequired { .. }
            | Cause::UnevenGroups { .. }
            | Cause::GridTooLarge { .. } => Self::InvalidConfiguration,
            Cause::TooManyResidentGroups { .. } => Self::CooperativeTooLarge,
            Cause::Build(ref failure) if failure.kind == FailureKind::Compiler => {
                explained(error, Self::CompilerFailed)
            }
            Cause::Build(_) => explained(error, Self::InvalidImage),
            Cause::Assertion { .. } => explained(error, Self::Assertion),
            Cause::Trap { .. } | Cause::DeviceLost { .. } => explained(error, Self::LaunchFailure),
            Cause::Cancelled { .. } | Cause::DependencyFailed => Self::LaunchFailure,
            Cause::Forked => Self::Forked,
            Cause::System { .. } => explained(error, Self::System),
            _ => Self::InvalidValue,
        }
    }
}

impl From<ContainerError> for Error {
    fn from(error: ContainerError) -> Self {
        match error {
            ContainerError::TooNew { .. } => explained(error, Self::ImageTooNew),
            ContainerError::Foreign | ContainerError::Damaged => Self::InvalidImage,
        }
    }
}
