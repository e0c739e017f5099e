#include <hip/hip_cooperative_groups.h>

#include "check.h"

namespace cg = cooperative_groups;

static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(float4) == 16 && alignof(char2) == 2);
static_assert(make_int2(1, 2) + 3 == int2(4, 5) && -float2(2) * float2(1, 2) == float2(-2, -4));

// A program's own definitions win over the headers', even under the name of an OpenCL built-in.
__device__ float2 operator-(float2 a, float2) { return a; }
__device__ unsigned mul_hi(unsigned a, unsigned b) { return __umulhi(a, b) + 1; }

void integers_and_vectors() {
    on_device(1, [] __device__(int zero) {
        uchar4 v(1, 2, 3, 255);
        v += 1, v <<= zero + 1;
        assert(v == uchar4(4, 6, 8, 0) && (float2(1, 2) - float2(5)).y == 2 && mul_hi(1 << 31, zero + 8) == 5);
        assert(__clz(zero) == 32 && __ffs(zero + 8) == 4 && __brev(zero + 1) == 1u << 31 && __popcll(zero - 1) == 64);
        assert(__byte_perm(0x33221100, 0x77665544, zero + 0x0527) == 0x00552277 && __fns(0b10110, zero, 3) == 4);
        assert(__funnelshift_l(1u << 31, 1, zero + 33) == 3 && __mul24(zero + 0x1ffffff, 3) == -3);
        assert(min(zero - 1, 2u) == 2 && max(zero, 2.5f) == 2.5f && min(NAN, zero + 1.0f) == 1);
    });
}

void warps() {
    on_device(64, [] __device__(int t) {
        int lane = t % 32;
        assert(__shfl_up(t, 3, 8) == (t % 8 < 3 ? t : t - 3) && __shfl(t + 0.5, -1, 16) == (t | 15) + 0.5);
        assert(__shfl_xor(t, 8, 8) == (t & 8 ? t ^ 8 : t) && __ballot(lane < 3) == 7 && __any(lane == 5));
        assert(__match_any_sync(~0ull, lane % 2 * 1.0f) == 0x55555555u << lane % 2);
        if (lane % 4 == 1) assert(__activemask() == 0x22222222 && __all_sync(0x22222222, t & 1));
        assert(__syncthreads_count(t < 40) == 40 && __syncthreads_or(t == 63) && !__syncthreads_and(t));
    });
}

__global__ void rotate_through_the_grid(unsigned *slots) {
    cg::grid_group grid = cg::this_grid();
    for (unsigned round = 1; round < 4; round++) {
        slots[grid.thread_rank()] = round;
        grid.sync();
        assert(slots[grid.size() - 1 - grid.thread_rank()] == round);
        grid.sync();
    }
}

void groups() {
    on_device(64, [] __device__(int t) {
        auto tile = cg::tiled_partition<8>(cg::this_thread_block());
        assert(tile.meta_group_rank() == t / 8u && tile.shfl(t, 2) == t / 8 * 8 + 2 && tile.ballot(t & 1) == 0xaa);
        cg::thread_group any = cg::tiled_partition(cg::this_thread_block(), 16);
        assert(any.size() == 16 && any.thread_rank() == t % 16u);
        if (t % 4 == 0) {
            auto active = cg::coalesced_threads();
            assert(active.size() == 8 && active.shfl_down(t, 1) == (t % 32 == 28 ? t : t + 4));
            assert(active.ballot(t % 8 == 0) == 0x55);
        }
    });
    int units;
    HIP(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
    unsigned *slots = managed<unsigned>(units * 64);
    void *arguments[] = {&slots};
    HIP(hipLaunchCooperativeKernel(rotate_through_the_grid, units, 64, arguments));
    HIP(hipDeviceSynchronize());
    int resident;
    HIP(hipOccupancyMaxActiveBlocksPerMultiprocessor(&resident, rotate_through_the_grid, 64, 0));
    FAILS(hipLaunchCooperativeKernel(rotate_through_the_grid, units * resident + 1, 64, arguments),
          hipErrorCooperativeLaunchTooLarge);
}

__managed__ struct { float sum; double least; unsigned up, down; unsigned long long bits; } totals = {0.5f};

void atomics() {
    on_device(100, [] __device__(int t) {
        atomicAdd(&totals.sum, t), atomicMin(&totals.least, -t), atomicOr(&totals.bits, 1ull << t % 40);
        atomicInc(&totals.up, 6), atomicDec(&totals.down, 6);
    });
    CHECK(totals.sum == 4950.5f && totals.least == -99 && totals.bits == (1ull << 40) - 1);
    CHECK(totals.up == 100 % 7 && totals.down == 7 - 100 % 7);
}

struct Shape {
    __device__ virtual int sides() const = 0;
    __device__ virtual ~Shape() {}
};
template <int N> struct Polygon : Shape { __device__ int sides() const override { return N; } };
struct Mixed { char tag; double value; int3 corner; };

template <int N> __global__ void __launch_bounds__(2 * N, 1) bounded(bool flag, Mixed mixed, short last) {
    assert(flag && mixed.tag == 'a' && mixed.value == 0.5 && mixed.corner.z == 3 && last == -1);
}

void objects_arguments_and_failures() {
    on_device(4, [] __device__(int t) {
        Shape *shape = t & 1 ? (Shape *)new Polygon<3> : new Polygon<4>;
        assert(shape->sides() == 4 - t % 2);
        delete shape;
        if (t == 2) printf("thread %d of %u: %.2f %s %lld\n", t, blockDim.x, 1.5f, "text", 1ll << 40);
    });
    Mixed mixed = {'a', 0.5, {1, 2, 3}};
    void (*pointer)(bool, Mixed, short) = bounded<16>;
    pointer<<<1, 33>>>(true, mixed, -1);
    CHECK(hipGetLastError() == hipErrorInvalidConfiguration);
    hipLaunchKernelGGL(HIP_KERNEL_NAME(bounded<16>), 1, 32, 0, 0, true, mixed, -1);
    HIP(hipDeviceSynchronize());
    bounded<16><<<1, 1>>>(false, mixed, -1);
    FAILS(hipDeviceSynchronize(), hipErrorAssert);
    HIP(hipDeviceSynchronize());
}

struct AtExit {
    // On the last device, which is a CPU: NVIDIA's driver has shut down by now.
    ~AtExit() {
        int count;
        HIP(hipGetDeviceCount(&count));
        HIP(hipSetDevice(count - 1));
        on_device(1, [] __device__(int) { totals.up = 0; });
        CHECK(totals.up == 0);
    }
} at_exit;

int main() { integers_and_vectors(), warps(), groups(), atomics(), objects_arguments_and_failures(); }
