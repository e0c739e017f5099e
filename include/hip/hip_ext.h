// A launch that also records an event before it and another after it.
#pragma once

#include <hip/hip_runtime.h>

#ifdef __cplusplus
namespace __lw {
template <class T> struct Exactly { typedef T type; };
}  // namespace __lw

template <class... P>
inline void hipExtLaunchKernelGGL(void (*kernel)(P...), dim3 grid, dim3 block, uint32_t sharedBytes, hipStream_t stream,
                                  hipEvent_t start, hipEvent_t stop, uint32_t flags,
                                  typename __lw::Exactly<P>::type... values) {
    void *arguments[] = {(void *)&values..., nullptr};
    hipExtLaunchKernel((const void *)kernel, grid, block, arguments, sharedBytes, stream, start, stop, flags);
}
#endif
