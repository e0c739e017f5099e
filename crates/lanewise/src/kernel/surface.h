// <lanewise/surface.h>: the kernel's side of a Surface.
#pragma once

typedef global const struct lanewise_sampled *sampled_t;
typedef global struct lanewise_writable *writable_t;

uint4 __lw_texture_sample(ulong texture, int colours, int dimensions, float x, float y, float z, int layer);
ulong __lw_surface_address(ulong surface, int bytes, int x, int y, int z, int clamps);

// Samples. A channel that the pixels lack reads as 0, or as 1 if it is the fourth.
#define sample_float(surface, at) as_float4(sample_uint(surface, at))
#define sample_int(surface, at) as_int4(sample_uint(surface, at))
static inline uint4 sample_uint(sampled_t surface, float2 at) {
    return __lw_texture_sample((ulong)surface, 4, 2, at.x, at.y, 0, 0);
}

// Whole pixels, as they are stored: `read_pixel_uchar4`, `write_pixel` and so on. The type must be the surface's.
// Outside the surface a read gives zero, and a write does nothing.
#define __LW_PIXEL(T)                                                                               \
    static inline T read_pixel_##T(writable_t surface, int2 at) {                                   \
        ulong pixel = __LW_ADDRESS(T, surface, at);                                                 \
        return pixel ? *(global T *)pixel : (T)0;                                                   \
    }                                                                                               \
    static inline __attribute__((overloadable)) void write_pixel(writable_t surface, int2 at, T value) { \
        ulong pixel = __LW_ADDRESS(T, surface, at);                                                 \
        if (pixel) *(global T *)pixel = value;                                                      \
    }
#define __LW_ADDRESS(T, surface, at) \
    __lw_surface_address((ulong)surface, sizeof(T), clamp(at.x, -1, 1 << 20) * (int)sizeof(T), at.y, 0, 0)
#define __LW_PIXELS(T) __LW_PIXEL(T) __LW_PIXEL(T##2) __LW_PIXEL(T##4)
__LW_PIXELS(char) __LW_PIXELS(uchar) __LW_PIXELS(short) __LW_PIXELS(ushort)
__LW_PIXELS(int) __LW_PIXELS(uint) __LW_PIXELS(float)
