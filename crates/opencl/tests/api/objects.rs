//! Handles, queries, queues and events.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::mpsc;

use opencl_sys::*;

use crate::rig::{Rig, table, text};

#[test]
fn wrong_handles_are_errors() {
    let rig = Rig::new();
    for handle in [null_mut(), 8 as *mut c_void, rig.context, rig.device] {
        assert_eq!(cl!(clFinish(handle)), CL_INVALID_COMMAND_QUEUE);
    }
    // The queue still holds the context.
    assert_eq!([(); 2].map(|()| cl!(clReleaseContext(rig.context))), [CL_SUCCESS, CL_INVALID_CONTEXT]);
    assert_eq!(query!(clGetCommandQueueInfo(rig.queue, CL_QUEUE_CONTEXT) as usize), Ok(vec![rig.context as usize]));
}

#[test]
fn absent_features_refuse_their_calls() {
    let rig = Rig::new();
    assert_eq!(create!(clCreatePipe(rig.context, 0, 4, 4, null())), Err(CL_INVALID_OPERATION));
    assert_eq!(query!(clGetPipeInfo(null_mut(), CL_PIPE_PACKET_SIZE) as u8), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(cl!(clSetDefaultDeviceCommandQueue(rig.context, rig.device, rig.queue)), CL_INVALID_OPERATION);
    // Only the sixteen calls of Direct3D are absent from a table of OpenCL 3.1.
    // SAFETY: the table is an array of addresses.
    let slots = unsafe { std::slice::from_raw_parts(std::ptr::from_ref(table()).cast::<usize>(), 150) };
    assert_eq!(slots.iter().filter(|&&address| address == 0).count(), 16);
}

#[test]
fn queries_check_their_room_and_agree_with_each_other() {
    let (rig, mut byte) = (Rig::new(), 0u8);
    let cramped = cl!(clGetDeviceInfo(rig.device, CL_DEVICE_NAME, 1, (&raw mut byte).cast(), null_mut()));
    assert_eq!((cramped, query!(clGetDeviceInfo(rig.device, 0) as u8)), (CL_INVALID_VALUE, Err(CL_INVALID_VALUE)));
    let versions = query!(clGetDeviceInfo(rig.device, CL_DEVICE_EXTENSIONS_WITH_VERSION) as u8).unwrap();
    let names = versions.chunks(size_of::<cl_name_version>()).map(|entry| str::from_utf8(&entry[4..]).unwrap());
    let listed = text(query!(clGetDeviceInfo(rig.device, CL_DEVICE_EXTENSIONS) as u8));
    assert!(names.map(|name| name.trim_end_matches('\0')).eq(listed.split(' ')));
}

#[test]
fn queue_properties_are_checked_and_remembered() {
    let rig = Rig::new();
    let queue =
        |properties: &[u64]| create!(clCreateCommandQueueWithProperties(rig.context, rig.device, properties.as_ptr()));
    let hints = [CL_QUEUE_PRIORITY_KHR, 1, CL_QUEUE_THROTTLE_KHR, 4, 0];
    assert_eq!(query!(clGetCommandQueueInfo(queue(&hints).unwrap(), CL_QUEUE_PROPERTIES_ARRAY) as u64).unwrap(), hints);
    assert_eq!(queue(&[CL_QUEUE_PRIORITY_KHR, 3, 0]), Err(CL_INVALID_VALUE));
    assert_eq!(queue(&[CL_QUEUE_PRIORITY_KHR, 1, CL_QUEUE_PRIORITY_KHR, 1, 0]), Err(CL_INVALID_VALUE));
    assert_eq!(queue(&[CL_QUEUE_PROPERTIES.into(), CL_QUEUE_ON_DEVICE | 1, 0]), Err(CL_INVALID_QUEUE_PROPERTIES));
}

#[test]
fn a_failed_user_event_reaches_waits_and_callbacks() {
    unsafe extern "C" fn report(_: cl_event, status: cl_int, sender: *mut c_void) {
        // SAFETY: the test boxed a sender for this one call.
        unsafe { Box::from_raw(sender.cast::<mpsc::Sender<cl_int>>()) }.send(status).unwrap();
    }
    let (rig, mut marker, (sender, statuses)) = (Rig::new(), null_mut(), mpsc::channel::<cl_int>());
    let gate = create!(clCreateUserEvent(rig.context)).unwrap();
    assert_eq!(cl!(clEnqueueMarkerWithWaitList(Rig::new().queue, 1, &gate, null_mut())), CL_INVALID_CONTEXT);
    assert_eq!(cl!(clEnqueueMarkerWithWaitList(rig.queue, 0, &gate, null_mut())), CL_INVALID_EVENT_WAIT_LIST);
    assert_eq!(cl!(clEnqueueMarkerWithWaitList(rig.queue, 1, &gate, &mut marker)), CL_SUCCESS);
    assert_eq!(query!(clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS) as i32), Ok(vec![CL_QUEUED]));
    assert_eq!(cl!(clSetEventCallback(gate, CL_COMPLETE, Some(report), Box::into_raw(Box::new(sender)).cast())), 0);
    assert_eq!([-77, 0].map(|status| cl!(clSetUserEventStatus(gate, status))), [CL_SUCCESS, CL_INVALID_OPERATION]);
    assert_eq!(cl!(clWaitForEvents(1, &marker)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_eq!(statuses.recv(), Ok(-77));
}

#[test]
fn destructor_callbacks_run_last_first() {
    static CALLS: std::sync::Mutex<Vec<usize>> = std::sync::Mutex::new(Vec::new());
    unsafe extern "C" fn note(_: *mut c_void, name: *mut c_void) {
        CALLS.lock().unwrap().push(name as usize);
    }
    let rig = Rig::new();
    let buffer = rig.buffer(0, &[0]);
    assert_eq!(cl!(clSetContextDestructorCallback(rig.context, Some(note), 30 as _)), 0);
    assert_eq!([20, 10].map(|name| cl!(clSetMemObjectDestructorCallback(buffer, Some(note), name as _))), [0, 0]);
    assert_eq!(cl!(clReleaseContext(rig.context)) | cl!(clReleaseCommandQueue(rig.queue)), 0);
    assert_eq!(cl!(clReleaseMemObject(buffer)), 0);
    assert_eq!(*CALLS.lock().unwrap(), [10, 20, 30]);
}
