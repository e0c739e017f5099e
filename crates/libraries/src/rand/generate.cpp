// The host API's loops over the generators that kernels use too. `mod.rs` describes the order of the numbers.

#include <lanewise/random.h>

#include <stddef.h>

using __lw::u64;

// As `mod.rs` has them.
enum Kind : unsigned { XORWOW, MRG32K3A, PHILOX };
enum Shape : unsigned { BITS, UNIFORM, NORMAL, LOG_NORMAL, POISSON };
union State {
    __lw::xorwow xorwow;
    __lw::mrg32k3a mrg32k3a;
    __lw::philox philox;
};
static_assert(sizeof(State) <= 72 && alignof(State) <= 8);
struct Lanes {
    Kind kind;
    u64 run, total, first, count;
};
struct Distribution {
    Shape shape;
    bool is_double;
    double mean, deviation;
};

template <class Body> static void with_states(const Lanes &lanes, void *states, Body body) {
    if (lanes.kind == XORWOW) body((__lw::xorwow *)states);
    else if (lanes.kind == MRG32K3A) body((__lw::mrg32k3a *)states);
    else body((__lw::philox *)states);
}

// Leaves each lane at its first number that lies at `offset` or later.
extern "C" void lanewise_seed_lanes(const Lanes &lanes, void *memory, u64 seed, u64 offset) {
    with_states(lanes, memory, [&](auto *states) {
        u64 round = lanes.run * lanes.total, rest = offset % round;
        auto next = *states;
        __lw::start(next, seed, lanes.first, offset / round * lanes.run);
        for (u64 lane = 0; lane < lanes.count; lane++, next.skip_subsequences(1)) {
            u64 start = (lanes.first + lane) * lanes.run;
            states[lane] = next;
            states[lane].skip(rest <= start ? 0 : rest - start < lanes.run ? rest - start : lanes.run);
        }
    });
}

template <class T, class G, class Draw>
static void fill(const Lanes &lanes, G *states, u64 offset, T *output, u64 count, Draw draw) {
    u64 round = lanes.run * lanes.total, begin = offset % round, end = begin + count, shift = __builtin_ctzll(lanes.run);
    for (u64 start = lanes.first * lanes.run; start < end; start += round) {
        u64 stop = start + lanes.count * lanes.run < end ? start + lanes.count * lanes.run : end;
        for (u64 at = start > begin ? start : begin; at < stop; at++) output[at - begin] = draw(states[(at - start) >> shift]);
    }
}

template <class T, class G>
static void fill_real(const Lanes &lanes, G *states, const Distribution &it, u64 offset, T *output, u64 count) {
    auto normal = [mean = T(it.mean), deviation = T(it.deviation)](G &state) { return mean + deviation * __lw::normal(state, T()); };
    if (it.shape == UNIFORM) fill(lanes, states, offset, output, count, [](G &state) { return __lw::uniform(state, T()); });
    else if (it.shape == NORMAL) fill(lanes, states, offset, output, count, normal);
    else fill(lanes, states, offset, output, count, [&](G &state) { return T(exp(normal(state))); });
}

// Of the `count` numbers from `offset` on, writes those that these lanes give.
extern "C" void lanewise_draw(const Lanes &lanes, void *memory, const Distribution &it, u64 offset, void *output, u64 count) {
    with_states(lanes, memory, [&](auto *states) {
        auto integers = [&](auto draw) { fill(lanes, states, offset, (unsigned *)output, count, draw); };
        if (it.shape == BITS) integers([](auto &state) { return state.next(); });
        else if (it.shape == POISSON) integers([&](auto &state) { return __lw::poisson(state, it.mean); });
        else if (it.is_double) fill_real(lanes, states, it, offset, (double *)output, count);
        else fill_real(lanes, states, it, offset, (float *)output, count);
    });
}
