// The 16-bit format with float's range: `__hip_bfloat16` and `__hip_bfloat162`.
#pragma once

#include <hip/hip_runtime.h>

#include <lanewise/short_float.h>

struct __LW_MAY_ALIAS __hip_bfloat16_raw { unsigned short x; };

struct __LW_MAY_ALIAS __hip_bfloat16 : __lw::ShortOperators<__hip_bfloat16> {
    typedef __hip_bfloat16_raw Raw;
    unsigned short data;

    __LW_SHORT_MEMBERS(__hip_bfloat16)
    __LW_BOTH __hip_bfloat16(float x) : data(__lw::to_bfloat(x)) {}
    __LW_BOTH constexpr __hip_bfloat16(const Raw &raw) : data(raw.x) {}
    __LW_BOTH operator float() const { return __lw::from_bfloat(data); }
    __LW_BOTH operator float() const volatile { return __lw::from_bfloat(data); }
    __LW_BOTH operator Raw() const { return {data}; }
    template <class = void> __LW_BOTH void operator=(const __hip_bfloat16 &other) volatile { data = other.data; }
};

__LW_SHORT_PAIR(__hip_bfloat16, __hip_bfloat162)
__LW_SHORT_FUNCTIONS(__hip_bfloat16, __hip_bfloat162, bfloat16, bfloat162)
