// Prints digests of each generator's integers, which are those of NVIDIA's library, and checks the distributions' moments.
#include <curand_kernel.h>

#include "common.h"

const int N = 400000;

void print_digest(const unsigned *numbers, int count) {
    unsigned digest = 0;
    for (int i = 0; i < count; i++) digest = digest * 31 + numbers[i];
    printf("%08x ", digest);
}

template <class T> void check_moments(const T *numbers, int count, double mean, double variance) {
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) sum += numbers[i], squares += (numbers[i] - mean) * (numbers[i] - mean);
    CHECK(fabs(sum / count - mean) < 5 * sqrt(variance / count) && fabs(squares / count / variance - 1) < 0.05);
}

template <class State> __global__ void draw(unsigned *bits, float *uniform, double *normal, unsigned *poisson) {
    State state;
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    curand_init(0x123456789abcdef, id * 1000003ull, id % 3 ? id : 1ull << id % 60, &state);
    for (int i = id; i < 256 * 200; i += 256) bits[i] = curand(&state);
    for (int i = id; i < 256 * 200; i += 256)
        uniform[i] = curand_uniform(&state), normal[i] = curand_normal_double(&state), poisson[i] = curand_poisson(&state, 4);
}

template <class State> void generator(curandRngType_t kind) {
    unsigned *bits = managed<unsigned>(N), *counts = managed<unsigned>(N);
    float *floats = managed<float>(N);
    double *doubles = managed<double>(N);
    draw<State><<<2, 128>>>(bits, floats, doubles, counts);
    OK(cudaGetLastError());
    print_digest(bits, 51200);
    check_moments(floats, 51200, 0.5, 1 / 12.0), check_moments(doubles, 51200, 0, 1), check_moments(counts, 51200, 4, 4);

    curandGenerator_t it, on_host;
    OK(curandCreateGenerator(&it, kind) | curandCreateGeneratorHost(&on_host, kind));
    std::vector<unsigned> same(N);
    for (unsigned long long offset : {0ull, 4100ull, 1ull << 40}) {
        for (auto each : {it, on_host}) OK(curandSetPseudoRandomGeneratorSeed(each, 1234 + offset) | curandSetGeneratorOffset(each, offset));
        OK(curandGenerate(it, bits, 12) | curandGenerate(it, bits + 12, 5000) | curandGenerate(it, bits + 5012, N - 5012));
        OK(curandGenerate(on_host, same.data(), N));
        CHECK(!memcmp(bits, same.data(), N * sizeof *bits));
        print_digest(bits, N);
    }
    puts("");
    OK(curandGenerateUniform(it, floats, N) | curandGenerateNormalDouble(it, doubles, N, 3, 2) | curandGeneratePoisson(it, counts, N, 50));
    check_moments(floats, N, 0.5, 1 / 12.0), check_moments(doubles, N, 3, 4), check_moments(counts, N, 50, 50);
    OK(curandGenerateLogNormal(it, floats, N, 0, 0.5));
    check_moments(floats, N, exp(0.125), (exp(0.25) - 1) * exp(0.25));
    CHECK(curandGenerateNormal(it, floats, 3, 0, 1) == (kind == CURAND_RNG_PSEUDO_PHILOX4_32_10 ? 0 : CURAND_STATUS_LENGTH_NOT_MULTIPLE));
    OK(curandDestroyGenerator(it) | curandDestroyGenerator(on_host));
}

int main() {
    generator<curandState>(CURAND_RNG_PSEUDO_DEFAULT);
    generator<curandStateMRG32k3a>(CURAND_RNG_PSEUDO_MRG32K3A);
    generator<curandStatePhilox4_32_10>(CURAND_RNG_PSEUDO_PHILOX4_32_10);
}
