// Powers and roots. x^y is 2^(y log2(x)), and y magnifies the logarithm's error, so that is carried in two parts.

#include "exponent.h"

typedef struct {
    real high, low;
} Pair;

// log2(m) is a constant times 3 atanh(s), with s = (m - 1) / (m + 1). The 3 makes the first two coefficients exact.
HELPER Pair fine_log2(real x) {
    Split parts = split(x);
    real f = parts.mantissa - 1, inverse = 1 / (parts.mantissa + 1);
    real s = f * inverse, s_low = -product_minus(s, f, f - 2 * s) * inverse;
    real square = s * s, cube = square * s;
    real sum = mad(3, s, cube), low = ((2 * s - sum) + s) + cube;
    low = mad(cube * square, POLYNOMIAL(ATANH_FINE, square), mad(s_low, mad(3, square, 3), low));
    if (BITS == 64) low += mad(product_minus(s, s, square), s, product_minus(square, s, cube));

    real product = sum * ATANH_TO_LOG2[0];
    low = mad(low, ATANH_TO_LOG2[0], mad(sum, ATANH_TO_LOG2[1], product_minus(sum, ATANH_TO_LOG2[0], product)));
    real high = parts.exponent + product;
    return (Pair){high, ((parts.exponent - high) + product) + low};
}

// A power, which is right if its rough logarithm is in range.
typedef struct {
    real value, rough_log2;
} Attempt;

// a^(y (1 + y_error)), for an a that is not negative.
HELPER Attempt attempt(real a, real y, real y_error) {
    Pair logarithm = fine_log2(a);
    if (y_error != 0) logarithm.low = mad(logarithm.high, y_error, logarithm.low);
    Exponent exponent = nearest_exponent(logarithm.high + logarithm.low, y);
    real rest = mad(y, logarithm.low, product_minus(y, logarithm.high, exponent.n));
    return (Attempt){scale(exp2_near_zero(rest), exponent), y * logarithm.high};
}

HELPER bool is_in_range(Attempt power) { return fabs(power.rough_log2) < EXPONENT_LIMIT - 2; }

// It is NaN for 0^0, inf^0 and 1^inf.
HELPER real out_of_range(Attempt power) {
    return power.rough_log2 > 0 ? INF : power.rough_log2 < 0 ? 0 : NOT_A_NUMBER;
}

HELPER real by_logarithm(real a, real y, real y_error) {
    Attempt power = attempt(a, y, y_error);
    if (RARELY(!is_in_range(power))) return out_of_range(power);
    return power.value;
}

#define PRODUCT_BITS 4

// Whether it is a small multiple of a half, but not 0.
HELPER bool suits_products(real y) { return (fabs(y) < 1 << PRODUCT_BITS) & (y != 0) & (trunc(2 * y) == 2 * y); }

// Squares and multiplies, and adds the rounding errors back. No step is further from 1 than the result, so none overflows before it.
HELPER real by_products(real a, real y, bool may_have_half) {
    real base = may_have_half & (fabs(y) < 1) ? sqrt(a) : a, factor = y < 0 ? 1 / base : base;
    real times = at_least(fabs(y), 1);
    int n = times;
    Pair power = {factor, 0};
    UNROLLED(i, PRODUCT_BITS - 1) {
        int leading = n >> (PRODUCT_BITS - 2 - i);
        if (leading < 2) continue;
        real square = power.high * power.high, lost = product_minus(power.high, power.high, square);
        power = (Pair){square, leading < 4 ? lost : mad(2 * power.high, power.low, lost)};
        real product = square * factor;
        if (leading & 1) power = (Pair){product, mad(power.low, factor, product_minus(square, factor, product))};
    }
    if (may_have_half & (n != times)) {
        real root = sqrt(factor), product = power.high * root;
        power = (Pair){product, n < 2 ? 0 : mad(power.low, root, product_minus(power.high, root, product))};
    }
    if (y < -1) power.low = mad(y * product_minus(factor, base, 1), power.high, power.low);
    return fabs(power.low) < INF ? power.high + power.low : power.high;
}

BUILTIN real powr(real x, real y) { return by_logarithm(x, y, 0); }

HELPER real small_power(real x, real y) {
    if (y == 2) return x * x;
    real result = by_products(fabs(x), y, true);
    if (trunc(y) == y) return (int)y & 1 ? copysign(result, x) : result;
    return (x < 0) & (x > -INF) ? NOT_A_NUMBER : result;
}

// Most exponents are literals, and then all but one way folds away.
BUILTIN real pow(real x, real y) {
    if (RARELY(suits_products(y))) return small_power(x, y);
    Attempt power = attempt(fabs(x), y, 0);
    real result = power.value;
    if (RARELY((x < 0) | !is_in_range(power))) {
        result = is_in_range(power) ? result : out_of_range(power);
        bool whole = trunc(y) == y, odd = whole & (trunc(y / 2) != y / 2);
        result = (y == 0) | (x == 1) | ((x == -1) & whole) ? 1 : result;
        result = odd ? copysign(result, x) : result;
        result = (x < 0) & (x > -INF) & !whole ? NOT_A_NUMBER : result;
    }
    return result;
}

#if BITS == 32
// For -cl-fast-relaxed-math.
BUILTIN float __relaxed_pow(float x, float y) {
    if (RARELY(suits_products(y))) return small_power(x, y);
    float result = half_powr(fabs(x), y);
    if (RARELY(!(x > 0))) result = y == 0 ? 1 : trunc(y / 2) != y / 2 ? copysign(result, x) : result;
    return result;
}
#endif

BUILTIN real pown(real x, int n) {
    real y = n, y_error = BITS == 32 ? (real)(n - (double)y) / y : 0, result;
    if (RARELY(n == 2)) return x * x;
    if (RARELY(fabs(y) >= 1 << PRODUCT_BITS))
        result = by_logarithm(fabs(x), y, y_error);
    else
        result = by_products(fabs(x), y, false);
    return n == 0 ? 1 : n & 1 ? copysign(result, x) : result;
}

BUILTIN real rootn(real x, int n) {
    real y = 1 / (real)n, y_error = BITS == 32 ? 1 - (double)y * n : -product_minus(y, n, 1);
    real result = by_logarithm(fabs(x), y, y_error);
    return n & 1 ? copysign(result, x) : (n == 0) | (x < 0) ? NOT_A_NUMBER : result;
}

// Refines a guess at a^(-1/3), which needs no division, and corrects the root once.
BUILTIN real cbrt(real x) {
    bool small = fabs(x) < 1;
    real a = fabs(x) * (small ? BY_TYPE(0x1p48f, 0x1p150) : R(0x1p-48));
    int top = as_word(a) >> (BITS - 32);
    real inverse = as_real((word)(BY_TYPE(0x54a21d2a, 0x553ef0ff) - (int)(top * (1.0f / 3))) << (BITS - 32));
    UNROLLED(i, BITS / 32) {
        real error = mad(-a * inverse, inverse * inverse, 1);
        inverse = mad(inverse * error, mad(mad(error, 14.0 / 81, 2.0 / 9), error, 1.0 / 3), inverse);
    }
    real square = inverse * inverse, root = a * square;
    root = mad(mad(-root * root, root, a), square * R(1.0 / 3), root);
    root *= small ? BY_TYPE(0x1p-16f, 0x1p-50) : R(0x1p16);
    return (a > 0) & (a < INF) ? copysign(root, x) : x;
}
