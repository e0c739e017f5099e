//! Events.

use super::prelude::*;
use crate::event::{EVENTS, Event};
use crate::work::Work;

pub fn hipEventCreate(event: Out<hipEvent_t>) -> Result {
    hipEventCreateWithFlags(event, hipEventDefault)
}

pub fn hipEventCreateWithFlags(handle: Out<hipEvent_t>, flags: u32) -> Result {
    const FENCES: u32 = hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
    let is_timed = flags & hipEventDisableTiming == 0;
    valid(flags & !(FENCES | hipEventBlockingSync | hipEventDisableTiming | hipEventInterprocess) == 0)?;
    valid((flags & FENCES).count_ones() <= 1 && !(is_timed && flags & hipEventInterprocess != 0))?;
    handle.set(EVENTS.insert(Arc::new(Event::new(Device::current()?, is_timed))) as hipEvent_t)
}

pub fn hipEventDestroy(handle: hipEvent_t) -> Result {
    Ok(EVENTS.remove(handle as usize).map(drop)?)
}

pub fn hipEventRecord(event: Arc<Event>, stream: Arc<Stream>) -> Result {
    event.record(&stream)
}

/// Alone among the calls, it reports a bad stream as a bad handle.
pub fn hipStreamWaitEvent(stream: hipStream_t, event: hipEvent_t, flags: u32) -> Result {
    let found = EVENTS.get(event as usize).map_err(|_| hipErrorInvalidHandle)?;
    valid(matches!(flags, hipEventWaitDefault | hipEventWaitExternal))?;
    let stream = Stream::find(stream).map_err(|_| hipErrorInvalidHandle)?;
    if flags == hipEventWaitExternal { stream.submit(Work::Wait(event as usize)) } else { found.hold_up(&stream) }
}

pub fn hipEventQuery(event: Arc<Event>) -> Result {
    ensure(event.command()?.is_none_or(|command| command.is_seen_finished()), hipErrorNotReady)?;
    event.device.report_any_fault()
}

pub fn hipEventSynchronize(event: Arc<Event>) -> Result {
    let waited = event.command()?.map_or(Ok(()), |command| command.wait());
    event.device.report_any_fault().and_then(|()| Ok(waited?))
}

pub fn hipEventElapsedTime(milliseconds: Out<f32>, start: Arc<Event>, stop: Arc<Event>) -> Result {
    ensure(start.is_timed && stop.is_timed && start.device == stop.device, hipErrorInvalidHandle)?;
    let (start, stop) = start.command()?.zip(stop.command()?).ok_or(hipErrorInvalidHandle)?;
    let (start, stop) = start.times().zip(stop.times()).ok_or(hipErrorNotReady)?;
    milliseconds.set((stop.finished.wrapping_sub(start.finished) as i64 as f64 / 1e6) as f32)
}

pub fn hipIpcGetEventHandle(_: Out<hipIpcEventHandle_t>, _: Arc<Event>) -> Result {
    Err(hipErrorNotSupported)
}

pub fn hipIpcOpenEventHandle(_: Out<hipEvent_t>, _: hipIpcEventHandle_t) -> Result {
    Err(hipErrorNotSupported)
}
