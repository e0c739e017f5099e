//! Kernel objects and their queries.

use std::ffi::{c_char, c_void};

use artifact::SUB_GROUP_SIZE;
use artifact::signature::{Access, ParamKind};
use opencl_sys::*;

use crate::error::{ClResult, ensure, error, unknown_query};
use crate::ffi::{Answer, Id, In, Object, Out, reply};
use crate::objects::{Device, Kernel, Program};

pub fn create(program: Id<Program>, name: In<c_char>) -> ClResult<cl_kernel> {
    let program = program.get()?;
    let name = name.text().ok_or_else(|| error(CL_INVALID_VALUE, "the name is null"))?;
    Ok(Object::create(Kernel::new(program.share(), &String::from_utf8_lossy(name))?))
}

pub unsafe fn create_all(program: Id<Program>, room: cl_uint, list: Out<cl_kernel>, count: Out<cl_uint>) -> ClResult {
    let program = program.get()?;
    // A kernel that differs between devices is left out.
    let kernels: Vec<_> = program.kernel_names()?.iter().flat_map(|name| Kernel::new(program.share(), name)).collect();
    ensure(list.is_null() || kernels.len() <= room as usize, CL_INVALID_VALUE, "the program has more kernels")?;
    count.write(kernels.len() as cl_uint);
    // SAFETY: the program says how much room there is.
    unsafe { list.write_all(room as usize, kernels.into_iter().map(Object::create)) };
    Ok(())
}

pub fn clone(kernel: Id<Kernel>) -> ClResult<cl_kernel> {
    Ok(Object::create(Kernel::clone(kernel.get()?)))
}

pub fn set_argument(kernel: Id<Kernel>, index: cl_uint, bytes: usize, value: In<c_void>) -> ClResult {
    kernel.get()?.set(index as usize, bytes, value)
}

pub fn info(kernel: Id<Kernel>, name: cl_kernel_info) -> ClResult<Answer> {
    let kernel = kernel.get()?;
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => kernel.info().name.as_str().into(),
        CL_KERNEL_NUM_ARGS => (kernel.info().params.len() as cl_uint).into(),
        CL_KERNEL_REFERENCE_COUNT => kernel.reference_count().into(),
        CL_KERNEL_CONTEXT => kernel.program.context.handle().into(),
        CL_KERNEL_PROGRAM => kernel.program.handle().into(),
        CL_KERNEL_ATTRIBUTES => kernel.info().attributes.as_str().into(),
        _ => return unknown_query(name),
    })
}

pub fn argument_info(kernel: Id<Kernel>, index: cl_uint, name: cl_kernel_arg_info) -> ClResult<Answer> {
    let param = kernel.get()?.param(index as usize)?;
    ensure(
        !param.type_name.is_empty(),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
        "the program does not describe its parameters",
    )?;
    Ok(match name {
        CL_KERNEL_ARG_NAME => param.name.as_str().into(),
        CL_KERNEL_ARG_TYPE_NAME => param.type_name.as_str().into(),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => match param.kind {
            ParamKind::Global | ParamKind::Image { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ParamKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParamKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ParamKind::Value | ParamKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }
        .into(),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => match param.kind {
            ParamKind::Image { access: Access::Read, .. } => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ParamKind::Image { access: Access::Write, .. } => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ParamKind::Image { access: Access::ReadWrite, .. } => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }
        .into(),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let qualifiers = [
                (param.is_const || param.kind == ParamKind::Constant, CL_KERNEL_ARG_TYPE_CONST),
                (param.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                (param.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
            ];
            // The bindings give these bits too narrow a type.
            qualifiers.iter().filter(|(has, _)| *has).fold(0, |all, &(_, bit)| all | cl_bitfield::from(bit)).into()
        }
        _ => return unknown_query(name),
    })
}

/// The kernel on a device, which may be null if the kernel has only one.
fn on_device(kernel: &Kernel, device: Id<Device>) -> ClResult<&runtime::Kernel> {
    let found =
        if device.is_null() { kernel.on_only_device() } else { kernel.on(kernel.program.context.index_of(device)?) };
    found.ok_or_else(|| error(CL_INVALID_DEVICE, "name one of the devices that the kernel is built for"))
}

pub fn work_group_info(kernel: Id<Kernel>, device: Id<Device>, name: cl_kernel_work_group_info) -> ClResult<Answer> {
    let kernel = kernel.get()?;
    let core = on_device(kernel, device)?;
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => (core.max_group_size() as usize).into(),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            Answer::list(core.info().required_group_size.unwrap_or_default().map(|size| size as usize))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => core.info().static_local_bytes.saturating_add(kernel.dynamic_local_bytes()).into(),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => (SUB_GROUP_SIZE as usize).into(),
        CL_KERNEL_PRIVATE_MEM_SIZE => core.info().private_bytes.into(),
        _ => return unknown_query(name),
    })
}

pub unsafe fn get_sub_group_info(
    kernel: Id<Kernel>,
    device: Id<Device>,
    name: cl_kernel_sub_group_info,
    input_bytes: usize,
    input: In<c_void>,
    room: usize,
    value: Out<c_void>,
    size: Out<usize>,
) -> ClResult {
    const WIDTH: usize = SUB_GROUP_SIZE as usize;
    const WORD: usize = size_of::<usize>();
    let core = on_device(kernel.get()?, device)?;
    let limit = core.max_group_size() as usize;
    let product_of_input = |most: usize| {
        let is_sized = input_bytes.is_multiple_of(WORD) && (1..=most).contains(&(input_bytes / WORD));
        let sizes = is_sized.then(|| input.cast::<usize>().slice(input_bytes / WORD)).flatten();
        let sizes = sizes.ok_or_else(|| error(CL_INVALID_VALUE, "the query's input is null or of the wrong size"))?;
        ClResult::Ok(sizes.iter().fold(1, |product: usize, &size| product.saturating_mul(size)))
    };
    let answer = match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product_of_input(3)?.min(WIDTH).into(),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => product_of_input(3)?.div_ceil(WIDTH).into(),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let (count, dimensions) =
                (product_of_input(1)?, if value.is_null() { 3 } else { (room / WORD).clamp(1, 3) });
            let required = core.info().required_group_size.map(|sizes| sizes.map(|size| size as usize));
            let sizes = required.unwrap_or([count.saturating_mul(WIDTH), 1, 1]);
            let items: usize = sizes[..dimensions].iter().product();
            let fits = count > 0 && items <= limit && items.div_ceil(WIDTH) == count;
            Answer::list(sizes[..dimensions].iter().map(|&size| if fits { size } else { 0 }))
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => limit.div_ceil(WIDTH).into(),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => (core.info().required_sub_groups.unwrap_or(0) as usize).into(),
        _ => return unknown_query(name),
    };
    // SAFETY: the program says how much room there is.
    unsafe { reply(answer, room, value, size) }
}
