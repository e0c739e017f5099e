// Cooperative groups.
#pragma once

#include <cuda_runtime.h>

#ifdef __CUDA__
#include <lanewise/cooperative_groups.h>
#endif
