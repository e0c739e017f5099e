// Reading and sampling an image of any shape and format. The descriptors are those of `artifact::image`.
//
// The format and the sampler are data. All items of a launch nearly always share them, so their tests stay branches
// when the kernel is widened. A texel is four words: floats' bits, or integers if the channels are plain integers.

typedef enum {
    SIGNED_8, SIGNED_16, SIGNED_32, UNSIGNED_8, UNSIGNED_16, UNSIGNED_32,
    FLOAT, HALF, SIGNED_FRACTION_8, SIGNED_FRACTION_16, FRACTION_8, FRACTION_16,
    PACKED_565, PACKED_555, PACKED_101010,
} ChannelType;

enum { SOURCE_ZERO = 4, SOURCE_ONE = 5 };

typedef struct {
    ulong data, row_pitch, slice_pitch;
    int size[3], layers;
    ChannelType channel_type;
    uint pixel_bytes;
    uchar sources[4];
    uint is_srgb;
} Image;

typedef enum { EDGE, BORDER, WRAP, MIRROR } AddressMode;
typedef ulong Sampler;

HELPER AddressMode address_mode(Sampler sampler, int dimension) { return sampler >> 2 * dimension & 3; }
HELPER bool is_normalised(Sampler sampler) { return sampler >> 6 & 1; }
HELPER bool is_linear(Sampler sampler) { return sampler >> 7 & 1; }

HELPER bool reads_as_float(const global Image *image) { return image->channel_type >= FLOAT; }

// `at.z` counts slices or layers.
HELPER global uchar *pixel_address(const global Image *image, int3 at) {
    ulong offset = (ulong)at.x * image->pixel_bytes + at.y * image->row_pitch + at.z * image->slice_pitch;
    return (global uchar *)image->data + offset;
}

HELPER uint fraction(float value, float largest) { return as_uint(fmax(value / largest, -1.0f)); }

HELPER uint packed_fraction(uint word, uint shift, uint bits) {
    uint largest = (1 << bits) - 1;
    return fraction(word >> shift & largest, largest);
}

HELPER uint stored_channel(ChannelType type, const global uchar *pixel, uint index) {
#define STORED(T) ((const global T *)pixel)[index]
#define WORD(T) (*(const global T *)pixel)
    switch (type) {
    case SIGNED_8: return STORED(char);
    case SIGNED_16: return STORED(short);
    case UNSIGNED_8: return STORED(uchar);
    case UNSIGNED_16: return STORED(ushort);
    case HALF: return as_uint((float)STORED(half));
    case SIGNED_FRACTION_8: return fraction(STORED(char), CHAR_MAX);
    case SIGNED_FRACTION_16: return fraction(STORED(short), SHRT_MAX);
    case FRACTION_8: return fraction(STORED(uchar), UCHAR_MAX);
    case FRACTION_16: return fraction(STORED(ushort), USHRT_MAX);
    case PACKED_565: return packed_fraction(WORD(ushort), index == 0 ? 11 : 10 - 5 * index, index == 1 ? 6 : 5);
    case PACKED_555: return packed_fraction(WORD(ushort), 10 - 5 * index, 5);
    case PACKED_101010: return packed_fraction(WORD(uint), 20 - 10 * index, 10);
    default: return STORED(uint);
    }
#undef WORD
#undef STORED
}

COLD float from_srgb(float stored) {
    return stored <= 0.04045f ? stored / 12.92f : powr((stored + 0.055f) / 1.055f, 2.4f);
}

// Red, green, blue or alpha, by `colour`, of the pixel at `at`, which must lie inside the image.
HELPER uint read_colour(const global Image *image, int3 at, int colour) {
    uint source = image->sources[colour];
    if (source >= SOURCE_ZERO) return source == SOURCE_ZERO ? 0 : reads_as_float(image) ? as_uint(1.0f) : 1;
    uint value = stored_channel(image->channel_type, pixel_address(image, at), source);
    return RARELY(image->is_srgb) && colour < 3 && reads_as_float(image) ? as_uint(from_srgb(as_float(value))) : value;
}

// The two pixels along one dimension that a coordinate lies between, and the weight of the second. A point sample
// reads the first. A pixel of the border has the index -1.
typedef struct {
    int first, second;
    float weight;
} Span;

HELPER int place(int index, int size, AddressMode mode) {
    if (mode == WRAP) index += index < 0 ? size : index >= size ? -size : 0;
    return (uint)index < size ? index : mode == BORDER ? -1 : index < 0 ? 0 : size - 1;
}

HELPER Span span(float at, int size, Sampler sampler, int dimension) {
    AddressMode mode = address_mode(sampler, dimension);
    if (mode == WRAP) at -= floor(at);
    if (mode == MIRROR) at = fabs(at - 2 * rint(at / 2));
    if (is_normalised(sampler)) at *= size;
    if (is_linear(sampler)) at -= 0.5f;
    // The bounds keep the conversion defined for any coordinate, NaN included.
    at = fmin(fmax(at, -2.0f), 0x1p30f);
    int index = floor(at);
    return (Span){place(index, size, mode), place(index + 1, size, mode), at - index};
}

// The first `colours` colours at `at`, in an image of `dimensions`. Both are literals at nearly every call.
HELPER uint4 sample(const global Image *image, Sampler sampler, uint4 border, int dimensions, float3 at, int layer,
                    int colours) {
    Span x = span(at.x, image->size[0], sampler, 0), y = {0}, z = {clamp(layer, 0, image->layers - 1)};
    if (dimensions > 1) y = span(at.y, image->size[1], sampler, 1);
    if (dimensions > 2) z = span(at.z, image->size[2], sampler, 2);
    bool blends = is_linear(sampler) && reads_as_float(image);

    // Loops, and not copies of the decoding for each corner and colour, keep the code small.
    uint4 texel = 0;
#pragma nounroll
    for (int colour = 0; colour < colours; colour++) {
        uint value = 0, outside = colour == 0 ? border.x : colour == 1 ? border.y : colour == 2 ? border.z : border.w;
        float sum = 0;
#pragma nounroll
        for (int corner = 0; corner < (blends ? 1 << dimensions : 1); corner++) {
            int3 pixel = {corner & 1 ? x.second : x.first, corner & 2 ? y.second : y.first,
                          corner & 4 ? z.second : z.first};
            value = read_colour(image, max(pixel, 0), colour);
            value = (pixel.x | pixel.y | pixel.z) < 0 ? outside : value;
            sum += as_float(value) * (corner & 1 ? x.weight : 1 - x.weight) * (corner & 2 ? y.weight : 1 - y.weight) *
                   (corner & 4 ? z.weight : 1 - z.weight);
        }
        texel = (int4)(0, 1, 2, 3) == colour ? (uint4)(blends ? as_uint(sum) : value) : texel;
    }
    return texel;
}
