// 4-bit floats: `__nv_fp4_e2m1` and its vectors, whose first number is the lowest. Conversions round to the nearest and
// saturate, and NaN becomes the largest number.
#pragma once

#include <cuda_fp8.h>

enum __nv_fp4_interpretation_t { __NV_E2M1 };
typedef unsigned char __nv_fp4_storage_t, __nv_fp4x2_storage_t;
typedef unsigned short __nv_fp4x4_storage_t;

namespace __lw {
constexpr Format8 e2m1() { return {1, 1, 7, 7}; }
__LW_BOTH unsigned to_float4(float x) {
    const unsigned byte = to_float8(x, e2m1(), true);
    return (byte >> 4 & 8) | (byte & 7);
}
__LW_BOTH float from_float4(unsigned bits) { return from_float8((bits & 8) << 4 | (bits & 7), e2m1()); }
}  // namespace __lw

struct __nv_fp4_e2m1 {
    __nv_fp4_storage_t __x;
    __nv_fp4_e2m1() = default;
    __LW_BOTH explicit __nv_fp4_e2m1(float x) : __x(__lw::to_float4(x)) {}
    __LW_BOTH explicit operator float() const { return __lw::from_float4(__x); }
};
struct __nv_fp4x2_e2m1 {
    __nv_fp4x2_storage_t __x;
    __nv_fp4x2_e2m1() = default;
    __LW_BOTH explicit __nv_fp4x2_e2m1(float2 v) : __x(__lw::to_float4(v.x) | __lw::to_float4(v.y) << 4) {}
    __LW_BOTH explicit operator float2() const { return make_float2(__lw::from_float4(__x), __lw::from_float4(__x >> 4)); }
};
struct __nv_fp4x4_e2m1 {
    __nv_fp4x4_storage_t __x;
    __nv_fp4x4_e2m1() = default;
    __LW_BOTH explicit __nv_fp4x4_e2m1(float4 v)
        : __x(__nv_fp4x2_e2m1(make_float2(v.x, v.y)).__x | __nv_fp4x2_e2m1(make_float2(v.z, v.w)).__x << 8) {}
    __LW_BOTH explicit operator float4() const {
        using __lw::from_float4;
        return make_float4(from_float4(__x), from_float4(__x >> 4), from_float4(__x >> 8), from_float4(__x >> 12));
    }
};

__LW_BOTH __half_raw __nv_cvt_fp4_to_halfraw(__nv_fp4_storage_t x, __nv_fp4_interpretation_t) {
    return __half(__lw::from_float4(x));
}
__LW_BOTH __half2_raw __nv_cvt_fp4x2_to_halfraw2(__nv_fp4x2_storage_t pair, __nv_fp4_interpretation_t) {
    return __half2(__half(__lw::from_float4(pair)), __half(__lw::from_float4(pair >> 4)));
}
