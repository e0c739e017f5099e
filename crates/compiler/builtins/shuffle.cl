// shuffle and shuffle2, which pick elements of vectors.

#include "prelude.h"

#define SHUFFLE(T, U, M, N)                                                           \
    BUILTIN T##N shuffle(T##M x, U##N mask) {                                         \
        T##N picked = 0;                                                              \
        UNROLLED(i, N) picked[i] = x[mask[i] & (M - 1)];                              \
        return picked;                                                                \
    }                                                                                 \
    BUILTIN T##N shuffle2(T##M x, T##M y, U##N mask) {                                \
        return (mask & (U)M) == (U)0 ? shuffle(x, mask) : shuffle(y, mask);           \
    }
#define FROM_LENGTH(T, U, M) SHUFFLE(T, U, M, 2) SHUFFLE(T, U, M, 4) SHUFFLE(T, U, M, 8) SHUFFLE(T, U, M, 16)
#define SHUFFLES(T, S, U, ...) FROM_LENGTH(T, U, 2) FROM_LENGTH(T, U, 4) FROM_LENGTH(T, U, 8) FROM_LENGTH(T, U, 16)
EACH_TYPE(SHUFFLES)
