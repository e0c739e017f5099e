/* Everything that a CUDA program needs: the runtime API and, under nvcc, the device's language and library. */
#pragma once

#define __CUDA_RUNTIME_H__

#ifdef __CUDA__
/* clang has a built-in of this name for NVIDIA's GPUs alone. */
#define __syncthreads __lw_syncthreads
#include <lanewise/prelude.h>

/* Every lambda is an ordinary one, with none of the limits that libraries ask about. The answer depends on the type, since
   `enable_if` must not fail before a template is used. */
#define __nv_is_extended_device_lambda_closure_type(...) (!__is_same(__VA_ARGS__, __VA_ARGS__))
#define __nv_is_extended_host_device_lambda_closure_type(...) (!__is_same(__VA_ARGS__, __VA_ARGS__))
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) (!__is_same(__VA_ARGS__, __VA_ARGS__))
#endif

#include <cuda_runtime_api.h>
#include <library_types.h>

#if defined(__cplusplus) && !defined(__CUDACC_RTC__)
#include <utility>

#include <cuda_detail/typed_api.h>

inline cudaError_t cudaMallocHost(void **pointer, size_t bytes, unsigned flags) {
    return cudaHostAlloc(pointer, bytes, flags);
}
template <class _Tp> inline cudaError_t cudaMallocHost(_Tp **pointer, size_t bytes, unsigned flags) {
    return cudaHostAlloc(pointer, bytes, flags);
}

inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph, cudaGraphNode_t *, char *, size_t) {
    return cudaGraphInstantiate(exec, graph, 0);
}

inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphNode_t *faulty,
                                       cudaGraphExecUpdateResult *result) {
    cudaGraphExecUpdateResultInfo info;
    cudaError_t status = cudaGraphExecUpdate(exec, graph, &info);
    if (faulty) *faulty = info.errorNode;
    if (result) *result = info.result;
    return status;
}

template <class... _Pp, class... _Ap>
inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(_Pp...), _Ap &&...arguments) {
    return [&](_Pp... converted) {
        void *pointers[] = {(void *)&converted..., nullptr};
        return cudaLaunchKernelExC(config, (const void *)kernel, pointers);
    }(std::forward<_Ap>(arguments)...);
}
#endif

#ifdef __CUDA__
#include <cuda_detail/device.h>
#endif
