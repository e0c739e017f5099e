// Reductions over the lanes of a tile or a coalesced group.
#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {

#define __LW_OPERATION(name, result) \
    template <class T> struct name { \
        __LW_DEVICE T operator()(T a, T b) const { return result; } \
    };
__LW_OPERATION(plus, a + b)
__LW_OPERATION(less, b < a ? b : a)
__LW_OPERATION(greater, a < b ? b : a)
__LW_OPERATION(bit_and, a & b)
__LW_OPERATION(bit_or, a | b)
__LW_OPERATION(bit_xor, a ^ b)
#undef __LW_OPERATION

template <class Group, class T, class Combine> __LW_DEVICE T reduce(const Group &group, T value, Combine combine) {
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        T other = group.shfl_down(value, distance);
        if (group.thread_rank() + distance < group.size()) value = combine(value, other);
    }
    return group.shfl(value, 0);
}

template <unsigned Size, class Parent, class T, class Combine>
__LW_DEVICE T reduce(const thread_block_tile<Size, Parent, true> &tile, T value, Combine combine) {
    return tile.__across_warps(reduce(tiled_partition<32>(tile), value, combine), 0, 0, Size / 32, combine);
}

}  // namespace cooperative_groups
