//! The table through which loaders call the driver, and the three symbols by which they find it.

use std::ffi::{c_char, c_void};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::entry::{FromC, Refusal, as_c, creation, status};
use super::{Id, In, reply};
use crate::api::{buffer, context, device, event, kernel, launch, platform, program, queue, transfer};
use crate::objects::{Context, Event, Kernel, MemObject, Program, Queue};

/// Each line gives a call, its plain function and that function's arguments. Calls that create take one more argument,
/// for the status, and queries three more, for the answer.
macro_rules! dispatch_table {
    (
        status { $($call:ident => $function:path [$($argument:ident)*],)* }
        creates { $($create:ident => $creator:path [$($part:ident)*],)* }
        queries { $($query:ident => $answerer:path [$($subject:ident)*],)* }
        $(refuses($code:ident) { $($refused:ident)* })*
        otherwise { $($other:ident => $closure:expr,)* }
    ) => {
        // SAFETY: each closure hands its own C arguments, and nothing else, to `from_c`. The fields left zero are those
        // of Direct3D, which no loader for this system calls.
        unsafe {
            cl_icd_dispatch {
                $($call: as_c(|$($argument),*| status(stringify!($call), || $function($(FromC::from_c($argument)),*))),)*
                $($create: as_c(|$($part,)* code| {
                    creation(stringify!($create), FromC::from_c(code), || $creator($(FromC::from_c($part)),*))
                }),)*
                $($query: as_c(|$($subject,)* room, value, size| status(stringify!($query), || {
                    reply($answerer($(FromC::from_c($subject)),*)?, room, FromC::from_c(value), FromC::from_c(size))
                })),)*
                $($($refused: Some(<_ as Refusal<$code>>::FUNCTION),)*)*
                $($other: as_c($closure),)*
                ..std::mem::zeroed()
            }
        }
    };
}

pub static DISPATCH: cl_icd_dispatch = dispatch_table! {
    status {
        clGetPlatformIDs => platform::get_ids [room platforms count],
        clGetDeviceIDs => device::get_ids [platform kind room devices count],
        clRetainDevice => device::retain_or_release [device],
        clReleaseDevice => device::retain_or_release [device],
        clUnloadCompiler => platform::unload_compiler [],
        clUnloadPlatformCompiler => platform::unload_compiler_of [platform],
        clGetHostTimer => device::host_timer [device host],
        clGetDeviceAndHostTimer => device::device_and_host_timer [device on_device host],

        clRetainContext => Id::<Context>::retain [context],
        clReleaseContext => Id::<Context>::release [context],
        clSetContextDestructorCallback => context::set_destructor_callback [context callback data],

        clRetainCommandQueue => Id::<Queue>::retain [queue],
        clReleaseCommandQueue => Id::<Queue>::release [queue],
        clFlush => queue::flush [queue],
        clFinish => queue::finish [queue],
        clEnqueueMarker => queue::enqueue_plain_marker [queue event],
        clEnqueueBarrier => queue::enqueue_plain_barrier [queue],
        clEnqueueWaitForEvents => queue::enqueue_wait [queue count waits],
        clEnqueueMarkerWithWaitList => queue::enqueue_marker [queue count waits event],
        clEnqueueBarrierWithWaitList => queue::enqueue_barrier [queue count waits event],

        clRetainEvent => Id::<Event>::retain [event],
        clReleaseEvent => Id::<Event>::release [event],
        clWaitForEvents => event::wait [count events],
        clSetUserEventStatus => event::set_status [event code],
        clSetEventCallback => event::set_callback [event at callback data],

        clRetainMemObject => Id::<MemObject>::retain [memory],
        clReleaseMemObject => Id::<MemObject>::release [memory],
        clSetMemObjectDestructorCallback => buffer::set_destructor_callback [memory callback data],
        clEnqueueReadBuffer => transfer::read [queue buffer blocks offset bytes host count waits event],
        clEnqueueWriteBuffer => transfer::write [queue buffer blocks offset bytes host count waits event],
        clEnqueueCopyBuffer => transfer::copy [queue from to from_offset to_offset bytes count waits event],
        clEnqueueFillBuffer => transfer::fill [queue buffer pattern length offset bytes count waits event],
        clEnqueueReadBufferRect => transfer::read_rect
            [queue buffer blocks origin host_origin region row slice host_row host_slice host count waits event],
        clEnqueueWriteBufferRect => transfer::write_rect
            [queue buffer blocks origin host_origin region row slice host_row host_slice host count waits event],
        clEnqueueCopyBufferRect => transfer::copy_rect
            [queue from to from_origin to_origin region from_row from_slice to_row to_slice count waits event],
        clEnqueueUnmapMemObject => transfer::unmap [queue memory address count waits event],
        clEnqueueMigrateMemObjects => transfer::migrate [queue number objects flags count waits event],

        clRetainProgram => Id::<Program>::retain [program],
        clReleaseProgram => Id::<Program>::release [program],
        clBuildProgram => program::build [program count devices options callback data],
        clCompileProgram => program::compile [program count devices options number headers names callback data],
        clGetProgramInfo => program::get_info [program name room value size],

        clCreateKernelsInProgram => kernel::create_all [program room kernels count],
        clRetainKernel => Id::<Kernel>::retain [kernel],
        clReleaseKernel => Id::<Kernel>::release [kernel],
        clSetKernelArg => kernel::set_argument [kernel index bytes value],
        clGetKernelSubGroupInfo => kernel::get_sub_group_info [kernel device name bytes input room value size],
        clGetKernelSubGroupInfoKHR => kernel::get_sub_group_info [kernel device name bytes input room value size],
        clEnqueueNDRangeKernel => launch::range [queue kernel dimensions offset global local count waits event],
        clEnqueueTask => launch::task [queue kernel count waits event],
    }
    creates {
        clCreateContext => context::create [properties count devices callback data],
        clCreateContextFromType => context::create_from_type [properties kind callback data],
        clCreateCommandQueue => queue::create [context device flags],
        clCreateCommandQueueWithProperties => queue::create_with_properties [context device properties],
        clCreateUserEvent => event::create_user [context],
        clCreateBuffer => buffer::create [context flags bytes host],
        clCreateBufferWithProperties => buffer::create_with_properties [context properties flags bytes host],
        clCreateSubBuffer => buffer::create_sub_buffer [parent flags kind region],
        clEnqueueMapBuffer => transfer::map [queue buffer blocks flags offset bytes count waits event],
        clCreateProgramWithSource => program::create_with_source [context count strings lengths],
        clCreateProgramWithBinary => program::create_with_binary [context count devices lengths binaries statuses],
        clLinkProgram => program::link [context count devices options number inputs callback data],
        clCreateKernel => kernel::create [program name],
        clCloneKernel => kernel::clone [kernel],
    }
    queries {
        clGetPlatformInfo => platform::info [platform name],
        clGetDeviceInfo => device::info [device name],
        clGetContextInfo => context::info [context name],
        clGetCommandQueueInfo => queue::info [queue name],
        clGetEventInfo => event::info [event name],
        clGetEventProfilingInfo => event::profiling_info [event name],
        clGetMemObjectInfo => buffer::info [memory name],
        clGetProgramBuildInfo => program::build_info [program device name],
        clGetKernelInfo => kernel::info [kernel name],
        clGetKernelArgInfo => kernel::argument_info [kernel index name],
        clGetKernelWorkGroupInfo => kernel::work_group_info [kernel device name],
    }
    // The errors that the specification sets for a device without each optional feature.
    refuses(CL_INVALID_OPERATION) {
        clSetCommandQueueProperty clSetDefaultDeviceCommandQueue clEnqueueNativeKernel clCreatePipe clGetPipeInfo
        clCreateProgramWithIL clSetProgramSpecializationConstant clSetProgramReleaseCallback
        clCreateImage clCreateImageWithProperties clCreateImage2D clCreateImage3D clCreateSampler
        clCreateSamplerWithProperties clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueFillImage
        clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapImage
        clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clEnqueueSVMMigrateMem
        clSetKernelArgSVMPointer clSetKernelExecInfo
        clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT clGetGLContextInfoKHR
        clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR
    }
    refuses(CL_INVALID_VALUE) { clCreateSubDevices clCreateProgramWithBuiltInKernels }
    refuses(CL_INVALID_MEM_OBJECT) { clGetImageInfo }
    refuses(CL_INVALID_SAMPLER) { clRetainSampler clReleaseSampler clGetSamplerInfo }
    refuses(CL_INVALID_GL_OBJECT) { clGetGLObjectInfo clGetGLTextureInfo }
    refuses(CL_INVALID_CONTEXT) {
        clCreateFromGLBuffer clCreateFromGLTexture clCreateFromGLTexture2D clCreateFromGLTexture3D
        clCreateFromGLRenderbuffer clCreateEventFromGLsyncKHR clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects
    }
    otherwise {
        clGetExtensionFunctionAddress => |name| extension_function(FromC::from_c(name)),
        clGetExtensionFunctionAddressForPlatform => |_, name| extension_function(FromC::from_c(name)),
        clGetSupportedImageFormats => |context, _, _, _, _, count| {
            status("clGetSupportedImageFormats", || context::image_formats(FromC::from_c(context), FromC::from_c(count)))
        },
        clSVMAlloc => |_, _, _, _| std::ptr::null_mut(),
        clSVMFree => |_, _| (),
    }
};

fn extension_function(name: In<c_char>) -> *mut c_void {
    let address = match name.text().unwrap_or_default() {
        b"clIcdGetPlatformIDsKHR" => DISPATCH.clGetPlatformIDs.map(|function| function as usize),
        b"clGetPlatformInfo" => DISPATCH.clGetPlatformInfo.map(|function| function as usize),
        b"clCreateCommandQueueWithPropertiesKHR" => {
            DISPATCH.clCreateCommandQueueWithProperties.map(|function| function as usize)
        }
        _ => None,
    };
    address.unwrap_or(0) as *mut c_void
}

/// # Safety
/// As the OpenCL specification says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise.
    extension_function(unsafe { FromC::from_c(name) })
}

/// # Safety
/// As the OpenCL specification says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the caller's promise.
    status("clIcdGetPlatformIDsKHR", || unsafe {
        platform::get_ids(room, FromC::from_c(platforms), FromC::from_c(count))
    })
}

/// In a program linked to this library the symbol hides the loader's, so it serves other drivers' platforms too.
///
/// # Safety
/// As the OpenCL specification says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the caller's promise; every driver's platform starts with a table that has this call.
    unsafe {
        let table = platform.cast::<*const cl_icd_dispatch>().as_ref().map_or(&raw const DISPATCH, |&table| table);
        (*table).clGetPlatformInfo.map_or(CL_INVALID_PLATFORM, |call| call(platform, name, room, value, size))
    }
}
