// Prefix sums over the lanes of a tile or a coalesced group.
#pragma once

#include <cooperative_groups/reduce.h>

namespace cooperative_groups {

template <class Group, class T, class Combine = plus<T>>
__LW_DEVICE T inclusive_scan(const Group &group, T value, Combine combine = Combine()) {
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        T other = group.shfl_up(value, distance);
        if (group.thread_rank() >= distance) value = combine(other, value);
    }
    return value;
}

template <class Group, class T, class Combine = plus<T>>
__LW_DEVICE T exclusive_scan(const Group &group, T value, Combine combine = Combine()) {
    T before = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() ? before : T();
}

}  // namespace cooperative_groups
