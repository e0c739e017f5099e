/* Everything that a HIP program needs: the runtime API and, under hipcc, the device's language and library. */
#pragma once

#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>

/* Programs written for AMD's header rely on getting these. */
#ifndef __HIPCC_RTC__
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#ifdef __cplusplus
#include <limits>
#include <thread>
#include <type_traits>
#include <utility>
#endif
#endif

#ifdef __HIP__
#include <hip/detail/prelude.h>

#include <lanewise/atomics.h>
#include <lanewise/bit_intrinsics.h>
#include <lanewise/coordinates.h>
#include <lanewise/float_intrinsics.h>
#include <lanewise/warp.h>

#include <hip/detail/amd_builtins.h>
#include <hip/detail/texture_fetch.h>

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long long ullong;

#define hipThreadIdx_x ((unsigned)__lw_local_id(0))
#define hipThreadIdx_y ((unsigned)__lw_local_id(1))
#define hipThreadIdx_z ((unsigned)__lw_local_id(2))
#define hipBlockIdx_x ((unsigned)__lw_group_id(0))
#define hipBlockIdx_y ((unsigned)__lw_group_id(1))
#define hipBlockIdx_z ((unsigned)__lw_group_id(2))
#define hipBlockDim_x ((unsigned)__lw_local_size(0))
#define hipBlockDim_y ((unsigned)__lw_local_size(1))
#define hipBlockDim_z ((unsigned)__lw_local_size(2))
#define hipGridDim_x ((unsigned)__lw_num_groups(0))
#define hipGridDim_y ((unsigned)__lw_num_groups(1))
#define hipGridDim_z ((unsigned)__lw_num_groups(2))

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define HIP_DYNAMIC_SHARED_ATTRIBUTE

/* The kernel is put in parentheses first, so that the commas of a HIP_KERNEL_NAME do not split it. */
#define __LW_LAUNCH(kernel, grid, block, sharedBytes, stream, ...) \
    do { \
        kernel<<<(grid), (block), (sharedBytes), (stream)>>>(__VA_ARGS__); \
    } while (0)
#define hipLaunchKernelGGL(kernel, ...) __LW_LAUNCH((kernel), __VA_ARGS__)
#endif
