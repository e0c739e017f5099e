// Integer intrinsics, casts that keep the bits, and loads and stores with cache hints.
#pragma once

__LW_DEVICE __lw_count __popc(unsigned x) { return __builtin_popcount(x); }
__LW_DEVICE __lw_count __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__LW_DEVICE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
__LW_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
__LW_DEVICE __lw_count __ffs(int x) { return __builtin_ffs(x); }
__LW_DEVICE __lw_count __ffsll(long long x) { return __builtin_ffsll(x); }
__LW_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__LW_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

// The position of the `offset`th set bit of `mask`, counting from bit `base`, downwards if `offset` is negative.
__LW_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return mask >> base & 1 ? base : ~0u;
    for (int step = offset > 0 ? 1 : -1; base < 32; base += step) {
        if (mask >> base & 1 && (offset -= step) == 0) return base;
    }
    return ~0u;
}

namespace __lw {
__LW_DEVICE uint64_t join(unsigned high, unsigned low) { return uint64_t(high) << 32 | low; }
}  // namespace __lw

__LW_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    unsigned result = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        unsigned selector = selectors >> 4 * i;
        result |= ((selector & 4 ? high : low) >> 8 * (selector & 3) & 0xff) << 8 * i;
    }
    return result;
}

__LW_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return __builtin_elementwise_fshl(high, low, by);
}
__LW_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return __builtin_elementwise_fshr(high, low, by);
}
__LW_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
    return by >= 32 ? low : __funnelshift_l(low, high, by);
}
__LW_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
    return by >= 32 ? high : __funnelshift_r(low, high, by);
}

#define __LW_BIT_FIELDS(T, size) \
    __LW_DEVICE T __bitextract_u##size(T from, unsigned offset, unsigned width) { \
        return from >> offset % size & ((T(1) << width % size) - 1); \
    } \
    __LW_DEVICE T __bitinsert_u##size(T into, T field, unsigned offset, unsigned width) { \
        T mask = ((T(1) << width % size) - 1) << offset % size; \
        return (into & ~mask) | (field << offset % size & mask); \
    }
__LW_BIT_FIELDS(uint32_t, 32)
__LW_BIT_FIELDS(uint64_t, 64)
#undef __LW_BIT_FIELDS

__device__ int __mulhi(int, int) __LW_BUILT_IN(6mul_hiii);
__device__ unsigned __umulhi(unsigned, unsigned) __LW_BUILT_IN(6mul_hijj);
__device__ long long __mul64hi(long long, long long) __LW_BUILT_IN(6mul_hill);
__device__ unsigned long long __umul64hi(unsigned long long, unsigned long long) __LW_BUILT_IN(6mul_himm);
__LW_DEVICE int __mul24(int x, int y) { return unsigned(int(unsigned(x) << 8) >> 8) * (int(unsigned(y) << 8) >> 8); }
__LW_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
__LW_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
__LW_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
__LW_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
__LW_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }
__LW_DEVICE unsigned __sad(int x, int y, unsigned z) { return z + (x > y ? unsigned(x) - y : unsigned(y) - x); }
__LW_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned z) { return z + (x > y ? x - y : y - x); }

__LW_DEVICE int __float_as_int(float x) { return __lw::bits<int>(x); }
__LW_DEVICE unsigned __float_as_uint(float x) { return __lw::bits<unsigned>(x); }
__LW_DEVICE float __int_as_float(int x) { return __lw::bits<float>(x); }
__LW_DEVICE float __uint_as_float(unsigned x) { return __lw::bits<float>(x); }
__LW_DEVICE long long __double_as_longlong(double x) { return __lw::bits<long long>(x); }
__LW_DEVICE double __longlong_as_double(long long x) { return __lw::bits<double>(x); }
__LW_DEVICE int __double2hiint(double x) { return __lw::bits<long long>(x) >> 32; }
__LW_DEVICE int __double2loint(double x) { return __lw::bits<long long>(x); }
__LW_DEVICE double __hiloint2double(int high, int low) { return __lw::bits<double>(__lw::join(high, low)); }

template <class _Tp> __LW_DEVICE _Tp __ldg(const _Tp *address) { return *address; }
template <class _Tp> __LW_DEVICE _Tp __ldca(const _Tp *address) { return *address; }
template <class _Tp> __LW_DEVICE _Tp __ldcg(const _Tp *address) { return *address; }
template <class _Tp> __LW_DEVICE _Tp __ldcs(const _Tp *address) { return *address; }

__LW_DEVICE long long clock64() { return __lw_clock(); }
__LW_DEVICE long long wall_clock64() { return __lw_clock(); }
