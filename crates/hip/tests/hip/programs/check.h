// What the test programs share.
#pragma once

#include <hip/hip_runtime.h>

#include <atomic>

#define CHECK(...) \
    if (!(__VA_ARGS__)) fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #__VA_ARGS__), _Exit(1)
#define FAILS(call, error) CHECK((call) == error && hipGetLastError() == error)
#define HIP(...) CHECK((__VA_ARGS__) == hipSuccess)

template <class T = int> T *managed(size_t count = 1) {
    T *memory;
    HIP(hipMallocManaged(&memory, count * sizeof(T)));
    return (T *)memset((void *)memory, 0, count * sizeof(T));
}

template <class Body> __global__ void each(Body body) { body(int(threadIdx.x)); }

// Runs one block, in which `assert` does the checking.
template <class Body> void on_device(int threads, Body body) {
    each<<<1, threads>>>(body);
    HIP(hipGetLastError());
    HIP(hipDeviceSynchronize());
}

// Shows the order in which things ran.
__global__ void append(int *digits, int digit) { *digits = *digits * 10 + digit; }

// Holds a stream until it is opened.
struct Gate {
    std::atomic<bool> open{false};
    explicit Gate(hipStream_t stream) {
        auto wait = [](void *self) { while (!((Gate *)self)->open) std::this_thread::yield(); };
        HIP(hipLaunchHostFunc(stream, wait, this));
    }
};
