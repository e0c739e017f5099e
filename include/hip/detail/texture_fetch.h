// Reading texture objects, and reading and writing surfaces. The sampling itself is in the built-in library.
#pragma once

namespace __lw {
// Four channels: floats' bits if the texture reads as floats, and integers otherwise.
typedef unsigned Texel __attribute__((ext_vector_type(4)));
}  // namespace __lw

extern "C" {
__device__ __lw::Texel __lw_texture_fetch(size_t texture, int channels, int index);
__device__ __lw::Texel __lw_texture_sample(size_t texture, int channels, int dimensions, float x, float y, float z,
                                           int layer);
__device__ __lw::Texel __lw_texture_sample_level(size_t texture, int channels, int dimensions, float x, float y,
                                                 float z, int layer, float level);
__device__ float __lw_texture_level(size_t texture, float x, float y, float z);
__device__ __lw::Texel __lw_texture_gather(size_t texture, int channels, float x, float y, int channel);
__device__ size_t __lw_surface_address(size_t surface, int bytes, int x, int y, int z, int clamp);
}

namespace __lw {
template <class _Tp> __LW_DEVICE void unpack(_Tp &to, unsigned channel) { to = _Tp(channel); }
__LW_DEVICE void unpack(float &to, unsigned channel) { to = bits<float>(channel); }

template <class _Tp> __LW_DEVICE _Tp unpack(Texel texel) {
    _Tp value;
    auto *channels = reinterpret_cast<typename Channels<_Tp>::Channel *>(&value);
#pragma unroll
    for (int i = 0; i < Channels<_Tp>::count; i++) unpack(channels[i], texel[i]);
    return value;
}

// The level at which the longer of two steps is one pixel.
__LW_DEVICE float level(hipTextureObject_t texture, float4 a, float4 b) {
    return fmaxf(__lw_texture_level(size_t(texture), a.x, a.y, a.z), __lw_texture_level(size_t(texture), b.x, b.y, b.z));
}
__LW_DEVICE float level(hipTextureObject_t texture, float2 a, float2 b) {
    return level(texture, make_float4(a.x, a.y, 0, 0), make_float4(b.x, b.y, 0, 0));
}
__LW_DEVICE float level(hipTextureObject_t texture, float a, float b) {
    return level(texture, make_float2(a, 0), make_float2(b, 0));
}

// Samples the face that a direction points at. The faces are layers, in the order +x, -x, +y, -y, +z, -z.
__LW_DEVICE Texel sample_cube(size_t texture, int channels, float x, float y, float z, int layer, float level) {
    const int axis = fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y) ? 2 : fabsf(y) >= fabsf(x);
    const float along = axis == 2 ? z : axis ? y : x, sign = along < 0 ? -1 : 1;
    const float s = axis == 2 ? sign * x : axis ? x : -sign * z, t = axis == 1 ? sign * z : -y;
    return __lw_texture_sample_level(texture, channels, 2, (s / fabsf(along) + 1) / 2, (t / fabsf(along) + 1) / 2, 0,
                                     6 * layer + 2 * axis + (along < 0), level);
}

// Null if the element lies outside the surface.
template <class _Tp> __LW_DEVICE _Tp *element(hipSurfaceObject_t surface, int x, int y, int z, int boundary) {
    size_t address = __lw_surface_address(size_t(surface), sizeof(_Tp), x, y, z, boundary == hipBoundaryModeClamp);
    if (!address && boundary == hipBoundaryModeTrap) __builtin_trap();
    return (_Tp *)address;
}
}  // namespace __lw

#define __LW_LIST(...) __VA_ARGS__
#define __LW_TEXTURE(name, parameters, read, ...) \
    template <class _Tp> __LW_DEVICE _Tp name(hipTextureObject_t texture, __LW_LIST parameters) { \
        return __lw::unpack<_Tp>(read(size_t(texture), __lw::Channels<_Tp>::count, __VA_ARGS__)); \
    } \
    template <class _Tp> __LW_DEVICE void name(_Tp *result, hipTextureObject_t texture, __LW_LIST parameters) { \
        *result = __lw::unpack<_Tp>(read(size_t(texture), __lw::Channels<_Tp>::count, __VA_ARGS__)); \
    }
__LW_TEXTURE(tex1Dfetch, (int x), __lw_texture_fetch, x)
__LW_TEXTURE(tex1D, (float x), __lw_texture_sample, 1, x, 0, 0, 0)
__LW_TEXTURE(tex2D, (float x, float y), __lw_texture_sample, 2, x, y, 0, 0)
__LW_TEXTURE(tex3D, (float x, float y, float z), __lw_texture_sample, 3, x, y, z, 0)
__LW_TEXTURE(tex1DLayered, (float x, int layer), __lw_texture_sample, 1, x, 0, 0, layer)
__LW_TEXTURE(tex2DLayered, (float x, float y, int layer), __lw_texture_sample, 2, x, y, 0, layer)
__LW_TEXTURE(tex2Dgather, (float x, float y, int channel = 0), __lw_texture_gather, x, y, channel)
__LW_TEXTURE(texCubemap, (float x, float y, float z), __lw::sample_cube, x, y, z, 0, 0)
__LW_TEXTURE(texCubemapLod, (float x, float y, float z, float level), __lw::sample_cube, x, y, z, 0, level)
__LW_TEXTURE(texCubemapLayered, (float x, float y, float z, int layer), __lw::sample_cube, x, y, z, layer, 0)
__LW_TEXTURE(texCubemapLayeredLod, (float x, float y, float z, int layer, float level), __lw::sample_cube, x, y, z,
             layer, level)

#define __LW_MIPMAP(name, parameters, Step, ...) \
    __LW_TEXTURE(name##Lod, (__LW_LIST parameters, float level), __lw_texture_sample_level, __VA_ARGS__, level) \
    __LW_TEXTURE(name##Grad, (__LW_LIST parameters, Step alongX, Step alongY), __lw_texture_sample_level, __VA_ARGS__, \
                 __lw::level(texture, alongX, alongY))
__LW_MIPMAP(tex1D, (float x), float, 1, x, 0, 0, 0)
__LW_MIPMAP(tex2D, (float x, float y), float2, 2, x, y, 0, 0)
__LW_MIPMAP(tex3D, (float x, float y, float z), float4, 3, x, y, z, 0)
__LW_MIPMAP(tex1DLayered, (float x, int layer), float, 1, x, 0, 0, layer)
__LW_MIPMAP(tex2DLayered, (float x, float y, int layer), float2, 2, x, y, 0, layer)
#undef __LW_MIPMAP

// `x` counts bytes.
#define __LW_SURFACE(name, parameters, ...) \
    template <class _Tp> \
    __LW_DEVICE _Tp name##read(hipSurfaceObject_t surface, __LW_LIST parameters, int boundary = hipBoundaryModeZero) { \
        _Tp *element = __lw::element<_Tp>(surface, __VA_ARGS__, boundary); \
        return element ? *element : _Tp(); \
    } \
    template <class _Tp> \
    __LW_DEVICE void name##read(_Tp *result, hipSurfaceObject_t surface, __LW_LIST parameters, \
                                int boundary = hipBoundaryModeZero) { \
        _Tp *element = __lw::element<_Tp>(surface, __VA_ARGS__, boundary); \
        *result = element ? *element : _Tp(); \
    } \
    template <class _Tp> \
    __LW_DEVICE void name##write(_Tp value, hipSurfaceObject_t surface, __LW_LIST parameters, \
                                 int boundary = hipBoundaryModeZero) { \
        if (_Tp *element = __lw::element<_Tp>(surface, __VA_ARGS__, boundary)) *element = value; \
    }
__LW_SURFACE(surf1D, (int x), x, 0, 0)
__LW_SURFACE(surf2D, (int x, int y), x, y, 0)
__LW_SURFACE(surf3D, (int x, int y, int z), x, y, z)
__LW_SURFACE(surf1DLayered, (int x, int layer), x, 0, layer)
__LW_SURFACE(surf2DLayered, (int x, int y, int layer), x, y, layer)
__LW_SURFACE(surfCubemap, (int x, int y, int face), x, y, face)
__LW_SURFACE(surfCubemapLayered, (int x, int y, int face), x, y, face)
#undef __LW_SURFACE
#undef __LW_TEXTURE
#undef __LW_LIST
