/* The platform's macros and HIP's qualifiers. For a compiler other than hipcc the qualifiers mean nothing. */
#pragma once

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif
#define __LANEWISE__ 1

#ifdef __HIP__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __noinline__
#endif

#ifdef __HIP_DEVICE_COMPILE__
#define __LW_LAUNCH_BOUND(threads, ...) __attribute__((annotate("lanewise.max_group_size", int(threads))))
#define __launch_bounds__(...) __LW_LAUNCH_BOUND(__VA_ARGS__, 0)
#define __LW_ON_DEVICE 1
#else
#define __launch_bounds__(...)
#define __LW_ON_DEVICE 0
#endif

#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

/* Programs read and write memory of any type through the vector types and the 16-bit floats. */
#define __LW_MAY_ALIAS __attribute__((may_alias))

/* How these headers define functions. With no debug information of their own, they report their caller's line. */
#define __LW_DEVICE __device__ inline __attribute__((always_inline, nodebug))
#ifdef __HIP__
#define __LW_BOTH __host__ __LW_DEVICE
#elif defined(__cplusplus)
#define __LW_BOTH inline
#else
#define __LW_BOTH static inline
#endif

#ifdef __cplusplus
#define __LW_OR(value) = value
#else
#define __LW_OR(value)
#endif

#define __HIP_ARCH_HAS_GLOBAL_INT32_ATOMICS__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_GLOBAL_FLOAT_ATOMIC_EXCH__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_INT32_ATOMICS__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_FLOAT_ATOMIC_EXCH__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_FLOAT_ATOMIC_ADD__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_INT64_ATOMICS__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_DOUBLES__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_VOTE__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_BALLOT__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_SHUFFLE__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_FUNNEL_SHIFT__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_THREAD_FENCE_SYSTEM__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_SYNC_THREAD_EXT__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_SURFACE_FUNCS__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_3DGRID__ __LW_ON_DEVICE
#define __HIP_ARCH_HAS_DYNAMIC_PARALLEL__ 0

/* hiprtc compiles on machines that have no C library's headers. */
#ifdef __HIPCC_RTC__
#ifndef __LW_INT64
#define __LW_INT64 long
#endif
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __LW_INT64 int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef unsigned __LW_INT64 uint64_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef long clock_t;
#else
#include <stddef.h>
#include <stdint.h>
#endif
