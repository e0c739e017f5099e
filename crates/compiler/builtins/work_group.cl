// Work-group collectives. Each sub-group folds its own lanes and leaves the result in local memory for the others.

#include "collective.h"

// Eight bytes for each sub-group. OpenCL C declares local memory only in kernels, so this is in work_group_scratch.ll.
local void *__lw_collective_scratch(void) __attribute__((const));

// Publishes each sub-group's `total` from its last lane, and folds those of the first `count` sub-groups.
#define FOLDS(T, name, identity)                                                                   \
    HELPER T fold_totals_##name(T total, uint count) {                                             \
        local T *totals = __lw_collective_scratch();                                               \
        if (__lw_lane() == sub_group_size() - 1) totals[sub_group_id()] = total;                   \
        __lw_barrier();                                                                            \
        T folded = identity;                                                                       \
        _Pragma("nounroll") for (uint i = 0; i < count; i++) folded = FOLD_##name(folded, totals[i]); \
        __lw_barrier();                                                                            \
        return folded;                                                                             \
    }                                                                                              \
    BUILTIN T work_group_reduce_##name(T x) {                                                      \
        return fold_totals_##name(sub_group_reduce_##name(x), sub_groups_for(group_items()));      \
    }                                                                                              \
    BUILTIN T work_group_scan_inclusive_##name(T x) {                                              \
        T within = sub_group_scan_inclusive_##name(x);                                             \
        return FOLD_##name(fold_totals_##name(within, sub_group_id()), within);                    \
    }                                                                                              \
    BUILTIN T work_group_scan_exclusive_##name(T x) {                                              \
        T within = sub_group_scan_exclusive_##name(x);                                             \
        return FOLD_##name(fold_totals_##name((T)FOLD_##name(within, x), sub_group_id()), within); \
    }
EACH_FOLD(FOLDS)

#define BROADCAST(T, ...)                                                                          \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {                        \
        local T *shared = __lw_collective_scratch();                                               \
        if (__lw_local_id(0) == x & __lw_local_id(1) == y & __lw_local_id(2) == z) *shared = value; \
        __lw_barrier();                                                                            \
        value = *shared;                                                                           \
        __lw_barrier();                                                                            \
        return value;                                                                              \
    }                                                                                              \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0); } \
    BUILTIN T work_group_broadcast(T value, size_t x) { return work_group_broadcast(value, x, 0, 0); }
EACH_TYPE(BROADCAST)

BUILTIN int work_group_any(int predicate) {
    return fold_totals_max(sub_group_any(predicate), sub_groups_for(group_items()));
}

BUILTIN int work_group_all(int predicate) { return !work_group_any(!predicate); }
