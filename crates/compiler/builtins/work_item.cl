// Ids and sizes, barriers, fences, and what a generic pointer points to.

#include "prelude.h"

// A primitive takes only a literal dimension.
#define PER_DIMENSION(name, primitive, beyond)                            \
    BUILTIN size_t name(uint dim) {                                       \
        ulong x = primitive(0), y = primitive(1), z = primitive(2);       \
        return dim == 0 ? x : dim == 1 ? y : dim == 2 ? z : beyond;       \
    }
PER_DIMENSION(get_global_id, __lw_global_id, 0)
PER_DIMENSION(get_local_id, __lw_local_id, 0)
PER_DIMENSION(get_group_id, __lw_group_id, 0)
PER_DIMENSION(get_global_offset, __lw_global_offset, 0)
PER_DIMENSION(get_global_size, __lw_global_size, 1)
PER_DIMENSION(get_local_size, __lw_local_size, 1)
PER_DIMENSION(get_enqueued_local_size, __lw_enqueued_local_size, 1)
PER_DIMENSION(get_num_groups, __lw_num_groups, 1)

BUILTIN uint get_work_dim(void) { return __lw_work_dim(); }
BUILTIN size_t get_local_linear_id(void) { return linear_local_id(); }

BUILTIN size_t get_global_linear_id(void) {
#define FROM_OFFSET(dim) (__lw_global_id(dim) - __lw_global_offset(dim))
    return (FROM_OFFSET(2) * __lw_global_size(1) + FROM_OFFSET(1)) * __lw_global_size(0) + FROM_OFFSET(0);
}

BUILTIN void barrier(cl_mem_fence_flags flags) { __lw_barrier(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __lw_barrier(); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    bool beyond_group = scope == memory_scope_device || scope == memory_scope_all_devices;
    if (beyond_group) __atomic_thread_fence(__ATOMIC_RELEASE);
    __lw_barrier();
    if (beyond_group) __atomic_thread_fence(__ATOMIC_ACQUIRE);
}

BUILTIN void mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQ_REL); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_RELEASE); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    __atomic_thread_fence(order);
}

enum { PRIVATE_SPACE = 0, GLOBAL_SPACE = 1, LOCAL_SPACE = 3 };

// Clang turns `to_global` and its kin into calls to these.
global void *__to_global(generic void *p) { return __lw_address_space(p) == GLOBAL_SPACE ? (global void *)p : 0; }
local void *__to_local(generic void *p) { return __lw_address_space(p) == LOCAL_SPACE ? (local void *)p : 0; }
private void *__to_private(generic void *p) { return __lw_address_space(p) == PRIVATE_SPACE ? (private void *)p : 0; }

BUILTIN cl_mem_fence_flags get_fence(const generic void *p) {
    return __lw_address_space(p) == LOCAL_SPACE ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
