// Matrix products in every shape, type and layout, against plain loops. All the numbers are small and exact.
#include <cuda_bf16.h>
#include <mma.h>

#include <type_traits>

#include "check.h"

using namespace nvcuda::wmma;

constexpr int STRIDE = 64;

__host__ __device__ int left_at(int row, int term) { return (row * 5 + term * 3) % 7; }
__host__ __device__ int right_at(int term, int column) { return (term * 2 + column * 7) % 5; }
__host__ __device__ int addend_at(int row, int column) { return row * 3 - column; }
__host__ __device__ int result_at(int row, int column, int terms) {
    int sum = addend_at(row, column);
    for (int term = 0; term < terms; term++) sum += left_at(row, term) * right_at(term, column);
    return sum;
}

template <class T> T *filled(bool by_columns, int (*at)(int, int)) {
    T *matrix = managed<T>(STRIDE * STRIDE);
    for (int i = 0; i < STRIDE * STRIDE; i++)
        matrix[i] = T(float(by_columns ? at(i % STRIDE, i / STRIDE) : at(i / STRIDE, i % STRIDE)));
    return matrix;
}

// Only the second warp works, and it doubles the result between the product and the store.
template <int M, int N, int K, class T, class Stored, class Sum, class LayoutA, class LayoutB>
__global__ void multiply(const Stored *a, const Stored *b, Sum *c, layout_t layout) {
    if (threadIdx.y * blockDim.x + threadIdx.x < 32) return;
    fragment<matrix_a, M, N, K, T, LayoutA> left;
    fragment<matrix_b, M, N, K, T, LayoutB> right;
    fragment<accumulator, M, N, K, Sum> sum;
    load_matrix_sync(left, a, STRIDE);
    load_matrix_sync(right, b, STRIDE);
    load_matrix_sync(sum, c, STRIDE, layout);
    mma_sync(sum, left, right, sum);
    for (int i = 0; i < sum.num_elements; i++) sum.x[i] = sum.x[i] + sum.x[i];
    store_matrix_sync(c, sum, STRIDE, layout == mem_row_major ? mem_col_major : mem_row_major);
}

template <int M, int N, int K, class T, class Sum, class LayoutA, class LayoutB> void fragments(layout_t layout) {
    using Stored = std::conditional_t<std::is_same_v<T, precision::tf32>, float, T>;
    Stored *a = filled<Stored>(std::is_same_v<LayoutA, col_major>, left_at);
    Stored *b = filled<Stored>(std::is_same_v<LayoutB, col_major>, right_at);
    Sum *c = filled<Sum>(layout == mem_col_major, addend_at);
    multiply<M, N, K, T, Stored, Sum, LayoutA, LayoutB><<<1, layout == mem_row_major ? dim3(64) : dim3(16, 4)>>>(a, b, c, layout);
    OK(cudaDeviceSynchronize());
    for (int row = 0; row < M; row++)
        for (int column = 0; column < N; column++) {
            const float found = c[layout == mem_row_major ? column * STRIDE + row : row * STRIDE + column];
            CHECK(found == 2 * result_at(row, column, K));
        }
}

// The elements of one register of PTX's `mma`, which lie next to each other along the terms.
template <class T> __device__ unsigned packed(bool is_left, int line, int first) {
    T elements[4 / sizeof(T)];
    for (int i = 0; i < int(4 / sizeof(T)); i++)
        elements[i] = T(float(is_left ? left_at(line, first + i) : right_at(first + i, line)));
    unsigned word;
    memcpy(&word, elements, 4);
    return word;
}

#define FIXED_ORDER(T, Sum, constraint, text) \
    on_device(32, [](unsigned t) { \
        const int count = 4 / sizeof(T), line = t / 4, first = t % 4 * count, half = 4 * count; \
        Sum c[4]; \
        for (int i = 0; i < 4; i++) c[i] = addend_at(line + i / 2 * 8, t % 4 * 2 + i % 2); \
        asm("mma.sync.aligned." text " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
            : constraint(c[0]), constraint(c[1]), constraint(c[2]), constraint(c[3]) \
            : "r"(packed<T>(true, line, first)), "r"(packed<T>(true, line + 8, first)), \
              "r"(packed<T>(true, line, first + half)), "r"(packed<T>(true, line + 8, first + half)), \
              "r"(packed<T>(false, line, first)), "r"(packed<T>(false, line, first + half))); \
        for (int i = 0; i < 4; i++) assert(c[i] == result_at(line + i / 2 * 8, t % 4 * 2 + i % 2, 2 * half)); \
    })

void instructions() {
    FIXED_ORDER(__half, float, "+f", "m16n8k16.row.col.f32.f16.f16.f32");
    FIXED_ORDER(__nv_bfloat16, float, "+f", "m16n8k16.row.col.f32.bf16.bf16.f32");
    FIXED_ORDER(float, float, "+f", "m16n8k8.row.col.f32.tf32.tf32.f32");
    FIXED_ORDER(signed char, int, "+r", "m16n8k32.row.col.satfinite.s32.s8.u8.s32");
    on_device(32, [](unsigned t) {
        const int line = t / 4, part = t % 4;
        double c[2] = {double(addend_at(line, 2 * part)), double(addend_at(line, 2 * part + 1))};
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(c[0]), "+d"(c[1]) : "d"(double(left_at(line, part))), "d"(double(right_at(part, line))));
        assert(c[0] == result_at(line, 2 * part, 4) && c[1] == result_at(line, 2 * part + 1, 4));

        unsigned sums[2] = {0, 0};
        asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3}, {%4}, {%0, %1};"
            : "+r"(sums[0]), "+r"(sums[1])
            : "r"(packed<__half>(true, line, 2 * part)), "r"(packed<__half>(true, line + 8, 2 * part)),
              "r"(packed<__half>(false, line, 2 * part)));
        for (int i = 0; i < 4; i++) {
            const int row = line + i / 2 * 8, column = 2 * part + i % 2;
            assert(float(__ushort_as_half(sums[i / 2] >> i % 2 * 16)) == result_at(row, column, 8) - addend_at(row, column));
        }
    });
}

int main() {
    fragments<16, 16, 16, __half, float, row_major, col_major>(mem_row_major);
    fragments<16, 16, 16, __half, __half, col_major, row_major>(mem_col_major);
    fragments<32, 8, 16, __half, float, col_major, col_major>(mem_col_major);
    fragments<8, 32, 16, __half, __half, row_major, row_major>(mem_row_major);
    fragments<8, 32, 16, __nv_bfloat16, float, col_major, col_major>(mem_row_major);
    fragments<16, 16, 8, precision::tf32, float, row_major, col_major>(mem_col_major);
    fragments<32, 8, 16, signed char, int, row_major, row_major>(mem_row_major);
    fragments<16, 16, 16, unsigned char, int, col_major, col_major>(mem_col_major);
    fragments<8, 8, 4, double, double, row_major, col_major>(mem_row_major);
    instructions();
}
