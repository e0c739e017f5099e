// Inverse sine, cosine and tangent.

#include "real.h"

// The angle of the point (x, y), for coordinates that are not negative, given the smaller over the larger.
HELPER real first_quadrant(real ratio, bool steep) {
    real angle = ODD_POLYNOMIAL(ATAN, ratio);
    return steep ? R(M_PI_2) - angle : angle;
}

BUILTIN real atan(real x) {
    real a = fabs(x), inverse = 1 / a;
    return copysign(first_quadrant(inverse < a ? inverse : a, a > 1), x);
}

BUILTIN real atan2(real y, real x) {
    real across = fabs(x), up = fabs(y);
    bool steep = up > across;
    real ratio = (steep ? across : up) / (steep ? up : across);
    real angle = first_quadrant(ratio, steep);
    angle = up != across ? angle : up == 0 ? 0 : R(M_PI_4);
    return copysign(sign_is_set(x) ? R(M_PI) - angle : angle, y);
}

// asin(a) up to a half, and past it acos(a) / 2, which is asin(sqrt((1 - a) / 2)).
HELPER real small_arc(real a) {
    bool far = a > R(0.5);
    real square = far ? mad(a, -0.5, 0.5) : a * a, root = sqrt(square), sine = far ? root : a;
    return mad(sine * square, POLYNOMIAL(ASIN, square), sine);
}

BUILTIN real asin(real x) {
    real arc = small_arc(fabs(x));
    return copysign(fabs(x) > R(0.5) ? mad(arc, -2, M_PI_2) : arc, x);
}

BUILTIN real acos(real x) {
    real arc = copysign(small_arc(fabs(x)), x);
    return fabs(x) > R(0.5) ? mad(arc, 2, x < 0 ? R(M_PI) : 0) : R(M_PI_2) - arc;
}

// Dividing, unlike multiplying by 1/pi, is exact at the quarter and half turns.
BUILTIN real asinpi(real x) { return asin(x) / R(M_PI); }
BUILTIN real acospi(real x) { return acos(x) / R(M_PI); }
BUILTIN real atanpi(real x) { return atan(x) / R(M_PI); }
BUILTIN real atan2pi(real y, real x) { return atan2(y, x) / R(M_PI); }
