// Prefix sums over the lanes of a tile or a coalesced group.
#pragma once

#include <cooperative_groups/reduce.h>

namespace cooperative_groups {

template <class Group, class _Tp, class Combine = plus<_Tp>>
__LW_DEVICE _Tp inclusive_scan(const Group &group, _Tp value, Combine combine = Combine()) {
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        _Tp other = group.shfl_up(value, distance);
        if (group.thread_rank() >= distance) value = combine(other, value);
    }
    return value;
}

template <class Group, class _Tp, class Combine = plus<_Tp>>
__LW_DEVICE _Tp exclusive_scan(const Group &group, _Tp value, Combine combine = Combine()) {
    _Tp before = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() ? before : _Tp();
}

template <unsigned Size, class Parent, class _Tp, class Combine = plus<_Tp>>
__LW_DEVICE _Tp inclusive_scan(const thread_block_tile<Size, Parent, true> &tile, _Tp value, Combine combine = Combine()) {
    unsigned warp = tile.thread_rank() / 32;
    value = inclusive_scan(tiled_partition<32>(tile), value, combine);
    _Tp before = tile.__across_warps(value, 31, 0, warp, combine);
    return warp ? combine(before, value) : value;
}

template <unsigned Size, class Parent, class _Tp, class Combine = plus<_Tp>>
__LW_DEVICE _Tp exclusive_scan(const thread_block_tile<Size, Parent, true> &tile, _Tp value, Combine combine = Combine()) {
    unsigned rank = tile.thread_rank();
    value = inclusive_scan(tile, value, combine);
    _Tp in_warp = __shfl_up_sync(~0u, value, 1);
    _Tp warp_before = tile.__across_warps(value, 31, 0, rank / 32, [](_Tp, _Tp last) { return last; });
    return rank % 32 ? in_warp : rank ? warp_before : _Tp();
}

}  // namespace cooperative_groups
