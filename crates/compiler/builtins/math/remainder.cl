// Remainders, which are exact.

#include "real.h"

// Long division. Each subtraction is of numbers within a factor of two, and so exact.
COLD real long_remainder(real a, real b) {
    if (!(a < INF && b > 0)) return NOT_A_NUMBER;
    if (a < b) return a;
    int places = ilogb(a) - ilogb(b);
    for (real part = ldexp(b, places); places >= 0; places--, part /= 2)
        if (a >= part) a -= part;
    return a;
}

// While the quotient is small, a rounded one is at most one too large, and the rest comes out exact.
HELPER real positive_remainder(real a, real b) {
    real quotient = a / b;
    if (RARELY(!(quotient < 1 / EPSILON) | (BITS == 64 && !__lw_has_fma()))) return long_remainder(a, b);
    real rest = __lw_has_fma() ? fma(-trunc(quotient), b, a) : (real)(a - (double)trunc(quotient) * b);
    return a < b ? a : rest < 0 ? rest + b : rest;
}

BUILTIN real fmod(real x, real y) { return copysign(positive_remainder(fabs(x), fabs(y)), x); }

// The remainder of the nearest quotient, and that quotient's low `bits` bits.
HELPER real nearest_remainder(real x, real y, int bits, private int *quotient) {
    real b = fabs(y), rest = positive_remainder(fabs(x), b * (1 << bits));
    int count = 0;
    UNROLLED(i, bits) {
        real part = b * (1 << (bits - 1 - i));
        count = 2 * count + (rest >= part);
        rest = rest >= part ? rest - part : rest;
    }
    bool past_half = (rest > b - rest) | ((rest == b - rest) & count);
    count = (count + past_half) & ((1 << bits) - 1);
    *quotient = sign_is_set(x) == sign_is_set(y) ? count : -count;
    return flip_sign(past_half ? rest - b : rest, as_word(x));
}

BUILTIN real remainder(real x, real y) {
    int quotient;
    return nearest_remainder(x, y, 1, &quotient);
}

BUILTIN real remquo(real x, real y, int *quotient) {
    int low_bits;
    real rest = nearest_remainder(x, y, 7, &low_bits);
    *quotient = low_bits;
    return rest;
}
