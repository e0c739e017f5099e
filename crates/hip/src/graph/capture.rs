//! Capture: a stream's work goes to a graph instead of to the device. Waiting for an event that was recorded in a
//! capture draws another stream into it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;

use runtime::threads::lock;

use super::{GRAPHS, Graph, Key};
use crate::error::{Result, ensure};
use crate::stream::{Kind, Stream};
use crate::sys::*;
use crate::work::Work;

pub struct Session {
    pub id: u64,
    pub graph: Arc<Graph>,
    pub graph_handle: usize,
    /// The only thread that may end it, unless any may.
    thread: Option<ThreadId>,
    is_spoilt: AtomicBool,
    /// The stream that began it, and then those that joined. Empty once it has ended.
    streams: Mutex<Vec<Arc<Stream>>>,
}

impl Session {
    pub fn is_open(&self) -> bool {
        !lock(&self.streams).is_empty()
    }

    pub fn status(&self) -> hipStreamCaptureStatus {
        if self.is_spoilt.load(Relaxed) { hipStreamCaptureStatusInvalidated } else { hipStreamCaptureStatusActive }
    }

    /// Marks the capture as failed by the call that is about to return `error`.
    pub fn spoil(&self, error: hipError_t) -> hipError_t {
        self.is_spoilt.store(true, Relaxed);
        error
    }
}

/// A stream's place in a capture.
#[derive(Clone)]
pub struct Capture {
    pub session: Arc<Session>,
    /// The nodes that its next work waits for.
    pub last: Vec<Key>,
    /// Their handles, kept for as long as the program may read an answer that points to them.
    pub lent_handles: Vec<usize>,
}

impl Capture {
    pub fn add(&mut self, work: Work) -> Result {
        ensure(!self.session.is_spoilt.load(Relaxed), hipErrorStreamCaptureInvalidated)?;
        self.last = vec![self.session.graph.add(work, self.last.clone())?];
        Ok(())
    }

    pub fn also_after(&mut self, keys: Vec<Key>) {
        self.last.extend(keys);
        self.last.sort_unstable();
        self.last.dedup();
    }
}

fn enter(stream: &Arc<Stream>, slot: &mut Option<Capture>, capture: Capture) {
    lock(&capture.session.streams).push(stream.clone());
    *slot = Some(capture);
    stream.is_capturing.store(true, Relaxed);
    stream.device.blocking_captures.fetch_add((stream.kind == Kind::Blocking).into(), Relaxed);
}

/// Takes the stream out of its capture, and returns the nodes that it ended at.
fn leave(stream: &Stream) -> Vec<Key> {
    let Some(capture) = lock(&stream.capture).take() else { return Vec::new() };
    stream.is_capturing.store(false, Relaxed);
    stream.device.blocking_captures.fetch_sub((stream.kind == Kind::Blocking).into(), Relaxed);
    capture.last
}

pub fn begin(stream: &Arc<Stream>, mode: hipStreamCaptureMode) -> Result {
    static BEGUN: AtomicU64 = AtomicU64::new(0);
    ensure(stream.kind != Kind::Null, hipErrorStreamCaptureUnsupported)?;
    let mut slot = lock(&stream.capture);
    ensure(slot.is_none(), hipErrorIllegalState)?;
    let graph = Arc::<Graph>::default();
    let session = Arc::new(Session {
        id: BEGUN.fetch_add(1, Relaxed) + 1,
        graph_handle: GRAPHS.insert(graph.clone()),
        graph,
        thread: (mode != hipStreamCaptureModeRelaxed).then(|| std::thread::current().id()),
        is_spoilt: AtomicBool::new(false),
        streams: Mutex::default(),
    });
    enter(stream, &mut slot, Capture { session, last: Vec::new(), lent_handles: Vec::new() });
    Ok(())
}

/// Makes the stream's later work wait for `point`.
pub fn join(stream: &Arc<Stream>, point: Capture) -> Result {
    match &mut *lock(&stream.capture) {
        Some(own) if Arc::ptr_eq(&own.session, &point.session) => own.also_after(point.last),
        Some(own) => return Err(own.session.spoil(point.session.spoil(hipErrorStreamCaptureMerge))),
        None if stream.kind == Kind::Null => return Err(point.session.spoil(hipErrorStreamCaptureImplicit)),
        slot => enter(stream, slot, point),
    }
    Ok(())
}

/// Returns the handle of the graph.
pub fn end(stream: &Arc<Stream>) -> Result<usize> {
    let session = lock(&stream.capture).as_ref().ok_or(hipErrorIllegalState)?.session.clone();
    let began_here = lock(&session.streams).first().is_some_and(|first| Arc::ptr_eq(first, stream));
    ensure(began_here, hipErrorStreamCaptureUnmatched)?;
    ensure(session.thread.is_none_or(|id| id == std::thread::current().id()), hipErrorStreamCaptureWrongThread)?;

    let ends = close(&session);
    let joined = session.graph.steps().ancestry(ends.first().map_or(&[], Vec::as_slice));
    ensure(!session.is_spoilt.load(Relaxed), hipErrorStreamCaptureInvalidated)
        .and(ensure(ends.iter().flatten().all(|key| joined.contains(key)), hipErrorStreamCaptureUnjoined))
        .inspect_err(|_| _ = GRAPHS.remove(session.graph_handle))
        .map(|()| session.graph_handle)
}

fn close(session: &Session) -> Vec<Vec<Key>> {
    let streams = std::mem::take(&mut *lock(&session.streams));
    streams.iter().map(|stream| leave(stream)).collect()
}

/// For a stream that is being destroyed: a capture that began in it can never end, and so is thrown away.
pub fn abandon(stream: &Arc<Stream>) {
    let Some(session) = lock(&stream.capture).as_ref().map(|capture| capture.session.clone()) else { return };
    if lock(&session.streams).first().is_some_and(|first| Arc::ptr_eq(first, stream)) {
        close(&session);
        _ = GRAPHS.remove(session.graph_handle);
    }
}
