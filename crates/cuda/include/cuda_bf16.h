// The 16-bit format with float's range: `__nv_bfloat16` and `__nv_bfloat162`.
#pragma once

#include <cuda_fp16.h>

#include <cuda_detail/bfloat16.h>

#ifdef __CUDA__
__LW_TANH(__nv_bfloat16, __nv_bfloat162)
#endif

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
