// A launch that also records an event before it and another after it.
#pragma once

#include <hip/hip_runtime.h>

#ifdef __cplusplus
namespace __lw {
template <class _Tp> struct Exactly { typedef _Tp type; };
}  // namespace __lw

template <class... _Pp>
inline void hipExtLaunchKernelGGL(void (*kernel)(_Pp...), dim3 grid, dim3 block, uint32_t sharedBytes, hipStream_t stream,
                                  hipEvent_t start, hipEvent_t stop, uint32_t flags,
                                  typename __lw::Exactly<_Pp>::type... values) {
    void *arguments[] = {(void *)&values..., nullptr};
    hipExtLaunchKernel((const void *)kernel, grid, block, arguments, sharedBytes, stream, start, stop, flags);
}
#endif
