#define CHECK(condition) if (!(condition)) *failed_line = __LINE__
#define ADD(x, y) ((x) + (y))

// Folds the values of the items from `from` up to `end`.
#define LOOP(T, fold, start, from, end)                                   \
    ({ T sum = start; for (int j = from; j < end; j++) sum = fold(sum, (T)value(j)); sum; })
#define FOLDS(scope, T, name, fold, start, from, end)                                                  \
    CHECK(scope##_reduce_##name((T)value(i)) == LOOP(T, fold, start, from, end));                      \
    CHECK(scope##_scan_inclusive_##name((T)value(i)) == LOOP(T, fold, start, from, i + 1));            \
    CHECK(scope##_scan_exclusive_##name((T)value(i)) == LOOP(T, fold, start, from, i))
#define BOTH_SCOPES(...) FOLDS(sub_group, __VA_ARGS__, first, first + lanes); FOLDS(work_group, __VA_ARGS__, 0, items)

static long value(int item) { return (item * 37 % 101 - 50) * 0x100000001L; }

kernel void k(global int *failed_line, global int *memory) {
    const int i = get_local_linear_id(), width = get_local_size(0), items = width * get_local_size(1);
    const int lane = i % 32, first = i - lane, lanes = min(items - first, 32);
    CHECK(get_sub_group_size() == lanes && get_max_sub_group_size() == min(items, 32));
    CHECK(get_sub_group_id() == i / 32 && get_num_sub_groups() == (items + 31) / 32);

    BOTH_SCOPES(long, add, ADD, 0);
    BOTH_SCOPES(uint, min, min, UINT_MAX);
    BOTH_SCOPES(double, max, fmax, -INFINITY);
    FOLDS(sub_group, char, max, max, CHAR_MIN, first, first + lanes);
    CHECK(work_group_broadcast(value(i), width - 1, get_local_size(1) - 1) == value(items - 1));
    CHECK(work_group_any(i == items - 1) & !work_group_any(0) & !work_group_all(i) & !!work_group_all(2));
    CHECK(sub_group_any(lane == lanes - 1) & !sub_group_all(lane) & !!sub_group_all(2));

    CHECK(sub_group_broadcast((float2)(0, i), lanes - 1).y == first + lanes - 1);
    CHECK(sub_group_broadcast_first(i) == first && sub_group_elect() == !lane);
    CHECK(sub_group_shuffle_up(i, 3) == i - 3 || lane < 3);
    CHECK(sub_group_shuffle_down(i, 3) == i + 3 || lane + 3 >= lanes);
    CHECK(sub_group_rotate(i, -1) == first + (lane + lanes - 1) % lanes || lanes != min(items, 32));
    CHECK(sub_group_clustered_rotate(i, 1, 4) == i / 4 * 4 + (i + 1) % 4 || lanes % 4);
    CHECK(!!sub_group_non_uniform_all_equal(first) & sub_group_non_uniform_all_equal(i) == (lanes == 1));
    uint4 even = sub_group_ballot(lane % 2 == 0);
    CHECK(sub_group_ballot_bit_count(even) == (lanes + 1) / 2);
    CHECK(sub_group_ballot_find_msb(even) == (lanes - 1) / 2 * 2);
    CHECK(sub_group_ballot_inclusive_scan(even) == lane / 2 + 1);
    CHECK(sub_group_ballot_exclusive_scan(even) == (lane + 1) / 2);
    CHECK(popcount(get_sub_group_gt_mask().x) == lanes - 1 - lane);

    local int staged[100];
    for (int j = i; j < 300; j += items) memory[j] = j;
    barrier(CLK_GLOBAL_MEM_FENCE);
    event_t copied = async_work_group_strided_copy(staged, memory, 100, 3, 0);
    wait_group_events(1, &copied);
    CHECK(staged[99 - i] == 3 * (99 - i));

    global atomic_int *counter = (global atomic_int *)memory + 300;
    for (int seen = -1; !atomic_compare_exchange_weak(counter, &seen, seen + 1);) {}
    atomic_fetch_sub_explicit(counter, 3, memory_order_relaxed);
    barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(atomic_load(counter) == -2 * items);
}
