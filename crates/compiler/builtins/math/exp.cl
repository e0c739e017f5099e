// Exponentials and the hyperbolic functions: take off a multiple of log(2), and evaluate a polynomial on the rest.

#include "exponent.h"

// The first part of the constant is short, so its product is exact.
HELPER real minus_multiple(real x, Exponent exponent, constant real *parts) {
    return mad(-exponent.n, parts[1], mad(-exponent.n, parts[0], x));
}

HELPER real bounded(real x, real limit) { return within(x, -limit, limit); }
HELPER real expm1_near_zero(real x) { return mad(x * x, POLYNOMIAL(EXPM1, x), x); }

BUILTIN real exp(real x) {
    x = bounded(x, EXPONENT_LIMIT * R(M_LN2));
    Exponent exponent = nearest_exponent(x, M_LOG2E);
    real rest = minus_multiple(x, exponent, LN_2);
    return scale(mad(rest, POLYNOMIAL(EXP, rest), 1), exponent);
}

BUILTIN real exp2(real x) {
    x = bounded(x, EXPONENT_LIMIT);
    Exponent exponent = nearest_exponent(x, 1);
    return scale(exp2_near_zero(x - exponent.n), exponent);
}

BUILTIN real exp10(real x) {
    x = bounded(x, EXPONENT_LIMIT * R(M_LN2 / M_LN10));
    Exponent exponent = nearest_exponent(x, M_LN10 / M_LN2);
    real rest = minus_multiple(x, exponent, LOG10_2);
    return scale(mad(rest, POLYNOMIAL(EXP10, rest), 1), exponent);
}

// exp(x) - 1 is 2^n expm1(rest) + (2^n - 1). Half of that is summed, since 2^n alone may overflow.
BUILTIN real expm1(real x) {
    real clamped = within(x, -40, R((BIAS + 1.25) * M_LN2));
    Exponent exponent = nearest_exponent(clamped, M_LOG2E);
    real rest = expm1_near_zero(minus_multiple(clamped, exponent, LN_2));
    real half_power = normal_power(less_one(exponent));
    return fabs(x) < EPSILON / 4 ? x : 2 * mad(half_power, rest, half_power - R(0.5));
}

HELPER real half_of_exp(real x) {
    x = at_most(x, EXPONENT_LIMIT * R(M_LN2));
    Exponent exponent = nearest_exponent(x, M_LOG2E);
    real rest = expm1_near_zero(minus_multiple(x, exponent, LN_2));
    return scale(1 + rest, less_one(exponent));
}

BUILTIN real cosh(real x) {
    real rising = half_of_exp(fabs(x));
    return rising + R(0.25) / rising;
}

BUILTIN real sinh(real x) {
    real a = fabs(x), rising = half_of_exp(a);
    real near = ODD_POLYNOMIAL(SINH, a), far = rising - R(0.25) / rising;
    return copysign(a < 1 ? near : far, x);
}

BUILTIN real tanh(real x) {
    real doubled = 2 * at_most(fabs(x), 20);
    Exponent exponent = nearest_exponent(doubled, M_LOG2E);
    real power = normal_power(exponent);
    real grown = mad(power, expm1_near_zero(minus_multiple(doubled, exponent, LN_2)), power - 1);
    return copysign(grown / (grown + 2), x);
}
