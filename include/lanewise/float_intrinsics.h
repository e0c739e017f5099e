// The fast maths intrinsics, and arithmetic and conversions with a stated rounding.
//
// No device changes its rounding mode. A conversion is rounded to nearest, and moves to its neighbour if the sign of its
// error says so. The built-in library does the same for arithmetic.
#pragma once

__device__ float __sinf(float) __LW_BUILT_IN(10native_sinf);
__device__ float __cosf(float) __LW_BUILT_IN(10native_cosf);
__device__ float __tanf(float) __LW_BUILT_IN(10native_tanf);
__device__ float __expf(float) __LW_BUILT_IN(10native_expf);
__device__ float __exp10f(float) __LW_BUILT_IN(12native_exp10f);
__device__ float __logf(float) __LW_BUILT_IN(10native_logf);
__device__ float __log2f(float) __LW_BUILT_IN(11native_log2f);
__device__ float __log10f(float) __LW_BUILT_IN(12native_log10f);
__device__ float __powf(float, float) __LW_BUILT_IN(3powff);
__device__ float __fdividef(float, float) __LW_BUILT_IN(13native_divideff);
static __LW_DEVICE void __sincosf(float x, float *sine, float *cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
__LW_DEVICE float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }
__LW_DEVICE float __frsqrt_rn(float x) { return float(1 / sqrt(double(x))); }

namespace __lw {
enum Rounding { rn, rz, rd, ru };

// `nearest`, rounded as `mode` asks. `excess` has the sign of the exact value less `nearest`.
template <class _Tp, class _Ep> __LW_DEVICE _Tp settle(Rounding mode, _Tp nearest, _Ep excess) {
    bool up = excess > 0 && (mode == ru || (mode == rz && nearest < 0));
    bool down = excess < 0 && (mode == rd || (mode == rz && nearest > 0));
    return up || down ? nextafter(nearest, _Tp(up ? infinity : -infinity)) : nearest;
}

#define __LW_DECLARE(T, code) \
    __device__ T add(T, T, Rounding) __LW_BUILT_IN(16__lw_rounded_add##code##code##i); \
    __device__ T multiply(T, T, Rounding) __LW_BUILT_IN(16__lw_rounded_mul##code##code##i); \
    __device__ T divide(T, T, Rounding) __LW_BUILT_IN(16__lw_rounded_div##code##code##i); \
    __device__ T root(T, Rounding) __LW_BUILT_IN(17__lw_rounded_sqrt##code##i); \
    __device__ T fuse(T, T, T, Rounding) __LW_BUILT_IN(16__lw_rounded_fma##code##code##code##i);
__LW_DECLARE(float, f)
__LW_DECLARE(double, d)
#undef __LW_DECLARE

template <class _Tp> __LW_DEVICE _Tp whole(Rounding mode, _Tp x) {
    return mode == rn ? rint(x) : mode == rz ? trunc(x) : mode == rd ? floor(x) : ceil(x);
}

template <class _Ip> constexpr _Ip lowest() { return _Ip(-1) < 0 ? _Ip(1ull << (8 * sizeof(_Ip) - 1)) : _Ip(0); }

// Saturates, and takes NaN to zero, as GPUs do.
template <class _Ip, class _Tp> __LW_DEVICE _Ip to_integer(Rounding mode, _Tp x) {
    constexpr _Ip least = lowest<_Ip>(), greatest = ~least;
    x = whole(mode, x);
    return x != x ? 0 : x <= _Tp(least) ? least : x >= _Tp(greatest) ? greatest : _Ip(x);
}

template <class _Tp, class _Ip> __LW_DEVICE _Tp from_integer(Rounding mode, _Ip n) {
    constexpr _Tp past = _Tp(_Ip(~lowest<_Ip>()) / 2 + 1) * 2;
    _Tp nearest = _Tp(n);
    return settle(mode, nearest, nearest >= past ? -1 : (n > _Ip(nearest)) - (n < _Ip(nearest)));
}

__LW_DEVICE float narrow(Rounding mode, double x) {
#pragma clang fp contract(off)
    return settle(mode, float(x), x - float(x));
}
}  // namespace __lw

#define __LW_ARITHMETIC(mode, prefix, T) \
    __LW_DEVICE T prefix##add_##mode(T a, T b) { return __lw::add(a, b, __lw::mode); } \
    __LW_DEVICE T prefix##sub_##mode(T a, T b) { return __lw::add(a, -b, __lw::mode); } \
    __LW_DEVICE T prefix##mul_##mode(T a, T b) { return __lw::multiply(a, b, __lw::mode); } \
    __LW_DEVICE T prefix##div_##mode(T a, T b) { return __lw::divide(a, b, __lw::mode); } \
    __LW_DEVICE T prefix##rcp_##mode(T a) { return __lw::divide(T(1), a, __lw::mode); } \
    __LW_DEVICE T prefix##sqrt_##mode(T a) { return __lw::root(a, __lw::mode); }
#define __LW_CONVERSIONS(mode, name, I) \
    __LW_DEVICE I __float2##name##_##mode(float x) { return __lw::to_integer<I>(__lw::mode, x); } \
    __LW_DEVICE I __double2##name##_##mode(double x) { return __lw::to_integer<I>(__lw::mode, x); } \
    __LW_DEVICE float __##name##2float_##mode(I n) { return __lw::from_integer<float>(__lw::mode, n); } \
    __LW_DEVICE double __##name##2double_##mode(I n) { return __lw::from_integer<double>(__lw::mode, n); }
#define __LW_ROUNDED(mode) \
    __LW_ARITHMETIC(mode, __f, float) \
    __LW_ARITHMETIC(mode, __d, double) \
    __LW_CONVERSIONS(mode, int, int) \
    __LW_CONVERSIONS(mode, uint, unsigned) \
    __LW_CONVERSIONS(mode, ll, long long) \
    __LW_CONVERSIONS(mode, ull, unsigned long long) \
    __LW_DEVICE float __fmaf_##mode(float a, float b, float c) { return __lw::fuse(a, b, c, __lw::mode); } \
    __LW_DEVICE double __fma_##mode(double a, double b, double c) { return __lw::fuse(a, b, c, __lw::mode); } \
    __LW_DEVICE float __double2float_##mode(double x) { return __lw::narrow(__lw::mode, x); }
__LW_ROUNDED(rn)
__LW_ROUNDED(rz)
__LW_ROUNDED(rd)
__LW_ROUNDED(ru)
#undef __LW_ROUNDED
#undef __LW_CONVERSIONS
#undef __LW_ARITHMETIC
