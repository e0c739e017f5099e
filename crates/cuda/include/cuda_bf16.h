// The 16-bit format with float's range: `__nv_bfloat16` and `__nv_bfloat162`.
#pragma once

#include <cuda_fp16.h>

#include <cuda_detail/bfloat16.h>

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
