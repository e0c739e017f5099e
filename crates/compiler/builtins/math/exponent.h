// The two halves of every exponential and logarithm: putting a power of two on, and taking one off.

#include "real.h"

// An integer n, and the bits that `scale` reads it from.
typedef struct {
    real n;
    word bits;
} Exponent;

// The integer nearest to x times `factor`.
HELPER Exponent nearest_exponent(real x, real factor) {
    const real rounder = ROUNDER + 2 * BIAS;
    real sum = mad(x, factor, rounder);
    return (Exponent){sum - rounder, as_word(sum)};
}

HELPER Exponent less_one(Exponent exponent) { return (Exponent){exponent.n - 1, exponent.bits - 1}; }

#if BITS == 32
__attribute__((const)) int saturated(real x) __asm("llvm.fptosi.sat.i32.f32");
#else
__attribute__((const)) int saturated(real x) __asm("llvm.fptosi.sat.i32.f64");
#endif

// x 2^n, for an x of at most 2, and an |n| of at most EXPONENT_LIMIT.
HELPER real scale(real x, Exponent exponent) {
    if (__lw_has_ldexp()) {
        // The vectoriser knows this form. On Intel's processors it takes 200 cycles to underflow, unless that lane is masked.
        real scaled = __builtin_elementwise_ldexp(x, saturated(floor(exponent.n)));
        return exponent.n < -(BIAS + FRACTION_BITS + 1) ? 0 : scaled;
    }
    // In two steps, so that results overflow and become subnormal as they should.
    word first = exponent.bits >> 1 << FRACTION_BITS;
    return x * as_real(first) * as_real((exponent.bits << FRACTION_BITS) - first);
}

// 2^n, for an n in the range of normal numbers.
HELPER real normal_power(Exponent exponent) { return as_real((exponent.bits - BIAS) << FRACTION_BITS); }

// Long before this, 2^x is zero or infinite. But Intel's processors take a hundred cycles over a product that only just underflows.
#define EXPONENT_LIMIT R(2 * BIAS - 4)

HELPER real exp2_near_zero(real x) { return mad(x, POLYNOMIAL(EXP2, x), 1); }

// x = mantissa 2^exponent, with the mantissa between sqrt(1/2) and sqrt(2).
typedef struct {
    real mantissa, exponent;
} Split;

HELPER bool is_positive_normal(real x) {
    return as_word(x) - as_word(SMALLEST_NORMAL) < as_word(INF) - as_word(SMALLEST_NORMAL);
}

HELPER Split split_normal(real x) {
    const word lowest = as_word(M_SQRT1_2);
    word above = as_word(x) - lowest;
    real mantissa = as_real((above & FRACTION_MASK) + lowest);
#if BITS == 32
    return (Split){mantissa, (int)above >> FRACTION_BITS};
#else
    // Before AVX-512 there is no conversion from 64-bit integers.
    return (Split){mantissa, as_real((above ^ SIGN_BIT) >> FRACTION_BITS | as_word(0x1p52)) - (0x1p52 + 2048)};
#endif
}

// Where the logarithm of x is not finite, the exponent is that logarithm.
HELPER Split split(real x) {
    Split parts = split_normal(x);
    if (RARELY(!is_positive_normal(x))) {
        parts = split_normal(x / EPSILON);
        parts.exponent = x < SMALLEST_NORMAL ? parts.exponent - FRACTION_BITS : x;
        parts.exponent = x > 0 ? parts.exponent : x == 0 ? -INF : NOT_A_NUMBER;
    }
    return parts;
}
