// Cooperative groups.
#pragma once

#include <hip/hip_runtime.h>

#ifdef __HIP__
#include <lanewise/cooperative_groups.h>
#endif
