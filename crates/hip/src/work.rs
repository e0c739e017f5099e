//! One thing that a stream can do, checked and ready: either started at once, or kept as a node of a graph.

use std::ffi::c_void;
use std::sync::Arc;

use runtime::threads::lock;
use runtime::{Command, Event, Launch};

use crate::error::Result;
use crate::event::EVENTS;
use crate::ffi::{Address, Kept};
use crate::graph::Child;
use crate::graph::memory::GraphMemory;
use crate::stream::Stream;
use crate::sys::*;

/// Beside a command is what the program said of it, which a graph's node gives back when asked.
#[derive(Clone)]
pub enum Work {
    Kernel {
        launch: Launch,
        function: Address,
    },
    Copy(Command, Kept<hipMemcpy3DParms>),
    Fill(Command, Kept<hipMemsetParams>),
    Host(Command, Kept<hipHostNodeParams>),
    /// The handle of an event.
    Record(usize),
    Wait(usize),
    Child(Child),
    /// These take effect as their graph is launched, so in it they only order other nodes.
    Allocate(Arc<GraphMemory>),
    Free(Arc<GraphMemory>),
    Empty,
}

impl Work {
    pub fn host_function(parameters: hipHostNodeParams) -> Result<Self> {
        let (function, data) = (parameters.fn_.ok_or(hipErrorInvalidValue)?, parameters.userData as Address);
        // SAFETY: the program gave the function to be called with this data, on any thread.
        let call = move || unsafe { function(data as *mut c_void) };
        Ok(Self::Host(host_command(call), Kept(parameters)))
    }

    /// Work that needs the host, and that the program has no description of.
    pub fn host(command: Command) -> Self {
        Self::Host(command, Kept(hipHostNodeParams::default()))
    }

    pub fn node_type(&self) -> hipGraphNodeType {
        match self {
            Self::Kernel { .. } => hipGraphNodeTypeKernel,
            Self::Copy(..) => hipGraphNodeTypeMemcpy,
            Self::Fill(..) => hipGraphNodeTypeMemset,
            Self::Host(..) => hipGraphNodeTypeHost,
            Self::Record(_) => hipGraphNodeTypeEventRecord,
            Self::Wait(_) => hipGraphNodeTypeWaitEvent,
            Self::Child(_) => hipGraphNodeTypeGraph,
            Self::Allocate(_) => hipGraphNodeTypeMemAlloc,
            Self::Free(_) => hipGraphNodeTypeMemFree,
            Self::Empty => hipGraphNodeTypeEmpty,
        }
    }

    /// The one command that does it, unless it depends on the state of the moment when it starts.
    pub fn command(&self) -> Option<Command> {
        match self {
            Self::Kernel { launch, .. } => (!launch.is_cooperative()).then(|| Command::Launch(launch.clone())),
            Self::Copy(command, _) | Self::Fill(command, _) | Self::Host(command, _) => Some(command.clone()),
            Self::Allocate(_) | Self::Free(_) | Self::Empty => Some(Command::Marker),
            Self::Record(_) | Self::Wait(_) | Self::Child(_) => None,
        }
    }

    pub fn start(self, stream: &Arc<Stream>) -> Result {
        match self {
            Self::Kernel { launch, .. } if launch.is_cooperative() => {
                let mut last = lock(&stream.device.last_cooperative);
                *last = Some(stream.enqueue(Command::Launch(launch), last.clone())?);
                Ok(())
            }
            Self::Kernel { launch, .. } => stream.enqueue(Command::Launch(launch), None).map(Event::dismiss),
            Self::Copy(command, _) | Self::Fill(command, _) | Self::Host(command, _) => {
                stream.enqueue(command, None).map(Event::dismiss)
            }
            Self::Record(event) => EVENTS.get(event)?.record(stream),
            Self::Wait(event) => EVENTS.get(event)?.hold_up(stream),
            Self::Child(child) => child.steps().start_one_by_one(stream),
            Self::Allocate(_) | Self::Free(_) | Self::Empty => Ok(()),
        }
    }
}

pub fn host_command(function: impl Fn() + Send + Sync + 'static) -> Command {
    Command::Host(Arc::new(move || {
        function();
        Ok(())
    }))
}
