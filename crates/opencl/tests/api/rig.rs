//! What the tests share.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

pub fn platform() -> cl_platform_id {
    let mut platform = null_mut();
    // SAFETY: there is room for one platform.
    assert_eq!(unsafe { lanewise_opencl::clIcdGetPlatformIDsKHR(1, &mut platform, null_mut()) }, CL_SUCCESS);
    platform
}

pub fn table() -> &'static cl_icd_dispatch {
    // SAFETY: every handle starts with the address of the table.
    unsafe { *platform().cast() }
}

pub fn text(answer: Result<Vec<u8>, cl_int>) -> String {
    CString::from_vec_with_nul(answer.unwrap()).unwrap().into_string().unwrap()
}

pub struct Rig {
    pub device: cl_device_id,
    pub context: cl_context,
    pub queue: cl_command_queue,
}

impl Rig {
    pub fn new() -> Self {
        Self::on_first(CL_DEVICE_TYPE_CPU)
    }

    pub fn on_first(kind: cl_device_type) -> Self {
        let mut device = null_mut();
        assert_eq!(cl!(clGetDeviceIDs(platform(), kind, 1, &mut device, null_mut())), 0);
        Self::on(device)
    }

    pub fn on(device: cl_device_id) -> Self {
        let context = create!(clCreateContext(null(), 1, &device, None, null_mut())).unwrap();
        Self { device, context, queue: create!(clCreateCommandQueue(context, device, 0)).unwrap() }
    }

    pub fn buffer(&self, flags: cl_mem_flags, contents: &[u8]) -> cl_mem {
        let (flags, host) = (flags | CL_MEM_COPY_HOST_PTR, contents.as_ptr().cast_mut().cast());
        create!(clCreateBuffer(self.context, flags, contents.len(), host)).unwrap()
    }

    pub fn read(&self, buffer: cl_mem, bytes: usize) -> Result<Vec<u8>, cl_int> {
        let mut contents = vec![0u8; bytes];
        let host = contents.as_mut_ptr().cast();
        match cl!(clEnqueueReadBuffer(self.queue, buffer, CL_TRUE, 0, bytes, host, 0, null(), null_mut())) {
            CL_SUCCESS => Ok(contents),
            code => Err(code),
        }
    }

    pub fn program(&self, source: &str) -> cl_program {
        create!(clCreateProgramWithSource(self.context, 1, &mut source.as_ptr().cast(), &source.len())).unwrap()
    }

    pub fn built(&self, source: &str) -> cl_program {
        let program = self.program(source);
        let status = cl!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        assert_eq!(status, CL_SUCCESS, "{}", self.log(program));
        program
    }

    /// The kernel `k` of `source`.
    pub fn kernel(&self, source: &str) -> cl_kernel {
        create!(clCreateKernel(self.built(source), c"k".as_ptr())).unwrap()
    }

    pub fn log(&self, program: cl_program) -> String {
        text(query!(clGetProgramBuildInfo(program, self.device, CL_PROGRAM_BUILD_LOG) as u8))
    }

    pub fn launch(&self, kernel: cl_kernel, global: usize, local: Option<usize>) -> cl_int {
        let local = local.as_ref().map_or(null(), std::ptr::from_ref);
        cl!(clEnqueueNDRangeKernel(self.queue, kernel, 1, null(), &global, local, 0, null(), null_mut()))
    }

    /// Runs the program's `k(global uchar *)` over a zeroed buffer.
    pub fn run(&self, program: cl_program, items: usize) -> Vec<u8> {
        let (kernel, buffer) =
            (create!(clCreateKernel(program, c"k".as_ptr())).unwrap(), self.buffer(0, &vec![0; items]));
        assert_eq!(set(kernel, 0, &buffer), CL_SUCCESS);
        assert_eq!(self.launch(kernel, items, None), CL_SUCCESS);
        assert_eq!(cl!(clReleaseKernel(kernel)), CL_SUCCESS);
        self.read(buffer, items).unwrap()
    }
}

pub fn set<T>(kernel: cl_kernel, index: cl_uint, value: &T) -> cl_int {
    cl!(clSetKernelArg(kernel, index, size_of::<T>(), std::ptr::from_ref(value).cast()))
}
