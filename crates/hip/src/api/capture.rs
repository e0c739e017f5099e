//! Capturing streams into graphs.

use super::prelude::*;
use crate::graph::capture;
use crate::thread::STATE;

fn check(mode: hipStreamCaptureMode) -> Result {
    valid(mode.0 <= hipStreamCaptureModeRelaxed.0)
}

pub fn hipStreamBeginCapture(stream: Arc<Stream>, mode: hipStreamCaptureMode) -> Result {
    check(mode).and_then(|()| capture::begin(&stream, mode))
}

pub fn hipStreamEndCapture(stream: Arc<Stream>, graph: Out<hipGraph_t>) -> Result {
    let ended = capture::end(&stream);
    graph.set(ended.unwrap_or(0) as hipGraph_t).and(ended.map(drop))
}

pub fn hipStreamIsCapturing(stream: Arc<Stream>, status: Out<hipStreamCaptureStatus>) -> Result {
    hipStreamGetCaptureInfo(stream, status, None)
}

pub fn hipStreamGetCaptureInfo(
    stream: Arc<Stream>,
    status: Out<hipStreamCaptureStatus>,
    id: Option<Out<u64>>,
) -> Result {
    hipStreamGetCaptureInfo_v2(stream, status, id, None, None, None)
}

pub fn hipStreamGetCaptureInfo_v2(
    stream: Arc<Stream>,
    status: Out<hipStreamCaptureStatus>,
    id: Option<Out<u64>>,
    graph: Option<Out<hipGraph_t>>,
    last: Option<Out<*const hipGraphNode_t>>,
    count: Option<Out<usize>>,
) -> Result {
    let mut slot = lock(&stream.capture);
    let Some(capture) = slot.as_mut() else { return status.set(hipStreamCaptureStatusNone) };
    let session = &capture.session;
    if let Some(last) = last {
        capture.lent_handles = capture.last.iter().map(|&key| session.graph.handle_of(key) as usize).collect();
        last.set(capture.lent_handles.as_ptr().cast())?;
    }
    offer(id, session.id)
        .and(offer(graph, session.graph_handle as hipGraph_t))
        .and(offer(count, capture.last.len()))?;
    status.set(session.status())
}

pub fn hipStreamUpdateCaptureDependencies(
    stream: Arc<Stream>,
    nodes: List<hipGraphNode_t>,
    count: usize,
    flags: u32,
) -> Result {
    valid(flags <= hipStreamSetCaptureDependencies.0)?;
    let mut slot = lock(&stream.capture);
    let capture = slot.as_mut().ok_or(hipErrorIllegalState)?;
    let keys = capture.session.graph.keys_of(&nodes.convert(count)?)?;
    if flags == hipStreamSetCaptureDependencies.0 {
        capture.last.clear();
    }
    capture.also_after(keys);
    Ok(())
}

/// No call here is unsafe during another stream's capture, so the mode is only kept to be given back.
pub fn hipThreadExchangeStreamCaptureMode(mode: Out<hipStreamCaptureMode>) -> Result {
    check(mode.get())?;
    mode.set(STATE.with(|state| state.capture_mode.replace(mode.get())))
}
