// Conversions to a floating type, in each rounding mode: round to nearest, then step back if that went the wrong way.

#include "prelude.h"

typedef enum { TO_NEAREST, TO_ZERO, UPWARD, DOWNWARD } Rounding;
#define ROUNDING(suffix, otherwise) ROUNDING##suffix##_OR(otherwise)
#define ROUNDING_OR(otherwise) otherwise
#define ROUNDING_rte_OR(otherwise) TO_NEAREST
#define ROUNDING_rtz_OR(otherwise) TO_ZERO
#define ROUNDING_rtp_OR(otherwise) UPWARD
#define ROUNDING_rtn_OR(otherwise) DOWNWARD

// `nearest` is above or below the true value, or is it.
#define REDIRECT(T, S, ...)                                                      \
    HELPER T redirect(T nearest, bool above, bool below, Rounding mode) {        \
        S bits = as_##S(nearest);                                                \
        bool negative = bits < 0;                                                \
        if (mode == TO_ZERO) bits -= negative ? below : above;                   \
        if (mode == UPWARD) bits += negative ? -below : below;                   \
        if (mode == DOWNWARD) bits += negative ? above : -above;                 \
        return as_##T(bits);                                                     \
    }
EACH_FLOAT(REDIRECT)

#define BETWEEN_FLOATS(To, From)                                         \
    HELPER To to_##To(From x, Rounding mode) {                           \
        To nearest = x;                                                  \
        if (sizeof(To) >= sizeof(From)) return nearest;                  \
        return redirect(nearest, nearest > x, nearest < x, mode);        \
    }
BETWEEN_FLOATS(half, half)
BETWEEN_FLOATS(half, float)
BETWEEN_FLOATS(float, half)
BETWEEN_FLOATS(float, float)
BETWEEN_FLOATS(float, double)
BETWEEN_FLOATS(double, half)
BETWEEN_FLOATS(double, float)
BETWEEN_FLOATS(double, double)

// Few processors go from double to half. Rounding to odd on the way keeps the second rounding right.
HELPER half to_half(double x, Rounding mode) {
    float truncated = to_float(x, TO_ZERO);
    return to_half(as_float(as_uint(truncated) | (truncated != x)), mode);
}

// The power of two just past an integer type's range.
#define PAST_LARGEST(T) (2.0f * (float)(LARGEST(T) / 2 + 1))

#define INTEGER_TO(To, From)                                                   \
    HELPER To to_##To(From x, Rounding mode) {                                 \
        To nearest = x;                                                        \
        if (sizeof(To) > sizeof(From)) return nearest;                         \
        bool fits = nearest < PAST_LARGEST(From);                              \
        From back = fits ? nearest : 0;                                        \
        return redirect(nearest, !fits | (back > x), fits & (back < x), mode); \
    }
// An integer that a float cannot hold is far past the largest half.
#define FROM_INTEGER(From, ...) \
    INTEGER_TO(float, From)     \
    INTEGER_TO(double, From)    \
    HELPER half to_half(From x, Rounding mode) { return to_half((float)x, mode); }
EACH_INTEGER(FROM_INTEGER)
