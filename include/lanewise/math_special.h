// The special functions that HIP has and OpenCL C lacks. All are computed in double precision, by series and
// iteration rather than from tables of coefficients: they are rare, and this keeps them short enough to check.
#pragma once

namespace __lw {
constexpr double pi = 3.14159265358979323846, root_pi = 1.77245385090551602730, root_2 = 1.41421356237309504880;
constexpr double euler_gamma = 0.57721566490153286061, infinity = __builtin_inf(), not_a_number = __builtin_nan("");

// exp(x²), with the rounding error of the square put back.
__device__ inline double exp_square(double x) { return exp(x * x) * (1 + fma(x, x, -(x * x))); }

__device__ inline double erfcx(double x) {
    if (x < -27) return infinity;
    if (x < 10) return exp_square(x) * erfc(x);
    double fraction = x;  // Laplace's continued fraction, from its tail.
    for (int k = 12; k > 0; k--) fraction = x + 0.5 * k / fraction;
    return 1 / (root_pi * fraction);
}

// Newton's method on log(erfc(x)), which is nearly a parabola. `y` is at most a half.
__device__ inline double erfc_tail_inverse(double y) {
    double target = log(y), x = sqrt(-target - 0.5 * log(1 - 0.88 * target));
    for (int i = 0; i < 5; i++) {
        double scaled = erfcx(x);
        x += (log(scaled) - x * x - target) * scaled * (root_pi / 2);
    }
    return y == 0 ? infinity : x;
}

__device__ inline double erfinv(double y) {
    if (!(fabs(y) <= 0.5)) return copysign(erfc_tail_inverse(1 - fabs(y)), y);
    double x = y * (root_pi / 2) * (1 + pi / 12 * y * y);
    for (int i = 0; i < 3; i++) x -= (erf(x) - y) * (root_pi / 2) * exp(x * x);
    return x;
}

__device__ inline double erfcinv(double y) { return y < 0.5 ? erfc_tail_inverse(y) : erfinv(1 - y); }
__device__ inline double normcdf(double x) { return erfc(-x / root_2) / 2; }
__device__ inline double normcdfinv(double p) { return -root_2 * erfcinv(2 * p); }

// Bessel functions of both kinds, of orders 0 and 1, and the first kind of one more order.
struct Bessel { double j[2], y[2], jn; };

// Hankel's expansion, for x past 25.
__device__ inline Bessel bessel_far(double x) {
    Bessel b = {};
    for (int order = 0; order < 2; order++) {
        double p = 1, q = 0, term = 1;
        for (int k = 1; k < 24; k++) {
            term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
            (k & 1 ? q : p) += k & 2 ? -term : term;
        }
        double sum = cos(x) + sin(x), difference = sin(x) - cos(x), scale = 1 / (root_pi * sqrt(x));
        double cosine = order ? difference : sum, sine = order ? -sum : difference;
        b.j[order] = scale * (p * cosine - q * sine);
        b.y[order] = scale * (p * sine + q * cosine);
    }
    return b;
}

// Miller's downward recurrence gives every J at once, and Neumann's series turns those into Y.
__device__ inline Bessel bessel_near(double x, int n) {
    double above = 0, j = 1e-280, jn = 0, total = 0, y0 = 0, y1 = 0, reach = fmax(x, double(n));
    for (int k = int(reach + 8 * cbrt(reach)) + 24; k > 0; k--) {
        int half = k / 2;
        double sign = half & 1 ? -1 : 1;
        if (k == n) jn = j;
        if (k % 2 == 0) total += 2 * j, y0 += sign * j / half;
        else if (k > 1) y1 += sign * k * j / (half * (half + 1.0));
        double below = 2 * k / x * j - above, shrink = fabs(below) > 1e100 ? 1 / fabs(below) : 1;
        above = j * shrink, j = below * shrink, jn *= shrink, total *= shrink, y0 *= shrink, y1 *= shrink;
    }
    total += j;
    double j0 = j / total, j1 = above / total, level = log(x / 2) + euler_gamma;
    return {{j0, j1}, {2 / pi * (level * j0 - 2 * y0 / total), 2 / pi * ((level - 1) * j1 - j0 / x - y1 / total)},
            n ? jn / total : j0};
}

// The recurrence upwards, which is stable for Y always, and for J while the order is below x.
__device__ inline double bessel_raise(const double (&first)[2], int n, double x) {
    double below = first[0], value = first[1];
    for (int k = 1; k < n && __builtin_isfinite(value); k++) {
        double next = 2 * k / x * value - below;
        below = value, value = next;
    }
    return n ? value : below;
}

__device__ inline double jn(int order, double at) {
    int n = abs(order);
    double x = fabs(at), sign = (n & 1) && (order < 0) != (at < 0) ? -1 : 1;
    if (!__builtin_isfinite(x)) return 1 / x;
    if (x < 1e-100) return sign * powi(x / 2, n) / tgamma(n + 1.0);
    return sign * (x > 25 && x > n ? bessel_raise(bessel_far(x).j, n, x) : bessel_near(x, n).jn);
}

__device__ inline double yn(int order, double x) {
    int n = abs(order);
    double sign = (n & 1) && order < 0 ? -1 : 1;
    if (!(x >= 0)) return not_a_number;
    if (x == infinity) return 0;
    if (x < 1e-100) {
        return sign * (n ? -tgamma(double(n)) * powi(2 / x, n) / pi : 2 / pi * (log(x / 2) + euler_gamma));
    }
    return sign * bessel_raise((x > 25 ? bessel_far(x) : bessel_near(x, 0)).y, n, x);
}

// The modified Bessel function of order 0 or 1: its power series, or its expansion for large arguments.
__device__ inline double bessel_i(int order, double at) {
    double x = fabs(at), term = 1, sum = 1;
    if (x == infinity) return order ? at : x;
    for (int k = 1; k < 48; k++) {
        sum += term *= x < 25 ? x * x / (4 * k * (k + order)) : ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
    }
    if (x < 25) return order ? sum * at / 2 : sum;
    return (order && at < 0 ? -sum : sum) * exp(x / 2) / sqrt(2 * pi * x) * exp(x / 2);
}
}  // namespace __lw

#define __LW_SPECIAL(name, value) \
    static __LW_DEVICE double name(double x) { return __lw::value; } \
    static __LW_DEVICE float name##f(float x) { return (float)__lw::value; }
__LW_SPECIAL(erfcx, erfcx(x))
__LW_SPECIAL(erfinv, erfinv(x))
__LW_SPECIAL(erfcinv, erfcinv(x))
__LW_SPECIAL(normcdf, normcdf(x))
__LW_SPECIAL(normcdfinv, normcdfinv(x))
__LW_SPECIAL(j0, jn(0, x))
__LW_SPECIAL(j1, jn(1, x))
__LW_SPECIAL(y0, yn(0, x))
__LW_SPECIAL(y1, yn(1, x))
__LW_SPECIAL(cyl_bessel_i0, bessel_i(0, x))
__LW_SPECIAL(cyl_bessel_i1, bessel_i(1, x))
#undef __LW_SPECIAL

static __LW_DEVICE double jn(int order, double x) { return __lw::jn(order, x); }
static __LW_DEVICE double yn(int order, double x) { return __lw::yn(order, x); }
static __LW_DEVICE float jnf(int order, float x) { return (float)__lw::jn(order, x); }
static __LW_DEVICE float ynf(int order, float x) { return (float)__lw::yn(order, x); }
