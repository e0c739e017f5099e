// C++ forms of the calls that take `void **`, a symbol or a kernel, which spare the caller a cast.
#pragma once

#define __LW_ALLOCATOR(name, parameters, arguments) \
    template <class _Tp> inline hipError_t name(_Tp **pointer, __LW_LIST parameters) { \
        return name((void **)pointer, __LW_LIST arguments); \
    }
#define __LW_LIST(...) __VA_ARGS__
__LW_ALLOCATOR(hipMalloc, (size_t bytes), (bytes))
__LW_ALLOCATOR(hipMallocHost, (size_t bytes), (bytes))
__LW_ALLOCATOR(hipMallocManaged, (size_t bytes, unsigned flags = hipMemAttachGlobal), (bytes, flags))
__LW_ALLOCATOR(hipMallocPitch, (size_t *pitch, size_t width, size_t height), (pitch, width, height))
__LW_ALLOCATOR(hipMallocAsync, (size_t bytes, hipStream_t stream), (bytes, stream))
__LW_ALLOCATOR(hipMallocFromPoolAsync, (size_t bytes, hipMemPool_t pool, hipStream_t stream), (bytes, pool, stream))
__LW_ALLOCATOR(hipExtMallocWithFlags, (size_t bytes, unsigned flags), (bytes, flags))
__LW_ALLOCATOR(hipHostMalloc, (size_t bytes, unsigned flags = hipHostMallocDefault), (bytes, flags))
__LW_ALLOCATOR(hipHostAlloc, (size_t bytes, unsigned flags = hipHostMallocDefault), (bytes, flags))
__LW_ALLOCATOR(hipHostGetDevicePointer, (void *onHost, unsigned flags), (onHost, flags))
#undef __LW_ALLOCATOR
#undef __LW_LIST

template <class _Tp>
inline hipError_t hipMallocAsync(_Tp **pointer, size_t bytes, hipMemPool_t pool, hipStream_t stream) {
    return hipMallocFromPoolAsync((void **)pointer, bytes, pool, stream);
}

// A symbol is named by the variable itself. The C forms, which take its address, are found by a `const void *`.
template <class _Tp> inline hipError_t hipGetSymbolAddress(void **address, const _Tp &symbol) {
    return hipGetSymbolAddress(address, (const void *)&symbol);
}

template <class _Tp> inline hipError_t hipGetSymbolSize(size_t *bytes, const _Tp &symbol) {
    return hipGetSymbolSize(bytes, (const void *)&symbol);
}

template <class _Tp>
inline hipError_t hipMemcpyToSymbol(const _Tp &symbol, const void *from, size_t bytes, size_t offset = 0,
                                    hipMemcpyKind kind = hipMemcpyHostToDevice) {
    return hipMemcpyToSymbol((const void *)&symbol, from, bytes, offset, kind);
}

template <class _Tp>
inline hipError_t hipMemcpyToSymbolAsync(const _Tp &symbol, const void *from, size_t bytes, size_t offset = 0,
                                         hipMemcpyKind kind = hipMemcpyHostToDevice, hipStream_t stream = 0) {
    return hipMemcpyToSymbolAsync((const void *)&symbol, from, bytes, offset, kind, stream);
}

template <class _Tp>
inline hipError_t hipMemcpyFromSymbol(void *to, const _Tp &symbol, size_t bytes, size_t offset = 0,
                                      hipMemcpyKind kind = hipMemcpyDeviceToHost) {
    return hipMemcpyFromSymbol(to, (const void *)&symbol, bytes, offset, kind);
}

template <class _Tp>
inline hipError_t hipMemcpyFromSymbolAsync(void *to, const _Tp &symbol, size_t bytes, size_t offset = 0,
                                           hipMemcpyKind kind = hipMemcpyDeviceToHost, hipStream_t stream = 0) {
    return hipMemcpyFromSymbolAsync(to, (const void *)&symbol, bytes, offset, kind, stream);
}

template <class... _Pp>
inline hipError_t hipLaunchKernel(void (*kernel)(_Pp...), dim3 grid, dim3 block, void **arguments, size_t sharedBytes = 0,
                                  hipStream_t stream = 0) {
    return hipLaunchKernel((const void *)kernel, grid, block, arguments, sharedBytes, stream);
}

template <class... _Pp>
inline hipError_t hipLaunchCooperativeKernel(void (*kernel)(_Pp...), dim3 grid, dim3 block, void **arguments,
                                             unsigned sharedBytes = 0, hipStream_t stream = 0) {
    return hipLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, sharedBytes, stream);
}

template <class... _Pp> inline hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, void (*kernel)(_Pp...)) {
    return hipFuncGetAttributes(attributes, (const void *)kernel);
}

template <class... _Pp> inline hipError_t hipFuncSetAttribute(void (*kernel)(_Pp...), hipFuncAttribute name, int value) {
    return hipFuncSetAttribute((const void *)kernel, name, value);
}

template <class... _Pp> inline hipError_t hipFuncSetCacheConfig(void (*kernel)(_Pp...), hipFuncCache_t config) {
    return hipFuncSetCacheConfig((const void *)kernel, config);
}

template <class Kernel>
inline hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel kernel, int blockSize,
                                                               size_t sharedBytes) {
    return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, blockSize, sharedBytes);
}

template <class Kernel>
inline hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, Kernel kernel, int blockSize,
                                                                        size_t sharedBytes, unsigned flags = 0) {
    const void *address = (const void *)kernel;
    return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, address, blockSize, sharedBytes, flags);
}

template <class Kernel>
inline hipError_t hipOccupancyMaxPotentialBlockSize(int *gridSize, int *blockSize, Kernel kernel,
                                                    size_t sharedBytes = 0, int blockLimit = 0) {
    return hipOccupancyMaxPotentialBlockSize(gridSize, blockSize, (const void *)kernel, sharedBytes, blockLimit);
}

template <class Kernel>
inline hipError_t hipOccupancyMaxPotentialBlockSizeWithFlags(int *gridSize, int *blockSize, Kernel kernel,
                                                             size_t sharedBytes = 0, int blockLimit = 0,
                                                             unsigned flags = 0) {
    if (flags > hipOccupancyDisableCachingOverride) return hipErrorInvalidValue;
    return hipOccupancyMaxPotentialBlockSize(gridSize, blockSize, kernel, sharedBytes, blockLimit);
}

// Tries the largest block first, then each smaller number of warps, until the shared memory that it needs fits.
template <class SharedBytes, class Kernel>
inline hipError_t hipOccupancyMaxPotentialBlockSizeVariableSMem(int *gridSize, int *blockSize, Kernel kernel,
                                                                SharedBytes sharedBytes, int blockLimit = 0) {
    hipError_t status = hipOccupancyMaxPotentialBlockSize(gridSize, blockSize, kernel, 0, blockLimit);
    for (int blocks; status == hipSuccess && *blockSize > 0; *blockSize = (*blockSize - 1) / 32 * 32) {
        status = hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, *blockSize, sharedBytes(*blockSize));
        if (status != hipSuccess || blocks > 0) break;
    }
    return status;
}

inline hipError_t hipEventCreate(hipEvent_t *event, unsigned flags) { return hipEventCreateWithFlags(event, flags); }
