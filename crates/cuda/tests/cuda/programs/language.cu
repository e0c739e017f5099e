// What retargeting must keep, and what CUDA's library has that HIP's lacks.
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuComplex.h>
#include <cuda_fp4.h>
#include <cuda_pipeline.h>
#include <math_constants.h>
#include <mma.h>

#include "check.h"

#if defined(__HIP__) || defined(__HIPCC__) || !defined(__NVCC__) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 800)
#error "these are not nvcc's macros"
#endif

struct Large { int values[9]; __int128 wide; };
__device__ __noinline__ Large bumped(Large copy, int depth) {
    return copy.values[depth]++, depth ? bumped(copy, depth - 1) : copy;
}

struct Shape { __device__ virtual int sides() const = 0; };
struct Square : Shape { __device__ int sides() const override { return 4; } };
__device__ int negate(int x) { return -x; }
__device__ int (*chosen)(int) = negate;
__constant__ int table[3] = {5, 6, 7};
__device__ const int *last = table + 2;
__managed__ int counter = 1;
__device__ float atomicMax(float *, float) { return 9; }

void objects_and_pointers() {
    const Large large = {{1, 2, 3}, __int128(3) << 70};
    on_device(3, [=](unsigned t) {
        assert(bumped(large, t).values[t] == int(t) + 2 && large.values[t] == int(t) + 1);
        assert(large.wide / (t + 1) >> 70 == 3 / (t + 1));
        Square square;
        const Shape *volatile shape = &square;
        assert(shape->sides() == 4 && chosen(table[t]) == -5 - int(t) && *last == 7 && atomicMax((float *)0, 0) == 9);
        __shared__ int shared;
        assert(__isShared(&shared) && __cvta_shared_to_generic(__cvta_generic_to_shared(&shared)) == &shared);
        assert(int(1e20f * (t + 1)) == INT_MAX);
        const int before = __nv_atomic_fetch_add(&counter, 1, __NV_ATOMIC_RELAXED);
        assert(before < __nv_atomic_load_n(&counter, __NV_ATOMIC_ACQUIRE));
    });
    CHECK(counter == 4 && max(counter / 8.f, 1.f) == 1 && min(counter, 0.5) == 0.5);
}

void intrinsics() {
    on_device(32, [](unsigned t) {
        static_assert(sizeof __ballot_sync(0, 0) == 4 && alignof(double4) == 16, "");
        assert(__ffs(0) - 1 < 0 && __reduce_max_sync(~0u, int(t) - 40) == -9);
        assert(__reduce_or_sync(t % 2 ? 0xaaaaaaaa : 0x55555555, t) == 30 + t % 2);
        assert(__vaddus4(0xff010203, 0x01010101) == 0xff020304 && __vsubss2(0x80000005, 0x00010007) == 0x8000fffe);
        assert(__vcmpgts4(0x80017f00, 0) == 0x00ffff00 && __vsadu4(0x01020304, 0x04030201) == 8);
        assert(__dp4a(int(0xff010203), 0x02020202, 1) == 11 && __dp2a_hi(0x00020003u, 0x05040000u, 0u) == 22);
        bool high, low;
        assert(__vibmax_s16x2(0xffff0005, 0x00010005, &high, &low) == 0x00010005 && !high && low);
        assert(__viaddmax_s16x2_relu(0xfff00001, 0x00010002, 0xfff20001) == 3 && __vimin3_u32(4, 3, ~0u) == 3);
        assert(cuCrealf(cuCmulf(make_cuComplex(0, 2), make_cuComplex(0, 3))) == -6 && isinf(CUDART_INF_F));
        assert(float(__nv_fp8_e4m3(17.f)) == 16 && float(nv_bfloat16(257.f)) == 256);
    });
}

void groups() {
    int *numbers = managed(64);
    for (int i = 0; i < 64; i++) numbers[i] = i;
    on_device(64, [=](unsigned t) {
        namespace cg = cooperative_groups;
        __shared__ int staged[64];
        cg::memcpy_async(cg::this_thread_block(), staged, numbers, sizeof staged);
        cg::wait(cg::this_thread_block());
        assert(staged[63 - t] == int(63 - t));
        auto tile = cg::tiled_partition<16>(cg::this_thread_block());
        assert(cg::exclusive_scan(tile, 2u) == t % 16 * 2 && cg::reduce(tile, t, cg::greater<unsigned>()) == (t | 15));
        auto third = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), t % 32 % 3);
        assert(cg::reduce(third, 1u, cg::plus<unsigned>()) == (t % 32 % 3 == 2 ? 10 : 11));
    });
    on_device(256, [](unsigned t) {
        namespace cg = cooperative_groups;
        __shared__ cg::block_tile_memory<256> scratch;
        auto half = cg::tiled_partition<128>(cg::this_thread_block(scratch));
        // The halves meet a different number of times.
        for (unsigned round = 0; round <= 2 * half.meta_group_rank(); round++)
            assert(cg::reduce(half, t + round, cg::greater<unsigned>()) == (t | 127) + round);
        assert(half.shfl(t, 70) == t / 128 * 128 + 70 && half.any(t == 200) == (t >= 128));
        auto quarter = cg::tiled_partition<64>(half);
        assert(cg::inclusive_scan(quarter, 1u) == t % 64 + 1 && cg::exclusive_scan(half, 3u) == t % 128 * 3);
    });
}

template <int M, int N, int K, class T, class Sum> void product() {
    using namespace nvcuda::wmma;
    T *a = managed<T>(M * K), *b = managed<T>(K * N);
    Sum *c = managed<Sum>(M * N);
    for (int i = 0; i < M * K; i++) a[i] = T(i % 7);
    for (int i = 0; i < K * N; i++) b[i] = T(i % 5);
    on_device(32, [=](unsigned) {
        fragment<matrix_a, M, N, K, T, col_major> left;
        fragment<matrix_b, M, N, K, T, row_major> right;
        fragment<accumulator, M, N, K, Sum> sum;
        fill_fragment(sum, 1);
        load_matrix_sync(left, a, M);
        load_matrix_sync(right, b, N);
        mma_sync(sum, left, right, sum);
        store_matrix_sync(c, sum, M, mem_col_major);
    });
    for (int i = 0; i < M * N; i++) {
        int sum = 1;
        for (int k = 0; k < K; k++) sum += (k * M + i % M) % 7 * ((k * N + i / M) % 5);
        CHECK(c[i] == sum);
    }
}

void four_bit_floats() {
    on_device(1, [](unsigned t) {
        float4 rounded = float4(__nv_fp4x4_e2m1(make_float4(0.3f + t, -2.5f, 100, NAN)));
        assert(rounded.x == 0.5f && rounded.y == -2 && rounded.z == 6 && rounded.w == 6);
        assert(float(__nv_bfloat16(__nv_cvt_e8m0_to_bf16raw(130 + t))) == 8);
    });
}

int main() {
    four_bit_floats();
    objects_and_pointers();
    intrinsics();
    groups();
    product<32, 8, 16, half, float>();
    product<8, 32, 16, signed char, int>();
    product<8, 8, 4, double, double>();
}
