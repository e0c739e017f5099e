/* The channel format of an element type. */
#pragma once

#include <hip/driver_types.h>
#include <hip/hip_vector_types.h>

__LW_BOTH hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind) {
    hipChannelFormatDesc format = {x, y, z, w, kind};
    return format;
}

#ifdef __cplusplus
namespace __lw {
template <class _Tp, class = void> struct Channels {
    typedef _Tp Channel;
    static constexpr int count = 1;
};
template <class _Tp> struct Channels<_Tp, decltype(void(sizeof(_Tp::x)))> {
    typedef decltype(_Tp::x) Channel;
    static constexpr int count = sizeof(_Tp) / sizeof(Channel);
};
}  // namespace __lw

template <class _Tp> __LW_BOTH hipChannelFormatDesc hipCreateChannelDesc() {
    typedef typename __lw::Channels<_Tp>::Channel Channel;
    const int count = __lw::Channels<_Tp>::count, bits = 8 * sizeof(Channel);
    const hipChannelFormatKind kind = Channel(0.5f) != Channel(0) ? hipChannelFormatKindFloat
                                      : Channel(-1) < Channel(1)  ? hipChannelFormatKindSigned
                                                                  : hipChannelFormatKindUnsigned;
    return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}

__LW_BOTH hipChannelFormatDesc hipCreateChannelDescHalf() { return {16, 0, 0, 0, hipChannelFormatKindFloat}; }
__LW_BOTH hipChannelFormatDesc hipCreateChannelDescHalf1() { return hipCreateChannelDescHalf(); }
__LW_BOTH hipChannelFormatDesc hipCreateChannelDescHalf2() { return {16, 16, 0, 0, hipChannelFormatKindFloat}; }
__LW_BOTH hipChannelFormatDesc hipCreateChannelDescHalf4() { return {16, 16, 16, 16, hipChannelFormatKindFloat}; }
#endif
