//! Contexts.

use std::ffi::{c_char, c_void};

use opencl_sys::*;

use crate::error::{ClResult, ensure, error, unknown_query};
use crate::ffi::{self, Answer, Callback, Id, In, Object, Shared, UserData};
use crate::objects::{Context, Device, Platform};

/// Never called: every error is the result of some call or the status of some event.
type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

fn check_properties(properties: &[cl_context_properties]) -> ClResult {
    super::pairs(properties, CL_INVALID_PROPERTY)?.iter().try_for_each(|&[name, value]| match name {
        CL_CONTEXT_PLATFORM => {
            ensure(value == Platform::get().handle() as isize, CL_INVALID_PLATFORM, "the platform is another driver's")
        }
        CL_CONTEXT_INTEROP_USER_SYNC => ensure(matches!(value, 0 | 1), CL_INVALID_PROPERTY, "the value is no boolean"),
        _ => Err(error(CL_INVALID_PROPERTY, format!("{name:#x} is not a property of contexts"))),
    })
}

fn create_over(
    properties: In<cl_context_properties>,
    notify: Notify,
    data: UserData,
    devices: impl FnOnce() -> ClResult<Vec<Shared<Device>>>,
) -> ClResult<cl_context> {
    let properties = properties.properties().to_vec();
    check_properties(&properties)?;
    ensure(notify.is_some() || data.get().is_null(), CL_INVALID_VALUE, "there is user data but no callback")?;
    let devices = devices()?;
    let cores = devices.iter().map(|device| device.core).collect();
    let (shared_memory, destructors) = Default::default();
    Ok(Object::create(Context { devices, cores, properties, shared_memory, destructors }))
}

pub fn create(
    properties: In<cl_context_properties>,
    count: cl_uint,
    listed: In<Id<Device>>,
    notify: Notify,
    data: UserData,
) -> ClResult<cl_context> {
    create_over(properties, notify, data, || {
        let mut devices = Vec::<Shared<Device>>::new();
        for device in ffi::required_list(listed, count)? {
            let device = device.get()?;
            if !devices.iter().any(|earlier| earlier.handle() == device.handle()) {
                devices.push(device.share());
            }
        }
        Ok(devices)
    })
}

pub fn create_from_type(
    properties: In<cl_context_properties>,
    kinds: cl_device_type,
    notify: Notify,
    data: UserData,
) -> ClResult<cl_context> {
    create_over(properties, notify, data, || Device::of_type(kinds))
}

pub fn set_destructor_callback(context: Id<Context>, callback: Option<Callback>, data: UserData) -> ClResult {
    let context = context.get()?;
    let callback = callback.ok_or_else(|| error(CL_INVALID_VALUE, "the callback is null"))?;
    runtime::threads::lock(&context.destructors).push((callback, UserData::new(context.handle()), data));
    Ok(())
}

pub fn info(context: Id<Context>, name: cl_context_info) -> ClResult<Answer> {
    let context = context.get()?;
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => context.reference_count().into(),
        CL_CONTEXT_NUM_DEVICES => (context.devices.len() as cl_uint).into(),
        CL_CONTEXT_DEVICES => Answer::list(context.devices.iter().map(|device| device.handle())),
        CL_CONTEXT_PROPERTIES => Answer::list(context.properties.iter().copied()),
        _ => return unknown_query(name),
    })
}
