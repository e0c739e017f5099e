//! Capturing streams into graphs.

use std::cell::Cell;

use streams::capture::{self, Session};

use super::prelude::*;

fn check(mode: hipStreamCaptureMode) -> Result {
    valid(mode.0 <= hipStreamCaptureModeRelaxed.0)
}

pub fn hipStreamBeginCapture(stream: Arc<Stream>, mode: hipStreamCaptureMode) -> Result {
    check(mode).and_then(|()| capture::begin(&stream, mode == hipStreamCaptureModeRelaxed))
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
    let describe = |session: &mut Session, index: usize| {
        let member = &mut session.members[index];
        if let Some(last) = last {
            member.lent_handles = member.last.iter().map(|&key| session.graph.handle_of(key)).collect();
            last.write(member.lent_handles.as_ptr().cast());
        }
        offer(id, session.id)
            .and(offer(graph, session.graph_handle as hipGraph_t))
            .and(offer(count, member.last.len()))?;
        Ok(if session.is_spoilt() { hipStreamCaptureStatusInvalidated } else { hipStreamCaptureStatusActive })
    };
    status.set(capture::with(&stream, describe).unwrap_or(Result::<_>::Ok(hipStreamCaptureStatusNone))?)
}

pub fn hipStreamUpdateCaptureDependencies(
    stream: Arc<Stream>,
    nodes: In<hipGraphNode_t>,
    count: usize,
    flags: u32,
) -> Result {
    valid(flags <= hipStreamSetCaptureDependencies.0)?;
    let update = |session: &mut Session, index: usize| {
        let (keys, member) = (session.graph.keys_of(&nodes.convert(count)?)?, &mut session.members[index]);
        member.last.retain(|_| flags == hipStreamAddCaptureDependencies.0);
        member.also_after(keys);
        Ok(())
    };
    capture::with(&stream, update).unwrap_or(Err(Error::IllegalState))
}

/// No call here is unsafe during another stream's capture, so the mode is only kept to be given back.
pub fn hipThreadExchangeStreamCaptureMode(mode: Out<hipStreamCaptureMode>) -> Result {
    thread_local!(static MODE: Cell<hipStreamCaptureMode> = const { Cell::new(hipStreamCaptureModeGlobal) });
    check(mode.get()?)?;
    mode.set(MODE.replace(mode.get()?))
}
