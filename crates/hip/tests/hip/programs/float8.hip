#include <hip/hip_fp8.h>

#include "check.h"

// Programs supply this where their HIP lacks it.
__device__ __hip_bfloat162 __float2bfloat162_rn(float x) { return {x, x}; }

struct Format {
    __hip_fp8_interpretation_t name;
    float least, largest;
    unsigned char largest_code, overflow_code;
};

__host__ __device__ bool code_holds(Format format, int code) {
    auto decode = [=](int byte) { return float(__half(__hip_cvt_fp8_to_halfraw(byte, format.name))); };
    auto encode = [=](double x) { return __hip_cvt_double_to_fp8(x, __HIP_NOSAT, format.name); };
    const double value = decode(code);
    if (code > format.largest_code) return !isfinite(value);
    if (code == format.largest_code) {
        return value == format.largest && encode(1.25 * value) == format.overflow_code &&
               __hip_cvt_float_to_fp8(-1e30f, __HIP_SATFINITE, format.name) == (code | 0x80) &&
               isnan(decode(encode(NAN)));
    }
    if (code == 0 && encode(-1e-30) != (format.name >= __HIP_E4M3_FNUZ ? 0 : 0x80)) return false;
    if (code == 1 && value != format.least) return false;
    const double tie = (value + decode(code + 1)) / 2;
    return encode(value) == code && (code == 0 || decode(code | 0x80) == -value) && encode(tie) == code + code % 2 &&
           encode(tie * (1 - 1e-12)) == code && encode(tie * (1 + 1e-12)) == code + 1;
}

__host__ __device__ bool types_hold(float three) {
    const __hip_fp8x4_e4m3_fnuz four(__hip_bfloat162(1, -2), __hip_bfloat162(three, 1000));
    const __hip_fp8x2_e5m2 two = make_float2(three, 4.75f);
    const __hip_fp8_e4m3 one = __half(three);
    return float4(four) == make_float4(1, -2, 3, 240) && float2(two) == make_float2(3, 5) && one.__x == 0x44 &&
           one + __hip_fp8_e5m2_fnuz(7) == 10 && __hip_fp8x2_e5m2(__half2(3)).__x == 0x4242 &&
           __hip_cvt_halfraw2_to_fp8x2(__half2(three, 5), two.__default_saturation,
                                       two.__default_interpret) == two.__x;
}

int main() {
    for (Format format : {Format{__HIP_E4M3, 0x1p-9, 448, 0x7e, 0x7f}, Format{__HIP_E5M2, 0x1p-16, 57344, 0x7b, 0x7c},
                          Format{__HIP_E4M3_FNUZ, 0x1p-10, 240, 0x7f, 0x80},
                          Format{__HIP_E5M2_FNUZ, 0x1p-17, 57344, 0x7f, 0x80}}) {
        for (int code = 0; code < 128; code++) CHECK(code_holds(format, code));
        on_device(128, [=] __device__(int code) { assert(code_holds(format, code)); });
    }
    CHECK(types_hold(3));
    on_device(1, [] __device__(int t) { assert(types_hold(t + 3)); });
}
