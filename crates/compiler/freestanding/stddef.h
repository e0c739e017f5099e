// HIP's header has `size_t`, `ptrdiff_t` and `NULL`.
#pragma once

typedef struct __align__(16) {
    char bytes[16];
} max_align_t;

#define offsetof(Type, member) __builtin_offsetof(Type, member)
