//! Programs and kernels.

use std::ptr::{null, null_mut};

use opencl_sys::*;

use crate::rig::{Rig, set, text};

const COUNT: &str = "kernel void k(global uchar *o) { o[get_global_id(0)] += get_global_id(0); }";

#[test]
fn a_launch_with_no_group_size_covers_an_awkward_range() {
    let rig = Rig::new();
    assert!(rig.run(rig.built(COUNT), 100_003).into_iter().eq((0..100_003).map(|item| item as u8)));
}

#[test]
fn subnormals_are_flushed_only_on_request_and_never_in_doubles() {
    let rig = Rig::new();
    let survives = |ty: &str, least: &str, options: &std::ffi::CStr| {
        let product = format!("({least} * ({ty})(*o + 1)) * ({ty})(*o + 0.5f)");
        let program = rig.program(&format!("kernel void k(global uchar *o) {{ *o = {product} != 0; }}"));
        assert_eq!(cl!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut())), CL_SUCCESS);
        rig.run(program, 1) == [1]
    };
    assert!(survives("float", "FLT_MIN", c""));
    assert!(!survives("float", "FLT_MIN", c"-cl-denorms-are-zero"));
    assert!(survives("double", "DBL_MIN", c"-cl-denorms-are-zero"));
}

#[test]
fn a_failed_build_has_a_log_and_no_kernels() {
    let rig = Rig::new();
    let program = rig.program("kernel void k(void) { nonsense; }");
    let build = |options: &std::ffi::CStr| cl!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()));
    assert_eq!([c"-cl-what", c""].map(build), [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE]);
    assert!(rig.log(program).contains("nonsense"));
    assert_eq!(create!(clCreateKernel(program, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    assert_eq!(build(c"-Dnonsense="), CL_SUCCESS);
    assert_eq!(create!(clCreateKernel(program, c"j".as_ptr())), Err(CL_INVALID_KERNEL_NAME));
    create!(clCreateKernel(program, c"k".as_ptr())).unwrap();
    assert_eq!(build(c"-Dnonsense="), CL_INVALID_OPERATION);
}

#[test]
fn objects_link_through_a_library_and_a_stored_binary() {
    let rig = Rig::new();
    let compiled = |source| {
        let (program, header, mut name) = (rig.program(source), rig.program("int five(void);"), c"five.h".as_ptr());
        assert_eq!(cl!(clCompileProgram(program, 0, null(), null(), 1, &header, &raw mut name, None, null_mut())), 0);
        program
    };
    let link = |options: &std::ffi::CStr, inputs: &[cl_program]| {
        create!(clLinkProgram(
            rig.context,
            0,
            null(),
            options.as_ptr(),
            inputs.len() as u32,
            inputs.as_ptr(),
            None,
            null_mut()
        ))
    };
    let user = compiled("#include \"five.h\"\nkernel void k(global uchar *o) { *o = five(); }");
    assert_eq!(link(c"", &[user]), Err(CL_LINK_PROGRAM_FAILURE));
    let library = link(c"-create-library", &[compiled("int five(void) { return 5; }")]).unwrap();
    let linked = link(c"", &[user, library]).unwrap();

    let mut binary = vec![0u8; query!(clGetProgramInfo(linked, CL_PROGRAM_BINARY_SIZES) as usize).unwrap()[0]];
    let mut start = binary.as_mut_ptr().cast_const();
    assert_eq!(cl!(clGetProgramInfo(linked, CL_PROGRAM_BINARIES, 8, (&raw mut start).cast(), null_mut())), 0);
    let mut load =
        |length| create!(clCreateProgramWithBinary(rig.context, 1, &rig.device, &length, &raw mut start, null_mut()));
    assert_eq!(load(binary.len() - 1), Err(CL_INVALID_BINARY));
    let loaded = load(binary.len()).unwrap();
    assert_eq!(cl!(clBuildProgram(loaded, 0, null(), null(), None, null_mut())), 0);
    assert_eq!(rig.run(loaded, 1), [5]);
}

#[test]
fn arguments_and_sizes_are_checked() {
    let rig = Rig::new();
    let program = rig.built("kernel void k(global uchar *o, uchar v, local int *l) { o[get_global_id(0)] = v; }");
    let (kernel, buffer) = (create!(clCreateKernel(program, c"k".as_ptr())).unwrap(), rig.buffer(0, &[0; 6]));
    assert_eq!(text(query!(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_TYPE_NAME) as u8)), "uchar");
    assert_eq!(set(kernel, 0, &rig.queue), CL_INVALID_MEM_OBJECT);
    for wild in [8, 1 << 40, 0.5f64.to_bits(), u64::MAX << 12] {
        assert_eq!(set(kernel, 0, &wild), CL_INVALID_MEM_OBJECT);
        assert_eq!(
            cl!(clEnqueueMarkerWithWaitList(rig.queue, 1, &(wild as _), null_mut())),
            CL_INVALID_EVENT_WAIT_LIST
        );
    }
    assert_eq!(set(kernel, 1, &7u32), CL_INVALID_ARG_SIZE);
    assert_eq!(set(kernel, 2, &7u32), CL_INVALID_ARG_VALUE);
    assert_eq!(set(kernel, 3, &7u32), CL_INVALID_ARG_INDEX);
    assert_eq!(set(kernel, 0, &buffer) | set(kernel, 1, &7u8), CL_SUCCESS);
    assert_eq!(rig.launch(kernel, 6, None), CL_INVALID_KERNEL_ARGS);
    assert_eq!(cl!(clSetKernelArg(kernel, 2, 1 << 40, null())), CL_SUCCESS);
    assert_eq!(rig.launch(kernel, 6, None), CL_OUT_OF_RESOURCES);
    assert_eq!(cl!(clSetKernelArg(kernel, 2, 4, null())), CL_SUCCESS);
    assert_eq!([0, 4, 4096].map(|local| rig.launch(kernel, 6, Some(local))), [CL_INVALID_WORK_GROUP_SIZE; 3]);

    let copy = create!(clCloneKernel(kernel)).unwrap();
    assert_eq!(set(kernel, 1, &8u8), CL_SUCCESS);
    assert_eq!(rig.launch(copy, 6, Some(3)) | rig.launch(kernel, 2, None) | rig.launch(kernel, 0, None), CL_SUCCESS);
    assert_eq!(rig.read(buffer, 6), Ok(vec![8, 8, 7, 7, 7, 7]));
    assert_eq!(cl!(clReleaseMemObject(buffer)), CL_SUCCESS);
    assert_eq!(rig.launch(kernel, 6, None), CL_INVALID_KERNEL_ARGS);
}

#[test]
fn the_suggested_group_size_is_the_one_that_a_launch_gets() {
    let rig = Rig::new();
    let kernel =
        rig.kernel("kernel void k(global uchar *p, local int *none) { *(global ulong *)p = get_local_size(0); }");
    let (buffer, mut size) = (rig.buffer(0, &[0; 8]), 0);
    assert_eq!([set(kernel, 0, &buffer), cl!(clSetKernelArg(kernel, 1, 0, null()))], [CL_SUCCESS; 2]);
    assert_eq!(cl!(clGetKernelSuggestedLocalWorkSize(rig.queue, kernel, 1, null(), &6000, &mut size)), CL_SUCCESS);
    assert_eq!(rig.launch(kernel, 6000, None), CL_SUCCESS);
    assert_eq!(rig.read(buffer, 8).unwrap(), size.to_ne_bytes());
}

#[test]
fn type_qualifiers_are_a_whole_bitfield() {
    let kernel = Rig::new().kernel("kernel void k(global const volatile int *p) {}");
    let expected = (CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_VOLATILE).into();
    assert_eq!(query!(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER) as u64), Ok(vec![expected]));
}

#[test]
fn a_short_sub_group_counts_a_whole_ballot() {
    let rig = Rig::new();
    let kernel = rig.kernel(
        "kernel void k(global uchar *p) {
            p[get_global_id(0)] = sub_group_ballot_bit_count((uint4)~0u) + sub_group_ballot_find_msb((uint4)~0u);
        }",
    );
    let buffer = rig.buffer(0, &[0; 40]);
    assert_eq!([set(kernel, 0, &buffer), rig.launch(kernel, 40, Some(40))], [CL_SUCCESS; 2]);
    assert_eq!(rig.read(buffer, 40).unwrap(), [32 + 31; 40]);
}
