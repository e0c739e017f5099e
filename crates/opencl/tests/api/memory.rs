//! Buffers.

use std::ptr::{null, null_mut};

use opencl_sys::*;

use crate::rig::Rig;

fn sub_buffer(parent: cl_mem, flags: cl_mem_flags, origin: usize, size: usize) -> Result<cl_mem, cl_int> {
    let region = cl_buffer_region { origin, size };
    create!(clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast()))
}

#[test]
fn bad_buffers_are_refused() {
    let rig = Rig::new();
    for (flags, bytes, code) in [
        (0, 0, CL_INVALID_BUFFER_SIZE),
        (0, 1 << 60, CL_INVALID_BUFFER_SIZE),
        (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, CL_INVALID_VALUE),
        (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 4, CL_INVALID_VALUE),
        (CL_MEM_COPY_HOST_PTR, 4, CL_INVALID_HOST_PTR),
    ] {
        assert_eq!(create!(clCreateBuffer(rig.context, flags, bytes, null_mut())), Err(code));
    }
    assert_eq!(rig.read(rig.buffer(0, &[0; 4]), 5), Err(CL_INVALID_VALUE));
    assert_eq!(rig.read(Rig::new().buffer(0, &[0; 4]), 4), Err(CL_INVALID_CONTEXT));
}

#[test]
fn sub_buffers_inherit_and_only_narrow() {
    let rig = Rig::new();
    let parent = rig.buffer(CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY, &Vec::from_iter(0..=255));
    assert_eq!(rig.read(sub_buffer(parent, 0, 128, 2).unwrap(), 2), Ok(vec![128, 129]));
    let hidden = sub_buffer(parent, CL_MEM_HOST_NO_ACCESS, 0, 2).unwrap();
    let flags = CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS | CL_MEM_COPY_HOST_PTR;
    assert_eq!(query!(clGetMemObjectInfo(hidden, CL_MEM_FLAGS) as u64), Ok(vec![flags]));
    assert_eq!(rig.read(hidden, 2), Err(CL_INVALID_OPERATION));
    assert_eq!(sub_buffer(parent, CL_MEM_READ_WRITE, 0, 2), Err(CL_INVALID_VALUE));
    assert_eq!(sub_buffer(parent, 0, 128, 129), Err(CL_INVALID_VALUE));
    assert_eq!(sub_buffer(parent, 0, 4, 4), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
}

#[test]
fn copies_that_overlap_are_refused_even_through_sub_buffers() {
    let rig = Rig::new();
    let parent = rig.buffer(0, &[0; 256]);
    let upper = sub_buffer(parent, 0, 128, 128).unwrap();
    let copy = |from| cl!(clEnqueueCopyBuffer(rig.queue, parent, upper, from, 0, 16, 0, null(), null_mut()));
    assert_eq!([112, 113, 144, usize::MAX].map(copy), [CL_SUCCESS, CL_MEM_COPY_OVERLAP, CL_SUCCESS, CL_INVALID_VALUE]);
}

#[test]
fn a_rectangle_is_read_with_both_pitches() {
    let (rig, mut host) = (Rig::new(), [0u8; 7]);
    let buffer = rig.buffer(0, &Vec::from_iter(0..100));
    let (origin, host_origin, region, to) = ([2, 3, 0], [1, 0, 0], [2, 2, 1], host.as_mut_ptr().cast());
    let [origin, host_origin, region] = [&origin, &host_origin, &region].map(|triple| triple.as_ptr());
    let status = cl!(clEnqueueReadBufferRect(
        rig.queue,
        buffer,
        CL_TRUE,
        origin,
        host_origin,
        region,
        10,
        0,
        3,
        0,
        to,
        0,
        null(),
        null_mut()
    ));
    assert_eq!((status, host), (CL_SUCCESS, [0, 32, 33, 0, 42, 43, 0]));
}

#[test]
fn a_map_of_host_memory_is_that_memory() {
    let (rig, mut host) = (Rig::new(), [1u8, 2, 3, 4]);
    let start = host.as_mut_ptr();
    let buffer = create!(clCreateBuffer(rig.context, CL_MEM_USE_HOST_PTR, 4, start.cast())).unwrap();
    let mapped = create!(clEnqueueMapBuffer(rig.queue, buffer, CL_TRUE, CL_MAP_WRITE, 2, 2, 0, null(), null_mut()));
    assert_eq!(mapped, Ok(start.wrapping_add(2).cast()));
    // SAFETY: the byte is mapped.
    unsafe { start.add(2).write(9) };
    let unmap = |()| cl!(clEnqueueUnmapMemObject(rig.queue, buffer, mapped.unwrap(), 0, null(), null_mut()));
    assert_eq!([(); 2].map(unmap), [CL_SUCCESS, CL_INVALID_VALUE]);
    assert_eq!(rig.read(buffer, 4), Ok(vec![1, 2, 9, 4]));
}
