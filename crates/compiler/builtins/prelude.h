// What every file of the built-in library starts from: the primitives, and the lists that overloads are made from.
//
// A function that works element by element is written for scalars only, and one whose pointer may be in any address
// space for the generic space only. The compiler derives the other overloads when a program calls them.

#include <opencl-c.h>

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// `|` and `&` join conditions where a short circuit would make a branch.
#pragma clang diagnostic ignored "-Wbitwise-conditional-parentheses"

#define BUILTIN __attribute__((overloadable))
#define HELPER static inline __attribute__((overloadable, always_inline))
// A slow path that few arguments take. It is called lane by lane, so it is never widened.
#define COLD static __attribute__((overloadable, noinline, cold))
#define RARELY(condition) __builtin_expect((condition), 0)

#define QUERY __attribute__((const, nomerge))
QUERY ulong __lw_local_id(uint dim);
QUERY ulong __lw_global_id(uint dim);
QUERY ulong __lw_group_id(uint dim);
QUERY ulong __lw_local_size(uint dim);
QUERY ulong __lw_enqueued_local_size(uint dim);
QUERY ulong __lw_global_size(uint dim);
QUERY ulong __lw_num_groups(uint dim);
QUERY ulong __lw_global_offset(uint dim);
QUERY uint __lw_work_dim(void);
QUERY uint __lw_lane(void);
QUERY uint __lw_address_space(const generic void *pointer);
QUERY int __lw_has_fma(void);
QUERY int __lw_has_ldexp(void);
void __lw_barrier(void);
uint __lw_active_mask(void);
uint __lw_shuffle(uint mask, uint value, uint lane);
uint __lw_ballot(uint mask, uint vote);
void __lw_sub_group_barrier(uint mask);
__attribute__((noreturn)) void __lw_exit(void);

#define SUB_GROUP_SIZE 32u

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define BITS_OF(T) (8 * (int)sizeof(T))

// X(type, the signed and the unsigned integer of its size, ...)
#define EACH_INTEGER(X, ...)               \
    X(char, char, uchar, __VA_ARGS__)      \
    X(uchar, char, uchar, __VA_ARGS__)     \
    X(short, short, ushort, __VA_ARGS__)   \
    X(ushort, short, ushort, __VA_ARGS__)  \
    X(int, int, uint, __VA_ARGS__)         \
    X(uint, int, uint, __VA_ARGS__)        \
    X(long, long, ulong, __VA_ARGS__)      \
    X(ulong, long, ulong, __VA_ARGS__)
#define EACH_FLOAT(X, ...) \
    X(half, short, ushort, __VA_ARGS__) X(float, int, uint, __VA_ARGS__) X(double, long, ulong, __VA_ARGS__)
#define EACH_TYPE(X, ...) EACH_INTEGER(X, __VA_ARGS__) EACH_FLOAT(X, __VA_ARGS__)

// X(..., the number of elements)
#define EACH_LENGTH(X, ...) X(__VA_ARGS__, 2) X(__VA_ARGS__, 3) X(__VA_ARGS__, 4) X(__VA_ARGS__, 8) X(__VA_ARGS__, 16)
// X(..., a rounding suffix)
#define EACH_ROUNDING(X, ...) \
    X(__VA_ARGS__, ) X(__VA_ARGS__, _rte) X(__VA_ARGS__, _rtz) X(__VA_ARGS__, _rtp) X(__VA_ARGS__, _rtn)

#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

#define IS_SIGNED(T) ((T)-1 < 0)
#define LARGEST(T) ((T)(ULONG_MAX >> (64 - BITS_OF(T) + IS_SIGNED(T))))
#define SMALLEST(T) ((T)~LARGEST(T))

HELPER uint group_items(void) { return __lw_local_size(0) * __lw_local_size(1) * __lw_local_size(2); }

HELPER ulong linear_local_id(void) {
    return (__lw_local_id(2) * __lw_local_size(1) + __lw_local_id(1)) * __lw_local_size(0) + __lw_local_id(0);
}
