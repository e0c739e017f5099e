// IEEE half precision: `__half` and `__half2`.
#pragma once

#include <cuda_runtime.h>

#include <lanewise/half.h>

#ifdef __CUDA__
#define __LW_TANH(H, P) __LW_SHORT_MATH(H, P, tanh, tanhf) __LW_SHORT_MATH(H, P, tanh_approx, tanhf)
__LW_TANH(__half, __half2)
#endif

typedef __half __nv_half, nv_half;
typedef __half2 __nv_half2, nv_half2;
