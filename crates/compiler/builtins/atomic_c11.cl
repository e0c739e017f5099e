// The atomic types' functions. Every scope is served by the widest, and most orders by the strongest.

#include "prelude.h"

// Defines `name` and both forms of `name_explicit`. `body` sees `order`.
#define WITH_ORDERS(R, name, body, ...)                                                   \
    BUILTIN R name##_explicit(__VA_ARGS__, memory_order order, memory_scope scope) { body; } \
    BUILTIN R name##_explicit(__VA_ARGS__, memory_order order) { body; }                  \
    BUILTIN R name(__VA_ARGS__) {                                                         \
        const memory_order order = memory_order_seq_cst;                                  \
        body;                                                                             \
    }
#define ORDERED(operation, ...)                                                \
    (order == memory_order_relaxed ? operation(__VA_ARGS__, __ATOMIC_RELAXED)  \
                                   : operation(__VA_ARGS__, __ATOMIC_SEQ_CST))

#define COMPARE_EXCHANGE(T, U, name)                                                                             \
    BUILTIN bool name##_explicit(volatile atomic_##T *p, T *expected, T x, memory_order success,                 \
                                 memory_order failure) {                                                         \
        U seen = as_##U(*expected);                                                                              \
        bool done = success == memory_order_relaxed && failure == memory_order_relaxed                           \
            ? __atomic_compare_exchange_n((U *)p, &seen, as_##U(x), false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)   \
            : __atomic_compare_exchange_n((U *)p, &seen, as_##U(x), false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);  \
        if (!done) *expected = as_##T(seen);                                                                     \
        return done;                                                                                             \
    }                                                                                                            \
    BUILTIN bool name##_explicit(volatile atomic_##T *p, T *expected, T x, memory_order success,                 \
                                 memory_order failure, memory_scope scope) {                                     \
        return name##_explicit(p, expected, x, success, failure);                                                \
    }                                                                                                            \
    BUILTIN bool name(volatile atomic_##T *p, T *expected, T x) {                                                \
        return name##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst);                      \
    }

#define ANY_TYPE(T, U)                                                                                           \
    BUILTIN void atomic_init(volatile atomic_##T *p, T x) { *(T *)p = x; }                                       \
    WITH_ORDERS(T, atomic_load, return as_##T(ORDERED(__atomic_load_n, (U *)p)), volatile atomic_##T *p)         \
    WITH_ORDERS(void, atomic_store, __atomic_store_n((U *)p, as_##U(x), order), volatile atomic_##T *p, T x)     \
    WITH_ORDERS(T, atomic_exchange, return as_##T(ORDERED(__atomic_exchange_n, (U *)p, as_##U(x))),              \
                volatile atomic_##T *p, T x)                                                                     \
    COMPARE_EXCHANGE(T, U, atomic_compare_exchange_strong)                                                       \
    COMPARE_EXCHANGE(T, U, atomic_compare_exchange_weak)

#define FETCH(T, Operand, name) \
    WITH_ORDERS(T, atomic_fetch_##name, return ORDERED(__atomic_fetch_##name, (T *)p, x), \
                volatile atomic_##T *p, Operand x)
#define BITWISE_AND_EXTREMES(T, Operand) \
    FETCH(T, Operand, and) FETCH(T, Operand, or) FETCH(T, Operand, xor) FETCH(T, Operand, min) FETCH(T, Operand, max)
#define INTEGER(T, U) ANY_TYPE(T, U) FETCH(T, T, add) FETCH(T, T, sub) BITWISE_AND_EXTREMES(T, T)

INTEGER(int, uint)
INTEGER(uint, uint)
INTEGER(long, ulong)
INTEGER(ulong, ulong)
ANY_TYPE(float, uint)
ANY_TYPE(double, ulong)

// atomic_uintptr_t with a ptrdiff_t.
FETCH(ulong, long, add)
FETCH(ulong, long, sub)

WITH_ORDERS(bool, atomic_flag_test_and_set, return ORDERED(__atomic_exchange_n, (uint *)p, 1), volatile atomic_flag *p)
WITH_ORDERS(void, atomic_flag_clear, __atomic_store_n((uint *)p, 0, order), volatile atomic_flag *p)
