// 8-bit floats: `__nv_fp8_e4m3`, `__nv_fp8_e5m2`, and their vectors.
#pragma once

#include <cuda_bf16.h>

#include <cuda_detail/float8.h>
