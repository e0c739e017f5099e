// The pull of gravity among many bodies, a tile of shared memory at a time. It checks the result and prints its speed.
#include <cmath>
#include <cstdio>
#include <random>

constexpr int bodies = 8192, tile_size = 256, rounds = 10;
constexpr float softening = 0.01f;

__host__ __device__ void add_pull(float3 &pull, float4 on, float4 from) {
    const float x = from.x - on.x, y = from.y - on.y, z = from.z - on.z;
    const float square = x * x + y * y + z * z + softening, strength = from.w / (square * sqrtf(square));
    pull = make_float3(pull.x + x * strength, pull.y + y * strength, pull.z + z * strength);
}

__global__ void find_pulls(const float4 *places, float3 *pulls) {
    __shared__ float4 tile[tile_size];
    const int body = blockIdx.x * blockDim.x + threadIdx.x;
    const float4 place = places[body];
    float3 pull = {};
    for (int first = 0; first < bodies; first += tile_size) {
        tile[threadIdx.x] = places[first + threadIdx.x];
        __syncthreads();
        for (const float4 &other : tile) add_pull(pull, place, other);
        __syncthreads();
    }
    pulls[body] = pull;
}

void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "nbody: %s\n", cudaGetErrorString(status));
    std::exit(1);
}

int main() {
    float4 *places;
    float3 *pulls;
    check(cudaMallocManaged(&places, bodies * sizeof *places));
    check(cudaMallocManaged(&pulls, bodies * sizeof *pulls));
    std::mt19937 random(1);
    std::uniform_real_distribution<float> anywhere(-1, 1);
    for (int i = 0; i < bodies; i++) places[i] = {anywhere(random), anywhere(random), anywhere(random), 1.0f / bodies};

    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    for (int round = -1; round < rounds; round++) {
        if (round == 0) check(cudaEventRecord(start));
        find_pulls<<<bodies / tile_size, tile_size>>>(places, pulls);
    }
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));

    for (int i = 0; i < bodies; i += 97) {
        float3 pull = {};
        for (int j = 0; j < bodies; j++) add_pull(pull, places[i], places[j]);
        if (std::hypot(pull.x - pulls[i].x, pull.y - pulls[i].y, pull.z - pulls[i].z) < 1e-4f) continue;
        std::fprintf(stderr, "nbody: the pull on body %d is wrong\n", i);
        return 1;
    }
    float milliseconds;
    cudaDeviceProp device;
    check(cudaEventElapsedTime(&milliseconds, start, stop));
    check(cudaGetDeviceProperties(&device, 0));
    const double billions = 1e-6 * bodies * bodies * rounds / milliseconds;
    std::printf("%s: %.2f billion interactions a second\n", device.name, billions);
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    check(cudaFree(places));
    check(cudaFree(pulls));
}
