// 8-bit floats: the Open Compute Project's formats, and AMD's `fnuz` ones, which have no infinity or negative zero.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#include <lanewise/float8.h>

#define HIP_FP8_TYPE_OCP 1
#define HIP_FP8_TYPE_FNUZ 1

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };

typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned __hip_fp8x4_storage_t;

#define __LW_TYPES(name, interpretation) \
    __LW_FLOAT8_TYPES(__hip_fp8_##name, __hip_fp8x2_##name, __hip_fp8x4_##name, __lw::name(), __hip_bfloat16, \
                      static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE; \
                      static constexpr __hip_fp8_interpretation_t __default_interpret = interpretation;)
__LW_TYPES(e4m3, __HIP_E4M3)
__LW_TYPES(e5m2, __HIP_E5M2)
__LW_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ)
__LW_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ)
#undef __LW_TYPES

namespace __lw {
constexpr Format8 format8(__hip_fp8_interpretation_t name) {
    return name == __HIP_E4M3        ? e4m3()
           : name == __HIP_E5M2      ? e5m2()
           : name == __HIP_E4M3_FNUZ ? e4m3_fnuz()
                                     : e5m2_fnuz();
}
}  // namespace __lw

// A `Raw` holds the bits of a `Number`, and a `RawPair` those of a `Pair`.
#define __LW_CONVERSIONS(name, pair_name, Raw, RawPair, Number, Pair) \
    __LW_BOTH __hip_fp8_storage_t __hip_cvt_##name##_to_fp8(Raw x, __hip_saturation_t saturation, \
                                                            __hip_fp8_interpretation_t format) { \
        return __lw::to_float8(__lw::to_odd(double(Number(x))), __lw::format8(format), saturation); \
    } \
    __LW_BOTH __hip_fp8x2_storage_t __hip_cvt_##pair_name##_to_fp8x2(RawPair raw, __hip_saturation_t saturation, \
                                                                     __hip_fp8_interpretation_t format) { \
        const Pair pair(raw); \
        return __hip_cvt_##name##_to_fp8(pair.x, saturation, format) | \
               __hip_cvt_##name##_to_fp8(pair.y, saturation, format) << 8; \
    }
__LW_CONVERSIONS(float, float2, float, float2, float, float2)
__LW_CONVERSIONS(double, double2, double, double2, double, double2)
__LW_CONVERSIONS(halfraw, halfraw2, __half_raw, __half2_raw, __half, __half2)
__LW_CONVERSIONS(bfloat16raw, bfloat16raw2, __hip_bfloat16_raw, __hip_bfloat162_raw, __hip_bfloat16, __hip_bfloat162)
#undef __LW_CONVERSIONS

__LW_BOTH __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t x, __hip_fp8_interpretation_t format) {
    return __half(__lw::from_float8(x, __lw::format8(format)));
}
__LW_BOTH __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t pair, __hip_fp8_interpretation_t format) {
    return __half2(__hip_cvt_fp8_to_halfraw(pair, format), __hip_cvt_fp8_to_halfraw(pair >> 8, format));
}
