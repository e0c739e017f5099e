#include <hip/hip_bf16.h>
#include <hip/hip_complex.h>
#include <hip/hip_fp16.h>

#include <cfenv>
#include <random>

#include "check.h"

__host__ __device__ bool near(double got, double want, double tolerance) {
    return fabs(got - want) <= tolerance * (1 + fabs(want));
}

// The same code gives the host's library on the host, and Lanewise's on the device.
__host__ __device__ void evaluate(double x, double *out) {
    float f = x;
    int exponent;
    double values[] = {std::sin(f), std::pow(f, 2), std::atan2(1, x), __builtin_expf(-f),
                       frexp(x, &exponent) + exponent,
                       std::abs(std::exp(std::complex<float>(0.5f, f)) / std::complex<float>(1, f)),
                       j0(x), j1(-x), jn(5, x), y0(x), y1(x), yn(3, x), remquo(x, 0.25, &exponent) + exponent % 8};
    memcpy(out, values, sizeof values);
}

void functions_agree_with_the_hosts() {
    double *results = managed<double>(64 * 13), want[13];
    on_device(64, [=] __device__(int t) { evaluate(0.3 + t * 0.77, results + 13 * t); });
    for (int t = 0; t < 64; t++) {
        evaluate(0.3 + t * 0.77, want);
        for (int i = 0; i < 13; i++) CHECK(near(results[13 * t + i], want[i], i < 6 ? 1e-6 : 1e-13));
    }
    on_device(63, [] __device__(int t) {
        double y = (t - 31) / 31.5, tiny = exp(-10.0 * t);
        assert(near(erf(erfinv(y)), y, 1e-15) && near(erfc(erfcinv(tiny)) / tiny, 1, 1e-11));
        assert(near(normcdfinv(normcdf(y)), y, 1e-14) && near(cyl_bessel_i1(t * 0 + 1), 0.565159103992485, 1e-14));
        assert(hipCabsf(hipCdivf(make_hipComplex(t, 0), make_hipComplex(0, 1))) == t);
    });
}

#define ROUNDED(mode) \
    {__fadd_##mode(a, b), __fmul_##mode(a, b), __fdiv_##mode(a, b), __fsqrt_##mode(fabsf(a)), __fmaf_##mode(a, b, a), \
     __double2float_##mode(double(a) * b), __int2float_##mode(__float_as_int(a))}

void roundings_agree_with_the_processors() {
#ifndef __HIP_DEVICE_COMPILE__
#pragma STDC FENV_ACCESS ON
#endif
    struct Row { float a, b, results[4][7]; } *rows = managed<Row>(1024);
    std::mt19937 random(1);
    auto any = [&] {
        return std::ldexp(int(random()) / 2e9f, random() % 2 ? random() % 8 : int(random() % 270) - 145);
    };
    for (int i = 0; i < 1024; i++) rows[i].a = any(), rows[i].b = i % 50 ? any() : -rows[i].a;
    on_device(1024, [=] __device__(int t) {
        float a = rows[t].a, b = rows[t].b, results[4][7] = {ROUNDED(rn), ROUNDED(rz), ROUNDED(rd), ROUNDED(ru)};
        memcpy(rows[t].results, results, sizeof results);
        assert(__float2int_rd(t - 1.5f) == t - 2 && __float2uint_rn(-t) == 0 && __float2int_rz(1e20f + t) == INT_MAX);
    });
    int index = 0;
    for (int mode : {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD}) {
        std::fesetround(mode);
        for (int i = 0; i < 1024; i++) {
            float a = rows[i].a, b = rows[i].b, want[] = {a + b, a * b, a / b, sqrtf(fabsf(a)), fmaf(a, b, a),
                                                          float(double(a) * b), float(__builtin_bit_cast(int, a))};
            CHECK(memcmp(want, rows[i].results[index], sizeof want) == 0);
        }
        index++;
    }
    std::fesetround(FE_TONEAREST);
}

__constant__ half three = 3.0f;

void short_floats() {
    // Every half, the tie above it, and the floats on each side of that tie.
    for (unsigned short bits = 0; bits < 0x7c00; bits++) {
        half low = __ushort_as_half(bits);
        float tie = (low + (bits < 0x7bff ? float(__ushort_as_half(bits + 1)) : 65536)) / 2;
        CHECK(float(low) == float(low.data) && __half_as_ushort(-low) == (bits | 0x8000));
        CHECK(__half_as_ushort(tie) == bits + bits % 2);
        CHECK(__half_as_ushort(nextafterf(tie, 0)) == bits && __half_as_ushort(nextafterf(tie, 1e9f)) == bits + 1);
    }
    CHECK(__hisnan(half(NAN)) && __hisinf(half(-1e30f)) == -1);
    // Through float alone, the second would round to even twice and give 2048.
    CHECK(float(half(2049)) == 2048 && float(half(2049.0000001)) == 2050);
    CHECK(__half_as_ushort(half(1) / half(3)) == 0x3555);
    half *sums = managed<half>(2);
    on_device(32, [=] __device__(int t) {
        half2 pair = __hfma2(__floats2half2_rn(t, 2), __half2half2(three), half2(1, 1));
        assert(__low2float(pair) == 3 * t + 1 && pair.y == half(7) && __shfl_xor(pair, 1).x == 3 * (t ^ 1) + 1);
        assert(__float2half_rz(1e6f + t) == 65504 && __float2half_ru(2049) == 2050 && __float2half_rd(-2049) == -2050);
        assert(__bfloat162float(__float2bfloat16(257) * __hip_bfloat16(t)) == 256 * t && hsqrt(half(t * t)) == t);
        assert(!__hne(half(NAN), half(t)) && __hneu(half(NAN), half(t)) && __hmax(half(NAN), half(t)) == t);
        atomicAdd(&sums[t & 1], half(t));
    });
    CHECK(sums[0] == 240 && sums[1] == 256);
}

// A product is fused with its sum wherever the device can do that, but never with a rounded intrinsic.
void products_are_fused() {
    float *x = managed<float>(3);
    x[0] = 1 + 0x1p-13f;
    on_device(1, [=] __device__(int) { x[1] = x[0] * x[0] - 1, x[2] = __fadd_rn(x[0] * x[0], -1); });
    const char *target = getenv("LANEWISE_CPU_TARGET");
    bool can_fuse = __builtin_cpu_supports("avx2") && !(target && !strcmp(target, "x86-64"));
    CHECK(x[2] == 0x1p-12f && (!can_fuse || x[1] == 0x1p-12f + 0x1p-26f));
}

int main() { functions_agree_with_the_hosts(), roundings_agree_with_the_processors(), short_floats(), products_are_fused(); }
