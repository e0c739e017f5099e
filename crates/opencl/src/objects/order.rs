//! The part that every enqueueing or recording call shares.

use opencl_sys::*;
use runtime::{Command, Recording};
use smallvec::SmallVec;

use super::{CommandBuffer, Event, MemObject, Queue};
use crate::error::{ClResult, ensure, error};
use crate::ffi::{self, Id, In, Object, Out};

/// Where a command goes: its queue, what it waits for, and where the program wants its event.
pub struct Order<'a> {
    pub queue: &'a Object<Queue>,
    waits: SmallVec<[runtime::Event; 2]>,
    event: Out<cl_event>,
    blocks: bool,
    /// Set if the command is to be kept for later.
    recorder: Option<Recorder<'a>>,
}

struct Recorder<'a> {
    buffer: &'a CommandBuffer,
    after: &'a [cl_sync_point_khr],
    point: Out<cl_sync_point_khr>,
}

impl Recorder<'_> {
    fn record(&self, command: Command, is_barrier: bool) -> ClResult {
        self.buffer.record(command, self.after, is_barrier).map(|point| self.point.write(point))
    }
}

impl<'a> Order<'a> {
    #[inline]
    pub fn new(queue: Id<Queue>, count: cl_uint, waits: In<Id<Event>>, event: Out<cl_event>) -> ClResult<Self> {
        Self::on(queue.get()?, count, waits, event)
    }

    #[inline(always)]
    pub fn on(queue: &'a Object<Queue>, count: cl_uint, waits: In<Id<Event>>, event: Out<cl_event>) -> ClResult<Self> {
        let mut order = Self { queue, waits: SmallVec::new(), event, blocks: false, recorder: None };
        for wait in ffi::list(waits, count, CL_INVALID_EVENT_WAIT_LIST)? {
            let wait = wait.get().map_err(|cause| error(CL_INVALID_EVENT_WAIT_LIST, cause.reason))?;
            queue.context.check_same(wait.context())?;
            order.waits.push(wait.core.clone());
        }
        Ok(order)
    }

    pub fn recording(
        buffer: Id<CommandBuffer>,
        queue: Id<Queue>,
        properties: In<cl_command_properties_khr>,
        count: cl_uint,
        after: In<cl_sync_point_khr>,
        point: Out<cl_sync_point_khr>,
        mutable: Out<cl_mutable_command_khr>,
    ) -> ClResult<Self> {
        let buffer: &CommandBuffer = buffer.get()?;
        ensure(queue.is_null(), CL_INVALID_COMMAND_QUEUE, "a recorded command takes its buffer's queue: pass null")?;
        ensure(properties.properties().len() <= 1, CL_INVALID_VALUE, "recorded commands have no properties")?;
        ensure(mutable.is_null(), CL_INVALID_VALUE, "recorded commands cannot be changed: pass null")?;
        let recorder =
            Some(Recorder { buffer, after: ffi::list(after, count, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)?, point });
        Ok(Self { recorder, ..Self::on(&buffer.queue, 0, In::NULL, Out::NULL)? })
    }

    pub fn blocking(self, blocks: cl_bool) -> Self {
        Self { blocks: blocks != CL_FALSE, ..self }
    }

    /// The buffer or image behind a handle, which must be of the queue's context.
    pub fn memory<'b>(&self, memory: Id<MemObject>) -> ClResult<&'b Object<MemObject>> {
        let memory = memory.get()?;
        self.queue.context.check_same(&memory.context)?;
        Ok(memory)
    }

    pub fn buffer<'b>(&self, buffer: Id<MemObject>) -> ClResult<&'b Object<MemObject>> {
        let buffer = self.memory(buffer)?;
        buffer.check_is_buffer().map(|()| buffer)
    }

    #[inline(always)]
    pub fn enqueue(self, kind: cl_command_type, command: Command) -> ClResult {
        if let Some(recorder) = &self.recorder {
            return recorder.record(command, false);
        }
        // SAFETY: the specification leaves it to the program to keep host memory alive, to keep its kernels in bounds
        // and to order commands that conflict.
        let event = unsafe { self.queue.core.enqueue(command, &self.waits) }?;
        self.deliver(kind, event)
    }

    pub fn replay(self, recording: &Recording) -> ClResult {
        // SAFETY: as in `enqueue`.
        let event = unsafe { self.queue.core.replay(recording, &self.waits) }?;
        self.deliver(CL_COMMAND_COMMAND_BUFFER_KHR, event)
    }

    pub fn mark(self) -> ClResult {
        let event = self.queue.core.marker(&self.waits)?;
        self.deliver(CL_COMMAND_MARKER, event)
    }

    pub fn bar(self) -> ClResult {
        if let Some(recorder) = &self.recorder {
            return recorder.record(Command::Marker, true);
        }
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
            self.event.write(Object::create(Event::of_command(self.queue.share(), command, core)));
        }
        Ok(())
    }
}
