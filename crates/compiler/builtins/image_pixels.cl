// Whole pixels of OpenCL's images: what the overloads in `image.cl` come down to.
//
// `kind` and `dimensions` are literals at every call.

#include "prelude.h"

#include "image.h"

// An image or a sampler, which OpenCL C will not cast, as the plain value that it becomes when a program is prepared.
const global Image *__lw_image_descriptor(const global Image *image) { return image; }
Sampler __lw_sampler_bits(Sampler sampler) { return sampler; }

// Clang calls this for a sampler that is written in the source.
Sampler __translate_sampler_initializer(int flags) {
    int addressing = flags & 0xe;
    AddressMode mode = addressing == CLK_ADDRESS_CLAMP             ? Border
                       : addressing == CLK_ADDRESS_REPEAT          ? Wrap
                       : addressing == CLK_ADDRESS_MIRRORED_REPEAT ? Mirror
                                                                   : Edge;
    bool normalised = flags & CLK_NORMALIZED_COORDS_TRUE, linear = flags & CLK_FILTER_LINEAR;
    return mode | mode << 2 | mode << 4 | normalised << Normalised | linear << Linear;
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

HELPER uint4 encode(uint4 channels, ChannelType type, int kind) {
    if (has_words(type)) return channels;
    if (kind == FLOATS && type == Half) return as_uint2(__builtin_convertvector(as_float4(channels), half4)).xyxy;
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
        colours[colour] = source == Zero ? 0 : colours[colour];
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
    int3 pixel = {0, 0, dimensions < 3 ? clamp(layer, 0, (int)image->layers - 1) : 0};
    AddressMode mode = address_mode(sampler, 0) == Border ? Border : Edge;
    UNROLLED(d, 3) if (d < dimensions) pixel[d] = place(at[d], image->size[d], mode);
    return colours_of(image, channels_at(image, pixel, kind), kind);
}

uint4 __lw_image_sample(const global Image *image, Sampler sampler, int kind, int dimensions, float3 at, float layer) {
    bool blends = kind == FLOATS && is_linear(sampler);
    AddressMode mode = address_mode(sampler, 0);
    if (blends && dimensions == 2 && (mode == Edge || mode == Mirror) && __lw_has_unit(image->unit)) {
        float x = in_pixels(at.x, image->size[0], sampler, 0), y = in_pixels(at.y, image->size[1], sampler, 1);
        return colours_of(image, __lw_texture_unit(image->unit, x, y), kind);
    }
    Span x = span(at.x, image->size[0], sampler, 0), y = {0}, z = {clamp(rint(layer), 0.0f, image->layers - 1.0f)};
    if (dimensions > 1) y = span(at.y, image->size[1], sampler, 1);
    if (dimensions > 2) z = span(at.z, image->size[2], sampler, 2);

    // A loop, and not a copy of the decoding for each corner, keeps the code small.
    uint4 channels = 0;
#pragma nounroll
    for (int corner = 0; corner < (blends ? 1 << dimensions : 1); corner++) {
        uint4 next = channels_at(image, corner_pixel(corner, x, y, z), kind);
        float3 weights = corner_weights(corner, x, y, z);
        float weight = weights.x * weights.y * weights.z;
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
