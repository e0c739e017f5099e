// HIP's texture and surface objects. Each is the address of a `Texture`.

#include "prelude.h"

#include "image.h"

typedef struct {
    Image image;
    Sampler sampler;
    uint border[4];
} Texture;

// Outside the texture, every channel reads as zero.
uint4 __lw_texture_fetch(ulong texture, int colours, int index) {
    const global Image *image = &((const global Texture *)texture)->image;
    uint4 texel = 0;
    if ((uint)index < image->size[0]) {
        UNROLLED(colour, 4) if (colour < colours) texel[colour] = read_colour(image, (int3)(index, 0, 0), colour);
    }
    return texel;
}

uint4 __lw_texture_sample(ulong texture, int colours, int dimensions, float x, float y, float z, int layer) {
    const global Texture *it = (const global Texture *)texture;
    uint4 border = {it->border[0], it->border[1], it->border[2], it->border[3]};
    return sample(&it->image, it->sampler, border, dimensions, (float3)(x, y, z), layer, colours);
}

// The address of the `bytes` at byte `x` of a row, or 0 if they are outside the surface and `clamps` is 0.
ulong __lw_surface_address(ulong surface, int bytes, int x, int y, int z, int clamps) {
    const global Image *image = &((const global Texture *)surface)->image;
    int3 last = {image->size[0] * image->pixel_bytes - bytes, image->size[1] - 1, image->size[2] * image->layers - 1};
    int3 at = {x, y, z}, inside = min(max(at, 0), last);
    if (last.x < 0 || (!clamps && (inside.x != x || inside.y != y || inside.z != z))) return 0;
    return (ulong)pixel_address(image, (int3)(0, inside.yz)) + inside.x;
}
