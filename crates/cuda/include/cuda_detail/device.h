// The device's language and library, and what CUDA has of them that HIP lacks.
#pragma once

#ifndef __CUDACC_RTC__
// nvcc includes these unasked, and programs rely on it.
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <cmath>
#include <cstdlib>
#include <new>

// clang turns <<<>>> into calls of these names. They are always inlined, and leave no symbol.
#define __LW_FORWARD extern "C" inline __attribute__((always_inline, gnu_inline, nodebug)) cudaError_t
__LW_FORWARD __hipPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes = 0, cudaStream_t stream = 0) {
    return __cudaPushCallConfiguration(grid, block, sharedBytes, stream);
}
__LW_FORWARD hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t sharedBytes,
                             cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, arguments, sharedBytes, stream);
}
__LW_FORWARD __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *sharedBytes, cudaStream_t *stream) {
    return __cudaPopCallConfiguration(grid, block, sharedBytes, stream);
}
#undef __LW_FORWARD
#endif

#include <lanewise/atomics.h>
#include <lanewise/bit_intrinsics.h>
#include <lanewise/coordinates.h>
#include <lanewise/float_intrinsics.h>
#include <lanewise/warp.h>

#include <cuda_detail/packed.h>
#include <cuda_detail/texture_fetch.h>
#include <cuda_detail/threads.h>

#define __grid_constant__
#define __maxnreg__(count)
#define __builtin_align__(bytes) __align__(bytes)

namespace __lw {
template <class _Tp> struct Same { typedef _Tp type; };

// Every lane of `mask` gets the same result. A whole warp needs only five steps.
template <class _Tp, class Combine> __LW_DEVICE _Tp reduce(unsigned mask, _Tp value, Combine combine) {
    if (mask == ~0u) {
#pragma unroll
        for (int flip = 16; flip; flip /= 2) value = combine(value, __shfl_xor_sync(mask, value, flip));
        return value;
    }
    _Tp result = shuffle(mask, value, __ffs(mask) - 1);
    for (unsigned left = mask; left &= left - 1;) result = combine(result, shuffle(mask, value, __ffs(left) - 1));
    return result;
}
}  // namespace __lw

#define __LW_REDUCE(name, T, result) \
    __LW_DEVICE T __reduce_##name##_sync(unsigned mask, T value) { \
        return __lw::reduce(mask, value, [](T a, T b) { return T(result); }); \
    }
__LW_REDUCE(add, int, unsigned(a) + b)
__LW_REDUCE(min, int, a < b ? a : b)
__LW_REDUCE(max, int, a < b ? b : a)
__LW_REDUCE(add, unsigned, a + b)
__LW_REDUCE(min, unsigned, a < b ? a : b)
__LW_REDUCE(max, unsigned, a < b ? b : a)
__LW_REDUCE(and, unsigned, a & b)
__LW_REDUCE(or, unsigned, a | b)
__LW_REDUCE(xor, unsigned, a ^ b)
#undef __LW_REDUCE

__LW_DEVICE int __uni_sync(unsigned mask, int vote) { return __all_sync(mask, vote) | __all_sync(mask, !vote); }
template <class _Tp> __LW_DEVICE _Tp __ldlu(const _Tp *address) { return *address; }
template <class _Tp> __LW_DEVICE _Tp __ldcv(const _Tp *address) { return __threadfence(), *address; }
template <class _Tp> __LW_DEVICE void __stwb(_Tp *address, typename __lw::Same<_Tp>::type value) { *address = value; }
template <class _Tp> __LW_DEVICE void __stcg(_Tp *address, typename __lw::Same<_Tp>::type value) { *address = value; }
template <class _Tp> __LW_DEVICE void __stcs(_Tp *address, typename __lw::Same<_Tp>::type value) { *address = value; }
template <class _Tp> __LW_DEVICE void __stwt(_Tp *address, typename __lw::Same<_Tp>::type value) { *address = value; }

// The atomics that take an order and a scope. Every scope is given the widest.
enum {
    __NV_ATOMIC_RELAXED = __ATOMIC_RELAXED, __NV_ATOMIC_CONSUME = __ATOMIC_CONSUME,
    __NV_ATOMIC_ACQUIRE = __ATOMIC_ACQUIRE, __NV_ATOMIC_RELEASE = __ATOMIC_RELEASE,
    __NV_ATOMIC_ACQ_REL = __ATOMIC_ACQ_REL, __NV_ATOMIC_SEQ_CST = __ATOMIC_SEQ_CST
};
enum {
    __NV_THREAD_SCOPE_THREAD, __NV_THREAD_SCOPE_BLOCK, __NV_THREAD_SCOPE_CLUSTER, __NV_THREAD_SCOPE_DEVICE,
    __NV_THREAD_SCOPE_SYSTEM
};
#define __nv_atomic_thread_fence(order, ...) __atomic_thread_fence(order)
#define __nv_atomic_load_n(address, order, ...) __atomic_load_n(address, order)
#define __nv_atomic_store_n(address, value, order, ...) __atomic_store_n(address, value, order)
#define __nv_atomic_exchange_n(address, value, order, ...) __atomic_exchange_n(address, value, order)
#define __nv_atomic_compare_exchange_n(address, expected, value, weak, success, failure, ...) \
    __atomic_compare_exchange_n(address, expected, value, weak, success, failure)
#define __LW_FETCH(operation) \
    template <class _Tp> \
    __LW_DEVICE _Tp __nv_atomic_fetch_##operation(_Tp *address, typename __lw::Same<_Tp>::type value, int order, int = 0) { \
        return __atomic_fetch_##operation(address, value, order); \
    }
__LW_FETCH(add) __LW_FETCH(sub) __LW_FETCH(and) __LW_FETCH(or) __LW_FETCH(xor) __LW_FETCH(min) __LW_FETCH(max)
#undef __LW_FETCH

#define __LW_EXTREMES(prefix, T) \
    __LW_BOTH T prefix##min(T a, T b) { return b < a ? b : a; } \
    __LW_BOTH T prefix##max(T a, T b) { return a < b ? b : a; }
__LW_EXTREMES(u, unsigned)
__LW_EXTREMES(ll, long long)
__LW_EXTREMES(ull, unsigned long long)
#undef __LW_EXTREMES

#define __LW_TEST(name, test) \
    static __LW_DEVICE int __##name##f(float x) { return __builtin_##test(x); } \
    static __LW_DEVICE int __##name(double x) { return __builtin_##test(x); }
__LW_TEST(isnan, isnan)
__LW_TEST(isinf, isinf)
__LW_TEST(finite, isfinite)
__LW_TEST(signbit, signbit)
#undef __LW_TEST
