//! Capture: a stream's work goes to a graph instead of to the device. Waiting for an event that was recorded in a
//! capture draws another stream into it.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::ThreadId;

use runtime::lock::Ranked;

use crate::error::{Error, Result, ensure};
use crate::graph::{GRAPHS, Graph, Key, Work};
use crate::rank;
use crate::stream::{Kind, Stream};

static SESSIONS: Ranked<Vec<Session>, { rank::CAPTURES }> = Ranked::new(Vec::new());

/// A capture that has not ended.
pub struct Session {
    pub id: u64,
    pub graph: Arc<Graph>,
    pub graph_handle: usize,
    /// The only thread that may end it, unless any may.
    thread: Option<ThreadId>,
    /// The stream that began it, and then those that joined.
    pub members: Vec<Member>,
}

pub struct Member {
    stream: Arc<Stream>,
    /// The nodes that its next work waits for.
    pub last: Vec<Key>,
    /// Their handles, kept for as long as the program may read an answer that points to them.
    pub lent_handles: Vec<usize>,
}

/// Where a stream stood in its capture.
#[derive(Clone)]
pub(crate) struct Point {
    session: u64,
    last: Vec<Key>,
}

impl Session {
    pub fn is_spoilt(&self) -> bool {
        self.members.iter().any(|member| member.stream.has_spoilt_capture.load(Relaxed))
    }

    fn spoil(&self, error: Error) -> Error {
        self.members[0].stream.spoil_capture(error)
    }

    fn position_of(&self, stream: &Stream) -> Option<usize> {
        self.members.iter().position(|member| std::ptr::eq(&*member.stream, stream))
    }

    fn admit(&mut self, stream: &Arc<Stream>, last: Vec<Key>) {
        stream.set_capturing(true);
        self.members.push(Member { stream: stream.clone(), last, lent_handles: Vec::new() });
    }

    /// Frees its streams, and returns the handle of the graph if that is sound.
    fn close(self) -> Result<usize> {
        let joined = self.graph.steps().ancestry(&self.members[0].last);
        let is_joined = self.members.iter().flat_map(|member| &member.last).all(|key| joined.contains(key));
        let result =
            ensure(!self.is_spoilt(), Error::CaptureInvalidated).and(ensure(is_joined, Error::CaptureUnjoined));
        self.members.iter().for_each(|member| member.stream.set_capturing(false));
        result.inspect_err(|_| _ = GRAPHS.remove(self.graph_handle)).map(|()| self.graph_handle)
    }
}

impl Member {
    pub fn also_after(&mut self, keys: Vec<Key>) {
        self.last.extend(keys);
        self.last.sort_unstable();
        self.last.dedup();
    }
}

/// The index of the stream's session, and its own among the members.
fn find(sessions: &[Session], stream: &Stream) -> Option<(usize, usize)> {
    sessions.iter().enumerate().find_map(|(index, session)| Some((index, session.position_of(stream)?)))
}

/// Visits the stream's session, with its index among the members. `None` if it is not being captured.
pub fn with<T>(stream: &Stream, visit: impl FnOnce(&mut Session, usize) -> T) -> Option<T> {
    let mut sessions = stream.is_capturing().then(|| SESSIONS.lock())?;
    let (session, member) = find(&sessions, stream)?;
    Some(visit(&mut sessions[session], member))
}

/// With `is_relaxed`, any thread may end it.
pub fn begin(stream: &Arc<Stream>, is_relaxed: bool) -> Result {
    static BEGUN: AtomicU64 = AtomicU64::new(0);
    ensure(stream.kind != Kind::Null, Error::CaptureUnsupported)?;
    let mut sessions = SESSIONS.lock();
    ensure(!stream.is_capturing(), Error::IllegalState)?;
    let (id, graph) = (BEGUN.fetch_add(1, Relaxed) + 1, Arc::<Graph>::default());
    let (graph_handle, thread) = (GRAPHS.insert(graph.clone()), (!is_relaxed).then(|| std::thread::current().id()));
    sessions.push_mut(Session { id, graph, graph_handle, thread, members: Vec::new() }).admit(stream, Vec::new());
    Ok(())
}

#[cold]
pub(crate) fn add(stream: &Stream, work: Work) -> Result {
    let add = |session: &mut Session, member: usize| {
        ensure(!session.is_spoilt(), Error::CaptureInvalidated)?;
        let last = &mut session.members[member].last;
        *last = vec![session.graph.add(work, last.clone())?];
        Ok(())
    };
    with(stream, add).unwrap_or(Err(Error::IllegalState))
}

impl Point {
    pub fn of(stream: &Stream) -> Option<Self> {
        with(stream, |session, member| Self { session: session.id, last: session.members[member].last.clone() })
    }

    /// Makes the stream's later work wait for it, unless its capture has ended.
    pub fn hold_up(self, stream: &Arc<Stream>) -> Result {
        let mut sessions = SESSIONS.lock();
        let Some(own) = sessions.iter().position(|session| session.id == self.session) else { return Ok(()) };
        match find(&sessions, stream) {
            Some((index, member)) if index == own => sessions[own].members[member].also_after(self.last),
            Some(_) => return Err(stream.spoil_capture(sessions[own].spoil(Error::CaptureMerge))),
            None if stream.kind == Kind::Null => return Err(sessions[own].spoil(Error::CaptureImplicit)),
            None => sessions[own].admit(stream, self.last),
        }
        Ok(())
    }

    /// For a call that would ask after it: fails, and spoils its capture, unless that has ended.
    pub fn forbid_use(&self) -> Result {
        SESSIONS.lock().iter().find(|it| it.id == self.session).map_or(Ok(()), |it| Err(it.spoil(Error::CapturedEvent)))
    }
}

/// Returns the handle of the graph.
pub fn end(stream: &Stream) -> Result<usize> {
    let mut sessions = SESSIONS.lock();
    let (index, member) = find(&sessions, stream).ok_or(Error::IllegalState)?;
    ensure(member == 0, Error::CaptureUnmatched)?;
    ensure(sessions[index].thread.is_none_or(|id| id == std::thread::current().id()), Error::CaptureWrongThread)?;
    sessions.swap_remove(index).close()
}

/// For a stream that is being destroyed: a capture that began in it can never end, and so is thrown away.
pub(crate) fn abandon(stream: &Stream) {
    let mut sessions = SESSIONS.lock();
    if let Some((index, 0)) = find(&sessions, stream) {
        _ = sessions.swap_remove(index).close().map(|graph| GRAPHS.remove(graph));
    }
}
