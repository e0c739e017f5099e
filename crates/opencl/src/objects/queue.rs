//! Queues and events, and the part that every enqueueing call shares.

use opencl_sys::*;
use runtime::Command;
use smallvec::SmallVec;

use super::Context;
use crate::error::{ClResult, error};
use crate::ffi::{Id, In, Object, Out, Shared};

pub struct Queue {
    pub context: Shared<Context>,
    /// Its device's place in the context.
    pub device: usize,
    pub core: runtime::Queue,
    /// As the program gave them.
    pub properties: Vec<cl_queue_properties>,
}

pub struct Event {
    pub core: runtime::Event,
    pub command: cl_command_type,
    source: Source,
}

enum Source {
    Queue(Shared<Queue>),
    User(Shared<Context>),
}

impl Event {
    pub fn user(context: Shared<Context>) -> Self {
        Self { core: runtime::Event::user(), command: CL_COMMAND_USER, source: Source::User(context) }
    }

    pub fn queue(&self) -> Option<&Shared<Queue>> {
        if let Source::Queue(queue) = &self.source { Some(queue) } else { None }
    }

    pub fn context(&self) -> &Shared<Context> {
        match &self.source {
            Source::Queue(queue) => &queue.context,
            Source::User(context) => context,
        }
    }
}

/// Where a command goes: its queue, what it waits for, and where the program wants its event.
pub struct Order<'a> {
    pub queue: &'a Object<Queue>,
    waits: SmallVec<[runtime::Event; 2]>,
    event: Out<cl_event>,
    blocks: bool,
}

impl Order<'_> {
    #[inline]
    pub fn new(queue: Id<Queue>, count: cl_uint, waits: In<Id<Event>>, event: Out<cl_event>) -> ClResult<Self> {
        let mut order = Self { queue: queue.get()?, waits: SmallVec::new(), event, blocks: false };
        for wait in waits.list(count, CL_INVALID_EVENT_WAIT_LIST)? {
            let wait = wait.get().map_err(|cause| error(CL_INVALID_EVENT_WAIT_LIST, cause.reason))?;
            order.queue.context.check_same(wait.context())?;
            order.waits.push(wait.core.clone());
        }
        Ok(order)
    }

    pub fn blocking(self, blocks: cl_bool) -> Self {
        Self { blocks: blocks != CL_FALSE, ..self }
    }

    /// The buffer behind a handle, which must be of the queue's context.
    pub fn memory<'a>(&self, memory: Id<super::MemObject>) -> ClResult<&'a Object<super::MemObject>> {
        let memory = memory.get()?;
        self.queue.context.check_same(&memory.context)?;
        Ok(memory)
    }

    #[inline]
    pub fn enqueue(self, kind: cl_command_type, command: Command) -> ClResult {
        // SAFETY: the specification leaves it to the program to keep host memory alive, to keep its kernels in bounds
        // and to order commands that conflict.
        let event = unsafe { self.queue.core.enqueue(command, &self.waits) }?;
        self.deliver(kind, event)
    }

    pub fn mark(self) -> ClResult {
        let event = self.queue.core.marker(&self.waits)?;
        self.deliver(CL_COMMAND_MARKER, event)
    }

    pub fn bar(self) -> ClResult {
        let event = self.queue.core.barrier(&self.waits)?;
        self.deliver(CL_COMMAND_BARRIER, event)
    }

    fn deliver(self, command: cl_command_type, core: runtime::Event) -> ClResult {
        if self.blocks {
            // Data that a faulted kernel should have written must not pass for good.
            core.wait().and_then(|()| self.queue.core.take_fault())?;
        }
        if self.event.is_null() {
            core.dismiss();
        } else {
            self.event.write(Object::create(Event { core, command, source: Source::Queue(self.queue.share()) }));
        }
        Ok(())
    }
}
