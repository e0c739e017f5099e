// IEEE half precision: `__half` and `__half2`.
#pragma once

#include <cuda_runtime.h>

#include <lanewise/half.h>

typedef __half __nv_half, nv_half;
typedef __half2 __nv_half2, nv_half2;
