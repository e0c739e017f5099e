// Thrust and CUB, on enough keys that blocks look back at others that are still running.
#include <algorithm>
#include <numeric>

#include <cub/cub.cuh>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/remove.h>
#include <thrust/sort.h>

#include "common.h"

int main() {
    thrust::host_vector<unsigned> keys(1 << 21);
    std::generate(keys.begin(), keys.end(), std::mt19937());
    thrust::device_vector<unsigned> on_device = keys;
    CHECK(thrust::reduce(on_device.begin(), on_device.end()) == std::accumulate(keys.begin(), keys.end(), 0u));

    thrust::device_vector<long long> sums(on_device.begin(), on_device.end());
    thrust::host_vector<long long> expected(keys.begin(), keys.end());
    size_t bytes = 0;
    OK(cub::DeviceScan::InclusiveSum(nullptr, bytes, sums.data().get(), int(sums.size())));
    OK(cub::DeviceScan::InclusiveSum(managed<char>(bytes), bytes, sums.data().get(), int(sums.size())));
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    CHECK(expected == sums);

    auto is_odd = [] __host__ __device__(unsigned key) { return key % 2 == 1; };
    on_device.erase(thrust::remove_if(on_device.begin(), on_device.end(), is_odd), on_device.end());
    keys.erase(std::remove_if(keys.begin(), keys.end(), is_odd), keys.end());
    CHECK(keys == on_device);

    thrust::sort(on_device.begin(), on_device.end());
    std::sort(keys.data(), keys.data() + keys.size());
    CHECK(keys == on_device);
}
