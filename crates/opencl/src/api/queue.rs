//! Queues, markers and barriers.

use opencl_sys::*;
use runtime::{Priority, QueueOptions, Throttle};

use crate::error::{ClResult, ensure, error, unknown_query};
use crate::ffi::{self, Answer, Id, In, Object, Out};
use crate::objects::{Context, Device, Event, Order, Queue};

pub const FLAGS: cl_command_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

fn set_flags(options: &mut QueueOptions, flags: cl_command_queue_properties) -> ClResult {
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    ensure(flags & !(FLAGS | on_device) == 0, CL_INVALID_VALUE, "a flag is unknown")?;
    ensure(flags & on_device == 0, CL_INVALID_QUEUE_PROPERTIES, "kernels cannot enqueue")?;
    options.out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
    options.profiling = flags & CL_QUEUE_PROFILING_ENABLE != 0;
    Ok(())
}

fn parse_properties(properties: &[cl_queue_properties]) -> ClResult<QueueOptions> {
    let mut options = QueueOptions::default();
    for &[name, value] in super::pairs(properties, CL_INVALID_VALUE)? {
        match (name, cl_uint::try_from(value).unwrap_or(0)) {
            _ if name == u64::from(CL_QUEUE_PROPERTIES) => set_flags(&mut options, value)?,
            (CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_HIGH_KHR) => options.priority = Priority::High,
            (CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_MED_KHR) => options.priority = Priority::Normal,
            (CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_LOW_KHR) => options.priority = Priority::Low,
            (CL_QUEUE_THROTTLE_KHR, CL_QUEUE_THROTTLE_HIGH_KHR) => options.throttle = Throttle::High,
            (CL_QUEUE_THROTTLE_KHR, CL_QUEUE_THROTTLE_MED_KHR) => options.throttle = Throttle::Normal,
            (CL_QUEUE_THROTTLE_KHR, CL_QUEUE_THROTTLE_LOW_KHR) => options.throttle = Throttle::Low,
            _ => return Err(error(CL_INVALID_VALUE, format!("{name:#x} = {value:#x} is not a property of queues"))),
        }
    }
    Ok(options)
}

fn create_with(
    context: Id<Context>,
    device: Id<Device>,
    options: ClResult<QueueOptions>,
    properties: &[cl_queue_properties],
) -> ClResult<cl_command_queue> {
    let context = context.get()?;
    let device = context.index_of(device)?;
    let core = runtime::Queue::new(context.cores[device], options?);
    Ok(Object::create(Queue { context: context.share(), device, core, properties: properties.to_vec() }))
}

pub fn create(
    context: Id<Context>,
    device: Id<Device>,
    flags: cl_command_queue_properties,
) -> ClResult<cl_command_queue> {
    let mut options = QueueOptions::default();
    create_with(context, device, set_flags(&mut options, flags).map(|()| options), &[])
}

pub fn create_with_properties(
    context: Id<Context>,
    device: Id<Device>,
    properties: In<cl_queue_properties>,
) -> ClResult<cl_command_queue> {
    let properties = properties.properties();
    create_with(context, device, parse_properties(properties), properties)
}

/// Commands start without it.
pub fn flush(queue: Id<Queue>) -> ClResult {
    queue.get().map(drop)
}

pub fn finish(queue: Id<Queue>) -> ClResult {
    Ok(queue.get()?.core.finish()?)
}

pub fn enqueue_plain_marker(queue: Id<Queue>, event: Out<cl_event>) -> ClResult {
    let order = Order::new(queue, 0, In::NULL, event)?;
    ensure(!event.is_null(), CL_INVALID_VALUE, "there is nowhere to put the event")?;
    order.mark()
}

pub fn enqueue_plain_barrier(queue: Id<Queue>) -> ClResult {
    Order::new(queue, 0, In::NULL, Out::NULL)?.bar()
}

pub fn enqueue_wait(queue: Id<Queue>, count: cl_uint, waits: In<Id<Event>>) -> ClResult {
    queue.get()?;
    ffi::required_list(waits, count)?.iter().try_for_each(|event| event.get().map(drop))?;
    Order::new(queue, count, waits, Out::NULL)?.bar()
}

pub fn info(queue: Id<Queue>, name: cl_command_queue_info) -> ClResult<Answer> {
    let queue = queue.get()?;
    let options = queue.core.options();
    Ok(match name {
        CL_QUEUE_CONTEXT => queue.context.handle().into(),
        CL_QUEUE_DEVICE => queue.context.devices[queue.device].handle().into(),
        CL_QUEUE_REFERENCE_COUNT => queue.reference_count().into(),
        CL_QUEUE_PROPERTIES => {
            let out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE * u64::from(options.out_of_order);
            (out_of_order | (CL_QUEUE_PROFILING_ENABLE * u64::from(options.profiling))).into()
        }
        CL_QUEUE_PROPERTIES_ARRAY => Answer::list(queue.properties.iter().copied()),
        CL_QUEUE_DEVICE_DEFAULT => Answer::NO_HANDLE.into(),
        CL_QUEUE_SIZE => return Err(error(CL_INVALID_COMMAND_QUEUE, "only a queue on a device has a size")),
        _ => return unknown_query(name),
    })
}
