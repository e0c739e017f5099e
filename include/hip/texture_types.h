/* What a texture object reads, and how. */
#pragma once

#include <hip/channel_descriptor.h>

typedef struct __hip_texture *hipTextureObject_t;
typedef struct hipMipmappedArray *hipMipmappedArray_t;
typedef const struct hipMipmappedArray *hipMipmappedArray_const_t;
typedef struct hipResourceViewDesc hipResourceViewDesc;

typedef enum hipTextureAddressMode {
    hipAddressModeWrap, hipAddressModeClamp, hipAddressModeMirror, hipAddressModeBorder
} hipTextureAddressMode;

typedef enum hipTextureFilterMode {
    hipFilterModePoint, hipFilterModeLinear
} hipTextureFilterMode;

typedef enum hipTextureReadMode {
    hipReadModeElementType, hipReadModeNormalizedFloat
} hipTextureReadMode;

typedef enum hipResourceType {
    hipResourceTypeArray, hipResourceTypeMipmappedArray, hipResourceTypeLinear, hipResourceTypePitch2D
} hipResourceType;

typedef struct hipResourceDesc {
    hipResourceType resType;
    union {
        struct { hipArray_t array; } array;
        struct { hipMipmappedArray_t mipmap; } mipmap;
        struct { void *devPtr; hipChannelFormatDesc desc; size_t sizeInBytes; } linear;
        struct { void *devPtr; hipChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D;
    } res;
} hipResourceDesc;

typedef struct hipTextureDesc {
    hipTextureAddressMode addressMode[3];
    hipTextureFilterMode filterMode;
    hipTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy;
    hipTextureFilterMode mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
} hipTextureDesc;
