// OpenCL's image functions, for each shape, access and type of colour. The work is in `image_pixels.cl`.

#include "prelude.h"

#include "image.h"

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

uint4 __lw_image_read(const global Image *image, Sampler sampler, int kind, int dimensions, int3 at, int layer);
uint4 __lw_image_sample(const global Image *image, Sampler sampler, int kind, int dimensions, float3 at, float layer);
void __lw_image_write(const global Image *image, int kind, int3 at, int layer, uint4 colours);
QUERY Sampler __lw_sampler_bits(sampler_t sampler);

// Each gives the position within a layer, and then the layer, from the coordinates `at`.
#define LINE(T) (T##3)(at, 0, 0), 0
#define LINE_ARRAY(T) (T##3)(at.x, 0, 0), at.y
#define PLANE(T) (T##3)(at, 0), 0
#define PLANE_ARRAY(T) (T##3)(at.xy, 0), at.z
#define VOLUME(T) at.xyz, 0

// X(the functions' suffix, the colour's type, its kind, a texel as a colour, `colour` as a texel, ...)
#define COLOURS(X, ...)                                                                        \
    X(f, float4, FLOATS, as_float4(texel), as_uint4(colour), __VA_ARGS__)                      \
    X(i, int4, INTEGERS, as_int4(texel), as_uint4(colour), __VA_ARGS__)                        \
    X(ui, uint4, INTEGERS, texel, colour, __VA_ARGS__)                                         \
    X(h, half4, FLOATS, convert_half4(as_float4(texel)), as_uint4(convert_float4(colour)), __VA_ARGS__)
#define DEPTHS(X, ...) X(f, float, FLOATS, as_float(texel.x), as_uint(colour), __VA_ARGS__)

#define READ(suffix, Colour, kind, from_texel, to_texel, I, dimensions, N, PLACE)               \
    BUILTIN Colour read_image##suffix(I image, int##N at) {                                     \
        uint4 texel = __lw_image_read(descriptor(image), 0, kind, dimensions, PLACE(int));      \
        return from_texel;                                                                      \
    }
#define SAMPLE_AT(T, function, suffix, Colour, kind, from_texel, I, dimensions, N, PLACE)                     \
    BUILTIN Colour read_image##suffix(I image, sampler_t sampler, T##N at) {                                  \
        uint4 texel = function(descriptor(image), __lw_sampler_bits(sampler), kind, dimensions, PLACE(T));    \
        return from_texel;                                                                                    \
    }
#define SAMPLE(suffix, Colour, kind, from_texel, to_texel, ...)                       \
    SAMPLE_AT(int, __lw_image_read, suffix, Colour, kind, from_texel, __VA_ARGS__)    \
    SAMPLE_AT(float, __lw_image_sample, suffix, Colour, kind, from_texel, __VA_ARGS__)
#define WRITE(suffix, Colour, kind, from_texel, to_texel, I, dimensions, N, PLACE)    \
    BUILTIN void write_image##suffix(I image, int##N at, Colour colour) {             \
        __lw_image_write(descriptor(image), kind, PLACE(int), to_texel);              \
    }

#define SIZE(d) descriptor(image)->size[d]
#define FORMAT(field) ((const global OpenClImage *)descriptor(image))->field
#define LINE_QUERIES(I)                                                                              \
    BUILTIN QUERY const global Image *descriptor(I image) __asm__("__lw_image_descriptor");          \
    BUILTIN int get_image_width(I image) { return SIZE(0); }                                         \
    BUILTIN int get_image_channel_order(I image) { return FORMAT(channel_order); }                   \
    BUILTIN int get_image_channel_data_type(I image) { return FORMAT(channel_data_type); }
#define HEIGHT(I) BUILTIN int get_image_height(I image) { return SIZE(1); }
#define LAYERS(I) BUILTIN size_t get_image_array_size(I image) { return descriptor(image)->layers; }
#define LINE_ARRAY_QUERIES(I) LINE_QUERIES(I) LAYERS(I)
#define PLANE_QUERIES(I) \
    LINE_QUERIES(I) HEIGHT(I) BUILTIN int2 get_image_dim(I image) { return (int2)(SIZE(0), SIZE(1)); }
#define PLANE_ARRAY_QUERIES(I) PLANE_QUERIES(I) LAYERS(I)
#define VOLUME_QUERIES(I)                                    \
    LINE_QUERIES(I) HEIGHT(I)                                \
    BUILTIN int get_image_depth(I image) { return SIZE(2); } \
    BUILTIN int4 get_image_dim(I image) { return (int4)(SIZE(0), SIZE(1), SIZE(2), 0); }

#define UNSAMPLED(I, EACH, dimensions, N, PLACE)                                                 \
    PLACE##_QUERIES(read_only I) PLACE##_QUERIES(write_only I) PLACE##_QUERIES(read_write I)     \
    EACH(READ, read_only I, dimensions, N, PLACE) EACH(READ, read_write I, dimensions, N, PLACE) \
    EACH(WRITE, write_only I, dimensions, N, PLACE) EACH(WRITE, read_write I, dimensions, N, PLACE)
#define SAMPLED(I, EACH, ...) UNSAMPLED(I, EACH, __VA_ARGS__) EACH(SAMPLE, read_only I, __VA_ARGS__)

// The type, its colours, its dimensions, the number of its coordinates, and what they mean.
UNSAMPLED(image1d_buffer_t, COLOURS, 1, , LINE)
SAMPLED(image1d_t, COLOURS, 1, , LINE)
SAMPLED(image1d_array_t, COLOURS, 1, 2, LINE_ARRAY)
SAMPLED(image2d_t, COLOURS, 2, 2, PLANE)
SAMPLED(image2d_array_t, COLOURS, 2, 4, PLANE_ARRAY)
SAMPLED(image2d_depth_t, DEPTHS, 2, 2, PLANE)
SAMPLED(image2d_array_depth_t, DEPTHS, 2, 4, PLANE_ARRAY)
SAMPLED(image3d_t, COLOURS, 3, 4, VOLUME)
