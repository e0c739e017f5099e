/* `float4` and its kin, which are plain structs, and `dim3`. A vector of 1, 2 or 4 is aligned to its size, up to 16. */
#pragma once

#include <lanewise/base.h>

#define __LW_VECTOR_TYPE(name, T, alignment, parameters, ...) \
    typedef struct __LW_MAY_ALIAS __align__(alignment * sizeof(T) < 16 ? alignment * sizeof(T) : 16) name { \
        T __VA_ARGS__; \
    } name; \
    __LW_BOTH name make_##name parameters { \
        name vector = {__VA_ARGS__}; \
        return vector; \
    }
#define __LW_VECTOR_TYPES(name, T) \
    __LW_VECTOR_TYPE(name##1, T, 1, (T x), x) \
    __LW_VECTOR_TYPE(name##2, T, 2, (T x, T y), x, y) \
    __LW_VECTOR_TYPE(name##3, T, 1, (T x, T y, T z), x, y, z) \
    __LW_VECTOR_TYPE(name##4, T, 4, (T x, T y, T z, T w), x, y, z, w)
__LW_VECTOR_TYPES(char, signed char)
__LW_VECTOR_TYPES(uchar, unsigned char)
__LW_VECTOR_TYPES(short, short)
__LW_VECTOR_TYPES(ushort, unsigned short)
__LW_VECTOR_TYPES(int, int)
__LW_VECTOR_TYPES(uint, unsigned)
__LW_VECTOR_TYPES(long, long)
__LW_VECTOR_TYPES(ulong, unsigned long)
__LW_VECTOR_TYPES(longlong, long long)
__LW_VECTOR_TYPES(ulonglong, unsigned long long)
__LW_VECTOR_TYPES(float, float)
__LW_VECTOR_TYPES(double, double)
#undef __LW_VECTOR_TYPES
#undef __LW_VECTOR_TYPE

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    __LW_BOTH constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
    __LW_BOTH constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    __LW_BOTH constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;
