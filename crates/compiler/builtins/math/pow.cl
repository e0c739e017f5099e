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

// 2^(y logarithm). Where the result is out of range the rest is meaningless, and only has to be harmless.
HELPER real exp2_of_product(real y, Pair logarithm) {
    real whole = within(y * (logarithm.high + logarithm.low), -EXPONENT_LIMIT, EXPONENT_LIMIT);
    Exponent exponent = nearest_exponent(whole, 1);
    real rest = mad(y, logarithm.low, product_minus(y, logarithm.high, exponent.n));
    return scale(exp2_near_zero(within(rest, -1, 1)), exponent);
}

// a^(y (1 + y_error)), for an a that is not negative. It is NaN for 0^0, inf^0 and 1^inf.
HELPER real positive_power(real a, real y, real y_error) {
    Pair logarithm = fine_log2(a);
    if (y_error != 0) logarithm.low = mad(logarithm.high, y_error, logarithm.low);
    real result = exp2_of_product(y, logarithm);
    if (RARELY(!(fabs(y * logarithm.high) < 2 * EXPONENT_LIMIT) | !(fabs(y) < 0x1p100f))) {
        real exponent = y * logarithm.high;
        result = exponent > 0 ? INF : exponent < 0 ? 0 : exponent + 1;
    }
    return result;
}

BUILTIN real powr(real x, real y) { return positive_power(x, y, 0); }

// Squares are the commonest powers. With a literal 2, all the rest folds away.
BUILTIN real pow(real x, real y) {
    if (RARELY(y == 2)) return x * x;
    real result = positive_power(fabs(x), y, 0);
    if (RARELY(!(x > 0) | (result != result))) {
        bool whole = trunc(y) == y, odd = whole & (trunc(y / 2) != y / 2);
        result = (y == 0) | (x == 1) | ((x == -1) & whole) ? 1 : result;
        result = odd ? copysign(result, x) : result;
        result = (x < 0) & (x > -INF) & !whole ? NOT_A_NUMBER : result;
    }
    return result;
}

// x^n for an n of 2, 3 or 4, with the products' rounding errors added back.
HELPER real small_power(real x, int n) {
    real square = x * x, factor = n == 3 ? x : square, high = square * factor;
    real low = mad(product_minus(x, x, square), n == 3 ? x : 2 * square, product_minus(square, factor, high));
    return n == 2 ? square : (fabs(low) < INF) & (high != 0) ? high + low : high;
}

BUILTIN real pown(real x, int n) {
    if (RARELY((uint)n - 2 <= 2)) return small_power(x, n);
    real y = n, y_error = BITS == 32 ? (real)(n - (double)y) / y : 0;
    real result = positive_power(fabs(x), y, y_error);
    return n == 0 ? 1 : n & 1 ? copysign(result, x) : result;
}

BUILTIN real rootn(real x, int n) {
    real y = 1 / (real)n, y_error = BITS == 32 ? 1 - (double)y * n : -product_minus(y, n, 1);
    real result = positive_power(fabs(x), y, y_error);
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
