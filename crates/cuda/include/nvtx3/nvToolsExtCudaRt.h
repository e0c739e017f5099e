/* NVTX's names for the runtime's objects, which are accepted and not shown. */
#pragma once

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#define __LW_NAME(kind, Type) \
    static __inline__ void nvtxNameCuda##kind##A(Type it, const char *name) { (void)it, (void)name; } \
    static __inline__ void nvtxNameCuda##kind##W(Type it, const wchar_t *name) { (void)it, (void)name; }
__LW_NAME(Device, int)
__LW_NAME(Stream, cudaStream_t)
__LW_NAME(Event, cudaEvent_t)
#undef __LW_NAME
