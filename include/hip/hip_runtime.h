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

#include <hip/detail/amd_builtins.h>
#include <hip/detail/atomics.h>
#include <hip/detail/bit_intrinsics.h>
#include <hip/detail/coordinates.h>
#include <hip/detail/float_intrinsics.h>
#include <hip/detail/texture_fetch.h>
#include <hip/detail/warp.h>

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long long ullong;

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
