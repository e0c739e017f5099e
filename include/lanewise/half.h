// IEEE half precision: `__half` and `__half2`.
#pragma once

#include <lanewise/short_float.h>

namespace __lw {
#if __LW_ON_DEVICE || defined(__F16C__)
__LW_BOTH _Float16 to_half(float x) { return _Float16(x); }
__LW_BOTH float from_half(_Float16 x) { return x; }
#else
// Without the instructions, a cast calls the compiler's library, which takes many times as long as these.
__LW_BOTH _Float16 to_half(float x) {
    const uint32_t word = __builtin_bit_cast(uint32_t, x), size = word & 0x7fffffff;
    // Adding a half leaves a subnormal's bits, rounded, at the bottom of the float.
    const uint32_t subnormal = __builtin_bit_cast(uint32_t, __builtin_fabsf(x) + 0.5f);
    const uint32_t normal = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
    const uint32_t finite = size < 0x38800000 ? subnormal : normal;
    const uint32_t result = size > 0x7f800000 ? 0x7e00 : size >= 0x47800000 ? 0x7c00 : finite;
    return __builtin_bit_cast(_Float16, uint16_t((word >> 16 & 0x8000) | result));
}
__LW_BOTH float from_half(_Float16 x) {
    const uint32_t word = __builtin_bit_cast(uint16_t, x), size = word & 0x7fff;
    const uint32_t subnormal = __builtin_bit_cast(uint32_t, float(size) / (1 << 24));
    const uint32_t result = size < 0x400 ? subnormal : (size << 13) + (size < 0x7c00 ? 0x38000000 : 0x70000000);
    return __builtin_bit_cast(float, (word & 0x8000) << 16 | result);
}
#endif
}  // namespace __lw

struct __LW_MAY_ALIAS __half_raw {
    union {
        unsigned short x;
        _Float16 data;
    };
};

struct __LW_MAY_ALIAS __half : __lw::ShortOperators<__half> {
    typedef __half_raw Raw;
    _Float16 data;

    __LW_SHORT_MEMBERS(__half)
    __LW_BOTH constexpr __half(float x) : data(__builtin_is_constant_evaluated() ? _Float16(x) : __lw::to_half(x)) {}
    __LW_BOTH __half(const Raw &raw) : data(raw.data) {}
    __LW_BOTH constexpr operator float() const {
        return __builtin_is_constant_evaluated() ? float(data) : __lw::from_half(data);
    }
    __LW_BOTH operator float() const volatile { return __lw::from_half(data); }
    __LW_BOTH operator Raw() const { Raw raw; return raw.data = data, raw; }
    template <class = void> __LW_BOTH void operator=(const __half &other) volatile { data = other.data; }
};

__LW_SHORT_PAIR(__half, __half2)
__LW_SHORT_FUNCTIONS(__half, __half2, half, half2)

typedef __half half;
typedef __half2 half2;
