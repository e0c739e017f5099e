// Operations across a warp of 32. HIP's masks have 64 bits, of which the upper half is ignored and returned as zero.
//
// The `_sync` forms are templates, so a program that defines its own, as many do for AMD's sake, still compiles.
#pragma once

namespace __lw {
template <class _Tp> struct Words { unsigned word[(sizeof(_Tp) + 3) / 4]; };

template <class _Tp> __LW_DEVICE Words<_Tp> words_of(const _Tp &value) {
    Words<_Tp> words = {};
    __builtin_memcpy(&words, &value, sizeof(_Tp));
    return words;
}

template <class _Tp> __LW_DEVICE _Tp shuffle(unsigned mask, _Tp value, unsigned lane) {
    Words<_Tp> words = words_of(value);
#pragma unroll
    for (unsigned i = 0; i < sizeof words / 4; i++) words.word[i] = __lw_shuffle(mask, words.word[i], lane);
    __builtin_memcpy(&value, &words, sizeof(_Tp));
    return value;
}

// The lanes of `mask` whose value has the same bits as this lane's, found bit by bit.
template <class _Tp> __LW_DEVICE unsigned match(unsigned mask, _Tp value) {
    Words<_Tp> words = words_of(value);
    unsigned same = __lw_ballot(mask, 1);
    for (unsigned bit = 0; bit < 8 * sizeof(_Tp); bit++) {
        unsigned mine = words.word[bit / 32] >> bit % 32 & 1;
        same &= __lw_ballot(mask, mine) ^ (mine - 1);
    }
    return same;
}

// The lane that each kind of shuffle reads. A warp is cut into segments of `width` lanes.
__LW_DEVICE unsigned lane_at(int index, int width) { return (__lw_lane() & -width) | (index & (width - 1)); }
__LW_DEVICE unsigned lane_up(unsigned delta, int width) {
    return (__lw_lane() & (width - 1)) < delta ? __lw_lane() : __lw_lane() - delta;
}
__LW_DEVICE unsigned lane_down(unsigned delta, int width) {
    return (__lw_lane() & (width - 1)) + delta >= unsigned(width < 32 ? width : 32) ? __lw_lane() : __lw_lane() + delta;
}
__LW_DEVICE unsigned lane_xor(int flip, int width) {
    unsigned other = __lw_lane() ^ flip;
    return other > ((__lw_lane() | (width - 1)) & 31) ? __lw_lane() : other;
}
}  // namespace __lw

#define __LW_SHUFFLE(name, Operand, source) \
    template <class _Tp> __LW_DEVICE _Tp name##_sync(__lw_mask mask, _Tp value, Operand operand, int width = 32) { \
        return __lw::shuffle(mask, value, __lw::source(operand, width)); \
    } \
    template <class _Tp> __LW_DEVICE _Tp name(_Tp value, Operand operand, int width = 32) { \
        return __lw::shuffle(__lw_active_mask(), value, __lw::source(operand, width)); \
    }
__LW_SHUFFLE(__shfl, int, lane_at)
__LW_SHUFFLE(__shfl_up, unsigned, lane_up)
__LW_SHUFFLE(__shfl_down, unsigned, lane_down)
__LW_SHUFFLE(__shfl_xor, int, lane_xor)
#undef __LW_SHUFFLE

__LW_DEVICE unsigned __lane_id() { return __lw_lane(); }
__LW_DEVICE __lw_mask __lanemask_eq() { return 1u << __lw_lane(); }
__LW_DEVICE __lw_mask __lanemask_lt() { return (1u << __lw_lane()) - 1; }
__LW_DEVICE __lw_mask __lanemask_gt() { return ~1u << __lw_lane(); }

template <class = void> __LW_DEVICE __lw_mask __activemask() { return __lw_active_mask(); }
template <class = void> __LW_DEVICE void __syncwarp(__lw_mask mask = ~0u) { __lw_sub_group_barrier(mask); }

template <class = void> __LW_DEVICE __lw_mask __ballot_sync(__lw_mask mask, int vote) {
    return __lw_ballot(mask, vote);
}
template <class = void> __LW_DEVICE int __any_sync(__lw_mask mask, int vote) {
    return __lw_ballot(mask, vote) != 0;
}
template <class = void> __LW_DEVICE int __all_sync(__lw_mask mask, int vote) {
    return __lw_ballot(mask, !vote) == 0;
}
__LW_DEVICE __lw_mask __ballot(int vote) { return __lw_ballot(__lw_active_mask(), vote); }
__LW_DEVICE __lw_mask __ballot64(int vote) { return __ballot(vote); }
__LW_DEVICE int __any(int vote) { return __ballot(vote) != 0; }
__LW_DEVICE int __all(int vote) { return __ballot(!vote) == 0; }

template <class _Tp> __LW_DEVICE __lw_mask __match_any_sync(__lw_mask mask, _Tp value) {
    return __lw::match(mask, value);
}
template <class _Tp> __LW_DEVICE __lw_mask __match_all_sync(__lw_mask mask, _Tp value, int *all) {
    *all = __lw::match(mask, value) == __lw_ballot(mask, 1);
    return *all ? mask : 0;
}
template <class _Tp> __LW_DEVICE __lw_mask __match_any(_Tp value) {
    return __lw::match(__lw_active_mask(), value);
}
template <class _Tp> __LW_DEVICE __lw_mask __match_all(_Tp value, int *all) {
    return __match_all_sync<_Tp>(__lw_active_mask(), value, all);
}
