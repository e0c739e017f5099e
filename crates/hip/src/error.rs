//! HIP's error codes, and the last one of each thread.

use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::sync::LazyLock;

use runtime::observer;
use streams::Error;

use crate::ffi::Status;
use crate::sys::*;

macro_rules! codes {
    ($($error:ident => $code:ident,)*) => {
        const ERRORS: &[Error] = &[$(Error::$error),*];

        impl From<Error> for hipError_t {
            fn from(error: Error) -> Self {
                match error { $(Error::$error => $code,)* }
            }
        }
    };
}

codes! {
    InvalidValue => hipErrorInvalidValue,
    OutOfMemory => hipErrorOutOfMemory,
    Forked => hipErrorNotInitialized,
    ThreadEnding => hipErrorDeinitialized,
    InvalidConfiguration => hipErrorInvalidConfiguration,
    InvalidPitch => hipErrorInvalidPitchValue,
    InvalidSymbol => hipErrorInvalidSymbol,
    InvalidDirection => hipErrorInvalidMemcpyDirection,
    MissingConfiguration => hipErrorMissingConfiguration,
    InvalidFunction => hipErrorInvalidDeviceFunction,
    NoDevice => hipErrorNoDevice,
    InvalidDevice => hipErrorInvalidDevice,
    InvalidImage => hipErrorInvalidImage,
    InvalidContext => hipErrorInvalidContext,
    ImageTooNew => hipErrorNoBinaryForGpu,
    UnsupportedLimit => hipErrorUnsupportedLimit,
    FileNotFound => hipErrorFileNotFound,
    CompilerFailed => hipErrorSharedObjectInitFailed,
    System => hipErrorOperatingSystem,
    InvalidHandle => hipErrorInvalidHandle,
    IllegalState => hipErrorIllegalState,
    NotFound => hipErrorNotFound,
    NotReady => hipErrorNotReady,
    PeerAlreadyEnabled => hipErrorPeerAccessAlreadyEnabled,
    PeerNotEnabled => hipErrorPeerAccessNotEnabled,
    PeerUnsupported => hipErrorPeerAccessUnsupported,
    Destroyed => hipErrorContextIsDestroyed,
    Assertion => hipErrorAssert,
    AlreadyRegistered => hipErrorHostMemoryAlreadyRegistered,
    NotRegistered => hipErrorHostMemoryNotRegistered,
    LaunchFailure => hipErrorLaunchFailure,
    CooperativeTooLarge => hipErrorCooperativeLaunchTooLarge,
    NotSupported => hipErrorNotSupported,
    CaptureUnsupported => hipErrorStreamCaptureUnsupported,
    CaptureInvalidated => hipErrorStreamCaptureInvalidated,
    CaptureMerge => hipErrorStreamCaptureMerge,
    CaptureUnmatched => hipErrorStreamCaptureUnmatched,
    CaptureUnjoined => hipErrorStreamCaptureUnjoined,
    CaptureIsolation => hipErrorStreamCaptureIsolation,
    CaptureImplicit => hipErrorStreamCaptureImplicit,
    CapturedEvent => hipErrorCapturedEvent,
    CaptureWrongThread => hipErrorStreamCaptureWrongThread,
    UpdateFailure => hipErrorGraphExecUpdateFailure,
}

impl hipError_t {
    pub fn name(self) -> Option<&'static CStr> {
        Self::NAMES.iter().find(|(code, _)| *code == self).map(|(_, name)| *name)
    }

    /// Codes that Lanewise never returns are described by their names.
    pub fn text(self) -> Option<&'static CStr> {
        static TEXTS: LazyLock<Vec<CString>> =
            LazyLock::new(|| ERRORS.iter().map(|error| CString::new(error.to_string()).unwrap_or_default()).collect());
        match self {
            hipSuccess => Some(c"no error"),
            hipErrorUnknown => Some(c"unknown error"),
            _ => ERRORS.iter().position(|&error| self == error.into()).map(|at| TEXTS[at].as_c_str()).or(self.name()),
        }
    }
}

/// What a thread's calls have returned. It has no destructor, so that calls from destructors still work.
pub struct History {
    /// The last failure since this was read.
    pub last_error: Cell<hipError_t>,
    pub last_status: Cell<hipError_t>,
    /// Whether the call in progress is reporting an earlier failure, and has none of its own.
    pub is_reporting: Cell<bool>,
}

thread_local! {
    pub static HISTORY: History = const {
        History { last_error: Cell::new(hipSuccess), last_status: Cell::new(hipSuccess), is_reporting: Cell::new(false) }
    };
}

impl Status for hipError_t {
    const SUCCESS: Self = hipSuccess;
    const PANIC: Self = hipErrorUnknown;

    fn remember(self, call: &str) {
        HISTORY.with(|history| {
            let status = if history.is_reporting.replace(false) { hipSuccess } else { self };
            history.last_status.set(status);
            if status != hipSuccess && status != hipErrorNotReady {
                history.last_error.set(status);
                let [name, text] = [self.name(), self.text()].map(|words| words.unwrap_or_default().to_string_lossy());
                let is_chance = [hipErrorOutOfMemory, hipErrorNotSupported, hipErrorPeerAccessAlreadyEnabled];
                observer::failed(call, name, &text, !is_chance.contains(&self));
            }
        });
    }
}
