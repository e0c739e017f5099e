// Float functions that trade accuracy or range for speed: native_*, half_*, and those that the compiler substitutes
// in a call that may approximate (-cl-fast-relaxed-math), which are named __relaxed_*.

#define BITS 32
#include "math/exponent.h"

// sin(pi x) for x - shift within a half of an integer. Like a GPU's, its error is absolute and grows with x.
HELPER float sin_of_half_turns(float x, float shift) {
    float sum = (shift != 0 ? x + shift : x) + ROUNDER, rest = x - ((sum - ROUNDER) - shift);
    return flip_sign(within(rest * POLYNOMIAL(SINPI, rest * rest), -1, 1), as_word(sum) << 31);
}

BUILTIN float native_sin(float x) { return sin_of_half_turns(x * M_1_PI_F, 0); }
BUILTIN float native_cos(float x) { return sin_of_half_turns(x * M_1_PI_F, 0.5f); }
BUILTIN float native_tan(float x) { return native_sin(x) / native_cos(x); }

// One step of scaling: subnormal results are zero, and those past 2^127.5 are infinite.
BUILTIN float native_exp2(float x) {
    x = within(x, -BIAS, BIAS + 1);
    Exponent exponent = nearest_exponent(x, 1);
    return exp2_near_zero(x - exponent.n) * normal_power(exponent);
}

BUILTIN float native_exp(float x) { return native_exp2(x * M_LOG2E_F); }
BUILTIN float native_exp10(float x) { return native_exp2(x * (float)(M_LN10 / M_LN2)); }
BUILTIN float native_powr(float x, float y) { return native_exp2(y * log2(x)); }
BUILTIN float half_powr(float x, float y) { return exp2(y * log2(x)); }

#define SAME_AS(name, other) BUILTIN float name(float x) { return other(x); }
#define ALREADY_CHEAP(prefix)                                              \
    SAME_AS(prefix##log, log)                                              \
    SAME_AS(prefix##log2, log2)                                            \
    SAME_AS(prefix##log10, log10)                                          \
    SAME_AS(prefix##sqrt, sqrt)                                            \
    SAME_AS(prefix##rsqrt, rsqrt)                                          \
    BUILTIN float prefix##recip(float x) { return 1 / x; }                 \
    BUILTIN float prefix##divide(float x, float y) { return x / y; }
ALREADY_CHEAP(native_)
ALREADY_CHEAP(half_)

// These must keep a relative error, over the whole range.
SAME_AS(half_sin, sin)
SAME_AS(half_cos, cos)
SAME_AS(half_tan, tan)
SAME_AS(half_exp2, exp2)
BUILTIN float half_exp(float x) { return exp2(x * M_LOG2E_F); }
BUILTIN float half_exp10(float x) { return exp2(x * (float)(M_LN10 / M_LN2)); }

SAME_AS(__relaxed_sin, native_sin)
SAME_AS(__relaxed_cos, native_cos)
SAME_AS(__relaxed_tan, native_tan)
BUILTIN float __relaxed_powr(float x, float y) { return half_powr(x, y); }

BUILTIN float __relaxed_sincos(float x, float *cos) {
    *cos = native_cos(x);
    return native_sin(x);
}
