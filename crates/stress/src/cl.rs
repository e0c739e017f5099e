//! As much of OpenCL as the scenarios need, through the system's loader, which is opened only when they run.

use std::ffi::{CStr, c_void};
use std::ptr::{from_ref, null, null_mut};
use std::sync::OnceLock;

use bytemuck::Pod;
use libloading::Library;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::{Fault, Result, watch};

fn open_loader() -> std::result::Result<cl_icd_dispatch, libloading::Error> {
    macro_rules! table {
        ($loader:ident: $($call:ident)*) => {
            cl_icd_dispatch { $($call: *$loader.get(stringify!($call).as_bytes())?,)* ..std::mem::zeroed() }
        };
    }
    // SAFETY: the loader is never closed, its functions have the table's types, and a zero entry is `None`.
    unsafe {
        let loader = Box::leak(Box::new(Library::new("libOpenCL.so.1")?));
        Ok(table! { loader:
            clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext clReleaseContext
            clCreateCommandQueue clCreateCommandQueueWithProperties clReleaseCommandQueue clFlush clFinish
            clCreateProgramWithSource clBuildProgram clReleaseProgram clCreateKernel clSetKernelArg clReleaseKernel
            clGetKernelWorkGroupInfo clCreateBuffer clCreateImage clReleaseMemObject clGetEventInfo clReleaseEvent
            clEnqueueNDRangeKernel clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueFillBuffer
        })
    }
}

fn table() -> Result<&'static cl_icd_dispatch> {
    static TABLE: OnceLock<std::result::Result<cl_icd_dispatch, libloading::Error>> = OnceLock::new();
    let advice = |error| format!("install an OpenCL loader, such as the package ocl-icd-libopencl1 ({error})");
    TABLE.get_or_init(open_loader).as_ref().map_err(|error| Fault::Unavailable(advice(error)))
}

fn check(call: &'static str, code: cl_int) -> Result {
    if code == CL_SUCCESS { Ok(()) } else { Err(Fault::Call { call, code }) }
}

/// Makes a watched call, and gives what it returns.
macro_rules! raw {
    ($call:ident($($argument:expr),*)) => {{
        let function = table()?.$call.expect("every call that is made is in the table");
        // SAFETY: each caller passes live handles, and pointers to as many bytes as it says.
        watch::during(stringify!($call), || unsafe { function($($argument),*) })
    }};
}

/// Makes a call that returns a status.
macro_rules! call {
    ($call:ident($($argument:expr),*)) => { check(stringify!($call), raw!($call($($argument),*))) };
}

/// Makes a call that returns an object, with a status as its last argument.
macro_rules! create {
    ($call:ident($($argument:expr),*)) => {{
        let mut code = CL_SUCCESS;
        let handle = raw!($call($($argument,)* &mut code));
        check(stringify!($call), code).map(|()| Handle(handle))
    }};
}

/// Makes an info query, and gives the answer's bytes.
macro_rules! query {
    ($call:ident($($argument:expr),*)) => {{
        let mut size = 0;
        call!($call($($argument,)* 0, null_mut(), &mut size))?;
        let mut answer = vec![0_u8; size];
        call!($call($($argument,)* size, answer.as_mut_ptr().cast(), null_mut()))?;
        answer
    }};
}

fn text(answer: &[u8]) -> String {
    String::from_utf8_lossy(answer).trim_end_matches('\0').into()
}

/// An unsigned answer of up to eight bytes.
fn number(answer: &[u8]) -> usize {
    answer.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Handle(*mut c_void);

// SAFETY: OpenCL's calls may be made from any thread, but for setting a kernel's arguments, which takes `&mut` here.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

macro_rules! objects {
    ($($object:ident $release:ident)*) => {$(
        pub struct $object(Handle);

        impl Drop for $object {
            fn drop(&mut self) {
                let release = || call!($release(self.0.0));
                _ = release();
            }
        }
    )*};
}
objects! {
    Context clReleaseContext Queue clReleaseCommandQueue Program clReleaseProgram Kernel clReleaseKernel
    Memory clReleaseMemObject Event clReleaseEvent
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Platform(Handle);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Device(Handle);

impl Platform {
    pub fn all() -> Result<Vec<Self>> {
        let mut count = 0;
        // Loaders differ in the error that they give for no platforms.
        if call!(clGetPlatformIDs(0, null_mut(), &mut count)).is_err() || count == 0 {
            return Ok(Vec::new());
        }
        let mut platforms = vec![Self(Handle(null_mut())); count as usize];
        call!(clGetPlatformIDs(count, platforms.as_mut_ptr().cast(), null_mut())).map(|()| platforms)
    }

    pub fn name(self) -> Result<String> {
        Ok(text(&query!(clGetPlatformInfo(self.0.0, CL_PLATFORM_NAME))))
    }

    pub fn devices(self) -> Result<Vec<Device>> {
        let mut count = 0;
        match call!(clGetDeviceIDs(self.0.0, CL_DEVICE_TYPE_ALL, 0, null_mut(), &mut count)) {
            Err(Fault::Call { code: CL_DEVICE_NOT_FOUND, .. }) => return Ok(Vec::new()),
            counted => counted?,
        }
        let mut devices = vec![Device(Handle(null_mut())); count as usize];
        call!(clGetDeviceIDs(self.0.0, CL_DEVICE_TYPE_ALL, count, devices.as_mut_ptr().cast(), null_mut()))?;
        Ok(devices)
    }
}

impl Device {
    pub fn text(self, name: cl_device_info) -> Result<String> {
        Ok(text(&query!(clGetDeviceInfo(self.0.0, name))))
    }

    pub fn number(self, name: cl_device_info) -> Result<usize> {
        Ok(number(&query!(clGetDeviceInfo(self.0.0, name))))
    }
}

impl Context {
    pub fn new(devices: &[Device]) -> Result<Self> {
        create!(clCreateContext(null(), devices.len() as u32, devices.as_ptr().cast(), None, null_mut())).map(Self)
    }

    pub fn queue(&self, device: Device) -> Result<Queue> {
        create!(clCreateCommandQueue(self.0.0, device.0.0, 0)).map(Queue)
    }

    pub fn queue_with(
        &self,
        device: Device,
        property: cl_queue_properties,
        value: cl_queue_properties,
    ) -> Result<Queue> {
        let properties = [property, value, 0];
        create!(clCreateCommandQueueWithProperties(self.0.0, device.0.0, properties.as_ptr())).map(Queue)
    }

    pub fn build(&self, source: &str) -> Result<Program> {
        let (mut start, length) = (source.as_ptr().cast(), source.len());
        let program = Program(create!(clCreateProgramWithSource(self.0.0, 1, &raw mut start, &length))?);
        call!(clBuildProgram(program.0.0, 0, null(), c"".as_ptr(), None, null_mut())).map(|()| program)
    }

    pub fn buffer(&self, bytes: usize) -> Result<Memory> {
        create!(clCreateBuffer(self.0.0, CL_MEM_READ_WRITE, bytes, null_mut())).map(Memory)
    }

    pub fn buffer_of<T: Pod>(&self, contents: &[T]) -> Result<Memory> {
        let start = contents.as_ptr().cast_mut().cast();
        create!(clCreateBuffer(self.0.0, CL_MEM_COPY_HOST_PTR, size_of_val(contents), start)).map(Memory)
    }

    /// A picture whose rows have `width` pixels.
    pub fn image_of(&self, pixels: &[[f32; 4]], width: usize) -> Result<Memory> {
        let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
        // SAFETY: the description is plain data, in which zero means absent.
        let absent: cl_image_desc = unsafe { std::mem::zeroed() };
        let (image_width, image_height) = (width, pixels.len() / width);
        let shape = cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE2D, image_width, image_height, ..absent };
        let (flags, start) = (CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, pixels.as_ptr().cast_mut().cast());
        create!(clCreateImage(self.0.0, flags, &format, &shape, start)).map(Memory)
    }
}

impl Program {
    pub fn kernel(&self, name: &CStr) -> Result<Kernel> {
        create!(clCreateKernel(self.0.0, name.as_ptr())).map(Kernel)
    }
}

impl Kernel {
    pub fn max_group_size(&self, device: Device) -> Result<usize> {
        Ok(number(&query!(clGetKernelWorkGroupInfo(self.0.0, device.0.0, CL_KERNEL_WORK_GROUP_SIZE))))
    }

    /// Every kernel here takes memory first, and then numbers.
    pub fn set(&mut self, memory: &[&Memory], numbers: &[u32]) -> Result {
        let memory = memory.iter().map(|object| (size_of::<Handle>(), from_ref(&object.0).cast()));
        let numbers = numbers.iter().map(|number| (size_of::<u32>(), from_ref(number).cast()));
        let mut arguments = (0..).zip(memory.chain(numbers));
        arguments.try_for_each(|(index, (size, value))| call!(clSetKernelArg(self.0.0, index, size, value)))
    }
}

impl Event {
    pub fn is_complete(&self) -> Result<bool> {
        Ok(number(&query!(clGetEventInfo(self.0.0, CL_EVENT_COMMAND_EXECUTION_STATUS))) == CL_COMPLETE as usize)
    }
}

fn wait_list(after: Option<&Event>) -> (cl_uint, *const cl_event) {
    after.map_or((0, null()), |event| (1, &event.0.0))
}

impl Queue {
    /// The driver chooses the group size if `group` is `None`.
    pub fn launch(&self, kernel: &Kernel, items: usize, group: Option<usize>, after: Option<&Event>) -> Result<Event> {
        let ((count, waits), mut event) = (wait_list(after), null_mut());
        let group = group.as_ref().map_or(null(), from_ref);
        call!(clEnqueueNDRangeKernel(self.0.0, kernel.0.0, 1, null(), &items, group, count, waits, &mut event))?;
        Ok(Event(Handle(event)))
    }

    /// Does not wait.
    pub fn write<T: Pod>(&self, buffer: &Memory, contents: &'static [T]) -> Result {
        let (bytes, start) = (size_of_val(contents), contents.as_ptr().cast());
        call!(clEnqueueWriteBuffer(self.0.0, buffer.0.0, CL_FALSE, 0, bytes, start, 0, null(), null_mut()))
    }

    pub fn fill(&self, buffer: &Memory, pattern: &[u8], offset: usize, bytes: usize) -> Result {
        let (start, size) = (pattern.as_ptr().cast(), pattern.len());
        call!(clEnqueueFillBuffer(self.0.0, buffer.0.0, start, size, offset, bytes, 0, null(), null_mut()))
    }

    /// Waits for the first `len` elements.
    pub fn read<T: Pod>(&self, buffer: &Memory, len: usize, after: Option<&Event>) -> Result<Vec<T>> {
        let (mut contents, (count, waits)) = (vec![T::zeroed(); len], wait_list(after));
        let (bytes, start) = (len * size_of::<T>(), contents.as_mut_ptr().cast());
        call!(clEnqueueReadBuffer(self.0.0, buffer.0.0, CL_TRUE, 0, bytes, start, count, waits, null_mut()))?;
        Ok(contents)
    }

    pub fn flush(&self) -> Result {
        call!(clFlush(self.0.0))
    }

    pub fn finish(&self) -> Result {
        call!(clFinish(self.0.0))
    }
}
