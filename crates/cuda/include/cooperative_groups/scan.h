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

template <unsigned Size, class Parent, class T, class Combine = plus<T>>
__LW_DEVICE T inclusive_scan(const thread_block_tile<Size, Parent, true> &tile, T value, Combine combine = Combine()) {
    unsigned warp = tile.thread_rank() / 32;
    value = inclusive_scan(tiled_partition<32>(tile), value, combine);
    T before = tile.__across_warps(value, 31, 0, warp, combine);
    return warp ? combine(before, value) : value;
}

template <unsigned Size, class Parent, class T, class Combine = plus<T>>
__LW_DEVICE T exclusive_scan(const thread_block_tile<Size, Parent, true> &tile, T value, Combine combine = Combine()) {
    unsigned rank = tile.thread_rank();
    value = inclusive_scan(tile, value, combine);
    T in_warp = __shfl_up_sync(~0u, value, 1);
    T warp_before = tile.__across_warps(value, 31, 0, rank / 32, [](T, T last) { return last; });
    return rank % 32 ? in_warp : rank ? warp_before : T();
}

}  // namespace cooperative_groups
