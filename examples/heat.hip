// Heat spreading through a plate, in HIP: tiles in shared memory, a sum across warps, and events for the time.
// It checks its result against the host's and prints its speed.
//
//     hipcc examples/heat.hip && ./a.out
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#define HIP(call) \
    if (hipError_t error = (call)) std::fprintf(stderr, "%s: %s\n", #call, hipGetErrorString(error)), std::exit(1)

constexpr int side = 1024, tile = 32, steps = 100;

// The plate's edges are insulated, so no heat is lost.
__host__ __device__ float at(const float *plate, int x, int y) {
    return plate[min(max(y, 0), side - 1) * side + min(max(x, 0), side - 1)];
}

__host__ __device__ float relax(float centre, float left, float right, float up, float down) {
    return centre + 0.2f * (left + right + up + down - 4 * centre);
}

__global__ void step(float *next, const float *plate) {
    __shared__ float near[tile + 2][tile + 2];
    int x = blockIdx.x * tile + threadIdx.x, y = blockIdx.y * tile + threadIdx.y;
    int i = threadIdx.x + 1, j = threadIdx.y + 1;
    near[j][i] = plate[y * side + x];
    if (i == 1) near[j][0] = at(plate, x - 1, y), near[j][tile + 1] = at(plate, x + tile, y);
    if (j == 1) near[0][i] = at(plate, x, y - 1), near[tile + 1][i] = at(plate, x, y + tile);
    __syncthreads();
    next[y * side + x] = relax(near[j][i], near[j][i - 1], near[j][i + 1], near[j - 1][i], near[j + 1][i]);
}

__managed__ double total;

__global__ void add_up(const float *plate) {
    double sum = plate[blockIdx.x * blockDim.x + threadIdx.x];
    for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_down(sum, distance);
    if (threadIdx.x % warpSize == 0) atomicAdd(&total, sum);
}

std::vector<float> on_the_host(std::vector<float> plate) {
    std::vector<float> next(plate.size());
    for (int done = 0; done < steps; done++, plate.swap(next)) {
        const float *p = plate.data();
        for (int y = 0; y < side; y++) {
            for (int x = 0; x < side; x++) {
                next[y * side + x] =
                    relax(at(p, x, y), at(p, x - 1, y), at(p, x + 1, y), at(p, x, y - 1), at(p, x, y + 1));
            }
        }
    }
    return plate;
}

int main() {
    std::vector<float> start(side * side), end(start.size());
    for (size_t i = 0; i < start.size(); i += 1021) start[i] = 1000;
    const size_t bytes = start.size() * sizeof(float);
    const dim3 grid(side / tile, side / tile), block(tile, tile);

    hipDeviceProp_t device;
    float *plate, *next, milliseconds;
    hipEvent_t before, after;
    HIP(hipGetDeviceProperties(&device, 0));
    HIP(hipMalloc(&plate, bytes));
    HIP(hipMalloc(&next, bytes));
    HIP(hipEventCreate(&before));
    HIP(hipEventCreate(&after));
    HIP(hipMemcpy(plate, start.data(), bytes, hipMemcpyHostToDevice));

    step<<<grid, block>>>(next, plate);  // The first launch compiles the kernel for this device.
    HIP(hipEventRecord(before));
    for (int done = 0; done < steps; done++, std::swap(plate, next)) step<<<grid, block>>>(next, plate);
    HIP(hipEventRecord(after));
    add_up<<<side * side / 256, 256>>>(plate);
    HIP(hipGetLastError());
    HIP(hipMemcpy(end.data(), plate, bytes, hipMemcpyDeviceToHost));
    HIP(hipEventElapsedTime(&milliseconds, before, after));

    const double heat = 1000.0 * std::count(start.begin(), start.end(), 1000.0f);
    const auto close = [](float a, float b) { return std::fabs(a - b) < 1e-3f; };
    if (std::fabs(total / heat - 1) > 1e-4 || !std::equal(end.begin(), end.end(), on_the_host(start).begin(), close)) {
        std::fprintf(stderr, "The device's result differs from the host's.\n");
        return 1;
    }
    std::printf("HIP on %s: %d steps of %d x %d cells in %.1f ms (%.2f billion cells a second), checked.\n",
                device.name, steps, side, side, milliseconds, 1e-6 * steps * side * side / milliseconds);
}
