// What hipcc reads before a source that includes Thrust or hipCUB. Both are NVIDIA's CCCL, over HIP's runtime.
#pragma once

#include <hip/hip_runtime.h>

#include <cuda_detail/threads.h>
#include <hip/cccl/names.h>

#define cudaError hipError_t
#define cudaDevAttrComputeCapabilityMajor hipDeviceAttributeComputeCapabilityMajor
#define cudaDevAttrComputeCapabilityMinor hipDeviceAttributeComputeCapabilityMinor
#define cudaDevAttrMaxGridDimX hipDeviceAttributeMaxGridDimX
#define cudaDevAttrMaxSharedMemoryPerBlock hipDeviceAttributeMaxSharedMemoryPerBlock
#define cudaDevAttrMultiProcessorCount hipDeviceAttributeMultiprocessorCount
#define cudaDevAttrUnifiedAddressing hipDeviceAttributeUnifiedAddressing
#define __nv_bfloat16 __hip_bfloat16
#define __nv_bfloat162 __hip_bfloat162
#define __nv_bfloat16_raw __hip_bfloat16_raw
#define __nv_bfloat162_raw __hip_bfloat162_raw
#define __nv_fp8_e4m3 __hip_fp8_e4m3
#define __nv_fp8_e5m2 __hip_fp8_e5m2
#define __nv_fp8_storage_t __hip_fp8_storage_t
#define CUDARTAPI
#define CCCL_DISABLE_NVTX
#define CCCL_IGNORE_DEPRECATED_API
#define __CUDA_ARCH_LIST__ 800

// CUB chooses its kernels by the architecture that they were compiled for, which is the same on every device.
#undef cudaFuncGetAttributes
template <class Kernel> hipError_t cudaFuncGetAttributes(hipFuncAttributes *attributes, Kernel kernel) {
    hipError_t status = hipFuncGetAttributes(attributes, (const void *)kernel);
    attributes->ptxVersion = __CUDA_ARCH_LIST__ / 10;
    return status;
}

// CUDA's other packed intrinsics stay out, since HIP programs define their own.
#define __LW_PACKED(name, T, pick) \
    __LW_DEVICE unsigned name(unsigned a, unsigned b) { \
        typedef T Pair __attribute__((ext_vector_type(2))); \
        return __builtin_bit_cast(unsigned, pick(__builtin_bit_cast(Pair, a), __builtin_bit_cast(Pair, b))); \
    }
__LW_PACKED(__vmins2, short, __builtin_elementwise_min)
__LW_PACKED(__vmaxs2, short, __builtin_elementwise_max)
__LW_PACKED(__vminu2, unsigned short, __builtin_elementwise_min)
__LW_PACKED(__vmaxu2, unsigned short, __builtin_elementwise_max)
#undef __LW_PACKED

// Ported programs write `namespace cub = hipcub`, so that name stays free. Thrust still finds CUB by it.
#define CUB_WRAPPED_NAMESPACE __lw_cccl
namespace __lw_cccl::cub {}
namespace thrust { namespace cub = ::__lw_cccl::cub; }

// CCCL settles here what it is compiled by. The program's own tests of these must still find HIP.
#define __CUDA__
#define __CUDACC__
#define CUDA_VERSION 12080
#define CUDART_VERSION 12080
#include <thrust/execution_policy.h>
#include <thrust/system/cuda/error.h>
#undef __CUDA__
#undef __CUDACC__
#undef CUDA_VERSION
#undef CUDART_VERSION

THRUST_NAMESPACE_BEGIN
namespace hip = cuda;
namespace system { namespace hip = cuda; }
inline const error_category &hip_category() { return cuda_category(); }
THRUST_NAMESPACE_END
