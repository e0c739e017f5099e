// Atomic sums of floats, whose results show whether any term was lost, grouped with others, or taken out of its thread's order.
#include "check.h"

__global__ void count(float *bins, int length, int turns) {
    for (int turn = 0; turn < turns; turn++) atomicAdd(&bins[(blockIdx.x * 256 + threadIdx.x + 7 * turn) % length], 1.0f);
}

__global__ void count_and_look(float *bins, int length, float *seen) {
    seen[blockIdx.x * 256 + threadIdx.x] = atomicAdd(&bins[(blockIdx.x * 256 + threadIdx.x) % length], 1.0f);
}

__global__ void cancel(double *first, double *second) {
    int id = blockIdx.x * 256 + threadIdx.x;
    atomicAdd(&first[id], 1e30);
    atomicAdd(&second[id], -1e30);
    atomicAdd(&first[id], 1.0);
}

void streams_share_bins() {
    const int length = 256, launches = 20;
    float *bins = managed<float>(length), *seen = managed<float>(50 * 256);
    hipStream_t streams[3];
    for (hipStream_t &stream : streams) HIP(hipStreamCreate(&stream));
    for (int launch = 0; launch < launches; launch++) {
        count<<<500, 256, 0, streams[0]>>>(bins, length, 3);
        count<<<4, 256, 0, streams[1]>>>(bins, length, 100);
        count_and_look<<<50, 256, 0, streams[2]>>>(bins, length, seen);
    }
    HIP(hipDeviceSynchronize());
    for (int bin = 0; bin < length; bin++) CHECK(bins[bin] == launches * (1500 + 400 + 50));
}

void each_term_is_rounded_alone() {
    float *bin = managed<float>();
    *bin = (1 << 24) - 1000;
    count<<<400, 256>>>(bin, 1, 1);
    HIP(hipDeviceSynchronize());
    CHECK(*bin == 1 << 24);
}

void two_arguments_may_be_one_array() {
    const int length = 16 * 256;
    double *first = managed<double>(length), *second = managed<double>(length), *both = managed<double>(length);
    cancel<<<16, 256>>>(first, second);
    cancel<<<16, 256>>>(both, both);
    HIP(hipDeviceSynchronize());
    for (int i = 0; i < length; i++) CHECK(first[i] == 1e30 && second[i] == -1e30 && both[i] == 1);
}

int main() {
    streams_share_bins();
    each_term_is_rounded_alone();
    two_arguments_may_be_one_array();
}
