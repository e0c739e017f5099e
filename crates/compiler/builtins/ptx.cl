// What NVIDIA's special-function units do better than a polynomial. For PTX, `__ptx_NAME` stands in for NAME, and
// `__ptx_relaxed_NAME` does so in a call that may approximate. None may call the function that it replaces.

#include "prelude.h"

#define INSTRUCTION(name, intrinsic, T, ...) __attribute__((const)) T name(__VA_ARGS__) __asm("llvm.nvvm." intrinsic)
// The `ftz` forms take subnormal numbers for zero, and are one instruction.
INSTRUCTION(sin_ftz, "sin.approx.ftz.f", float, float);
INSTRUCTION(cos_ftz, "cos.approx.ftz.f", float, float);
INSTRUCTION(exp2_ftz, "ex2.approx.ftz.f32", float, float);
INSTRUCTION(log2_ftz, "lg2.approx.ftz.f", float, float);
INSTRUCTION(sqrt_ftz, "sqrt.approx.ftz.f", float, float);
INSTRUCTION(rsqrt_ftz, "rsqrt.approx.ftz.f", float, float);
INSTRUCTION(recip_ftz, "rcp.approx.ftz.f", float, float);
// These are within 2 ulp, but for the logarithm, whose error near 1 is absolute.
INSTRUCTION(exp2_approx, "ex2.approx.f32", float, float);
INSTRUCTION(log2_approx, "lg2.approx.f", float, float);
INSTRUCTION(sqrt_approx, "sqrt.approx.f", float, float);
INSTRUCTION(rsqrt_approx, "rsqrt.approx.f", float, float);
INSTRUCTION(divide_approx, "div.full", float, float, float);

#define LOG2_10 ((float)(M_LN10 / M_LN2))
#define LOG10_2 ((float)(M_LN2 / M_LN10))
#define UNARY(name, result) BUILTIN float __ptx_##name(float x) { return result; }
#define BINARY(name, result) BUILTIN float __ptx_##name(float x, float y) { return result; }

UNARY(exp2, exp2_approx(x))
UNARY(rsqrt, rsqrt_approx(x))
BINARY(max, __builtin_elementwise_maxnum(x, y))
BINARY(min, __builtin_elementwise_minnum(x, y))
BUILTIN float __ptx_clamp(float x, float low, float high) { return __ptx_min(__ptx_max(x, low), high); }

// 2^n is normal. Whatever n could not take stays in the rest, and overflows or underflows there.
BUILTIN float __ptx_exp(float x) {
    const float rounder = 0x1.8p23f + 127, low = M_LOG2E - (double)M_LOG2E_F;
    float sum = __ptx_clamp(x * M_LOG2E_F, -126, 127) + rounder;
    float rest = __builtin_fmaf(x, low, __builtin_fmaf(x, M_LOG2E_F, rounder - sum));
    return exp2_ftz(rest) * as_float(as_uint(sum) << 23);
}

UNARY(native_sin, sin_ftz(x))
UNARY(native_cos, cos_ftz(x))
UNARY(native_tan, sin_ftz(x) * recip_ftz(cos_ftz(x)))
UNARY(native_exp, exp2_ftz(x * M_LOG2E_F))
UNARY(native_exp2, exp2_ftz(x))
UNARY(native_exp10, exp2_ftz(x * LOG2_10))
UNARY(native_log, log2_ftz(x) * M_LN2_F)
UNARY(native_log2, log2_ftz(x))
UNARY(native_log10, log2_ftz(x) * LOG10_2)
UNARY(native_sqrt, sqrt_ftz(x))
UNARY(native_rsqrt, rsqrt_ftz(x))
UNARY(native_recip, recip_ftz(x))
BINARY(native_divide, x * recip_ftz(y))
BINARY(native_powr, exp2_ftz(y * log2_ftz(x)))

UNARY(half_exp, exp2_approx(x * M_LOG2E_F))
UNARY(half_exp2, exp2_approx(x))
UNARY(half_exp10, exp2_approx(x * LOG2_10))
UNARY(half_sqrt, sqrt_approx(x))
UNARY(half_rsqrt, rsqrt_approx(x))
UNARY(half_recip, divide_approx(1, x))
BINARY(half_divide, divide_approx(x, y))

UNARY(relaxed_sin, sin_ftz(x))
UNARY(relaxed_cos, cos_ftz(x))
UNARY(relaxed_tan, __ptx_native_tan(x))
UNARY(relaxed_exp, __ptx_half_exp(x))
UNARY(relaxed_exp10, __ptx_half_exp10(x))
UNARY(relaxed_log, log2_approx(x) * M_LN2_F)
UNARY(relaxed_log2, log2_approx(x))
UNARY(relaxed_sqrt, sqrt_approx(x))

BUILTIN float __ptx_relaxed_sincos(float x, float *cos) {
    *cos = cos_ftz(x);
    return sin_ftz(x);
}

#define FAST_LENGTHS(V)                                                                 \
    BUILTIN float __ptx_fast_length(V x) { return sqrt_approx(dot(x, x)); }             \
    BUILTIN float __ptx_fast_distance(V x, V y) { return __ptx_fast_length(x - y); }    \
    BUILTIN V __ptx_fast_normalize(V x) { return dot(x, x) == 0 ? x : x * rsqrt_approx(dot(x, x)); }
FAST_LENGTHS(float)
FAST_LENGTHS(float2)
FAST_LENGTHS(float3)
FAST_LENGTHS(float4)
