// Intrinsics on a word that holds four bytes or two shorts: the SIMD ones, dot products, and DPX.
#pragma once

namespace __lw {
template <class _Tp> __LW_DEVICE int part(unsigned word, int index) { return _Tp(word >> 8 * sizeof(_Tp) * index); }

template <class _Tp, class _Fp> __LW_DEVICE unsigned each_part(unsigned a, unsigned b, _Fp f) {
    constexpr unsigned size = 8 * sizeof(_Tp), mask = (1u << size) - 1;
    unsigned result = 0;
#pragma unroll
    for (unsigned i = 0; i < 32 / size; i++) result |= (f(part<_Tp>(a, i), part<_Tp>(b, i)) & mask) << size * i;
    return result;
}

template <class _Tp> __LW_DEVICE int clamp_to(int x) {
    constexpr int least = _Tp(-1) < 0 ? -(1 << (8 * sizeof(_Tp) - 1)) : 0, most = least + (1 << 8 * sizeof(_Tp)) - 1;
    return x < least ? least : x > most ? most : x;
}

// The sum of the products of `a`'s parts and `b`'s bytes, from byte `first` on.
template <class _Ap, class _Bp> __LW_DEVICE unsigned dot(unsigned a, unsigned b, int first, unsigned sum) {
#pragma unroll
    for (unsigned i = 0; i < 4 / sizeof(_Ap); i++) sum += part<_Ap>(a, i) * part<_Bp>(b, first + i);
    return sum;
}
}  // namespace __lw

#define __LW_PACKED(name, T, result) \
    __LW_DEVICE unsigned __v##name(unsigned x, unsigned y) { \
        return __lw::each_part<T>(x, y, [](int a, int b) { return int(result); }); \
    }
#define __LW_PACKED_TEST(name, T, op) __LW_PACKED(cmp##name, T, -(a op b)) __LW_PACKED(set##name, T, a op b)
// `sign` is the letter for the parts' sign and `n` their number.
#define __LW_PACKED_ORDER(sign, n, T, U) \
    __LW_PACKED(add##sign##s##n, T, __lw::clamp_to<T>(a + b)) \
    __LW_PACKED(sub##sign##s##n, T, __lw::clamp_to<T>(a - b)) \
    __LW_PACKED(min##sign##n, T, a < b ? a : b) \
    __LW_PACKED(max##sign##n, T, a < b ? b : a) \
    __LW_PACKED(absdiff##sign##n, T, a < b ? b - a : a - b) \
    __LW_PACKED(avg##sign##n, T, (a + b + (a + b >= 0)) >> 1) \
    __LW_PACKED_TEST(lt##sign##n, T, <) __LW_PACKED_TEST(le##sign##n, T, <=) \
    __LW_PACKED_TEST(gt##sign##n, T, >) __LW_PACKED_TEST(ge##sign##n, T, >=) \
    __LW_DEVICE unsigned __vsad##sign##n(unsigned x, unsigned y) { \
        return __lw::dot<U, unsigned char>(__vabsdiff##sign##n(x, y), 0x01010101, 0, 0); \
    }
#define __LW_PACKED_SIZE(n, S, U) \
    __LW_PACKED_ORDER(s, n, S, U) __LW_PACKED_ORDER(u, n, U, U) \
    __LW_PACKED(add##n, U, a + b) __LW_PACKED(sub##n, U, a - b) __LW_PACKED(haddu##n, U, (a + b) >> 1) \
    __LW_PACKED_TEST(eq##n, U, ==) __LW_PACKED_TEST(ne##n, U, !=) \
    __LW_DEVICE unsigned __vneg##n(unsigned x) { return __vsub##n(0, x); } \
    __LW_DEVICE unsigned __vnegss##n(unsigned x) { return __vsubss##n(0, x); } \
    __LW_DEVICE unsigned __vabs##n(unsigned x) { return __vabsdiffs##n(x, 0); } \
    __LW_DEVICE unsigned __vabsss##n(unsigned x) { return __vmaxs##n(x, __vnegss##n(x)); }
__LW_PACKED_SIZE(4, signed char, unsigned char)
__LW_PACKED_SIZE(2, short, unsigned short)

#define __LW_DOT(name, Word, VectorA, VectorB, A, B, first) \
    __LW_DEVICE Word name(Word a, Word b, Word sum) { return __lw::dot<A, B>(a, b, first, sum); } \
    __LW_DEVICE Word name(VectorA a, VectorB b, Word sum) { \
        return name(__lw::bits<Word>(a), __lw::bits<Word>(b), sum); \
    }
__LW_DOT(__dp4a, int, char4, char4, signed char, signed char, 0)
__LW_DOT(__dp4a, unsigned, uchar4, uchar4, unsigned char, unsigned char, 0)
__LW_DOT(__dp2a_lo, int, short2, char4, short, signed char, 0)
__LW_DOT(__dp2a_lo, unsigned, ushort2, uchar4, unsigned short, unsigned char, 0)
__LW_DOT(__dp2a_hi, int, short2, char4, short, signed char, 2)
__LW_DOT(__dp2a_hi, unsigned, ushort2, uchar4, unsigned short, unsigned char, 2)

// `pick` is the least or the greatest of two words, in all their parts, and `add` their sum.
#define __LW_DPX(which, kind, Word, pick, add) \
    __LW_DEVICE Word __vi##which##3_##kind(Word a, Word b, Word c) { return pick(pick(a, b), c); } \
    __LW_DEVICE Word __viadd##which##_##kind(Word a, Word b, Word c) { return pick(Word(add(a, b)), c); }
#define __LW_DPX_RELU(which, kind, Word, pick, add, greatest) \
    __LW_DPX(which, kind, Word, pick, add) \
    __LW_DEVICE Word __vi##which##_##kind##_relu(Word a, Word b) { return greatest(pick(a, b), 0); } \
    __LW_DEVICE Word __vi##which##3_##kind##_relu(Word a, Word b, Word c) { return greatest(pick(pick(a, b), c), 0); } \
    __LW_DEVICE Word __viadd##which##_##kind##_relu(Word a, Word b, Word c) { \
        return greatest(__viadd##which##_##kind(a, b, c), 0); \
    }
// These also say where the first operand was the one picked.
#define __LW_DPX_WHICH(which, sign, Word) \
    __LW_DEVICE Word __vib##which##_##sign##32(Word a, Word b, bool *first) { \
        return *first = which(a, b) == a, which(a, b); \
    } \
    __LW_DEVICE unsigned __vib##which##_##sign##16x2(unsigned a, unsigned b, bool *high, bool *low) { \
        const unsigned picked = __v##which##sign##2(a, b); \
        return *high = (picked ^ a) >> 16 == 0, *low = (picked ^ a) << 16 == 0, picked; \
    }
#define __LW_SUM(a, b) (unsigned(a) + unsigned(b))
#define __LW_DPX_ALL(which) \
    __LW_DPX(which, u32, unsigned, which, __LW_SUM) __LW_DPX(which, u16x2, unsigned, __v##which##u2, __vadd2) \
    __LW_DPX_RELU(which, s32, int, which, __LW_SUM, max) \
    __LW_DPX_RELU(which, s16x2, unsigned, __v##which##s2, __vadd2, __vmaxs2) \
    __LW_DPX_WHICH(which, s, int) __LW_DPX_WHICH(which, u, unsigned)
__LW_DPX_ALL(min)
__LW_DPX_ALL(max)

#undef __LW_DPX_ALL
#undef __LW_SUM
#undef __LW_DPX_WHICH
#undef __LW_DPX_RELU
#undef __LW_DPX
#undef __LW_DOT
#undef __LW_PACKED_SIZE
#undef __LW_PACKED_ORDER
#undef __LW_PACKED_TEST
#undef __LW_PACKED
