// What the two 16-bit floating-point formats share, which is everything but their bits and their names.
//
// Arithmetic is done in float and rounded once more. float has over twice the precision of either format, so sums,
// products, quotients and roots come out correctly rounded.
#pragma once

#include <lanewise/traits.h>

namespace __lw {
// Rounding to odd: the float below `x` in magnitude, with its last bit set if anything was lost. Rounding that to 16
// bits, in any mode, gives what rounding `x` itself would.
__LW_BOTH float to_odd(double x) {
    float nearest = float(x);
    uint32_t word;
    __builtin_memcpy(&word, &nearest, 4);
    if (nearest < x || nearest > x) word = (word - (__builtin_fabs(nearest) > __builtin_fabs(x))) | 1;
    __builtin_memcpy(&nearest, &word, 4);
    return nearest;
}
__LW_BOTH float to_odd(float x) { return x; }
template <class _Ip> __LW_BOTH float to_odd(_Ip n) {
    if (sizeof(_Ip) <= 2) return float(n);
    // Bits that a double cannot hold are folded into one that it can.
    bool wide = sizeof(_Ip) == 8 && (double(n) >= 9e15 || double(n) <= -9e15);
    return to_odd(wide && (uint64_t(n) & 0x7ff) ? double(_Ip((uint64_t(n) & ~0x7ffull) | 0x800)) : double(n));
}
__LW_BOTH float to_odd(long double x) { return to_odd(double(x)); }

template <class _Tp, class = typename If<!__is_class(_Tp) && !__is_union(_Tp)>::type>
auto as_number() -> decltype(static_cast<double>(value_of<_Tp>()));
template <class _Tp> using IfNumber = decltype(as_number<_Tp>());

// bfloat16 is the upper half of a float.
__LW_BOTH unsigned short to_bfloat(float x) {
    uint32_t word;
    __builtin_memcpy(&word, &x, 4);
    return (x != x ? word | 0x400000 : word + 0x7fff + (word >> 16 & 1)) >> 16;
}
__LW_BOTH float from_bfloat(unsigned short upper) {
    uint32_t word = uint32_t(upper) << 16;
    float x;
    __builtin_memcpy(&x, &word, 4);
    return x;
}

// The operators of `_Hp`. As friends they are found only for an operand of that type. With a plain number as the other
// operand, the result is what a float would give.
#define __LW_MIXED(op) \
    template <class _Np, class = IfNumber<_Np>> \
    friend __LW_BOTH auto operator op(const _Hp &a, _Np b) -> decltype(1.0f op b) { return float(a) op b; } \
    template <class _Np, class = IfNumber<_Np>> \
    friend __LW_BOTH auto operator op(_Np a, const _Hp &b) -> decltype(a op 1.0f) { return a op float(b); }
#define __LW_ARITHMETIC(op) \
    friend __LW_BOTH _Hp operator op(const _Hp &a, const _Hp &b) { return _Hp(float(a) op float(b)); } \
    friend __LW_BOTH _Hp &operator op##=(_Hp &a, const _Hp &b) { return a = a op b; } \
    __LW_MIXED(op)
#define __LW_COMPARISON(op) \
    friend __LW_BOTH bool operator op(const _Hp &a, const _Hp &b) { return float(a) op float(b); } \
    __LW_MIXED(op)
#define __LW_STEPS(H, one) \
    friend __LW_BOTH H operator+(const H &a) { return a; } \
    friend __LW_BOTH H &operator++(H &a) { return a += one; } \
    friend __LW_BOTH H &operator--(H &a) { return a -= one; } \
    friend __LW_BOTH H operator++(H &a, int) { H old = a; return ++a, old; } \
    friend __LW_BOTH H operator--(H &a, int) { H old = a; return --a, old; }
template <class _Hp> struct ShortOperators {
    __LW_ARITHMETIC(+) __LW_ARITHMETIC(-) __LW_ARITHMETIC(*) __LW_ARITHMETIC(/)
    __LW_COMPARISON(==) __LW_COMPARISON(!=) __LW_COMPARISON(<) __LW_COMPARISON(<=) __LW_COMPARISON(>)
    __LW_COMPARISON(>=)
    __LW_STEPS(_Hp, _Hp(1))
    friend __LW_BOTH _Hp operator-(const _Hp &a) { return _Hp(-float(a)); }
};
#undef __LW_ARITHMETIC
#undef __LW_COMPARISON
#undef __LW_MIXED

// The operators of a pair. A comparison holds if it holds for both halves.
#define __LW_ARITHMETIC(op) \
    friend __LW_BOTH _Pp operator op(const _Pp &a, const _Pp &b) { return _Pp(a.x op b.x, a.y op b.y); } \
    friend __LW_BOTH _Pp &operator op##=(_Pp &a, const _Pp &b) { return a = a op b; }
#define __LW_COMPARISON(op) \
    friend __LW_BOTH bool operator op(const _Pp &a, const _Pp &b) { return a.x op b.x && a.y op b.y; }
template <class _Pp> struct PairOperators {
    __LW_ARITHMETIC(+) __LW_ARITHMETIC(-) __LW_ARITHMETIC(*) __LW_ARITHMETIC(/)
    __LW_COMPARISON(==) __LW_COMPARISON(<) __LW_COMPARISON(<=) __LW_COMPARISON(>) __LW_COMPARISON(>=)
    __LW_STEPS(_Pp, _Pp(1, 1))
    friend __LW_BOTH bool operator!=(const _Pp &a, const _Pp &b) { return !(a == b); }
    friend __LW_BOTH _Pp operator-(const _Pp &a) { return _Pp(-a.x, -a.y); }
};
#undef __LW_ARITHMETIC
#undef __LW_COMPARISON
#undef __LW_STEPS

template <class _Hp> __LW_BOTH _Hp saturate(_Hp a) { return a > 1 ? _Hp(1) : a > 0 ? a : _Hp(0); }

// a * b + c, rounded to odd. The product of two 16-bit numbers is exact in float, so two-sum finds the error.
__LW_BOTH float fuse_to_odd(float a, float b, float c) {
    float product = a * b, sum = product + c, part = sum - product, error = (product - (sum - part)) + (c - part);
    uint32_t word;
    __builtin_memcpy(&word, &sum, 4);
    if (error < 0 || error > 0) word = (word - ((error < 0) != (sum < 0))) | 1;
    __builtin_memcpy(&sum, &word, 4);
    return sum;
}

#ifdef __LW_HAS_KERNELS
template <class _Hp> __LW_BOTH _Hp narrow(Rounding mode, float x) {
    _Hp nearest(x);
    float size = fabsf(float(nearest));
    bool outwards = mode == (x < 0 ? rd : ru), inwards = mode != rn && !outwards;
    int step = outwards && size < fabsf(x) ? 1 : inwards && size > fabsf(x) ? -1 : 0;
    return bits<_Hp>((unsigned short)(bits<unsigned short>(nearest) + step));
}

// Changes a 16-bit value atomically, through the word that holds it.
template <class _Hp> __LW_DEVICE _Hp add_atomically(_Hp *address, _Hp value) {
    unsigned shift = 8 * (size_t(address) & 2), *word = (unsigned *)((char *)address - shift / 8);
    auto mine = [=](unsigned both) { return bits<_Hp>((unsigned short)(both >> shift)); };
    return mine(update(word, [=](unsigned both) {
        return (both & ~(0xffffu << shift)) | unsigned(bits<unsigned short>(mine(both) + value)) << shift;
    }));
}
#endif
}  // namespace __lw

// In the macros below, `H` is the format's type and `P` its pair, and `h` and `p` are the words for them in names.
#define __LW_SHORT_ARITHMETIC(H, P, name, op) \
    __LW_BOTH H __h##name(H a, H b) { return a op b; } \
    __LW_BOTH P __h##name##2(P a, P b) { return a op b; } \
    __LW_BOTH H __h##name##_sat(H a, H b) { return __lw::saturate(a op b); } \
    __LW_BOTH P __h##name##2_sat(P a, P b) { return P(__h##name##_sat(a.x, b.x), __h##name##_sat(a.y, b.y)); }

// The forms that end in `u` also hold if either operand is NaN.
#define __LW_SHORT_TEST(H, P, name, test) \
    __LW_BOTH bool __h##name(H a, H b) { return test; } \
    __LW_BOTH P __h##name##2(P a, P b) { return P(__h##name(a.x, b.x), __h##name(a.y, b.y)); } \
    __LW_BOTH bool __hb##name##2(P a, P b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
#define __LW_SHORT_COMPARISON(H, P, name, op) \
    __LW_SHORT_TEST(H, P, name, a op b && a == a && b == b) \
    __LW_SHORT_TEST(H, P, name##u, a op b || a != a || b != b)

#define __LW_SHORT_FUNCTIONS(H, P, h, p) \
    __LW_BOTH float __##h##2float(H a) { return a; } \
    __LW_BOTH H __float2##h(float x) { return x; } \
    __LW_BOTH H __double2##h(double x) { return x; } \
    template <class = void> __LW_BOTH P __float2##p##_rn(float x) { return P(x, x); } \
    __LW_BOTH P __floats2##p##_rn(float x, float y) { return P(x, y); } \
    __LW_BOTH P __float22##p##_rn(float2 v) { return P(v.x, v.y); } \
    __LW_BOTH float2 __##p##2float2(P a) { return make_float2(a.x, a.y); } \
    __LW_BOTH P __##h##2##p(H a) { return P(a, a); } \
    __LW_BOTH P __halves2##p(H low, H high) { return P(low, high); } \
    __LW_BOTH P make_##p(H low, H high) { return P(low, high); } \
    __LW_BOTH H __low2##h(P a) { return a.x; } \
    __LW_BOTH H __high2##h(P a) { return a.y; } \
    __LW_BOTH float __low2float(P a) { return a.x; } \
    __LW_BOTH float __high2float(P a) { return a.y; } \
    __LW_BOTH P __low2##p(P a) { return P(a.x, a.x); } \
    __LW_BOTH P __high2##p(P a) { return P(a.y, a.y); } \
    __LW_BOTH P __lows2##p(P a, P b) { return P(a.x, b.x); } \
    __LW_BOTH P __highs2##p(P a, P b) { return P(a.y, b.y); } \
    __LW_BOTH P __lowhigh2highlow(P a) { return P(a.y, a.x); } \
    __LW_BOTH unsigned short __##h##_as_ushort(H a) { return H::Raw(a).x; } \
    __LW_BOTH short __##h##_as_short(H a) { return H::Raw(a).x; } \
    __LW_BOTH H __ushort_as_##h(unsigned short x) { H::Raw raw; return raw.x = x, H(raw); } \
    __LW_BOTH H __short_as_##h(short x) { return __ushort_as_##h(x); } \
    __LW_SHORT_ARITHMETIC(H, P, add, +) \
    __LW_SHORT_ARITHMETIC(H, P, sub, -) \
    __LW_SHORT_ARITHMETIC(H, P, mul, *) \
    __LW_BOTH H __hdiv(H a, H b) { return a / b; } \
    __LW_BOTH P __h2div(P a, P b) { return a / b; } \
    __LW_BOTH H __hneg(H a) { return -a; } \
    __LW_BOTH P __hneg2(P a) { return -a; } \
    __LW_BOTH H __habs(H a) { return __builtin_fabsf(a); } \
    __LW_BOTH P __habs2(P a) { return P(__habs(a.x), __habs(a.y)); } \
    __LW_BOTH H __hfma(H a, H b, H c) { return __lw::fuse_to_odd(a, b, c); } \
    __LW_BOTH P __hfma2(P a, P b, P c) { return P(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)); } \
    __LW_BOTH H __hfma_sat(H a, H b, H c) { return __lw::saturate(__hfma(a, b, c)); } \
    __LW_BOTH P __hfma2_sat(P a, P b, P c) { return P(__hfma_sat(a.x, b.x, c.x), __hfma_sat(a.y, b.y, c.y)); } \
    __LW_BOTH H __hmax(H a, H b) { return a < b || a != a ? b : a; } \
    __LW_BOTH H __hmin(H a, H b) { return b < a || a != a ? b : a; } \
    __LW_BOTH H __hmax_nan(H a, H b) { return a < b || b != b ? b : a; } \
    __LW_BOTH H __hmin_nan(H a, H b) { return b < a || b != b ? b : a; } \
    template <class = void> __LW_BOTH P __hmax2(P a, P b) { return P(__hmax(a.x, b.x), __hmax(a.y, b.y)); } \
    template <class = void> __LW_BOTH P __hmin2(P a, P b) { return P(__hmin(a.x, b.x), __hmin(a.y, b.y)); } \
    __LW_BOTH bool __hisnan(H a) { return a != a; } \
    __LW_BOTH P __hisnan2(P a) { return P(__hisnan(a.x), __hisnan(a.y)); } \
    __LW_BOTH int __hisinf(H a) { return __builtin_isinf_sign(float(a)); } \
    __LW_SHORT_COMPARISON(H, P, eq, ==) \
    __LW_SHORT_COMPARISON(H, P, ne, !=) \
    __LW_SHORT_COMPARISON(H, P, lt, <) \
    __LW_SHORT_COMPARISON(H, P, le, <=) \
    __LW_SHORT_COMPARISON(H, P, gt, >) \
    __LW_SHORT_COMPARISON(H, P, ge, >=) \
    __LW_SHORT_DEVICE_FUNCTIONS(H, P, h)

#ifdef __LW_HAS_KERNELS
#define __LW_SHORT_MATH(H, P, name, function) \
    __LW_DEVICE H h##name(H a) { return function(float(a)); } \
    __LW_DEVICE P h2##name(P a) { return P(h##name(a.x), h##name(a.y)); }
#define __LW_SHORT_INTEGER(H, h, mode, name, I) \
    __LW_DEVICE I __##h##2##name##_##mode(H a) { return __lw::to_integer<I>(__lw::mode, float(a)); } \
    __LW_DEVICE H __##name##2##h##_##mode(I n) { return __lw::narrow<H>(__lw::mode, __lw::to_odd(n)); }
#define __LW_SHORT_ROUNDED(H, h, mode) \
    __LW_BOTH H __float2##h##_##mode(float x) { return __lw::narrow<H>(__lw::mode, x); } \
    __LW_SHORT_INTEGER(H, h, mode, short, short) \
    __LW_SHORT_INTEGER(H, h, mode, ushort, unsigned short) \
    __LW_SHORT_INTEGER(H, h, mode, int, int) \
    __LW_SHORT_INTEGER(H, h, mode, uint, unsigned) \
    __LW_SHORT_INTEGER(H, h, mode, ll, long long) \
    __LW_SHORT_INTEGER(H, h, mode, ull, unsigned long long)
// `atomicAdd` is a template because HIP 6.2 has none for these types, so programs define their own.
#define __LW_SHORT_DEVICE_FUNCTIONS(H, P, h) \
    __LW_SHORT_ROUNDED(H, h, rn) __LW_SHORT_ROUNDED(H, h, rz) \
    __LW_SHORT_ROUNDED(H, h, rd) __LW_SHORT_ROUNDED(H, h, ru) \
    __LW_SHORT_MATH(H, P, ceil, ceilf) __LW_SHORT_MATH(H, P, floor, floorf) __LW_SHORT_MATH(H, P, rint, rintf) \
    __LW_SHORT_MATH(H, P, trunc, truncf) __LW_SHORT_MATH(H, P, sin, sinf) __LW_SHORT_MATH(H, P, cos, cosf) \
    __LW_SHORT_MATH(H, P, exp, expf) __LW_SHORT_MATH(H, P, exp2, exp2f) __LW_SHORT_MATH(H, P, exp10, exp10f) \
    __LW_SHORT_MATH(H, P, log, logf) __LW_SHORT_MATH(H, P, log2, log2f) __LW_SHORT_MATH(H, P, log10, log10f) \
    __LW_SHORT_MATH(H, P, sqrt, sqrtf) __LW_SHORT_MATH(H, P, rsqrt, rsqrtf) __LW_SHORT_MATH(H, P, rcp, __frcp_rn) \
    __LW_DEVICE H unsafeAtomicAdd(H *address, H value) { return __lw::add_atomically(address, value); } \
    __LW_DEVICE P unsafeAtomicAdd(P *address, P value) { \
        auto add = [=](unsigned old) { return __lw::bits<unsigned>(__lw::bits<P>(old) + value); }; \
        return __lw::bits<P>(__lw::update((unsigned *)address, add)); \
    } \
    template <class = void> __LW_DEVICE H atomicAdd(H *address, H value) { return unsafeAtomicAdd(address, value); } \
    template <class = void> __LW_DEVICE P atomicAdd(P *address, P value) { return unsafeAtomicAdd(address, value); }
#else
#define __LW_SHORT_DEVICE_FUNCTIONS(H, P, h) \
    inline H __float2##h##_rn(float x) { return x; }
#endif

// The members that each format's type has besides its storage and its conversions from `Raw` and to and from float.
#define __LW_SHORT_MEMBERS(H) \
    H() = default; \
    template <class _Np, class = __lw::IfNumber<_Np>> __LW_BOTH H(_Np number) : H(__lw::to_odd(number)) {} \
    template <class Other> __LW_BOTH explicit H(const __lw::ShortOperators<Other> &other) \
        : H(float(static_cast<const Other &>(other))) {}

#define __LW_SHORT_PAIR(H, P) \
    struct __LW_MAY_ALIAS __align__(4) P##_raw { unsigned short x, y; }; \
    struct __LW_MAY_ALIAS __align__(4) P : __lw::PairOperators<P> { \
        H x, y; \
        P() = default; \
        __LW_BOTH P(const H &low, const H &high) : x(low), y(high) {} \
        template <class _Np, class = __lw::IfNumber<_Np>> __LW_BOTH explicit P(_Np both) : x(both), y(both) {} \
        __LW_BOTH P(const P##_raw &raw) { __builtin_memcpy((void *)this, &raw, 4); } \
        __LW_BOTH operator P##_raw() const { return {H::Raw(x).x, H::Raw(y).x}; } \
        __LW_BOTH explicit operator float2() const { return make_float2(x, y); } \
    };
