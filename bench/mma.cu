// The rate of a half-precision matrix product through mma.h. The argument is the matrices' edge, a multiple of 128.
#include <mma.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

using namespace nvcuda::wmma;

// Each of a block's four warps makes 64 by 64 results.
__global__ void product(const half *a, const half *b, float *c, int n) {
    int warp = threadIdx.x / 32, row = blockIdx.y * 128 + warp / 2 * 64, column = blockIdx.x * 128 + warp % 2 * 64;
    fragment<accumulator, 16, 16, 16, float> sums[4][4];
    for (int i = 0; i < 16; i++) fill_fragment(sums[i / 4][i % 4], 0.f);
    for (int k = 0; k < n; k += 16) {
        fragment<matrix_a, 16, 16, 16, half, row_major> left[4];
        fragment<matrix_b, 16, 16, 16, half, col_major> right[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            load_matrix_sync(left[i], a + (row + 16 * i) * n + k, n);
            load_matrix_sync(right[i], b + (column + 16 * i) * n + k, n);
        }
#pragma unroll
        for (int i = 0; i < 16; i++) mma_sync(sums[i / 4][i % 4], left[i / 4], right[i % 4], sums[i / 4][i % 4]);
    }
#pragma unroll
    for (int i = 0; i < 16; i++)
        store_matrix_sync(c + (row + i / 4 * 16) * n + column + i % 4 * 16, sums[i / 4][i % 4], n, mem_row_major);
}

int main(int argc, char **argv) {
    const int n = argc > 1 ? atoi(argv[1]) : 1024;
    std::vector<half> halves(n * n, half(0.5f));
    half *a;
    float *c, corner = 0;
    cudaMalloc(&a, n * n * sizeof *a), cudaMalloc(&c, n * n * sizeof *c);
    cudaMemcpy(a, halves.data(), n * n * sizeof *a, cudaMemcpyHostToDevice);
    double best = 1e9;
    for (double total = 0; total < 1.5;) {
        auto start = std::chrono::steady_clock::now();
        product<<<dim3(n / 128, n / 128), 128>>>(a, a, c, n);
        cudaDeviceSynchronize();
        double taken = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        best = std::min(best, taken), total += taken;
    }
    cudaMemcpy(&corner, c + n * n - 1, sizeof corner, cudaMemcpyDeviceToHost);
    printf("%.1f GFLOP/s\n", 2e-9 * n * n * n / best);
    return corner != n / 4;
}
