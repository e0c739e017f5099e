/* Complex numbers as pairs of floats or doubles, for C and C++. */
#pragma once

#include <hip/hip_vector_types.h>
#ifndef __HIPCC_RTC__
#include <math.h>
#endif

typedef float2 hipFloatComplex, hipComplex;
typedef double2 hipDoubleComplex;

#define __LW_COMPLEX(C, T, f) \
    __LW_BOTH C make_##C(T real, T imaginary) { return make_##T##2(real, imaginary); } \
    __LW_BOTH T hipCreal##f(C z) { return z.x; } \
    __LW_BOTH T hipCimag##f(C z) { return z.y; } \
    __LW_BOTH T hipCsqabs##f(C z) { return z.x * z.x + z.y * z.y; } \
    __LW_BOTH T hipCabs##f(C z) { return sqrt##f(hipCsqabs##f(z)); } \
    __LW_BOTH C hipConj##f(C z) { return make_##C(z.x, -z.y); } \
    __LW_BOTH C hipCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); } \
    __LW_BOTH C hipCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); } \
    __LW_BOTH C hipCmul##f(C a, C b) { return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); } \
    __LW_BOTH C hipCfma##f(C a, C b, C c) { return hipCadd##f(hipCmul##f(a, b), c); } \
    __LW_BOTH C hipCdiv##f(C a, C b) { \
        C scaled = hipCmul##f(a, hipConj##f(b)); \
        return make_##C(scaled.x / hipCsqabs##f(b), scaled.y / hipCsqabs##f(b)); \
    }
__LW_COMPLEX(hipFloatComplex, float, f)
__LW_COMPLEX(hipDoubleComplex, double, )
#undef __LW_COMPLEX

__LW_BOTH hipComplex make_hipComplex(float real, float imaginary) { return make_float2(real, imaginary); }
__LW_BOTH hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex z) { return make_float2((float)z.x, (float)z.y); }
__LW_BOTH hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex z) { return make_double2(z.x, z.y); }
