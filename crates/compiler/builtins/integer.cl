// Integer functions, with cl_khr_extended_bit_ops and cl_khr_integer_dot_product.

#include "prelude.h"

#define SAME_FOR_EVERY_WIDTH(T, S, U, ...)                                                       \
    BUILTIN U abs(T x) { return x < 0 ? -(U)x : (U)x; }                                          \
    BUILTIN U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); }                         \
    BUILTIN T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); }                  \
    BUILTIN T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); }                  \
    BUILTIN T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }                                \
    BUILTIN T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }                               \
    BUILTIN T max(T x, T y) { return x < y ? y : x; }                                            \
    BUILTIN T min(T x, T y) { return y < x ? y : x; }                                            \
    BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }                       \
    BUILTIN T clz(T x) { return __builtin_clzg((U)x, BITS_OF(T)); }                              \
    BUILTIN T ctz(T x) { return __builtin_ctzg((U)x, BITS_OF(T)); }                              \
    BUILTIN T popcount(T x) { return __builtin_popcountg((U)x); }                                \
    BUILTIN T rotate(T x, T count) { return __builtin_elementwise_fshl(x, x, count); }           \
    BUILTIN T mad_hi(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }                           \
    BUILTIN T bit_reverse(T x) { return __builtin_elementwise_bitreverse(x); }                   \
    BUILTIN T bitfield_insert(T base, T insert, uint offset, uint count) {                       \
        U field = count ? (U)((U)~(U)0 >> (BITS_OF(T) - count)) << offset : 0;                   \
        return (base & ~field) | ((U)insert << offset & field);                                  \
    }                                                                                            \
    BUILTIN S bitfield_extract_signed(T x, uint offset, uint count) {                            \
        return count ? (S)((U)x << (BITS_OF(T) - offset - count)) >> (BITS_OF(T) - count) : 0;   \
    }                                                                                            \
    BUILTIN U bitfield_extract_unsigned(T x, uint offset, uint count) {                          \
        return count ? (U)((U)x << (BITS_OF(T) - offset - count)) >> (BITS_OF(T) - count) : 0;   \
    }
EACH_INTEGER(SAME_FOR_EVERY_WIDTH)

#define THROUGH_WIDER(T, U, W)                                                                               \
    BUILTIN T mul_hi(T x, T y) { return (W)x * (W)y >> BITS_OF(T); }                                         \
    BUILTIN T mad_sat(T x, T y, T z) { return clamp((W)((W)x * (W)y + z), (W)SMALLEST(T), (W)LARGEST(T)); }  \
    BUILTIN W upsample(T high, U low) { return (W)((ulong)high << BITS_OF(T) | low); }
THROUGH_WIDER(char, uchar, short)
THROUGH_WIDER(uchar, uchar, ushort)
THROUGH_WIDER(short, ushort, int)
THROUGH_WIDER(ushort, ushort, uint)
THROUGH_WIDER(int, uint, long)
THROUGH_WIDER(uint, uint, ulong)

// Vector units multiply 32 bits by 32.
BUILTIN ulong mul_hi(ulong x, ulong y) {
    ulong x0 = (uint)x, x1 = x >> 32, y0 = (uint)y, y1 = y >> 32;
    ulong first = x1 * y0 + (x0 * y0 >> 32);
    ulong second = x0 * y1 + (uint)first;
    return x1 * y1 + (first >> 32) + (second >> 32);
}

BUILTIN long mul_hi(long x, long y) { return mul_hi((ulong)x, (ulong)y) - (x < 0 ? y : 0) - (y < 0 ? x : 0); }
BUILTIN ulong mad_sat(ulong x, ulong y, ulong z) { return mul_hi(x, y) ? ULONG_MAX : add_sat(x * y, z); }

BUILTIN long mad_sat(long x, long y, long z) {
    ulong low = (ulong)x * y + z;
    long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
    return high == (long)low >> 63 ? low : high < 0 ? LONG_MIN : LONG_MAX;
}

BUILTIN int mul24(int x, int y) { return (uint)x * y; }
BUILTIN uint mul24(uint x, uint y) { return x * y; }
BUILTIN int mad24(int x, int y, int z) { return (uint)x * y + z; }
BUILTIN uint mad24(uint x, uint y, uint z) { return x * y + z; }

#define DOT_PRODUCT(R, X, Y, signs)                                                                              \
    BUILTIN R dot(X x, Y y) { return x.s0 * y.s0 + x.s1 * y.s1 + x.s2 * y.s2 + x.s3 * y.s3; }                    \
    BUILTIN R dot_acc_sat(X x, Y y, R sum) { return add_sat(dot(x, y), sum); }                                   \
    BUILTIN R dot_4x8packed_##signs##_##R(uint x, uint y) { return dot(as_##X(x), as_##Y(y)); }                  \
    BUILTIN R dot_acc_sat_4x8packed_##signs##_##R(uint x, uint y, R sum) {                                       \
        return dot_acc_sat(as_##X(x), as_##Y(y), sum);                                                           \
    }
DOT_PRODUCT(uint, uchar4, uchar4, uu)
DOT_PRODUCT(int, char4, char4, ss)
DOT_PRODUCT(int, uchar4, char4, us)
DOT_PRODUCT(int, char4, uchar4, su)
