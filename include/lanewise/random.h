// Three pseudo-random generators and their distributions, for kernels and for the host. A generator's sequence is cut into
// subsequences that do not overlap, and a seed is spread over its state as cuRAND spreads it.
#pragma once

#include <lanewise/base.h>
#ifndef __LW_AT_RUN_TIME
#include <math.h>
#endif

namespace __lw {
typedef unsigned long long u64;

/// Normal numbers come in pairs, and the second waits here.
struct spare_normals {
    int has_float, has_double;
    float spare_float;
    double spare_double;
    __LW_BOTH void forget() { has_float = has_double = 0, spare_float = 0, spare_double = 0; }
};

/// Marsaglia, "Xorshift RNGs" (2003). Subsequences are 2^67 apart.
struct xorwow : spare_normals {
    unsigned d, v[5];

    __LW_BOTH void seed(u64 seed) {
        unsigned low = 1099087573u * (unsigned(seed) ^ 0xaad26b49), high = 2591861531u * (unsigned(seed >> 32) ^ 0xf7dcefdd);
        d = 6615241 + low + high;
        v[0] = 123456789 + low, v[1] = 362436069 ^ low, v[2] = 521288629 + high, v[3] = 88675123 ^ high, v[4] = 5783321 + low;
    }
    __LW_BOTH unsigned next() { return shift(), v[4] + (d += 362437); }
    __LW_BOTH void skip(u64 count) {
        d += 362437 * unsigned(count);
        for (unsigned step = 0; step < count % 256; step++) shift();
        if (count >= 256) jump(square({{0, 0, 0, 0, 1}}), count / 256);
    }
    __LW_BOTH void skip_subsequences(u64 count) { jump({{0x26294934, 0x77bbc248, 0x1a87dad0, 0x930052d4, 0x947e6dd2}}, count); }

private:
    // A shift is linear, so n of them are x^n modulo its characteristic polynomial, with a shift in place of x.
    struct polynomial { unsigned words[5]; };

    __LW_BOTH void shift() {
        unsigned t = v[0] ^ v[0] >> 2;
        v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4], v[4] ^= v[4] << 4 ^ t ^ t << 1;
    }
    static __LW_BOTH polynomial square(polynomial p) {
        const unsigned x_to_160[5] = {0x60001, 0x8610030, 0x62121, 0xf3c0035, 0xf0e};
        polynomial sum = {};
        for (int word = 4; word >= 0; word--)
            for (int bit = 31; bit >= 0; bit--) {
                unsigned carry = -(sum.words[4] >> 31), is_set = -(p.words[word] >> bit & 1);
                for (int i = 4; i >= 0; i--)
                    sum.words[i] = (sum.words[i] << 1 | (i ? sum.words[i - 1] >> 31 : 0)) ^ (carry & x_to_160[i]) ^
                                   (is_set & p.words[i]);
            }
        return sum;
    }
    __LW_BOTH void jump(polynomial stride, u64 count) {
        for (; count; count /= 2) {
            if (count % 2) {
                unsigned sum[5] = {};
                for (unsigned word : stride.words)
                    for (int bit = 0; bit < 32; bit++, shift())
                        for (int i = 0; i < 5; i++) sum[i] ^= -(word >> bit & 1) & v[i];
                for (int i = 0; i < 5; i++) v[i] = sum[i];
            }
            if (count > 1) stride = square(stride);
        }
    }
};

/// Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011): Philox-4x32-10. Subsequences are 2^66 apart.
struct philox : spare_normals {
    u64 counter[2], key;
    unsigned block[4], used;

    __LW_BOTH void seed(u64 seed) { key = seed, counter[0] = counter[1] = used = 0, encrypt(); }
    __LW_BOTH unsigned next() {
        unsigned value = used == 0 ? block[0] : used == 1 ? block[1] : used == 2 ? block[2] : block[3];
        if (++used == 4) used = 0, skip_blocks(1);
        return value;
    }
    __LW_BOTH void skip(u64 count) { used += count % 4, skip_blocks(count / 4 + used / 4), used %= 4; }
    __LW_BOTH void skip_subsequences(u64 count) { counter[1] += count, encrypt(); }

private:
    __LW_BOTH void skip_blocks(u64 count) { counter[0] += count, counter[1] += counter[0] < count, encrypt(); }
    __LW_BOTH void encrypt() {
        unsigned a = counter[0], b = counter[0] >> 32, c = counter[1], d = counter[1] >> 32, low = key, high = key >> 32;
        for (int round = 0; round < 10; round++, low += 0x9e3779b9, high += 0xbb67ae85) {
            u64 first = u64(0xd2511f53) * a, second = u64(0xcd9e8d57) * c;
            a = unsigned(second >> 32) ^ b ^ low, b = second, c = unsigned(first >> 32) ^ d ^ high, d = first;
        }
        block[0] = a, block[1] = b, block[2] = c, block[3] = d;
    }
};

/// L'Ecuyer, "Good parameters and implementations for combined multiple recursive random number generators" (1999).
/// Subsequences are 2^76 apart.
struct mrg32k3a : spare_normals {
    static constexpr u64 _M1 = 4294967087, _M2 = 4294944443;
    unsigned s1[3], s2[3];

    __LW_BOTH void seed(u64 seed) {
        u64 low = seed ? unsigned(seed) ^ 0x55555555 : 1, high = seed ? unsigned(seed >> 32) ^ 0xaaaaaaaa : 1;
        s1[0] = s1[2] = 12345 * low % _M1, s1[1] = 12345 * high % _M1;
        s2[0] = s2[2] = 12345 * high % _M2, s2[1] = 12345 * low % _M2;
    }
    /// From 1 to M1.
    __LW_BOTH unsigned next_residue() {
        unsigned p1 = (1403580 * u64(s1[1]) + 810728 * (_M1 - s1[0])) % _M1, p2 = (527612 * u64(s2[2]) + 1370589 * (_M2 - s2[0])) % _M2;
        s1[0] = s1[1], s1[1] = s1[2], s1[2] = p1, s2[0] = s2[1], s2[1] = s2[2], s2[2] = p2;
        return p1 > p2 ? p1 - p2 : p1 - p2 + unsigned(_M1);
    }
    __LW_BOTH unsigned next() { return unsigned(u64(next_residue() * 1.000000048662)); }
    __LW_BOTH void skip(u64 count) {
        jump<_M1>(s1, {{{0, 1, 0}, {0, 0, 1}, {_M1 - 810728, 1403580, 0}}}, count);
        jump<_M2>(s2, {{{0, 1, 0}, {0, 0, 1}, {_M2 - 1370589, 0, 527612}}}, count);
    }
    __LW_BOTH void skip_subsequences(u64 count) {
        jump<_M1>(s1, {{{82758667, 1871391091, 4127413238}, {3672831523, 69195019, 1871391091}, {3672091415, 3528743235, 69195019}}}, count);
        jump<_M2>(s2, {{{1511326704, 3759209742, 1610795712}, {4292754251, 1511326704, 3889917532}, {3859662829, 4292754251, 3708466080}}}, count);
    }

private:
    struct matrix { unsigned rows[3][3]; };

    template <u64 _Mp> static __LW_BOTH unsigned dot(const unsigned *row, u64 a, u64 b, u64 c) {
        return (row[0] * a % _Mp + row[1] * b % _Mp + row[2] * c % _Mp) % _Mp;
    }
    template <u64 _Mp> static __LW_BOTH void jump(unsigned *state, matrix stride, u64 count) {
        for (; count; count /= 2) {
            const matrix m = stride;
            const unsigned a = state[0], b = state[1], c = state[2];
            for (int i = 0; i < 3; i++) {
                if (count % 2) state[i] = dot<_Mp>(m.rows[i], a, b, c);
                for (int j = 0; j < 3 && count > 1; j++) stride.rows[i][j] = dot<_Mp>(m.rows[i], m.rows[0][j], m.rows[1][j], m.rows[2][j]);
            }
        }
    }
};

template <class _Gp> __LW_BOTH void start(_Gp &generator, u64 seed, u64 subsequence, u64 offset) {
    generator.forget(), generator.seed(seed), generator.skip_subsequences(subsequence), generator.skip(offset);
}

/// Above 0, and at most 1.
template <class _Gp> __LW_BOTH float uniform(_Gp &generator, float) { return generator.next() * 0x1p-32f + 0x1p-33f; }
template <class _Gp> __LW_BOTH double uniform(_Gp &generator, double) {
    u64 low = generator.next();
    return (low ^ u64(generator.next()) << 21) * 0x1p-53 + 0x1p-54;
}
__LW_BOTH double uniform(mrg32k3a &generator, double) { return generator.next_residue() * 2.3283065498378288e-10; }
__LW_BOTH float uniform(mrg32k3a &generator, float) { return float(uniform(generator, 0.0)); }

/// Box and Muller's transform.
template <class _Gp> __LW_BOTH void normal_pair(_Gp &generator, float &x, float &y) {
    float radius = sqrtf(-2 * logf(uniform(generator, 0.f))), angle = 6.2831855f * uniform(generator, 0.f);
    x = radius * sinf(angle), y = radius * cosf(angle);
}
template <class _Gp> __LW_BOTH void normal_pair(_Gp &generator, double &x, double &y) {
    double radius = sqrt(-2 * log(uniform(generator, 0.0))), angle = 6.283185307179586 * uniform(generator, 0.0);
    x = radius * sin(angle), y = radius * cos(angle);
}
template <class _Gp, class _Tp> __LW_BOTH _Tp normal(_Gp &generator, int &has_spare, _Tp &spare) {
    _Tp value = spare;
    if ((has_spare ^= 1)) normal_pair(generator, value, spare);
    return value;
}
template <class _Gp> __LW_BOTH float normal(_Gp &it, float) { return normal(it, it.has_float, it.spare_float); }
template <class _Gp> __LW_BOTH double normal(_Gp &it, double) { return normal(it, it.has_double, it.spare_double); }

/// By multiplying uniform numbers for a small mean, and otherwise by Hoermann's transformed rejection (1993).
template <class _Gp> __LW_BOTH unsigned poisson(_Gp &generator, double mean) {
    unsigned count = 0;
    if (!(mean >= 10)) {
        for (double left = exp(mean) * uniform(generator, 0.0); left > 1; left *= uniform(generator, 0.0)) count++;
        return count;
    }
    if (mean > 4e9) return ~0u;
    double b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059;
    for (;;) {
        double u = uniform(generator, 0.0) - 0.5, v = uniform(generator, 0.0), edge = 0.5 - fabs(u);
        double k = floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return unsigned(k);
        if (k < 0 || (edge < 0.013 && v > edge)) continue;
        if (log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b)) <= k * log(mean) - mean - lgamma(k + 1)) return unsigned(k);
    }
}
}  // namespace __lw
