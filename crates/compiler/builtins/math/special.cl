// The error and gamma functions.

#include "real.h"

// 1 / erfc(a) is (1 + w/16)^16 for a polynomial w. Squaring is done on the excess over one, so that nothing cancels
// near zero, and one formula serves the whole range.
BUILTIN real erf(real x) {
    const real saturated = BY_TYPE(3.92f, 5.93);
    real a = fabs(x), excess = a * POLYNOMIAL(ERF, a);
    UNROLLED(i, 4) excess = mad(excess * (R(1) / (32 >> i)), excess, excess);
    real result = excess / (1 + excess);
    return copysign(a > saturated ? 1 : result, x);
}

BUILTIN real erfc(real x) {
    real a = at_most(fabs(x), BY_TYPE(10.5f, 27.5)), square = a * a;
    real scaled = POLYNOMIAL(ERFC, (a - 3) / (a + 3)) / (a + R(0.5));
    real tail = exp(-square) * mad(-scaled, product_minus(a, a, square), scaled);
    return x == 0 ? 1 : x < 0 ? 2 - tail : tail;
}

#if BITS == 32
BUILTIN real tgamma(real x) { return tgamma((double)x); }
BUILTIN real lgamma_r(real x, int *sign) { return lgamma_r((double)x, sign); }
#else
// From here on, Stirling's series is used. Below it, factorials come out exact.
#define STIRLING_FROM 24

// 1 / gamma(1 + x) - 1, within a half of zero.
HELPER real reciprocal_excess(real x) { return x * POLYNOMIAL(RGAMMA, x); }

HELPER real gamma_by_recurrence(real x) {
    real nearest = rint(x), rest = x - nearest, product = 1;
    for (real k = at_most(nearest, 1); k < at_least(nearest, 1); k++) product *= rest + k;
    real reciprocal = 1 + reciprocal_excess(rest);
    return nearest >= 1 ? product / reciprocal : 1 / (product * reciprocal);
}

BUILTIN real tgamma(real x) {
    if (x < 0 && x == floor(x)) return NOT_A_NUMBER;
    if (x == 0) return 1 / x;
    if (fabs(x) < STIRLING_FROM) return gamma_by_recurrence(x);
    // The power is applied in two halves, since whole it overflows before the result does.
    real a = at_most(fabs(x), 200), root = powr(a, a / 2 - 0.25);
    real partial = root * exp(-a) * POLYNOMIAL(STIRLING, 1 / a);
    return x > 0 ? partial * root : M_PI / (sinpi(x) * a * partial) / root;
}

BUILTIN real lgamma_r(real x, int *sign) {
    real a = fabs(x);
    bool pole = x <= 0 && x == floor(x);
    *sign = pole || x != x ? 0 : x < 0 && floor(x / 2) * 2 != floor(x) || x < 0 && x > -1 ? -1 : 1;
    if (pole || a == INF) return INF;
    if (a < EPSILON) return -log(a);
    if (x > 0.5 && x < 2.5) {
        // The zeros at 1 and 2 keep their relative accuracy.
        real rest = x - rint(x), excess = reciprocal_excess(rest);
        return log1p(((x < 1.5 ? 0 : rest) - excess) / (1 + excess)) + 0;
    }
    if (a < STIRLING_FROM) return log(fabs(gamma_by_recurrence(x)));
    real of_magnitude = (a - 0.5) * (log(a) - 1) + (log(POLYNOMIAL(STIRLING, 1 / a)) - 0.5);
    return x > 0 ? of_magnitude : log(M_PI / fabs(a * sinpi(x))) - of_magnitude;
}
#endif

BUILTIN real lgamma(real x) {
    int sign;
    return lgamma_r(x, &sign);
}
