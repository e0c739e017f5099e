//! Buffers and sub-buffers.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use runtime::Buffer;
use runtime::threads::lock;

use super::device::BASE_ALIGNMENT;
use crate::error::{ClResult, ensure, error, unknown_query};
use crate::ffi::{Answer, Callback, Id, In, Object, UserData};
use crate::objects::{Context, MemFlags, MemObject};

pub fn create(context: Id<Context>, flags: cl_mem_flags, bytes: usize, host: In<c_void>) -> ClResult<cl_mem> {
    create_with_properties(context, In::NULL, flags, bytes, host)
}

pub fn create_with_properties(
    context: Id<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    bytes: usize,
    host: In<c_void>,
) -> ClResult<cl_mem> {
    let (context, properties) = (context.get()?, check_properties(properties)?);
    let (flags, fits) = (MemFlags::parse(flags)?.or_default(), context.can_allocate(bytes));
    ensure(bytes > 0 && fits, CL_INVALID_BUFFER_SIZE, "the size is 0, or over CL_DEVICE_MAX_MEM_ALLOC_SIZE")?;
    flags.check_host_pointer(host)?;
    let fits = context.shared_bytes_from(host.address().addr()).is_none_or(|room| bytes <= room);
    ensure(fits, CL_INVALID_BUFFER_SIZE, "the size runs past the end of the shared virtual memory")?;
    let (buffer, context, mapped) = (storage(context, flags, bytes, host)?, context.share(), Default::default());
    Ok(Object::create(MemObject { buffer, flags, parent: None, image: None, properties, mapped, context }))
}

pub(super) fn check_properties(properties: In<cl_mem_properties>) -> ClResult<Vec<cl_mem_properties>> {
    ensure(properties.properties().len() <= 1, CL_INVALID_PROPERTY, "memory objects have no properties")?;
    Ok(properties.properties().to_vec())
}

/// The bytes of a new buffer or image.
pub(super) fn storage(context: &Context, flags: MemFlags, bytes: usize, host: In<c_void>) -> ClResult<Arc<Buffer>> {
    Ok(if flags.has(CL_MEM_USE_HOST_PTR) {
        // SAFETY: the specification has the program keep the memory valid while commands use the buffer.
        unsafe { Buffer::over_host(host.address().cast_mut(), bytes, &context.cores) }
    } else if let Some(contents) = host.cast().slice(bytes) {
        Buffer::from_bytes(contents, &context.cores)?
    } else {
        Buffer::new(bytes, &context.cores)?
    })
}

pub fn create_sub_buffer(
    parent: Id<MemObject>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<c_void>,
) -> ClResult<cl_mem> {
    let parent = parent.get()?;
    parent.check_is_buffer()?;
    ensure(parent.parent.is_none(), CL_INVALID_MEM_OBJECT, "the parent is itself a sub-buffer")?;
    let flags = MemFlags::parse(flags)?.inherit_from(parent.flags)?;
    let region = region.cast::<cl_buffer_region>().read().filter(|_| kind == CL_BUFFER_CREATE_TYPE_REGION);
    let region = region.ok_or_else(|| error(CL_INVALID_VALUE, "a sub-buffer needs a region"))?;
    ensure(region.size > 0, CL_INVALID_BUFFER_SIZE, "the region is empty")?;
    let buffer = parent.buffer.view(region.origin, region.size)?;
    let is_aligned = region.origin.is_multiple_of(BASE_ALIGNMENT);
    ensure(is_aligned, CL_MISALIGNED_SUB_BUFFER_OFFSET, "the origin must be a multiple of 128 bytes")?;
    let (context, parent, (properties, mapped)) =
        (parent.context.clone(), (parent.share(), region.origin), Default::default());
    Ok(Object::create(MemObject { buffer, flags, parent: Some(parent), image: None, properties, mapped, context }))
}

pub fn set_destructor_callback(memory: Id<MemObject>, callback: Option<Callback>, data: UserData) -> ClResult {
    let memory = memory.get()?;
    let callback = callback.ok_or_else(|| error(CL_INVALID_VALUE, "the callback is null"))?;
    let handle = UserData::new(memory.handle());
    memory.buffer.on_release(move || callback.call(handle, data));
    Ok(())
}

pub fn info(memory: Id<MemObject>, name: cl_mem_info) -> ClResult<Answer> {
    let memory = memory.get()?;
    Ok(match name {
        CL_MEM_TYPE => memory.image.as_ref().map_or(CL_MEM_OBJECT_BUFFER, |image| image.kind).into(),
        CL_MEM_FLAGS => memory.flags.bits().into(),
        CL_MEM_SIZE => memory.buffer.bytes().into(),
        CL_MEM_HOST_PTR if memory.flags.has(CL_MEM_USE_HOST_PTR) => memory.buffer.address_on(None)?.into(),
        CL_MEM_HOST_PTR => 0usize.into(),
        CL_MEM_MAP_COUNT => (lock(&memory.mapped).len() as cl_uint).into(),
        CL_MEM_REFERENCE_COUNT => memory.reference_count().into(),
        CL_MEM_CONTEXT => memory.context.handle().into(),
        CL_MEM_ASSOCIATED_MEMOBJECT => memory.parent_handle().into(),
        CL_MEM_OFFSET => memory.parent.as_ref().map_or(0, |&(_, offset)| offset).into(),
        CL_MEM_USES_SVM_POINTER if !memory.flags.has(CL_MEM_USE_HOST_PTR) => false.into(),
        CL_MEM_USES_SVM_POINTER => memory.context.shared_bytes_from(memory.buffer.address_on(None)?).is_some().into(),
        CL_MEM_PROPERTIES => Answer::list(memory.properties.iter().copied()),
        _ => return unknown_query(name),
    })
}
