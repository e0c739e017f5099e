// Pseudo-random numbers in kernels, from a state that each thread holds. It needs no library.
#pragma once

#ifndef __LW_AT_RUN_TIME
#include <curand.h>
#endif
#include <lanewise/random.h>

#define CURAND_KERNEL_H_
#define CURAND_2POW32_INV 0x1p-32f
#define CURAND_2POW32_INV_DOUBLE 0x1p-32

typedef struct curandStateXORWOW : __lw::xorwow {} curandStateXORWOW_t, curandState, curandState_t;
typedef struct curandStatePhilox4_32_10 : __lw::philox {} curandStatePhilox4_32_10_t;
typedef struct curandStateMRG32k3a : __lw::mrg32k3a {} curandStateMRG32k3a_t;

// Calls in a braced list are made from left to right.
#define __LW_TWICE(call) {call, call}
#define __LW_FOUR_TIMES(call) {call, call, call, call}
#define __LW_DISTRIBUTIONS(State, G, T, ending, exp) \
    __LW_BOTH T curand_uniform##ending(State *state) { return __lw::uniform(*(G *)state, T()); } \
    __LW_BOTH T curand_normal##ending(State *state) { return __lw::normal(*(G *)state, T()); } \
    __LW_BOTH T##2 curand_uniform2##ending(State *state) { return T##2 __LW_TWICE(curand_uniform##ending(state)); } \
    __LW_BOTH T##4 curand_uniform4##ending(State *state) { return T##4 __LW_FOUR_TIMES(curand_uniform##ending(state)); } \
    __LW_BOTH T##2 curand_normal2##ending(State *state) { \
        T x, y; \
        return __lw::normal_pair(*(G *)state, x, y), make_##T##2(x, y); \
    } \
    __LW_BOTH T##4 curand_normal4##ending(State *state) { \
        T##2 first = curand_normal2##ending(state), second = curand_normal2##ending(state); \
        return make_##T##4(first.x, first.y, second.x, second.y); \
    } \
    __LW_BOTH T curand_log_normal##ending(State *state, T mean, T deviation) { \
        return exp(mean + deviation * curand_normal##ending(state)); \
    } \
    __LW_BOTH T##2 curand_log_normal2##ending(State *state, T mean, T deviation) { \
        T##2 it = curand_normal2##ending(state); \
        return make_##T##2(exp(mean + deviation * it.x), exp(mean + deviation * it.y)); \
    } \
    __LW_BOTH T##4 curand_log_normal4##ending(State *state, T mean, T deviation) { \
        T##2 first = curand_log_normal2##ending(state, mean, deviation); \
        T##2 second = curand_log_normal2##ending(state, mean, deviation); \
        return make_##T##4(first.x, first.y, second.x, second.y); \
    }
#define __LW_GENERATOR(State, G) \
    __LW_BOTH void curand_init(__lw::u64 seed, __lw::u64 subsequence, __lw::u64 offset, State *state) { \
        G copy; \
        __lw::start(copy, seed, subsequence, offset), *(G *)state = copy; \
    } \
    __LW_BOTH void skipahead(__lw::u64 count, State *state) { state->skip(count); } \
    __LW_BOTH unsigned curand(State *state) { return state->next(); } \
    __LW_BOTH uint4 curand4(State *state) { return uint4 __LW_FOUR_TIMES(state->next()); } \
    __LW_BOTH unsigned curand_poisson(State *state, double mean) { return __lw::poisson(*(G *)state, mean); } \
    __LW_BOTH uint4 curand_poisson4(State *state, double mean) { return uint4 __LW_FOUR_TIMES(curand_poisson(state, mean)); } \
    __LW_DISTRIBUTIONS(State, G, float, , expf) __LW_DISTRIBUTIONS(State, G, double, _double, exp)
__LW_GENERATOR(curandStateXORWOW, __lw::xorwow)
__LW_GENERATOR(curandStatePhilox4_32_10, __lw::philox)
__LW_GENERATOR(curandStateMRG32k3a, __lw::mrg32k3a)
#undef __LW_GENERATOR
#undef __LW_DISTRIBUTIONS
#undef __LW_FOUR_TIMES
#undef __LW_TWICE

__LW_BOTH void skipahead_sequence(__lw::u64 count, curandStateXORWOW *state) { state->skip_subsequences(count); }
__LW_BOTH void skipahead_sequence(__lw::u64 count, curandStatePhilox4_32_10 *state) { state->skip_subsequences(count); }
__LW_BOTH void skipahead_subsequence(__lw::u64 count, curandStateMRG32k3a *state) { state->skip_subsequences(count); }
