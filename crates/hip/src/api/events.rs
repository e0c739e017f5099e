//! Events.

use streams::event::{EVENTS, Event};

use super::prelude::*;

pub fn hipEventCreate(event: Out<hipEvent_t>) -> Result {
    hipEventCreateWithFlags(event, hipEventDefault)
}

pub fn hipEventCreateWithFlags(handle: Out<hipEvent_t>, flags: u32) -> Result {
    const FENCES: u32 = hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
    let is_timed = flags & hipEventDisableTiming == 0;
    valid(flags & !(FENCES | hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess) == 0)?;
    valid((flags & FENCES).count_ones() <= 1 && !(is_timed && flags & hipEventInterprocess != 0))?;
    handle.set(Event::create(is_timed)? as hipEvent_t)
}

pub fn hipEventDestroy(handle: hipEvent_t) -> Result {
    EVENTS.remove(handle as usize).map(drop)
}

pub fn hipEventRecord(event: Arc<Event>, stream: Arc<Stream>) -> Result {
    event.record(&stream)
}

pub fn hipEventRecordWithFlags(event: hipEvent_t, stream: Arc<Stream>, flags: u32) -> Result {
    let found = crate::ffi::event(event)?;
    valid(matches!(flags, hipEventRecordDefault | hipEventRecordExternal))?;
    if flags == hipEventRecordExternal { stream.submit(Work::Record(event as usize)) } else { found.record(&stream) }
}

/// Alone among the calls, it reports a bad stream as a bad handle.
pub fn hipStreamWaitEvent(stream: hipStream_t, event: hipEvent_t, flags: u32) -> Result {
    let found = crate::ffi::event(event)?;
    valid(matches!(flags, hipEventWaitDefault | hipEventWaitExternal))?;
    let stream = Stream::find(stream as usize).map_err(|_| Error::InvalidHandle)?;
    if flags == hipEventWaitExternal { stream.submit(Work::Wait(event as usize)) } else { found.hold_up(&stream) }
}

pub fn hipEventQuery(event: Arc<Event>) -> Result {
    event.query()
}

pub fn hipEventSynchronize(event: Arc<Event>) -> Result {
    event.synchronize()
}

pub fn hipEventElapsedTime(milliseconds: Out<f32>, start: Arc<Event>, stop: Arc<Event>) -> Result {
    milliseconds.set(start.milliseconds_until(&stop)?)
}

pub fn hipIpcGetEventHandle(_: Out<hipIpcEventHandle_t>, _: Arc<Event>) -> Result {
    Err(Error::NotSupported)
}

pub fn hipIpcOpenEventHandle(_: Out<hipEvent_t>, _: hipIpcEventHandle_t) -> Result {
    Err(Error::NotSupported)
}
