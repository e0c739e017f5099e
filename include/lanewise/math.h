// C's maths for the device. Most functions are only declared, under the mangled names of OpenCL C's built-ins, so that
// both languages run the same code and a program pays nothing to parse what it does not call.
#pragma once

// X(name, the built-in's name with its length)
#define __LW_UNARY_MATH(X) \
    X(acos, 4acos) X(acosh, 5acosh) X(asin, 4asin) X(asinh, 5asinh) X(atan, 4atan) X(atanh, 5atanh) X(cbrt, 4cbrt) \
    X(ceil, 4ceil) X(cos, 3cos) X(cosh, 4cosh) X(erf, 3erf) X(erfc, 4erfc) X(exp, 3exp) X(exp2, 4exp2) \
    X(expm1, 5expm1) X(fabs, 4fabs) X(floor, 5floor) X(lgamma, 6lgamma) X(log, 3log) X(log10, 5log10) \
    X(log1p, 5log1p) X(log2, 4log2) X(logb, 4logb) X(nearbyint, 4rint) X(rint, 4rint) X(round, 5round) X(sin, 3sin) \
    X(sinh, 4sinh) X(tan, 3tan) X(tanh, 4tanh) X(tgamma, 6tgamma) X(trunc, 5trunc)
#define __LW_BINARY_MATH(X) \
    X(atan2, 5atan2) X(copysign, 8copysign) X(fdim, 4fdim) X(fmax, 4fmax) X(fmin, 4fmin) X(fmod, 4fmod) \
    X(hypot, 5hypot) X(nextafter, 9nextafter) X(pow, 3pow) X(remainder, 9remainder)

#define __LW_BUILT_IN(mangled) __asm__("__lw_builtin_Z" #mangled) __attribute__((const))
#define __LW_UNARY(name, mangled) \
    __device__ float name##f(float) __LW_BUILT_IN(mangled##f); \
    __device__ double name(double) __LW_BUILT_IN(mangled##d);
#define __LW_BINARY(name, mangled) \
    __device__ float name##f(float, float) __LW_BUILT_IN(mangled##ff); \
    __device__ double name(double, double) __LW_BUILT_IN(mangled##dd);
__LW_UNARY_MATH(__LW_UNARY)
__LW_BINARY_MATH(__LW_BINARY)
__LW_UNARY(exp10, 5exp10)
__LW_UNARY(rsqrt, 5rsqrt)
__LW_UNARY(sinpi, 5sinpi)
__LW_UNARY(cospi, 5cospi)
#undef __LW_UNARY
#undef __LW_BINARY

// Defines the functions that are the same for both types. `f` is the suffix of their names, and `code` mangles `T`.
#define __LW_MATH(T, f, code) \
    __device__ int ilogb##f(T) __LW_BUILT_IN(5ilogb##code); \
    __device__ T ldexp##f(T, int) __LW_BUILT_IN(5ldexp##code##i); \
    __device__ T scalbn##f(T, int) __LW_BUILT_IN(5ldexp##code##i); \
    __device__ T powi##f(T, int) __LW_BUILT_IN(4pown##code##i); \
    __device__ T remquo##f(T, T, int *) __asm__("__lw_builtin_Z6remquo" #code #code "PU3AS4i"); \
    static __LW_DEVICE T sqrt##f(T x) { return __builtin_elementwise_sqrt(x); } \
    static __LW_DEVICE T fma##f(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); } \
    static __LW_DEVICE T nan##f(const char *) { return __builtin_nan##f(""); } \
    static __LW_DEVICE long lrint##f(T x) { return (long)rint##f(x); } \
    static __LW_DEVICE long lround##f(T x) { return (long)round##f(x); } \
    static __LW_DEVICE long long llrint##f(T x) { return (long long)rint##f(x); } \
    static __LW_DEVICE long long llround##f(T x) { return (long long)round##f(x); } \
    static __LW_DEVICE T scalbln##f(T x, long n) { return ldexp##f(x, n < -9999 ? -9999 : n > 9999 ? 9999 : int(n)); } \
    static __LW_DEVICE T frexp##f(T x, int *exponent) { \
        *exponent = x != 0 && __builtin_isfinite(x) ? ilogb##f(x) + 1 : 0; \
        return ldexp##f(x, -*exponent); \
    } \
    static __LW_DEVICE T modf##f(T x, T *whole) { \
        *whole = trunc##f(x); \
        return copysign##f(__builtin_isinf(x) ? T(0) : x - *whole, x); \
    } \
    static __LW_DEVICE void sincos##f(T x, T *sine, T *cosine) { *sine = sin##f(x), *cosine = cos##f(x); } \
    static __LW_DEVICE void sincospi##f(T x, T *sine, T *cosine) { *sine = sinpi##f(x), *cosine = cospi##f(x); } \
    static __LW_DEVICE T rcbrt##f(T x) { return 1 / cbrt##f(x); } \
    static __LW_DEVICE T rhypot##f(T x, T y) { return 1 / hypot##f(x, y); } \
    static __LW_DEVICE T norm3d##f(T x, T y, T z) { return hypot##f(hypot##f(x, y), z); } \
    static __LW_DEVICE T norm4d##f(T x, T y, T z, T w) { return hypot##f(hypot##f(x, y), hypot##f(z, w)); } \
    static __LW_DEVICE T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); } \
    static __LW_DEVICE T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); } \
    static __LW_DEVICE T norm##f(int count, const T *values) { \
        T length = 0; \
        for (int i = 0; i < count; i++) length = hypot##f(length, values[i]); \
        return length; \
    } \
    static __LW_DEVICE T rnorm##f(int count, const T *values) { return 1 / norm##f(count, values); }
__LW_MATH(float, f, f)
__LW_MATH(double, , d)
#undef __LW_MATH

static __LW_DEVICE int abs(int x) { return x < 0 ? 0u - x : x; }
static __LW_DEVICE long labs(long x) { return x < 0 ? 0ul - x : x; }
static __LW_DEVICE long long llabs(long long x) { return labs(x); }
static __LW_DEVICE float fdividef(float x, float y) { return x / y; }
