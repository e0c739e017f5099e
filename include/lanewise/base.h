/* The qualifiers, which mean nothing to a host's compiler, and the macros on which the device library rests.
 *
 * The headers in this folder are that library, and belong to no one API. They include no API's header: the API's
 * declare `dim3` and the vector types, and then include these. */
#pragma once

#define __LANEWISE__ 1

/* The compiler's mode. No other header in this folder reads the compiler's own macros for it. */
#if defined(__HIP__) || defined(__CUDA__)
#define __LW_HAS_KERNELS 1
#endif
#if defined(__HIP_DEVICE_COMPILE__) || (defined(__CUDA__) && defined(__CUDA_ARCH__))
#define __LW_ON_DEVICE 1
#else
#define __LW_ON_DEVICE 0
#endif
#if defined(__HIPCC_RTC__) || defined(__CUDACC_RTC__)
#define __LW_AT_RUN_TIME 1
#endif

/* The types that the APIs give to a set of lanes, and to a count of bits. */
#ifdef __CUDA__
typedef unsigned __lw_mask;
typedef int __lw_count;
#else
typedef unsigned long long __lw_mask;
typedef unsigned __lw_count;
#endif

#ifdef __LW_HAS_KERNELS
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

#if __LW_ON_DEVICE
/* Functions, since a macro would split the bounds at a template's comma. */
extern "C++" __host__ __device__ constexpr int __lw_launch_bound(int threads, int = 0, int = 0) { return threads; }
extern "C++" __host__ __device__ constexpr int __lw_least_blocks(int, int blocks = 0, int = 0) { return blocks; }
#define __launch_bounds__(...) \
    __attribute__((annotate("lanewise.max_group_size", __lw_launch_bound(__VA_ARGS__), __lw_least_blocks(__VA_ARGS__))))
#else
#define __launch_bounds__(...)
#endif

#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

/* Programs read and write memory of any type through the vector types and the 16-bit floats. */
#define __LW_MAY_ALIAS __attribute__((may_alias))

/* How these headers define functions. With no debug information of their own, they report their caller's line. */
#define __LW_DEVICE __device__ inline __attribute__((always_inline, nodebug))
#ifdef __LW_HAS_KERNELS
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

/* Source is compiled at run time on machines that have no C library's headers. */
#ifdef __LW_AT_RUN_TIME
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
