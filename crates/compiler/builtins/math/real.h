// What the maths files share. Each is compiled twice: `real` is float when BITS is 32, and double when it is 64.
//
// The functions are written to be widened across work-items: no table, no loop, and no branch but a RARELY one, which
// a vector skips when none of its lanes takes it. Polynomials use `mad`, and are accurate enough fused or not. Steps
// that must be exact use `fma` where it is one instruction, and split their operands where it is not.

#include "../prelude.h"

#if BITS == 32
#define REAL float
typedef uint word;
#define BY_TYPE(for_float, for_double) (for_float)
#else
#define REAL double
typedef ulong word;
#define BY_TYPE(for_float, for_double) (for_double)
#endif

typedef REAL real;
#define R(constant) ((real)(constant))
#define as_real(x) __builtin_astype((word)(x), real)
#define as_word(x) __builtin_astype((real)(x), word)

#define FRACTION_BITS BY_TYPE(23, 52)
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)
#define SIGN_BIT ((word)1 << (BITS - 1))
#define BIAS BY_TYPE(127, 1023)
#define SMALLEST_NORMAL BY_TYPE(FLT_MIN, DBL_MIN)
#define EPSILON BY_TYPE(FLT_EPSILON, DBL_EPSILON)
#define INF R(INFINITY)
#define NOT_A_NUMBER R(__builtin_nan(""))
// Adding this rounds a small number to an integer, which then sits in the sum's low bits.
#define ROUNDER BY_TYPE(0x1.8p23f, 0x1.8p52)

#include "coefficients.h"

#define fabs(x) __builtin_elementwise_abs(x)
#define copysign(x, y) __builtin_elementwise_copysign((real)(x), (real)(y))
#define floor(x) __builtin_elementwise_floor(x)
#define trunc(x) __builtin_elementwise_trunc(x)
#define rint(x) __builtin_elementwise_rint(x)
#define sqrt(x) __builtin_elementwise_sqrt(x)
#define fma(x, y, z) __builtin_elementwise_fma((real)(x), (real)(y), (real)(z))
#define mad(x, y, z) multiply_add(x, y, z)

HELPER real multiply_add(real x, real y, real z) {
#pragma OPENCL FP_CONTRACT ON
    return x * y + z;
}

// Long polynomials run as two chains, of even and of odd terms, which halves their latency.
HELPER real polynomial(real x, constant real *terms, int count) {
    if (count <= 9) {
        real sum = terms[count - 1];
        UNROLLED(i, count - 1) sum = mad(sum, x, terms[count - 2 - i]);
        return sum;
    }
    real chains[2] = {terms[count - 1], terms[count - 2]};
    UNROLLED(i, count - 3) chains[i % 2] = mad(chains[i % 2], x * x, terms[count - 3 - i]);
    return mad(mad(chains[(count + 1) % 2], x, chains[count % 2]), x, terms[0]);
}
#define POLYNOMIAL(terms, x) polynomial(x, terms, sizeof(terms) / sizeof(real))

// x + x^3 P(x^2)
#define ODD_POLYNOMIAL(terms, x) mad((x) * (x) * (x), POLYNOMIAL(terms, (x) * (x)), x)

// These keep a NaN, and are one instruction each.
HELPER real at_least(real x, real low) { return x < low ? low : x; }
HELPER real at_most(real x, real high) { return x > high ? high : x; }
HELPER real within(real x, real low, real high) { return at_most(at_least(x, low), high); }

HELPER real flip_sign(real x, word top_bit) { return as_real(as_word(x) ^ (top_bit & SIGN_BIT)); }
HELPER bool sign_is_set(real x) { return as_word(x) >> (BITS - 1); }
HELPER real power_of_two(int n) { return as_real((word)(n + BIAS) << FRACTION_BITS); }

// Cut off, since rounding could overflow.
HELPER real upper_digits(real x) { return as_real(as_word(x) >> BY_TYPE(12, 27) << BY_TYPE(12, 27)); }

// x y - z with one rounding, for a z that is near x y.
HELPER real product_minus(real x, real y, real z) {
    if (__lw_has_fma()) return fma(x, y, -z);
    real x1 = upper_digits(x), x0 = x - x1, y1 = upper_digits(y), y0 = y - y1, product = x * y;
    return (product - z) + ((((x1 * y1 - product) + x1 * y0) + x0 * y1) + x0 * y0);
}
