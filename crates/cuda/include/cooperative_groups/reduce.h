// Reductions over the lanes of a tile or a coalesced group.
#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {

#define __LW_OPERATION(name, result) \
    template <class _Tp> struct name { \
        __LW_DEVICE _Tp operator()(_Tp a, _Tp b) const { return result; } \
    };
__LW_OPERATION(plus, a + b)
__LW_OPERATION(less, b < a ? b : a)
__LW_OPERATION(greater, a < b ? b : a)
__LW_OPERATION(bit_and, a & b)
__LW_OPERATION(bit_or, a | b)
__LW_OPERATION(bit_xor, a ^ b)
#undef __LW_OPERATION

template <class Group, class _Tp, class Combine>
__LW_DEVICE _Tp reduce(const Group &group, _Tp value, Combine combine) {
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        _Tp other = group.shfl_down(value, distance);
        if (group.thread_rank() + distance < group.size()) value = combine(value, other);
    }
    return group.shfl(value, 0);
}

template <unsigned Size, class Parent, class _Tp, class Combine>
__LW_DEVICE _Tp reduce(const thread_block_tile<Size, Parent, true> &tile, _Tp value, Combine combine) {
    return tile.__across_warps(reduce(tiled_partition<32>(tile), value, combine), 0, 0, Size / 32, combine);
}

}  // namespace cooperative_groups
