// What sub-group and work-group functions share: moving any type between lanes, and the operations that they fold with.

#include "prelude.h"

HELPER uint sub_group_id(void) { return (uint)linear_local_id() / SUB_GROUP_SIZE; }
HELPER uint sub_groups_for(uint items) { return (items + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE; }

HELPER uint sub_group_size(void) {
    // The first test is decided at compile time once the group's size is known.
    if (group_items() % SUB_GROUP_SIZE == 0) return SUB_GROUP_SIZE;
    return __builtin_elementwise_min(group_items() - sub_group_id() * SUB_GROUP_SIZE, SUB_GROUP_SIZE);
}

// The lanes that exist.
HELPER uint members(void) { return UINT_MAX >> (SUB_GROUP_SIZE - sub_group_size()); }

#define FROM_LANE(T, S, U, ...)                                                          \
    HELPER T from_lane(uint mask, T x, uint lane) {                                      \
        ulong bits = as_##U(x), moved = __lw_shuffle(mask, bits, lane);                  \
        if (sizeof(T) == 8) moved |= (ulong)__lw_shuffle(mask, bits >> 32, lane) << 32;  \
        return as_##T((U)moved);                                                         \
    }
EACH_TYPE(FROM_LANE)

#define FOLD_add(x, y) ((x) + (y))
#define FOLD_min __builtin_elementwise_min
#define FOLD_max __builtin_elementwise_max

// X(type, operation, its identity)
#define INTEGER_FOLDS(T, S, U, X) X(T, add, 0) X(T, min, LARGEST(T)) X(T, max, SMALLEST(T))
#define FLOAT_FOLDS(T, S, U, X) X(T, add, 0) X(T, min, INFINITY) X(T, max, -INFINITY)
#define EACH_FOLD(X) EACH_INTEGER(INTEGER_FOLDS, X) EACH_FLOAT(FLOAT_FOLDS, X)
