// IEEE half precision: `__half` and `__half2`.
#pragma once

#include <hip/detail/short_float.h>

struct __half_raw {
    union {
        unsigned short x;
        _Float16 data;
    };
};

struct __half : __lw::ShortOperators<__half> {
    typedef __half_raw Raw;
    _Float16 data;

    __LW_SHORT_MEMBERS(__half)
    __LW_BOTH constexpr __half(float x) : data(_Float16(x)) {}
    __LW_BOTH __half(const Raw &raw) : data(raw.data) {}
    __LW_BOTH constexpr operator float() const { return data; }
    __LW_BOTH operator float() const volatile { return data; }
    __LW_BOTH operator Raw() const { Raw raw; return raw.data = data, raw; }
    template <class = void> __LW_BOTH void operator=(const __half &other) volatile { data = other.data; }
};

__LW_SHORT_PAIR(__half, __half2)
__LW_SHORT_FUNCTIONS(__half, __half2, half, half2)

typedef __half half;
typedef __half2 half2;
