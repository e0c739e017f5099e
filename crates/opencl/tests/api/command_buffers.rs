//! Command buffers.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use opencl_sys::*;

use crate::rig::{Rig, platform, set};

/// Makes a call that is looked up by name.
macro_rules! extension {
    ($call:ident as $type:ty: $($argument:expr),*) => {{
        let name = concat!(stringify!($call), "\0").as_ptr().cast();
        let address = cl!(clGetExtensionFunctionAddressForPlatform(platform(), name));
        // SAFETY: this is the call's type, and each test passes pointers that are null or valid.
        unsafe { std::mem::transmute::<*mut c_void, $type>(address).unwrap()($($argument),*) }
    }};
}

#[test]
fn commands_keep_their_arguments_and_their_order_each_time() {
    let rig = Rig::new();
    let commands =
        extension!(clCreateCommandBufferKHR as clCreateCommandBufferKHR_t: 1, &rig.queue, null(), null_mut());
    let kernel = rig.kernel("kernel void k(global uchar *p, uchar n) { *p = *p * 2 + n; }");
    let buffer = rig.buffer(0, &[0]);
    let record = |n: u8, after: &[cl_sync_point_khr]| {
        assert_eq!([set(kernel, 0, &buffer), set(kernel, 1, &n)], [CL_SUCCESS; 2]);
        let (count, after) = (after.len() as u32, after.first().map_or(null(), std::ptr::from_ref));
        extension!(clCommandNDRangeKernelKHR as clCommandNDRangeKernelKHR_t:
            commands, null_mut(), null(), kernel, 1, null(), &1, null(), count, after, null_mut(), null_mut())
    };
    let enqueue = || {
        extension!(clEnqueueCommandBufferKHR as clEnqueueCommandBufferKHR_t:
            0, null_mut(), commands, 0, null(), null_mut())
    };
    assert_eq!([record(1, &[]), record(3, &[]), record(0, &[9])], [0, 0, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR]);
    assert_eq!(enqueue(), CL_INVALID_OPERATION);
    assert_eq!(extension!(clFinalizeCommandBufferKHR as clFinalizeCommandBufferKHR_t: commands), CL_SUCCESS);
    assert_eq!([record(0, &[]), enqueue(), enqueue()], [CL_INVALID_OPERATION, CL_SUCCESS, CL_SUCCESS]);
    assert_eq!(rig.read(buffer, 1).unwrap(), [25]);
}
