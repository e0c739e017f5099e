// Whole pixels of OpenCL's images: what the overloads in `image.cl` come down to.
//
// A pixel is one load, whatever its channels, and is taken apart by shifts. The format and the sampler are the same
// for all items, so only the work for the format at hand is done, on whole vectors of items. `kind` and `dimensions`
// are literals at every call.

#include "prelude.h"

#include "image.h"

// As in `image.cl`.
enum { FLOATS, INTEGERS };

// An image or a sampler, which OpenCL C will not cast, as the plain value that it becomes when a program is prepared.
const global Image *__lw_image_descriptor(const global Image *image) { return image; }
Sampler __lw_sampler_bits(Sampler sampler) { return sampler; }

// Clang calls this for a sampler that is written in the source.
Sampler __translate_sampler_initializer(int flags) {
    int addressing = flags & 0xe;
    AddressMode mode = addressing == CLK_ADDRESS_CLAMP             ? BORDER
                       : addressing == CLK_ADDRESS_REPEAT          ? WRAP
                       : addressing == CLK_ADDRESS_MIRRORED_REPEAT ? MIRROR
                                                                   : EDGE;
    bool normalised = flags & CLK_NORMALIZED_COORDS_TRUE, linear = flags & CLK_FILTER_LINEAR;
    return mode | mode << 2 | mode << 4 | normalised << 6 | linear << 7;
}

#define AMONG(a, b, c, d) ((1 << a | 1 << b | 1 << c | 1 << d) >> type & 1)
HELPER bool has_bytes(ChannelType type) { return AMONG(SIGNED_8, UNSIGNED_8, SIGNED_FRACTION_8, FRACTION_8); }
HELPER bool has_words(ChannelType type) { return AMONG(SIGNED_32, UNSIGNED_32, FLOAT, FLOAT); }
HELPER bool has_sign(ChannelType type) { return AMONG(SIGNED_8, SIGNED_16, SIGNED_FRACTION_8, SIGNED_FRACTION_16); }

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

HELPER void store_pixel(const global Image *image, int3 at, uint4 stored) {
    global uchar *pixel = pixel_address(image, at);
    global uint *words = (global uint *)pixel;
    uint bytes = image->pixel_bytes;
    if (bytes == 1) *pixel = stored.x;
    if (bytes == 2) *(global ushort *)pixel = stored.x;
    if (bytes > 2) words[0] = stored.x;
    if (bytes > 4) words[1] = stored.y;
    if (bytes > 8) words[2] = stored.z, words[3] = stored.w;
}

HELPER uint4 decode(uint4 stored, ChannelType type, int kind) {
    if (has_words(type)) return stored;
    uint4 at_top = has_bytes(type) ? stored.xxxx << (uint4)(24, 16, 8, 0) : stored.xxyy << (uint4)(16, 0, 16, 0);
    uint spare = has_bytes(type) ? 24 : 16;
    int4 channels = has_sign(type) ? as_int4(at_top) >> spare : as_int4(at_top >> spare);
    if (kind != FLOATS) return as_uint4(channels);
    if (type == HALF) return as_uint4(__builtin_convertvector(as_half4(stored.xy), float4));
    int most = largest(type);
    return as_uint4(__builtin_convertvector(channels < -most ? -most : channels, float4) * (1.0f / most));
}

HELPER uint4 encode(uint4 channels, ChannelType type, int kind) {
    if (has_words(type)) return channels;
    if (kind == FLOATS && type == HALF) return as_uint2(__builtin_convertvector(as_float4(channels), half4)).xyxy;
    int most = largest(type), least = has_sign(type) ? ~most : 0;
    UNROLLED(i, 4) {
        float scaled = as_float(channels[i]) * most;
        channels[i] = kind == FLOATS   ? isnan(scaled) ? 0 : (int)rint(clamp(scaled, (float)least, (float)most))
                      : has_sign(type) ? clamp((int)channels[i], least, most)
                                       : min(channels[i], (uint)most);
    }
    uint4 bytes = (channels & UCHAR_MAX) << (uint4)(0, 8, 16, 24);
    return has_bytes(type) ? bytes.x | bytes.y | bytes.z | bytes.w : (channels.xz & USHRT_MAX | channels.yw << 16).xyxy;
}

HELPER bool is_rgba(const global Image *image) { return *(const global uint *)image->sources == 0x03020100; }

HELPER uint4 colours_of(const global Image *image, uint4 channels, int kind) {
    if (is_rgba(image)) return channels;
    uint4 colours = kind == FLOATS ? as_uint(1.0f) : 1;
    UNROLLED(colour, 4) {
        uint source = image->sources[colour];
        UNROLLED(i, 4) colours[colour] = source == i ? channels[i] : colours[colour];
        colours[colour] = source == SOURCE_ZERO ? 0 : colours[colour];
    }
    return colours;
}

// A channel that gives several colours stores the first.
HELPER uint4 channels_of(const global Image *image, uint4 colours) {
    if (is_rgba(image)) return colours;
    uint4 channels = colours.w;
    UNROLLED(i, 4) UNROLLED(k, 3) channels[i] = image->sources[2 - k] == i ? colours[2 - k] : channels[i];
    return channels;
}

// The border is a pixel whose stored channels are all zero. Any negative coordinate reads it.
HELPER uint4 channels_at(const global Image *image, int3 at, int kind) {
    uint4 stored = load_pixel(image, max(at, 0));
    return decode((at.x | at.y | at.z) < 0 ? 0 : stored, image->channel_type, kind);
}

uint4 __lw_image_read(const global Image *image, Sampler sampler, int kind, int dimensions, int3 at, int layer) {
    int3 pixel = {0, 0, dimensions < 3 ? clamp(layer, 0, image->layers - 1) : 0};
    AddressMode mode = address_mode(sampler, 0) == BORDER ? BORDER : EDGE;
    UNROLLED(d, 3) if (d < dimensions) pixel[d] = place(at[d], image->size[d], mode);
    return colours_of(image, channels_at(image, pixel, kind), kind);
}

uint4 __lw_image_sample(const global Image *image, Sampler sampler, int kind, int dimensions, float3 at, float layer) {
    Span x = span(at.x, image->size[0], sampler, 0), y = {0}, z = {clamp(rint(layer), 0.0f, image->layers - 1.0f)};
    if (dimensions > 1) y = span(at.y, image->size[1], sampler, 1);
    if (dimensions > 2) z = span(at.z, image->size[2], sampler, 2);
    bool blends = kind == FLOATS && is_linear(sampler);

    // A loop, and not a copy of the decoding for each corner, keeps the code small.
    uint4 channels = 0;
#pragma nounroll
    for (int corner = 0; corner < (blends ? 1 << dimensions : 1); corner++) {
        int3 pixel = {corner & 1 ? x.second : x.first, corner & 2 ? y.second : y.first,
                      corner & 4 ? z.second : z.first};
        uint4 next = channels_at(image, pixel, kind);
        float weight = (corner & 1 ? x.weight : 1 - x.weight) * (corner & 2 ? y.weight : 1 - y.weight) *
                       (corner & 4 ? z.weight : 1 - z.weight);
        channels = blends ? as_uint4(as_float4(channels) + as_float4(next) * weight) : next;
    }
    return colours_of(image, channels, kind);
}

// A write outside the image does nothing.
void __lw_image_write(const global Image *image, int kind, int3 at, int layer, uint4 colours) {
    bool is_inside = (uint)layer < image->layers;
    UNROLLED(d, 3) is_inside &= (uint)at[d] < image->size[d];
    uint4 stored = encode(channels_of(image, colours), image->channel_type, kind);
    if (is_inside) store_pixel(image, (int3)(at.xy, at.z + layer), stored);
}
