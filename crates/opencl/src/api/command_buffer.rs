//! `cl_khr_command_buffer`. Commands are recorded by the functions that enqueue them, given another kind of [`Order`].

use opencl_sys::*;

use crate::error::{ClResult, ensure, error, unknown_query};
use crate::ffi::{self, Answer, Id, In, Object, Out};
use crate::objects::{CommandBuffer, Event, Order, Queue};

pub fn create(
    count: cl_uint,
    queues: In<Id<Queue>>,
    properties: In<cl_command_buffer_properties_khr>,
) -> ClResult<cl_command_buffer_khr> {
    ensure(count == 1, CL_INVALID_VALUE, "a command buffer has one queue")?;
    let (queue, properties) = (ffi::required_list(queues, count)?[0].get()?, properties.properties());
    let is_known = |pair: &[u64; 2]| *pair == [CL_COMMAND_BUFFER_FLAGS_KHR, 0];
    let are_known = super::pairs(properties, CL_INVALID_VALUE)?.iter().all(is_known);
    ensure(are_known, CL_INVALID_VALUE, "a property or a flag is unknown")?;
    Ok(Object::create(CommandBuffer::new(queue.share(), properties.to_vec())))
}

pub fn finalise(buffer: Id<CommandBuffer>) -> ClResult {
    buffer.get()?.finalise()
}

pub fn enqueue(
    number: cl_uint,
    queues: In<Id<Queue>>,
    buffer: Id<CommandBuffer>,
    count: cl_uint,
    waits: In<Id<Event>>,
    event: Out<cl_event>,
) -> ClResult {
    let buffer = buffer.get()?;
    let recording =
        buffer.recording().ok_or_else(|| error(CL_INVALID_OPERATION, "the command buffer is not finalised"))?;
    let queue = match ffi::list(queues, number, CL_INVALID_VALUE)? {
        [] => &buffer.queue,
        [queue] => queue.get()?,
        _ => return Err(error(CL_INVALID_VALUE, "a command buffer has one queue")),
    };
    queue.context.check_same(&buffer.queue.context)?;
    ensure(queue.device == buffer.queue.device, CL_INVALID_DEVICE, "the commands were recorded for another device")?;
    Order::on(queue, count, waits, event)?.replay(recording)
}

pub fn info(buffer: Id<CommandBuffer>, name: cl_command_buffer_info_khr) -> ClResult<Answer> {
    let buffer = buffer.get()?;
    Ok(match name {
        CL_COMMAND_BUFFER_QUEUES_KHR => buffer.queue.handle().into(),
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => 1u32.into(),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => buffer.reference_count().into(),
        CL_COMMAND_BUFFER_STATE_KHR if buffer.recording().is_some() => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR.into(),
        CL_COMMAND_BUFFER_STATE_KHR => CL_COMMAND_BUFFER_STATE_RECORDING_KHR.into(),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => Answer::list(buffer.properties.iter().copied()),
        CL_COMMAND_BUFFER_CONTEXT_KHR => buffer.queue.context.handle().into(),
        _ => return unknown_query(name),
    })
}
