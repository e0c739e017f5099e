//! Shared virtual memory and sub-devices.

use std::ptr::{null, null_mut};

use opencl_sys::*;

use crate::rig::Rig;

#[test]
fn a_kernel_follows_pointers_from_an_allocation_into_the_heap() {
    let rig = Rig::new();
    let shared = cl!(clSVMAlloc(rig.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 24, 4096));
    assert!(!shared.is_null() && shared.addr().is_multiple_of(4096));
    let mut numbers = vec![5, 7];
    let pointers = [0, 1].map(|index| numbers.as_mut_ptr().wrapping_add(index));
    let copy = |from| cl!(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, shared, from, 16, 0, null(), null_mut()));
    assert_eq!([copy(pointers.as_ptr().cast()), copy(shared.wrapping_byte_add(8))], [CL_SUCCESS, CL_MEM_COPY_OVERLAP]);
    let kernel = rig.kernel("kernel void k(global ulong *p) { *(global int *)p[get_global_id(0)] *= 3; }");
    assert_eq!([cl!(clSetKernelArgSVMPointer(kernel, 0, shared)), rig.launch(kernel, 2, None)], [CL_SUCCESS; 2]);
    assert_eq!((cl!(clFinish(rig.queue)), numbers), (CL_SUCCESS, vec![15, 21]));

    assert_eq!(create!(clCreateBuffer(rig.context, CL_MEM_USE_HOST_PTR, 1 << 20, shared)), Err(CL_INVALID_BUFFER_SIZE));
    let buffer = create!(clCreateBuffer(rig.context, CL_MEM_USE_HOST_PTR, 16, shared)).unwrap();
    let is_shared = || query!(clGetMemObjectInfo(buffer, CL_MEM_USES_SVM_POINTER) as u32).unwrap() == [CL_TRUE];
    assert!(is_shared());
    assert_eq!(cl!(clEnqueueSVMFree(rig.queue, 1, [shared].as_mut_ptr(), None, null_mut(), 0, null(), null_mut())), 0);
    assert_eq!((cl!(clFinish(rig.queue)), is_shared()), (CL_SUCCESS, false));
    assert!(cl!(clSVMAlloc(rig.context, CL_MEM_SVM_ATOMICS, 16, 0)).is_null());
}

#[test]
fn a_sub_device_has_its_share_and_runs_kernels() {
    let root = Rig::new().device;
    let units = |device| query!(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS) as u32).unwrap()[0];
    let equally = |each: u32| {
        cl!(clCreateSubDevices(root, [CL_DEVICE_PARTITION_EQUALLY, each as isize, 0].as_ptr(), 0, null_mut(), &mut 0))
    };
    let mut part = null_mut();
    let mut divide = |count| {
        let properties = [CL_DEVICE_PARTITION_BY_COUNTS, count, CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0];
        cl!(clCreateSubDevices(root, properties.as_ptr(), 1, &mut part, null_mut()))
    };
    if units(root) == 1 {
        return assert_eq!(divide(1), CL_INVALID_VALUE);
    }
    let refusals = [CL_DEVICE_PARTITION_FAILED, CL_INVALID_DEVICE_PARTITION_COUNT];
    assert_eq!((equally(1), [0, 1].map(|more| equally(units(root) + more))), (CL_SUCCESS, refusals));
    assert_eq!([divide(units(root) as isize + 1), divide(1)], [CL_INVALID_DEVICE_PARTITION_COUNT, CL_SUCCESS]);
    assert_eq!(query!(clGetDeviceInfo(part, CL_DEVICE_PARENT_DEVICE) as usize), Ok(vec![root as usize]));
    let rig = Rig::on(part);
    assert_eq!((units(part), cl!(clReleaseDevice(part))), (1, CL_SUCCESS));
    // A build for a device is one for its parts too.
    let program = rig.program("kernel void k(global uchar *p) { p[get_global_id(0)] = 9; }");
    assert_eq!(cl!(clBuildProgram(program, 1, &root, null(), None, null_mut())), CL_SUCCESS);
    assert_eq!(rig.run(program, 2), [9, 9]);
}
