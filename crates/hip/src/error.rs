//! HIP's error codes: what the runtime's errors become, and what the codes say.

use std::ffi::CStr;
use std::io::Write;

use artifact::container::ContainerError;
use artifact::request::FailureKind;
use runtime::Error;

use crate::sys::*;

pub type Result<T = (), E = hipError_t> = std::result::Result<T, E>;

pub fn ensure(holds: bool, error: hipError_t) -> Result {
    if holds { Ok(()) } else { Err(error) }
}

/// [`ensure`], with the commonest error.
pub fn valid(holds: bool) -> Result {
    ensure(holds, hipErrorInvalidValue)
}

/// For faults whose code alone would leave a person with nothing to go on. HIP has no other channel for words.
fn explained(error: impl std::fmt::Display, code: hipError_t) -> hipError_t {
    _ = writeln!(std::io::stderr(), "lanewise: {error}");
    code
}

impl From<Error> for hipError_t {
    fn from(error: Error) -> Self {
        match error {
            Error::OutOfMemory { .. } => hipErrorOutOfMemory,
            Error::AlreadyKnown { .. } => hipErrorHostMemoryAlreadyRegistered,
            Error::WrongDevice { .. } => hipErrorInvalidDevice,
            Error::GroupTooLarge { .. }
            | Error::GroupNotAsRequired { .. }
            | Error::UnevenGroups { .. }
            | Error::GridTooLarge { .. } => hipErrorInvalidConfiguration,
            Error::TooManyResidentGroups { .. } => hipErrorCooperativeLaunchTooLarge,
            Error::Build(ref failure) if failure.kind == FailureKind::Compiler => {
                explained(error, hipErrorSharedObjectInitFailed)
            }
            Error::Build(_) => explained(error, hipErrorInvalidImage),
            Error::Assertion { .. } => explained(error, hipErrorAssert),
            Error::Trap { .. } | Error::DeviceLost { .. } => explained(error, hipErrorLaunchFailure),
            Error::Cancelled { .. } | Error::DependencyFailed => hipErrorLaunchFailure,
            Error::Forked => hipErrorNotInitialized,
            Error::System { .. } => explained(error, hipErrorOperatingSystem),
            _ => hipErrorInvalidValue,
        }
    }
}

impl From<ContainerError> for hipError_t {
    fn from(error: ContainerError) -> Self {
        match error {
            ContainerError::TooNew { .. } => explained(error, hipErrorNoBinaryForGpu),
            ContainerError::Foreign | ContainerError::Damaged => hipErrorInvalidImage,
        }
    }
}

impl hipError_t {
    pub fn name(self) -> Option<&'static CStr> {
        Self::NAMES.iter().find(|(code, _)| *code == self).map(|(_, name)| *name)
    }

    /// Codes that Lanewise never returns are described by their names.
    pub fn text(self) -> Option<&'static CStr> {
        Some(match self {
            hipSuccess => c"no error",
            hipErrorInvalidValue => c"invalid argument",
            hipErrorOutOfMemory => c"out of memory",
            hipErrorNotInitialized => c"initialization error",
            hipErrorInvalidConfiguration => c"invalid configuration argument",
            hipErrorInvalidPitchValue => c"invalid pitch argument",
            hipErrorInvalidSymbol => c"invalid device symbol",
            hipErrorInvalidMemcpyDirection => c"invalid copy direction for memcpy",
            hipErrorMissingConfiguration => c"the kernel was called without a launch configuration",
            hipErrorInvalidDeviceFunction => c"invalid device function",
            hipErrorNoDevice => c"no device is visible",
            hipErrorInvalidDevice => c"invalid device ordinal",
            hipErrorInvalidImage => c"device kernel image is invalid",
            hipErrorInvalidContext => c"invalid device context",
            hipErrorNoBinaryForGpu => c"the device code is from a later release of Lanewise",
            hipErrorUnsupportedLimit => c"the device has no such limit",
            hipErrorFileNotFound => c"file not found",
            hipErrorSharedObjectInitFailed => c"the device code could not be compiled",
            hipErrorOperatingSystem => c"a call to the operating system failed",
            hipErrorInvalidHandle => c"invalid resource handle",
            hipErrorIllegalState => c"the operation cannot be performed in the present state",
            hipErrorNotFound => c"named symbol not found",
            hipErrorNotReady => c"device not ready",
            hipErrorPeerAccessAlreadyEnabled => c"peer access is already enabled",
            hipErrorPeerAccessNotEnabled => c"peer access has not been enabled",
            hipErrorPeerAccessUnsupported => c"these two devices cannot reach each other's memory",
            hipErrorContextIsDestroyed => c"the stream or event has been destroyed, or never existed",
            hipErrorAssert => c"device-side assert triggered",
            hipErrorHostMemoryAlreadyRegistered => c"some of the memory is already registered",
            hipErrorHostMemoryNotRegistered => c"the memory is not registered",
            hipErrorLaunchFailure => c"unspecified launch failure",
            hipErrorCooperativeLaunchTooLarge => c"too many blocks in cooperative launch",
            hipErrorNotSupported => c"operation not supported",
            hipErrorStreamCaptureUnsupported => c"the operation cannot be captured",
            hipErrorStreamCaptureInvalidated => c"an earlier error has spoilt the capture",
            hipErrorStreamCaptureMerge => c"the operation would merge two captures",
            hipErrorStreamCaptureUnmatched => c"the capture did not begin in this stream",
            hipErrorStreamCaptureUnjoined => c"a stream of the capture has not rejoined the first",
            hipErrorStreamCaptureIsolation => c"captured work cannot wait for work outside the capture",
            hipErrorStreamCaptureImplicit => c"the null stream would wait for a stream that is being captured",
            hipErrorCapturedEvent => c"the event was last recorded in a capture",
            hipErrorStreamCaptureWrongThread => c"the capture began on another thread",
            hipErrorGraphExecUpdateFailure => c"the graph differs too much from the one that was instantiated",
            hipErrorUnknown => c"unknown error",
            _ => return self.name(),
        })
    }
}
