// Logarithms and the inverse hyperbolic functions.
//
// With f the mantissa less one, a float needs only a polynomial in f. For a double that would be too long, so it uses
// log(1 + f) = 2 atanh(s) with s = f / (2 + f).

#include "exponent.h"

// 2 atanh(s) / s - 2
HELPER real atanh_excess(real s) { return s * s * POLYNOMIAL(ATANH, s * s); }

#if BITS == 32
HELPER real log_near_one(real f) { return mad(f * f, POLYNOMIAL(LOG, f), f); }

BUILTIN real log2(real x) {
    Split parts = split(x);
    real f = parts.mantissa - 1;
    return mad(f, POLYNOMIAL(LOG2, f), parts.exponent);
}

BUILTIN real log10(real x) {
    Split parts = split(x);
    real f = parts.mantissa - 1;
    return mad(f, POLYNOMIAL(LOG10, f), parts.exponent * R(M_LN2 / M_LN10));
}
#else
// 2s is f - s f, which leaves the rounding of s in the smaller term.
HELPER real log_near_one(real f) {
    real s = f / (2 + f);
    return mad(s, atanh_excess(s) - f, f);
}

BUILTIN real log2(real x) {
    Split parts = split(x);
    return mad(log_near_one(parts.mantissa - 1), M_LOG2E, parts.exponent);
}

BUILTIN real log10(real x) {
    Split parts = split(x);
    return mad(parts.exponent, LOG10_2[0] + LOG10_2[1], log_near_one(parts.mantissa - 1) * M_LOG10E);
}
#endif

BUILTIN real log(real x) {
    Split parts = split(x);
    return mad(parts.exponent, M_LN2, log_near_one(parts.mantissa - 1));
}

BUILTIN real log1p(real x) {
    real sum = 1 + x, lost = (x - (sum - 1)) / sum;
    Split parts = split(sum);
    real f = parts.mantissa - 1, s = f / (2 + f);
    real small = mad(s, atanh_excess(s) - f, mad(parts.exponent, LN_2[1], lost));
    real result = mad(parts.exponent, LN_2[0], f + small);
    return fabs(x) < EPSILON / 4 ? x : fabs(parts.exponent) < INF ? result : parts.exponent;
}

// Past this, a square hides an added one.
#define LARGE (1 / EPSILON)

BUILTIN real asinh(real x) {
    real a = fabs(x), excess = a + a * a / (1 + sqrt(mad(a, a, 1)));
    return copysign(log1p(a > LARGE ? a - 1 : excess) + (a > LARGE ? R(M_LN2) : 0), x);
}

BUILTIN real acosh(real x) {
    real above = x - 1, excess = above + sqrt(mad(above, above, 2 * above));
    real result = log1p(x > LARGE ? above : excess) + (x > LARGE ? R(M_LN2) : 0);
    return x < 1 ? NOT_A_NUMBER : result;
}

BUILTIN real atanh(real x) {
    real a = fabs(x);
    return copysign(R(0.5) * log1p(2 * a / (1 - a)), x);
}
