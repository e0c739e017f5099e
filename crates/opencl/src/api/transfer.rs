//! Reading, writing, copying, filling, mapping and migrating buffers.

use std::ffi::c_void;

use opencl_sys::*;
use runtime::threads::lock;
use runtime::{Access, Command, Extent, Memory, Place};

use super::rect::Rect;
use crate::error::{ClResult, ensure, error};
use crate::ffi::{self, Id, In};
use crate::objects::{Mapped, MemObject, Order};

pub(super) fn host_memory(host: In<c_void>, offset: usize) -> ClResult<Memory> {
    ensure(!host.is_null(), CL_INVALID_VALUE, "the host pointer is null")?;
    Ok(Memory::host(host.address().wrapping_add(offset)))
}

pub fn read(
    order: Order,
    buffer: Id<MemObject>,
    blocks: cl_bool,
    offset: usize,
    bytes: usize,
    host: In<c_void>,
) -> ClResult {
    let order = order.blocking(blocks);
    let buffer = order.buffer(buffer)?;
    buffer.flags.check_host_reads()?;
    order.enqueue(CL_COMMAND_READ_BUFFER, Command::copy(buffer.at(offset), host_memory(host, 0)?, bytes))
}

pub fn write(
    order: Order,
    buffer: Id<MemObject>,
    blocks: cl_bool,
    offset: usize,
    bytes: usize,
    host: In<c_void>,
) -> ClResult {
    let order = order.blocking(blocks);
    let buffer = order.buffer(buffer)?;
    buffer.flags.check_host_writes()?;
    order.enqueue(CL_COMMAND_WRITE_BUFFER, Command::copy(host_memory(host, 0)?, buffer.at(offset), bytes))
}

pub(super) fn copy_between(
    order: Order,
    kind: cl_command_type,
    (from, from_rect): (&MemObject, Rect),
    (to, to_rect): (&MemObject, Rect),
    extent: Extent,
) -> ClResult {
    from_rect.check_fits(extent, from.buffer.bytes())?;
    to_rect.check_fits(extent, to.buffer.bytes())?;
    let ((from_root, from_start), (to_root, to_start)) = (from.root(), to.root());
    let overlaps =
        std::ptr::eq(from_root, to_root) && from_rect.after(from_start).overlaps(to_rect.after(to_start), extent);
    ensure(!overlaps, CL_MEM_COPY_OVERLAP, "the source and the destination overlap")?;
    let (from, to) = (from_rect.place(from.at(from_rect.offset)), to_rect.place(to.at(to_rect.offset)));
    order.enqueue(kind, Command::Copy { from, to, extent })
}

pub fn copy(
    order: Order,
    from: Id<MemObject>,
    to: Id<MemObject>,
    from_offset: usize,
    to_offset: usize,
    bytes: usize,
) -> ClResult {
    let (from, to) = (order.buffer(from)?, order.buffer(to)?);
    let (from_rect, to_rect) = (Rect::linear(from_offset, bytes), Rect::linear(to_offset, bytes));
    copy_between(order, CL_COMMAND_COPY_BUFFER, (from, from_rect), (to, to_rect), Extent::linear(bytes))
}

pub fn fill(
    order: Order,
    buffer: Id<MemObject>,
    pattern: In<c_void>,
    length: usize,
    offset: usize,
    bytes: usize,
) -> ClResult {
    let buffer = order.buffer(buffer)?;
    let pattern = fill_pattern(pattern, length, [offset, bytes])?;
    Rect::linear(offset, bytes).check_fits(Extent::linear(bytes), buffer.buffer.bytes())?;
    order.enqueue(CL_COMMAND_FILL_BUFFER, Command::fill(buffer.at(offset), bytes, pattern))
}

/// `range` is the start and the size of what is filled.
pub(super) fn fill_pattern<'a>(pattern: In<c_void>, length: usize, range: [usize; 2]) -> ClResult<&'a [u8]> {
    ensure(length.is_power_of_two() && length <= 128, CL_INVALID_VALUE, "a pattern has 1, 2, 4 ... or 128 bytes")?;
    let is_even = range.iter().all(|bytes| bytes.is_multiple_of(length));
    ensure(is_even, CL_INVALID_VALUE, "the start and the size must be multiples of the pattern's size")?;
    pattern.cast().slice(length).ok_or_else(|| error(CL_INVALID_VALUE, "the pattern is null"))
}

/// The buffer's side and the host's side of a rectangular read or write.
fn rect_places(
    buffer: &MemObject,
    host: In<c_void>,
    origins: [In<usize>; 2],
    pitches: [[usize; 2]; 2],
    extent: Extent,
) -> ClResult<(Place, Place)> {
    let (inside, outside) = (Rect::new(origins[0], pitches[0], extent)?, Rect::new(origins[1], pitches[1], extent)?);
    Ok((inside.place(buffer.at(inside.offset)), outside.place(host_memory(host, outside.offset)?)))
}

pub fn read_rect(
    order: Order,
    buffer: Id<MemObject>,
    blocks: cl_bool,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: In<c_void>,
) -> ClResult {
    let order = order.blocking(blocks);
    let (buffer, extent) = (order.buffer(buffer)?, Rect::extent(region)?);
    buffer.flags.check_host_reads()?;
    let (from, to) = rect_places(buffer, host, [origin, host_origin], [[row, slice], [host_row, host_slice]], extent)?;
    order.enqueue(CL_COMMAND_READ_BUFFER_RECT, Command::Copy { from, to, extent })
}

pub fn write_rect(
    order: Order,
    buffer: Id<MemObject>,
    blocks: cl_bool,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: In<c_void>,
) -> ClResult {
    let order = order.blocking(blocks);
    let (buffer, extent) = (order.buffer(buffer)?, Rect::extent(region)?);
    buffer.flags.check_host_writes()?;
    let (to, from) = rect_places(buffer, host, [origin, host_origin], [[row, slice], [host_row, host_slice]], extent)?;
    order.enqueue(CL_COMMAND_WRITE_BUFFER_RECT, Command::Copy { from, to, extent })
}

pub fn copy_rect(
    order: Order,
    from: Id<MemObject>,
    to: Id<MemObject>,
    from_origin: In<usize>,
    to_origin: In<usize>,
    region: In<usize>,
    from_row: usize,
    from_slice: usize,
    to_row: usize,
    to_slice: usize,
) -> ClResult {
    let (from, to, extent) = (order.buffer(from)?, order.buffer(to)?, Rect::extent(region)?);
    let from_rect = Rect::new(from_origin, [from_row, from_slice], extent)?;
    let to_rect = Rect::new(to_origin, [to_row, to_slice], extent)?;
    let differ = from_rect.row_pitch != to_rect.row_pitch && from_rect.slice_pitch != to_rect.slice_pitch;
    ensure(from.handle() != to.handle() || !differ, CL_INVALID_VALUE, "within one buffer the pitches must agree")?;
    copy_between(order, CL_COMMAND_COPY_BUFFER_RECT, (from, from_rect), (to, to_rect), extent)
}

pub fn map(
    order: Order,
    buffer: Id<MemObject>,
    blocks: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    bytes: usize,
) -> ClResult<*mut c_void> {
    let (buffer, rect, extent) = (order.buffer(buffer)?, Rect::linear(offset, bytes), Extent::linear(bytes));
    ensure(bytes > 0, CL_INVALID_VALUE, "the range is empty")?;
    rect.check_fits(extent, buffer.buffer.bytes())?;
    map_box(order.blocking(blocks), CL_COMMAND_MAP_BUFFER, (buffer, rect), extent, flags)
}

pub(super) fn map_access(flags: cl_map_flags) -> ClResult<Access> {
    match flags {
        CL_MAP_READ => Ok(Access::Read),
        CL_MAP_WRITE_INVALIDATE_REGION => Ok(Access::Overwrite),
        _ if flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 => Ok(Access::ReadWrite),
        _ => Err(error(CL_INVALID_VALUE, "the flags are unknown or exclude each other")),
    }
}

/// Maps a box that fits in its object, with the gaps between its rows.
pub(super) fn map_box(
    order: Order,
    kind: cl_command_type,
    (memory, rect): (&MemObject, Rect),
    extent: Extent,
    flags: cl_map_flags,
) -> ClResult<*mut c_void> {
    let range = rect.offset..rect.offset + rect.span(extent);
    let access = match map_access(flags)? {
        Access::Overwrite if range.len() > extent.bytes() => Access::ReadWrite,
        access => access,
    };
    if flags & CL_MAP_READ != 0 {
        memory.flags.check_host_reads()?;
    }
    if flags & !CL_MAP_READ != 0 {
        memory.flags.check_host_writes()?;
    }
    let (address, ranges) =
        (memory.buffer.address_on(None)? + range.start, vec![(memory.buffer.clone(), range.clone())]);
    order.enqueue(kind, Command::Migrate { ranges, access, to_host: true })?;
    lock(&memory.mapped).push(Mapped { address, range, is_written: access != Access::Read });
    Ok(address as *mut c_void)
}

pub fn unmap(order: Order, memory: Id<MemObject>, address: In<c_void>) -> ClResult {
    let memory = order.memory(memory)?;
    let Mapped { range, is_written, .. } = {
        let mut mapped = lock(&memory.mapped);
        let index = mapped.iter().position(|it| it.address == address.address() as usize);
        mapped.remove(index.ok_or_else(|| error(CL_INVALID_VALUE, "the object is not mapped at this address"))?)
    };
    // A kernel on the rest of the buffer may meanwhile have claimed all of it, so the host claims its range again.
    let ranges = is_written.then(|| (memory.buffer.clone(), range)).into_iter().collect();
    order.enqueue(CL_COMMAND_UNMAP_MEM_OBJECT, Command::Migrate { ranges, access: Access::Overwrite, to_host: true })
}

pub fn migrate(order: Order, number: cl_uint, objects: In<Id<MemObject>>, flags: cl_mem_migration_flags) -> ClResult {
    let whole = |&memory| order.memory(memory).map(|memory| (memory.buffer.clone(), 0..memory.buffer.bytes()));
    let ranges = ffi::required_list(objects, number)?.iter().map(whole).collect::<ClResult<_>>()?;
    check_migration_flags(flags)?;
    let access = if flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED == 0 { Access::Read } else { Access::Overwrite };
    let to_host = flags & CL_MIGRATE_MEM_OBJECT_HOST != 0;
    order.enqueue(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::Migrate { ranges, access, to_host })
}

pub(super) fn check_migration_flags(flags: cl_mem_migration_flags) -> ClResult {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure(flags & !known == 0, CL_INVALID_VALUE, "a flag is unknown")
}
