// Functions that are an instruction or a few. A name in brackets is also one of real.h's macros.

#include "real.h"

BUILTIN real(fabs)(real x) { return fabs(x); }
BUILTIN real(copysign)(real x, real y) { return copysign(x, y); }
BUILTIN real(floor)(real x) { return floor(x); }
BUILTIN real(trunc)(real x) { return trunc(x); }
BUILTIN real(rint)(real x) { return rint(x); }
BUILTIN real(sqrt)(real x) { return sqrt(x); }
BUILTIN real(fma)(real x, real y, real z) { return fma(x, y, z); }
BUILTIN real(mad)(real x, real y, real z) { return mad(x, y, z); }
BUILTIN real ceil(real x) { return __builtin_elementwise_ceil(x); }
BUILTIN real round(real x) { return trunc(x + copysign(R(0.5) - EPSILON / 4, x)); }
BUILTIN real rsqrt(real x) { return 1 / sqrt(x); }
BUILTIN real nan(word code) { return as_real(as_word(NOT_A_NUMBER) | (code & FRACTION_MASK)); }

BUILTIN real fmax(real x, real y) { return __builtin_elementwise_maxnum(x, y); }
BUILTIN real fmin(real x, real y) { return __builtin_elementwise_minnum(x, y); }
BUILTIN real fdim(real x, real y) { return x <= y ? 0 : x - y; }
BUILTIN real maxmag(real x, real y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
BUILTIN real minmag(real x, real y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

// These need not treat a NaN as `fmax` does, which makes them one instruction. Programs do rely on a NaN in the first
// argument giving way, as in max(x, 0) and clamp(x, 0, 1).
BUILTIN real max(real x, real y) { return x > y ? x : y; }
BUILTIN real min(real x, real y) { return x < y ? x : y; }
BUILTIN real clamp(real x, real low, real high) { return min(max(x, low), high); }

BUILTIN real degrees(real x) { return x * R(180 / M_PI); }
BUILTIN real radians(real x) { return x * R(M_PI / 180); }
BUILTIN real mix(real x, real y, real share) { return mad(y - x, share, x); }
BUILTIN real step(real edge, real x) { return x < edge ? 0 : 1; }
BUILTIN real sign(real x) { return x != x ? 0 : x == 0 ? x : copysign(1, x); }

BUILTIN real smoothstep(real low, real high, real x) {
    real t = clamp((x - low) / (high - low), R(0), R(1));
    return t * t * mad(t, -2, 3);
}

BUILTIN real modf(real x, real *whole) {
    *whole = trunc(x);
    return copysign(fabs(x) == INF ? 0 : x - trunc(x), x);
}

BUILTIN real fract(real x, real *whole) {
    *whole = floor(x);
    return (fabs(x) == INF) | (x == 0) ? copysign(0, x) : at_most(x - floor(x), 1 - EPSILON / 2);
}

BUILTIN real nextafter(real x, real toward) {
    real next = x == 0 ? copysign(as_real(1), toward) : as_real(as_word(x) + ((x < toward) == (x > 0) ? 1 : -1));
    return (x != x) | (toward != toward) ? x + toward : x == toward ? toward : next;
}

HELPER bool has_exponent(real x) { return (x != 0) & (fabs(x) < INF); }

BUILTIN real frexp(real x, int *exponent) {
    bool subnormal = fabs(x) < SMALLEST_NORMAL;
    word bits = as_word(subnormal ? x / EPSILON : x);
    int field = (bits & ~SIGN_BIT) >> FRACTION_BITS;
    *exponent = has_exponent(x) ? field - (BIAS - 1) - (subnormal ? FRACTION_BITS : 0) : 0;
    return has_exponent(x) ? as_real((bits & (SIGN_BIT | FRACTION_MASK)) | as_word(0.5)) : x;
}

BUILTIN int ilogb(real x) {
    int exponent;
    frexp(x, &exponent);
    return has_exponent(x) ? exponent - 1 : x == 0 ? FP_ILOGB0 : INT_MAX;
}

BUILTIN real logb(real x) { return has_exponent(x) ? ilogb(x) : x == 0 ? -INF : fabs(x); }

HELPER int bounded(int n, int limit) { return __builtin_elementwise_min(__builtin_elementwise_max(n, -limit), limit); }

// The first product is exact, so a subnormal result is rounded once.
BUILTIN real ldexp(real x, int n) {
    if (__lw_has_ldexp()) return __builtin_elementwise_ldexp(x, n);
    int exponent;
    real mantissa = frexp(x, &exponent);
    exponent = bounded(exponent + bounded(n, 4 * BIAS), BIAS + FRACTION_BITS + 8);
    return mantissa * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
}
