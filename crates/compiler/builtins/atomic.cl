// The atomic functions of OpenCL C 1.x.
//
// They promise no order, but programs build locks from exchanges and no fence, so those acquire and release. Casting
// `volatile` away keeps the accesses from reading as warp-synchronous code.

#include "prelude.h"

#define UPDATE(prefix, T, space, name)                                                                  \
    BUILTIN T prefix##name(volatile space T *p, T x) {                                                  \
        return __scoped_atomic_fetch_##name((space T *)p, x, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);  \
    }
#define IN_SPACE(prefix, T, space)                                                                       \
    UPDATE(prefix, T, space, add)                                                                        \
    UPDATE(prefix, T, space, sub)                                                                        \
    UPDATE(prefix, T, space, min)                                                                        \
    UPDATE(prefix, T, space, max)                                                                        \
    UPDATE(prefix, T, space, and)                                                                        \
    UPDATE(prefix, T, space, or)                                                                         \
    UPDATE(prefix, T, space, xor)                                                                        \
    BUILTIN T prefix##inc(volatile space T *p) { return prefix##add(p, (T)1); }                          \
    BUILTIN T prefix##dec(volatile space T *p) { return prefix##sub(p, (T)1); }                          \
    BUILTIN T prefix##xchg(volatile space T *p, T x) {                                                   \
        return __scoped_atomic_exchange_n((space T *)p, x, __ATOMIC_ACQ_REL, __MEMORY_SCOPE_DEVICE);     \
    }                                                                                                    \
    BUILTIN T prefix##cmpxchg(volatile space T *p, T expected, T x) {                                    \
        __scoped_atomic_compare_exchange_n((space T *)p, &expected, x, false, __ATOMIC_ACQ_REL,          \
                                           __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);                     \
        return expected;                                                                                 \
    }
#define ATOMICS(space)                                                       \
    IN_SPACE(atomic_, int, space)                                            \
    IN_SPACE(atomic_, uint, space)                                           \
    IN_SPACE(atom_, int, space)                                              \
    IN_SPACE(atom_, uint, space)                                             \
    IN_SPACE(atom_, long, space)                                             \
    IN_SPACE(atom_, ulong, space)                                            \
    BUILTIN float atomic_xchg(volatile space float *p, float x) {            \
        return as_float(atomic_xchg((volatile space uint *)p, as_uint(x)));  \
    }
ATOMICS(global)
ATOMICS(local)
ATOMICS(generic)
