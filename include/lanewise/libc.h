// The parts of the C and C++ libraries, other than maths, that device code may call.
#pragma once

extern "C" __device__ int printf(const char *format, ...);

static __LW_DEVICE void *malloc(size_t bytes) { return (void *)__lw_service(__lw::allocate, bytes, 0, 0, 0); }
static __LW_DEVICE void free(void *pointer) { __lw_service(__lw::release, (size_t)pointer, 0, 0, 0); }
static __LW_DEVICE void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
static __LW_DEVICE void *memset(void *to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }
static __LW_DEVICE __attribute__((noreturn)) void abort() { __builtin_trap(); }
static __LW_DEVICE long clock() { return __lw_clock(); }

// What the C library's `assert` calls. A template, since libcu++ declares the plain function for host and device at once.
template <class = void>
static __LW_DEVICE __attribute__((noreturn)) void __assert_fail(const char *condition, const char *file, unsigned line,
                                                                const char *function) {
    __lw_service(__lw::assert_failed, (size_t)condition, (size_t)file, line, (size_t)function);
    __lw_exit();
}

#if __LW_ON_DEVICE
// What the tables of abstract classes point to.
extern "C" __device__ inline __attribute__((used)) void __cxa_pure_virtual() { __builtin_trap(); }
extern "C" __device__ inline __attribute__((used)) void __cxa_deleted_virtual() { __builtin_trap(); }
#endif

#ifdef __LW_AT_RUN_TIME
#define NULL __null
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) ((condition) ? (void)0 : __assert_fail(#condition, __FILE__, __LINE__, __PRETTY_FUNCTION__))
#endif
__device__ inline void *operator new(size_t bytes) { return malloc(bytes); }
__device__ inline void *operator new[](size_t bytes) { return malloc(bytes); }
__device__ inline void *operator new(size_t, void *place) noexcept { return place; }
__device__ inline void *operator new[](size_t, void *place) noexcept { return place; }
__device__ inline void operator delete(void *pointer) noexcept { free(pointer); }
__device__ inline void operator delete[](void *pointer) noexcept { free(pointer); }
__device__ inline void operator delete(void *pointer, size_t) noexcept { free(pointer); }
__device__ inline void operator delete[](void *pointer, size_t) noexcept { free(pointer); }
#endif
