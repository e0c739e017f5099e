/* Cholesky and LU factorisations of dense column-major matrices, and solves with the factors. Link with -lcusolver. */
#pragma once

#include <cublas_v2.h>

#define CUSOLVERDN_H_

typedef struct cusolverDnContext *cusolverDnHandle_t;
typedef enum {
    CUSOLVER_STATUS_SUCCESS, CUSOLVER_STATUS_NOT_INITIALIZED, CUSOLVER_STATUS_ALLOC_FAILED, CUSOLVER_STATUS_INVALID_VALUE,
    CUSOLVER_STATUS_ARCH_MISMATCH, CUSOLVER_STATUS_MAPPING_ERROR, CUSOLVER_STATUS_EXECUTION_FAILED,
    CUSOLVER_STATUS_INTERNAL_ERROR, CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED, CUSOLVER_STATUS_NOT_SUPPORTED,
    CUSOLVER_STATUS_ZERO_PIVOT, CUSOLVER_STATUS_INVALID_LICENSE
} cusolverStatus_t;

#ifdef __cplusplus
extern "C" {
#endif
cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle);
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle);
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream);
cusolverStatus_t cusolverDnGetStream(cusolverDnHandle_t handle, cudaStream_t *stream);

#define __LW_SOLVER(name, ...) cusolverStatus_t cusolverDn##name(cusolverDnHandle_t handle, __VA_ARGS__);
#define __LW_SOLVERS(P, T) \
    __LW_SOLVER(P##potrf_bufferSize, cublasFillMode_t uplo, int n, T *a, int lda, int *workSize) \
    __LW_SOLVER(P##potrf, cublasFillMode_t uplo, int n, T *a, int lda, T *work, int workSize, int *info) \
    __LW_SOLVER(P##potrs, cublasFillMode_t uplo, int n, int nrhs, const T *a, int lda, T *b, int ldb, int *info) \
    __LW_SOLVER(P##getrf_bufferSize, int m, int n, T *a, int lda, int *workSize) \
    __LW_SOLVER(P##getrf, int m, int n, T *a, int lda, T *work, int *pivots, int *info) \
    __LW_SOLVER(P##getrs, cublasOperation_t trans, int n, int nrhs, const T *a, int lda, const int *pivots, T *b, int ldb, \
                int *info)
__LW_SOLVERS(S, float)
__LW_SOLVERS(D, double)
__LW_SOLVERS(C, cuComplex)
__LW_SOLVERS(Z, cuDoubleComplex)
#undef __LW_SOLVERS
#undef __LW_SOLVER
#ifdef __cplusplus
}
#endif
