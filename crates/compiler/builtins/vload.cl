// vloadN and vstoreN. They are common, so each address space has its own and no cast hides it from the optimiser.

#include "prelude.h"

#define LOAD(T, N, space)                                          \
    BUILTIN T##N vload##N(size_t offset, const space T *p) {       \
        T##N x = 0;                                                \
        UNROLLED(i, N) x[i] = (p + offset * N)[i];                 \
        return x;                                                  \
    }
#define LOAD_AND_STORE(T, N, space) \
    LOAD(T, N, space)               \
    BUILTIN void vstore##N(T##N x, size_t offset, space T *p) { UNROLLED(i, N) (p + offset * N)[i] = x[i]; }
#define IN_EACH_SPACE(T, N) \
    LOAD(T, N, constant) LOAD_AND_STORE(T, N, global) LOAD_AND_STORE(T, N, local) LOAD_AND_STORE(T, N, generic)
#define OF_EACH_LENGTH(T, ...) EACH_LENGTH(IN_EACH_SPACE, T)
EACH_TYPE(OF_EACH_LENGTH)
