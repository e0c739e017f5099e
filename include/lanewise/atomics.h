// Atomic operations, which are relaxed, and the barriers and fences that order them.
//
// They are templates, since programs define for themselves whichever their own platform lacks.
#pragma once

// The scope that each suffix stands for.
#define __LW_SCOPE __MEMORY_SCOPE_DEVICE
#define __LW_SCOPE_system __MEMORY_SCOPE_SYSTEM
#define __LW_SCOPE_block __MEMORY_SCOPE_WRKGRP

#define __LW_ATOMIC(name, scope, T, operation) \
    template <class = void> __LW_DEVICE T name##scope(T *address, T value) { \
        return operation(address, value, __ATOMIC_RELAXED, __LW_SCOPE##scope); \
    }
#define __LW_NUMBER_ATOMICS(T, scope) \
    __LW_ATOMIC(atomicAdd, scope, T, __scoped_atomic_fetch_add) \
    __LW_ATOMIC(atomicSub, scope, T, __scoped_atomic_fetch_sub) \
    __LW_ATOMIC(atomicMin, scope, T, __scoped_atomic_fetch_min) \
    __LW_ATOMIC(atomicMax, scope, T, __scoped_atomic_fetch_max) \
    template <class = void> __LW_DEVICE T atomicExch##scope(T *address, T value) { \
        return __scoped_atomic_exchange(address, &value, &value, __ATOMIC_RELAXED, __LW_SCOPE##scope), value; \
    } \
    __LW_COMPARE_AND_SWAP(T, scope)
#define __LW_COMPARE_AND_SWAP(T, scope) \
    template <class = void> __LW_DEVICE T atomicCAS##scope(T *address, T expected, T value) { \
        __scoped_atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, \
                                         __LW_SCOPE##scope); \
        return expected; \
    }
#define __LW_INTEGER_ATOMICS(T, scope) \
    __LW_NUMBER_ATOMICS(T, scope) \
    __LW_ATOMIC(atomicAnd, scope, T, __scoped_atomic_fetch_and) \
    __LW_ATOMIC(atomicOr, scope, T, __scoped_atomic_fetch_or) \
    __LW_ATOMIC(atomicXor, scope, T, __scoped_atomic_fetch_xor)
#define __LW_ATOMICS(scope) \
    __LW_INTEGER_ATOMICS(int, scope) \
    __LW_INTEGER_ATOMICS(unsigned, scope) \
    __LW_INTEGER_ATOMICS(unsigned long, scope) \
    __LW_INTEGER_ATOMICS(unsigned long long, scope) \
    __LW_NUMBER_ATOMICS(float, scope) \
    __LW_NUMBER_ATOMICS(double, scope) \
    __LW_COMPARE_AND_SWAP(unsigned short, scope) \
    __LW_ATOMIC(atomicMin, scope, long long, __scoped_atomic_fetch_min) \
    __LW_ATOMIC(atomicMax, scope, long long, __scoped_atomic_fetch_max) \
    __LW_DEVICE unsigned atomicInc##scope(unsigned *address, unsigned limit) { \
        if (limit == ~0u) return atomicAdd##scope(address, 1u); \
        return __lw::update(address, [=](unsigned old) { return old >= limit ? 0 : old + 1; }); \
    } \
    __LW_DEVICE unsigned atomicDec##scope(unsigned *address, unsigned limit) { \
        return __lw::update(address, [=](unsigned old) { return old == 0 || old > limit ? limit : old - 1; }); \
    }

namespace __lw {
// Replaces a word with `change` of it, atomically, and returns the old one.
template <class Word, class Change> __LW_DEVICE Word update(Word *address, Change change) {
    Word old = __atomic_load_n(address, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(address, &old, change(old), false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
    return old;
}
}  // namespace __lw

__LW_ATOMICS()
__LW_ATOMICS(_system)
__LW_ATOMICS(_block)

#define __LW_FLOAT_ATOMICS(safety, T) \
    __LW_ATOMIC(safety##AtomicAdd, , T, __scoped_atomic_fetch_add) \
    __LW_ATOMIC(safety##AtomicMin, , T, __scoped_atomic_fetch_min) \
    __LW_ATOMIC(safety##AtomicMax, , T, __scoped_atomic_fetch_max)
__LW_FLOAT_ATOMICS(safe, float)
__LW_FLOAT_ATOMICS(safe, double)
__LW_FLOAT_ATOMICS(unsafe, float)
__LW_FLOAT_ATOMICS(unsafe, double)
__LW_DEVICE void atomicAddNoRet(float *address, float value) { atomicAdd(address, value); }

#undef __LW_FLOAT_ATOMICS
#undef __LW_ATOMICS
#undef __LW_INTEGER_ATOMICS
#undef __LW_COMPARE_AND_SWAP
#undef __LW_NUMBER_ATOMICS
#undef __LW_ATOMIC
#undef __LW_SCOPE_block
#undef __LW_SCOPE_system
#undef __LW_SCOPE

#if defined(__CUDA__) && __LW_ON_DEVICE
// For this target clang makes every scope the system's, whose fence waits for the bus.
__LW_DEVICE void __threadfence_block() { asm volatile("fence.acq_rel.cta;" ::: "memory"); }
__LW_DEVICE void __threadfence() { asm volatile("fence.sc.gpu;" ::: "memory"); }
#else
__LW_DEVICE void __threadfence_block() { __scoped_atomic_thread_fence(__ATOMIC_ACQ_REL, __MEMORY_SCOPE_WRKGRP); }
__LW_DEVICE void __threadfence() { __scoped_atomic_thread_fence(__ATOMIC_SEQ_CST, __MEMORY_SCOPE_DEVICE); }
#endif
__LW_DEVICE void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

__LW_DEVICE void __syncthreads() { __lw_barrier(); }

// Every thread clears the count, since any of them, the first included, may have returned already.
__LW_DEVICE int __syncthreads_count(int predicate) {
    __shared__ int count;
    __atomic_store_n(&count, 0, __ATOMIC_RELAXED);
    __syncthreads();
    if (predicate) atomicAdd(&count, 1);
    __syncthreads();
    int total = count;
    __syncthreads();
    return total;
}
__LW_DEVICE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__LW_DEVICE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
