// Copies between global and local memory. The group's items share the work at once, and waiting is a barrier.

#include "prelude.h"

#define COPY(T, to_space, from_space, to_index, from_index)                                                      \
    BUILTIN event_t async_work_group_strided_copy(to_space T *to, const from_space T *from, size_t count,        \
                                                  size_t stride, event_t event) {                                \
        _Pragma("nounroll") for (size_t i = linear_local_id(); i < count; i += group_items())                    \
            to[to_index] = from[from_index];                                                                     \
        return event;                                                                                            \
    }                                                                                                            \
    BUILTIN event_t async_work_group_copy(to_space T *to, const from_space T *from, size_t count, event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event);                                         \
    }
#define COPIES(T, N)                              \
    COPY(T##N, local, global, i, i * stride)      \
    COPY(T##N, global, local, i * stride, i)      \
    BUILTIN void prefetch(const global T##N *p, size_t count) {}
#define OF_EACH_LENGTH(T, ...) COPIES(T, ) EACH_LENGTH(COPIES, T)
EACH_TYPE(OF_EACH_LENGTH)

BUILTIN void wait_group_events(int count, event_t *events) { __lw_barrier(); }
