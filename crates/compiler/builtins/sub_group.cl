// Sub-groups: the core functions, which every member calls, and the extensions, which any subset may.

#include "collective.h"

HELPER uint enqueued_items(void) {
    return __lw_enqueued_local_size(0) * __lw_enqueued_local_size(1) * __lw_enqueued_local_size(2);
}

BUILTIN uint get_sub_group_size(void) { return sub_group_size(); }
BUILTIN uint get_max_sub_group_size(void) { return __builtin_elementwise_min(enqueued_items(), SUB_GROUP_SIZE); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_for(group_items()); }
BUILTIN uint get_sub_group_id(void) { return sub_group_id(); }
BUILTIN uint get_sub_group_local_id(void) { return __lw_lane(); }
BUILTIN uint get_enqueued_num_sub_groups(void) { return sub_groups_for(enqueued_items()); }

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __lw_sub_group_barrier(members()); }

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    bool beyond_sub_group = scope != memory_scope_sub_group && scope != memory_scope_work_item;
    if (beyond_sub_group) __atomic_thread_fence(__ATOMIC_RELEASE);
    __lw_sub_group_barrier(members());
    if (beyond_sub_group) __atomic_thread_fence(__ATOMIC_ACQUIRE);
}

BUILTIN int sub_group_all(int predicate) { return __lw_ballot(members(), !predicate) == 0; }
BUILTIN int sub_group_any(int predicate) { return __lw_ballot(members(), predicate) != 0; }

// A butterfly would lose values that pass through lanes which a short sub-group lacks, so a reduction is a tree.
#define FOLDS(T, name, identity)                                                 \
    BUILTIN T sub_group_reduce_##name(T x) {                                     \
        UNROLLED(step, 5) {                                                      \
            uint lane = __lw_lane() ^ (16 >> step);                              \
            T other = from_lane(members(), x, lane);                             \
            x = lane < sub_group_size() ? FOLD_##name(x, other) : x;             \
        }                                                                        \
        return from_lane(members(), x, 0);                                       \
    }                                                                            \
    BUILTIN T sub_group_scan_inclusive_##name(T x) {                             \
        UNROLLED(step, 5) {                                                      \
            T other = from_lane(members(), x, __lw_lane() - (1 << step));        \
            x = __lw_lane() >= 1 << step ? FOLD_##name(other, x) : x;            \
        }                                                                        \
        return x;                                                                \
    }                                                                            \
    BUILTIN T sub_group_scan_exclusive_##name(T x) {                             \
        T before = from_lane(members(), sub_group_scan_inclusive_##name(x), __lw_lane() - 1); \
        return __lw_lane() ? before : (T)identity;                               \
    }
EACH_FOLD(FOLDS)

HELPER uint first_active(void) { return __builtin_ctz(__lw_active_mask()); }
HELPER uint active_ballot(int predicate) { return __lw_ballot(__lw_active_mask(), predicate); }

HELPER uint rotated_lane(int delta) {
    int size = get_max_sub_group_size();
    uint lane = __lw_lane() + (delta % size + size) % size;
    return lane < size ? lane : lane - size;
}

#define MOVES(T, ...)                                                                                         \
    BUILTIN T sub_group_broadcast(T x, uint lane) { return from_lane(members(), x, lane); }                   \
    BUILTIN T sub_group_shuffle(T x, uint lane) { return from_lane(__lw_active_mask(), x, lane); }            \
    BUILTIN T sub_group_non_uniform_broadcast(T x, uint lane) { return sub_group_shuffle(x, lane); }          \
    BUILTIN T sub_group_broadcast_first(T x) { return sub_group_shuffle(x, first_active()); }                 \
    BUILTIN T sub_group_shuffle_xor(T x, uint mask) { return sub_group_shuffle(x, __lw_lane() ^ mask); }      \
    BUILTIN T sub_group_shuffle_up(T x, uint delta) { return sub_group_shuffle(x, __lw_lane() - delta); }     \
    BUILTIN T sub_group_shuffle_down(T x, uint delta) { return sub_group_shuffle(x, __lw_lane() + delta); }   \
    BUILTIN T sub_group_rotate(T x, int delta) { return sub_group_shuffle(x, rotated_lane(delta)); }          \
    BUILTIN T sub_group_clustered_rotate(T x, int delta, uint cluster) {                                      \
        return sub_group_shuffle(x, (__lw_lane() & -cluster) | ((__lw_lane() + delta) & (cluster - 1)));      \
    }                                                                                                         \
    BUILTIN int sub_group_non_uniform_all_equal(T x) { return !active_ballot(x != sub_group_broadcast_first(x)); }
EACH_TYPE(MOVES)

BUILTIN int sub_group_elect(void) { return __lw_lane() == first_active(); }
BUILTIN int sub_group_non_uniform_all(int predicate) { return active_ballot(!predicate) == 0; }
BUILTIN int sub_group_non_uniform_any(int predicate) { return active_ballot(predicate) != 0; }

// The bits that count are those of the launch's largest sub-group, even in a shorter one.
HELPER uint counted(uint4 ballot) { return ballot.x & UINT_MAX >> (SUB_GROUP_SIZE - get_max_sub_group_size()); }
HELPER uint4 as_ballot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }
HELPER uint lanes_below(void) { return (1u << __lw_lane()) - 1; }
HELPER uint lanes_through(void) { return (2u << __lw_lane()) - 1; }

BUILTIN uint4 sub_group_ballot(int predicate) { return as_ballot(active_ballot(predicate)); }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> __lw_lane() & 1; }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return ballot.x >> lane & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return __builtin_popcount(counted(ballot)); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) { return __builtin_popcount(ballot.x & lanes_through()); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return __builtin_popcount(ballot.x & lanes_below()); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return __builtin_ctzg(counted(ballot), -1); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return 31 - __builtin_clzg(counted(ballot), 32); }
BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(1u << __lw_lane()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(~lanes_below() & members()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(~lanes_through() & members()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(lanes_through()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(lanes_below()); }
