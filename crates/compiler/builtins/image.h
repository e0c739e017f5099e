// Reading and sampling an image of any shape and format. The descriptors are those of `artifact::image`.
//
// A pixel is one load, whatever its channels, and is taken apart by shifts. The format and the sampler are data. All
// items of a launch nearly always share them, so their tests stay branches when the kernel is widened. A texel is four
// words: floats' bits, or integers if the channels are plain integers.

#include "image_layouts.h"

// What a read gives. HIP's fractions are exact quotients, where OpenCL's may be an ulp out.
enum { FLOATS, INTEGERS, EXACT_FLOATS };

HELPER AddressMode address_mode(Sampler sampler, int dimension) { return sampler >> 2 * dimension & 3; }
HELPER bool is_normalised(Sampler sampler) { return sampler >> Normalised & 1; }
HELPER bool is_linear(Sampler sampler) { return sampler >> Linear & 1; }

BUILTIN QUERY bool __lw_has_unit(ulong unit);
// The bits of four channels, whatever their type.
QUERY uint4 __lw_texture_unit(ulong unit, float x, float y);

// `at.z` counts slices or layers.
HELPER global uchar *pixel_address(const global Image *image, int3 at) {
    ulong offset = (ulong)at.x * image->pixel_bytes + at.y * image->row_pitch + at.z * image->slice_pitch;
    return (global uchar *)image->data + offset;
}

#define AMONG(a, b, c, d) ((1 << a | 1 << b | 1 << c | 1 << d) >> type & 1)
HELPER bool has_bytes(ChannelType type) { return AMONG(Signed8, Unsigned8, SignedFraction8, Fraction8); }
HELPER bool has_words(ChannelType type) { return AMONG(Signed32, Unsigned32, Float, Float); }
HELPER bool has_sign(ChannelType type) { return AMONG(Signed8, Signed16, SignedFraction8, SignedFraction16); }

// The largest value of a channel of 8 or 16 bits.
HELPER int largest(ChannelType type) { return (has_bytes(type) ? UCHAR_MAX : USHRT_MAX) >> has_sign(type); }

HELPER uint4 load_pixel(const global Image *image, int3 at) {
    const global uchar *pixel = pixel_address(image, at);
    uint bytes = image->pixel_bytes;
    if (bytes == 1) return *pixel;
    if (bytes == 2) return *(const global ushort *)pixel;
    const global uint *words = (const global uint *)pixel;
    uint4 stored = words[0];
    if (bytes > 4) stored.y = words[1];
    if (bytes > 8) stored.zw = (uint2)(words[2], words[3]);
    return stored;
}

HELPER uint4 decode(uint4 stored, ChannelType type, int kind) {
    if (has_words(type)) return stored;
    uint4 at_top = has_bytes(type) ? stored.xxxx << (uint4)(24, 16, 8, 0) : stored.xxyy << (uint4)(16, 0, 16, 0);
    uint spare = has_bytes(type) ? 24 : 16;
    int4 channels = has_sign(type) ? as_int4(at_top) >> spare : as_int4(at_top >> spare);
    if (kind == INTEGERS) return as_uint4(channels);
    if (type == Half) return as_uint4(__builtin_convertvector(as_half4(stored.xy), float4));
    int most = largest(type);
    float4 scaled = __builtin_convertvector(channels < -most ? -most : channels, float4);
    return as_uint4(kind == EXACT_FLOATS ? scaled / (float)most : scaled * (1.0f / most));
}

// The two pixels along one dimension that a coordinate lies between, and the weight of the second. A point sample
// reads the first. A pixel of the border has the index -1.
typedef struct {
    int first, second;
    float weight;
} Span;

HELPER int place(int index, int size, AddressMode mode) {
    if (mode == Wrap) index += index < 0 ? size : index >= size ? -size : 0;
    return (uint)index < size ? index : mode == Border ? -1 : index < 0 ? 0 : size - 1;
}

HELPER float in_pixels(float at, int size, Sampler sampler, int dimension) {
    AddressMode mode = address_mode(sampler, dimension);
    if (mode == Wrap) at -= floor(at);
    if (mode == Mirror) at = fabs(at - 2 * rint(at / 2));
    return is_normalised(sampler) ? at * size : at;
}

HELPER Span span(float at, int size, Sampler sampler, int dimension) {
    AddressMode mode = address_mode(sampler, dimension);
    at = in_pixels(at, size, sampler, dimension);
    if (is_linear(sampler)) at -= 0.5f;
    // The bounds keep the conversion defined for any coordinate, NaN included.
    at = fmin(fmax(at, -2.0f), 0x1p30f);
    int index = floor(at);
    return (Span){place(index, size, mode), place(index + 1, size, mode), at - index};
}

// One of the pixels around a point, and its weight along each dimension.
HELPER int3 corner_pixel(int corner, Span x, Span y, Span z) {
    return (int3)(corner & 1 ? x.second : x.first, corner & 2 ? y.second : y.first, corner & 4 ? z.second : z.first);
}

HELPER float3 corner_weights(int corner, Span x, Span y, Span z) {
    return (float3)(corner & 1 ? x.weight : 1 - x.weight, corner & 2 ? y.weight : 1 - y.weight,
                    corner & 4 ? z.weight : 1 - z.weight);
}
