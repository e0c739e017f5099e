// 8-bit floats: `__nv_fp8_e4m3`, `__nv_fp8_e5m2`, and their vectors.
#pragma once

#include <cuda_bf16.h>

#include <cuda_detail/float8.h>

// A power of two, by its biased exponent.
__LW_BOTH __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t exponent) {
    return {(unsigned short)(exponent == 255 ? 0x7fff : exponent == 0 ? 0x40 : exponent << 7)};
}
