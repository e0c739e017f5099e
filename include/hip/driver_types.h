/* How memory, arrays and copies are described. */
#pragma once

#include <hip/hip_common.h>

typedef void *hipDeviceptr_t;
typedef struct hipArray hipArray;
typedef hipArray *hipArray_t;
typedef const hipArray *hipArray_const_t;

typedef enum hipMemoryType {
    hipMemoryTypeUnregistered, hipMemoryTypeHost, hipMemoryTypeDevice, hipMemoryTypeManaged,
    hipMemoryTypeArray = 10, hipMemoryTypeUnified
} hipMemoryType;

typedef enum hipMemcpyKind {
    hipMemcpyHostToHost, hipMemcpyHostToDevice, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice, hipMemcpyDefault,
    hipMemcpyDeviceToDeviceNoCU = 1024
} hipMemcpyKind;

typedef enum hipChannelFormatKind {
    hipChannelFormatKindSigned, hipChannelFormatKindUnsigned, hipChannelFormatKindFloat, hipChannelFormatKindNone
} hipChannelFormatKind;

typedef enum hipArray_Format {
    HIP_AD_FORMAT_UNSIGNED_INT8 = 1, HIP_AD_FORMAT_UNSIGNED_INT16, HIP_AD_FORMAT_UNSIGNED_INT32,
    HIP_AD_FORMAT_SIGNED_INT8 = 8, HIP_AD_FORMAT_SIGNED_INT16, HIP_AD_FORMAT_SIGNED_INT32, HIP_AD_FORMAT_HALF = 16,
    HIP_AD_FORMAT_FLOAT = 32
} hipArray_Format;

/* The bits in each of up to four channels. */
typedef struct hipChannelFormatDesc { int x, y, z, w; hipChannelFormatKind f; } hipChannelFormatDesc;

typedef struct hipPos { size_t x, y, z; } hipPos;
typedef struct hipExtent { size_t width, height, depth; } hipExtent;
typedef struct hipPitchedPtr { void *ptr; size_t pitch, xsize, ysize; } hipPitchedPtr;

__LW_BOTH hipPos make_hipPos(size_t x, size_t y, size_t z) {
    hipPos position = {x, y, z};
    return position;
}

__LW_BOTH hipExtent make_hipExtent(size_t width, size_t height, size_t depth) {
    hipExtent extent = {width, height, depth};
    return extent;
}

__LW_BOTH hipPitchedPtr make_hipPitchedPtr(void *start, size_t pitch, size_t width, size_t height) {
    hipPitchedPtr pointer = {start, pitch, width, height};
    return pointer;
}

typedef struct HIP_ARRAY_DESCRIPTOR {
    size_t Width, Height;
    hipArray_Format Format;
    unsigned NumChannels;
} HIP_ARRAY_DESCRIPTOR;

typedef struct HIP_ARRAY3D_DESCRIPTOR {
    size_t Width, Height, Depth;
    hipArray_Format Format;
    unsigned NumChannels, Flags;
} HIP_ARRAY3D_DESCRIPTOR;

/* Each side is an array or a pointer. Widths count elements where an array takes part, and bytes otherwise. */
typedef struct hipMemcpy3DParms {
    hipArray_t srcArray; hipPos srcPos; hipPitchedPtr srcPtr;
    hipArray_t dstArray; hipPos dstPos; hipPitchedPtr dstPtr;
    hipExtent extent;
    hipMemcpyKind kind;
} hipMemcpy3DParms;

#define __LW_COPY_SIDE(side, Pointer) \
    hipMemoryType side##MemoryType; \
    Pointer side##Host; \
    hipDeviceptr_t side##Device; \
    hipArray_t side##Array; \
    size_t side##Pitch

typedef struct hip_Memcpy2D {
    size_t srcXInBytes, srcY; __LW_COPY_SIDE(src, const void *);
    size_t dstXInBytes, dstY; __LW_COPY_SIDE(dst, void *);
    size_t WidthInBytes, Height;
} hip_Memcpy2D;

typedef struct HIP_MEMCPY3D {
    size_t srcXInBytes, srcY, srcZ, srcLOD; __LW_COPY_SIDE(src, const void *), srcHeight;
    size_t dstXInBytes, dstY, dstZ, dstLOD; __LW_COPY_SIDE(dst, void *), dstHeight;
    size_t WidthInBytes, Height, Depth;
} HIP_MEMCPY3D;

#undef __LW_COPY_SIDE
