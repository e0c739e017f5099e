//! Events.

use std::ffi::c_void;

use opencl_sys::*;
use runtime::{Error, Status};

use crate::error::{ClResult, code_of, ensure, error, unknown_query};
use crate::ffi::{self, Answer, Id, In, Object, UserData};
use crate::objects::{Context, Event};

fn status_code(event: &runtime::Event, status: Status) -> cl_int {
    match (event.outcome(), status) {
        (Some(Err(cause)), _) => code_of(&cause),
        (_, Status::Queued) => CL_QUEUED,
        (_, Status::Submitted) => CL_SUBMITTED,
        (_, Status::Running) => CL_RUNNING,
        (_, Status::Finished) => CL_COMPLETE,
    }
}

pub fn create_user(context: Id<Context>) -> ClResult<cl_event> {
    Ok(Object::create(Event::user(context.get()?.share())))
}

pub fn set_status(event: Id<Event>, code: cl_int) -> ClResult {
    let event = event.get()?;
    ensure(event.queue().is_none(), CL_INVALID_EVENT, "the event is a command's")?;
    ensure(code <= CL_COMPLETE, CL_INVALID_VALUE, "the status must be complete or negative")?;
    runtime::threads::check_not_forked()?;
    // A callback may release the program's last reference before this call returns.
    let core = event.core.clone();
    let is_first = core.signal(if code == CL_COMPLETE { Ok(()) } else { Err(Error::Cancelled { code }) });
    ensure(is_first, CL_INVALID_OPERATION, "the status has been set before")
}

pub fn wait(count: cl_uint, events: In<Id<Event>>) -> ClResult {
    let events = ffi::required_list(events, count)?;
    let context = events[0].get()?.context();
    let mut cores = smallvec::SmallVec::<[_; 4]>::new();
    for event in events {
        let event = event.get()?;
        context.check_same(event.context())?;
        cores.push(event.core.clone());
    }
    // Every event is waited for, even after one has failed.
    match cores.iter().map(runtime::Event::wait).fold(Ok(()), Result::and) {
        Err(cause) if cause != Error::Forked => {
            Err(error(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, cause.to_string()))
        }
        result => Ok(result?),
    }
}

pub fn set_callback(
    event: Id<Event>,
    at: cl_int,
    callback: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    data: UserData,
) -> ClResult {
    let event = event.get()?;
    let callback = callback.ok_or_else(|| error(CL_INVALID_VALUE, "the callback is null"))?;
    let at = match at {
        CL_SUBMITTED => Status::Submitted,
        CL_RUNNING => Status::Running,
        CL_COMPLETE => Status::Finished,
        _ => return Err(error(CL_INVALID_VALUE, "a callback is for submitted, running or complete")),
    };
    runtime::threads::check_not_forked()?;
    let kept = event.share();
    // SAFETY: the program gave the function for this purpose, and `kept` keeps the handle valid.
    event.core.on(at, move |core| unsafe { callback(kept.handle(), status_code(core, at), data.get()) });
    Ok(())
}

pub fn info(event: Id<Event>, name: cl_event_info) -> ClResult<Answer> {
    let event = event.get()?;
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => event.queue().map_or(std::ptr::null_mut(), |queue| queue.handle()).into(),
        CL_EVENT_CONTEXT => event.context().handle().into(),
        CL_EVENT_COMMAND_TYPE => event.command.into(),
        CL_EVENT_COMMAND_EXECUTION_STATUS => status_code(&event.core, event.core.status()).into(),
        CL_EVENT_REFERENCE_COUNT => event.reference_count().into(),
        _ => return unknown_query(name),
    })
}

pub fn profiling_info(event: Id<Event>, name: cl_profiling_info) -> ClResult<Answer> {
    let event = event.get()?;
    let is_profiled = event.queue().is_some_and(|queue| queue.core.options().profiling);
    ensure(is_profiled, CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not from a queue with profiling")?;
    let times = event.core.times().filter(|_| event.core.outcome() == Some(Ok(())));
    let times = times.ok_or_else(|| error(CL_PROFILING_INFO_NOT_AVAILABLE, "the command has not completed"))?;
    Ok(match name {
        CL_PROFILING_COMMAND_QUEUED => times.queued.into(),
        CL_PROFILING_COMMAND_SUBMIT => times.submitted.into(),
        CL_PROFILING_COMMAND_START => times.started.into(),
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => times.finished.into(),
        _ => return unknown_query(name),
    })
}
