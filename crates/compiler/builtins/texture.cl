// HIP's texture and surface objects. Each is the address of a `Texture`.

#include "prelude.h"

#include "image.h"

COLD float from_srgb(float stored) {
    return stored <= 0.04045f ? stored / 12.92f : powr((stored + 0.055f) / 1.055f, 2.4f);
}

HELPER bool reads_as_float(const global Image *image) { return image->channel_type >= Float; }

// The pixel at `at`, which must lie inside the image. Only its first `colours` colours will be used.
HELPER uint4 read_texel(const global Image *image, int3 at, int colours) {
    int kind = reads_as_float(image) ? EXACT_FLOATS : INTEGERS;
    uint4 texel = decode(load_pixel(image, at), image->channel_type, kind);
    // A texture's channels are in order, so a colour that is not used is not decoded.
    UNROLLED(i, 3) if (image->sources[i + 1] >= Zero) texel[i + 1] = i < 2 ? 0 : kind == INTEGERS ? 1 : as_uint(1.0f);
    if (RARELY(image->is_srgb) && kind != INTEGERS) {
        UNROLLED(i, 3) if (i < colours) texel[i] = as_uint(from_srgb(as_float(texel[i])));
    }
    return texel;
}

// Outside the texture, every channel reads as zero.
uint4 __lw_texture_fetch(ulong texture, int colours, int index) {
    const global Image *image = &((const global Texture *)texture)->image;
    return (uint)index < image->size[0] ? read_texel(image, (int3)(index, 0, 0), colours) : 0;
}

// `colours` and `dimensions` are literals at nearly every call.
uint4 __lw_texture_sample(ulong texture, int colours, int dimensions, float u, float v, float w, int layer) {
    const global Texture *it = (const global Texture *)texture;
    const global Image *image = &it->image;
    if (__lw_has_unit(image->unit) && (dimensions == 2 || dimensions == 1 && image->size[1] == 1)) {
        return __lw_texture_unit(image->unit, u, dimensions == 2 ? v : 0.5f);
    }
    Span x = span(u, image->size[0], it->sampler, 0), y = {0}, z = {clamp(layer, 0, (int)image->layers - 1)};
    if (dimensions > 1) y = span(v, image->size[1], it->sampler, 1);
    if (dimensions > 2) z = span(w, image->size[2], it->sampler, 2);
    bool blends = is_linear(it->sampler) && reads_as_float(image);
    uint4 border = {it->border[0], it->border[1], it->border[2], it->border[3]}, texel = 0;

    // A loop, and not a copy of the decoding for each corner, keeps the code small.
#pragma nounroll
    for (int corner = 0; corner < (blends ? 1 << dimensions : 1); corner++) {
        int3 pixel = corner_pixel(corner, x, y, z);
        float3 weights = corner_weights(corner, x, y, z);
        uint4 next = read_texel(image, max(pixel, 0), colours);
        UNROLLED(i, 4) if (i < colours) {
            uint value = (pixel.x | pixel.y | pixel.z) < 0 ? border[i] : next[i];
            texel[i] = blends ? as_uint(as_float(texel[i]) + as_float(value) * weights.x * weights.y * weights.z) : value;
        }
    }
    return texel;
}

// A mipmap's levels follow its first. Any other texture is its own only level.
uint4 __lw_texture_sample_level(ulong texture, int colours, int dimensions, float u, float v, float w, int layer,
                                float level) {
    const global Texture *first = (const global Texture *)texture;
    level = fmin(fmax(level + first->level_bias, first->level_range[0]), first->level_range[1]);
    bool blends = first->blends_levels && reads_as_float(&first->image);
    int lower = blends ? level : ceil(level - 0.5f);
    uint4 texel = 0;
#pragma nounroll
    for (int step = 0; step < (blends && level > lower ? 2 : 1); step++) {
        uint4 next = __lw_texture_sample((ulong)(first + lower + step), colours, dimensions, u, v, w, layer);
        float weight = level - lower;
        texel = step ? as_uint4(as_float4(texel) * (1 - weight) + as_float4(next) * weight) : next;
    }
    return texel;
}

// The level at which a step of these normalised coordinates is one pixel.
float __lw_texture_level(ulong texture, float u, float v, float w) {
    const global uint *size = ((const global Texture *)texture)->image.size;
    u *= size[0], v *= size[1], w *= size[2];
    return log2(u * u + v * v + w * w) / 2;
}

// One channel of each of the four pixels that filtering would blend, anticlockwise from that of the low x and high y.
uint4 __lw_texture_gather(ulong texture, int colours, float u, float v, int channel) {
    const global Texture *it = (const global Texture *)texture;
    Sampler sampler = it->sampler | 1 << Linear;
    Span x = span(u, it->image.size[0], sampler, 0), y = span(v, it->image.size[1], sampler, 1), z = {0};
    uint4 gathered = 0;
    UNROLLED(i, 4) {
        int3 pixel = corner_pixel(i < 2 ? i + 2 : 3 - i, x, y, z);
        uint value = read_texel(&it->image, max(pixel, 0), 4)[channel & 3];
        gathered[i] = (pixel.x | pixel.y) < 0 ? it->border[channel & 3] : value;
    }
    return gathered;
}

// The address of the `bytes` at byte `x` of a row, or 0 if they are outside the surface and `clamps` is 0.
ulong __lw_surface_address(ulong surface, int bytes, int x, int y, int z, int clamps) {
    const global Image *image = &((const global Texture *)surface)->image;
    int3 last = {image->size[0] * image->pixel_bytes - bytes, image->size[1] - 1, image->size[2] * image->layers - 1};
    int3 at = {x, y, z}, inside = min(max(at, 0), last);
    if (last.x < 0 || (!clamps && (inside.x != x || inside.y != y || inside.z != z))) return 0;
    return (ulong)pixel_address(image, (int3)(0, inside.yz)) + inside.x;
}
