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
__device__ size_t __lw_surface_address(size_t surface, int bytes, int x, int y, int z, int clamp);
}

namespace __lw {
template <class T> __LW_DEVICE void unpack(T &to, unsigned channel) { to = T(channel); }
__LW_DEVICE void unpack(float &to, unsigned channel) { to = bits<float>(channel); }

template <class T> __LW_DEVICE T unpack(Texel texel) {
    T value;
    auto *channels = reinterpret_cast<typename Channels<T>::Channel *>(&value);
#pragma unroll
    for (int i = 0; i < Channels<T>::count; i++) unpack(channels[i], texel[i]);
    return value;
}

// Null if the element lies outside the surface.
template <class T> __LW_DEVICE T *element(hipSurfaceObject_t surface, int x, int y, int z, int boundary) {
    size_t address = __lw_surface_address(size_t(surface), sizeof(T), x, y, z, boundary == hipBoundaryModeClamp);
    if (!address && boundary == hipBoundaryModeTrap) __builtin_trap();
    return (T *)address;
}
}  // namespace __lw

#define __LW_LIST(...) __VA_ARGS__
#define __LW_TEXTURE(name, parameters, read, ...) \
    template <class T> __LW_DEVICE T name(hipTextureObject_t texture, __LW_LIST parameters) { \
        return __lw::unpack<T>(read(size_t(texture), __lw::Channels<T>::count, __VA_ARGS__)); \
    } \
    template <class T> __LW_DEVICE void name(T *result, hipTextureObject_t texture, __LW_LIST parameters) { \
        *result = __lw::unpack<T>(read(size_t(texture), __lw::Channels<T>::count, __VA_ARGS__)); \
    }
__LW_TEXTURE(tex1Dfetch, (int x), __lw_texture_fetch, x)
__LW_TEXTURE(tex1D, (float x), __lw_texture_sample, 1, x, 0, 0, 0)
__LW_TEXTURE(tex2D, (float x, float y), __lw_texture_sample, 2, x, y, 0, 0)
__LW_TEXTURE(tex3D, (float x, float y, float z), __lw_texture_sample, 3, x, y, z, 0)
__LW_TEXTURE(tex1DLayered, (float x, int layer), __lw_texture_sample, 1, x, 0, 0, layer)
__LW_TEXTURE(tex2DLayered, (float x, float y, int layer), __lw_texture_sample, 2, x, y, 0, layer)

// `x` counts bytes.
#define __LW_SURFACE(name, parameters, ...) \
    template <class T> \
    __LW_DEVICE T name##read(hipSurfaceObject_t surface, __LW_LIST parameters, int boundary = hipBoundaryModeZero) { \
        T *element = __lw::element<T>(surface, __VA_ARGS__, boundary); \
        return element ? *element : T(); \
    } \
    template <class T> \
    __LW_DEVICE void name##read(T *result, hipSurfaceObject_t surface, __LW_LIST parameters, \
                                int boundary = hipBoundaryModeZero) { \
        T *element = __lw::element<T>(surface, __VA_ARGS__, boundary); \
        *result = element ? *element : T(); \
    } \
    template <class T> \
    __LW_DEVICE void name##write(T value, hipSurfaceObject_t surface, __LW_LIST parameters, \
                                 int boundary = hipBoundaryModeZero) { \
        if (T *element = __lw::element<T>(surface, __VA_ARGS__, boundary)) *element = value; \
    }
__LW_SURFACE(surf1D, (int x), x, 0, 0)
__LW_SURFACE(surf2D, (int x, int y), x, y, 0)
__LW_SURFACE(surf3D, (int x, int y, int z), x, y, z)
__LW_SURFACE(surf1DLayered, (int x, int layer), x, 0, layer)
__LW_SURFACE(surf2DLayered, (int x, int y, int layer), x, y, layer)
#undef __LW_SURFACE
#undef __LW_TEXTURE
#undef __LW_LIST
