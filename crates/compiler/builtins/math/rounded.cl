// Arithmetic with a stated rounding.
//
// No device changes its rounding mode. A result is rounded to nearest, the sign of its error is found exactly, and it
// moves to its neighbour if that sign says so.

#include "real.h"

enum { TO_NEAREST, TO_ZERO, DOWNWARD, UPWARD };

// `excess` has the sign of the exact value less `nearest`.
HELPER real settle(int mode, real nearest, double excess) {
    bool up = excess > 0 && (mode == UPWARD || (mode == TO_ZERO && nearest < 0));
    bool down = excess < 0 && (mode == DOWNWARD || (mode == TO_ZERO && nearest > 0));
    return up || down ? nextafter(nearest, up ? INF : -INF) : nearest;
}

// The error of a sum, by Knuth's two-sum.
#define SUM_ERROR(a, b, sum) (((a) - ((sum) - ((sum) - (a)))) + ((b) - ((sum) - (a))))

BUILTIN real __lw_rounded_add(real a, real b, int mode) {
    real sum = a + b;
    if (mode == DOWNWARD && sum == 0) return -(-a - b);
    return settle(mode, sum, isinf(sum) && isfinite(a) && isfinite(b) ? -sum : SUM_ERROR(a, b, sum));
}

// A number with the sign of a * b - c. Scaling to near one first keeps a tiny difference from underflowing to zero.
HELPER real product_excess(real a, real b, real c) {
    int first, second;
    a = frexp(a, &first), b = frexp(b, &second);
    return fma(a, b, -ldexp(c, -first - second));
}

BUILTIN real __lw_rounded_mul(real a, real b, int mode) { return settle(mode, a * b, product_excess(a, b, a * b)); }

BUILTIN real __lw_rounded_div(real a, real b, int mode) {
    int above, below;
    real top = frexp(a, &above), bottom = frexp(b, &below), remainder = fma(-ldexp(a / b, below - above), bottom, top);
    return settle(mode, a / b, b < 0 ? -remainder : remainder);
}

BUILTIN real __lw_rounded_sqrt(real a, int mode) { return settle(mode, sqrt(a), -product_excess(sqrt(a), sqrt(a), a)); }

// The error of a fused multiply-add, by Boldo and Muller's method, in double so that no float product underflows.
BUILTIN real __lw_rounded_fma(real a, real b, real c, int mode) {
    real nearest = fma(a, b, c);
    double high = (double)a * b, low = __builtin_elementwise_fma((double)a, (double)b, -high);
    double first = c + low, second = high + first;
    double excess = (second - nearest) + SUM_ERROR(high, first, second) + SUM_ERROR((double)c, low, first);
    if (mode == DOWNWARD && nearest == 0 && excess == 0) return -fma(-a, b, -c);
    return settle(mode, nearest, isinf(nearest) && isfinite(a) && isfinite(b) && isfinite(c) ? -nearest : excess);
}
