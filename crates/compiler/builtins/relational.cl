// Comparisons and selection. Truth is 1 in a scalar and all ones in a vector, so each length is written out.

#include "prelude.h"

#define SMALLEST_NORMAL(T) (T)(sizeof(T) == 2 ? HALF_MIN : sizeof(T) == 4 ? FLT_MIN : DBL_MIN)
#define MAGNITUDE __builtin_elementwise_abs

#define COMPARISONS(R, T, S, N)                                                                                  \
    BUILTIN R isequal(T##N x, T##N y) { return x == y; }                                                         \
    BUILTIN R isnotequal(T##N x, T##N y) { return x != y; }                                                      \
    BUILTIN R isgreater(T##N x, T##N y) { return x > y; }                                                        \
    BUILTIN R isgreaterequal(T##N x, T##N y) { return x >= y; }                                                  \
    BUILTIN R isless(T##N x, T##N y) { return x < y; }                                                           \
    BUILTIN R islessequal(T##N x, T##N y) { return x <= y; }                                                     \
    BUILTIN R islessgreater(T##N x, T##N y) { return (x < y) | (x > y); }                                        \
    BUILTIN R isordered(T##N x, T##N y) { return (x == x) & (y == y); }                                          \
    BUILTIN R isunordered(T##N x, T##N y) { return (x != x) | (y != y); }                                        \
    BUILTIN R isnan(T##N x) { return x != x; }                                                                   \
    BUILTIN R isinf(T##N x) { return MAGNITUDE(x) == (T)INFINITY; }                                              \
    BUILTIN R isfinite(T##N x) { return MAGNITUDE(x) < (T)INFINITY; }                                            \
    BUILTIN R isnormal(T##N x) { return (MAGNITUDE(x) >= SMALLEST_NORMAL(T)) & (MAGNITUDE(x) < (T)INFINITY); }   \
    BUILTIN R signbit(T##N x) { return as_##S##N(x) < (S)0; }
#define VECTOR_COMPARISONS(T, S, N) COMPARISONS(S##N, T, S, N)
#define ALL_COMPARISONS(T, S, ...) COMPARISONS(int, T, S, ) EACH_LENGTH(VECTOR_COMPARISONS, T, S)
EACH_FLOAT(ALL_COMPARISONS)

// `?:` tests a scalar against zero and each element of a vector by its top bit, as `select` does.
#define SELECT(T, S, U, N)                                                \
    BUILTIN T##N select(T##N x, T##N y, S##N c) { return c ? y : x; }     \
    BUILTIN T##N select(T##N x, T##N y, U##N c) { return c ? y : x; }
#define SELECTION(T, S, U, ...)                                                                         \
    SELECT(T, S, U, )                                                                                   \
    EACH_LENGTH(SELECT, T, S, U)                                                                        \
    BUILTIN T bitselect(T x, T y, T c) { return as_##T((U)((as_##U(x) & ~as_##U(c)) | (as_##U(y) & as_##U(c)))); }
EACH_TYPE(SELECTION)

#define VECTOR_ANY_ALL(S, N)            \
    BUILTIN int any(S##N x) {           \
        S bits = 0;                     \
        UNROLLED(i, N) bits |= x[i];    \
        return bits < 0;                \
    }                                   \
    BUILTIN int all(S##N x) { return !any(~x); }
#define ANY_ALL(S)                            \
    BUILTIN int any(S x) { return x < 0; }    \
    BUILTIN int all(S x) { return x < 0; }    \
    EACH_LENGTH(VECTOR_ANY_ALL, S)
ANY_ALL(char)
ANY_ALL(short)
ANY_ALL(int)
ANY_ALL(long)
