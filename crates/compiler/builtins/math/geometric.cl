// Products and lengths. A length is the root of a sum of squares, rescaled only if that overflows or loses digits.

#include "real.h"

typedef PASTE(REAL, 2) real2;
typedef PASTE(REAL, 3) real3;
typedef PASTE(REAL, 4) real4;

BUILTIN real dot(real x, real y) { return x * y; }
BUILTIN real dot(real2 x, real2 y) { return mad(x.y, y.y, x.x * y.x); }
BUILTIN real dot(real3 x, real3 y) { return mad(x.z, y.z, dot(x.xy, y.xy)); }
BUILTIN real dot(real4 x, real4 y) { return mad(x.w, y.w, dot(x.xyz, y.xyz)); }

// Unfused, so that the product of a vector with itself is zero.
BUILTIN real3 cross(real3 x, real3 y) { return x.yzx * y.zxy - x.zxy * y.yzx; }
BUILTIN real4 cross(real4 x, real4 y) { return (real4)(cross(x.xyz, y.xyz), 0); }

#define SMALL_SQUARE (SMALLEST_NORMAL / EPSILON)

HELPER bool is_unsafe(real square) {
    return as_word(square) - as_word(SMALL_SQUARE) >= as_word(INF) - as_word(SMALL_SQUARE);
}

HELPER real rescaling(real square) { return square < 1 ? BY_TYPE(0x1p100f, 0x1p600) : BY_TYPE(0x1p-66f, 0x1p-514); }

#define LENGTHS(V, N)                                                           \
    BUILTIN real length(V x) {                                                  \
        real square = dot(x, x), unscale = 1;                                   \
        if (RARELY(is_unsafe(square))) {                                        \
            x *= rescaling(square);                                             \
            unscale = 1 / rescaling(square);                                    \
            square = dot(x, x);                                                 \
        }                                                                       \
        return sqrt(square) * unscale;                                          \
    }                                                                           \
    BUILTIN real distance(V x, V y) { return length(x - y); }                   \
    BUILTIN V normalize(V x) {                                                  \
        real square = dot(x, x);                                                \
        if (RARELY(is_unsafe(square))) {                                        \
            x *= rescaling(square);                                             \
            bool infinite = dot(x, x) == INF;                                   \
            UNROLLED(i, N) x[i] = infinite ? copysign(fabs(x[i]) == INF, x[i]) : x[i]; \
            square = dot(x, x);                                                 \
            square = square == 0 ? 1 : square;                                  \
        }                                                                       \
        return x * (1 / sqrt(square));                                          \
    }
LENGTHS(real2, 2)
LENGTHS(real3, 3)
LENGTHS(real4, 4)

BUILTIN real length(real x) { return fabs(x); }
BUILTIN real distance(real x, real y) { return fabs(x - y); }
BUILTIN real normalize(real x) { return fabs(x) > 0 ? copysign(1, x) : x; }

BUILTIN real hypot(real x, real y) {
    real result = length((real2)(x, y));
    return (fabs(x) == INF) | (fabs(y) == INF) ? INF : result;
}

#if BITS == 32
#define FAST_LENGTHS(V)                                                      \
    BUILTIN real fast_length(V x) { return sqrt(dot(x, x)); }                \
    BUILTIN real fast_distance(V x, V y) { return fast_length(x - y); }      \
    BUILTIN V fast_normalize(V x) { return x * (dot(x, x) == 0 ? 1 : rsqrt(dot(x, x))); }
FAST_LENGTHS(real)
FAST_LENGTHS(real2)
FAST_LENGTHS(real3)
FAST_LENGTHS(real4)
#endif
