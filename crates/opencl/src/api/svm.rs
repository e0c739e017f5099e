//! Shared virtual memory.
//!
//! It is offered by the devices that work in the host's memory. For them every address is already shared at the finest
//! grain, so mapping and migrating only order commands, and a kernel needs no list of what it may reach.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use runtime::memory::ALIGNMENT;
use runtime::threads::lock;
use runtime::{Allocation, AllocationKind, Command, Memory};

use super::transfer::{check_migration_flags, fill_pattern, map_access};
use crate::error::{ClResult, ensure, error};
use crate::features::has_svm;
use crate::ffi::{self, Id, In, UserData};
use crate::objects::{Context, Kernel, MemFlags, Order};

pub const CAPABILITIES: cl_device_svm_capabilities = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
    | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
    | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
    | CL_DEVICE_SVM_ATOMICS;

type FreeFunction = unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void);

fn check_device(order: &Order) -> ClResult {
    ensure(has_svm(order.queue.core.device()), CL_INVALID_OPERATION, "the device has no shared virtual memory")
}

fn check_kernel(kernel: &Kernel) -> ClResult {
    let is_offered = kernel.program.context.cores.iter().copied().any(has_svm);
    ensure(is_offered, CL_INVALID_OPERATION, "no device of the context has shared virtual memory")
}

/// Memory that the program names by its address. Where that is in an allocation, `bytes` must be too.
fn memory(pointer: In<c_void>, bytes: usize) -> ClResult<Memory> {
    ensure(!pointer.is_null(), CL_INVALID_VALUE, "the pointer is null")?;
    let memory = Memory::at(pointer.address() as usize);
    let fits = !matches!(&memory, Memory::Allocation { allocation, offset } if bytes > allocation.bytes() - offset);
    ensure(fits, CL_INVALID_VALUE, "the range runs past the end of its allocation")?;
    Ok(memory)
}

pub fn allocate(
    context: Id<Context>,
    flags: cl_svm_mem_flags,
    bytes: usize,
    alignment: cl_uint,
) -> ClResult<*mut c_void> {
    let (context, grain) = (context.get()?, flags & (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS));
    let is_known = MemFlags::parse(flags & !grain)?.is_only_kernel_access() && grain != CL_MEM_SVM_ATOMICS;
    ensure(is_known, CL_INVALID_VALUE, "the flags are unknown, or ask for atomics without fine grain")?;
    ensure(bytes > 0 && context.can_allocate(bytes), CL_INVALID_VALUE, "the size is 0, or over the device's limit")?;
    ensure(alignment == 0 || alignment.is_power_of_two(), CL_INVALID_VALUE, "the alignment is not a power of two")?;
    let device = context.cores.iter().copied().find(|&device| has_svm(device));
    let device = device.ok_or_else(|| error(CL_INVALID_OPERATION, "no device has shared virtual memory"))?;
    let alignment = ALIGNMENT.max(alignment as usize);
    let allocation = Allocation::new(device, bytes + alignment - ALIGNMENT, AllocationKind::Managed)?;
    let address = allocation.address().next_multiple_of(alignment);
    lock(&context.shared_memory).insert(address, allocation);
    Ok(address as *mut c_void)
}

pub fn free(context: Id<Context>, pointer: UserData) -> ClResult {
    let is_freed = pointer.get().is_null() || context.get()?.free_shared(pointer);
    ensure(is_freed, CL_INVALID_VALUE, "the pointer is not from clSVMAlloc, or has been freed")
}

pub fn enqueue_free(
    order: Order,
    number: cl_uint,
    pointers: In<*mut c_void>,
    function: Option<FreeFunction>,
    data: UserData,
) -> ClResult {
    check_device(&order)?;
    let pointers: Vec<_> = ffi::list(pointers, number, CL_INVALID_VALUE)?.iter().copied().map(UserData::new).collect();
    let queue = order.queue.share();
    let free = move || {
        match function {
            Some(function) => {
                let mut list: Vec<_> = pointers.iter().map(|pointer| pointer.get()).collect();
                // SAFETY: the program gave the function for this purpose, and `queue` keeps the handle valid.
                unsafe { function(queue.handle(), number, list.as_mut_ptr(), data.get()) }
            }
            None => pointers.iter().for_each(|&pointer| _ = queue.context.free_shared(pointer)),
        }
        Ok(())
    };
    order.enqueue(CL_COMMAND_SVM_FREE, Command::Host(Arc::new(free)))
}

pub fn copy(order: Order, blocks: cl_bool, to: In<c_void>, from: In<c_void>, bytes: usize) -> ClResult {
    check_device(&order)?;
    let command = Command::copy(memory(from, bytes)?, memory(to, bytes)?, bytes);
    let are_apart = from.address().addr().abs_diff(to.address().addr()) >= bytes;
    ensure(are_apart, CL_MEM_COPY_OVERLAP, "the source and the destination overlap")?;
    order.blocking(blocks).enqueue(CL_COMMAND_SVM_MEMCPY, command)
}

pub fn record_copy(order: Order, to: In<c_void>, from: In<c_void>, bytes: usize) -> ClResult {
    copy(order, CL_FALSE, to, from, bytes)
}

pub fn fill(order: Order, to: In<c_void>, pattern: In<c_void>, length: usize, bytes: usize) -> ClResult {
    check_device(&order)?;
    let pattern = fill_pattern(pattern, length, [to.address().addr(), bytes])?;
    order.enqueue(CL_COMMAND_SVM_MEMFILL, Command::fill(memory(to, bytes)?, bytes, pattern))
}

pub fn map(order: Order, blocks: cl_bool, flags: cl_map_flags, pointer: In<c_void>, bytes: usize) -> ClResult {
    check_device(&order)?;
    ensure(bytes > 0, CL_INVALID_VALUE, "the range is empty")?;
    map_access(flags).and(memory(pointer, bytes))?;
    order.blocking(blocks).enqueue(CL_COMMAND_SVM_MAP, Command::Marker)
}

pub fn unmap(order: Order, pointer: In<c_void>) -> ClResult {
    check_device(&order).and(memory(pointer, 0))?;
    order.enqueue(CL_COMMAND_SVM_UNMAP, Command::Marker)
}

pub fn migrate(
    order: Order,
    number: cl_uint,
    pointers: In<In<c_void>>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
) -> ClResult {
    check_device(&order).and(check_migration_flags(flags))?;
    for (index, &pointer) in ffi::required_list(pointers, number)?.iter().enumerate() {
        memory(pointer, sizes.slice(number as usize).map_or(0, |sizes| sizes[index]))?;
    }
    order.enqueue(CL_COMMAND_SVM_MIGRATE_MEM, Command::Marker)
}

pub fn set_argument(kernel: Id<Kernel>, index: cl_uint, pointer: In<c_void>) -> ClResult {
    let kernel = kernel.get()?;
    check_kernel(kernel)?;
    kernel.set_address(index as usize, pointer.address() as usize)
}

pub fn set_execution_info(kernel: Id<Kernel>, name: cl_kernel_exec_info, bytes: usize, value: In<c_void>) -> ClResult {
    check_kernel(kernel.get()?)?;
    let is_valid = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => bytes.is_multiple_of(size_of::<usize>()) && (bytes == 0 || !value.is_null()),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => bytes == size_of::<cl_bool>() && !value.is_null(),
        _ => false,
    };
    ensure(is_valid, CL_INVALID_VALUE, "the setting is unknown, or its value is null or of the wrong size")
}
