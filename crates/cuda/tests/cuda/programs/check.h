// What the test programs share.
#pragma once

#define CHECK(...) \
    if (!(__VA_ARGS__)) fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #__VA_ARGS__), _Exit(1)
#define OK(...) CHECK((__VA_ARGS__) == 0)

template <class T = int> T *managed(size_t count = 1) {
    T *memory;
    OK(cudaMallocManaged(&memory, count * sizeof(T)));
    return (T *)memset((void *)memory, 0, count * sizeof(T));
}

template <class Body> __global__ void each(Body body) { body(threadIdx.x); }

// Runs one block, in which `assert` does the checking.
template <class Body> void on_device(int threads, Body body) {
    each<<<1, threads>>>(body);
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
}
