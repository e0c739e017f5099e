// Floats that are stored as halves.

#include "rounding.h"

BUILTIN float vload_half(size_t offset, const half *p) { return p[offset]; }

#define STORE_SCALAR(T, suffix)                                          \
    BUILTIN void vstore_half##suffix(T x, size_t offset, half *p) {      \
        p[offset] = to_half(x, ROUNDING(suffix, TO_NEAREST));            \
    }
EACH_ROUNDING(STORE_SCALAR, float)
EACH_ROUNDING(STORE_SCALAR, double)

#define STORE(name, T, N, stride, suffix)                                                       \
    BUILTIN void name##N##suffix(T##N x, size_t offset, half *p) {                              \
        UNROLLED(i, N) (p + offset * stride)[i] = to_half(x[i], ROUNDING(suffix, TO_NEAREST));  \
    }
#define LOAD_AND_STORE(load, store, N, stride)                  \
    BUILTIN float##N load##N(size_t offset, const half *p) {    \
        float##N x = 0;                                         \
        UNROLLED(i, N) x[i] = (p + offset * stride)[i];         \
        return x;                                               \
    }                                                           \
    EACH_ROUNDING(STORE, store, float, N, stride)               \
    EACH_ROUNDING(STORE, store, double, N, stride)
#define PACKED(load, store, N) LOAD_AND_STORE(load, store, N, N)
#define ALIGNED(load, store, N) LOAD_AND_STORE(load, store, N, vec_step(float##N))
EACH_LENGTH(PACKED, vload_half, vstore_half)
EACH_LENGTH(ALIGNED, vloada_half, vstorea_half)
