// convert_*: from every type to every type, with saturation and in each rounding mode.

#include "rounding.h"

#define WHOLE(T)                                              \
    HELPER T whole(T x, Rounding mode) {                      \
        switch (mode) {                                       \
        case TO_NEAREST: return __builtin_elementwise_rint(x); \
        case UPWARD: return __builtin_elementwise_ceil(x);    \
        case DOWNWARD: return __builtin_elementwise_floor(x); \
        case TO_ZERO: return x; /* the cast truncates */      \
        }                                                     \
    }
WHOLE(float)
WHOLE(double)

#define INTEGER_TO_INTEGER(From, To)                                             \
    HELPER To to_##To(From x, Rounding mode) { return x; }                       \
    HELPER To saturate_##To(From x, Rounding mode) {                             \
        if ((long)SMALLEST(To) > (long)SMALLEST(From) && x < (From)SMALLEST(To)) x = SMALLEST(To);   \
        if ((ulong)LARGEST(To) < (ulong)LARGEST(From) && x > (From)LARGEST(To)) x = (From)LARGEST(To); \
        return x;                                                                \
    }

// The short types go through int, which is the conversion that vector units have. Saturation is a clamp before the
// conversion wherever the floating type holds the largest integer exactly.
#define FLOAT_TO_INTEGER(From, To)                                                        \
    HELPER To to_##To(From x, Rounding mode) {                                            \
        return sizeof(To) < sizeof(int) ? (To)(int)whole(x, mode) : (To)whole(x, mode);   \
    }                                                                                     \
    HELPER To saturate_##To(From x, Rounding mode) {                                      \
        if (IS_SIGNED(To)) x = x == x ? x : 0;                                            \
        x = x > (From)SMALLEST(To) ? x : (From)SMALLEST(To);                              \
        if (sizeof(To) < sizeof(From)) return to_##To(x < (From)LARGEST(To) ? x : (From)LARGEST(To), mode); \
        return x < PAST_LARGEST(To) ? to_##To(x, mode) : LARGEST(To);                     \
    }

// The preprocessor does not expand one list inside itself, so sources have a list of their own.
#define EACH_INTEGER_SOURCE(X, ...)                                                              \
    X(char, __VA_ARGS__) X(uchar, __VA_ARGS__) X(short, __VA_ARGS__) X(ushort, __VA_ARGS__)      \
    X(int, __VA_ARGS__) X(uint, __VA_ARGS__) X(long, __VA_ARGS__) X(ulong, __VA_ARGS__)
#define EACH_SOURCE(X, ...) \
    EACH_INTEGER_SOURCE(X, __VA_ARGS__) X(half, __VA_ARGS__) X(float, __VA_ARGS__) X(double, __VA_ARGS__)

#define CONVERT_TO_INTEGER(From, To, suffix)                                                          \
    BUILTIN To convert_##To##suffix(From x) { return to_##To(x, ROUNDING(suffix, TO_ZERO)); }         \
    BUILTIN To convert_##To##_sat##suffix(From x) { return saturate_##To(x, ROUNDING(suffix, TO_ZERO)); }
#define CONVERT_TO_FLOAT(From, To, suffix) \
    BUILTIN To convert_##To##suffix(From x) { return to_##To(x, ROUNDING(suffix, TO_NEAREST)); }
#define IN_EACH_MODE(From, To, CONVERT) EACH_ROUNDING(CONVERT, From, To)

#define TO_INTEGER(To, ...)                                                                   \
    EACH_INTEGER_SOURCE(INTEGER_TO_INTEGER, To)                                               \
    FLOAT_TO_INTEGER(float, To)                                                               \
    FLOAT_TO_INTEGER(double, To)                                                              \
    HELPER To to_##To(half x, Rounding mode) { return to_##To((float)x, mode); }              \
    HELPER To saturate_##To(half x, Rounding mode) { return saturate_##To((float)x, mode); }  \
    EACH_SOURCE(IN_EACH_MODE, To, CONVERT_TO_INTEGER)
#define TO_FLOAT(To, ...) EACH_SOURCE(IN_EACH_MODE, To, CONVERT_TO_FLOAT)

EACH_INTEGER(TO_INTEGER)
EACH_FLOAT(TO_FLOAT)
