//! OpenCL's error codes, each with its reason in words.

use std::borrow::Cow;

use artifact::request::FailureKind;
use opencl_sys::*;
use runtime::Error;

#[derive(Debug)]
pub struct ClError {
    pub code: cl_int,
    pub reason: Cow<'static, str>,
}

pub type ClResult<T = ()> = Result<T, ClError>;

#[cold]
pub fn error(code: cl_int, reason: impl Into<Cow<'static, str>>) -> ClError {
    ClError { code, reason: reason.into() }
}

/// Fails with `code` unless `holds`. `reason` says what is wrong when it does not.
pub fn ensure(holds: bool, code: cl_int, reason: &'static str) -> ClResult {
    if holds { Ok(()) } else { Err(error(code, reason)) }
}

pub fn unknown_query<T>(name: cl_uint) -> ClResult<T> {
    Err(error(CL_INVALID_VALUE, format!("{name:#x} is not a query for this kind of object")))
}

pub fn code_of(error: &Error) -> cl_int {
    match error {
        Error::OutOfMemory { .. } => CL_MEM_OBJECT_ALLOCATION_FAILURE,
        Error::OutOfRange { .. }
        | Error::AlreadyKnown { .. }
        | Error::UnevenFill { .. }
        | Error::NoSuchStep { .. }
        | Error::Cycle => CL_INVALID_VALUE,
        Error::WrongDevice { .. } => CL_INVALID_CONTEXT,
        Error::GroupTooLarge { .. } | Error::GroupNotAsRequired { .. } | Error::UnevenGroups { .. } => {
            CL_INVALID_WORK_GROUP_SIZE
        }
        Error::GridTooLarge { .. } | Error::TooManyResidentGroups { .. } => CL_INVALID_GLOBAL_WORK_SIZE,
        Error::WrongArguments { .. } => CL_INVALID_KERNEL_ARGS,
        Error::Build(failure) if failure.kind == FailureKind::Program => CL_INVALID_PROGRAM_EXECUTABLE,
        Error::Cancelled { code } => *code,
        Error::DependencyFailed => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        Error::Forked => CL_INVALID_OPERATION,
        _ => CL_OUT_OF_RESOURCES,
    }
}

impl From<Error> for ClError {
    #[cold]
    fn from(cause: Error) -> Self {
        error(code_of(&cause), cause.to_string())
    }
}
