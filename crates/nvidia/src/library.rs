//! The work of calls to NVIDIA's own libraries, as steps of a queue.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};

use runtime::threads::lock;
use runtime::{Branch, Queue, Result, VendorWork};

use crate::context::{self, Context, Current, Mark};
use crate::driver::{Handle, STREAM_NON_BLOCKING};
use crate::tuning::MAX_STREAMS;

/// Other threads go on using the GPU meanwhile.
const CAPTURE_MODE_RELAXED: u32 = 2;
const RECORDING: &str = "capture a call of NVIDIA's library";
const ORDERING: &str = "order a call of NVIDIA's library";

pub enum Step {
    /// The libraries' stream waits for the queue, and then the caller is told.
    Fork(Handle, Sender<()>),
    /// The queue waits for the libraries' stream.
    Join(Mark),
    Graph(Recorded),
}

impl Step {
    pub fn issue(&self, current: &Current, stream: Handle) -> Result<()> {
        match self {
            Self::Fork(side, issued) => {
                let reached = current.mark(stream, false)?;
                current.check((current.hold_stream)(*side, reached.event, 0), ORDERING).map(|()| _ = issued.send(()))
            }
            Self::Join(end) => current.check((current.hold_stream)(stream, end.event, 0), ORDERING),
            Self::Graph(Recorded { executable, .. }) => {
                current.check((current.launch_graph)(*executable, stream), "start a call of NVIDIA's library")
            }
        }
    }
}

/// The streams that the libraries are lent. A call may block, so it cannot be made where commands are submitted.
#[derive(Default)]
pub struct SideStreams(Mutex<BTreeMap<[usize; 2], Handle>>);

impl SideStreams {
    pub fn branch(&self, context: &'static Context, queue: &Queue) -> Result<(VendorWork, Branch)> {
        let (priority, mut streams) = (queue.options().priority, lock(&self.0));
        let key = [priority as usize, queue.id() as usize % MAX_STREAMS];
        let side = streams.get(&key).copied().map_or_else(|| context.enter()?.stream(priority), Ok)?;
        streams.insert(key, side);
        let (issued, told) = mpsc::channel();
        let finish = move |call: &mut dyn FnMut(usize)| -> Result<VendorWork> {
            told.recv().map_err(|_| runtime::Error::DependencyFailed)?;
            let current = context.enter()?;
            call(side.0);
            Ok(Arc::new(Step::Join(current.mark(side, false)?)))
        };
        Ok((Arc::new(Step::Fork(side, issued)), Box::new(finish)))
    }
}

/// A call's work as one of the driver's graphs.
pub struct Recorded {
    context: &'static Context,
    executable: Handle,
}

impl Recorded {
    pub fn new(current: &Current, call: &mut dyn FnMut(usize)) -> Result<Self> {
        let [mut stream, mut graph] = [Handle::default(); 2];
        current.check((current.new_stream)(&mut stream, STREAM_NON_BLOCKING, 0), RECORDING)?;
        let captured = current.check((current.begin_capture)(stream, CAPTURE_MODE_RELAXED), RECORDING).and_then(|()| {
            call(stream.0);
            current.check((current.end_capture)(stream, &mut graph), RECORDING)
        });
        _ = (current.destroy_stream)(stream);
        captured?;
        let executable = current.instantiate(graph);
        _ = (current.destroy_graph)(graph);
        Ok(Self { context: current.context, executable: executable? })
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        let is_exiting = context::hold_off_exit();
        if !*is_exiting && let Ok(current) = self.context.enter() {
            _ = (current.destroy_executable_graph)(self.executable);
        }
    }
}
