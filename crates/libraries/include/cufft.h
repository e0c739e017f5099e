/* Fourier transforms in one to three dimensions, which are not normalised. Link with -lcufft. */
#pragma once

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#include <library_types.h>

#define _CUFFT_H_
#define CUFFT_VERSION 11303
#define CUFFT_FORWARD -1
#define CUFFT_INVERSE 1

typedef int cufftHandle;
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;
typedef enum cufftResult_t {
    CUFFT_SUCCESS, CUFFT_INVALID_PLAN, CUFFT_ALLOC_FAILED, CUFFT_INVALID_TYPE, CUFFT_INVALID_VALUE, CUFFT_INTERNAL_ERROR,
    CUFFT_EXEC_FAILED, CUFFT_SETUP_FAILED, CUFFT_INVALID_SIZE, CUFFT_UNALIGNED_DATA, CUFFT_INCOMPLETE_PARAMETER_LIST,
    CUFFT_INVALID_DEVICE, CUFFT_PARSE_ERROR, CUFFT_NO_WORKSPACE, CUFFT_NOT_IMPLEMENTED, CUFFT_LICENSE_ERROR,
    CUFFT_NOT_SUPPORTED
} cufftResult;
typedef enum cufftResult_t cufftResult_t;
typedef enum cufftType_t {
    CUFFT_C2C = 0x29, CUFFT_R2C = 0x2a, CUFFT_C2R = 0x2c, CUFFT_Z2Z = 0x69, CUFFT_D2Z = 0x6a, CUFFT_Z2D = 0x6c
} cufftType;

#ifdef __cplusplus
extern "C" {
#endif
#define __LW_PLAN(name, ...) \
    cufftResult cufftPlan##name(cufftHandle *plan, __VA_ARGS__); \
    cufftResult cufftMakePlan##name(cufftHandle plan, __VA_ARGS__, size_t *workBytes); \
    cufftResult cufftGetSize##name(cufftHandle plan, __VA_ARGS__, size_t *workBytes); \
    cufftResult cufftEstimate##name(__VA_ARGS__, size_t *workBytes);
__LW_PLAN(1d, int nx, cufftType kind, int batch)
__LW_PLAN(2d, int nx, int ny, cufftType kind)
__LW_PLAN(3d, int nx, int ny, int nz, cufftType kind)
__LW_PLAN(Many, int rank, int *n, int *inembed, int istride, int idist, int *onembed, int ostride, int odist,
          cufftType kind, int batch)
#undef __LW_PLAN
cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long *n, long long *inembed, long long istride,
                                long long idist, long long *onembed, long long ostride, long long odist, cufftType kind,
                                long long batch, size_t *workBytes);
cufftResult cufftXtMakePlanMany(cufftHandle plan, int rank, long long *n, long long *inembed, long long istride,
                                long long idist, cudaDataType inputType, long long *onembed, long long ostride,
                                long long odist, cudaDataType outputType, long long batch, size_t *workBytes,
                                cudaDataType compute);
cufftResult cufftXtExec(cufftHandle plan, void *input, void *output, int direction);

cufftResult cufftCreate(cufftHandle *plan);
cufftResult cufftDestroy(cufftHandle plan);
cufftResult cufftGetVersion(int *version);
cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream);
cufftResult cufftGetSize(cufftHandle plan, size_t *workBytes);
cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocates);
cufftResult cufftSetWorkArea(cufftHandle plan, void *area);
cufftResult cufftExecC2C(cufftHandle plan, cufftComplex *input, cufftComplex *output, int direction);
cufftResult cufftExecR2C(cufftHandle plan, cufftReal *input, cufftComplex *output);
cufftResult cufftExecC2R(cufftHandle plan, cufftComplex *input, cufftReal *output);
cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex *input, cufftDoubleComplex *output, int direction);
cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal *input, cufftDoubleComplex *output);
cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex *input, cufftDoubleReal *output);
#ifdef __cplusplus
}
#endif
