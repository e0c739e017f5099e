// IEEE half precision: `__half` and `__half2`.
#pragma once

#include <hip/hip_runtime.h>

#include <lanewise/half.h>
