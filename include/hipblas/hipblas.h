/* hipBLAS. Link with -lhipblas. */
#pragma once

#include <hip/hip_complex.h>
#include <hip/library_types.h>

#if defined(HIPBLAS_USE_HIP_HALF) && defined(__cplusplus)
#include <hip/hip_fp16.h>
typedef __half hipblasHalf;
#else
typedef unsigned short hipblasHalf;
#endif
typedef hipComplex hipblasComplex;
typedef hipDoubleComplex hipblasDoubleComplex;
typedef hipDataType hipblasDatatype_t;

#include <hip/libraries/hipblas_v2.h>

#define hipblasStatusToString hipblasGetStatusName
#define HIPBLAS_R_8I HIP_R_8I
#define HIPBLAS_R_32I HIP_R_32I
#define HIPBLAS_R_16F HIP_R_16F
#define HIPBLAS_R_16B HIP_R_16BF
#define HIPBLAS_R_32F HIP_R_32F
#define HIPBLAS_R_64F HIP_R_64F
#define HIPBLAS_C_32F HIP_C_32F
#define HIPBLAS_C_64F HIP_C_64F
