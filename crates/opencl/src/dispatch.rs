//! The table through which loaders call the driver, and the three symbols by which they find it.

use std::ffi::{c_char, c_void};

use opencl_sys::cl_function_types::*;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::api::{
    buffer, command_buffer, context, device, event, image, image_transfer, kernel, launch, partition, platform,
    program, queue, sampler, svm, transfer,
};
use crate::ffi::entry::{Refusal, argument, as_c, creation, status};
use crate::ffi::{Id, In, Out, TABLE, reply};
use crate::objects::{CommandBuffer, Context, Event, Kernel, MemObject, Order, Program, Queue, Sampler};

/// A C function that calls a plain one with the listed arguments. The kind of call says what other arguments it has.
macro_rules! entry {
    (status $name:ident $function:path [$($argument:ident)*]) => {
        as_c(|$($argument),*| status(stringify!($name), || $function($(argument($argument)),*)))
    };
    (creates $name:ident $function:path [$($argument:ident)*]) => {
        as_c(|$($argument,)* code| {
            creation(stringify!($name), argument(code), || $function($(argument($argument)),*))
        })
    };
    (queries $name:ident $function:path [$($argument:ident)*]) => {
        as_c(|$($argument,)* room, value, size| status(stringify!($name), || {
            reply($function($(argument($argument)),*)?, room, argument(value), argument(size))
        }))
    };
    (enqueues $name:ident $function:path [$($argument:ident)*]) => {
        as_c(|queue, $($argument,)* count, waits, event| status(stringify!($name), || {
            let order = Order::new(argument(queue), count, argument(waits), argument(event))?;
            $function(order, $(argument($argument)),*)
        }))
    };
    (maps $name:ident $function:path [$($argument:ident)*]) => {
        as_c(|queue, $($argument,)* count, waits, event, code| creation(stringify!($name), argument(code), || {
            let order = Order::new(argument(queue), count, argument(waits), argument(event))?;
            $function(order, $(argument($argument)),*)
        }))
    };
    (records $name:ident $function:path [$($argument:ident)*]) => {
        as_c(|buffer, queue, properties, $($argument,)* count, after, point, mutable| status(stringify!($name), || {
            let (buffer, queue, properties) = (argument(buffer), argument(queue), argument(properties));
            let (after, point, mutable) = (argument(after), argument(point), argument(mutable));
            let order = Order::recording(buffer, queue, properties, count, after, point, mutable)?;
            $function(order, $(argument($argument)),*)
        }))
    };
}

/// Each line gives a call, its plain function and that function's arguments.
macro_rules! dispatch_table {
    (
        $($kind:ident { $($call:ident => $function:path [$($argument:ident)*],)* })*
        $([$code:ident] { $($refused:ident)* })*
        (otherwise) { $($other:ident => $closure:expr,)* }
    ) => {
        // SAFETY: each closure hands its own C arguments, and nothing else, to `argument`. The fields left zero are those
        // of Direct3D, which no loader for this system calls.
        unsafe {
            cl_icd_dispatch {
                $($($call: entry!($kind $call $function [$($argument)*]),)*)*
                $($($refused: Some(<_ as Refusal<$code>>::FUNCTION),)*)*
                $($other: as_c($closure),)*
                ..std::mem::zeroed()
            }
        }
    };
}

/// The calls that programs look up by name. Each line also gives the call's C type.
macro_rules! extension_table {
    ($name:expr, $($kind:ident { $($call:ident: $type:ty => $function:path [$($argument:ident)*],)* })*) => {
        match std::str::from_utf8($name).unwrap_or_default() {
            $($(stringify!($call) => {
                // SAFETY: each closure hands its own C arguments, and nothing else, to `argument`.
                let function: $type = unsafe { entry!($kind $call $function [$($argument)*]) };
                function.map(|function| function as usize)
            })*)*
            _ => None,
        }
    };
}

static DISPATCH: cl_icd_dispatch = dispatch_table! {
    status {
        clGetPlatformIDs => platform::get_ids [room platforms count],
        clGetDeviceIDs => device::get_ids [platform kind room devices count],
        clCreateSubDevices => partition::create [device properties room devices count],
        clRetainDevice => partition::retain [device],
        clReleaseDevice => partition::release [device],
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

        clRetainEvent => Id::<Event>::retain [event],
        clReleaseEvent => Id::<Event>::release [event],
        clWaitForEvents => event::wait [count events],
        clSetUserEventStatus => event::set_status [event code],
        clSetEventCallback => event::set_callback [event at callback data],

        clRetainMemObject => Id::<MemObject>::retain [memory],
        clReleaseMemObject => Id::<MemObject>::release [memory],
        clSetMemObjectDestructorCallback => buffer::set_destructor_callback [memory callback data],
        clGetSupportedImageFormats => image::get_formats [context flags kind room formats count],
        clRetainSampler => Id::<Sampler>::retain [sampler],
        clReleaseSampler => Id::<Sampler>::release [sampler],

        clRetainProgram => Id::<Program>::retain [program],
        clReleaseProgram => Id::<Program>::release [program],
        clBuildProgram => program::build [program count devices options callback data],
        clCompileProgram => program::compile [program count devices options number headers names callback data],
        clSetProgramSpecializationConstant => program::set_specialisation_constant [program id bytes value],
        clGetProgramInfo => program::get_info [program name room value size],

        clCreateKernelsInProgram => kernel::create_all [program room kernels count],
        clRetainKernel => Id::<Kernel>::retain [kernel],
        clReleaseKernel => Id::<Kernel>::release [kernel],
        clSetKernelArg => kernel::set_argument [kernel index bytes value],
        clGetKernelSubGroupInfo => kernel::get_sub_group_info [kernel device name bytes input room value size],
        clGetKernelSubGroupInfoKHR => kernel::get_sub_group_info [kernel device name bytes input room value size],
        clSetKernelArgSVMPointer => svm::set_argument [kernel index pointer],
        clSetKernelExecInfo => svm::set_execution_info [kernel name bytes value],
        clGetKernelSuggestedLocalWorkSize => launch::suggest_group_size [queue kernel dimensions offset global local],
    }
    enqueues {
        clEnqueueNDRangeKernel => launch::range [kernel dimensions offset global local],
        clEnqueueTask => launch::task [kernel],
        clEnqueueMarkerWithWaitList => Order::mark [],
        clEnqueueBarrierWithWaitList => Order::bar [],

        clEnqueueReadBuffer => transfer::read [buffer blocks offset bytes host],
        clEnqueueWriteBuffer => transfer::write [buffer blocks offset bytes host],
        clEnqueueCopyBuffer => transfer::copy [from to from_offset to_offset bytes],
        clEnqueueFillBuffer => transfer::fill [buffer pattern length offset bytes],
        clEnqueueReadBufferRect => transfer::read_rect
            [buffer blocks origin host_origin region row slice host_row host_slice host],
        clEnqueueWriteBufferRect => transfer::write_rect
            [buffer blocks origin host_origin region row slice host_row host_slice host],
        clEnqueueCopyBufferRect => transfer::copy_rect
            [from to from_origin to_origin region from_row from_slice to_row to_slice],
        clEnqueueUnmapMemObject => transfer::unmap [memory address],
        clEnqueueMigrateMemObjects => transfer::migrate [number objects flags],

        clEnqueueReadImage => image_transfer::read [image blocks origin region row slice host],
        clEnqueueWriteImage => image_transfer::write [image blocks origin region row slice host],
        clEnqueueCopyImage => image_transfer::copy [from to from_origin to_origin region],
        clEnqueueCopyImageToBuffer => image_transfer::copy_to_buffer [image buffer origin region offset],
        clEnqueueCopyBufferToImage => image_transfer::copy_from_buffer [buffer image offset origin region],
        clEnqueueFillImage => image_transfer::fill [image colour origin region],

        clEnqueueSVMFree => svm::enqueue_free [number pointers function data],
        clEnqueueSVMMemcpy => svm::copy [blocks to from bytes],
        clEnqueueSVMMemFill => svm::fill [to pattern length bytes],
        clEnqueueSVMMap => svm::map [blocks flags pointer bytes],
        clEnqueueSVMUnmap => svm::unmap [pointer],
        clEnqueueSVMMigrateMem => svm::migrate [number pointers sizes flags],
    }
    maps {
        clEnqueueMapBuffer => transfer::map [buffer blocks flags offset bytes],
        clEnqueueMapImage => image_transfer::map [image blocks flags origin region row slice],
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
        clCreateImage => image::create [context flags format description host],
        clCreateImageWithProperties => image::create_with_properties [context properties flags format description host],
        clCreateImage2D => image::create_2d [context flags format width height row host],
        clCreateImage3D => image::create_3d [context flags format width height depth row slice host],
        clCreateSampler => sampler::create [context normalised addressing filter],
        clCreateSamplerWithProperties => sampler::create_with_properties [context properties],
        clCreateProgramWithIL => program::create_with_il [context module length],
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
        clGetImageInfo => image::info [memory name],
        clGetSamplerInfo => sampler::info [sampler name],
        clGetProgramBuildInfo => program::build_info [program device name],
        clGetKernelInfo => kernel::info [kernel name],
        clGetKernelArgInfo => kernel::argument_info [kernel index name],
        clGetKernelWorkGroupInfo => kernel::work_group_info [kernel device name],
    }
    // The errors that the specification sets for a device without each optional feature.
    [CL_INVALID_OPERATION] {
        clSetCommandQueueProperty clSetDefaultDeviceCommandQueue clEnqueueNativeKernel clCreatePipe
        clSetProgramReleaseCallback clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT clGetGLContextInfoKHR
        clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR
    }
    [CL_INVALID_VALUE] { clCreateProgramWithBuiltInKernels }
    [CL_INVALID_MEM_OBJECT] { clGetPipeInfo }
    [CL_INVALID_GL_OBJECT] { clGetGLObjectInfo clGetGLTextureInfo }
    [CL_INVALID_CONTEXT] {
        clCreateFromGLBuffer clCreateFromGLTexture clCreateFromGLTexture2D clCreateFromGLTexture3D
        clCreateFromGLRenderbuffer clCreateEventFromGLsyncKHR clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects
    }
    (otherwise) {
        clGetExtensionFunctionAddress => |name| extension_function(argument(name)),
        clGetExtensionFunctionAddressForPlatform => |_, name| extension_function(argument(name)),
        clSVMAlloc => |context, flags, bytes, alignment| {
            creation("clSVMAlloc", Out::NULL, || svm::allocate(argument(context), flags, bytes, alignment))
        },
        clSVMFree => |context, pointer| {
            status("clSVMFree", || svm::free(argument(context), argument(pointer)));
        },
    }
};

fn table() -> &'static cl_icd_dispatch {
    TABLE.get_or_init(|| &DISPATCH)
}

fn extension_function(name: In<c_char>) -> *mut c_void {
    table();
    let address = extension_table! {
        name.text().unwrap_or_default(),
        status {
            clIcdGetPlatformIDsKHR: clGetPlatformIDs_t => platform::get_ids [room platforms count],
            clGetKernelSuggestedLocalWorkSizeKHR: clGetKernelSuggestedLocalWorkSize_t => launch::suggest_group_size
                [queue kernel dimensions offset global local],
            clRetainCommandBufferKHR: clRetainCommandBufferKHR_t => Id::<CommandBuffer>::retain [buffer],
            clReleaseCommandBufferKHR: clReleaseCommandBufferKHR_t => Id::<CommandBuffer>::release [buffer],
            clFinalizeCommandBufferKHR: clFinalizeCommandBufferKHR_t => command_buffer::finalise [buffer],
            clEnqueueCommandBufferKHR: clEnqueueCommandBufferKHR_t => command_buffer::enqueue
                [number queues buffer count waits event],
        }
        creates {
            clCreateCommandQueueWithPropertiesKHR: clCreateCommandQueueWithProperties_t => queue::create_with_properties
                [context device properties],
            clCreateProgramWithILKHR: clCreateProgramWithIL_t => program::create_with_il [context module length],
            clCreateCommandBufferKHR: clCreateCommandBufferKHR_t => command_buffer::create [count queues properties],
        }
        queries {
            clGetPlatformInfo: clGetPlatformInfo_t => platform::info [platform name],
            clGetCommandBufferInfoKHR: clGetCommandBufferInfoKHR_t => command_buffer::info [buffer name],
        }
        records {
            clCommandBarrierWithWaitListKHR: clCommandBarrierWithWaitListKHR_t => Order::bar [],
            clCommandNDRangeKernelKHR: clCommandNDRangeKernelKHR_t => launch::range
                [kernel dimensions offset global local],
            clCommandCopyBufferKHR: clCommandCopyBufferKHR_t => transfer::copy [from to from_offset to_offset bytes],
            clCommandCopyBufferRectKHR: clCommandCopyBufferRectKHR_t => transfer::copy_rect
                [from to from_origin to_origin region from_row from_slice to_row to_slice],
            clCommandFillBufferKHR: clCommandFillBufferKHR_t => transfer::fill [to pattern length offset bytes],
            clCommandCopyImageKHR: clCommandCopyImageKHR_t => image_transfer::copy
                [from to from_origin to_origin region],
            clCommandCopyImageToBufferKHR: clCommandCopyImageToBufferKHR_t => image_transfer::copy_to_buffer
                [from to origin region offset],
            clCommandCopyBufferToImageKHR: clCommandCopyBufferToImageKHR_t => image_transfer::copy_from_buffer
                [from to offset origin region],
            clCommandFillImageKHR: clCommandFillImageKHR_t => image_transfer::fill [image colour origin region],
            clCommandSVMMemcpyKHR: clCommandSVMMemcpyKHR_t => svm::record_copy [to from bytes],
            clCommandSVMMemFillKHR: clCommandSVMMemFillKHR_t => svm::fill [to pattern length bytes],
        }
    };
    address.unwrap_or(0) as *mut c_void
}

/// # Safety
/// As the OpenCL specification says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise.
    extension_function(unsafe { argument(name) })
}

/// # Safety
/// As the OpenCL specification says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    table();
    // SAFETY: the caller's promise.
    status("clIcdGetPlatformIDsKHR", || unsafe { platform::get_ids(room, argument(platforms), argument(count)) })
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
        let table = platform.cast::<*const cl_icd_dispatch>().as_ref().map_or(&raw const *table(), |&table| table);
        (*table).clGetPlatformInfo.map_or(CL_INVALID_PLATFORM, |call| call(platform, name, room, value, size))
    }
}
