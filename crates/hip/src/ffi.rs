//! The boundary with C: how HIP's handles and enumerations become the stream model's, and a result a status.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use capi::{FromC, Front};
use runtime::observer;
use streams::array::{ARRAYS, Array};
use streams::device::{Device, Limit, VISIBILITY_VARIABLE};
use streams::event::{EVENTS, Event};
use streams::exec::{EXECS, SharedExec};
use streams::graph::{GRAPHS, Graph, Node};
use streams::module::{MODULES, Module};
use streams::pool::{POOLS, Pool};
use streams::stream::Stream;
use streams::transfer::{Direction, Side};
use streams::{Error, Result};

use crate::sys::*;

pub struct Hip;

impl Front for Hip {
    type Error = Error;
    const BAD_POINTER: Error = Error::InvalidValue;
    const ANSWERS_ARE_OPTIONAL: bool = false;
}

pub type In<T> = capi::In<T, Hip>;
pub type Out<T> = capi::Out<T, Hip>;

/// Gives an answer that the caller may have declined.
pub fn offer<T>(out: Option<Out<T>>, value: T) -> Result {
    out.unwrap_or(Out::NULL).set(value)
}

/// A status type of the C API.
pub trait Status: Copy {
    const SUCCESS: Self;
    const PANIC: Self;

    /// Keeps or logs what a call returned.
    fn remember(self, _call: &str) {}
}

/// Runs one of HIP's calls.
pub(crate) fn enter<S: Status>(name: &str, call: impl FnOnce() -> Result<(), S>) -> S {
    VISIBILITY_VARIABLE.get_or_init(|| "HIP_VISIBLE_DEVICES");
    guard(name, call)
}

/// Runs one call, traces it, and lets no panic out.
pub fn guard<S: Status, E: Into<S>>(name: &str, call: impl FnOnce() -> Result<(), E>) -> S {
    let status = capi::run_standard(|| observer::call(name, call))
        .map_or(S::PANIC, |result| result.map_or_else(Into::into, |()| S::SUCCESS));
    status.remember(name);
    status
}

capi::conversions! {
    Hip:
    [c_int] => &'static Device = Device::at;
    [hipCtx_t] => &'static Device = device_of;
    [hipStream_t] => Arc<Stream> = |it| Stream::find(it as usize);
    [hipEvent_t] => Arc<Event> = event;
    [hipEvent_t] => Option<Arc<Event>> = |it| (!it.is_null()).then(|| event(it)).transpose();
    [hipArray_t] => Arc<Array> = |it| ARRAYS.get(it as usize).or(Err(Error::InvalidHandle));
    [hipArray_const_t] => Arc<Array> = |it| ARRAYS.get(it as usize).or(Err(Error::InvalidHandle));
    [hipArray_t] => Side = |it| Side::of_array(it as usize);
    [hipArray_const_t] => Side = |it| Side::of_array(it as usize);
    [hipModule_t] => Arc<Module> = |it| MODULES.get(it as usize).or(Err(Error::InvalidHandle));
    [hipMemPool_t] => Arc<Pool> = |it| POOLS.get(it as usize).or(Err(Error::InvalidValue));
    [hipGraph_t] => Arc<Graph> = |it| GRAPHS.get(it as usize).or(Err(Error::InvalidValue));
    [hipGraphExec_t] => SharedExec = |it| EXECS.get(it as usize).or(Err(Error::InvalidValue));
    [hipGraphNode_t] => Node = |it| Node::find(it as usize);
    [hipMemcpyKind] => Direction = direction;
    [hipLimit_t] => Limit = |it| LIMITS.get(it.0 as usize).copied().ok_or(Error::UnsupportedLimit);
}

/// These two are in the order of HIP's numbers.
const LIMITS: [Limit; 3] = [Limit::Stack, Limit::Printf, Limit::Heap];
const DIRECTIONS: [Direction; 5] = [
    Direction::HostToHost,
    Direction::HostToDevice,
    Direction::DeviceToHost,
    Direction::DeviceToDevice,
    Direction::Any,
];

pub fn direction(kind: hipMemcpyKind) -> Result<Direction> {
    let kind = if kind == hipMemcpyDeviceToDeviceNoCU { hipMemcpyDeviceToDevice } else { kind };
    DIRECTIONS.get(kind.0 as usize).copied().ok_or(Error::InvalidDirection)
}

pub fn event(handle: hipEvent_t) -> Result<Arc<Event>> {
    EVENTS.get(handle as usize).or(Err(Error::InvalidHandle))
}

/// A device has exactly one context, so a context is another name for a device.
pub fn context_of(device: &Device) -> hipCtx_t {
    std::ptr::from_ref(device).cast_mut().cast()
}

pub fn device_of(context: hipCtx_t) -> Result<&'static Device> {
    Device::all().iter().find(|device| context_of(device) == context).ok_or(Error::InvalidContext)
}

/// `kernelParams` and `extra`.
///
/// # Safety
/// `parameters` must be an argument of the call in progress.
pub unsafe fn arguments_of(parameters: &hipKernelNodeParams) -> Result<[In<*mut c_void>; 2]> {
    // SAFETY: what an argument points to is covered by the same promise.
    unsafe { Ok([In::from_c(parameters.kernelParams)?, In::from_c(parameters.extra)?]) }
}
