// C++'s overloads of the device's maths, in the global namespace and in `std`, and `min` and `max`.
#pragma once

namespace __lw {
// The type that the standard library computes in for arguments of mixed type; for anything but numbers, no type.
template <class _Tp, bool = __is_arithmetic(_Tp) || __is_enum(_Tp)> struct Real {};
template <class _Tp> struct Real<_Tp, true> { typedef double type; };
template <> struct Real<float> { typedef float type; };
template <> struct Real<_Float16> { typedef float type; };
template <> struct Real<long double> {};
template <class _Tp, class _Up = _Tp, class _Vp = _Tp>
using Promoted = decltype(typename Real<_Tp>::type() + typename Real<_Up>::type() + typename Real<_Vp>::type());
template <class _Tp, bool = __is_arithmetic(_Tp)> struct Number {};
template <class _Tp> struct Number<_Tp, true> { typedef _Tp type; };
template <class _Tp, class _Up> using Common = decltype(typename Number<_Tp>::type() + typename Number<_Up>::type());
}  // namespace __lw

#ifdef __LW_AT_RUN_TIME
#define __LW_IN_STD(name)
#else
#define __LW_IN_STD(name) namespace std { using ::name; }
#endif

#define __LW_OVERLOAD(Result, name, parameters, ...) \
    static __LW_DEVICE Result name parameters { return name##f(__VA_ARGS__); } \
    __LW_IN_STD(name)
#define __LW_UNARY(name, mangled) \
    template <class _Tp, class _Rp = __lw::Promoted<_Tp>> static __LW_DEVICE _Rp name(_Tp x) { return name(_Rp(x)); } \
    __LW_OVERLOAD(float, name, (float x), x)
#define __LW_BINARY(name, mangled) \
    template <class _Tp, class _Up, class _Rp = __lw::Promoted<_Tp, _Up>> static __LW_DEVICE _Rp name(_Tp x, _Up y) { \
        return name(_Rp(x), _Rp(y)); \
    } \
    __LW_OVERLOAD(float, name, (float x, float y), x, y)
__LW_UNARY_MATH(__LW_UNARY)
__LW_UNARY(sqrt, )
__LW_BINARY_MATH(__LW_BINARY)

template <class _Tp, class _Up, class _Vp, class _Rp = __lw::Promoted<_Tp, _Up, _Vp>>
static __LW_DEVICE _Rp fma(_Tp x, _Up y, _Vp z) {
    return fma(_Rp(x), _Rp(y), _Rp(z));
}
__LW_OVERLOAD(float, fma, (float x, float y, float z), x, y, z)
__LW_OVERLOAD(float, frexp, (float x, int *exponent), x, exponent)
__LW_OVERLOAD(float, ldexp, (float x, int exponent), x, exponent)
__LW_OVERLOAD(float, scalbn, (float x, int exponent), x, exponent)
__LW_OVERLOAD(float, scalbln, (float x, long exponent), x, exponent)
__LW_OVERLOAD(float, modf, (float x, float *whole), x, whole)
__LW_OVERLOAD(float, remquo, (float x, float y, int *quotient), x, y, quotient)
__LW_OVERLOAD(int, ilogb, (float x), x)
__LW_OVERLOAD(long, lrint, (float x), x)
__LW_OVERLOAD(long, lround, (float x), x)
__LW_OVERLOAD(long long, llrint, (float x), x)
__LW_OVERLOAD(long long, llround, (float x), x)

static __LW_DEVICE long abs(long x) { return labs(x); }
static __LW_DEVICE long long abs(long long x) { return llabs(x); }
static __LW_DEVICE float abs(float x) { return fabsf(x); }
static __LW_DEVICE double abs(double x) { return fabs(x); }
__LW_IN_STD(abs)

#define __LW_TEST(name) \
    static __LW_DEVICE bool name(float x) { return __builtin_##name(x); } \
    static __LW_DEVICE bool name(double x) { return __builtin_##name(x); } \
    template <class _Tp, class _Rp = __lw::Promoted<_Tp>> static __LW_DEVICE bool name(_Tp x) { return name(_Rp(x)); } \
    __LW_IN_STD(name)
__LW_TEST(isfinite)
__LW_TEST(isinf)
__LW_TEST(isnan)
__LW_TEST(isnormal)
__LW_TEST(signbit)

// Numbers of mixed type are compared as C++ would compare them, and a NaN loses to any number. A program's own `min`
// of either form is preferred to these: a function because they are templates, and a template because these are the
// more general.
namespace __lw {
template <class _Tp> __LW_BOTH _Tp least(_Tp a, _Tp b) { return b < a ? b : a; }
template <class _Tp> __LW_BOTH _Tp greatest(_Tp a, _Tp b) { return a < b ? b : a; }
__LW_DEVICE float least(float a, float b) { return fminf(a, b); }
__LW_DEVICE double least(double a, double b) { return fmin(a, b); }
__LW_DEVICE float greatest(float a, float b) { return fmaxf(a, b); }
__LW_DEVICE double greatest(double a, double b) { return fmax(a, b); }
__host__ inline float least(float a, float b) { return __builtin_fminf(a, b); }
__host__ inline double least(double a, double b) { return __builtin_fmin(a, b); }
__host__ inline float greatest(float a, float b) { return __builtin_fmaxf(a, b); }
__host__ inline double greatest(double a, double b) { return __builtin_fmax(a, b); }
}  // namespace __lw
template <class _Tp, class _Up, class _Rp = __lw::Common<_Tp, _Up>>
__LW_BOTH _Rp min(_Tp a, _Up b) { return __lw::least(_Rp(a), _Rp(b)); }
template <class _Tp, class _Up, class _Rp = __lw::Common<_Tp, _Up>>
__LW_BOTH _Rp max(_Tp a, _Up b) {
    return __lw::greatest(_Rp(a), _Rp(b));
}

// For operands that are not numbers but convert to them, such as unscoped enumerations.
__LW_BOTH int min(int a, int b) { return b < a ? b : a; }
__LW_BOTH int max(int a, int b) { return a < b ? b : a; }

#undef __LW_TEST
#undef __LW_UNARY
#undef __LW_BINARY
#undef __LW_OVERLOAD
#undef __LW_IN_STD
