// Maths on halves. A float has more than twice the digits, so computing in float and rounding is accurate enough.

#include "rounding.h"

#define UNARY(name) BUILTIN half name(half x) { return name((float)x); }
#define BINARY(name) BUILTIN half name(half x, half y) { return name((float)x, (float)y); }
#define TERNARY(name) BUILTIN half name(half x, half y, half z) { return name((float)x, (float)y, (float)z); }
#define WITH(name, Second) BUILTIN half name(half x, Second y) { return name((float)x, y); }
#define TWO_RESULTS(name)                          \
    BUILTIN half name(half x, half *second) {      \
        float other, first = name((float)x, &other); \
        *second = other;                           \
        return first;                              \
    }

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan) UNARY(atanh) UNARY(atanpi)
UNARY(cbrt) UNARY(ceil) UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(degrees) UNARY(erf) UNARY(erfc) UNARY(exp)
UNARY(exp10) UNARY(exp2) UNARY(expm1) UNARY(floor) UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2)
UNARY(logb) UNARY(radians) UNARY(rint) UNARY(round) UNARY(rsqrt) UNARY(sign) UNARY(sin) UNARY(sinh) UNARY(sinpi)
UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tanpi) UNARY(tgamma) UNARY(trunc)
BINARY(atan2) BINARY(atan2pi) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(max)
BINARY(maxmag) BINARY(min) BINARY(minmag) BINARY(pow) BINARY(powr) BINARY(remainder) BINARY(step)
TERNARY(clamp) TERNARY(mad) TERNARY(mix) TERNARY(smoothstep)
WITH(frexp, int *) WITH(ldexp, int) WITH(lgamma_r, int *) WITH(pown, int) WITH(rootn, int)
TWO_RESULTS(modf) TWO_RESULTS(sincos)

BUILTIN half fabs(half x) { return __builtin_elementwise_abs(x); }
BUILTIN half copysign(half x, half y) { return __builtin_elementwise_copysign(x, y); }
BUILTIN int ilogb(half x) { return ilogb((float)x); }
BUILTIN half nan(ushort code) { return as_half((ushort)(code & 0x1ff | 0x7e00)); }
BUILTIN half remquo(half x, half y, int *quotient) { return remquo((float)x, (float)y, quotient); }

// The product is exact in a double, and the sum is inexact only where one term is too small to make a tie.
BUILTIN half fma(half x, half y, half z) { return to_half((double)x * y + z, TO_NEAREST); }

BUILTIN half fract(half x, half *whole) {
    float floored;
    half fraction = fract((float)x, &floored);
    *whole = floored;
    return fraction == 1 ? 0x1.ffcp-1h : fraction;
}

BUILTIN half nextafter(half x, half toward) {
    if (x != x || toward != toward) return x + toward;
    if (x == toward) return toward;
    if (x == 0) return copysign(0x1p-24h, toward);
    return redirect(x, true, true, toward > x ? UPWARD : DOWNWARD);
}

#define GEOMETRY(N)                                                                                          \
    BUILTIN half dot(half##N x, half##N y) { return dot(convert_float##N(x), convert_float##N(y)); }         \
    BUILTIN half length(half##N x) { return fast_length(convert_float##N(x)); }                              \
    BUILTIN half distance(half##N x, half##N y) { return fast_distance(convert_float##N(x), convert_float##N(y)); } \
    BUILTIN half##N normalize(half##N x) { return convert_half##N(normalize(convert_float##N(x))); }
GEOMETRY() GEOMETRY(2) GEOMETRY(3) GEOMETRY(4)

BUILTIN half3 cross(half3 x, half3 y) { return convert_half3(cross(convert_float3(x), convert_float3(y))); }
BUILTIN half4 cross(half4 x, half4 y) { return convert_half4(cross(convert_float4(x), convert_float4(y))); }
