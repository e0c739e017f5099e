/* Dense linear algebra on column-major matrices. Link with -lcublas. */
#pragma once

#include <stdint.h>

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#include <library_types.h>
#ifdef __cplusplus
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#else
struct __half;
#endif

#define CUBLAS_API_H_
#define CUBLAS_V2_H_
#define CUBLAS_VER_MAJOR 12
#define CUBLAS_VER_MINOR 8
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 120800

typedef struct cublasContext *cublasHandle_t;
typedef enum {
    CUBLAS_STATUS_SUCCESS = 0, CUBLAS_STATUS_NOT_INITIALIZED = 1, CUBLAS_STATUS_ALLOC_FAILED = 3,
    CUBLAS_STATUS_INVALID_VALUE = 7, CUBLAS_STATUS_ARCH_MISMATCH = 8, CUBLAS_STATUS_MAPPING_ERROR = 11,
    CUBLAS_STATUS_EXECUTION_FAILED = 13, CUBLAS_STATUS_INTERNAL_ERROR = 14, CUBLAS_STATUS_NOT_SUPPORTED = 15,
    CUBLAS_STATUS_LICENSE_ERROR = 16
} cublasStatus_t;
typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_OP_HERMITAN = 2 } cublasOperation_t;
typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;
typedef enum {
    CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1, CUBLAS_GEMM_ALGO0 = 0, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99,
    CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_ALGO0_TENSOR_OP = 100
} cublasGemmAlgo_t;
typedef enum {
    CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH,
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;
typedef enum {
    CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC = 65, CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_PEDANTIC = 69,
    CUBLAS_COMPUTE_64F = 70, CUBLAS_COMPUTE_64F_PEDANTIC = 71, CUBLAS_COMPUTE_32I = 72, CUBLAS_COMPUTE_32I_PEDANTIC = 73,
    CUBLAS_COMPUTE_32F_FAST_16F = 74, CUBLAS_COMPUTE_32F_FAST_16BF = 75, CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;
typedef cudaDataType cublasDataType_t;

#ifdef __cplusplus
extern "C" {
#endif
const char *cublasGetStatusName(cublasStatus_t status);
const char *cublasGetStatusString(cublasStatus_t status);
cublasStatus_t cublasCreate(cublasHandle_t *handle);
cublasStatus_t cublasSetVector(int n, int size, const void *x, int incx, void *y, int incy);
cublasStatus_t cublasGetVector(int n, int size, const void *x, int incx, void *y, int incy);
cublasStatus_t cublasSetMatrix(int m, int n, int size, const void *a, int lda, void *b, int ldb);
cublasStatus_t cublasGetMatrix(int m, int n, int size, const void *a, int lda, void *b, int ldb);
cublasStatus_t cublasSetVectorAsync(int n, int size, const void *x, int incx, void *y, int incy, cudaStream_t stream);
cublasStatus_t cublasGetVectorAsync(int n, int size, const void *x, int incx, void *y, int incy, cudaStream_t stream);
cublasStatus_t cublasSetMatrixAsync(int m, int n, int size, const void *a, int lda, void *b, int ldb, cudaStream_t stream);
cublasStatus_t cublasGetMatrixAsync(int m, int n, int size, const void *a, int lda, void *b, int ldb, cudaStream_t stream);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasCreate_v2(cublasHandle_t *handle);
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle);

/* The groups of parameters that recur. */
#define __LW_CALL(name, ...) \
    cublasStatus_t cublas##name(cublasHandle_t handle, __VA_ARGS__); \
    cublasStatus_t cublas##name##_v2(cublasHandle_t handle, __VA_ARGS__);
#define __LW_VECTOR(T, x) T *x, int inc##x
#define __LW_MATRIX(T, a) T *a, int ld##a
#define __LW_MATRICES(T, a) T *const a[], int ld##a
#define __LW_STRIDED(T, a) T *a, int ld##a, long long stride##a
#define __LW_PRODUCT cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k
#define __LW_FILL cublasFillMode_t uplo
#define __LW_TRIANGLE __LW_FILL, cublasOperation_t trans, cublasDiagType_t diag
#define __LW_INTO_Y(T) __LW_VECTOR(const T, x), const T *beta, __LW_VECTOR(T, y)

__LW_CALL(GetVersion, int *version)
__LW_CALL(SetStream, cudaStream_t stream)
__LW_CALL(GetStream, cudaStream_t *stream)
__LW_CALL(SetPointerMode, cublasPointerMode_t mode)
__LW_CALL(GetPointerMode, cublasPointerMode_t *mode)
__LW_CALL(SetMathMode, cublasMath_t mode)
__LW_CALL(GetMathMode, cublasMath_t *mode)
__LW_CALL(SetAtomicsMode, cublasAtomicsMode_t mode)
__LW_CALL(GetAtomicsMode, cublasAtomicsMode_t *mode)
__LW_CALL(SetWorkspace, void *workspace, size_t bytes)

#define __LW_GEMM(P, T) \
    __LW_CALL(P##gemm, __LW_PRODUCT, const T *alpha, __LW_MATRIX(const T, a), __LW_MATRIX(const T, b), const T *beta, \
              __LW_MATRIX(T, c)) \
    __LW_CALL(P##gemmBatched, __LW_PRODUCT, const T *alpha, __LW_MATRICES(const T, a), __LW_MATRICES(const T, b), \
              const T *beta, __LW_MATRICES(T, c), int count) \
    __LW_CALL(P##gemmStridedBatched, __LW_PRODUCT, const T *alpha, __LW_STRIDED(const T, a), __LW_STRIDED(const T, b), \
              const T *beta, __LW_STRIDED(T, c), int count)

/* In all four precisions. `R` is the real type, and `N` starts the names of calls with a real result. */
#define __LW_GENERAL(P, p, N, T, R) \
    __LW_GEMM(P, T) \
    __LW_CALL(I##p##amax, int n, __LW_VECTOR(const T, x), int *result) \
    __LW_CALL(I##p##amin, int n, __LW_VECTOR(const T, x), int *result) \
    __LW_CALL(N##asum, int n, __LW_VECTOR(const T, x), R *result) \
    __LW_CALL(N##nrm2, int n, __LW_VECTOR(const T, x), R *result) \
    __LW_CALL(P##axpy, int n, const T *alpha, __LW_VECTOR(const T, x), __LW_VECTOR(T, y)) \
    __LW_CALL(P##copy, int n, __LW_VECTOR(const T, x), __LW_VECTOR(T, y)) \
    __LW_CALL(P##swap, int n, __LW_VECTOR(T, x), __LW_VECTOR(T, y)) \
    __LW_CALL(P##scal, int n, const T *alpha, __LW_VECTOR(T, x)) \
    __LW_CALL(P##rot, int n, __LW_VECTOR(T, x), __LW_VECTOR(T, y), const R *c, const T *s) \
    __LW_CALL(P##rotg, T *a, T *b, R *c, T *s) \
    __LW_CALL(P##gemv, cublasOperation_t trans, int m, int n, const T *alpha, __LW_MATRIX(const T, a), __LW_INTO_Y(T)) \
    __LW_CALL(P##gemvBatched, cublasOperation_t trans, int m, int n, const T *alpha, __LW_MATRICES(const T, a), \
              const T *const x[], int incx, const T *beta, T *const y[], int incy, int count) \
    __LW_CALL(P##gemvStridedBatched, cublasOperation_t trans, int m, int n, const T *alpha, __LW_STRIDED(const T, a), \
              __LW_VECTOR(const T, x), long long stridex, const T *beta, __LW_VECTOR(T, y), long long stridey, int count) \
    __LW_CALL(P##gbmv, cublasOperation_t trans, int m, int n, int kl, int ku, const T *alpha, __LW_MATRIX(const T, a), \
              __LW_INTO_Y(T)) \
    __LW_CALL(P##trmv, __LW_TRIANGLE, int n, __LW_MATRIX(const T, a), __LW_VECTOR(T, x)) \
    __LW_CALL(P##trsv, __LW_TRIANGLE, int n, __LW_MATRIX(const T, a), __LW_VECTOR(T, x)) \
    __LW_CALL(P##tbmv, __LW_TRIANGLE, int n, int k, __LW_MATRIX(const T, a), __LW_VECTOR(T, x)) \
    __LW_CALL(P##tbsv, __LW_TRIANGLE, int n, int k, __LW_MATRIX(const T, a), __LW_VECTOR(T, x)) \
    __LW_CALL(P##tpmv, __LW_TRIANGLE, int n, const T *packed, __LW_VECTOR(T, x)) \
    __LW_CALL(P##tpsv, __LW_TRIANGLE, int n, const T *packed, __LW_VECTOR(T, x)) \
    __LW_CALL(P##trmm, cublasSideMode_t side, __LW_TRIANGLE, int m, int n, const T *alpha, __LW_MATRIX(const T, a), \
              __LW_MATRIX(const T, b), __LW_MATRIX(T, c)) \
    __LW_CALL(P##trsm, cublasSideMode_t side, __LW_TRIANGLE, int m, int n, const T *alpha, __LW_MATRIX(const T, a), \
              __LW_MATRIX(T, b)) \
    __LW_CALL(P##trsmBatched, cublasSideMode_t side, __LW_TRIANGLE, int m, int n, const T *alpha, \
              __LW_MATRICES(const T, a), __LW_MATRICES(T, b), int count) \
    __LW_CALL(P##geam, cublasOperation_t transa, cublasOperation_t transb, int m, int n, const T *alpha, \
              __LW_MATRIX(const T, a), const T *beta, __LW_MATRIX(const T, b), __LW_MATRIX(T, c)) \
    __LW_CALL(P##dgmm, cublasSideMode_t side, int m, int n, __LW_MATRIX(const T, a), __LW_VECTOR(const T, x), \
              __LW_MATRIX(T, c)) \
    __LW_CALL(P##tpttr, __LW_FILL, int n, const T *packed, __LW_MATRIX(T, a)) \
    __LW_CALL(P##trttp, __LW_FILL, int n, __LW_MATRIX(const T, a), T *packed) \
    __LW_CALL(P##getrfBatched, int n, __LW_MATRICES(T, a), int *pivots, int *info, int count) \
    __LW_CALL(P##getrsBatched, cublasOperation_t trans, int n, int nrhs, __LW_MATRICES(const T, a), const int *pivots, \
              __LW_MATRICES(T, b), int *info, int count) \
    __LW_CALL(P##getriBatched, int n, __LW_MATRICES(const T, a), const int *pivots, __LW_MATRICES(T, c), int *info, \
              int count) \
    __LW_CALL(P##gelsBatched, cublasOperation_t trans, int m, int n, int nrhs, __LW_MATRICES(T, a), \
              __LW_MATRICES(T, c), int *info, int *deviceInfo, int count) \
    __LW_SELF_ADJOINT(P##sy, T, T)

/* On symmetric or Hermitian matrices. `S` is the type of the scalars that must keep them so. */
#define __LW_SELF_ADJOINT(P, T, S) \
    __LW_CALL(P##mv, __LW_FILL, int n, const T *alpha, __LW_MATRIX(const T, a), __LW_INTO_Y(T)) \
    __LW_CALL(P##r, __LW_FILL, int n, const S *alpha, __LW_VECTOR(const T, x), __LW_MATRIX(T, a)) \
    __LW_CALL(P##r2, __LW_FILL, int n, const T *alpha, __LW_VECTOR(const T, x), __LW_VECTOR(const T, y), \
              __LW_MATRIX(T, a)) \
    __LW_CALL(P##mm, cublasSideMode_t side, __LW_FILL, int m, int n, const T *alpha, __LW_MATRIX(const T, a), \
              __LW_MATRIX(const T, b), const T *beta, __LW_MATRIX(T, c)) \
    __LW_CALL(P##rk, __LW_FILL, cublasOperation_t trans, int n, int k, const S *alpha, __LW_MATRIX(const T, a), \
              const S *beta, __LW_MATRIX(T, c)) \
    __LW_CALL(P##r2k, __LW_FILL, cublasOperation_t trans, int n, int k, const T *alpha, __LW_MATRIX(const T, a), \
              __LW_MATRIX(const T, b), const S *beta, __LW_MATRIX(T, c)) \
    __LW_CALL(P##rkx, __LW_FILL, cublasOperation_t trans, int n, int k, const T *alpha, __LW_MATRIX(const T, a), \
              __LW_MATRIX(const T, b), const S *beta, __LW_MATRIX(T, c))
#define __LW_BANDED_AND_PACKED(P, T, R) \
    __LW_CALL(P##bmv, __LW_FILL, int n, int k, const T *alpha, __LW_MATRIX(const T, a), __LW_INTO_Y(T)) \
    __LW_CALL(P##pmv, __LW_FILL, int n, const T *alpha, const T *packed, __LW_INTO_Y(T)) \
    __LW_CALL(P##pr, __LW_FILL, int n, const R *alpha, __LW_VECTOR(const T, x), T *packed) \
    __LW_CALL(P##pr2, __LW_FILL, int n, const T *alpha, __LW_VECTOR(const T, x), __LW_VECTOR(const T, y), T *packed)
#define __LW_DOT_AND_GER(P, ending, T) \
    __LW_CALL(P##dot##ending, int n, __LW_VECTOR(const T, x), __LW_VECTOR(const T, y), T *result) \
    __LW_CALL(P##ger##ending, int m, int n, const T *alpha, __LW_VECTOR(const T, x), __LW_VECTOR(const T, y), \
              __LW_MATRIX(T, a))

#define __LW_REAL(P, p, T) \
    __LW_GENERAL(P, p, P, T, T) __LW_BANDED_AND_PACKED(P##s, T, T) __LW_DOT_AND_GER(P, , T) \
    __LW_CALL(P##rotm, int n, __LW_VECTOR(T, x), __LW_VECTOR(T, y), const T *parameters) \
    __LW_CALL(P##rotmg, T *d1, T *d2, T *x, const T *y, T *parameters)
#define __LW_COMPLEX(P, p, N, M, T, R) \
    __LW_GENERAL(P, p, N, T, R) __LW_SELF_ADJOINT(P##he, T, R) __LW_BANDED_AND_PACKED(P##h, T, R) \
    __LW_DOT_AND_GER(P, u, T) __LW_DOT_AND_GER(P, c, T) \
    __LW_CALL(P##gemm3m, __LW_PRODUCT, const T *alpha, __LW_MATRIX(const T, a), __LW_MATRIX(const T, b), const T *beta, \
              __LW_MATRIX(T, c)) \
    __LW_CALL(M##scal, int n, const R *alpha, __LW_VECTOR(T, x)) \
    __LW_CALL(M##rot, int n, __LW_VECTOR(T, x), __LW_VECTOR(T, y), const R *c, const R *s)
/* The program may have macros with the names of these prefixes. */
#pragma push_macro("S")
#undef S
#pragma push_macro("D")
#undef D
#pragma push_macro("C")
#undef C
#pragma push_macro("Z")
#undef Z
__LW_REAL(S, s, float)
__LW_REAL(D, d, double)
__LW_COMPLEX(C, c, Sc, Cs, cuComplex, float)
__LW_COMPLEX(Z, z, Dz, Zd, cuDoubleComplex, double)
#pragma pop_macro("S")
#pragma pop_macro("D")
#pragma pop_macro("C")
#pragma pop_macro("Z")
__LW_GEMM(H, struct __half)

/* With element types that the caller names. */
#define __LW_TYPED(T, a) T *a, cudaDataType a##type, int ld##a
#define __LW_GEMM_EX(Compute) \
    __LW_CALL(GemmEx, __LW_PRODUCT, const void *alpha, __LW_TYPED(const void, a), __LW_TYPED(const void, b), \
              const void *beta, __LW_TYPED(void, c), Compute compute, cublasGemmAlgo_t algorithm) \
    __LW_CALL(GemmBatchedEx, __LW_PRODUCT, const void *alpha, __LW_TYPED(const void *const, a), \
              __LW_TYPED(const void *const, b), const void *beta, __LW_TYPED(void *const, c), int count, \
              Compute compute, cublasGemmAlgo_t algorithm) \
    __LW_CALL(GemmStridedBatchedEx, __LW_PRODUCT, const void *alpha, __LW_TYPED(const void, a), long long stridea, \
              __LW_TYPED(const void, b), long long strideb, const void *beta, __LW_TYPED(void, c), long long stridec, \
              int count, Compute compute, cublasGemmAlgo_t algorithm)
#ifdef __cplusplus
/* C++ programs may also name the arithmetic by a data type. */
struct __lw_cublas_compute {
    cublasComputeType_t type;
    __lw_cublas_compute(cublasComputeType_t type) : type(type) {}
    __lw_cublas_compute(cudaDataType data)
        : type(data == CUDA_R_16F                         ? CUBLAS_COMPUTE_16F
               : data == CUDA_R_32I                       ? CUBLAS_COMPUTE_32I
               : data == CUDA_R_64F || data == CUDA_C_64F ? CUBLAS_COMPUTE_64F
                                                          : CUBLAS_COMPUTE_32F) {}
};
__LW_GEMM_EX(__lw_cublas_compute)
#else
__LW_GEMM_EX(cublasComputeType_t)
#endif
__LW_CALL(SgemmEx, __LW_PRODUCT, const float *alpha, __LW_TYPED(const void, a), __LW_TYPED(const void, b),
          const float *beta, __LW_TYPED(void, c))
__LW_CALL(DotEx, int n, __LW_TYPED(const void, x), __LW_TYPED(const void, y), void *result, cudaDataType resultType,
          cudaDataType compute)
__LW_CALL(DotcEx, int n, __LW_TYPED(const void, x), __LW_TYPED(const void, y), void *result, cudaDataType resultType,
          cudaDataType compute)
__LW_CALL(AxpyEx, int n, const void *alpha, cudaDataType alphaType, __LW_TYPED(const void, x), __LW_TYPED(void, y),
          cudaDataType compute)
__LW_CALL(ScalEx, int n, const void *alpha, cudaDataType alphaType, __LW_TYPED(void, x), cudaDataType compute)
__LW_CALL(Nrm2Ex, int n, __LW_TYPED(const void, x), void *result, cudaDataType resultType, cudaDataType compute)
__LW_CALL(DotEx_64, int64_t n, const void *x, cudaDataType xType, int64_t incx, const void *y, cudaDataType yType,
          int64_t incy, void *result, cudaDataType resultType, cudaDataType compute)
#ifdef __cplusplus
}
#endif
