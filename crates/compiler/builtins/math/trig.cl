// Sine, cosine and tangent: take off a multiple of pi, and evaluate a polynomial on the rest.

#include "real.h"

// Below this, a few parts of pi reduce an argument accurately.
#define HUGE_ANGLE BY_TYPE(0x1p20f, 0x1p23)

// x - n pi, where 2n is an integer.
HELPER real minus_half_turns(real x, real n) {
    if (__lw_has_fma()) return fma(-n, PI_PARTS[2], fma(-n, PI_PARTS[1], fma(-n, PI_PARTS[0], x)));
    double rest = x;
    UNROLLED(i, BY_TYPE(3, 4)) rest -= n * PI_SHORT_PARTS[i];
    return rest;
}

// An angle as some quarter turns, of which only the low two bits count, and a rest of up to pi/4.
typedef struct {
    word quarters;
    real rest;
} Angle;

HELPER Angle reduce(real a) {
    real sum = mad(a, M_2_PI, ROUNDER);
    return (Angle){as_word(sum), minus_half_turns(a, (sum - ROUNDER) / 2)};
}

// Payne and Hanek's reduction: multiply the mantissa by the 192 bits of 2/pi that matter at its exponent.
HELPER Angle reduce_huge(double a) {
    ulong mantissa = (as_ulong(a) & 0xfffffffffffff) | 1ul << 52, window[3];
    uint first_bit = (as_ulong(a) >> 52) - 1075 - 2 + 64, at = first_bit / 64, shift = first_bit % 64;
    UNROLLED(i, 3) window[i] = TWO_OVER_PI[at + i] << shift | TWO_OVER_PI[at + i + 1] >> 1 >> (63 - shift);

    // Quarter turns, with the point two bits from the top. `high` and `low` are then made signed.
    ulong carry = mul_hi(mantissa, window[2]), low = mantissa * window[1] + carry;
    ulong high = mantissa * window[0] + mul_hi(mantissa, window[1]) + (low < carry) + (low >> 63);
    ulong quarters = (high + (1ul << 61)) >> 62;
    long fraction = high - (quarters << 62);
    double upper = fraction, lower = (fraction - (long)upper) + (long)low * 0x1p-64;
#if BITS == 32
    double rest = (upper + lower) * M_PI;
#else
    double product = upper * M_PI;
    double rest = product + (product_minus(upper, M_PI, product) + upper * PI_PARTS[1] + lower * M_PI);
#endif
    return (Angle){quarters, a < INFINITY ? rest * 0x1p-63 : NOT_A_NUMBER};
}

HELPER real sin_of_rest(Angle angle) { return ODD_POLYNOMIAL(SIN_OCTANT, angle.rest); }

HELPER real cos_of_rest(Angle angle) {
    real square = angle.rest * angle.rest;
    return mad(square, POLYNOMIAL(COS_OCTANT, square), 1);
}

HELPER real sine(Angle angle) {
    real s = sin_of_rest(angle), c = cos_of_rest(angle);
    return flip_sign(angle.quarters & 1 ? c : s, angle.quarters << (BITS - 2));
}

HELPER real cosine(Angle angle) { return sine((Angle){angle.quarters + 1, angle.rest}); }

HELPER real tangent(Angle angle) {
    real s = sin_of_rest(angle), c = cos_of_rest(angle);
    return (angle.quarters & 1 ? -c : s) / (angle.quarters & 1 ? s : c);
}

COLD real huge_sin(real a) { return sine(reduce_huge(a)); }
COLD real huge_cos(real a) { return cosine(reduce_huge(a)); }
COLD real huge_tan(real a) { return tangent(reduce_huge(a)); }

// `sin` and `cos` alone reduce by half turns, and so need one polynomial and no selection. Rounding could take it past
// one, which would turn a caller's acos(c) or sqrt(1 - c c) into NaN.
HELPER real sine_after(real rounded_half_turns, real rest) {
    return flip_sign(within(ODD_POLYNOMIAL(SIN, rest), -1, 1), as_word(rounded_half_turns) << (BITS - 1));
}

BUILTIN real sin(real x) {
    real a = fabs(x), sum = mad(a, M_1_PI, ROUNDER), rest = minus_half_turns(a, sum - ROUNDER);
    real result = sine_after(sum, rest);
    if (RARELY(a >= HUGE_ANGLE)) result = huge_sin(a);
    return flip_sign(result, as_word(x));
}

BUILTIN real cos(real x) {
    real a = fabs(x), sum = mad(a, M_1_PI, 0.5) + ROUNDER, rest = minus_half_turns(a, (sum - ROUNDER) - R(0.5));
    real result = sine_after(sum, rest);
    if (RARELY(a >= HUGE_ANGLE)) result = huge_cos(a);
    return result;
}

BUILTIN real sincos(real x, real *cos) {
    real a = fabs(x), s = sine(reduce(a)), c = cosine(reduce(a));
    if (RARELY(a >= HUGE_ANGLE)) s = huge_sin(a), c = huge_cos(a);
    *cos = c;
    return flip_sign(s, as_word(x));
}

BUILTIN real tan(real x) {
    real a = fabs(x), result = tangent(reduce(a));
    if (RARELY(a >= HUGE_ANGLE)) result = huge_tan(a);
    return flip_sign(result, as_word(x));
}

HELPER Angle reduce_half_turns(real a) {
    a = mad(floor(a / 2), -2, a);
    real sum = mad(a, 2, ROUNDER), rest = mad(sum - ROUNDER, -0.5, a);
    return (Angle){as_word(sum), mad(rest, PI_PARTS[0], rest * PI_PARTS[1])};
}

// Adding zero makes an exact zero positive.
BUILTIN real sinpi(real x) { return flip_sign(sine(reduce_half_turns(fabs(x))) + 0, as_word(x)); }
BUILTIN real cospi(real x) { return cosine(reduce_half_turns(fabs(x))) + 0; }
BUILTIN real tanpi(real x) { return sinpi(x) / cospi(x); }
