#include <hip/hip_fp16.h>

#include "check.h"

template <class To, class From> void casts_saturate() {
    using Limits = std::numeric_limits<To>;
    const From inputs[] = {From(1e30), From(-1e30), From(NAN), From(INFINITY), From(-0.75), From(100.75)};
    const To expected[] = {Limits::max(), Limits::min(), 0, Limits::max(), 0, 100};
    From *in = managed<From>(36);
    To *out = managed<To>(36);
    for (int i = 0; i < 36; i++) in[i] = inputs[i % 6];
    on_device(36, [=] __device__(int t) { out[t] = To(in[t]); });
    for (int i = 0; i < 36; i++) CHECK(out[i] == expected[i % 6]);
}

void narrow_casts_wrap() {
    float *in = managed<float>(3);
    int *out = managed(6);
    in[0] = 300.5f, in[1] = -5, in[2] = 1e30f;
    on_device(3, [=] __device__(int t) { out[t] = (unsigned char)in[t], out[3 + t] = short(200 * in[t]); });
    const int expected[] = {44, 0, 255, 60100 - 65536, -1000, -1};
    CHECK(!memcmp(out, expected, sizeof expected));
}

// The two pointers are equal, which the compiler cannot know.
template <class Scalar, class Vector> __global__ void overwrite(Scalar *scalars, Vector *vectors, float *out) {
    scalars[1] = 5;
    vectors->y = 7;
    float seen = scalars[1];
    scalars[1] = 3;
    *out = 10 * seen + float(vectors->y);
}

template <class Scalar, class Vector> void vectors_alias_their_elements() {
    Vector *memory = managed<Vector>();
    float *out = managed<float>();
    overwrite<<<1, 1>>>((Scalar *)memory, memory, out);
    HIP(hipDeviceSynchronize());
    CHECK(*out == 73);
}

__global__ void copy_as_words(float *floats, int4 *to, const int4 *from, float *out) {
    floats[0] = 1, floats[4] = 2;
    *to = *from;
    *out = floats[0];
}

void vectors_move_any_type() {
    float *floats = managed<float>(9);
    copy_as_words<<<1, 1>>>(floats, (int4 *)floats, (int4 *)floats + 1, floats + 8);
    HIP(hipDeviceSynchronize());
    CHECK(floats[8] == 2);
}

__device__ int from_first_lane(int value) { return __shfl(value, 0); }

#pragma clang diagnostic ignored "-Wsometimes-uninitialized"
void other_lanes_may_shuffle_an_unset_variable() {
    int *tickets = managed();
    on_device(64, [=] __device__(int t) {
        int ticket;
        if (t % 32 == 0) ticket = atomicAdd(tickets, 1);
        assert(from_first_lane(ticket) < 2);
    });
    CHECK(*tickets == 2);
}

struct Mixed {
    char tag;
    long double wide;
    int count;
};

__global__ void count_up(Mixed *all, Mixed step) { all[threadIdx.x].count += step.count + sizeof(Mixed); }

void long_double_takes_the_hosts_room() {
    Mixed *all = managed<Mixed>(3);
    all[2] = {'a', 1.5L, 1};
    count_up<<<1, 3>>>(all, Mixed{'b', 0, 100});
    HIP(hipDeviceSynchronize());
    CHECK(all[2].count == 101 + sizeof(Mixed) && all[2].wide == 1.5L);
}

int main() {
    casts_saturate<int, float>(), casts_saturate<unsigned, float>(), casts_saturate<long, float>();
    casts_saturate<int, double>(), casts_saturate<unsigned long, double>(), narrow_casts_wrap();
    vectors_alias_their_elements<float, float4>(), vectors_alias_their_elements<int, int2>();
    vectors_alias_their_elements<double, double3>(), vectors_alias_their_elements<__half, __half2>();
    vectors_move_any_type(), other_lanes_may_shuffle_an_unset_variable(), long_double_takes_the_hosts_room();
}
