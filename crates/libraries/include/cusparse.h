/* Products, triangular solves and conversions of a sparse matrix in CSR or COO form, and ILU(0). Link with -lcusparse. */
#pragma once

#include <stdint.h>

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#include <library_types.h>

#define CUSPARSE_H_
#define CUSPARSE_VERSION 12507

typedef struct cusparseContext *cusparseHandle_t;
typedef struct cusparseSpMatDescr *cusparseSpMatDescr_t;
typedef struct cusparseDnVecDescr *cusparseDnVecDescr_t;
typedef struct cusparseDnMatDescr *cusparseDnMatDescr_t;
typedef struct cusparseSpSVDescr *cusparseSpSVDescr_t;
typedef struct cusparseMatDescr *cusparseMatDescr_t;
typedef struct csrilu02Info *csrilu02Info_t;
typedef const struct cusparseSpMatDescr *cusparseConstSpMatDescr_t;
typedef const struct cusparseDnVecDescr *cusparseConstDnVecDescr_t;
typedef const struct cusparseDnMatDescr *cusparseConstDnMatDescr_t;
typedef enum {
    CUSPARSE_STATUS_SUCCESS, CUSPARSE_STATUS_NOT_INITIALIZED, CUSPARSE_STATUS_ALLOC_FAILED, CUSPARSE_STATUS_INVALID_VALUE,
    CUSPARSE_STATUS_ARCH_MISMATCH, CUSPARSE_STATUS_MAPPING_ERROR, CUSPARSE_STATUS_EXECUTION_FAILED,
    CUSPARSE_STATUS_INTERNAL_ERROR, CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED, CUSPARSE_STATUS_ZERO_PIVOT,
    CUSPARSE_STATUS_NOT_SUPPORTED, CUSPARSE_STATUS_INSUFFICIENT_RESOURCES
} cusparseStatus_t;
typedef enum {
    CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_TRANSPOSE, CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE
} cusparseOperation_t;
typedef enum { CUSPARSE_POINTER_MODE_HOST, CUSPARSE_POINTER_MODE_DEVICE } cusparsePointerMode_t;
typedef enum { CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_INDEX_BASE_ONE } cusparseIndexBase_t;
typedef enum { CUSPARSE_INDEX_32I = 2, CUSPARSE_INDEX_64I } cusparseIndexType_t;
typedef enum { CUSPARSE_ORDER_COL = 1, CUSPARSE_ORDER_ROW } cusparseOrder_t;
typedef enum {
    CUSPARSE_SPMV_ALG_DEFAULT, CUSPARSE_SPMV_COO_ALG1, CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2, CUSPARSE_SPMV_COO_ALG2
} cusparseSpMVAlg_t;
typedef enum {
    CUSPARSE_SPMM_ALG_DEFAULT, CUSPARSE_SPMM_COO_ALG1, CUSPARSE_SPMM_COO_ALG2, CUSPARSE_SPMM_COO_ALG3,
    CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_COO_ALG4, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3 = 12
} cusparseSpMMAlg_t;
typedef enum { CUSPARSE_SPARSETODENSE_ALG_DEFAULT } cusparseSparseToDenseAlg_t;
typedef enum { CUSPARSE_DENSETOSPARSE_ALG_DEFAULT } cusparseDenseToSparseAlg_t;
typedef enum { CUSPARSE_CSR2CSC_ALG_DEFAULT = 1, CUSPARSE_CSR2CSC_ALG1 = 1 } cusparseCsr2CscAlg_t;
typedef enum { CUSPARSE_ACTION_SYMBOLIC, CUSPARSE_ACTION_NUMERIC } cusparseAction_t;
typedef enum { CUSPARSE_SPSV_ALG_DEFAULT } cusparseSpSVAlg_t;
typedef enum { CUSPARSE_SPMAT_FILL_MODE, CUSPARSE_SPMAT_DIAG_TYPE } cusparseSpMatAttribute_t;
typedef enum { CUSPARSE_FILL_MODE_LOWER, CUSPARSE_FILL_MODE_UPPER } cusparseFillMode_t;
typedef enum { CUSPARSE_DIAG_TYPE_NON_UNIT, CUSPARSE_DIAG_TYPE_UNIT } cusparseDiagType_t;
typedef enum { CUSPARSE_SOLVE_POLICY_NO_LEVEL, CUSPARSE_SOLVE_POLICY_USE_LEVEL } cusparseSolvePolicy_t;
typedef enum {
    CUSPARSE_MATRIX_TYPE_GENERAL, CUSPARSE_MATRIX_TYPE_SYMMETRIC, CUSPARSE_MATRIX_TYPE_HERMITIAN,
    CUSPARSE_MATRIX_TYPE_TRIANGULAR
} cusparseMatrixType_t;

#ifdef __cplusplus
extern "C" {
#endif
const char *cusparseGetErrorName(cusparseStatus_t status);
const char *cusparseGetErrorString(cusparseStatus_t status);
cusparseStatus_t cusparseCreate(cusparseHandle_t *handle);
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle);
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream);
cusparseStatus_t cusparseGetStream(cusparseHandle_t handle, cudaStream_t *stream);
cusparseStatus_t cusparseSetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t mode);
cusparseStatus_t cusparseGetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t *mode);

#define __LW_CREATE(Const, Data) \
    cusparseStatus_t cusparseCreate##Const##Csr(cusparse##Const##SpMatDescr_t *matrix, int64_t rows, int64_t columns, \
                                                int64_t count, Data rowOffsets, Data columnIndices, Data values, \
                                                cusparseIndexType_t offsetType, cusparseIndexType_t indexType, \
                                                cusparseIndexBase_t base, cudaDataType element); \
    cusparseStatus_t cusparseCreate##Const##Coo(cusparse##Const##SpMatDescr_t *matrix, int64_t rows, int64_t columns, \
                                                int64_t count, Data rowIndices, Data columnIndices, Data values, \
                                                cusparseIndexType_t indexType, cusparseIndexBase_t base, \
                                                cudaDataType element); \
    cusparseStatus_t cusparseCreate##Const##DnVec(cusparse##Const##DnVecDescr_t *vector, int64_t size, Data values, \
                                                  cudaDataType element); \
    cusparseStatus_t cusparseCreate##Const##DnMat(cusparse##Const##DnMatDescr_t *matrix, int64_t rows, int64_t columns, \
                                                  int64_t ld, Data values, cudaDataType element, cusparseOrder_t order);
__LW_CREATE(, void *)
__LW_CREATE(Const, const void *)
#undef __LW_CREATE
cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix);
cusparseStatus_t cusparseDestroyDnVec(cusparseConstDnVecDescr_t vector);
cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t matrix);
cusparseStatus_t cusparseSpMatSetValues(cusparseSpMatDescr_t matrix, void *values);
cusparseStatus_t cusparseDnVecSetValues(cusparseDnVecDescr_t vector, void *values);
cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t matrix, void *values);
cusparseStatus_t cusparseSpMatGetValues(cusparseSpMatDescr_t matrix, void **values);
cusparseStatus_t cusparseDnVecGetValues(cusparseDnVecDescr_t vector, void **values);
cusparseStatus_t cusparseDnMatGetValues(cusparseDnMatDescr_t matrix, void **values);
cusparseStatus_t cusparseSpMatGetSize(cusparseConstSpMatDescr_t matrix, int64_t *rows, int64_t *columns, int64_t *count);
cusparseStatus_t cusparseCsrSetPointers(cusparseSpMatDescr_t matrix, void *rowOffsets, void *columnIndices, void *values);
cusparseStatus_t cusparseCooSetPointers(cusparseSpMatDescr_t matrix, void *rowIndices, void *columnIndices, void *values);

cusparseStatus_t cusparseXcoo2csr(cusparseHandle_t handle, const int *rowIndices, int count, int m, int *rowOffsets,
                                  cusparseIndexBase_t base);
cusparseStatus_t cusparseXcsr2coo(cusparseHandle_t handle, const int *rowOffsets, int count, int m, int *rowIndices,
                                  cusparseIndexBase_t base);
#define __LW_CONVERSION(name, last, ...) \
    cusparseStatus_t cusparse##name##_bufferSize(cusparseHandle_t handle, __VA_ARGS__, size_t *bufferBytes); \
    cusparseStatus_t cusparse##name##last(cusparseHandle_t handle, __VA_ARGS__, void *buffer);
__LW_CONVERSION(Csr2cscEx2, , int m, int n, int count, const void *values, const int *rowOffsets, const int *columnIndices,
                void *newValues, int *columnOffsets, int *rowIndices, cudaDataType element, cusparseAction_t action,
                cusparseIndexBase_t base, cusparseCsr2CscAlg_t algorithm)
__LW_CONVERSION(SparseToDense, , cusparseConstSpMatDescr_t a, cusparseDnMatDescr_t b, cusparseSparseToDenseAlg_t algorithm)
__LW_CONVERSION(DenseToSparse, _convert, cusparseConstDnMatDescr_t a, cusparseSpMatDescr_t b,
                cusparseDenseToSparseAlg_t algorithm)
#undef __LW_CONVERSION
cusparseStatus_t cusparseDenseToSparse_analysis(cusparseHandle_t handle, cusparseConstDnMatDescr_t a, cusparseSpMatDescr_t b,
                                                cusparseDenseToSparseAlg_t algorithm, void *buffer);

#define __LW_PRODUCTS(name, ...) \
    cusparseStatus_t cusparse##name##_bufferSize(cusparseHandle_t handle, __VA_ARGS__, size_t *bufferBytes); \
    cusparseStatus_t cusparse##name##_preprocess(cusparseHandle_t handle, __VA_ARGS__, void *buffer); \
    cusparseStatus_t cusparse##name(cusparseHandle_t handle, __VA_ARGS__, void *buffer);
__LW_PRODUCTS(SpMV, cusparseOperation_t trans, const void *alpha, cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x,
              const void *beta, cusparseDnVecDescr_t y, cudaDataType compute, cusparseSpMVAlg_t algorithm)
__LW_PRODUCTS(SpMM, cusparseOperation_t transa, cusparseOperation_t transb, const void *alpha, cusparseConstSpMatDescr_t a,
              cusparseConstDnMatDescr_t b, const void *beta, cusparseDnMatDescr_t c, cudaDataType compute,
              cusparseSpMMAlg_t algorithm)
#undef __LW_PRODUCTS

cusparseStatus_t cusparseSpMatSetAttribute(cusparseSpMatDescr_t matrix, cusparseSpMatAttribute_t which, void *value,
                                           size_t bytes);
cusparseStatus_t cusparseSpSV_createDescr(cusparseSpSVDescr_t *analysis);
cusparseStatus_t cusparseSpSV_destroyDescr(cusparseSpSVDescr_t analysis);
#define __LW_SOLVE \
    cusparseHandle_t handle, cusparseOperation_t trans, const void *alpha, cusparseConstSpMatDescr_t a, \
        cusparseConstDnVecDescr_t x, cusparseDnVecDescr_t y, cudaDataType compute, cusparseSpSVAlg_t algorithm, \
        cusparseSpSVDescr_t analysis
cusparseStatus_t cusparseSpSV_bufferSize(__LW_SOLVE, size_t *bufferBytes);
cusparseStatus_t cusparseSpSV_analysis(__LW_SOLVE, void *buffer);
cusparseStatus_t cusparseSpSV_solve(__LW_SOLVE);
#undef __LW_SOLVE

cusparseStatus_t cusparseCreateMatDescr(cusparseMatDescr_t *description);
cusparseStatus_t cusparseDestroyMatDescr(cusparseMatDescr_t description);
cusparseStatus_t cusparseSetMatIndexBase(cusparseMatDescr_t description, cusparseIndexBase_t base);
cusparseStatus_t cusparseSetMatType(cusparseMatDescr_t description, cusparseMatrixType_t kind);
cusparseStatus_t cusparseCreateCsrilu02Info(csrilu02Info_t *info);
cusparseStatus_t cusparseDestroyCsrilu02Info(csrilu02Info_t info);
cusparseStatus_t cusparseXcsrilu02_zeroPivot(cusparseHandle_t handle, csrilu02Info_t info, int *position);
#define __LW_CSR(T) \
    cusparseHandle_t handle, int m, int count, const cusparseMatDescr_t description, T *values, const int *rowOffsets, \
        const int *columnIndices, csrilu02Info_t info
#define __LW_ILU(P, T) \
    cusparseStatus_t cusparse##P##csrilu02_bufferSize(__LW_CSR(T), int *bufferBytes); \
    cusparseStatus_t cusparse##P##csrilu02_analysis(__LW_CSR(const T), cusparseSolvePolicy_t policy, void *buffer); \
    cusparseStatus_t cusparse##P##csrilu02(__LW_CSR(T), cusparseSolvePolicy_t policy, void *buffer);
__LW_ILU(S, float)
__LW_ILU(D, double)
__LW_ILU(C, cuComplex)
__LW_ILU(Z, cuDoubleComplex)
#undef __LW_ILU
#undef __LW_CSR
#ifdef __cplusplus
}
#endif
