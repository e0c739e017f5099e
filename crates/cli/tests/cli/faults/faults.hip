// Usage: faults CASE OK. A comment names the case and the kind on each line that must be reported.
// One is without a line: double_free: misuse
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <string>

__device__ int counters[4];

template <class Body> __global__ void each(Body body) { body(int(threadIdx.x)); }

int main(int, char **argv) {
    std::string name = argv[1];
    int ok = std::atoi(argv[2]), *out, *other, pageable[64] = {};
    hipStream_t stream;
    (void)hipMalloc(&out, sizeof pageable), (void)hipMalloc(&other, sizeof pageable);
    (void)hipStreamCreateWithFlags(&stream, ok ? hipStreamDefault : hipStreamNonBlocking);
    (void)hipMemset(out, 0, sizeof pageable);
    (void)hipDeviceSynchronize();

    for (int count = 64, *pooled; name == "pool_overrun" && count >= 32; count /= 2) {
        (void)hipMallocAsync(&pooled, count * sizeof(int), 0);
        each<<<1, ok ? count : 64>>>([=] __device__(int t) {
            pooled[t] = t;  // pool_overrun: out-of-bounds
        });
        (void)hipFreeAsync(pooled, 0);
    }
    if (name == "overrun") each<<<1, 64>>>([=] __device__(int t) {
        atomicAdd(out + t + !ok, 1);  // overrun: out-of-bounds
    });
    if (name == "variable_overrun") each<<<1, 4>>>([=] __device__(int t) {
        counters[t + !ok] = t;  // variable_overrun: out-of-bounds
    });
    if (name == "dynamic_shared_overrun") each<<<1, 64, (63 + ok) * sizeof(int)>>>([=] __device__(int t) {
        extern __shared__ int part[];
        part[t] = t;  // dynamic_shared_overrun: out-of-bounds
    });
    if (name == "host_pointer") each<<<1, 64>>>([to = ok ? out : pageable] __device__(int t) {
        to[t] = t;  // host_pointer: host-memory
    });
    if (name == "after_free") {
        int *gone = other;
        if (!ok) (void)hipFree(other), (void)hipMalloc(&other, sizeof pageable);
        each<<<1, 64>>>([=] __device__(int t) {
            gone[t] = t;  // after_free: use-after-free
        });
    }
    if (name == "never_copied") {
        if (ok) (void)hipMemcpy(other, pageable, sizeof pageable, hipMemcpyHostToDevice);
        each<<<1, 64>>>([=] __device__(int t) {
            out[t] = other[t] * 2;  // never_copied: uninitialised
        });
    }
    if (name == "another_warp") each<<<1, 64>>>([=] __device__(int t) {
        __shared__ int part[64];
        part[t] = 0;
        __syncthreads();
        part[t] = t;  // another_warp: race
        out[t] = part[t ^ (ok ? 1 : 32)];  // another_warp: race
    });
    if (name == "round_a_barrier") each<<<1, 64>>>([=] __device__(int t) {
        if (t >= 40 && ok) return;
        if (t < 40) __syncthreads();  // round_a_barrier: barrier
        out[t] = t;
    });
    if (name == "non_blocking_stream")
        for (hipStream_t where : {stream, hipStream_t{}}) each<<<1, 64, 0, where>>>([=] __device__(int t) {
            out[t] += 1;  // non_blocking_stream: unordered-commands
        });

    (void)hipDeviceSynchronize(), (void)hipStreamDestroy(stream), (void)hipFree(out), (void)hipFree(other);
    if (name == "double_free" && !ok) (void)hipFree(out);
}
