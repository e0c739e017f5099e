// The 8-bit floating-point formats, which only store numbers. Conversions round to the nearest, and ties to even.
#pragma once

#include <lanewise/half.h>

namespace __lw {
struct Format8 {
    int fraction_bits, bias;
    // The codes of the largest finite number, and of what is past it: an infinity if the format has one, or NaN.
    uint32_t largest, overflow;

    // In these formats the code of a negative zero is the only NaN.
    constexpr bool has_unsigned_zero() const { return overflow == 0x80; }
};

constexpr Format8 e4m3() { return {3, 7, 0x7e, 0x7f}; }
constexpr Format8 e5m2() { return {2, 15, 0x7b, 0x7c}; }
constexpr Format8 e4m3_fnuz() { return {3, 8, 0x7f, 0x80}; }
constexpr Format8 e5m2_fnuz() { return {2, 16, 0x7f, 0x80}; }

__LW_BOTH float power_of_two(int exponent) { return __builtin_bit_cast(float, (exponent + 127) << 23); }

__LW_BOTH unsigned char to_float8(float x, Format8 format, bool saturates) {
    const uint32_t word = __builtin_bit_cast(uint32_t, x), size = word & 0x7fffffff, infinity = 0x7f800000;
    if (format.has_unsigned_zero() && size >= infinity) return 0x80;
    if (size > infinity) return 0x7f;
    const int dropped = 23 - format.fraction_bits;
    const uint32_t rounded = (size + (1 << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
    const uint32_t normal = rounded - ((127 - format.bias) << format.fraction_bits);
    // Adding this leaves a subnormal's bits, rounded, at the bottom of the float.
    const float offset = power_of_two(1 - format.bias + dropped);
    const uint32_t subnormal = __builtin_bit_cast(uint32_t, __builtin_fabsf(x) + offset) & 0xff;
    uint32_t code = __builtin_fabsf(x) < power_of_two(1 - format.bias) ? subnormal : normal;
    if (code > format.largest) code = saturates ? format.largest : format.overflow;
    return code == 0 && format.has_unsigned_zero() ? 0 : (word >> 24 & 0x80) | code;
}

__LW_BOTH float from_float8(unsigned char byte, Format8 format) {
    const uint32_t code = byte & 0x7f, one = 1 << format.fraction_bits, exponent = code / one;
    if (format.has_unsigned_zero() ? byte == 0x80 : code > format.overflow || code == 0x7f) return __builtin_nanf("");
    const uint32_t significand = exponent ? one + code % one : 2 * code;
    const float finite = significand * power_of_two(int(exponent) - format.bias - format.fraction_bits);
    const float size = code > format.largest ? __builtin_inff() : finite;
    return byte & 0x80 ? -size : size;
}

template <class _Tp> using IfPair = typename If<sizeof(_Tp) == 2 * sizeof(value_of<_Tp>().y)>::type;
}  // namespace __lw

// The types of one, two and four numbers in a format. The first number is the lowest byte, and the constructors
// saturate. `Bfloat` is the API's bfloat16 type, and `members` is what else the API gives each type.
#define __LW_FLOAT8_TYPES(One, Two, Four, format, Bfloat, members) \
    struct __LW_MAY_ALIAS One { \
        members \
        unsigned char __x; \
        One() = default; \
        template <class _Np, class = __lw::IfNumber<_Np>> \
        __LW_BOTH One(_Np x) : __x(__lw::to_float8(__lw::to_odd(x), format, true)) {} \
        __LW_BOTH One(__half x) : One(float(x)) {} \
        __LW_BOTH One(Bfloat x) : One(float(x)) {} \
        __LW_BOTH operator float() const { return __lw::from_float8(__x, format); } \
    }; \
    struct __LW_MAY_ALIAS Two { \
        members \
        unsigned short __x; \
        Two() = default; \
        template <class Pair, class = __lw::IfPair<Pair>> \
        __LW_BOTH Two(const Pair &pair) : __x(One(pair.x).__x | One(pair.y).__x << 8) {} \
        __LW_BOTH operator float2() const { \
            return make_float2(__lw::from_float8(__x, format), __lw::from_float8(__x >> 8, format)); \
        } \
        __LW_BOTH operator __half2() const { return __float22half2_rn(*this); } \
    }; \
    struct __LW_MAY_ALIAS Four { \
        members \
        unsigned __x; \
        Four() = default; \
        template <class Pair, class = __lw::IfPair<Pair>> \
        __LW_BOTH Four(const Pair &low, const Pair &high) : __x(Two(low).__x | unsigned(Two(high).__x) << 16) {} \
        __LW_BOTH Four(float4 v) : Four(make_float2(v.x, v.y), make_float2(v.z, v.w)) {} \
        __LW_BOTH Four(double4 v) : Four(make_double2(v.x, v.y), make_double2(v.z, v.w)) {} \
        __LW_BOTH operator float4() const { \
            return make_float4(__lw::from_float8(__x, format), __lw::from_float8(__x >> 8, format), \
                               __lw::from_float8(__x >> 16, format), __lw::from_float8(__x >> 24, format)); \
        } \
    };
