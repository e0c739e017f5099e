// Thrust and hipCUB under HIP's names, in a source that also relies on HIP's lock-step.
#include <hipcub/block/block_reduce.hpp>
#include <hipcub/hipcub.hpp>
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/system/hip/execution_policy.h>

#if defined(__CUDACC__) || !defined(__HIPCC__)
#error "this is HIP"
#endif

namespace cub = hipcub;
static_assert(sizeof(hip_bfloat16) == 2);

__global__ void sum_of_neighbours(const int *in, int *out) {
    __shared__ int passed[32];
    __shared__ hipcub::BlockReduce<int, 32>::TempStorage storage;
    passed[threadIdx.x] = in[threadIdx.x];
    int sum = hipcub::BlockReduce<int, 32>(storage).Reduce(passed[threadIdx.x | 1], cub::Sum());
    if (threadIdx.x == 0) *out = sum;
}

int main() {
    hipStream_t stream;
    if (hipStreamCreate(&stream)) return 1;
    thrust::device_vector<int> numbers(1000), results(2);
    thrust::sequence(thrust::hip::par.on(stream), numbers.begin(), numbers.end());
    int *in = numbers.data().get(), *out = results.data().get();
    sum_of_neighbours<<<1, 32, 0, stream>>>(in, out);
    size_t bytes;
    hipError_t status = hipcub::DeviceReduce::Max(nullptr, bytes, in, out + 1, 1000, stream);
    thrust::device_vector<char> storage(bytes);
    if (status || hipcub::DeviceReduce::Max(storage.data().get(), bytes, in, out + 1, 1000, stream)) return 1;
    printf("%d %d\n", int(results[0]), int(results[1]));
}
