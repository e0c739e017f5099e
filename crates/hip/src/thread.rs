//! What HIP keeps for each host thread.
//!
//! Most of it has no destructor, so that calls from the destructors of statics and of other thread-locals still work.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crate::device::Device;
use crate::error::{Result, ensure};
use crate::stream::Stream;
use crate::sys::*;

/// What stands between `<<<` and `>>>`.
#[derive(Clone, Copy)]
pub struct Configuration {
    pub grid: dim3,
    pub block: dim3,
    pub shared_bytes: usize,
    pub stream: hipStream_t,
}

/// Configurations nest when a kernel's argument is a call that itself launches.
const MAX_NESTING: usize = 16;

pub struct State {
    pub device: Cell<usize>,
    pub capture_mode: Cell<hipStreamCaptureMode>,
    /// The last failure since this was read.
    pub last_error: Cell<hipError_t>,
    /// What the last call returned, failure or not.
    pub last_status: Cell<hipError_t>,
    /// Whether the call in progress is reporting an earlier failure, and has none of its own.
    pub is_reporting: Cell<bool>,
    default_stream_is_own: Cell<bool>,
    nesting: Cell<usize>,
    configurations: [Cell<Option<Configuration>>; MAX_NESTING],
}

thread_local! {
    pub static STATE: State = const {
        State {
            device: Cell::new(0),
            capture_mode: Cell::new(hipStreamCaptureModeGlobal),
            last_error: Cell::new(hipSuccess),
            last_status: Cell::new(hipSuccess),
            is_reporting: Cell::new(false),
            default_stream_is_own: Cell::new(false),
            nesting: Cell::new(0),
            configurations: [const { Cell::new(None) }; MAX_NESTING],
        }
    };
    static OWN_STREAMS: RefCell<Vec<Arc<Stream>>> = const { RefCell::new(Vec::new()) };
    /// The devices whose contexts lie under the current one.
    pub static CONTEXTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

pub fn remember(status: hipError_t) {
    STATE.with(|state| {
        let status = if state.is_reporting.replace(false) { hipSuccess } else { status };
        state.last_status.set(status);
        if status != hipSuccess && status != hipErrorNotReady {
            state.last_error.set(status);
        }
    });
}

pub fn with_own_default_stream<T>(call: impl FnOnce() -> T) -> T {
    STATE.with(|state| {
        let before = state.default_stream_is_own.replace(true);
        let result = call();
        state.default_stream_is_own.set(before);
        result
    })
}

/// What the null stream means in the call in progress.
pub fn default_stream(device: &'static Device) -> Arc<Stream> {
    if STATE.with(|state| state.default_stream_is_own.get()) {
        own_stream(device)
    } else {
        device.null_stream().clone()
    }
}

/// `hipStreamPerThread`. Once the thread is ending, the null stream stands in for it.
pub fn own_stream(device: &'static Device) -> Arc<Stream> {
    let find_or_make = |streams: &RefCell<Vec<Arc<Stream>>>| {
        let mut streams = streams.borrow_mut();
        streams.iter().find(|stream| stream.device == device).cloned().unwrap_or_else(|| {
            let stream = Arc::new(Stream::plain(device));
            streams.push(stream.clone());
            stream
        })
    };
    OWN_STREAMS.try_with(find_or_make).unwrap_or_else(|_| device.null_stream().clone())
}

pub fn push_configuration(configuration: Configuration) -> Result {
    STATE.with(|state| {
        let depth = state.nesting.get();
        ensure(depth < MAX_NESTING, hipErrorInvalidConfiguration)?;
        state.configurations[depth].set(Some(configuration));
        state.nesting.set(depth + 1);
        Ok(())
    })
}

pub fn pop_configuration() -> Option<Configuration> {
    STATE.with(|state| {
        state.nesting.set(state.nesting.get().checked_sub(1)?);
        state.configurations[state.nesting.get()].get()
    })
}
