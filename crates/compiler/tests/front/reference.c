// Compares built-ins with references in long double, which holds every value of every OpenCL scalar type.
// "cases.h" comes from measure.rs. For each case this prints the worst error, in ULPs, and where it was.

#define _GNU_SOURCE
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef long double Real;
typedef struct {
    int bytes, is_signed, digits, min_exponent;  // an integer has no digits
} Type;
static const Type t_char = {1, 1}, t_uchar = {1}, t_short = {2, 1}, t_ushort = {2}, t_int = {4, 1}, t_uint = {4},
                  t_long = {8, 1}, t_ulong = {8}, t_half = {2, 1, 11, -14}, t_float = {4, 1, 24, -126},
                  t_double = {8, 1, 53, -1022};

// A reference's answer where any result is allowed.
static const Real ANY = 0x1.234p9999L;
static const Real PI = M_PIl;

static Real load(Type t, uint64_t bits) {
    int unused = 64 - 8 * t.bytes;
    if (!t.digits) return t.is_signed ? (Real)((int64_t)(bits << unused) >> unused) : bits << unused >> unused;
    union { uint64_t bits; _Float16 h; float f; double d; } value = {bits};
    return t.bytes == 2 ? (float)value.h : t.bytes == 4 ? value.f : value.d;
}

static uint64_t store(Type t, Real x) {
    if (!t.digits) return fabsl(x) < 0x1p63L ? (int64_t)x : INT64_MAX;
    union { uint64_t bits; _Float16 h; float f; double d; } value = {0};
    t.bytes == 2 ? value.h = (float)x : t.bytes == 4 ? value.f = x : (value.d = x);
    return value.bits;
}

static Real ulp(Type t, Real x) {
    if (!t.digits) return 1;
    int exponent = x == 0 || ilogbl(x) < t.min_exponent ? t.min_exponent : ilogbl(x);
    return ldexpl(1, exponent - t.digits + 1);
}

// The power of two just past a type's range, and the ends of that range.
static Real past(Type t) { return ldexpl(1, t.digits ? 2 - t.min_exponent : 8 * t.bytes - t.is_signed); }
static Real largest(Type t) { return past(t) - ulp(t, past(t) / 2); }
static Real smallest(Type t) { return t.digits ? -largest(t) : t.is_signed ? -past(t) : 0; }
static Real saturate(Type t, Real x) { return x != x ? 0 : fminl(fmaxl(x, smallest(t)), largest(t)); }
static Real if_it_fits(Type t, Real x) { return saturate(t, x) == x ? x : ANY; }
static Real wrap(Type t, __int128 x) { return load(t, x); }

static Real round_to(Type t, Real x, Real (*round)(Real)) {
    if (!isfinite(x)) return x;
    Real rounded = round(x / ulp(t, x)) * ulp(t, x);
    if (fabsl(rounded) < past(t)) return rounded;
    return round(copysignl(0.75, x)) == 0 ? saturate(t, x) : x * INFINITY;
}

static Real sinpil(Real x) {
    Real rest = remainderl(x, 1);
    return rest == 0 ? copysignl(0, x) : sinl(PI * rest) * (fmodl(x - rest, 2) ? -1 : 1);
}

static Real cospil(Real x) { return sinpil(0.5 - fabsl(remainderl(x, 2))); }
static Real powrl(Real x, Real y) { return x < 0 || isnan(y * logl(x)) ? NAN : powl(fabsl(x), y); }

static Real rootnl(Real x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0)) return NAN;
    Real root = powl(fabsl(x), 1.0L / n);
    if (isnormal(root)) root += root * fmal(-(Real)n, 1.0L / n, 1) / n * logl(fabsl(x));
    return n % 2 ? copysignl(root, x) : root;
}

static Real low_quotient(Real x, Real y) {
    Real near = fmodl(x, 128 * y);
    return isfinite(x) && isfinite(y) && y != 0 ? fmodl(roundl((near - remainderl(x, y)) / y), 128) : ANY;
}

static uint64_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state ^ state >> 31) * 0x9e3779b97f4a7c15u ^ state >> 33;
}

static const Real SPECIAL[] = {0, 1, 2, 3, 0.5, 1.5, 2.5, 4, 255.5, 65520, 0x1p31, 0x1p64, INFINITY, NAN};
enum { SPECIALS = 2 * (sizeof SPECIAL / sizeof(Real) + 3) };

static uint64_t special(Type t, int index) {
    Real ends[] = {largest(t), ulp(t, 0), ldexpl(1, t.min_exponent)};
    return store(t, (index & 1 ? -1 : 1) * (index / 2 < 3 ? ends[index / 2] : SPECIAL[index / 2 - 3]));
}

// Any bits at all, moderate magnitudes, or a neighbour of a point where functions change their method.
static uint64_t sample(Type t) {
    uint64_t bits = random_bits(), choice = random_bits();
    Real moderate = ldexpl((int64_t)bits, (int)(choice / 8 % 16) - 68);
    int64_t nudge = (int64_t)bits >> (choice / 128 % 3 ? 60 : 72 - 8 * t.bytes + choice / 512 % 6);
    switch (choice % 8) {
    case 0: return bits;
    case 1: return t.digits ? store(t, ldexpl(moderate, 18)) : (int64_t)bits >> choice / 8 % 64;
    case 2: return special(t, choice / 4096 % SPECIALS) + nudge;
    case 3: return store(t, rintl(moderate * moderate * moderate) * PI / 4) + nudge % 2;
    default: return store(t, moderate);
    }
}

static Real error(Type t, Real got, Real expected) {
    if (expected == ANY) return 0;
    if (isnan(got) || isnan(expected)) return isnan(got) && isnan(expected) ? 0 : INFINITY;
    if (t.digits && got == 0 && expected == 0) return !signbit(got) == !signbit(expected) ? 0 : INFINITY;
    if (isinf(got) && got * expected > 0 && fabsl(expected) >= past(t)) return 0;
    if (isinf(expected)) return INFINITY;
    return fabsl((isinf(got) ? copysignl(past(t), got) : got) - expected) / ulp(t, expected);
}

static void measure(void (*kernel)(uint64_t *), Real (*reference)(Real, Real, Real), Type tx, Type ty, Type tr,
                    int pairs, long samples) {
    Real worst = -1;
    char where[256];
    for (long i = 0, specials = pairs ? SPECIALS * SPECIALS : SPECIALS; i < specials + samples; i++) {
        uint64_t slots[4] = {sample(tx), sample(ty), sample(tx)};
        if (i < specials) slots[0] = special(tx, i % SPECIALS), slots[1] = special(ty, i / SPECIALS);
        Real x = load(tx, slots[0]), y = load(ty, slots[1]), z = load(tx, slots[2]);
        // Loading made any NaN quiet, and signalling ones need not be supported.
        if (x != x) slots[0] = store(tx, x);
        if (y != y) slots[1] = store(ty, y);
        kernel(slots);
        Real got = load(tr, slots[3]), expected = reference(x, y, z), ulps = error(tr, got, expected);
        if (ulps <= worst) continue;
        worst = ulps;
        snprintf(where, sizeof where, "x=%.17Lg y=%.17Lg z=%.9Lg gave %.20Lg, not %.20Lg", x, y, z, got, expected);
    }
    printf("%.3Lf %s\n", worst, where);
}

#define CASE(kernel, X, Y, R, pairs, expected)                \
    void kernel(uint64_t *);                                  \
    static Real kernel##_reference(Real x, Real y, Real z) {  \
        const Type t = t_##R;                                 \
        return expected;                                      \
    }
#include "cases.h"
#undef CASE

int main(int count, char **args) {
#define CASE(kernel, X, Y, R, pairs, ...) \
    measure(kernel, kernel##_reference, t_##X, t_##Y, t_##R, pairs, atol(args[1]));
#include "cases.h"
}
