// The pipeline's primitives. A copy is made at once, so there is never anything to wait for.
#pragma once

#include <cuda_runtime.h>

__LW_DEVICE void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
    __builtin_memcpy(to, from, bytes - zeros);
    __builtin_memset((char *)to + bytes - zeros, 0, zeros);
}
__LW_DEVICE void __pipeline_commit() {}
__LW_DEVICE void __pipeline_wait_prior(size_t) {}
